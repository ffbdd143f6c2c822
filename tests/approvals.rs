//! The rules of approvals, none of which needs a sandbox.

use serde_json::json;

use crate::support::TestLodge;
use crate::support::workshop::{FIX, Workshop};

const MONDAY: &str = "2027-03-01T09:00:00+01:00";
const A_WEEK_ON: &str = "2027-03-08T09:00:00+01:00";

#[test]
fn do_shows_what_would_happen_and_waits() {
    let shop = Workshop::new(FIX);
    shop.at(MONDAY);
    let shown = shop.ok(["do", "1"]);
    for part in
        ["#1 fix the greeting", "app, from main in $TMP/repo", "script (local): sh $TMP/agent.sh", "grep -qx hello"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    let approval = &shop.json(["list-approvals"])[0];
    assert_eq!(
        [&approval["id"], &approval["kind"], &approval["expiresAt"]],
        [&json!(1), &json!("run"), &json!(A_WEEK_ON)]
    );
    assert_eq!(shop.json(["do", "1"])["approval"], 1);
    assert_eq!((shop.pending().len(), shop.run_count(), shop.finding_status()), (1, 0, json!("open")));
}

#[test]
fn a_dry_run_stores_nothing() {
    let shop = Workshop::new(FIX);
    assert!(shop.ok(["do", "1", "--dry-run", "--yes"]).contains("fix the greeting"));
    shop.model("").run(["do", "1", "--dry-run"]).fails();
    assert_eq!((shop.pending().len(), shop.run_count(), shop.json(["egress", "log"])), (0, 0, json!([])));
}

#[test]
fn racing_approvals_start_one_run() {
    let shop = Workshop::new(FIX);
    shop.ok(["do", "1"]);
    let outputs: Vec<_> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..6).map(|_| scope.spawn(|| shop.run(["approve", "1", "--json"]))).collect();
        racers.into_iter().map(|racer| racer.join().unwrap()).collect()
    });
    let (won, lost): (Vec<_>, Vec<_>) = outputs.iter().partition(|output| output.code == Some(0));
    assert_eq!((won.len(), &won[0].json()["run"], shop.run_count()), (1, &json!(1), 1));
    assert!(lost.iter().all(|output| output.fails().contains("already decided")));
}

#[test]
fn a_rejected_approval_never_acts() {
    let shop = Workshop::new(FIX);
    shop.ok(["do", "1"]);
    assert_eq!(shop.json(["reject", "1", "--feedback", "not this week"])["status"], "rejected");
    assert!(shop.fails(["approve", "1"]).contains("already decided: it was rejected"));
    assert!(shop.ok(["task", "show", "1"]).contains("not this week"));
    assert_eq!((shop.pending().len(), shop.run_count()), (0, 0));
}

#[test]
fn an_approval_expires_after_seven_days_and_only_tick_writes_that_down() {
    let shop = Workshop::new(FIX);
    shop.at(MONDAY).ok(["do", "1"]);
    shop.at(A_WEEK_ON);
    assert!(shop.pending().is_empty());
    assert!(shop.fails(["approve", "1"]).contains("has expired"));
    shop.at("2027-03-08T08:59:59+01:00");
    assert_eq!(shop.pending(), ["1 run"]);
    shop.at(A_WEEK_ON).ok(["tick"]);
    assert!(shop.at(MONDAY).fails(["approve", "1"]).contains("has expired"));
    assert_eq!(shop.run_count(), 0);
}

#[test]
fn an_approval_is_asked_again_when_its_action_has_changed() {
    let shop = Workshop::new(FIX);
    shop.ok(["do", "1"]);
    let changes: [&dyn Fn(); 6] = [
        &|| drop(shop.ok(["task", "edit", "1", "--title", "delete the greeting"])),
        &|| drop(shop.ok(["task", "edit", "1", "--note", "and the notes"])),
        &|| _ = shop.checks(&["true"]),
        &|| _ = shop.model("local = true\nnetwork = true"),
        &|| drop(shop.ok(["egress", "allow", "run-network"])),
        &|| drop(shop.write("lodge/workflows/quick.toml", "attempts = 5")),
    ];
    for (id, change) in (1..).zip(changes) {
        change();
        assert!(shop.fails(["approve", &id.to_string()]).contains("is outdated"));
        assert_eq!(shop.pending(), [format!("{} run", id + 1)]);
    }
    assert!(shop.ok(["list-approvals"]).contains("open (run-network) for the agent, none for the checks"));
    shop.ok(["task", "done", "1"]);
    assert!(shop.fails(["approve", "7"]).contains("is outdated"));
    shop.ok(["task", "reopen", "1"]);
    assert_eq!((shop.pending().len(), shop.run_count()), (0, 0));
}

#[test]
fn an_adjustment_needs_its_own_approval() {
    let shop = Workshop::new(FIX);
    shop.ok(["do", "1"]);
    assert!(shop.ok(["adjust", "1", "keep it", "lower case"]).contains("You added: keep it lower case"));
    assert!(shop.fails(["approve", "1"]).contains("Approval 2 took its place"));
    assert_eq!((shop.pending(), shop.run_count()), (vec!["2 run".to_owned()], 0));

    shop.write("empty.txt", " \n");
    assert!(shop.fails(["approve", "2", "--edit", "empty.txt"]).contains("empty"));
    shop.write("edit.txt", "\u{feff}no full stop\r\n");
    let granted = shop.json(["approve", "2", "--edit", "edit.txt"]);
    assert_eq!([&granted["id"], &granted["run"]], [3, 1]);
    assert!(granted["preview"].as_str().unwrap().contains("keep it lower case\nYou added: no full stop\n"));
}

