//! A run's log.

use rusqlite::{Connection, Row, params};

use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{RunId, id_type};
use crate::store::{Sql, Tx};

id_type!(EventId);

#[derive(Clone, Debug)]
pub struct Event {
    pub at: Timestamp,
    pub text: String,
    /// What a program printed, so far.
    pub output: String,
}

pub fn record(tx: Tx<'_>, run: RunId, text: &str, now: Timestamp) -> Result<EventId> {
    tx.run("INSERT INTO run_events VALUES (NULL, ?, ?, ?, '')", params![run, now.whole_seconds(), text])?;
    Ok(EventId(tx.last_insert_rowid()))
}

pub(super) fn set_output(tx: Tx<'_>, event: EventId, output: &str) -> Result<()> {
    tx.run("UPDATE run_events SET output = ? WHERE id = ?", (output, event)).map(drop)
}

/// Oldest first.
pub fn of(db: &Connection, run: RunId) -> Result<Vec<Event>> {
    let read = |row: &Row| Ok(Event { at: row.get(0)?, text: row.get(1)?, output: row.get(2)? });
    db.all("SELECT at, text, output FROM run_events WHERE run = ? ORDER BY id", [run], read)
}
