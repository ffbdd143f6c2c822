//! `export`: moving out, and back in.

use lodge::clock::{Clock, Timestamp, When};
use lodge::config::Home;
use lodge::dates;
use lodge::model::{Actor, Details, Finding, FindingId, Kind, Note, Reminder, Status};
use lodge::ops::App;
use lodge::store::findings;
use lodge::store::history::{self, Entry};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::import::{all, fields, lodge};
use crate::ingest::counts;
use crate::support::TestLodge;

fn open(lodge: &TestLodge) -> App {
    App::open(Home::at(lodge.home()), Clock { fixed: Timestamp::parse("2027-03-01T08:00:00Z") }).unwrap()
}

/// A finding with a chance of every field. It names them all, so that a new one cannot be forgotten here.
fn arbitrary(number: i64, runner: &mut TestRunner, app: &App) -> Finding {
    let mut draw = || any::<(u32, Vec<char>)>().new_tree(runner).unwrap().current();
    let draws: Vec<(u32, Vec<char>)> = (0..32).map(|_| draw()).collect();
    let int = |n: usize| draws[n].0;
    let text = |n: usize| format!(" x{}", String::from_iter(&draws[n].1));
    let yes = |n: usize| int(n) % 2 == 0;
    let time = |n: usize| Timestamp(i64::from(int(n)) * 997);
    let when = |n: usize| if int(n) % 3 == 0 { When::Day(time(n).utc().date_naive()) } else { When::At(time(n)) };
    let earlier = |n: usize| (number > 1 && yes(n)).then(|| FindingId(i64::from(int(n) / 2) % (number - 1) + 1));
    let repeats = ["every month", "every! 10 days", "every last friday at 9 until June"];
    let details = Details {
        series: Some("first".into()),
        fixed: yes(0),
        start: yes(1).then(|| when(1)),
        snoozed_until: Some(when(2)),
        snoozes: int(3),
        pinned: yes(4),
        idea: yes(5),
        untrusted: yes(6),
        waiting_on: yes(7).then(|| text(7)),
        parent: earlier(8),
        blocked_by: earlier(9).into_iter().chain(earlier(10)).collect(),
        notes: yes(11).then(|| Note { at: time(11), text: text(11) }).into_iter().collect(),
        reminders: vec![Reminder::At(when(12)), Reminder::Before(int(12) % 999)],
        nag: yes(13).then(|| int(13) % 999),
        repeat: repeats
            .get(int(14) as usize % 5)
            .map(|words| dates::parse_repeat(words, None, &app.dates()).unwrap().0),
        occurrence: yes(15).then(|| when(15)),
        missed: int(16),
        safe_title: yes(17).then(|| text(17)),
        original: yes(18).then(|| text(18)),
        promotes_to: yes(19).then(|| text(19)),
        edited: yes(20).then(|| "due".to_owned()).into_iter().collect(),
    };
    Finding {
        id: FindingId::default(),
        key: yes(21).then(|| format!("{number}{}", text(21))),
        domain: if yes(22) { "health".into() } else { text(22) },
        title: text(23),
        kind: [Kind::Action, Kind::Watch, Kind::Risk, Kind::Question][int(23) as usize % 4],
        status: [Status::Open, Status::InProgress, Status::Snoozed, Status::Done, Status::Dropped]
            [int(24) as usize % 5],
        urgency: (int(25) % 5) as u8 + 1,
        severity: (int(26) % 5) as u8 + 1,
        tags: vec![text(25), "snooze-until:2027-01-01".into()],
        evidence: vec![text(26), String::new()],
        surfaced_at: time(27),
        due: yes(28).then(|| when(28)),
        estimate: yes(29).then(|| i64::from(int(29)) - 9),
        closed_at: Some(time(30)),
        reminded_through: app.now(),
        details,
    }
}

fn stored(lodge: &TestLodge) -> Vec<(Finding, Vec<Entry>)> {
    let app = open(lodge);
    let all = findings::select(&app.store, "ORDER BY id", []).unwrap();
    all.into_iter().map(|finding| (finding.clone(), history::of(&app.store, finding.id).unwrap())).collect()
}

