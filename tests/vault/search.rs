use super::{found, with_notes};
use crate::support::{FakeTelegram, TestLodge};

#[test]
fn notes_and_findings_come_in_one_list_without_a_reindex() {
    let lodge =
        with_notes(&[("Home/Boiler.md", "The engineer serviced the *boilers* in May."), ("Tax.md", "Due soon.")]);
    lodge.ok(["task", "add", "ask about the boiler #phone"]);
    insta::assert_snapshot!(lodge.run(["search", "when was the boiler serviced?"]), @r"
    Boiler — Home/Boiler.md
    The engineer **serviced** the **boilers** in May.

    #1 ask about the **boiler** — #phone
    [exit 0]
    ");
    let hits = lodge.json(["search", "boiler", "service", "--limit", "1"]);
    assert_eq!(super::rows(&hits, &["kind", "title", "highlights"]), ["note Boiler [[13,21],[26,33]]"]);
}

#[test]
fn any_text_is_a_query() {
    let notes = [
        ("a.md", "Rebooted nas-02 twice.", "nas-02"),
        ("b.md", "An idea: compost the leaves.", "idea: compost"),
        ("c.md", "The car won’t start.", "won't start"),
        ("d.md", "The door stays half open.", "\"half open"),
        ("e.md", "Søren's café in Łódź", "soren cafe lodz"),
        ("f.md", "resume of a naive man", "résumé naïve"),
        ("g.md", "明日は東京タワーに行きます", "東京"),
        ("h.md", "京都と東北", "京都に行く"),
        ("i.md", "Поездка в Москву", "москву"),
        ("j.md", "To be, or not to be", "to be or not to be"),
        ("k.md", "`#include <stdio.h>`", "#include"),
        ("l.md", "Household insurance", "insuran*"),
        ("n.md", "The 27\" monitor", "27\" screen or 32\" monitor"),
        ("m.md", "NEAR misses", "NEAR( ) AND ^ {x}: ' OR 1=1; --"),
    ];
    let lodge = with_notes(&notes.map(|(path, text, _)| (path, text)));
    for (path, _, query) in notes {
        assert_eq!(found(&lodge, query).first().map(String::as_str), Some(path), "{query}");
    }
    assert_eq!(found(&lodge, "東京"), ["g.md"]);
    for query in ["\"insuran*\"", "\"household insuran*\"", "\"household ins*\""] {
        assert_eq!(found(&lodge, query), ["l.md"], "{query}");
    }
    for query in ["household -insuran*", "household -ins*", "household -\"household insuran*\"", "\"insurance hou*\""] {
        assert_eq!(found(&lodge, query), [""; 0], "{query}");
    }
    for query in ["", "\"", "*", "()", "\u{301}", "#", "in:", "tag:\"\"", "-\"", &"zz ".repeat(5000)] {
        assert_eq!(found(&lodge, query), [""; 0], "{query}");
    }
}

#[test]
fn filters_and_phrases_narrow_a_search() {
    let lodge = with_notes(&[
        ("My Home/a.md", "---\ntags: [house/heating]\naliases: [Furnace]\n---\nheat pump noise"),
        ("b.md", "---\ntype: research\ndomain: work\n---\npump the heat"),
    ]);
    lodge.ok(["task", "add", "--raw", "oil pump"]);
    lodge.ok(["task", "add", "bike pump +work"]);
    lodge.ok(["task", "done", "1"]);
    for (query, expected) in [
        ("\"heat pumps\"", "My Home/a.md"),
        ("pump #house", "My Home/a.md"),
        ("#House/heating", "My Home/a.md"),
        ("furnace", "My Home/a.md"),
        ("pump in:\"my home\"", "My Home/a.md"),
        ("pump kind:research", "b.md"),
        ("heat -noise", "b.md"),
        ("pump +work kind:finding", "bike pump"),
        ("pump is:done", "oil pump"),
        ("pump kind:tasks", "bike pump, oil pump"),
        ("pump #nowhere", ""),
        ("heat -#house", "b.md"),
        ("heat -in:\"my home\"", "b.md"),
        ("heat -kind:research", "My Home/a.md"),
        ("pump -kind:note -kind:task", ""),
        ("pump -kind:note -+work", "oil pump"),
    ] {
        assert_eq!(found(&lodge, query).join(", "), expected, "{query}");
    }
    assert!(lodge.run(["search", "bike -pump"]).stderr.contains("a word after a minus"));
    assert_eq!(super::rows(&lodge.json(["search", "heat", "-noise", "--limit", "5"]), &["path"]), ["b.md"]);
}

#[test]
fn a_search_sees_every_change_before_it() {
    let lodge = with_notes(&[("a.md", "apple")]);
    assert_eq!(found(&lodge, "apple"), ["a.md"]);
    lodge.write("notes/a.md", "melon");
    lodge.ok(["task", "add", "peel apple"]);
    assert_eq!(found(&lodge, "apple"), ["peel apple"]);
    lodge.ok(["task", "edit", "1", "--title", "peel pear"]);
    assert_eq!(found(&lodge, "apple"), [""; 0]);
    assert_eq!(found(&lodge, "melon"), ["a.md"]);
}

#[test]
fn a_damaged_index_or_one_of_another_store_is_rebuilt() {
    let lodge = with_notes(&[("a.md", "apple")]);
    lodge.ok(["task", "add", "peel apple"]);
    assert_eq!(found(&lodge, "apple").len(), 2);
    let index = lodge.home().join("cache/index.db");
    let sound = std::fs::read(&index).unwrap();
    for kept in (0..sound.len()).step_by(3 << 14) {
        lodge.write(&index, [&sound[..kept], &vec![0xAA; sound.len() - kept]].concat());
        assert_eq!(found(&lodge, "apple").len(), 2, "after {kept} bytes");
    }
    let other = TestLodge::new();
    other.ok(["task", "add", "wash pear"]);
    std::fs::copy(other.home().join("lodge.db"), lodge.home().join("lodge.db")).unwrap();
    assert_eq!(found(&lodge, "apple"), ["a.md"]);
    assert_eq!(found(&lodge, "pear"), ["wash pear"]);
}

#[test]
fn telegram_gets_no_private_words() {
    let lodge = with_notes(&[
        ("Visit <b>.md", "A visit & more"),
        ("Lump.md", "visit about the lump #private"),
        ("Medical/Scan.md", "visit for a scan"),
    ]);
    lodge.write("lodge/private/research/a.md", "visit after the scan");
    lodge.ok(["task", "add", "visit the oncologist +health"]);
    let telegram = FakeTelegram::start();
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.say("/search visit");
    let text = telegram.wait_for_message("Private item 1").text;
    assert!(text.contains("Visit <b>.md\nA visit & more") && text.contains("3 private notes"), "{text}");
    assert!(!["lump", "scan", "medical", "oncologist"].iter().any(|word| text.to_lowercase().contains(word)), "{text}");
    assert_eq!(found(&lodge, "visit").len(), 5);
}

#[test]
fn a_word_just_added_to_the_oldest_note_of_a_large_vault_is_found() {
    for (notes, word) in [(400, "apple"), (3100, "zebra")] {
        let lodge = with_notes(&[("old.md", "nothing"), ("a.md", "apple")]);
        let old = std::fs::File::options().write(true).open(lodge.path("notes/old.md")).unwrap();
        old.set_modified(std::time::UNIX_EPOCH).unwrap();
        (0..notes).for_each(|number| drop(lodge.write(format!("notes/{number}.md"), "text")));
        // Notes that were written a moment ago are read again anyway.
        (0..2).for_each(|_| assert_eq!(found(&lodge, "apple"), ["a.md"]));
        lodge.write("notes/old.md", word);
        assert_eq!(found(&lodge, "apple zebra").len(), 2, "{notes}");
    }
}
