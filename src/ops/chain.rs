//! Tracing a run from where its finding came from to what it cost.

use super::App;
use crate::approvals::{self, Decision};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::llm::spend;
use crate::model::{Finding, RunId};
use crate::pipeline::Run;
use crate::pipeline::events::{Event, Kind};
use crate::store::{findings, history};

#[derive(Debug)]
pub struct Chain {
    pub sources: Vec<Source>,
    /// Oldest first, with those that they replaced.
    pub approvals: Vec<Decision>,
    pub run: Run,
    /// Its log, without each call of a tool.
    pub steps: Vec<Event>,
    pub spending: Vec<spend::Line>,
}

/// A finding, with who brought it and when.
#[derive(Debug)]
pub struct Source {
    pub finding: Finding,
    pub actor: String,
    pub at: Timestamp,
}

pub fn of(app: &App, id: RunId) -> Result<Chain> {
    let run = super::runs::get(app, id)?;
    let source = |id| {
        let (finding, first) = (findings::get(&app.store, id)?, history::of(&app.store, id)?.into_iter().next());
        Ok(Source { at: finding.surfaced_at, actor: first.map(|entry| entry.actor).unwrap_or_default(), finding })
    };
    Ok(Chain {
        sources: run.findings().into_iter().map(source).collect::<Result<_>>()?,
        approvals: approvals::of_run(&app.store, id)?,
        steps: super::runs::log(app, id)?.into_iter().filter(|event| event.kind != Kind::Agent).collect(),
        spending: spend::lines_of_run(&app.store, &run.budget().key)?,
        run,
    })
}
