//! What the owner takes, with every dose that they have taken it in.

use rusqlite::Connection;

use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::text;
use crate::store::{Sql, Tx};

const MAX_TEXT: usize = 200;
/// How each [`tag`] begins.
pub const TAG_START: &str = "supplement-";

/// One dose of a supplement over a stretch of time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dose {
    pub name: String,
    pub dose: Option<String>,
    pub since: Timestamp,
    pub until: Option<Timestamp>,
}

impl Dose {
    /// "Vitamin D3, 2000 IU".
    pub fn describe(&self) -> String {
        self.dose.as_ref().map_or(self.name.clone(), |dose| format!("{}, {dose}", self.name))
    }
}

/// The tag of a supplement's reminder, which gives nothing away.
pub fn tag(name: &str) -> String {
    format!("{TAG_START}{}", &text::short_hash(&[&super::slug(name)])[..6])
}

/// Each supplement's doses, oldest first.
pub fn histories(db: &Connection) -> Result<Vec<Vec<Dose>>> {
    let rows =
        db.all("SELECT supplement, name, dose, since, until FROM doses ORDER BY supplement, since, id", [], |row| {
            let (key, name, dose, since, until): (String, _, _, _, _) = row.try_into()?;
            Ok((key, Dose { name, dose, since, until }))
        })?;
    Ok(rows.chunk_by(|a, b| a.0 == b.0).map(|doses| doses.iter().map(|(_, dose)| dose.clone()).collect()).collect())
}

pub fn current(db: &Connection) -> Result<Vec<Dose>> {
    Ok(histories(db)?.into_iter().flatten().filter(|dose| dose.until.is_none()).collect())
}

pub fn history(db: &Connection, name: &str) -> Result<Vec<Dose>> {
    Ok(histories(db)?.into_iter().find(|doses| super::slug(&doses[0].name) == super::slug(name)).unwrap_or_default())
}

/// Begins a supplement or changes its dose. Without a dose, one that is being taken keeps its own.
pub fn add(tx: Tx<'_>, name: &str, dose: Option<&str>, now: Timestamp) -> Result<Dose> {
    let (name, dose) = (name.trim(), dose.map(str::trim).filter(|dose| !dose.is_empty()));
    if super::slug(name).is_empty() || name.len().max(dose.map_or(0, str::len)) > MAX_TEXT {
        return Err(Error::invalid(format!(
            "A supplement needs a name, and name and dose are at most {MAX_TEXT} letters each."
        )));
    }
    let taken = history(&tx, name)?.into_iter().find(|own| own.until.is_none());
    let name = match taken {
        Some(taken) if dose.is_none() || dose == taken.dose.as_deref() => return Ok(taken),
        Some(_) => stop(tx, name, now)?.name,
        None => text::one_line(name, MAX_TEXT).into(),
    };
    let dose = Dose { name, dose: dose.map(|dose| text::one_line(dose, MAX_TEXT).into()), since: now, until: None };
    record(tx, &dose).map(|()| dose)
}

pub fn stop(tx: Tx<'_>, name: &str, now: Timestamp) -> Result<Dose> {
    let taken = history(&tx, name)?.into_iter().find(|own| own.until.is_none()).ok_or_else(|| {
        Error::not_found("You take no supplement of that name.").hint("`lodge medical supplements list` shows them.")
    })?;
    tx.run("UPDATE doses SET until = max(since, ?) WHERE supplement = ? AND until IS NULL", (now, super::slug(name)))?;
    Ok(Dose { until: Some(now), ..taken })
}

pub(super) fn record(tx: Tx<'_>, Dose { name, dose, since, until }: &Dose) -> Result<()> {
    let sql = "INSERT INTO doses (supplement, name, dose, since, until) VALUES (?, ?, ?, ?, ?)";
    tx.run(sql, (super::slug(name), name, dose, since, until)).map(drop)
}
