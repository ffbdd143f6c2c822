//! Storing, finding and erasing memories.

use std::collections::BTreeSet;

use rusqlite::{Connection, Row};

use super::{Memory, MemoryId, Scope, Status};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Sensitivity, text};
use crate::store::{Sql, Tx, marks};

/// Set while there is something that no dream has seen.
pub(super) const NEWS: &str = "news";

fn read(row: &Row) -> rusqlite::Result<Memory> {
    Ok(Memory { id: row.get(0)?, ..row.get(1)? })
}

/// Oldest first.
pub fn all(db: &Connection) -> Result<Vec<Memory>> {
    db.all("SELECT id, memory FROM memories ORDER BY id", [], read)
}

pub fn of(db: &Connection, scopes: &[Scope]) -> Result<Vec<Memory>> {
    let mut memories = Vec::new();
    for scope in scopes {
        memories.extend(db.all("SELECT id, memory FROM memories WHERE scope = ?", [scope.to_string()], read)?);
    }
    memories.sort_by_key(|memory| memory.id);
    Ok(memories)
}

pub fn find(db: &Connection, id: MemoryId) -> Result<Option<Memory>> {
    db.first("SELECT id, memory FROM memories WHERE id = ?", [id], read)
}

pub fn get(db: &Connection, id: MemoryId) -> Result<Memory> {
    find(db, id)?.ok_or_else(|| missing(id))
}

pub fn missing(id: impl std::fmt::Display) -> Error {
    Error::not_found(format!("There is no memory {id}.")).hint("`lodge memory list --all` shows them.")
}

/// Stores a memory, or counts it towards the one that says the same. Says whether it is new.
pub fn add(tx: Tx<'_>, memory: Memory) -> Result<(Memory, bool)> {
    let same = "SELECT id, memory FROM memories WHERE scope = ? AND key = ? ORDER BY id DESC";
    let Some(mut known) = tx.first(same, (memory.scope.to_string(), &memory.key), read)? else {
        marks::set(tx, NEWS, &true)?;
        return insert(tx, memory).map(|memory| (memory, true));
    };
    // Outside text must not be able to touch what is in use, not even by repeating it.
    if memory.status == Status::Active || known.status == Status::Proposed {
        known.absorb(&memory);
        if memory.status == Status::Active && known.status != Status::Active {
            (known.status, known.reason, known.text) = (Status::Active, None, memory.text);
            marks::set(tx, NEWS, &true)?;
        }
        save(tx, &known)?;
    }
    Ok((known, false))
}

pub(super) fn insert(tx: Tx<'_>, memory: Memory) -> Result<Memory> {
    tx.run("INSERT INTO memories VALUES (NULL, ?, ?, ?)", (memory.scope.to_string(), &memory.key, &memory))?;
    Ok(Memory { id: MemoryId(tx.last_insert_rowid()), ..memory })
}

pub(super) fn save(tx: Tx<'_>, memory: &Memory) -> Result<()> {
    tx.run("UPDATE memories SET memory = ? WHERE id = ?", (memory, memory.id)).map(drop)
}

pub(super) fn delete(tx: Tx<'_>, id: MemoryId) -> Result<()> {
    tx.run("DELETE FROM memories WHERE id = ?", [id]).map(drop)
}

/// Puts a proposed or retired memory to use.
pub fn keep(tx: Tx<'_>, id: MemoryId, now: Timestamp) -> Result<Memory> {
    let memory = Memory { status: Status::Active, reason: None, confirmed: now, ..get(&tx, id)? };
    save(tx, &memory).map(|()| memory)
}

pub fn make_private(tx: Tx<'_>, id: MemoryId) -> Result<()> {
    find(&tx, id)?.map_or(Ok(()), |memory| save(tx, &memory.labelled(Sensitivity::Private, false)))
}

pub fn retire(tx: Tx<'_>, id: MemoryId, reason: &str) -> Result<Memory> {
    let mut memory = get(&tx, id)?;
    memory.retire(reason);
    save(tx, &memory).map(|()| memory)
}

/// Deletes memories with all that holds their words: what was merged into them, and what they were merged into.
/// The other parts of such a merge come back into use.
pub fn erase(tx: Tx<'_>, ids: &[MemoryId]) -> Result<Vec<Memory>> {
    let memories = all(&tx)?;
    let mut doomed: BTreeSet<MemoryId> = ids.iter().copied().collect();
    // A merge is younger than its parts, so one pass in each direction finds them all.
    for memory in memories.iter().rev() {
        if doomed.contains(&memory.id) {
            doomed.extend(&memory.merged_from);
        }
    }
    let mut freed: BTreeSet<MemoryId> = BTreeSet::new();
    for memory in &memories {
        if memory.merged_from.iter().any(|part| doomed.contains(part)) && doomed.insert(memory.id) {
            freed.extend(&memory.merged_from);
        }
    }
    let (erased, others): (Vec<Memory>, Vec<Memory>) = memories.into_iter().partition(|it| doomed.contains(&it.id));
    for memory in others.into_iter().filter(|memory| freed.contains(&memory.id)) {
        save(tx, &Memory { status: Status::Active, reason: None, ..memory })?;
    }
    erased.iter().try_for_each(|memory| delete(tx, memory.id))?;
    Ok(erased)
}

pub fn has_digested(db: &Connection, source: &[&str]) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM digested WHERE source = ?)", [text::short_hash(source)])
}

/// Records that a source has been learned from, and says whether that is the first time.
pub fn digest(tx: Tx<'_>, source: &[&str]) -> Result<bool> {
    Ok(tx.run("INSERT OR IGNORE INTO digested VALUES (?)", [text::short_hash(source)])? == 1)
}
