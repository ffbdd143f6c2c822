//! What turns work down, and what cannot pass it.

use super::*;

#[test]
#[ignore = "needs bubblewrap"]
fn no_model_can_waive_a_check() {
    let studio = Studio::new();
    (0..4).for_each(|number| _ = studio.model.role("generator", attempt(&format!("echo {number} > greeting.txt"))));
    assert!(studio.start(&[])["reason"].as_str().unwrap().starts_with("Gave up after 4 attempts. The check"));
    assert!(studio.model.asked("evaluator").is_empty());

    // Nor can a workflow, by putting the checks off.
    studio.write("lodge/workflows/lax.toml", "attempts = 1\n[[sprint]]\ndoes = 'build'\nchecks = 'later'");
    studio.model.role("generator", attempt("echo 5 > greeting.txt"));
    studio.ok(["do", "1", "--workflow", "lax", "--yes"]);
    assert!(studio.fails(["runs", "wait", "2"]).contains("Gave up after 1 attempt. The check"));
    assert_eq!(studio.git(&["branch"]), "* main");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_edit_outside_the_contract_fails_and_a_documenter_s_is_dropped() {
    let studio = Studio::new();
    studio.model.role("generator", attempt("echo hello > greeting.txt; echo two > notes.txt"));
    studio.model.role("generator", attempt("git show HEAD:notes.txt > notes.txt"));
    studio.model.role("documenter", [write("greeting.txt", "hello\nand more\n")]);
    studio.start(&[]);
    studio.expect("passed");
    assert!(studio.briefs("generator")[1].contains("It edited 1 file outside its paths."));
    assert!(studio.ok(["runs", "diff", "1"]).ends_with("-helo\n+hello\n"));
    assert!(studio.ok(["list-approvals"]).contains("document: Its work was left out."));
}

#[test]
#[ignore = "needs bubblewrap"]
fn weakened_tests_are_shown_to_the_judge_and_the_owner() {
    let studio = Studio::new();
    studio.commit("test_a.py", "def test_a():\n    assert greet() == 'hello'\n");
    studio
        .model
        .role("planner", [plan([sprint("Fix it", &[])])])
        .role("generator", attempt("echo hello > greeting.txt; rm test_a.py"));
    studio.start(&[]);
    assert!(studio.briefs("evaluator")[0].contains("test_a.py: deleted"));
    assert!(
        studio
            .ok(["list-approvals"])
            .contains("It deletes or weakens tests. Read the diff first.\nLook at: test_a.py: deleted")
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_pass_without_evidence_or_with_an_unmet_criterion_is_none() {
    let studio = Studio::new();
    let pass =
        |criteria: Value| answer(json!({"criteria": criteria, "problems": [], "summary": "Fine.", "verdict": "pass"}));
    let unmet = json!([{"criterion": 1, "evidence": "not run", "met": false}]);
    studio.model.role("evaluator", [pass(json!([])), pass(json!([])), pass(unmet)]);
    assert_eq!(studio.start(&[])["status"], "passed");
    assert!(studio.model.asked("evaluator")[1].contains("criterion 1 has no evidence"));
    assert_eq!(studio.stages()[4..].join(" "), "generator evaluator evaluator generator evaluator documenter");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_panel_works_at_once_and_fails_closed() {
    let studio = Studio::new();
    studio.model.answer_with(|request| match request.text() {
        text if text.contains("Judge by this alone: What worked before") => say("Looks fine to me!"),
        _ => usual(request),
    });
    let run = studio.start(&["--with", "panels"]);
    assert_eq!(run["reason"], "Gave up after 4 attempts. The answer of evaluate, regression was not usable.");
    assert_eq!(studio.briefs("generator").len(), 1);

    // All four are asked while none has answered.
    studio.model.role("evaluator", vec![Script::Hang; 4]);
    let before = studio.model.asked("evaluator").len();
    studio.ok(["runs", "resume", "1"]);
    crate::support::wait_for("the whole panel", || (studio.model.asked("evaluator").len() == before + 4).then_some(()));
    studio.ok(["runs", "stop", "1"]);

    studio.model.answer_with(|request| match request.text() {
        text if text.contains("Judge by this alone: Would the tests fail") && !text.contains("+again") => {
            verdict(false, "no test")
        }
        _ => usual(request),
    });
    studio.model.role("generator", attempt("echo again >> greeting.txt"));
    studio.ok(["runs", "resume", "1"]);
    studio.expect("passed");
    assert!(studio.briefs("generator")[1].contains("(tests) Criterion 1 is not met: no test"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_gate_that_cannot_finish_passes_nothing() {
    let studio = Studio::new();
    studio
        .write("lodge/workflows/gated.toml", "[[sprint]]\ndoes = 'build'\n[[sprint]]\ndoes = 'gate'\ngate = 'absent'");
    let run = studio.start(&["--workflow", "gated"]);
    assert_eq!(run["reason"], "The absent gate could not finish, so the work has not passed.");
    assert!(studio.fails(["runs", "merge", "1"]).contains("has no change"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_planner_s_check_gets_nothing_that_the_project_s_checks_get() {
    let studio = Studio::new();
    let script = studio.write("outside/script.sh", "exit 0");
    studio.env("DEPLOY_KEY", "sesame-sesame");
    studio.ok([
        "project",
        "add",
        "repo",
        "--name",
        "app",
        "--pass-env",
        "DEPLOY_KEY",
        "--check",
        "test -n \"$DEPLOY_KEY\"",
    ]);
    let mut contract = sprint("Fix it", &[]);
    contract["checks"] = json!(["test -z \"$DEPLOY_KEY\"", format!("sh {0}; test ! -e {0}", script.display())]);
    studio.model.role("planner", [plan([contract])]);
    studio.start(&[]);
    assert_eq!(studio.expect("passed")["attempts"], 1);
}
