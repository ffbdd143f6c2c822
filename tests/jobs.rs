//! The scheduler, driven by `tick` on a pretended clock.

use serde_json::{Value, json};

use crate::support::{FakeTelegram, TestLodge, column};
use crate::tasks::monday;

fn job(lodge: &TestLodge, name: &str, cron: &str) {
    lodge.write(format!("lodge/jobs/{name}.toml"), format!("kind = 'message'\ntext = 'from {name}'\ncron = '{cron}'"));
}

/// How often a tick at this time ran the job.
fn runs(lodge: &TestLodge, name: &str, time: &str) -> usize {
    lodge.at(time).json(["tick"])["jobs"].as_array().unwrap().iter().filter(|ran| ran["name"] == name).count()
}

fn next_at(lodge: &TestLodge, name: &str) -> Value {
    lodge.json(["jobs", "list"]).as_array().unwrap().iter().find(|job| job["name"] == name).unwrap()["nextAt"].clone()
}

#[test]
fn after_downtime_a_job_runs_once_and_the_rest_are_recorded_as_missed() {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    lodge.with_telegram(&telegram).at("2027-03-01T06:00:00+01:00").ok(["task", "add", "buy stamps"]);
    assert_eq!(runs(&lodge, "morning-brief", "2027-03-01T06:00:00+01:00"), 0);
    assert_eq!(runs(&lodge, "morning-brief", "2027-03-03T08:00:00+01:00"), 1);
    assert_eq!(runs(&lodge, "morning-brief", "2027-03-03T08:01:00+01:00"), 0);
    let [brief] = &telegram.messages()[..] else { panic!("{:?}", telegram.messages()) };
    assert!(brief.text.starts_with("Morning brief, Wed 3 Mar") && brief.text.contains("buy stamps"));
    assert_eq!(
        column(&lodge.json(["jobs", "history", "morning-brief"]), "status"),
        json!(["done", "missed", "missed"])
    );
    assert_eq!(next_at(&lodge, "morning-brief"), "2027-03-04T07:30:00+01:00");
}

#[test]
fn a_job_keeps_its_wall_time_when_the_clocks_change() {
    let lodge = TestLodge::new();
    job(&lodge, "eight", "0 8 * * *");
    let times = ["27T06:59", "27T07:00", "28T05:59", "28T06:00", "28T07:00"];
    assert_eq!(times.map(|time| runs(&lodge, "eight", &format!("2027-03-{time}:00Z"))), [0, 1, 0, 1, 0]);
}

#[test]
fn a_skipped_time_runs_after_the_gap_and_a_repeated_one_runs_once() {
    let lodge = TestLodge::new();
    job(&lodge, "night", "30 2 * * *");
    assert_eq!(
        ["00:59", "01:00", "01:30"].map(|time| runs(&lodge, "night", &format!("2027-03-28T{time}:00Z"))),
        [0, 1, 0]
    );
    runs(&lodge, "night", "2027-10-30T12:00:00Z");
    assert_eq!(
        ["00:29", "00:30", "01:10", "01:30", "02:30"].map(|time| runs(
            &lodge,
            "night",
            &format!("2027-10-31T{time}:00Z")
        )),
        [0, 1, 0, 0, 0]
    );
}

#[test]
fn only_tick_moves_a_schedule_and_a_clock_that_ran_ahead_repeats_nothing() {
    let lodge = monday();
    job(&lodge, "noon", "0 12 * * *");
    assert_eq!(runs(&lodge, "noon", "2027-03-01T12:00:00+01:00"), 1);
    lodge.at("2030-01-01T00:00:00Z").ok(["jobs", "run", "noon"]);
    assert_eq!(next_at(&lodge, "noon"), "2027-03-02T12:00:00+01:00");
    assert_eq!(runs(&lodge, "noon", "2027-03-01T11:00:00+01:00"), 0);
    assert_eq!(runs(&lodge, "noon", "2027-03-01T12:00:00+01:00"), 0);
    assert_eq!(runs(&lodge, "noon", "2027-03-02T12:00:00+01:00"), 1);
}

#[test]
fn ticks_at_the_same_moment_run_a_job_and_a_reminder_once() {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    job(&lodge, "ten", "0 10 * * *");
    lodge.with_telegram(&telegram).ok(["task", "add", "stretch at 10am"]);
    lodge.at("2027-03-01T10:00:00+01:00");
    let ticks: Vec<_> =
        (0..6).map(|_| lodge.command(["tick"]).stdout(std::process::Stdio::null()).spawn().unwrap()).collect();
    assert!(ticks.into_iter().all(|mut tick| tick.wait().unwrap().success()));
    lodge.ok(["tick"]);
    assert_eq!(telegram.messages().len(), 2, "{:?}", telegram.messages());
}

