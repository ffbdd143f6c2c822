//! `doctor` and `status`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{FakeTelegram, Fault, TestLodge, wait_for};

/// Each fault as "name: detail fix". The exit status must agree.
#[track_caller]
fn faults(lodge: &TestLodge) -> Vec<String> {
    let output = lodge.run(["doctor", "--json"]);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    let faults = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "fault");
    let line = |check: &Value| {
        let [name, detail, fix] = ["name", "detail", "fix"].map(|key| check[key].as_str().unwrap());
        format!("{name}: {detail} {fix}")
    };
    let faults: Vec<String> = faults.map(line).collect();
    assert_eq!(output.code, Some((!faults.is_empty()).into()), "{output}");
    faults
}

#[track_caller]
fn assert_fault(lodge: &TestLodge, name: &str, words: &str) {
    let faults = faults(lodge);
    assert!(matches!(&faults[..], [only] if only.starts_with(name) && only.contains(words)), "{faults:?}");
}

#[test]
fn a_fresh_home_without_bot_or_sandbox_has_no_fault() {
    let lodge = TestLodge::new();
    let report = lodge.env("PATH", lodge.path("user")).ok(["doctor"]);
    assert!(report.contains("note  bot          There is no bot token.") && !report.contains("FAULT"), "{report}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_project_needs_the_sandbox() {
    let shop = crate::support::workshop::Workshop::new("true");
    assert_fault(shop.env("PATH", shop.path("user")), "sandbox", "bubblewrap");
}

#[test]
fn faults_in_the_home_come_with_their_fix() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "one"]);
    assert_fault(lodge.config("timezone = 'Mars/Base'"), "settings", "Europe/Berlin");
    lodge.config("");
    let job = lodge.write("lodge/jobs/mine.toml", "kind = 'message'");
    assert_fault(&lodge, "jobs", "jobs/mine.toml");
    lodge.write(&job, "kind = 'import'\nformat = 'bober'\npath = 'gone'\ncron = '0 4 * * *'");
    lodge.fails(["jobs", "run", "mine"]);
    assert_fault(&lodge, "jobs", "lodge jobs run mine");
    lodge.ok(["jobs", "pause", "mine"]);
    fs::set_permissions(lodge.home(), Permissions::from_mode(0o755)).unwrap();
    assert_fault(&lodge, "permissions", "chmod 700");
    fs::set_permissions(lodge.home(), Permissions::from_mode(0o700)).unwrap();
    crate::backup::damage(&lodge.home().join("lodge.db"));
    assert_fault(&lodge, "store", "no good snapshot");
}

#[test]
fn the_bot_is_asked_through_the_gate() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.with_telegram(&telegram).ok(["egress", "deny", "telegram"]);
    assert_eq!((faults(&lodge).len(), telegram.requests().len()), (0, 0));
    lodge.ok(["egress", "allow", "telegram"]);
    assert_eq!((faults(&lodge).len(), lodge.json(["egress", "log"]).as_array().unwrap().len()), (0, 2));
    assert_fault(lodge.env("TELEGRAM_ALLOWED_USERS", ""), "bot", "admits nobody");
    telegram.fail("getMe", Fault::Api(401, "Unauthorized"));
    assert_fault(lodge.with_telegram(&telegram), "bot", "does not accept the bot token");
    telegram.set_webhook("https://example.org/hook");
    assert_fault(&lodge, "bot", "--delete-webhook");
    telegram.refuse_connections();
    assert_fault(&lodge, "bot", "127.0.0.1");
    assert!(!faults(&lodge)[0].contains(crate::support::telegram::TOKEN));
}

