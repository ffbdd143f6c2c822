//! Doing a run's steps. Each starts from what the state names, so one that was cut short is simply done again.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::events::{self, EventId, Kind};
use super::{Change, Contract, Inspection, Phase, Reason, Ruling, Run, Spec, Status, Step, flow, shipping};
use crate::agent::{Agents, Role, Tool};
use crate::config::Home;
use crate::error::{Error, Result};
use crate::model::text::one_line;
use crate::model::{Finding, Sensitivity, words};
use crate::process::git::{self, Advance, Repository, Worktree};
use crate::process::sandbox;
use crate::store::Store;

/// More than a plan has sprints.
const MAX_SUBJECTS: usize = 100;

/// Where a step leaves its run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Reached(Phase),
    /// It goes on from this phase once the owner has answered its questions or approved at its checkpoint.
    Waits(Phase),
    /// It has come as far as the owner asked, and pauses.
    Held,
    /// Its plan is to be filed as subtasks.
    Subtasks,
    /// Its work is done, and there is nothing to merge.
    Done,
    /// The owner is to be asked about merging. The reason says why that is not the first time.
    Passed(Option<Reason>),
    Merged,
    Failed(Reason),
}

type Tools<'a> = Result<Vec<Box<dyn Tool + 'a>>>;

/// What a run needs of other features.
#[derive(Clone, Copy)]
pub struct Supplies<'a> {
    /// The extra tools of a role that works in this folder.
    pub tools: &'a dyn Fn(&Role, &Path) -> Tools<'a>,
    pub lessons: &'a dyn Fn(&Run) -> Result<Vec<String>>,
    /// The gate of this name. An error passes nothing.
    pub gate: &'a dyn Fn(&str, &Inspection<'_>) -> Result<Ruling>,
}

/// What steps work with.
pub struct Steps<'a> {
    pub(super) home: &'a Home,
    pub(super) store: &'a Store,
    pub(super) agents: &'a Agents,
    pub(super) supplies: Supplies<'a>,
    pub(super) repository: &'a Repository,
    /// Keyed findings, to be filed in the write that saves the step.
    pub noticed: RefCell<Vec<Finding>>,
    /// Pictures for the owner, to be sent in that write.
    pub pictures: RefCell<Vec<PathBuf>>,
}

impl<'a> Steps<'a> {
    pub fn new(
        home: &'a Home,
        store: &'a Store,
        agents: &'a Agents,
        repository: &'a Repository,
        supplies: Supplies<'a>,
    ) -> Self {
        Self { home, store, agents, supplies, repository, noticed: RefCell::default(), pictures: RefCell::default() }
    }

    /// Does a step, and notes in the run's state what came of it. Saving that is up to the caller.
    pub fn perform(&self, run: &mut Run, step: Step) -> Result<Outcome> {
        match step {
            Step::Prepare if run.state.change.is_some() => self.take_in_base(run),
            Step::Prepare => self.prepare(run),
            Step::Stage => self.do_stage(run),
            Step::Check if run.state.phase == Phase::Combined => self.check_again(run),
            Step::Check => self.check(run),
            Step::Advance => self.advance(run),
            Step::Ask => Ok(Outcome::Waits(run.state.phase.clone())),
            Step::GiveUp(last) => {
                let attempts = words::count(run.plan.workflow.attempts as usize, "attempt");
                let summary =
                    format!("Gave up after {attempts}. {}{}", last.summary, self.advice_on_dependencies(run, &last)?);
                Ok(Outcome::Failed(Reason { summary, ..last }))
            }
            Step::Publish(commit) => self.publish(run, commit),
            Step::Combine => self.combine(run),
            Step::Land => self.land(run),
            Step::Tidy => self.drop_branch(run),
        }
    }

    fn prepare(&self, run: &mut Run) -> Result<Outcome> {
        sandbox::probe()?;
        self.repository.require_recent_git()?;
        if run.state.spec.is_none() {
            run.state.spec = given_spec(run);
        }
        if let Some(start) = run.plan.options.start.clone() {
            (run.state.base, run.state.tree) = (start.base, start.tree);
        } else {
            run.state.base = self.base_tip(run)?;
            run.state.tree = self.repository.tree_of(&run.state.base)?;
        }
        run.state.base_tree.clone_from(&run.state.tree);
        self.log(run, &format!("Started from {} at {:.10}.", run.plan.project.branch, run.state.base))?;
        Ok(Outcome::Reached(Phase::Ready))
    }

    /// Commits the tree, which has passed the checks.
    pub(super) fn commit(&self, run: &mut Run) -> Result<Outcome> {
        if run.state.tree == head_tree(run) {
            return if run.state.change.is_some() { self.finish_sprint(run) } else { Ok(flow::next_sprint(run)) };
        }
        let commit = if self.takes_back(run)? {
            self.commit_whole(run)?
        } else {
            let subject = run.contract().map_or(&run.plan.task.title, |contract| &contract.title);
            self.repository.commit(&run.state.tree, &[head(run)], &commit_message(run, subject))?
        };
        Ok(Outcome::Reached(Phase::Checked(commit)))
    }

    /// Whether earlier commits hold what the owner has turned down, or a file that the diff no longer shows.
    fn takes_back(&self, run: &Run) -> Result<bool> {
        let Some(change) = &run.state.change else { return Ok(false) };
        // What has been pushed can only be built on.
        if shipping::find(self.store, run.id)?.is_some() {
            return Ok(false);
        }
        if run.state.follow_up.is_some() {
            return Ok(true);
        }
        let files = self.repository.changes(&run.state.base, &run.state.tree)?;
        let paths: BTreeSet<&String> = files.iter().map(|file| &file.path).collect();
        Ok(change.files.iter().any(|file| !paths.contains(&file.path)))
    }

