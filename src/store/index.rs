//! The index's own database file. All of it can be made again, so it is never migrated or repaired.
//!
//! One process uses it at a time, so it does without a write-ahead log, which would write a bulk load twice.

use std::fs;

use rusqlite::OpenFlags;

use super::{Sql, Store, connect};
use crate::config::Home;
use crate::error::{OnPath, Result};
use crate::files;

const FILE: &str = "index.db";

/// Opens the index if there is one in this format.
pub fn open(home: &Home, format: u32) -> Option<Store> {
    let index = Store(connect(&home.cache().join(FILE), OpenFlags::SQLITE_OPEN_READ_WRITE).ok()?, None);
    index.set_prepared_statement_cache_capacity(48);
    index.pragma_update(None, "synchronous", "NORMAL").ok()?;
    (index.value::<u32>("PRAGMA user_version", []).ok()? == format).then_some(index)
}

/// Puts an empty index in the place of whatever was there. The caller holds the `index` lock.
pub fn create(home: &Home, format: u32, schemas: &[&str]) -> Result<Store> {
    erase(home)?;
    files::private_folder(&home.cache())?;
    let path = home.cache().join(FILE);
    files::private_file(&path)?;
    let index = Store(connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, None);
    index.set_prepared_statement_cache_capacity(48);
    index.execute_batch("PRAGMA page_size = 16384; PRAGMA synchronous = NORMAL")?;
    index.write(|tx| {
        schemas.iter().try_for_each(|sql| tx.execute_batch(sql))?;
        Ok(tx.pragma_update(None, "user_version", format)?)
    })?;
    Ok(index)
}

/// The caller holds the `index` lock.
pub fn erase(home: &Home) -> Result<()> {
    erase_from_cache(home, FILE)
}

pub(super) fn erase_from_cache(home: &Home, file: &str) -> Result<()> {
    let parts = ["", "-journal"].map(|suffix| home.cache().join(format!("{file}{suffix}")));
    parts.iter().filter(|path| path.exists()).try_for_each(|path| fs::remove_file(path).on_path("remove", path))
}

pub fn is_sound(index: &Store) -> bool {
    index.value::<String>("PRAGMA integrity_check(1)", []).is_ok_and(|verdict| verdict == "ok")
}
