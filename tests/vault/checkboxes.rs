use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use super::{findings, reindex, rows, with_notes};
use crate::support::{FakeTelegram, TestLodge, wait_for};

const PARCEL: &str = "# Errands\n\nSoon.\n- [ ] post the parcel #task\n- [ ] milk\n";

fn indexed(files: &[(&str, &str)]) -> TestLodge {
    let lodge = with_notes(files);
    reindex(&lodge);
    lodge
}

#[test]
fn only_open_checkboxes_with_a_date_a_priority_or_the_tag_become_findings() {
    let note = "- [ ] milk\n- [ ] tax 📅 2027-03-01 #money\n  - [/] forms [priority:: high]\n- [x] old #task\n- [-] no #task\n";
    let lodge = with_notes(&[("a.md", note)]);
    assert_eq!(
        rows(&lodge.json(["vault", "tasks"]), &["path", "line", "status", "finding"]),
        ["a.md 1 open null", "a.md 2 open 1", "a.md 3 in-progress 2", "a.md 4 done null", "a.md 5 dropped null"]
    );
    assert_eq!(
        rows(&lodge.json(["task", "list", "--all"]), &["title", "dueBy", "urgency", "tags"]),
        ["tax 2027-03-01 3 [\"money\"]", "forms null 4 []"]
    );
    lodge.write("notes/a.md", note.replace("[x]", "[ ]"));
    reindex(&lodge);
    assert_eq!(findings(&lodge)[2..], ["3 open old"]);
}

#[test]
fn every_change_of_status_reaches_the_mark_and_no_other_byte() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let encodings: [fn(&str) -> Vec<u8>; 2] = [|text| text.into(), utf16];
    for encode in encodings {
        let note = |mark: char| encode(&format!("\u{feff}---\r\na: é\r\n---\r\n> 1. [{mark}] tax 🔼  \r\n\n- [ ] tax"));
        let lodge = with_notes(&[]);
        let path = lodge.write("notes/a.md", note(' '));
        fs::set_permissions(&path, Permissions::from_mode(0o664)).unwrap();
        reindex(&lodge);
        for (command, mark) in
            [("task start 1", '/'), ("task done 1", 'x'), ("undo", '/'), ("task drop 1", '-'), ("task reopen 1", ' ')]
        {
            assert_eq!(lodge.run(command.split(' ')).stderr, "");
            assert_eq!(fs::read(&path).unwrap(), note(mark), "{command}");
        }
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o664);
    }
}

#[test]
fn the_note_has_its_say_and_what_it_leaves_alone_stays() {
    let lodge = indexed(&[("a.md", "- [ ] tax 📅 2027-03-01\n")]);
    lodge.ok(["task", "edit", "1", "p1 #mine"]);
    for (line, expected) in [
        ("[x] tax 📅 2027-03-01 ✅ 2027-01-02", "done tax 2027-03-01"),
        ("[ ] tax 📅 2027-03-01", "open tax 2027-03-01"),
        ("[ ] tax 📅 2027-04-01", "open tax 2027-04-01"),
        ("[/] file the tax 📅 2027-04-01", "in-progress file the tax 2027-04-01"),
        ("[-] file the tax", "dropped file the tax null"),
    ] {
        lodge.write("notes/a.md", format!("- {line}\n"));
        reindex(&lodge);
        let all = rows(&lodge.json(["task", "list", "--all"]), &["status", "title", "dueBy", "urgency", "tags"]);
        assert_eq!(all, [format!("{expected} 5 [\"mine\"]")]);
    }
}

#[test]
fn a_line_is_found_again_after_it_or_its_note_has_moved() {
    let lodge = indexed(&[("a.md", PARCEL)]);
    fs::remove_file(lodge.path("notes/a.md")).unwrap();
    lodge.write("notes/Archive/b.md", format!("one\n\n{PARCEL}"));
    lodge.ok(["task", "done", "1"]);
    assert_eq!(lodge.read("notes/Archive/b.md"), format!("one\n\n{}", PARCEL.replacen("[ ]", "[x]", 1)));

    lodge.ok(["task", "reopen", "1"]);
    lodge.write("notes/Archive/b.md", "cut");
    reindex(&lodge);
    assert_eq!(findings(&lodge), ["1 dropped post the parcel"]);
    lodge.write("notes/c.md", PARCEL);
    fs::remove_dir_all(lodge.home().join("cache")).unwrap();
    reindex(&lodge);
    assert_eq!(findings(&lodge), ["1 open post the parcel"]);

    lodge.write("notes/c.md", "cut");
    reindex(&lodge);
    assert!(lodge.run(["task", "done", "1"]).stderr.contains("nothing was written to c.md"));
}

