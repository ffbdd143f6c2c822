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
    /// An axis, or `local-model` for a model elsewhere on the user's own network.
    pub axis: String,
    pub host: String,
    pub purpose: String,
    pub bytes: usize,
    pub allowed: bool,
}

pub(super) fn record(tx: Tx<'_>, passage: Passage<'_>, allowed: bool, at: Timestamp) -> Result<()> {
    let Passage { axis, host, purpose, bytes, .. } = passage;
    append(tx, &Entry { at, axis: axis.to_string(), host: host.into(), purpose: purpose.into(), bytes, allowed })
        .map(drop)
}

pub(super) fn append(tx: Tx<'_>, entry: &Entry) -> Result<i64> {
    let values = params![entry.at.whole_seconds(), entry.axis, entry.host, entry.purpose, entry.bytes, entry.allowed];
    tx.value("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id", values)
}

/// For a request that was let through, and whose host then turned out to have a private address.
pub(super) fn mark_refused(tx: Tx<'_>, entry: i64) -> Result<()> {
    tx.run("UPDATE ledger SET allowed = 0 WHERE id = ?", [entry]).map(drop)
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
