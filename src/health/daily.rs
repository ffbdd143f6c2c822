//! A metric's value for each day, with no moment counted twice.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use chrono_tz::Tz;
use rusqlite::Connection;
use serde::Serialize;

use super::metric::{self, Tally};
use super::period::Period;
use super::samples::{self, DAY, Sample};
use super::workouts::Workout;
use super::{bober, whoop, workouts};
use crate::clock::Timestamp;
use crate::error::Result;

/// How many days of samples are in memory at once.
const CHUNK: i64 = 90;
/// A longer break ends a night's sleep.
const BREAK: i64 = 2 * 3600;
/// Sleep that ends after six in the evening belongs to the next day.
const EVENING: i64 = 6 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Point {
    pub day: NaiveDate,
    pub value: f64,
    /// The lowest and the highest reading of the day. For a total, both are its value.
    #[serde(skip)]
    pub spread: (f64, f64),
}

impl Point {
    pub fn new(day: NaiveDate, value: f64) -> Self {
        Self { day, value, spread: (value, value) }
    }
}

/// The keys of the metrics that have samples, the known ones first.
pub fn metrics(db: &Connection) -> Result<Vec<String>> {
    let mut keys: BTreeSet<String> = samples::all_series(db)?.into_iter().map(|series| series.metric).collect();
    keys.extend((!workouts::all(db)?.is_empty()).then(|| metric::WORKOUTS.into()));
    let known: Vec<String> = metric::METRICS.iter().filter_map(|metric| keys.take(metric.key)).collect();
    Ok(known.into_iter().chain(keys).collect())
}

/// The days of a period that have a value, in order.
pub fn points(db: &Connection, key: &str, period: Period, zone: Tz) -> Result<Vec<Point>> {
    if key == metric::WORKOUTS {
        return of_workouts(db, None, |own| Some(own.minutes), period, zone);
    }
    let mut series = samples::all_series(db)?;
    series.retain(|series| series.metric == key);
    series.sort_by_key(|series| rank(&series.source));
    let extents = series.iter().map(|series| samples::extent(db, series.id)).collect::<Result<Vec<_>>>()?;
    let Some((first, last)) = extents.into_iter().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
        return Ok(Vec::new());
    };
    let (first, last) = ((first - 1).max(number(period.from)), (last + 3).min(number(period.to)));
    let mut points = Vec::new();
    for from in (first..=last).step_by(CHUNK as usize) {
        let to = (from + CHUNK - 1).min(last);
        // The margin holds the zone's offset, a night that began earlier, and whatever overlaps these.
        let read = |own: &samples::Series| Ok((own.source.clone(), samples::read(db, own.id, (from - 3, to + 2))?));
        let days = tally(metric::tally(key), series.iter().map(read).collect::<Result<_>>()?, zone);
        points.extend(days.into_iter().filter(|point| (from..=to).contains(&number(point.day))));
    }
    Ok(points)
}

/// The last day, up to `today`, on which a metric has a value.
pub fn last_day(db: &Connection, key: &str, today: NaiveDate, zone: Tz) -> Result<Option<NaiveDate>> {
    let mut ends = Vec::new();
    for series in samples::all_series(db)?.iter().filter(|series| series.metric == key) {
        ends.push(Timestamp(samples::extent(db, series.id)?.1 * DAY * 1000).day(zone));
    }
    let end = ends.into_iter().max().unwrap_or(today).min(today);
    for period in [Period { to: today, ..Period::ending(end, 3) }, Period::until(today)] {
        if let Some(point) = points(db, key, period, zone)?.pop() {
            return Ok(Some(point.day));
        }
    }
    Ok(None)
}

/// The minutes of workouts on each day, of one activity or of all.
pub fn of_workouts(
    db: &Connection,
    activity: Option<&str>,
    measure: fn(&Workout) -> Option<f64>,
    period: Period,
    zone: Tz,
) -> Result<Vec<Point>> {
    let mut sources: BTreeMap<(u8, String), Vec<Sample>> = BTreeMap::new();
    for workout in workouts::all(db)?.into_iter().filter(|own| activity.is_none_or(|wanted| own.activity == wanted)) {
        let Some(value) = measure(&workout) else { continue };
        let sample = Sample { start: workout.start, end: workout.end, value };
        sources.entry((rank(&workout.source), workout.source)).or_default().push(sample);
    }
    let mut points = tally(Tally::Total, sources.into_iter().map(|((_, name), own)| (name, own)).collect(), zone);
    points.retain(|point| period.contains(point.day));
    Ok(points)
}

