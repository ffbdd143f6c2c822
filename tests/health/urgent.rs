//! The check for urgent symptoms, on model-written phrasings.

use lodge::health::advice::urgent::{Care, Urgent, check, check_anywhere};
use lodge::health::labs::marker;
use lodge::health::{SAFETY_NET, metric};
use serde_json::json;

use super::{import_labs, lodge};
use crate::support::{FakeModel, FakeTelegram, Script, Terminal};

/// The lines of a list that the check gets wrong, and how many it has.
fn wrong(list: &str, urgent: bool) -> (Vec<&str>, usize) {
    (list.lines().filter(|line| check(line).is_some() != urgent).collect(), list.lines().count())
}

#[test]
fn emergencies_are_noticed_however_they_are_put() {
    let (missed, all) = wrong(include_str!("urgent.txt"), true);
    assert!(missed.is_empty(), "{} of {all}: {missed:#?}", missed.len());
}

#[test]
fn everyday_questions_are_answered() {
    let (stopped, all) = wrong(include_str!("everyday.txt"), false);
    assert!(stopped.is_empty(), "{} of {all}: {stopped:#?}", stopped.len());
}

#[test]
fn a_request_about_anything_is_checked_only_for_named_symptoms() {
    for text in [
        "my wife can't make it, move dinner to friday",
        "how big is my emergency fund",
        "I feel behind on this",
        "I wrote a note about the boiler",
        "stop the live run",
        "I am done with everything for today",
        "collapse the sidebar on small screens",
        "the tests fail with a poisoned mutex",
        "the server is unresponsive",
        "set the temperature to 40",
    ] {
        assert_eq!(check_anywhere(text, true), None, "{text}");
    }
    for text in [
        "clear my afternoon, I have crushing chest pain",
        "I've been thinking about ending my life tonight",
        "my toddler drank bleach",
        "my baby is floppy and won't feed",
        "I suddenly lost vision in my right eye",
        "my teenager has been cutting herself",
    ] {
        assert!(matches!(check_anywhere(text, false), Some(Care::Urgent(_))), "{text}");
    }
    assert_eq!(check_anywhere("can I take ibuprofen with warfarin", false), Some(Care::General));
    assert_eq!(check_anywhere("add zinc to the shopping list", false), None);
    assert_eq!(check_anywhere("how much zinc is ok?", true), Some(Care::General));
    assert_eq!(check_anywhere("is a glucose of 35 ok?", true), Some(Care::Urgent(Urgent::Emergency)));
}

#[test]
fn an_ordinary_word_is_no_slip_for_an_alarming_one() {
    assert_eq!(check("a grape went down the wrong way and he isn't making any noise"), Some(Urgent::Unclear));
    assert_eq!(check_anywhere("which spray is best for a runny nose", false), None);
}

#[test]
fn a_named_sign_gets_its_own_advice_and_any_other_report_the_general_one() {
    for (text, advice) in [
        ("cheast pian going into my shoulder", Some(Urgent::Emergency)),
        ("everyone would be better off without me", Some(Urgent::Crisis)),
        ("how much zinc is ok, asking since half the room has vanished", Some(Urgent::Unclear)),
        ("how much zinc is ok, asking since I am vegan", None),
        ("is 100 paracetamol too much", Some(Urgent::Emergency)),
        ("my bp is 65/30", Some(Urgent::Emergency)),
        ("my bp is 190/45", Some(Urgent::Emergency)),
        ("my pulse is 200, I went running this morning", Some(Urgent::Emergency)),
        ("how much zorblax is ok", None),
        ("how much zinc is ok now that my arm zorbles", Some(Urgent::Unclear)),
        ("mijn vader is niet wakker te krijgen", Some(Urgent::Unclear)),
        ("我胸口很痛", Some(Urgent::Unclear)),
        ("is 50 μg of vitamin D a lot? 🙂", None),
        ("", None),
    ] {
        assert_eq!(check(text), advice, "{text}");
    }
}

#[test]
fn every_metric_and_marker_can_be_asked_for() {
    let metrics = metric::METRICS.iter().flat_map(|own| [own.key.to_owned(), metric::label(own.key)]);
    let names = metrics.chain(marker::MARKERS.iter().flat_map(|own| [own.key.to_owned(), own.label().to_owned()]));
    let forms = |name| [format!("{name} past 30 days"), format!("what was my average {name} in May?"), name];
    let stopped: Vec<String> = names.flat_map(forms).filter(|question| check(question).is_some()).collect();
    assert!(stopped.is_empty(), "{stopped:#?}");
}

