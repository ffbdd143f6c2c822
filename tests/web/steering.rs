//! Questions, cost and the controls of a run.

use super::*;
use crate::support::FakeModel;
use crate::support::models::{answer as reply, call, say};
use crate::support::workshop::{FIX, HOLD, Workshop};

#[test]
#[ignore = "needs bubblewrap"]
fn a_planners_questions_need_you_and_their_answers_reach_it() {
    let (shop, model) = (Workshop::new(""), FakeModel::start());
    shop.config(&format!("{}input_price = 1\noutput_price = 10\n", model.cloud("paid")));
    shop.ok(["egress", "allow", "cloud-inference"]);
    let asked = json!([
        {"question": "In which language?", "options": ["English", "German"]},
        {"question": MARKUP, "options": []},
    ]);
    let sprint = |title: &str| {
        json!({"title": title, "scope": "As the title says.", "paths": [], "criteria": ["It is as the task wants"],
            "nonGoals": [], "checks": [], "dependsOn": []})
    };
    let plan = json!({"summary": "A small fix.", "questions": [], "sprints": [sprint("Greet"), sprint("Part")]});
    model.role("planner", [reply(json!({"summary": "", "questions": asked, "sprints": []})), reply(plan)]);
    model.role("generator", [call("shell", json!({"command": FIX})), say("Corrected it.")]);
    let run = shop.run_to_rest();
    let site = Site::start(&shop);

    let page = site.page("/needs");
    assert_eq!(texts(&page, ".question h3"), ["In which language?", MARKUP]);
    assert_eq!(
        texts(&site.page("/runs/1"), ".cost"),
        [lodge::model::Usd::try_from(run["cost"].as_f64().unwrap()).unwrap().to_string()]
    );
    site.press(&page, "German");
    assert!(site.press(&page, "English").contains("no open question 1"));
    assert_eq!(site.send("/runs/1/answer", &[("question", "2"), ("text", "quietly")]), "Run 1 has your answer.");
    shop.rest();
    let brief = model.asked("planner").pop().unwrap();
    assert!(brief.contains("Answer: German") && brief.contains("Answer: quietly"), "{brief}");
    assert!(!site.page("/needs").select(".question").exists());
    assert_eq!(texts(&site.page("/runs/1"), ".sprints li"), ["Greet", "Part"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_run_is_proposed_paused_told_resumed_and_stopped() {
    let shop = Workshop::new(HOLD);
    let site = Site::start(&shop);
    assert!(site.send("/act", &[("lead", "/run"), ("text", "greet in German")]).starts_with("Approval 1 waits"));
    site.press(&site.page("/approvals/1"), "Approve");
    shop.wait_until_held();
    let press = |label: &str| site.press(&site.page("/runs/1"), label);
    assert_eq!(press("Pause"), "Run 1 is paused.");
    site.send("/runs/1", &[("verb", "tell"), ("text", MARKUP)]);
    assert_eq!(texts(&site.page("/runs/1"), "[data-kind=told] pre"), [MARKUP]);
    assert_eq!([press("Resume"), press("Stop")], ["Run 1 is running.", "Run 1 is stopped."]);
    shop.wait_until_agent_is_gone();
}

#[test]
fn an_incidents_command_is_approved_here_and_its_failure_needs_you() {
    let lodge = TestLodge::new();
    lodge.ok(["egress", "allow", "operations"]);
    lodge.ok(["incident", "start", "checkout answers 500"]);
    lodge.ok(["incident", "act", "1", "restart", "--run", "exit 7", "--undo", "true"]);
    let site = Site::start(&lodge);
    let page = site.page("/needs");
    assert!(page.select(".preview").text().contains("exit 7"));
    site.press(&page, "Approve");
    let stalled =
        crate::support::wait_for("the incident to stall", || texts(&site.page("/needs"), "#incident-1").pop());
    assert!(stalled.contains("The work stopped"), "{stalled}");
}
