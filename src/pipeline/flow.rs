//! Moving a run's place in its workflow: on, back, and to more work.

use super::events::Kind;
use super::{Checkpoint, Does, Options, Outcome, Phase, Reason, Run, Stage, Steps};
use crate::error::Result;

impl Run {
    /// Goes back to a stage, with the work as that stage left it.
    fn go_back(&mut self, to: usize) {
        let (stages, state) = (&self.plan.workflow.stages, &mut self.state);
        let later = || stages.iter().skip(to + 1);
        let own = stages.get(to).and_then(|stage| state.edits.get(&stage.name)).map(|(_, left)| left);
        let before_later = later().find_map(|stage| state.edits.get(&stage.name)).map(|(began, _)| began);
        state.tree = own.or(before_later).unwrap_or(&state.tree).clone();
        for stage in later() {
            state.edits.remove(&stage.name);
            state.results.remove(&stage.name);
        }
        state.stage = to;
    }

    /// Has a stage begin afresh on the work as it stands, because the owner wants it.
    pub fn redo_from(&mut self, stage: usize) {
        self.queue(Phase::Ready);
        let plans = self.plan.workflow.stages.get(stage).is_some_and(|stage| stage.does == Does::Plan);
        let state = &mut self.state;
        // Work under a plan that is turned down goes with it.
        if !plans {
            state.edits.clear();
        }
        state.setbacks.clear();
        (state.checkpoint, state.approved, state.is_afterthought) = (None, None, false);
        self.go_back(stage);
    }

    /// Has a checkpoint's work done again. What the owner asks of a sprint may lie outside its contract's paths.
    pub fn redo(&mut self, checkpoint: &Checkpoint) {
        if self.stage().is_none() {
            self.lift_paths();
        }
        self.redo_from(checkpoint.back);
    }

    /// The same for a failed run that the owner has spoken to, if it has no planner to revise them.
    pub fn lift_unplanned_paths(&mut self) {
        if self.status == super::Status::Failed && !self.plan.workflow.plans() {
            self.lift_paths();
        }
    }

    fn lift_paths(&mut self) {
        if let Some(contract) = self.state.spec.as_mut().and_then(|spec| spec.sprints.get_mut(self.state.sprint)) {
            contract.paths.clear();
        }
    }

    /// Hands a contract that every attempt has failed back to its planner, if there is one, and says whether it did.
    /// No builder can put a wrong check, path or criterion right. The work so far stays.
    pub fn plan_again(&mut self) -> bool {
        let is_spent = self.attempt() > self.plan.workflow.attempts
            && self.contract().is_some()
            && self.stage().is_some_and(Stage::is_builder);
        let (Some(planner), Phase::AttemptFailed(last), true) =
            (self.plan.workflow.planner(), &self.state.phase, is_spent)
        else {
            return false;
        };
        let summary = format!(
            "Every attempt at sprint {} has failed, and the worktree holds the last. The owner has answered that with \
            their latest instruction. Correct the contract if it or the failure calls for that. The failure: {}",
            self.state.sprint + 1,
            last.summary
        );
        let reason = Reason::new(summary).with(&last.detail);
        self.queue(Phase::AttemptFailed(reason));
        self.state.stage = planner;
        self.state.setbacks.clear();
        self.state.checked.clear();
        true
    }

    /// Gives a run that has done its work more to do, on top of its change if it has one.
    pub fn follow_up(&mut self, words: &str) {
        if let Some(change) = self.state.change.clone() {
            (self.state.base, self.state.tree) = (change.base, change.tree);
        }
        let workflow = &self.plan.workflow;
        let planner = workflow.planner();
        let last = workflow.stages.len().saturating_sub(1);
        self.state.follow_up = workflow.changes_files().then(|| words.into());
        self.redo_from(planner.filter(|_| self.plan.options.subtasks).or(workflow.builder()).unwrap_or(last));
        if self.state.change.is_some() && !self.state.conflicts.is_empty() {
            self.state.phase = Phase::New;
        }
    }

    /// Whether its branch holds only some of its sprints.
    pub fn is_partial(&self) -> bool {
        let is_short =
            self.state.sprint + 1 < self.sprints() || self.stage().is_some() && self.state.follow_up.is_none();
        self.sprints() > 1 && is_short
    }

    /// Whether every sprint has been committed.
    pub fn has_done_its_work(&self) -> bool {
        let is_committed = self.state.change.as_ref().is_some_and(|change| change.tree == self.state.tree);
        let is_last = self.state.follow_up.is_some() || self.state.sprint + 1 >= self.sprints();
        self.state.is_merging() || self.stage().is_none() && is_committed && is_last
    }
}

