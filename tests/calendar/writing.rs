//! Writing plans to a file, and planning again.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::*;

const THREE: [&str; 3] = ["one p1 ~1h", "two p2 ~1h", "three p3 ~1h"];
const OWN: &str = "lodge/calendar.ics";

#[test]
fn nothing_is_written_before_the_approval_and_nothing_twice_after_it() {
    let lodge = with_tasks(&THREE);
    assert_eq!([propose(&lodge), propose(&lodge)], ["1", "1"]);
    let pending = lodge.json(["list-approvals"]);
    assert_eq!(
        (&pending[0]["kind"], &pending[0]["summary"]),
        (&json!("calendar"), &json!("Write the plan to calendar.ics: 3 blocks to add"))
    );
    assert!(
        lodge.fails(["calendar", "apply"]).contains("not approved yet")
            && lodge.fails(["calendar", "apply", "1"]).contains("not approved yet")
    );
    lodge.ok(["reject", "1"]);
    assert!(lodge.fails(["calendar", "apply", "1"]).contains("rejected") && !lodge.path(OWN).exists());

    plan_and_approve(&lodge);
    let written = lodge.read(OWN);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 one", "01 10:00-11:00 two", "01 11:00-12:00 three"]);
    lodge.fails(["approve", "2"]);
    lodge.ok(["calendar", "apply", "2", "--out", "copy.ics"]);
    assert!(lodge.ok(["calendar", "plan"]).starts_with("The calendar is as planned."));
    assert_eq!([lodge.read(OWN), lodge.read("copy.ics")], [written.clone(), written]);
}

#[test]
fn the_owners_events_keep_every_byte() {
    let lodge = with_tasks(&THREE);
    let text = ics(&[("Caf#  \r\n\tfolded", "01T0900", "01T0930")]).replace("\r\n", "\n") + "\n";
    let own: Vec<u8> = text.bytes().map(|byte| if byte == b'#' { 0xe9 } else { byte }).collect();
    let path = lodge.write("shared.ics", &own);
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
    lodge.ok(["calendar", "add", "shared", "shared.ics", "--write"]);
    plan_and_approve(&lodge);
    assert_eq!((agenda(&lodge).len(), path.metadata().unwrap().permissions().mode() & 0o777), (4, 0o644));
    lodge.ok(["task", "done", "1", "2", "3"]);
    assert_eq!(std::fs::read(path).unwrap(), own);
}

#[test]
fn adjust_proposes_a_new_plan_or_says_that_it_does_not_understand() {
    let lodge = with_tasks(&THREE);
    propose(&lodge);
    assert!(lodge.fails(["adjust", "1", "make it nicer"]).contains("does not understand \"make it nicer\""));
    assert!(lodge.fails(["adjust", "1", "leave out 12"]).contains("no open task 12"));
    lodge.ok(["adjust", "1", "nothing on monday afternoon, not before 11"]);
    assert!(
        lodge
            .ok(["adjust", "2", "leave out 2"])
            .contains("As you asked: nothing on Mon 1 Mar after 12:00; nothing before 11:00; without #2")
    );
    assert!(lodge.fails(["approve", "1"]).contains("adjusted"));
    lodge.ok(["approve", "3"]);
    assert_eq!(agenda(&lodge), ["01 11:00-12:00 one", "02 11:00-12:00 three"]);
}

