//! The life of a finding: starting, finishing, putting off, repeating, reminding and undoing.

pub mod alarms;
mod edit;
mod repeats;
pub mod review;
mod undo;

pub use edit::Edit;
pub use undo::{Undone, undo};

use crate::clock::When;
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{Finding, FindingId, Status, words};
use crate::store::{Journal, findings, history};

/// Something that the owner does to a finding.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Start,
    Done,
    Drop,
    Reopen,
    /// Until the time that the phrase names.
    Snooze(String),
    /// Moves a repeat on to its next occurrence.
    Skip,
    /// Brings an idea into the ranking.
    Promote,
    /// Says that it is still wanted, which takes it out of the review.
    Keep,
    Edit(Box<Edit>),
}

/// What a change did.
#[derive(Clone, Debug)]
pub struct Changed {
    pub finding: Finding,
    /// In the past tense, as in the history.
    pub verb: &'static str,
    /// It was that way already.
    pub already: bool,
    /// A repeat's next occurrence.
    pub next: Option<Finding>,
    /// How many subtasks closed or reopened with it.
    pub subtasks: usize,
    /// What no longer waits for anything.
    pub unblocked: Vec<Finding>,
}

pub fn apply(journal: &Journal<'_>, before: &Finding, change: &Change, context: &Context) -> Result<Changed> {
    let mut after = before.clone();
    let now = journal.moment.now;
    let verb = match change {
        Change::Done => return close(journal, before, Status::Done, None),
        Change::Drop => {
            require_latest(journal, before)?;
            return close(journal, before, Status::Dropped, None);
        }
        Change::Start => {
            after.set_status(Status::InProgress, now);
            after.details.idea = false;
            "started"
        }
        Change::Reopen => {
            after.set_status(Status::Open, now);
            "reopened"
        }
        Change::Snooze(phrase) => {
            require_open(before, "snoozed")?;
            after.details.snoozed_until = Some(future(phrase, context)?);
            after.details.snoozes += u32::from(before.status_at(journal.moment) != Status::Snoozed);
            after.status = Status::Snoozed;
            "snoozed"
        }
        Change::Skip => {
            require_open(before, "skipped")?;
            repeats::skip(&mut after, journal.moment)?;
            "skipped"
        }
        Change::Promote => {
            after.details.idea = false;
            "promoted"
        }
        Change::Keep => {
            after.details.snoozes = 0;
            "kept"
        }
        Change::Edit(edit) => {
            edit.apply_to(&mut after, journal, context)?;
            "edited"
        }
    };
    let note = (*change == Change::Keep).then_some("still wanted");
    let finding = journal.save(before, after, verb, note)?;
    if let (Change::Skip, Some(from), Some(to)) = (change, before.slot(), finding.due) {
        repeats::renew_checklist(journal, finding.id, from, to)?;
    }
    let already = finding == *before && note.is_none();
    let is_back = before.status.is_closed() && !finding.status.is_closed();
    let subtasks = if is_back { reopen_subtasks(journal, finding.id)? } else { 0 };
    Ok(Changed { finding, verb, already, next: None, subtasks, unblocked: Vec::new() })
}

/// Closes a finding with its open subtasks. Finishing an occurrence of a repeat brings the next; dropping one ends the series.
pub fn close(journal: &Journal<'_>, before: &Finding, status: Status, note: Option<&str>) -> Result<Changed> {
    let verb = if status == Status::Done { "done" } else { "dropped" };
    let already = before.status == status;
    let mut changed =
        Changed { finding: before.clone(), verb, already, next: None, subtasks: 0, unblocked: Vec::new() };
    if already {
        return Ok(changed);
    }
    let mut after = before.clone();
    after.set_status(status, journal.moment.now);
    let goes_on = status == Status::Done && !before.status.is_closed();
    let next = if goes_on { repeats::successor(before, journal.moment) } else { None };
    if next.is_some() {
        // The series lives in its one open occurrence, so reopening this one cannot fork it.
        after.details.repeat = None;
    }
    changed.finding = journal.save(before, after, verb, note)?;
    changed.next = next.map(|next| repeats::add_with_subtasks(journal, before, next)).transpose()?;
    changed.subtasks = close_subtasks(journal, before, status, verb)?;
    for dependent in findings::dependents(&journal.tx, before.id)? {
        if !dependent.status.is_closed() && open_blockers(&journal.tx, &dependent)?.is_empty() {
            changed.unblocked.push(dependent);
        }
    }
    Ok(changed)
}

