//! What the index knows of each vault's notes.
//!
//! Its statements are plain inserts and deletes, since they run beside a search writer.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use super::listing::Entry;
use super::listing::digest;
pub use super::note::name_of;
use super::note::without_ending;
use super::{Graph, Listing, Note, Rules, Stamp, parallel};
use crate::clock::Timestamp;
use crate::config::Config;
use crate::error::Result;
use crate::model::{Status, sql_as_json};
use crate::store::{Sql, Tx};

/// Its tables in the index.
pub const SCHEMA: &str = include_str!("schema.sql");
/// Up to this many notes, every one is looked at before every search.
const SMALL: usize = 3000;
/// How many of those that changed last are, in a larger vault.
const WATCHED: usize = 300;

/// A note's file as it was last read.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub stamp: Stamp,
    /// Of its bytes, if it is indexed.
    pub digest: Option<i64>,
    pub problem: Option<String>,
}

impl Record {
    pub fn of(entry: &Entry, bytes: &[u8]) -> Self {
        Self { stamp: entry.lasting_stamp(), digest: Some(digest(bytes)), problem: None }
    }
}

/// The last time that every file of a vault was looked at.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    /// By the real clock.
    pub at: Timestamp,
    /// Stands for the settings that shape what a note is read as.
    pub settings: i64,
    /// Stands for those of them that are Lodge's own, and for what they leave out.
    own_settings: i64,
    /// The files that a change is most likely to show in.
    sentinels: Vec<(String, Option<Stamp>)>,
    /// They are all of the files.
    pub is_whole: bool,
    pub has_faulty_rules: bool,
}

sql_as_json!(Scan);

impl Scan {
    pub fn of(listing: &Listing, rules: &Rules, config: &Config) -> Self {
        let mut notes: Vec<&Entry> = listing.notes.iter().collect();
        notes.sort_unstable_by_key(|note| Reverse(note.modified));
        let watched = if notes.len() <= SMALL { SMALL } else { WATCHED };
        let latest = notes.iter().take(watched).map(|note| (note.path.clone(), Some(note.lasting_stamp())));
        Self {
            at: Timestamp::now(),
            settings: digest(&format!("{:?}{:?}", rules.templates, config.privacy)),
            own_settings: own_settings(config),
            sentinels: listing.frame.iter().cloned().chain(latest).collect(),
            is_whole: notes.len() <= watched,
            has_faulty_rules: !listing.faulty_rules.is_empty(),
        }
    }

    /// The paths of the notes that had changed last, the latest first.
    pub fn latest(&self) -> impl Iterator<Item = &str> {
        self.sentinels.iter().map(|(path, _)| path.as_str()).filter(|path| without_ending(path).is_some())
    }

    /// Whether no note has come or gone since, and none of the latest has changed.
    pub fn still_holds(&self, vault: &Path, config: &Config) -> bool {
        self.own_settings == own_settings(config)
            && self.sentinels.iter().all(|(path, stamp)| Stamp::at(&vault.join(path)) == *stamp)
    }
}

fn own_settings(config: &Config) -> i64 {
    digest(&format!("{:?}{:?}", config.vault_ignore, config.privacy))
}

pub fn scans(index: &Connection) -> Result<BTreeMap<String, Scan>> {
    index.all("SELECT vault, scan FROM scans", [], |row| row.try_into()).map(BTreeMap::from_iter)
}

pub fn set_scan(tx: Tx<'_>, vault: &str, scan: Option<(&Scan, &Listing)>) -> Result<()> {
    tx.run("DELETE FROM scans WHERE vault = ?", [vault])?;
    tx.run("DELETE FROM attachments WHERE vault = ?", [vault])?;
    let Some((scan, listing)) = scan else { return Ok(()) };
    tx.run("INSERT INTO scans VALUES (?, ?)", (vault, scan))?;
    tx.run("INSERT INTO attachments VALUES (?, ?)", (vault, serde_json::to_string(&listing.attachments)?)).map(drop)
}

