//! Opening a database that one feature has to itself, beside the main one.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::OpenFlags;

use super::{BUSY_STEP, BUSY_STEPS, Sql, Store, connect};
use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Lock};

/// Opens `NAME.db`, making it on first use. Entry N of `migrations` takes it from format N to N + 1.
pub(super) fn open(home: &Home, name: &str, pragmas: &str, migrations: &[&str]) -> Result<Store> {
    let path = home.root().join(format!("{name}.db"));
    let _only_maker = Lock::wait_for(&home.lock(&format!("{name}-migration")))?;
    if !path.exists() {
        make(&path)?;
    }
    require_content(&path)?;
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

/// The file appears with a header, so an empty one has been emptied. Its random id tells it from one that takes its place.
fn make(path: &Path) -> Result<()> {
    // A link that has lost its file is named.
    if files::is_there(path) {
        files::private_file(path)?;
    }
    let draft = files::draft_of(path)?;
    let sql = "SELECT 1 + abs(random() % 2000000000)";
    let db = connect(draft.path(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    db.pragma_update(None, "application_id", db.value::<i32>(sql, [])?)?;
    drop(db);
    draft.persist(path).map(drop).map_err(|failure| failure.error).on_path("write", path)
}

fn require_content(path: &Path) -> Result<()> {
    if path.metadata().is_ok_and(|file| file.len() == 0) {
        return Err(Error::failed(format!("{} has been emptied.", path.display()))
            .hint("Restore a backup, or remove that file to start it afresh."));
    }
    Ok(())
}

/// The ids of the home's side databases, by their names.
pub fn ids(home: &Home) -> Result<BTreeMap<String, i32>> {
    let mut ids = BTreeMap::new();
    for name in ["health.db", "memory.db"] {
        let path = home.root().join(name);
        if path.exists() {
            require_content(&path)?;
            let id = super::snapshots::look_at(&path)?.value("PRAGMA application_id", []);
            ids.insert(name.into(), id.map_err(|error| error.at(name))?);
        }
    }
    Ok(ids)
}
