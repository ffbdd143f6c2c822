//! The real binary on a machine that fails it.

mod interruptions;
mod limits;
mod pairing;
pub mod stage;

use std::fs;

use serde_json::json;

use crate::support::{TestLodge, column};

const NOW: &str = "2027-03-01T08:00:00+01:00";

fn titles(lodge: &TestLodge) -> serde_json::Value {
    column(&lodge.json(["task", "list", "--all"]), "title")
}

/// Runs a script in which `$LODGE` is the program, under these mounts of bubblewrap's.
fn mounted(lodge: &TestLodge, mounts: &[&str], script: &str) -> String {
    let mut command = lodge.program("bwrap");
    command.env("LODGE", env!("CARGO_BIN_EXE_lodge")).args(["--dev-bind", "/", "/"]).args(mounts);
    let output = command.args(["sh", "-c", &format!("exec 2>&1; {script}")]).output().unwrap();
    String::from_utf8_lossy(&output.stdout).replace(lodge.home().to_str().unwrap(), "$HOME")
}

#[test]
fn a_place_that_cannot_be_written_is_named_as_it_was_given_and_left_alone() {
    let lodge = TestLodge::new();
    assert!(lodge.program("mkfifo").arg("pipe").status().unwrap().success());
    for command in ["report", "export"] {
        let error = lodge.fails(["medical", command, "--to", "nowhere/out"]);
        assert!(error.contains("Cannot write nowhere/out") && !error.contains(".tmp"), "{error}");
        assert!(lodge.fails(["medical", command, "--to", "pipe"]).contains("it is not a file"));
    }
    std::os::unix::fs::symlink("unplugged/out", lodge.path("link")).unwrap();
    for command in ["export", "backup"] {
        let error = lodge.env("LODGE_PASSPHRASE", "a long enough passphrase").fails([command, "--to", "link"]);
        assert!(error.contains("it is a link to nothing") && lodge.path("link").is_symlink(), "{error}");
    }
}

#[test]
fn no_default_takes_the_place_of_what_a_link_has_lost() {
    for (name, command) in [
        ("config.toml", "task list"),
        ("config.toml", "config check"),
        ("config.toml", "doctor"),
        ("lodge.db", "task list"),
        ("lodge.db", "doctor"),
        ("health.db", "medical show"),
        ("health.db", "backup --to b.age"),
        ("health.db", "doctor"),
        ("models.toml", "models list"),
        ("jobs", "jobs list"),
        ("roles", "role list"),
        ("cache", "search rice"),
        ("vault", "doctor"),
    ] {
        let lodge = TestLodge::new();
        // A disk that is not mounted leaves an empty folder.
        [lodge.home(), lodge.path("disk")].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        std::os::unix::fs::symlink(lodge.path("disk/gone"), lodge.home().join(name)).unwrap();
        let output = lodge.env("LODGE_PASSPHRASE", "a long enough passphrase").run(command.split(' '));
        assert!(format!("{}{}", output.stdout, output.stderr).contains("is a link to nothing"), "{name}: {output}");
        assert!(!lodge.path("disk/gone").exists() && !lodge.path("b.age").exists(), "{name}: {command}");
    }
}

#[test]
fn the_daemon_keeps_its_settings_while_their_link_leads_nowhere() {
    let lodge = TestLodge::new();
    let real = lodge.write("dotfiles/lodge.toml", "[privacy]\ndomains = ['legal']");
    fs::create_dir_all(lodge.home()).unwrap();
    std::os::unix::fs::symlink(&real, lodge.home().join("config.toml")).unwrap();
    let mut daemon = lodge.serve();
    fs::remove_file(real).unwrap();
    daemon.wait_for_log("the old ones stay in force");
}

#[test]
fn forty_writers_race_on_a_new_home() {
    let lodge = TestLodge::new();
    let mut numbers: Vec<i64> = std::thread::scope(|scope| {
        let lodge = &lodge;
        let add = |n| scope.spawn(move || lodge.json(["task", "add", &format!("task{n}")])["id"].as_i64().unwrap());
        (0..40).map(add).collect::<Vec<_>>().into_iter().map(|writer| writer.join().unwrap()).collect()
    });
    numbers.sort_unstable();
    assert_eq!((numbers, titles(&lodge).as_array().unwrap().len()), ((1..=40).collect(), 40));
}

