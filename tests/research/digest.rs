//! The digest and `/watch`, in Telegram.

use serde_json::json;

use super::*;
use crate::support::{FakeTelegram, Message, column, fields};

/// Ticks on a morning in March, and gives the messages that came.
fn morning(lodge: &TestLodge, telegram: &FakeTelegram, day: u32) -> Vec<Message> {
    let before = telegram.messages().len();
    lodge.at(&format!("2027-03-{day:02}T09:00:00+01:00")).ok(["research", "tick"]);
    telegram.messages().split_off(before)
}

fn texts(messages: &[Message]) -> Vec<&str> {
    messages.iter().map(|message| message.text.as_str()).collect()
}

#[test]
fn the_digest_is_silent_saved_and_holds_nothing_twice() {
    let ((lodge, web), telegram) = (online(""), FakeTelegram::start());
    lodge.with_telegram(&telegram);
    let (one, two) =
        (web.serve("/one", stories(&["Bread", "R&amp;D on SQLite"])), web.serve("/two", stories(&["Bread"])));
    add(&lodge, "sqlite", &[&one]);
    add(&lodge, "toast", &[&two]);
    let sent = morning(&lodge, &telegram, 2);
    let expected = [
        "Research digest\n\nsqlite · 2 new",
        "R&D on SQLite\nhttps://news.example/r&d-on-sqlite",
        "Bread\nhttps://news.example/bread",
    ];
    assert_eq!(texts(&sent), expected);
    assert!(sent.iter().all(|message| message.silent));
    assert_eq!(sent[1].labels(), ["Make task", "Save", "More like this", "Less like this"]);
    let saved: Value = serde_json::from_str(&lodge.read("lodge/digests/2027-03-02.json")).unwrap();
    assert_eq!(fields(&saved["runs"][0], ["title", "topFinding"]), json!(["Research — sqlite", "R&D on SQLite"]));
    assert!(lodge.read("lodge/digests/2027-03-02.md").contains("- [Bread](https://news.example/bread)"));

    web.serve("/two", stories(&["R&amp;D on SQLite"]));
    assert_eq!(texts(&morning(&lodge, &telegram, 3)), [""; 0]);
    assert_eq!(files(&lodge, "lodge/digests").len(), 2);
    let asked = |since: &str| column(&lodge.json(["research", "digest", "--since", since])["runs"], "job");
    assert_eq!([asked("2027-03-01T00:00:00.000Z"), asked("2h")], [json!(["sqlite"]), json!(["toast"])]);
    assert_eq!(asked("monday"), asked("2027-03-01"));
}

#[test]
fn a_failing_source_is_a_digest_of_its_own_once_a_week() {
    let ((lodge, web), telegram) = (online(""), FakeTelegram::start());
    add(lodge.with_telegram(&telegram), "sqlite", &[&web.serve("/good", stories(&[])), &web.url("/lost")]);
    assert!(morning(&lodge, &telegram, 2)[0].text.contains("/lost: It answered 404 Not Found."));
    assert_eq!([3, 8, 9].map(|day| morning(&lodge, &telegram, day).len()), [0, 0, 1]);
}

