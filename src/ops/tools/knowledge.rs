//! The tools that search, read and add to notes and facts.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{TITLE, page, terse};
use super::{Call, Caller, Labels, Outcome, Risk, hub};
use crate::error::{Error, Result};
use crate::files;
use crate::memory::Item;
use crate::model::{Actor, FindingId, Privacy, Sensitivity, Statement, text};
use crate::ops::deeds::Reversal;
use crate::ops::facts::Recorded;
use crate::ops::index::{self, Look};
use crate::ops::search::{Hit, Ranking, Source};
use crate::ops::{self, App};
use crate::search::Stored;
use crate::store::findings;
use crate::vault::{Note, catalog, daily, properties};

const HITS: usize = 10;
const MOST_HITS: usize = 50;
/// How many of a finding's subtasks are listed.
const SUBTASKS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// words "phrase" #tag +domain kind:note|finding|fact
    query: String,
    limit: Option<usize>,
}

impl Call for Search {
    const NAME: &str = "search";
    const ABOUT: &str = "Search the owner's notes, findings and facts.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        // Searching by meaning may send the query to an embedder.
        let ranking = if caller.holds.sensitivity == Sensitivity::Private { Ranking::Keywords } else { Ranking::Fused };
        let ceiling = if caller.sees_private { Sensitivity::Private } else { Sensitivity::Ordinary };
        let limit = self.limit.unwrap_or(HITS).clamp(1, MOST_HITS);
        let found = ops::search::up_to(ceiling, app, &self.query, limit, ranking, &mut |_, _| {})?;
        let mut labels = Labels::default();
        let mut value =
            json!({"results": found.hits.iter().map(|hit| row(app, caller, hit, &mut labels)).collect::<Vec<_>>()});
        // A warning may name a private note.
        if !found.warnings.is_empty() {
            value["warning"] = json!("Something may be missing. The same `lodge search` tells the owner why.");
        }
        Ok(Outcome { labels, ..Outcome::of(value) })
    }
}

fn row(app: &App, caller: &Caller, hit: &Hit, labels: &mut Labels) -> Value {
    let (kind, mut row) = match &hit.source {
        Source::Finding(finding) => ("finding", hub::row(app, caller, finding, labels)),
        Source::Fact(_) => ("fact", json!({"untrusted": is_untrusted(&hit.source)})),
        Source::Note { vault, path } => {
            ("note", json!({"path": own_path(app, vault, path), "untrusted": is_untrusted(&hit.source)}))
        }
    };
    *labels = labels.join(Labels { sensitivity: hit.sensitivity, untrusted: row["untrusted"] == true });
    caller.gets(item_of(&hit.source));
    row["kind"] = json!(kind);
    row["title"] = json!(text::one_line(&hit.title, TITLE));
    row["snippet"] = json!(Some(&hit.snippet.text).filter(|snippet| **snippet != hit.title));
    terse(row)
}

/// The path by which `show` finds a note: the whole one, if an earlier vault has a namesake.
fn own_path(app: &App, vault: &str, path: &str) -> String {
    let vaults = ops::vault::followed(app).unwrap_or_default();
    let has_namesake = vaults.iter().take_while(|own| *own != vault).any(|own| Path::new(own).join(path).exists());
    if has_namesake { format!("{vault}/{path}") } else { path.into() }
}

/// What has the label of something that was found. A fact has that of its note.
pub fn item_of(source: &Source) -> Option<Item> {
    match source {
        Source::Finding(finding) => Some(Item::Finding(finding.id)),
        Source::Note { vault, path } => Some(Item::Note { vault: vault.clone(), path: path.clone() }),
        Source::Fact(fact) => {
            let (folder, name) = fact.statement.note.as_deref()?.rsplit_once('/')?;
            Some(Item::Note { vault: folder.into(), path: name.into() })
        }
    }
}

/// Whether what was found holds someone else's words.
pub fn is_untrusted(source: &Source) -> bool {
    match source {
        Source::Finding(finding) => finding.details.untrusted,
        Source::Fact(fact) => fact.statement.note.as_deref().map(Path::new).is_some_and(is_outside_file),
        Source::Note { vault, path } => is_outside_file(&Path::new(vault).join(path)),
    }
}

fn is_outside_file(path: &Path) -> bool {
    files::read_text(path, files::NOTE).map_or(true, |source| is_outside(&source))
}

