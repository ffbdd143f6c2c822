//! `do`, and the commands that decide approvals.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::{Value, json};

use super::Context;
use super::ordering::{self, Manner, Setting};
use crate::chat::Chat;
use crate::error::Result;
use crate::files;
use crate::model::{Actor, ApprovalId, Card, RunId, text, words};
use crate::ops::approvals::{Action, Approval};
use crate::ops::orders::Work;
use crate::ops::{self, App};
use crate::pipeline::Status;

/// How long `approve` stays to report on a merge. One that has to be checked again may take longer.
const MERGE_PATIENCE: Duration = Duration::from_secs(15);

#[derive(Debug, Args)]
pub struct Do {
    /// The finding's number or key; several share one branch
    #[arg(required_unless_present_any = ["reconcile", "approve_gates"])]
    id: Vec<String>,
    #[command(flatten)]
    manner: Manner,
    #[command(flatten)]
    setting: Setting,
    /// Resume runs, and reopen findings that no run holds any more
    #[arg(long, conflicts_with_all = ["id", "project", "workflow", "dry_run", "yes"])]
    reconcile: bool,
}

#[derive(Debug, Args)]
pub struct Approve {
    /// The approval's number
    approval: ApprovalId,
    /// Approve it with the instructions in this file added; for a merge, they ask for more work instead
    #[arg(long, value_name = "FILE")]
    edit: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Adjust {
    /// The approval's number
    approval: ApprovalId,
    /// What should be different
    #[arg(required = true)]
    text: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Reject {
    /// The approval's number
    approval: ApprovalId,
    /// Why, for the finding's history; at a checkpoint, the work is done again with it
    #[arg(long, value_name = "TEXT")]
    feedback: Option<String>,
}

pub fn promote(context: &Context, args: &Do) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    if args.reconcile {
        let repaired = ops::runs::reconcile(app)?;
        let report = format!("Repaired {} that runs had left behind.", words::count(repaired, "finding"));
        return out.say(&json!({"repaired": repaired}), if repaired == 0 { "Nothing needs repair." } else { &report });
    }
    ordering::start(context, app, args.manner.order(&args.id, Work::Findings)?, &args.setting)
}

/// Shows an approval, and says whether the owner agrees here and now. If not, it goes to the conversation.
pub(super) fn put(context: &Context, app: &App, approval: &Approval, yes: bool, question: &str) -> Result<bool> {
    let out = context.out;
    if !out.json {
        let card = Chat::in_terminal(app).approval_card(approval)?;
        writeln!(std::io::stdout(), "{}\n", out.paint(&card)).or_else(|error| if yes { Ok(()) } else { Err(error) })?;
    }
    if yes || !out.json && confirms(question)? {
        return Ok(true);
    }
    ops::approvals::offer(app, approval.id).map(|()| false)
}

/// Asks on the terminal. Without one, the answer is no.
pub(super) fn confirms(question: &str) -> Result<bool> {
    if !(std::io::stdin().is_terminal() && std::io::stdout().is_terminal()) {
        return Ok(false);
    }
    write!(std::io::stdout(), "{question} [y/N] ").and_then(|()| std::io::stdout().flush())?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

pub fn list(context: &Context) -> Result<()> {
    let app = &context.open()?;
    let pending = ops::approvals::pending(app)?;
    let value = pending.iter().map(|approval| to_json(app, approval)).collect::<Result<Vec<_>>>()?;
    context.out.show(&value, || {
        let mut card = Card::default();
        for approval in &pending {
            card.gap().append(Chat::in_terminal(app).approval_card(approval)?);
        }
        let closing = match &pending[..] {
            [] => "No approval is pending.".into(),
            [only] => how_to_decide(only.id),
            _ => how_to_decide("N"),
        };
        Ok(card.gap().text(closing).clone())
    })
}

pub fn approve(context: &Context, args: &Approve) -> Result<()> {
    let app = &context.open()?;
    let instruction = args.edit.as_deref().map(|path| files::read_text(path, files::SMALL)).transpose()?;
    grant(context, app, args.approval, instruction.as_deref())
}

/// Approves, and reports on what that has begun.
pub(super) fn grant(context: &Context, app: &App, id: ApprovalId, instruction: Option<&str>) -> Result<()> {
    let approval = ops::approvals::approve(app, &Actor::Cli, id, instruction)?;
    ops::runs::launch(app)?;
    if let Action::Operate(operation) = &approval.action {
        return super::incident::approved(context, app, operation.finding, to_json(app, &approval)?);
    }
    if let Action::Plan(proposal) = &approval.action {
        super::plan::write(app)?;
        // Another process may have got there first, and found the plan outdated.
        let approval = ops::approvals::get(app, approval.id)?;
        if approval.status != crate::approvals::Status::Approved {
            approval.require_pending(app.now())?;
        }
        return context.out.show(&to_json(app, &approval)?, || Ok(crate::chat::written_card(proposal)));
    }
    let Some(run) = approval.run else {
        return context.out.show(&to_json(app, &approval)?, || Chat::in_terminal(app).approval_card(&approval));
    };
    if let Action::Ship(_) = approval.action {
        let follow = format!("Run {run} is being shipped. Follow it with `lodge ship {run} --wait`.");
        return context.out.say(&to_json(app, &approval)?, follow);
    }
    if let Action::Proceed { .. } = approval.action {
        let goes_on = format!("Run {run} goes on. Follow it with `lodge runs wait {run}`.");
        return context.out.say(&to_json(app, &approval)?, goes_on);
    }
    let Action::Merge { run: id, .. } = approval.action else {
        return context.out.say(&to_json(app, &approval)?, started(app, run)?);
    };
    let run = super::runs::follow(context, app, id, Some(MERGE_PATIENCE))?;
    context.out.show(&to_json(app, &approval)?, || Chat::in_terminal(app).run_card(&run))?;
    match run.status {
        Status::Merged | Status::Queued | Status::Running => Ok(()),
        _ => Err(super::runs::setback(app, &run, "was not merged")?),
    }
}

pub fn adjust(context: &Context, args: &Adjust) -> Result<()> {
    let app = &context.open()?;
    ask(context, app, &ops::approvals::adjust(app, &Actor::Cli, args.approval, &args.text.join(" "))?)
}

pub fn reject(context: &Context, args: &Reject) -> Result<()> {
    let app = &context.open()?;
    let approval = ops::approvals::reject(app, &Actor::Cli, args.approval, args.feedback.as_deref())?;
    ops::runs::launch(app)?;
    if let Some(run) = approval.run
        && !ops::runs::get(app, run)?.status.is_active()
    {
        super::runs::settle(app, run)?;
    }
    context.out.show(&to_json(app, &approval)?, || Chat::in_terminal(app).approval_card(&approval))
}

/// Shows a new approval, here and in the conversation.
pub(super) fn ask(context: &Context, app: &App, approval: &Approval) -> Result<()> {
    ops::approvals::offer(app, approval.id)?;
    let card = || Ok(Chat::in_terminal(app).approval_card(approval)?.gap().text(how_to_decide(approval.id)).clone());
    context.out.show(&to_json(app, approval)?, card)
}

pub(super) fn how_to_decide(id: impl std::fmt::Display) -> String {
    format!("Decide with `lodge approve {id}`, `lodge adjust {id} TEXT` or `lodge reject {id}`.")
}

pub(super) fn started(app: &App, run: RunId) -> Result<String> {
    let stands = if ops::runs::must_wait(app, run)? { "starts when another has finished" } else { "has started" };
    Ok(format!("Run {run} {stands}. Follow it with `lodge runs wait {run}`."))
}

fn to_json(app: &App, approval: &Approval) -> Result<Value> {
    let finding = approval.finding.map(|id| ops::tasks::get(app, &id.to_string())).transpose()?;
    let about = match (&approval.action, finding) {
        (Action::Plan(proposal), _) => format!(": {}", proposal.changes()),
        (_, finding) => finding
            .map(|finding| format!(" for #{} {}", finding.id, text::one_line(&finding.title, 200)))
            .unwrap_or_default(),
    };
    let details = approval.preview.lines.iter().map(|line| format!("{}: {}", line.label, line.text));
    let mut value = json!({
        "id": approval.id,
        "kind": approval.action.kind(),
        "summary": format!("{}{about}", approval.action.headline()),
        "expiresAt": approval.expires_at.rfc3339(app.config.zone),
        "status": approval.status_at(app.now()),
        "finding": approval.finding,
        "preview": details.collect::<Vec<_>>().join("\n"),
        "feedback": approval.feedback,
    });
    if let Action::Plan(proposal) = &approval.action {
        value["blocks"] = super::plan::blocks_json(app, proposal);
    }
    if let Action::Fleet(proposal) = &approval.action {
        value["fleet"] = json!(ops::fleets::of_finding(app, proposal.finding)?.map(|fleet| fleet.id));
    }
    if let Some(run) = approval.run {
        value["run"] = json!(run);
    }
    Ok(value)
}