impl Steps<'_> {
    /// Ends the current stage.
    pub(super) fn finish_stage(&self, run: &mut Run) -> Result<Outcome> {
        let (at, workflow) = (run.state.stage, &run.plan.workflow);
        let checkpoint = run.stage().and_then(|stage| {
            let goes_back = stage.back_to.is_some() || !matches!(stage.does, Does::Report | Does::Plan | Does::Choose);
            let back = workflow.back_from(at).filter(|_| goes_back).unwrap_or(at);
            Some(Checkpoint { name: stage.checkpoint.clone()?, back })
        });
        checkpoint.and_then(|checkpoint| stop_at(run, checkpoint)).map_or_else(|| self.advance(run), Ok)
    }

    /// Ends a sprint whose work is on the branch.
    pub(super) fn finish_sprint(&self, run: &mut Run) -> Result<Outcome> {
        if run.has_done_its_work() {
            run.state.hold = None;
        }
        let checkpoint = run.plan.workflow.builder().map(|back| Checkpoint { name: Options::SPRINT.into(), back });
        // More work that the owner asked for leads straight to the question about the merge.
        let stop = checkpoint.filter(|_| run.state.follow_up.is_none()).and_then(|checkpoint| stop_at(run, checkpoint));
        Ok(stop.unwrap_or_else(|| next_sprint(run)))
    }

    /// Moves on from a finished stage or sprint.
    pub(super) fn advance(&self, run: &mut Run) -> Result<Outcome> {
        match run.stage() {
            None => return Ok(next_sprint(run)),
            Some(stage) if stage.does == Does::Plan && run.plan.options.subtasks => return Ok(Outcome::Subtasks),
            Some(_) => run.state.stage += 1,
        }
        match run.stage() {
            Some(_) => Ok(Outcome::Reached(Phase::Ready)),
            None if !run.plan.workflow.changes_files() => Ok(Outcome::Done),
            // No workflow can have something committed that the checks have not passed.
            None if run.state.checked != run.state.tree => Ok(Outcome::Reached(Phase::Generated)),
            None => self.commit(run),
        }
    }

    /// Turns the work down, and hands it back to whoever can put it right.
    pub(super) fn send_back(&self, run: &mut Run, reason: Reason) -> Result<Outcome> {
        match run.plan.workflow.back_from(run.state.stage) {
            Some(to) => {
                run.go_back(to);
                self.fail_attempt(run, reason)
            }
            None => self.record(run, Kind::Failure, &reason.summary, &reason.detail).map(|_| Outcome::Failed(reason)),
        }
    }

    /// Has the current stage try again, or if it is optional, goes on without its work.
    pub(super) fn fail_attempt(&self, run: &mut Run, reason: Reason) -> Result<Outcome> {
        self.record(run, Kind::Failure, &reason.summary, &reason.detail)?;
        let Some(stage) = run.stage().cloned() else { return Ok(Outcome::Failed(reason)) };
        if stage.optional && matches!(stage.does, Does::Build | Does::Report) {
            if let Some((began, _)) = run.state.edits.remove(&stage.name) {
                run.state.tree = began;
            }
            run.state.results.remove(&stage.name);
            run.state.remarks.insert(stage.name, vec![format!("Its work was left out. {}", reason.summary)]);
            return self.finish_stage(run);
        }
        *run.state.setbacks.entry(stage.name).or_default() += 1;
        Ok(Outcome::Reached(Phase::AttemptFailed(reason)))
    }
}

/// Stops for the owner, if they have asked for that here.
fn stop_at(run: &mut Run, checkpoint: Checkpoint) -> Option<Outcome> {
    let holds = run.state.hold.take_if(|name| *name == checkpoint.name).is_some();
    if run.plan.options.stops_at(&checkpoint.name) {
        run.state.checkpoint = Some(checkpoint);
        return Some(Outcome::Waits(Phase::Finished));
    }
    holds.then_some(Outcome::Held)
}

/// What a stage's answer and remarks are kept under once its sprint, counted from 1, is over.
pub(super) fn name_in_sprint(sprint: usize, stage: &str) -> String {
    format!("sprint {sprint}, {stage}")
}

pub(super) fn next_sprint(run: &mut Run) -> Outcome {
    if run.state.follow_up.is_some() || run.state.sprint + 1 >= run.sprints() {
        return if run.state.change.is_some() { Outcome::Passed(None) } else { Outcome::Done };
    }
    let (workflow, state) = (&run.plan.workflow, &mut run.state);
    (state.sprint, state.stage) = (state.sprint + 1, workflow.first_of_sprint);
    state.edits.clear();
    state.setbacks.clear();
    for stage in &workflow.stages[workflow.first_of_sprint..] {
        let name = name_in_sprint(state.sprint, &stage.name);
        if let Some(result) = state.results.remove(&stage.name).filter(|_| stage.does == Does::Build) {
            state.results.insert(name.clone(), result);
        }
        if let Some(remarks) = state.remarks.remove(&stage.name) {
            state.remarks.insert(name, remarks);
        }
    }
    // The next contract has checks of its own.
    state.checked.clear();
    Outcome::Reached(Phase::Ready)
}
