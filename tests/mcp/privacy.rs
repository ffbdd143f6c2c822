//! No route gives an MCP client a private word, or tells it whether it has guessed one.

use serde_json::{Value, json};

use super::{Session, ids, with_tasks};
use crate::support::TestLodge;

/// The same hub, but for one word in all that is private.
fn hub_with(secret: &str) -> TestLodge {
    let lodge = with_tasks(&[
        "ask about zoster #home",
        &format!("{secret} {secret} shot tomorrow +medical.{secret} #{secret}"),
        &format!("{secret} letter #Private/family"),
    ]);
    lodge.ok(["task", "edit", "2", "--note", secret, "--waiting-on", secret]);
    lodge.ok(["task", "edit", "3", "--parent", "1"]);
    lodge.write(format!("lodge/vault/health/{secret}.md"), format!("# {secret}\n"));
    lodge.write("lodge/vault/diary.md", format!("{secret} again #private\n"));
    lodge.ok(["note", &format!("{secret} #private")]);
    lodge.ok(["facts", "add", "--scope", "medical", "--subject", secret, "--predicate", "is", "--value", secret]);
    lodge.ok(["research", "job", "add", "--question", &format!("{secret} #private"), "--cadence", "daily"]);
    let event =
        format!("UID:1\r\nDTSTART:20270301T130000Z\r\nDTEND:20270301T140000Z\r\nCLASS:PRIVATE\r\nSUMMARY:{secret}");
    lodge.write(
        "own.ics",
        format!("BEGIN:VCALENDAR\r\nVERSION:2.0\r\nBEGIN:VEVENT\r\n{event}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"),
    );
    lodge.ok(["calendar", "add", "own", "own.ics"]);
    lodge
}

#[test]
fn answers_are_the_same_whatever_the_private_words_are() {
    let filters = [
        "",
        "zoster",
        "!zoster",
        "#zoster",
        "!#zoster",
        "+medical.zoster",
        "!+medical.zoster",
        "zoster is:any",
        "due:7",
    ];
    let queries = ["zoster", "#zoster", "zost*", "kind:fact", "shot -zoster", "in:health", "+medical"];
    let paths = ["diary.md", "health/zoster.md", "./diary.md", "../config.toml", "../private/notes"];
    let mut calls: Vec<(&str, Value)> = Vec::new();
    calls.extend(filters.map(|filter| ("hub_priority", json!({"filter": filter, "limit": 2}))));
    calls.extend(queries.map(|query| ("search", json!({"query": query, "limit": 1}))));
    calls.extend(paths.map(|path| ("show", json!({"path": path}))));
    calls.extend([1, 2, 3].map(|id| ("show", json!({"id": id}))));
    calls.extend(["research", "calendar", "calendar_plan", "approvals"].map(|tool| (tool, json!({}))));
    calls.extend([
        ("approvals", json!({"id": 1})),
        ("task_update", json!({"ids": [2], "set": "+inbox"})),
        ("task_update", json!({"ids": [3], "set": "-#private/family"})),
        ("task_add", json!({"text": "child", "parent": 2})),
        ("run_start", json!({"task": 2})),
        ("fact_set", json!({"subject": "zoster", "predicate": "is", "value": "zoster"})),
        ("task_update", json!({"ids": [1], "status": "done"})),
    ]);
    let (guessed, other) = (hub_with("zoster"), hub_with("lupus"));
    let (mut guessed, mut other) = (Session::open(&guessed), Session::open(&other));
    for (tool, arguments) in calls {
        let answer = other.result(tool, arguments.clone());
        assert!(answer["content"].is_array() && !answer.to_string().contains("lupus"), "{tool} {arguments}: {answer}");
        assert_eq!(guessed.result(tool, arguments.clone()), answer, "{tool} {arguments}");
    }
}

#[test]
fn private_findings_have_safe_titles_until_the_owner_opts_in() {
    let lodge = hub_with("lupus");
    let mut session = Session::open(&lodge);
    assert_eq!(ids(&session.call("hub_priority", json!({}))["findings"]), [1, 2, 3]);
    assert_eq!(session.call("show", json!({"id": 2}))["title"], "Private item 2");
    assert_eq!(session.call("calendar", json!({}))["events"][0]["title"], "Private event");
    assert!(session.refusal("task_update", json!({"ids": [2], "status": "done"})).contains("private"));
    lodge.config("[privacy]\nshow_in = ['mcp']");
    assert_eq!(ids(&session.call("hub_priority", json!({"filter": "lupus"}))["findings"]), [2, 3]);
    assert!(session.call("show", json!({"path": "diary.md"}))["text"].as_str().unwrap().contains("lupus"));
}

#[test]
fn the_tag_makes_an_event_or_a_proposal_private_too() {
    let lodge = with_tasks(&[]);
    let event = "UID:1\r\nDTSTART:20270301T130000Z\r\nDTEND:20270301T140000Z\r\nSUMMARY:therapy #private";
    lodge.write("own.ics", format!("BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n{event}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"));
    lodge.ok(["calendar", "add", "own", "own.ics"]);
    let mut session = Session::open(&lodge);
    assert_eq!(session.call("calendar", json!({}))["events"][0]["title"], "Private event");
    session.call("research_watch", json!({"text": "lupus #private daily"}));
    assert!(!session.call("approvals", json!({"id": 1})).to_string().contains("lupus"));
}