#[test]
fn json_imports_again_without_loss() {
    let (here, there, mut runner) = (lodge(), lodge(), TestRunner::deterministic());
    let app = open(&here);
    app.change(&Actor::Cli, |journal| {
        for number in 1..=150 {
            let added = journal.add(arbitrary(number, &mut runner, &app), "added")?;
            let changed = Finding { id: added.id, key: added.key.clone(), ..arbitrary(number, &mut runner, &app) };
            journal.save(&added, changed, "edited", Some("a note"))?;
        }
        Ok(())
    })
    .unwrap();
    there.write("all.json", here.run(["export"]).stdout);
    assert_eq!(there.json(["import", "lodge", "all.json"]), counts(150, 0, 0));
    for (theirs, ours) in stored(&there).into_iter().zip(stored(&here)) {
        assert_eq!(theirs, ours);
    }
    assert_eq!(there.json(["task", "ingest", "all.json"]), counts(0, 0, 150));
}

/// A home with something of everything.
fn lived_in() -> TestLodge {
    let lodge = lodge();
    for text in [
        "=SUM(A1); *paint* the hall, twice +home #diy p1 by friday",
        "bins every tuesday at 7",
        "refill the pills +health",
    ] {
        lodge.ok(["task", "add", text]);
    }
    lodge.ok(["task", "edit", "1", "--blocked-by", "2", "--note", "white,\nnot cream"]);
    lodge.ok(["task", "edit", "3", "--parent", "1"]);
    lodge
}

#[test]
fn a_used_home_gets_other_numbers_and_later_changes() {
    let (here, there) = (lived_in(), lodge());
    there.ok(["task", "add", "made in the same second"]);
    let import = || there.run_with_input(["import", "lodge", "-", "--json"], here.run(["export"]).stdout).json();
    assert_eq!(import(), counts(3, 0, 0));
    let links: Vec<Value> = all(&there).iter().map(|finding| fields(finding, "parent blockedBy")).collect();
    assert_eq!(json!(links), json!([[null, null], [null, [3]], [null, null], [2, null]]));
    assert_eq!(there.json(["export"])[1]["history"][1]["changes"]["blockedBy"], json!([null, [3]]));
    assert_eq!(import(), counts(0, 0, 3));

    here.ok(["task", "edit", "1", "--title", "paint the stairs"]);
    there.ok(["task", "done", "4"]);
    assert_eq!(import(), counts(0, 1, 2));
    assert_eq!([&all(&there)[1]["title"], &all(&there)[3]["status"]], ["paint the stairs", "done"]);
}

