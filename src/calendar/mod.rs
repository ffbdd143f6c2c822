//! The calendar: reading busy time, planning findings around it, and writing the plan.

pub mod blocks;
mod candidate;
mod event;
mod freebusy;
pub mod ics;
pub mod picture;
pub mod plan;
mod planner;
mod proposal;
pub mod risks;
pub mod sources;
mod span;
mod standing;
pub mod wishes;
pub mod writing;

pub use candidate::{Candidate, PRIVATE_ITEM};
pub use event::{Event, Problem, Reading};
pub use proposal::{Earlier, Entry, Fate, Label, LeftOut, Name, Proposal, Reason, Request};
pub use span::Span;
