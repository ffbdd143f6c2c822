//! A run's log.

use rusqlite::{Connection, Row, params};
use serde::Serialize;
use strum::{Display, EnumString};

use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{RunId, id_type, sql_as_text};
use crate::store::{Sql, Tx};

id_type!(EventId);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Note,
    /// What a role said, or a tool that it used.
    Agent,
    /// A role's answer.
    Result,
    /// Why an attempt was turned down.
    Failure,
    /// The owner's words in turning work down.
    Feedback,
    /// The owner's words to the run.
    Told,
}

sql_as_text!(Kind);

#[derive(Clone, Debug)]
pub struct Event {
    pub id: EventId,
    pub at: Timestamp,
    pub kind: Kind,
    pub text: String,
    /// What a program has printed so far, an answer, a failure's detail or the owner's words.
    pub output: String,
}

pub fn record(tx: Tx<'_>, run: RunId, text: &str, now: Timestamp) -> Result<EventId> {
    add(tx, run, Kind::Note, text, "", now)
}

pub fn add(tx: Tx<'_>, run: RunId, kind: Kind, text: &str, output: &str, now: Timestamp) -> Result<EventId> {
    tx.run(
        "INSERT INTO run_events VALUES (NULL, ?, ?, ?, ?, ?)",
        params![run, now.whole_seconds(), kind, text, output],
    )?;
    Ok(EventId(tx.last_insert_rowid()))
}

pub(super) fn set_output(tx: Tx<'_>, event: EventId, output: &str) -> Result<()> {
    tx.run("UPDATE run_events SET output = ? WHERE id = ?", (output, event)).map(drop)
}

const SELECT: &str = "SELECT id, at, kind, text, output FROM run_events WHERE run = ?";

fn read(row: &Row) -> rusqlite::Result<Event> {
    Ok(Event { id: row.get(0)?, at: row.get(1)?, kind: row.get(2)?, text: row.get(3)?, output: row.get(4)? })
}

/// Oldest first.
pub fn of(db: &Connection, run: RunId) -> Result<Vec<Event>> {
    since(db, run, EventId::default())
}

/// From one event on, oldest first.
pub fn since(db: &Connection, run: RunId, first: EventId) -> Result<Vec<Event>> {
    db.all(&format!("{SELECT} AND id >= ? ORDER BY id"), (run, first), read)
}

/// The owner's words after one event, oldest first.
pub fn owners_words(db: &Connection, run: RunId, after: EventId) -> Result<Vec<Event>> {
    db.all(&format!("{SELECT} AND id > ? AND kind IN ('told', 'feedback') ORDER BY id"), (run, after), read)
}

impl Kind {
    /// Whether a run had to be told something.
    pub fn is_setback(self) -> bool {
        matches!(self, Self::Failure | Self::Feedback | Self::Told)
    }
}

/// The setbacks of all runs after one event, oldest first, each with its run.
pub fn setbacks_after(db: &Connection, (id, at): (EventId, Timestamp)) -> Result<Vec<(RunId, Event)>> {
    // After a restore or a purge, that number may be another event's.
    let is_there: bool = db.value("SELECT EXISTS (SELECT 1 FROM run_events WHERE id = ? AND at = ?)", (id, at))?;
    let sql = "SELECT id, at, kind, text, output, run FROM run_events \
        WHERE id > ? AND kind IN ('failure', 'feedback', 'told') ORDER BY id";
    db.all(sql, [if is_there { id } else { EventId::default() }], |row| Ok((row.get(5)?, read(row)?)))
}

/// Whether a run's log has an entry with this text.
pub(super) fn has(db: &Connection, run: RunId, text: &str) -> Result<bool> {
    db.value("SELECT EXISTS (SELECT 1 FROM run_events WHERE run = ? AND text = ?)", (run, text))
}
