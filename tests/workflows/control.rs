//! Checkpoints, and steering a run.

use super::*;
use crate::support::workshop::{FIX, HOLD};
use crate::support::{FakeTelegram, wait_for};

#[test]
#[ignore = "needs bubblewrap"]
fn careful_mode_stops_after_the_research_the_plan_and_each_sprint() {
    let studio = Studio::new();
    let decide = |args: &[&str], summary: &str| {
        let pending = studio.json(["list-approvals"]);
        assert!(pending[0]["summary"].as_str().unwrap().starts_with(summary), "{pending}");
        studio.ok([args[0], &pending[0]["id"].to_string()].iter().chain(&args[1..]));
        studio.rest()
    };
    assert_eq!(studio.start(&["--mode", "careful"])["status"], "waiting");
    decide(&["reject", "--feedback", "look at the notes too"], "Go on with run 1 after its research");
    assert!(studio.briefs("researcher")[2].contains("look at the notes too"));
    decide(&["approve"], "Go on with run 1 after its research");
    assert!(studio.ok(["runs", "show", "1"]).contains("Sprint 1: Correct the greeting"));
    decide(&["adjust", "keep it to one line"], "Go on with run 1 after its plan");
    assert_eq!(studio.briefs("planner").len(), 1);
    decide(&["approve"], "Have run 1 do its plan again");
    assert!(studio.briefs("planner")[1].contains("keep it to one line"));
    assert_eq!(decide(&["reject"], "Go on with run 1 after its plan")["status"], "stopped");
    studio.ok(["runs", "resume", "1"]);
    studio.expect("waiting");
    decide(&["approve"], "Go on with run 1 after its plan");

    studio.model.role("generator", attempt("echo there >> greeting.txt"));
    decide(&["reject", "--feedback", "add a second word"], "Go on with run 1 after its sprint");
    assert!(studio.briefs("generator")[1].contains("keep it to one line\n- add a second word"));
    assert_eq!(decide(&["approve"], "Go on with run 1 after its sprint")["status"], "passed");
    decide(&["approve"], "Merge run 1");
    assert_eq!(studio.read("repo/greeting.txt"), "hello\nthere\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_expired_checkpoint_pauses_its_run_and_closing_the_finding_stops_it() {
    let studio = Studio::new();
    studio.start(&["--approve-gates", "post-plan"]);
    assert_eq!(studio.stages().len(), 3);
    studio.ok(["do", "--reconcile", "--now", "2090-01-01T00:00:00Z"]);
    studio.expect("paused");
    studio.ok(["runs", "resume", "1"]);
    assert_eq!((&studio.expect("waiting")["approval"], studio.stages().len()), (&json!(3), 3));
    assert!(studio.ok(["task", "drop", "1"]).contains("Run 1 is stopped."));
    assert!(studio.fails(["runs", "resume", "1"]).contains("#1 is dropped"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_pause_loses_no_work() {
    let shop = Workshop::new(&format!("{HOLD}; {FIX}"));
    shop.ok(["do", "1", "--yes"]);
    shop.wait_until_held();
    for (verb, status) in [("pause", "paused"), ("resume", "running"), ("pause", "paused")] {
        assert_eq!(shop.json(["runs", verb, "1"])["status"], status);
    }
    shop.release();
    assert_eq!((&shop.rest()["status"], shop.has_worktrees()), (&json!("paused"), false));
    assert!(!shop.ok(["runs", "log", "1"]).contains("Check:"));
    shop.ok(["runs", "resume", "1"]);
    assert_eq!((&shop.rest()["status"], shop.prompts().len()), (&json!("passed"), 1));
}

#[test]
#[ignore = "needs bubblewrap"]
fn telling_a_finished_run_continues_its_work() {
    let shop = Workshop::new(&format!("{FIX}; echo more >> notes.txt"));
    shop.pass();
    shop.ok(["runs", "tell", "1", "add", "a", "note"]);
    assert_eq!((&shop.rest()["status"], shop.pending()), (&json!("passed"), vec!["3 merge".to_owned()]));
    assert!(shop.prompts()[1].contains("now asks for this: add a note"));
    shop.ok(["approve", "3"]);
    shop.ok(["runs", "tell", "1", "and another"]);
    assert_eq!((&shop.rest()["status"], shop.finding_status()), (&json!("passed"), json!("in-progress")));
    shop.ok(["approve", "4"]);
    assert_eq!(shop.git(&["log", "-3", "--format=%s"]), "fix the greeting\nfix the greeting\nnotes.txt");
    assert_eq!(shop.read("repo/notes.txt"), "one\nmore\nmore\nmore\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn words_that_come_after_the_generator_has_finished_still_reach_it() {
    let studio = Studio::new();
    studio.model.role("evaluator", [Script::Hang]);
    studio.ok(["do", "1", "--yes"]);
    wait_for("the evaluator", || studio.model.asked("evaluator").pop());
    studio.ok(["runs", "tell", "1", "sign it"]);
    studio.model.role("generator", attempt("echo Lodge >> notes.txt"));
    studio.kill_worker();
    studio.expect("passed");
    assert!(studio.briefs("generator")[1].contains("now asks for this: sign it"));
    assert_eq!((studio.pending().len(), studio.ok(["runs", "diff", "1"]).contains("+Lodge")), (1, true));
}

#[test]
#[ignore = "needs bubblewrap"]
fn late_words_that_call_for_no_change_fail_nothing() {
    let studio = Studio::new();
    studio.model.role("evaluator", [Script::Hang]);
    studio.ok(["do", "1", "--yes"]);
    wait_for("the evaluator", || studio.model.asked("evaluator").pop());
    studio.ok(["runs", "tell", "1", "keep it in lower case"]);
    studio.kill_worker();
    studio.expect("passed");
    assert_eq!((studio.briefs("generator").len(), studio.pending()), (2, vec!["2 merge".to_owned()]));
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_log_and_the_list_follow_a_run_until_it_rests() {
    let shop = Workshop::new(&format!("echo early; {HOLD}; echo late; {FIX}"));
    shop.ok(["do", "1", "--yes"]);
    shop.wait_until_held();
    let follow = |args: &[&str]| shop.command(args).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let (log, mut list) = (follow(&["runs", "log", "-f", "1"]), follow(&["runs", "list", "--watch"]));
    let mut screen = std::io::BufReader::new(list.stdout.take().unwrap());
    let mut lines = std::io::BufRead::lines(&mut screen).map(Result::unwrap);
    assert!(lines.any(|line| line.contains("attempt 1 of 3: script is working")));
    shop.release();
    assert!(lines.any(|line| line.contains("needs approval 2")));
    assert_eq!(
        String::from_utf8(log.wait_with_output().unwrap().stdout).unwrap().trim_end(),
        shop.ok(["runs", "log", "1"]).trim_end()
    );
    assert!(list.wait().unwrap().success());
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_is_steered_from_telegram_on_one_card() {
    let (shop, telegram) = (Workshop::new(&format!("{HOLD}; {FIX}")), FakeTelegram::start());
    shop.with_telegram(&telegram);
    let _daemon = shop.serve();
    telegram.tap(&telegram.ask("/do 1"), "Approve");
    shop.wait_until_held();
    let card = telegram.wait_for_button("Pause");
    telegram.draft("keep it short").replying_to(&card).send();
    telegram.wait_for_message("Run 1 has been told.");
    telegram.tap(&card, "Pause");
    let card = telegram.wait_for_button("Resume");
    shop.release();
    assert_eq!(shop.rest()["status"], "paused");
    telegram.tap(&card, "Resume");
    telegram.wait_for_message("Merge run 1");
    assert!(shop.prompts().pop().unwrap().contains("keep it short"));
    assert!(telegram.ask("/diff 1").text.contains("+hello"));
    assert!(telegram.ask("/discard 1").text.contains("is discarded"));
    assert_eq!(telegram.messages().iter().filter(|message| message.text.starts_with("Run 1 in app")).count(), 1);
}

#[test]
fn a_request_becomes_a_finding_only_if_its_run_could_start() {
    let shop = Workshop::new(FIX);
    shop.model("").fails(["run", "add a monday option"]);
    shop.model("local = true");
    assert!(shop.ok(["run", "add a monday option", "--dry-run"]).contains("add a monday option"));
    assert_eq!(shop.json(["task", "list"]).as_array().unwrap().len(), 1);
    assert_eq!(shop.json(["worktree", "run", "add a monday option"])["finding"], 2);
    let finding = shop.json(["task", "show", "2"]);
    assert_eq!(
        (&finding["title"], &finding["dueBy"], shop.run_count()),
        (&json!("add a monday option"), &json!(null), 0)
    );
}

#[test]
fn approve_gates_may_come_before_what_the_run_works_on() {
    let shop = Workshop::new(FIX);
    for (args, work) in
        [(["do", "--approve-gates", "1"], "#1 fix"), (["run", "--approve-gates", "greet, warmly"], "#2 greet, warmly")]
    {
        let shown = shop.ok(args);
        assert!(shown.contains(work) && shown.contains("Asks you at: every checkpoint"), "{shown}");
    }
    assert!(shop.run(["run", "--approve-gates"]).stderr.contains("Say what the run is to work on."));
}

#[test]
fn a_left_over_worktree_is_removed() {
    let shop = Workshop::new(FIX);
    shop.write("lodge/worktrees/7/work/file", "");
    assert_eq!(shop.json(["worktree", "list"])[0]["run"], 7);
    assert_eq!((shop.json(["worktree", "prune"]), shop.has_worktrees()), (json!({"removed": 1}), false));
}
