//! How far a run has come, from which its next step follows.

use serde::{Deserialize, Serialize};

use super::Status;
use crate::model::sql_as_json;
use crate::process::git::FileChange;

/// What the last finished step left.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    #[default]
    New,
    /// The agent has not tried yet.
    Ready,
    Generated,
    AttemptFailed(Reason),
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
    /// How many attempts have been made since the owner last asked for work.
    pub attempts: u32,
    /// The commit of the base branch that the work builds on.
    pub base: String,
    /// The work so far.
    pub tree: String,
    /// What the run's branch holds.
    pub change: Option<Change>,
    /// The fingerprint of the diff that the owner agreed to merge.
    pub approved: Option<String>,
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

/// A checked commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub commit: String,
    pub tree: String,
    pub base: String,
    pub fingerprint: String,
    pub files: Vec<FileChange>,
    /// Those that it passed.
    pub checks: Vec<String>,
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
    Generate,
    Check,
    GiveUp(Reason),
    /// Puts this commit on the run's branch.
    Publish(String),
    Combine,
    Land,
    Tidy,
}

/// The step that a run has to do, if any.
pub fn next(status: Status, state: &State, max_attempts: u32) -> Option<Step> {
    if !status.is_active() {
        return (!state.tidy).then_some(Step::Tidy);
    }
    Some(match &state.phase {
        Phase::New => Step::Prepare,
        Phase::Ready => Step::Generate,
        Phase::Generated | Phase::Combined => Step::Check,
        Phase::AttemptFailed(_) if state.attempts < max_attempts => Step::Generate,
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
            (Status::Running, failed(), 2, false, Some(Step::Generate)),
            (Status::Running, failed(), 3, false, Some(Step::GiveUp(Reason::new("No.")))),
            (Status::Queued, Phase::Approved, 1, true, Some(Step::Combine)),
            (Status::Running, Phase::Combined, 1, false, Some(Step::Check)),
            (Status::Stopped, Phase::Approved, 1, false, Some(Step::Tidy)),
            (Status::Passed, Phase::Landing, 1, true, None),
        ] {
            let state = State { phase, attempts, tidy, ..State::default() };
            assert_eq!(next(status, &state, 3), step, "{status} {state:?}");
        }
    }
}