#[test]
fn nothing_is_written_where_the_line_is_in_doubt() {
    let line = "- [ ] post the parcel #task\n";
    for replacement in [String::new(), line.repeat(2), line.replace("parcel", "letter")] {
        let lodge = indexed(&[("a.md", PARCEL)]);
        let edited = PARCEL.replace(line, &replacement);
        lodge.write("notes/a.md", &edited);
        let done = lodge.run(["task", "done", "1"]);
        assert!(
            done.ok().contains("#1") && done.stderr.contains("#1 is done, but nothing was written to a.md"),
            "{done}"
        );
        assert_eq!(lodge.run(["vault", "reindex"]).stderr, "");
        assert_eq!(lodge.read("notes/a.md"), edited);
        assert!(findings(&lodge)[0].starts_with("1 done"));
    }
}

#[test]
fn telegram_ticks_the_box_or_says_why_not() {
    let lodge = indexed(&[("a.md", PARCEL), ("b.md", "- [ ] see the doctor #task #private")]);
    let telegram = FakeTelegram::start();
    let _daemon = lodge.with_telegram(&telegram).serve();
    lodge.write("notes/a.md", format!("one\ntwo\n{PARCEL}"));
    telegram.ask("/done 1");
    let ticked = format!("one\ntwo\n{}", PARCEL.replacen("[ ]", "[x]", 1));
    wait_for("the tick", || (lodge.read("notes/a.md") == ticked).then_some(()));
    fs::rename(lodge.path("notes"), lodge.path("away")).unwrap();
    telegram.ask("/done 2");
    assert_eq!(
        telegram.wait_for_message("could not mark").text,
        "⚠️ #2 is done, but Lodge could not mark it in its note."
    );
}

#[test]
fn a_vault_that_is_away_closes_nothing_and_gets_its_marks_later() {
    let lodge = indexed(&[("a.md", PARCEL), ("b.md", "- [ ] call #task")]);
    fs::rename(lodge.path("notes"), lodge.path("away")).unwrap();
    assert!(lodge.fails(["vault", "reindex"]).contains("is not there"));
    assert!(lodge.run(["search", "parcel"]).stderr.contains("is not there"));
    for stray in ["notes/.keep", "notes/research/x.md", "notes/y.md"] {
        lodge.write(stray, "text");
        assert!(lodge.run(["vault", "reindex"]).stderr.contains("2 findings stayed open"));
    }
    assert!(lodge.run(["task", "done", "2"]).stderr.contains("as soon as it can"));
    fs::remove_dir_all(lodge.path("notes")).unwrap();
    fs::rename(lodge.path("away"), lodge.path("notes")).unwrap();
    lodge.ok(["tick"]);
    assert_eq!(findings(&lodge), ["1 open post the parcel", "2 done call"]);
    assert_eq!(lodge.read("notes/b.md"), "- [x] call #task");
}

#[test]
fn a_repeat_has_one_next_occurrence_whoever_makes_it() {
    let line = |mark: char, day: u8| format!("- [{mark}] bins 🔁 every week 📅 2027-03-{day:02}\n");
    let lodge = with_notes(&[("a.md", &line(' ', 1))]);
    lodge.at("2027-03-01T09:00:00Z");
    let open = || {
        reindex(&lodge);
        rows(&lodge.json(["task", "list"]), &["id", "dueBy"])
    };
    assert_eq!(open(), ["1 2027-03-01"]);
    // Obsidian Tasks writes the next line itself.
    lodge.write("notes/a.md", line(' ', 8) + &line('x', 1));
    assert_eq!(open(), ["2 2027-03-08"]);
    lodge.ok(["task", "done", "2"]);
    assert_eq!(lodge.read("notes/a.md"), line('x', 8) + &line('x', 1));
    assert_eq!(open(), ["3 2027-03-15"]);
    lodge.write("notes/a.md", line(' ', 15) + &line('x', 8));
    assert_eq!(open(), ["3 2027-03-15"]);
    // Another editor does not.
    lodge.write("notes/a.md", line('x', 15));
    assert_eq!(open(), ["4 2027-03-22"]);
    lodge.write("notes/a.md", line(' ', 15));
    assert_eq!(open(), ["3 2027-03-15"]);
}

