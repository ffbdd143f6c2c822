//! The record of what left the machine and what was stopped. It never holds content or secrets.

use rusqlite::{Connection, params};

use super::Passage;
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::Axis;
use crate::store::{Sql, Tx};

#[derive(Clone, Debug)]
pub struct Entry {
    pub at: Timestamp,
    pub axis: Axis,
    pub host: String,
    pub purpose: String,
    pub bytes: usize,
    pub allowed: bool,
}

pub(super) fn record(tx: Tx<'_>, passage: Passage<'_>, allowed: bool, now: Timestamp) -> Result<()> {
    let values = params![now.whole_seconds(), passage.axis, passage.host, passage.purpose, passage.bytes, allowed];
    tx.run("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).map(drop)
}

/// The latest entries, oldest first.
pub fn latest(db: &Connection, axis: Option<Axis>, limit: Option<u32>) -> Result<Vec<Entry>> {
    let sql = "SELECT at, axis, host, purpose, bytes, allowed FROM ledger WHERE ?1 IS NULL OR axis = ?1 \
        ORDER BY id DESC LIMIT coalesce(?2, -1)";
    let mut entries = db.all(sql, (axis, limit), |row| {
        Ok(Entry {
            at: row.get(0)?,
            axis: row.get(1)?,
            host: row.get(2)?,
            purpose: row.get(3)?,
            bytes: row.get(4)?,
            allowed: row.get(5)?,
        })
    })?;
    entries.reverse();
    Ok(entries)
}
