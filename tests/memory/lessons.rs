//! Lessons from runs, and to later ones.

use serde_json::json;

use super::in_use;
use crate::support::workshop::{FIX, Workshop};
use crate::support::{FakeModel, Script, column, fields};

/// Its agent gets it wrong once in each run.
fn careless_shop() -> Workshop {
    Workshop::new(&format!("if grep -qx hullo greeting.txt; then {FIX}; else echo hullo > greeting.txt; fi"))
}

/// Works on a new task until its run is at rest, and gives the first prompt of that run.
fn first_prompt(shop: &Workshop, task: &str, more: &[&str]) -> String {
    let before = if shop.path("tray/prompts").exists() { shop.prompts().len() } else { 0 };
    let id = shop.json(["task", "add", task])["id"].to_string();
    let run = shop.json(["do", &id, "--yes"].iter().chain(more))["run"].to_string();
    shop.run(["runs", "wait", &run]);
    shop.prompts().swap_remove(before)
}

#[test]
#[ignore = "needs bubblewrap"]
fn failures_and_feedback_reach_later_runs_of_that_project() {
    let shop = careless_shop();
    shop.pass();
    shop.ok(["reject", "2", "--feedback", "Greetings end with a full stop."]);
    let prompt = first_prompt(&shop, "greet again", &[]);
    assert!(prompt.contains("found hullo") && prompt.contains("end with a full stop"), "{prompt}");

    let lessons = shop.json(["memory", "list", "--project", "app"]);
    assert_eq!(column(&lessons, "occurrences"), json!([1, 2]));
    assert_eq!(column(&lessons[1]["origins"], "source"), json!(["run 1", "run 2"]));
    shop.ok(["memory", "forget", "2"]);
    assert_eq!(shop.json(["memory", "distill"]), json!([]));
    assert!(!first_prompt(&shop, "greet once more", &[]).contains("full stop"));

    shop.ok(["project", "add", "repo", "--name", "other", "--check", "true"]);
    assert!(!first_prompt(&shop, "greet elsewhere", &["--project", "other"]).contains("found hullo"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_teams_lessons_reach_its_runs_in_any_project() {
    let shop = careless_shop();
    shop.model("local = true\n[teams.web]\nmemory = 'front'");
    first_prompt(&shop, "greet", &["--team", "web"]);
    shop.ok(["project", "add", "repo", "--name", "other", "--check", "true"]);
    assert!(first_prompt(&shop, "greet there", &["--project", "other", "--team", "web"]).contains("found hullo"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_lesson_becomes_private_with_the_task_of_its_run() {
    let shop = careless_shop();
    let id = shop.json(["task", "add", "greet the clinic"])["id"].to_string();
    shop.ok(["do", &id, "--yes"]);
    shop.run(["runs", "wait", "1"]);
    assert_eq!(shop.json(["memory", "list"])[0]["private"], false);
    shop.ok(["task", "edit", &id, "--tag", "private"]);
    assert!(!first_prompt(&shop, "greet all", &[]).contains("found hullo"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn lessons_keep_the_labels_of_their_runs() {
    let shop = careless_shop();
    first_prompt(&shop, "greet the clinic #private", &[]);
    assert_eq!(fields(&shop.json(["memory", "list"])[0], ["private", "status"]), json!([true, "active"]));
    assert!(!first_prompt(&shop, "greet all", &[]).contains("found hullo"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_retrospective_keeps_only_lessons_that_rest_on_a_setback() {
    let (shop, model) = (careless_shop(), FakeModel::start());
    shop.pass();
    assert!(shop.ok(["retro"]).contains("1 run, 0 without a setback"));
    shop.model(&format!("local = true\n{}", model.local("home")));
    let drawn =
        [json!({"text": "Spell hello with an e.", "setbacks": [1]}), json!({"text": "Be good.", "setbacks": [7]})];
    model.script([Script::Json(json!({"lessons": drawn}))]);
    assert_eq!(column(&shop.json(["retro", "1"])["lessons"], "text"), json!(["Spell hello with an e."]));
    shop.ok(["retro"]);
    assert_eq!((model.calls().len(), &in_use(&shop)[0]), (1, &json!("Spell hello with an e.")));
}