#[test]
fn a_cloud_agent_needs_its_axes_when_asked_for_and_when_approved() {
    let shop = Workshop::new(FIX);
    shop.model("");
    assert!(shop.fails(["do", "1"]).contains("lodge egress allow cloud-inference"));
    shop.ok(["egress", "allow", "cloud-inference"]);
    assert!(shop.ok(["do", "1"]).contains("script (cloud)"));
    shop.ok(["task", "add", "chart my weight #private"]);
    let refusal = shop.fails(["do", "2"]);
    assert!(refusal.contains("private-inference") && !refusal.contains("weight"), "{refusal}");
    shop.ok(["egress", "deny", "cloud-inference"]);
    assert!(shop.fails(["approve", "1"]).contains("cloud-inference axis is closed"));

    let ledger = shop.json(["egress", "log"]);
    assert_eq!(ledger.as_array().unwrap().iter().map(|entry| &entry["allowed"]).collect::<Vec<_>>(), [false; 3]);
    assert_eq!((shop.pending(), shop.run_count()), (vec!["1 run".to_owned()], 0));
}

#[test]
fn the_conversation_opens_with_what_is_pending_and_not_with_what_was_decided() {
    let shop = Workshop::new(FIX);
    shop.ok(["do", "1"]);
    shop.ok(["reject", "1"]);
    shop.ok(["do", "1"]);
    let shown = shop.run_with_input([""; 0], "1\n").ok();
    assert!(!shown.contains("Approval 1") && shown.contains("Approved, for run 1"), "{shown}");
}

#[test]
fn what_is_missing_is_named_with_the_next_step() {
    let lodge = TestLodge::new();
    lodge.ok(["task", "add", "fix it"]);
    assert!(lodge.fails(["do", "1"]).contains("lodge project add"));
    assert!(lodge.fails(["project", "add", "user"]).contains("is not a git checkout"));
    assert!(lodge.program("git").args(["init", "-q", "bare-bones"]).status().unwrap().success());
    assert!(lodge.fails(["project", "add", "bare-bones"]).contains("Make a first commit"));
    assert!(lodge.fails(["approve", "9"]).contains("There is no approval 9"));
    assert!(lodge.fails(["runs", "wait", "9"]).contains("There is no run 9"));

    let shop = Workshop::new(FIX);
    assert!(shop.fails(["do", "1", "--workflow", "../slow"]).contains("Choose from: critique, debug"));
    assert!(shop.fails(["project", "add", "repo", "--readable", "lodge"]).contains("No run may see"));
    assert!(shop.config("").fails(["do", "1"]).contains("No model has the generator role"));
    shop.config("[models.mine]\nprovider = 'command'\ncommand = ['no-such-agent']\nlocal = true");
    assert!(shop.fails(["do", "1"]).contains("no-such-agent, which is not installed"));
    shop.model("local = true").ok(["project", "add", "repo"]);
    assert!(shop.fails(["do", "1"]).contains("several projects: app, repo"));
    shop.ok(["do", "1", "--project", "REPO"]);
    shop.ok(["project", "remove", "repo"]);
    assert!(shop.fails(["approve", "1"]).contains("is outdated"));
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_sandbox_a_run_refuses_and_says_how_to_get_one() {
    let shop = Workshop::new(FIX);
    std::fs::create_dir(shop.path("tools")).unwrap();
    for tool in ["git", "sh"] {
        std::os::unix::fs::symlink(lodge::process::find_program(tool).unwrap(), shop.path("tools").join(tool)).unwrap();
    }
    shop.env("PATH", shop.path("tools")).ok(["do", "1", "--yes"]);
    assert!(shop.fails(["runs", "wait", "1"]).contains("apt install bubblewrap"));
    assert!(!shop.path("tray/prompts").exists());
    assert_eq!(shop.finding_status(), "open");
}

#[test]
fn the_terminal_shows_all_that_the_agent_is_told() {
    let shop = Workshop::new(FIX);
    let (title, long) = (format!("{}title's end", "word ".repeat(80)), format!("{}line's end", "word ".repeat(900)));
    let evidence: Vec<String> = (0..40).map(|number| format!("item {number}")).chain([long]).collect();
    let report = json!({"id": "k", "domain": "code", "title": title, "kind": "risk", "urgency": 3, "status": "open",
        "tags": [], "surfacedAt": "2027-03-01T09:00:00Z", "severity": 2, "evidence": evidence});
    shop.run_with_input(["task", "ingest"], report.to_string()).ok();
    shop.ok(["task", "note", "2", "plain\u{e0041}"]);
    shop.write("lodge/workflows/quick.md", "Work in haste.");
    for shown in [shop.ok(["do", "k"]), shop.ok(["list-approvals"])] {
        for part in evidence.iter().map(String::as_str).chain([&title, r"plain\u{e0041}", "Work in haste."]) {
            assert!(shown.contains(part), "{part} is not in {shown}");
        }
    }
}

#[test]
fn undoing_a_capture_withdraws_its_approval() {
    let shop = Workshop::new(FIX);
    shop.ok(["do", "1"]);
    assert!(shop.ok(["undo"]).contains("Approval 1 is withdrawn."));
    shop.ok(["task", "reopen", "1"]);
    assert!(shop.fails(["approve", "1"]).contains("is outdated"));
}
