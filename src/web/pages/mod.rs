//! The pages. Each asks `ops` and draws the answer.

mod approval;
pub mod digests;
pub mod finding;
pub mod health;
pub mod list;
pub mod needs;
pub mod notes;
pub mod runs;
pub mod search;
pub mod today;
pub mod upkeep;
pub mod week;
