//! Ranking, `today`, `priority.md` and filters.

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{TestLodge, column};
use crate::tasks::monday;

fn ingest(lodge: &TestLodge, rows: impl IntoIterator<Item = Value>) {
    let complete = |(n, row): (usize, Value)| {
        let mut finding = json!({"id": format!("k{n}"), "domain": "home", "title": format!("item {n}"), "kind": "action",
            "urgency": 3, "severity": 1, "evidence": [], "tags": [], "status": "open"});
        finding.as_object_mut().unwrap().extend(row.as_object().unwrap().clone());
        finding
    };
    lodge
        .run_with_input(["task", "ingest"], Value::from_iter(rows.into_iter().enumerate().map(complete)).to_string())
        .ok();
}

#[test]
fn every_rank_has_its_reasons() {
    let lodge = monday();
    for text in
        ["tidy the shed", "send the offer by noon p1", "taxes friday ~10m", "done already today", "asleep today"]
    {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["task", "done", "4"]);
    lodge.ok(["task", "snooze", "5"]);
    assert_snapshot!(lodge.ok(["hub", "priority"]), @r"
    ID  Score  Title           Why
    2   79     send the offer  due in 3 h, p1
    3   31     taxes           due Fri 5 Mar, takes 10m
    1   15     tidy the shed
    ");
    for ranked in lodge.json(["hub", "priority"]).as_array().unwrap() {
        let points = column(&ranked["reasons"], "points");
        assert_eq!(ranked["score"], points.as_array().unwrap().iter().filter_map(Value::as_i64).sum::<i64>());
    }
}

#[test]
fn a_pile_of_stale_overdue_items_does_not_bury_today() {
    let lodge = monday();
    let stale =
        json!({"urgency": 5, "severity": 5, "dueBy": "2027-01-10T12:00:00Z", "surfacedAt": "2026-01-01T00:00:00Z"});
    ingest(&lodge, vec![stale; 60]);
    lodge.ok(["task", "add", "post the letter today"]);
    assert_eq!(lodge.json(["hub", "priority"])[0]["title"], "post the letter");
    let today = lodge.ok(["today"]);
    assert!(
        today.contains("post the letter") && today.contains("(top 3 of 60)") && today.lines().count() <= 24,
        "{today}"
    );
}

#[test]
fn weights_pins_and_waiting_change_the_order() {
    let lodge = monday();
    for text in ["one", "two +work.reports", "three today p1", "four p4"] {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["config", "set", "hub.domains.work", "10"]);
    lodge.ok(["task", "pin", "4"]);
    lodge.ok(["task", "edit", "1", "--waiting-on", "the landlord"]);
    assert_eq!(column(&lodge.json(["hub", "priority"]), "id"), json!([4, 3, 2, 1]));
}

#[test]
fn a_short_ranking_is_the_head_of_the_whole_one() {
    let row = (1..=5_u8, 1..=5_u8, prop::option::of(-2000..2000_i64), any::<bool>(), 0..200_i64, 0..90_u32, 0..12_u8);
    let config = Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    };
    proptest!(config, |(rows in prop::collection::vec(row, 300), due_weight in 0..200_u16)| {
        let lodge = monday();
        lodge.config(&format!("[hub.weights]\ndue = {due_weight}\n[hub.domains]\nwork = 9"));
        let now: chrono::DateTime<chrono::Utc> = "2027-03-01T08:00:00Z".parse().unwrap();
        ingest(&lodge, rows.iter().map(|(urgency, severity, hours, whole_day, age, minutes, sort)| {
            let due = hours.map(|hours| now + chrono::TimeDelta::hours(hours / i64::from(1 + sort * 4)));
            json!({
                "urgency": urgency, "severity": severity, "estDurationMin": minutes, "surfacedAt": now - chrono::TimeDelta::days(*age),
                "dueBy": due.map(|due| if *whole_day { json!(due.date_naive()) } else { json!(due) }),
                "status": if *sort == 0 { "in-progress" } else { "open" }, "domain": if sort % 3 == 1 { "work" } else { "home" },
            })
        }));
        let whole = lodge.json(["hub", "priority", "--limit", "1000"]);
        prop_assert_eq!(whole.as_array().unwrap().len(), 300);
        for limit in [1, 7, 40] {
            let head = lodge.json(["hub", "priority", "--limit", &limit.to_string()]);
            prop_assert!(head.as_array().unwrap()[..] == whole.as_array().unwrap()[..limit], "limit {}", limit);
        }
    });
}

