//! What was seen, thought and done in an incident. Entries are only ever added.

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Actor, FindingId, sql_as_json};
use crate::store::{Sql, Tx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Opened,
    Observation,
    Hypothesis,
    Action,
    Cause,
    FollowUp,
    Approval,
    /// A change's inverse, recorded before the change.
    Inverse,
    Check,
    Rollback,
    Failure,
    Resolved,
    /// Ended without a passing check.
    Overridden,
    Aborted,
}

/// The kinds of entry that can be written by hand.
#[derive(Clone, Copy, Debug, Default, Deserialize, schemars::JsonSchema, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Remark {
    #[default]
    Observation,
    Hypothesis,
    Action,
    Cause,
    FollowUp,
}

impl From<Remark> for Kind {
    fn from(remark: Remark) -> Self {
        match remark {
            Remark::Observation => Self::Observation,
            Remark::Hypothesis => Self::Hypothesis,
            Remark::Action => Self::Action,
            Remark::Cause => Self::Cause,
            Remark::FollowUp => Self::FollowUp,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// From 1, within its incident.
    pub number: usize,
    pub at: Timestamp,
    pub kind: Kind,
    pub by: String,
    pub text: String,
    /// What a command printed.
    pub output: String,
}

sql_as_json!(Entry);

impl Entry {
    pub fn new(kind: Kind, by: &Actor, text: impl Into<String>, at: Timestamp) -> Self {
        Self { number: 0, at: at.whole_seconds(), kind, by: by.to_string(), text: text.into(), output: String::new() }
    }
}

/// Gives the entry's number.
pub fn append(tx: Tx<'_>, incident: FindingId, entry: Entry) -> Result<usize> {
    let number = tx.value("SELECT coalesce(max(number), 0) + 1 FROM incident_entries WHERE finding = ?", [incident])?;
    tx.run("INSERT INTO incident_entries VALUES (?, ?, ?)", (incident, number, Entry { number, ..entry }))?;
    Ok(number)
}

pub fn of(db: &Connection, incident: FindingId) -> Result<Vec<Entry>> {
    db.all("SELECT entry FROM incident_entries WHERE finding = ? ORDER BY number", [incident], |row| row.get(0))
}