#[test]
fn a_damaged_database_is_named_left_untouched_and_replaced_from_a_snapshot() {
    type Damage = fn(&mut Vec<u8>);
    let damages: [Damage; 3] =
        [|bytes| bytes[..64].fill(b'x'), |bytes| bytes[100..].fill(0xff), |bytes| bytes.truncate(6000)];
    for damage in damages {
        let lodge = TestLodge::new();
        lodge.at(NOW).ok(["task", "add", "kept"]);
        lodge.ok(["jobs", "run", "snapshot"]);
        let mut bytes = fs::read(lodge.path("lodge/lodge.db")).unwrap();
        damage(&mut bytes);
        lodge.write("lodge/lodge.db", &bytes);
        for command in [&["task", "add", "new"][..], &["task", "list"], &["tick"], &["search", "kept"]] {
            let error = lodge.fails(command);
            assert!(error.contains("damaged") && error.contains("lodge doctor"), "{error}");
        }
        let advice = lodge.run(["doctor"]).stdout;
        let snapshot = advice.split('`').find_map(|part| part.strip_prefix("lodge restore ")).expect(&advice);
        assert_eq!(fs::read(lodge.path("lodge/lodge.db")).unwrap(), bytes);
        lodge.ok(["restore", snapshot]);
        assert_eq!(titles(&lodge), json!(["kept"]));
    }
}

#[test]
fn a_database_from_a_newer_release_is_refused_untouched() {
    let (lodge, file) = (TestLodge::new(), "lodge/lodge.db");
    lodge.ok(["task", "add", "kept"]);
    rusqlite::Connection::open(lodge.path(file)).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let bytes = fs::read(lodge.path(file)).unwrap();
    for command in [&["task", "add", "new"][..], &["tick"], &["serve"], &["jobs", "run", "snapshot"]] {
        assert!(lodge.fails(command).contains("from a newer Lodge"));
    }
    assert_eq!(fs::read(lodge.path(file)).unwrap(), bytes);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_full_disk_is_named_and_loses_nothing() {
    let lodge = TestLodge::new();
    let home = lodge.home();
    fs::create_dir(&home).unwrap();
    let script = "$LODGE task add kept >/dev/null; $LODGE note first >/dev/null; $LODGE config set timezone UTC >/dev/null
        cat /dev/zero > $LODGE_HOME/filler 2>/dev/null
        $LODGE task add lost; $LODGE config set timezone Asia/Tokyo; $LODGE note second
        rm $LODGE_HOME/filler
        $LODGE task add later >/dev/null; $LODGE task list; cat $LODGE_HOME/config.toml; grep -rhoE 'first|second' $LODGE_HOME/vault";
    let said = mounted(&lodge, &["--size", "4000000", "--tmpfs", home.to_str().unwrap()], script);
    assert_eq!(said.matches("Hint: Free some space").count(), 3, "{said}");
    assert!(said.ends_with("   1  kept\n   2  later\ntimezone = \"UTC\"\nfirst\n"), "{said}");
}

/// Counts the commands that show the task "kept".
const READINGS: &str = "for words in 'task list' 'task show 1' today 'hub priority' export; do
    $LODGE $words 2>/dev/null | grep -m1 kept; done | wc -l";

#[test]
#[ignore = "needs bubblewrap"]
fn findings_can_be_read_on_a_full_disk() {
    let lodge = TestLodge::new();
    let home = lodge.home();
    fs::create_dir(&home).unwrap();
    let script = format!("$LODGE task add kept >/dev/null; cat /dev/zero > $LODGE_HOME/filler 2>/dev/null; {READINGS}");
    assert_eq!(mounted(&lodge, &["--size", "4000000", "--tmpfs", home.to_str().unwrap()], &script), "5\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn findings_can_be_read_on_a_read_only_disk_with_what_a_crash_left_in_the_log() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "first"]);
    lodge.ok(["task", "edit", "1", "kept"]);
    let home = lodge.home();
    let mounts = ["--ro-bind", home.to_str().unwrap(), home.to_str().unwrap()];
    assert_eq!(mounted(&lodge, &mounts, READINGS), "5\n");

    let db = rusqlite::Connection::open(home.join("lodge.db")).unwrap();
    db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    db.execute("UPDATE findings SET title = 'only in the log'", []).unwrap();
    drop(db);
    assert_eq!(mounted(&lodge, &mounts, "$LODGE task list"), "   1  only in the log\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_read_only_home_is_named() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "kept"]);
    let home = lodge.home();
    let mounts = ["--ro-bind", home.to_str().unwrap(), home.to_str().unwrap()];
    insta::assert_snapshot!(mounted(&lodge, &mounts, "$LODGE task add lost; echo $?"), @r"
    Error: Cannot open $HOME/locks/store: Read-only file system (os error 30).
    Hint: Mount the disk for writing, or copy the folder to one that is.
    1
    ");
    assert_eq!(titles(&lodge), json!(["kept"]));
}
