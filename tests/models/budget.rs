//! Costs and caps.

use insta::assert_snapshot;
use lodge::llm::{Cause, Request, RunBudget};
use lodge::model::Usd;
use serde_json::json;

use super::{OPEN, open, question};
use crate::support::{FakeModel, Script, TestLodge, wait_for};
use crate::tasks::monday;
use crate::telegram::bot;

/// Its input is free, so a call reserves $0.20 for 2,000 tokens and settles at $0.01 for 100.
fn priced(fake: &FakeModel, budget: &str) -> String {
    format!("{OPEN}{}input_price = 0\noutput_price = 100\n[budget]\n{budget}\n", fake.cloud("m"))
}

#[test]
fn every_call_is_recorded_with_its_tokens_and_its_cost() {
    let (lodge, fake) = (monday(), FakeModel::keyless());
    let sonnet = fake.settings("m", "anthropic").replace("model = 'm'", "model = 'claude-sonnet-4-5-20250929'");
    lodge.config(&format!("{OPEN}{sonnet}{}{}", fake.local("home"), fake.cloud("unheard")));
    lodge.ok(["models", "test"]);
    // 700 fresh at $3, 100 written at $3.75, 200 read at $0.30 and 100 out at $15, three times.
    assert_eq!(lodge.json(["usage"])["lines"][1]["cost"], 0.012105);
    assert_snapshot!(lodge.ok(["usage"]), @r"
    Today $0.10 of $10.00
    This month $0.10 of $50.00
    A run at most $5.00

    Since Mon 1 Mar
    Model    Purpose  Calls  Tokens in  Cached  Out  Cost
    unheard  test     3      3000       600     300  $0.09 *
    m        test     3      3000       600     300  $0.01
    home     test     3      3000       600     300  $0.00

    * Set high, because a price or a call's tokens are not known.
    ");
}

#[test]
fn each_cap_stops_a_call_before_it_is_sent_until_its_period_is_over() {
    for (cap, still_barred, free_again) in [
        ("daily", "2027-03-01T23:59:00+01:00", "2027-03-02T00:00:00+01:00"),
        ("monthly", "2027-03-31T23:59:00+02:00", "2027-04-01T00:00:00+02:00"),
    ] {
        let (lodge, fake) = (monday(), FakeModel::start());
        lodge.config(&priced(&fake, &format!("{cap} = 0.225"))).ok(["models", "test"]);
        let refusal = lodge.at(still_barred).fails(["models", "test"]);
        assert!(
            refusal.contains(&format!("The {cap} budget")) && refusal.contains(&format!("budget.{cap}")),
            "{refusal}"
        );
        assert_eq!(fake.calls().len(), 3);
        lodge.at(free_again).ok(["models", "test"]);
    }
}

#[test]
fn a_model_of_unknown_price_is_capped_and_a_local_one_is_free() {
    let (lodge, fake) = (monday(), FakeModel::start());
    lodge.config(&format!("{OPEN}[budget]\ndaily = 0.1\nper_run = 0\n{}{}", fake.cloud("far"), fake.local("home")));
    assert!(lodge.fails(["models", "test", "far"]).contains("models.far.input_price"));
    assert_eq!(fake.requests(), 0);
    lodge.ok(["models", "test", "home"]);
    assert!(lodge.fails(["config", "set", "budget.daily", "--", "-1"]).contains("dollars"));
}

#[test]
fn calls_under_one_key_share_a_cap() {
    let (lodge, fake) = (TestLodge::new(), FakeModel::start());
    let llm = open(lodge.config(&priced(&fake, "")));
    let ask = |key: &str| {
        let request =
            Request { max_tokens: 2000, run: RunBudget { key: key.into(), cap: Some(Usd(210_000)) }, ..question() };
        llm.ask(&llm.roster.named("m").unwrap(), &request).err().map(|failure| failure.cause)
    };
    assert_eq!(["one", "one", "one", "two"].map(ask), [None, None, Some(Cause::Budget), None]);
}

#[test]
fn calls_in_flight_and_calls_cut_short_by_a_crash_count_at_their_worst() {
    let (lodge, fake) = (TestLodge::new(), FakeModel::start());
    fake.answer_with(|_| Script::Hang);
    lodge.config(&priced(&fake, "monthly = 0.5")).ok(["usage"]);
    let mut rivals: Vec<_> = (0..6).map(|_| lodge.spawn(["models", "test"])).collect();
    wait_for("four of six to be refused", || {
        let refused = rivals.iter().filter(|rival| rival.log().contains("monthly budget")).count();
        (refused == 4 && fake.calls().len() == 2).then_some(())
    });
    rivals.clear();
    assert_eq!(lodge.json(["usage"])["month"], json!({"spent": 0.4, "cap": 0.5}));
    assert!(lodge.fails(["models", "test"]).contains("monthly budget"));
}

#[test]
fn a_rejected_call_costs_nothing_and_one_without_counts_or_without_an_end_is_not_free() {
    let (lodge, fake) = (monday(), FakeModel::start());
    lodge.config(&priced(&fake, "").replace("[budget]", "seconds = 1"));
    let spent_after = |step: Script| {
        fake.script([step]);
        lodge.fails(["models", "test"]);
        lodge.json(["usage"])["today"]["spent"].clone()
    };
    assert_eq!(spent_after(Script::Error(402, "Pay".into())), 0.0);
    assert_eq!(spent_after(Script::Hang), 0.2);
    assert_eq!(spent_after(Script::Raw(200, vec![], "{\"choices\":[]}".into())), 0.2014);
}

#[test]
fn usage_is_in_the_conversation_too() {
    let ((telegram, lodge, _daemon), fake) = (bot(), FakeModel::start());
    assert!(telegram.ask("/usage").text.contains("No model was called"));
    lodge.config(&priced(&fake, "")).ok(["models", "test"]);
    assert!(telegram.ask("/usage").text.contains("m, test — 3 calls, $0.03"));
}
