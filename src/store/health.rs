//! The health database: a file of its own, so that an import never holds up a capture.

use rusqlite::OpenFlags;

use super::{BUSY_STEP, BUSY_STEPS, Sql, Store, connect};
use crate::config::Home;
use crate::error::{Error, Result};
use crate::files::{self, Lock};

/// Entry N takes the database from format N to N + 1. A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/health/0001.sql")];
const FILE: &str = "health.db";

pub fn exists(home: &Home) -> bool {
    home.root().join(FILE).exists()
}

/// Opens it, making it on first use.
pub fn open(home: &Home) -> Result<Store> {
    let path = home.root().join(FILE);
    let _only_maker = Lock::wait_for(&home.lock("health-migration"))?;
    if !path.exists() {
        files::private_file(&path)?;
    }
    let store = Store(connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, None);
    store.busy_timeout(BUSY_STEP * BUSY_STEPS.unsigned_abs())?;
    store.execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST")?;
    let format: usize = store.value("PRAGMA user_version", [])?;
    let missing = MIGRATIONS.get(format..).ok_or_else(|| {
        Error::refused("The health database is from a newer Lodge. It was left as it is.").hint("Upgrade Lodge.")
    })?;
    if !missing.is_empty() {
        store.pragma_update(None, "journal_mode", "WAL")?;
        store.write(|tx| {
            missing.iter().try_for_each(|sql| tx.execute_batch(sql))?;
            Ok(tx.pragma_update(None, "user_version", MIGRATIONS.len())?)
        })?;
    }
    Ok(store)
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