#[test]
fn it_asks_again_when_the_plan_no_longer_holds() {
    let lodge = with_tasks(&THREE);
    lodge.write("work.ics", ics(&[]));
    lodge.ok(["calendar", "add", "work", "work.ics"]);
    propose(&lodge);
    lodge.write("work.ics", ics(&[("Surprise", "01T1030", "01T1100")]));
    insta::assert_snapshot!(lodge.run(["approve", "1"]), @r"
    Error: Approval 1 is outdated, so nothing was written. The calendar has changed: something now lies where a block was planned.
    Hint: Approval 2 shows a new plan: see `lodge list-approvals`.
    [exit 1]
    ");
    lodge.ok(["task", "edit", "1", "#private"]);
    assert!(lodge.fails(["approve", "2"]).contains("private now"));
    lodge.ok(["task", "done", "3"]);
    assert!(lodge.fails(["approve", "3"]).contains("is closed"));
    assert!(
        lodge.at("2027-03-02T08:00:00+01:00").fails(["approve", "4"]).contains("has passed")
            && !lodge.path(OWN).exists()
    );
    lodge.write("work.ics", ics(&[("Elsewhere", "04T1030", "04T1100")]));
    lodge.ok(["approve", "5"]);
    assert_eq!(agenda(&lodge), ["02 09:00-10:00 Private item 1", "02 10:00-11:00 two", "04 10:30-11:00 Elsewhere"]);
}

#[test]
fn moved_blocks_stay_deleted_ones_stay_away_and_the_rest_moves_least() {
    let lodge = with_tasks(&[&THREE[..], &["four p4 ~1h"]].concat());
    plan_and_approve(&lodge);
    let edited = lodge
        .read(OWN)
        .replace("DTSTART:20270301T080000Z", "DTSTART:20270306T180000Z")
        .replace("DTEND:20270301T090000Z", "DTEND:20270306T183000Z");
    let edited = edited.replace("SUMMARY:three\r\n", "SUMMARY:three\r\nLOCATION:Library\r\n");
    let kept: String =
        edited.split_inclusive("END:VEVENT\r\n").filter(|event| !event.contains("SUMMARY:two")).collect();
    lodge.write(
        OWN,
        kept.replace("END:VCALENDAR\r\n", ics(&[("Meeting", "01T1100", "01T1130")]).split_once("EN\r\n").unwrap().1),
    );
    lodge.ok(["tick"]);
    let plan = lodge.json(["calendar", "plan"]);
    assert_eq!(brief(&plan), ["3: 01 09:00-10:00", "4: 01 12:00-13:00", "1: 06 19:00-19:30", "2: block-deleted"]);
    lodge.ok(["approve", "2"]);
    assert_eq!(
        agenda(&lodge),
        ["01 09:00-10:00 three", "01 11:00-11:30 Meeting", "01 12:00-13:00 four", "06 19:00-19:30 one"]
    );
    assert!(lodge.read(OWN).contains("LOCATION:Library"));
}

#[test]
fn a_finished_task_frees_only_what_is_still_to_come() {
    let lodge = with_tasks(&["long ~5h", "missed p4 ~30m"]);
    plan_and_approve(&lodge);
    lodge.at("2027-03-01T11:10:00+01:00");
    assert_eq!(lodge.json(["calendar", "plan"])["approval"], Value::Null);
    lodge.ok(["task", "done", "1"]);
    assert_eq!(agenda(&lodge), ["01 09:00-11:00 long", "01 14:30-15:00 missed"]);
    lodge.ok(["task", "edit", "2", "+health"]);
    plan_and_approve(lodge.at("2027-03-02T08:00:00+01:00"));
    assert_eq!(
        agenda(&lodge),
        ["01 09:00-11:00 long", "01 14:30-15:00 Private item 2", "02 09:00-09:30 Private item 2"]
    );
}

#[test]
fn a_calendar_file_that_was_thrown_away_starts_afresh() {
    let lodge = with_tasks(&THREE);
    plan_and_approve(&lodge);
    std::fs::remove_file(lodge.path(OWN)).unwrap();
    plan_and_approve(&lodge);
    assert_eq!((agenda(&lodge).len(), &lodge.json(["calendar", "plan"])["approval"]), (3, &Value::Null));
}

#[test]
fn a_purged_task_leaves_no_words_and_no_block() {
    let lodge = with_tasks(&["biopsy results +medical", "write"]);
    lodge.config("[privacy]\nshow_in = [\"calendar\"]");
    plan_and_approve(&lodge);
    assert!(lodge.read(OWN).contains("SUMMARY:biopsy results") && lodge.read(OWN).contains("CLASS:PRIVATE"));
    lodge.ok(["medical", "forget", "--yes"]);
    assert!(!String::from_utf8_lossy(&std::fs::read(lodge.home().join("lodge.db")).unwrap()).contains("biopsy"));
    lodge.ok(["tick"]);
    assert_eq!(agenda(&lodge), ["01 09:30-10:00 write"]);
}

#[test]
fn the_owners_file_is_not_free_for_being_missing_or_blank() {
    let lodge = with_tasks(&["one ~1h"]);
    lodge.fails(["calendar", "add", "mine", "no/such/folder.ics", "--write"]);
    lodge.ok(["calendar", "add", "mine", "mine.ics", "--write"]);
    plan_and_approve(&lodge);
    lodge.write("mine.ics", "");
    assert!(lodge.fails(["calendar", "busy"]).contains("may be busy"));
    std::fs::remove_file(lodge.path("mine.ics")).unwrap();
    assert!(lodge.fails(["calendar", "plan"]).contains("may be busy"));
    lodge.ok(["calendar", "add", "mine", "mine.ics", "--write"]);
    plan_and_approve(&lodge);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 one"]);
}

#[test]
fn a_block_that_was_copied_or_taken_to_another_calendar_keeps_its_time() {
    let lodge = with_tasks(&["one ~1h"]);
    plan_and_approve(&lodge);
    let written = lodge.read(OWN);
    lodge.ok(["task", "add", "two ~1h"]);
    lodge.write(OWN, ics(&[]));
    lodge.write("work.ics", &written);
    let plan = lodge.json(["calendar", "plan", "--dry-run", "--freebusy", "work.ics"]);
    assert_eq!(brief(&plan), ["1: 01 09:00-10:00", "2: 01 10:00-11:00"]);

    lodge.write(OWN, format!("{written}{}", written.replace("T09", "T10").replace("T08", "T09")));
    plan_and_approve(&lodge);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 one", "01 10:00-11:00 one", "01 11:00-12:00 two"]);
}

#[test]
fn a_block_after_the_days_to_plan_follows_its_tasks_dates() {
    for day in ["march 10", "march 31"] {
        let lodge = with_tasks(&["report ~1h", &format!("call {day} 14:00")]);
        lodge.ok(["calendar", "plan", "--days", "40", "--adjust", &format!("move 1 to {day}")]);
        lodge.ok(["approve", "1"]);
        assert_eq!(lodge.json(["calendar", "plan"])["approval"], Value::Null);
        lodge.ok(["task", "edit", "1", "by wednesday"]);
        lodge.ok(["task", "edit", "2", "tomorrow 15:00"]);
        plan_and_approve(&lodge);
        assert_eq!(agenda(&lodge), ["01 09:00-10:00 report", "02 15:00-15:30 call"]);
        assert_eq!(lodge.read(OWN).matches("BEGIN:VEVENT").count(), 2);
    }
}

#[test]
fn a_fixed_time_that_the_owner_shortens_is_not_made_up_for() {
    let lodge = with_tasks(&["workshop tomorrow 13:00 ~3h"]);
    plan_and_approve(&lodge);
    lodge.write(OWN, lodge.read(OWN).replace("DTEND:20270302T15", "DTEND:20270302T14"));
    assert_eq!(brief(&lodge.json(["calendar", "plan"])), ["1: 02 13:00-15:00"]);
}

#[test]
fn it_asks_again_when_a_task_has_other_dates() {
    let lodge = with_tasks(&["one ~1h"]);
    propose(&lodge);
    lodge.ok(["task", "edit", "1", "--start", "friday"]);
    assert!(lodge.fails(["approve", "1"]).contains("other dates"));
    lodge.ok(["approve", "2"]);
    assert_eq!(agenda(&lodge), ["05 09:00-10:00 one"]);
}

#[test]
fn planning_anyway_excuses_only_the_calendar_that_could_not_be_read() {
    let lodge = with_tasks(&["one ~1h"]);
    let set = |a: &str, b: &str| [lodge.write("a.ics", a), lodge.write("b.ics", b)];
    set("junk", &ics(&[]));
    lodge.ok(["calendar", "plan", "--anyway", "--freebusy", "a.ics", "--freebusy", "b.ics"]);
    set(&ics(&[]), "junk");
    assert!(lodge.fails(["approve", "1"]).contains("b.ics") && !lodge.path(OWN).exists());
    set("junk", &ics(&[]));
    lodge.ok(["calendar", "apply"]);
    assert_eq!(agenda(&lodge), ["01 09:00-10:00 one"]);
}

fn blocks_in(lodge: &TestLodge, file: &str) -> usize {
    lodge.read(file).matches("BEGIN:VEVENT").count()
}

#[test]
fn blocks_follow_the_target_once_that_is_approved_and_are_freed_wherever_they_are() {
    let lodge = with_tasks(&[&THREE[..], &["long p4 ~3h"]].concat());
    plan_and_approve(&lodge);
    lodge.write(OWN, lodge.read(OWN).replacen("DTSTART:20270301T080000Z", "DTSTART:20270301T070000Z", 1));
    lodge.ok(["calendar", "add", "work", "work.ics", "--write"]);
    lodge.ok(["task", "done", "3"]);
    lodge.ok(["task", "edit", "4", "~1h"]);
    assert_eq!(blocks_in(&lodge, OWN), 4);
    assert!(lodge.ok(["calendar", "plan"]).contains("2 blocks to add, 1 to remove, in place of those in calendar.ics"));
    lodge.ok(["tick"]);
    assert_eq!([blocks_in(&lodge, OWN), blocks_in(&lodge, "work.ics")], [4, 0]);
    plan_and_approve(&lodge);
    let week = ["01 08:00-10:00 one", "01 10:00-11:00 two", "01 12:00-13:00 long"];
    assert_eq!((agenda(&lodge), blocks_in(&lodge, OWN)), (week.map(String::from).into(), 1));

    lodge.ok(["config", "unset", "calendar.write_to"]);
    plan_and_approve(&lodge);
    assert_eq!((agenda(&lodge), blocks_in(&lodge, "work.ics")), (week.map(String::from).into(), 0));
    assert_eq!(lodge.json(["calendar", "plan"])["approval"], Value::Null);
}

#[test]
fn a_block_that_is_moved_past_its_deadline_or_deleted_too_late_is_a_risk() {
    let lodge = with_tasks(&["moved p1 ~1h by tuesday", "lost p2 ~1h by today 10:30", "spare p3 ~1h by friday"]);
    plan_and_approve(&lodge);
    let written = lodge.read(OWN);
    let moved = written.replace("START:20270301T09", "START:20270304T09").replace("END:20270301T10", "END:20270304T10");
    let events = moved.split_inclusive("BEGIN:VEVENT\r\n").filter(|event| !event.contains(":lost"));
    lodge.write(OWN, events.map(|event| event.replace("SUMMARY:spare", "STATUS:CANCELLED")).collect::<String>());
    let risks = || {
        lodge.ok(["jobs", "run", "deadline-check"]);
        let all = lodge.json(["task", "list"]);
        let risks = all.as_array().unwrap().iter().filter(|finding| finding["kind"] == "risk");
        let mut causes: Vec<String> = risks.map(|risk| risk["evidence"][0].as_str().unwrap().into()).collect();
        causes.sort();
        causes
    };
    insta::assert_debug_snapshot!(risks(), @r##"
    [
        "#1 is due Tue 2 Mar, and its block in your calendar ends after that.",
        "#2 is due Mon 1 Mar 10:30, and you deleted its block, after which there is no room for it.",
    ]
    "##);
    lodge.write(OWN, written);
    assert_eq!(risks(), [""; 0]);
}

#[test]
fn a_new_fixed_time_overrules_a_move() {
    let lodge = with_tasks(&["call tomorrow 14:00"]);
    plan_and_approve(&lodge);
    lodge.write(OWN, lodge.read(OWN).replace("20270302T13", "20270302T15"));
    assert_eq!(lodge.json(["calendar", "plan"])["approval"], Value::Null);
    lodge.ok(["task", "edit", "1", "friday 10:00"]);
    plan_and_approve(&lodge);
    assert_eq!(agenda(&lodge), ["05 10:00-10:30 call"]);
}

#[test]
fn later_occurrences_of_an_appointment_keep_their_time() {
    let lodge = with_tasks(&["standup every day at 9:00 ~1h", "report ~1h", "pills every day at 10:00"]);
    lodge.ok(["task", "edit", "2", "--start", "tomorrow"]);
    let plan = brief(&lodge.json(["calendar", "plan", "--dry-run"]));
    assert_eq!(plan, ["1: 01 09:00-10:00", "3: 01 10:00-10:30", "2: 02 10:00-11:00"]);
}

#[test]
fn blocks_in_a_calendar_that_cannot_be_read_do_not_count_as_deleted() {
    let lodge = with_tasks(&["report ~2h by today 11:00"]);
    lodge.ok(["calendar", "add", "old", "old.ics", "--write"]);
    plan_and_approve(&lodge);
    std::fs::remove_file(lodge.path("old.ics")).unwrap();
    let check = || {
        assert!(lodge.ok(["jobs", "run", "deadline-check"]).contains("0 new warnings"));
        let plan = lodge.ok(["calendar", "plan", "--anyway"]);
        assert!(plan.contains("09:00–11:00  #1 report") && !plan.contains("deleted"), "{plan}");
    };
    check();
    lodge.ok(["calendar", "add", "new", "new.ics", "--write"]);
    check();
}

#[test]
fn the_past_block_of_a_finished_task_is_renamed_when_that_becomes_private() {
    let lodge = with_tasks(&["see the lawyer ~1h"]);
    propose(&lodge);
    lodge.ok(["approve", "1"]);
    lodge.at("2027-03-03T08:00:00+01:00").ok(["task", "done", "1"]);
    assert!(lodge.read(OWN).contains("lawyer"));
    lodge.ok(["task", "edit", "1", "#private"]);
    assert!(lodge.read(OWN).contains("Private item 1") && !lodge.read(OWN).contains("lawyer"));
}
