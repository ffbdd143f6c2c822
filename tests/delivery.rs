//! Nothing is lost and nothing happens twice, whatever Telegram, the network or a crash does.

use std::time::Duration;

use serde_json::json;

use crate::support::telegram::{OWNER, TOKEN};
use crate::support::{FakeTelegram, Fault, TestLodge, column, wait_for};
use crate::tasks::monday;
use crate::telegram::{bot, titles};

fn texts(telegram: &FakeTelegram) -> Vec<String> {
    telegram.messages().into_iter().map(|message| message.text).collect()
}

/// A home with a reminder that the next `tick` finds due.
fn reminder_due(title: &str) -> (FakeTelegram, TestLodge) {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    lodge.with_telegram(&telegram).ok(["task", "add", "--raw", title, "--due", "10am"]);
    lodge.at("2027-03-01T10:00:00+01:00");
    (telegram, lodge)
}

#[test]
fn a_reminder_waits_out_an_outage_and_a_restart_and_arrives_once() {
    let (telegram, lodge) = reminder_due("stretch");
    telegram.refuse_connections();
    for time in ["10:00", "10:01"] {
        let tick = lodge.at(&format!("2027-03-01T{time}:00+01:00")).run(["tick", "--json"]);
        assert_eq!((&tick.json()["sent"], &tick.json()["waiting"]), (&json!(0), &json!(1)));
        assert!(tick.stderr.contains("cannot be reached") && !tick.stderr.contains(TOKEN));
    }
    let mut daemon = lodge.serve();
    daemon.wait_for_log("Sending failed");
    telegram.listen();
    telegram.wait_for_message("stretch");
    assert!(daemon.terminate().success() && !daemon.log().contains(TOKEN));
    assert_eq!(lodge.json(["tick"])["waiting"], 0);
    assert_eq!(
        texts(&telegram)
            .iter()
            .filter(|text| text.contains("⏰"))
            .map(|text| text.starts_with("⏰"))
            .collect::<Vec<_>>(),
        [true]
    );
}

#[test]
fn a_send_whose_answer_is_lost_is_repeated_once_and_labelled() {
    let (telegram, lodge) = reminder_due("stretch");
    (0..5).for_each(|_| _ = telegram.fail("sendMessage", Fault::AcceptThenDrop));
    (0..3).for_each(|_| drop(lodge.ok(["tick"])));
    assert_eq!(
        texts(&telegram),
        ["⏰ #1 stretch\ndue today 10:00", "(possible repeat)\n⏰ #1 stretch\ndue today 10:00"]
    );
}

#[test]
fn messages_that_arrive_while_lodge_is_off_are_each_kept_and_confirmed_once() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    telegram.say("buy stamps");
    telegram.say("book the boiler check");
    let mut daemon = lodge.with_telegram(&telegram).serve();
    telegram.wait_for_message("boiler");
    assert!(daemon.terminate().success());
    let _daemon = lodge.serve();
    telegram.ask("/help");
    assert_eq!(titles(&lodge), json!(["buy stamps", "book the boiler check"]));
    assert_eq!(texts(&telegram)[..2], ["Added #1 buy stamps", "Added #2 book the boiler check"]);
    assert_eq!(texts(&telegram).len(), 3);
}

#[test]
fn a_hung_poll_is_given_up_while_sends_go_on() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.write("lodge/jobs/hello.toml", "kind = 'message'\ntext = 'from the job'\ncron = '* * * * *'");
    telegram.fail("getUpdates", Fault::Hang);
    let daemon = lodge.with_telegram(&telegram).config("[telegram]\npoll_seconds = 1").serve();
    telegram.say("buy rice");
    telegram.wait_for_message("from the job");
    telegram.wait_for_message("buy rice");
    assert!(daemon.log().contains("did not answer"));
}

#[test]
fn unknown_shapes_are_skipped_and_unknown_details_lose_no_text() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let message = |id: i32, content: serde_json::Value| {
        let mut message = json!({"message_id": id, "date": chrono::Utc::now().timestamp(), "chat": {"id": OWNER, "type": "private"},
            "from": {"id": OWNER, "is_bot": false, "first_name": "Owner"}});
        message.as_object_mut().unwrap().extend(content.as_object().unwrap().clone());
        message
    };
    telegram.restart_update_ids(70);
    telegram.push_update("message", message(901, json!({"future_thing": {}})));
    telegram.push_update(
        "message",
        message(902, json!({"text": "call the vet", "entities": [{"type": "future", "offset": 0, "length": 4}]})),
    );
    let daemon = lodge.with_telegram(&telegram).serve();
    telegram.wait_until_confirmed();
    assert_eq!(titles(&lodge), json!(["call the vet"]));
    assert_eq!(telegram.requests_to("getUpdates")[1].params["offset"], 72);
    assert!(daemon.log().contains("Skipped update 70"));
}

#[test]
fn update_numbers_that_start_again_lower_lose_nothing() {
    let (telegram, lodge, _daemon) = bot();
    for (next, text) in [(5000, "high"), (20, "low"), (5000, "the same number")] {
        telegram.restart_update_ids(next);
        telegram.ask(text);
        telegram.wait_until_confirmed();
    }
    assert_eq!(titles(&lodge), json!(["high", "low", "the same number"]));
}

#[test]
fn long_text_arrives_whole_in_order_with_its_buttons_once() {
    let title = format!("{} {}", "<&😀".repeat(1700), "word ".repeat(800).trim());
    let (telegram, lodge) = reminder_due(&title);
    lodge.ok(["tick"]);
    let parts = telegram.messages();
    assert_eq!(parts.iter().map(|part| part.buttons.len()).collect::<Vec<_>>(), [0, 0, 1]);
    assert!(texts(&telegram).concat().replace(' ', "").contains(&title.replace(' ', "")));
}

