//! Fleets, with a shell script as every child's agent.

use serde_json::{Value, json};

use super::{git, repository};
use crate::support::models::{answer, call, say};
use crate::support::workshop::{FIX, HOLD, Workshop};
use crate::support::{FakeModel, FakeTelegram, Script, column, wait_for};

/// An agent that does what its task's words choose.
fn by_task(cases: &[(&str, &str)]) -> String {
    let arms: String = cases.iter().map(|(words, script)| format!("*'{words}'*) {script};;\n")).collect();
    format!("case \"$prompt\" in\n{arms}esac")
}

fn manifest(shop: &Workshop, manifest: Value) {
    shop.write("fleet.json", manifest.to_string());
}

fn statuses(report: &Value) -> Value {
    column(&report["children"], "status")
}

#[test]
fn a_faulty_manifest_names_its_fault_and_leaves_nothing() {
    let shop = Workshop::new(FIX);
    let child = |key: &str, value: &str| {
        let mut child = json!({"folder": "api", "task": "Add a route"});
        child[key] = json!(value);
        json!({"children": [child]}).to_string()
    };
    for (text, fault) in [
        ("{".into(), "fleet.json"),
        ("".into(), "A manifest looks like"),
        (r#"{"children": []}"#.into(), "1 to 50 children"),
        (r#"{"children": [{"folder": "api"}]}"#.into(), "children[0]: missing field `task`"),
        (r#"{"concurrency": 0, "children": [{"folder": "a", "task": "b"}]}"#.into(), "concurrency of 0"),
        (
            r#"{"blackboard": {"maxRounds": 4}, "children": [{"folder": "a", "task": "b"}]}"#.into(),
            "maxRounds is 1 to 3",
        ),
        (child("folder", "../out"), "child 1: \"../out\" is not a folder inside the root"),
        (child("folder", "/srv"), "not a folder inside the root"),
        (child("task", " "), "task is empty"),
        (child("check", "make"), "unknown field `check`"),
        (child("tier", "epic"), "the tier epic is not"),
        (child("workflow", "nonesuch"), "No child of the fleet can start"),
    ] {
        shop.write("fleet.json", &text);
        let error = shop.fails(["fleet", "fleet.json", "--yes"]);
        assert!(error.contains(fault), "{text}: {error}");
    }
    assert_eq!((shop.json(["task", "list"]).as_array().unwrap().len(), shop.path("api").exists()), (1, false));
}

#[test]
fn nothing_happens_before_the_approval_which_shows_each_child_with_its_tiers_model() {
    let shop = Workshop::new(FIX);
    shop.model(
        "local = true\n[models.big]\nprovider = 'command'\ncommand = ['true']\nlocal = true\n[tiers]\nstrong = 'big'",
    );
    shop.write(
        "fleet.json",
        "\u{feff}{\"children\": [\r\n{\"folder\": \"./repo/\", \"task\": \"Fix it\", \"tier\": \"Frontier\"}, // hard\r\n\
        {\"folder\": \"web\", \"task\": \"Add a page\", \"config\": {\"commands\": {\"test\": \"make\"}, \"generator\": {\"apiKey\": \"sk-secret\"}}},]}",
    );
    let asked = shop.run(["fleet", "fleet.json"]);
    let (repo, web) = asked.stdout.split_once("Child 2").unwrap();
    assert!(repo.contains("big (local)") && web.contains("script (local)") && web.contains("Checks: make"), "{asked}");
    assert!(web.contains("Makes a repository") && asked.stderr.contains("generator"), "{asked}");
    assert_eq!(shop.json(["fleet", "fleet.json"])["approval"], 1);
    assert!(shop.ok(["adjust", "1", "use tabs"]).contains("use tabs"));
    shop.checks(&["false"]);
    assert!(shop.fails(["approve", "2"]).contains("outdated"));
    shop.ok(["reject", "3"]);
    assert_eq!((shop.run_count(), shop.path("web").exists()), (0, false));
    assert_eq!(shop.json(["task", "show", "2"])["status"], "dropped");
}

#[test]
#[ignore = "needs bubblewrap"]
fn one_childs_failure_spares_the_rest_and_they_keep_to_the_concurrency() {
    let alone = "mkdir $TRAY/busy || touch $TRAY/crowded; sleep 0.2; rmdir $TRAY/busy";
    let shop = Workshop::new(&format!(
        "{alone}; {}",
        by_task(&[("crash", "exit 9"), ("greet well", FIX), ("", "touch made")])
    ));
    repository(&shop, "other", &[("Makefile", "test:\n\ttest -e made\n")]);
    shop.write("loose/file", "");
    let children =
        [("repo", "crash"), ("loose", "x"), ("repo", "greet well"), ("other", "make it"), ("a/new", "start it")];
    manifest(&shop, json!({"children": children.map(|(folder, task)| json!({"folder": folder, "task": task}))}));
    let report = shop.json(["fleet", "fleet.json", "--concurrency", "1", "--yes", "--wait"]);
    assert_eq!(statuses(&report), json!(["failed", "skipped", "passed", "passed", "passed"]));
    assert!(report["children"][1]["reason"].as_str().unwrap().contains("not a git checkout"));
    assert!(!shop.path("tray/crowded").exists());
    assert_eq!(shop.pending(), ["2 merge", "3 merge", "4 merge"]);
    shop.ok(["approve", "4"]);
    assert_eq!(git(&shop, "a/new", &["ls-files"]), "made");
    assert_eq!(shop.json(["project", "show", "other"])["checks"], json!(["make test"]));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_blackboard_carries_notes_into_a_second_round_and_a_model_sums_up() {
    let agent = by_task(&[
        ("You are api", "touch api; echo 'BLACKBOARD: @web the port is 8123'"),
        ("You are docs", "touch docs"),
        ("port is 8123", "echo 8123 > port"),
        ("You are web", "touch page"),
        ("You are cli", "exit 1"),
    ]);
    let (shop, model) = (Workshop::new(&agent), FakeModel::start());
    shop.model(&format!("local = true\n{}", model.local("writer")));
    model.script([Script::Text("All four agree on the port.".into())]);
    let children = ["web", "cli", "docs", "api"].map(|name| json!({"folder": name, "task": "Build it"}));
    manifest(
        &shop,
        json!({"concurrency": 1, "blackboard": {"namespace": "shop", "maxRounds": 3}, "children": children}),
    );
    let report = shop.json(["fleet", "fleet.json", "--yes", "--wait"]);
    assert_eq!(statuses(&report), json!(["passed", "passed", "passed", "passed"]));
    assert_eq!((&report["round"], column(&report["children"], "runs")), (&json!(2), json!([[1, 5], [2, 6], [3], [4]])));
    assert_eq!(report["synthesis"], "All four agree on the port.");
    assert!(model.calls()[0].text().contains("the port is 8123"));
    assert_eq!((shop.json(["runs", "show", "1"])["status"].clone(), shop.pending().len()), (json!("discarded"), 4));
    shop.ok(["approve", &report["children"][0]["approval"].to_string()]);
    assert_eq!(git(&shop, "web", &["ls-files"]), "page\nport");
    assert!(shop.ok(["fleet", "fleet.json"]).contains("starting with 1 note"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_private_childs_words_reach_neither_its_siblings_nor_telegram() {
    let shop = Workshop::new(&by_task(&[("dosage", "touch a; echo 'BLACKBOARD: 20 mg'"), ("", "touch b")]));
    let children = json!([{"folder": "a", "task": "Chart my dosage #private"}, {"folder": "b", "task": "Add a logo"}]);
    manifest(&shop, json!({"concurrency": 1, "blackboard": {}, "children": children}));
    let telegram = FakeTelegram::start();
    let _daemon = shop.with_telegram(&telegram).serve();
    assert!(shop.ok(["fleet", "fleet.json", "--yes", "--wait"]).contains("20 mg"));
    telegram.wait_for_message("Fleet 1: finished");
    let seen = telegram.messages().into_iter().map(|message| message.text).collect::<String>() + &shop.prompts()[1];
    assert!(!seen.contains("20 mg") && !seen.contains("dosage"), "{seen}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_killed_fleet_goes_on_without_repeating_a_child() {
    let (shop, model) =
        (Workshop::new(&by_task(&[("slowly", &format!("{HOLD}; touch b")), ("", "touch a")])), FakeModel::start());
    shop.model(&format!("local = true\n{}", model.local("writer")));
    model.script([Script::Hang, Script::Text("Done.".into())]);
    let children = [("a", "Be quick"), ("b", "Go slowly"), ("c", "Be last")]
        .map(|(folder, task)| json!({"folder": folder, "task": task}));
    manifest(&shop, json!({"concurrency": 1, "children": children}));
    shop.ok(["fleet", "fleet.json", "--yes"]);
    shop.wait_until_held();
    shop.kill_holder_of("run-2");
    shop.wait_until_agent_is_gone();
    shop.release();
    shop.ok(["tick"]);
    wait_for("the synthesis to begin", || (!model.calls().is_empty()).then_some(()));
    shop.kill_holder_of("fleet-1");
    let report = shop.json(["fleet", "wait"]);
    assert_eq!((statuses(&report), &report["synthesis"]), (json!(["passed", "passed", "passed"]), &json!("Done.")));
    assert_eq!((shop.run_count(), shop.prompts().len()), (3, 4));
}

#[test]
#[ignore = "needs bubblewrap"]
fn stopping_a_fleet_or_closing_its_finding_ends_its_runs_and_starts_no_more() {
    for stop in [["fleet", "stop", "1"], ["task", "drop", "2"]] {
        let shop = Workshop::new(HOLD);
        manifest(
            &shop,
            json!({"concurrency": 1, "children": [{"folder": "a", "task": "x"}, {"folder": "b", "task": "y"}]}),
        );
        shop.ok(["fleet", "fleet.json", "--yes"]);
        shop.wait_until_held();
        shop.ok(stop);
        shop.wait_until_agent_is_gone();
        let report = shop.json(["fleet", "show"]);
        assert_eq!((&report["status"], statuses(&report)), (&json!("stopped"), json!(["stopped", "skipped"])));
    }
}

#[test]
fn only_a_change_that_closes_a_finding_looks_for_work_to_end() {
    let shop = Workshop::new(FIX);
    let db = rusqlite::Connection::open(shop.home().join("lodge.db")).unwrap();
    db.execute_batch("ALTER TABLE fleets RENAME TO aside").unwrap();
    shop.ok(["task", "add", "water the plants"]);
    shop.ok(["task", "edit", "2", "p1"]);
    assert!(shop.fails(["task", "done", "2"]).contains("no such table: fleets"));
}

fn division(folders: &[&str]) -> Script {
    let children =
        folders.iter().map(|folder| json!({"folder": folder, "task": format!("Build {folder}"), "tier": "cheap"}));
    Script::Json(json!({"children": children.collect::<Value>()}))
}

#[test]
fn expand_writes_a_manifest_and_expand_deep_revises_it_after_a_critique() {
    let (shop, model) = (Workshop::new(FIX), FakeModel::start());
    shop.model(&format!("local = true\n{}", model.local("writer")));
    shop.write("diary.txt", "");
    model.script([division(&["api", "../web"]), division(&["api", "web"])]);
    let asked = shop.json(["fleet", "expand", "A shop", "--count", "2", "--out", "shop.json"]);
    assert!(
        model.calls()[1].text().contains("not a folder inside the root") && !model.calls()[0].text().contains("diary")
    );
    assert_eq!(shop.json(["fleet", "shop.json"])["approval"], asked["approval"]);
    assert!(shop.fails(["fleet", "expand", "A shop", "--out", "shop.json"]).contains("is there already"));

    let outline = Script::Json(json!({"areas": ["checkout"], "agreements": ["GET /cart"]}));
    model.script([
        outline,
        division(&["api"]),
        Script::Json(json!({"faults": ["Nobody builds the page."]})),
        division(&["api", "page"]),
    ]);
    assert_eq!(column(&shop.json(["fleet", "expand-deep", "A cart"])["children"], "folder"), json!(["api", "page"]));
    let last = model.calls()[5].text();
    assert!(last.contains("GET /cart") && last.contains("Nobody builds the page."), "{last}");

    model.script([division(&["a"]), division(&["a"])]);
    assert!(shop.fails(["fleet", "expand", "A till", "--count", "3"]).contains("gave no usable fleet"));
    assert_eq!((shop.run_count(), shop.pending().len()), (0, 2));

    let (drafts, orphan) = (shop.home().join("cache/fleets"), shop.home().join("runs/7"));
    assert_eq!(drafts.read_dir().unwrap().count(), 1);
    shop.write(orphan.join("mock-up-1.html"), "");
    shop.ok(["medical", "forget", "--yes"]);
    assert_eq!((drafts.exists(), orphan.exists(), shop.path("shop.json").exists()), (false, false, true));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_fleet_is_proposed_approved_and_reported_in_telegram() {
    let (shop, model, telegram) = (Workshop::new(FIX), FakeModel::start(), FakeTelegram::start());
    shop.model(&format!("local = true\n{}", model.local("writer")));
    model.script([division(&[".", "docs"]), Script::Text("Merge <either>.".into())]);
    let _daemon = shop.with_telegram(&telegram).serve();
    assert!(telegram.ask("/fleet").text.contains("no fleet yet"));
    telegram.say("/fleet expand Greet everyone");
    let card = telegram.wait_for_button("Approve");
    assert!(card.text.contains("Work in the folder docs."), "{}", card.text);
    telegram.tap(&card, "Approve");
    let report = telegram.wait_for_message("Fleet 1: finished, 2 of 2 passed").text;
    assert!(report.contains("greeting.txt (top, docs)") && report.contains("Merge <either>."), "{report}");
    assert!(telegram.ask("/brief").text.contains("Next: Decide approval 2"));
    assert!(!shop.home().join("cache/fleets").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn erasing_a_childs_finding_erases_the_fleet_that_quotes_it() {
    let shop = Workshop::new("touch made");
    manifest(&shop, json!({"children": [{"folder": "chart", "task": "Chart my dosage"}]}));
    shop.ok(["fleet", "fleet.json", "--yes", "--wait"]);
    shop.ok(["runs", "discard", "1"]);
    shop.ok(["task", "edit", "3", "+health"]);
    shop.ok(["medical", "forget", "--yes"]);
    assert_eq!(shop.json(["fleet", "list"]), json!([]));
    assert!(!String::from_utf8_lossy(&std::fs::read(shop.home().join("lodge.db")).unwrap()).contains("dosage"));
}

#[test]
fn no_repository_is_made_inside_another() {
    let shop = Workshop::new(FIX);
    let children = ["repo/new", "fresh/api", "fresh"].map(|folder| json!({"folder": folder, "task": "Build it"}));
    manifest(&shop, json!({"children": children}));
    let asked = shop.ok(["fleet", "fleet.json"]);
    for part in ["Project: app,", "Work in the folder new.", "Work in the folder api."] {
        assert!(asked.contains(part), "{part} is not in:\n{asked}");
    }
    assert_eq!(
        asked.matches("Makes a repository in $TMP/fresh\n").count(),
        asked.matches("Makes a").count(),
        "{asked}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_private_child_that_may_not_start_spares_the_rest_and_stays_out_of_the_synthesis() {
    let (shop, model) = (Workshop::new(FIX), FakeModel::start());
    shop.model(&format!(
        "local = true\n{}\n[tiers]\nstrong = 'far'\n[egress]\ncloud-inference = true",
        model.cloud("far")
    ));
    let private = json!({"folder": "chart", "task": "Chart my dosage #private", "tier": "hard"});
    manifest(&shop, json!({"children": [private, {"folder": "repo", "task": "Greet"}]}));
    let report = shop.json(["fleet", "fleet.json", "--yes", "--wait"]);
    assert_eq!((statuses(&report), &report["sensitivity"]), (json!(["skipped", "passed"]), &json!("private")));
    assert!(model.calls().is_empty());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_childs_checks_do_not_replace_its_projects_and_its_notes_follow_its_label() {
    let shop = Workshop::new("touch made; echo 'BLACKBOARD: 20 mg'");
    repository(&shop, "other", &[("Makefile", "test:\n")]);
    let board = json!({"namespace": "shop", "maxRounds": 1});
    manifest(&shop, json!({"blackboard": board, "children": [{"folder": "other", "task": "x", "checks": ["true"]}]}));
    shop.ok(["fleet", "fleet.json", "--yes", "--wait"]);
    assert_eq!(shop.json(["project", "show", "other"])["checks"], json!(["make test"]));
    shop.ok(["task", "edit", "3", "#private"]);
    shop.ok(["fleet", "fleet.json", "--yes", "--wait"]);
    assert!(!shop.prompts()[1].contains("20 mg"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn every_sprints_notes_reach_the_board_and_a_change_stands_when_the_next_run_fails_halfway() {
    let (shop, model) = (Workshop::new(""), FakeModel::start());
    shop.config(&model.local("scripted"));
    model.answer_with(|request| {
        let (text, is_first) = (request.text(), request.body["messages"].as_array().unwrap().len() <= 2);
        let sprint = |file: &str| {
            json!({"title": format!("Write {file}"), "scope": "That file.", "paths": ["*"], "criteria": ["It is there"],
                "nonGoals": ["More"], "checks": [], "dependsOn": []})
        };
        match request.role().unwrap_or_default().as_str() {
            "planner" => {
                answer(json!({"summary": "Two files.", "questions": [], "sprints": [sprint("a"), sprint("b")]}))
            }
            "generator" if is_first => call("shell", json!({"command": "n=$(ls | wc -l); touch $n; echo had=$n"})),
            "generator" if text.contains("You are api") && text.contains("had=0") => {
                say("BLACKBOARD: @web the port is 8123")
            }
            "generator" => say("Done."),
            "evaluator" => answer(json!({"criteria": [{"criterion": 1, "evidence": "ls shows it", "met": true}],
                "problems": [], "summary": "It holds.", "verdict": "pass"})),
            _ => request.any_answer(),
        }
    });
    // Each sprint adds a file, so the second sprint of a second run is one too many.
    let children = ["web", "api"].map(|name| json!({"folder": name, "task": "Build it", "checks": ["test ! -e 3"]}));
    manifest(&shop, json!({"concurrency": 1, "blackboard": {"maxRounds": 2}, "children": children}));
    let report = shop.json(["fleet", "fleet.json", "--yes", "--wait"]);
    assert_eq!(column(&report["children"], "runs"), json!([[1, 3], [2]]), "{report}");
    assert_eq!(shop.json(["runs", "show", "3"])["status"], "failed");
    assert_eq!((statuses(&report), column(&report["children"], "run")), (json!(["passed", "passed"]), json!([1, 2])));
}
