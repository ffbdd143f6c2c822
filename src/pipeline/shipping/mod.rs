//! Taking a run's checked commit through a pull request into a remote's branch.
//!
//! A [`Shipment`] names the stage that it is about to do. Each stage first looks at what is there already, so a worker
//! that was killed in one can simply be followed by another.

mod forge;
mod terms;
mod voyage;

use rusqlite::{Connection, params};
use serde::{Deserialize, Serialize};

pub use forge::token;
pub use terms::Terms;
pub use voyage::Voyage;

use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{ApprovalId, FindingId, RunId, sql_as_json};
use crate::store::{Sql, Tx};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shipment {
    pub approval: ApprovalId,
    pub finding: FindingId,
    pub terms: Terms,
    pub stage: Stage,
    /// When its stage began.
    pub since: Timestamp,
    pub pull: Option<Pull>,
    /// Why it halted, or what else the owner should know about its end.
    pub remark: String,
}

sql_as_json!(Shipment);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    Pushing,
    Opening,
    Waiting,
    Merging,
    /// The pull request is merged, and the local branch has yet to follow.
    Following,
    Merged,
    Halted,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pull {
    pub number: u64,
    pub url: String,
}

impl Shipment {
    pub fn is_under_way(&self) -> bool {
        !matches!(self.stage, Stage::Merged | Stage::Halted)
    }

    pub fn halted(self, why: impl Into<String>) -> Self {
        Self { stage: Stage::Halted, remark: why.into(), ..self }
    }

    /// How it stands. A private run is never shipped, so any surface may show this.
    pub fn report(&self) -> String {
        let Terms { run, repository, base, .. } = &self.terms;
        let stands = match self.stage {
            Stage::Pushing => format!("is being pushed to {repository}"),
            Stage::Opening => "is getting its pull request".into(),
            Stage::Waiting => "waits for its CI".into(),
            Stage::Merging | Stage::Following => format!("is being merged into {base} of {repository}"),
            Stage::Merged => format!("is merged into {base} of {repository}"),
            Stage::Halted => "was not shipped".into(),
        };
        let link = self.pull.as_ref().map(|pull| format!("\n{}", pull.url)).unwrap_or_default();
        format!("{}{link}", format!("Run {run} {stands}. {}", self.remark).trim_end())
    }

    pub fn save(&self, tx: Tx<'_>) -> Result<()> {
        let row = params![self.terms.run, self.finding, self, self.is_under_way()];
        tx.run("REPLACE INTO shipments VALUES (?, ?, ?, ?)", row).map(drop)
    }
}

/// A run's latest.
pub fn find(db: &Connection, run: RunId) -> Result<Option<Shipment>> {
    db.first("SELECT shipment FROM shipments WHERE run = ?", [run], |row| row.get(0))
}

pub fn under_way(db: &Connection) -> Result<Vec<Shipment>> {
    db.all("SELECT shipment FROM shipments WHERE under_way", [], |row| row.get(0))
}
