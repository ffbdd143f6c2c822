//! Passing on the label of a finding or a note that was made private after a memory or a conversation had its words.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use chrono::{DateTime, Utc};

use crate::clock::Timestamp;
use crate::error::Result;
use crate::health;
use crate::hub::Filter;
use crate::memory::{Basis, Item, shelf};
use crate::model::{Finding, terms};
use crate::ops::{App, reading};
use crate::store::{Store, findings, history, marks};
use crate::vault::Note;

/// A title is recognised by its first words, up to this many.
const OPENING: usize = 6;

/// What is private as things stand.
pub(in crate::ops) struct Hindsight<'a> {
    app: &'a App,
    /// The openings of the titles of findings that were made private, each with the latest time that can have been.
    titles: HashMap<Vec<String>, Timestamp>,
    known: BTreeMap<Item, bool>,
}

impl<'a> Hindsight<'a> {
    /// `db` is the database of memories.
    pub fn new(app: &'a App, db: &Store) -> Result<Self> {
        let (mut titles, mut hidden) = (HashMap::new(), hidden_by_settings(app, db)?);
        for (id, at) in history::relabelled(&app.store)? {
            hidden.extend(findings::find(&app.store, id)?.map(|finding| (finding, at)));
        }
        for (finding, at) in hidden.into_iter().filter(|(finding, _)| app.config.privacy.is_private(finding)) {
            // Hiding a task often goes with giving it another name.
            for title in history::earlier_titles(&app.store, finding.id)?.iter().chain([&finding.title]) {
                let opening: Vec<String> = words(title).take(OPENING).collect();
                // One short word turns up in other text by chance.
                if opening.len() > 1 || opening.concat().len() > 11 {
                    let latest = titles.entry(opening).or_insert(at);
                    *latest = at.max(*latest);
                }
            }
        }
        Ok(Self { app, titles, known: BTreeMap::new() })
    }

    /// Whether a text rests on something private, or holds the title of a finding that was made private `since`.
    pub fn finds_private(&mut self, basis: &Basis, text: &str, since: Timestamp) -> Result<bool> {
        for item in basis {
            if !self.known.contains_key(item) {
                self.known.insert(item.clone(), is_private(self.app, item)?);
            }
            if self.known[item] {
                return Ok(true);
            }
        }
        if self.titles.is_empty() {
            return Ok(false);
        }
        // In a conversation's JSON, the letter of a line break would join the next word.
        let words: Vec<String> = words(&text.replace("\\n", " ")).collect();
        let mut runs = (1..=OPENING).flat_map(|length| words.windows(length));
        Ok(runs.any(|run| self.titles.get(run).is_some_and(|at| *at >= since.whole_seconds())))
    }
}

/// The domains that the owner has added to the private ones, each with the latest time that can have been.
type Added = BTreeMap<String, Timestamp>;
const ADDED: &str = "private domains";

/// Notes when each domain was added, before a memory is written under it or the settings change again.
pub(super) fn note_domains(app: &App, db: &Store) -> Result<()> {
    let known: Added = marks::get(db, ADDED)?.unwrap_or_default();
    let changed = || {
        let modified = app.home.config_file().metadata().and_then(|file| file.modified());
        modified.map_or(app.now(), |time| DateTime::<Utc>::from(time).into())
    };
    let own = app
        .config
        .privacy
        .domains()
        .iter()
        .filter(|domain| !health::DOMAINS.contains(&domain.as_str()) && *domain != crate::model::Privacy::TAG);
    let added: Added = own.map(|domain| (domain.clone(), known.get(domain).copied().unwrap_or_else(changed))).collect();
    if added == known { Ok(()) } else { db.write(|tx| marks::set(tx, ADDED, &added)) }
}

/// The findings in those domains, with their time.
fn hidden_by_settings(app: &App, db: &Store) -> Result<Vec<(Finding, Timestamp)>> {
    let mut hidden = Vec::new();
    for (domain, at) in marks::get::<Added>(db, ADDED)?.unwrap_or_default() {
        let within = Filter { domains: vec![domain], ..Filter::default() }.matching(app.moment());
        findings::each(&app.store, &within, |finding| {
            hidden.push((finding, at));
            Ok(())
        })?;
    }
    Ok(hidden)
}

fn words(text: &str) -> impl Iterator<Item = String> {
    terms::split(text).map(|word| terms::fold(&text[word]))
}

fn is_private(app: &App, item: &Item) -> Result<bool> {
    Ok(match item {
        Item::Finding(id) => findings::find(&app.store, *id)?.is_some_and(|own| app.config.privacy.is_private(&own)),
        Item::Note { vault, path } => Note::bytes(Path::new(vault), path)
            .is_ok_and(|bytes| reading::is_private(app, Path::new(vault), path, &bytes)),
    })
}

/// Labels the memories that have become private. Call it before any is given to a model or a surface.
pub(super) fn memories(app: &App) -> Result<()> {
    super::read(app, |db| {
        let mut ordinary = shelf::all(db)?;
        ordinary.retain(|memory| !memory.is_private());
        if ordinary.is_empty() {
            return Ok(());
        }
        let (mut hindsight, mut overtaken) = (Hindsight::new(app, db)?, BTreeSet::new());
        for memory in ordinary {
            let since = memory.origins.iter().map(|origin| origin.at).fold(memory.confirmed, Ord::min);
            // A merge is younger than its parts.
            if memory.merged_from.iter().any(|part| overtaken.contains(part))
                || hindsight.finds_private(&memory.basis, &memory.text, since)?
            {
                overtaken.insert(memory.id);
            }
        }
        if overtaken.is_empty() {
            return Ok(());
        }
        db.write(|tx| overtaken.iter().try_for_each(|id| shelf::make_private(tx, *id)))
    })
}
