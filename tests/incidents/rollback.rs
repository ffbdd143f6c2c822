//! Changes and their inverses.

use serde_json::json;

use super::{act, approve, in_incident, log, status};
use crate::support::{FakeTelegram, TestLodge, column, wait_for};

/// Kills the worker that runs it, the first time only.
const CRASH: &str = "test -e crashed || { touch crashed; kill -9 $PPID; }";

#[test]
fn nothing_runs_without_the_axis_and_an_approval() {
    let lodge = in_incident();
    let ask = ["incident", "act", "1", "--run", "echo a >>log", "--undo", "echo -a >>log"];
    assert_eq!(lodge.json(ask)["approval"], lodge.json(ask)["approval"]);
    lodge.ok(["egress", "deny", "operations"]);
    assert!(lodge.fails(["approve", "1"]).contains("The operations axis is closed"));
    assert!(lodge.fails(["adjust", "1", "faster"]).contains("only be approved or rejected"));
    lodge.ok(["tick"]);
    assert_eq!(log(&lodge), "");
    lodge.ok(["egress", "allow", "operations"]);
    assert!(approve(&lodge).contains("$ echo a >>log\ninverse: $ echo -a >>log"));
    assert!(lodge.fails(["approve", "1"]).contains("already decided"));
    assert_eq!(log(&lodge), "a");
    assert_eq!(column(&status(&lodge)["timeline"], "kind"), json!(["opened", "approval", "inverse", "action"]));
}

#[test]
fn inverses_run_newest_first_and_stop_at_a_failure() {
    let lodge = in_incident();
    act(&lodge, "a", "echo -a >>log");
    act(&lodge, "b", "test -e mended && echo -b >>log");
    act(&lodge, "c", "echo -c >>log");
    act(&lodge, "d", "none");
    let dry = lodge.json(["rollback", "--dry-run", "--since", "2"]);
    assert_eq!(dry["commands"], json!(["echo -c >>log", "test -e mended && echo -b >>log"]));
    assert!(dry["preview"].as_str().unwrap().starts_with("Change 4 (d) cannot be undone."));
    assert!(lodge.fails(["rollback", "--yes"]).contains("Undo change 2 (b)"));
    assert_eq!(log(&lodge), "a b c d -c");
    assert_eq!(lodge.json(["rollback", "--dry-run", "--skip", "2"])["commands"], json!(["echo -a >>log"]));
    lodge.write("mended", "");
    lodge.ok(["incident", "abort", "--reason", "no use", "--confirm-rollback"]);
    assert_eq!(log(&lodge), "a b c d -c -b -a");
    assert_eq!(lodge.json(["rollback"])["approval"], json!(null));
}

fn killed_in_a_rollback() -> TestLodge {
    let lodge = in_incident();
    act(&lodge, "a", "echo -a >>log");
    act(&lodge, "b", &format!("echo -b >>log; {CRASH}"));
    act(&lodge, "c", "echo -c >>log");
    assert!(lodge.fails(["rollback", "--yes"]).contains("It is unknown whether"));
    lodge
}

#[test]
fn a_rollback_killed_midway_asks_about_the_step_in_doubt_and_repeats_none() {
    for (answer, expected) in [("--done", "a b c -c -b -a"), ("--retry", "a b c -c -b -b -a")] {
        let lodge = killed_in_a_rollback();
        lodge.ok(["tick"]);
        assert!(lodge.fails(["rollback", "--yes"]).contains("lodge incident resume 1 --done"));
        assert_eq!(log(&lodge), "a b c -c -b");
        lodge.ok(["incident", "resume", answer]);
        assert!(lodge.fails(["incident", "resume", answer]).contains("No such question"));
        assert_eq!(log(&lodge), expected);
        assert_eq!(column(&status(&lodge)["changes"], "state"), json!(["rolled back", "rolled back", "rolled back"]));
    }
}

