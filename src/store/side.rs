//! Opening a database that one feature has to itself, beside the main one.

use rusqlite::OpenFlags;

use super::{BUSY_STEP, BUSY_STEPS, Sql, Store, connect};
use crate::config::Home;
use crate::error::{Error, Result};
use crate::files::{self, Lock};

/// Opens `NAME.db`, making it on first use. Entry N of `migrations` takes it from format N to N + 1.
pub(super) fn open(home: &Home, name: &str, pragmas: &str, migrations: &[&str]) -> Result<Store> {
    let path = home.root().join(format!("{name}.db"));
    let _only_maker = Lock::wait_for(&home.lock(&format!("{name}-migration")))?;
    if !path.exists() {
        files::private_file(&path)?;
    }
    let store = Store(connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, None);
    store.busy_timeout(BUSY_STEP * BUSY_STEPS.unsigned_abs())?;
    store.execute_batch(&format!("PRAGMA synchronous = FULL; {pragmas}"))?;
    let format: usize = store.value("PRAGMA user_version", [])?;
    let missing = migrations.get(format..).ok_or_else(|| {
        Error::refused(format!("The {name} database is from a newer Lodge. It was left as it is."))
            .hint("Upgrade Lodge.")
    })?;
    if !missing.is_empty() {
        store.pragma_update(None, "journal_mode", "WAL")?;
        store.write(|tx| {
            missing.iter().try_for_each(|sql| tx.execute_batch(sql))?;
            Ok(tx.pragma_update(None, "user_version", migrations.len())?)
        })?;
    }
    Ok(store)
}
