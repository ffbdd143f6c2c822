//! Single named values that processes leave for each other.

use rusqlite::Connection;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Sql, Tx};
use crate::error::Result;

pub fn get<T: DeserializeOwned>(db: &Connection, name: &str) -> Result<Option<T>> {
    let json: Option<String> = db.first("SELECT value FROM marks WHERE name = ?", [name], |row| row.get(0))?;
    Ok(json.map(|json| serde_json::from_str(&json)).transpose()?)
}

pub fn set(tx: Tx<'_>, name: &str, value: &impl Serialize) -> Result<()> {
    tx.run("REPLACE INTO marks VALUES (?, ?)", (name, serde_json::to_string(value)?)).map(drop)
}

pub fn clear(tx: Tx<'_>, name: &str) -> Result<()> {
    tx.run("DELETE FROM marks WHERE name = ?", [name]).map(drop)
}
