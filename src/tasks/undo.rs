//! Taking one of the owner's actions back.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::model::{ActionId, Finding, Status};
use crate::store::{Journal, history};

#[derive(Clone, Debug, Default)]
pub struct Undone {
    /// What had been done, in the past tense.
    pub verb: String,
    /// Each finding that the action had changed, as it is now, the first one first.
    pub findings: Vec<Finding>,
    /// Some of it had changed again since, and was left.
    pub partly: bool,
    /// Anything was taken back at all.
    pub any: bool,
    /// What was taken back besides findings, in sentences.
    pub others: Vec<String>,
}

/// Undoes an action, or the last one. What it added is dropped, since a number is never reused and history is never erased.
pub fn undo(journal: &Journal<'_>, action: Option<ActionId>) -> Result<Undone> {
    let journal = journal.without_undo();
    let action = action.map_or_else(|| history::last_action(&journal.tx), |action| Ok(Some(action)))?;
    let action = action.ok_or_else(|| Error::refused("There is nothing to undo."))?;
    let entries = history::of_action(&journal.tx, action)?;
    let first = entries.last().ok_or_else(|| Error::refused("That has been undone already."))?;

    // Reopening an occurrence whose successor is closed too would fork the series, or bring back one that has ended.
    for entry in entries.iter().filter(|entry| entry.verb == "repeated") {
        if journal.get(entry.finding)?.status.is_closed() {
            history::retire(journal.tx, action)?;
            return Ok(Undone {
                verb: first.verb.clone(),
                findings: vec![journal.get(first.finding)?],
                partly: true,
                ..Undone::default()
            });
        }
    }
    let (mut partly, mut any) = (false, false);
    for entry in &entries {
        let before = journal.get(entry.finding)?;
        let mut after = before.clone();
        if let Some(changes) = &entry.changes {
            let reversed = changes.reversed_on(&before)?;
            partly |= changes.0.keys().any(|field| field != "edited" && !reversed.0.contains_key(field));
            after = reversed.applied_to(&before)?;
        } else if matches!(before.status, Status::Done | Status::InProgress) {
            partly = true;
        } else {
            after.set_status(Status::Dropped, journal.moment.now);
            (after.details.parent, after.details.repeat) = (None, None);
        }
        if after != before || !partly {
            journal.save(&before, after, "undone", Some(&entry.verb))?;
            any = true;
        }
    }
    history::retire(journal.tx, action)?;

    let mut seen = BTreeSet::new();
    let ids = entries.iter().rev().map(|entry| entry.finding).filter(|id| seen.insert(*id));
    Ok(Undone {
        verb: first.verb.clone(),
        findings: ids.map(|id| journal.get(id)).collect::<Result<_>>()?,
        any,
        partly,
        others: Vec::new(),
    })
}
