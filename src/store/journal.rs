//! The one way to change a finding: the row, its history and whatever is derived from it move together.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::findings::{self, Setting};
use super::history::{self, Changes, Entry};
use super::{Sql, Tx};
use crate::clock::Moment;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::model::{ActionId, Actor, Details, Finding, FindingId, Privacy, Status};

/// How deep subtasks may nest.
const MAX_DEPTH: usize = 32;

/// Records one actor's changes. An owner's changes through one journal are undone as one.
pub struct Journal<'a> {
    pub tx: Tx<'a>,
    pub config: &'a Config,
    pub moment: Moment,
    actor: &'a Actor,
    undoable: bool,
    action: Cell<Option<ActionId>>,
    /// Shared with the journals made from this one.
    effects: Rc<Effects>,
}

#[derive(Default)]
struct Effects {
    has_closed: Cell<bool>,
    has_hidden: Cell<bool>,
}

/// What producing a finding did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Produced {
    Added,
    Updated,
    Unchanged,
}

impl<'a> Journal<'a> {
    pub fn new(tx: Tx<'a>, config: &'a Config, actor: &'a Actor, moment: Moment) -> Self {
        Self {
            tx,
            config,
            moment,
            actor,
            undoable: actor.is_owners_hand(),
            action: Cell::new(None),
            effects: Rc::default(),
        }
    }

    /// A journal whose changes stay off the undo stack, as those of `undo` itself must.
    pub fn without_undo(&self) -> Self {
        Self { undoable: false, action: Cell::new(None), effects: Rc::clone(&self.effects), ..*self }
    }

    /// Whether it has closed a finding that was open.
    pub fn has_closed(&self) -> bool {
        self.effects.has_closed.get()
    }

    /// Whether it has made a finding private that was not.
    pub fn has_hidden(&self) -> bool {
        self.effects.has_hidden.get()
    }

    /// The action that undoes what this journal has recorded, if it has recorded anything that can be undone.
    pub fn action(&self) -> Option<ActionId> {
        self.action.get()
    }

    pub fn get(&self, id: FindingId) -> Result<Finding> {
        findings::get(&self.tx, id)
    }

    /// Stores a new finding and gives it its number.
    pub fn add(&self, finding: Finding, verb: &str) -> Result<Finding> {
        // One that arrives closed was not finished today for that.
        let closed_at = finding.closed_at.or(Some(finding.surfaced_at.min(self.moment.now).whole_seconds()));
        let finding = self.insert(Finding { id: FindingId::default(), closed_at, ..finding })?;
        self.record(finding.id, verb, None, None)?;
        Ok(finding)
    }

    /// Stores a new finding with the history that it had elsewhere. It keeps its number if it has one that was never used.
    pub fn add_with_history(&self, mut finding: Finding, entries: impl IntoIterator<Item = Entry>) -> Result<Finding> {
        let used = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'findings'";
        if finding.id <= self.tx.value(used, [])? {
            finding.id = FindingId::default();
        }
        let finding = self.insert(finding)?;
        self.append(finding.id, entries)?;
        Ok(finding)
    }

    /// Takes over the state that a finding has reached elsewhere, with the history that led there.
    pub fn catch_up(&self, stored: &Finding, later: Finding, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        let mut later = Finding { id: stored.id, reminded_through: self.moment.now, ..later };
        self.settle(&mut later);
        findings::put(self.tx, &mut later, self.setting(), None)?;
        self.link(stored, &later)?;
        self.append(stored.id, entries)
    }

    fn append(&self, finding: FindingId, entries: impl IntoIterator<Item = Entry>) -> Result<()> {
        entries.into_iter().try_for_each(|entry| history::append(self.tx, &Entry { finding, ..entry }, None))
    }

    fn insert(&self, mut finding: Finding) -> Result<Finding> {
        self.settle(&mut finding);
        finding.reminded_through = self.moment.now;
        let touched = finding.surfaced_at;
        findings::put(self.tx, &mut finding, self.setting(), Some(touched))?;
        self.link(&Finding::default(), &finding)?;
        Ok(finding)
    }

