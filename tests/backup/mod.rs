//! Backups, snapshots and going back to them.

mod refusals;
mod repeats;
mod snapshots;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::Connection;
use serde_json::json;

use crate::support::TestLodge;

const PASSPHRASE: &str = "correct horse";

fn lodge_with(titles: &[&str]) -> TestLodge {
    let lodge = TestLodge::new();
    lodge.env("LODGE_PASSPHRASE", PASSPHRASE);
    titles.iter().for_each(|title| drop(lodge.ok(["task", "add", title])));
    lodge
}

fn titles(lodge: &TestLodge) -> Vec<String> {
    let list = lodge.json(["task", "list", "--all"]);
    let mut titles: Vec<String> =
        list.as_array().unwrap().iter().map(|own| own["title"].as_str().unwrap().into()).collect();
    titles.sort();
    titles
}

/// Every file of the home but its locks.
fn files(lodge: &TestLodge) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(lodge.home()).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.is_file() && !path.starts_with(lodge.home().join("locks")));
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// Overwrites a page in the middle, which leaves a database that still opens.
pub fn damage(path: &std::path::Path) {
    let mut bytes = fs::read(path).unwrap();
    bytes[4096..8192].fill(0xee);
    fs::write(path, bytes).unwrap();
}

#[test]
fn all_that_lodge_owns_arrives_in_a_fresh_home() {
    let old = lodge_with(&["buy rice"]);
    let long = format!("vault/{}/é.md", "deep".repeat(40));
    let kept = ["keys/health.key", "vault/Thumbs.db", "jobs/notes.txt", "later/Thumbs.db", &long];
    let left = ["cache/index", "worktrees/1/main.rs", "snapshots/x", "replaced/x/config.toml"];
    kept.iter().chain(&left).for_each(|name| drop(old.write(format!("lodge/{name}"), name)));
    symlink(old.write("dotfiles/lodge.toml", "day_start = '08:00'"), old.home().join("config.toml")).unwrap();
    symlink(old.path("dotfiles"), old.home().join("elsewhere")).unwrap();
    // Its row is only in the log for as long as this connection stays open.
    let bulk = Connection::open(old.home().join("health.db")).unwrap();
    bulk.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (42)").unwrap();

    let made = old.json(["backup", "--to", "b.age"]);
    assert_eq!([&made["findings"], &made["files"], &made["databases"]], [1, 8, 2]);
    assert_eq!(made["notIncluded"], json!([old.home().join("elsewhere")]));
    assert_eq!(old.path("b.age").metadata().unwrap().mode() & 0o777, 0o600);

    let new = lodge_with(&[]);
    let restored = new.json(["restore", old.path("b.age").to_str().unwrap()]);
    assert_eq!(
        [&restored["findings"], &restored["files"], &restored["replaced"]],
        [&json!(1), &json!(8), &json!(null)]
    );
    assert_eq!((titles(&new), new.ok(["config", "get", "day_start"])), (vec!["buy rice".into()], "08:00\n".into()));
    kept.iter().for_each(|name| assert_eq!(new.read(format!("lodge/{name}")), *name));
    left.iter().for_each(|name| assert!(!new.home().join(name).exists(), "{name}"));
    let bulk = Connection::open(new.home().join("health.db")).unwrap();
    assert_eq!(bulk.query_row("SELECT n FROM t", [], |row| row.get(0)), Ok(42));
    assert!(files(&new).keys().all(|path| path.metadata().unwrap().mode() & 0o077 == 0));
}

#[test]
fn it_says_that_an_own_vault_is_left_out() {
    let lodge = lodge_with(&[]);
    lodge.config("vault = '~/Notes'").write("user/Notes/a.md", "mine");
    assert!(lodge.ok(["backup", "--to", "b.age"]).contains("The vault $TMP/user/Notes is your own folder"));
}

