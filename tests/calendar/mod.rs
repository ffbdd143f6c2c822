//! The calendar, Google and Gmail through the binary.

mod busy;
mod caldav;
mod chat;
mod fake_google;
mod google;
mod planning;
mod server;
mod writing;

use serde_json::Value;

use crate::support::TestLodge;

/// A Monday, before work.
const MONDAY: &str = "2027-03-01T08:00:00+01:00";

fn with_tasks(tasks: &[&str]) -> TestLodge {
    let lodge = TestLodge::new();
    lodge.at(MONDAY);
    tasks.iter().for_each(|task| _ = lodge.ok(["task", "add", task]));
    lodge
}

/// A calendar of events with a title, a start and an end in Berlin, such as `("Standup", "01T0900", "01T0930")` in March.
fn ics(events: &[(&str, &str, &str)]) -> String {
    let event = |(title, start, end): &(&str, &str, &str)| {
        format!(
            "BEGIN:VEVENT\r\nUID:{start}@example.org\r\nDTSTAMP:20270101T000000Z\r\nSUMMARY:{title}\r\n\
             DTSTART;TZID=Europe/Berlin:202703{start}00\r\nDTEND;TZID=Europe/Berlin:202703{end}00\r\nEND:VEVENT\r\n"
        )
    };
    format!(
        "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Test//EN\r\n{}END:VCALENDAR\r\n",
        events.iter().map(event).collect::<String>()
    )
}

/// "01 09:00-10:00" for something with a start and an end.
fn times(value: &Value) -> String {
    let [start, end] = ["start", "end"].map(|end| value[end].as_str().unwrap());
    format!("{} {}-{}", &start[8..10], &start[11..16], &end[11..16])
}

/// A plan in short: "1: 01 09:00-10:00" for each block, then "2: REASON" for each task that is left out.
fn brief(plan: &Value) -> Vec<String> {
    let id = |entry: &Value| entry["id"].to_string().replace('"', "");
    let scheduled =
        plan["scheduled"].as_array().unwrap().iter().map(|block| format!("{}: {}", id(block), times(block)));
    let left_out = plan["unscheduled"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| format!("{}: {}", id(task), task["reason"].as_str().unwrap()));
    scheduled.chain(left_out).collect()
}

/// The week's events in all calendars, as "01 09:00-10:00 TITLE".
fn agenda(lodge: &TestLodge) -> Vec<String> {
    let agenda = lodge.json(["calendar", "agenda", "--from", "2027-03-01"]);
    assert_eq!(agenda["problems"], serde_json::json!([]));
    agenda["events"]
        .as_array()
        .unwrap()
        .iter()
        .map(|event| format!("{} {}", times(event), event["title"].as_str().unwrap()))
        .collect()
}

/// Asks for a plan, and gives its approval's number.
fn propose(lodge: &TestLodge) -> String {
    lodge.json(["calendar", "plan"])["approval"].as_i64().expect("the plan changes something").to_string()
}

fn plan_and_approve(lodge: &TestLodge) {
    lodge.ok(["approve", &propose(lodge)]);
}

/// Runs a script of this folder with the Python that has the independent readers.
fn python(lodge: &TestLodge, script: &str, args: &[&str]) -> Value {
    let python = std::env::var_os("LODGE_TEST_PYTHON").expect("set LODGE_TEST_PYTHON, as .ci/ignored does");
    let script = format!("{}/tests/calendar/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = lodge.program(python).arg(script).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn an_outlook_label_is_resolved_by_its_cities() {
    let lodge = crate::tasks::monday();
    let zone = "TZID=\"(UTC+00:00) Dublin, Edinburgh, Lisbon, London\"";
    let event = format!("UID:a\nDTSTART;{zone}:20270706T150000\nDTEND;{zone}:20270706T160000");
    lodge.write("a.ics", format!("BEGIN:VCALENDAR\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n"));
    let busy = lodge.json(["calendar", "busy", "--from", "2027-07-06", "--to", "2027-07-07", "--freebusy", "a.ics"]);
    assert_eq!(busy, serde_json::json!([["2027-07-06T16:00:00+02:00", "2027-07-06T17:00:00+02:00"]]));
}