    /// Changes a stored finding. A change that changes nothing leaves no history.
    pub fn change(
        &self,
        id: FindingId,
        verb: &str,
        change: impl FnOnce(&mut Finding) -> Result<()>,
    ) -> Result<Finding> {
        let before = self.get(id)?;
        let mut after = before.clone();
        change(&mut after)?;
        self.save(&before, after, verb, None)
    }

    /// Replaces `before`, as it is stored, with `after`. With a note, it leaves history even if nothing changed.
    pub fn save(&self, before: &Finding, after: Finding, verb: &str, note: Option<&str>) -> Result<Finding> {
        let (after, privacy) = (self.save_alone(before, after, verb, note)?, &self.config.privacy);
        if privacy.is_private(&after) && !privacy.is_private(before) {
            self.effects.has_hidden.set(true);
            self.label(self.kin(&after, &mut BTreeSet::new())?)?;
        }
        Ok(after)
    }

    /// Makes these findings private, with their subtasks, follow-ups and the other occurrences of their series.
    pub fn label(&self, mut findings: Vec<Finding>) -> Result<()> {
        let mut series = BTreeSet::new();
        while let Some(finding) = findings.pop().map(|finding| self.get(finding.id)).transpose()? {
            if !self.config.privacy.is_private(&finding) {
                let mut labelled = finding.clone();
                labelled.add_tag(Privacy::TAG);
                self.save_alone(&finding, labelled, "edited", None)?;
                findings.extend(self.kin(&finding, &mut series)?);
            }
        }
        Ok(())
    }

    /// Its subtasks and follow-ups, and its occurrences unless its series is among those `seen`.
    fn kin(&self, finding: &Finding, seen: &mut BTreeSet<String>) -> Result<Vec<Finding>> {
        let mut kin = findings::subtasks(&self.tx, finding.id)?;
        kin.extend(findings::follow_ups(&self.tx, finding.id)?);
        if seen.insert(finding.series()) {
            kin.extend(findings::occurrences(&self.tx, &finding.series())?);
        }
        Ok(kin)
    }

    fn save_alone(&self, before: &Finding, mut after: Finding, verb: &str, note: Option<&str>) -> Result<Finding> {
        self.settle(&mut after);
        let mut changes = Changes::between(before, &after)?;
        if changes.0.is_empty() && note.is_none() && before.reminded_through == after.reminded_through {
            return Ok(after);
        }
        if self.actor.speaks_for_owner() && after.key.is_some() && before.details.edited == after.details.edited {
            after.details.edited.extend(changes.0.keys().map(|field| owned_as(field).to_owned()));
            changes = Changes::between(before, &after)?;
        }
        // A time that is already past when it is set is no cause for a reminder.
        let Setting { zone, day_start } = self.setting();
        if after.next_alarm(zone, day_start) != before.next_alarm(zone, day_start)
            && !matches!(self.actor, Actor::Job(_))
            || after.reminded_through > self.moment.now
        {
            after.reminded_through = self.moment.now;
        }
        findings::put(self.tx, &mut after, self.setting(), self.actor.speaks_for_owner().then_some(self.moment.now))?;
        self.link(before, &after)?;
        if !changes.0.is_empty() || note.is_some() {
            self.record(after.id, verb, note, Some(changes))?;
        }
        Ok(after)
    }

    /// Stores what a producer reports under its key. What the owner changed or closed stays as the owner left it.
    pub fn produce(&self, reported: Finding) -> Result<(Finding, Produced)> {
        match reported.key.as_deref().map(|key| findings::by_key(&self.tx, key)).transpose()?.flatten() {
            Some(stored) => self.update_from(&stored, reported),
            None => Ok((self.add(reported, "added")?, Produced::Added)),
        }
    }

