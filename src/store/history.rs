//! What happened to each finding.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Sql, Tx};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{ActionId, Finding, FindingId, sql_as_json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub finding: FindingId,
    pub at: Timestamp,
    pub actor: String,
    /// In the past tense, such as "snoozed".
    pub verb: String,
    pub note: Option<String>,
    /// None where the finding was made.
    pub changes: Option<Changes>,
}

/// Each changed field of a finding's serde form, before and after.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes(pub BTreeMap<String, (Value, Value)>);

sql_as_json!(Changes);

impl Changes {
    pub fn between(before: &Finding, after: &Finding) -> Result<Self> {
        let (before, after) = (fields(before)?, fields(after)?);
        let value = |fields: &Map<String, Value>, name: &str| fields.get(name).cloned().unwrap_or_default();
        let pairs =
            before.keys().chain(after.keys()).map(|name| (name.clone(), (value(&before, name), value(&after, name))));
        Ok(Self(pairs.filter(|(_, (before, after))| before != after).collect()))
    }

    /// The finding with each of these fields set to its later value.
    pub fn applied_to(&self, finding: &Finding) -> Result<Finding> {
        let mut fields = fields(finding)?;
        fields.extend(self.0.iter().map(|(name, (_, after))| (name.clone(), after.clone())));
        fields.retain(|_, value| !value.is_null());
        Ok(Finding { reminded_through: finding.reminded_through, ..serde_json::from_value(fields.into())? })
    }

    /// The changes that take these back, less those whose field has changed again since.
    pub fn reversed_on(&self, finding: &Finding) -> Result<Self> {
        let now = fields(finding)?;
        let stands = |name: &str, after: &Value| now.get(name).unwrap_or(&Value::Null) == after;
        // A status and its dates only make sense together.
        let status_stands = self.0.iter().all(|(name, (_, after))| !is_status(name) || stands(name, after))
            && now.get("status").is_some_and(|status| self.0.get("status").is_none_or(|(_, after)| after == status));
        let kept = self
            .0
            .iter()
            .filter(|(name, (_, after))| if is_status(name) { status_stands } else { stands(name, after) });
        Ok(Self(kept.map(|(name, (before, after))| (name.clone(), (after.clone(), before.clone()))).collect()))
    }
}

/// What a field was before and after each change to it.
pub fn past_values<'a>(history: &'a [Entry], field: &'a str) -> impl Iterator<Item = &'a Value> {
    let changes = history.iter().filter_map(move |entry| entry.changes.as_ref()?.0.get(field));
    changes.flat_map(|(before, after)| [before, after])
}

/// Whether a field is the status or one of its dates.
pub fn is_status(field: &str) -> bool {
    matches!(field, "status" | "closedAt" | "snoozedUntil")
}

fn fields(finding: &Finding) -> Result<Map<String, Value>> {
    match serde_json::to_value(finding)? {
        Value::Object(fields) => Ok(fields),
        _ => unreachable!("a finding is a struct"),
    }
}

const SELECT: &str = "SELECT finding, at, actor, verb, note, changes FROM history";

fn read(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        finding: row.get(0)?,
        at: row.get(1)?,
        actor: row.get(2)?,
        verb: row.get(3)?,
        note: row.get(4)?,
        changes: row.get(5)?,
    })
}

/// Oldest first.
pub fn of(db: &Connection, finding: FindingId) -> Result<Vec<Entry>> {
    db.all(&format!("{SELECT} WHERE finding = ? ORDER BY id"), [finding], read)
}

pub fn last_change_of_status(db: &Connection, finding: FindingId) -> Result<Option<Entry>> {
    let sql = format!("{SELECT} WHERE finding = ? AND changes -> 'status' IS NOT NULL ORDER BY id DESC");
    db.first(&sql, [finding], read)
}

/// Each change of a finding's tags or domain, which decide whether it is private. Oldest first.
pub fn relabelled(db: &Connection) -> Result<Vec<(FindingId, Timestamp)>> {
    let sql = "SELECT finding, at FROM history WHERE coalesce(changes -> 'tags', changes -> 'domain') IS NOT NULL \
        ORDER BY id";
    db.all(sql, [], |row| row.try_into())
}

pub fn earlier_titles(db: &Connection, finding: FindingId) -> Result<Vec<String>> {
    let sql = "SELECT changes ->> '$.title[0]' AS title FROM history WHERE finding = ? AND title IS NOT NULL";
    db.all(sql, [finding], |row| row.get(0))
}

/// The entries of an action that has not been undone, newest first.
pub fn of_action(db: &Connection, action: ActionId) -> Result<Vec<Entry>> {
    db.all(&format!("{SELECT} WHERE action = ? ORDER BY id DESC"), [action], read)
}

pub fn last_action(db: &Connection) -> Result<Option<ActionId>> {
    db.value("SELECT max(action) FROM history WHERE action IS NOT NULL", [])
}

pub fn last_action_on(db: &Connection, finding: FindingId) -> Result<Option<ActionId>> {
    db.value("SELECT max(action) FROM history WHERE finding = ?", [finding])
}

pub(super) fn next_action(tx: Tx<'_>) -> Result<ActionId> {
    tx.value("SELECT coalesce(max(id), 0) + 1 FROM history", [])
}

/// Makes an earlier action part of a later one, so that they are undone together.
pub fn join(tx: Tx<'_>, earlier: ActionId, later: ActionId) -> Result<()> {
    tx.run("UPDATE history SET action = ? WHERE action = ?", [later, earlier]).map(drop)
}

/// Takes an action off the undo stack. Its entries stay.
pub fn retire(tx: Tx<'_>, action: ActionId) -> Result<()> {
    tx.run("UPDATE history SET action = NULL WHERE action = ?", [action]).map(drop)
}

pub fn append(tx: Tx<'_>, entry: &Entry, action: Option<ActionId>) -> Result<()> {
    let values = params![entry.finding, entry.at, entry.actor, entry.verb, entry.note, entry.changes, action];
    tx.run("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
}
