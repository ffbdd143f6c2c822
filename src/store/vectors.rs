//! The embeddings' own database file. They are dear to compute, so they outlast an index that is made anew.

use rusqlite::OpenFlags;

use super::{Store, connect};
use crate::config::Home;
use crate::error::Result;
use crate::files;

const FILE: &str = "vectors.db";

pub fn open(home: &Home) -> Option<Store> {
    connect(&home.cache().join(FILE), OpenFlags::SQLITE_OPEN_READ_WRITE).ok().map(|connection| Store(connection, None))
}

/// Opens the file for writing, making it if need be. The caller holds the `embedding` lock.
pub fn create(home: &Home, schema: &str) -> Result<Store> {
    let path = home.cache().join(FILE);
    if !path.exists() {
        files::private_folder(&home.cache())?;
        files::private_file(&path)?;
    }
    let vectors = Store(connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, None);
    vectors.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")?;
    vectors.execute_batch(schema)?;
    Ok(vectors)
}

pub fn erase(home: &Home) -> Result<()> {
    super::index::erase_from_cache(home, FILE)
}