    /// Makes one commit of all the run's work, so that its history holds no more than its diff.
    pub(super) fn commit_whole(&self, run: &Run) -> Result<String> {
        self.repository.commit(&run.state.tree, &[&run.state.base], &commit_message(run, &run.plan.task.title))
    }

    fn publish(&self, run: &mut Run, commit: String) -> Result<Outcome> {
        let weakened = self.weakened_tests(run)?;
        let (repository, state) = (self.repository, &mut run.state);
        let before = state.change.as_ref().map(|change| change.commit.as_str());
        if repository.advance(&state.branch, before, &commit)? != Advance::Done {
            // The name is taken, or the user is working on that branch.
            state.branch = format!("lodge-run-{}-{commit:.10}", run.id);
            if repository.advance(&state.branch, None, &commit)? != Advance::Done {
                return Err(Error::failed(format!("The branch {} could not be made.", state.branch)));
            }
        }
        let fingerprint = repository.fingerprint(&state.base, &commit)?;
        let is_as_approved = state.approved.as_ref().map(|approved| *approved == fingerprint);
        let text = format!("Committed {commit:.10} to {}.", state.branch);
        let files = repository.changes(&state.base, &commit)?;
        let (tree, base, checks) = (state.tree.clone(), state.base.clone(), run.plan.project.checks.clone());
        let subjects = repository.subjects(&format!("{base}..{commit}"), MAX_SUBJECTS)?;
        state.change = Some(Change { commit, tree, base, fingerprint, files, subjects, checks, weakened });
        state.conflicts.clear();
        self.log(run, &text)?;
        match is_as_approved {
            Some(true) => Ok(Outcome::Reached(Phase::Approved)),
            Some(false) => Ok(Outcome::Passed(Some(Reason::new(format!(
                "{} has moved, and merged with it the change is not the one that you approved.",
                run.plan.project.branch
            ))))),
            None => self.finish_sprint(run),
        }
    }

    /// Deletes the branch of a discarded run.
    fn drop_branch(&self, run: &Run) -> Result<Outcome> {
        if let Some(change) = run.state.change.as_ref().filter(|_| run.status == Status::Discarded) {
            let (branch, commit) = (&run.state.branch, &change.commit);
            let text = if self.repository.delete_branch(branch, commit)? {
                format!("Deleted {branch}, which was at {commit:.10}.")
            } else {
                format!("Left {branch} alone: it is checked out or has been changed.")
            };
            self.log(run, &text)?;
        }
        Ok(Outcome::Reached(run.state.phase.clone()))
    }

    /// The run's worktree, holding exactly the work so far.
    pub(super) fn worktree(&self, run: &Run) -> Result<Worktree<'a>> {
        if run.state.starts > 1 {
            // A crash may have left locks, or files that never reached the disk.
            remove_worktree(self.home, run)?;
        }
        // The branch's name would give the task away.
        let branch = if run.stage().is_some_and(|stage| stage.blind) { "work" } else { &run.state.branch };
        let worktree = Worktree::prepare(self.repository, &folder(self.home, run), branch, head(run), &run.state.tree)?;
        self.set_up(run, &worktree).map(|()| worktree)
    }

    pub(super) fn base_tip(&self, run: &Run) -> Result<String> {
        run.plan.project.base(self.repository)
    }

    pub(super) fn log(&self, run: &Run, text: &str) -> Result<EventId> {
        self.record(run, Kind::Note, text, "")
    }

    pub(super) fn record(&self, run: &Run, kind: Kind, text: &str, output: &str) -> Result<EventId> {
        self.store.write(|tx| events::add(tx, run.id, kind, text, output, run.now()))
    }
}

/// The contracts of a run before any planner: the one that it was given, a filed one, or one for each finding.
fn given_spec(run: &Run) -> Option<Spec> {
    let for_task = |task: &super::Task| {
        task.contract.clone().unwrap_or_else(|| Contract {
            title: task.title.clone(),
            scope: format!("#{} alone. The other tasks have sprints of their own.", task.finding),
            ..Contract::default()
        })
    };
    let sprints = match &run.plan.options.contract {
        Some(contract) => vec![contract.clone()],
        None if run.plan.others.is_empty() && !run.plan.is_contracted() => return None,
        None => run.plan.tasks().map(for_task).collect(),
    };
    Some(Spec { sprints, ..Spec::default() })
}

/// The work of every finished step is in the repository, so this loses none.
pub fn remove_worktree(home: &Home, run: &Run) -> Result<()> {
    git::remove_folder(&folder(home, run))
}

fn folder(home: &Home, run: &Run) -> PathBuf {
    home.worktrees().join(run.id.to_string())
}

/// The commit that the next one follows.
pub(super) fn head(run: &Run) -> &str {
    run.state.change.as_ref().map_or(&run.state.base, |change| &change.commit)
}

/// The tree that the sprint began with.
pub(super) fn head_tree(run: &Run) -> &str {
    run.state.change.as_ref().map_or(&run.state.base_tree, |change| &change.tree)
}

/// Commits get pushed, so a private task's words stay out of the message.
fn commit_message(run: &Run, subject: &str) -> String {
    let is_private = run.plan.task.sensitivity == Sensitivity::Private;
    let subject = if is_private { "Make a change for a private task" } else { subject };
    let findings: Vec<String> = run.findings().iter().map(ToString::to_string).collect();
    let noun = if findings.len() == 1 { "finding" } else { "findings" };
    format!(
        "{}\n\nLodge run {}, for {noun} {}.\n",
        one_line(&run.plan.project.profile.commit_style.subject(subject), 72),
        run.id,
        findings.join(", ")
    )
}
