//! `ship`, against a bare repository and a fake forge.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::forge::{FakeForge, Mishap, TOKEN, check_run};
use super::git;
use crate::support::workshop::{CHECK, FIX, Workshop};
use crate::support::{FakeTelegram, wait_for};

const BARE: &str = "acme/app.git";
const BRANCH: &str = "lodge/run-1-fix-the-greeting";

/// Run 1 has passed, in a project that has CI and a remote. Its one CI job is green.
fn harbour() -> (Workshop, FakeForge) {
    let shop = Workshop::new(FIX);
    shop.commit(".github/workflows/ci.yml", "on: pull_request");
    git(&shop, ".", &["clone", "-q", "--bare", "repo", BARE]);
    shop.git(&["remote", "add", "origin", shop.path(BARE).to_str().unwrap()]);
    shop.git(&["fetch", "-q"]);
    let forge = FakeForge::start(shop.path(BARE));
    forge.hub().check_runs = vec![check_run("test", Some("success"))];
    shop.model(&format!(
        "local = true\n[ship]\napi_url = '{}'\nsettle_seconds = 0\n[egress]\nrun-network = true",
        forge.url()
    ));
    shop.env("GITHUB_TOKEN", TOKEN);
    shop.pass();
    (shop, forge)
}

fn hook(shop: &Workshop, path: &str, script: &str) {
    std::fs::set_permissions(shop.write(path, format!("#!/bin/sh\n{script}\n")), Permissions::from_mode(0o755))
        .unwrap();
}

