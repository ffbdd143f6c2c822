//! The one suite that every provider passes.

use lodge::llm::{Cause, Effort, Failure, Llm, Model, Reply, Request, Shape, Tool, Turn};
use lodge::model::Sensitivity;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{OPEN, open, question};
use crate::support::models::PROVIDERS;
use crate::support::{FakeModel, Script, TestLodge};

struct Setup {
    provider: &'static str,
    streams: bool,
    fake: FakeModel,
    llm: Llm,
    model: Model,
    _lodge: TestLodge,
}

impl Setup {
    fn new(provider: &'static str, streams: bool) -> Self {
        eprintln!("{provider}, streaming: {streams}");
        let (lodge, fake) = (TestLodge::new(), FakeModel::keyless());
        lodge.config(&format!("{OPEN}{}", fake.settings("m", provider)));
        let llm = open(&lodge);
        Self { provider, streams, model: llm.roster.named("m").unwrap(), fake, llm, _lodge: lodge }
    }

    fn ask(&self, request: &Request) -> Result<Reply, Failure> {
        if self.streams { self.llm.stream(&self.model, request, |_| ()) } else { self.llm.ask(&self.model, request) }
    }

    /// What these steps lead to, and in how many calls.
    fn outcome(&self, request: &Request, steps: impl IntoIterator<Item = Script>) -> (Result<String, Cause>, usize) {
        let before = self.fake.script(steps).calls().len();
        let outcome = self.ask(request).map(|reply| reply.text).map_err(|failure| failure.cause);
        (outcome, self.fake.calls().len() - before)
    }
}

fn each_provider() -> impl Iterator<Item = Setup> {
    PROVIDERS.into_iter().map(|provider| Setup::new(provider, false))
}

