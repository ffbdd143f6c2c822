//! Ending the work on findings that have been closed.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::App;
use super::approvals::Action;
use super::books::Books;
use crate::approvals;
use crate::error::Result;
use crate::model::{Actor, Finding, FindingId};
use crate::pipeline::{Phase, Reason, Run, Status, events, runs};
use crate::store::{Journal, findings, history};

/// What a finding's history calls it.
const VERB: &str = "work ended";

/// The closed findings that still have an unfinished run or an undecided approval.
fn overtaken(db: &Connection) -> Result<Vec<Finding>> {
    let held: BTreeSet<FindingId> = runs::findings(db)?.into_iter().chain(approvals::findings(db)?).collect();
    let found = held.into_iter().filter_map(|id| findings::find(db, id).transpose());
    let found = found.collect::<Result<Vec<_>>>()?;
    Ok(found.into_iter().filter(|finding| finding.status.is_closed()).collect())
}

/// [`Books::follow_closures`], with no write where there is nothing to do.
pub(super) fn follow(app: &App) -> Result<usize> {
    super::fleets::follow_closures(app)?;
    if overtaken(&app.store)?.is_empty() { Ok(0) } else { Books::write(app, |books| books.follow_closures()) }
}

impl Books<'_> {
    /// Stops the runs of closed findings and retires their approvals. Returns for how many findings.
    pub fn follow_closures(&self) -> Result<usize> {
        let (actor, now) = (Actor::Job("approvals".into()), self.moment.now);
        let mut count = 0;
        for finding in overtaken(&self.tx)? {
            let mut said = Vec::new();
            for mut run in runs::of_finding(&self.tx, finding.id)? {
                let is_landing = run.status.is_active() && run.state.phase == Phase::Landing;
                if run.is_unfinished() && !is_landing {
                    said.push(self.stop_for(&finding, &mut run)?);
                }
            }
            for mut approval in approvals::undecided::<Action>(&self.tx, Some(finding.id))? {
                approval.decide(self.tx, approvals::Status::Outdated, &actor, now)?;
                said.push(format!("Approval {} is withdrawn.", approval.id));
            }
            if !said.is_empty() {
                let journal = Journal::new(self.tx, self.config, &actor, self.moment);
                journal.save(&finding, finding.clone(), VERB, Some(&said.join(" ")))?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// Stops a run because its finding is closed, and says so.
    fn stop_for(&self, finding: &Finding, run: &mut Run) -> Result<String> {
        let kept = if run.state.change.is_some() { " Its branch is kept." } else { "" };
        let why = format!("#{} was closed as {}.{kept}", finding.id, finding.status);
        events::record(self.tx, run.id, &format!("Run {} stopped. {why}", run.id), self.moment.now)?;
        (run.status, run.state.reason) = (Status::Stopped, Some(Reason::new(why)));
        self.save(run)?;
        Ok(format!("Run {} is stopped.{kept}", run.id))
    }
}

/// What ended when a finding was closed, and its subtasks with it, in words that any surface may show.
pub fn ended_with(app: &App, finding: &Finding) -> Result<Vec<String>> {
    if !finding.status.is_closed() {
        return Ok(Vec::new());
    }
    let last = history::of(&app.store, finding.id)?.pop();
    let mut said = Vec::from_iter(last.filter(|entry| entry.verb == VERB).and_then(|entry| entry.note));
    for subtask in findings::subtasks(&app.store, finding.id)? {
        if subtask.closed_at == finding.closed_at {
            said.extend(ended_with(app, &subtask)?);
        }
    }
    Ok(said)
}
