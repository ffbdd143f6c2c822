//! The conversation in Telegram.

use std::time::Duration;

use insta::assert_snapshot;
use serde_json::json;

use crate::support::telegram::OWNER;
use crate::support::{Daemon, FakeTelegram, TestLodge, column, fields, wait_for};

/// A running bot.
pub fn bot() -> (FakeTelegram, TestLodge, Daemon) {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let daemon = lodge.with_telegram(&telegram).serve();
    (telegram, lodge, daemon)
}

pub fn titles(lodge: &TestLodge) -> serde_json::Value {
    column(&lodge.json(["task", "list"]), "title")
}

#[test]
fn plain_text_is_a_capture_whose_card_has_its_buttons() {
    let (telegram, lodge, _daemon) = bot();
    let card = telegram.ask("book the venue 2031-05-06 #events p2");
    assert_snapshot!(card, @r"
    Added #1 book the venue
    due Tue 6 May 2031 · p2 · #events
    [Done] [Snooze]
    [Undo] [Keep as typed]
    ");
    let state = || fields(&lodge.json(["task", "show", "1"]), ["title", "status", "dueBy"]);
    let mut now = card.clone();
    for (on_first_card, label, expected) in [
        (true, "Snooze", json!(["book the venue", "snoozed", "2031-05-06"])),
        (false, "Undo", json!(["book the venue", "open", "2031-05-06"])),
        (true, "Keep as typed", json!(["book the venue 2031-05-06 #events p2", "open", null])),
        (false, "Done", json!(["book the venue 2031-05-06 #events p2", "done", null])),
    ] {
        telegram.tap(if on_first_card { &card } else { &now }, label);
        now = telegram.wait_for_edit(&now);
        assert_eq!(state(), expected, "{label}");
    }
    assert_eq!(telegram.wait_for_answer(&telegram.tap(&card, "Done")).text, "Already done.");
    assert_eq!(telegram.messages().len(), 1);
    wait_for("the menu", || telegram.menu().contains(&"today".into()).then_some(()));
}

#[test]
fn undo_on_a_card_takes_back_that_capture_and_no_other() {
    let (telegram, lodge, _daemon) = bot();
    let first = telegram.ask("first");
    telegram.ask("second");
    telegram.tap(&first, "Undo");
    assert!(telegram.wait_for_answer(&telegram.tap(&first, "Undo")).text.contains("undone already"));
    assert_eq!(titles(&lodge), json!(["second"]));
}

#[test]
fn editing_the_message_keeps_a_later_title_unless_it_changes_the_title_too() {
    let (telegram, lodge, _daemon) = bot();
    let message = telegram.say("buy gift");
    telegram.wait_for_reply(&message);
    for (edited, title) in [("buy gifts", "buy gifts"), ("buy gifts p1", "a scarf 1"), ("buy gift", "buy gift")] {
        lodge.ok(["task", "edit", "1", "--title", &format!("a scarf {}", usize::from(edited.ends_with("p1")))]);
        let before = telegram.messages().len();
        telegram.edit(&message, edited);
        crate::support::wait_for("the answer", || (telegram.messages().len() > before).then_some(()));
        assert_eq!(lodge.json(["task", "show", "1"])["title"], title);
    }
}

#[test]
fn editing_the_message_edits_the_task_and_keeps_what_was_changed_since() {
    let (telegram, lodge, _daemon) = bot();
    let message = telegram.say("buy mlik 2031-05-06");
    telegram.wait_for_reply(&message);
    lodge.ok(["task", "edit", "1", "p1 #shop"]);
    telegram.edit(&message, "buy milk #dairy");
    telegram.wait_for_message("Edited #1 buy milk");
    let tasks = lodge.json(["task", "list", "--all"]);
    assert_eq!(tasks.as_array().unwrap().len(), 1);
    assert_eq!(
        fields(&tasks[0], ["title", "dueBy", "urgency", "tags"]),
        json!(["buy milk", null, 5, ["dairy", "shop"]])
    );
}

#[test]
fn a_reply_to_a_card_acts_on_its_task() {
    let (telegram, lodge, _daemon) = bot();
    let card = telegram.ask("fix the gate");
    telegram.ask("buy hinges");
    for (reply, field, expected) in [
        ("2031-05-06", "dueBy", json!("2031-05-06")),
        ("p1 #garden", "urgency", json!(5)),
        ("blocked by 2", "blockedBy", json!([2])),
        ("waiting on the smith", "waitingOn", json!("the smith")),
        ("remind 1h before", "reminders", json!(["60m before"])),
        ("start with the left post", "status", json!("open")),
        ("nag is a silly word", "nagEveryMin", json!(null)),
        ("move it to 2031-05-07", "dueBy", json!("2031-05-07")),
        ("Done, thanks ✅", "status", json!("done")),
        ("undo", "status", json!("open")),
    ] {
        telegram.wait_for_reply(&telegram.draft(reply).replying_to(&card).send());
        assert_eq!(lodge.json(["task", "show", "1"])[field], expected, "{reply}");
    }
    assert_eq!(lodge.json(["task", "show", "1"])["notes"][0]["text"], "start with the left post");
    assert_eq!(titles(&lodge), json!(["fix the gate", "buy hinges"]));
}

#[test]
fn commands_name_findings_by_number() {
    let (telegram, lodge, _daemon) = bot();
    for text in
        ["one", "two", "/sub 1 three", "Idea: a boat", "/snooze 2 2031-05-06", "/PIN@lodge_test_bot 1", "/done 3"]
    {
        telegram.ask(text);
    }
    assert_eq!(column(&lodge.json(["task", "list", "--all"]), "status"), json!(["open", "snoozed", "done", "open"]));
    assert!(telegram.ask("/today").text.contains("#1 one — pinned"));
    assert!(telegram.ask("/idea").text.contains("#4 a boat"));
    assert!(telegram.ask("/done 99").text.contains("no finding 99"));
    assert!(telegram.ask("/nonsense").text.contains("/help"));
    assert!(telegram.ask("/etc/hosts needs fixing").text.starts_with("Added #5"));
}

#[test]
fn the_help_is_one_message_and_names_every_command() {
    let (telegram, lodge, _daemon) = bot();
    let help = telegram.ask("/help").text;
    let names = |text: &str| -> std::collections::BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '/');
        words.filter_map(|word| word.strip_prefix('/')).filter(|name| !name.is_empty()).map(Into::into).collect()
    };
    let listed = names(&help);
    assert_eq!(names(include_str!("../docs/telegram.md")).difference(&listed).collect::<Vec<_>>(), ["newbot"]);
    let lines: String = listed.iter().map(|name| format!("/{name}\n")).collect();
    let answers = lodge.run_with_input([""; 0], lines).ok();
    assert!(!answers.contains("There is no command"), "{answers}");
}

