//! Approvals and runs on Telegram.

use std::time::Duration;

use crate::support::workshop::{FIX, HOLD, Workshop};
use crate::support::{FakeTelegram, wait_for};

fn connected(agent: &str) -> (Workshop, FakeTelegram) {
    let (shop, telegram) = (Workshop::new(agent), FakeTelegram::start());
    shop.with_telegram(&telegram);
    (shop, telegram)
}

#[test]
fn two_taps_across_a_restart_start_one_run() {
    let (shop, telegram) = connected(FIX);
    let mut daemon = shop.serve();
    let card = telegram.ask("/do 1");
    assert_eq!(card.labels(), ["Approve", "Adjust", "Reject"]);
    daemon.kill9();
    let taps = [telegram.tap(&card, "Approve"), telegram.tap(&card, "Approve")];
    let _daemon = shop.serve();
    let answers = taps.map(|tap| format!("{:?}", telegram.wait_for_answer(&tap)));
    assert!(answers[0].contains("Approved") && answers[1].contains("already decided"), "{answers:?}");
    assert!(telegram.wait_for_edit(&card).labels().is_empty());
    assert_eq!(shop.run_count(), 1);
}

#[test]
fn a_card_follows_a_decision_on_the_command_line_and_an_expiry() {
    let (shop, telegram) = connected(FIX);
    let _daemon = shop.serve();
    shop.ok(["do", "1"]);
    let card = telegram.wait_for_button("Approve");
    shop.ok(["reject", "1"]);
    assert!(telegram.wait_for_edit(&card).text.contains("Rejected"));

    let card = telegram.ask("/do 1");
    shop.ok(["tick", "--now", "2090-01-01T00:00:00Z"]);
    assert!(format!("{:?}", telegram.wait_for_answer(&telegram.tap(&card, "Approve"))).contains("expired"));
    assert_eq!(shop.run_count(), 0);
}

#[test]
fn adjust_takes_the_next_message_and_no_later_one() {
    let (shop, telegram) = connected(FIX);
    let mut daemon = shop.serve();
    let card = telegram.ask("/do 1");
    telegram.tap(&card, "Adjust");
    let question = telegram.wait_for_button("Cancel");
    daemon.terminate();
    let _daemon = shop.serve();
    telegram.say("reject capital letters");
    let card = telegram.wait_for_message("You added: reject capital letters");
    assert!(telegram.ask("buy milk").text.contains("Added #2"));

    telegram.wait_for_answer(&telegram.tap(&card, "Adjust"));
    telegram.wait_for_answer(&telegram.tap(&question, "Cancel"));
    telegram.wait_for_answer(&telegram.tap(&telegram.wait_for_message("different about approval 2"), "Cancel"));
    telegram.say("buy rice");
    telegram.wait_for_message("Added #3");

    telegram.wait_for_answer(&telegram.tap(&card, "Adjust"));
    telegram.advance(Duration::from_secs(11 * 60)).say("buy tea");
    telegram.wait_for_message("Added #4");
    assert_eq!((shop.pending(), shop.run_count()), (vec!["2 run".to_owned()], 0));
}

#[test]
fn a_pending_card_is_offered_again_after_an_absence() {
    let (shop, telegram) = connected(FIX);
    let mut daemon = shop.serve();
    let card = telegram.ask("/do 1");
    telegram.wait_until_confirmed();
    daemon.terminate();
    let database = rusqlite::Connection::open(shop.home().join("lodge.db")).unwrap();
    let an_hour_ago = "UPDATE marks SET value = json_set(value, '$.last_poll', (value ->> 'last_poll') - 3600000) \
        WHERE name LIKE 'presence:%'";
    assert_eq!(database.execute(an_hour_ago, []), Ok(1));
    let _daemon = shop.serve();
    wait_for("a second card", || Some(telegram.wait_for_button("Approve")).filter(|newest| newest.id != card.id));
    assert_eq!(shop.pending(), ["1 run"]);
}

