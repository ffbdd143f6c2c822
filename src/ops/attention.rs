//! All that cannot go on without the owner.

use super::approvals::{self, Approval};
use super::status::Undelivered;
use super::{App, incidents, outbox, runs};
use crate::error::Result;
use crate::model::{Finding, FindingId, RunId, Status};
use crate::pipeline::Run;
use crate::store::{Sql, findings};

pub struct Attention {
    pub approvals: Vec<Approval>,
    /// The runs that have open questions.
    pub asking: Vec<Run>,
    /// Each is the last run of a finding that is open again.
    pub failed_runs: Vec<Run>,
    /// The open incidents whose commands have stopped short.
    pub stalled: Vec<FindingId>,
    /// Lodge's open findings about itself.
    pub troubles: Vec<Finding>,
    /// How many messages Telegram will never accept.
    pub set_aside: usize,
}

impl Attention {
    pub fn count(&self) -> usize {
        let work = self.asking.len() + self.failed_runs.len() + self.stalled.len();
        self.approvals.len() + work + self.troubles.len() + usize::from(self.set_aside > 0)
    }
}

pub fn get(app: &App) -> Result<Attention> {
    const FAILED: &str = "SELECT runs.id FROM runs CROSS JOIN findings ON findings.id = finding \
        WHERE runs.status = 'failed' AND closed_at IS NULL AND hidden_until <= ? \
        AND runs.id = (SELECT max(id) FROM runs AS later WHERE later.finding = runs.finding) \
        AND finding NOT IN (SELECT finding FROM approvals WHERE status = 'pending' AND finding IS NOT NULL) \
        ORDER BY runs.id DESC LIMIT 20";
    const TROUBLES: &str = "WHERE id IN (SELECT CAST(value AS INTEGER) FROM marks WHERE name GLOB 'trouble:*')";
    app.store.read(|db| {
        let mut troubles = findings::select(db, TROUBLES, [])?;
        troubles.retain(|finding| matches!(finding.status_at(app.moment()), Status::Open | Status::InProgress));
        let load = |ids: Vec<RunId>| ids.into_iter().map(|id| runs::get(app, id)).collect::<Result<Vec<_>>>();
        let mut asking =
            load(db.all("SELECT id FROM runs WHERE status = 'waiting' ORDER BY id", [], |row| row.get(0))?)?;
        asking.retain(|run| run.state.open_questions().next().is_some());
        let incidents = incidents::open(app)?.into_iter().map(|(incident, _)| incident);
        let stalled = incidents.filter(|incident| incident.setback.is_some() && incident.work.is_none());
        let has_bot = app.config.telegram.bot_token.is_some();
        Ok(Attention {
            approvals: approvals::pending(app)?,
            asking,
            failed_runs: load(db.all(FAILED, [app.now()], |row| row.get(0))?)?,
            stalled: stalled.map(|incident| incident.id).collect(),
            troubles,
            set_aside: if has_bot { Undelivered::among(&outbox::list(app)?).set_aside } else { 0 },
        })
    })
}
