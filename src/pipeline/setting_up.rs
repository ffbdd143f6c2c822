//! Giving a run's worktree its project's dependencies.

use super::calls::{Leash, Log};
use super::projects::setup::{self, Setup};
use super::{Run, Steps, events};
use crate::agent::{Event, Observer};
use crate::config::Config;
use crate::error::Result;
use crate::process::git::Worktree;
use crate::store::Store;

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
    /// What to add to the reason why a run gave up.
    pub(super) fn lack_of_set_up(&self, run: &Run) -> &'static str {
        match setup::is_missing(self.home, &run.plan.project) {
            true => " Its dependencies are not installed, which needs `lodge egress allow run-network`.",
            false => "",
        }
    }

    pub(super) fn set_up(&self, run: &Run, worktree: &Worktree<'_>) -> Result<()> {
        let project = &run.plan.project;
        if project.setup.is_empty() {
            return Ok(());
        }
        let config = &Config::load(self.home)?;
        let setup = Setup { home: self.home, config, agents: self.agents, project, repository: self.repository };
        setup.provide(worktree, &run.state.base, &mut Report { store: self.store, run, log: None })
    }
}
