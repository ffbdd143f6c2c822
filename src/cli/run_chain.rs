//! `runs trace`, which is also `audit show`.

use serde_json::{Value, json};

use super::Context;
use crate::error::Result;
use crate::model::{Card, RunId, Usd, text, words};
use crate::ops::chain::Chain;
use crate::ops::{self, App};
use crate::pipeline::events::Kind;

pub fn show(context: &Context, run: RunId) -> Result<()> {
    let app = &context.open()?;
    let chain = ops::chain::of(app, run)?;
    context.out.show(&to_json(app, &chain)?, || Ok(card(app, &chain)))
}

fn card(app: &App, Chain { sources, approvals, run, steps, spending }: &Chain) -> Card {
    let (mut card, when) = (Card::default(), |at| words::instant(at, app.moment()));
    card.bold("Source");
    for source in sources {
        let finding = &source.finding;
        let key = finding.key.as_ref().map(|key| format!(" as {key}")).unwrap_or_default();
        let trust = if finding.details.untrusted { ", untrusted" } else { "" };
        card.line().text(format!("  #{} {}", finding.id, text::one_line(&finding.title, 100)));
        card.faint(format!(" — from {}{key}, {}{trust}; now {}", source.actor, when(source.at), finding.status));
    }
    card.line().bold("Approvals");
    for approval in approvals {
        let by = approval.decided_by.as_ref().map(|by| format!(" by {by}")).unwrap_or_default();
        let why = approval.feedback.as_ref().map(|why| format!(": {}", text::one_line(why, 100))).unwrap_or_default();
        card.line().text(format!("  {} {}: {}{by}{why}", approval.id, approval.action, approval.status));
        card.faint(format!(" — asked by {}, {}", approval.asked_by, when(approval.asked_at)));
    }
    card.line().bold(format!("Run {}", run.id));
    card.text(format!(" in {}, workflow {}: {}", run.plan.project.name, run.plan.workflow.name, run.status));
    for step in steps.iter().filter(|step| step.kind != Kind::Result) {
        let said = if matches!(step.kind, Kind::Told | Kind::Feedback) { step.output.as_str() } else { "" };
        card.line().faint(format!("  {} ", words::clock(step.at, app.moment())));
        card.text(text::one_line(format!("{} {said}", step.text).trim_end(), 160));
    }
    if let Some(change) = &run.state.change {
        card.line().bold("Change").text(format!(" {:.10}: {}", change.commit, ops::runs::size(change)));
    }
    card.line().bold("Cost").text(format!(" {}", spending.iter().map(|line| line.cost).sum::<Usd>()));
    for line in spending {
        let (calls, about) = (words::count(line.calls as usize, "call"), if line.estimated { "about " } else { "" });
        let tokens = format!("{} tokens in, {} out", line.input_tokens, line.output_tokens);
        card.line().text(format!("  {}: {calls}, {tokens}, {about}{}", line.model, line.cost));
    }
    card
}

fn to_json(app: &App, chain: &Chain) -> Result<Value> {
    let zone = app.config.zone;
    let sources = chain.sources.iter().map(
        |source| json!({"finding": app.json(&source.finding), "actor": source.actor, "at": source.at.rfc3339(zone)}),
    );
    let approvals = chain.approvals.iter().map(|approval| {
        json!({"id": approval.id, "action": approval.action, "askedBy": approval.asked_by, "status": approval.status,
            "askedAt": approval.asked_at.rfc3339(zone), "decidedBy": approval.decided_by, "feedback": approval.feedback})
    });
    Ok(json!({
        "sources": sources.collect::<Vec<_>>(),
        "approvals": approvals.collect::<Vec<_>>(),
        "run": ops::runs::to_json(app, &chain.run)?,
        "steps": chain.steps.iter().map(|step| super::run_log::to_json(app, step)).collect::<Vec<_>>(),
        "spending": chain.spending,
        "cost": ops::runs::cost(app, &chain.run)?,
    }))
}
