//! Pipeline runs: roles at work in a sandbox, and their change on a branch of its own until the owner has it merged.
//!
//! A run is a [`Plan`], frozen when it was approved, and a [`State`]. [`next`] picks a [`Step`] from them, [`Steps`]
//! does it, and whoever drives the run saves the new state and asks again. Which roles work in which order is data: a
//! [`Workflow`] is a list of [`Stage`]s, and the state holds a place in it.

mod calls;
mod checks;
mod contract;
pub mod events;
pub mod evidence;
pub mod fleets;
mod flow;
mod guidance;
mod judging;
mod merge;
mod outline;
mod plan;
pub mod projects;
mod prompt;
pub mod runs;
mod setting_up;
pub mod shipping;
mod stage;
mod stages;
mod state;
mod steps;
mod weakening;
mod workflow;

pub use contract::{Contract, Question, Spec};
pub use judging::{Inspection, Ruling};
pub use outline::outline;
pub use plan::{Context, Options, Part, Plan, Start, Task, sealed_folders};
pub use projects::Project;
pub use runs::{Run, Status};
pub use stage::{Does, Stage};
pub use state::{Change, Checkpoint, Phase, Reason, State, Step, next};
pub use steps::{Outcome, Steps, Supplies, remove_worktree};
pub use workflow::Workflow;
