//! `chat` in a real pseudo-terminal.

use serde_json::json;

use super::{due_dates, household, last_request, moving_the_house_tasks};
use crate::support::models::{call, say};
use crate::support::{FakeModel, Script, Terminal, column, wait_for};

#[test]
fn a_conversation_is_edited_undone_saved_and_resumed() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    model.script(moving_the_house_tasks());
    let mut chat = Terminal::start(lodge.command(["chat"]));
    // Backspace, and Ctrl-A for the start of the line.
    chat.enter("the house tasks to sun\x7f\x7fat\x01move ");
    assert!(chat.expect("[1] Undo").contains("#2 fix the tap"));
    assert!(last_request(&model).contains("] move the house tasks to sat"));
    chat.enter("1").expect("Undid");
    assert_eq!(due_dates(&lodge), json!([null, null, null]));

    model.script([say("Look \x1b]0;owned\x07 here.")]);
    chat.enter("7").expect("here.");
    assert!(last_request(&model).contains("] 7") && !chat.raw().contains("\x1b]0;"));
    assert!(chat.enter("/stat\tu\t").expect("Careful: off").contains("1, 2 messages"));
    chat.enter("/clear").expect("/open 1");
    chat.enter("hello").expect("OK");
    assert!(!last_request(&model).contains("house tasks"));
    chat.enter("/quit");
    chat.ends_well();
    assert_eq!(column(&lodge.json(["chat", "--list"]), "title"), json!(["hello", "move the house tasks to sat"]));

    let mut chat = Terminal::start(lodge.command(["chat", "--resume", "1"]));
    model.script([say("The house tasks were moved once."), say("Again.")]);
    chat.enter("/compact").expect("now a summary");
    // Up, past /compact and 7, to the first line of the earlier session.
    chat.enter("\x1b[A\x1b[A\x1b[A").expect("Again.");
    let seen = last_request(&model);
    assert!(
        seen.contains("moved once") && seen.contains("] move the house tasks") && !seen.contains("owned"),
        "{seen}"
    );
    chat.expect("> ");
    chat.press("\x04");
    chat.ends_well();
    lodge.ok(["chat", "--erase", "1"]);
    assert!(lodge.fails(["chat", "--resume", "1"]).contains("There is no conversation 1"));
}

#[test]
fn ctrl_c_stops_the_answer_and_not_the_conversation() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    model.script([Script::Hang, say("Still here.")]);
    let mut chat = Terminal::start(lodge.command(["chat"]));
    chat.enter("think hard");
    wait_for("the request", || model.calls().pop());
    chat.interrupt();
    chat.enter("are you there").expect("Still here.");
}

#[test]
fn a_careful_assistant_asks_before_each_change() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    let finish = |id| call("task_update", json!({"ids": [id], "status": "done"}));
    model.script([finish(1), finish(2), say("The tap is done.")]);
    let mut chat = Terminal::start(lodge.command(["chat"]));
    chat.enter("/careful").expect("before every change");
    chat.enter("finish one").expect("Allow it?");
    chat.press("I meant the tap\n").expect("Allow it?");
    chat.press("y\n").expect("#2 fix the tap: done");
    assert!(last_request(&model).contains("I meant the tap"));
    assert_eq!(lodge.json(["task", "show", "1"])["status"], "open");
}

#[test]
fn a_team_brings_its_model_and_its_memory() {
    let (usual, own) = (FakeModel::start(), FakeModel::start());
    let team = "[teams.garden]\nmemory = 'outdoors'\nroles = { default = 'own' }\n[roles]\ndefault = 'usual'\n";
    let lodge = household(&format!("{team}{}{}", usual.local("usual"), own.local("own")));
    lodge.ok(["learn", "--team", "garden", "Roses are pruned in March."]);
    lodge.run_with_input(["chat", "garden"], "prune the roses\n").ok();
    lodge.run_with_input(["chat"], "prune the roses\n").ok();
    assert!(last_request(&own).contains("in March") && !last_request(&usual).contains("in March"));
    assert!(lodge.fails(["chat", "kitchen"]).contains("no team kitchen"));
}
