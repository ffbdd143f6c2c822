//! agent-bober's project folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::{all, fields, lodge, table};
use crate::support::{TestLodge, public_data};

fn store(lodge: &TestLodge, project: &str) -> Connection {
    let db = Connection::open(lodge.write(format!("{project}/.bober/memory/facts.db"), "")).unwrap();
    db.execute_batch("CREATE TABLE semantic_facts (scope, subject, predicate, value, t_created, t_invalidated, id, confidence, source_run_id, t_valid, t_invalid)")
        .unwrap();
    db
}

/// Writes a finding's next version on a day of February, as agent-bober does.
fn put(db: &Connection, id: &str, day: u8, status: &str, tags: &[&str]) {
    let at = format!("2027-02-{day:02}T08:00:00.000Z");
    let finding = json!({"id": id, "domain": "home", "title": format!("Task {id}"), "kind": "action", "urgency": 3,
        "severity": 1, "evidence": [], "surfacedAt": "2027-02-01T08:00:00.000Z", "tags": tags, "status": status});
    db.execute("UPDATE semantic_facts SET t_invalidated = ? WHERE subject = ? AND t_invalidated IS NULL", [&at, id])
        .unwrap();
    db.execute(
        "INSERT INTO semantic_facts (scope, subject, predicate, value, t_created) VALUES ('hub', ?, 'finding', ?, ?)",
        [id, &finding.to_string(), &at],
    )
    .unwrap();
}

/// Every file and folder, with its content and the time of its last change.
fn contents(folder: &Path) -> BTreeMap<PathBuf, (Option<Vec<u8>>, SystemTime)> {
    let entries = walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap);
    entries
        .map(|entry| {
            (entry.path().into(), (fs::read(entry.path()).ok(), entry.metadata().unwrap().modified().unwrap()))
        })
        .collect()
}

fn histories(lodge: &TestLodge) -> Vec<Vec<Value>> {
    let export = lodge.json(["export"]);
    export.as_array().unwrap().iter().map(|finding| finding["history"].as_array().unwrap().clone()).collect()
}

