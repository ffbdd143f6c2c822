//! Doing a run's steps. Each starts from what the state names, so one that was cut short is simply done again.

use std::path::PathBuf;

use super::events::{self, EventId};
use super::{Change, Phase, Reason, Run, Status, Step};
use crate::config::Home;
use crate::error::{Error, Result};
use crate::model::text::one_line;
use crate::model::{Sensitivity, words};
use crate::process::git::{self, Advance, Repository, Worktree};
use crate::process::sandbox;
use crate::store::Store;

/// Where a step leaves its run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Reached(Phase),
    /// The owner is to be asked about merging. The reason says why that is not the first time.
    Passed(Option<Reason>),
    Merged,
    Failed(Reason),
}

/// What steps work with.
pub struct Steps<'a> {
    pub(super) home: &'a Home,
    pub(super) store: &'a Store,
    pub(super) repository: Repository,
}

impl<'a> Steps<'a> {
    pub fn new(home: &'a Home, store: &'a Store, run: &Run) -> Result<Self> {
        Ok(Self { home, store, repository: Repository::open(&run.plan.project.path)? })
    }

    /// Does a step, and notes in the run's state what came of it. Saving that is up to the caller.
    pub fn perform(&self, run: &mut Run, step: Step) -> Result<Outcome> {
        match step {
            Step::Prepare => self.prepare(run),
            Step::Generate => self.generate(run),
            Step::Check => self.check(run),
            Step::GiveUp(last) => {
                let attempts = words::count(run.state.attempts as usize, "attempt");
                Ok(Outcome::Failed(Reason { summary: format!("Gave up after {attempts}. {}", last.summary), ..last }))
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
        run.state.base = self.base_tip(run)?;
        run.state.tree = self.repository.tree_of(&run.state.base)?;
        self.log(run, &format!("Started from {} at {:.10}.", run.plan.project.branch, run.state.base))?;
        Ok(Outcome::Reached(Phase::Ready))
    }

    fn generate(&self, run: &mut Run) -> Result<Outcome> {
        let worktree = self.worktree(run)?;
        let printed = self.run_agent(run, &worktree)?;
        run.state.attempts += 1;
        run.state.tree = match worktree.snapshot() {
            Ok(tree) => tree,
            Err(error) => {
                return self
                    .fail_attempt(run, Reason::new("Git could not store the agent's files.").with(error.message));
            }
        };
        let is_as_before = run.state.change.as_ref().is_some_and(|change| change.tree == run.state.tree);
        match printed {
            Err(reason) => self.fail_attempt(run, reason),
            Ok(output) if is_as_before || run.state.tree == self.repository.tree_of(&run.state.base)? => {
                self.fail_attempt(run, Reason::new("The agent made no change.").with(output))
            }
            Ok(_) => Ok(Outcome::Reached(Phase::Generated)),
        }
    }

    fn check(&self, run: &mut Run) -> Result<Outcome> {
        let worktree = self.worktree(run)?;
        let is_merge = run.state.phase == Phase::Combined;
        let same_base = is_merge && run.state.base == run.change()?.base;
        let mut rewritten = Vec::new();
        for check in &run.plan.project.checks {
            match self.run_check(run, &worktree, check)? {
                Err(reason) if is_merge => {
                    let summary = if same_base {
                        "The project's checks have changed, and the change does not pass them.".into()
                    } else {
                        format!("{} has moved, and the change no longer passes with it.", run.plan.project.branch)
                    };
                    return Ok(Outcome::Failed(Reason { summary: format!("{summary} {}", reason.summary), ..reason }));
                }
                Err(reason) => return self.fail_attempt(run, reason),
                // Or the next check would judge something other than what is committed.
                Ok(_) => rewritten.extend(worktree.restore()?),
            }
        }
        rewritten.sort_unstable();
        rewritten.dedup();
        run.state.rewritten = rewritten;
        if let Some(change) = run.state.change.as_mut().filter(|_| same_base) {
            change.checks = run.plan.project.checks.clone();
            return Ok(Outcome::Reached(Phase::Approved));
        }
        let (parents, message) = if is_merge {
            (
                vec![&*run.state.base, head(run)],
                format!("Merge Lodge run {} into {}\n", run.id, run.plan.project.branch),
            )
        } else {
            (vec![head(run)], commit_message(run))
        };
        Ok(Outcome::Reached(Phase::Checked(self.repository.commit(&run.state.tree, &parents, &message)?)))
    }

    fn publish(&self, run: &mut Run, commit: String) -> Result<Outcome> {
        let (repository, state) = (&self.repository, &mut run.state);
        let before = state.change.as_ref().map(|change| change.commit.as_str());
        if repository.advance(&state.branch, before, &commit)? != Advance::Done {
            // The name is taken, or the user is working on that branch.
            state.branch = format!("lodge-run-{}-{commit:.10}", run.id);
            if repository.advance(&state.branch, None, &commit)? != Advance::Done {
                return Err(Error::failed(format!("The branch {} could not be made.", state.branch)));
            }
        }
        let fingerprint = repository.fingerprint(&state.base, &commit)?;
        let outcome = match &state.approved {
            Some(approved) if *approved == fingerprint => Outcome::Reached(Phase::Approved),
            Some(_) => Outcome::Passed(Some(Reason::new(format!(
                "{} has moved, and merged with it the change is not the one that you approved.",
                run.plan.project.branch
            )))),
            None => Outcome::Passed(None),
        };
        let text = format!("Committed {commit:.10} to {}.", state.branch);
        let files = repository.changes(&state.base, &commit)?;
        let (tree, base, checks) = (state.tree.clone(), state.base.clone(), run.plan.project.checks.clone());
        state.change = Some(Change { commit, tree, base, fingerprint, files, checks });
        self.log(run, &text)?;
        Ok(outcome)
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

    fn fail_attempt(&self, run: &Run, reason: Reason) -> Result<Outcome> {
        self.log(run, &reason.summary)?;
        Ok(Outcome::Reached(Phase::AttemptFailed(reason)))
    }

    fn worktree(&self, run: &Run) -> Result<Worktree<'_>> {
        if run.state.starts > 1 {
            // A crash may have left locks, or files that never reached the disk.
            remove_worktree(self.home, run)?;
        }
        Worktree::prepare(&self.repository, &folder(self.home, run), &run.state.branch, head(run), &run.state.tree)
    }

    pub(super) fn base_tip(&self, run: &Run) -> Result<String> {
        let project = &run.plan.project;
        self.repository.tip(&project.branch)?.ok_or_else(|| {
            Error::refused(format!("Project {} has no branch {} any more.", project.name, project.branch))
                .hint("Add the project again, with --branch.")
        })
    }

    pub(super) fn log(&self, run: &Run, text: &str) -> Result<EventId> {
        self.store.write(|tx| events::record(tx, run.id, text, run.now()))
    }
}

/// The work of every finished step is in the repository, so this loses none.
pub fn remove_worktree(home: &Home, run: &Run) -> Result<()> {
    git::remove_folder(&folder(home, run))
}

fn folder(home: &Home, run: &Run) -> PathBuf {
    home.worktrees().join(run.id.to_string())
}

/// The commit that the next one follows.
fn head(run: &Run) -> &str {
    run.state.change.as_ref().map_or(&run.state.base, |change| &change.commit)
}

/// Commits get pushed, so a private task's words stay out of the message.
fn commit_message(run: &Run) -> String {
    let (task, follows_up) = (&run.plan.task, run.state.change.is_some());
    let subject = match (task.sensitivity, run.plan.instructions.last().filter(|_| follows_up)) {
        (Sensitivity::Private, _) => "Make a change for a private task",
        (_, Some(instruction)) => instruction,
        (_, None) => &task.title,
    };
    format!("{}\n\nLodge run {}, for finding {}.\n", one_line(subject, 72), run.id, task.finding)
}
