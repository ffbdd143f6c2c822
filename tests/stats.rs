//! Done against added, as text and as a picture.

use serde_json::{Value, json};

use crate::support::{FakeTelegram, TestLodge};

fn totals(stats: &Value) -> Value {
    json!([stats["done"], stats["added"], stats["dropped"]])
}

#[test]
fn days_and_weeks_are_the_owners_own() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-28T23:30:00+02:00");
    ["one", "two", "three"].iter().for_each(|title| drop(lodge.ok(["task", "add", title])));
    lodge.at("2027-03-29T00:30:00+02:00").ok(["task", "done", "1"]);
    lodge.ok(["task", "drop", "2"]);
    insta::assert_snapshot!(lodge.ok(["stats", "--days", "3"]), @"
    Last 3 days: 1 done, 3 added. With 1 dropped, the list grew by 1.

                      added │ done
    Sat 27 Mar            · │ ·
    Sun 28 Mar  ░░░░░░░░░ 3 │ ·
    Mon 29 Mar            · │ 1 ███
    ");
    assert_eq!(
        lodge.json(["stats", "--weeks", "2"])["series"],
        json!([
            {"start": "2027-03-22", "done": 0, "added": 3, "dropped": 0},
            {"start": "2027-03-29", "done": 1, "added": 0, "dropped": 1},
        ])
    );
    assert_eq!(lodge.run(["stats", "--days", "0"]).code, Some(2));
}

#[test]
fn what_was_taken_back_does_not_count() {
    let lodge = TestLodge::new();
    let run = |commands: &[&[&str]]| {
        commands.iter().for_each(|args| drop(lodge.ok(*args)));
        totals(&lodge.json(["stats"]))
    };
    lodge.at("2027-03-01T09:00:00+01:00");
    assert_eq!(run(&[&["task", "add", "a slip"], &["undo"], &["idea", "a thought"]]), json!([0, 0, 0]));
    assert_eq!(run(&[&["task", "add", "stretch every day"], &["task", "done", "3"]]), json!([1, 2, 0]));
    assert_eq!(run(&[&["undo"]]), json!([0, 1, 0]));
    assert_eq!(run(&[&["task", "add", "- milk\n- eggs"], &["task", "split", "5"]]), json!([0, 3, 0]));
    assert_eq!(run(&[&["undo"]]), json!([0, 2, 0]));
    assert_eq!(run(&[&["task", "drop", "5"], &["task", "reopen", "5"], &["undo"]]), json!([0, 2, 1]));
}

#[test]
fn a_picture_replaces_only_a_picture() {
    let lodge = TestLodge::new();
    lodge.ok(["stats", "--png", "week.png"]);
    let empty = std::fs::read(lodge.path("week.png")).unwrap();
    lodge.ok(["task", "add", "one"]);
    lodge.ok(["stats", "--weeks", "60", "--png", "week.png"]);
    assert!(empty.starts_with(b"\x89PNG") && std::fs::read(lodge.path("week.png")).unwrap() != empty);
    lodge.write("notes.txt", "mine");
    assert!(lodge.fails(["stats", "--png", "notes.txt"]).contains("another kind of file"));
    assert_eq!(lodge.read("notes.txt"), "mine");
}

#[test]
fn the_bot_sends_it_as_a_picture() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.ask("buy rice");
    let card = telegram.ask("/stats");
    assert_eq!(card.text, "Last 14 days: 0 done, 1 added. The list grew by 1.");
    assert!(card.photo.as_ref().unwrap().bytes.starts_with(b"\x89PNG"));
    telegram.tap(&card, "12 weeks");
    assert!(telegram.wait_for_message("Last 12 weeks").photo.is_some());
    assert!(telegram.ask("/stats soon").text.contains("is not a period"));
}
