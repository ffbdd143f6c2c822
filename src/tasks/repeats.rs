//! Moving a series from one occurrence to the next.

use std::collections::BTreeMap;

use chrono_tz::Tz;

use crate::clock::{Moment, Timestamp, When};
use crate::error::{Error, Result};
use crate::model::{Details, Finding, FindingId, Reminder, Status};
use crate::store::{Journal, findings};

/// The occurrence that follows once this one is dealt with. It is never one that has already begun.
fn next_due(finding: &Finding, moment: Moment) -> Option<When> {
    let repeat = finding.details.repeat.as_ref()?;
    let own_end = finding.occurrence_ends(moment.zone).filter(|_| !repeat.counts_from_completion());
    repeat.next_after(own_end.unwrap_or(moment.now).max(moment.now), moment.zone)
}

/// Makes a finding stand for another occurrence. Its start date and reminders keep their distance from the due date.
pub(super) fn move_to(finding: &mut Finding, due: When, zone: Tz) {
    let from = finding.details.occurrence.take().or(finding.due).unwrap_or(due);
    shift_dates(finding, from, due, zone);
    finding.details.fixed =
        due.instant().is_some() && (finding.details.fixed || finding.due.and_then(When::instant).is_none());
    finding.due = Some(due);
}

/// Shifts a finding's dates by as many days as lie from `from` to `to`, keeping their wall times.
fn shift_dates(finding: &mut Finding, from: When, to: When, zone: Tz) {
    let days = to.day(zone) - from.day(zone);
    let shift = |when: When| match when {
        When::Day(day) => day.checked_add_signed(days).map(When::Day),
        When::At(time) => time
            .local(zone)
            .naive_local()
            .checked_add_signed(days)
            .map(|wall| When::At(Timestamp::from_wall(wall, zone))),
    };
    finding.details.start = finding.details.start.and_then(shift);
    for reminder in &mut finding.details.reminders {
        if let Reminder::At(when) = reminder {
            *when = shift(*when).unwrap_or(*when);
        }
    }
    finding.due = finding.due.and_then(shift);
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
        for subtask in findings::subtasks(&journal.tx, parent)? {
            // A subtask that repeats by itself has left a row of finished occurrences, of which only the last counts.
            let was_repeated = || -> Result<bool> {
                let later = "WHERE parent = ? AND id > ? AND title = ? LIMIT 1";
                Ok(!findings::select(&journal.tx, later, (parent, subtask.id, &subtask.title))?.is_empty())
            };
            if subtask.status == Status::Dropped || subtask.status == Status::Done && was_repeated()? {
                continue;
            }
            let mut copy = afresh(&subtask, journal.moment.now);
            copy.details.parent = copies.get(&parent).copied();
            if let (Some(from), Some(to), None) = (finished.due, next.due, &copy.details.repeat) {
                shift_dates(&mut copy, from, to, journal.moment.zone);
            }
            copies.insert(subtask.id, journal.add(copy, "repeated")?.id);
            parents.push(subtask.id);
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