#[test]
fn forwarded_text_is_captured_and_never_executed() {
    let (telegram, lodge, _daemon) = bot();
    telegram.ask("keep me");
    for text in ["/done 1", "/undo", "pay now p1 tomorrow"] {
        telegram.wait_for_reply(&telegram.draft(text).forwarded().send());
    }
    assert_eq!(titles(&lodge), json!(["keep me", "/done 1", "/undo", "pay now p1 tomorrow"]));
    assert_eq!(fields(&lodge.json(["task", "show", "4"]), ["untrusted", "urgency"]), json!([true, 3]));
}

#[test]
fn only_allowed_users_in_private_chats_are_served() {
    let (telegram, lodge, _daemon) = bot();
    let card = telegram.ask("mine");
    telegram.draft("/today").by(4242).send();
    telegram.draft("theirs").by(4242).send();
    telegram.draft("in a group").in_group(-100).send();
    telegram.wait_for_answer(&telegram.tap_as(4242, &card, "Done"));
    assert!(telegram.wait_for_answer(&telegram.tap_data(OWNER, &card, "made:up")).text.contains("no longer works"));
    telegram.ask("/help");
    let from_bot = |chat| {
        telegram
            .chat(chat)
            .into_iter()
            .filter(|message| message.from_bot)
            .map(|message| message.text)
            .collect::<Vec<_>>()
    };
    assert_eq!(from_bot(4242), ["This bot is private. Your Telegram id is 4242."]);
    assert_eq!(from_bot(-100), [""; 0]);
    assert_eq!(titles(&lodge), json!(["mine"]));
}

#[test]
fn an_empty_list_admits_nobody() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let _daemon = lodge.with_telegram(&telegram).env("TELEGRAM_ALLOWED_USERS", "").serve();
    assert!(telegram.ask("hello").text.contains(&OWNER.to_string()));
    assert_eq!(titles(&lodge), json!([]));
}

#[test]
fn relative_dates_count_from_when_the_message_was_sent() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let sent = telegram.draft("take the bread out in 1 hour").sent_ago(Duration::from_secs(3 * 3600)).send();
    let _daemon = lodge.with_telegram(&telegram).serve();
    assert!(telegram.wait_for_message("⏰").text.contains("This reminder was for"));
    let due =
        chrono::DateTime::parse_from_rfc3339(lodge.json(["task", "show", "1"])["dueBy"].as_str().unwrap()).unwrap();
    assert!((due.timestamp() - sent.json["date"].as_i64().unwrap() - 3600).abs() < 60);
}