#[test]
fn other_formats_keep_text_as_text() {
    let lodge = lived_in();
    let export = |format| lodge.ok(["export", "--format", format]).replace("\r\n", "\n");
    insta::assert_snapshot!(export("csv"), @r#"
    id,title,status,domain,kind,urgency,severity,tags,dueBy,startAt,snoozedUntil,repeat,estDurationMin,surfacedAt,closedAt,parent,blockedBy,waitingOn,notes,evidence,private,key
    1,"'=SUM(A1); *paint* the hall, twice","open","home","action",5,1,"diy","2027-03-05","","","","","2027-03-01T09:00:00+01:00","","",2,"","white,
    not cream","","false",""
    2,"bins","open","inbox","action",3,1,"","2027-03-02T07:00:00+01:00","","","every Tuesday at 07:00","","2027-03-01T09:00:00+01:00","","","","","","","false",""
    3,"refill the pills","open","health","action",3,1,"","","","","","","2027-03-01T09:00:00+01:00","",1,"","","","","true",""
    "#);
    insta::assert_snapshot!(export("markdown"), @r#"
    <!-- Exported from Lodge -->
    # Findings on 2027-03-01

    ## health

    - [ ] refill the pills (no. 3, subtask of 1)

    ## home

    - [ ] \=SUM(A1); \*paint\* the hall, twice (no. 1, p1, due 2027-03-05, blocked by 2, tags: diy)
      - 2027-03-01: white, not cream

    ## inbox

    - [ ] bins (no. 2, due 2027-03-02 07:00, every Tuesday at 07:00)
    "#);
    insta::assert_snapshot!(export("ics"), @r#"
    BEGIN:VCALENDAR
    VERSION:2.0
    PRODID:-//Lodge//Lodge//EN
    BEGIN:VTODO
    CREATED:20270301T080000Z
    DESCRIPTION:white\,\nnot cream
    DTSTAMP:20270301T080000Z
    DUE;VALUE=DATE:20270305
    PRIORITY:1
    STATUS:NEEDS-ACTION
    SUMMARY:=SUM(A1)\; *paint* the hall\, twice
    UID:1-1803888000000@lodge
    CATEGORIES:home,diy
    RELATED-TO;RELTYPE=DEPENDS-ON:2-1803888000000@lodge
    END:VTODO
    BEGIN:VTODO
    CREATED:20270301T080000Z
    DTSTAMP:20270301T080000Z
    DTSTART;TZID=Europe/Berlin:20270302T070000
    DUE;TZID=Europe/Berlin:20270302T070000
    PRIORITY:5
    RRULE:FREQ=WEEKLY;BYDAY=TU
    STATUS:NEEDS-ACTION
    SUMMARY:bins
    UID:2-1803888000000@lodge
    CATEGORIES:inbox
    END:VTODO
    BEGIN:VTODO
    CLASS:PRIVATE
    CREATED:20270301T080000Z
    DTSTAMP:20270301T080000Z
    PRIORITY:5
    STATUS:NEEDS-ACTION
    SUMMARY:Private item 3
    UID:3-1803888000000@lodge
    CATEGORIES:private
    RELATED-TO;RELTYPE=PARENT:1-1803888000000@lodge
    END:VTODO
    END:VCALENDAR
    "#);
}

#[test]
fn no_file_is_replaced_unasked() {
    let lodge = lived_in();
    for (name, beginning) in
        [("all.json", "[\n{"), ("all.CSV", "\u{feff}id,"), ("all.md", "<!--"), ("all.ics", "BEGIN")]
    {
        lodge.write(name, "my own words");
        assert!(lodge.fails(["export", "--to", name]).contains("--force"));
        assert_eq!(lodge.read(name), "my own words");
        lodge.ok(["export", "--to", name, "--force"]);
        assert!(lodge.fails(["export", "--to", name]).contains("--force"));
        assert!(lodge.read(name).starts_with(beginning));
    }
}

#[test]
fn a_health_export_replaces_no_file() {
    let lodge = lived_in();
    lodge.write("health.json", "my own words");
    assert!(lodge.fails(["medical", "export", "--to", "health.json"]).contains("is there already"));
    assert_eq!(lodge.read("health.json"), "my own words");
}

#[test]
fn a_note_in_the_vault_shows_no_private_title() {
    let lodge = lived_in();
    lodge.write("lodge/vault/note.md", "");
    lodge.ok(["export", "--to", "lodge/vault/note.md"]);
    let note = lodge.read("lodge/vault/note.md");
    assert!(note.contains("Private item 3") && !note.contains("pills") && !note.contains("health"), "{note}");
    assert!(lodge.fails(["export", "--to", "lodge/vault/all.json"]).contains("every finding in full"));
    assert!(!lodge.path("lodge/vault/all.json").exists());
}

#[test]
#[ignore = "needs Python's icalendar"]
fn an_independent_parser_reads_the_to_dos() {
    let lodge = lived_in();
    let title = "整理; a\\b, ".repeat(20) + "end";
    lodge.ok(["task", "add", "--raw", &title]);
    lodge.ok(["export", "--to", "all.ics"]);
    let script = "import icalendar, json
todos = icalendar.Calendar.from_ical(open('all.ics', 'rb').read()).walk('VTODO')
print(json.dumps([[t['SUMMARY'], t.errors, 'DUE' in t and t['DUE'].dt.isoformat(), t.get('RRULE', {}).get('BYDAY')] for t in todos]))";
    let output = lodge.program(std::env::var_os("LODGE_TEST_PYTHON").unwrap()).args(["-c", script]).output().unwrap();
    let expected = json!([
        ["=SUM(A1); *paint* the hall, twice", [], "2027-03-05", null],
        ["bins", [], "2027-03-02T07:00:00+01:00", ["TU"]],
        ["Private item 3", [], false, null],
        [title, [], false, null],
    ]);
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).ok(), Some(expected), "{output:?}");
}

#[test]
fn a_repeat_that_two_homes_finished_goes_on_once() {
    for has_other_numbers in [false, true] {
        let [there, here] = [TestLodge::new(), TestLodge::new()];
        let bring = || {
            here.write("a.json", there.ok(["export"]));
            here.ok(["import", "lodge", "a.json"]);
        };
        there.at("2027-03-01T09:00:00+01:00").ok(["task", "add", "stretch every day"]);
        here.at("2027-03-01T10:00:00+01:00");
        if has_other_numbers {
            here.ok(["task", "add", "other"]);
            here.ok(["task", "done", "1"]);
        }
        bring();
        here.ok(["task", "done", if has_other_numbers { "2" } else { "1" }]);
        there.at("2027-03-01T11:00:00+01:00").ok(["task", "done", "1"]);
        for _ in 0..2 {
            bring();
            assert_eq!(here.json(["task", "list"]).as_array().unwrap().len(), 1);
        }
    }
}
