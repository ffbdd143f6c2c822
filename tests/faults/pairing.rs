//! `init`, killed or refused room while the owner answers the bot.

use serde_json::json;

use super::interruptions::{LASTING, faults, sample};
use super::titles;
use crate::support::telegram::{OWNER, TOKEN};
use crate::support::{Daemon, FakeTelegram, TestLodge, wait_for};

/// Runs `init` under strace and sends the code if one is shown. Says whether it succeeded.
fn pair(lodge: &TestLodge, telegram: &FakeTelegram, options: &[&str]) -> bool {
    let mut strace = lodge.program("strace");
    strace.args(["-f", "-y", "-o", "trace", "-e", &format!("trace={LASTING}")]).args(options);
    let mut init = Daemon::spawn(strace.args([env!("CARGO_BIN_EXE_lodge"), "init"]));
    wait_for("a code, or the end", || (init.log().contains("Waiting") || !init.is_running()).then_some(()));
    if let Some((_, rest)) = init.log().split_once("?start=") {
        telegram.say(&format!("/start {}", rest.lines().next().unwrap()));
    }
    let is_done = init.wait().success();
    assert!(!init.log().contains("panicked"));
    is_done
}

fn before_pairing() -> (TestLodge, FakeTelegram) {
    let (lodge, telegram) = (TestLodge::new(), FakeTelegram::start());
    lodge.with_telegram(&telegram).without_env("TELEGRAM_ALLOWED_USERS").ok(["task", "add", "typed"]);
    telegram.say("written before");
    (lodge, telegram)
}

#[test]
#[ignore = "needs strace"]
fn interruptions_of_init_store_all_of_the_pairing_or_none_and_lose_no_message() {
    let (whole, telegram) = before_pairing();
    assert!(pair(&whole, &telegram, &[]));
    let faults = sample("init", faults(&whole.read("trace")));
    assert!(!faults.is_empty());
    for fault in &faults {
        let (lodge, telegram) = before_pairing();
        let is_done = pair(&lodge, &telegram, &["-e", &format!("inject={fault}")]);
        if !lodge.path("lodge/config.toml").exists() {
            assert!(!is_done && pair(&lodge, &telegram, &[]), "{fault}");
        }
        assert!(lodge.read("lodge/config.toml").contains(TOKEN), "{fault}");
        assert_eq!(lodge.json(["config", "get", "telegram.allowed_users"]), json!([OWNER]), "{fault}");
        let _daemon = lodge.serve();
        telegram.say("written afterwards");
        telegram.wait_for_message("written afterwards");
        assert_eq!(titles(&lodge), json!(["typed", "written before", "written afterwards"]), "{fault}");
    }
    println!("init: {} interruptions", faults.len());
}