    /// Brings a stored finding up to date with its producer's report.
    pub fn update_from(&self, stored: &Finding, mut reported: Finding) -> Result<(Finding, Produced)> {
        if reported.status == stored.status {
            reported.closed_at = stored.closed_at;
        }
        // A label is never taken off by a producer that does not know of it.
        self.config.privacy.inherit(stored, &mut reported);
        reported.details.untrusted |= stored.details.untrusted;
        (reported.id, reported.reminded_through) = (stored.id, stored.reminded_through);
        if reported == *stored {
            return Ok((reported, Produced::Unchanged));
        }
        let mut edited = self.edited(stored)?;
        if edited.contains("domain") && self.has_moved_to_privacy(stored, &reported)? {
            reported.add_tag(Privacy::TAG);
        }
        self.merge_lists(stored, &mut reported, &mut edited)?;
        let mut changes = Changes::between(stored, &reported)?;
        // A repeat moves on by itself, so the date that the producer still reports is an old one.
        let begins = |finding: &Finding| finding.due.map(|due| due.begins(self.moment.zone));
        let moves_on = stored.details.repeat.is_some()
            && (stored.details.repeat == reported.details.repeat || reported.status.is_closed())
            && (stored.status.is_closed() || begins(&reported) <= begins(stored));
        let woke = [stored, &reported].iter().all(|finding| finding.status_at(self.moment) == Status::Open);
        changes.0.retain(|field, _| match field.as_str() {
            "id" | "key" | "surfacedAt" | "edited" | "snoozes" | "missed" | "occurrence" | "series" => false,
            "due" | "start" if moves_on => false,
            field if woke && history::is_status(field) => false,
            field => !edited.contains(owned_as(field)),
        });
        if changes.0.is_empty() {
            return Ok((stored.clone(), Produced::Unchanged));
        }
        Ok((self.save(stored, changes.applied_to(stored)?, "updated", None)?, Produced::Updated))
    }

    /// Whether the producer names a private domain, and not one that the owner has taken the finding out of.
    fn has_moved_to_privacy(&self, stored: &Finding, reported: &Finding) -> Result<bool> {
        let privacy = &self.config.privacy;
        Ok(privacy.is_private(reported)
            && !privacy.is_private(stored)
            && history::past_values(&history::of(&self.tx, stored.id)?, "domain").all(|past| *past != *reported.domain))
    }

    /// A producer's new notes and tags join the owner's. A tag that the owner took off stays off.
    fn merge_lists(&self, stored: &Finding, reported: &mut Finding, edited: &mut BTreeSet<String>) -> Result<()> {
        if edited.remove("notes") {
            let notes = &mut reported.details.notes;
            notes.retain(|note| stored.details.notes.iter().all(|own| own.text != note.text));
            notes.splice(..0, stored.details.notes.iter().cloned());
        }
        if edited.remove("tags") {
            let history = history::of(&self.tx, stored.id)?;
            let past: Vec<_> =
                history::past_values(&history, "tags").filter_map(|tags| tags.as_array()).flatten().collect();
            for tag in std::mem::replace(&mut reported.tags, stored.tags.clone()) {
                if past.iter().all(|own| **own != tag) {
                    reported.add_tag(&tag);
                }
            }
        }
        Ok(())
    }

    /// The fields that the owner has changed. A finding without a key has no marks for them, only its history.
    fn edited(&self, finding: &Finding) -> Result<BTreeSet<String>> {
        let mut edited = finding.details.edited.clone();
        if finding.key.is_none() {
            let actor = self.actor.to_string();
            let by_others = history::of(&self.tx, finding.id)?.into_iter().filter(|entry| entry.actor != actor);
            let fields = by_others.flat_map(|entry| entry.changes.unwrap_or_default().0.into_keys());
            edited.extend(fields.map(|field| owned_as(&field).to_owned()));
        }
        Ok(edited)
    }

    /// Works a finding's derived columns out again, as after a change of zone.
    pub fn refresh(&self, id: FindingId) -> Result<()> {
        findings::put(self.tx, &mut self.get(id)?, self.setting(), None)
    }

    fn setting(&self) -> Setting {
        Setting { zone: self.moment.zone, day_start: self.config.day_start.0 }
    }

