//! Asking for approval and deciding, the same for every surface. Call [`super::runs::launch`] once a decision is committed.

use super::App;
pub use super::actions::Action;
use super::books::Books;
use super::orders::{self, Order, Work, require_no_run};
pub use crate::approvals::void_all;
use crate::approvals::{self, Status};
use crate::capture;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Actor, ApprovalId, FindingId, Notice, RunId, Sensitivity};
use crate::pipeline::{self, Reason, events, runs};
use crate::store::findings;
use crate::store::outbox::{self, Placement};

pub type Approval = approvals::Approval<Action>;

/// An instruction is shown whole in its preview.
const MAX_INSTRUCTION_BYTES: usize = 64 << 10;

/// A request to have a finding worked on.
#[derive(Clone, Copy, Debug)]
pub struct Promotion<'a> {
    pub finding: &'a str,
    pub project: Option<&'a str>,
    pub workflow: Option<&'a str>,
}

/// Asks for approval of a run on one finding, as [`orders::place`] does.
pub fn promote(app: &App, actor: &Actor, promotion: Promotion<'_>) -> Result<Approval> {
    let (project, workflow) = (promotion.project.map(Into::into), promotion.workflow.map(Into::into));
    orders::place(app, actor, &Order { project, workflow, ..Order::of(Work::Findings(vec![promotion.finding.into()])) })
}

/// Asks again about merging a run that has a checked change.
pub fn ask_to_merge(app: &App, actor: &Actor, id: RunId) -> Result<Approval> {
    Books::write(app, |books| {
        // Recording an expiry changes the run, so that comes first.
        books.pending(Some(runs::get(&books.tx, id)?.finding()))?;
        let mut run = runs::get(&books.tx, id)?;
        if matches!(run.status, pipeline::Status::Merged | pipeline::Status::Discarded) {
            return Err(Error::refused(format!("Run {id} is {} already.", run.status)));
        }
        require_no_run(app, run.finding())?;
        super::shipping::require_none_under_way(app, id)?;
        super::actions::open_finding(app, run.finding())?;
        let action = Action::merge(&books.tx, books.config, &run)?;
        (run.status, run.state.reason) = (pipeline::Status::Passed, None);
        books.save(&mut run)?;
        books.ask(action, actor)
    })
}

/// Grants an approval and queues its action, unless what would happen has changed. With an instruction, it grants the
/// action as the owner has adjusted it, under an approval of its own.
pub fn approve(app: &App, actor: &Actor, id: ApprovalId, instruction: Option<&str>) -> Result<Approval> {
    actor.require_owner("approve")?;
    let instruction = instruction.map(checked).transpose()?;
    keeping_refusals(app, |books| {
        let mut approval = get(app, id)?;
        approval.require_pending(app.now())?;
        instruction.map_or(Ok(()), |words| require_fit(app, &approval, words))?;
        if let Some(why) = outdate(app, books, actor, &mut approval)? {
            return Ok(Err(why));
        }
        let action =
            if instruction.is_some() { approval.action.renewed(app, instruction)? } else { approval.action.clone() };
        if let Action::Start(plan) = &action {
            plan.tasks().try_for_each(|task| require_no_run(app, task.finding))?;
        }
        if let Err(refusal) = action.vet(app, true) {
            return Ok(Err(refusal));
        }
        if instruction.is_some() {
            approval = books.replace(&mut approval, Status::Adjusted, action, actor)?;
        }
        approval.run = approval.action.queue(books, approval.id)?;
        approval.decide(books.tx, Status::Approved, actor, app.now())?;
        if let Action::Call(call) = &approval.action {
            call.carry_out(app, actor)?;
        }
        approval.run.map_or(Ok(()), |run| books.answer_with(&Notice::Run(run), actor))?;
        Ok(Ok(approval))
    })
}

