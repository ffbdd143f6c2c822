//! What the review sees in daily values: shifts, shifts that go together, and values outside the usual range.

use chrono::{Days, NaiveDate};

use super::shift::{self, Shift};
use super::{Observation, Sort};
use crate::health::daily::Point;
use crate::health::metric::{self, Metric};
use crate::health::{amount, figure, median, period};

/// Data that ends longer ago than this says nothing about now.
const STALE_DAYS: i64 = 120;
/// The day on which a shift began is an estimate, which moves a little from week to week.
const SLACK: Days = Days::new(45);

/// Metrics that tend to move for one reason, each with whether it then rises.
const RELATED: [(&str, &[(&str, bool)]); 2] = [
    (
        "Recovery measures",
        &[
            ("resting-heart-rate", true),
            ("hrv", false),
            ("hrv-rmssd", false),
            ("sleep", false),
            ("breathing-rate", true),
        ],
    ),
    ("Weight-related measures", &[("weight", true), ("systolic", true), ("blood-glucose", true), ("steps", false)]),
];

/// `series` has each metric's last year, up to yesterday.
pub fn observe(series: &[(&Metric, &[Point])], today: NaiveDate) -> Vec<Observation> {
    let (mut seen, mut shifts) = (Vec::new(), Vec::new());
    for &(metric, points) in series {
        let Some(last) = points.last().map(|point| point.day).filter(|last| (today - *last).num_days() <= STALE_DAYS)
        else {
            continue;
        };
        seen.extend(outside_range(metric, points, last));
        if let Some(shift) = metric.least_shift.and_then(|least| shift::latest(points, least)) {
            seen.push(shifted(metric, &shift, last));
            shifts.push((metric, shift, last));
        }
    }
    for (name, members) in RELATED {
        let mut moved: Vec<_> =
            shifts.iter().filter(|(metric, shift, _)| members.contains(&(metric.key, rose(shift)))).collect();
        // Two devices' measures of the same thing are one witness.
        moved.dedup_by_key(|(metric, ..)| metric.key.split('-').next());
        let starts = moved.iter().map(|(_, shift, _)| shift.since);
        let (Some(first), Some(latest)) = (starts.clone().min(), starts.max()) else { continue };
        if moved.len() > 1 && (latest - first).num_days() <= 30 {
            let labels: Vec<String> = moved.iter().map(|(metric, ..)| metric::label(metric.key)).collect();
            seen.push(Observation {
                sort: Sort::Together,
                subject: name.into(),
                since: first - SLACK,
                day: moved[0].2,
                title: format!("{name} moved together: {}", labels.join(", ")),
                evidence: moved.iter().map(|(metric, shift, _)| levels(metric, shift)).collect(),
                weight: 3,
            });
        }
    }
    seen
}

fn rose(shift: &Shift) -> bool {
    shift.after.0 > shift.before.0
}

fn levels(metric: &Metric, shift: &Shift) -> String {
    let Shift { since, before, after, .. } = *shift;
    format!(
        "{}: {} on average since {} ({} days), against {} before ({} days)",
        metric::label(metric.key),
        amount(after.0, metric.unit),
        period::day(since),
        after.1,
        amount(before.0, metric.unit),
        before.1
    )
}

fn shifted(metric: &Metric, shift: &Shift, day: NaiveDate) -> Observation {
    let (way, sign) = if rose(shift) { ("above", "+") } else { ("below", "") };
    let change = amount(shift.after.0 - shift.before.0, metric.unit);
    Observation {
        sort: Sort::Shift,
        subject: format!("{}:{way}", metric.key),
        since: shift.since - SLACK,
        day,
        title: format!("{} has stayed {way} your baseline", metric::label(metric.key)),
        evidence: vec![
            levels(metric, shift),
            format!("The change is {sign}{change}; single days vary by about {}", amount(shift.deviation, metric.unit)),
        ],
        weight: 2,
    }
}

/// One odd reading is no finding, unless it is far out.
fn outside_range(metric: &Metric, points: &[Point], day: NaiveDate) -> Option<Observation> {
    let (low, high) = metric.usual?;
    let level_at = |end: usize| {
        let recent =
            points[..end].iter().rev().take(7).filter(|point| (points[end - 1].day - point.day).num_days() < 30);
        (median(recent.clone().map(|point| point.value)), recent.count())
    };
    let (level, days) = level_at(points.len());
    let is_high = level > high;
    let is_out = |level: f64| if is_high { level > high } else { level < low };
    let is_far = level > high * 1.15 || level < low * 0.9;
    if !is_out(level) || days < 3 && !is_far {
        return None;
    }
    let begins = (1..=points.len()).rev().take_while(|end| is_out(level_at(*end).0)).last()?;
    let way = if is_high { "above" } else { "below" };
    Some(Observation {
        sort: Sort::Range,
        subject: format!("daily:{}:{way}", metric.key),
        // A run that fills the whole year began no one knows when.
        since: if begins == 1 { NaiveDate::MIN } else { points[begins - 1].day - SLACK },
        day,
        title: format!("{} is {way} the usual range", metric::label(metric.key)),
        evidence: vec![
            format!(
                "{}, the median of {} up to {}",
                amount(level, metric.unit),
                crate::model::words::count(days, "day"),
                period::day(day)
            ),
            format!("Most adults at rest are between {} and {}", figure(low), amount(high.round(), metric.unit)),
        ],
        weight: if is_far { 4 } else { 3 },
    })
}
