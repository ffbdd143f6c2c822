//! The vault: a folder of Markdown notes that stays its owner's.

pub mod catalog;
mod checkbox;
mod follow;
mod frontmatter;
mod links;
mod listing;
mod note;
mod pairing;
mod tags;
pub mod tick;
pub mod ties;

pub use checkbox::{Checkbox, Checklist};
pub use follow::{Close, Follower};
pub use links::{Graph, Link};
pub use listing::{Listing, Rules, Stamp};
pub use note::{Note, Outline};
