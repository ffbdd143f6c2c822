//! Repeating tasks and reminders, on a pretended clock.

use serde_json::{Value, json};

use crate::support::{FakeTelegram, TestLodge, column};
use crate::tasks::monday;

/// The one open finding.
fn open(lodge: &TestLodge) -> Value {
    let open = lodge.json(["task", "list"]);
    assert_eq!(open.as_array().unwrap().len(), 1, "{open}");
    open[0].clone()
}

/// Finishes the open occurrence and gives the due date of the next.
fn finish(lodge: &TestLodge) -> Value {
    lodge.ok(["task", "done", &open(lodge)["id"].to_string()]);
    open(lodge)["dueBy"].clone()
}

fn reminders_at(lodge: &TestLodge, time: &str) -> u64 {
    lodge.at(time).json(["tick"])["reminders"].as_u64().unwrap()
}

#[test]
fn the_31st_is_remembered_through_short_months() {
    let lodge = TestLodge::new();
    lodge.at("2027-01-31T08:00:00+01:00").ok(["task", "add", "pay rent every month"]);
    assert_eq!(open(&lodge)["dueBy"], "2027-01-31");
    assert_eq!([finish(&lodge), finish(&lodge), finish(&lodge)], ["2027-02-28", "2027-03-31", "2027-04-30"]);
}

#[test]
fn a_repeat_from_completion_counts_from_the_day_it_was_done() {
    let lodge = TestLodge::new();
    lodge.at("2027-06-01T08:00:00+02:00").ok(["task", "add", "descale the kettle every! 10 days"]);
    lodge.at("2027-06-09T18:00:00+02:00").ok(["tick"]);
    assert_eq!(finish(&lodge), "2027-06-19");
    assert_eq!(column(&lodge.json(["task", "list", "--status", "done"]), "dueBy"), json!(["2027-06-01"]));
}

#[test]
fn finishing_early_never_brings_the_same_occurrence_back() {
    let lodge = monday();
    lodge.ok(["task", "add", "report every friday"]);
    lodge.ok(["task", "edit", "1", "--due", "tomorrow"]);
    assert_eq!(finish(&lodge), "2027-03-12");
    assert_eq!(finish(&lodge), "2027-03-19");
}

#[test]
fn each_occurrence_reminds_at_its_wall_time_ticked_or_not() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-26T12:00:00+01:00").ok(["task", "add", "tablets every day at 9am"]);
    let times = [
        "2027-03-27T07:59:59Z",
        "2027-03-27T08:00:00Z",
        "2027-03-27T20:00:00Z",
        "2027-03-28T06:59:59Z",
        "2027-03-28T07:00:00Z",
    ];
    assert_eq!(times.map(|time| reminders_at(&lodge, time)), [0, 1, 0, 0, 1]);
    assert_eq!(open(&lodge)["dueBy"], "2027-03-28T09:00:00+02:00");
}

#[test]
fn a_holiday_leaves_one_occurrence_and_one_reminder() {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    lodge.with_telegram(&telegram).ok(["task", "add", "water the plants every day at 8pm"]);
    assert_eq!(reminders_at(&lodge, "2027-03-20T21:00:00+01:00"), 1);
    assert_eq!(telegram.messages().len(), 1);
    assert_eq!(open(&lodge)["dueBy"], "2027-03-20T20:00:00+01:00");
    assert_eq!(finish(&lodge), "2027-03-21T20:00:00+01:00");
}

#[test]
fn a_series_can_be_skipped_undone_and_comes_to_its_end() {
    let lodge = monday();
    lodge.ok(["task", "add", "bins every tuesday until march 17"]);
    assert_eq!(lodge.json(["task", "skip", "1"])["dueBy"], "2027-03-09");
    assert_eq!(finish(&lodge), "2027-03-16");
    lodge.ok(["undo"]);
    assert_eq!(open(&lodge)["dueBy"], "2027-03-09");
    assert_eq!(finish(&lodge), "2027-03-16");
    lodge.ok(["task", "done", &open(&lodge)["id"].to_string()]);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
}

#[test]
fn the_next_occurrence_has_a_fresh_checklist() {
    let lodge = monday();
    lodge.ok(["task", "add", "close the month every month"]);
    lodge.ok(["task", "add", "send invoices", "--parent", "1"]);
    lodge.ok(["task", "done", "2"]);
    let next = lodge.json(["task", "done", "1"])["next"]["id"].clone();
    assert_eq!(column(&lodge.json(["task", "list"]), "parent"), json!([null, next]));
}

#[test]
fn reopening_an_occurrence_forks_no_series_in_its_checklist() {
    let lodge = monday();
    lodge.ok(["task", "add", "close the month every month"]);
    lodge.ok(["task", "add", "file receipts every friday", "--parent", "1"]);
    let repeating = || {
        let open = lodge.json(["task", "list"]);
        let mut ids: Vec<_> = open.as_array().unwrap().iter().filter(|own| !own["repeat"].is_null()).collect();
        ids.sort_by_key(|own| own["id"].as_i64());
        ids.iter().map(|own| own["id"].as_i64().unwrap()).collect::<Vec<_>>()
    };
    lodge.ok(["task", "done", "1"]);
    lodge.ok(["task", "reopen", "1"]);
    assert_eq!(repeating(), [3, 4]);
    lodge.ok(["undo"]);
    lodge.ok(["undo"]);
    assert_eq!(repeating(), [1, 2]);
}

