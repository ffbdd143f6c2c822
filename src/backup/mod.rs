//! The backup file: a tar of the home inside age, opened by a passphrase.

mod contents;
mod envelope;
mod pack;
mod unpack;

pub use contents::{ASIDE, is_database, is_owned, makes_way};
pub use envelope::{Kind, Manifest, kind_of};
pub use pack::{Packed, pack};
pub use unpack::Opened;

/// Is told how many of how many files are done.
pub type Progress<'a> = &'a mut dyn FnMut(usize, usize);
