//! All that cannot go on without the owner.

use super::approvals::{self, Approval};
use super::status::Undelivered;
use super::{App, outbox, runs};
use crate::error::Result;
use crate::model::{Finding, Status};
use crate::pipeline::Run;
use crate::store::{Sql, findings};

pub struct Attention {
    pub approvals: Vec<Approval>,
    /// Each is the last run of a finding that is open again.
    pub failed_runs: Vec<Run>,
    /// Lodge's open findings about itself.
    pub troubles: Vec<Finding>,
    /// How many messages Telegram will never accept.
    pub set_aside: usize,
}

impl Attention {
    pub fn count(&self) -> usize {
        self.approvals.len() + self.failed_runs.len() + self.troubles.len() + usize::from(self.set_aside > 0)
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
        let failed = db.all(FAILED, [app.now()], |row| row.get(0))?;
        let has_bot = app.config.telegram.bot_token.is_some();
        Ok(Attention {
            approvals: approvals::pending(app)?,
            failed_runs: failed.into_iter().map(|id| runs::get(app, id)).collect::<Result<_>>()?,
            troubles,
            set_aside: if has_bot { Undelivered::among(&outbox::list(app)?).set_aside } else { 0 },
        })
    })
}
