//! What is left out of a vault.

use std::fs;
use std::os::unix::fs::symlink;

use super::{findings, found, reindex, with_notes};

#[test]
fn ignore_rules_and_lodges_own_files_are_honoured() {
    let hidden = [".trash/a.md", "git/a.md", "sub/own.md", "Old/a.md", "draft-1.md", "set/a.md"];
    let lodge = with_notes(&hidden.map(|path| (path, "- [ ] apple #task")));
    lodge.config("vault = \"../notes\"\nvault_ignore = [\"set/\"]\n");
    lodge.write("notes/.gitignore", "git/\n");
    lodge.write("notes/sub/.lodgeignore", "own.md\n");
    lodge.write("notes/.obsidian/app.json", r#"{"userIgnoreFilters": ["Old/", "/draft-\\d/"]}"#);
    lodge.write("notes/Templates/day.md", "- [ ] plan #task");
    lodge.ok(["task", "add", "peel apple"]);
    lodge.ok(["tick"]);
    assert!(lodge.read("notes/priority.md").contains("peel apple"));
    assert_eq!(reindex(&lodge).0, 1);
    assert_eq!(found(&lodge, "apple"), ["peel apple"]);
    assert_eq!(findings(&lodge), ["1 open peel apple"]);
}

#[test]
fn an_ignore_file_is_read_however_it_was_saved() {
    let utf16: Vec<u8> = "\u{feff}secret/\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let everything_but: &[u8] = b"*\n!*/\n!*.md\nsecret/";
    for text in [&utf16, b"\xef\xbb\xbfsecret/\r\n".as_slice(), b"# caf\xe9\rsecret/\r", everything_but] {
        let lodge = with_notes(&["ok.md", "secret/a.md", ".trash/b.md"].map(|path| (path, "apple")));
        lodge.write("notes/.lodgeignore", text);
        assert_eq!(found(&lodge, "apple"), ["ok.md"], "{text:?}");
    }
}

#[test]
fn an_ignore_file_reaches_its_own_folder_and_lodges_overrules_gits() {
    let paths = ["a/x.md", "a/deep/x.md", "a/y.md", "a/z.md", "b/x.md", "b/z.md", "x.md"];
    let lodge = with_notes(&paths.map(|path| (path, "apple")));
    lodge.write("notes/.lodgeignore", "y.md");
    lodge.write("notes/.gitignore", b"z.md\n*.{js\ncaf\xe9/\nbuild\\");
    lodge.write("notes/a/.gitignore", "x.md\n!y.md\n!z.md");
    let mut found = found(&lodge, "apple");
    found.sort();
    assert_eq!(found, ["a/z.md", "b/x.md", "x.md"]);
}

#[test]
fn an_ignore_file_that_cannot_be_read_leaves_its_folder_out() {
    let lodge = with_notes(&[("ok.md", "apple"), ("sub/a.md", "- [ ] apple #task")]);
    reindex(&lodge);
    let file = "notes/sub/.lodgeignore";
    let is_left_out_for = |cause: &str| {
        let said = lodge.run(["vault", "reindex"]).stderr;
        assert!(said.contains(cause) && said.contains("The notes that it has a say in were left out."), "{said}");
        assert!(lodge.run(["search", "pear"]).stderr.contains("`lodge vault reindex` names them."));
        assert_eq!((reindex(&lodge).0, findings(&lodge)), (1, vec!["1 open apple".to_owned()]));
        fs::remove_file(lodge.path(file)).unwrap();
    };
    symlink("nowhere", lodge.path(file)).unwrap();
    is_left_out_for("a link to nothing");
    lodge.write(file, b"# own\ncaf\xe9/");
    is_left_out_for("line 2 is not UTF-8");
    lodge.write(file, "{secret");
    is_left_out_for("{secret");
    assert_eq!(reindex(&lodge).0, 2);
}

#[test]
fn lodges_own_patterns_are_read_as_they_were_meant() {
    let lodge = with_notes(&["ok.md", "Sub/Tagebu\u{308}cher/a.md"].map(|path| (path, "apple")));
    let whole = format!("{}/Sub", lodge.path("notes").canonicalize().unwrap().display());
    for pattern in ["sub/", "TAGEBÜCHER", "./Sub/", " Sub\t", "Sub\\Tagebücher\\", "Sub\\*", "\u{feff}Sub", &whole] {
        lodge.write("notes/.lodgeignore", format!("# own\n{pattern}\n"));
        assert_eq!(found(&lodge, "apple"), ["ok.md"], "{pattern}");
        fs::remove_file(lodge.path("notes/.lodgeignore")).unwrap();
        lodge.ok(["config", "set", "vault_ignore", pattern]);
        assert_eq!(found(&lodge, "apple"), ["ok.md"], "{pattern}");
        lodge.ok(["config", "set", "vault_ignore", "[]"]);
        assert_eq!(found(&lodge, "apple").len(), 2);
    }
    assert!(lodge.run(["config", "set", "vault_ignore", "[Z-a]x"]).stderr.contains("vault_ignore"));
    assert!(lodge.fails(["config", "check"]).contains("vault_ignore"));
}

#[test]
fn a_linked_ignore_file_is_followed_to_its_edits() {
    let lodge = with_notes(&[("a.md", "apple")]);
    symlink(lodge.write("rules", ""), lodge.path("notes/.lodgeignore")).unwrap();
    // A file that has only just changed is looked at again in any case.
    std::thread::sleep(std::time::Duration::from_millis(50));
    assert_eq!(found(&lodge, "apple"), ["a.md"]);
    lodge.write("rules", "a.md");
    assert_eq!(found(&lodge, "apple"), [""; 0]);
}

#[test]
fn obsidians_excluded_files_stay_out_whatever_becomes_of_its_settings() {
    let lodge = with_notes(&[("Diary/a.md", "- [ ] apple #task"), ("Diary/Public.md", "apple")]);
    lodge.write("notes/.obsidian/app.json", r#"{"userIgnoreFilters": ["/^Diary\\/(?!Public)/"]}"#);
    assert_eq!(found(&lodge, "apple"), ["Diary/Public.md"]);

    lodge.write("notes/many words that take a backtracking matcher for ever.md", "pear");
    lodge.write(
        "notes/.obsidian/app.json",
        r#"{"userIgnoreFilters": ["Diary/a", "/[\\w-.]+\\.bak/", "/^(\\w+\\s?)+$/"]}"#,
    );
    assert_eq!(found(&lodge, "pear").len(), 1);

    lodge.write("notes/.obsidian/app.json", r#"<<<<<<< HEAD {"userIgnoreFilters": ["Diary/"]}"#);
    assert_eq!((found(&lodge, "apple"), findings(&lodge)), (vec![], vec![]));
    assert!(lodge.run(["vault", "reindex"]).stderr.contains("app.json"));
    assert!(lodge.run(["doctor"]).stdout.lines().any(|line| line.contains("FAULT") && line.contains("app.json")));
}

#[test]
fn an_ignored_playbook_is_not_read() {
    let lodge = with_notes(&[("playbooks/garden.md", "no steps"), ("playbooks/own.md", "no steps")]);
    lodge.write("notes/.lodgeignore", "own.md");
    let listed = lodge.run(["playbook", "list"]).to_string();
    assert!(listed.contains("garden") && !listed.contains("own.md"), "{listed}");
}
