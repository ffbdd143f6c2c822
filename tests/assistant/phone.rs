//! The assistant in Telegram.

use serde_json::json;

use super::{due_dates, household, last_request, moving_the_house_tasks, titles};
use crate::support::models::{call, say};
use crate::support::{FakeModel, FakeTelegram, Script, wait_for};

#[test]
fn a_reply_goes_on_and_plain_text_stays_a_capture() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    lodge.ok(["task", "add", "see the oncologist +medical"]);
    lodge.ok(["learn", "--private", "--always", "Tasks about chemotherapy come first."]);
    let _daemon = lodge.with_telegram(&telegram).serve();
    model.script(moving_the_house_tasks());
    telegram.say("/ask move everything for the house to saturday");
    let answer = telegram.wait_for_button("Undo");
    assert!(answer.text.contains("Both are on Saturday") && answer.text.contains("#2 fix the tap"), "{}", answer.text);

    model.script([call("hub_priority", json!({})), say("Just <b>the</b> invoice.")]);
    telegram.draft("and what is left").replying_to(&answer).send();
    telegram.wait_for_message("Just <b>the</b> invoice.");
    let seen = last_request(&model);
    assert!(seen.contains("for the house to saturday") && !seen.contains("oncologist") && !seen.contains("chemo"));
    assert!(!telegram.ask("/memory").text.contains("chemo"));

    telegram.tap(&answer, "Undo");
    telegram.wait_for_message("Undid");
    assert_eq!(due_dates(&lodge), json!([null, null, null]));
    let calls = model.calls().len();
    telegram.ask("buy stamps");
    assert!(titles(&lodge).as_array().unwrap().contains(&json!("buy stamps")) && model.calls().len() == calls);
}

#[test]
fn a_reply_to_a_cited_answer_knows_that_answer() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    lodge.write("lodge/vault/House.md", "The boiler was serviced on 3 May.");
    let _daemon = lodge.with_telegram(&telegram).serve();
    let claim = json!({"text": "On 3 May.", "passage": 1, "quote": "serviced on 3 May"});
    model.script([Script::Json(json!({"claims": [claim]})), say("Will do.")]);
    let answer = telegram.ask("/ask when was the boiler serviced?");
    telegram.draft("remind me a year on").replying_to(&answer).send();
    telegram.wait_for_message("Will do.");
    assert!(last_request(&model).contains("On 3 May."));
}

#[test]
fn a_slow_answer_grows_in_one_message() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    let _daemon = lodge.with_telegram(&telegram).serve();
    model.answer_with(|_| {
        std::thread::sleep(std::time::Duration::from_millis(2100));
        say("All is quiet today.")
    });
    telegram.say("/ask tell me about today");
    wait_for("the whole answer", || telegram.messages().into_iter().find(|it| it.text == "All is quiet today."));
    assert_eq!(telegram.messages().iter().filter(|it| it.text.starts_with("All is")).count(), 1);
    assert_eq!(telegram.requests_to("editMessageText").len(), 1);
}

#[test]
fn a_request_that_was_killed_halfway_is_not_done_twice() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    let mut daemon = lodge.with_telegram(&telegram).serve();
    model.script([call("task_add", json!({"text": "buy paint"})), Script::Hang]);
    telegram.say("/ask add paint");
    wait_for("the second call", || (model.calls().len() == 2).then_some(()));
    daemon.kill9();

    let _daemon = lodge.serve();
    let answer = telegram.wait_for_message("did not start again");
    assert_eq!((titles(&lodge).as_array().unwrap().len(), model.calls().len()), (4, 2));
    telegram.tap(&answer, "Undo");
    telegram.wait_for_message("Undid");
    assert_eq!(lodge.json(["task", "show", "4"])["status"], "dropped");
}

#[test]
fn a_model_that_hangs_holds_up_no_search() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = household(&model.local("home"));
    let _daemon = lodge.with_telegram(&telegram).serve();
    model.script([Script::Hang]);
    telegram.say("/ask move everything to saturday");
    wait_for("the model to be asked", || (model.requests() > 0).then_some(()));
    telegram.say("/search tap");
    telegram.wait_for_message("fix the tap");
}
