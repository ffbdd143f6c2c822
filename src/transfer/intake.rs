//! Storing items: all are checked first, then each is added or brought up to date.

use std::collections::{BTreeSet, HashMap, HashSet};

use compact_str::CompactString;
use rusqlite::Connection;
use serde_json::Value;

use super::identity::{self, Names};
use super::read::DRIFT;
use super::{Item, Progress, Report};
use crate::clock::Moment;
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Actor, Finding, FindingId, Privacy, Status};
use crate::store::history::{self, Entry, past_values};
use crate::store::{Journal, Produced, Sql, Store, findings};

const MAX_FAULTS: usize = 10;
const ARRIVED: &str = "WHERE id IN (SELECT finding FROM arrivals WHERE number = ? AND surfaced_at = ?)";
/// The fields of a finding's history that hold other findings' numbers.
const LINK_FIELDS: [&str; 2] = ["parent", "blockedBy"];

/// What a first reading of a source found. Having one proves that every item is sound.
#[derive(Debug, Default)]
pub struct Survey {
    total: usize,
    /// The names that links use.
    linked: HashSet<String>,
    /// The positions of items that have nothing to add, as when their key comes again later.
    superseded: HashSet<usize>,
    let_go: Vec<FindingId>,
}

impl Survey {
    /// Takes in what naming the items has found, and gives their keys.
    pub fn named(&mut self, names: Names) -> Vec<String> {
        self.superseded.extend(names.echoes);
        self.let_go = names.let_go;
        names.keys
    }

    pub fn of(items: impl Iterator<Item = Result<Item>>) -> Result<Self> {
        let (mut survey, mut faults, mut positions) = (Self::default(), Vec::new(), HashMap::new());
        for item in items {
            match item.and_then(|item| item.check_limits().map(|()| item)) {
                Ok(item) => {
                    survey.linked.extend(item.links().cloned().chain(past_links(&item.history)));
                    // Within the table, since a million strings that are freed out of order slow all that follows.
                    let key = item.finding.key.as_deref().map(CompactString::from);
                    survey.superseded.extend(key.and_then(|key| positions.insert(key, survey.total)));
                    survey.total += 1;
                }
                Err(_) if faults.len() == MAX_FAULTS => {
                    faults.push(Error::invalid("There are more faults after these."));
                    break;
                }
                Err(fault) => faults.push(fault),
            }
        }
        let Some(first) = faults.first() else { return Ok(survey) };
        let messages: Vec<&str> = faults.iter().map(|fault| fault.message.as_str()).collect();
        let next_step = first.hint.as_deref().unwrap_or("Correct the input, then try again.");
        Err(Error::invalid(messages.join("\n")).hint(format!("Nothing was stored. {next_step}")))
    }
}

/// Stores the items that a survey has seen, in batches. Links come last, when all that they name is there.
pub fn take_in(
    (store, config, moment): (&Store, &Config, Moment),
    actor: &Actor,
    survey: Survey,
    items: impl Iterator<Item = Result<Item>>,
    report: &mut Report,
    progress: Progress<'_>,
) -> Result<()> {
    let mut intake =
        Intake { store, survey, report, numbers: HashMap::new(), claimed: HashMap::new(), unlinked: Vec::new() };
    let mut items = items.enumerate();
    store.write_in_batches(|tx| {
        let Some((position, item)) = items.next() else { return Ok(false) };
        intake.place(&Journal::new(tx, config, actor, moment), item?, position)?;
        progress(position + 1 - intake.unlinked.len(), intake.survey.total);
        Ok(true)
    })?;
    let mut unlinked = std::mem::take(&mut intake.unlinked).into_iter();
    store.write_in_batches(|tx| {
        let journal = &Journal::new(tx, config, actor, moment);
        let Some(next) = unlinked.next() else {
            return intake.survey.let_go.pop().map_or(Ok(false), |id| identity::let_go(journal, id).map(|()| true));
        };
        intake.link(journal, next)?;
        progress(intake.survey.total - unlinked.len(), intake.survey.total);
        Ok(true)
    })
}

