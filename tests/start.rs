//! Starting Lodge: the terminal conversation, `init`, the daemon and the settings.

use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;
use rustix::process::Signal;
use serde_json::json;

use crate::support::telegram::{OWNER, TOKEN};
use crate::support::{Daemon, FakeTelegram, TestLodge, column};
use crate::tasks::monday;
use crate::telegram::titles;

const NO_ARGS: [&str; 0] = [];

#[test]
fn with_no_configuration_the_conversation_opens_in_the_terminal() {
    let lodge = monday();
    assert_snapshot!(lodge.run_with_input(NO_ARGS, "call the bank friday\n1\n7\n/undo\n/quit\nnot read\n").ok(), @r#"
    Lodge. Write what needs doing, such as: call the dentist friday 3pm #phone p1
    /today shows what is next, /help the rest, and /quit leaves. A number picks a choice.
    `lodge init` brings this conversation to Telegram.

    Added #1 call the bank
    due Fri 5 Mar
      [1] Done  [2] Snooze
      [3] Undo  [4] Keep as typed

    Done: #1 call the bank
      [1] Undo

    There is no choice 7. To capture a number, write /add 7

    Undid "done":
    #1 call the bank — due Fri 5 Mar
      [1] Done  [2] Snooze  [3] Drop
    "#);
    assert_eq!(lodge.json(["egress", "log"]), json!([]));
}

#[test]
fn without_a_bot_a_reminder_is_delivered_in_the_terminal_once() {
    let lodge = monday();
    lodge.ok(["task", "add", "stretch at 10am"]);
    lodge.at("2027-03-01T10:00:00+01:00");
    assert!(lodge.run_with_input(NO_ARGS, "").ok().contains("⏰ #1 stretch"));
    assert!(!lodge.run_with_input(NO_ARGS, "").ok().contains("stretch"));
}

#[test]
fn a_second_daemon_is_refused_while_the_conversation_works_and_signals_stop_cleanly() {
    let lodge = TestLodge::new();
    for signal in [Signal::INT, Signal::TERM] {
        let mut daemon = lodge.serve();
        assert!(lodge.fails(["serve"]).contains("already running"));
        assert!(lodge.run_with_input(NO_ARGS, "beside it\n").ok().contains("Added"));
        assert!(daemon.stop_with(signal).success());
    }
    assert!(lodge.fails(["telegram"]).contains("no bot token"));
}

pub fn begin_init(lodge: &TestLodge, telegram: &FakeTelegram, flags: &[&str]) -> (Daemon, String) {
    let mut init =
        lodge.with_telegram(telegram).without_env("TELEGRAM_ALLOWED_USERS").spawn([&["init"], flags].concat());
    init.wait_for_log("Waiting");
    let code = init.log().split("?start=").nth(1).unwrap().lines().next().unwrap().to_owned();
    (init, code)
}

#[test]
fn init_pairs_whoever_sends_the_code_and_stores_the_token_privately() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    telegram.say("written before pairing");
    let (mut init, code) = begin_init(&lodge, &telegram, &["--timezone", "asia/tokyo"]);
    telegram.draft("/start 0000000000").by(4242).send();
    telegram.draft(&code).by(4243).in_group(-100).send();
    telegram.say(&format!("/start {code}"));
    assert!(init.wait().success() && !init.log().contains(TOKEN));

    lodge.without_env("TELEGRAM_BOT_TOKEN").without_env("TELEGRAM_API_URL");
    assert_eq!(lodge.json(["config", "get", "telegram.allowed_users"]), json!([OWNER]));
    assert_eq!(lodge.json(["config", "get", "timezone"]), "Asia/Tokyo");
    assert!(!lodge.ok(["config", "get"]).contains(TOKEN));
    let mode = |path: &str| lodge.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode("lodge"), mode("lodge/config.toml"), mode("lodge/lodge.db")], [0o700, 0o600, 0o600]);
    let _daemon = lodge.serve();
    telegram.ask("written afterwards");
    assert_eq!(titles(&lodge), json!(["written before pairing", "written afterwards"]));
}

#[test]
fn init_changes_nothing_and_loses_no_message_if_the_code_expires_or_the_token_is_wrong() {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    telegram.say("written before");
    let (mut init, _) = begin_init(&lodge, &telegram, &["--wait", "1"]);
    assert!(!init.wait().success() && init.log().contains("expired"));
    assert!(lodge.env("TELEGRAM_BOT_TOKEN", "123:wrong").fails(["init"]).contains("does not accept the bot token"));
    assert!(lodge.without_env("TELEGRAM_BOT_TOKEN").fails(["init"]).contains("BotFather"));
    assert!(!lodge.home().join("config.toml").exists());

    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.wait_for_message("Added #1 written before");
}

