//! The SQLite store: the only code that opens a database, with the tables that all features share.

mod bulk;
pub mod conversation;
pub mod findings;
pub mod foreign;
pub mod health;
pub mod history;
pub mod index;
mod journal;
pub mod marks;
pub mod memory;
pub mod outbox;
pub mod purge;
pub mod queue;
pub mod schema;
pub mod secrets;
pub mod side;
pub mod snapshots;
pub mod swap;
pub mod vectors;

use std::fs::{self, Permissions};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags, Params, Row};

pub use journal::{Journal, Produced};

use self::bulk::Door;
use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Lock};

const BUSY_STEP: Duration = Duration::from_micros(500);
/// About half a minute.
const BUSY_STEPS: i32 = 50_000;
/// For one pass over a whole database, after which the daemon would otherwise keep megabytes of cache.
const SMALL_CACHE: &str = "PRAGMA cache_size = -256";

/// A connection. One to the main database has its [`Door`], and the lock that keeps a restore from replacing the file.
#[derive(Debug)]
pub struct Store(Connection, Option<(Door, Lock)>);

/// Proof that a write transaction is open.
#[derive(Clone, Copy)]
pub struct Tx<'a>(&'a Connection);

impl Store {
    /// Opens the home's database, making both on first use.
    pub fn open(home: &Home) -> Result<Self> {
        let (presence, path) = (swap::enter(home)?, home.database());
        if path.metadata().map_or(true, |file| file.len() == 0) {
            // What went into a new store would be lost by going back to the old.
            snapshots::check_nothing_lost(home)?;
        }
        if !path.exists() {
            // Closing any handle on a file drops the process's SQLite locks on it, so only one maker may hold one.
            let _only_maker = Lock::wait_for(&home.lock("migration"))?;
            if !path.exists() {
                fs::set_permissions(home.root(), Permissions::from_mode(0o700)).on_path("protect", home.root())?;
                files::private_file(&path)?;
            }
        }
        let mut connection = connect(&path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // SQLite's own handler backs off to 100 ms, and would sleep through the gaps between batches.
        connection.busy_handler(Some(|tries| {
            std::thread::sleep(BUSY_STEP);
            tries < BUSY_STEPS
        }))?;
        connection.set_prepared_statement_cache_capacity(48);
        let store = Self(connection, Some((Door::of(home)?, presence)));
        schema::migrate(&store, home)?;
        store.pragma_update(None, "synchronous", "FULL")?;
        Ok(store)
    }

    /// The same, or on a full or read-only disk, a connection that writes nothing.
    pub fn open_to_read(home: &Home) -> Result<Self> {
        Self::open(home).or_else(|error| Self::open_untouched(home).ok_or(error))
    }

    pub fn is_only_to_read(&self) -> bool {
        self.is_readonly(rusqlite::MAIN_DB) == Ok(true)
    }

    fn open_untouched(home: &Home) -> Option<Self> {
        let mut address = url::Url::from_file_path(home.database()).ok()?;
        // Without a log, nobody has the file open and all of it is there. With one, SQLite indexes the log in memory.
        let mut log = home.database().canonicalize().ok()?.into_os_string();
        log.push("-wal");
        address.set_query(Some(if Path::new(&log).exists() { "readonly_shm=1" } else { "immutable=1" }));
        let db =
            connect(Path::new(address.as_str()), OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI).ok()?;
        (!swap::is_unfinished(home) && schema::format_of(&db) == Ok(schema::FORMAT)).then_some(Self(db, None))
    }

    /// Runs `work` so that all of it is kept or none. Inside another write, it is kept only if that one is.
    pub fn write<T>(&self, work: impl FnOnce(Tx<'_>) -> Result<T>) -> Result<T> {
        // The CLI and the daemon share this file, and a read that upgrades to a write fails without waiting.
        let (begin, commit, roll_back) = if self.is_autocommit() {
            ("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK")
        } else {
            ("SAVEPOINT step", "RELEASE step", "ROLLBACK TO step; RELEASE step")
        };
        match &self.1 {
            Some((door, _)) if self.is_autocommit() => {
                door.require_same_file()?;
                door.knock_while(|| self.run(begin, []))?
            }
            _ => self.run(begin, [])?,
        };
        let unfinished = RollBack(self, roll_back);
        let value = work(Tx(self))?;
        self.run(commit, [])?;
        std::mem::forget(unfinished);
        Ok(value)
    }

    /// Runs several queries against one state of the database.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let _snapshot = self.is_autocommit().then(|| self.unchecked_transaction()).transpose()?;
        work(self)
    }

    /// A number that changes whenever another connection commits.
    pub fn version(&self) -> Result<i64> {
        self.value("PRAGMA data_version", [])
    }

    /// Writes a consistent copy, while others go on writing.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let draft = files::draft_of(path)?;
        let mut copy = connect(draft.path(), OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        copy.execute_batch(SMALL_CACHE)?;
        self.copy_into(&mut copy)?;
        drop(copy);
        draft.persist(path).map(drop).map_err(|failure| failure.error).on_path("write", path)
    }

    /// A copy to try changes on, in a file without a name that goes when the copy does.
    pub fn scratch_copy(&self) -> Result<Self> {
        let mut copy = connect(Path::new(""), OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        self.copy_into(&mut copy)?;
        Ok(Self(copy, None))
    }

    fn copy_into(&self, copy: &mut Connection) -> Result<()> {
        if Backup::new(self, copy)?.step(-1)? != StepResult::Done {
            return Err(Error::failed("The database was too busy to copy.").hint("Try again."));
        }
        Ok(())
    }
}

/// Takes an unfinished write back, after an error or a panic.
struct RollBack<'a>(&'a Connection, &'static str);

impl Drop for RollBack<'_> {
    fn drop(&mut self) {
        // This fails only where SQLite has rolled back by itself.
        let _ = self.0.execute_batch(self.1);
    }
}

#[expect(clippy::disallowed_methods, reason = "This is the one place that opens a database.")]
fn connect(path: &Path, flags: OpenFlags) -> Result<Connection> {
    Ok(Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?)
}

impl Deref for Store {
    type Target = Connection;
    fn deref(&self) -> &Connection {
        &self.0
    }
}

impl Deref for Tx<'_> {
    type Target = Connection;
    fn deref(&self) -> &Connection {
        self.0
    }
}

/// The four shapes of query, on cached statements.
pub trait Sql {
    /// Gives the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>>;
    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>>;
    /// The first column of a query that always gives a row.
    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T>;
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query(params)?.next()?.map(read).transpose()?)
    }

    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }
}
