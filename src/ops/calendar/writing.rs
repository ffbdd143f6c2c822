//! Seeing an approved plan into the calendar, whichever process gets to it.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::planning;
use crate::calendar::sources::{Reach, Source};
use crate::calendar::writing::{self, Writing};
use crate::calendar::{Proposal, plan};
use crate::clock::Timestamp;
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::model::{ApprovalId, Notice};
use crate::ops::approvals::{self, Action, Approval};
use crate::ops::books::Books;
use crate::ops::{App, trouble};
use crate::process;
use crate::store::{Tx, marks, outbox};

const SETBACK: &str = "calendar:setback";
const TROUBLE: &str = "calendar-write";
/// After so many failures in a row, the owner is told.
const FAILURES: u32 = 3;

/// Hears how many steps have landed, and of how many.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);

/// What one go at the calendar did.
#[derive(Clone, Copy, Debug)]
pub struct Applied {
    /// The plan that it finished writing.
    pub approval: Option<ApprovalId>,
    /// How many blocks of finished tasks it removed.
    pub freed: usize,
}

#[derive(Serialize, Deserialize)]
struct Setback {
    failures: u32,
    retry_at: Timestamp,
    cause: String,
}

pub fn proposal_of(approval: &Approval) -> Result<&Proposal> {
    match &approval.action {
        Action::Plan(proposal) => Ok(proposal),
        _ => Err(Error::invalid(format!("Approval {} is not about a plan.", approval.id))
            .hint("`lodge calendar plan` makes one.")),
    }
}

/// Makes an approval the one to be written, in place of any that is not finished.
pub(in crate::ops) fn queue(books: &Books<'_>, approval: ApprovalId) -> Result<()> {
    if let Some(earlier) = writing::current(&books.tx)? {
        crate::approvals::retract(books.tx, earlier.approval, Some(approval), books.moment.now)?;
    }
    marks::clear(books.tx, SETBACK)?;
    writing::queue(books.tx, approval)
}

/// Gives up the plan that a backup caught half written, since the calendar has moved on without it.
pub fn abandon(tx: Tx<'_>, now: Timestamp) -> Result<()> {
    let Some(Writing { approval, .. }) = writing::current(&tx)? else { return Ok(()) };
    writing::end(tx, approval)?;
    crate::approvals::retract(tx, approval, None, now)
}

/// None once an approved plan is written. Until then, why the last try failed, which may be nothing.
pub fn unwritten(app: &App, approval: ApprovalId) -> Result<Option<String>> {
    let is_current = writing::current(&app.store)?.is_some_and(|writing| writing.approval == approval);
    let cause = marks::get::<Setback>(&app.store, SETBACK)?.map(|setback| setback.cause);
    Ok(is_current.then(|| cause.unwrap_or_default()))
}

/// Writes what is approved and unwritten, and frees the blocks of finished tasks. It waits for any process that is at it.
pub fn apply(app: &App, progress: Progress<'_>) -> Result<Applied> {
    let _only_writer = Lock::wait_for(&app.home.lock("calendar"))?;
    attempt(app, progress)?
}

/// Does the same for `tick`, where a failure only means a later try.
pub fn upkeep(app: &App) -> Result<()> {
    planning::follow_tasks(app)?;
    let setback = marks::get::<Setback>(&app.store, SETBACK)?;
    if setback.as_ref().map_or_else(|| has_work(app), |setback| Ok(setback.retry_at <= app.now()))?
        && let Some(_only_writer) = Lock::try_take(&app.home.lock("calendar"))?
        && let Err(error) = attempt(app, &mut |_, _| {}).and_then(|applied| applied)
    {
        crate::log::note(error);
    }
    Ok(())
}

/// Follows a change to tasks into the calendar, without keeping the command waiting for a network.
pub fn follow_up(app: &App) -> Result<()> {
    if !untidy(app)?.iter().any(Source::is_remote) && writing::current(&app.store)?.is_none() {
        return upkeep(app);
    }
    planning::follow_tasks(app)?;
    let now = app.clock.fixed.map(|now| format!("--now={}", now.rfc3339(app.config.zone)));
    process::worker::detach(&app.home, &["calendar", "apply"].into_iter().chain(now.as_deref()).collect::<Vec<_>>())
}

fn has_work(app: &App) -> Result<bool> {
    Ok(writing::current(&app.store)?.is_some() || !untidy(app)?.is_empty())
}

/// The calendars, the target or earlier ones, that hold blocks to remove or rename.
fn untidy(app: &App) -> Result<Vec<Source>> {
    let mut untidy = Vec::new();
    for source in app.calendars().all() {
        if !writing::untidy(&app.store, &app.config, &source.id(&app.home))?.is_empty() {
            untidy.push(source);
        }
    }
    Ok(untidy)
}

