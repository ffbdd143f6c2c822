//! What the assistant did in each of its last turns, for `undo`. How to take it back is the business of `ops`.

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::model::ConversationId;
use crate::store::{Sql, Tx};

/// A deed may hold the former text of files, so only this many are kept.
const KEPT: i64 = 100;

/// Stores a deed, in place of the one of that number, and gives its number.
pub fn save(tx: Tx<'_>, id: Option<i64>, conversation: ConversationId, deed: &impl Serialize) -> Result<i64> {
    tx.run("REPLACE INTO deeds VALUES (?, ?, ?)", (id, conversation, serde_json::to_string(deed)?))?;
    let id = tx.last_insert_rowid();
    tx.run("DELETE FROM deeds WHERE id <= ?", [id - KEPT]).map(|_| id)
}

/// The deed of this number, or the last one.
pub fn find<T: DeserializeOwned>(db: &Connection, id: Option<i64>) -> Result<Option<(i64, T)>> {
    let sql = "SELECT id, deed FROM deeds WHERE ?1 IS NULL OR id = ?1 ORDER BY id DESC LIMIT 1";
    let row: Option<(i64, String)> = db.first(sql, [id], |row| row.try_into())?;
    row.map(|(id, deed)| Ok((id, serde_json::from_str(&deed)?))).transpose()
}

/// Whether it is gone, though too recent to have made room for others.
pub fn is_undone(db: &Connection, id: i64) -> Result<bool> {
    let sql = "SELECT NOT EXISTS (SELECT 1 FROM deeds WHERE id = ?1)
        AND EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'deeds' AND seq < ?1 + ?2)";
    db.value(sql, [id, KEPT])
}

pub fn delete(tx: Tx<'_>, id: i64) -> Result<()> {
    tx.run("DELETE FROM deeds WHERE id = ?", [id]).map(drop)
}