#[test]
fn findings_history_siblings_and_the_zone_come_over_and_nothing_else() {
    let lodge = lodge();
    let db = store(&lodge, "work/shop");
    put(&db, "a", 1, "open", &[]);
    put(&db, "a", 2, "snoozed", &["snooze-until:2027-02-03T00:00:00.000Z"]);
    put(&db, "a", 4, "done", &["snooze-until:2027-02-03T00:00:00.000Z"]);
    put(&db, "b", 2, "snoozed", &["saw", "snooze-until:2027-06-01T00:00:00.000Z"]);
    put(&db, "c", 3, "finished", &[]);
    db.execute_batch(
        "INSERT INTO semantic_facts (scope, subject, predicate, value) VALUES ('home', 'boiler', 'age', '9')",
    )
    .unwrap();
    let sibling = store(&lodge, "work/kb-garden");
    sibling.pragma_update(None, "journal_mode", "WAL").unwrap();
    put(&sibling, "a", 5, "open", &[]);
    put(&sibling, "d", 5, "in-progress", &[]);
    drop(sibling);
    lodge.write("work/kb-broken/.bober/memory/facts.db", "not a database, though long enough to have a header");
    lodge.write("work/shop/.bober/approvals/promote-b.pending.json", "{}");
    lodge.write("work/shop/.bober/approvals/promote-b.approved.json", "{}");
    lodge.write("work/shop/.bober/specs/1.json", "{}");
    let config = json!({"calendar": {"timezone": "Asia/Tokyo", "egress": {"cloudCalendar": true}},
        "chat": {"providerConfig": {"apiKey": "secret"}}});
    lodge.write("work/shop/bober.config.json", config.to_string());
    let before = contents(&lodge.path("work"));

    assert_eq!(lodge.json(["import", "bober", "work/shop", "--dry-run"])["added"], 3);
    assert!(!lodge.home().join("config.toml").exists());
    insta::assert_snapshot!(lodge.ok(["import", "bober", "work/shop"]), @r#"
    3 added, 0 updated, 0 unchanged.
    Set timezone to Asia/Tokyo.
    Left behind: approvals (1), specs (1), unreadable facts (1), unreadable findings (1).
    Warning: $TMP/work/shop/.bober/memory/facts.db, finding c: status must be one of open, in-progress, snoozed, done, dropped, not "finished".
    Warning: Cannot read $TMP/work/kb-broken/.bober/memory/facts.db: it is damaged, or not the database that belongs there. It was skipped.
    "#);
    insta::assert_snapshot!(table(&lodge, "key status tags snoozedUntil closedAt"), @r#"
    ["a","done",[],null,"2027-02-04T17:00:00+09:00"]
    ["b","snoozed",["saw"],"2027-06-01T09:00:00+09:00",null]
    ["d","in-progress",[],null,null]
    "#);
    let steps: Vec<Value> = histories(&lodge)[0].iter().map(|entry| entry["verb"].clone()).collect();
    assert_eq!(steps, ["added", "snoozed", "done"]);
    assert_eq!(lodge.read("lodge/config.toml"), "timezone = \"Asia/Tokyo\"\n");
    assert_eq!(contents(&lodge.path("work")), before);
}

#[test]
fn a_second_import_takes_what_changed_there_and_keeps_what_changed_here() {
    let lodge = lodge();
    lodge.config("timezone = \"Europe/Lisbon\"\n");
    lodge.write(
        "shop/bober.config.json",
        r#"{"calendar": {"timezone": "Asia/Tokyo"}, "hub": {"repos": ["../far", "../gone"]}}"#,
    );
    let (db, far) = (store(&lodge, "shop"), store(&lodge, "far"));
    ["a", "b", "c"].iter().for_each(|id| put(&db, id, 1, "open", &[]));
    assert!(lodge.json(["import", "bober", "shop"])["warnings"][0].as_str().unwrap().contains("gone"));
    lodge.ok(["task", "drop", "a"]);
    put(&db, "a", 2, "in-progress", &[]);
    put(&db, "b", 2, "done", &[]);
    put(&far, "d", 2, "open", &[]);
    db.execute_batch(
        "UPDATE semantic_facts SET t_invalidated = '2027-02-03T08:00:00Z' WHERE subject = 'c'; BEGIN IMMEDIATE",
    )
    .unwrap();
    put(&db, "uncommitted", 3, "open", &[]);

    assert_eq!(fields(&lodge.json(["import", "bober", "shop"]), "added updated unchanged"), json!([1, 2, 1]));
    assert_eq!(table(&lodge, "status").replace(['[', ']', '"'], ""), "dropped\ndone\ndropped\nopen\n");
    assert_eq!(lodge.read("lodge/config.toml"), "timezone = \"Europe/Lisbon\"\n");
}

#[test]
fn the_journal_of_a_crashed_writer_is_played_back_on_a_copy() {
    let lodge = lodge();
    let db = store(&lodge, "live");
    put(&db, "a", 1, "open", &[]);
    db.execute_batch("BEGIN").unwrap();
    put(&db, "uncommitted", 2, "open", &[]);
    db.cache_flush().unwrap();
    for name in ["facts.db", "facts.db-journal"] {
        lodge.write(
            format!("shop/.bober/memory/{name}"),
            fs::read(lodge.path(format!("live/.bober/memory/{name}"))).unwrap(),
        );
    }
    let before = contents(&lodge.path("shop"));
    lodge.ok(["import", "bober", "shop"]);
    assert_eq!(table(&lodge, "key"), "[\"a\"]\n");
    assert_eq!(contents(&lodge.path("shop")), before);
}

#[test]
fn facts_and_notes_come_over_once_and_overwrite_nothing() {
    let lodge = lodge();
    let fact = |db: &Connection, id: &str, scope: &str, value: &str, day: u8| {
        let at = format!("2027-02-{day:02}T08:00:00.000Z");
        db.execute("UPDATE semantic_facts SET t_invalid = ?1, t_invalidated = ?1 WHERE t_invalid IS NULL", [&at])
            .unwrap();
        let add = "INSERT INTO semantic_facts VALUES (?, 'boiler', 'age', ?, ?3, NULL, ?4, 1, NULL, ?3, NULL)";
        db.execute(add, [scope, value, &at, id]).unwrap();
    };
    let (db, medical) = (store(&lodge, "shop"), store(&lodge, "other"));
    fact(&db, "aaaa", "home", "9", 1);
    fact(&medical, "mmmm", "labs", "low", 1);
    lodge.write("shop/.bober/memory/medical/facts.db", fs::read(lodge.path("other/.bober/memory/facts.db")).unwrap());
    lodge.write("shop/notes/saw.md", "theirs");
    lodge.write("shop/research/iron.md", "---\ntitle: Iron: what is new?\ndomain: medical\n---\n");
    lodge.write("shop/research/oak.md", "dry it first");
    lodge.write("lodge/vault/Notes/saw.md", "mine");
    let import = |more: &[&str]| fields(&lodge.json([&["import", "bober", "shop"], more].concat()), "facts notes");
    assert_eq!([import(&["--dry-run"]), import(&[])], [json!([2, 3]), json!([2, 3])]);
    assert_eq!(lodge.read("lodge/vault/research/oak.md"), "dry it first");
    assert_eq!([lodge.read("lodge/vault/Notes/saw.md"), lodge.read("lodge/vault/Notes/saw 2.md")], ["mine", "theirs"]);
    assert!(lodge.home().join("private/research/iron.md").exists());

    lodge.write("lodge/vault/Notes/saw 2.md", "edited");
    assert_eq!(import(&[]), json!([null, null]));
    fact(&db, "bbbb", "home", "10", 2);
    assert_eq!(import(&[]), json!([2, null]));
    let facts = lodge.json(["facts", "list"]);
    assert_eq!(
        [0, 1].map(|n| fields(&facts[n], "id scope private")),
        [json!(["bbbb", "home", false]), json!(["mmmm", "medical/labs", true])]
    );
}

#[test]
fn a_job_repeats_the_import() {
    let lodge = lodge();
    let db = store(&lodge, "shop");
    assert!(lodge.fails(["import", "bober", "shop", "--repeat", "often"]).contains("often"));
    assert_eq!(lodge.json(["import", "bober", "shop", "--repeat", "0 * * * *"])["job"], "import-shop");
    put(&db, "a", 1, "open", &[]);
    lodge.ok(["jobs", "run", "import-shop"]);
    assert_eq!(table(&lodge, "key"), "[\"a\"]\n");
}

#[test]
#[ignore = "needs the public data"]
fn the_sample_project_gives_its_expected_values() {
    let (lodge, project) = (TestLodge::new(), public_data().join("bober-project"));
    let expected: Value = serde_json::from_slice(&fs::read(project.with_extension("expected.json")).unwrap()).unwrap();
    let (counts, before) = (&expected["counts"], contents(&project));
    let report = lodge.at("2026-12-19T00:00:00Z").json(["import", "bober", project.to_str().unwrap()]);
    assert_eq!(fields(&report, "added jobs"), fields(counts, "findings jobs"));
    assert_eq!(fields(&report, "lessons"), fields(counts, "lessons"));
    let count = |args: &[&str]| lodge.json(args).as_array().unwrap().len();
    let (current, versions) = (count(&["facts", "list"]), count(&["facts", "list", "--all"]));
    assert_eq!(json!([current, versions]), fields(counts, "factsCurrent factsTotal"));
    assert_eq!(count(&["search", "kind:research"]), counts["researchNotes"]);
    // The one finding from its health notes has no versions there.
    assert_eq!(histories(&lodge).concat().len() - 1, counts["findingVersions"]);
    let all = all(&lodge);
    let instant = |time: &Value| time.as_str().map(|time| chrono::DateTime::parse_from_rfc3339(time).unwrap());
    for expected in expected["findings"].as_array().unwrap() {
        let finding = all.iter().find(|finding| finding["key"] == expected["id"]).unwrap();
        assert_eq!(fields(finding, "title status domain kind"), fields(expected, "title status domain kind"));
        for field in ["dueBy", "snoozedUntil"] {
            assert_eq!(instant(&finding[field]), instant(&expected[field]), "{expected}");
        }
    }
    assert_eq!(contents(&project), before);
}