/// Whether a note holds someone else's words.
fn is_outside(source: &str) -> bool {
    properties::of(source).iter().any(|(key, value)| {
        match (key.to_lowercase().as_str(), value.to_lowercase().as_str()) {
            ("untrusted", value) => text::is_on(value),
            ("type", "research" | "clipping") => true,
            // Obsidian's Web Clipper marks a page so.
            ("tags" | "tag", tags) => tags.split(|c: char| !c.is_alphanumeric()).any(|tag| tag == "clippings"),
            _ => false,
        }
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    id: Option<i64>,
    path: Option<String>,
    #[serde(default)]
    offset: usize,
}

impl Call for Show {
    const NAME: &str = "show";
    const ABOUT: &str = "Read a finding by id, or a note by path.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let mut labels = Labels::default();
        let (mut value, whole) = match (self.id, &self.path) {
            (Some(id), None) => finding(app, caller, FindingId(id), &mut labels)?,
            (None, Some(path)) => note(app, caller, path, &mut labels)?,
            _ => return Err(Error::invalid("Give either an id or a path.").hint("search finds both.")),
        };
        let (text, next) = page(&whole, self.offset);
        value["text"] = json!(text);
        Ok(Outcome { labels, ..Outcome::of(terse(value)) }.with_next(next))
    }
}

fn finding(app: &App, caller: &Caller, id: FindingId, labels: &mut Labels) -> Result<(Value, String)> {
    let (stored, zone) = (findings::get(&app.store, id)?, app.config.zone);
    let mut value = hub::row(app, caller, &stored, labels);
    let subtasks = findings::subtasks(&app.store, id)?;
    value["subtasks"] = subtasks.iter().take(SUBTASKS).map(|subtask| hub::row(app, caller, subtask, labels)).collect();
    let shown = caller.shown(app, &stored, labels);
    value["estDurationMin"] = json!(shown.estimate);
    value["blockedBy"] = json!(shown.details.blocked_by);
    value["waitingOn"] = json!(shown.details.waiting_on.as_deref().map(|who| text::one_line(who, TITLE)));
    value["snoozedUntil"] = json!(shown.details.snoozed_until.map(|until| until.iso(zone)));
    let uncut = Some(shown.title.clone()).filter(|title| value["title"] != *title);
    let notes = shown.details.notes.iter().map(|note| format!("Note of {}: {}", note.at.day(zone), note.text));
    Ok((value, uncut.into_iter().chain(shown.evidence.iter().cloned()).chain(notes).collect::<Vec<_>>().join("\n")))
}

/// Only what the index holds is read, which keeps a path inside the vaults and out of ignored folders.
fn note(app: &App, caller: &Caller, path: &str, labels: &mut Labels) -> Result<(Value, String)> {
    let source = index::with(app, |index| {
        for look in [Look::Quick, Look::Thorough] {
            index::catch_up(app, index, look, &mut |_, _| {})?;
            for vault in ops::vault::followed(app)? {
                let path = path.strip_prefix(&format!("{vault}/")).unwrap_or(path);
                let Some(sensitivity) = Stored::label_of_note(index, &format!("{vault}/{path}"))? else { continue };
                let Ok(bytes) = Note::bytes(Path::new(&vault), path) else { continue };
                // Checked after reading, so that the label is that of these very bytes.
                if catalog::is_current(index, &vault, path)? && caller.admits(sensitivity, labels) {
                    caller.gets([Item::Note { vault, path: path.into() }]);
                    return files::decode(bytes, path).map(Some);
                }
            }
        }
        Ok(None)
    })?;
    let source = source.ok_or_else(|| {
        Error::not_found(format!("There is no note {}.", text::one_line(path, TITLE))).hint("search gives paths.")
    })?;
    labels.untrusted = is_outside(&source);
    Ok((json!({"path": path, "untrusted": labels.untrusted}), source))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddNote {
    text: String,
}

impl Call for AddNote {
    const NAME: &str = "note_add";
    const ABOUT: &str = "Append Markdown to today's daily note.";
    const RISK: Risk = Risk::Changes;

    fn run(mut self, app: &App, caller: &Caller) -> Result<Outcome> {
        if caller.holds.sensitivity == Sensitivity::Private && !ops::notes::is_private(app, &self.text) {
            // In front, where no unclosed code block can hide it.
            self.text.insert_str(0, &format!("#{} ", Privacy::TAG));
        }
        let noted = ops::notes::add(app, &self.text, caller.at)?;
        let entry = daily::entry(caller.at.local(app.config.zone).naive_local(), self.text.trim());
        let line = match (noted.private, noted.diverted) {
            (true, _) => "Added to the private daily note".into(),
            (false, Some(fault)) => format!("Added to the private daily note instead. {fault}"),
            (false, None) => format!("Added to {}", ops::notes::shown(app, &noted.path)),
        };
        Ok(Outcome { reversal: Some(Reversal::Note { path: noted.path, entry }), ..Outcome::did(line) })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetFact {
    subject: String,
    predicate: String,
    value: String,
}

impl Call for SetFact {
    const NAME: &str = "fact_set";
    const ABOUT: &str = "Record a fact. Earlier values are kept.";
    const RISK: Risk = Risk::Changes;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let Self { subject, predicate, value } = self;
        let line = format!("Recorded {}", text::one_line(&format!("{subject} {predicate}: {value}"), 500));
        // In a scope of its own, a model can neither replace a fact of the owner's nor learn that a private one exists.
        let scope = if matches!(caller.actor, Actor::Mcp(_)) { "mcp" } else { "assistant" }.into();
        let private = caller.holds.sensitivity == Sensitivity::Private;
        let statement =
            Statement { scope, subject, predicate, value, confidence: 1.0, private, ..Statement::default() };
        let reversal = match ops::facts::add(app, statement, None)? {
            (fact, Recorded::Added) => Some(Reversal::Fact { added: fact.id, replaced: None }),
            (fact, Recorded::Replaced(old)) => Some(Reversal::Fact { added: fact.id, replaced: Some(old.id) }),
            (_, Recorded::Unchanged) => None,
        };
        Ok(Outcome { reversal, ..Outcome::did(line) })
    }
}