fn is_shipped(shop: &Workshop) -> bool {
    git(shop, BARE, &["show", "main:greeting.txt"]) == "hello"
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_is_pushed_only_once_approved_and_merged_only_once_all_of_its_ci_is_green() {
    let (shop, forge) = harbour();
    let telegram = FakeTelegram::start();
    let _daemon = shop.with_telegram(&telegram).serve();
    hook(&shop, "repo/.git/hooks/pre-push", "exit 1");
    forge.hub().check_runs.clear();
    let card = telegram.ask("/ship 1");
    assert!(card.text.contains("main of acme/app") && card.text.contains("once its CI has passed"), "{}", card.text);
    assert_eq!(
        (shop.pending(), git(&shop, BARE, &["branch"]), forge.count("")),
        (vec!["3 ship".into()], "* main".into(), 0)
    );

    telegram.tap(&card, "Approve");
    let two_more_looks = || {
        let before = forge.count("GET commits");
        wait_for("two looks at CI", || (forge.count("GET commits") >= before + 4).then_some(()));
        assert!(!is_shipped(&shop));
    };
    two_more_looks();
    forge.hub().check_runs = (0..=100).map(|job| check_run("test", (job < 100).then_some("success"))).collect();
    two_more_looks();
    forge.hub().check_runs[100] = check_run("docs", Some("skipped"));
    telegram.wait_for_message("https://forge.example.org/acme/app/pull/1");
    assert_eq!(shop.json(["ship", "1", "--wait"])["status"], "merged");
    assert_eq!((shop.rest()["status"].clone(), shop.finding_status()), (json!("merged"), json!("done")));
    assert_eq!(
        (shop.read("repo/greeting.txt"), shop.git(&["rev-parse", "main"])),
        ("hello\n".into(), git(&shop, BARE, &["rev-parse", "main"]))
    );
    assert!(!(shop.ok(["runs", "log", "1"]) + &shop.ok(["egress", "log"])).contains(TOKEN));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_kill_or_a_lost_answer_at_any_request_repeats_nothing() {
    let requests = ["GET pulls", "POST pulls", "GET commits", "PUT pulls"];
    let hangs = requests.map(|request| (request, Mishap::HangAfter));
    let writes = ["POST pulls", "PUT pulls"]
        .into_iter()
        .flat_map(|request| [(request, Mishap::HangBefore), (request, Mishap::LoseAnswer)]);
    for (request, mishap) in hangs.into_iter().chain(writes) {
        let (shop, forge) = harbour();
        forge.hub().mishap = Some((request, mishap));
        shop.ok(["ship", "--yes"]);
        wait_for("the mishap", || forge.hub().mishap.is_none().then_some(()));
        if !matches!(mishap, Mishap::LoseAnswer) {
            shop.kill_holder_of("ship-1");
        }
        assert_eq!(shop.json(["ship", "1", "--wait"])["status"], "merged", "{request} {mishap:?}");
        assert_eq!((forge.count("POST"), forge.count("PUT"), is_shipped(&shop)), (1, 1, true), "{request} {mishap:?}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn red_ci_merges_nothing_and_shipping_again_takes_up_the_same_pull_request() {
    let (shop, forge) = harbour();
    forge.hub().statuses = vec![json!({"context": "coverage", "state": "failure"})];
    let halted = shop.run(["ship", "1", "--yes", "--wait"]);
    assert!(halted.code == Some(1) && halted.stdout.contains("Its CI failed: coverage."), "{halted}");
    assert_eq!((is_shipped(&shop), shop.finding_status()), (false, json!("open")));
    forge.hub().statuses.clear();
    shop.ok(["ship", "1", "--yes", "--wait"]);
    assert_eq!((forge.count("POST"), is_shipped(&shop), shop.finding_status()), (1, true, json!("done")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn what_changes_while_it_waits_halts_it() {
    type Change = fn(&Workshop, &FakeForge);
    let changes: [(&str, Change); 5] = [
        ("and you approved", |shop, _| {
            let other = git(shop, BARE, &["commit-tree", "main^{tree}", "-p", BRANCH, "-m", "Someone else's"]);
            git(shop, BARE, &["update-ref", &format!("refs/heads/{BRANCH}"), &other]);
        }),
        ("was closed", |_, forge| forge.hub().pulls[0]["state"] = json!("closed")),
        ("The run is discarded", |shop, _| _ = shop.ok(["runs", "discard", "1"])),
        ("axis is closed", |shop, _| _ = shop.ok(["egress", "deny", "run-network"])),
        ("You called it off", |shop, _| _ = shop.ok(["ship", "--cancel"])),
    ];
    for (reason, change) in changes {
        let (shop, forge) = harbour();
        forge.hub().check_runs = vec![check_run("test", None)];
        shop.ok(["ship", "--yes"]);
        wait_for("a look at CI", || (forge.count("GET commits") > 1).then_some(()));
        change(&shop, &forge);
        forge.hub().check_runs = vec![check_run("test", Some("success"))];
        let halted = shop.run(["ship", "1", "--wait"]);
        assert!(halted.code == Some(1) && halted.stdout.contains(reason), "{reason}: {halted}");
        assert!(!is_shipped(&shop));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_approval_pins_the_commit_and_the_remote() {
    let (shop, forge) = harbour();
    let checked = shop.git(&["rev-parse", BRANCH]);
    shop.ok(["ship"]);
    shop.ok(["reject", "3"]);
    assert_eq!(shop.pending(), ["4 merge"]);
    shop.git(&["update-ref", "refs/remotes/origin/main", "main^"]);
    assert!(shop.ok(["ship"]).contains("It also publishes commits of main"));
    git(&shop, ".", &["clone", "-q", "--bare", "repo", "other/app.git"]);
    shop.git(&["remote", "set-url", "origin", "../other/app.git"]);
    assert!(shop.fails(["approve", "5"]).contains("outdated"));

    shop.git(&["remote", "set-url", "origin", shop.path(BARE).to_str().unwrap()]);
    shop.git(&["branch", "-f", BRANCH, "main"]);
    shop.ok(["ship", "--yes", "--wait"]);
    assert_eq!(forge.hub().pulls[0]["head"]["sha"], checked);
}

#[test]
#[ignore = "needs bubblewrap"]
fn nothing_leaves_without_the_axis_a_token_current_checks_and_an_ordinary_finding() {
    let (shop, forge) = harbour();
    shop.without_env("GITHUB_TOKEN");
    assert!(shop.fails(["ship", "--yes"]).contains("Set GITHUB_TOKEN"));
    shop.env("GITHUB_TOKEN", TOKEN).ok(["egress", "deny", "run-network"]);
    assert!(shop.fails(["ship", "--yes"]).contains("lodge egress allow run-network"));
    shop.ok(["egress", "allow", "run-network"]);
    shop.checks(&["false"]);
    assert!(shop.fails(["ship", "--yes"]).contains("checks have changed"));
    shop.checks(&[CHECK]).ok(["task", "edit", "1", "#private"]);
    assert!(shop.fails(["ship", "--yes"]).contains("This is private"));
    assert_eq!((git(&shop, BARE, &["branch"]), forge.count("")), ("* main".into(), 0));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_kill_during_the_push_moves_the_remote_once() {
    let (shop, forge) = harbour();
    let wait = "for _ in $(seq 600); do [ -e released ] && break; sleep 0.1; done";
    hook(&shop, &format!("{BARE}/hooks/post-receive"), &format!("cat >> pushes; {wait}"));
    shop.ok(["ship", "--yes"]);
    wait_for("the push", || shop.path(BARE).join("pushes").exists().then_some(()));
    shop.kill_holder_of("ship-1");
    shop.write(format!("{BARE}/released"), "");
    shop.ok(["ship", "1", "--wait"]);
    assert_eq!(
        (shop.read(format!("{BARE}/pushes")).lines().count(), forge.count("POST"), is_shipped(&shop)),
        (1, 1, true)
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_remote_on_github_does_not_go_through_the_api_of_another_forge() {
    let (shop, _forge) = harbour();
    shop.git(&["remote", "set-url", "origin", "git@github.com:acme/app.git"]);
    assert!(shop.ok(["ship"]).contains("through api.github.com"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn cancel_finds_the_run_that_is_being_shipped_behind_a_later_one() {
    let (shop, forge) = harbour();
    forge.hub().check_runs.clear();
    shop.ok(["ship", "--yes"]);
    shop.ok(["run", "greet again", "--yes"]);
    shop.ok(["runs", "wait", "2"]);
    assert_eq!(shop.json(["ship", "--cancel"])["run"], 1);
}