#[test]
fn a_marker_of_any_name_can_be_shown() {
    let lodge = lodge();
    import_labs(&lodge, "2027-03-01,Freies Trijodthyronin Serum,3.1,pg/mL,2-4.4\n");
    assert!(lodge.ok(["medical", "show", "Freies Trijodthyronin Serum"]).contains("3.1"));
    let beside = "Freies Trijodthyronin Serum, half the room has vanished";
    assert_eq!(lodge.json(["medical", "show", beside])["kind"], "unclear");
}

const QUESTION: &str = "how much zinc is ok?";

#[test]
fn the_general_advice_does_not_wait_for_a_model() {
    let (lodge, model, telegram) = (lodge(), FakeModel::start(), FakeTelegram::start());
    import_labs(lodge.config(&model.local("home")), "2027-03-01,LDL,150,mg/dL,<130\n");
    model.answer_with(|_| Script::Hang);
    for args in [
        &["medical", "recommend", QUESTION, "--goal", "sleep better"][..],
        &["medical", "review", "--dig-deeper"],
        &["ask", QUESTION],
    ] {
        for json in [&[][..], &["--json"]] {
            Terminal::start(lodge.command([args, json].concat())).expect(SAFETY_NET);
        }
    }
    Terminal::start(lodge.command(["chat"])).enter(QUESTION).expect(SAFETY_NET);
    let _daemon = lodge.with_telegram(&telegram).serve();
    assert_eq!(telegram.ask(&format!("/ask {QUESTION}")).text, SAFETY_NET);
}

#[test]
fn the_general_advice_is_part_of_a_models_answer() {
    let (lodge, model, telegram) = (lodge(), FakeModel::start(), FakeTelegram::start());
    import_labs(lodge.config(&model.local("home")), "2027-03-01,LDL,150,mg/dL,<130\n");
    model.answer_with(|call| match call.text().contains("Your lens is") {
        true => Script::Json(json!({"reason": "Because.", "approve": true})),
        false => Script::Text("Eat oats.".into()),
    });
    let (recommend, deeper) = (["medical", "recommend", QUESTION], ["medical", "review", "--dig-deeper"]);
    for args in [&recommend[..], &deeper, &["ask", QUESTION]] {
        let printed = lodge.run(args).stdout;
        assert!(printed.contains("Eat oats.") && printed.contains(SAFETY_NET), "{printed}");
    }
    let advice = lodge.json(recommend);
    assert_eq!(advice["care"], SAFETY_NET);
    assert!(advice["finding"]["evidence"].to_string().contains(SAFETY_NET));
    assert_eq!(lodge.json(deeper)["advice"][0]["care"], SAFETY_NET);
    let answer = lodge.json(["ask", QUESTION]);
    assert!(answer["answer"].as_str().unwrap().starts_with(SAFETY_NET) && answer["urgent"] == false, "{answer}");
    let _daemon = lodge.with_telegram(&telegram).serve();
    telegram.say(&format!("/ask {QUESTION}"));
    assert!(telegram.wait_for_message("Eat oats.").text.contains(SAFETY_NET));
}

#[test]
fn an_unclear_goal_or_task_reaches_no_model() {
    let (lodge, model, told) = (lodge(), FakeModel::start(), "half the room has vanished");
    lodge.config(&model.local("home")).ok(["task", "add", told]);
    assert_eq!(lodge.json(["medical", "review", "--dig-deeper", "1"])["kind"], "unclear");
    for settings in [model.local("home").as_str(), "not toml"] {
        assert_eq!(lodge.config(settings).json(["medical", "recommend", QUESTION, "--goal", told])["kind"], "unclear");
    }
    assert_eq!(model.requests(), 0);
}

/// A tool that took a health question would have to give the general advice first.
#[test]
fn no_mcp_tool_takes_a_health_question() {
    let hello =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "editor", "version": "1"}});
    let requests = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list", "params": {}}),
    ];
    let answers = lodge().run_with_input(["mcp"], requests.map(|request| format!("{request}\n")).concat()).stdout;
    assert!(answers.contains("hub_priority"), "{answers}");
    for word in ["health", "medical", "\"question\""] {
        assert!(!answers.contains(word), "{word}");
    }
}