/// The outer error is a setback, which is recorded. The inner one says that the plan was outdated, which is final.
fn attempt(app: &App, progress: Progress<'_>) -> Result<Result<Applied>> {
    let mut work = || {
        let current = writing::current(&app.store)?;
        let written = current.map_or(Ok(Ok(())), |writing| write(app, writing, progress))?;
        let (calendars, mut changed, mut freed) = (app.calendars(), untidy(app)?, 0);
        for source in &changed {
            freed += writing::tidy(&app.store, &calendars, source)?;
        }
        changed.splice(..0, current.map(|_| calendars.target()));
        changed.dedup_by_key(|source| source.name.clone());
        changed.retain(Source::is_remote);
        calendars.read(&changed, calendars.near(), Reach::Network);
        Ok(written.map(|()| Applied { approval: current.map(|writing| writing.approval), freed }))
    };
    let outcome: Result<Result<Applied>> = work();
    app.store.write(|tx| {
        let Err(error) = &outcome else {
            return marks::clear(tx, SETBACK).and_then(|()| trouble::clear(app, TROUBLE));
        };
        let failures = marks::get::<Setback>(&tx, SETBACK)?.map_or(0, |setback| setback.failures) + 1;
        let retry_at = app.now() + TimeDelta::minutes((1 << (failures - 1).min(6)) - 1);
        marks::set(tx, SETBACK, &Setback { failures, retry_at, cause: error.to_string() })?;
        if let Some(writing) = writing::current(&tx)? {
            outbox::conclude(tx, &Notice::Approval(writing.approval), app.now())?;
        }
        if failures < FAILURES { Ok(()) } else { trouble::raise(app, TROUBLE, "The calendar cannot be written", error) }
    })?;
    outcome
}

fn write(app: &App, writing: Writing, progress: Progress<'_>) -> Result<Result<()>> {
    let approval = match approvals::get(app, writing.approval) {
        // It was purged with one of its tasks.
        Err(error) if error.kind == ErrorKind::NotFound => {
            return app.store.write(|tx| writing::end(tx, writing.approval)).map(|()| Err(error));
        }
        found => found?,
    };
    let calendars = app.calendars();
    let (proposal, target) = (proposal_of(&approval)?, calendars.target());
    let again = |error: Error| {
        let hint = format!(
            "{} Lodge keeps trying, and `lodge calendar apply` does so at once.",
            error.hint.as_deref().unwrap_or_default()
        );
        error.hint(hint.trim_start())
    };
    let window = plan::sight(&proposal.request, app.moment());
    let reading = calendars.read(&planning::sources_for(app, &proposal.request), window, Reach::Network);
    let unread = reading.fault("The plan cannot be checked against it, so it is not written yet.");
    // The owner has accepted what the plan said it could not read, and no more.
    if let Some(error) = unread.filter(|_| reading.is_worse_than(&proposal.unread)) {
        return Err(again(error));
    }
    let obstacle = match target.id(&app.home) == proposal.target {
        true => writing::obstacle(&app.store, &app.config, proposal, writing, &reading, &target, app.now())?,
        false => Some("Plans go to another calendar now."),
    };
    if let Some(why) = obstacle {
        return ask_again(app, writing, proposal, why).map(Err);
    }
    writing::write(&app.store, &calendars, proposal, writing, progress).map_err(again)?;
    app.store.write(|tx| {
        writing::end(tx, approval.id)?;
        outbox::conclude(tx, &Notice::Approval(approval.id), app.now()).map(Ok)
    })
}

/// Retires a plan in favour of one for the calendar as it is now, and gives the refusal that says so.
fn ask_again(app: &App, writing: Writing, old: &Proposal, why: &str) -> Result<Error> {
    let (id, fresh) = (writing.approval, planning::plan(app, old.request.clone(), Vec::new(), Reach::Copies));
    let extent = if writing.done.is_none() { "nothing was" } else { "the rest was not" };
    let refusal = Error::refused(format!("Approval {id} is outdated, so {extent} written. {why}"));
    Books::write(app, |books| {
        writing::end(books.tx, id)?;
        let asked = fresh.as_ref().ok().map(|plan| planning::ask(books, &planning::producer(), &plan.proposal));
        let successor = asked.transpose()?.flatten().map(|approval| approval.id);
        crate::approvals::retract(books.tx, id, successor, books.moment.now)?;
        successor.map_or(Ok(()), |successor| books.offer(successor))?;
        Ok(refusal.hint(match successor {
            Some(next) => format!("Approval {next} shows a new plan: see `lodge list-approvals`."),
            None => "`lodge calendar plan` plans again.".into(),
        }))
    })
}
