//! `calendar plan` and `calendar apply`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::calendar::waiting;
use super::{Context, approvals, import, out};
use crate::approvals::Status;
use crate::calendar::sources::Reach;
use crate::calendar::{Entry, Name, Proposal, Reason, Request, plan};
use crate::chat::{self, Chat};
use crate::error::{Error, Result};
use crate::model::{Actor, ApprovalId, Card, words};
use crate::ops::{self, App};

#[derive(Debug, Args)]
pub struct Plan {
    /// Show the plan, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Save the plan as this file instead of asking to write it
    #[arg(long, value_name = "FILE")]
    export_ics: Option<PathBuf>,
    /// Plan the findings in this JSON file, most important first, instead of the hub's
    #[arg(long, value_name = "FILE")]
    findings: Option<PathBuf>,
    /// More busy time: an .ics file or agent-bober's free/busy list
    #[arg(long, value_name = "FILE")]
    freebusy: Vec<PathBuf>,
    /// How many days, from today on
    #[arg(long, value_name = "N", default_value_t = Request::DAYS, value_parser = clap::value_parser!(u16).range(1..=i64::from(Request::MAX_DAYS)))]
    days: u16,
    /// Such as "nothing on friday afternoon", "not before 10" or "leave out 12"
    #[arg(long, value_name = "TEXT")]
    adjust: Vec<String>,
    /// Plan although a calendar or an event cannot be read
    #[arg(long)]
    anyway: bool,
}

#[derive(Debug, Args)]
pub struct Apply {
    /// The approval's number [default: the one that is not yet written]
    approval: Option<ApprovalId>,
    /// Also save that approval's plan as this file
    #[arg(long, value_name = "FILE", requires = "approval")]
    out: Option<PathBuf>,
}

#[derive(Serialize)]
struct PlanJson<'a> {
    scheduled: Vec<Scheduled<'a>>,
    unscheduled: Vec<Unscheduled<'a>>,
    approval: Option<ApprovalId>,
    calendar: &'a str,
    unread: &'a [String],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Scheduled<'a> {
    id: &'a Name,
    title: &'a str,
    start: String,
    end: String,
    uid: &'a str,
    calendar_title: &'a str,
    change: &'static str,
}

#[derive(Serialize)]
struct Unscheduled<'a> {
    id: &'a Name,
    reason: Reason,
    why: &'static str,
}

pub fn plan(context: &Context, app: &App, args: Plan) -> Result<()> {
    let asks = !args.dry_run && args.export_ics.is_none();
    let keep = |path: PathBuf| if asks { ops::calendar::keep_input(app, &path) } else { Ok(path) };
    let request = Request {
        days: args.days,
        findings: args.findings.map(keep).transpose()?,
        freebusy: args.freebusy.into_iter().map(keep).collect::<Result<_>>()?,
        despite_unreadable: args.anyway,
        wishes: Vec::new(),
    };
    let wishes =
        args.adjust.iter().map(|said| ops::calendar::read_wishes(app, said)).collect::<Result<Vec<_>>>()?.concat();
    let plan = waiting(|| ops::calendar::plan(app, request, wishes, Reach::Network))?;
    let proposal = &plan.proposal;
    args.export_ics.as_deref().map_or(Ok(()), |path| ops::calendar::export(app, proposal, path))?;
    let approval = if args.dry_run { None } else { ops::calendar::propose(app, &Actor::Cli, &plan, asks)? };
    approval.as_ref().map_or(Ok(()), |approval| ops::approvals::offer(app, approval.id))?;
    if context.out.json {
        proposal.unread.iter().for_each(|unread| out::complain("Warning", &Error::failed(unread)));
        let outranked = ops::calendar::outranked(app, &plan)?;
        return context.out.say(&to_json(app, &plan, &outranked, approval.map(|approval| approval.id)), "");
    }
    let chat = Chat::in_terminal(app);
    context.out.show(&(), || match approval {
        Some(approval) => Ok(chat.approval_card(&approval)?.gap().text(approvals::how_to_decide(approval.id)).clone()),
        None if asks => chat.unchanged_card(proposal),
        None => {
            let mut card = Card::default();
            chat.add_plan(card.bold("Plan"), proposal)?;
            Ok(card.gap().text(closing(args.export_ics.as_deref())).clone())
        }
    })
}

