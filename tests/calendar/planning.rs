//! What a plan holds, and the warnings that it raises.

use serde_json::{Value, json};

use super::*;

fn dry_run(lodge: &TestLodge, more: &[&str]) -> Vec<String> {
    brief(&lodge.json([&["calendar", "plan", "--dry-run"], more].concat()))
}

#[test]
fn the_week_reads_well_in_the_terminal() {
    let lodge = with_tasks(&[
        "write the report p1 ~3h by tomorrow",
        "call the bank tomorrow 14:00 ~15m",
        "paint the hall ~80h",
    ]);
    lodge.write("work.ics", ics(&[("Standup", "01T0900", "01T0930")]));
    insta::assert_snapshot!(lodge.ok(["calendar", "plan", "--freebusy", "work.ics"]), @r"
    Approval 1: Write the plan to calendar.ics
    Mon 1 Mar to Sun 7 Mar · 3 blocks, 3h15

    Mon 1 Mar      08 ····░░████████·████····················· 18 · 3h
      09:00–09:30  Standup
      09:30–11:30  #1 write the report
      11:45–12:45  #1 write the report

    Tue 2 Mar      08 ························█··············· 18 · 15m
      14:00–14:15  #2 call the bank

    Left out
      #3 paint the hall — no room left in these days

    Changes: 3 blocks to add
    Expires Mon 8 Mar 08:00

    Decide with `lodge approve 1`, `lodge adjust 1 TEXT` or `lodge reject 1`.
    ");
    assert!(!lodge.home().join("calendar.ics").exists());
}

#[test]
fn hours_buffers_limits_starts_and_links_are_kept() {
    let lodge = with_tasks(&[
        "first p1 ~1h",
        "second p2 ~1h",
        "third p3 ~1h",
        "mow +home ~1h",
        "later p1 ~30m",
        "parent",
        "child p4 ~30m",
        "asked",
    ]);
    lodge.config("[calendar]\nbuffer = \"10m\"\ndaily_limit = \"2h30\"\nweekdays.tue = \"13:00-17:00\"\ndomains.home = { hours = \"10:00-12:00\", days = \"sat\" }");
    for edit in [
        ["1", "--blocked-by", "2"],
        ["5", "--start", "thursday"],
        ["7", "--parent", "6"],
        ["8", "--waiting-on", "the bank"],
    ] {
        lodge.ok([&["task", "edit"], &edit[..]].concat());
    }
    let planned = [
        "2: 01 09:00-10:00",
        "3: 01 10:15-11:15",
        "7: 01 11:30-12:00",
        "1: 02 13:00-14:00",
        "5: 04 09:00-09:30",
        "4: 06 10:00-11:00",
        "6: has-subtasks",
        "8: waiting",
    ];
    assert_eq!(dry_run(&lodge, &[]), planned);
}

#[test]
fn a_fixed_time_is_kept_out_of_hours_and_never_doubled() {
    let lodge = with_tasks(&["dinner today 19:00 ~1h", "dentist today 9:30 ~1h", "write ~1h"]);
    lodge.write("work.ics", ics(&[("Dentist", "01T0930", "01T1000")]));
    assert_eq!(
        dry_run(&lodge, &["--freebusy", "work.ics"]),
        ["3: 01 10:30-11:30", "1: 01 19:00-20:00", "2: fixed-time-taken"]
    );
}

fn finding(id: &str, more: Value) -> Value {
    let mut finding = json!({"id": id, "domain": "work", "title": format!("Do {id}"), "kind": "action", "urgency": 1, "severity": 1,
        "evidence": [], "tags": [], "status": "open", "surfacedAt": "2027-02-01T00:00:00.000Z"});
    finding.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    finding
}

#[test]
fn a_given_list_is_planned_in_its_order_under_its_ids() {
    let lodge = with_tasks(&["of the hub"]);
    let list = [
        finding("b", json!({"estDurationMin": -5})),
        finding("a", json!({"urgency": 5, "estDurationMin": 60})),
        finding("tight", json!({"dueBy": "2027-03-01T08:30:00Z"})),
        finding("hopeless", json!({"dueBy": "2027-03-01T08:15:00Z"})),
        finding("overdue", json!({"dueBy": "2027-02-01T08:15:00Z"})),
        finding("huge", json!({"estDurationMin": 9_000_000_000_000_i64})),
        finding("over", json!({"status": "done"})),
    ];
    lodge.write("list.json", json!(list).to_string());
    let planned = [
        "tight: 01 09:00-09:30",
        "b: 01 09:30-10:00",
        "a: 01 10:00-11:00",
        "overdue: 01 11:00-11:30",
        "hopeless: no-free-slot-before-dueBy",
        "huge: does-not-fit",
        "over: closed",
    ];
    assert_eq!(dry_run(&lodge, &["--findings", "list.json"]), planned);
    lodge.write("own.json", lodge.json(["hub", "priority"]).to_string());
    assert_eq!(dry_run(&lodge, &["--findings", "own.json"]), ["1: 01 09:00-09:30"]);
    lodge.write("twice.json", json!([list[0], list[0]]).to_string());
    assert!(lodge.fails(["calendar", "plan", "--findings", "twice.json"]).contains("same id"));
    lodge.write("other.json", json!([finding("a", json!({"dueDate": "2027-03-02"}))]).to_string());
    assert!(lodge.fails(["calendar", "plan", "--findings", "other.json"]).contains("Name it dueBy"));
    lodge.write("wrapped.json", json!({"findings": list}).to_string());
    assert!(lodge.fails(["calendar", "plan", "--findings", "wrapped.json"]).contains("inside another object"));

    let piped = lodge.run_with_input(["calendar", "plan", "--findings", "-"], json!([list[0], list[1]]).to_string());
    assert!(piped.ok().contains("Approval 1"));
    lodge.ok(["adjust", "1", "leave out #b"]);
    lodge.ok(["approve", "2"]);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 Do a"]);
}

#[test]
fn an_export_has_stable_ids_and_safe_titles_and_replaces_no_calendar() {
    let lodge = with_tasks(&["biopsy results +medical", "write"]);
    let export = || {
        lodge.json(["calendar", "plan", "--export-ics", "out.ics"])["approval"]
            .is_null()
            .then(|| lodge.read("out.ics"))
            .unwrap()
    };
    let first = export();
    assert!(first == export() && first.contains("SUMMARY:Private item 1\r\n") && !first.contains("biopsy"));
    assert_eq!(lodge.json(["list-approvals"]), json!([]));
    // Once imported elsewhere, the blocks are not in their own way.
    assert_eq!(dry_run(&lodge, &["--freebusy", "out.ics"]), dry_run(&lodge, &[]));
    let own = ics(&[("Standup", "01T0900", "01T0930")]);
    lodge.write("own.ics", &own);
    assert!(
        lodge.fails(["calendar", "plan", "--export-ics", "own.ics"]).contains("left as it is")
            && lodge.read("own.ics") == own
    );
    let to_do = own.replace("VEVENT", "VTODO");
    for (content, flags) in [(&*to_do, &[][..]), ("[]", &["--freebusy", "own"]), ("[]", &["--findings", "own"])] {
        lodge.write("own", content);
        assert!(lodge.fails([&["calendar", "plan", "--export-ics", "own"], flags].concat()).contains("left as it is"));
        assert_eq!(lodge.read("own"), content);
    }
}

#[test]
#[ignore = "needs Python's icalendar"]
fn another_parser_reads_the_export() {
    let lodge = with_tasks(&["long ~5h"]);
    lodge.ok(["task", "add", "--raw", &format!("a, b; c\\n \"d\" {}\nEND:VEVENT", "日本語🙂".repeat(20))]);
    let plan = lodge.json(["calendar", "plan", "--export-ics", "out.ics"]);
    let seconds =
        |time: &Value| chrono::DateTime::parse_from_rfc3339(time.as_str().unwrap()).unwrap().timestamp() as f64;
    let blocks = plan["scheduled"].as_array().unwrap().iter();
    let expected: Value = blocks
        .map(|block| json!([block["uid"], block["calendarTitle"], seconds(&block["start"]), seconds(&block["end"])]))
        .collect();
    assert_eq!(python(&lodge, "read_export.py", &["out.ics"]), expected);
    assert!(
        expected.as_array().unwrap().len() == 4 && lodge.read("out.ics").split("\r\n").all(|line| line.len() <= 75)
    );
}

fn risks(lodge: &TestLodge) -> Vec<Value> {
    lodge
        .json(["task", "list"])
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["kind"] == "risk")
        .cloned()
        .collect()
}

