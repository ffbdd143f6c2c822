//! Saved conversations with the assistant. What is in one is the business of `ops`.

use std::collections::BTreeSet;

use rusqlite::{Connection, Row};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Basis, MemoryId};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{ConversationId, Sensitivity, sql_as_json};
use crate::store::{Sql, Tx};

/// What a list shows of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Heading {
    pub id: ConversationId,
    /// How it began.
    pub title: String,
    pub project: Option<String>,
    pub team: Option<String>,
    /// The highest label of anything in it.
    pub sensitivity: Sensitivity,
    #[serde(default)]
    pub basis: Basis,
    /// The memories that it has ever been given.
    #[serde(default)]
    pub given: BTreeSet<MemoryId>,
    #[serde(default)]
    pub begun: Timestamp,
    pub updated: Timestamp,
}

sql_as_json!(Heading);

fn read(row: &Row) -> rusqlite::Result<Heading> {
    Ok(Heading { id: row.get(0)?, ..row.get(1)? })
}

/// Gives a new conversation its number.
pub fn save(tx: Tx<'_>, heading: &mut Heading, state: &impl Serialize) -> Result<()> {
    let (state, at) = (serde_json::to_string(state)?, heading.updated);
    if heading.id == ConversationId::default() {
        tx.run("INSERT INTO conversations VALUES (NULL, ?, ?, ?)", (at, &*heading, state))?;
        heading.id = ConversationId(tx.last_insert_rowid());
        return Ok(());
    }
    let sql = "UPDATE conversations SET updated_at = ?, heading = ?, state = ? WHERE id = ?";
    // One that was erased meanwhile must not come back.
    if tx.run(sql, (at, &*heading, state, heading.id))? == 0 { Err(missing(heading.id)) } else { Ok(()) }
}

pub fn get<T: DeserializeOwned>(db: &Connection, id: ConversationId) -> Result<(Heading, T)> {
    let sql = "SELECT id, heading, state FROM conversations WHERE id = ?";
    let (heading, state) = db.first(sql, [id], |row| Ok((read(row)?, row.get::<_, String>(2)?)))?.ok_or(missing(id))?;
    Ok((heading, serde_json::from_str(&state)?))
}

pub fn exists(db: &Connection, id: ConversationId) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM conversations WHERE id = ?)", [id])
}

pub fn missing(id: ConversationId) -> Error {
    Error::not_found(format!("There is no conversation {id}, or it has been erased."))
        .hint("`lodge chat --list` shows the saved ones.")
}

/// The latest first.
pub fn list(db: &Connection) -> Result<Vec<Heading>> {
    db.all("SELECT id, heading FROM conversations ORDER BY updated_at DESC, id DESC", [], read)
}

/// Those that hold these very words.
pub fn quoting(db: &Connection, words: &str) -> Result<Vec<ConversationId>> {
    let quoted = serde_json::to_string(words)?;
    db.all("SELECT id FROM conversations WHERE instr(state, ?)", [&quoted[1..quoted.len() - 1]], |row| row.get(0))
}

/// Records which conversation the answer with this key is part of.
pub fn link(tx: Tx<'_>, answer: i64, id: ConversationId) -> Result<()> {
    tx.run("REPLACE INTO answers SELECT ?, id FROM conversations WHERE id = ?", (answer, id)).map(drop)
}

pub fn behind(db: &Connection, answer: i64) -> Result<Option<ConversationId>> {
    db.first("SELECT conversation FROM answers WHERE key = ?", [answer], |row| row.get(0))
}

/// Says whether there was one.
pub fn delete(tx: Tx<'_>, id: ConversationId) -> Result<bool> {
    Ok(tx.run("DELETE FROM conversations WHERE id = ?", [id])? > 0)
}
