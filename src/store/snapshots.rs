//! Checked copies of a database file, and the daily ones that are kept in the home.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::NaiveDate;
use rusqlite::{Connection, OpenFlags};

use super::{SMALL_CACHE, Sql, Store, Tx, connect, schema};
use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::FindingId;

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub day: NaiveDate,
    pub path: PathBuf,
}

/// Opens any database without being able to change it.
pub fn look_at(path: &Path) -> Result<Store> {
    Ok(Store(connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?, None))
}

/// Reads every page of a database, and says what is wrong with it.
pub fn check(path: &Path) -> Result<()> {
    check_pages(&*look_at(path)?, "integrity_check(1)")
}

/// The same, two tables at a time, without comparing each index with its table, which is five sixths of the work.
pub fn check_quickly(path: &Path) -> Result<()> {
    let (own, other) = (look_at(path)?, look_at(path)?);
    // The schema's check covers the free pages too.
    let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 UNION ALL SELECT 'sqlite_schema'";
    let (tables, next): (Vec<String>, _) = (own.all(sql, [], |row| row.get(0))?, AtomicUsize::new(0));
    let work = |db: Store| {
        db.execute_batch(SMALL_CACHE)?;
        let mut taken = std::iter::from_fn(|| tables.get(next.fetch_add(1, Ordering::Relaxed)));
        taken.try_for_each(|table| check_pages(&db, &format!("quick_check('{}')", table.replace('\'', "''"))))
    };
    std::thread::scope(|scope| {
        let second = scope.spawn(|| work(other));
        work(own).and(second.join().expect("a check does not panic"))
    })
}

/// The same for a copy that nobody else has open. Only a connection that may write clears its journal away.
pub fn check_own(path: &Path) -> Result<()> {
    check_pages(&connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, "integrity_check(1)")
}

fn check_pages(db: &Connection, pragma: &str) -> Result<()> {
    let verdict: String = db.value(&format!("PRAGMA {pragma}"), [])?;
    match verdict.lines().last().unwrap_or_default() {
        "ok" => Ok(()),
        fault => Err(Error::failed(format!("The database is damaged ({fault})."))
            .hint("`lodge doctor --thorough` shows the way back.")),
    }
}

/// The last number that a store has given to a finding; none if the database is empty or another program's.
pub fn last_number(path: &Path) -> Result<Option<FindingId>> {
    let db = look_at(path)?;
    let has_tables = "SELECT count(*) = 3 FROM sqlite_schema WHERE name IN ('findings', 'history', 'outbox')";
    if !db.value(has_tables, [])? {
        return Ok(None);
    }
    schema::format_of(&db)?;
    db.value("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'findings'", []).map(Some)
}

/// Copies one state of a database that others may be writing.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let source = look_at(from)?;
    source.execute_batch(SMALL_CACHE)?;
    source.copy_to(to)
}

/// Copies a database into one file that needs no journal beside it, and checks the copy.
pub fn checked_copy(from: &Path, to: &Path) -> Result<()> {
    copy(from, to)?;
    connect(to, OpenFlags::SQLITE_OPEN_READ_WRITE)?.pragma_update(None, "journal_mode", "DELETE")?;
    check(to)
}

/// Makes a copy fit to be used by several processes again.
pub fn put_to_work(path: &Path) -> Result<()> {
    Ok(connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?.pragma_update(None, "journal_mode", "WAL")?)
}

/// Opens a snapshot in order to erase something from it. The caller holds the `snapshot` lock.
pub fn open_to_erase(snapshot: &Snapshot) -> Result<Store> {
    Ok(Store(connect(&snapshot.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?, None))
}

/// The daily snapshots, newest first.
pub fn list(home: &Home) -> Vec<Snapshot> {
    let snapshot = |path: PathBuf| {
        let day = path.file_name()?.to_str()?.strip_prefix("lodge-")?.strip_suffix(".db")?.parse().ok()?;
        Some(Snapshot { day, path })
    };
    let entries = home.snapshots().read_dir().into_iter().flatten().flatten();
    let mut snapshots: Vec<Snapshot> = entries.filter_map(|entry| snapshot(entry.path())).collect();
    snapshots.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.day));
    snapshots
}

pub fn newest_good(home: &Home) -> Option<Snapshot> {
    list(home).into_iter().find(|own| matches!(last_number(&own.path), Ok(Some(_))) && check(&own.path).is_ok())
}

