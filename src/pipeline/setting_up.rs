//! Giving a run's worktree its project's dependencies.

use super::calls::{Leash, Log};
use super::projects::setup::{self, Setup};
use super::{Reason, Run, Steps, events};
use crate::agent::{Event, Network, Observer};
use crate::config::Config;
use crate::error::Result;
use crate::process::git::Worktree;
use crate::store::Store;

const OFFLINE: &str = " The change edits a manifest, and the checks have no network to fetch a new dependency.";

/// Opens a part of the log only when there is something new to say, as most steps find all installed.
struct Report<'a> {
    store: &'a Store,
    run: &'a Run,
    log: Option<Log<'a>>,
}

impl Observer for Report<'_> {
    fn event(&mut self, event: &Event) {
        match (event, &mut self.log) {
            (_, Some(log)) => log.event(event),
            (Event::Note(note), None) if !events::has(self.store, self.run.id, note).unwrap_or(false) => {
                self.log = Log::open(self.store, self.run, note).ok();
            }
            _ => {}
        }
    }

    fn stopped(&mut self) -> bool {
        Leash(self.store, self.run).stopped()
    }
}

impl Steps<'_> {
    /// What to tell the builder of a failed check, if its work may need something that the checks cannot download.
    pub(super) fn offline_note(&self, run: &Run) -> Result<&'static str> {
        if matches!(run.plan.check_network, Network::Through(_)) {
            return Ok("");
        }
        let changes = self.repository.changes(&run.state.base, &run.state.tree)?;
        Ok(if changes.iter().any(|change| setup::is_manifest(&change.path)) { OFFLINE } else { "" })
    }

    /// What to add to the last reason of a run that gives up, if the dependencies may be the cause.
    pub(super) fn advice_on_dependencies(&self, run: &Run, last: &Reason) -> Result<String> {
        let (project, config) = (&run.plan.project, &Config::load(self.home)?);
        Ok(if !project.setup.is_empty() && !self.setup(run, config).is_done(&run.state.base)? {
            " Its dependencies are not installed, which needs `lodge egress allow run-network`.".into()
        } else if last.summary.ends_with(OFFLINE) {
            format!(
                " If it needs one, commit that to {} yourself, add the project again with run-network open, and start afresh with `lodge do {}`.",
                project.branch,
                run.finding()
            )
        } else {
            String::new()
        })
    }

    fn setup<'a>(&'a self, run: &'a Run, config: &'a Config) -> Setup<'a> {
        Setup { home: self.home, config, agents: self.agents, project: &run.plan.project, repository: self.repository }
    }

    pub(super) fn set_up(&self, run: &Run, worktree: &Worktree<'_>) -> Result<()> {
        if run.plan.project.setup.is_empty() {
            return Ok(());
        }
        let config = &Config::load(self.home)?;
        self.setup(run, config).provide(worktree, &run.state.base, &mut Report { store: self.store, run, log: None })
    }
}
