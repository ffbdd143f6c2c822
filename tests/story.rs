//! The whole loop, from a message in Telegram to a merged change.

use serde_json::json;

use crate::support::workshop::{FIX, Workshop};
use crate::support::{FakeTelegram, column};

#[test]
#[ignore = "needs bubblewrap, and checks each request against the Bot API's specification in LODGE_TEST_DATA"]
fn capture_rank_remind_approve_run_merge() {
    let agent = format!("case $prompt in *'found hullo'*) {FIX};; *) echo hullo > greeting.txt;; esac");
    let (shop, telegram) = (Workshop::new(&agent), FakeTelegram::start());
    let mut daemon = shop.with_telegram(&telegram).serve();

    let card = telegram.ask("correct the spelling of hello p1 #code");
    assert!(card.text.starts_with("Added #2 correct the spelling of hello"));
    assert!(telegram.ask("/priority").text.contains("1. #2 correct the spelling of hello — p1\n2. #1"));

    let soon = chrono::Utc::now() + chrono::TimeDelta::seconds(8);
    telegram.draft(&soon.to_rfc3339_opts(chrono::SecondsFormat::Secs, true)).replying_to(&card).send();
    assert_eq!(telegram.wait_for_message("⏰ #2").labels(), ["Done", "Snooze"]);

    let approval = telegram.ask("/do 2");
    assert!(["app", "script", "grep -qx hello"].iter().all(|part| approval.text.contains(part)), "{approval}");
    daemon.kill9();
    telegram.tap(&approval, "Approve");
    let mut daemon = shop.serve();
    telegram.tap(&approval, "Approve");

    let merge = telegram.wait_for_message("Merge run 1");
    assert!(merge.text.contains("greeting.txt +1 -1"), "{merge}");
    assert_eq!(shop.read("repo/greeting.txt"), "helo\n");
    telegram.tap(&merge, "Approve");
    telegram.wait_for_message("Run 1 in app: merged");

    assert_eq!(shop.read("repo/greeting.txt"), "hello\n");
    assert_eq!((shop.run_count(), shop.prompts().len(), shop.pending().len()), (1, 2, 0));
    assert_eq!(column(&shop.json(["task", "list", "--all"]), "status"), json!(["open", "done"]));
    assert!(column(&shop.json(["egress", "log"]), "axis").as_array().unwrap().iter().all(|axis| axis == "telegram"));
    assert!(daemon.terminate().success());
}
