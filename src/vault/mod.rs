//! The vault: a folder of Markdown notes that stays its owner's.

pub mod catalog;
mod checkbox;
mod checkbox_date;
pub mod daily;
pub mod filing;
mod follow;
pub mod frontmatter;
mod ignore_files;
mod links;
mod listing;
mod moment;
mod note;
pub mod obsidian;
mod pairing;
mod parallel;
pub mod properties;
pub mod quoted;
mod tags;
pub mod tick;
pub mod ties;

pub use checkbox::{Checkbox, Checklist};
pub use follow::{Close, Follower};
pub use ignore_files::Patterns;
pub use links::{Graph, Link};
pub use listing::{Listing, Rules, Stamp, is_rule_file};
pub use note::{Note, Outline};
pub use tags::is_tagged_private;