#[test]
fn the_question_is_answered_once_from_telegram() {
    let (lodge, telegram) = (killed_in_a_rollback(), FakeTelegram::start());
    let _daemon = lodge.with_telegram(&telegram).serve();
    let card = telegram.wait_for_button("It did: go on");
    let (first, late) = (telegram.tap(&card, "It did: go on"), telegram.tap(&card, "It did not: run it again"));
    [first, late].iter().for_each(|tap| drop(telegram.wait_for_answer(tap)));
    wait_for("the rollback to end", || (status(&lodge)["working"] == false).then_some(()));
    assert_eq!(log(&lodge), "a b c -c -b -a");
}

#[test]
fn a_change_that_was_cut_short_already_has_its_inverse() {
    let lodge = in_incident();
    lodge.fails(["incident", "act", "1", "a", "--run", CRASH, "--undo", "echo -a >>log", "--yes"]);
    lodge.ok(["rollback"]);
    assert!(approve(&lodge).contains("Change 1 (a) may not have taken effect"));
    assert_eq!(log(&lodge), "-a");
}

#[test]
fn an_older_request_cannot_be_approved_after_a_newer_one() {
    let lodge = in_incident();
    act(&lodge, "a", "echo -a >>log");
    let stale = lodge.json(["rollback"])["approval"].to_string();
    act(&lodge, "b", "echo -b >>log");
    assert!(lodge.fails(["approve", &stale]).contains("is outdated"));
    assert_eq!(log(&lodge), "a b");
}

#[test]
fn nothing_runs_beside_a_command_that_has_outlived_its_worker() {
    let lodge = in_incident();
    act(&lodge, "a", "echo -a >>log");
    act(&lodge, "b", "kill -9 $PPID; while test -e log -a ! -e go; do sleep 0.1; done; echo -b >>log");
    assert!(lodge.fails(["rollback", "--yes"]).contains("It is unknown whether"));
    for answer in ["--done", "--retry"] {
        assert!(lodge.fails(["incident", "resume", answer]).contains("is still running, as process"));
    }
    lodge.write("go", "");
    wait_for("the command to end", || lodge.run(["incident", "resume", "--done"]).stderr.is_empty().then_some(()));
    assert_eq!(log(&lodge), "a b -b -a");
}

#[test]
fn a_restore_does_not_claim_that_a_change_is_still_in_place() {
    let lodge = in_incident();
    act(&lodge, "a", "echo -a >>log");
    lodge.ok(["jobs", "run", "snapshot"]);
    lodge.ok(["rollback", "--yes"]);
    let snapshot = std::fs::read_dir(lodge.path("lodge/snapshots")).unwrap().next().unwrap().unwrap().path();
    lodge.ok(["restore", snapshot.to_str().unwrap()]);
    assert_eq!(status(&lodge)["changes"][0]["state"], "perhaps in place");
    assert!(lodge.ok(["rollback", "--dry-run"]).contains("may have been rolled back since"));
}

#[test]
fn commands_and_inverses_keep_the_variables_with_which_they_were_asked_for() {
    let lodge = in_incident();
    lodge.env("DB", "plum").env("AWS_PROFILE", "test").env("DATABASE_URL", "test");
    let [run, undo] = ["off", "on"].map(|state| format!("echo {state}-$DB-$LATER $(printenv AWS_PROFILE) >>log"));
    let shown = lodge.ok(["incident", "act", "--run", &run, "--undo", &undo]);
    assert!(shown.contains("with AWS_PROFILE=\"test\"") && shown.contains("with $DB as it was"), "{shown}");
    assert!(!lodge.ok(["list-approvals", "--json"]).contains("plum"));
    lodge.env("DB", "live").env("AWS_PROFILE", "live").env("LATER", "x");
    assert!(lodge.fails(["approve", "1"]).contains("$DB is not what it was"));
    lodge.env("DB", "plum").env("DATABASE_URL", "live");
    assert!(lodge.fails(["approve", "1"]).contains("$DATABASE_URL is not what it was"));
    lodge.env("DATABASE_URL", "test");
    approve(&lodge);
    lodge.ok(["rollback", "--yes"]);
    assert_eq!(log(&lodge), "off-plum- test on-plum- test");
}