fn closing(exported: Option<&Path>) -> String {
    match exported {
        Some(path) => format!("Saved as {}. No calendar was changed.", path.display()),
        None => "This was a dry run, so nothing was stored.".into(),
    }
}

fn to_json<'a>(
    app: &App,
    plan: &'a plan::Plan,
    outranked: &'a [(Name, Reason)],
    approval: Option<ApprovalId>,
) -> PlanJson<'a> {
    let scheduled = plan.scheduled.iter().map(|(index, entry)| Scheduled {
        id: &plan.candidates[*index].name,
        title: &plan.candidates[*index].finding.title,
        start: entry.span.start.rfc3339(app.config.zone),
        end: entry.span.end.rfc3339(app.config.zone),
        uid: &entry.uid,
        calendar_title: &entry.label.title,
        change: entry.fate.into(),
    });
    let weighed = plan.unscheduled.iter().map(|(index, reason)| (&plan.candidates[*index].name, *reason));
    let unscheduled = weighed.chain(outranked.iter().map(|(id, reason)| (id, *reason)));
    let unscheduled = unscheduled.map(|(id, reason)| Unscheduled { id, reason, why: reason.why() });
    let Proposal { calendar, unread, .. } = &plan.proposal;
    PlanJson { scheduled: scheduled.collect(), unscheduled: unscheduled.collect(), approval, calendar, unread }
}

pub fn apply(context: &Context, app: &App, args: &Apply) -> Result<()> {
    let named = args.approval.map(|id| ops::approvals::get(app, id)).transpose()?;
    if let Some(approval) = &named {
        ops::calendar::proposal_of(approval)?;
        if approval.status != Status::Approved {
            approval.require_pending(app.now())?;
            let id = approval.id;
            return Err(Error::refused(format!("Approval {id} is not approved yet, so nothing was written."))
                .hint(approvals::how_to_decide(id)));
        }
    }
    let applied = write(app)?;
    let approval = args.approval.or(applied.approval).map(|id| ops::approvals::get(app, id)).transpose()?;
    let proposal = approval.as_ref().map(ops::calendar::proposal_of).transpose()?;
    if let Some((proposal, path)) = proposal.zip(args.out.as_deref()) {
        ops::calendar::export(app, proposal, path)?;
    }
    let mut card = proposal.map(chat::written_card).unwrap_or_default();
    if applied.freed > 0 {
        card.line().text(format!("Freed {} of finished tasks.", words::count(applied.freed, "block")));
    } else if proposal.is_none() {
        let pending =
            ops::approvals::pending(app)?.into_iter().find(|approval| ops::calendar::proposal_of(approval).is_ok());
        if let Some(pending) = pending {
            return Err(Error::refused(format!(
                "The plan of approval {} is not approved yet, so nothing was written.",
                pending.id
            ))
            .hint(approvals::how_to_decide(pending.id)));
        }
        card.text("Nothing is waiting to be written.");
    }
    let value = json!({"approval": approval.as_ref().map(|approval| approval.id), "written": applied.approval.is_some(), "freed": applied.freed});
    context.out.show(&value, || Ok(card))
}

pub(super) fn write(app: &App) -> Result<ops::calendar::Applied> {
    import::with_progress(|progress| ops::calendar::apply(app, progress))
}

/// What an approval would write.
pub(super) fn blocks_json(app: &App, proposal: &Proposal) -> serde_json::Value {
    let block = |entry: &Entry| {
        let [start, end] = [entry.span.start, entry.span.end].map(|time| time.rfc3339(app.config.zone));
        json!({"finding": entry.label.finding, "title": entry.label.title, "start": start, "end": end, "change": <&str>::from(entry.fate)})
    };
    proposal.entries.iter().map(block).collect()
}
