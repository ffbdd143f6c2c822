//! Giving the samples back, as they are read.

use std::io::Write;

use chrono_tz::Tz;
use rusqlite::Connection;
use serde::Serialize;
use serde_json::{Value, json};

use super::{labs, samples, workouts};
use crate::clock::Timestamp;
use crate::error::Result;

/// Writes one JSON object: the fields of `rest`, the lab results, the workouts, the findings and the samples. Counts the last.
pub fn write(
    db: &Connection,
    mut rest: Value,
    findings: impl Iterator<Item: Serialize>,
    zone: Tz,
    out: &mut dyn Write,
) -> Result<usize> {
    let time = |seconds: i64| Timestamp(seconds * 1000).rfc3339(zone);
    let workout = |own: &workouts::Workout| {
        json!({"activity": own.activity, "source": own.source, "start": time(own.start), "end": time(own.end),
            "minutes": own.minutes, "km": own.km, "kcal": own.kcal})
    };
    rest["labs"] = serde_json::to_value(labs::all(db)?)?;
    rest["workouts"] = workouts::all(db)?.iter().map(workout).collect();
    let left_open = |object: String| object[..object.len() - 1].to_owned();
    write!(out, "{},\"findings\":[", left_open(rest.to_string()))?;
    for (number, finding) in findings.enumerate() {
        write!(out, "{}\n{}", if number == 0 { "" } else { "," }, serde_json::to_string(&finding)?)?;
    }
    write!(out, "],\"samples\":[")?;
    let mut count = 0;
    for series in samples::all_series(db)? {
        let (names, (first, last)) = (left_open(serde_json::to_string(&series)?), samples::extent(db, series.id)?);
        for day in (first..=last).step_by(32) {
            for sample in samples::read(db, series.id, (day, day + 31))? {
                let (comma, start, end) = (if count == 0 { "" } else { "," }, time(sample.start), time(sample.end));
                write!(
                    out,
                    "{comma}\n{names},\"start\":\"{start}\",\"end\":\"{end}\",\"value\":{}}}",
                    json!(sample.value)
                )?;
                count += 1;
            }
        }
    }
    writeln!(out, "]}}")?;
    Ok(count)
}
