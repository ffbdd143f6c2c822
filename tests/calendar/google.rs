//! Signing in to Google, planning into its calendar and capturing its mail.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::fake_google::{CALENDAR, CLIENT_SECRET, FakeGoogle, REFRESH_TOKEN};
use super::*;
use crate::support::wait_for;

fn signed_in(tasks: &[&str]) -> (TestLodge, FakeGoogle) {
    let (lodge, google) = (with_tasks(tasks), FakeGoogle::start());
    google.connect(&lodge);
    assert_eq!(google.sign_in(&lodge, "nothing")["services"], json!(["calendar", "gmail"]));
    lodge.ok(["calendar", "add", "team", &format!("google:{CALENDAR}"), "--write"]);
    (lodge, google)
}

fn add_event(google: &FakeGoogle, title: &str, start: &str, end: &str, more: Value) {
    let at = |time: &str| json!({"dateTime": format!("2027-03-01T{time}:00+01:00")});
    let mut event = json!({"id": title, "summary": title, "start": at(start), "end": at(end)});
    event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    google.state().events.insert(title.into(), event);
}

#[test]
fn a_browser_on_this_machine_finishes_the_sign_in_and_nothing_is_kept_in_the_clear() {
    let (lodge, google) = (TestLodge::new(), FakeGoogle::start());
    google.connect(&lodge);
    let mut login = lodge.spawn(["google", "login", "--client", "client.json"]);
    login.wait_for_log("--redirect");
    let redirect = google.consent(login.log().lines().find(|line| line.starts_with("http")).unwrap(), "nothing");
    let (host, path) = redirect.trim_start_matches("http://").split_once('/').unwrap();
    let visit = |path: &str| {
        let (mut stream, mut page) = (std::net::TcpStream::connect(host).unwrap(), String::new());
        write!(stream, "GET /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        stream.read_to_string(&mut page).unwrap();
        page
    };
    assert!(visit("favicon.ico").contains("404") && visit("?state=older&code=x").contains("404"));
    assert!(visit(path).contains("200 OK") && login.wait().success());
    assert!(login.log().contains("Signed in to Google for calendar and gmail."));
    for file in walkdir::WalkDir::new(lodge.home()).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let text = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!([CLIENT_SECRET, REFRESH_TOKEN, "ya29."].iter().all(|secret| !text.contains(secret)), "{file:?}");
    }
    assert!(std::fs::read(lodge.home().join("secrets/google.age")).unwrap().starts_with(b"age-encryption.org/v1"));
    lodge.ok(["google", "logout"]);
    assert_eq!(lodge.json(["google", "status"])["signedIn"], false);
}

#[test]
fn a_pasted_address_has_to_answer_the_last_sign_in() {
    let (lodge, google) = (TestLodge::new(), FakeGoogle::start());
    assert!(lodge.fails(["google", "login"]).contains("lodge egress allow cloud-calendar"));
    google.connect(&lodge);
    let begin =
        || lodge.json(["google", "login", "--client", "client.json", "--no-wait"])["url"].as_str().unwrap().to_owned();
    let (older, newer) = (google.consent(&begin(), "nothing"), google.consent(&begin(), "gmail"));
    assert!(lodge.fails(["google", "login", "--redirect", &older]).contains("not the answer to the last sign-in"));
    assert!(
        lodge
            .fails(["google", "login", "--redirect", &newer.replace("code=", "error=access_denied&x=")])
            .contains("access_denied")
    );
    assert!(google.server.calls().is_empty());
    assert_eq!(
        lodge.json(["google", "login", "--redirect", &newer["http://".len()..]])["services"],
        json!(["calendar"])
    );
    assert!(lodge.fails(["task", "from-gmail", "abc123"]).contains("does not include"));
}

#[test]
fn reads_every_page_and_knows_what_is_free() {
    let (lodge, google) = signed_in(&["write ~1h"]);
    add_event(&google, "meeting", "09:00", "10:00", json!({}));
    add_event(&google, "notice", "10:00", "11:00", json!({"transparency": "transparent"}));
    add_event(&google, "party", "10:00", "12:00", json!({"attendees": [{"self": true, "responseStatus": "declined"}]}));
    add_event(
        &google,
        "trip",
        "00:00",
        "00:00",
        json!({"start": {"date": "2027-03-02"}, "end": {"date": "2027-03-03"}}),
    );
    google.state().refusals.push_back((403, "userRateLimitExceeded"));
    let busy = json!([
        ["2027-03-01T09:00:00+01:00", "2027-03-01T10:00:00+01:00"],
        ["2027-03-02T00:00:00+01:00", "2027-03-03T00:00:00+01:00"]
    ]);
    assert_eq!(lodge.json(["calendar", "busy"]), busy);
    assert_eq!(brief(&lodge.json(["calendar", "plan", "--dry-run"])), ["1: 01 10:00-11:00"]);

    google.state().refusals.push_back((404, "notFound"));
    assert!(lodge.fails(["calendar", "plan"]).contains("team: Google answered 404"));
}

#[test]
fn a_rejected_token_is_renewed_and_a_withdrawn_grant_asks_for_a_new_sign_in() {
    let (lodge, google) = signed_in(&[]);
    for _ in 0..2 {
        google.state().tokens_issued += 1;
        lodge.ok(["calendar", "busy"]);
    }
    google.state().is_revoked = true;
    assert!(lodge.fails(["calendar", "busy"]).contains("`lodge google login` signs in."));
    let calls = google.server.calls().len();
    assert!(
        lodge.fails(["calendar", "busy"]).contains("expired or was withdrawn") && google.server.calls().len() == calls
    );
    assert!(lodge.ok(["today"]).contains("expired or was withdrawn"));
    let begun = lodge.json(["google", "login", "--no-wait"]);
    lodge.ok(["google", "login", "--redirect", &google.consent(begun["url"].as_str().unwrap(), "nothing")]);
    lodge.ok(["calendar", "busy"]);
}

