//! The one explained list of everything that wants attention.

mod filter;
pub mod judge;
pub mod note;
mod rank;
mod score;
pub mod stats;
mod today;

pub use filter::{Filter, Mark, Scope};
pub use rank::{Ranked, count, head, rank, rank_ahead};
pub use score::Reason;
pub use today::{Section, Today, WrapUp, done_today, today, wrap_up};
