//! What is private in a vault, and what is kept out of one.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{reindex, rows, with_notes};
use crate::support::TestLodge;

fn labels(lodge: &TestLodge) -> Vec<String> {
    let mut labels = rows(&lodge.json(["task", "list", "--all"]), &["id", "private"]);
    labels.sort();
    labels
}

#[test]
fn private_domains_are_read_as_they_were_meant() {
    let lodge = TestLodge::new();
    ["debt +money", "rash +health", "memo +work"].iter().for_each(|task| drop(lodge.ok(["task", "add", task])));
    for typed in ["+money,+health", "medical health money", r#"["health, money"]"#, "#Money; health/", "money.*,health"]
    {
        lodge.ok(["config", "set", "privacy.domains", typed]);
        assert_eq!(labels(&lodge), ["1 true", "2 true", "3 false"], "{typed}");
    }
    let signed = json!({"domain": "+health", "title": "knee", "kind": "action", "status": "open", "urgency": 3,
        "severity": 1, "tags": [], "evidence": []});
    lodge.ok(["task", "ingest", lodge.write("in.json", signed.to_string()).to_str().unwrap()]);
    assert_eq!(labels(&lodge)[3], "4 true");
}

#[test]
fn every_occurrence_follows_one_that_becomes_private() {
    let lodge = with_notes(&[("r.md", "- [ ] pills 🔁 every week 📅 2027-01-04")]);
    reindex(&lodge);
    lodge.ok(["task", "done", "1"]);
    lodge.ok(["task", "edit", "2", "--title", "the blue pills"]);
    fs::create_dir(lodge.path("notes/Private")).unwrap();
    fs::rename(lodge.path("notes/r.md"), lodge.path("notes/Private/r.md")).unwrap();
    reindex(&lodge);
    assert_eq!(labels(&lodge), ["1 true", "2 true"]);

    let lodge = TestLodge::new();
    for args in [["add", "cream every day"], ["done", "1"], ["done", "2"], ["add", "cream"]] {
        lodge.ok([&["task"], &args[..]].concat());
    }
    lodge.ok(["task", "edit", "3", "--domain", "health"]);
    assert_eq!(labels(&lodge), ["1 true", "2 true", "3 true", "4 false"]);
    lodge.ok(["undo"]);
    assert_eq!(labels(&lodge), ["1 false", "2 false", "3 false", "4 false"]);
}

#[test]
fn a_vault_that_is_named_after_a_private_domain_is_private() {
    let lodge = TestLodge::new();
    lodge.write("Health/knee.md", "- [ ] stretch #task");
    lodge.ok(["vault", "reindex", "--vault", "Health"]);
    assert_eq!(rows(&lodge.json(["search", "stretch"]), &["private"]), ["true", "true"]);
}

#[test]
fn private_data_is_written_into_no_vault() {
    let lodge = with_notes(&[]);
    lodge.write("second/a.md", "a");
    lodge.ok(["vault", "reindex", "--vault", "second"]);
    lodge.ok(["task", "add", "rash cream +health"]);
    for vault in ["notes", "second"] {
        lodge.ok(["export", "--to", &format!("{vault}/all.md")]);
        assert!(lodge.read(format!("{vault}/all.md")).contains("Private item 1"));
        let file = format!("{vault}/out.json");
        for command in [&["export"][..], &["medical", "export"], &["medical", "report"]] {
            assert!(lodge.fails([command, &["--to", &file]].concat()).contains("often synced"), "{command:?}");
            assert!(!lodge.path(&file).exists());
        }
    }
    lodge.ok(["config", "set", "privacy.show_in", "vault"]);
    lodge.ok(["medical", "export", "--to", "notes/out.json"]);
}

#[test]
fn private_notes_that_are_out_of_reach_are_not_taken_for_none() {
    let lodge = with_notes(&[]);
    lodge.ok(["task", "add", "rash cream +health"]);
    let note = lodge.write("disk/health/labs/day.md", "LDL");
    symlink(lodge.path("unplugged"), lodge.home().join("private")).unwrap();
    assert!(lodge.run(["search", "ldl"]).stderr.contains("a link to nothing"));
    assert!(lodge.fails(["medical", "forget", "--yes"]).contains("a link to nothing"));
    assert_eq!(labels(&lodge), ["1 true"]);

    symlink(lodge.path("disk"), lodge.path("unplugged")).unwrap();
    lodge.ok(["medical", "forget", "--yes"]);
    assert_eq!((note.exists(), labels(&lodge)), (false, vec![]));
}

#[test]
fn a_series_is_known_by_its_descent_and_not_by_its_words() {
    let lodge = TestLodge::new();
    for args in ["add call every monday", "add call every friday", "done 1 2", "edit 3 --title ring", "edit 3 +private"]
    {
        lodge.ok(std::iter::once("task").chain(args.split(' ')));
    }
    assert_eq!(labels(&lodge), ["1 true", "2 false", "3 true", "4 false"]);
}

#[test]
fn subtasks_follow_a_domain_that_becomes_private() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "debt +money"]);
    lodge.ok(["task", "add", "letter +work", "--parent", "1"]);
    lodge.ok(["config", "set", "privacy.domains", "health,money"]);
    assert_eq!(labels(&lodge), ["1 true", "2 true"]);
}

#[test]
fn imports_honour_the_marks_that_other_programs_allow() {
    let todo =
        "c p:b +work\nb id:b p:a +work\na id:a +family +health\nd #private\ne @Health\nf +Personal.Health\ng +private";
    let todoist = "TYPE,CONTENT,DESCRIPTION,INDENT\ntask,a,see #private,1\ntask,b,,2\n";
    let lodge = TestLodge::new();
    for (format, name, text) in [
        ("todotxt", "todo.txt", todo),
        ("todoist", "Home.csv", todoist),
        ("todoist", "01 Health 🏥.csv", "TYPE,CONTENT\ntask,z\n"),
    ] {
        lodge.write(name, text);
        lodge.ok(["import", format, name]);
        assert_eq!(lodge.json(["import", format, name])["updated"], 0);
    }
    assert_eq!(rows(&lodge.json(["task", "list"]), &["private"]), ["true"; 10]);
}

#[test]
fn a_file_that_is_private_by_its_words_or_its_folder_stays_out_of_the_vault() {
    let lodge = with_notes(&[]);
    for (name, text) in [("a.md", "---\nprivate: true\n---\nx"), ("b.txt", "x #private"), ("Private/c.md", "x")] {
        lodge.write(name, text);
        assert_eq!(lodge.json(["note", "--file", name])["private"], true, "{name}");
    }
    lodge.ok(["note", "x [private:: true]"]);
    assert_eq!(fs::read_dir(lodge.path("notes")).unwrap().count(), 0);
}

#[test]
fn what_came_from_a_note_follows_it_into_privacy() {
    let lodge = with_notes(&[
        ("f.md", "---\nsalary: zebra\n---\n- [ ] lawyer #task"),
        ("g.md", "- [ ] okapi #task"),
        ("h.md", ""),
    ]);
    lodge.ok(["vault", "reindex", "--scope", "tools"]);
    fs::create_dir_all(lodge.path("lodge/private/notes")).unwrap();
    fs::rename(lodge.path("notes/f.md"), lodge.path("lodge/private/notes/f.md")).unwrap();
    lodge.write("notes/g.md", "#private\n\n- [ ] okapi #task");
    lodge.ok(["export", "--to", "notes/all.csv"]);
    assert_eq!(labels(&lodge), ["1 true", "2 true", "3 true"]);
    assert_eq!(rows(&lodge.json(["search", "zebra kind:fact"]), &["private"]), ["true"]);
}
