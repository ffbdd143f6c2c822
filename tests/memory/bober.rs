//! Lessons from agent-bober.

use serde_json::json;

use super::in_use;
use crate::support::{TestLodge, fields};

fn lesson(id: &str, summary: &str) -> String {
    format!(
        "---\nlessonId: {id}\ncreatedAt: 2026-12-18T08:57:58.202Z\ntags:\n  - phase:rework\nsummary: {summary}\n\
        occurrences: 2\nsourceEntryRefs:\n  - sprint-1:iteration-1\n---\n\nLesson: {id}\n"
    )
}

#[test]
fn lessons_come_once_with_their_namespace_and_go_stale() {
    let lodge = TestLodge::new();
    lodge.at("2027-01-02T12:00:00Z").write("old/bober.config.json", r#"{"project": {"name": "shop"}}"#);
    let write = |file: &str, text: &str| lodge.write(format!("old/.bober/memory/{file}"), text);
    write("a1.md", &format!("\u{feff}{}", lesson("a1", "Lint: see rule #4 [a]").replace('\n', "\r\n")));
    write("b2.md", &lesson("b2", "Long gone"));
    write("QUARANTINE.md", "- b2 [x/info] (x2) tags: a — Long gone\n");
    write("medical/c3.md", &lesson("c3", "Doses are in mg"));
    write("d4.md", "no properties");
    assert_eq!(lodge.json(["import", "bober", "old", "--dry-run"])["lessons"], 3);
    assert_eq!(in_use(&lodge), json!([]));

    let report = lodge.json(["import", "bober", "old"]);
    assert_eq!((&report["lessons"], &report["left"]), (&json!(3), &json!({"unreadable lessons": 1})));
    let show = |id| fields(&lodge.json(["memory", "show", id]), ["text", "scope", "status", "private", "occurrences"]);
    assert_eq!(show("a1"), json!(["Lint: see rule #4 [a]", "project shop", "active", false, 2]));
    assert_eq!(show("b2"), json!(["Long gone", "project shop", "retired", false, 2]));
    assert_eq!(show("c3"), json!(["Doses are in mg", "team medical", "active", true, 2]));

    lodge.ok(["memory", "forget", "3"]);
    lodge.ok(["learn", "--project", "shop", "Prices are in cents."]);
    assert!(lodge.json(["import", "bober", "old"])["lessons"].is_null());
    assert_eq!(lodge.json(["memory", "prune"]), json!([]));
    lodge.at("2027-08-01T12:00:00Z").ok(["memory", "prune", "--dry-run"]);
    assert_eq!(in_use(&lodge), json!(["Prices are in cents.", "Lint: see rule #4 [a]"]));
    lodge.ok(["memory", "prune"]);
    assert_eq!(in_use(&lodge), json!(["Prices are in cents."]));
}

#[test]
fn an_old_lesson_survives_its_first_night() {
    let lodge = TestLodge::new();
    lodge.at("2029-01-02T12:00:00Z").write("old/bober.config.json", r#"{"project": {"name": "shop"}}"#);
    lodge.write("old/.bober/memory/a1.md", lesson("a1", "Still true"));
    lodge.ok(["import", "bober", "old"]);
    lodge.ok(["memory", "dream"]);
    assert_eq!(in_use(&lodge), json!(["Still true"]));
}
