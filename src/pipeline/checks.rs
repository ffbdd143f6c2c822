//! Running the checks, which decide whether work passes.

use std::collections::BTreeSet;

use super::calls::Log;
use super::stage::Expected;
use super::{Does, Outcome, Phase, Reason, Run, Steps};
use crate::agent::{Program, Workspace};
use crate::error::{Error, Result};
use crate::model::text::one_line;
use crate::process::git::Worktree;
use crate::process::{End, Transcript};

/// How much of a failure's output goes back to a role.
pub(super) const FEEDBACK_BYTES: usize = 12 << 10;
/// How much of a passing check's output a judge is given.
const EVIDENCE_BYTES: usize = 3 << 10;

/// What the checks printed, or why one failed.
type Verdict = Result<String, Reason>;

impl Steps<'_> {
    /// Checks the work of a build stage, or the work as a whole.
    pub(super) fn check(&self, run: &mut Run) -> Result<Outcome> {
        let built = run.stage().filter(|stage| stage.does == Does::Build).map(|stage| stage.checks);
        match (self.run_checks(run)?, built) {
            (Ok(_), Some(Expected::Fail)) if !run.plan.project.checks.is_empty() => {
                self.fail_attempt(run, Reason::new("The checks still pass, so the fault has not been reproduced."))
            }
            (Err(_), Some(Expected::Fail)) => self.finish_stage(run),
            (Err(mut reason), built) => {
                reason.summary += self.offline_note(run)?;
                if built.is_some() { self.fail_attempt(run, reason) } else { self.send_back(run, reason) }
            }
            (Ok(output), _) => {
                (run.state.checked, run.state.check_output) = (run.state.tree.clone(), output);
                if run.stage().is_some() { self.finish_stage(run) } else { self.commit(run) }
            }
        }
    }

    /// Checks an approved change whose base or checks have changed.
    pub(super) fn check_again(&self, run: &mut Run) -> Result<Outcome> {
        let (same_base, branch) = (run.state.base == run.change()?.base, run.plan.project.branch.clone());
        if let Err(reason) = self.run_checks(run)? {
            let summary = if same_base {
                "The project's checks have changed, and the change does not pass them.".into()
            } else {
                format!("{branch} has moved, and the change no longer passes with it.")
            };
            return Ok(Outcome::Failed(Reason { summary: format!("{summary} {}", reason.summary), ..reason }));
        }
        if let Some(change) = run.state.change.as_mut().filter(|_| same_base) {
            change.checks = run.plan.project.checks.clone();
            return Ok(Outcome::Reached(Phase::Approved));
        }
        let (state, change) = (&run.state, run.change()?);
        let commit = if self.repository.contains(&state.base, &change.base)? {
            let message = format!("Merge Lodge run {} into {branch}\n", run.id);
            self.repository.commit(&state.tree, &[&state.base, &change.commit], &message)?
        } else {
            // A merge would bring back the commits that the owner has taken out of the branch.
            self.commit_whole(run)?
        };
        Ok(Outcome::Reached(Phase::Checked(commit)))
    }

    /// The project's checks, then the contract's.
    fn run_checks(&self, run: &mut Run) -> Result<Verdict> {
        let worktree = self.worktree(run)?;
        let own = &run.plan.project.checks;
        let agreed =
            run.contract().filter(|_| !run.state.is_merging()).into_iter().flat_map(|contract| &contract.checks);
        let checks = own
            .iter()
            .map(|check| (check, true))
            .chain(agreed.filter(|check| !own.contains(check)).map(|check| (check, false)));
        let (mut rewritten, mut printed) = (Vec::new(), String::new());
        for (check, is_owners) in checks {
            match self.run_check(run, &worktree, check, is_owners)? {
                Err(reason) => return Ok(Err(reason)),
                Ok(output) => printed += &format!("$ {check}\n{}\n", Transcript::clip(&output, EVIDENCE_BYTES)),
            }
            // Or the next check would judge something other than what is committed.
            rewritten.extend(worktree.restore()?);
        }
        rewritten.sort_unstable();
        rewritten.dedup();
        run.state.rewritten = rewritten;
        if !run.state.is_merging() && run.state.sprint + 1 >= run.sprints() {
            run.state.broken = self.broken_checks(run, &worktree)?;
        }
        Ok(Ok(printed))
    }

    /// The checks of earlier sprints that no longer pass. A later sprint may have been meant to change that.
    fn broken_checks(&self, run: &Run, worktree: &Worktree<'_>) -> Result<Vec<String>> {
        let sprints = run.state.spec.iter().flat_map(|spec| &spec.sprints);
        let agreed: BTreeSet<&String> = sprints.flat_map(|contract| &contract.checks).collect();
        let has_run = |check: &&String| {
            run.plan.project.checks.contains(check) || run.contract().is_some_and(|own| own.checks.contains(check))
        };
        let mut broken = Vec::new();
        for check in agreed.into_iter().filter(|check| !has_run(check)) {
            broken.extend(self.run_check(run, worktree, check, false)?.is_err().then(|| check.clone()));
            worktree.restore()?;
        }
        Ok(broken)
    }

    fn run_check(&self, run: &Run, worktree: &Worktree<'_>, check: &str, is_owners: bool) -> Result<Verdict> {
        let (plan, purpose) = (&run.plan, format!("run {}", run.id));

        // A model chose the contract's checks, so they get nothing that the owner gave the project's.
        let program = match is_owners {
            true => Program {
                sensitivity: plan.task.sensitivity,
                ..plan.project.check(check, plan.check_seconds, plan.check_network, &purpose)
            },
            false => shell(run, "", check, &purpose),
        };
        let (how, output) =
            self.run_logged(run, &self.workspace(run, worktree), &program, &format!("Check: {check}"))?;
        Ok(match how {
            None => Ok(output),
            Some(how) if is_owners => {
                Err(Reason::new(format!("The check `{}` {how}.", one_line(check, 80))).with(output))
            }
            // Its words come from the task, which may be private.
            Some(how) => {
                Err(Reason::new(format!("A check of the contract {how}.")).with(format!("$ {check}\n{output}")))
            }
        })
    }

    /// Runs a program under a heading in the log. Gives how it failed, if it did, and the end of what it printed.
    pub(super) fn run_logged(
        &self,
        run: &Run,
        workspace: &Workspace<'_>,
        program: &Program<'_>,
        heading: &str,
    ) -> Result<(Option<String>, String)> {
        let ran = self.agents.run_program(workspace, program, &mut Log::open(self.store, run, heading)?)?;
        if ran.end == End::Stopped {
            return Err(Error::refused("The run was stopped."));
        }
        Ok((ran.how(program.seconds), Transcript::clip(ran.output.trim_end(), FEEDBACK_BYTES)))
    }
}

/// A command without the network or any inherited variable, after the lines of `preamble`.
pub(super) fn shell<'a>(run: &Run, preamble: &str, command: &str, purpose: &'a str) -> Program<'a> {
    // The sandbox shows the files that arguments name, and a model may have chosen the command.
    let argv = vec!["/bin/sh".into(), "-c".into(), format!("{preamble}\neval \"$LODGE_COMMAND\"")];
    Program {
        sensitivity: run.plan.task.sensitivity,
        variables: [("CI".into(), "true".into()), ("LODGE_COMMAND".into(), command.replace('\0', ""))].into(),
        ..Program::new(argv, run.plan.check_seconds, purpose)
    }
}