#[test]
fn a_message_that_waits_is_shown_as_waiting_and_then_as_stuck() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.with_telegram(&telegram).at("2027-03-01T09:00:00+01:00").ok(["task", "add", "call the vet at 10am"]);
    assert_eq!(lodge.json(["status"])["nextReminder"], "2027-03-01T10:00:00+01:00");
    telegram.refuse_connections();
    lodge.at("2027-03-01T10:00:00+01:00").ok(["tick"]);
    telegram.listen();
    insta::assert_snapshot!(lodge.ok(["status"]), @"
    Daemon: not running. Start it with: lodge serve
    Bot: not polling; no poll has finished yet
    Findings: 1 open, 0 done, 0 dropped
    Messages: 1 waiting
    Approvals: 0 pending
    Runs: 0 under way
    Next job: calendar-refresh, today 10:20
    Next reminder: none
    ");
    assert_eq!((&lodge.json(["outbox", "list"])[0]["state"], faults(&lodge).len()), (&json!("waiting"), 0));
    assert_fault(lodge.at("2027-03-01T11:00:00+01:00"), "messages", "since today 10:00");
    lodge.ok(["tick"]);
    assert_eq!((lodge.json(["outbox", "list"]), faults(&lodge).len()), (json!([]), 0));
}

#[test]
fn health_depends_on_the_last_finished_poll() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    let _daemon = lodge.with_telegram(&telegram).serve();
    assert!(telegram.ask("/status").text.contains("Daemon: running\nBot: polling"));
    let report = telegram.ask("/doctor").text;
    assert!(report.contains("✅ last poll") && !report.contains('❌'), "{report}");
    wait_for("the outbox to empty", || (lodge.json(["status"])["messages"]["waiting"] == 0).then_some(()));
    lodge.at(&(chrono::Utc::now() + chrono::TimeDelta::minutes(5)).to_rfc3339());
    assert_fault(&lodge, "last poll", "does not poll");
    assert_eq!(lodge.json(["status"])["bot"]["state"], "failing");
}

#[test]
fn a_ruined_page_of_a_large_store_is_found_in_a_table_an_index_and_among_the_free_ones() {
    use std::os::unix::fs::FileExt;
    for name in ["findings", "history_by_finding", "ballast", "free"] {
        let lodge = TestLodge::new();
        lodge.ok(["task", "add", "one"]);
        let path = lodge.home().join("lodge.db");
        let database = rusqlite::Connection::open(&path).unwrap();
        let large = ["ballast", "free"].map(|table| format!("CREATE TABLE {table} AS SELECT zeroblob(5000000);"));
        database.execute_batch(&format!("{} DROP TABLE free", large.concat())).unwrap();
        let root = database.query_row("SELECT rootpage FROM sqlite_schema WHERE name = ?", [name], |row| row.get(0));
        drop(database);
        let (file, mut first_free) = (std::fs::File::options().read(true).write(true).open(path).unwrap(), [0; 4]);
        file.read_exact_at(&mut first_free, 32).unwrap();
        let page: u32 = root.unwrap_or(u32::from_be_bytes(first_free));
        file.write_all_at(&[0x55; 4096], u64::from(page - 1) * 4096).unwrap();
        assert_fault(&lodge, "store", "damaged");
    }
}

#[test]
fn the_verdict_says_when_a_database_beside_the_store_was_only_checked_quickly() {
    let lodge = TestLodge::new();
    lodge.ok(["learn", "be brief"]);
    assert!(!lodge.ok(["doctor"]).contains("--thorough"));
    let memories = rusqlite::Connection::open(lodge.home().join("memory.db")).unwrap();
    memories.execute_batch("CREATE TABLE ballast AS SELECT zeroblob(5000000); PRAGMA wal_checkpoint").unwrap();
    assert!(lodge.ok(["doctor"]).contains("--thorough"));
}

#[test]
fn an_index_at_odds_with_its_table_is_found_in_a_large_store_too() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "one"]);
    let database = rusqlite::Connection::open(lodge.home().join("lodge.db")).unwrap();
    let mislabel = "UPDATE sqlite_schema SET sql = replace(sql, '(finding)', '(at)') WHERE name = 'history_by_finding'";
    database.execute_batch(&format!("PRAGMA writable_schema = ON; {mislabel}")).unwrap();
    assert_fault(&lodge, "store", "damaged");
    database.execute_batch("CREATE TABLE ballast AS SELECT zeroblob(5000000); PRAGMA wal_checkpoint").unwrap();
    assert!(lodge.ok(["doctor"]).contains("--thorough"));
    assert!(lodge.run(["doctor", "--thorough"]).stdout.contains("damaged"));
    lodge.fails(["jobs", "run", "snapshot"]);
    assert!(faults(&lodge)[0].starts_with("store: The database is damaged"));
}
