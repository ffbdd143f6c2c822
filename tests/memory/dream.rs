//! Consolidation.

use serde_json::json;

use super::{holders, in_use};
use crate::support::models::{call, say};
use crate::support::{FakeModel, Script, TestLodge};

fn with(settings: &str, memories: &[&str]) -> TestLodge {
    let lodge = TestLodge::new();
    lodge.config(settings).at("2027-03-01T12:00:00+01:00");
    memories.iter().for_each(|text| drop(lodge.ok(["learn", text])));
    lodge
}

#[test]
fn a_dream_merges_and_retires_and_can_be_undone() {
    let model = FakeModel::start();
    let texts = ["No calls before ten.", "No meetings before ten.", "The car is red.", "The car is blue now."];
    let lodge = with(&model.local("home"), &texts);
    lodge.ok(["learn", "--private", "The safe is in the cellar."]);
    let before = in_use(&lodge);
    model.script([Script::Json(json!({
        "merge": [{"ids": [1, 2], "text": "No calls or meetings before ten."}, {"ids": [4, 5], "text": "Mixed."}],
        "retire": [{"id": 3, "replaced_by": 4}, {"id": 4, "replaced_by": 3}, {"id": 1, "replaced_by": 99}],
    }))]);
    lodge.ok(["memory", "dream"]);
    assert!(!model.calls()[0].text().contains("cellar"));
    assert_eq!(in_use(&lodge), json!(["No calls or meetings before ten.", "The safe is in the cellar.", texts[3]]));
    assert_eq!(lodge.json(["memory", "show", "6"])["mergedFrom"], json!([1, 2]));
    lodge.ok(["memory", "dream", "--undo"]);
    assert_eq!(in_use(&lodge), before);
    assert!(lodge.fails(["memory", "dream", "--undo"]).contains("no dream to undo"));
}

#[test]
fn without_a_model_only_rewordings_merge_and_forgetting_reaches_their_parts() {
    let lodge = with("", &["Water the orchids weekly.", "water orchid weekly", "Never water the orchids weekly."]);
    assert_eq!(lodge.json(["memory", "dream"])["merged"][0]["mergedFrom"], json!([1, 2]));
    assert_eq!(lodge.json(["memory", "forget", "4", "3"])["memories"], json!([1, 2, 3, 4]));
    assert_eq!(holders(&lodge, "orchid"), [""; 0]);
    lodge.ok(["memory", "dream", "--undo"]);
    assert_eq!(in_use(&lodge), json!([]));
}

#[test]
fn the_nightly_dream_asks_a_model_only_if_something_is_new() {
    let model = FakeModel::start();
    let lodge = with(&model.local("home"), &["The car is red.", "The bike is green."]);
    let night = |day: u32| {
        lodge.at(&format!("2027-03-0{day}T04:00:00+01:00")).ok(["tick"]);
        model.calls().len()
    };
    lodge.ok(["tick"]);
    assert_eq!([night(2), night(3), night(4)], [1, 1, 1]);
    lodge.ok(["learn", "The van is white."]);
    assert_eq!([night(5), night(6)], [2, 2]);
}

#[test]
fn a_changed_rule_still_always_holds_and_undo_spares_a_correction() {
    let model = FakeModel::start();
    let lodge = with(&model.local("home"), &[]);
    lodge.ok(["learn", "--always", "Answer in Dutch."]);
    lodge.ok(["learn", "Answer in German."]);
    model.script([Script::Json(json!({"merge": [], "retire": [{"id": 1, "replaced_by": 2}]}))]);
    lodge.ok(["memory", "dream"]);
    assert_eq!(in_use(&lodge), json!(["Answer in German."]));
    assert_eq!(lodge.json(["memory", "list"])[0]["always"], true);

    let correction = json!({"text": "Answer in French.", "kind": "correction", "replaces": 3});
    model.script([call("remember", correction), say("Bien.")]);
    assert_eq!(lodge.json(["ask", "no, French"])["remembered"][0]["always"], true);
    lodge.ok(["memory", "dream", "--undo"]);
    assert_eq!(in_use(&lodge), json!(["Answer in French."]));
}
