//! The other workflows that come with Lodge, and the architect.

use super::*;

/// Serves the worktree on a port of its own choosing.
const APP: &str = "node -e \"http.createServer((asked, reply) => \
    fs.readFile(asked.url == '/' ? 'index.html' : '.' + asked.url, (_, page) => reply.end(page))).listen(8123)\"";

#[test]
#[ignore = "needs bubblewrap"]
fn an_architect_s_records_are_reviewed_and_merged_with_the_change() {
    let studio = Studio::new();
    let design = |summary: &str| answer(json!({"summary": summary, "components": [], "decisions": [], "risks": []}));
    let record = |text: &str| write("docs/decisions/0001-greeting.md", text);
    studio.model.role(
        "architect",
        [record("Use a database.\n"), design("A database."), record("Use a file.\n"), design("One plain file.")],
    );
    studio.model.answer_with(|request| match request.text() {
        text if text.contains("a design with fewer parts") && text.contains("+Use a database.") => answer(json!({
            "problems": [{"detail": "A file would do.", "location": "", "severity": "blocking"}], "summary": "No.", "verdict": "fail"})),
        _ => usual(request),
    });
    studio.start(&["--with", "architect,panels"]);
    studio.expect("passed");
    assert!(studio.briefs("architect")[1].contains("(simplicity) A file would do."));
    assert!(["planner", "generator"].iter().all(|role| studio.briefs(role)[0].contains("One plain file.")));
    studio.ok(["approve", "2"]);
    assert_eq!(studio.read("repo/docs/decisions/0001-greeting.md"), "Use a file.\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn debugging_wants_a_failing_test_before_the_fix() {
    let studio = Studio::new();
    studio.checks(&["for test in test_*.sh; do test ! -e $test || sh $test || exit; done"]);
    studio.model.role("debugger", [call("shell", json!({"command": "echo scratch > scratch.txt"}))]);
    studio.model.role("test-engineer", [write("test_greeting.sh", "grep -x hello greeting.txt\n")]);
    studio.start(&["--workflow", "debug"]);
    let commit = studio.expect("passed")["commit"].as_str().unwrap().to_owned();
    assert_eq!(studio.stages(), ["debugger", "test-engineer", "generator", "reviewer"]);
    assert_eq!(studio.git(&["diff", "--name-only", "main", &commit]), "greeting.txt\ntest_greeting.sh");

    studio.ok(["runs", "discard", "1"]);
    studio.model.role("test-engineer", [write("test_nothing.sh", "true\n")]);
    studio.ok(["do", "1", "--workflow", "debug", "--yes"]);
    studio.ok(["runs", "wait", "2"]);
    assert!(studio.ok(["list-approvals"]).contains("the fault has not been reproduced"));
    assert!(!studio.ok(["runs", "diff", "2"]).contains("test_nothing"));
}

#[test]
#[ignore = "needs bubblewrap, Node and curl"]
fn a_critic_tries_the_running_app_and_files_each_finding_once() {
    let studio = Studio::new();
    let seen = json!({"summary": "I read the greeting.", "findings": [{"title": "The greeting is misspelt", "severity": 3, "evidence": ["helo"]}]});
    let critique = || {
        let probe = call("probe", json!({"command": "echo served $(curl -s $APP_URL/greeting.txt) at $PORT"}));
        studio.model.role("critic", [probe, answer(seen.clone())]);
        let run = studio.json(["run", "try it", "--workflow", "critique", "--app", APP, "--yes"]);
        assert!(studio.ok(["runs", "wait", &run["run"].to_string()]).contains("title: The greeting is misspelt"));
    };
    critique();
    assert!(studio.model.asked("critic")[1].contains("served helo at 8123"), "{}", studio.ok(["runs", "log", "1"]));
    let filed = studio.json(["task", "show", "3"]);
    assert_eq!((&filed["severity"], &filed["untrusted"]), (&json!(3), &json!(true)));
    assert_eq!((&studio.json(["task", "show", "2"])["status"], studio.pending().len()), (&json!("done"), 0));
    studio.ok(["task", "drop", "3"]);
    critique();
    assert_eq!(studio.json(["task", "list"]).as_array().unwrap().len(), 1);
    studio.ok(["project", "remove", "app"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_app_that_does_not_start_sends_the_work_back() {
    let studio = Studio::new();
    let judged = "[[sprint]]\ndoes = 'build'\n[[sprint]]\nrole = 'reviewer'\ndoes = 'judge'\nevidence = ['true']";
    studio.write("lodge/workflows/served.toml", format!("attempts = 2\napp = 'echo no such module; exit 3'\n{judged}"));
    assert_eq!(studio.start(&["--workflow", "served"])["status"], "failed");
    assert!(studio.briefs("generator")[1].contains("did not come to listen on a port. It printed:\nno such module"));
}

#[test]
#[ignore = "needs bubblewrap, Node and Chromium"]
fn a_design_is_chosen_from_mock_ups_and_checked_in_a_browser() {
    let studio = Studio::new();
    let option = |name: &str| json!({"name": name, "rationale": "It suits.", "html": format!("<h1>{name} hello</h1>")});
    studio.model.role("designer", [answer(json!({"summary": "Two.", "options": [option("Bold"), option("Calm")]}))]);
    let page = "<!doctype html><body><script>document.write('<h1>Calm ' + 'hello</h1>'); console.error('oh ' + 'dear')</script>";
    studio.model.role("generator", [write("index.html", page)]).role("generator", attempt("echo hello > greeting.txt"));
    let pictures = |run: &Value| -> Vec<String> {
        let paths = run["evidence"].as_array().unwrap().iter().map(|path| path.as_str().unwrap());
        paths
            .filter(|path| std::fs::read(path).unwrap().starts_with(b"\x89PNG"))
            .map(|path| path.rsplit('/').next().unwrap().into())
            .collect()
    };
    studio.start(&["--workflow", "design", "--app", APP]);
    assert_eq!(
        pictures(&studio.expect("waiting")),
        ["mock-up-1.png", "mock-up-2.png"],
        "{}",
        studio.ok(["runs", "log", "1"])
    );
    studio.ok(["plan", "answer", "1", "2"]);
    assert_eq!(pictures(&studio.expect("passed"))[2..], ["desktop.png", "phone.png"]);
    assert!(studio.briefs("generator")[0].contains("Answer: Calm"));
    let evidence = studio.briefs("evaluator")[0].split("# Evidence").nth(1).unwrap().to_owned();
    assert!(evidence.contains("<h1>Calm hello</h1>") && evidence.contains("console: \"oh dear\""), "{evidence}");
    assert!(!studio.ok(["runs", "diff", "1"]).contains("evidence"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn pictures_are_sent_when_the_bots_token_is_in_the_environment() {
    let (studio, telegram) = (Studio::new(), crate::support::FakeTelegram::start());
    let draw = r#"evidence = ['mkdir -p $EVIDENCE; printf "\211PNG" > $EVIDENCE/sketch.png']"#;
    studio.with_telegram(&telegram).write("lodge/workflows/draw.toml", format!("[[once]]\nrole = 'helper'\n{draw}"));
    studio.start(&["--workflow", "draw"]);
    let waiting = studio.ok(["outbox", "list"]);
    assert!(waiting.contains("Run 1: sketch"), "{waiting}");
}