struct Intake<'a> {
    store: &'a Store,
    survey: Survey,
    report: &'a mut Report,
    /// The findings that linked names stand for.
    numbers: HashMap<String, FindingId>,
    /// The number in the source of each finding without a key that an item has been taken for.
    claimed: HashMap<FindingId, FindingId>,
    unlinked: Vec<Unlinked>,
}

struct Unlinked {
    id: FindingId,
    item: Item,
    is_new: bool,
}

impl Intake<'_> {
    fn place(&mut self, journal: &Journal<'_>, mut item: Item, position: usize) -> Result<()> {
        self.note_remarks(&item);
        prepare(journal, &mut item);
        let names = std::mem::take(&mut item.names);
        let has_links = item.links().next().is_some() || past_links(&item.history).next().is_some();
        let number = item.finding.key.is_none().then_some(item.finding.id);
        let twin = match stored_twin(&journal.tx, &item, &self.claimed)? {
            None => same_occurrence(journal, &item, &self.claimed)?,
            twin => twin,
        };
        let id = match twin {
            Some(stored) if self.survey.superseded.contains(&position) => {
                self.report.count(Produced::Unchanged);
                stored.id
            }
            Some(stored) if has_links => {
                self.unlinked.push(Unlinked { id: stored.id, item, is_new: false });
                stored.id
            }
            Some(stored) => {
                self.report.count(update(journal, &stored, item)?);
                stored.id
            }
            None => {
                self.report.count(Produced::Added);
                let id = add(journal, &item, has_links)?;
                self.unlinked.extend(has_links.then_some(Unlinked { id, item, is_new: true }));
                id
            }
        };
        self.claimed.extend(number.map(|number| (id, number)));
        self.numbers.extend(names.into_iter().filter(|name| self.survey.linked.contains(name)).map(|name| (name, id)));
        Ok(())
    }

    fn note_remarks(&mut self, item: &Item) {
        for field in &item.kept {
            *self.report.kept.entry(field.clone()).or_default() += 1;
        }
        item.ignored.iter().for_each(|field| self.report.leave(&format!("field {field}"), 1));
        item.warnings.iter().for_each(|warning| self.report.warn(format!("{}: {warning}", item.place)));
    }

    fn link(&mut self, journal: &Journal<'_>, Unlinked { id, mut item, is_new }: Unlinked) -> Result<()> {
        let stored = journal.get(id)?;
        let is_from_here = !is_new && item.finding.id == id;
        let resolve = |name: &String| -> Result<Option<FindingId>> {
            let mut own_links = stored.details.parent.iter().chain(&stored.details.blocked_by).copied();
            let listed = self.numbers.get(name).copied();
            match listed.or_else(|| own_links.find(|id| is_from_here && Item::name_of(*id) == *name)) {
                Some(id) => Ok(Some(id)),
                None => Ok(findings::by_key(&journal.tx, name)?.map(|finding| finding.id)),
            }
        };
        let mut lost = Vec::new();
        let links = item.parent.iter().map(|name| (true, name)).chain(item.blocked_by.iter().map(|name| (false, name)));
        for (is_parent, name) in links {
            match resolve(name)? {
                Some(id) if is_parent => item.finding.details.parent = Some(id),
                Some(id) => drop(item.finding.details.blocked_by.insert(id)),
                None => lost.push(format!("{} {name}", if is_parent { "subtask of" } else { "blocked by" })),
            }
        }
        // The subtask of an earlier occurrence stays with that one. The open one has a copy.
        if let Some((own, named)) = stored.details.parent.zip(item.finding.details.parent)
            && journal.get(own)?.series() == journal.get(named)?.series()
        {
            item.finding.details.parent = Some(own);
        }
        for link in lost {
            self.report.warn(format!("{}: It is {link}, which is not there. That was kept as evidence.", item.place));
            item.finding.evidence.push(link);
        }
        self.renumber(&mut item.history);
        // An export says itself what is private.
        let parent = item.finding.details.parent.filter(|_| !item.exported);

        let apply = |item: Item| {
            if !is_new {
                return update(journal, &stored, item);
            }
            let mut linked = Finding { evidence: item.finding.evidence, ..stored.clone() };
            linked.details.parent = item.finding.details.parent;
            linked.details.blocked_by = item.finding.details.blocked_by;
            journal.catch_up(&stored, linked, item.history).map(|()| Produced::Added)
        };
        let produced = match self.store.write(|_| apply(item.clone())) {
            Err(cycle) if cycle.kind == ErrorKind::Refused => {
                self.report.warn(format!("{}: {} Its links were kept as evidence.", item.place, cycle.message));
                let links: Vec<String> = item.links().map(|name| format!("linked to {name}")).collect();
                item.finding.evidence.extend(links);
                item.finding.details.parent = stored.details.parent;
                item.finding.details.blocked_by.clone_from(&stored.details.blocked_by);
                apply(item)?
            }
            produced => produced?,
        };
        if !is_new {
            self.report.count(produced);
        }
        if let Some(parent) = parent
            && journal.config.privacy.is_private(&journal.get(parent)?)
        {
            journal.label(vec![stored])?;
        }
        Ok(())
    }

    fn renumber(&self, history: &mut [Entry]) {
        let renumber = |value: &mut Value| {
            let name = value.as_i64().map(|number| Item::name_of(FindingId(number)));
            if let Some(id) = name.and_then(|name| self.numbers.get(&name)) {
                *value = id.0.into();
            }
        };
        let changes = history.iter_mut().filter_map(|entry| entry.changes.as_mut()).flat_map(|changes| &mut changes.0);
        for (_, (before, after)) in changes.filter(|(field, _)| LINK_FIELDS.contains(&field.as_str())) {
            for value in [before, after] {
                match value {
                    Value::Array(numbers) => numbers.iter_mut().for_each(renumber),
                    number => renumber(number),
                }
            }
        }
    }
}

