//! Capturing findings and changing them from the command line.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::{TestLodge, column, fields};

/// Monday 1 March 2027, nine in the morning.
pub fn monday() -> TestLodge {
    let lodge = TestLodge::new();
    lodge.at("2027-03-01T09:00:00+01:00");
    lodge
}

#[test]
fn a_capture_says_how_it_was_understood_and_keeps_the_original() {
    let lodge = monday();
    assert_snapshot!(lodge.ok(["task", "add", "call the dentist tomorrow 3pm #phone +admin p1 ~30m"]), @r"
    Added #1 call the dentist
    tomorrow 15:00 · p1 · +admin · #phone · ~30m
    ");
    let mut finding = lodge.json(["task", "show", "1"]);
    assert_eq!(column(&finding.as_object_mut().unwrap().remove("history").unwrap(), "verb"), json!(["added"]));
    let expected = json!({
        "id": 1, "key": null, "domain": "admin", "title": "call the dentist", "kind": "action", "status": "open", "urgency": 5,
        "severity": 1, "tags": ["phone"], "evidence": [], "surfacedAt": "2027-03-01T09:00:00+01:00",
        "dueBy": "2027-03-02T15:00:00+01:00", "estDurationMin": 30, "fixed": true, "private": false, "subtasks": [],
        "original": "call the dentist tomorrow 3pm #phone +admin p1 ~30m",
    });
    assert_eq!(finding, expected);
}

#[test]
fn only_what_is_recognised_leaves_the_title() {
    let lodge = monday();
    let cases = [
        ("return the monitor", json!(["return the monitor", null, []])),
        ("buy sunscreen", json!(["buy sunscreen", null, []])),
        ("decorate the hall tomorrow", json!(["decorate the hall", "2027-03-02", []])),
        ("send it by friday 3pm, #work", json!(["send it", "2027-03-05T15:00:00+01:00", ["work"]])),
        ("taxes Mar 15 #Büro", json!(["taxes", "2027-03-15", ["Büro"]])),
        ("stretch in 2 hours", json!(["stretch", "2027-03-01T11:00:00+01:00", []])),
        ("fix bug #123 in C# and C++ for +49 30 1234", json!(["fix bug #123 in C# and C++ for +49 30 1234", null, []])),
        ("order ~30 screws for the p5 printer", json!(["order ~30 screws for the p5 printer", null, []])),
        ("read https://example.org/2027-03-09/#today", json!(["read https://example.org/2027-03-09/#today", null, []])),
        ("rent \"next friday #1\" today", json!(["rent \"next friday #1\"", "2027-03-01", []])),
        ("- buy milk", json!(["- buy milk", null, []])),
        ("dentist firday 3pm", json!(["dentist firday 3pm", null, []])),
        ("dentist 15.03. 14:30", json!(["dentist 15.03. 14:30", null, []])),
        ("dinner christmas eve at 7pm", json!(["dinner christmas eve at 7pm", null, []])),
        ("buy christmas lights at 7pm", json!(["buy christmas lights", "2027-03-01T19:00:00+01:00", []])),
        ("flight tomorrow 6:45", json!(["flight", "2027-03-02T06:45:00+01:00", []])),
        ("taxes every January on the 15th", json!(["taxes", "2028-01-15", []])),
        ("clocks every March on the 2nd Sunday", json!(["clocks", "2027-03-14", []])),
        ("weekly check every friday", json!(["weekly check", "2027-03-05", []])),
        ("tomorrow", json!(["tomorrow", "2027-03-02", []])),
    ];
    for (text, expected) in cases {
        assert_eq!(fields(&lodge.json(["task", "add", text]), ["title", "dueBy", "tags"]), expected, "{text}");
    }
    let raw = lodge.json(["task", "add", "--raw", "call tomorrow #phone p1"]);
    assert_eq!(fields(&raw, ["title", "dueBy", "tags", "urgency"]), json!(["call tomorrow #phone p1", null, [], 3]));
}

#[test]
fn bad_input_names_its_cause_and_stores_nothing() {
    let lodge = monday();
    assert!(lodge.fails(["task", "add", "  "]).contains("empty"));
    assert!(lodge.fails(["task", "add", &"x ".repeat(40_000)]).contains("64 KiB"));
    assert!(lodge.fails(["task", "add", "x", "--due", "soonish"]).contains("soonish"));
    assert_eq!(lodge.run(["task", "add"]).code, Some(2));
    assert_eq!(lodge.json(["task", "list", "--all"]), json!([]));
}

#[test]
fn several_findings_change_together_or_not_at_all() {
    let lodge = monday();
    ["one", "two", "three"].iter().for_each(|title| drop(lodge.ok(["task", "add", title])));
    assert_snapshot!(lodge.fails(["task", "done", "1", "9"]), @r"
    Error: There is no finding 9.
    Hint: `lodge task list --all` shows them all.
    ");
    assert_eq!(column(&lodge.json(["task", "done", "1", "3"]), "status"), json!(["done", "done"]));
    assert_eq!(column(&lodge.json(["task", "list"]), "id"), json!([2]));
    assert_eq!(lodge.ok(["task", "done", "1"]).trim(), "Already done: #1 one");
    assert_eq!(column(&lodge.json(["undo"])["findings"], "status"), json!(["open", "open"]));
}

#[test]
fn undo_walks_back_through_the_owners_actions_and_no_number_is_reused() {
    let lodge = monday();
    lodge.ok(["task", "add", "paint the gate friday"]);
    lodge.ok(["task", "edit", "1", "paint the fence saturday p1"]);
    lodge.ok(["task", "start", "1"]);
    let state = || fields(&lodge.json(["task", "show", "1"]), ["title", "dueBy", "urgency", "status"]);
    lodge.ok(["undo"]);
    assert_eq!(state(), json!(["paint the fence", "2027-03-06", 5, "open"]));
    lodge.ok(["undo"]);
    assert_eq!(state(), json!(["paint the gate", "2027-03-05", 3, "open"]));
    lodge.ok(["undo"]);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    assert!(lodge.fails(["undo"]).contains("nothing to undo"));
    assert_eq!(lodge.json(["task", "add", "next"])["id"], 2);
}

#[test]
fn a_snooze_hides_a_finding_until_its_time_with_nothing_running() {
    let lodge = monday();
    lodge.ok(["task", "add", "renew the pass"]);
    let snoozed = lodge.json(["task", "snooze", "1", "--until", "friday"]);
    assert_eq!(fields(&snoozed, ["status", "snoozedUntil"]), json!(["snoozed", "2027-03-05"]));
    assert_eq!(lodge.json(["hub", "priority"]), json!([]));
    assert_eq!(column(&lodge.json(["task", "list", "--status", "snoozed"]), "id"), json!([1]));
    assert!(lodge.fails(["task", "snooze", "1", "--until", "yesterday"]).contains("not in the future"));

    lodge.at("2027-03-05T00:00:00+01:00");
    assert_eq!(column(&lodge.json(["hub", "priority"]), "status"), json!(["open"]));
    assert_eq!(lodge.json(["task", "list", "--status", "snoozed"]), json!([]));
    lodge.ok(["task", "done", "1"]);
    assert!(lodge.fails(["task", "snooze", "1"]).contains("lodge task reopen 1"));
}

#[test]
fn a_start_date_hides_a_task_until_then() {
    let lodge = monday();
    let task = lodge.json(["task", "add", "file the return starting march 10 by march 20"]);
    assert_eq!(fields(&task, ["title", "startAt", "dueBy"]), json!(["file the return", "2027-03-10", "2027-03-20"]));
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    assert_eq!(column(&lodge.json(["task", "list", "is:later"]), "id"), json!([1]));
    assert_eq!(column(&lodge.at("2027-03-10T00:00:00+01:00").json(["hub", "priority"]), "id"), json!([1]));
}

#[test]
fn blockers_rise_what_they_block_sinks_and_cycles_are_refused() {
    let lodge = monday();
    lodge.ok(["task", "add", "plain"]);
    lodge.ok(["task", "add", "buy paint"]);
    lodge.ok(["task", "add", "paint today p1", "--blocked-by", "2"]);
    lodge.ok(["task", "add", "hang pictures", "--blocked-by", "3"]);
    let order = || column(&lodge.json(["hub", "priority"]), "id");
    assert_eq!(order(), json!([2, 1, 3, 4]));
    assert!(lodge.fails(["task", "edit", "2", "--blocked-by", "4"]).contains("cycle"));
    assert!(lodge.fails(["task", "edit", "2", "--blocked-by", "2"]).contains("cycle"));
    assert!(lodge.ok(["task", "done", "2"]).contains("Now unblocked: #3 paint"));
    assert_eq!(order(), json!([3, 1, 4]));
    lodge.ok(["undo"]);
    assert_eq!(order(), json!([2, 1, 3, 4]));
}

#[test]
fn subtasks_take_their_parents_privacy_and_close_with_it() {
    let lodge = monday();
    lodge.ok(["task", "add", "move house #private +home"]);
    let subtask = lodge.json(["task", "add", "book a van", "--parent", "1"]);
    assert_eq!(fields(&subtask, ["parent", "domain", "private"]), json!([1, "home", true]));
    assert!(lodge.fails(["task", "edit", "1", "--parent", "2"]).contains("cycle"));
    assert!(lodge.ok(["task", "done", "1"]).contains("Closed 1 subtask with it."));
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    lodge.ok(["undo"]);
    assert_eq!(column(&lodge.json(["task", "list"]), "id"), json!([1, 2]));
}

#[test]
fn reopening_a_parent_brings_back_only_the_subtasks_that_closed_with_it() {
    let lodge = monday();
    lodge.ok(["task", "add", "move house"]);
    for (title, parent) in [("van", "1"), ("deposit", "2"), ("boxes", "1")] {
        lodge.ok(["task", "add", title, "--parent", parent]);
    }
    lodge.ok(["task", "done", "4"]);
    for (close, reopen) in [("done", "reopen"), ("drop", "start")] {
        lodge.ok(["task", close, "1"]);
        assert!(lodge.ok(["task", reopen, "1"]).contains("Reopened 2 subtasks with it."));
        assert_eq!(column(&lodge.json(["task", "list"]), "id"), json!([1, 2, 3]));
    }
    lodge.ok(["undo"]);
    assert_eq!(lodge.json(["task", "list"]), json!([]));
}

#[test]
fn a_doubtful_reading_is_pointed_out_and_can_be_taken_back() {
    let lodge = monday();
    let cases = [
        ("renew Adobe monthly", "monthly"),
        ("read 12 books in 12 months", "in 12 months"),
        ("hear Blue Monday", "Monday"),
    ];
    for (id, (text, words)) in (1..).zip(cases) {
        let card = lodge.ok(["task", "add", text]);
        assert!(
            card.contains(&format!("\"{words}\" was read as")) && card.contains(&format!("as-typed {id}")),
            "{card}"
        );
        let kept = lodge.json(["task", "as-typed", &id.to_string()]);
        assert_eq!(fields(&kept, ["title", "dueBy", "repeat"]), json!([text, null, null]));
    }
    for text in ["call mom friday", "call Ann on Friday", "stretch in 2 hours", "pay rent every month"] {
        assert!(!lodge.ok(["task", "add", text]).contains("was read as"), "{text}");
    }
}

#[test]
fn the_lines_under_a_private_line_are_private_once_split() {
    let list = "Therapy #private\n- write\n- call\nShop\n- pills +health\n  - dose\n- milk";
    let private = json!([true, true, true, false, true, true, false]);
    let lodge = monday();
    lodge.ok(["task", "add", list]);
    assert_eq!(column(&lodge.json(["task", "split", "1"]), "private"), private);
    assert_eq!(column(&lodge.json(["task", "add", "--split", list]), "private"), private);
    let ranked = "1. doctor #private\n- ask\n2. milk\nTherapy #private\nQuestions:\n- pills\nShop:\n- eggs";
    assert_eq!(
        column(&lodge.json(["task", "add", "--split", ranked]), "private"),
        json!([true, true, false, true, true, true])
    );
}

#[test]
fn an_empty_list_tells_of_what_is_snoozed() {
    let lodge = monday();
    lodge.ok(["task", "add", "send the form"]);
    lodge.ok(["task", "snooze", "1", "--until", "1h"]);
    for command in ["today", "task list", "hub priority"] {
        assert!(lodge.ok(command.split(' ')).contains("is:later shows 1 finding to come"), "{command}");
    }
}

#[test]
fn a_list_splits_however_its_lines_end() {
    for ending in ["\n", "\r\n", "\r"] {
        let added = monday().run_with_input(["task", "add", "--split", "-", "--json"], ["- one", "- two"].join(ending));
        assert_eq!(column(&added.json(), "title"), json!(["one", "two"]));
    }
}

#[test]
fn a_private_domain_is_private_in_any_case_of_any_letter() {
    let lodge = monday();
    lodge.ok(["config", "set", "privacy.domains", "ärzte"]);
    assert_eq!(lodge.json(["task", "add", "call +Ärzte.zahn"])["private"], true);
}

#[test]
fn a_likely_duplicate_is_pointed_out_and_kept() {
    let lodge = monday();
    lodge.ok(["task", "add", "call the dentist"]);
    lodge.ok(["task", "add", "pay invoice 2041"]);
    for (text, twin) in [
        ("Call dentist!", json!(1)),
        ("call the dentsit", json!(3)),
        ("pay invoice 2042", json!(null)),
        ("call the vet", json!(null)),
    ] {
        assert_eq!(lodge.json(["task", "add", text])["possibleDuplicate"], twin, "{text}");
    }
    assert_eq!(lodge.json(["task", "list"]).as_array().unwrap().len(), 6);
}

#[test]
fn an_idea_stays_out_of_the_ranking_until_it_is_promoted() {
    let lodge = monday();
    lodge.ok(["idea", "a boat by summer"]);
    assert_eq!(lodge.json(["hub", "priority"]), json!([]));
    assert_eq!(column(&lodge.json(["idea"]), "title"), json!(["a boat by summer"]));
    lodge.ok(["idea", "promote", "1"]);
    assert_eq!(column(&lodge.json(["hub", "priority"]), "id"), json!([1]));
}

#[test]
fn a_list_splits_into_tasks_that_each_have_their_own_date() {
    let lodge = monday();
    lodge.run_with_input(["task", "add", "-"], "Some jobs:\r\n1. mow the lawn p2\r\n\r\n- [ ] bins tomorrow\r\n").ok();
    let split = lodge.json(["task", "split", "1"]);
    assert_eq!(
        json!([column(&split, "title"), column(&split, "dueBy")]),
        json!([["mow the lawn", "bins"], [null, "2027-03-02"]])
    );
    assert_eq!(column(&lodge.json(["task", "list"]), "id"), json!([2, 3]));
}

#[test]
fn text_cannot_steer_the_terminal() {
    let lodge = monday();
    let title = "clear \u{1b}[2J screen";
    let printed = lodge.ok(["task", "add", title])
        + &lodge.ok(["task", "list"])
        + &lodge.ok(["today"])
        + &lodge.ok(["hub", "priority"]);
    assert!(!printed.contains('\u{1b}'));
    for steering in ['\u{9b}', '\u{202e}'] {
        assert!(!lodge.ok(["task", "add", &format!("a{steering}b")]).contains(steering));
    }
    assert_eq!(lodge.json(["task", "show", "1"])["title"], title);
}

#[test]
fn writers_racing_on_a_new_home_each_get_their_own_number() {
    let lodge = TestLodge::new();
    let start = |n: usize| {
        lodge.command(["task", "add", &format!("task {n}")]).stdout(std::process::Stdio::null()).spawn().unwrap()
    };
    let writers: Vec<_> = (0..16).map(start).collect();
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    assert_eq!(column(&lodge.json(["task", "list"]), "id"), json!((1..=16).collect::<Vec<_>>()));
}

#[test]
fn a_database_from_a_newer_release_is_refused_untouched() {
    let lodge = monday();
    lodge.ok(["task", "add", "one"]);
    let path = lodge.home().join("lodge.db");
    rusqlite::Connection::open(&path).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = std::fs::read(&path).unwrap();
    assert!(lodge.fails(["task", "add", "two"]).contains("newer Lodge"));
    assert!(std::fs::read(&path).unwrap() == before);
}

#[test]
fn a_time_alone_keeps_the_day_and_a_day_alone_keeps_the_time() {
    let lodge = monday();
    lodge.ok(["task", "add", "dentist friday 3pm"]);
    for (text, due) in [("4pm", "05T16:00"), ("thursday", "04T16:00"), ("in 2 hours", "01T11:00"), ("8am", "02T08:00")]
    {
        let edited = lodge.json(["task", "edit", "1", text]);
        assert_eq!(fields(&edited, ["dueBy", "fixed"]), json!([format!("2027-03-{due}:00+01:00"), true]), "{text}");
    }
    assert_eq!(lodge.json(["task", "edit", "1", "today"])["dueBy"], "2027-03-01");
}

#[test]
fn subtasks_become_private_with_their_parent() {
    let lodge = monday();
    lodge.ok(["task", "add", "clinic"]);
    lodge.ok(["task", "add", "pills", "--parent", "1"]);
    lodge.ok(["task", "add", "refill", "--parent", "2"]);
    for label in ["+medical", "#Private/mind"] {
        lodge.ok(["task", "edit", "1", label]);
        assert_eq!(column(&lodge.json(["task", "list"]), "private"), json!([true, true, true]));
        lodge.ok(["undo"]);
    }
}

#[test]
fn undoing_a_capture_leaves_a_task_that_has_been_finished_since() {
    let lodge = monday();
    let mut reported = lodge.json(["task", "add", "one"]);
    reported["status"] = "done".into();
    lodge.run_with_input(["task", "ingest"], reported.to_string()).ok();
    assert!(lodge.ok(["undo"]).starts_with("It is too late to undo"));
    assert_eq!(lodge.json(["task", "show", "1"])["status"], "done");
}

#[test]
fn splitting_a_list_keeps_what_was_said_of_it_and_what_hangs_on_it() {
    let lodge = monday();
    lodge.ok([
        "task",
        "add",
        "Work +work p2:\n- call Robin re:\n- [x] eggs today",
        "--due",
        "friday",
        "--tag",
        "t",
        "--note",
        "mine",
    ]);
    let items = lodge.json(["task", "split", "1"]);
    let facts = |item| fields(item, ["title", "status", "domain", "urgency", "dueBy", "tags", "parent"]);
    assert_eq!(facts(&items[0]), json!(["call Robin re:", "open", "work", 4, "2027-03-05", ["t"], 1]));
    assert_eq!(facts(&items[1]), json!(["eggs", "done", "work", 4, "2027-03-01", ["t"], 1]));
    assert!(lodge.fails(["task", "split", "1"]).contains("split already"));
}

#[test]
fn a_number_that_begins_an_edits_text_is_no_finding() {
    let lodge = monday();
    ["a", "b", "c"].iter().for_each(|title| drop(lodge.ok(["task", "add", title])));
    assert_eq!(lodge.json(["task", "edit", "1", "3", "pm"])["dueBy"], "2027-03-01T15:00:00+01:00");
    assert!(lodge.run(["task", "edit", "1", "2", "eggs"]).stderr.contains("the same title"));
    assert_eq!(lodge.json(["task", "edit", "1", "3", "friday"]).as_array().unwrap().len(), 2);
}

#[test]
fn no_picture_page_or_plan_takes_the_place_of_another_file() {
    let lodge = monday();
    lodge.ok(["task", "add", "a"]);
    lodge.write("thesis.md", "my thesis");
    for command in ["calendar plan --export-ics", "medical report --to", "stats --png"] {
        lodge.fails(command.split(' ').chain(["thesis.md"]));
        assert_eq!(lodge.read("thesis.md"), "my thesis");
        let own = command.replace(' ', "");
        [0; 2].iter().for_each(|_| drop(lodge.ok(command.split(' ').chain([own.as_str()]))));
    }
}