fn number(day: NaiveDate) -> i64 {
    day.to_epoch_days().into()
}

/// Which source counts where several cover the same time; the lowest wins.
fn rank(source: &str) -> u8 {
    let lower = source.to_lowercase();
    match source {
        // Its totals span a whole night, so they can only replace another source, never fill its gaps.
        whoop::SOURCE => 0,
        bober::SOURCE => 4,
        // Before the watches, since its owner's name may hold one of their words.
        _ if lower.contains("iphone") => 3,
        _ if ["watch", "montre", "reloj", "orologio", "uhr", "часы"].iter().any(|word| lower.contains(word)) => 1,
        _ if lower.contains("phone") => 3,
        _ => 2,
    }
}

/// The value of each day, from each source's samples in order, the preferred source first.
fn tally(tally: Tally, sources: Vec<(String, Vec<Sample>)>, zone: Tz) -> Vec<Point> {
    let mut counted: Vec<Sample> = Vec::new();
    let mut covered: Vec<(i64, i64)> = Vec::new();
    for (source, samples) in &sources {
        // agent-bober kept the phone's and the watch's samples under one name.
        let overlaps_itself = tally == Tally::Night || tally == Tally::Total && source == bober::SOURCE;
        let mut reach = i64::MIN;
        for sample in samples {
            let (start, end) = span(sample);
            let from = if overlaps_itself { start.max(reach).min(end) } else { start };
            reach = reach.max(end);
            let share = (end - from - overlap(&covered, from, end)) as f64 / (end - start) as f64;
            match tally {
                _ if share <= 0.0 => {}
                Tally::Mean | Tally::Intake => counted.push(*sample),
                Tally::Total | Tally::Night => counted.push(Sample { value: sample.value * share, ..*sample }),
            }
        }
        if sources.len() > 1 {
            covered.extend(samples.iter().map(span));
            covered = joined(covered, 0);
        }
    }
    let nights = if tally == Tally::Night { joined(counted.iter().map(span).collect(), BREAK) } else { Vec::new() };
    let mut days: BTreeMap<NaiveDate, (Point, f64)> = BTreeMap::new();
    for Sample { start, value, .. } in counted {
        let night = nights.get(nights.partition_point(|night| night.1 <= start));
        // Someone who dozes all day has no break, and still gets a value for each day.
        let woke = night.map(|&(from, to)| if to - from > DAY { start } else { to });
        let day = Timestamp(woke.map_or(start, |woke| woke + EVENING) * 1000).day(zone);
        let (point, count) = days.entry(day).or_insert((Point { day, value: 0.0, spread: (value, value) }, 0.0));
        (point.value, point.spread) = (point.value + value, (point.spread.0.min(value), point.spread.1.max(value)));
        *count += 1.0;
    }
    let finished = |(point, count): (Point, f64)| match tally {
        Tally::Mean => Point { value: point.value / count, ..point },
        _ => Point::new(point.day, point.value),
    };
    days.into_values().map(finished).collect()
}

/// An instant counts as its second.
fn span(sample: &Sample) -> (i64, i64) {
    (sample.start, sample.end.max(sample.start + 1))
}

/// The spans in order, with those that are at most `gap` apart made one.
fn joined(mut spans: Vec<(i64, i64)>, gap: i64) -> Vec<(i64, i64)> {
    spans.sort_unstable();
    spans.dedup_by(|later, earlier| {
        let touches = later.0 <= earlier.1 + gap;
        if touches {
            earlier.1 = earlier.1.max(later.1);
        }
        touches
    });
    spans
}

fn overlap(spans: &[(i64, i64)], from: i64, to: i64) -> i64 {
    let reaching = spans[spans.partition_point(|span| span.1 <= from)..].iter().take_while(|span| span.0 < to);
    reaching.map(|span| span.1.min(to) - span.0.max(from)).sum()
}
