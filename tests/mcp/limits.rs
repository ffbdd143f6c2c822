//! What a client cannot do, and what it gets for odd or large input.

use std::io::BufRead;
use std::time::Duration;

use serde_json::json;

use super::{Session, with_tasks};
use crate::support::workshop::{FIX, Workshop};

#[test]
fn closing_a_finding_reaches_no_incident_and_nothing_private() {
    let lodge = with_tasks(&["plan the year", "see the doctor +medical"]);
    lodge.ok(["task", "edit", "2", "--parent", "1"]);
    lodge.ok(["incident", "start", "checkout answers 500"]);
    let mut session = Session::open(&lodge);
    for status in ["done", "dropped"] {
        assert!(session.refusal("task_update", json!({"ids": [1], "status": status})).contains("#2 is private"));
        assert!(session.refusal("task_update", json!({"ids": [3], "status": status})).contains("open incident"));
    }
    lodge.ok(["task", "done", "2"]);
    session.call("task_update", json!({"ids": [1], "status": "done"}));
}

#[test]
#[ignore = "needs bubblewrap"]
fn closing_a_finding_or_its_parent_stops_no_run() {
    let shop = Workshop::new(FIX);
    shop.ok(["task", "add", "tidy the app"]);
    shop.ok(["task", "edit", "1", "--parent", "2"]);
    shop.pass();
    let mut session = Session::open(&shop);
    for id in [1, 2] {
        assert!(session.refusal("task_update", json!({"ids": [id], "status": "done"})).contains("would stop run 1"));
    }
    assert_eq!(shop.pending(), ["2 merge"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_request_keeps_its_words_and_only_twenty_wait() {
    let shop = Workshop::new(FIX);
    let mut session = Session::open(&shop);
    let request = json!({"request": "make the report run every monday at 9am"});
    for number in 1..=20 {
        assert_eq!(session.call("run_start", request.clone())["approval"], number);
    }
    assert_eq!(shop.json(["task", "show", "2"])["title"], request["request"]);
    assert!(session.refusal("run_start", json!({"task": 1})).contains("20 proposals wait"));
    assert!(session.refusal("run_start", json!({})).contains("either"));
    assert_eq!(shop.run_count(), 0);
}

#[test]
fn arguments_are_read_as_meant_or_refused_by_name() {
    let lodge = with_tasks(&["buy milk"]);
    let mut session = Session::open(&lodge);
    for id in [json!("1"), json!("#1"), json!(1.0)] {
        assert_eq!(session.call("show", json!({"id": id}))["title"], "buy milk");
    }
    session.call("task_update", json!({"ids": "#1", "status": "in-progress"}));
    assert_eq!(lodge.json(["task", "show", "1"])["status"], "in-progress");
    let fact = session.call("fact_set", json!({"subject": "car", "predicate": "doors", "value": 4}));
    assert_eq!(fact["changed"], json!(["Recorded car doors: 4"]));
    for (tool, arguments, cause) in [
        ("show", json!({"id": 1.5}), "id: invalid"),
        ("hub_priority", json!({"limit": "many"}), "limit: invalid"),
        ("hub_priority", json!({"filter": "x".repeat(100_000)}), "longer than 8 KiB"),
    ] {
        let refusal = session.refusal(tool, arguments);
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_period_of_the_calendar_is_whole_although_it_has_passed() {
    let lodge = with_tasks(&[]);
    lodge.at("2027-03-03T09:00:00+01:00");
    let mut session = Session::open(&lodge);
    for (when, from, days) in [
        ("last week", "2027-02-22", 7),
        ("last month", "2027-02-01", 28),
        ("this week", "2027-03-01", 7),
        ("next week", "2027-03-08", 7),
    ] {
        assert_eq!(session.call("calendar", json!({"when": when})), json!({"from": from, "days": days, "events": []}));
    }
}

#[test]
fn a_long_timeline_comes_in_pages() {
    let lodge = with_tasks(&[]);
    lodge.ok(["incident", "start", "checkout answers 500"]);
    let mut session = Session::open(&lodge);
    for _ in 0..12 {
        session.call("incident_note", json!({"id": 1, "text": "log ".repeat(15_000)}));
    }
    let first = session.call("incidents", json!({"id": 1}));
    assert!(first.to_string().len() < 20_000);
    let rest = session.call("incidents", json!({"id": 1, "offset": first["next"]}));
    let pages = [&first, &rest].map(|page| page["timeline"].as_array().unwrap().len());
    assert_eq!((pages[0] + pages[1], rest.get("next")), (13, None));
}

#[test]
fn a_site_keeps_its_keywords_although_nothing_is_bought() {
    let lodge = with_tasks(&[]);
    lodge.write("site/index.html", "<title>Lucky Star</title><a href='casino.html'>Play</a>");
    lodge.write("site/casino.html", "<title>Online casino bonus</title>");
    let folder = lodge.path("site");
    lodge.config(&format!(
        "[seo.sites.own]\nurl = 'http://127.0.0.1'\nfolder = {folder:?}\nkeywords = ['online casino']"
    ));
    let mut session = Session::open(&lodge);
    let report = session.call("seo", json!({"workflow": "parasite-watch"}));
    assert_eq!(report["findings"], json!([]));
    assert!(report["missing"].to_string().contains("serp.csv"), "{report}");
    let tools = session.tools();
    assert_eq!(tools.iter().find(|tool| tool["name"] == "seo").unwrap()["annotations"]["openWorldHint"], true);
}

#[test]
fn requests_are_carried_out_however_long_after_the_input_has_ended() {
    let lodge = with_tasks(&["first"]);
    let mut session = Session::open(&lodge);
    let app =
        lodge::ops::App::open(lodge::config::Home::at(lodge.home()), lodge::clock::Clock { fixed: None }).unwrap();
    let held = app.store.write(|_| {
        for id in [10, 11] {
            let params = json!({"name": "task_add", "arguments": {"text": "piped"}});
            session.send(&json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string());
        }
        drop(session.child.stdin.take());
        std::thread::sleep(Duration::from_secs(6));
        Ok(())
    });
    held.unwrap();
    assert_eq!((&mut session.answers).lines().filter(|line| line.as_ref().unwrap().contains("piped")).count(), 2);
}

#[test]
fn a_message_too_long_or_too_deep_is_refused_and_the_next_is_served() {
    let lodge = with_tasks(&["first"]);
    let mut session = Session::open(&lodge);
    for text in [format!("\"{}\"", "a".repeat(17 << 20)), "[".repeat(100_000) + &"]".repeat(100_000)] {
        let params = format!(r#"{{"name": "task_add", "arguments": {{"text": {text}}}}}"#);
        session.send(&format!(r#"{{"jsonrpc": "2.0", "id": 90, "method": "tools/call", "params": {params}}}"#));
    }
    session.send(r#"{"jsonrpc": "2.0", "id": 91, "method": "ping"}"#);
    let answers = (&mut session.answers).lines().map(Result::unwrap);
    let refusals: Vec<String> = answers.take_while(|line| !line.contains("\"id\":91")).collect();
    assert!(!refusals.is_empty() && refusals.iter().all(|line| line.contains("\"error\"")), "{refusals:?}");
    assert_eq!(lodge.json(["task", "list"]).as_array().unwrap().len(), 1);
}
