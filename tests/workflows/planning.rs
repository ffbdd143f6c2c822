//! Contracts, questions, subtasks and findings that share a branch.

use super::*;
use crate::support::FakeTelegram;

fn questions() -> Script {
    let asked = [
        json!({"question": "In which language?", "options": ["English", "German"]}),
        json!({"question": "How loud?", "options": []}),
    ];
    answer(json!({"summary": "", "questions": asked, "sprints": []}))
}

fn two_sprints() -> Script {
    let mut second = sprint("Add a farewell", &["farewell.txt"]);
    (second["dependsOn"], second["checks"]) = (json!([1]), json!(["grep -q bye farewell.txt"]));
    plan([sprint("Correct the greeting", &["greeting.txt"]), second])
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_planner_that_lacks_facts_waits_for_the_answers() {
    let studio = Studio::new();
    studio.model.role("planner", [questions()]);
    let run = studio.start(&[]);
    assert_eq!(
        (&run["status"], &run["questions"][1]["id"], studio.has_worktrees()),
        (&json!("waiting"), &json!(2), false)
    );
    assert!(
        studio.ok(["runs", "show", "1"]).contains("Q1: In which language?\n  1. English\n  2. German\nQ2: How loud?")
    );
    assert!(studio.fails(["runs", "resume", "1"]).contains("lodge plan answer 1"));
    assert!(studio.fails(["do", "1"]).contains("already working"));
    assert!(studio.fails(["plan", "answer", "1", "7", "no"]).contains("no open question 7"));
    assert_eq!(studio.json(["plan", "answer", "1", "Q2", "quietly"])["status"], "waiting");
    studio.ok(["runs", "stop", "1"]);
    studio.ok(["runs", "resume", "1"]);
    studio.expect("waiting");
    studio.ok(["plan", "answer", "1", "2"]);
    studio.expect("passed");
    for role in ["planner", "generator"] {
        assert!(
            studio
                .briefs(role)
                .pop()
                .unwrap()
                .contains("In which language?\n  Answer: German\n- How loud?\n  Answer: quietly")
        );
    }
    assert_eq!(studio.stages()[..5], ["researcher", "researcher", "planner", "planner", "curator"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn questions_are_answered_from_telegram_unless_they_are_private() {
    let (studio, telegram) = (Studio::new(), FakeTelegram::start());
    studio.model.role("planner", [questions(), questions()]);
    studio.with_telegram(&telegram);
    let _daemon = studio.serve();
    studio.ok(["task", "edit", "1", "--tag", "private"]);
    studio.start(&[]);
    assert!(!telegram.wait_for_message("Run 1 has 2 questions").text.contains("language"));
    assert!(telegram.ask("/log 1").text.contains("is private"));

    telegram.tap(&telegram.ask("/run greet the guests"), "Approve");
    let card = telegram.wait_for_message("Q1: In which language?");
    telegram.tap(&card, "1");
    assert!(telegram.wait_for_edit(&card).text.contains("Q2: How loud?"));
    telegram.draft("at a whisper").replying_to(&card).send();
    telegram.wait_for_message("Merge run 2");
    assert!(studio.briefs("planner").pop().unwrap().contains("Answer: English\n- How loud?\n  Answer: at a whisper"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn plan_sprint_and_eval_each_do_one_step() {
    let studio = Studio::new();
    studio.model.role("planner", [two_sprints()]);
    let shown = studio.ok(["plan", "greet and take leave", "--yes"]);
    assert!(shown.contains("Sprint 2: Add a farewell") && shown.contains("`lodge sprint 1`"), "{shown}");
    assert!(studio.model.asked("generator").is_empty());
    assert!(studio.ok(["sprint"]).contains("1 of 2 sprints done"));

    studio.model.role("evaluator", [verdict(false, "it is too curt")]);
    assert!(studio.run(["eval", "1", "--yes"]).stdout.contains("Criterion 1 is not met: it is too curt"));
    assert!(studio.briefs("evaluator").pop().unwrap().contains("+hello"));
    assert!(studio.ok(["eval", "1", "--yes"]).contains("evidence: cat printed hello"));
    assert!(studio.fails(["eval", "--yes"]).contains("failed with exit status 1"));

    // The contract's own check turns the first attempt down.
    studio
        .model
        .role("generator", attempt("echo ciao > farewell.txt"))
        .role("generator", attempt("echo bye > farewell.txt"));
    assert_eq!(studio.json(["sprint"])["status"], "passed");
    assert!(studio.briefs("generator").pop().unwrap().contains("A check of the contract failed"));
    let branch = studio.rest()["branch"].as_str().unwrap().to_owned();
    assert_eq!(studio.git(&["log", "--format=%s", &format!("main..{branch}")]), "Add a farewell\nCorrect the greeting");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_plan_is_filed_as_subtasks_and_each_sees_what_it_depended_on() {
    let studio = Studio::new();
    studio.model.role("planner", [two_sprints()]);
    assert_eq!(studio.start(&["--subtasks"])["reason"], "Its plan is filed as #2, #3.");
    let second = studio.json(["task", "show", "3"]);
    assert_eq!(
        (&second["parent"], &second["blockedBy"], studio.finding_status()),
        (&json!(1), &json!([2]), json!("open"))
    );
    studio.ok(["do", "2", "--workflow", "quick", "--yes"]);
    studio.ok(["approve", &studio.json(["runs", "wait", "2"])["approval"].to_string()]);
    studio.model.role("generator", attempt("echo bye > farewell.txt"));
    studio.ok(["do", "3", "--workflow", "quick", "--yes"]);
    studio.ok(["runs", "wait", "3"]);
    let brief = studio.briefs("generator").pop().unwrap();
    for part in ["Check: grep -q bye", "The result of #2", "Corrected it.", "(merged): greeting.txt"] {
        assert!(brief.contains(part), "{part} is not in {brief}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_filed_subtask_is_held_to_its_contract_until_the_owner_says_otherwise() {
    for workflow in ["quick", "default"] {
        let studio = Studio::new();
        studio.model.role("planner", [two_sprints()]);
        studio.start(&["--subtasks"]);
        studio.write(format!("lodge/workflows/{workflow}.toml"), "attempts = 1");
        studio.model.role("generator", attempt("echo hello > greeting.txt; echo two >> notes.txt"));
        assert!(studio.ok(["do", "2", "--workflow", workflow, "--yes"]).contains("Held to: the paths"));
        assert!(studio.fails(["runs", "wait", "2"]).contains("It edited 1 file outside its paths."), "{workflow}");
        assert_eq!(studio.briefs("planner").len(), 1);

        studio.model.role("planner", [plan([sprint("Correct the greeting", &["*.txt"])])]);
        studio.ok(["runs", "tell", "2", "the notes may change too"]);
        assert_eq!(studio.json(["runs", "wait", "2"])["status"], "passed", "{}", studio.ok(["runs", "log", "2"]));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn several_findings_share_a_branch_and_close_with_its_merge() {
    let studio = Studio::new();
    studio.ok(["task", "add", "say goodbye"]);
    studio.ok(["task", "add", "a secret #private"]);
    assert!(studio.fails(["do", "1", "3"]).contains("Only one of #1 and #3 is private"));
    studio
        .model
        .role("generator", attempt("echo hello > greeting.txt"))
        .role("generator", attempt("echo bye > farewell.txt"));
    assert!(studio.ok(["do", "1", "2", "--workflow", "quick", "--yes"]).contains("With: #2 say goodbye"));
    studio.expect("passed");
    assert!(studio.fails(["do", "2"]).contains("waits for approval 2"));
    studio.ok(["approve", "2"]);
    assert_eq!(studio.git(&["log", "-2", "--format=%s"]), "say goodbye\nfix the greeting");
    assert_eq!(
        (studio.finding_status(), &studio.json(["task", "show", "2"])["status"]),
        (json!("done"), &json!("done"))
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn merging_the_sprints_that_passed_leaves_the_finding_open() {
    let studio = Studio::new();
    studio.model.role("planner", [two_sprints()]);
    assert_eq!(
        studio.start(&[])["reason"],
        "Gave up after 4 attempts. A check of the contract failed with exit status 2."
    );
    assert!(studio.ok(["runs", "merge", "1"]).contains("only part of 2 sprints"));
    studio.ok(["approve", "2"]);
    assert_eq!((studio.read("repo/greeting.txt"), studio.finding_status()), ("hello\n".into(), json!("open")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_merge_approval_names_an_earlier_sprints_check_that_now_fails() {
    let (studio, mut first) = (Studio::new(), sprint("Correct the greeting", &[]));
    first["checks"] = json!(["grep -q one notes.txt"]);
    studio.model.role("planner", [plan([first, sprint("Renew the notes", &[])])]);
    studio.model.role("generator", [attempt("echo hello > greeting.txt"), attempt("echo two > notes.txt")].concat());
    assert_eq!(studio.start(&[])["status"], "passed");
    let shown = studio.ok(["list-approvals"]);
    assert!(shown.contains("Failing: grep -q one notes.txt"), "{shown}");
}
