//! Pipeline runs: an agent's change, checked in a sandbox, on a branch of its own until the owner has it merged.
//!
//! A run is a [`Plan`], frozen when it was approved, and a [`State`]. [`next`] picks a [`Step`] from them, [`Steps`]
//! does it, and whoever drives the run saves the new state and asks again. So a new kind of step is a variant of
//! [`Phase`] and of [`Step`], an arm in `next`, and a method of `Steps` that is safe to do twice.

mod children;
pub mod events;
mod merge;
mod plan;
pub mod projects;
mod prompt;
pub mod runs;
mod state;
mod steps;
mod workflow;

pub use plan::{Agent, Network, Plan, Task, sealed_folders};
pub use projects::Project;
pub use runs::{Run, Status};
pub use state::{Change, Phase, Reason, State, Step, next};
pub use steps::{Outcome, Steps, remove_worktree};
