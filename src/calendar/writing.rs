//! Writing an approved plan exactly once, and keeping Lodge's blocks in step with their tasks.
//!
//! The intent is stored before the first request, every step can be repeated, and each is ticked off once it has landed.

use chrono::TimeDelta;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::blocks::{self, Block, Record, State};
use super::sources::{Calendars, Source, Target};
use super::{Candidate, Entry, Fate, Proposal, Reading, plan};
use crate::clock::{Moment, Timestamp};
use crate::config::Config;
use crate::error::Result;
use crate::model::{ApprovalId, Finding, Surface};
use crate::store::{Store, Tx, findings, marks};

const MARK: &str = "calendar:writing";
const WATCHED_FOR: TimeDelta = TimeDelta::days(30);

/// The approved plan that is not yet all written. A plan that is approved later takes its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Writing {
    pub approval: ApprovalId,
    /// How many of its steps have landed. None until the first is about to be tried.
    pub done: Option<usize>,
}

pub fn queue(tx: Tx<'_>, approval: ApprovalId) -> Result<()> {
    marks::set(tx, MARK, &Writing { approval, done: None })
}

pub fn current(db: &Connection) -> Result<Option<Writing>> {
    marks::get(db, MARK)
}

/// Ends the writing of this approval, unless another has taken its place.
pub fn end(tx: Tx<'_>, approval: ApprovalId) -> Result<()> {
    if current(&tx)?.is_some_and(|writing| writing.approval == approval) { marks::clear(tx, MARK) } else { Ok(()) }
}

/// Why the rest of a plan is no longer what the owner approved, given what the calendars hold now.
pub fn obstacle(
    db: &Connection,
    config: &Config,
    proposal: &Proposal,
    writing: Writing,
    reading: &Reading,
    target: &Source,
    now: Timestamp,
) -> Result<Option<&'static str>> {
    let to_place = || proposal.steps().skip(writing.done.unwrap_or(0)).filter(|entry| entry.fate != Fate::Removed);
    let in_target = |uid: &String| {
        reading.events.iter().find(|event| event.block.as_ref() == Some(uid) && event.calendar == target.name)
    };
    if writing.done.is_none()
        && proposal
            .found
            .iter()
            .any(|(uid, span)| span.end > now && in_target(uid).map(|event| event.span) != Some(*span))
    {
        return Ok(Some("One of Lodge's blocks was moved or deleted."));
    }
    let is_known = |event: &&super::Event| match &event.block {
        Some(uid) => {
            event.calendar != target.name
                || proposal.entries.iter().any(|entry| entry.uid == *uid)
                || proposal.found.contains(&(uid.clone(), event.span))
        }
        None => proposal.events.iter().any(|known| known.busy && known.span.covers(event.span)),
    };
    let buffer = TimeDelta::minutes(config.calendar.buffer.0.into());
    let kept = proposal
        .entries
        .iter()
        .filter(|entry| entry.fate == Fate::Kept && writing.done.is_none() && entry.span.start > now);
    let exposed: Vec<&Entry> = to_place().chain(kept).collect();
    let mut new =
        reading.events.iter().filter(|event| event.busy && event.span.minutes() > 0).filter(|event| !is_known(event));
    if new.any(|event| exposed.iter().any(|entry| entry.span.overlaps(event.span.widened(buffer)))) {
        return Ok(Some("The calendar has changed: something now lies where a block was planned."));
    }
    for entry in to_place() {
        if entry.span.end <= now {
            return Ok(Some("The time of a block has passed."));
        }
        let Some(number) = entry.label.finding else { continue };
        let Some(finding) = findings::find(db, number)?.filter(|finding| !finding.status.is_closed()) else {
            return Ok(Some("A task of the plan is closed."));
        };
        // A given list has dates of its own.
        if proposal.request.findings.is_none() && !plan::suits(entry.span, &finding, Moment { now, zone: config.zone })
        {
            return Ok(Some("A task of the plan has other dates now."));
        }
        if config.privacy.hides(&finding, Surface::Calendar)
            && Candidate::of_hub(finding).label(&config.privacy) != entry.label
        {
            return Ok(Some("A task of the plan is private now."));
        }
    }
    Ok(None)
}

