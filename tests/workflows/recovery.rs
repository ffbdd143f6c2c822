//! Runs that meet trouble which is not the builder's fault.

use super::*;

#[test]
#[ignore = "needs bubblewrap"]
fn edits_outlast_a_model_that_goes_down() {
    let studio = Studio::new();
    studio.model.role("generator", [write("greeting.txt", "hello\n"), Script::Error(402, "Pay".into())]);
    assert_eq!(studio.start(&[])["status"], "failed");
    assert!(studio.ok(["runs", "diff", "1"]).contains("+hello"));
    studio.model.role("generator", [say("It is all there.")]);
    studio.ok(["runs", "resume", "1"]);
    studio.expect("passed");
    assert!(matches!(&studio.briefs("generator")[..], [_, again] if again.contains("# Unfinished work")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn telling_a_sprint_that_has_spent_its_attempts_has_its_contract_revised() {
    let studio = Studio::new();
    let (first, second) = (sprint("Correct the greeting", &["greeting.txt"]), sprint("Sign it", &["notes.txt"]));
    let mut wrong = second.clone();
    wrong["checks"] = json!(["no-such-tool"]);
    let revisions = [plan([second.clone()]), plan([sprint("Rewritten history", &[]), second])];
    studio.model.role("planner", [plan([first, wrong])].into_iter().chain(revisions));
    let work = ["echo hello > greeting.txt", "echo Lodge >> notes.txt", "true", "true", "true", "true"];
    studio.model.role("generator", work.into_iter().flat_map(attempt));
    assert_eq!(studio.start(&[])["status"], "failed");
    assert!(studio.ok(["runs", "diff", "1"]).contains("+Lodge"));
    studio.ok(["runs", "tell", "1", "there is no such tool"]);
    studio.expect("passed");
    let brief = studio.briefs("planner").pop().unwrap();
    for part in ["- there is no such tool", "$ no-such-tool", "All before sprint 2 is committed"] {
        assert!(brief.contains(part), "{brief}");
    }
    assert!(!studio.ok(["plan", "show", "1"]).contains("Rewritten"));
    studio.ok(["approve", "2"]);
    assert_eq!(studio.git(&["log", "-2", "--format=%s"]).to_lowercase(), "sign it\ncorrect the greeting");
    assert_eq!(studio.read("repo/notes.txt"), "one\nLodge\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn feedback_on_a_sprint_may_reach_beyond_its_paths() {
    let studio = Studio::new();
    studio.start(&["--approve-gates", "sprint"]);
    studio.model.role("generator", attempt("echo Lodge >> notes.txt"));
    studio.ok(["reject", "2", "--feedback", "sign the notes too"]);
    studio.expect("waiting");
    assert!(studio.ok(["runs", "diff", "1"]).contains("+Lodge"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_sprint_that_an_earlier_one_has_done_is_judged_and_still_shown_to_the_owner() {
    let studio = Studio::new();
    studio.model.role("planner", [plan([sprint("Correct the greeting", &[]), sprint("Spell it right", &[])])]);
    studio.model.role("evaluator", [verdict(true, "read"), verdict(false, "look again")]);
    studio.start(&["--approve-gates", "sprint"]);
    studio.ok(["approve", "2"]);
    studio.expect("waiting");
    assert!(studio.ok(["list-approvals"]).contains("nothing left to change"));
    studio.ok(["approve", "3"]);
    studio.expect("passed");
    studio.ok(["approve", "4"]);
    assert_eq!((studio.briefs("evaluator").len(), studio.finding_status()), (3, json!("done")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn more_work_on_part_of_a_plan_does_not_close_the_finding() {
    let studio = Studio::new();
    studio.model.role("planner", [plan([sprint("Correct the greeting", &[]), sprint("Take leave", &[])])]);
    studio.start(&["--approve-gates", "sprint"]);
    studio.ok(["reject", "2"]);
    studio.rest();
    studio.ok(["runs", "merge", "1"]);
    studio.model.role("generator", attempt("echo Lodge >> notes.txt"));
    studio.ok(["runs", "tell", "1", "sign it"]);
    studio.expect("passed");
    studio.ok(["approve", "4"]);
    assert_eq!((&studio.rest()["status"], studio.finding_status()), (&json!("merged"), json!("open")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_goes_on_without_its_curator() {
    let studio = Studio::new();
    studio.model.role("curator", [say("Just look around."), say("As I said.")]);
    assert_eq!(studio.start(&[])["status"], "passed");
    assert!(studio.ok(["list-approvals"]).contains("curate: Its work was left out."));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_builders_evidence_is_kept_and_not_committed() {
    let studio = Studio::new();
    studio.write("lodge/workflows/trying.toml", "[[sprint]]\ndoes = 'build'\napp = true");
    let work = "echo hello > greeting.txt; mkdir .lodge-evidence; echo seen > .lodge-evidence/app.log";
    studio.model.role("generator", attempt(work));
    let run = studio.start(&["--workflow", "trying"]);
    assert!(run["status"] == "passed" && run["evidence"][0].as_str().unwrap().ends_with("app.log"), "{run}");
    assert!(!studio.ok(["runs", "diff", "1"]).contains("app.log"));
}
