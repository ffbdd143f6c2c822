//! The values of one metric or lab marker over time, whichever of the two a name means.

use chrono::NaiveDate;
use rusqlite::Connection;
use serde::Serialize;

use super::daily::{self, Point};
use super::metric::{self, Tally};
use super::period::Period;
use super::{labs, samples, workouts};
use crate::clock::Moment;
use crate::error::{Error, Result};

/// Other words for kinds of workout. Walking has none, since "how far did I walk" means the whole day.
const VERBS: [(&str, &str); 5] = [
    ("running", "run runs ran"),
    ("cycling", "cycle cycled bike biked ride rode"),
    ("swimming", "swim swims swam"),
    ("hiking", "hike hikes hiked"),
    ("rowing", "row rowed"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Metric(String),
    /// The workouts of one kind.
    Activity(String),
    /// The distance of those workouts.
    Distance(String),
    Marker(String),
}

#[derive(Clone, Debug, Serialize)]
pub struct Trend {
    pub metric: String,
    pub label: String,
    pub unit: String,
    #[serde(flatten)]
    pub period: Period,
    pub days: Vec<Point>,
    /// A marker's results as the lab reported them, among them those that have no place in `days`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<labs::LabResult>,
    /// The lab's reference range, or where most adults are.
    #[serde(skip)]
    pub range: (Option<f64>, Option<f64>),
    #[serde(skip)]
    pub tally: Tally,
}

impl Trend {
    pub fn values(&self) -> Vec<f64> {
        self.days.iter().map(|point| point.value).collect()
    }

    pub fn mean(&self) -> f64 {
        super::mean(&self.values())
    }
}

/// What there is data for, with the slugs that name each.
pub fn subjects(db: &Connection) -> Result<Vec<(Subject, Vec<String>)>> {
    let mut subjects: Vec<_> =
        daily::metrics(db)?.into_iter().map(|key| (Subject::Metric(key.clone()), metric::names(&key))).collect();
    let activities: std::collections::BTreeSet<_> = workouts::all(db)?.into_iter().map(|own| own.activity).collect();
    subjects.extend(activities.into_iter().map(|name| {
        let verbs = VERBS.iter().filter(|(activity, _)| *activity == name).flat_map(|(_, verbs)| verbs.split(' '));
        (Subject::Activity(name.clone()), verbs.map(Into::into).chain([name.clone()]).collect())
    }));
    for (key, results) in labs::by_marker(db)? {
        let mut names = labs::marker::names(&key);
        names.extend(results.iter().map(|result| super::slug(&result.name)));
        subjects.push((Subject::Marker(key), names));
    }
    Ok(subjects)
}

/// Takes the longest name of a metric or marker out of the words. One without data is an error, never another's values.
pub fn take_subject(db: &Connection, words: &mut Vec<String>) -> Result<Option<Subject>> {
    let mut names: Vec<(Option<Subject>, String)> = Vec::new();
    for (subject, own) in subjects(db)? {
        names.extend(own.into_iter().map(|name| (Some(subject.clone()), name)));
    }
    let known = metric::METRICS.iter().map(|metric| metric::names(metric.key));
    let markers = labs::marker::MARKERS.iter().map(|marker| labs::marker::names(marker.key));
    names.extend(known.chain(markers).flatten().map(|name| (None, name)));
    let found = names.into_iter().filter_map(|(subject, name)| {
        let parts: Vec<&str> = name.split('-').collect();
        let at = words.windows(parts.len()).position(|window| window == parts)?;
        Some((subject, at..at + parts.len(), name))
    });
    match found.min_by_key(|(_, place, name)| std::cmp::Reverse((place.len(), name.len() > 3))) {
        None => Ok(None),
        Some((None, _, name)) => {
            let meant = metric::METRICS.iter().find(|metric| metric::names(metric.key).contains(&name));
            let meant = meant.map_or("that".into(), |metric| metric::label(metric.key).to_lowercase());
            Err(Error::not_found(format!("Nothing is stored for {meant}.")).hint("`lodge medical show` lists what is."))
        }
        Some((subject, place, _)) => {
            words.drain(place);
            Ok(subject)
        }
    }
}

/// The values in a period. Without one: all of a marker's results, or the last 90 days that a metric has.
pub fn of(db: &Connection, subject: &Subject, period: Option<Period>, moment: Moment) -> Result<Trend> {
    let (today, zone) = (moment.today(), moment.zone);
    let recent = |key: &str| -> Result<Period> {
        let last = || Ok(Period::ending(daily::last_day(db, key, today, zone)?.unwrap_or(today), 90));
        period.map_or_else(last, Ok)
    };
    let of_metric = |key: &str, period: Period, days: Vec<Point>| -> Result<Trend> {
        let range = metric::known(key).and_then(|metric| metric.usual).unzip();
        let (unit, results) = (samples::unit_of(db, key)?.unwrap_or_default(), Vec::new());
        Ok(Trend {
            metric: key.into(),
            label: metric::label(key),
            unit,
            period,
            days,
            results,
            range,
            tally: metric::tally(key),
        })
    };
    let mut trend = match subject {
        Subject::Metric(key) => {
            let period = recent(key)?;
            of_metric(key, period, daily::points(db, key, period, zone)?)?
        }
        Subject::Activity(name) => {
            let period = recent(metric::WORKOUTS)?;
            let days = daily::of_workouts(db, Some(name), |own| Some(own.minutes), period, zone)?;
            Trend { label: metric::label(name), ..of_metric(metric::WORKOUTS, period, days)? }
        }
        Subject::Distance(name) => {
            let period = recent(metric::WORKOUTS)?;
            let days = daily::of_workouts(db, Some(name), |own| own.km, period, zone)?;
            let (metric, label) = (format!("{name}-distance"), format!("{} distance", metric::label(name)));
            Trend { metric, label, unit: "km".into(), ..of_metric(super::metric::WORKOUTS, period, days)? }
        }
        Subject::Marker(key) => {
            let period = period.unwrap_or(Period::until(today));
            let mut results = labs::by_marker(db)?.remove(key).unwrap_or_default();
            let label = results.last().map(labs::LabResult::label).unwrap_or_default();
            results.retain(|result| period.contains(result.day));
            let (days, last) = (labs::comparable(&results), results.last());
            let (unit, range) = last.map(|last| (last.unit.clone(), (last.low, last.high))).unwrap_or_default();
            Trend { metric: key.clone(), label, unit, period, days, results, range, tally: Tally::Mean }
        }
    };
    if trend.period.from == NaiveDate::MIN {
        let first = trend.results.first().map(|result| result.day).or(trend.days.first().map(|point| point.day));
        trend.period.from = first.unwrap_or(today);
    }
    Ok(trend)
}
