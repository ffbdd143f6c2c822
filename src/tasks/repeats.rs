//! Moving a series from one occurrence to the next.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use chrono_tz::Tz;

use crate::clock::{Moment, Timestamp, When};
use crate::error::{Error, Result};
use crate::model::{Details, Finding, FindingId, Reminder, Status};
use crate::store::{Journal, findings, history};

/// The occurrence that follows once this one is dealt with. It is never one that has already begun.
fn next_due(finding: &Finding, moment: Moment) -> Option<When> {
    let repeat = finding.details.repeat.as_ref()?;
    let own_end = finding.occurrence_ends(moment.zone).unwrap_or(moment.now).max(moment.now);
    let from_now = repeat.next_after(moment.now, moment.zone).filter(|_| repeat.counts_from_completion());
    from_now.filter(|next| Some(*next) != finding.due).or_else(|| repeat.next_after(own_end, moment.zone))
}

/// Makes a finding stand for another occurrence. Its start date and reminders keep their distance from the due date.
pub(super) fn move_to(finding: &mut Finding, due: When, zone: Tz) {
    shift_dates(finding, finding.slot().unwrap_or(due), due, zone);
    finding.details.occurrence = None;
    finding.details.fixed =
        due.instant().is_some() && (finding.details.fixed || finding.due.and_then(When::instant).is_none());
    finding.due = Some(due);
}

/// Shifts a finding's dates by as many days as lie from `from` to `to`, keeping their wall times.
fn shift_dates(finding: &mut Finding, from: When, to: When, zone: Tz) {
    let days = to.day(zone) - from.day(zone);
    let shift = |when: When| when.shifted(days, zone);
    finding.details.start = finding.details.start.and_then(shift);
    for reminder in &mut finding.details.reminders {
        if let Reminder::At(when) = reminder {
            *when = shift(*when).unwrap_or(*when);
        }
    }
    finding.due = finding.due.and_then(shift);
}

/// Has the open occurrence of a repeat follow its series to another zone, or it would come twice on one day.
pub(super) fn keep_wall_time(finding: &mut Finding, old: Tz, new: Tz) {
    let (Some(repeat), Some(slot @ When::At(at))) = (&finding.details.repeat, finding.slot()) else { return };
    let is_scheduled_in = |zone| repeat.next_after(at - TimeDelta::seconds(1), zone) == Some(slot);
    if !is_scheduled_in(old) || is_scheduled_in(new) {
        return;
    }
    let moved =
        |when: When| when.instant().map_or(when, |at| When::At(Timestamp::from_wall(at.local(old).naive_local(), new)));
    // One that has rung, or was moved by hand, keeps its time.
    if finding.details.occurrence.is_some() || at <= finding.reminded_through {
        finding.details.occurrence = Some(moved(slot));
        return;
    }
    (finding.due, finding.details.start) = (Some(moved(slot)), finding.details.start.map(moved));
    // Its time may have passed in the new zone, and it has still to ring.
    finding.reminded_through = finding.reminded_through.min(moved(slot).begins(new) - TimeDelta::seconds(1));
    for reminder in &mut finding.details.reminders {
        if let Reminder::At(when) = reminder {
            *when = moved(*when);
        }
    }
}

pub(super) fn skip(finding: &mut Finding, moment: Moment) -> Result<()> {
    let id = finding.id;
    let Some(repeat) = &finding.details.repeat else {
        return Err(Error::refused(format!("#{id} does not repeat, so there is nothing to skip to."))
            .hint("Snooze or drop it."));
    };
    // Skipping is not completing: the interval counts from the occurrence that is skipped.
    let from = finding.occurrence_ends(moment.zone).filter(|_| repeat.counts_from_completion());
    let due = next_due(finding, Moment { now: from.unwrap_or(moment.now).max(moment.now), ..moment });
    let due =
        due.ok_or_else(|| Error::refused(format!("#{id} is the last of its series.")).hint("Finish or drop it."))?;
    move_to(finding, due, moment.zone);
    finding.set_status(Status::Open, moment.now);
    finding.details.missed = 0;
    Ok(())
}

