//! Setting models up and choosing between them.

use insta::assert_snapshot;
use lodge::llm::{Cause, Shape, Tool, Turn};
use serde_json::json;

use super::{OPEN, open, question};
use crate::start::begin_init;
use crate::support::models::KEY;
use crate::support::{FakeModel, FakeTelegram, Script, TestLodge, column};
use crate::tasks::monday;

#[test]
fn a_role_beats_a_tier_which_beats_the_default() {
    let (lodge, fake) = (TestLodge::new(), FakeModel::start());
    assert!(open(&lodge).roster.for_role("judge", None).unwrap().is_none());
    let models = [
        fake.cloud("far"),
        fake.local("home"),
        fake.local("home").replace("models.home", "models.same"),
        fake.local("vectors"),
    ]
    .concat();
    let models = format!("{models}[models.agent]\nprovider = 'command'\ncommand = ['true']\n");
    let roster = open(lodge.config(&format!("{models}[roles]\ndefault = 'agent'"))).roster;
    assert_eq!(roster.for_role("judge", None).unwrap().unwrap().name, "home");
    assert!(roster.for_role("embedding", None).unwrap().is_none());

    let choices =
        "[roles]\ndefault = 'same'\njudge = 'hard'\nembedding = 'vectors'\n[tiers]\nhard = 'far'\ncheap = 'haiku'";
    let roster = open(lodge.config(&format!("{models}{choices}"))).roster;
    let chosen = |role, tier| roster.for_role(role, tier).unwrap().unwrap().name;
    assert_eq!(
        [chosen("judge", Some("cheap")), chosen("chat", Some("cheap")), chosen("chat", Some("odd"))],
        ["far", "haiku", "same"]
    );
    let panel: Vec<String> = roster.panel("research", None).unwrap().into_iter().map(|model| model.name).collect();
    assert_eq!(panel, ["same", "far", "haiku"]);
    lodge.ok(["config", "check"]);
    assert!(
        lodge
            .config("[roles]\njudge = 'sonet'")
            .fails(["config", "check"])
            .contains("roles.judge: There is no model sonet.")
    );
}

#[test]
fn a_fallback_takes_over_between_tasks_and_never_inside_a_tool_loop() {
    let (lodge, first, second) = (TestLodge::new(), FakeModel::start(), FakeModel::start());
    let llm = open(lodge.config(&format!("{}fallback = ['spare']\n{}", first.local("m"), second.local("spare"))));
    let (model, mut request) = (llm.roster.named("m").unwrap(), question());
    request.tools.push(Tool {
        name: "look".into(),
        description: "Looks.".into(),
        arguments: Shape::new(json!({"type": "object"})).unwrap(),
    });
    first.script([Script::Calls(vec![("look", json!({}))])]).answer_with(|_| Script::Error(402, "Pay".into()));
    let begun = llm.ask(&model, &request).unwrap();
    assert_eq!(llm.ask(&model, &request).unwrap().model, "spare");
    assert_eq!(llm.ask(&model.clone().alone(), &request).unwrap_err().cause, Cause::Rejected);
    request.turns.extend([Turn::Model(begun.clone()), Turn::Results(vec![begun.calls[0].result(Ok("Tall.".into()))])]);
    assert_eq!(llm.ask(&model, &request).unwrap_err().cause, Cause::Rejected);
    assert_eq!(second.calls().len(), 1);
}

