//! `task ingest`: findings from producers.

use serde_json::{Value, json};

use crate::support::{Output, TestLodge};

const NOW: &str = "2027-03-01T09:00:00+01:00";

fn lodge() -> TestLodge {
    let lodge = TestLodge::new();
    lodge.at(NOW);
    lodge
}

/// The smallest finding, with some fields changed.
fn row(changes: Value) -> Value {
    let mut row = json!({"domain": "home", "title": "Oil the gate", "kind": "action", "urgency": 2, "severity": 1,
        "evidence": [], "tags": [], "status": "open"});
    row.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    row
}

fn ingest(lodge: &TestLodge, text: impl ToString) -> Output {
    lodge.run_with_input(["task", "ingest", "--json"], text.to_string())
}

pub fn counts(added: usize, updated: usize, unchanged: usize) -> Value {
    json!({"added": added, "updated": updated, "unchanged": unchanged})
}

#[test]
fn one_object_an_array_and_lines_are_the_same_findings() {
    let lodge = lodge();
    let (gate, tap) = (row(json!({})), row(json!({"id": "tap-1", "title": "Fix the tap"})));
    assert_eq!(ingest(&lodge, format!("{gate:#}")).json(), counts(1, 0, 0));
    lodge.at("2027-03-02T09:00:00Z");
    assert_eq!(ingest(&lodge, json!([gate, tap])).json(), counts(1, 0, 1));
    assert_eq!(ingest(&lodge, format!("\u{feff}{gate}\r\n\r\n{tap}\r\n")).json(), counts(0, 0, 2));
    // The first 16 digits of the SHA-256 of "home|Oil the gate|action".
    assert_eq!(lodge.json(["task", "show", "1"])["key"], "3d2bb306e2282ab0");
    assert_eq!(lodge.json(["task", "show", "tap-1"])["id"], 2);
}

#[test]
fn loose_spellings_and_snooze_tags_are_understood() {
    let lodge = lodge();
    let tags = ["garden", "snooze-until:2027-04-01T06:00:00.000Z"];
    let rows = json!([
        row(
            json!({"id": "a", "kind": "RISK", "status": "Snoozed", "tags": tags, "dueBy": "2027-04-02", "estDurationMin": null})
        ),
        row(json!({"id": "b", "status": "in_progress", "tags": tags, "dueBy": "2027-04-02T10:00:00-04:00"})),
    ]);
    ingest(&lodge, rows).json();
    let shown = |key| crate::import::fields(&lodge.json(["task", "show", key]), "kind status tags dueBy snoozedUntil");
    assert_eq!(shown("a"), json!(["risk", "snoozed", ["garden"], "2027-04-02", "2027-04-01T08:00:00+02:00"]));
    assert_eq!(shown("b"), json!(["action", "in-progress", ["garden"], "2027-04-02T16:00:00+02:00", null]));
}

#[test]
fn every_fault_is_named_and_nothing_is_stored() {
    let lodge = lodge();
    let faults = [
        json!({}),
        json!({"urgency": 9}),
        json!({"status": null}),
        json!({"kind": "chore"}),
        json!({"dueBy": "2027-03-05T10:00:00"}),
        json!({"tags": "garden"}),
        json!({"title": "x".repeat(70_000)}),
    ];
    let lines = faults.map(|fault| row(fault).to_string()).join("\n") + "\n{\"title\": \"cut";
    insta::assert_snapshot!(lodge.run_with_input(["task", "ingest"], lines), @r#"
    Error: line 2: urgency must be a whole number from 1 to 5, not 9.
    line 3: status is missing or empty.
    line 4: kind must be one of action, watch, risk, question, not "chore".
    line 5: dueBy "2027-03-05T10:00:00" has no time zone; end it in Z or an offset such as +01:00.
    line 6: tags must be a list of texts, not "garden".
    line 7: title has 70000 characters; the limit is 65536.
    line 8: The JSON breaks off before this row ends.
    Hint: Nothing was stored. Correct the input, then try again.
    [exit 1]
    "#);
    assert_eq!(lodge.json(["task", "list", "--all"]), json!([]));

    let flood = ingest(&lodge, "{}\n".repeat(50)).fails();
    assert!(flood.contains("line 10:") && !flood.contains("line 11:") && flood.contains("more faults"), "{flood}");
}

#[test]
fn what_the_owner_closed_or_edited_stays() {
    let lodge = lodge();
    ingest(&lodge, row(json!({"id": "gate"}))).json();
    lodge.ok(["task", "edit", "gate", "--title", "Oil both gates"]);
    lodge.ok(["task", "done", "gate"]);
    assert_eq!(ingest(&lodge, row(json!({"id": "gate", "evidence": ["it squeaks"]}))).json(), counts(0, 1, 0));
    let shown = crate::import::fields(&lodge.json(["task", "show", "gate"]), "title status evidence");
    assert_eq!(shown, json!(["Oil both gates", "done", ["it squeaks"]]));
}

#[test]
fn a_key_that_comes_twice_settles_on_its_last_row() {
    let lodge = lodge();
    let rows = json!([row(json!({"id": "gate"})), row(json!({"id": "gate", "urgency": 5}))]);
    assert_eq!(ingest(&lodge, &rows).json(), counts(1, 1, 0));
    assert_eq!(ingest(&lodge, &rows).json(), counts(0, 0, 2));
    assert_eq!(lodge.json(["task", "show", "gate"])["urgency"], 5);
}

#[test]
fn a_listing_changes_nothing_at_home_and_arrives_once_elsewhere() {
    let (here, there) = (lodge(), lodge());
    for text in ["buy milk", "buy milk", "water the plants every friday at 9 #garden ~10m"] {
        here.ok(["task", "add", text]);
    }
    here.ok(["task", "edit", "2", "--blocked-by", "3", "--note", "oat"]);
    let listing = here.json(["task", "list"]);
    assert_eq!(ingest(&here, &listing).json(), counts(0, 0, 3));
    here.ok(["task", "done", "1"]);
    assert_eq!(ingest(&here, &listing).json(), counts(0, 0, 3));
    assert_eq!(here.json(["task", "show", "1"])["status"], "done");

    there.ok(["task", "add", "made in the same second"]);
    assert_eq!(ingest(&there, &listing).json(), counts(3, 0, 0));
    assert_eq!(ingest(&there, &listing).json(), counts(0, 0, 3));
    assert_eq!(ingest(&there, there.json(["task", "list"])).json(), counts(0, 0, 4));
    let all = there.json(["task", "list"]);
    let with = |field: &str| all.as_array().unwrap().iter().find(|finding| !finding[field].is_null()).unwrap();
    assert_eq!(with("blockedBy")["blockedBy"], json!([with("repeat")["id"]]));
    assert_eq!(there.json(["task", "show", "1"])["title"], "made in the same second");
}

#[test]
fn what_arrives_done_was_not_done_today_and_is_not_ranked() {
    let lodge = lodge();
    ingest(&lodge, row(json!({"status": "done", "surfacedAt": "2026-05-01T10:00:00Z"}))).ok();
    assert_eq!(lodge.json(["task", "show", "1"])["closedAt"], "2026-05-01T12:00:00+02:00");
    assert!(lodge.fails(["hub", "priority", "is:done"]).contains("lodge task list"));
}
