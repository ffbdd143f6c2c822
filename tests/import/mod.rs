//! `import`: moving in from other programs.

mod bober;
mod taskwarrior;
mod todoist;
mod todotxt;

use serde_json::{Value, json};

use crate::support::{TestLodge, public_data};

/// On Monday 1 March 2027, in Berlin.
pub fn lodge() -> TestLodge {
    let lodge = TestLodge::new();
    lodge.at("2027-03-01T09:00:00+01:00");
    lodge
}

/// The values of the fields that `names` lists.
pub fn fields(object: &Value, names: &str) -> Value {
    names.split(' ').map(|name| object[name].clone()).collect()
}

/// Every finding, by number.
pub fn all(lodge: &TestLodge) -> Vec<Value> {
    let mut all = lodge.json(["task", "list", "--all"]).as_array().unwrap().clone();
    all.sort_by_key(|finding| finding["id"].as_i64());
    all
}

/// Some fields of every finding, one finding a line.
fn table(lodge: &TestLodge, names: &str) -> String {
    all(lodge).iter().map(|finding| format!("{}\n", fields(finding, names))).collect()
}

/// Imports a text as a file of this name, and gives how many findings were added, updated and unchanged.
fn import(lodge: &TestLodge, format: &str, name: &str, text: &str) -> Value {
    lodge.write(name, text);
    fields(&lodge.json(["import", format, name]), "added updated unchanged")
}

#[test]
fn a_dry_run_gives_the_true_counts_and_stores_nothing() {
    let lodge = lodge();
    import(&lodge, "todotxt", "todo.txt", "one\ntwo\n");
    let before = all(&lodge);
    lodge.write("todo.txt", "one\nx two\nthree\nthree\n");
    let dry = lodge.json(["import", "todotxt", "todo.txt", "--dry-run"]);
    assert_eq!(dry, json!({"added": 2, "updated": 1, "unchanged": 1, "dryRun": true}));
    assert_eq!(all(&lodge), before);
    assert_eq!(lodge.json(["import", "todotxt", "todo.txt"]), crate::ingest::counts(2, 1, 1));
}

#[test]
fn a_file_of_another_format_is_pointed_to_its_importer() {
    let lodge = lodge();
    lodge.write("tasks.json", r#"[{"uuid": "a", "description": "Call Mom"}]"#);
    lodge.write("Home.csv", "TYPE,CONTENT\ntask,Call Mom\n");
    assert!(lodge.fails(["import", "todotxt", "tasks.json"]).contains("lodge import taskwarrior"));
    assert!(lodge.fails(["import", "taskwarrior", "Home.csv"]).contains("lodge import todoist"));
    assert!(lodge.fails(["import", "taskwarrior", "-"]).contains("the input is empty"));
    assert!(all(&lodge).is_empty());
}

#[test]
#[ignore = "needs the public data"]
fn public_task_files_give_their_expected_values() {
    let folder = public_data().join("tasks");
    let expected: Value = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for (name, expected) in expected.as_object().unwrap() {
        let lodge = TestLodge::new();
        lodge.at("2027-01-02T12:00:00Z").env("TZ", "UTC");
        let format = match name.rsplit('.').next() {
            Some("json") => "taskwarrior",
            Some("csv") => "todoist",
            _ => "todotxt",
        };
        let path = folder.join(name);
        let import = || lodge.json(["import", format, path.to_str().unwrap()]);
        // A template and its pending instance are one finding.
        let total = expected["total"].as_u64().unwrap() - expected["status"]["recurring"].as_u64().unwrap_or(0);
        assert_eq!(import()["added"], total, "{name}");
        assert_eq!(import()["unchanged"], total, "{name}");
        let all = all(&lodge);
        let status = |finding: &Value| match finding["status"].as_str().unwrap() {
            "done" => "completed",
            "dropped" => "deleted",
            _ => "pending",
        };
        for word in ["pending", "completed", "deleted"] {
            let count = all.iter().filter(|finding| status(finding) == word).count() as u64;
            assert_eq!(count, expected["status"][word].as_u64().unwrap_or(0), "{name} {word}");
        }
        for sample in expected["samples"].as_array().unwrap() {
            let matches = |finding: &Value| {
                let due = finding["dueBy"].as_str().map(|due| &due[..10]);
                let is_due = if sample["due_text"].is_string() { due.is_some() } else { due == sample["due"].as_str() };
                finding["title"] == sample["title"] && sample["status"] == status(finding) && is_due
            };
            assert!(all.iter().any(matches), "{name} {sample}");
        }
    }
}
