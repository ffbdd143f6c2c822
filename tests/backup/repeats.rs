//! A restore repeats nothing.

use serde_json::json;

use super::{PASSPHRASE, lodge_with, titles};
use crate::support::workshop::{FIX, HOLD, Workshop};
use crate::support::{FakeTelegram, TestLodge};

#[test]
fn messages_reminders_and_jobs_are_not_caught_up() {
    let (lodge, telegram) = (lodge_with(&[]), FakeTelegram::start());
    lodge.at("2027-03-01T09:00:00+01:00");
    for text in ["unsent today 10am", "fired tomorrow 10am", "ahead friday 10am"] {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["tick"]);
    assert_eq!(lodge.at("2027-03-01T10:00:00+01:00").json(["tick"])["waiting"], 1);
    lodge.ok(["backup", "--to", "b.age"]);
    lodge.ok(["task", "add", "lost"]);

    lodge.with_telegram(&telegram).at("2027-03-04T12:00:00+01:00");
    assert_eq!(lodge.json(["restore", "b.age"])["messagesHeld"], 2);
    assert_eq!(lodge.json(["tick"]), json!({"reminders": 0, "jobs": [], "sent": 0, "waiting": 0}));
    assert_eq!(lodge.json(["task", "add", "new"])["id"], 5);

    let held = lodge.json(["outbox", "list"]);
    assert!(held[1]["text"].as_str().unwrap().contains("fired") && held[1]["state"] == "set-aside", "{held}");
    assert_eq!(lodge.json(["outbox", "retry", &held[1]["id"].to_string()])["retried"], 1);
    assert_eq!(lodge.json(["outbox", "dismiss"])["dismissed"], 1);
    assert!(lodge.fails(["outbox", "retry", "99"]).contains("no undelivered message 99"));
    assert_eq!(lodge.json(["tick"])["sent"], 1);
    assert!(telegram.messages()[0].text.contains("fired"));
    assert_eq!(lodge.at("2027-03-05T10:00:00+01:00").json(["tick"])["reminders"], 1);
}

#[test]
fn an_update_handled_since_is_not_handled_again() {
    let (lodge, telegram) = (lodge_with(&[]), FakeTelegram::start());
    lodge.with_telegram(&telegram).ok(["backup", "--to", "b.age"]);
    telegram.say("buy rice");
    let update = telegram.unconfirmed().remove(0);
    let mut daemon = lodge.serve();
    telegram.wait_until_confirmed();
    daemon.terminate();
    lodge.ok(["restore", "b.age"]);

    telegram.restart_update_ids(update["update_id"].as_i64().unwrap());
    telegram.push_update("message", update["message"].clone());
    let _daemon = lodge.serve();
    telegram.say("buy beans");
    telegram.wait_until_confirmed();
    assert_eq!(titles(&lodge), ["buy beans"]);
}

#[test]
fn a_pending_approval_is_void_and_its_successors_numbers_stay_used() {
    let shop = Workshop::new(FIX);
    shop.env("LODGE_PASSPHRASE", PASSPHRASE).ok(["do", "1"]);
    shop.ok(["backup", "--to", "b.age"]);
    shop.ok(["reject", "1"]);
    assert_eq!(shop.json(["do", "1"])["approval"], 2);
    assert_eq!(shop.json(["restore", "b.age"])["approvalsVoided"], 1);
    shop.fails(["approve", "1"]);
    assert_eq!((shop.pending().len(), shop.run_count()), (0, 0));
    assert_eq!(shop.json(["do", "1"])["approval"], 3);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_that_was_under_way_is_held() {
    let shop = Workshop::new(HOLD);
    shop.env("LODGE_PASSPHRASE", PASSPHRASE).ok(["do", "1", "--yes"]);
    shop.wait_until_held();
    shop.ok(["backup", "--to", "b.age"]);
    assert!(shop.fails(["restore", "b.age"]).contains("lodge runs stop"));
    shop.ok(["runs", "stop", "1"]);
    shop.rest();

    let new = TestLodge::new();
    new.env("LODGE_PASSPHRASE", PASSPHRASE);
    assert_eq!(new.json(["restore", shop.path("b.age").to_str().unwrap()])["runsHeld"], 1);
    new.ok(["tick"]);
    assert_eq!(
        [&new.json(["runs", "show", "1"])["status"], &new.json(["task", "show", "1"])["status"]],
        ["stopped", "open"]
    );
    assert_eq!(shop.prompts().len(), 1);
}
