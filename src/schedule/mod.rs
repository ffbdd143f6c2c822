//! Scheduled jobs. A job is a TOML file, and the tables say which of its occurrences have run.
//!
//! To add a kind of job, add a variant to [`Work`] and its arm in `ops::jobs`.

mod cron;
mod job;
mod occurrences;
mod timetable;

pub use cron::Cron;
pub use job::{Job, Jobs, Work, is_built_in, load, read};
pub use occurrences::{
    Occurrence, Standing, Status, begin, claim, claim_by_hand, finish, forget, history, needs_claim, pass_over,
    set_paused, standing,
};
pub use timetable::Timetable;
