//! `new`, `project principles`, `go` and `brief`.

use serde_json::json;

use super::git;
use crate::support::workshop::{FIX, Workshop};
use crate::support::{FakeModel, Script, TestLodge, column};

#[test]
fn every_preset_starts_a_project_with_checks_and_its_idea() {
    let lodge = TestLodge::new();
    for preset in column(&lodge.json(["project", "presets"]), "name").as_array().unwrap() {
        let preset = preset.as_str().unwrap();
        let made = lodge.json(["new", "Say \"{{name}}\" tomorrow", "--preset", preset, "--path", preset]);
        assert_ne!(made["project"]["checks"], json!([]), "{preset}");
        assert_eq!((&made["finding"]["tags"], &made["finding"]["dueBy"]), (&json!([preset]), &json!(null)));
        assert_eq!(lodge.read(format!("{preset}/README.md")), format!("# {preset}\n\nSay \"{{{{name}}}}\" tomorrow\n"));
        assert_eq!(git(&lodge, preset, &["status", "--porcelain"]), "");
    }
}

#[test]
fn new_overwrites_nothing_and_takes_the_users_presets() {
    let lodge = TestLodge::new();
    lodge.write("tide-table/mine.txt", "");
    assert!(lodge.fails(["new", "A tide table", "--preset", "rust-cli"]).contains("is there already"));
    lodge.write("own/README.md", "# own\n\nMine.\n");
    assert!(lodge.fails(["new", "x", "--preset", "rust-cli", "--path", "own"]).contains("is there already"));
    assert!(lodge.fails(["new", "x", "--preset", "cobol"]).contains("Choose from: api-node"));
    assert!(lodge.fails(["new", "x", "--preset", "rust-cli", "--name", "a\"b"]).contains("cannot name a package"));
    lodge.write("lodge/presets/shell.toml", "about = 'A script'\nchecks = ['sh run']\nfiles.'../run' = ''");
    assert!(lodge.fails(["new", "x", "--preset", "shell"]).contains("is not a file of the project"));
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    lodge.write("lodge/presets/shell.toml", "about = 'A script'\nchecks = ['sh run']\nfiles.run = 'echo {{name}}'");
    assert_eq!(
        lodge.json(["new", "The moon's phases", "--preset", "Shell", "--name", "moon"])["project"]["checks"],
        json!(["sh run"])
    );
    assert_eq!(lodge.read("moon/run"), "echo moon");
    lodge.ok(["new", "A dosage chart #private", "--preset", "shell"]);
    assert_eq!(lodge.read("project/README.md"), "# project\n");
}

#[test]
fn principles_are_drafted_with_or_without_a_model_and_outlast_a_new_description() {
    let (shop, model) = (Workshop::new(FIX), FakeModel::start());
    shop.commit("README.md", "A greeter for kiosks.");
    let drafted = shop.run(["project", "principles"]);
    assert!(drafted.stderr.contains("without a model") && !drafted.stdout.contains("Drafted"), "{drafted}");
    shop.config(&model.local("writer"));
    model.script([Script::Json(json!({"principles": ["Greetings fit a kiosk's screen."]}))]);
    shop.ok(["project", "principles", "--draft", "keep it short"]);
    let asked = model.calls()[0].text();
    assert!(asked.contains("A greeter for kiosks.") && asked.contains("keep it short"), "{asked}");
    shop.checks(&["true"]);
    assert_eq!(shop.ok(["project", "principles", "app"]), "- Greetings fit a kiosk's screen.\n");
    assert_eq!(shop.ok(["project", "principles", "--draft", "--no-model"]), "- Greetings fit a kiosk's screen.\n");
    assert_eq!(model.calls().len(), 1);
}

#[test]
#[ignore = "needs bubblewrap"]
fn conventions_principles_and_the_commit_style_reach_a_run() {
    let shop = Workshop::new(FIX);
    shop.commit(".prettierrc", "{}");
    shop.commit("commitlint.config.js", "");
    shop.checks(&["true"]);
    shop.run_with_input(["project", "principles", "--set", "-"], "Greet in lower case.").ok();
    let branch = shop.pass()["branch"].as_str().unwrap().to_owned();
    let prompt = &shop.prompts()[0];
    assert!(prompt.contains("formatted by Prettier") && prompt.contains("Greet in lower case."), "{prompt}");
    assert_eq!(shop.git(&["log", "-1", "--format=%s", &branch]), "fix: the greeting");
}

