//! An incident as it is stored.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::timeline::{self, Kind};
use super::{Instruction, Setback, Work};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Actor, ApprovalId, FindingId, Probe, Severity, sql_as_json};
use crate::store::{Sql, Tx};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    #[default]
    Investigating,
    Remediating,
    /// Something was changed, and no check has ended the incident yet.
    Monitoring,
    Resolved,
    Aborted,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub id: FindingId,
    pub status: Status,
    pub severity: Severity,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Where its commands run.
    pub folder: PathBuf,
    pub project: Option<String>,
    /// What has to pass for it to end.
    pub check: Option<Probe>,
    /// Oldest first. A change's number is its place here, from 1.
    pub changes: Vec<Change>,
    /// The latest approval that was asked for. No earlier one is pending.
    pub asked: Option<ApprovalId>,
    pub work: Option<Work>,
    /// Why the last work did not come to its end.
    pub setback: Option<Setback>,
    pub postmortem: Option<PathBuf>,
}

sql_as_json!(Incident);

/// A risky step, recorded before it began.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub title: String,
    /// Empty if it cannot be undone.
    pub inverse: Vec<Instruction>,
    pub variables: BTreeMap<String, String>,
    /// All of the step is known to have taken effect.
    pub is_complete: bool,
    /// It comes from a backup, which knows nothing of a later rollback.
    #[serde(default)]
    pub is_restored: bool,
    /// How much of the inverse has been carried out.
    pub undone: usize,
}

impl Change {
    pub fn is_undone(&self) -> bool {
        self.undone > 0 && self.undone >= self.inverse.len()
    }

    pub fn state(&self) -> &'static str {
        match self {
            _ if self.is_undone() => "rolled back",
            Self { undone: 1.., .. } => "partly rolled back",
            Self { is_complete: true, is_restored: false, .. } => "in place",
            _ => "perhaps in place",
        }
    }
}

impl Incident {
    pub fn is_open(&self) -> bool {
        self.ended_at.is_none()
    }

    /// Moves it on, unless it has ended.
    pub fn set_status(&mut self, status: Status) {
        if self.is_open() {
            self.status = status;
        }
    }

    /// The texts of its changes, and of the work that waits for an answer.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let waiting = self.setback.iter_mut().filter_map(|setback| setback.unanswered.as_mut());
        let lines = waiting.flat_map(|work| &mut work.operation.lines).map(|line| line.instruction.text_mut());
        let changes = self
            .changes
            .iter_mut()
            .flat_map(|Change { title, inverse, .. }| inverse.iter_mut().map(Instruction::text_mut).chain([title]));
        changes.chain(lines)
    }

    pub fn save(&self, tx: Tx<'_>) -> Result<()> {
        tx.run("REPLACE INTO incidents VALUES (?, ?, ?, ?)", (self.id, self.is_open(), self.work.is_some(), self))
            .map(drop)
    }
}

pub fn find(db: &Connection, id: FindingId) -> Result<Option<Incident>> {
    db.first("SELECT incident FROM incidents WHERE finding = ?", [id], |row| row.get(0))
}

pub fn is_open(db: &Connection, id: FindingId) -> Result<bool> {
    Ok(find(db, id)?.is_some_and(|incident| incident.is_open()))
}

/// The open ones first, and then the newest.
pub fn latest(db: &Connection, limit: u32) -> Result<Vec<Incident>> {
    db.all("SELECT incident FROM incidents ORDER BY is_open DESC, finding DESC LIMIT ?", [limit], |row| row.get(0))
}

pub fn open(db: &Connection) -> Result<Vec<Incident>> {
    db.all("SELECT incident FROM incidents WHERE is_open", [], |row| row.get(0))
}

/// The latest postmortem of each incident that has one.
pub fn postmortems(db: &Connection) -> Result<Vec<(FindingId, PathBuf)>> {
    let sql = "SELECT finding, incident ->> 'postmortem' AS path FROM incidents WHERE path IS NOT NULL";
    db.all(sql, [], |row| Ok((row.get(0)?, row.get::<_, String>(1)?.into())))
}

pub fn with_work(db: &Connection) -> Result<Vec<FindingId>> {
    db.all("SELECT finding FROM incidents WHERE has_work", [], |row| row.get(0))
}

/// Drops the approved work in a restored store, which may have been done since, and puts its changes in doubt.
pub fn hold_all(tx: Tx<'_>, now: Timestamp) -> Result<()> {
    const WHY: &str = "A restore stopped the approved commands. They may have run since the backup was made.";
    for mut incident in latest(&tx, u32::MAX)? {
        if incident.work.is_some() || incident.setback.as_ref().is_some_and(Setback::is_question) {
            let entry = timeline::append(tx, incident.id, timeline::Entry::new(Kind::Failure, &Actor::Cli, WHY, now))?;
            (incident.work, incident.setback) = (None, Some(Setback { entry, unanswered: None }));
        }
        incident.changes.iter_mut().for_each(|change| change.is_restored = true);
        incident.save(tx)?;
    }
    Ok(())
}
