//! The calendar on Telegram.

use chrono::{TimeDelta, Utc};

use super::*;
use crate::support::FakeTelegram;

#[test]
fn a_plan_is_a_picture_and_a_card_that_can_be_adjusted_and_approved() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.with_telegram(&telegram).config("[calendar]\ndays = \"mon-sun\"");
    ["write <b>it</b> ~1h", "biopsy results +medical", "tidy up"]
        .iter()
        .for_each(|task| _ = lodge.ok(["task", "add", task]));
    let mut daemon = lodge.serve();
    let picture = telegram.ask("/plan 14 nothing after 4pm");
    assert!(picture.photo.as_ref().unwrap().bytes.starts_with(b"\x89PNG") && picture.text.contains("3 blocks, 2h"));
    let first = telegram.wait_for_button("Approve");
    assert!(first.text.contains("#1 write <b>it</b>") && first.text.contains("#2 Private item 2"), "{first}");

    telegram.tap(&first, "Adjust");
    telegram.wait_for_button("Cancel");
    let puzzled = telegram.ask("something nicer");
    assert!(puzzled.text.contains("does not understand"), "{puzzled}");
    telegram.draft("leave out 3").replying_to(&puzzled).send();
    let second = telegram.wait_for_message("without #3");

    daemon.kill9();
    (0..2).for_each(|_| _ = telegram.tap(&second, "Approve"));
    let _daemon = lodge.serve();
    telegram.wait_for_message("The plan is in calendar.ics: 2 blocks.");
    assert_eq!(lodge.read("lodge/calendar.ics").matches("BEGIN:VEVENT").count(), 2);
    assert!(!telegram.ask("/plan next week").text.contains("does not understand"));
    assert!(telegram.messages().iter().all(|message| !message.text.contains("biopsy")));
    assert_eq!(lodge.json(["task", "list"]).as_array().unwrap().len(), 3);
}

#[test]
fn a_plan_from_the_command_line_and_the_brief_reach_the_chat() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let today = (Utc::now() + TimeDelta::days(1)).format("%Y%m%d");
    lodge.with_telegram(&telegram).at(&format!("{}T05:00:00Z", (Utc::now() + TimeDelta::days(1)).format("%F")));
    let events = ics(&[("Standup", "01T0900", "01T0930"), ("Therapy\r\nCLASS:PRIVATE", "01T1000", "01T1100")]);
    lodge.write("work.ics", events.replace("20270301", &today.to_string()));
    lodge.ok(["calendar", "add", "work", "work.ics"]);
    lodge.ok(["jobs", "run", "morning-brief"]);
    assert!(
        telegram
            .wait_for_message("Morning brief")
            .text
            .contains("Calendar\n09:00–09:30 Standup\n10:00–11:00 Private event")
    );

    lodge.ok(["task", "add", "write"]);
    propose(&lodge);
    lodge.ok(["tick"]);
    telegram.wait_for_button("Approve");
    assert_eq!(telegram.messages().iter().filter(|message| message.photo.is_some()).count(), 1);
    assert!(telegram.messages().iter().all(|message| !message.text.contains("Therapy")));
}