    /// Makes the status and its dates agree.
    fn settle(&self, finding: &mut Finding) {
        // With its sign, a private domain would not be known for one.
        if let Some(name) = finding.domain.strip_prefix(['+', '#']).filter(|name| !name.is_empty()) {
            finding.domain = name.into();
        }
        if finding.status != Status::Snoozed {
            finding.details.snoozed_until = None;
        } else if finding.details.snoozed_until.is_none() {
            finding.status = Status::Open;
        }
        let closed_at = finding.closed_at.unwrap_or(self.moment.now.whole_seconds());
        finding.closed_at = finding.status.is_closed().then_some(closed_at);
        finding.details.edited.retain(|mark| finding.closed_at.is_some() || mark != Details::LET_GO);
    }

    /// Keeps the links between findings, and the counts that ranking takes from them, in step with a change.
    fn link(&self, before: &Finding, after: &Finding) -> Result<()> {
        let (old, new) = (&before.details.blocked_by, &after.details.blocked_by);
        if after.details.parent != before.details.parent {
            self.refuse_nesting_in_itself(after)?;
        }
        for blocker in old.difference(new) {
            self.tx.run("DELETE FROM blocks WHERE blocker = ? AND blocked = ?", [blocker, &after.id])?;
        }
        for blocker in new.difference(old) {
            self.refuse_cycle(after.id, *blocker)?;
            self.tx.run("INSERT INTO blocks VALUES (?, ?)", [blocker, &after.id])?;
        }
        if before.id == after.id && before.status != after.status {
            self.tx.run("UPDATE checkboxes SET owed = 'now' WHERE finding = ?", [after.id])?;
        }
        let mut neighbours: BTreeSet<FindingId> = old.symmetric_difference(new).copied().collect();
        if before.id == after.id && before.status.is_closed() != after.status.is_closed() {
            self.effects.has_closed.set(self.has_closed() || after.status.is_closed());
            neighbours.extend(new);
            neighbours.extend(
                self.tx.all("SELECT blocked FROM blocks WHERE blocker = ?", [after.id], |row| {
                    row.get::<_, FindingId>(0)
                })?,
            );
        }
        neighbours.into_iter().try_for_each(|id| self.refresh(id))
    }

    fn refuse_cycle(&self, blocked: FindingId, blocker: FindingId) -> Result<()> {
        let waits_for_it = "WITH RECURSIVE behind(id) AS (VALUES (?1) UNION SELECT blocked FROM blocks JOIN behind ON blocker = id) \
            SELECT EXISTS (SELECT 1 FROM behind WHERE id = ?2)";
        if blocked == blocker {
            return Err(Error::refused(format!("#{blocked} cannot be blocked by itself: that would be a cycle.")));
        }
        if self.tx.value(waits_for_it, [blocked, blocker])? {
            return Err(Error::refused(format!("#{blocker} already waits for #{blocked}, so this would be a cycle."))
                .hint(format!("`lodge task show {blocker}` lists what blocks it.")));
        }
        Ok(())
    }

    fn refuse_nesting_in_itself(&self, finding: &Finding) -> Result<()> {
        let mut above = finding.details.parent;
        for _ in 0..MAX_DEPTH {
            match above {
                None => return Ok(()),
                Some(id) if id == finding.id => {
                    return Err(Error::refused(format!("#{id} would be its own subtask, which is a cycle.")));
                }
                Some(id) => above = self.get(id)?.details.parent,
            }
        }
        Err(Error::refused(format!("Subtasks nest {MAX_DEPTH} deep at most.")))
    }

    fn record(&self, finding: FindingId, verb: &str, note: Option<&str>, changes: Option<Changes>) -> Result<()> {
        if self.undoable && self.action().is_none() {
            self.action.set(Some(history::next_action(self.tx)?));
        }
        let (at, actor) = (self.moment.now, self.actor.to_string());
        let entry = Entry { finding, at, actor, verb: verb.into(), note: note.map(Into::into), changes };
        history::append(self.tx, &entry, self.action())
    }
}

/// The name under which a field is marked as the owner's. Fields that only make sense together share one.
fn owned_as(field: &str) -> &str {
    match field {
        field if history::is_status(field) => "status",
        "fixed" => "due",
        field => field,
    }
}
