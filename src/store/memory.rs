//! The database of memories and conversations: a file of its own, so that no snapshot keeps what was erased.

use super::{Store, side};
use crate::config::Home;
use crate::error::Result;
use crate::files;

/// A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/memory/0001.sql")];

pub fn exists(home: &Home) -> bool {
    files::is_there(&home.root().join("memory.db"))
}

/// Opens it, making it on first use.
pub fn open(home: &Home) -> Result<Store> {
    side::open(home, "memory", "PRAGMA secure_delete = ON", MIGRATIONS)
}
