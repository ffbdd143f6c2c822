//! The local event log.

use super::*;
use crate::support::{column, fields};

#[test]
fn the_log_is_off_until_asked_for_holds_no_text_and_can_be_erased() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "before"]);
    assert_eq!(fields(&lodge.json(["telemetry", "status"]), ["enabled", "events"]), json!([false, 0]));
    assert_eq!((lodge.ok(["telemetry", "export"]), lodge.json(["telemetry", "export"])), (String::new(), json!([])));

    lodge.ok(["telemetry", "on"]);
    let old = lodge.write("lodge/telemetry/2020-01-01.jsonl", "");
    lodge.ok(["task", "add", "zebra crossing"]);
    lodge.fails(["task", "done", "zebra"]);
    lodge.ok(["jobs", "run", "snapshot"]);
    Site::start(&lodge).page("/search?q=zebra");
    let events = lodge.json(["telemetry", "export"]);
    assert_eq!(column(&events, "name"), json!(["task add", "task done", "snapshot", "jobs run", "Search"]));
    assert_eq!(column(&events, "ok"), json!([true, false, true, true, true]));
    let lines = lodge.ok(["telemetry", "export"]);
    assert_eq!(lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect::<Value>(), events);
    assert!(!lines.contains("zebra") && !old.exists());
    assert!(lodge.ok(["telemetry", "status"]).contains("3 commands, 1 job, 1 request"));

    lodge.ok(["telemetry", "off"]);
    lodge.ok(["task", "list"]);
    assert_eq!(lodge.json(["telemetry", "purge"]), json!({"purged": 5}));
    assert_eq!(std::fs::read_dir(lodge.home().join("telemetry")).unwrap().count(), 0);
}
