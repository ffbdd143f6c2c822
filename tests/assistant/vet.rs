//! `vet`.

use serde_json::json;

use super::{household, last_request};
use crate::support::{FakeModel, FakeTelegram, Script, Terminal, fields};

fn question(text: &str) -> Script {
    Script::Json(json!({"question": text, "ruling": null}))
}

fn ruling(verdict: &str) -> serde_json::Value {
    json!({"verdict": verdict, "reason": "Nobody has asked.", "next": "Ask five neighbours."})
}

#[test]
fn it_asks_one_question_at_a_time_and_files_its_ruling() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    let park = Script::Json(json!({"question": null, "ruling": ruling("park")}));
    model.script([question("Who wants it? And would they pay?"), question("Since when?"), park]);
    let mut vet = Terminal::start(lodge.command(["vet", "a tool library"]));
    vet.expect("Who wants it?");
    vet.enter("only me").expect("Since when?");
    vet.enter("tuesday").expect("Park. Nobody has asked.");
    assert!(!vet.raw().contains("pay") && last_request(&model).contains("only me"));
    vet.ends_well();
    assert!(lodge.ok(["idea"]).contains("a tool library"));
    assert_eq!(lodge.json(["task", "show", "4"])["evidence"][0], "Who wants it? only me");
}

#[test]
fn it_ends_even_if_the_model_would_ask_for_ever() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    model.answer_with(
        |call| if call.text().contains("Rule now") { Script::Json(ruling("refine")) } else { question("Why?") },
    );
    assert!(lodge.run_with_input(["vet", "a podcast"], "because\n".repeat(20)).ok().contains("Refine."));
    assert_eq!(model.calls().len(), 7);

    assert_eq!(fields(&lodge.json(["vet", "a blog"]), ["question", "conversation"]), json!(["Why?", 2]));
    assert_eq!(fields(&lodge.json(["vet", "--resume", "2", "enough"]), ["verdict", "finding"]), json!(["refine", 5]));
    assert!(lodge.fails(["vet", "--resume", "2", "more"]).contains("no open question"));
}

#[test]
fn in_telegram_the_answers_are_replies() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    let _daemon = lodge.with_telegram(&telegram).serve();
    model.script([question("Who wants it?"), Script::Json(json!({"ruling": ruling("pursue")}))]);
    let asked = telegram.ask("/vet a tool library");
    telegram.draft("the whole street").replying_to(&asked).send();
    assert!(telegram.wait_for_message("Pursue.").text.contains("Added #4 as a task"));
}

#[test]
fn a_long_idea_gets_a_short_title_and_is_kept_whole() {
    let model = FakeModel::start();
    let lodge = household(&model.local("home"));
    model.script([Script::Json(json!({"question": null, "ruling": ruling("pursue")}))]);
    lodge.ok(["vet", "a tool library\n\nIt would lend drills."]);
    let task = lodge.json(["task", "show", "4"]);
    assert_eq!((&task["title"], &task["evidence"][1]), (&json!("a tool library"), &json!("It would lend drills.")));
}