/// The next occurrence of a finding that is being finished, not yet stored.
pub(super) fn successor(finished: &Finding, moment: Moment) -> Option<Finding> {
    let due = next_due(finished, moment)?;
    let mut next = afresh(finished, moment.now);
    move_to(&mut next, due, moment.zone);
    Some(next)
}

/// A copy without what belonged to one occurrence alone.
fn afresh(finding: &Finding, now: Timestamp) -> Finding {
    let details = Details {
        snoozed_until: None,
        snoozes: 0,
        missed: 0,
        waiting_on: None,
        blocked_by: Default::default(),
        edited: Default::default(),
        series: Some(finding.series()),
        ..finding.details.clone()
    };
    Finding {
        key: None,
        status: Status::Open,
        closed_at: None,
        surfaced_at: now.whole_seconds(),
        details,
        ..finding.clone()
    }
}

/// Stores the next occurrence, with a fresh copy of the finished one's checklist.
pub(super) fn add_with_subtasks(journal: &Journal<'_>, finished: &Finding, next: Finding) -> Result<Finding> {
    let next = journal.add(next, "repeated")?;
    let mut copies: BTreeMap<FindingId, FindingId> = [(finished.id, next.id)].into();
    let mut parents = vec![finished.id];
    let mut copied = Vec::new();
    while let Some(parent) = parents.pop() {
        for subtask in checklist(journal, parent)? {
            let mut copy = afresh(&subtask, journal.moment.now);
            copy.details.parent = copies.get(&parent).copied();
            if let (Some(from), Some(to), None) = (finished.slot(), next.due, &copy.details.repeat) {
                shift_dates(&mut copy, from, to, journal.moment.zone);
            }
            copies.insert(subtask.id, journal.add(copy, "repeated")?.id);
            parents.push(subtask.id);
            if subtask.details.repeat.is_some() {
                // Its series lives on in the copy, so reopening it cannot fork that.
                journal.change(subtask.id, "handed on", |original| {
                    original.details.repeat = None;
                    Ok(())
                })?;
            }
            copied.push(subtask);
        }
    }
    for subtask in copied.iter().filter(|subtask| !subtask.details.blocked_by.is_empty()) {
        journal.change(copies[&subtask.id], "edited", |copy| {
            copy.details.blocked_by =
                subtask.details.blocked_by.iter().filter_map(|id| copies.get(id).copied()).collect();
            Ok(())
        })?;
    }
    Ok(next)
}

/// Brings the checklist of a finding that has moved to another occurrence along: what was finished is asked again.
pub(super) fn renew_checklist(journal: &Journal<'_>, parent: FindingId, from: When, to: When) -> Result<()> {
    for subtask in checklist(journal, parent)?.into_iter().filter(|subtask| subtask.details.repeat.is_none()) {
        let finished = subtask.status == Status::Done;
        let mut renewed = if finished { afresh(&subtask, journal.moment.now) } else { subtask.clone() };
        shift_dates(&mut renewed, from, to, journal.moment.zone);
        if finished {
            add_with_subtasks(journal, &subtask, renewed)?;
        } else {
            journal.save(&subtask, renewed, "moved", None)?;
            renew_checklist(journal, subtask.id, from, to)?;
        }
    }
    Ok(())
}

/// A finding's subtasks, less those that were dropped and those that a later copy stands for.
fn checklist(journal: &Journal<'_>, parent: FindingId) -> Result<Vec<Finding>> {
    let mut current: Vec<Finding> = Vec::new();
    for subtask in
        findings::subtasks(&journal.tx, parent)?.into_iter().filter(|subtask| subtask.status != Status::Dropped)
    {
        let follows = |earlier: &Finding| {
            earlier.title == subtask.title && earlier.closed_at.is_some_and(|at| at <= subtask.surfaced_at)
        };
        if let Some(place) = current.iter().position(follows)
            && history::of(&journal.tx, subtask.id)?.first().is_some_and(|made| made.verb == "repeated")
        {
            current.remove(place);
        }
        current.push(subtask);
    }
    Ok(current)
}