/// Checks that the store has not been emptied or replaced. Numbers are never reused, so no snapshot can be ahead of it.
pub fn check_nothing_lost(home: &Home) -> Result<()> {
    let own = if home.database().exists() { last_number(&home.database())? } else { None }.unwrap_or_default();
    let own_lineage = lineage(&home.database());
    let lost = |snapshot: &Snapshot| {
        let is_stranger = || lineage(&snapshot.path).iter().any(|mark| !own_lineage.contains(mark));
        last_number(&snapshot.path).ok().flatten().filter(|seen| *seen > own || seen.0 > 0 && is_stranger())
    };
    match list(home).iter().filter_map(lost).max() {
        Some(seen) => Err(Error::failed(format!(
            "The database has been emptied or replaced since a snapshot that has findings up to #{seen}."
        ))
        .hint("`lodge doctor` shows the way back.")),
        None => Ok(()),
    }
}

/// Marks a store before its first snapshot, to tell it from one that silently takes its place.
pub fn begin_lineage(tx: Tx<'_>) -> Result<()> {
    let sql = "INSERT INTO marks SELECT 'lineage:' || hex(randomblob(8)), 'true' \
        WHERE NOT EXISTS (SELECT 1 FROM marks WHERE name LIKE 'lineage:%')";
    tx.run(sql, []).map(drop)
}

/// The marks of a store and of those that it has been restored over.
fn lineage(path: &Path) -> Vec<(String,)> {
    look_at(path).map_or(Vec::new(), |db| readable(&db, "SELECT name FROM marks WHERE name LIKE 'lineage:%'"))
}

/// Takes today's snapshot, and only when it has proved sound lets the oldest go.
pub fn take(home: &Home, day: NaiveDate, keep: usize) -> Result<PathBuf> {
    check_nothing_lost(home)?;
    // The folder also catches what a killed process leaves, which the next run then removes.
    let (drafts, path) = (home.snapshots().join("draft"), home.snapshots().join(format!("lodge-{day}.db")));
    let _only_taker = files::Lock::wait_for(&home.lock("snapshot"))?;
    let _drafts = files::Scratch::new(&drafts)?;
    let draft = drafts.join("lodge.db");
    checked_copy(&home.database(), &draft)?;
    File::open(&draft).and_then(|file| file.sync_all()).on_path("write", &path)?;
    fs::rename(&draft, &path).on_path("write", &path)?;
    files::sync_folder(&home.snapshots())?;
    // Those from a day to come, which a wrong clock made, must not push the real ones out.
    for old in list(home).into_iter().filter(|snapshot| snapshot.day <= day).skip(keep) {
        fs::remove_file(&old.path).on_path("remove", &old.path)?;
    }
    Ok(path)
}

/// Takes over from a later state of this store what must not happen twice: the numbers that it has handed out,
/// the updates that it has handled, when it last heard from Telegram, and its lineage. What cannot be read there is passed over.
pub fn carry_over(tx: Tx<'_>, later: &Path) -> Result<()> {
    let Ok(later) = look_at(later) else { return Ok(()) };
    for (table, last) in readable::<(String, i64)>(&later, "SELECT name, seq FROM sqlite_sequence") {
        if tx.run("UPDATE sqlite_sequence SET seq = max(seq, ?2) WHERE name = ?1", (&table, last))? == 0 {
            tx.run("INSERT INTO sqlite_sequence VALUES (?, ?)", (&table, last))?;
        }
    }
    for update in readable::<(i64, i64, String, i64)>(&later, "SELECT bot, id, print, at FROM updates") {
        tx.run("INSERT OR IGNORE INTO updates VALUES (?, ?, ?, ?)", update)?;
    }
    let marks = "SELECT name, value FROM marks WHERE name LIKE 'presence:%' OR name LIKE 'lineage:%'";
    for mark in readable::<(String, String)>(&later, marks) {
        tx.run("REPLACE INTO marks VALUES (?, ?)", mark)?;
    }
    Ok(())
}

/// The rows of a query up to the first that is damaged.
fn readable<T>(db: &Connection, sql: &str) -> Vec<T>
where
    T: for<'r> TryFrom<&'r rusqlite::Row<'r>, Error = rusqlite::Error>,
{
    let Ok(mut query) = db.prepare(sql) else { return Vec::new() };
    query.query_map([], |row| row.try_into()).into_iter().flatten().map_while(|row| row.ok()).collect()
}
