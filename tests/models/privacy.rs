//! What may reach which model.

use lodge::llm::{Cause, Request};
use lodge::model::Sensitivity;
use serde_json::json;

use super::{OPEN, open, question};
use crate::support::models::{KEY, KEY_VARIABLE, PROVIDERS};
use crate::support::{FakeModel, Script, TestLodge, column, fields};

/// Who answers a private question that is put to the model `m`.
fn private_answer(lodge: &TestLodge) -> Result<String, Cause> {
    let (llm, request) = (open(lodge), Request { sensitivity: Sensitivity::Private, ..question() });
    llm.ask(&llm.roster.named("m").unwrap(), &request).map(|reply| reply.model).map_err(|failure| failure.cause)
}

#[test]
fn a_cloud_model_needs_its_axis_whatever_its_address() {
    let fake = FakeModel::start();
    let hosted = ["anthropic", "openai", "azure", "gemini", "deepseek"].map(|provider| fake.settings("m", provider));
    let named =
        ["big:cloud", "big:120b-cloud"].map(|id| fake.local("m").replace("model = 'm'", &format!("model = '{id}'")));
    for settings in hosted.into_iter().chain(named).chain([fake.cloud("m")]) {
        let lodge = TestLodge::new();
        assert!(lodge.config(&settings).fails(["models", "test"]).contains("lodge egress allow cloud-inference"));
        assert_eq!(fields(&lodge.json(["egress", "log"])[0], ["axis", "allowed"]), json!(["cloud-inference", false]));
    }
    assert_eq!(fake.requests(), 0);
}

#[test]
fn a_model_that_ollama_forwards_is_cloud_on_either_route() {
    for provider in ["ollama", "openai-compat"] {
        let (lodge, fake) = (TestLodge::new(), FakeModel::start());
        let settings = fake.settings("m", provider);
        fake.pull("m", true);
        assert!(lodge.config(&settings).fails(["models", "test"]).contains("cloud-inference axis is closed"));
        assert_eq!(column(&lodge.json(["models", "list"]), "local"), json!([false]));
        assert_eq!(private_answer(lodge.config(&format!("{OPEN}{settings}"))), Err(Cause::Withheld));
        assert_eq!(fake.calls().len(), 0);
        fake.pull("m", false);
        assert_eq!(private_answer(&lodge), Ok("m".into()));
    }
}

#[test]
fn private_work_goes_to_a_local_model_or_is_withheld() {
    let (lodge, far, near) = (TestLodge::new(), FakeModel::start(), FakeModel::start());
    let llm = open(lodge.config(&format!("{OPEN}{}", far.cloud("m"))));
    let embedded = llm.embed(&llm.roster.named("m").unwrap(), "test", Sensitivity::Private, &["secret"]);
    assert_eq!((private_answer(&lodge), embedded.unwrap_err().cause), (Err(Cause::Withheld), Cause::Withheld));
    assert_eq!(column(&lodge.json(["egress", "log"]), "allowed"), json!([false, false]));
    assert_eq!(
        private_answer(lodge.config(&format!("{OPEN}{}{}", far.cloud("m"), near.local("home")))),
        Ok("home".into())
    );
    assert_eq!(far.requests(), 0);
    lodge.ok(["egress", "allow", "private-inference"]);
    assert_eq!(private_answer(&lodge), Ok("m".into()));
}

#[test]
fn private_work_never_falls_back_to_the_cloud() {
    let (lodge, far, near) = (TestLodge::new(), FakeModel::start(), FakeModel::start());
    near.answer_with(|_| Script::Error(429, "Busy".into()));
    for axes in [OPEN.into(), format!("{OPEN}private-inference = true\n")] {
        lodge.config(&format!("{axes}{}fallback = ['far']\n{}", near.local("m"), far.cloud("far")));
        assert_eq!(private_answer(&lodge), Err(Cause::Unavailable));
    }
    assert_eq!(far.requests(), 0);
}

#[test]
fn an_error_does_not_quote_a_private_request() {
    let (lodge, fake) = (TestLodge::new(), FakeModel::start());
    fake.script([Script::Error(400, "Cannot parse: How tall is the tower?".into())]);
    let llm = open(lodge.config(&fake.local("m")));
    let request = Request { sensitivity: Sensitivity::Private, ..question() };
    let error = llm.ask(&llm.roster.named("m").unwrap(), &request).unwrap_err().error;
    assert_eq!(error.message, "Model m rejected the request (400).");
}

#[test]
fn each_provider_gets_its_key_and_nothing_else_does() {
    for provider in PROVIDERS.into_iter().filter(|provider| !["ollama", "openai-compat"].contains(provider)) {
        let (lodge, fake) = (TestLodge::new(), FakeModel::start());
        lodge.config(&format!("{OPEN}{}", fake.settings("m", provider)));
        assert!(lodge.fails(["models", "test"]).contains(&format!("Set {KEY_VARIABLE}")));
        let mut said = lodge.env(KEY_VARIABLE, "sk-wrong-Lm3Kp09d").fails(["models", "test"]);
        assert!(said.contains("did not accept the key"), "{said}");
        lodge.env(KEY_VARIABLE, format!("{KEY}\n")).ok(["models", "test"]);
        fake.script([Script::Error(403, format!("Neither {KEY} nor sk-test-****p09d is allowed"))]);
        said += &lodge.fails(["models", "test"]);
        said.extend([["models", "list"], ["egress", "log"], ["config", "get"]].map(|command| lodge.ok(command)));
        said += &String::from_utf8_lossy(&std::fs::read(lodge.home().join("lodge.db")).unwrap());
        assert!(said.contains("Neither [key] nor [key]") && !said.contains("p09d"), "{provider}");
    }
}
