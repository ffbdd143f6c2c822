//! Busy time from files and subscriptions, and the day's view of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::server::{Server, reply};
use super::*;
use crate::support::public_data;

fn busy(lodge: &TestLodge, file: &str, from: &str, to: &str) -> Value {
    lodge.json(["calendar", "busy", "--from", from, "--to", to, "--freebusy", file])
}

fn check_expected(lodge: &TestLodge, folder: &std::path::Path, expected: &Value) {
    assert!(expected.as_object().unwrap().len() > 10);
    for (file, case) in expected.as_object().unwrap() {
        lodge.env("TZ", case["zone"].as_str().unwrap_or("UTC"));
        let [from, to] = ["from", "to"].map(|end| &case[end].as_str().unwrap()[..10]);
        let found = busy(lodge, folder.join(file).to_str().unwrap(), from, to);
        assert_eq!(found.to_string().replace("+00:00", "Z"), case["busy"].to_string().replace("+00:00", "Z"), "{file}");
    }
}

#[test]
#[ignore = "needs the public calendar exports"]
fn real_exports_give_their_busy_time() {
    let folder = public_data().join("calendars");
    check_expected(
        &TestLodge::new(),
        &folder,
        &serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap(),
    );
}

#[test]
#[ignore = "needs Python's recurring-ical-events"]
fn generated_calendars_agree_with_another_expander() {
    let lodge = TestLodge::new();
    check_expected(&lodge, &lodge.path("."), &python(&lodge, "expand.py", &["150"]));
}

#[test]
fn a_windows_zone_is_resolved_and_an_unknown_one_is_never_taken_as_utc() {
    let lodge = TestLodge::new();
    lodge.env("TZ", "America/New_York").at("2027-07-06T08:00:00-04:00").ok(["task", "add", "write ~30m"]);
    let file = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Call\nDTSTART;TZID=W. Europe Standard Time:20270706T150000\n\
        DTEND;TZID=W. Europe Standard Time:20270706T160000\nEND:VEVENT\nEND:VCALENDAR\n";
    lodge.write("work.ics", file);
    lodge.ok(["calendar", "add", "work", "work.ics"]);
    assert_eq!(
        busy(&lodge, "work.ics", "2027-07-06", "2027-07-07"),
        json!([["2027-07-06T09:00:00-04:00", "2027-07-06T10:00:00-04:00"]])
    );
    assert!(lodge.ok(["today"]).contains("09:00–10:00  Call"));
    assert_eq!(brief(&lodge.json(["calendar", "plan", "--dry-run"])), ["1: 06 10:00-10:30"]);

    lodge.write("work.ics", file.replace("W. Europe", "Atlantis"));
    insta::assert_snapshot!(lodge.run(["calendar", "plan"]), @r#"
    Error: work: the event on line 2: Its time zone, "Atlantis Standard Time", is neither known nor defined.
    That time may be busy, so no plan was made.
    Hint: Correct that event in its calendar, or export the calendar again. To plan all the same, add `--anyway`.
    [exit 1]
    "#);
    assert!(lodge.fails(["calendar", "busy"]).contains("Atlantis") && lodge.ok(["today"]).contains("Atlantis"));
    assert!(lodge.ok(["calendar", "plan", "--anyway"]).contains("Planned without seeing this. work:"));
    lodge.ok(["approve", "1"]);
}

#[test]
fn free_busy_json_is_merged_and_a_bad_entry_is_refused() {
    let lodge = TestLodge::new();
    let entry = |start: &str, end: &str| json!({"startIso": format!("2027-03-01T{start}"), "endIso": format!("2027-03-01T{end}")});
    lodge.write("busy.json", json!([entry("10:00:00.000Z", "11:00:00Z"), entry("10:00+01:00", "11:00")]).to_string());
    let merged = json!([["2027-03-01T10:00:00+01:00", "2027-03-01T12:00:00+01:00"]]);
    assert_eq!(busy(&lodge, "busy.json", "2027-03-01", "2027-03-02"), merged);
    lodge.write("again.json", merged.to_string());
    assert_eq!(busy(&lodge, "again.json", "2027-03-01", "2027-03-02"), merged);
    let cases = [
        (json!([entry("10:00Z", "noon")]).to_string(), "entry 1: Its endIso"),
        ("[{".into(), "not valid JSON"),
        (String::new(), "not a calendar"),
    ];
    for (content, cause) in cases {
        lodge.write("bad", content);
        assert!(lodge.fails(["calendar", "busy", "--freebusy", "bad"]).contains(cause), "{cause}");
    }
}

#[test]
fn today_shows_a_subscription_from_its_copy_and_its_address_stays_secret() {
    let (lodge, is_down) = (with_tasks(&["write"]), Arc::new(AtomicBool::new(false)));
    let down = Arc::clone(&is_down);
    let server = Server::start(move |_| {
        Some(if down.load(Ordering::SeqCst) {
            reply(503, "")
        } else {
            reply(200, ics(&[("Stand\u{1b}[2Jup", "01T0900", "01T0930")]))
        })
    });
    let add = ["calendar", "add", "team", &format!("{}/private-s3cret/basic.ics", server.url)];
    assert!(lodge.fails(add).contains("lodge egress allow cloud-calendar") && server.calls().is_empty());
    lodge.ok(["egress", "allow", "cloud-calendar"]);
    lodge.ok(add);
    insta::assert_snapshot!(lodge.at("2027-03-01T08:10:00+01:00").ok(["today"]), @r"
    Today, Mon 1 Mar

    Calendar
    09:00–09:30  Stand [2Jup
    team: fetched 10 min ago

    Next
    #1 write
    ");
    assert_eq!(server.calls().len(), 1);

    is_down.store(true, Ordering::SeqCst);
    lodge.ok(["jobs", "run", "calendar-refresh"]);
    let (today, refusal) = (lodge.ok(["today"]), lodge.fails(["calendar", "plan"]));
    assert!(
        today.contains("09:00–09:30") && today.contains("⚠️ team: 127.0.0.1 answered 503") && refusal.contains("503"),
        "{today}"
    );
    let seen = [
        today,
        refusal,
        lodge.ok(["egress", "log"]),
        lodge.ok(["config", "get"]),
        lodge.ok(["calendar", "list"]),
        lodge.ok(["jobs", "history"]),
    ];
    assert!(!seen.concat().contains("s3cret"));
    lodge.ok(["calendar", "remove", "team"]);
    assert_eq!(lodge.home().join("secrets").read_dir().unwrap().count(), 0);
}
