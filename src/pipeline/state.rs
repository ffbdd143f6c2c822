//! How far a run has come, from which its next step follows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::events::EventId;
use super::{Question, Spec, Status};
use crate::model::sql_as_json;
use crate::process::git::FileChange;

/// What the last finished step left.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    #[default]
    New,
    /// The stage is about to begin.
    Ready,
    /// The tree waits for the checks.
    Generated,
    /// The stage is about to try again.
    AttemptFailed(Reason),
    /// The stage, or after the last the sprint, is done, and the run stopped there for the owner.
    Finished,
    /// The tree passed, and this is its commit.
    Checked(String),
    /// The owner wants the change merged.
    Approved,
    /// The base or the checks have changed, and the tree is the change on top of the base as it is now.
    Combined,
    /// The base branch is being moved to the change, which can no longer be stopped.
    Landing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct State {
    pub phase: Phase,
    pub branch: String,
    /// The place in the workflow's stages. Past the last, the work is being committed.
    pub stage: usize,
    /// Counted from 0.
    pub sprint: usize,
    /// How many attempts the latest build stage has made.
    pub attempts: u32,
    /// How often each stage's work has been turned down since the sprint began or the owner asked for work.
    pub setbacks: BTreeMap<String, u32>,
    /// The trees that each build stage of this sprint began with and left.
    pub edits: BTreeMap<String, (String, String)>,
    /// Each stage's latest answer.
    pub results: BTreeMap<String, Value>,
    pub spec: Option<Spec>,
    /// What the owner has been asked, answered or not.
    pub questions: Vec<Question>,
    /// Where the run waits for an approval.
    pub checkpoint: Option<Checkpoint>,
    /// The checkpoint at which it is to pause.
    pub hold: Option<String>,
    /// What the owner asked for after the planned work. No contract binds it.
    pub follow_up: Option<String>,
    /// That was said while the run was under way, so it may call for no change.
    pub is_afterthought: bool,
    /// The last of the owner's words that the builder has been given.
    pub heard: EventId,
    /// A role has read text from outside.
    pub untrusted: bool,
    /// The tree that last passed the checks.
    pub checked: String,
    /// What those printed.
    pub check_output: String,
    /// What the owner should know before a merge, by stage.
    pub remarks: BTreeMap<String, Vec<String>>,
    /// The commit of the base branch that the work builds on.
    pub base: String,
    /// The tree that the run began with.
    pub base_tree: String,
    /// The work so far.
    pub tree: String,
    /// What the run's branch holds.
    pub change: Option<Change>,
    /// The files in which the change conflicts with the base branch. More work then begins from both.
    pub conflicts: Vec<String>,
    /// The fingerprint of the diff that the owner agreed to merge.
    pub approved: Option<String>,
    /// The checks of earlier sprints that the work no longer passes.
    pub broken: Vec<String>,
    /// The files that the last checks rewrote.
    pub rewritten: Vec<String>,
    /// Why the run ended as it did, or is not merged yet.
    pub reason: Option<Reason>,
    /// How many workers have begun the next step.
    pub starts: u32,
    /// Nothing of it is left to remove.
    pub tidy: bool,
}

sql_as_json!(State);

impl State {
    /// The questions that wait for an answer, each with its number.
    pub fn open_questions(&self) -> impl Iterator<Item = (usize, &Question)> {
        (1..).zip(&self.questions).filter(|(_, question)| question.answer.is_none())
    }

    /// The owner has approved the merge.
    pub fn is_merging(&self) -> bool {
        self.approved.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub name: String,
    /// The stage that a rejection goes back to.
    pub back: usize,
}

/// A checked commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub commit: String,
    pub tree: String,
    pub base: String,
    pub fingerprint: String,
    pub files: Vec<FileChange>,
    /// Those of its commits, newest first.
    #[serde(default)]
    pub subjects: Vec<String>,
    /// Those that it passed.
    pub checks: Vec<String>,
    /// Where it deletes or weakens tests.
    pub weakened: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    /// Holds no word of the finding or of the work, so any surface may show it.
    pub summary: String,
    /// Output, file names and the like, which are as private as the finding.
    pub detail: String,
}

impl Reason {
    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), detail: String::new() }
    }

    pub fn with(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Prepare,
    /// Does the workflow's current stage.
    Stage,
    Check,
    /// Moves on from where the run stopped for the owner.
    Advance,
    /// Asks the owner again, as when it was stopped while it waited.
    Ask,
    GiveUp(Reason),
    /// Puts this commit on the run's branch.
    Publish(String),
    Combine,
    Land,
    Tidy,
}

/// The step that a run has to do, if any. `may_retry` says whether its stage has an attempt left.
pub fn next(status: Status, state: &State, may_retry: bool) -> Option<Step> {
    if !status.is_active() {
        return (!state.tidy).then_some(Step::Tidy);
    }
    Some(match &state.phase {
        _ if state.checkpoint.is_some() || state.open_questions().next().is_some() => Step::Ask,
        Phase::New => Step::Prepare,
        Phase::Ready => Step::Stage,
        Phase::Finished => Step::Advance,
        Phase::Generated | Phase::Combined => Step::Check,
        Phase::AttemptFailed(_) if may_retry => Step::Stage,
        Phase::AttemptFailed(reason) => Step::GiveUp(reason.clone()),
        Phase::Checked(commit) => Step::Publish(commit.clone()),
        Phase::Approved => Step::Combine,
        Phase::Landing => Step::Land,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_step_follows_from_the_state() {
        let failed = || Phase::AttemptFailed(Reason::new("No."));
        for (status, phase, attempts, tidy, step) in [
            (Status::Queued, Phase::New, 0, false, Some(Step::Prepare)),
            (Status::Running, Phase::Generated, 3, false, Some(Step::Check)),
            (Status::Running, failed(), 2, false, Some(Step::Stage)),
            (Status::Queued, Phase::Finished, 1, true, Some(Step::Advance)),
            (Status::Paused, Phase::Ready, 1, true, None),
            (Status::Waiting, Phase::Finished, 1, false, Some(Step::Tidy)),
            (Status::Running, failed(), 3, false, Some(Step::GiveUp(Reason::new("No.")))),
            (Status::Queued, Phase::Approved, 1, true, Some(Step::Combine)),
            (Status::Running, Phase::Combined, 1, false, Some(Step::Check)),
            (Status::Stopped, Phase::Approved, 1, false, Some(Step::Tidy)),
            (Status::Passed, Phase::Landing, 1, true, None),
        ] {
            let state = State { phase, attempts, tidy, ..State::default() };
            assert_eq!(next(status, &state, attempts < 3), step, "{status} {state:?}");
        }
    }
}
