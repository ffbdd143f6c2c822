//! Answers from the owner's own material.

use serde_json::{Value, json};

use crate::support::{FakeModel, FakeTelegram, Script, TestLodge, column};

const QUESTION: &str = "When was the boiler serviced?";

fn with_notes(settings: &str) -> TestLodge {
    let lodge = TestLodge::new();
    lodge.config(settings);
    let padding = "The garden needs work.\n".repeat(100);
    lodge.write("lodge/vault/House.md", format!("{padding}The boiler was serviced on 3 May for 140 euros.\n"));
    lodge.write("lodge/vault/Diary.md", "Asthma is worse near the boiler. #private");
    lodge
}

fn claim(text: &str, passage: i32, quote: &str) -> Value {
    json!({"text": text, "passage": passage, "quote": quote})
}

#[test]
fn only_claims_that_their_passage_bears_out_are_given() {
    let model = FakeModel::start();
    let lodge = with_notes(&model.local("home"));
    let sound = claim("On 3 May.", 1, "Boiler was serviced on 3 may");
    let unsound = [
        claim("It cost 410 euros.", 1, "for 140 euros"),
        claim("It was replaced.", 1, "the boiler was replaced"),
        claim("In May.", 2, "serviced on 3 May"),
        claim("In May.", 99, "serviced on 3 May"),
    ];
    model.script(
        [json!([&[sound][..], &unsound].concat()), json!(unsound), json!([])]
            .map(|all| Script::Json(json!({"claims": all}))),
    );
    insta::assert_snapshot!(lodge.ok(["ask", QUESTION]), @r"
    On 3 May. [1]

    [1] House — House.md
    “boiler was serviced on 3 May”

    Left out: 4 claims of the model's that your material does not bear out.
    ");
    assert_eq!(lodge.json(["ask", QUESTION])["answer"], Value::Null);
    assert!(lodge.ok(["ask", QUESTION]).starts_with("No answer was found"));
    assert!(lodge.ok(["ask", "--notes", "Who won the cup?"]).starts_with("No answer was found"));
    assert_eq!(model.calls().len(), 3);
    assert!(model.calls()[0].text().contains("Asthma"));
}

#[test]
fn without_a_model_the_best_passages_are_shown() {
    let lodge = with_notes("");
    let answer = lodge.json(["ask", QUESTION]);
    assert_eq!(column(&answer["passages"], "path"), json!(["House.md", "Diary.md"]));
    assert!(answer["passages"][0]["text"].as_str().unwrap().ends_with("for 140 euros."));
    assert!(lodge.ok(["ask", QUESTION]).contains("No model is set up"));
}

#[test]
fn a_cloud_model_sees_no_private_passage() {
    let model = FakeModel::start();
    let lodge = with_notes(&model.cloud("far"));
    assert!(lodge.ok(["ask", QUESTION]).contains("cloud-inference axis is closed"));
    lodge.ok(["egress", "allow", "cloud-inference"]);
    assert!(lodge.ok(["ask", QUESTION]).contains("Withheld from far, which is not a local model: 1 private passage."));
    let calls = model.calls();
    assert!(calls.len() == 1 && calls[0].text().contains("140 euros") && !calls[0].text().contains("Asthma"));
}

#[test]
fn private_words_stay_out_of_telegram_even_with_a_local_model() {
    let (model, telegram) = (FakeModel::start(), FakeTelegram::start());
    let lodge = with_notes(&model.local("home"));
    let _daemon = lodge.with_telegram(&telegram).serve();
    let reply = telegram.ask(&format!("/ask {QUESTION}")).text;
    assert!(reply.contains("140 euros") && reply.contains("1 private passage"), "{reply}");
    assert!(![reply, model.calls()[0].text()].iter().any(|text| text.contains("Asthma") || text.contains("Diary")));
}
