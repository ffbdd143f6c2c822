//! Incidents, with commands that only write files in the scratch folder.

mod life;
mod playbooks;
mod rollback;

use serde_json::Value;

use crate::support::TestLodge;

/// A Lodge with incident 1 open, and commands allowed.
fn in_incident() -> TestLodge {
    let lodge = TestLodge::new();
    lodge.ok(["egress", "allow", "operations"]);
    lodge.ok(["incident", "start", "checkout answers 500"]);
    lodge.write("log", "");
    lodge
}

/// Makes a change that writes its name in the log.
fn act(lodge: &TestLodge, name: &str, undo: &str) {
    lodge.ok(["incident", "act", "1", name, "--run", &format!("echo {name} >>log"), "--undo", undo, "--yes"]);
}

fn log(lodge: &TestLodge) -> String {
    lodge.read("log").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn status(lodge: &TestLodge) -> Value {
    lodge.json(["incident", "status", "1"])
}

/// Grants the one pending approval, waits for its commands, and gives what it showed.
fn approve(lodge: &TestLodge) -> String {
    let pending = lodge.json(["list-approvals"]);
    let [approval] = &pending.as_array().unwrap()[..] else { panic!("{pending:#}") };
    lodge.run(["approve", &approval["id"].to_string()]);
    lodge.run(["incident", "wait", "1"]);
    approval["preview"].as_str().unwrap().into()
}