#[test]
fn config_set_reads_each_value_as_its_type_and_keeps_comments() {
    let lodge = TestLodge::new();
    lodge.config("# mine\ntimezone = 'UTC' # why\n");
    for (key, typed, stored) in [
        ("timezone", "Europe/Lisbon", json!("Europe/Lisbon")),
        ("quiet_hours", "22:00-07:00", json!("22:00-07:00")),
        ("hub.domains.work.reports", "5", json!(5)),
        ("hub.domains.someday", "-20", json!(-20)),
        ("telegram.allowed_users", "12, 34", json!([12, 34])),
        ("telegram.allowed_users", "12", json!([12])),
        ("models.script.command", r#"["agent", "--yes"]"#, json!(["agent", "--yes"])),
        ("models.script.model", "4", json!("4")),
    ] {
        lodge.ok(["config", "set", key, typed]);
        assert_eq!(lodge.json(["config", "get", key]), stored);
    }
    assert!(lodge.read("lodge/config.toml").starts_with("# mine\ntimezone = \"Europe/Lisbon\" # why\n"));
}

#[test]
fn a_bad_setting_is_named_changes_nothing_and_shows_no_secret() {
    let lodge = TestLodge::new();
    assert!(lodge.fails(["config", "set", "timezone", "Mars/Olympus"]).contains("not a time zone"));
    assert!(lodge.fails(["config", "set", "hub.weights.deu", "5"]).contains("deu"));
    assert!(!lodge.home().join("config.toml").exists());
    let fault = lodge.config(&format!("[telegram]\nbot_token = \"{TOKEN}")).fails(["config", "check"]);
    assert!(fault.contains("line 2") && !fault.contains(TOKEN), "{fault}");
    lodge.config("timezone = 'Nowhere'").ok(["config", "set", "timezone", "UTC"]);
}

#[test]
fn every_axis_is_closed_until_it_is_opened_and_a_token_opens_telegram() {
    let lodge = TestLodge::new();
    let open = || {
        let mut axes = lodge.json(["egress", "status"]);
        axes.as_array_mut().unwrap().retain(|axis| axis["open"] == true);
        column(&axes, "axis")
    };
    assert_eq!(open(), json!([]));
    lodge.env("TELEGRAM_BOT_TOKEN", TOKEN).ok(["egress", "allow", "gmail"]);
    assert_eq!(open(), json!(["telegram", "gmail"]));
    assert_eq!(lodge.run(["egress", "allow", "everything"]).code, Some(2));
}

#[test]
fn config_get_knows_the_defaults_that_are_given_in_code() {
    let lodge = TestLodge::new();
    lodge.ok(["config", "set", "ship.method", "squash"]);
    let values =
        ["ship.method", "web.port", "mcp.approvals", "security.threshold"].map(|key| lodge.ok(["config", "get", key]));
    assert_eq!(values.concat(), "squash\n5634\nfalse\nhigh\n");
}

#[test]
fn a_coding_agent_that_is_named_for_the_generator_alone_serves_every_role() {
    let lodge = TestLodge::new();
    lodge.ok(["config", "set", "roles.generator", "claude-code"]);
    assert!(
        lodge.ok(["role", "list"]).lines().any(|line| line.starts_with("researcher") && line.contains("claude-code"))
    );
}

#[test]
fn a_file_is_refused_past_the_limit_of_its_kind() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "list"]);
    for (file, bytes, command, limit) in [
        ("a.txt", 129 << 20, "import todotxt a.txt", "128 MiB"),
        ("a.json", 2 << 30, "task ingest a.json", "1 GiB"),
        ("lodge/jobs/a.toml", 2 << 20, "config check", "1 MiB"),
        ("lodge/config.toml", 2 << 20, "task list", "1 MiB"),
    ] {
        std::fs::File::create(lodge.write(file, "")).unwrap().set_len(bytes).unwrap();
        assert!(lodge.fails(command.split(' ')).contains(&format!("is larger than {limit}.")), "{command}");
    }
}

#[test]
fn a_misspelt_setting_is_not_said_to_be_unset() {
    let lodge = TestLodge::new();
    assert!(lodge.fails(["config", "unset", "privacy.showin"]).contains("no setting privacy.showin"));
    for key in ["privacy.show_in", "google.api_url", "egress.gmail"] {
        lodge.ok(["config", "unset", key]);
    }
    assert_eq!(lodge.json(["config", "get", "egress.gmail"]), false);
}

#[test]
fn a_token_in_the_wrong_place_of_the_settings_is_not_shown() {
    let lodge = TestLodge::new();
    lodge.config("telegram = \"7001:plum\"");
    let error = lodge.fails(["today"]);
    assert!(error.contains("telegram") && !error.contains("plum"), "{error}");
}

#[test]
fn a_draft_that_a_killed_process_left_goes_with_the_days_first_tick() {
    let lodge = TestLodge::new();
    lodge.ok(["today"]);
    let [old, fresh] = ["lodge/.tmpOld", "lodge/.tmpNew"].map(|name| lodge.write(name, "token"));
    std::fs::File::open(&old).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    lodge.ok(["tick"]);
    assert_eq!([old.exists(), fresh.exists()], [false, true]);
}
