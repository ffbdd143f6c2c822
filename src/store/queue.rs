//! The errands that wait to be run. In each lane, one worker at a time holds its lock and takes them in order.

use rusqlite::Connection;

use super::{Sql, Tx};
use crate::error::Result;
use crate::model::{Errand, Lane};

#[derive(Clone, Debug)]
pub struct Queued {
    id: i64,
    /// Whom to answer.
    pub chat: i64,
    pub errand: Errand,
    /// How often it was begun and cut short.
    pub attempts: u32,
}

/// Queues an errand, unless the very same one is waiting, as after a double tap.
pub fn push(tx: Tx<'_>, chat: i64, errand: &Errand) -> Result<()> {
    let sql = "INSERT INTO errands SELECT NULL, ?1, ?2, 0 WHERE NOT EXISTS (SELECT 1 FROM errands WHERE chat = ?1 AND errand = ?2)";
    tx.run(sql, (chat, errand)).map(drop)
}

pub fn first(db: &Connection, lane: Lane) -> Result<Option<Queued>> {
    let mut query = db.prepare_cached("SELECT id, chat, errand, attempts FROM errands ORDER BY id")?;
    let mut all = query.query_map([], |row| {
        let (id, chat, errand, attempts) = row.try_into()?;
        Ok(Queued { id, chat, errand, attempts })
    })?;
    Ok(all.find(|own| own.as_ref().ok().is_none_or(|own| own.errand.lane() == lane)).transpose()?)
}

pub fn begin(tx: Tx<'_>, queued: &Queued) -> Result<()> {
    tx.run("UPDATE errands SET attempts = attempts + 1 WHERE id = ?", [queued.id]).map(drop)
}

pub fn finish(tx: Tx<'_>, queued: &Queued) -> Result<()> {
    tx.run("DELETE FROM errands WHERE id = ?", [queued.id]).map(drop)
}

/// Empties the queue, so that a restore repeats nothing.
pub fn clear(tx: Tx<'_>) -> Result<usize> {
    tx.run("DELETE FROM errands", [])
}