/// Works the action out again. If it is no longer what the approval showed, retires that and gives the refusal.
fn outdate(app: &App, books: &Books<'_>, actor: &Actor, approval: &mut Approval) -> Result<Option<Error>> {
    let id = approval.id;
    let refusal = |why: &str| Error::refused(format!("Approval {id} is outdated, so nothing was done. {why}"));
    let open = approval.finding.map(|finding| super::actions::open_finding(app, finding)).transpose();
    let gone = match open.map(|_| approval.action.renewed(app, None)) {
        Ok(Ok(action)) if approval.covers(&action)? => return Ok(None),
        Ok(Ok(action)) => {
            let fresh = books.replace(approval, Status::Outdated, action, actor)?.id;
            books.offer(fresh)?;
            books.answer_with(&Notice::Approval(fresh), actor)?;
            let hint = format!("Approval {fresh} shows what would happen now: see `lodge list-approvals`.");
            return Ok(Some(refusal("What it would do has changed.").hint(hint)));
        }
        // Faulty settings can be put right, and then the approval stands.
        Ok(Err(error)) if error.kind != ErrorKind::NotFound => return Err(error),
        Ok(Err(error)) | Err(error) => error,
    };
    approval.decide(books.tx, Status::Outdated, actor, app.now())?;
    Ok(Some(Error { hint: gone.hint, ..refusal(&gone.message) }))
}

/// Replaces an approval with a pending one that has the owner's instruction. For a merge, that is for more work.
pub fn adjust(app: &App, actor: &Actor, id: ApprovalId, instruction: &str) -> Result<Approval> {
    let instruction = checked(instruction)?;
    Books::write(app, |books| {
        let mut approval = get(app, id)?;
        approval.require_pending(app.now())?;
        require_fit(app, &approval, instruction)?;
        let action = approval.action.renewed(app, Some(instruction))?;
        books.replace(&mut approval, Status::Adjusted, action, actor)
    })
}

pub(super) fn checked(instruction: &str) -> Result<&str> {
    match instruction.trim() {
        "" => Err(Error::invalid("The adjustment is empty.").hint("Say what should be different.")),
        text if text.len() > MAX_INSTRUCTION_BYTES => {
            Err(Error::invalid("The adjustment is longer than 64 KiB.").hint("Shorten it."))
        }
        text => Ok(text),
    }
}

fn require_fit(app: &App, approval: &Approval, words: &str) -> Result<()> {
    let Some(finding) = approval.finding else { return Ok(()) };
    let now = app.config.privacy.sensitivity(&findings::get(&app.store, finding)?);
    require_label(app, words, finding, now.max(approval.preview.sensitivity))
}

/// Refuses private words for work on `finding` that would pass them on as ordinary.
pub(super) fn require_label(app: &App, words: &str, finding: FindingId, work: Sensitivity) -> Result<()> {
    if work == Sensitivity::Private || !capture::asks_for_privacy(words, &app.config.privacy) {
        return Ok(());
    }
    Err(Error::refused(format!("These words are private, and the work on #{finding} is not, so they were not taken."))
        .hint(format!("Tag #{finding} with #private first, and let a step that is under way end.")))
}

