use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use lodge::clock::Clock;
use lodge::config::Home;
use lodge::ops::{self, App};

use super::{findings, found, reindex, rows, with_notes};
use crate::support::{TestLodge, wait_for};

#[test]
fn a_reindex_reads_only_what_has_changed() {
    let lodge = with_notes(&[("a.md", "one"), ("b.md", "two"), ("c/d.md", "three"), ("e.txt", "four")]);
    assert_eq!([reindex(&lodge), reindex(&lodge)], [(3, 3), (3, 0)]);
    lodge.write("notes/a.md", "one");
    lodge.write("notes/b.md", "too");
    fs::remove_dir_all(lodge.path("notes/c")).unwrap();
    assert_eq!(reindex(&lodge), (2, 2));
    assert_eq!(found(&lodge, "two too three"), ["b.md"]);
}

#[test]
fn an_odd_file_is_named_and_stops_nothing() {
    let lodge = with_notes(&[("good.md", "apple"), ("yaml.md", "---\ntitle: a: b\n---\napple"), ("nul.md", "a\0b")]);
    lodge.write("notes/latin.md", b"caf\xe9");
    lodge.write("notes/huge.md", vec![b'a'; 11 << 20]);
    symlink(lodge.path("notes"), lodge.path("notes/loop")).unwrap();
    insta::assert_snapshot!(lodge.run(["vault", "reindex"]), @r"
    2 notes, 2 changed.
    Warning: loop was left out: it is a symbolic link.
    Warning: The properties of yaml.md were read one by one: line 2 is not valid YAML.
    Warning: huge.md is larger than 10 MiB. Split it, or ignore it.
    Warning: latin.md is not UTF-8 text. Save it as UTF-8, then try again.
    Warning: nul.md is not text. Give it another ending, or ignore it.
    [exit 0]
    ");
    assert_eq!(found(&lodge, "apple").len(), 2);
}

#[test]
fn tags_are_read_however_a_note_was_saved() {
    let lodge = with_notes(&[
        ("lf.md", "---\ntags: [garden]\n---\ntext\n"),
        ("crlf.md", "---\r\ntags: [garden]\r\n---\r\ntext\r\n"),
        ("bom.md", "\u{feff}---\r\ntags: [garden]\r\n---\r\ntext\r\n"),
        ("end.md", "---\ntags: [garden]\n---"),
        ("other.md", "garden"),
    ]);
    let mut tagged = found(&lodge, "#garden");
    tagged.sort();
    assert_eq!(tagged, ["bom.md", "crlf.md", "end.md", "lf.md"]);
}

#[test]
fn links_are_followed_both_ways() {
    let lodge = with_notes(&[
        ("Home/Boiler.md", "---\naliases: [Furnace]\n---\n#heat [[Plumber]] ![[plan.png]]"),
        ("Home/plan.png", ""),
        ("Plumber.md", "[[boiler#Service|it]]\n[[Nowhere]] `[[Code]]`"),
        ("Diary/May.md", "\n[x](../Home/Boiler.md) [[Furnace]]"),
        ("Sun.md", "#heat"),
        ("Tax.md", "nothing"),
    ]);
    let backlinks = lodge.json(["vault", "backlinks", "Boiler"]);
    assert_eq!(rows(&backlinks, &["path", "line"]), ["Diary/May.md 2", "Diary/May.md 2", "Plumber.md 1"]);
    assert_eq!(lodge.ok(["vault", "broken"]), "Plumber.md:2 → Nowhere\n");
    assert_eq!(rows(&lodge.json(["vault", "related", "furnace"]), &["path"]), ["Plumber.md", "Diary/May.md", "Sun.md"]);
    assert!(lodge.fails(["vault", "backlinks", "Moon"]).contains("There is no note \"Moon\"."));
}

#[test]
fn another_vault_is_followed_beside_the_first() {
    let lodge = with_notes(&[("sub/a.md", "- [ ] post the parcel #task")]);
    lodge.write("work/b.md", "- [ ] send the invoice #task");
    lodge.write("copy/sub/a.md", "- [ ] post the parcel #task");
    reindex(&lodge);
    for folder in ["work", "copy", "notes/sub", "./work/"] {
        assert_eq!(lodge.json(["vault", "reindex", "--vault", folder])["notes"], 1);
    }
    assert_eq!(findings(&lodge), ["1 open post the parcel", "2 open send the invoice"]);
    assert_eq!(found(&lodge, "invoice kind:note"), ["b.md"]);
    lodge.ok(["vault", "forget", "copy"]);
    assert_eq!(rows(&lodge.json(["vault", "tasks"]), &["path", "finding"]), ["sub/a.md 1", "b.md 2"]);

    fs::rename(lodge.path("work"), lodge.path("moved")).unwrap();
    lodge.ok(["vault", "reindex", "--vault", "moved"]);
    lodge.ok(["task", "done", "2"]);
    assert_eq!(lodge.read("moved/b.md"), "- [x] send the invoice #task");
    assert_eq!(findings(&lodge).len(), 2);
}

#[test]
fn the_daemon_follows_changes_renames_and_deletions() {
    let lodge = TestLodge::new();
    lodge.write("lodge/vault/a.md", "- [ ] early #task");
    lodge.write("lodge/vault/stays.md", "text");
    let _daemon = lodge.serve();
    let wait_until =
        |expected: &[&str]| wait_for(&expected.join(", "), || (findings(&lodge) == expected).then_some(()));
    wait_until(&["1 open early"]);
    lodge.write("lodge/vault/new/b.md", "- [ ] late #task");
    wait_until(&["1 open early", "2 open late"]);
    fs::rename(lodge.path("lodge/vault/new"), lodge.path("lodge/vault/old")).unwrap();
    lodge.write("lodge/vault/old/b.md", "- [x] late #task");
    fs::remove_file(lodge.path("lodge/vault/a.md")).unwrap();
    wait_until(&["1 dropped early", "2 done late"]);
}

#[test]
#[ignore = "needs util-linux's script"]
fn the_conversation_in_a_terminal_follows_changes() {
    let lodge = TestLodge::new();
    lodge.write("lodge/vault/a.md", "- [ ] early #task");
    let mut script = lodge.program("script");
    script.args(["-qec", &format!("'{}'", env!("CARGO_BIN_EXE_lodge")), "/dev/null"]);
    let mut conversation = script.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    wait_for("the first look", || (findings(&lodge) == ["1 open early"]).then_some(()));
    lodge.write("lodge/vault/b.md", "- [ ] late #task");
    wait_for("the new note", || (findings(&lodge) == ["1 open early", "2 open late"]).then_some(()));
    assert!(conversation.wait().unwrap().success());
}

#[test]
fn a_slip_in_the_properties_costs_no_tag_or_alias() {
    let lodge = with_notes(&[
        ("a.md", "---\ntitle: Rust: new\ntags: [garden]\naliases: [Oxide]\n---\n"),
        ("b.md", "---\ntags: #shed #garden\n---\n"),
        ("c.md", "---\ntags:\n  - #garden\n---\n"),
        ("d.md", "---\ntags: [garden]\ntags: [shed]\n---\n"),
        ("e.md", "---\ntags: [#shed, #garden]\n---\n"),
        ("other.md", "#garden [[Oxide]][^1]\n\n[^1]: Ibid"),
    ]);
    assert_eq!(found(&lodge, "#garden").len(), 6);
    assert_eq!(lodge.json(["vault", "broken"]), serde_json::json!([]));
}

#[test]
fn a_link_finds_a_note_with_either_ending() {
    let lodge = with_notes(&[("a.md", "[[Long]] [b](Long.markdown) [[Nowhere]]"), ("Long.markdown", "text")]);
    assert_eq!(rows(&lodge.json(["vault", "broken"]), &["target"]), ["Nowhere"]);
}

#[test]
fn a_private_domain_covers_a_note_and_its_findings_wherever_it_stands() {
    let lodge = with_notes(&[
        ("a.md", "+health\n\n- [ ] first #task"),
        ("b.md", "A visit +health\n\n- [ ] second #task"),
        ("c.md", "# Knee +health\n- [ ] third #task\n# Car\n- [ ] tyres #task"),
    ]);
    reindex(&lodge);
    for (title, is_private) in [("first", true), ("second", true), ("third", true), ("tyres", false)] {
        let mut hits = rows(&lodge.json(["search", title]), &["private"]);
        hits.sort();
        assert_eq!(hits, [is_private.to_string(), "true".into()], "{title}");
    }
}

#[test]
fn a_change_that_sends_no_event_still_calls_for_a_look() {
    let lodge = with_notes(&[("a.md", "one"), ("deep/b.md", "two"), (".obsidian/app.json", "{}")]);
    let app = App::open(Home::at(lodge.home()), Clock { fixed: None }).unwrap();
    let is_as_scanned = || ops::vault::is_as_scanned(&app).unwrap();
    let changes: [&dyn Fn(); 6] = [
        &|| drop(lodge.write("notes/deep/b.md", "too")),
        &|| drop(lodge.write("notes/deep/c.md", "three")),
        &|| drop(lodge.write("notes/deep/.lodgeignore", "c.md")),
        &|| drop(lodge.write("notes/deep/.lodgeignore", "d.md")),
        &|| drop(lodge.write("notes/.obsidian/templates.json", "{}")),
        &|| fs::remove_file(lodge.path("notes/a.md")).unwrap(),
    ];
    assert!(!is_as_scanned());
    for change in changes {
        wait_for("the notes to cool", || (reindex(&lodge).0 > 0 && is_as_scanned()).then_some(()));
        change();
        assert!(!is_as_scanned());
    }
}

#[test]
#[ignore = "waits a minute for the daemon's glance"]
fn the_daemon_finds_an_edit_that_sends_no_event() {
    let lodge = with_notes(&[("a.md", "- [ ] early #task\n")]);
    fs::hard_link(lodge.path("notes/a.md"), lodge.path("outside.md")).unwrap();
    let _daemon = lodge.serve();
    wait_for("the first look", || (findings(&lodge) == ["1 open early"]).then_some(()));
    fs::write(lodge.path("outside.md"), "- [ ] early #task\n- [ ] late #task\n").unwrap();
    wait_for("the glance", || (findings(&lodge) == ["1 open early", "2 open late"]).then_some(()));
}