/// The names of the findings that a history links to.
fn past_links(history: &[Entry]) -> impl Iterator<Item = String> {
    let values = LINK_FIELDS.into_iter().flat_map(|field| past_values(history, field));
    let numbers = values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    numbers.filter_map(Value::as_i64).map(|number| Item::name_of(FindingId(number)))
}

fn prepare(journal: &Journal<'_>, item: &mut Item) {
    let finding = &mut item.finding;
    if item.private && !journal.config.privacy.is_private(finding) {
        finding.add_tag(Privacy::TAG);
    }
    // A snooze that ended before it came here would otherwise announce its end now.
    if !item.exported && finding.status_at(journal.moment) == Status::Open {
        finding.set_status(Status::Open, journal.moment.now);
    }
}

/// The stored finding that an item stands for.
fn stored_twin(db: &Connection, item: &Item, claimed: &HashMap<FindingId, FindingId>) -> Result<Option<Finding>> {
    let Finding { id, key, surfaced_at, .. } = &item.finding;
    if let Some(key) = key {
        let stored = findings::by_key(db, key)?;
        // A series that was ticked here lives on in its open occurrence, which the source now speaks of.
        let has_moved_on = stored
            .as_ref()
            .is_some_and(|first| first.status == Status::Done && first.details.edited.contains("repeat"));
        return Ok(if has_moved_on { findings::open_occurrence(db, key)?.or(stored) } else { stored });
    }
    // Another home may have given the same number in the same second, so a title, past or present, must agree too.
    let titles = |finding: &Finding, history: &[Entry]| -> BTreeSet<String> {
        let past = past_values(history, "title").filter_map(Value::as_str);
        past.chain([finding.title.as_str()]).map(|title| title.trim().to_owned()).collect()
    };
    let own_titles = titles(&item.finding, &item.history);
    let is_free = |stored: &Finding| claimed.get(&stored.id).is_none_or(|number| number == id);
    let mut arrivals = findings::select(db, ARRIVED, (id, surfaced_at))?;
    arrivals.retain(is_free);
    let same_number = findings::find(db, *id)?.filter(|stored| stored.surfaced_at == *surfaced_at && is_free(stored));
    let mut candidates: Vec<&Finding> = arrivals.iter().chain(&same_number).collect();
    candidates.sort_by_key(|stored| {
        let own = &item.finding;
        (stored.status, stored.due, &stored.details.notes) != (own.status, own.due, &own.details.notes)
    });
    for stored in candidates {
        if !titles(stored, &history::of(db, stored.id)?).is_disjoint(&own_titles) {
            return Ok(Some(stored.clone()));
        }
    }
    // A listing has no history to show that the title was changed over there.
    Ok(arrivals.into_iter().next().filter(|_| !item.exported))
}

