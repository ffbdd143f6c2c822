//! The security gate, and work on what an audit found.

use super::*;

const AUDITOR: &str = "security-auditor";

fn audited(severity: &str, line: u32) -> Script {
    let weakness = json!({"title": "The greeting is run", "category": "injection", "severity": severity,
        "path": "greeting.txt", "line": line, "quote": "", "attack": "It reaches a shell.", "fix": "Quote it."});
    answer(json!({"findings": [weakness], "unexamined": []}))
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_grave_weakness_sends_the_work_back_and_a_lesser_one_is_filed() {
    let studio = Studio::new();
    studio.model.role(AUDITOR, [audited("high", 1), call("code_tour", json!({})), audited("low", 1)]);
    studio.start(&["--workflow", "secure"]);
    studio.expect("passed");
    assert!(studio.briefs(AUDITOR)[0].contains("+hello"));
    assert!(studio.briefs("generator")[1].contains("greeting.txt:1 (high): The greeting is run."));
    assert_eq!(studio.json(["task", "show", "2"])["title"], "app: The greeting is run");
    assert_eq!(studio.ok(["audit", "show", "1"]), studio.ok(["runs", "trace", "1"]));
    assert!(!studio.home().join("cache/graphs").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_new_secret_is_turned_down_by_code_and_an_invented_line_is_not() {
    let studio = Studio::new();
    let token = ["ghp_", "q7LmZx2Rw9Tb", "K4nVc8HdY3sJ", "f6GpU5eAr1Ni"].concat();
    studio.commit("old.py", &format!("old = '{token}'\n"));
    studio.model.role("planner", [plan([sprint("Correct the greeting", &["greeting.txt", "*.py"])])]);
    studio.model.role("generator", attempt("echo hello > greeting.txt; cp old.py new.py"));
    studio.model.role("generator", attempt("rm new.py; echo pass >> old.py"));
    studio.model.role(AUDITOR, [audited("critical", 70), audited("critical", 70)]);
    studio.start(&["--with", "security"]);
    studio.expect("passed");
    let told = &studio.briefs("generator")[1];
    assert!(told.contains("new.py:1 (critical): new.py holds a GitHub token."), "{told}");
    assert!(!studio.briefs(AUDITOR).concat().contains(&token));
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_audit_that_cannot_finish_passes_nothing() {
    let studio = Studio::new();
    studio.model.role(AUDITOR, [say("Fine."), say("Really.")]);
    studio.start(&["--with", "security"]);
    studio.expect("failed");
    assert!(studio.ok(["runs", "log", "1"]).contains("The security gate could not finish"));
    assert_eq!(studio.pending(), [""; 0]);
}

#[test]
fn an_audits_finding_names_its_project_for_do() {
    let studio = Studio::new();
    studio.commit("site/main.py", "print('hello')\n");
    studio.ok(["project", "add", "repo/site", "--name", "site", "--check", "true"]);
    studio.ok(["audit", "site", "--tickets"]);
    assert!(studio.fails(["do", "1", "--dry-run"]).contains("There are several projects"));
    let shown = studio.ok(["do", "2", "--dry-run", "--workflow", "secure"]);
    assert!(shown.contains("repo/site") && shown.contains("Start with one test of the main path"), "{shown}");
    assert!(studio.run_with_input([""; 0], "/do 2\n").ok().contains("Approve"));
}
