//! Storing workouts.

use rusqlite::{Connection, params};

use crate::error::Result;
use crate::store::{Sql, Tx};

/// Times are seconds since 1970.
#[derive(Clone, Debug, PartialEq)]
pub struct Workout {
    pub start: i64,
    pub end: i64,
    pub source: String,
    pub activity: String,
    /// Without pauses.
    pub minutes: f64,
    pub km: Option<f64>,
    pub kcal: Option<f64>,
}

/// Stores a workout, and says whether it was new. `origin` names the record of a service that it comes from.
pub fn add(tx: Tx<'_>, workout: &Workout, origin: Option<&str>) -> Result<bool> {
    let Workout { start, end, source, activity, minutes, km, kcal } = workout;
    let sql = "INSERT OR IGNORE INTO workouts VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    Ok(tx.run(sql, params![start, end, source, activity, minutes, km, kcal, origin])? > 0)
}

/// Puts a record's workout in the place of its earlier version, and says whether that differs.
pub fn revise(tx: Tx<'_>, origin: &str, workout: &Workout) -> Result<bool> {
    if select(&tx, "origin = ?", [origin])?.contains(workout) {
        return Ok(false);
    }
    tx.run("DELETE FROM workouts WHERE origin = ?", [origin])?;
    add(tx, workout, Some(origin))
}

pub fn remove(tx: Tx<'_>, Workout { start, end, source, activity, .. }: &Workout) -> Result<()> {
    let sql = "DELETE FROM workouts WHERE (start, finish, source, activity) = (?, ?, ?, ?)";
    tx.run(sql, params![start, end, source, activity]).map(drop)
}

/// Oldest first.
pub fn all(db: &Connection) -> Result<Vec<Workout>> {
    select(db, "true", [])
}

fn select(db: &Connection, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Workout>> {
    let sql =
        format!("SELECT start, finish, source, activity, minutes, km, kcal FROM workouts WHERE {condition} ORDER BY 1");
    db.all(&sql, params, |row| {
        let (start, end, source, activity, minutes, km, kcal) = row.try_into()?;
        Ok(Workout { start, end, source, activity, minutes, km, kcal })
    })
}
