//! The review: what the stored values say, by fixed rules and without a model or the network.

mod daily;
mod labs;
mod shift;
#[cfg(test)]
mod trial;

use chrono::NaiveDate;
use rusqlite::Connection;

use super::labs::{LabResult, Standing};
use super::metric::{METRICS, Tally};
use super::period::Period;
use crate::clock::{Moment, Timestamp};
use crate::error::Result;
use crate::model::{Finding, Kind, text};
use crate::store::{Sql, Tx};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Sort {
    Range,
    Shift,
    Together,
    Repeat,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub sort: Sort,
    subject: String,
    /// A finding on the same topic from this day on is about the same episode.
    since: NaiveDate,
    /// Of its latest evidence.
    day: NaiveDate,
    pub title: String,
    pub evidence: Vec<String>,
    /// Its severity and urgency.
    weight: u8,
}

pub fn observe(db: &Connection, moment: Moment) -> Result<Vec<Observation>> {
    let today = moment.today();
    let mut markers = super::labs::by_marker(db)?;
    markers.values_mut().for_each(|results| results.retain(|result| result.day <= today));
    let mut series = Vec::new();
    for metric in METRICS.iter().filter(|metric| metric.least_shift.is_some() || metric.usual.is_some()) {
        let mut points = super::daily::points(db, metric.key, Period::ending(today, 365), moment.zone)?;
        // Today's total is not over yet.
        points.retain(|point| point.day < today || metric.tally != Tally::Total);
        series.push((metric, points));
    }
    let series: Vec<_> = series.iter().map(|(metric, points)| (*metric, &points[..])).collect();
    Ok([labs::observe(&markers, today), daily::observe(&series, today)].concat())
}

impl Observation {
    fn topic(&self) -> String {
        topic(self.sort, &self.subject)
    }

    /// Its finding, under the key of the episode's first one, so that it appears once and stays closed.
    pub fn finding(&self, tx: Tx<'_>, now: Timestamp) -> Result<Finding> {
        let (topic, day) = (self.topic(), self.day.to_string());
        let earlier = "SELECT finding_key FROM raised WHERE topic = ? AND day >= ? ORDER BY day DESC";
        let key = match tx.first(earlier, (&topic, self.since.to_string()), |row| row.get(0))? {
            Some(key) => key,
            None => format!("health:{}:{}", self.sort, text::short_hash(&[&topic, &day])),
        };
        // An episode that is still seen goes on, however long ago it was first raised.
        tx.run("INSERT OR IGNORE INTO raised VALUES (?, ?, ?)", (topic, day, &key))?;
        let kind = match self.sort {
            Sort::Repeat => Kind::Action,
            _ if self.weight > 3 => Kind::Risk,
            _ => Kind::Watch,
        };
        let (urgency, severity, evidence) = (self.weight, self.weight, self.evidence.clone());
        Ok(Finding { key: Some(key), urgency, severity, evidence, ..super::finding(&self.title, kind, now) })
    }
}

fn topic(sort: Sort, subject: &str) -> String {
    format!("{sort}:{subject}")
}

/// The keys of the findings that a later lab result can settle.
pub fn keys_of_lab_findings(db: &Connection) -> Result<Vec<String>> {
    let sql = "SELECT DISTINCT finding_key FROM raised WHERE topic LIKE 'range:lab:%' OR topic LIKE 'repeat:lab:%'";
    db.all(sql, [], |row| row.get(0))
}

/// The keys of the findings about a result's marker that had it as their latest evidence.
pub fn keys_resting_on(db: &Connection, result: &LabResult) -> Result<Vec<String>> {
    let sql = "SELECT finding_key FROM raised WHERE instr(topic, ?) AND day = ?";
    db.all(sql, (format!(":lab:{}:", result.marker), result.day.to_string()), |row| row.get(0))
}

/// Ends an episode as if it had never been raised.
pub fn retract(tx: Tx<'_>, key: &str) -> Result<()> {
    tx.run("DELETE FROM raised WHERE finding_key = ?", [key]).map(drop)
}

/// Lets another program's finding about a marker out of range stand for the review's own.
pub fn adopt(tx: Tx<'_>, marker: &str, standing: Standing, day: NaiveDate, key: &str) -> Result<()> {
    let topic = topic(Sort::Range, &labs::range_subject(marker, standing));
    tx.run("INSERT OR IGNORE INTO raised VALUES (?, ?, ?)", (topic, day.to_string(), key)).map(drop)
}
