//! Long writes that let other writers in.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{BUSY_STEP, Sql, Store, Tx};
use crate::config::Home;
use crate::error::{Error, ErrorKind, OnPath, Result};

/// How long a batch holds the database if another writer waits.
const SHORT: Duration = Duration::from_millis(30);
/// And if none does. Each batch writes most pages of each index, so many short ones would cost more than their rows.
const LONG: Duration = Duration::from_millis(300);
/// In KiB: room for those pages.
const CACHE: i64 = 16_000;
/// The room grows with each so many bytes of database, and the time with the square of their number.
/// Otherwise rewriting the indexes would outgrow the rows.
const STEP_BYTES: i64 = 36_000_000;
const MOST_CACHE: i64 = 160_000;
/// A writer that comes at the end of such a batch waits for all of it to be flushed.
const LONGEST: Duration = Duration::from_secs(6);
/// Enough to outwait a capture. A long reader is not waited for.
const DRAIN_TRIES: usize = 20;

/// Where writers show that they are waiting: a shared lock on the home folder, which ends with their process.
/// It decides only how soon a batch ends, so a system without such locks loses nothing.
#[derive(Debug)]
pub(super) struct Door {
    folder: File,
    database: PathBuf,
    inode: Option<u64>,
}

impl Door {
    pub fn of(home: &Home) -> Result<Self> {
        let (folder, database) = (File::open(home.root()).on_path("open", home.root())?, home.database());
        Ok(Self { folder, inode: inode(&database), database })
    }

    /// SQLite would go on writing to a file that has been removed, and all of that would be lost.
    pub fn require_same_file(&self) -> Result<()> {
        if inode(&self.database) == self.inode {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Store, "The database has been removed or replaced, so nothing was saved.")
            .hint("Stop Lodge, then run `lodge doctor`."))
    }

    pub fn knock_while<T>(&self, wait: impl FnOnce() -> T) -> T {
        let _ = self.folder.lock_shared();
        let outcome = wait();
        let _ = self.folder.unlock();
        outcome
    }

    fn is_quiet(&self) -> bool {
        self.folder.try_lock().is_ok() && self.folder.unlock().is_ok()
    }
}

fn inode(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.ino())
}

impl Store {
    /// Calls `step` until it returns false, committing as it goes so that other writers never wait long.
    pub fn write_in_batches(&self, mut step: impl FnMut(Tx<'_>) -> Result<bool>) -> Result<()> {
        let usual: i64 = self.value("PRAGMA cache_size", [])?;
        let mut write_all = || {
            while self.write(|tx| self.batch(|| step(tx)))? {
                std::thread::sleep(BUSY_STEP * 3);
                if self.is_autocommit() {
                    self.drain_log()?;
                }
            }
            Ok(())
        };
        write_all().and(self.pragma_update(None, "cache_size", usual).map_err(Into::into))
    }

    /// The log starts over only if all of it has been copied, and others go on writing to it meanwhile.
    fn drain_log(&self) -> Result<()> {
        let mut copied_before = None;
        for _ in 0..DRAIN_TRIES {
            // This waits out a writer whose pages are not in the log yet.
            self.write(|_| Ok(()))?;
            let (is_busy, length, copied): (bool, i64, i64) =
                self.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |row| row.try_into())?;
            if is_busy || copied < length {
                std::thread::sleep(BUSY_STEP * 4);
            } else if copied_before.replace(copied) == Some(copied) {
                break;
            }
        }
        Ok(())
    }

    /// Says whether there is more to do.
    fn batch(&self, mut step: impl FnMut() -> Result<bool>) -> Result<bool> {
        let bytes: i64 = self.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size", [])?;
        let steps = bytes / STEP_BYTES;
        self.pragma_update(None, "cache_size", -(CACHE * (1 + steps)).min(MOST_CACHE))?;
        let long = LONG.mul_f64((1 + steps * steps) as f64).min(LONGEST);
        let (began, is_alone) = (Instant::now(), || self.1.as_ref().is_some_and(|(door, _)| door.is_quiet()));
        while step()? {
            let held = began.elapsed();
            if held > long || held > SHORT && !is_alone() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_door_is_quiet_unless_another_connection_knocks() {
        let folder = tempfile::tempdir().unwrap();
        let [own, other] = [0; 2].map(|_| Door::of(&Home::at(folder.path())).unwrap());
        assert_eq!([own.is_quiet(), other.knock_while(|| own.is_quiet()), own.is_quiet()], [true, false, true]);
    }
}