#[test]
fn text_that_looks_like_markup_shows_as_typed_even_if_formatting_is_rejected() {
    let title = "ask Robin <robin@example.org> about R&D_plan *v2*";
    let (telegram, lodge, _daemon) = bot();
    let formatted = telegram.ask(title);
    assert!(formatted.text.contains(title) && formatted.html.is_some());
    telegram.fail("sendMessage", Fault::Api(400, "Bad Request: can't parse entities: Unsupported start tag"));
    let plain = telegram.ask("/priority");
    assert!(plain.text.contains(title) && plain.html.is_none() && !plain.buttons.is_empty());
    assert_eq!(titles(&lodge), json!([title]));
}

#[test]
fn a_429_is_waited_out_and_a_502_stops_nothing() {
    let (telegram, _lodge, _daemon) = bot();
    telegram.fail("sendMessage", Fault::RetryAfter(2));
    telegram.ask("one");
    let sends = telegram.requests_to("sendMessage");
    assert!(sends[1].at - sends[0].at >= Duration::from_secs(2));
    telegram.fail("sendMessage", Fault::BadGateway).fail("getUpdates", Fault::BadGateway);
    assert!(telegram.ask("two").text.contains("Added #2 two"));
}

#[test]
fn a_message_that_will_never_be_accepted_blocks_nothing() {
    let (telegram, _lodge, _daemon) = bot();
    telegram.fail("sendMessage", Fault::Api(400, "Bad Request: something new"));
    telegram.say("one");
    telegram.say("two");
    telegram.wait_for_message("two");
    assert_eq!(texts(&telegram), ["Added #2 two"]);
}

#[test]
fn the_owner_is_told_when_another_program_takes_the_messages() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    telegram.set_webhook("https://example.org/hook");
    let _daemon = lodge.with_telegram(&telegram).serve();
    assert!(telegram.wait_for_message("webhook").text.contains("--delete-webhook"));
    assert_eq!(telegram.requests_to("deleteWebhook").len(), 0);
}

#[test]
fn a_backlog_gets_one_summary() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    (1..=250).for_each(|n| drop(telegram.say(&format!("errand {n}"))));
    let _daemon = lodge.with_telegram(&telegram).serve();
    let summary = telegram.wait_for_message("While I was off");
    assert!(summary.text.contains("250 tasks added") && summary.text.contains("and 225 more, up to #250"), "{summary}");
    telegram.ask("/help");
    assert_eq!(texts(&telegram).len(), 2);
}

#[test]
fn a_thousand_messages_and_twenty_kills_make_exactly_a_thousand_tasks() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let sent: Vec<String> = (1..=1000).map(|n| format!("errand {n}")).collect();
    sent.iter().for_each(|text| drop(telegram.say(text)));
    lodge.with_telegram(&telegram);
    let mut random: u64 = 20_270_301;
    for _ in 0..20 {
        let polls = telegram.requests_to("getUpdates").len();
        let mut daemon = lodge.spawn(["serve"]);
        wait_for("a poll", || (telegram.requests_to("getUpdates").len() > polls).then_some(()));
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        std::thread::sleep(Duration::from_millis((random >> 33) % 80));
        daemon.kill9();
    }
    let _daemon = lodge.serve();
    telegram.wait_until_confirmed();
    assert_eq!(titles(&lodge), json!(sent));
}

#[test]
fn closing_the_axis_stops_a_running_bot_and_the_ledger_holds_no_content() {
    let (telegram, lodge, mut daemon) = bot();
    telegram.ask("MARKER");
    lodge.ok(["egress", "deny", "telegram"]);
    daemon.wait_for_log("The telegram axis is closed");
    let requests = telegram.requests().len();
    telegram.say("while closed");
    let log = wait_for("a refusal", || {
        Some(lodge.json(["egress", "log"]))
            .filter(|log| column(log, "allowed").as_array().unwrap().contains(&json!(false)))
    });
    assert_eq!(telegram.requests().len(), requests);
    assert!(column(&log, "purpose").as_array().unwrap().contains(&json!("sendMessage")));
    assert!(!log.to_string().contains("MARKER") && !log.to_string().contains(TOKEN));

    lodge.ok(["egress", "allow", "telegram"]);
    telegram.wait_for_message("while closed");
}

#[test]
fn a_reply_finds_its_card_even_if_the_answer_to_sending_it_was_lost() {
    let (telegram, lodge, _daemon) = bot();
    telegram.fail("sendMessage", Fault::AcceptThenDrop);
    let card = telegram.ask("fix the gate");
    telegram.draft("done").replying_to(&card).send();
    telegram.wait_for_message("Done: #1");
    assert_eq!(titles(&lodge), json!([]));
}

#[test]
fn taps_arrive_although_an_earlier_program_asked_for_messages_only() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    telegram.set_allowed_updates(&["message"]);
    let _daemon = lodge.with_telegram(&telegram).serve();
    let card = telegram.ask("buy rice");
    telegram.tap(&card, "Done");
    assert!(telegram.wait_for_edit(&card).text.starts_with("Done: #1"));
}

#[test]
fn an_answer_without_end_is_cut_off_and_nothing_is_lost() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.with_telegram(&telegram);
    telegram.fail("getMe", Fault::Endless);
    assert!(lodge.fails(["init"]).contains("larger than the limit"));

    telegram.fail("getUpdates", Fault::Endless).fail("sendMessage", Fault::Endless);
    let _daemon = lodge.serve();
    assert!(telegram.ask("oil the gate").text.contains("Added #1 oil the gate"));
    assert_eq!(telegram.requests_to("getUpdates")[1].params["limit"], 1);
}