fn close_subtasks(journal: &Journal<'_>, parent: &Finding, status: Status, verb: &str) -> Result<usize> {
    let mut count = 0;
    for subtask in findings::subtasks(&journal.tx, parent.id)?.into_iter().filter(|subtask| !subtask.status.is_closed())
    {
        let mut after = subtask.clone();
        after.set_status(status, journal.moment.now);
        journal.save(&subtask, after, verb, Some(&with(parent.id)))?;
        count += 1 + close_subtasks(journal, &subtask, status, verb)?;
    }
    Ok(count)
}

/// Reopens the subtasks that closed only because their parent did.
pub fn reopen_subtasks(journal: &Journal<'_>, parent: FindingId) -> Result<usize> {
    let (mut count, note) = (0, with(parent));
    for subtask in findings::subtasks(&journal.tx, parent)?.into_iter().filter(|subtask| subtask.status.is_closed()) {
        if history::last_change_of_status(&journal.tx, subtask.id)?
            .is_some_and(|entry| entry.note.as_ref() == Some(&note))
        {
            let mut after = subtask.clone();
            after.set_status(Status::Open, journal.moment.now);
            journal.save(&subtask, after, "reopened", Some(&note))?;
            count += 1 + reopen_subtasks(journal, subtask.id)?;
        }
    }
    Ok(count)
}

/// The note in the history of a subtask that followed its parent.
fn with(parent: FindingId) -> String {
    format!("with #{parent}")
}

pub fn open_blockers(db: &rusqlite::Connection, finding: &Finding) -> Result<Vec<Finding>> {
    let mut blockers =
        finding.details.blocked_by.iter().map(|id| findings::get(db, *id)).collect::<Result<Vec<_>>>()?;
    blockers.retain(|blocker| !blocker.status.is_closed());
    Ok(blockers)
}

/// Refuses a finished occurrence in place of the open one, which is what the owner will have meant.
fn require_latest(journal: &Journal<'_>, finding: &Finding) -> Result<()> {
    let open = (finding.status == Status::Done).then(|| findings::open_occurrence(&journal.tx, &finding.series()));
    open.transpose()?.flatten().map_or(Ok(()), |open| {
        Err(Error::refused(format!("#{} is done, and its series goes on as #{}.", finding.id, open.id))
            .hint(format!("Do this to #{} instead.", open.id)))
    })
}

/// Refuses an edit that promises a reminder which a closed finding would never give.
pub fn require_effect(journal: &Journal<'_>, before: &Finding, after: &Finding) -> Result<()> {
    let (old, new) = (&before.details, &after.details);
    let adds_alarm = new.reminders.iter().any(|reminder| !old.reminders.contains(reminder))
        || new.nag.is_some() && new.nag != old.nag
        || new.repeat.is_some() && new.repeat != old.repeat
        || after.due != before.due && after.due.is_some_and(|due| due.ends(journal.moment.zone) > journal.moment.now);
    if adds_alarm && after.status.is_closed() {
        require_latest(journal, before)?;
        require_open(before, "given a date or a reminder")?;
    }
    Ok(())
}

fn require_open(finding: &Finding, verb: &str) -> Result<()> {
    if finding.status.is_closed() {
        let Finding { id, status, .. } = finding;
        return Err(Error::refused(format!("#{id} is {status}, so it cannot be {verb}."))
            .hint(format!("Reopen it first: `lodge task reopen {id}`.")));
    }
    Ok(())
}

fn future(phrase: &str, context: &Context) -> Result<When> {
    let when = dates::parse(phrase, context)?;
    if when.begins(context.moment.zone) <= context.moment.now {
        let when = words::when(when, context.moment);
        return Err(Error::invalid(format!("\"{phrase}\" is {when}, which is not in the future."))
            .hint("Give a later time, such as \"in 2 hours\" or \"tomorrow\"."));
    }
    Ok(when)
}