#[test]
fn each_event_is_written_once_across_a_kill_and_follows_later_plans() {
    let (lodge, google) = signed_in(&["one p1 ~1h", "two p2 ~1h", "scan results +medical p3 ~1h", "four p4 ~1h"]);
    google.state().stalls_at = Some(2);
    let mut approving = lodge.command(["approve", &propose(&lodge)]).spawn().unwrap();
    wait_for("the second insert", || google.state().stalls_at.is_none().then_some(()));
    approving.kill().and_then(|()| approving.wait()).unwrap();
    lodge.ok(["tick"]);
    let written = ["01 09:00-10:00 one", "01 10:00-11:00 two", "01 11:00-12:00 Private item 3", "01 12:00-13:00 four"];
    assert_eq!(agenda(&lodge), written);
    assert!(lodge.ok(["calendar", "apply"]).contains("Nothing is waiting"));

    add_event(&google, "meeting", "10:00", "11:00", json!({}));
    plan_and_approve(&lodge);
    lodge.ok(["task", "done", "1"]);
    wait_for("the block to be freed", || {
        google.state().events.values().any(|event| event["status"] == "cancelled").then_some(())
    });
    assert_eq!(agenda(&lodge), ["01 10:00-11:00 meeting", written[2], written[3], "01 13:00-14:00 two"]);
    assert_eq!(google.state().events.len(), 5);
    assert!(google.server.calls().iter().all(|call| !call.body.contains("scan")));
}

#[test]
fn a_deleted_block_comes_back_only_when_asked_for() {
    let (lodge, google) = signed_in(&["one ~1h"]);
    plan_and_approve(&lodge);
    google.state().events.values_mut().for_each(|event| event["status"] = "cancelled".into());
    assert_eq!(brief(&lodge.json(["calendar", "plan"])), ["1: block-deleted"]);
    lodge.ok(["calendar", "plan", "--adjust", "put 1 back"]);
    lodge.ok(["approve", "2"]);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 one"]);
}

#[test]
fn a_failed_write_is_tried_again_and_ends_in_a_finding() {
    let (lodge, google) = signed_in(&["one ~1h"]);
    let approval = propose(&lodge);
    google.state().refusals.extend([(403, "forbidden"); 3]);
    assert!(lodge.fails(["approve", &approval]).contains("keeps trying"));
    (0..2).for_each(|_| _ = lodge.fails(["calendar", "apply"]));
    assert!(lodge.ok(["task", "list"]).contains("The calendar cannot be written"));
    lodge.at("2027-03-01T08:10:00+01:00").ok(["tick"]);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 one"]);
    assert!(!lodge.ok(["task", "list"]).contains("cannot be written"));
}

fn mail(subject: &str) -> Value {
    let headers =
        json!([{"name": "SUBJECT", "value": subject}, {"name": "from", "value": "Billing <billing@example.org>"}]);
    json!([{"snippet": "first", "payload": {"headers": headers}}, {"snippet": "It&#39;s due &amp; unpaid", "payload": {}}])
}

#[test]
fn a_thread_is_captured_once_as_outside_text_with_a_link_back() {
    let (lodge, google) = signed_in(&[]);
    google.state().threads.insert("18c2f0a9".into(), ("INBOX", mail("Invoice tomorrow 3pm p1 +medical2")));
    let finding = lodge.json(["task", "from-gmail", "https://mail.google.com/mail/u/0/#inbox/18C2F0A9"]);
    assert_eq!(
        (&finding["title"], &finding["dueBy"], &finding["untrusted"]),
        (&json!("Invoice tomorrow 3pm p1 +medical2"), &Value::Null, &json!(true))
    );
    let evidence =
        ["https://mail.google.com/mail/#all/18c2f0a9", "From Billing <billing@example.org>", "It's due & unpaid"];
    assert_eq!(finding["evidence"], json!(evidence));
    lodge.ok(["task", "done", "1"]);
    assert_eq!(lodge.json(["task", "from-gmail", "18c2f0a9"])["status"], "done");
    assert!(lodge.fails(["task", "from-gmail", "ffff"]).contains("no thread ffff"));

    lodge.ok(["egress", "deny", "gmail"]);
    let calls = google.server.calls().len();
    assert!(
        lodge.fails(["task", "from-gmail", "18c2f0a9"]).contains("lodge egress allow gmail")
            && google.server.calls().len() == calls
    );
    assert!(
        lodge
            .json(["egress", "log"])
            .as_array()
            .unwrap()
            .iter()
            .any(|entry| entry["axis"] == "gmail" && entry["allowed"] == false)
    );
}

#[test]
fn the_label_job_captures_each_thread_once() {
    let (lodge, google) = signed_in(&[]);
    lodge.ok(["jobs", "run", "gmail-label"]);
    for (id, label) in [("a1", "Label_7"), ("a2", "INBOX"), ("a3", "Label_7"), ("a4", "Label_7")] {
        google.state().threads.insert(id.into(), (label, mail(id)));
    }
    (0..2).for_each(|_| _ = lodge.ok(["jobs", "run", "gmail-label"]));
    let titles: Vec<Value> =
        lodge.json(["task", "list"]).as_array().unwrap().iter().map(|finding| finding["title"].clone()).collect();
    assert_eq!(titles, ["a4", "a3", "a1"]);
    assert!(lodge.fails(["task", "from-gmail", "--label", "Later"]).contains("no label Later"));
}