#[test]
fn a_pause_is_not_made_up_for() {
    let lodge = monday();
    job(&lodge, "noon", "0 12 * * *");
    assert_eq!(lodge.json(["jobs", "pause", "noon"])["nextAt"], json!(null));
    assert_eq!(runs(&lodge, "noon", "2027-03-02T12:00:00+01:00"), 0);
    assert_eq!(
        lodge.at("2027-03-03T13:00:00+01:00").json(["jobs", "resume", "noon"])["nextAt"],
        "2027-03-04T12:00:00+01:00"
    );
    assert_eq!(["03T13:01", "04T12:00"].map(|time| runs(&lodge, "noon", &format!("2027-03-{time}:00+01:00"))), [0, 1]);
}

#[test]
fn a_failing_job_backs_off_then_becomes_one_finding_that_closes_with_its_cause() {
    let lodge = monday();
    lodge.write(
        "lodge/jobs/sync.toml",
        format!("kind = 'import'\nformat = 'todotxt'\npath = {:?}\ncron = '0 10 * * *'", lodge.path("todo.txt")),
    );
    let at = |time: &str| runs(&lodge, "sync", &format!("2027-03-01T{time}:00+01:00"));
    assert_eq!(["10:00", "10:01", "10:03", "10:06", "10:30"].map(at), [1, 1, 0, 1, 0]);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    assert_eq!(["10:36", "12:00"].map(at), [1, 0]);
    let raised = lodge.json(["task", "list"]);
    assert_eq!(column(&raised, "title"), json!(["The job sync keeps failing"]));
    assert!(raised[0]["evidence"][0].as_str().unwrap().contains("todo.txt"));

    lodge.write("todo.txt", "water the plants");
    assert_eq!(runs(&lodge, "sync", "2027-03-02T10:00:00+01:00"), 1);
    assert_eq!(column(&lodge.json(["task", "list"]), "title"), json!(["water the plants"]));
}

#[test]
fn a_bad_job_file_is_named_and_stops_no_other() {
    let lodge = monday();
    job(&lodge, "good", "0 10 * * *");
    job(&lodge, "six", "0 0 10 * * *");
    job(&lodge, "never", "0 0 31 2 *");
    lodge.write("lodge/jobs/morning-brief.toml", "cron = '0 10 * * MON-FRI'");
    let faults = lodge.fails(["config", "check"]);
    assert!(
        ["jobs/six.toml", "five fields", "jobs/never.toml", "never comes"].iter().all(|part| faults.contains(part)),
        "{faults}"
    );
    assert_eq!(
        column(&lodge.at("2027-03-01T10:00:00+01:00").json(["tick"])["jobs"], "name"),
        json!(["good", "morning-brief"])
    );
    assert_eq!(lodge.json(["task", "list", "+lodge"]).as_array().unwrap().len(), 2);
}

#[test]
fn quiet_hours_hold_all_but_a_reminder_set_for_then() {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    lodge.with_telegram(&telegram).config("quiet_hours = '22:00-07:00'");
    job(&lodge, "late", "0 23 * * *");
    lodge.ok(["task", "add", "lock the door at 11pm", "--nag", "1h"]);
    lodge.ok(["task", "add", "missed at 8pm"]);
    let sent_by = |time: &str| {
        lodge.at(time).ok(["tick"]);
        telegram.messages().iter().map(|message| message.text.lines().next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    for time in ["2027-03-01T23:00:00+01:00", "2027-03-02T00:00:00+01:00", "2027-03-02T06:59:00+01:00"] {
        assert_eq!(sent_by(time), ["⏰ #1 lock the door"]);
    }
    assert_eq!(sent_by("2027-03-02T07:00:00+01:00")[1..], ["⏰ #2 missed", "from late", "⏰ #1 lock the door"]);
}

#[test]
fn the_wrap_up_is_off_until_resumed_and_empty_days_send_nothing() {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    lodge.with_telegram(&telegram).ok(["tick"]);
    lodge.at("2027-03-08T09:00:00+01:00").ok(["tick"]);
    assert_eq!(next_at(&lodge, "evening-wrap-up"), json!(null));
    lodge.ok(["jobs", "resume", "evening-wrap-up"]);
    for text in ["wash up", "iron today", "shop tomorrow"] {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["task", "done", "1"]);
    lodge.at("2027-03-08T20:00:00+01:00").ok(["tick"]);
    let [wrap_up] = &telegram.messages()[..] else { panic!("{:?}", telegram.messages()) };
    insta::assert_snapshot!(wrap_up.text, @r"
    Evening wrap-up

    Done today: 1
    ✓ #1 wash up

    Still open
    #2 iron — due today

    Tomorrow
    #3 shop — due tomorrow
    ");
}

#[test]
fn a_private_message_is_announced_without_its_words() {
    let (lodge, telegram) = (monday(), FakeTelegram::start());
    lodge.with_telegram(&telegram);
    lodge.write("lodge/jobs/dose.toml", "kind = 'message'\ntext = 'Inject it +medical'\ncron = '0 14 * * *'");
    assert_eq!(["13", "14"].map(|hour| runs(&lodge, "dose", &format!("2027-03-01T{hour}:00:30+01:00"))), [0, 1]);
    let said = format!("{:?}", telegram.messages());
    assert!(said.contains("A private message is due") && !said.contains("Inject"), "{said}");
}