/// Carries out the steps that have not landed, telling `progress` how many have.
pub fn write(
    store: &Store,
    calendars: &Calendars<'_>,
    proposal: &Proposal,
    writing: Writing,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    let (steps, source): (Vec<&Entry>, _) = (proposal.steps().collect(), calendars.target());
    let record = |entry: &Entry, state| Record { block: entry.block(), finding: entry.label.finding, state };
    // It says whether to go on, which a later approval would have put an end to.
    let note = |landed: &[(&Entry, Option<State>)], done: usize| {
        store.write(|tx| {
            for (entry, state) in landed {
                state.map_or(Ok(()), |state| blocks::save(tx, &proposal.target, &record(entry, state)))?;
                for earlier in proposal.replaces.iter().filter(|_| *state != Some(State::Intended)) {
                    blocks::replace(tx, &earlier.id, &entry.uid)?;
                }
            }
            let is_current = current(&tx)?.is_some_and(|current| current.approval == writing.approval);
            if is_current {
                marks::set(tx, MARK, &Writing { done: Some(done), ..writing })?;
            }
            Ok(is_current)
        })
    };
    if writing.done.is_none() {
        let intended: Vec<_> = steps
            .iter()
            .filter(|entry| entry.fate == Fate::Added)
            .map(|entry| (*entry, Some(State::Intended)))
            .collect();
        store.write(|tx| {
            if source.is_unmade() {
                blocks::forget_all(tx, &proposal.target)?;
            }
            note(&intended, 0)
        })?;
    }
    let first = writing.done.unwrap_or(0);
    let unsaved = calendars.write(&source, |target| {
        let mut unsaved = Vec::new();
        for (index, entry) in steps.iter().enumerate().skip(first) {
            progress(index, steps.len());
            let may_have_landed = writing.done.is_some() && (index == first || !source.is_remote());
            unsaved.push((*entry, carry_out(target, entry, may_have_landed)?));
            if source.is_remote() && !note(&std::mem::take(&mut unsaved), index + 1)? {
                break;
            }
        }
        Ok(unsaved)
    })?;
    note(&unsaved, steps.len()).map(drop)
}

/// Gives the block's new state, or None where the owner has moved or deleted it meanwhile.
fn carry_out(target: &mut dyn Target, entry: &Entry, may_have_landed: bool) -> Result<Option<State>> {
    let block = entry.block();
    if entry.fate == Fate::Added {
        // Otherwise the id is that of a block from long ago, or of one that the owner wants back.
        if !target.add(&block)? && !may_have_landed {
            target.find(&block.uid)?;
            target.change(&block)?;
        }
        return Ok(Some(State::Written));
    }
    Ok(match (entry.fate, target.find(&block.uid)?) {
        (Fate::Changed(from), Some(span)) if span == from => target.change(&block).map(|()| Some(State::Written))?,
        (Fate::Changed(_), Some(span)) if span == block.span => Some(State::Written),
        (Fate::Removed, Some(span)) if span == block.span => {
            target.remove(&block.uid).map(|()| Some(State::Retired))?
        }
        (Fate::Removed, None) => Some(State::Retired),
        _ => None,
    })
}

/// The blocks that no longer suit their task, each with the title that it must have, or None if it has to go.
pub fn untidy(db: &Connection, config: &Config, target: &str) -> Result<Vec<(Record, Option<String>)>> {
    let mut untidy = Vec::new();
    for record in blocks::watched(db, target)? {
        let is_wanted = |finding: &Finding| record.state == State::Past || !finding.status.is_closed();
        let finding = findings::find(db, record.finding.unwrap_or_default())?.filter(is_wanted);
        match finding.filter(|_| record.state != State::Replaced) {
            None => untidy.push((record, None)),
            Some(finding) if config.privacy.hides(&finding, Surface::Calendar) => {
                let title = Candidate::of_hub(finding).label(&config.privacy).title;
                untidy.extend((title != record.block.title).then_some((record, Some(title))));
            }
            Some(_) => {}
        }
    }
    Ok(untidy)
}

/// Frees a calendar's coming blocks that are finished or replaced, and takes the words of a task that has become private out
/// of its blocks. Gives the number that it freed for finished tasks.
pub fn tidy(store: &Store, calendars: &Calendars<'_>, source: &Source) -> Result<usize> {
    let (id, now) = (source.id(calendars.home), calendars.clock.now());
    let mut untidy = untidy(store, calendars.config, &id)?;
    if untidy.is_empty() {
        return Ok(0);
    }
    let freed = calendars.write(source, |target| {
        let mut freed = 0;
        for (Record { block, state, .. }, title) in &mut untidy {
            match (target.find(&block.uid)?, title.take()) {
                (span, Some(title)) => {
                    (block.title, block.private) = (title, false);
                    span.map_or(Ok(()), |span| target.change(&Block { span, ..block.clone() }))?;
                }
                (Some(span), None) if span.start >= now && (*state != State::Replaced || span == block.span) => {
                    target.remove(&block.uid)?;
                    (*state, freed) = (State::Retired, freed + usize::from(*state != State::Replaced));
                }
                (Some(_), None) if matches!(state, State::Written | State::Intended) => *state = State::Past,
                (_, None) => *state = State::Retired,
            }
        }
        Ok(freed)
    })?;
    store.write(|tx| {
        untidy.iter().try_for_each(|(record, _)| blocks::save(tx, &id, record))?;
        blocks::retire_past(tx, now - WATCHED_FOR)
    })?;
    Ok(freed)
}