/// Turns an action down. That discards a run whose merge it was, and asks about the merge again if it was a follow-up.
/// At a checkpoint, feedback has the work done again, and without any the run stops.
pub fn reject(app: &App, actor: &Actor, id: ApprovalId, feedback: Option<&str>) -> Result<Approval> {
    let feedback = feedback.map(str::trim).filter(|feedback| !feedback.is_empty());
    Books::write(app, |books| {
        let mut approval = get(app, id)?;
        approval.require_pending(app.now())?;
        feedback.map_or(Ok(()), |words| require_fit(app, &approval, words))?;
        approval.feedback = feedback.map(Into::into);
        match approval.action {
            Action::Start(_) => books.note_rejection(&approval, actor)?,
            Action::Embed { finding, .. } => super::cloud_embedding::decide(books, finding, None)?,
            Action::Plan(_) | Action::Call(_) | Action::Operate(_) => {}
            Action::Fleet(ref proposal) => super::fleets::turn_down(books, proposal, actor, feedback)?,
            Action::FollowUp { .. } | Action::Ship(_) => {
                let merge =
                    Action::merge(&books.tx, books.config, &runs::get(&books.tx, approval.run.unwrap_or_default())?)?;
                let fresh = books.replace(&mut approval, Status::Rejected, merge, actor)?.id;
                books.offer(fresh)?;
                books.answer_with(&Notice::Approval(fresh), actor)?;
                return Ok(approval);
            }
            Action::Proceed { run, .. } => {
                let mut run = runs::get(&books.tx, run)?;
                match feedback.map(checked).transpose()? {
                    Some(feedback) => books.leave_checkpoint(&mut run, &[feedback.into()])?,
                    None => {
                        books.end(&mut run, pipeline::Status::Stopped, Some(Reason::new("You rejected its work.")))?
                    }
                }
            }
            Action::Merge { run, .. } => {
                if let Some(feedback) = feedback {
                    events::add(books.tx, run, events::Kind::Feedback, "You rejected the merge:", feedback, app.now())?;
                }
                let reason = Reason::new("You rejected the merge.").with(feedback.unwrap_or_default());
                books.end(&mut runs::get(&books.tx, run)?, pipeline::Status::Discarded, Some(reason))?;
            }
        }
        approval.decide(books.tx, Status::Rejected, actor, app.now())?;
        Ok(approval)
    })
}

/// A write that commits although it ends in a refusal, which may have left a line in the ledger or a fresh approval.
pub(super) fn keeping_refusals<T>(app: &App, work: impl FnOnce(&Books<'_>) -> Result<Result<T>>) -> Result<T> {
    Books::write(app, work)?
}

pub fn get(app: &App, id: ApprovalId) -> Result<Approval> {
    approvals::get(&app.store, id)
}

/// The approvals that the owner can act on, oldest first.
pub fn pending(app: &App) -> Result<Vec<Approval>> {
    let mut pending = Vec::new();
    for approval in approvals::undecided::<Action>(&app.store, None)? {
        let finding = approval.finding.map(|finding| findings::find(&app.store, finding)).transpose()?;
        let is_open = finding.is_none_or(|finding| finding.is_some_and(|finding| !finding.status.is_closed()));
        if is_open && approval.status_at(app.now()) == Status::Pending {
            pending.push(approval);
        }
    }
    Ok(pending)
}

/// The one approval that a finding can have pending.
pub fn pending_for(app: &App, finding: FindingId) -> Result<Option<Approval>> {
    let undecided = approvals::undecided(&app.store, Some(finding))?;
    Ok(undecided.into_iter().find(|approval| approval.status_at(app.now()) == Status::Pending))
}

/// Sends the card of an approval that was asked for outside the conversation.
pub fn offer(app: &App, id: ApprovalId) -> Result<()> {
    Books::write(app, |books| books.offer(id))
}

/// Sends a new card for each pending approval, as taps are lost after a long absence.
pub fn offer_again(app: &App) -> Result<()> {
    app.store.write(|tx| {
        let (pending, unsent) = (pending(app)?, outbox::undelivered(&tx)?);
        let is_waiting =
            |notice: &Notice| unsent.iter().any(|sent| sent.notice == *notice && sent.state == outbox::State::Waiting);
        let mut notices =
            pending.iter().map(|approval| Notice::Approval(approval.id)).filter(|notice| !is_waiting(notice));
        notices.try_for_each(|notice| outbox::tell(tx, &notice, Placement::New, app.now()))
    })
}

/// Records the expiry of approvals whose time has passed, which reopens the findings of unmerged runs. Returns how many.
pub fn expire(app: &App) -> Result<usize> {
    if approvals::overdue::<Action>(&app.store, app.now())?.is_empty() {
        return Ok(0);
    }
    Books::write(app, |books| {
        let mut overdue = approvals::overdue(&books.tx, app.now())?;
        overdue.iter_mut().try_for_each(|approval| books.expire(approval))?;
        Ok(overdue.len())
    })
}
