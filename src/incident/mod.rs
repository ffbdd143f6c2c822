//! Incidents: a timeline, changes with their inverses, playbooks and postmortems. An incident has its finding's number.

pub mod effects;
mod operation;
pub mod playbook;
pub mod postmortem;
mod record;
mod steps;
pub mod timeline;
mod work;

pub use operation::{Instruction, Line, Operation, Part, Purpose, Step, describe, inverse_text};
pub use record::{Change, Incident, Status, find, hold_all, is_open, latest, open, postmortems, with_work};
pub use work::{Outcome, Setback, Work};
