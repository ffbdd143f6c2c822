//! Reading another program's database without leaving a trace beside it.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::Sql;
use crate::error::{Error, ErrorKind, OnPath, Result};

/// How long to wait for the other program's writer.
const PATIENCE: Duration = Duration::from_secs(10);

/// Runs queries against one state of a database that is not Lodge's.
pub fn read<T>(path: &Path, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
    let unreadable = |cause: &str, next_step: &str| {
        Error::failed(format!("Cannot read {}: {cause}.", path.display())).hint(next_step)
    };
    let damaged = || unreadable("it is damaged, or not the database that belongs there", "Restore it from a copy.");
    let mut write_format = [0];
    let is_wal =
        File::open(path).on_path("read", path)?.read_exact_at(&mut write_format, 18).is_ok() && write_format == [2];
    // Even a reader puts files beside a database in WAL mode.
    let in_place = (!is_wal).then(|| begin(path, OpenFlags::SQLITE_OPEN_READ_ONLY));
    let scratch;
    let db = match in_place.map(|db| db.map_err(|error| error.sqlite_error_code())) {
        Some(Ok(db)) => db,
        Some(Err(Some(ErrorCode::DatabaseBusy))) => {
            return Err(unreadable("another program keeps it locked", "Try again."));
        }
        // A writer that crashed has left a journal, and playing it back is a write.
        Some(Err(Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))) | None => {
            scratch = tempfile::tempdir()?;
            begin(&copy(path, scratch.path())?, OpenFlags::SQLITE_OPEN_READ_WRITE).map_err(|_| damaged())?
        }
        Some(Err(_)) => return Err(damaged()),
    };
    // The store's own messages would blame Lodge's database.
    let read = db.run("PRAGMA trusted_schema = OFF", []).and_then(|_| work(&db));
    read.map_err(|error| if error.kind == ErrorKind::Store { damaged() } else { error })
}

/// Opens a database and takes its read lock.
#[expect(clippy::disallowed_methods, reason = "Only `store` opens a database.")]
fn begin(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(path, flags)?;
    db.busy_timeout(PATIENCE)?;
    db.execute_batch("BEGIN")?;
    db.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(db)
}

/// Copies a database with its journal, until nothing has changed under the copy.
fn copy(path: &Path, folder: &Path) -> Result<PathBuf> {
    let copy = folder.join("copy");
    let parts = ["", "-journal", "-wal"].map(|suffix| {
        [path, &copy].map(|path| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            PathBuf::from(name)
        })
    });
    let stamps =
        || parts.each_ref().map(|[part, _]| fs::metadata(part).ok().map(|file| (file.len(), file.modified().ok())));
    for _ in 0..50 {
        let before = stamps();
        for [part, copy] in &parts {
            // Not `fs::copy`, which would carry a read-only mode over.
            let mut to = crate::files::private_file(copy)?;
            to.set_len(0)?;
            File::open(part)
                .ok()
                .map(|mut from| std::io::copy(&mut from, &mut to))
                .transpose()
                .on_path("read", part)?;
        }
        if stamps() == before {
            return Ok(copy);
        }
    }
    Err(Error::failed(format!("Cannot read {}: it keeps changing.", path.display())).hint("Try again."))
}