#[test]
#[ignore = "needs bubblewrap"]
fn go_takes_a_project_from_its_best_finding_to_the_merge_and_brief_follows() {
    let shop = Workshop::new(FIX);
    assert!(shop.ok(["go"]).contains("Nothing is open"));
    shop.ok(["task", "add", "tidy up +app"]);
    shop.ok(["task", "add", "greet properly #app p1"]);
    shop.write("repo/draft.txt", "");
    assert_eq!(shop.json(["go", "--dry-run"])["command"], "lodge do 3 --project app");
    assert_eq!(shop.pending(), [""; 0]);
    shop.ok(["go", "--yes"]);
    assert_eq!(shop.rest()["status"], "passed");
    assert_eq!(shop.json(["go", "--yes"])["approval"], 2);
    assert_eq!(shop.pending(), ["2 merge"]);
    let brief = shop.ok(["brief"]);
    for part in [
        "Uncommitted: draft.txt",
        "Run 1 passed: #3",
        "Approval 2 waits",
        "Open: #2 tidy up",
        "Next: Decide approval 2",
    ] {
        assert!(brief.contains(part), "{part} is not in:\n{brief}");
    }
    shop.ok(["approve", "2"]);
    shop.ok(["new", "A tide table", "--preset", "go-cli"]);
    assert_eq!(column(&shop.json(["brief", "--all"]), "next"), json!(["Have #2 worked on", "Have #4 worked on"]));
    let inside = shop.command(["brief", "--json"]).current_dir(shop.path("tide-table")).output().unwrap();
    assert_eq!(column(&serde_json::from_slice(&inside.stdout).unwrap(), "project"), json!(["tide-table"]));
}

#[test]
fn no_run_is_started_for_a_project_whose_dependencies_cannot_be_installed() {
    let shop = Workshop::new(FIX);
    assert!(shop.ok(["new", "Tides", "--preset", "python-api", "--yes"]).contains("No run has started"));
    assert_eq!(shop.json(["go", "tides", "--yes"])["command"], "lodge egress allow run-network");
    assert_eq!((shop.run_count(), shop.pending().len()), (0, 0));
    shop.ok(["egress", "allow", "run-network"]);
    assert_eq!(shop.json(["go", "tides", "--dry-run"])["command"], "lodge do 2 --project tides");
}

#[test]
fn do_and_brief_agree_on_the_project_of_a_finding() {
    let shop = Workshop::new(FIX);
    shop.ok(["new", "Tides", "--preset", "go-cli"]);
    assert!(shop.ok(["do", "2", "--dry-run"]).contains("Project: tides"));
    shop.commit("package.json", "{}");
    shop.commit("index.js", "run()");
    shop.ok(["audit", "repo", "--tickets"]);
    assert!(shop.ok(["brief", "app"]).contains("Open: #"));
    shop.write("fleet.json", r#"{"children": [{"folder": "repo", "task": "Greet"}]}"#);
    shop.ok(["fleet", "fleet.json"]);
    assert!(shop.ok(["brief", "app"]).contains("waits: Start a fleet"));
}

#[test]
fn a_findings_own_project_goes_before_the_one_that_you_are_in() {
    let shop = Workshop::new("true");
    super::repository(&shop, "other", &[("a", "")]);
    shop.ok(["project", "add", "other"]);
    shop.ok(["task", "add", "mend it #other"]);
    shop.ok(["task", "add", "paint it #app"]);
    for (finding, project) in [("1", "app"), ("2", "other")] {
        let shown = shop.command(["do", finding, "--dry-run"]).current_dir(shop.path("repo")).output().unwrap().stdout;
        assert!(String::from_utf8_lossy(&shown).contains(&format!("Start a run in {project}")), "{finding}");
    }
    assert!(shop.fails(["do", "2", "3"]).contains("The findings belong to app and other."));
}

#[test]
fn an_approval_says_that_hooks_do_not_see_a_program() {
    let shop = Workshop::new("true");
    assert!(!shop.ok(["do", "1", "--dry-run"]).contains("hooks"));
    shop.model("local = true\n[[agent.hooks]]\nwhen = 'before'\ncommand = 'false'");
    assert!(shop.ok(["do", "1", "--dry-run"]).contains("Your hooks do not see"));
}

#[test]
fn a_preset_that_was_saved_on_windows_writes_plain_line_ends() {
    let lodge = TestLodge::new();
    lodge.write("lodge/presets/own.toml", "about = 'x'\r\n[files]\r\n'a.sh' = \"\"\"\r\none\r\ntwo\r\n\"\"\"\r\n");
    lodge.ok(["new", "an idea", "--preset", "own", "--path", "made"]);
    assert_eq!(lodge.read("made/a.sh"), "one\ntwo\n");
}
