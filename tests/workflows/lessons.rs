//! What one run's evaluator teaches the next run.

use serde_json::json;

use super::{Studio, attempt, verdict};
use crate::support::column;

/// Has the evaluator turn the first attempt at a finding down, and gives what the planner of the next run is told.
fn planners_brief_after(studio: &Studio, finding: &str) -> String {
    studio.model.role("generator", attempt("echo hello > greeting.txt; echo x >> greeting.txt"));
    studio.model.role("evaluator", [verdict(false, "a stray second line")]);
    studio.ok(["do", finding, "--yes"]);
    studio.expect("passed");
    assert!(!studio.briefs("evaluator").pop().unwrap().contains("Lessons"));
    let next = studio.json(["task", "add", "greet again"])["id"].to_string();
    studio.ok(["do", &next, "--yes"]);
    studio.run(["runs", "wait", "2"]);
    studio.briefs("planner").swap_remove(1)
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_objection_reaches_the_next_run() {
    assert!(planners_brief_after(&Studio::new(), "1").contains("a stray second line"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_a_run_on_outside_text_teaches_is_only_proposed() {
    let (studio, telegram) = (Studio::new(), crate::support::FakeTelegram::start());
    let _daemon = studio.with_telegram(&telegram).serve();
    telegram.wait_for_reply(&telegram.draft("fix your greeting").forwarded().send());
    assert!(!planners_brief_after(&studio, "2").contains("a stray second line"));
    assert_eq!(column(&studio.json(["memory", "list"]), "status"), json!(["proposed"]));
}
