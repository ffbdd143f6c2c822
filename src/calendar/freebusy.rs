//! agent-bober's list of busy times.

use chrono::NaiveDateTime;
use chrono_tz::Tz;
use serde_json::Value;

use super::{Event, Reading, Span};
use crate::clock::{Timestamp, When};
use crate::error::Error;

const SHAPE: &str = r#"Each entry looks like {"startIso": "2027-01-04T09:00:00Z", "endIso": "2027-01-04T10:00:00Z"}."#;

/// Reads `[{"startIso", "endIso"}]`, or the pairs that `calendar busy --json` prints.
pub fn read(text: &str, zone: Tz) -> Reading {
    let mut entries = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter() {
        match value {
            Ok(Value::Array(list)) => entries.extend(list),
            Ok(entry) => entries.push(entry),
            Err(error) => {
                return Reading::failed(Error::invalid(format!("This is not valid JSON: {error}.")).hint(SHAPE));
            }
        }
    }
    let mut reading = Reading::default();
    for (index, entry) in entries.iter().enumerate() {
        let time = |names: [&str; 2], place: usize| {
            let named = || {
                entry
                    .as_object()?
                    .iter()
                    .find(|(key, _)| names.iter().any(|name| key.trim().eq_ignore_ascii_case(name)))
            };
            instant(entry.get(place).or_else(|| Some(named()?.1))?.as_str()?.trim(), zone)
        };
        let cause = match (time(["startIso", "start"], 0), time(["endIso", "end"], 1)) {
            (Some(start), Some(end)) if start <= end => {
                reading.events.push(Event::busy(Span::new(start, end)));
                continue;
            }
            (Some(_), Some(_)) => "It ends before it starts.",
            (None, _) => "Its startIso is missing or is not an ISO 8601 time.",
            (_, None) => "Its endIso is missing or is not an ISO 8601 time.",
        };
        reading.problems.push(Error::invalid(cause).hint(SHAPE).at(format!("entry {}", index + 1)).into());
    }
    reading
}

fn instant(text: &str, zone: Tz) -> Option<Timestamp> {
    let text = text.replacen(' ', "T", 1);
    let with_offset = || chrono::DateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M%#z").ok().map(Timestamp::from);
    let lenient = || text.parse::<chrono::DateTime<chrono::FixedOffset>>().ok().map(Timestamp::from);
    let local = || {
        let wall = text.parse().or_else(|_| NaiveDateTime::parse_from_str(&text, "%Y-%m-%dT%H:%M"));
        wall.ok().map(|wall| Timestamp::from_wall(wall, zone))
    };
    When::parse_iso(&text).map(|when| when.begins(zone)).or_else(lenient).or_else(with_offset).or_else(local)
}