fn each_way() -> impl Iterator<Item = Setup> {
    each_provider().chain(PROVIDERS.into_iter().map(|provider| Setup::new(provider, true)))
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Height {
    #[schemars(range(max = 900))]
    metres: u16,
    source: Option<Source>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Source {
    /// Out of a book.
    Read,
    /// With a tape.
    Measured,
}

fn text(text: &str) -> Script {
    Script::Text(text.into())
}

fn with_tool() -> Request {
    let tool =
        Tool { name: "note".into(), description: "Notes a height.".into(), arguments: Shape::of::<Height>().unwrap() };
    Request { tools: vec![tool], cache: true, effort: Some(Effort::High), ..question() }
}

#[test]
fn answers_and_counts_all_tokens() {
    for setup in each_way() {
        setup.fake.script([text("Très haute.")]);
        let reply = setup.ask(&question()).unwrap();
        let cached = if setup.provider == "ollama" { 0 } else { 200 };
        assert_eq!(
            (&*reply.text, reply.tokens.input, reply.tokens.cached, reply.tokens.output),
            ("Très haute.", 1000, cached, 100)
        );
        let sent = setup.fake.calls()[0].text();
        assert!(sent.contains("Be brief.") && sent.contains("How tall is the tower?"));
    }
}

#[test]
fn streams_in_pieces_and_never_shows_text_twice() {
    for Setup { fake, llm, model, _lodge, .. } in each_provider() {
        fake.script([text("Very tall."), Script::BreakOff]);
        let mut pieces = Vec::new();
        llm.stream(&model, &question(), |piece| pieces.push(piece.to_owned())).unwrap();
        assert_eq!(pieces, ["Very ", "tall."]);
        assert_eq!(llm.stream(&model, &question(), |_| ()).unwrap_err().cause, Cause::Unavailable);
        assert_eq!(fake.calls().len(), 2);
    }
}

#[test]
fn a_tool_loop_replays_reasoning_untouched_even_from_storage() {
    for setup in each_way() {
        let calls = [
            ("note", json!({"metres": 330})),
            ("note", json!("{\"metres\": 3")),
            ("note", json!({"metres": 901})),
            ("other", json!({})),
        ];
        setup.fake.script([
            Script::Calls(calls.into()),
            Script::Calls(vec![("note", json!({"metres": 1}))]),
            text("Noted."),
        ]);
        let mut request = with_tool();
        for expected in [&[true, false, false, false][..], &[true]] {
            let reply = setup.ask(&request).unwrap();
            assert_eq!(reply.calls.iter().map(|call| call.arguments.is_ok()).collect::<Vec<_>>(), expected);
            let results = reply
                .calls
                .iter()
                .map(|call| call.result(call.arguments.clone().map(|value| format!("saved {value}"))));
            let turns = [Turn::Model(reply.clone()), Turn::Results(results.collect())];
            request.turns.extend(serde_json::from_str::<Vec<Turn>>(&json!(turns).to_string()).unwrap());
        }
        assert_eq!(setup.ask(&request).unwrap().text, "Noted.");
        assert!(setup.fake.calls()[2].text().contains("saved {\"metres\":330}"));
    }
}

#[test]
fn the_fake_rejects_a_turn_that_lost_its_reasoning() {
    for setup in each_provider() {
        setup.fake.script([Script::Calls(vec![("note", json!({"metres": 330}))])]);
        let mut request = with_tool();
        let reply = setup.ask(&request).unwrap();
        let stripped = json!(reply).to_string().replace("signature-0", "").replace("Thought 0.", "");
        request.turns.extend([
            Turn::Model(serde_json::from_str(&stripped).unwrap()),
            Turn::Results(vec![reply.calls[0].result(Ok("saved".into()))]),
        ]);
        assert_eq!(setup.ask(&request).unwrap_err().cause, Cause::Rejected);
        assert_ne!(setup.fake.take_violations(), [""; 0]);
    }
}

#[test]
fn another_models_turns_are_told_as_text() {
    let first = Setup::new("anthropic", false);
    first.fake.script([Script::Calls(vec![("note", json!({"metres": 330}))])]);
    let mut request = with_tool();
    let reply = first.ask(&request).unwrap();
    let results = Turn::Results(vec![reply.calls[0].result(Ok("saved".into()))]);
    request.turns.extend([Turn::Model(reply), results, Turn::User("And now?".into())]);
    for setup in each_provider() {
        setup.ask(&request).unwrap();
        let sent = setup.fake.calls()[0].text();
        assert!(sent.contains("{\"metres\":330}") && sent.contains("saved") && !sent.contains("signature"), "{sent}");
    }
}

#[test]
fn a_typed_answer_is_checked_and_repaired_once() {
    for setup in each_provider() {
        setup.fake.script([text("<think>{hm}</think>\n```json\n{\"metres\": 330, \"source\": \"Read\"}\n```")]);
        let (height, _) = setup.llm.ask_for::<Height>(&setup.model, &question()).unwrap();
        assert_eq!(height, Height { metres: 330, source: Some(Source::Read) });

        let request = Request { shape: Shape::of::<Height>().ok(), ..question() };
        let good = Script::Json(json!({"metres": 330}));
        for bad in [Script::Json(json!({"metres": 901})), text("Tall."), Script::Blank, Script::CutOff] {
            assert_eq!(setup.outcome(&request, [bad, good.clone()]), (Ok("{\"metres\":330}".into()), 2));
        }
        assert!(setup.fake.calls()[2].text().contains("at '/metres': must be <=900"));
        assert_eq!(setup.outcome(&request, [text("Tall."), text("{}")]), (Err(Cause::Misshapen), 2));
    }
}

#[test]
fn a_200_that_is_cut_off_declined_or_blank_is_no_answer() {
    for setup in each_way() {
        let declined = if setup.provider == "ollama" { Cause::Blank } else { Cause::Declined };
        for (step, cause) in
            [(Script::CutOff, Cause::CutOff), (Script::Declined, declined), (Script::Blank, Cause::Blank)]
        {
            assert_eq!(setup.outcome(&with_tool(), [step]), (Err(cause), 1));
        }
    }
}

#[test]
fn retries_what_may_pass_and_nothing_else() {
    let error = |status, message: &str| Script::Error(status, message.into());
    for setup in each_provider() {
        let ask = |steps: &[Script]| setup.outcome(&question(), steps.to_vec());
        assert_eq!(ask(&[error(529, "Overloaded"), error(429, "Slow down")]), (Ok("OK".into()), 3));
        assert_eq!(ask(&vec![error(429, "Slow down"); 3]), (Err(Cause::Unavailable), 3));
        assert_eq!(
            ask(&[Script::Raw(429, vec![("retry-after", "3600")], "<html>".into())]),
            (Err(Cause::Unavailable), 1)
        );
        assert_eq!(
            ask(&[Script::Raw(500, vec![("x-should-retry", "false")], String::new())]),
            (Err(Cause::Unavailable), 1)
        );
        let gemini = json!([{"error": {"code": 429, "details": [{}, {"retryDelay": "900s"}]}}]);
        assert_eq!(ask(&[Script::Raw(429, vec![], gemini.to_string())]), (Err(Cause::Unavailable), 1));
        for step in [
            error(402, "Pay"),
            error(429, "insufficient_quota"),
            error(401, "Who?"),
            error(404, "No"),
            error(422, "Bad"),
        ] {
            assert_eq!(ask(&[step]), (Err(Cause::Rejected), 1));
        }
        assert_eq!(ask(&[error(400, "Prompt is too long: 9 > 8")]), (Err(Cause::Overflow), 1));
    }
}

#[test]
fn sends_nothing_optional_unasked_and_drops_an_effort_that_is_rejected() {
    for setup in each_provider() {
        setup.ask(&question()).unwrap();
        let refusal = Script::Error(400, "This model does not support thinking or effort".into());
        assert_eq!(setup.outcome(&with_tool(), [refusal]), (Ok("OK".into()), 2));
        let sent =
            |word: &str| setup.fake.calls().iter().map(|call| call.body.to_string().contains(word)).collect::<Vec<_>>();
        assert_eq!(sent("\"high\""), [false, true, false]);
        assert_eq!(sent("cache_control")[..2], [false, setup.provider == "anthropic"]);
    }
}

#[test]
fn an_answer_of_any_form_is_a_failure_and_never_a_panic() {
    let odd = [
        "[]",
        "7",
        r#"{"choices": 1, "content": 1, "candidates": [1], "message": "x", "usage": [], "done": true}"#,
        r#"{"choices": [{"delta": {"tool_calls": [{"index": 99999999999, "function": 1}]}, "finish_reason": "x"}]}"#,
        r#"{"type": "content_block_delta", "index": 5, "delta": 1, "usage": {"prompt_tokens": 18446744073709551615}}"#,
    ];
    // Side by side, since each waits out its retries.
    std::thread::scope(|scope| {
        for setup in each_way() {
            scope.spawn(move || {
                for body in odd {
                    setup.fake.answer_with(move |_| Script::Raw(200, vec![], body.into()));
                    assert!(setup.ask(&question()).is_err(), "{body}");
                }
            });
        }
    });
}

#[test]
fn a_server_that_does_not_stream_still_hands_over_its_text() {
    let Setup { fake, llm, model, _lodge, .. } = Setup::new("openai-compat", true);
    let whole = json!({"choices": [{"message": {"content": "Tall."}, "finish_reason": "stop"}]});
    fake.script([Script::Raw(200, vec![("content-type", "application/json")], whole.to_string())]);
    let mut shown = String::new();
    llm.stream(&model, &question(), |piece| shown += piece).unwrap();
    assert_eq!(shown, "Tall.");
}

#[test]
fn a_paused_turn_is_continued() {
    let setup = Setup::new("anthropic", false);
    let paused = json!({"content": [{"type": "text", "text": "Paused. "}], "stop_reason": "pause_turn"});
    let steps = [Script::Raw(200, vec![], paused.to_string()), text("Done.")];
    assert_eq!(setup.outcome(&question(), steps), (Ok("Paused. Done.".into()), 2));
}

#[test]
fn embeds_in_batches_and_in_order() {
    let texts: Vec<String> = (0..130).map(|length| "x".repeat(length)).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    for Setup { provider, fake, llm, model, _lodge, .. } in each_provider() {
        let vectors = llm.embed(&model, "test", Sensitivity::Ordinary, &texts);
        if ["anthropic", "deepseek"].contains(&provider) {
            assert_eq!((vectors.unwrap_err().cause, fake.requests()), (Cause::Rejected, 0));
        } else {
            assert_eq!(vectors.unwrap(), Vec::from_iter((0..130).map(|length| vec![length.max(1) as f32, 1.0])));
        }
    }
}
