//! Seeing, adding to and erasing what Lodge remembers.

pub(super) mod bober;
pub mod dream;
mod relabel;

use std::collections::BTreeSet;

use serde_json::{Value, json};

pub(super) use self::relabel::Hindsight;
use super::{App, notes};
use crate::error::{Error, Result};
use crate::files::Lock;
pub use crate::memory::{Kind, Memory, MemoryId, Scope, Status};
use crate::memory::{Origin, Source, conversations, lessons, recall, shelf};
use crate::model::{Actor, ConversationId, Sensitivity};
use crate::pipeline::projects;
use crate::store::{self, Store, purge, snapshots};

/// How much of a prompt recalled memories may take.
const RECALL_BYTES: usize = 1200;

#[derive(Clone, Debug, Default)]
pub struct Erased {
    pub memories: Vec<MemoryId>,
    /// Those in which they were said or quoted.
    pub conversations: Vec<ConversationId>,
    /// The others that were given one, and may say the same in other words.
    pub informed: Vec<ConversationId>,
}

pub(super) fn database(app: &App) -> Result<Store> {
    let db = store::memory::open(&app.home)?;
    relabel::note_domains(app, &db).map(|()| db)
}

/// Reads without making a database where there is none.
pub(super) fn read<T: Default>(app: &App, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
    if store::memory::exists(&app.home) { work(&database(app)?) } else { Ok(T::default()) }
}

/// The scope that a project's or a team's name stands for. A project may have memories before it is registered.
pub fn scope(app: &App, project: Option<&str>, team: Option<&str>) -> Result<Option<Scope>> {
    match (project, team) {
        (Some(name), _) => {
            let scope = Scope::Project(name.into());
            if read(app, |db| shelf::of(db, std::slice::from_ref(&scope)))?.is_empty() {
                return Ok(Some(Scope::Project(projects::choose(&app.store, Some(name))?.name)));
            }
            Ok(Some(scope))
        }
        (_, Some(team)) => Ok(Some(Scope::Team(super::lessons::namespace(app, team)?))),
        _ => Ok(None),
    }
}

/// Whether it is a namespace with the name of a private domain, such as `medical`.
pub(super) fn is_private(app: &App, scope: &Scope) -> bool {
    matches!(scope, Scope::Team(name) if app.config.privacy.covers(name))
}

/// The latest first, with the lessons of runs that have just ended.
pub fn list(app: &App, scope: Option<Scope>) -> Result<Vec<Memory>> {
    super::lessons::distill(app)?;
    relabel::memories(app)?;
    let mut memories = read(app, |db| scope.map_or_else(|| shelf::all(db), |scope| shelf::of(db, &[scope])))?;
    memories.reverse();
    Ok(memories)
}

/// The memory of this number, or the lesson that had this id in agent-bober.
pub fn get(app: &App, name: &str) -> Result<Memory> {
    let is_meant = |memory: &Memory| {
        let imported =
            |origin: &Origin| matches!(&origin.source, Source::Import(id) if *id == format!("lesson {name}"));
        name.parse() == Ok(memory.id) || memory.origins.iter().any(imported)
    };
    relabel::memories(app)?;
    read(app, |db| shelf::all(db))?.into_iter().find(is_meant).ok_or_else(|| shelf::missing(name))
}

/// What the owner teaches. Says whether it is new.
pub fn learn(app: &App, kind: Kind, scope: Scope, text: &str, always: bool, private: bool) -> Result<(Memory, bool)> {
    let private = private || is_private(app, &scope);
    let memory = Memory::new(kind, scope, text, Origin { source: Source::Owner, at: app.now() })?;
    let label = if private || notes::is_private(app, text) { Sensitivity::Private } else { Sensitivity::Ordinary };
    database(app)?.write(|tx| shelf::add(tx, Memory { always, ..memory }.labelled(label, false)))
}

/// Puts a proposed or retired memory to use.
pub fn keep(app: &App, actor: &Actor, id: MemoryId) -> Result<Memory> {
    actor.require_owner("keep a memory")?;
    relabel::memories(app)?;
    database(app)?.write(|tx| shelf::keep(tx, id, app.now()))
}

/// Retires the lessons that have not come up for long.
pub fn prune(app: &App, scope: Option<Scope>, dry_run: bool) -> Result<Vec<Memory>> {
    let mut stale = list(app, scope)?;
    stale.retain(|memory| lessons::is_stale(memory, app.now()));
    if dry_run || stale.is_empty() {
        return Ok(stale);
    }
    database(app)?.write(|tx| lessons::prune(tx, stale, app.now()))
}

/// Those that bear on a subject.
pub(super) fn relevant(memories: Vec<Memory>, subject: &str) -> Vec<Memory> {
    recall::best(memories, subject, RECALL_BYTES, |memory| memory.always)
}

pub(super) fn in_use(app: &App, scopes: &[Scope], up_to: Sensitivity) -> Result<Vec<Memory>> {
    relabel::memories(app)?;
    let mut memories = read(app, |db| shelf::of(db, scopes))?;
    memories.retain(|memory| memory.status == Status::Active && memory.sensitivity <= up_to);
    Ok(memories)
}

