//! The health database: a file of its own, so that an import never holds up a capture.

use rusqlite::OpenFlags;

use super::{Store, connect, side};
use crate::config::Home;
use crate::error::Result;
use crate::files;

/// Entry N takes the database from format N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/health/0001.sql")];
const FILE: &str = "health.db";

pub fn exists(home: &Home) -> bool {
    files::is_there(&home.root().join(FILE))
}

/// Opens it, making it on first use.
pub fn open(home: &Home) -> Result<Store> {
    side::open(home, "health", "PRAGMA secure_delete = FAST", MIGRATIONS)
}

/// A copy to try an import on, which makes no database where there is none.
pub fn scratch_copy(home: &Home) -> Result<Store> {
    if exists(home) {
        return open(home)?.scratch_copy();
    }
    let empty = Store(connect("".as_ref(), OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?, None);
    empty.execute_batch(&MIGRATIONS.concat())?;
    Ok(empty)
}