#[test]
fn a_private_note_or_heading_makes_its_findings_private() {
    let note = "- [ ] a #task\n# Clinic #private\n- [ ] b #task\n";
    let lodge = indexed(&[
        ("1.md", note),
        ("2.md", "---\ndomain: health\n---\n- [ ] c #task"),
        ("Medical/3.md", "- [ ] d #task"),
    ]);
    let private = || rows(&lodge.json(["task", "list"]), &["title", "private"]);
    assert_eq!(private(), ["a false", "b true", "c true", "d true"]);
    lodge.write("notes/1.md", format!("---\ntags: private\n---\n{note}"));
    reindex(&lodge);
    assert_eq!(private()[0], "a true");
}

#[test]
fn a_plain_checkbox_with_the_same_words_is_not_taken_for_a_removed_task() {
    let party = "# Party\n- [ ] call Robin\n";
    let lodge = indexed(&[("a.md", &format!("# Work\n- [ ] call Robin 📅 2027-03-01\n{party}"))]);
    lodge.write("notes/a.md", party);
    assert!(lodge.run(["task", "done", "1"]).stderr.contains("nothing was written"));
    assert_eq!(lodge.read("notes/a.md"), party);
}

#[test]
fn templates_sync_conflicts_and_blank_fields_make_no_findings() {
    let line = "- [ ] tax #task\n";
    let lodge = indexed(&[
        ("a.md", line),
        ("a.sync-conflict-20270101-101010-ABCDEFG.md", line),
        ("a (Conflicted copy laptop 202701011010).md", line),
        ("90 Templates/b.md", line),
        ("Meta/Day.md", line),
        (".obsidian/daily-notes.json", r#"{"template": "Meta/Day"}"#),
        ("c.md", "- [ ] milk [due:: ] [priority:: none]\n- [ ] hike [start:: Berlin]"),
    ]);
    assert_eq!(rows(&lodge.json(["task", "list"]), &["evidence"]), ["[\"In a.md\"]"]);
}

#[test]
fn a_snooze_outlasts_cutting_and_pasting_the_line() {
    let lodge = indexed(&[("a.md", PARCEL)]);
    lodge.ok(["task", "snooze", "1", "--until", "in 3 days"]);
    lodge.write("notes/a.md", "");
    reindex(&lodge);
    lodge.write("notes/b.md", PARCEL);
    reindex(&lodge);
    assert_eq!(findings(&lodge), ["1 snoozed post the parcel"]);
}

#[test]
fn a_repeat_whose_ticked_line_is_archived_goes_on_once() {
    let line = |mark: char, year: u16| format!("- [{mark}] renew 🔁 every January on the 15th 📅 {year}-01-15\n");
    let lodge = with_notes(&[("a.md", &line(' ', 2027))]);
    lodge.at("2027-01-15T09:00:00Z");
    reindex(&lodge);
    lodge.write("notes/a.md", line(' ', 2028));
    lodge.write("notes/Done.md", line('x', 2027));
    reindex(&lodge);
    assert_eq!(rows(&lodge.json(["task", "list"]), &["id", "dueBy"]), ["2 2028-01-15"]);
    lodge.ok(["task", "done", "2"]);
    assert_eq!(rows(&lodge.json(["task", "list"]), &["dueBy"]), ["2029-01-15"]);
}

#[test]
fn a_checklist_that_is_noted_stays_one() {
    let lodge = with_notes(&[]);
    lodge.ok(["note", "- [ ] tax #task\n- [ ] milk"]);
    assert_eq!(rows(&lodge.json(["vault", "tasks"]), &["line", "finding"]), ["1 1", "2 null"]);
}

#[test]
fn subtasks_come_back_with_their_checkbox() {
    let lodge = with_notes(&[("k.md", "- [ ] trip #task"), ("other.md", "text")]);
    reindex(&lodge);
    lodge.ok(["task", "add", "pack", "--parent", "1"]);
    for (meanwhile, status) in [("", "dropped"), ("- [x] trip #task", "done")] {
        lodge.write("notes/k.md", meanwhile);
        reindex(&lodge);
        assert!(findings(&lodge).contains(&format!("2 {status} pack")));
        lodge.write("notes/k.md", "- [ ] trip #task");
        reindex(&lodge);
        assert!(findings(&lodge).contains(&"2 open pack".to_owned()), "{status}");
    }
}