#[test]
fn filters_combine_and_can_be_saved() {
    let lodge = monday();
    for text in
        ["call Ödön #phone +work today", "call home #phone_2 friday", "100% done +Work.Old #Phone", "paint 2027-04-01"]
    {
        lodge.ok(["task", "add", text]);
    }
    let ids = |args: &[&str]| column(&lodge.json([&["task", "list"], args].concat()), "id");
    assert_eq!(ids(&["--tag", "phone"]), json!([1, 3]));
    assert_eq!(ids(&["--domain", "work", "!due:today"]), json!([3]));
    assert_eq!(ids(&["--due", "4"]), json!([1, 2]));
    assert_eq!([ids(&["ödön"]), ids(&["%"]), ids(&["*"])], [json!([1]), json!([3]), json!([])]);
    lodge.ok(["filter", "save", "calls", "call", "due:7"]);
    assert_eq!(ids(&["calls", "+inbox"]), json!([2]));
    assert_eq!(column(&lodge.json(["hub", "priority", "--filter", "calls"]), "id"), json!([1, 2]));
    assert!(lodge.fails(["filter", "save", "bad", "is:purple"]).contains("is:purple"));
}

#[test]
fn the_priority_note_keeps_text_as_text_and_private_words_out() {
    let lodge = monday();
    lodge.ok(["task", "add", "a | b <img> [[c]] {{details}} p1"]);
    ingest(&lodge, [json!({"domain": "Medical", "title": "MARKER", "evidence": ["MARKER"], "tags": ["MARKER"]})]);
    lodge.ok(["hub", "priority", "--tag", "nothing"]);
    let note = lodge.read("lodge/vault/priority.md");
    assert!(note.starts_with("---\ngeneratedAt: 2027-03-01T09:00:00+01:00\nscope: general\ncount: 2\n---\n"), "{note}");
    assert!(
        note.contains(r"| 1 | a \| b \<img\> \[\[c\]\] {{details}} | inbox |") && note.contains("Private item 2"),
        "{note}"
    );
    assert!(!note.contains("MARKER") && !note.contains("Medical"));
}

#[test]
fn the_users_own_note_and_a_missing_vault_are_left_alone() {
    let lodge = monday();
    lodge.config(&format!("vault = {:?}", lodge.path("notes")));
    assert!(lodge.run(["hub", "priority"]).stderr.contains("is not there"));
    assert!(!lodge.path("notes").exists());
    lodge.write("notes/priority.md", "My priorities in life");
    assert!(lodge.run(["hub", "priority"]).stderr.contains("left alone"));
    assert_eq!(lodge.read("notes/priority.md"), "My priorities in life");
}

#[test]
fn a_domain_or_tag_matches_in_any_case_of_any_script_and_only_whole() {
    let lodge = TestLodge::new();
    for text in ["one +Ärzte", "two +ärzte.zahn #Öl", "three +ärztekammer", "four +home/shed", "five +homework"] {
        lodge.ok(["task", "add", text]);
    }
    for (query, count) in [("+ärzte", 2), ("+ÄRZTE", 2), ("+HOME", 1), ("#öl", 1)] {
        assert_eq!(lodge.json(["task", "list", query]).as_array().unwrap().len(), count, "{query}");
    }
}

#[test]
fn what_becomes_private_leaves_the_priority_note_at_once() {
    let lodge = monday();
    for text in ["clinic visit", "see the lawyer +legal", "milk"] {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["hub", "priority"]);
    let shown = || ["clinic", "lawyer", "milk"].map(|word| lodge.read("lodge/vault/priority.md").contains(word));
    lodge.ok(["task", "edit", "1", "#private"]);
    assert_eq!(shown(), [false, true, true]);
    lodge.ok(["config", "set", "privacy.domains", "[\"legal\"]"]);
    assert_eq!(shown(), [false, false, true]);
    lodge.ok(["config", "set", "privacy.show_in", "vault"]);
    assert_eq!(shown(), [true; 3]);
    lodge.ok(["config", "unset", "privacy.show_in"]);
    assert_eq!(shown(), [false, false, true]);

    lodge.write("lodge/vault/list.md", "- [ ] visit the clinic #task");
    lodge.ok(["tick"]);
    assert!(shown()[0]);
    lodge.write("lodge/vault/list.md", "#private\n- [ ] visit the clinic #task");
    lodge.ok(["vault", "reindex"]);
    assert!(!shown()[0]);
}

#[test]
fn today_has_what_is_snoozed_until_later_and_the_next_time_of_a_missed_repeat() {
    let lodge = TestLodge::new();
    lodge.at("2027-03-01T08:00:00+01:00");
    for text in ["dentist tomorrow 3pm", "standup every weekday 9:30", "rent friday"] {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["task", "snooze", "1", "3", "--until", "tomorrow 9am"]);
    assert_eq!(lodge.json(["today"])["later"], json!([]));
    let shown = lodge.at("2027-03-02T07:30:00+01:00").ok(["today"]);
    assert!(shown.contains("Later today\n09:30 #2 standup\n15:00 #1 dentist\n\n"), "{shown}");
}
