//! Bringing findings in step with the checkboxes of notes that have changed.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rusqlite::Connection;

use super::checkbox::Reading;
use super::pairing::{self, Match, Sighting};
use super::tick::UNIDENTIFIED;
use super::ties::{self, Tie};
use super::{Checkbox, Checklist, Listing};
use crate::config::Config;
use crate::dates::Context;
use crate::error::Result;
use crate::model::{Actor, Finding, FindingId, Privacy, Status, text};
use crate::store::history::{self, Changes};
use crate::store::{Journal, Store, findings, marks};

const DOMAIN: &str = "notes";
const NOTE: &str = "in the note";
const REMOVED: &str = "its line was removed from the note";
const IGNORED: &str = "its note is ignored";
/// How many notes are remembered to tell a vault from an empty folder in its place.
const WITNESSES: usize = 32;

/// Closes a finding, with whatever else that entails.
pub type Close<'a> = &'a dyn Fn(&Journal<'_>, &Finding, Status, &str) -> Result<()>;

/// The ties of other vaults, by path and text.
type Elsewhere = HashMap<(String, String), Vec<Tie>>;

pub struct Follower<'a> {
    pub store: &'a Store,
    pub config: &'a Config,
    pub dates: Context,
    pub close: Close<'a>,
    pub reopen_subtasks: fn(&Journal<'_>, FindingId) -> Result<usize>,
    pub vault: &'a str,
    /// Every vault that is followed.
    pub vaults: &'a [String],
    /// Those of the notes that have changed.
    pub changed: &'a [Checklist],
}

impl Follower<'_> {
    /// Doing this twice changes nothing more. It gives how many findings it left open because the vault seems absent.
    pub fn follow(&self, listing: &Listing) -> Result<usize> {
        let read: HashSet<&str> = self.changed.iter().map(|list| list.path.as_str()).collect();
        let mut ties = Vec::new();
        for path in ties::paths(self.store, self.vault)? {
            if read.contains(path.as_str()) || listing.lacks(&path) {
                ties.extend(ties::of_note(self.store, self.vault, &path)?);
            }
        }
        ties.extend(ties::gone(self.store, self.vault)?);
        let boxes: Vec<(&Checklist, &Checkbox)> =
            self.changed.iter().flat_map(|list| list.boxes.iter().map(move |checkbox| (list, checkbox))).collect();
        let old: Vec<_> = ties.iter().map(|tie| Sighting::new(&tie.path, &tie.checkbox, tie.gone)).collect();
        let new: Vec<_> = boxes.iter().map(|(list, checkbox)| Sighting::new(&list.path, checkbox, false)).collect();
        let matches = pairing::pair(&old, &new);

        let moved = ties.iter().zip(&matches).any(|(tie, found)| found.is_some() && !listing.has(&tie.path));
        let is_there = moved || self.is_witnessed(listing)?;
        let spared = |(tie, found): &(&Tie, &Option<Match>)| !is_there && found.is_none() && !listing.has(&tie.path);
        let (spared, known): (Vec<_>, Vec<_>) = ties.iter().zip(&matches).partition(spared);
        let taken: HashSet<usize> = matches.iter().flatten().map(|found| found.new).collect();
        let is_fresh =
            |index: &usize| !taken.contains(index) && new[*index].reading.is_task() && !boxes[*index].0.is_inert;
        let mut fresh = (0..new.len()).filter(is_fresh).peekable();
        let mut known = known.into_iter().filter(|(tie, found)| found.is_some() || !tie.gone).peekable();
        let actor = Actor::Producer("vault".into());
        if known.peek().is_some() || fresh.peek().is_some() {
            let mut elsewhere = Elsewhere::new();
            for tie in ties::elsewhere(self.store, self.vault)?.into_iter().rev() {
                elsewhere.entry((tie.path.clone(), Reading::of(&tie.checkbox.text).identity)).or_default().push(tie);
            }
            self.store.write_in_batches(|tx| {
                let journal = &Journal::new(tx, self.config, &actor, self.dates.moment);
                match known.next() {
                    Some((tie, Some(found))) if tie.finding.is_none() => {
                        self.add(journal, tie, boxes[found.new], &mut elsewhere)?
                    }
                    Some((tie, Some(found))) => self.update(journal, tie, boxes[found.new], found.sure)?,
                    Some((tie, None)) => self.retire(journal, tie, listing)?,
                    None => match fresh.next() {
                        Some(index) => self.add(journal, &Tie::default(), boxes[index], &mut elsewhere)?,
                        None => return Ok(false),
                    },
                }
                Ok(true)
            })?;
        }
        self.label_twins(&actor, &boxes)?;
        let mut left_open = 0;
        for (tie, _) in spared.into_iter().filter(|(tie, _)| !tie.gone) {
            left_open += usize::from(finding_of(self.store, tie)?.is_some_and(|finding| !finding.status.is_closed()));
        }
        if left_open == 0 {
            self.choose_witnesses(listing)?;
        }
        Ok(left_open)
    }

    /// A private line that has come from another vault has left a finding with its words there.
    fn label_twins(&self, actor: &Actor, boxes: &[(&Checklist, &Checkbox)]) -> Result<()> {
        let identity = |checkbox: &Checkbox| Reading::of(&checkbox.text).identity;
        let private: HashSet<String> =
            boxes.iter().filter(|(_, own)| own.private).map(|(_, own)| identity(own)).collect();
        let mut twins = Vec::new();
        for vault in self.vaults.iter().filter(|vault| *vault != self.vault && !private.is_empty()) {
            for tie in ties::gone(self.store, vault)?.iter().filter(|tie| private.contains(&identity(&tie.checkbox))) {
                twins.extend(finding_of(self.store, tie)?.filter(|twin| !self.config.privacy.is_private(twin)));
            }
        }
        if twins.is_empty() {
            return Ok(());
        }
        self.store.write(|tx| Journal::new(tx, self.config, actor, self.dates.moment).label(twins))
    }

    /// Whether any of the notes that were there last time still is. An unmounted vault has none of them.
    fn is_witnessed(&self, listing: &Listing) -> Result<bool> {
        Ok(self.witnesses()?.iter().any(|path| listing.has(path)))
    }

    fn witnesses(&self) -> Result<Vec<String>> {
        Ok(marks::get(self.store, &format!("vault:{}", self.vault))?.unwrap_or_default())
    }

    fn choose_witnesses(&self, listing: &Listing) -> Result<()> {
        // Lodge's own ranking would also be written to an empty mount point.
        let notes = listing.notes.iter().map(|note| &note.path).filter(|path| *path != "priority.md");
        let chosen: Vec<&String> = notes.step_by(listing.notes.len() / WITNESSES + 1).collect();
        if chosen.is_empty() || self.witnesses()?.iter().eq(chosen.iter().copied()) {
            return Ok(());
        }
        self.store.write(|tx| marks::set(tx, &format!("vault:{}", self.vault), &chosen))
    }

    fn add(
        &self,
        journal: &Journal<'_>,
        seen: &Tie,
        (list, checkbox): (&Checklist, &Checkbox),
        elsewhere: &mut Elsewhere,
    ) -> Result<()> {
        let reading = Reading::of(&checkbox.text);
        let mut tie =
            Tie { vault: self.vault.into(), path: list.path.clone(), checkbox: checkbox.clone(), ..seen.clone() };
        match elsewhere.get_mut(&(list.path.clone(), reading.identity.clone())).and_then(Vec::pop) {
            // This vault is a copy of one that is still in use.
            Some(other) if self.vaults.contains(&other.vault) && Path::new(&other.vault).join(&other.path).exists() => {
            }
            Some(other) => {
                ties::forget(journal.tx, &tie)?;
                return self.update(journal, &other, (list, checkbox), true);
            }
            None if checkbox.status.is_closed() || list.is_inert => {}
            None => tie.finding = Some(self.finding_for(journal, &reading, list, checkbox)?.id),
        }
        if tie == *seen { Ok(()) } else { ties::save(journal.tx, &tie) }
    }

    fn finding_for(
        &self,
        journal: &Journal<'_>,
        reading: &Reading<'_>,
        list: &Checklist,
        checkbox: &Checkbox,
    ) -> Result<Finding> {
        let mut described = Finding { status: checkbox.status, ..self.describe(reading, &list.path) };
        described.domain = list.domain.clone().unwrap_or(described.domain);
        self.label(&mut described, list, checkbox);
        // The key finds it again where findings were carried to another Lodge without their ties.
        let stem = format!("vault:{}", text::short_hash(&[&list.path, &reading.identity]));
        for key in [stem.clone(), format!("{stem}:{}", checkbox.line)] {
            match findings::by_key(&journal.tx, &key)? {
                Some(stored) if ties::of_finding(&journal.tx, stored.id)?.is_none() => return Ok(stored),
                Some(_) => {}
                None => {
                    described.key = Some(key);
                    break;
                }
            }
        }
        match heir(&journal.tx, &described)? {
            Some(heir) => journal.update_from(&heir, described).map(|(finding, _)| finding),
            None => journal.add(described, "added"),
        }
    }

    /// Takes over what the note has changed, and only that, so that what was changed in Lodge stays.
    fn update(
        &self,
        journal: &Journal<'_>,
        seen: &Tie,
        (list, checkbox): (&Checklist, &Checkbox),
        sure: bool,
    ) -> Result<()> {
        let before = ties::reread(&journal.tx, seen)?;
        let (vault, path) = (self.vault.into(), list.path.clone());
        let mut tie = Tie { vault, path, checkbox: checkbox.clone(), gone: false, ..before.clone() };
        if let Some(stored) = finding_of(&journal.tx, &before)? {
            let described = self.describe(&Reading::of(&checkbox.text), &list.path);
            let earlier = self.describe(&Reading::of(&before.checkbox.text), &before.path);
            let mut finding = stored.clone();
            if earlier != described {
                finding = Changes::between(&earlier, &described)?.applied_to(&stored)?;
                stored.tags.iter().filter(|tag| !earlier.has_tag(tag)).for_each(|tag| finding.add_tag(tag));
            }
            if let Some(domain) = list.domain.as_ref().filter(|_| !stored.details.edited.contains("domain")) {
                finding.domain = domain.clone();
            }
            self.config.privacy.inherit(&stored, &mut finding);
            self.label(&mut finding, list, checkbox);
            if finding != stored {
                finding = journal.save(&stored, finding, "updated", None)?;
            }
            let removal = if before.gone { removal(&journal.tx, &finding)? } else { None };
            let is_back = removal.is_some();
            // Cutting a line and pasting it does not end its snooze.
            let restored = removal.map(|removal| removal.reversed_on(&finding)?.applied_to(&finding)).transpose()?;
            if let Some(restored) = restored.filter(|it| Checkbox::mark_for(it.status).1 == checkbox.status) {
                finding = journal.save(&finding, restored, "reopened", Some(NOTE))?;
            }
            // Starting a task in the note does not take back its closing in Lodge.
            let overruled = before.owed.is_some() && finding.status.is_closed() && !checkbox.status.is_closed();
            if is_back || checkbox.status != before.checkbox.status && !overruled {
                self.take_status(journal, &finding, &described, [&before.path, &list.path], checkbox)?;
                tie.owed = None;
            } else if !sure && tie.owed.take().is_some() && Checkbox::mark_for(finding.status).1 != checkbox.status {
                tie.problem = Some(UNIDENTIFIED.into());
            }
            if stored.status.is_closed() && !journal.get(stored.id)?.status.is_closed() {
                (self.reopen_subtasks)(journal, stored.id)?;
            }
        }
        // The journal has marked the tie if the status changed.
        if tie == ties::reread(&journal.tx, seen)? { Ok(()) } else { ties::save(journal.tx, &tie) }
    }

    /// `paths` are where the line was and is.
    fn take_status(
        &self,
        journal: &Journal<'_>,
        before: &Finding,
        described: &Finding,
        paths: [&String; 2],
        checkbox: &Checkbox,
    ) -> Result<()> {
        if Checkbox::mark_for(before.status).1 == checkbox.status {
            return Ok(());
        }
        // Obsidian Tasks writes the next occurrence as a line of its own, and then the series goes on there.
        let is_next = |other: &Checkbox| {
            let reading = Reading::of(&other.text);
            !other.status.is_closed() && reading.repeats() && reading.title == described.title
        };
        let lists = self.changed.iter().filter(|list| paths.contains(&&list.path));
        let goes_on_in_note = described.details.repeat.is_some() && lists.flat_map(|list| &list.boxes).any(is_next);
        let mut after = before.clone();
        if checkbox.status.is_closed() {
            if goes_on_in_note {
                after.details.repeat = None;
                after = journal.save(before, after, "updated", None)?;
            }
            return (self.close)(journal, &after, checkbox.status, NOTE);
        }
        if let Some(heir) = heir(&journal.tx, described)?.filter(|_| before.status.is_closed()) {
            (self.close)(journal, &heir, Status::Dropped, &format!("#{} was reopened", before.id))?;
            after.details.repeat = heir.details.repeat;
        }
        after.set_status(checkbox.status, journal.moment.now);
        journal
            .save(before, after, if checkbox.status == Status::Open { "reopened" } else { "started" }, Some(NOTE))
            .map(drop)
    }

    /// The tie is kept, since a line that is cut from one note may be pasted into another much later.
    fn retire(&self, journal: &Journal<'_>, seen: &Tie, listing: &Listing) -> Result<()> {
        let mut tie = ties::reread(&journal.tx, seen)?;
        let Some(finding) = finding_of(&journal.tx, &tie)? else { return ties::forget(journal.tx, &tie) };
        if tie.owed.take().is_some() {
            tie.problem = Some(UNIDENTIFIED.into());
        } else if !finding.status.is_closed() {
            let is_ignored = !listing.has(&tie.path) && Path::new(self.vault).join(&tie.path).exists();
            (self.close)(journal, &finding, Status::Dropped, if is_ignored { IGNORED } else { REMOVED })?;
        }
        ties::save(journal.tx, &Tie { gone: true, ..tie })
    }

    fn describe(&self, reading: &Reading<'_>, path: &str) -> Finding {
        Finding { domain: DOMAIN.into(), evidence: vec![format!("In {path}")], ..reading.finding(&self.dates) }
    }

    fn label(&self, finding: &mut Finding, list: &Checklist, checkbox: &Checkbox) {
        if checkbox.private && !self.config.privacy.is_private(finding) {
            finding.add_tag(Privacy::TAG);
        }
        finding.details.untrusted |= list.untrusted;
    }
}

fn finding_of(db: &Connection, tie: &Tie) -> Result<Option<Finding>> {
    Ok(tie.finding.map(|id| findings::find(db, id)).transpose()?.flatten())
}

/// The changes that dropped a finding, if that was for no other reason than that its line went.
fn removal(db: &Connection, finding: &Finding) -> Result<Option<Changes>> {
    let last = history::last_change_of_status(db, finding.id)?.filter(|_| finding.status == Status::Dropped);
    Ok(last.filter(|entry| matches!(entry.note.as_deref(), Some(REMOVED | IGNORED))).and_then(|entry| entry.changes))
}

/// The open occurrence that Lodge has made of a repeating checkbox, for want of a line in the note.
fn heir(db: &Connection, described: &Finding) -> Result<Option<Finding>> {
    if described.details.repeat.is_none() {
        return Ok(None);
    }
    let untied =
        "WHERE likeness = ? AND key IS NULL AND NOT EXISTS (SELECT 1 FROM checkboxes WHERE finding = findings.id)";
    let alike = findings::select(db, untied, [findings::likeness(&described.title)])?;
    Ok(alike.into_iter().find(|other| other.details.repeat.is_some() && other.evidence == described.evidence))
}
