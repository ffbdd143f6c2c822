//! Installing a project's dependencies by hand, to see whether its checks work in the sandbox.

use serde::Serialize;

use super::App;
use crate::agent::{Event, Network, Observer};
use crate::egress;
use crate::error::Result;
use crate::files::Lock;
use crate::model::{Actor, Axis, Sensitivity};
use crate::pipeline::Project;
use crate::pipeline::projects::setup::{self, Setup};
use crate::process::git::{Repository, Worktree, remove_folder};
use crate::process::{End, sandbox};

#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub check: String,
    pub passed: bool,
    pub output: String,
}

/// Does the set-up if it is due, then runs each check on the base branch as a run would.
pub fn rehearse(
    app: &App,
    actor: &Actor,
    project: &Project,
    fresh: bool,
    observer: &mut dyn Observer,
) -> Result<Vec<Trial>> {
    actor.require_owner("set a project up")?;
    sandbox::probe()?;
    let (repository, agents) = (&Repository::open(&project.path)?, &app.agents()?);
    let (setup, base) =
        (Setup { home: &app.home, config: &app.config, agents, project, repository }, project.base(repository)?);
    if !project.setup.is_empty() && (fresh || !setup.is_done(&base)?) {
        egress::check(&app.config, Axis::RunNetwork, Sensitivity::Ordinary)
            .map_err(|error| error.at("The set-up downloads"))?;
    }
    if fresh {
        setup::forget(&app.home, project)?;
    }
    let _one_at_a_time = Lock::wait_for(&app.home.lock("rehearsal"))?;
    let folder = app.home.cache().join("rehearsal");
    remove_folder(&folder)?;
    let worktree = Worktree::prepare(repository, &folder, &project.branch, &base, &repository.tree_of(&base)?)?;
    let tried = setup.provide(&worktree, &base, observer).and_then(|()| {
        let workspace = project.workspace(&worktree);
        let network = Network::for_local_work(project.network, &app.config, Sensitivity::Ordinary);
        let trial = |check: &String| {
            observer.event(&Event::Note(format!("Check: {check}")));
            let program = project.check(check, app.config.pipeline.check_seconds.get(), network, "check");
            let ran = agents.run_program(&workspace, &program, observer)?;
            Ok(Trial { check: check.clone(), passed: ran.end == End::Success, output: ran.output })
        };
        project.checks.iter().map(trial).collect()
    });
    remove_folder(&folder)?;
    tried
}