/// Whether any of these memories is private by now.
pub(super) fn any_is_private(app: &App, ids: &BTreeSet<MemoryId>) -> Result<bool> {
    if ids.is_empty() {
        return Ok(false);
    }
    relabel::memories(app)?;
    Ok(read(app, |db| shelf::all(db))?.iter().any(|memory| memory.is_private() && ids.contains(&memory.id)))
}

/// Erases memories from every file in the home, along with the conversations that hold their words.
pub fn forget(app: &App, actor: &Actor, ids: &[MemoryId]) -> Result<Erased> {
    actor.require_owner("erase a memory")?;
    let db = database(app)?;
    let (memories, talks, informed) = db.write(|tx| {
        ids.iter().try_for_each(|id| shelf::get(&tx, *id).map(drop))?;
        let (memories, mut talks) = (shelf::erase(tx, ids)?, BTreeSet::new());
        let (headings, mut informed) = (conversations::list(&tx)?, BTreeSet::new());
        for memory in &memories {
            let given = headings.iter().filter(|heading| heading.given.contains(&memory.id));
            let given: BTreeSet<ConversationId> = given.map(|heading| heading.id).collect();
            for code in codes(&memory.text).chain([memory.text.as_str()]) {
                talks.extend(conversations::quoting(&tx, code)?.into_iter().filter(|id| given.contains(id)));
            }
            informed.extend(given);
            talks.extend(memory.origins.iter().filter_map(|origin| match origin.source {
                Source::Conversation(id) => Some(id),
                _ => None,
            }));
            if is_telling(memory) {
                talks.extend(conversations::quoting(&tx, &memory.text)?);
            }
        }
        let (mut deleted, informed) = (Vec::new(), informed.difference(&talks).copied().collect());
        for id in talks {
            deleted.extend(conversations::delete(tx, id)?.then_some(id));
        }
        Ok((memories, deleted, informed))
    })?;
    purge::scrub(&db)?;
    erase_messages(app, &memories)?;
    Ok(Erased { memories: memories.iter().map(|memory| memory.id).collect(), conversations: talks, informed })
}

/// A word or two turn up in other text by chance.
fn is_telling(memory: &Memory) -> bool {
    memory.text.len() >= 16
}

/// The words that an answer would repeat exactly, such as a PIN. Every conversation holds a year.
fn codes(text: &str) -> impl Iterator<Item = &str> {
    let is_year = |word: &str| word.len() == 4 && ["19", "20"].iter().any(|century| word.starts_with(century));
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(move |word| word.len() >= 4 && word.contains(|c: char| c.is_ascii_digit()) && !is_year(word))
}

/// A card that showed a memory stays in the outbox for a day, and so gets into a snapshot.
fn erase_messages(app: &App, memories: &[Memory]) -> Result<()> {
    let erase = |store: &Store| {
        let mut found = purge::sent_messages(store)?;
        for memory in memories {
            found |= purge::messages_quoting(store, &memory.text, is_telling(memory))?;
        }
        // What the bot has dealt with may also linger in free pages.
        if found || app.config.telegram.bot_token.is_some() { purge::scrub(store) } else { Ok(()) }
    };
    erase(&app.store)?;
    let _no_taker = Lock::wait_for(&app.home.lock("snapshot"))?;
    snapshots::list(&app.home).iter().try_for_each(|snapshot| {
        erase(&snapshots::open_to_erase(snapshot)?).map_err(|error: Error| error.at(snapshot.path.display()))
    })
}

/// Erases the private conversations, and the private memories that the owner did not write. Any may quote health data.
/// The findings that make them private have to be there still.
pub(super) fn erase_derived_private(app: &App) -> Result<()> {
    relabel::memories(app)?;
    read(app, |db| {
        let mut hindsight = Hindsight::new(app, db)?;
        db.write(|tx| {
            let derived = shelf::all(&tx)?.into_iter().filter(|memory| {
                memory.is_private() && memory.origins.iter().any(|origin| origin.source != Source::Owner)
            });
            shelf::erase(tx, &derived.map(|memory| memory.id).collect::<Vec<_>>())?;
            for heading in conversations::list(&tx)? {
                let text = conversations::get::<Value>(&tx, heading.id)?.1.to_string();
                if heading.sensitivity == Sensitivity::Private
                    || hindsight.finds_private(&heading.basis, &text, heading.begun)?
                {
                    conversations::delete(tx, heading.id)?;
                }
            }
            Ok(())
        })?;
        purge::scrub(db)
    })
}

pub fn to_json(app: &App, memory: &Memory) -> Value {
    let origin =
        |origin: &Origin| json!({"source": origin.source.to_string(), "at": origin.at.rfc3339(app.config.zone)});
    json!({
        "id": memory.id,
        "kind": memory.kind,
        "scope": memory.scope.to_string(),
        "text": memory.text,
        "status": memory.status,
        "reason": memory.reason,
        "always": memory.always,
        "private": memory.is_private(),
        "occurrences": memory.occurrences,
        "origins": Value::from_iter(memory.origins.iter().map(origin)),
        "mergedFrom": memory.merged_from,
    })
}