/// The occurrence that was made or finished here, if the item's source has since done the same.
fn same_occurrence(
    journal: &Journal<'_>,
    item: &Item,
    claimed: &HashMap<FindingId, FindingId>,
) -> Result<Option<Finding>> {
    let named = item.finished_in.as_ref().or(item.finding.details.series.as_ref());
    let Some((series, slot)) = named.zip(item.finding.slot()) else { return Ok(None) };
    let mut own = findings::occurrences(&journal.tx, series)?;
    // A series is named after its first finding, which may have another number here.
    let number = |text: &str| text.parse::<i64>().ok();
    if let Some(first) = series.split_once('@').and_then(|(id, at)| number(id).zip(number(at))) {
        for first in findings::select(&journal.tx, ARRIVED, first)? {
            own.extend(findings::occurrences(&journal.tx, &first.series())?);
        }
    }
    let zone = journal.moment.zone;
    let is_same = |stored: &Finding| match stored.slot() {
        Some(own) if item.finished_in.is_some() => {
            stored.status.is_closed() && (own.begins(zone) - slot.begins(zone)).abs() <= DRIFT
        }
        own => own == Some(slot) && stored.key.is_none() && !claimed.contains_key(&stored.id),
    };
    Ok(own.into_iter().find(is_same))
}

/// Adds an item. The history of one with links waits for them, since it may name other findings.
fn add(journal: &Journal<'_>, item: &Item, has_links: bool) -> Result<FindingId> {
    let finding = item.finding.clone();
    let added = if item.history.is_empty() && !item.exported {
        journal.add(finding, "added")?
    } else {
        journal.add_with_history(finding, item.history.iter().filter(|_| !has_links).cloned())?
    };
    if added.key.is_none() {
        journal.tx.run("INSERT INTO arrivals VALUES (?, ?, ?)", (item.finding.id, added.surfaced_at, added.id))?;
    }
    Ok(added.id)
}

fn update(journal: &Journal<'_>, stored: &Finding, item: Item) -> Result<Produced> {
    let mut reported = item.finding;
    if item.finished_in.is_some() {
        reported.details.repeat.clone_from(&stored.details.repeat);
    }
    if item.exported {
        let own = history::of(&journal.tx, stored.id)?;
        let same = |(a, b): &(&Entry, &Entry)| (a.at, &a.actor, &a.verb) == (b.at, &b.actor, &b.verb);
        let shared = own.iter().zip(&item.history).take_while(same).count();
        if shared == item.history.len() {
            return Ok(Produced::Unchanged);
        }
        if shared == own.len() {
            journal.config.privacy.inherit(stored, &mut reported);
            journal.catch_up(stored, reported, item.history.into_iter().skip(shared))?;
            return Ok(Produced::Updated);
        }
    }
    // What a source leaves to the day of reading must not count as a change on a later day.
    let words = |finding: &Finding| finding.details.repeat.as_ref().map(ToString::to_string);
    let same_words = item.dated_by.is_some_and(|evidence| stored.evidence.contains(&evidence));
    if same_words || words(stored) == words(&reported) {
        reported.details.repeat.clone_from(&stored.details.repeat);
    }
    if same_words {
        (reported.due, reported.details.start) = (stored.due, stored.details.start);
        reported.details.reminders.clone_from(&stored.details.reminders);
    }
    let undated = journal.moment.now.whole_seconds();
    for note in reported.details.notes.iter_mut().filter(|note| note.at == undated) {
        if !stored.details.notes.contains(note) {
            note.at = stored.details.notes.iter().find(|old| old.text == note.text).map_or(undated, |old| old.at);
        }
    }
    let (status, closed_at) = (reported.status, reported.closed_at);
    let (updated, produced) = journal.update_from(stored, reported)?;
    // Starting or snoozing a task does not keep it open once its source has closed it. Reopening it does.
    if status.is_closed()
        && !updated.status.is_closed()
        && past_values(&history::of(&journal.tx, stored.id)?, "closedAt").all(Value::is_null)
    {
        journal.save(&updated, Finding { status, closed_at, ..updated.clone() }, "updated", None)?;
        return Ok(Produced::Updated);
    }
    Ok(produced)
}