#[test]
fn a_deadline_that_cannot_be_met_is_one_risk_for_as_long_as_that_lasts() {
    let lodge = with_tasks(&["thesis ~100h by march 12 #private"]);
    lodge.ok(["calendar", "plan", "--dry-run"]);
    lodge.ok(["jobs", "run", "deadline-check"]);
    assert_eq!(risks(&lodge), [Value::Null; 0]);
    (0..2).for_each(|_| assert_eq!(brief(&lodge.json(["calendar", "plan"])), ["1: no-free-slot-before-dueBy"]));
    let raised = risks(&lodge);
    assert_eq!(
        (raised.len(), &raised[0]["title"], &raised[0]["private"]),
        (1, &json!("Deadline at risk: thesis"), &json!(true))
    );

    let estimate = |length: &str| {
        lodge.ok(["task", "edit", "1", length]);
        lodge.ok(["jobs", "run", "deadline-check"]);
        risks(&lodge).iter().map(|risk| risk["id"].as_i64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!([estimate("~10h"), estimate("~90h")], [vec![], vec![2]]);
    lodge.ok(["task", "drop", "2"]);
    assert_eq!(estimate("~95h"), [0; 0]);
    lodge.ok(["task", "edit", "1", "by march 11"]);
    assert_eq!(estimate("~95h"), [3]);
    lodge.ok(["task", "done", "1"]);
    assert_eq!(risks(&lodge), [Value::Null; 0]);
}

fn ingest_too_many(lodge: &TestLodge, domain: &str) {
    let urgent = |number| {
        json!({"id": format!("k{number}"), "domain": domain, "title": format!("job {number}"), "kind": "action",
            "urgency": 5, "severity": 5, "evidence": [], "tags": [], "status": "open"})
    };
    lodge.write("many.json", (0..2_500).map(urgent).collect::<Value>().to_string());
    lodge.ok(["task", "ingest", "many.json"]);
}

#[test]
fn tasks_that_cannot_use_the_free_time_crowd_nothing_out_of_it() {
    let lodge = with_tasks(&["real work +work p4"]);
    lodge.config("[calendar.domains]\nwork = { hours = '09:00-17:00' }\n'work.evening' = { hours = '19:00-20:00' }");
    ingest_too_many(&lodge, "work.evening");
    assert!(dry_run(&lodge, &[])[0].starts_with("1: 01"));

    lodge.config("");
    let many: Vec<String> = (2..2_502).map(|id| id.to_string()).collect();
    lodge.ok(["task", "snooze", "--until", "friday"]
        .into_iter()
        .chain(many.iter().map(String::as_str))
        .collect::<Vec<_>>());
    assert!(dry_run(&lodge, &[])[0].starts_with("1: 01"));

    lodge.ok(["task", "snooze", "1", "--until", "wednesday"]);
    assert!(dry_run(&lodge, &[])[0].starts_with("1: 03"));
}

#[test]
fn a_list_too_long_to_weigh_keeps_its_deadlines_links_hours_and_wishes() {
    let lodge = with_tasks(&[
        "deadline p4 by friday",
        "call the bank tomorrow 19:00 ~15m p4",
        "mow +home p4",
        "wished p4",
        "parent p4",
        "never p4",
    ]);
    lodge.ok(["task", "pin", "5"]);
    lodge.ok(["task", "add", "subtask p4", "--parent", "5"]);
    lodge.ok(["config", "set", "calendar.domains.home.hours", "20:00-21:00"]);
    ingest_too_many(&lodge, "work");

    let plan = dry_run(&lodge, &["--adjust", "4 first"]);
    let of = |id: u32| plan.iter().find_map(|line| line.strip_prefix(&format!("{id}: "))).unwrap();
    for id in [1, 2, 3, 4, 7] {
        assert!(of(id).starts_with('0'), "#{id}: {}", of(id));
    }
    assert_eq!((of(6), of(2507), plan.len()), ("does-not-fit", "does-not-fit", 2507));
}
