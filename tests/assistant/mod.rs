//! The assistant, on a scripted model over real HTTP.

mod hub;
mod pair;
mod phone;
mod terminal;
mod vet;

use serde_json::{Value, json};

use crate::support::models::{call, say};
use crate::support::{FakeModel, Script, TestLodge, column};

/// Tasks 1 and 2 are for the house, and 3 is not.
pub fn household(settings: &str) -> TestLodge {
    let lodge = TestLodge::new();
    lodge.config(settings);
    for task in ["paint the fence +house", "fix the tap +house", "send the invoice +work"] {
        lodge.ok(["task", "add", task]);
    }
    lodge
}

fn moving_the_house_tasks() -> [Script; 4] {
    [
        call("hub_priority", json!({"filter": "+house"})),
        call("task_update", json!({"ids": [1], "due": "6 march 2049"})),
        call("task_update", json!({"ids": [2], "due": "6 march 2049"})),
        say("Both are on Saturday now."),
    ]
}

fn due_dates(lodge: &TestLodge) -> Value {
    ["1", "2", "3"].map(|id| lodge.json(["task", "show", id])["dueBy"].clone()).into_iter().collect()
}

fn titles(lodge: &TestLodge) -> Value {
    column(&lodge.json(["task", "list"]), "title")
}

pub fn last_request(model: &FakeModel) -> String {
    model.calls().last().unwrap().text()
}

/// Holds the first request of a conversation under 2,000 tokens. Its JSON has more than 3.4 bytes to a token.
#[track_caller]
fn assert_prompt_is_small(model: &FakeModel) {
    let body = &model.calls()[0].body;
    let bytes = json!([body["messages"], body["tools"]]).to_string().len();
    assert!(body["tools"].as_array().unwrap().len() > 8 && bytes < 6800, "{bytes} bytes: {body}");
}