#[test]
fn a_running_daemon_reminds_of_what_the_command_line_added_and_keeps_the_note_current() {
    let (telegram, lodge, _daemon) = bot();
    let soon = (chrono::Utc::now() + chrono::TimeDelta::seconds(2)).to_rfc3339();
    lodge.ok([
        "--now",
        &(chrono::Utc::now() - chrono::TimeDelta::minutes(1)).to_rfc3339(),
        "task",
        "add",
        "stretch",
        "--due",
        &soon,
    ]);
    let reminder = telegram.wait_for_message("⏰ #1 stretch");
    assert_eq!(reminder.labels(), ["Done", "Snooze"]);
    wait_for("priority.md", || {
        std::fs::read_to_string(lodge.home().join("vault/priority.md")).ok().filter(|note| note.contains("stretch"))
    });
    telegram.tap(&reminder, "Snooze");
    assert!(telegram.wait_for_edit(&reminder).text.contains("snoozed until"));
}

#[test]
fn the_ranking_is_paged_in_one_message() {
    let (telegram, lodge, _daemon) = bot();
    lodge.ok(["task", "add", "--split", &(1..=7).map(|n| format!("job {n}\n")).collect::<String>()]);
    let page = telegram.ask("/priority");
    telegram.tap(&page, "Next");
    let page = telegram.wait_for_edit(&page);
    telegram.tap(&page, "✓ #6");
    assert_snapshot!(telegram.wait_for_edit(&page), @r"
    Priority (6 to 6 of 6)
    6. #7 job 7
    [✓ #7]
    [#7]
    [‹ Back]
    [Undo #6]
    ");
}

#[test]
fn a_pasted_list_becomes_one_task_per_line_after_a_tap() {
    let (telegram, lodge, _daemon) = bot();
    let card = telegram.ask("• eggs\n• bread #shop\n• jam");
    assert_eq!(lodge.json(["task", "list"]).as_array().unwrap().len(), 1);
    telegram.tap(&card, "Split into 3 tasks");
    telegram.wait_for_answer(&telegram.tap(&card, "Split"));
    assert_eq!(titles(&lodge), json!(["eggs", "bread", "jam"]));
}

#[test]
fn the_review_walks_stale_and_often_snoozed_findings_one_card_at_a_time() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let ago = |days| (chrono::Utc::now() - chrono::TimeDelta::days(days)).to_rfc3339();
    for (days, text) in [(90, "oldest"), (60, "old"), (9, "put off"), (1, "fresh")] {
        lodge.ok(["--now", &ago(days), "task", "add", text]);
    }
    [8, 6, 4].iter().for_each(|days| drop(lodge.ok(["--now", &ago(*days), "task", "snooze", "3"])));
    let _daemon = lodge.with_telegram(&telegram).serve();
    lodge.ok(["jobs", "run", "weekly-review"]);
    let mut card = telegram.wait_for_button("Keep");
    for (shown, label) in [("snoozed 3 times\n#3 put off", "Reschedule"), ("#1 oldest", "Drop"), ("3 of 3", "Keep")] {
        assert!(card.text.contains(shown), "{card}");
        telegram.tap(&card, label);
        card = telegram.wait_for_edit(&card);
    }
    assert!(card.text.contains("The review is finished"));
    assert_eq!(titles(&lodge), json!(["old", "put off", "fresh"]));
    assert!(lodge.json(["task", "show", "3"])["dueBy"].is_string());
    assert_eq!(lodge.json(["review"]), json!([]));
}

#[test]
fn private_words_stay_out_of_telegram_unless_the_owner_opts_in() {
    let (telegram, lodge, _daemon) = bot();
    lodge.ok(["task", "add", "MARKER test today +Health #MARKER", "--note", "MARKER", "--waiting-on", "MARKER"]);
    lodge.ok(["task", "add", "MARKER visit #private", "--safe-title", "An errand"]);
    lodge.ok(["task", "edit", "1", "--title", "MARKER again", "--blocked-by", "2"]);
    for command in
        ["/today", "/priority", "/list", "/show 1 2", "/done 2", "/undo", "/wrapup", "/export csv", "/export"]
    {
        telegram.ask(command);
    }
    let all_sent = || {
        telegram
            .requests()
            .iter()
            .map(|request| {
                let files = request.uploads.values().map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
                files.chain([request.params.to_string()]).collect::<String>()
            })
            .collect::<String>()
    };
    wait_for("both exports", || (telegram.requests_to("sendDocument").len() == 2).then_some(()));
    let sent = all_sent();
    assert!(sent.contains("Private item 1") && sent.contains("An errand"));
    assert!(!sent.contains("MARKER") && !sent.contains("Health"));

    assert!(telegram.ask("TYPED here #private").text.contains("TYPED here"));
    lodge.ok(["config", "set", "privacy.show_in", "telegram"]);
    assert!(telegram.ask("/today").text.contains("MARKER again"));
}

#[test]
fn a_file_is_downloaded_and_imported_only_after_a_yes() {
    let (telegram, lodge, _daemon) = bot();
    let offer = telegram
        .wait_for_reply(&telegram.draft("").with_document("todo.txt", "(A) Call the bank\nPick up milk\n").send());
    assert_eq!(telegram.requests_to("getFile").len(), 0);
    telegram.tap(&offer, "Yes");
    wait_for("the import", || (titles(&lodge) == json!(["Call the bank", "Pick up milk"])).then_some(()));
}

#[test]
fn an_edited_command_keeps_its_verb_out_of_the_title_and_a_closed_task_stays_as_it_is() {
    let (telegram, lodge, _daemon) = bot();
    let card = telegram.ask("trip");
    for (draft, edited, title) in [
        (telegram.draft("/add buy milk"), "/add buy oat milk", "#2 buy oat milk"),
        (telegram.draft("/idea a boat"), "/idea a boat by friday", "#3 a boat by friday"),
        (telegram.draft("sub book hotl").replying_to(&card), "sub book hotel", "#4 book hotel"),
    ] {
        let message = draft.send();
        telegram.wait_for_reply(&message);
        telegram.edit(&message, edited);
        telegram.wait_for_message(&format!("Edited {title}"));
    }
    let message = telegram.say("pills every day 9pm");
    telegram.wait_for_reply(&message);
    lodge.ok(["task", "done", "5"]);
    telegram.edit(&message, "pills every day 10pm");
    telegram.wait_for_message("editing its message changes nothing");
}

#[test]
fn a_new_date_in_an_edit_counts_from_the_edit() {
    let (telegram, lodge, _daemon) = bot();
    let message = telegram.draft("check the oven").sent_ago(Duration::from_secs(10 * 3600)).send();
    telegram.wait_for_message("Added #1");
    telegram.edit(&message, "check the oven in 3 hours");
    telegram.wait_for_message("Edited #1");
    let due = chrono::DateTime::parse_from_rfc3339(lodge.json(["task", "show", "1"])["dueBy"].as_str().unwrap());
    assert!(due.unwrap() > chrono::Utc::now() + chrono::TimeDelta::hours(2));
}

#[test]
fn a_new_time_in_an_edit_keeps_the_day() {
    let (telegram, lodge, _daemon) = bot();
    let message = telegram.draft("call tomorrow 3pm").sent_ago(Duration::from_secs(23 * 3600)).send();
    telegram.wait_for_message("Added #1");
    let due = || lodge.json(["task", "show", "1"])["dueBy"].as_str().unwrap().to_owned();
    for (day, [before, after]) in [("tomorrow", ["15:00", "04:00"]), ("in 3 days at", ["04:00", "16:00"])] {
        telegram.edit(&message, &format!("call {day} {before} #{}", day.replace(' ', "")));
        telegram.wait_for_message(&format!("#{}", day.replace(' ', "")));
        let expected = due().replace(&format!("T{before}"), &format!("T{after}"));
        telegram.edit(&message, &format!("call {day} {after}"));
        wait_for("the new time", || (due() == expected).then_some(()));
    }
}

#[test]
fn done_on_the_card_of_a_missed_occurrence_does_not_finish_the_present_one() {
    let (telegram, lodge, _daemon) = bot();
    let card = telegram.ask("pill every day at 11am");
    lodge.at("2099-03-02T10:00:00+01:00").ok(["tick"]);
    telegram.tap(&card, "Done");
    let present = telegram.wait_for_message("That occurrence is over");
    assert_eq!(lodge.json(["task", "show", "1"])["status"], "open");
    telegram.tap(&present, "Done");
    wait_for("it to be done", || (lodge.json(["task", "show", "1"])["status"] == "done").then_some(()));
}

#[test]
fn a_command_in_reply_to_a_card_is_about_its_task() {
    let (telegram, lodge, _daemon) = bot();
    let [_, _, card] = ["first", "second", "third"].map(|text| telegram.ask(text));
    for command in ["/title 3 passports", "/title #1 paint", "/edit 2 p1"] {
        telegram.wait_for_reply(&telegram.draft(command).replying_to(&card).send());
    }
    assert_eq!(titles(&lodge), json!(["paint", "second", "3 passports"]));
}