#[test]
fn several_reminders_each_ring_once_and_follow_the_due_date() {
    let lodge = monday();
    lodge.ok(["task", "add", "train tomorrow 3pm", "--remind", "1h before", "--remind", "today 8pm"]);
    lodge.ok(["task", "edit", "1", "--due", "tomorrow 5pm"]);
    let times = ["01T20:00", "01T20:01", "02T14:00", "02T15:00", "02T16:00", "02T17:00", "02T18:00"];
    assert_eq!(times.map(|time| reminders_at(&lodge, &format!("2027-03-{time}:00+01:00"))), [1, 0, 0, 0, 1, 1, 0]);
}

#[test]
fn nagging_goes_on_until_it_is_done_and_rests_during_a_snooze() {
    let lodge = monday();
    lodge.ok(["task", "add", "call back at 10am", "--nag", "15m"]);
    let at = |time: &str| reminders_at(&lodge, &format!("2027-03-01T{time}:00+01:00"));
    assert_eq!(["09:30", "10:00", "10:10", "10:15", "10:30"].map(at), [0, 1, 0, 1, 1]);
    lodge.ok(["task", "snooze", "1", "--until", "12:00"]);
    assert_eq!(["11:00", "12:00", "12:15"].map(at), [0, 1, 1]);
    lodge.ok(["task", "done", "1"]);
    assert_eq!(at("13:00"), 0);
}

#[test]
fn remind_me_on_a_day_rings_that_morning_in_the_zone_then_in_force() {
    let lodge = monday();
    lodge.ok(["task", "add", "remind me to post the letter tomorrow"]);
    lodge.ok(["task", "add", "a deadline tomorrow"]);
    lodge.ok(["config", "set", "timezone", "Asia/Tokyo"]);
    assert_eq!(
        ["2027-03-02T08:59:00+09:00", "2027-03-02T09:00:00+09:00"].map(|time| reminders_at(&lodge, time)),
        [0, 1]
    );
}

#[test]
fn a_time_that_is_already_past_when_it_is_set_does_not_ring() {
    let lodge = monday();
    lodge.ok(["task", "add", "late tomorrow 3pm"]);
    lodge.at("2027-03-01T12:00:00+01:00").ok(["task", "edit", "1", "--due", "2027-03-01T10:00:00+01:00"]);
    assert_eq!(reminders_at(&lodge, "2027-03-02T16:00:00+01:00"), 0);
}

#[test]
fn finishing_a_repeat_from_completion_twice_does_not_give_one_date_twice() {
    let lodge = monday();
    lodge.ok(["task", "add", "water every! 1 week"]);
    assert_eq!([finish(&lodge), finish(&lodge)], ["2027-03-08", "2027-03-15"]);
}

#[test]
fn a_missed_occurrence_still_gives_the_next_ones_reminder_and_a_fresh_checklist() {
    let lodge = monday();
    lodge.ok(["task", "add", "bins every tuesday", "--remind", "today 20:00"]);
    lodge.ok(["task", "add", "paper", "--parent", "1"]);
    lodge.ok(["task", "add", "glass tomorrow", "--parent", "1"]);
    lodge.ok(["task", "done", "2"]);
    let times = ["02T09:00", "08T19:59", "08T20:00"];
    assert_eq!(times.map(|time| reminders_at(&lodge, &format!("2027-03-{time}:00+01:00"))), [1, 0, 1]);
    let open = lodge.json(["task", "list"]);
    assert_eq!(
        json!([column(&open, "title"), column(&open, "dueBy")]),
        json!([["bins", "glass", "paper"], ["2027-03-09", "2027-03-09", null]])
    );
    lodge.ok(["task", "done", "1"]);
    assert_eq!(column(&lodge.json(["task", "list"]), "title"), json!(["bins", "glass", "paper"]));
}

#[test]
fn an_imported_series_that_is_ticked_in_both_places_stays_one() {
    let lodge = monday();
    let import = |text: &str| lodge.ok(["import", "todotxt", lodge.write("todo.txt", text).to_str().unwrap()]);
    import("water plants due:2027-03-01 rec:+1w");
    lodge.ok(["task", "done", "1"]);
    assert!(import("water plants due:2027-03-01 rec:+1w").starts_with("0 added, 0 updated"));
    import("x 2027-03-01 water plants due:2027-03-01 rec:+1w\nwater plants due:2027-03-08 rec:+1w");
    assert_eq!(open(&lodge)["dueBy"], "2027-03-08");
}

