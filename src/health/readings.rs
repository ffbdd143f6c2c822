//! A day's samples and workouts one by one, so that a wrong one can be taken out.

use std::collections::HashSet;

use chrono::{Datelike, NaiveDate};
use chrono_tz::Tz;
use rusqlite::Connection;
use serde::Serialize;

use super::samples::{self, DAY, Sample, Series};
use super::workouts::{self, Workout};
use super::{daily, figure, metric, slug};
use crate::clock::{Timestamp, When};
use crate::error::{Error, Result};
use crate::store::Tx;

const PRESSURES: [&str; 2] = [metric::SYSTOLIC, metric::DIASTOLIC];

#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    pub at: String,
    pub metric: String,
    pub value: f64,
    pub unit: String,
    pub source: String,
    #[serde(skip)]
    stored: Stored,
}

#[derive(Clone, Debug)]
enum Stored {
    Sample(i64, Sample),
    Workout(Workout),
}

/// The readings of the metric with this name that begin on a day, and have this value if one is given.
pub fn of_day(db: &Connection, name: &str, (day, zone): (NaiveDate, Tz), value: Option<f64>) -> Result<Vec<Reading>> {
    let (keys, slug) = (daily::metrics(db)?, slug(name));
    let named =
        keys.iter().find(|key| **key == slug).or_else(|| keys.iter().find(|key| metric::names(key).contains(&slug)));
    let key = named.ok_or_else(|| {
        Error::not_found(format!("There are no samples of {name}.")).hint("`lodge medical show` lists the metrics.")
    })?;
    if !(1..=9999).contains(&day.year()) {
        return Ok(Vec::new());
    }
    // The two halves of a blood pressure go together.
    let is_pressure = PRESSURES.contains(&key.as_str());
    let is_wanted =
        |series: &&Series| series.metric == *key || is_pressure && PRESSURES.contains(&series.metric.as_str());
    let [from, to] = [When::Day(day).begins(zone), When::Day(day).ends(zone)].map(|time| time.0 / 1000);
    let mut readings = Vec::new();
    let mut add = |start: i64, value: f64, [metric, unit, source]: [&str; 3], stored: Stored| {
        if (from..to).contains(&start) {
            let at = Timestamp(start * 1000).rfc3339(zone);
            readings.push(Reading {
                at,
                metric: metric.into(),
                value,
                unit: unit.into(),
                source: source.into(),
                stored,
            });
        }
    };
    for series in samples::all_series(db)?.iter().filter(is_wanted) {
        for own in samples::read(db, series.id, (from.div_euclid(DAY), to.div_euclid(DAY)))? {
            add(own.start, own.value, [&series.metric, &series.unit, &series.source], Stored::Sample(series.id, own));
        }
    }
    if key == metric::WORKOUTS {
        for own in workouts::all(db)? {
            add(own.start, own.minutes, [key, "min", &own.source], Stored::Workout(own.clone()));
        }
    }
    let has_value = |own: &Reading| value.is_none_or(|value| own.metric == *key && figure(value) == figure(own.value));
    let times: HashSet<String> =
        readings.iter().filter(|own| is_pressure && has_value(own)).map(|own| own.at.clone()).collect();
    readings.retain(|own| has_value(own) || times.contains(&own.at));
    readings.sort_by(|a, b| a.at.cmp(&b.at));
    Ok(readings)
}

pub fn remove(tx: Tx<'_>, reading: &Reading) -> Result<()> {
    match &reading.stored {
        Stored::Sample(series, sample) => samples::remove_one(tx, *series, *sample),
        Stored::Workout(workout) => workouts::remove(tx, workout),
    }
}
