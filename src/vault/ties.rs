//! What ties a checkbox to its finding. It cannot be made again from the notes, so it is in the main store.

use std::collections::HashMap;

use rusqlite::{Connection, Params, params};
use strum::{Display, EnumString};

use super::Checkbox;
use crate::error::Result;
use crate::model::{FindingId, sql_as_text};
use crate::store::{Sql, Tx};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tie {
    pub(super) id: Option<i64>,
    pub vault: String,
    pub path: String,
    /// As it was last seen or written. A note whose mark differs from this has something new to say.
    pub(super) checkbox: Checkbox,
    /// None for a checkbox that was closed when it was first seen.
    pub finding: Option<FindingId>,
    /// Its line is no longer in the vault.
    pub(super) gone: bool,
    pub owed: Option<Owed>,
    /// Why the note was not written to, until the owner has been told.
    pub problem: Option<String>,
}

/// When the note is to get its finding's status. The journal sets `now` with every change of status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Owed {
    Now,
    /// When the note can be written again.
    Later,
}

sql_as_text!(Owed);

fn select(db: &Connection, condition: &str, params: impl Params) -> Result<Vec<Tie>> {
    db.all(&format!("SELECT * FROM checkboxes WHERE {condition}"), params, |row| {
        let (id, vault, path, checkbox, finding, gone, owed, problem) = row.try_into()?;
        Ok(Tie { id, vault, path, checkbox, finding, gone, owed, problem })
    })
}

/// Those that are owed a write, or have a problem to tell of.
pub fn unsettled(db: &Connection) -> Result<Vec<Tie>> {
    select(db, "coalesce(owed, problem) IS NOT NULL", [])
}

/// The tie as it is now.
pub(super) fn reread(db: &Connection, tie: &Tie) -> Result<Tie> {
    Ok(select(db, "id = ?", [tie.id])?.pop().unwrap_or_else(|| tie.clone()))
}

pub(super) fn of_finding(db: &Connection, finding: FindingId) -> Result<Option<Tie>> {
    Ok(select(db, "finding = ?", [finding])?.pop())
}

/// In the order of their lines.
pub(super) fn of_note(db: &Connection, vault: &str, path: &str) -> Result<Vec<Tie>> {
    let mut ties = select(db, "path = ? AND vault = ? AND NOT gone", [path, vault])?;
    ties.sort_by_key(|tie| tie.checkbox.line);
    Ok(ties)
}

/// Those with a finding in other vaults.
pub(super) fn elsewhere(db: &Connection, vault: &str) -> Result<Vec<Tie>> {
    select(db, "vault != ? AND NOT gone AND finding IS NOT NULL", [vault])
}

/// The latest first.
pub(super) fn gone(db: &Connection, vault: &str) -> Result<Vec<Tie>> {
    select(db, "vault = ? AND gone ORDER BY id DESC", [vault])
}

/// The notes that have ties, in order.
pub(super) fn paths(db: &Connection, vault: &str) -> Result<Vec<String>> {
    db.all("SELECT DISTINCT path FROM checkboxes WHERE vault = ? AND NOT gone ORDER BY path", [vault], |row| row.get(0))
}

/// The findings of a vault's checkboxes, by path and line.
pub fn findings(db: &Connection, vault: &str) -> Result<HashMap<(String, usize), FindingId>> {
    let sql = "SELECT path, checkbox ->> 'line', finding FROM checkboxes \
        WHERE vault = ? AND NOT gone AND EXISTS (SELECT 1 FROM findings WHERE findings.id = finding)";
    Ok(db.all(sql, [vault], |row| Ok(((row.get(0)?, row.get(1)?), row.get(2)?)))?.into_iter().collect())
}

pub(super) fn save(tx: Tx<'_>, tie: &Tie) -> Result<()> {
    let Tie { id, vault, path, checkbox, finding, gone, owed, problem } = tie;
    let row = params![id, vault, path, checkbox, finding, gone, owed, problem];
    tx.run("REPLACE INTO checkboxes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
}

pub(super) fn forget(tx: Tx<'_>, tie: &Tie) -> Result<()> {
    tx.run("DELETE FROM checkboxes WHERE id = ?", [tie.id]).map(drop)
}

/// Records that the owner knows of a tie's problem, and says whether they did not before.
pub fn mark_told(tx: Tx<'_>, tie: &Tie) -> Result<bool> {
    Ok(tx.run("UPDATE checkboxes SET problem = NULL WHERE id = ? AND problem IS NOT NULL", [tie.id])? > 0)
}