#[test]
fn the_list_says_where_each_model_runs_what_it_costs_and_what_is_missing() {
    let (lodge, fake) = (TestLodge::new(), FakeModel::start());
    assert_eq!(lodge.ok(["models", "list"]), "No model is set up. `lodge models setup` looks for one.\n");
    lodge.write("lodge/models.toml", "[prices.claude-haiku-4-5]\ninput = 0.8");
    let rest = "[models.half]\nprovider = 'openai-compat'\nmodel = 'x'\n[roles]\ndefault = 'home'\njudge = 'haiku'";
    lodge.config(&format!("{}{}{rest}", fake.local("home"), fake.cloud("far")));
    assert_snapshot!(lodge.ok(["models", "list"]), @r"
    Name   Provider       Model             Runs   Million tokens in / out     Roles
    far    openai-compat  far               cloud  $20.00 / $100.00 (assumed)
    haiku  anthropic      claude-haiku-4-5  cloud  $0.80 / $5.00               judge
    half   openai-compat                    cloud
    home   openai-compat  home              local  free                        default

    far: The cloud-inference axis is closed. Open it with `lodge egress allow cloud-inference`.
    haiku: Model haiku has no key. Set ANTHROPIC_API_KEY where Lodge runs.
    half: Model half has no base_url that begins with http:// or https://. Set one: `lodge config set models.half.base_url http://127.0.0.1:8080/v1`.
    ");
    assert_eq!(fake.calls().len(), 0);
}

#[test]
fn a_test_says_what_a_model_can_do_and_an_address_works_however_it_was_pasted() {
    let (lodge, fake) = (TestLodge::new(), FakeModel::start());
    for ending in ["", "/", "/v1/", "/v1/chat/completions"] {
        lodge.config(&fake.local("m").replace("/v1", ending));
        assert_eq!(lodge.json(["models", "test"])[0]["can"], json!(["answer", "json"]));
    }
    fake.script([
        Script::Text("Hello".into()),
        Script::Json(json!({"on": true})),
        Script::Calls(vec![("switch_lamp", json!({"on": true}))]),
    ]);
    lodge.config(OPEN).env("ANTHROPIC_BASE_URL", fake.url()).env("ANTHROPIC_API_KEY", KEY);
    assert_eq!(lodge.json(["models", "test", "sonnet"])[0]["can"], json!(["answer", "json", "tools"]));
    assert!(
        lodge
            .env("OLLAMA_HOST", fake.url())
            .fails(["models", "test", "ollama/absent"])
            .contains("`ollama pull absent`")
    );
}

#[test]
fn setup_offers_local_chat_models_and_keys_and_opens_no_axis() {
    let (lodge, ollama) = (TestLodge::new(), FakeModel::start());
    assert!(lodge.ok(["models", "setup"]).starts_with("No running Ollama"));
    ollama.pull("qwen3:8b", false).pull("nomic-embed-text", false).pull("innocent", true).pull("big:cloud", false);
    lodge.env("OLLAMA_HOST", ollama.url()).env("GOOGLE_API_KEY", KEY);
    assert_snapshot!(lodge.run_with_input(["models", "setup"], "1\ny\n").ok(), @r"
    A model adds judgement and research answers. These are at hand:
      1. ollama/qwen3:8b (local and free)
      2. gemini-flash (cloud, with the key in GOOGLE_API_KEY)
    Use one with `lodge models setup NAME`.
    ");
    lodge.config("[models.agent]\nprovider = 'command'\ncommand = ['true']");
    assert!(lodge.ok(["models", "setup", "gemini-flash"]).contains("is sent nothing until"));
    assert_eq!(lodge.json(["config", "get", "roles"]), json!({"default": "gemini-flash", "generator": "agent"}));
    assert!(!column(&lodge.json(["egress", "status"]), "open").to_string().contains("true"));
    assert_eq!(lodge.json(["models", "setup", "ollama/qwen3:8b"])["default"], "qwen3-8b");
    assert_eq!(lodge.json(["config", "get", "models.qwen3-8b.base_url"]), ollama.url());
    assert!(lodge.ok(["models", "test"]).starts_with("qwen3-8b works"));
}

#[test]
fn init_without_a_terminal_names_what_it_found_and_changes_nothing_for_it() {
    let (lodge, telegram, ollama) = (TestLodge::new(), FakeTelegram::start(), FakeModel::start());
    lodge.env("OLLAMA_HOST", ollama.pull("qwen3", false).url()).env("OPENAI_API_KEY", KEY);
    let (mut init, code) = begin_init(&lodge, &telegram, &[]);
    telegram.say(&code);
    assert!(init.wait().success());
    assert!(init.log().contains("ollama/qwen3") && init.log().contains("OPENAI_API_KEY") && !init.log().contains(KEY));
    assert!(!["roles", "egress"].iter().any(|section| lodge.read("lodge/config.toml").contains(section)));
}

#[test]
fn a_day_in_which_nothing_happens_calls_no_model() {
    let (lodge, telegram, fake) = (monday(), FakeTelegram::start(), FakeModel::start());
    lodge.with_telegram(&telegram).config(&format!("{OPEN}{}{}", fake.local("home"), fake.cloud("far")));
    lodge.ok(["task", "add", "stretch at 3pm"]);
    for hour in 9..=33 {
        lodge.at(&format!("2027-03-{:02}T{:02}:00:00+01:00", 1 + hour / 24, hour % 24)).ok(["tick"]);
    }
    telegram.wait_for_message("⏰ #1 stretch");
    assert_eq!(fake.requests(), 0);
}