#[test]
fn a_repeat_in_an_edits_text_keeps_the_tasks_day_and_time() {
    for (task, edit, due) in [
        ("dentist friday 3pm", "every 6 months", "2027-03-05T15:00:00+01:00"),
        ("standup every day 11am", "every weekday", "2027-03-01T11:00:00+01:00"),
        ("rent March 25", "monthly", "2027-03-25"),
    ] {
        let lodge = monday();
        lodge.ok(["task", "add", task]);
        lodge.ok(["task", "edit", "1", edit]);
        assert_eq!(open(&lodge)["dueBy"], due, "{task}");
    }
}

#[test]
fn moving_one_occurrence_moves_no_later_ones_subtasks() {
    for (verb, subtask) in [("done", "4"), ("skip", "2")] {
        let lodge = monday();
        lodge.ok(["task", "add", "report every friday"]);
        lodge.ok(["task", "add", "numbers thursday", "--parent", "1"]);
        lodge.ok(["task", "edit", "1", "--due", "wednesday"]);
        // A number that is given twice counts once.
        lodge.ok(["task", verb, "1", "1"]);
        assert_eq!(lodge.json(["task", "show", subtask])["dueBy"], "2027-03-11", "{verb}");
    }
}

#[test]
fn what_would_have_no_effect_on_a_finished_task_is_refused() {
    let lodge = monday();
    for args in ["add bins every day", "add plumber", "done 1 2"] {
        lodge.ok(std::iter::once("task").chain(args.split(' ')));
    }
    for (args, cause) in
        [("drop 1", "goes on as #3"), ("edit 1 friday", "goes on as #3"), ("edit 2 --remind 3pm", "Reopen it first")]
    {
        assert!(lodge.fails(std::iter::once("task").chain(args.split(' '))).contains(cause), "{args}");
    }
    lodge.ok(["task", "edit", "2", "--title", "the plumber"]);
}

#[test]
fn a_daily_time_rings_once_a_day_across_a_change_of_zone() {
    for (zone, offset, has_rung) in
        [("America/New_York", "-05:00", false), ("America/New_York", "-05:00", true), ("Asia/Tokyo", "+09:00", false)]
    {
        let lodge = TestLodge::new();
        lodge.at("2027-03-03T10:00:00+01:00").ok(["task", "add", "pill every day at 9pm"]);
        assert_eq!(reminders_at(&lodge, "2027-03-03T21:00:00+01:00"), 1);
        if !has_rung {
            lodge.ok(["task", "done", "1"]);
        }
        lodge.ok(["config", "set", "timezone", zone]);
        lodge.ok(["tick"]);
        let rung = ["04T08:00", "04T20:59", "04T21:00", "05T20:59", "05T21:00"];
        assert_eq!(
            rung.map(|time| reminders_at(&lodge, &format!("2027-03-{time}:00{offset}"))),
            [0, 0, 1, 0, 1],
            "{zone}"
        );
    }
}

#[test]
fn a_request_for_a_reminder_sets_one_or_says_that_it_did_not() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-03T10:00:00+01:00");
    assert!(lodge.ok(["task", "add", "remind me to stretch"]).contains("No reminder is set"));
    lodge.ok(["task", "add", "remind me tomorrow after 5 to call"]);
    lodge.ok(["task", "add", "dentist monday 3pm"]);
    for edit in ["move to friday", "remind me thursday 6pm", "remind me 1h before"] {
        lodge.ok(["task", "edit", "3", edit]);
    }
    assert_eq!(lodge.json(["task", "show", "3"])["title"], "dentist");
    let times = ["04T16:59", "04T17:00", "04T18:00", "05T13:59", "05T14:00", "05T15:00"];
    assert_eq!(times.map(|time| reminders_at(&lodge, &format!("2027-03-{time}:00+01:00"))), [0, 1, 1, 0, 1, 1]);
}

#[test]
fn a_reminder_at_a_time_alone_is_on_the_day_of_the_stored_task() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-03T10:00:00+01:00");
    lodge.ok(["task", "add", "dentist March 20 3pm"]);
    lodge.ok(["task", "add", "call today 3pm"]);
    lodge.ok(["task", "edit", "1", "remind me at 8am"]);
    lodge.ok(["task", "edit", "2", "remind me at 5pm"]);
    let times = ["03T15:00", "03T17:00", "04T08:00", "20T07:59", "20T08:00"];
    assert_eq!(times.map(|time| reminders_at(&lodge, &format!("2027-03-{time}:00+01:00"))), [1, 1, 0, 0, 1]);
}

#[test]
fn a_time_that_has_passed_in_the_new_zone_rings_at_once() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-03T07:00:00+01:00").ok(["task", "add", "pill every day at 9am"]);
    lodge.ok(["tick"]);
    lodge.ok(["config", "set", "timezone", "Asia/Tokyo"]);
    let times = ["03T15:01", "03T17:00", "04T09:00"];
    assert_eq!(times.map(|time| reminders_at(&lodge, &format!("2027-03-{time}:00+09:00"))), [1, 0, 1]);
}
