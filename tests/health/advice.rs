//! The panel and MedlinePlus.

use serde_json::{Value, json};

use super::services::Services;
use super::{import_labs, lodge};
use crate::support::{FakeModel, Script, column, fields};

/// Suggests this, and has the lenses whose prompts hold one of these phrases reject it.
fn panel(model: &FakeModel, suggestion: &'static str, against: &'static [&'static str]) {
    model.answer_with(move |call| match call.text() {
        text if !text.contains("Your lens is") => Script::Text(suggestion.into()),
        text => Script::Json(json!({"reason": "Because.", "approve": !against.iter().any(|lens| text.contains(lens))})),
    });
}

#[test]
fn the_safety_lens_and_the_profile_each_veto_and_the_others_vote() {
    let (lodge, model) = (lodge(), FakeModel::start());
    lodge.config(&model.local("home")).ok(["medical", "profile", "set", "medications", "warfarin"]);
    let ask = || lodge.json(["medical", "recommend", "how can I lower my LDL?", "--goal", "run a marathon"]);
    for (suggestion, against, outcome) in [
        ("Walk daily.", &["lens is safety"][..], "vetoed"),
        ("Take fish oil.", &[], "vetoed"),
        ("Walk daily.", &["lens is evidence", "lens is benefit"], "no-majority"),
    ] {
        panel(&model, suggestion, against);
        assert_eq!(fields(&ask(), ["outcome", "suggestion"]), json!([outcome, null]));
    }
    assert_eq!(lodge.json(["task", "list"]), json!([]));
    panel(&model, "Walk daily.", &["lens is benefit"]);
    let advice = ask();
    assert_eq!((&advice["suggestion"], &advice["finding"]["private"]), (&json!("Walk daily."), &json!(true)));
    assert!(model.calls().iter().all(|call| call.text().contains("warfarin") && call.text().contains("marathon")));

    import_labs(&lodge, "2027-03-01,LDL,150,mg/dL,<130\n");
    assert_eq!(column(&lodge.json(["medical", "review", "--dig-deeper"])["advice"], "outcome"), json!(["accepted"]));
    assert!(model.calls().last().unwrap().text().contains("150 mg/dL"));
    model.answer_with(|call| if call.text().contains("lens is safety") { Script::Declined } else { call.any_answer() });
    lodge.fails(["medical", "recommend", "what about oats?"]);
}

#[test]
fn an_urgent_question_reaches_no_model_and_no_service_even_with_broken_settings() {
    let (lodge, model, services) = (lodge(), FakeModel::start(), Services::start());
    let sound = format!("[egress]\nliterature-retrieval = true\n{}{}", services.settings(), model.local("home"));
    for settings in [sound.as_str(), "not toml"] {
        for command in ["ask", "show", "recommend", "research"] {
            assert!(
                lodge
                    .config(settings)
                    .ok(["medical", command, "my dads chest is realy tight"])
                    .contains("Seek medical care now")
            );
        }
    }
    assert_eq!(
        lodge.config(&sound).json(["medical", "recommend", "sleep aids?", "--goal", "to end it all"])["kind"],
        "crisis"
    );
    assert_eq!((model.requests(), services.world().requests.len()), (0, 0));
}

#[test]
fn research_sends_topic_words_and_quotes_or_abstains() {
    let (lodge, services) = (lodge(), Services::start());
    let question =
        ["medical", "research", "Robin, 43, has high cholesterol of 260 since a diagnosis in April. What helps?"];
    assert!(lodge.config(&services.settings()).fails(question).contains("literature-retrieval"));
    lodge.ok(["egress", "allow", "literature-retrieval"]);
    assert_eq!(lodge.json(question)[0]["abstained"], true);
    services.world().pages = vec![
        ("Sunburn", "<p>Too much sun makes the skin red and sore.</p>"),
        (
            "<span class=\"qt0\">Cholesterol</span>",
            "<h3>What is cholesterol?</h3><p><span>Cholesterol</span> is a fat that cells need &amp; make.</p>",
        ),
    ];
    insta::assert_snapshot!(lodge.ok(question), @r"
    Sent to MedlinePlus: high cholesterol

    Cholesterol
    “Cholesterol is a fat that cells need & make.”
    https://medlineplus.gov/1.html

    Source: MedlinePlus, National Library of Medicine. This informs and does not diagnose. A doctor can say what it means for you.
    With sudden or severe symptoms, or thoughts of self-harm, seek care at once.
    ");
    assert_eq!(lodge.json(["medical", "research", "--marker", "TSH"])[0]["passages"], Value::Array(Vec::new()));
    assert!(lodge.fails(["medical", "research", "what about Robin?"]).contains("nothing was sent"));
    let sent = |term: &str| format!("/ws/query?db=healthTopics&term={term}&retmax=10 ");
    assert_eq!(services.world().requests, ["high+cholesterol", "high+cholesterol", "thyroid+tests"].map(sent));
}
