//! Bringing a database to this release's format.

use rusqlite::Connection;

use super::Store;
use crate::config::Home;
use crate::error::{Error, Result};
use crate::files::{self, Lock};

/// Entry N takes a database from format N to N + 1. A released entry never changes.
const MIGRATIONS: &[&[&str]] = &[&[
    include_str!("migrations/0001/findings.sql"),
    include_str!("migrations/0001/outbox.sql"),
    include_str!("migrations/0001/facts.sql"),
    include_str!("migrations/0001/incidents.sql"),
    include_str!("migrations/0001/jobs.sql"),
    include_str!("migrations/0001/research.sql"),
    include_str!("migrations/0001/approvals.sql"),
    include_str!("migrations/0001/runs.sql"),
    include_str!("migrations/0001/projects.sql"),
    include_str!("migrations/0001/transfer.sql"),
    include_str!("migrations/0001/vault.sql"),
    include_str!("migrations/0001/conversation.sql"),
    include_str!("migrations/0001/calendar.sql"),
    include_str!("migrations/0001/llm.sql"),
    include_str!("migrations/0001/judge.sql"),
]];

pub const FORMAT: usize = MIGRATIONS.len();

pub(super) fn migrate(store: &Store, home: &Home) -> Result<()> {
    if format_of(store)? == FORMAT {
        return Ok(());
    }
    // Switching to WAL fails at once, without waiting, if another process is doing the same.
    let _only_migrator = Lock::wait_for(&home.lock("migration"))?;
    let from = format_of(store)?;
    if from == FORMAT {
        return Ok(());
    }
    if from > 0 {
        files::private_folder(&home.snapshots())?;
        store.copy_to(&home.snapshots().join(format!("before-format-{FORMAT}.db")))?;
    }
    store.pragma_update(None, "journal_mode", "WAL")?;
    store.write(|tx| {
        MIGRATIONS[from..].iter().copied().flatten().try_for_each(|sql| tx.execute_batch(sql))?;
        Ok(tx.pragma_update(None, "user_version", FORMAT)?)
    })
}

/// The format of a database, which is refused if it is newer than this release knows.
pub fn format_of(db: &Connection) -> Result<usize> {
    let format: usize = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if format > FORMAT {
        return Err(Error::refused(format!(
            "The database is in format {format}, from a newer Lodge; this one reads up to {FORMAT}. It was left as it is."
        ))
        .hint("Upgrade Lodge."));
    }
    Ok(format)
}
