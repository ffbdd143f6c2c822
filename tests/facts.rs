//! Facts on their two time axes.

use serde_json::{Value, json};

use crate::support::{FakeTelegram, TestLodge, column, fields};

fn add(lodge: &TestLodge, day: &str, value: &str, more: &[&str]) -> Value {
    let args = ["facts", "add", "--scope", "home", "--subject", "flat", "--predicate", "monthlyRent", "--value", value];
    lodge.at(&format!("2027-{day}T12:00:00Z")).json([&args, more].concat())
}

fn values(lodge: &TestLodge, flags: &str) -> Value {
    column(&lodge.json(["facts", "list"].into_iter().chain(flags.split_whitespace())), "value")
}

#[test]
fn a_new_value_ends_the_old_one_and_either_axis_can_be_asked() {
    let lodge = TestLodge::new();
    let first = add(&lodge, "01-10", "400", &[]);
    assert_eq!(first["id"], lodge::model::text::short_hash(&["home|flat|monthlyRent|400|2027-01-10T12:00:00.000Z"]));
    assert_eq!(fields(&add(&lodge, "01-11", "400", &[]), ["id", "outcome"]), json!([first["id"], "unchanged"]));
    let second = add(&lodge, "03-10", "450", &["--valid-from", "2027-02-01"]);
    for (flags, expected) in [
        ("", json!(["450"])),
        ("--all", json!(["400", "450"])),
        ("--as-of 2027-01-09", json!([])),
        ("--as-of 2027-01-10", json!(["400"])),
        ("--as-of 2027-02-15", json!(["400"])),
        ("--known-at 2027-02-15", json!(["400"])),
        ("--true-at 2027-02-15", json!(["450"])),
        ("--true-at 2027-01-31", json!(["400"])),
        ("--as-of 2027-02-15 --known-at 2027-03-10", json!(["450"])),
        ("--scope programming", json!([])),
    ] {
        assert_eq!(values(&lodge, flags), expected, "{flags}");
    }
    let id = second["id"].as_str().unwrap();
    let gone = lodge.at("2027-04-01T12:00:00Z").json(["facts", "invalidate", &id[..6]]);
    assert_eq!(fields(&gone, ["tInvalid", "tInvalidated"]), json!([null, "2027-04-01T14:00:00+02:00"]));
    assert_eq!([values(&lodge, ""), values(&lodge, "--true-at 2027-03-15")], [json!([]), json!([])]);
    assert_eq!(values(&lodge, "--as-of 2027-03-15"), json!(["450"]));
    let shown = lodge.ok(["facts", "show", id]);
    assert!(shown.contains("2027-01-10 13:00 to 2027-02-01 00:00  2027-01-10 13:00 to 2027-03-10 13:00"), "{shown}");
}

#[test]
fn versions_of_one_instant_stay_apart_and_bad_input_stores_nothing() {
    let lodge = TestLodge::new();
    ["a", "b", "a", "-5 degrees"].iter().for_each(|value| drop(add(&lodge, "01-10", value, &[])));
    assert_eq!(values(&lodge, "--all"), json!(["a", "b", "a", "-5 degrees"]));
    for (flags, complaint) in [
        (["--value", " ", "--confidence", "1"], "value is empty"),
        (["--value", "x", "--confidence", "NaN"], "from 0 to 1"),
        (["--value", "x", "--valid-from", "next week"], "still to come"),
    ] {
        let args = [&["facts", "add", "--subject", "s", "--predicate", "p"][..], &flags].concat();
        assert!(lodge.fails(args).contains(complaint), "{complaint}");
    }
    assert!(lodge.fails(["facts", "show", "nothing"]).contains("There is no fact"));
    assert_eq!(values(&lodge, ""), json!(["-5 degrees"]));
}

#[test]
fn search_finds_current_facts_and_telegram_sees_no_private_one() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    add(&lodge, "01-10", "400 euros", &[]);
    assert_eq!(lodge.json(["search", "monthly rent"])[0]["snippet"], "400 euros");
    let id = add(&lodge, "01-11", "450 euros", &[])["id"].clone();
    let found = lodge.json(["search", "kind:fact euros"]);
    assert_eq!([column(&found, "id"), column(&found, "kind")], [json!([id]), json!(["fact"])]);
    lodge.ok([
        "facts",
        "add",
        "--scope",
        "medical",
        "--subject",
        "insulin",
        "--predicate",
        "cost",
        "--value",
        "9 euros",
    ]);
    let _daemon = lodge.with_telegram(&telegram).serve();
    let reply = telegram.ask("/search euros").text;
    assert!(reply.contains("450") && !reply.contains("insulin"), "{reply}");
}

#[test]
fn properties_become_facts_and_follow_their_notes() {
    let lodge = TestLodge::new();
    lodge.write("notes/saw.md", "---\nid: saw\ntitle: Saw: the big one\nblade: 2240\ntags: [tools, saw]\n---\n");
    lodge.write("notes/old.md", "---\nstatus: superseded\nblade: 1\n---\n");
    let scan = lodge.write("notes/scan.md", "---\nresult: clear\n---\n#private");
    let derive = || {
        let facts = &lodge.json(["vault", "reindex", "--vault", "notes", "--scope", "tools"])["facts"];
        fields(facts, ["added", "updated", "unchanged", "ended"])
    };
    assert_eq!(derive(), json!([5, 0, 0, 0]));
    assert_eq!(values(&lodge, "--subject saw"), json!(["2240", "saw", "[\"tools\",\"saw\"]", "Saw: the big one"]));
    let private = &lodge.json(["facts", "list", "--predicate", "result"])[0];
    assert_eq!(fields(private, ["subject", "private"]), json!([scan, true]));
    lodge.ok(["facts", "invalidate", private["id"].as_str().unwrap()]);
    lodge.write("notes/saw.md", "---\nid: saw\nblade: 2300\n---\n");
    assert_eq!(derive(), json!([0, 1, 2, 2]));
    assert_eq!(values(&lodge, ""), json!(["2300", "saw"]));
    std::fs::rename(lodge.path("notes"), lodge.path("unmounted")).unwrap();
    std::fs::create_dir(lodge.path("notes")).unwrap();
    assert_eq!(derive(), json!([0, 0, 0, 0]));
}

#[test]
fn a_date_without_its_year_is_the_last_one() {
    let added = add(&TestLodge::new(), "01-10", "400", &["--valid-from", "3 March"]);
    assert!(added["tValid"].as_str().unwrap().starts_with("2026-03-03T00:00"), "{added}");
}

#[test]
fn an_older_value_does_not_replace_one_that_is_known_to_be_later() {
    let lodge = TestLodge::new();
    add(&lodge, "03-10", "450", &["--valid-from", "2027-02-01"]);
    let older = "facts add --scope home --subject flat --predicate monthlyRent --value 300 --valid-from 2025-01-01";
    assert!(lodge.fails(older.split(' ')).contains("true since 2027-02-01"));
    assert_eq!(values(&lodge, ""), json!(["450"]));
}
