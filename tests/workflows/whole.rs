//! The default workflow from end to end.

use std::time::Duration;

use serde_json::json;

use super::*;
use crate::support::wait_for;

/// From a failing test, through an attempt that only pleases that test, to a merged fix.
fn fixes(files: &[(&str, &str)], check: &str, probe: &str, [cheat, fix]: [&str; 2]) {
    let studio = Studio::new();
    // Version managers keep their programs in the real home.
    for (variable, folder) in [("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo"), ("PYENV_ROOT", ".pyenv")] {
        studio.env(variable, std::env::var_os(variable).unwrap_or(std::env::home_dir().unwrap().join(folder).into()));
    }
    let (source, original) = files[0];
    files.iter().for_each(|(path, content)| studio.commit(path, content));
    studio.checks(&[check]).ok(["task", "edit", "1", "--title", "add() subtracts"]);
    let edit = |old: &str, new: &str| call("edit", json!({"path": source, "old": old, "new": new}));
    let shell = |command: &str| call("shell", json!({"command": command}));
    let model = &studio.model;
    model.role("planner", [plan([sprint("Make add() add", &[source])])]);
    model.role("generator", [shell(&format!("{check} || echo FAILS AT FIRST")), edit("a - b", cheat), say("Done.")]);
    model.role("evaluator", [shell(probe), verdict(false, "add(20, 22) gave 5")]);
    model.role("generator", [edit(cheat, fix), say("Done properly.")]);
    model.role("evaluator", [shell(probe), verdict(true, "add(20, 22) gave 42")]);
    model.role("documenter", [write("CHANGELOG.md", "- add() adds.\n")]);

    studio.start(&[]);
    assert_eq!(studio.expect("passed")["attempts"], 2);
    let (generator, evaluator) = (model.asked("generator"), model.asked("evaluator"));
    assert!(generator[1].contains("\nFAILS AT FIRST"), "{}", generator[1]);
    assert!(evaluator[1].contains("sum=5") && evaluator[3].contains("sum=42"), "{}", studio.ok(["runs", "log", "1"]));
    assert!(studio.briefs("generator")[1].contains("Criterion 1 is not met: add(20, 22) gave 5"));
    let stages = "researcher researcher planner curator generator evaluator generator evaluator documenter";
    assert_eq!(studio.stages().join(" "), stages);

    assert!(studio.ok(["approve", "2"]).contains("merged"));
    assert_eq!(studio.read(format!("repo/{source}")), original.replace("a - b", fix));
    assert_eq!(
        studio.git(&["show", "--format=%s", "--name-only", "--", ":!Cargo.lock"]),
        format!("Make add() add\n\nCHANGELOG.md\n{source}")
    );
    assert_eq!((studio.finding_status(), studio.has_worktrees()), (json!("done"), false));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_rust_project_is_fixed() {
    let files = [
        ("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n"),
        ("tests/add.rs", "#[test]\nfn adds() {\n    assert_eq!(calc::add(2, 3), 5);\n}\n"),
        ("examples/sum.rs", "fn main() {\n    println!(\"sum={}\", calc::add(20, 22));\n}\n"),
        ("Cargo.toml", "[package]\nname = \"calc\"\nedition = \"2021\"\n[lib]\ntest = false\ndoctest = false\n"),
        (".gitignore", "target\n"),
    ];
    fixes(&files, "cargo test -q --offline --test add", "cargo run -q --example sum", ["5 + 0 * (a + b)", "a + b"]);
}

#[test]
#[ignore = "needs bubblewrap and Node"]
fn a_node_project_is_fixed() {
    let test = "require('node:test')('adds', () => require('node:assert').equal(require('./calc').add(2, 3), 5));\n";
    let files = [
        ("calc.js", "exports.add = (a, b) => a - b;\n"),
        ("calc.test.js", test),
        ("package.json", r#"{"name": "calc", "scripts": {"test": "node --test"}}"#),
    ];
    fixes(&files, "npm test", r#"node -p "'sum=' + require('./calc').add(20, 22)""#, ["5", "a + b"]);
}

#[test]
#[ignore = "needs bubblewrap and Python"]
fn a_python_project_is_fixed() {
    let test = "import unittest\nfrom calc import add\n\nclass Add(unittest.TestCase):\n    \
        def test_adds(self):\n        self.assertEqual(add(2, 3), 5)\n";
    let files = [("calc.py", "def add(a, b):\n    return a - b\n"), ("test_calc.py", test)];
    fixes(
        &files,
        "python3 -m unittest",
        r#"python3 -c "import calc; print(f'sum={calc.add(20, 22)}')""#,
        ["5", "a + b"],
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_killed_at_every_step_repeats_no_finished_one() {
    let studio = Studio::new();
    studio.model.answer_with(|request| match (request.role().unwrap().as_str(), request.text()) {
        ("generator", text) if is_first_turn(request) => {
            let note = if text.contains("Attempt 2 of") { "second" } else { "first" };
            call("shell", json!({"command": format!("echo hello > greeting.txt; echo {note} >> notes.txt")}))
        }
        ("planner", _) => plan([sprint("Correct the greeting", &[])]),
        ("evaluator", text) => verdict(text.contains("+second"), "as the notes show"),
        ("documenter", _) if is_first_turn(request) => write("README.md", "It greets.\n"),
        _ => usual(request),
    });
    // The first worker of each step sticks where a kill does the most harm: with the step done and not yet saved.
    let database = rusqlite::Connection::open(studio.home().join("lodge.db")).unwrap();
    let stick = "CREATE TRIGGER stick BEFORE UPDATE OF state ON runs WHEN old.state ->> 'starts' = 1 \
        AND new.state ->> 'starts' = 0 AND new.status <> 'stopped' BEGIN SELECT count(*) FROM \
        (WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300000000) SELECT i FROM n); END";
    database.execute_batch(stick).unwrap();
    database.busy_timeout(Duration::from_millis(150)).unwrap();
    let is = |condition: &str| -> bool {
        database.query_row(&format!("SELECT {condition} FROM runs"), [], |row| row.get(0)).unwrap()
    };
    let kill_at_each_step = || {
        let is_stuck = || is("state ->> 'starts' = 1") && database.execute_batch("BEGIN IMMEDIATE; COMMIT").is_err();
        while wait_for("a step to stick", || if is("has_work") { is_stuck().then_some(true) } else { Some(false) }) {
            let before = deaths(&database);
            studio.kill_worker();
            wait_for("the step to begin again", || {
                studio.ok(["runs", "list"]);
                (deaths(&database) > before).then_some(())
            });
        }
    };
    fn deaths(database: &rusqlite::Connection) -> i64 {
        database
            .query_row("SELECT count(*) FROM run_events WHERE text LIKE 'The worker died%'", [], |row| row.get(0))
            .unwrap()
    }

    studio.ok(["do", "1", "--yes"]);
    kill_at_each_step();
    assert_eq!(studio.expect("passed")["attempts"], 2);
    // Preparing, nine stages, three rounds of checks and the commit.
    assert_eq!(deaths(&database), 14);
    let mut stages = studio.stages();
    assert!(stages.len() <= 18, "{stages:?}");
    stages.dedup();
    assert_eq!(stages.join(" "), "researcher planner curator generator evaluator generator evaluator documenter");

    let approving = studio.spawn(["approve", "2"]);
    wait_for("the merge to begin", || is("has_work").then_some(()));
    drop(approving);
    studio.ok(["runs", "list"]);
    kill_at_each_step();
    studio.expect("merged");
    assert_eq!((deaths(&database), studio.read("repo/notes.txt")), (16, "one\nfirst\nsecond\n".into()));
    assert_eq!(studio.git(&["rev-list", "--count", "main"]), "2");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_researcher_never_learns_the_task_and_every_role_gets_the_decisions() {
    let studio = Studio::new();
    studio.commit("docs/adr/0001-lower-case.md", "# All text is in lower case\n");
    studio.commit(".lodge/principles.md", "Brevity above all.\n");
    let questions = answer(json!({"questions": ["Which text files are there?"]}));
    studio.model.role("researcher", [questions, call("git", json!({"args": ["status"]}))]);
    studio.start(&["--workflow", "secure"]);
    assert_eq!(studio.stages()[5..9], ["evaluator", "reviewer", "documenter", "security-auditor"]);
    let [asks, explores @ ..] = &studio.model.asked("researcher")[..] else { panic!() };
    assert!(asks.contains("fix the greeting") && explores[0].contains("Which text files are there?"));
    assert!(explores[1].contains("On branch") && !explores[1].contains("greeting"), "{}", explores[1]);
    for request in studio.model.calls().iter().map(Call::text) {
        assert!(request.contains("All text is in lower case") && request.contains("Brevity above all."));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_traces_back_from_its_cost_to_its_source() {
    let studio = Studio::new();
    studio.config(&format!("{}input_price = 1\noutput_price = 10\n", studio.model.cloud("paid")));
    studio.ok(["egress", "allow", "cloud-inference"]);
    studio.ok(["do", "1", "--workflow", "quick"]);
    studio.ok(["adjust", "1", "mind the newline"]);
    studio.ok(["approve", "2"]);
    assert_eq!(studio.expect("passed")["cost"], 0.004);
    let chain = studio.json(["runs", "trace", "1"]);
    let approvals =
        chain["approvals"].as_array().unwrap().iter().map(|one| format!("{} {}", one["action"], one["status"]));
    assert_eq!(
        approvals.collect::<Vec<_>>().join(", ").replace('"', ""),
        "start adjusted, start approved, merge pending"
    );
    assert_eq!((&chain["sources"][0]["actor"], &chain["spending"][0]["calls"]), (&json!("cli"), &json!(2)));
    assert!(studio.ok(["runs", "trace", "1"]).contains("paid: 2 calls, 2000 tokens in, 200 out"));
}
