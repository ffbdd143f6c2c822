//! Fleets: several ordinary runs under one approval, with a blackboard between them and a synthesis after them.
//!
//! As with a run, a pure function picks the next [`Step`], and each step is saved with its effects.

pub mod board;
pub mod manifest;
pub mod models;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

pub use manifest::{Child, Manifest, Tier};

use self::board::Note;
use super::{Plan, Status};
use crate::error::{Error, Result};
use crate::model::{FindingId, FleetId, RunId, Sensitivity, sql_as_json};
use crate::store::{Sql, Tx};

/// Everything that a fleet would do, as its approval shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    /// Stands for the fleet as a whole. Each child gets a finding of its own.
    pub finding: FindingId,
    pub manifest: Manifest,
    /// What the owner added in adjusting it.
    pub instructions: Vec<String>,
    /// One for each child.
    pub members: Vec<Member>,
    /// Those that the last fleet of its namespace left.
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    /// Or why it cannot start.
    pub plan: Result<Plan, String>,
    /// Its repository has yet to be made.
    pub is_new: bool,
    /// Of its task, whether or not it can start.
    pub sensitivity: Sensitivity,
    /// Those that its project gets, if the child is the one to register it.
    pub project_checks: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Fleet {
    pub id: FleetId,
    pub proposal: Proposal,
    pub progress: Progress,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub round: u32,
    /// One for each child.
    pub berths: Vec<Berth>,
    pub board: Vec<Note>,
    pub ending: Option<Ending>,
}

/// How far a child has come.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Berth {
    pub turn: Turn,
    /// Oldest first.
    pub runs: Vec<RunId>,
    /// The run that stands for it: its latest, unless that failed to improve on one that passed.
    pub best: Option<RunId>,
    /// How many notes the board had when its last run began.
    pub seen: usize,
    /// Why it could not start.
    pub fault: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Turn {
    /// It is to run in this round.
    #[default]
    Due,
    Working(RunId),
    Rested,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub stopped: bool,
    /// Empty if no model wrote one.
    pub synthesis: String,
    /// Of the synthesis.
    pub sensitivity: Sensitivity,
    /// Why there is none.
    pub remark: String,
}

sql_as_json!(Proposal, Progress);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Takes note of how this child's run ended.
    Collect(usize, RunId),
    Start(usize),
    /// Begins a round for these children.
    Round(Vec<usize>),
    Conclude,
}

impl Fleet {
    /// `status` gives None for a run that has been erased.
    pub fn next_step(&self, status: impl Fn(RunId) -> Option<Status>) -> Option<Step> {
        let (Progress { round, berths, board, ending }, manifest) = (&self.progress, &self.proposal.manifest);
        if ending.is_some() {
            return None;
        }
        let working = || berths.iter().enumerate().filter_map(|(at, berth)| Some((at, berth.working()?)));
        if let Some((at, run)) = working().find(|(_, run)| !status(*run).is_some_and(Status::is_under_way)) {
            return Some(Step::Collect(at, run));
        }
        let (due, busy) = (berths.iter().position(|berth| berth.turn == Turn::Due), working().count());
        if due.is_some() || busy > 0 {
            return due.filter(|_| busy < manifest.concurrency as usize).map(Step::Start);
        }
        let has_cause = |at: &usize| {
            let (berth, member) = (&berths[*at], &self.proposal.members[*at]);
            let label = member.sensitivity;
            let mut news =
                board.iter().skip(berth.seen).filter(|note| note.author != member.name && note.sensitivity <= label);
            match berth.best.and_then(&status) {
                Some(Status::Failed) => news.next().is_some(),
                Some(Status::Passed | Status::Merged) => news.any(|note| note.addresses(&member.name)),
                _ => false,
            }
        };
        let again: Vec<usize> = (0..berths.len()).filter(has_cause).collect();
        Some(if *round < manifest.rounds() && !again.is_empty() { Step::Round(again) } else { Step::Conclude })
    }

    pub fn status(&self) -> &'static str {
        self.progress.ending.as_ref().map_or("running", |ending| if ending.stopped { "stopped" } else { "finished" })
    }

    pub fn save(&self, tx: Tx<'_>) -> Result<()> {
        let row = params![self.progress.ending.is_none(), self.progress, self.id];
        tx.run("UPDATE fleets SET under_way = ?, progress = ? WHERE id = ?", row).map(drop)
    }
}

impl Berth {
    pub fn working(&self) -> Option<RunId> {
        if let Turn::Working(run) = self.turn { Some(run) } else { None }
    }
}

pub fn create(tx: Tx<'_>, proposal: &Proposal) -> Result<FleetId> {
    let berth = |member: &Member| match &member.plan {
        Ok(_) => Berth::default(),
        Err(fault) => Berth { turn: Turn::Rested, fault: Some(fault.clone()), ..Berth::default() },
    };
    let berths = proposal.members.iter().map(berth).collect();
    let progress = Progress { round: 1, berths, board: proposal.notes.clone(), ending: None };
    tx.run("INSERT INTO fleets VALUES (NULL, ?, 1, ?, ?)", params![proposal.finding, progress, proposal])?;
    Ok(FleetId(tx.last_insert_rowid()))
}

const SELECT: &str = "SELECT id, proposal, progress FROM fleets";

fn read(row: &Row) -> rusqlite::Result<Fleet> {
    Ok(Fleet { id: row.get(0)?, proposal: row.get(1)?, progress: row.get(2)? })
}

pub fn get(db: &Connection, id: FleetId) -> Result<Fleet> {
    db.first(&format!("{SELECT} WHERE id = ?"), [id], read)?
        .ok_or_else(|| Error::not_found(format!("There is no fleet {id}.")).hint("`lodge fleet list` shows them."))
}

pub fn of_finding(db: &Connection, finding: FindingId) -> Result<Option<Fleet>> {
    db.first(&format!("{SELECT} WHERE finding = ?"), [finding], read)
}

/// Newest first.
pub fn latest(db: &Connection, limit: u32) -> Result<Vec<Fleet>> {
    db.all(&format!("{SELECT} ORDER BY id DESC LIMIT ?"), [limit], read)
}

pub fn under_way(db: &Connection) -> Result<Vec<Fleet>> {
    db.all(&format!("{SELECT} WHERE under_way"), [], read)
}

/// Those under way whose finding is closed.
pub fn overtaken(db: &Connection) -> Result<Vec<FleetId>> {
    let sql =
        "SELECT id FROM fleets WHERE under_way AND (SELECT closed_at FROM findings WHERE id = finding) IS NOT NULL";
    db.all(sql, [], |row| row.get(0))
}

/// The children's latest notes on the board of the last fleet that ended in a namespace.
pub fn notes_in(db: &Connection, namespace: &str) -> Result<Vec<Note>> {
    const KEPT: usize = 40;
    let sql = "SELECT progress FROM fleets WHERE NOT under_way AND proposal ->> '$.manifest.blackboard.namespace' = ? \
        ORDER BY id DESC";
    let mut notes = db.first(sql, [namespace], |row| row.get::<_, Progress>(0))?.unwrap_or_default().board;
    notes.retain(|note| note.posted);
    Ok(notes.split_off(notes.len().saturating_sub(KEPT)))
}