pub fn records(index: &Connection, vault: &str) -> Result<HashMap<String, Record>> {
    let read = |row: &rusqlite::Row| {
        Ok((row.get(0)?, Record { stamp: Stamp(row.get(1)?), digest: row.get(2)?, problem: row.get(3)? }))
    };
    Ok(index
        .all("SELECT path, stamp, digest, problem FROM notes WHERE vault = ?", [vault], read)?
        .into_iter()
        .collect())
}

/// The notes that could not be read, each with its vault and the reason.
pub fn unread(index: &Connection) -> Result<Vec<(String, String, String)>> {
    let sql = "SELECT vault, path, problem FROM notes WHERE digest IS NULL AND problem IS NOT NULL";
    index.all(sql, [], |row| row.try_into())
}

/// Whether a note's file is as it was when it was read.
pub fn is_current(index: &Connection, vault: &str, path: &str) -> Result<bool> {
    let stamp = index.first("SELECT stamp FROM notes WHERE vault = ? AND path = ?", [vault, path], |row| row.get(0))?;
    Ok(stamp.map(Stamp) == Stamp::at(&Path::new(vault).join(path)))
}

/// The outline of a note that is indexed.
pub fn outline(index: &Connection, vault: &str, path: &str) -> Result<Option<super::Outline>> {
    index.first("SELECT outline FROM outlines WHERE vault = ? AND path = ?", [vault, path], |row| row.get(0))
}

pub fn set_record(tx: Tx<'_>, vault: &str, path: &str, record: Option<&Record>) -> Result<()> {
    tx.run("DELETE FROM notes WHERE vault = ? AND path = ?", [vault, path])?;
    let Some(Record { stamp, digest, problem }) = record else { return Ok(()) };
    tx.run("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", (vault, path, stamp.0, digest, problem)).map(drop)
}

/// A checkbox's line, status and text.
pub type Task = (usize, Status, String);

pub fn set_outline(tx: Tx<'_>, vault: &str, path: &str, note: Option<&Note>) -> Result<()> {
    tx.run("DELETE FROM outlines WHERE vault = ? AND path = ?", [vault, path])?;
    let Some(Note { outline, checklist, .. }) = note else { return Ok(()) };
    let tasks: Vec<_> =
        checklist.boxes.iter().map(|checkbox| (checkbox.line, checkbox.status, &checkbox.text)).collect();
    tx.run("INSERT INTO outlines VALUES (?, ?, ?, ?)", (vault, path, outline, serde_json::to_string(&tasks)?)).map(drop)
}

pub fn graph(index: &Connection, vault: &str) -> Result<Graph> {
    let rows: Vec<(String, String)> =
        index.all("SELECT path, outline FROM outlines WHERE vault = ? ORDER BY path", [vault], |row| row.try_into())?;
    let outlines = parallel::map(&rows, |(_, outline)| serde_json::from_str(outline));
    let notes =
        rows.into_iter().zip(outlines).map(|((path, _), outline)| Ok((path, outline?))).collect::<Result<_>>()?;
    let files = "SELECT value FROM attachments, json_each(paths) WHERE vault = ?1 \
        UNION ALL SELECT path FROM notes WHERE vault = ?1 AND digest IS NULL";
    Ok(Graph::new(notes, &index.all(files, [vault], |row| row.get(0))?))
}

/// The notes that have checkboxes, in the order of their paths.
pub fn tasks(index: &Connection, vault: &str) -> Result<Vec<(String, Vec<Task>)>> {
    let sql = "SELECT path, tasks FROM outlines WHERE vault = ? AND tasks != '[]' ORDER BY path";
    let rows: Vec<(String, String)> = index.all(sql, [vault], |row| row.try_into())?;
    rows.into_iter().map(|(path, tasks)| Ok((path, serde_json::from_str(&tasks)?))).collect()
}