#[test]
fn several_projects_are_a_choice_and_a_reply_decides() {
    let (shop, telegram) = connected(FIX);
    shop.ok(["project", "add", "repo", "--name", "site"]);
    let _daemon = shop.serve();
    let choice = telegram.ask("/do 1");
    assert_eq!(choice.labels(), ["app", "site"]);
    telegram.tap(&choice, "site");
    let card = telegram.wait_for_message("Start a run in site");
    telegram.draft("Reject too risky").replying_to(&card).send();
    telegram.wait_for_message("Rejected");
    assert!(shop.ok(["task", "show", "1"]).contains("too risky"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_has_one_card_with_a_stop_button() {
    let (shop, telegram) = connected(HOLD);
    let _daemon = shop.serve();
    telegram.tap(&telegram.ask("/do 1"), "Approve");
    shop.wait_until_held();
    telegram.tap(&telegram.wait_for_message("script is working"), "Stop");
    assert!(telegram.wait_for_message("Run 1 in app: stopped").labels().is_empty());
    shop.wait_until_agent_is_gone();
    assert_eq!(telegram.messages().iter().filter(|message| message.text.contains("Run 1 in app")).count(), 1);
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_word_of_a_private_run_reaches_telegram() {
    let (shop, telegram) =
        connected(&format!("{FIX}; echo insulin | tee insulin.txt; mkdir -p .github; touch .github/insulin"));
    shop.ok(["task", "add", "chart insulin doses +medical"]);
    shop.ok(["task", "edit", "2", "--note", "insulin at night"]);
    shop.ok(["do", "2"]);
    shop.ok(["adjust", "1", "insulin in red"]);
    let _daemon = shop.serve();
    telegram.tap(&telegram.wait_for_message("Approval 2: "), "Approve");
    let merge = telegram.wait_for_message("Merge run 1");
    assert!(merge.text.contains("Private item 2") && merge.text.contains("It changes CI"), "{}", merge.text);
    shop.commit("insulin.txt", "mine\n");
    telegram.tap(&merge, "Approve");
    telegram.wait_for_message("conflicts with main");
    telegram.say("/runs");
    telegram.wait_for_message("Run 1 failed: #2");
    assert!(!format!("{:?}", telegram.requests()).contains("insulin"));
    assert!(shop.ok(["runs", "show", "1"]).contains("insulin.txt"));
}

#[test]
fn a_long_approval_is_shown_whole_or_says_that_there_is_more() {
    let (shop, telegram) = connected(FIX);
    shop.ok(["task", "note", "1", &format!("{}first end", "wörd ".repeat(1500))]);
    let _daemon = shop.serve();
    telegram.say("/do 1");
    assert!(!telegram.wait_for_button("Approve").text.contains("There is more"));
    telegram.wait_for_message("first end");

    shop.ok(["task", "note", "1", &"wörd ".repeat(2500)]);
    telegram.say("/do 1");
    let last = telegram.wait_for_message("There is more");
    assert!(last.text.contains("lodge list-approvals") && last.text.contains("Checks: grep"), "{}", last.text);
    assert_eq!(last.labels(), ["Approve", "Adjust", "Reject"]);
}

#[test]
fn one_tap_edits_its_card_once() {
    for label in ["Approve", "Reject"] {
        let (shop, telegram) = connected(FIX);
        let _daemon = shop.serve();
        let card = telegram.ask("/do 1");
        telegram.tap(&card, label);
        telegram.wait_for_edit(&card);
        wait_for("the outbox to empty", || shop.json(["outbox", "list"]).as_array().unwrap().is_empty().then_some(()));
        let edits = telegram.requests_to("editMessageText");
        assert_eq!(edits.iter().filter(|edit| format!("{edit:?}").contains("Approval 1: ")).count(), 1);
    }
}

#[test]
fn dropping_a_finding_retires_its_card() {
    let (shop, telegram) = connected(FIX);
    let _daemon = shop.serve();
    let card = telegram.ask("/do 1");
    assert!(telegram.ask("/drop 1").text.contains("Approval 1 is withdrawn."));
    let card = telegram.wait_for_edit(&card);
    assert!(card.labels().is_empty() && card.text.contains("Withdrawn, as #1 is dropped."), "{}", card.text);
}

#[test]
#[ignore = "needs bubblewrap"]
fn quiet_hours_hold_the_merge_approval_but_not_the_card_of_a_run_started_there() {
    let (shop, telegram) = connected(&format!("{HOLD}; {FIX}"));
    let hour = |ahead| (chrono::Utc::now() + chrono::TimeDelta::hours(ahead)).format("%H:00");
    shop.ok(["config", "set", "timezone", "UTC"]);
    shop.ok(["config", "set", "quiet_hours", &format!("{}-{}", hour(-2), hour(2))]);
    let _daemon = shop.serve();
    telegram.tap(&telegram.ask("/do 1"), "Approve");
    assert_eq!(telegram.wait_for_message("script is working").labels(), ["Pause", "Stop"]);
    shop.release();
    let card = telegram.wait_for_message("waits in /pending");
    assert!(!telegram.messages().iter().any(|message| message.text.contains("Merge run 1")));
    telegram.tap(&card, "Pending");
    telegram.wait_for_message("Merge run 1");
}