#[test]
fn hundreds_of_items_come_a_few_at_a_time_and_each_button_works_once() {
    let ((lodge, web), telegram) = (online("digest_items = 2"), FakeTelegram::start());
    let long = |n| story(&format!("Filler {n}")) + &format!("<description>{}</description>", "word ".repeat(2000));
    let items = [story("Rust compilers tomorrow p1"), story("Crypto coins")].into_iter().chain((0..400).map(long));
    let job = add(lodge.with_telegram(&telegram), "zebras", &[&web.serve("/feed", Reply::rss(items))]);
    let sent = morning(&lodge, &telegram, 2);
    assert_eq!(sent.len(), 3);
    lodge.ok(["research", "job", "pause", &job]);
    let _daemon = lodge.serve();
    let twice =
        |message: &Message, label: &str| [(); 2].map(|()| telegram.wait_for_answer(&telegram.tap(message, label)).text);
    assert_eq!(twice(&sent[1], "Make task"), ["It is task #2 now.", "It is task #2 already."]);
    let task = lodge.json(["task", "show", "2"]);
    assert_eq!(fields(&task, ["title", "dueBy", "untrusted"]), json!(["Rust compilers tomorrow p1", null, true]));
    assert_eq!(twice(&sent[1], "Save")[1], "It is saved already.");
    assert_eq!(files(&lodge, "lodge/vault/research/saved"), ["rust-compilers-tomorrow-p1.md"]);
    twice(&sent[1], "More like this");
    twice(&sent[2], "Less like this");
    assert_eq!(twice(&sent[2], "Show more (400 left)")[1], "They are below already.");
    assert!(telegram.wait_for_button("Show more (398 left)").text.len() < 250);

    web.serve("/feed", stories(&["Crypto crash", "Gardens", "Faster compiler"]));
    assert_eq!(titles(&run(&lodge, &job)), ["Faster compiler", "Gardens", "Crypto crash"]);
}

#[test]
fn a_watch_is_started_listed_stopped_and_removed_in_the_chat() {
    let ((lodge, web), telegram) = (online(""), FakeTelegram::start());
    let url = web.serve("/feed", stories(&["SQLite 4"]));
    let _daemon = lodge.with_telegram(&telegram).serve();
    let reply = telegram.ask(&format!("/watch sqlite releases at {url} every monday"));
    assert!(reply.text.starts_with("Watching sqlite releases\nevery Monday · next "), "{}", reply.text);
    assert!(telegram.wait_for_button("Make task").text.starts_with("SQLite 4"));
    let list = telegram.ask("/watches");
    assert!(list.text.contains("Last time: 1 new item."), "{}", list.text);
    telegram.wait_for_answer(&telegram.tap(&list, "Stop 1"));
    assert_eq!(lodge.json(["research", "job", "list"])[0]["paused"], true);
    telegram.ask("/unwatch sqlite releases");
    assert_eq!(lodge.json(["research", "job", "list"]), json!([]));
}

#[test]
fn a_watch_says_what_it_will_ask_and_what_is_closed() {
    let (lodge, web) = (TestLodge::new(), FakeWeb::start());
    let said =
        lodge.at(NOW).config(&web.settings()).run_with_input([""; 0], "/watch sqlite releases every friday\n").ok();
    let expected = "Watching sqlite releases\nevery Friday · next Fri 5 Mar 07:00\nFrom Hacker News for \"sqlite releases\"\n\n\
        The job waits until the online-research axis is open.\nOpen it with lodge egress allow online-research.";
    assert!(said.contains(expected), "{said}");
    assert_eq!(web.visits().len(), 0);
}

#[test]
fn since_looks_back() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-03T12:00:00+01:00");
    for (typed, since) in [
        ("monday", "2027-03-01T00:00"),
        ("wednesday", "2027-03-03T00:00"),
        ("friday 9am", "2027-02-26T09:00"),
        ("wed 3pm", "2027-02-24T15:00"),
        ("9am", "2027-03-03T09:00"),
        ("11pm", "2027-03-02T23:00"),
        ("dec 20", "2026-12-20T00:00"),
        ("the 15th", "2027-02-15T00:00"),
        ("december", "2026-12-01T00:00"),
        ("march", "2027-03-01T00:00"),
        ("this week", "2027-03-01T00:00"),
        ("last week", "2027-02-22T00:00"),
    ] {
        assert_eq!(
            lodge.json(["research", "digest", "--since", typed])["since"],
            format!("{since}:00+01:00"),
            "{typed}"
        );
    }
    for ahead in ["tomorrow", "next week", "next friday", "in 3 days", "2027-04-01"] {
        assert!(lodge.fails(["research", "digest", "--since", ahead]).contains("still to come"), "{ahead}");
    }
}