#[test]
fn a_backup_is_whole_while_others_write() {
    let lodge = lodge_with(&["first"]);
    let (_daemon, stop) = (lodge.serve(), AtomicBool::new(false));
    let made = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Ordering::Relaxed) {
                lodge.ok(["task", "add", "another"]);
            }
        });
        let made = lodge.run(["backup", "--to", "b.age", "--json"]);
        stop.store(true, Ordering::Relaxed);
        made.json()
    });
    assert!(lodge.fails(["restore", "b.age"]).contains("Lodge is running"));
    let new = lodge_with(&[]);
    new.ok(["restore", lodge.path("b.age").to_str().unwrap()]);
    assert_eq!(titles(&new).len(), made["findings"]);
}

#[test]
fn a_damaged_home_is_restored_and_kept() {
    let lodge = lodge_with(&["buy rice"]);
    lodge.ok(["backup", "--to", "b.age"]);
    lodge.config("not = = toml").write("lodge/lodge.db", "not a database, nor ever was one");
    lodge.write("lodge/jobs/later.toml", "");
    let replaced = PathBuf::from(lodge.json(["restore", "b.age"])["replaced"].as_str().unwrap());
    assert_eq!(titles(&lodge), ["buy rice"]);
    assert_eq!(lodge.read(replaced.join("lodge.db")), "not a database, nor ever was one");
    assert_eq!(lodge.read(replaced.join("config.toml")), "not = = toml");
    assert!(replaced.join("jobs/later.toml").exists() && !lodge.home().join("jobs").exists());
}

#[test]
fn the_next_command_finishes_a_restore_that_was_cut_short() {
    // Each state that a crash can leave, as the places of the old and the new settings and store.
    let (aside, new, incoming) = ("replaced/then", "restoring/new", "restoring/incoming");
    for places in
        [["", "", new, new], [aside, "", new, new], [aside, aside, incoming, incoming], [aside, aside, incoming, ""]]
    {
        let (lodge, source) = (lodge_with(&["old"]), lodge_with(&["new"]));
        let store = |lodge: &TestLodge| fs::read(lodge.home().join("lodge.db")).unwrap();
        let contents =
            [b"day_start = '07:00'".to_vec(), store(&lodge), b"day_start = '08:00'".to_vec(), store(&source)];
        fs::remove_file(lodge.home().join("lodge.db")).unwrap();
        for ((place, name), content) in places.iter().zip(["config.toml", "lodge.db"].repeat(2)).zip(&contents) {
            lodge.write(lodge.home().join(place).join(name), content);
        }
        lodge.write(
            "lodge/restoring/plan.json",
            json!({"outgoing": ["config.toml", "lodge.db"], "aside": aside}).to_string(),
        );
        assert_eq!(titles(&lodge), ["new"], "{places:?}");
        assert_eq!(lodge.read("lodge/config.toml"), "day_start = '08:00'");
        assert_eq!(fs::read(lodge.home().join(aside).join("lodge.db")).unwrap(), contents[1]);
        assert!(!lodge.home().join("restoring").exists());
    }
}

/// Runs a shell command on a terminal, typing these lines.
fn on_terminal(lodge: &TestLodge, command: &str, lines: &[&str]) -> bool {
    let mut script = lodge.program("script");
    let mut child =
        script.args(["-qec", command, "/dev/null"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut keyboard = child.stdin.take().unwrap();
    lines.iter().for_each(|line| writeln!(keyboard, "{line}").unwrap());
    child.wait().unwrap().success()
}

#[test]
#[ignore = "needs age, tar and util-linux's script"]
fn age_and_tar_open_a_backup_made_at_the_prompt() {
    let lodge = lodge_with(&["buy rice"]);
    let backup = format!("'{}' backup --to b.age", env!("CARGO_BIN_EXE_lodge"));
    lodge.without_env("LODGE_PASSPHRASE");
    assert!(!on_terminal(&lodge, &backup, &[PASSPHRASE, "a typo"]) && !lodge.path("b.age").exists());
    assert!(on_terminal(&lodge, &backup, &[PASSPHRASE, PASSPHRASE]));
    assert!(on_terminal(&lodge, "age -d -o b.tar b.age && mkdir out && tar -xf b.tar -C out", &[PASSPHRASE]));
    assert_eq!(titles(lodge.env("LODGE_HOME", lodge.path("out"))), ["buy rice"]);
}
