//! Lodge's own events: their ids, and its record of what it wrote where.

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::Span;
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{FindingId, sql_as_json, sql_as_text};
use crate::store::{Sql, Tx};

/// Google takes only the letters a to v and digits in an id, which this and hex keep to.
const PREFIX: &str = "lodge";
const TASK_DIGITS: usize = 16;
const NUMBER_DIGITS: usize = 4;

/// A stretch of work on one task, as a calendar gets it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    pub uid: String,
    pub span: Span,
    pub title: String,
    /// The title holds private words, which the owner has allowed in calendars.
    pub private: bool,
}

sql_as_json!(Block);

/// The id of a task's block. `task` is a short hash, so the id is the same in every plan and gives nothing away.
pub fn uid(task: &str, number: u16) -> String {
    format!("{PREFIX}{task}{number:04x}")
}

/// The task of a block's id.
pub fn task_of(uid: &str) -> Option<&str> {
    let digits = uid.strip_prefix(PREFIX).filter(|digits| digits.len() == TASK_DIGITS + NUMBER_DIGITS)?;
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| &digits[..TASK_DIGITS])
}

pub fn is_uid(uid: &str) -> bool {
    task_of(uid).is_some()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// It is about to be written, and may be there or not.
    Intended,
    Written,
    /// A plan has been written to another calendar in its place, so it is to be removed.
    Replaced,
    /// Its task is closed, and it stays as a record of the work. For a while, it is renamed if the task becomes private.
    Past,
    /// Lodge has removed it, or is done with it.
    Retired,
}

sql_as_text!(State);

#[derive(Clone, Debug)]
pub struct Record {
    pub block: Block,
    pub finding: Option<FindingId>,
    pub state: State,
}

fn select(db: &Connection, rest: &str, target: &str) -> Result<Vec<Record>> {
    db.all(&format!("SELECT block, task, state FROM calendar_blocks WHERE target = ? {rest}"), [target], |row| {
        let (block, finding, state) = row.try_into()?;
        Ok(Record { block, finding, state })
    })
}

pub fn all(db: &Connection, target: &str) -> Result<Vec<Record>> {
    select(db, "", target)
}

/// Those that Lodge may have to remove or rename: the replaced ones, and those of stored findings.
pub fn watched(db: &Connection, target: &str) -> Result<Vec<Record>> {
    select(db, "AND (state = 'replaced' OR task IS NOT NULL AND state != 'retired')", target)
}

/// Stops watching the past blocks that ended before this, so that their number stays small.
pub fn retire_past(tx: Tx<'_>, before: Timestamp) -> Result<()> {
    let sql = "UPDATE calendar_blocks SET state = 'retired', block = json_set(block, '$.title', '') \
        WHERE state = 'past' AND block ->> '$.span.end' < ?";
    tx.run(sql, [before]).map(drop)
}

/// Notes that a block in an earlier target, if that has it, is no longer wanted there.
pub fn replace(tx: Tx<'_>, earlier: &str, uid: &str) -> Result<()> {
    let sql = "UPDATE calendar_blocks SET state = 'replaced' WHERE target = ? AND uid = ? AND state = 'written'";
    tx.run(sql, [earlier, uid]).map(drop)
}

pub fn save(tx: Tx<'_>, target: &str, record: &Record) -> Result<()> {
    let Record { block, finding, state } = record;
    // A retired block's title is of no more use, and may be of a finding that was purged.
    let block = if *state == State::Retired { &Block { title: String::new(), ..block.clone() } } else { block };
    tx.run("REPLACE INTO calendar_blocks VALUES (?, ?, ?, ?, ?)", params![target, block.uid, finding, block, state])
        .map(drop)
}

/// Drops the record of a calendar that has started afresh.
pub fn forget_all(tx: Tx<'_>, target: &str) -> Result<()> {
    tx.run("DELETE FROM calendar_blocks WHERE target = ?", [target]).map(drop)
}

pub fn finding_of(db: &Connection, target: &str, uid: &str) -> Result<Option<FindingId>> {
    Ok(db
        .first("SELECT task FROM calendar_blocks WHERE target = ? AND uid = ?", [target, uid], |row| row.get(0))?
        .flatten())
}
