//! What the case tables share: a fixed present, and results written as one line.

mod finding;
mod parsing;
mod properties;
mod public_set;
mod repeats;

use chrono_tz::Tz;

use super::{Context, DateOrder, Found, Reminder, find};
use crate::clock::{Moment, Timestamp, When};

const ZONE: Tz = Tz::Europe__Berlin;

fn wall(text: &str) -> Timestamp {
    Timestamp::from_wall(format!("{}:00", text.replace(' ', "T")).parse().unwrap(), ZONE)
}

fn at(now: &str) -> Context {
    Context { moment: Moment { now: wall(now), zone: ZONE }, order: DateOrder::MonthFirst }
}

/// Wednesday, 3 February 2027, at ten.
fn wednesday() -> Context {
    at("2027-02-03 10:00")
}

/// Without the year when that is 2027.
fn show(when: When) -> String {
    let text = match when {
        When::Day(day) => day.to_string(),
        When::At(time) => time.local(ZONE).format("%F %R").to_string(),
    };
    text.trim_start_matches("2027-").to_owned()
}

fn title(text: &str, found: &Found) -> String {
    let mut title = text.to_owned();
    found.spans.iter().rev().for_each(|span| title.replace_range(span.clone(), " "));
    title.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn summary(text: &str, context: &Context) -> String {
    let found = find(text, context);
    let mut parts = vec![title(text, &found)];
    parts.extend(found.due.map(|due| show(due) + if found.fixed { " fixed" } else { "" }));
    parts.extend(found.start.map(|start| format!("start {}", show(start))));
    parts.extend(found.repeat.map(|repeat| repeat.to_string()));
    parts.extend(found.remind.then(|| "remind".to_owned()));
    parts.extend(found.reminder.map(|reminder| match reminder {
        Reminder::At(when) => format!("remind {}", show(when)),
        Reminder::Before(minutes) => format!("remind {minutes} before"),
    }));
    parts.join(" | ").trim().to_owned()
}

/// Checks every `input => expected` line, and reports all that differ. A line without an arrow expects itself.
fn check(table: &str, actual: impl Fn(&str) -> String) {
    let faults: Vec<String> = (table.lines().map(str::trim).filter(|line| !line.is_empty()))
        .filter_map(|line| {
            let (input, expected) = line.split_once(" => ").unwrap_or((line, line));
            let actual = actual(input);
            (actual != expected).then(|| format!("{input} => {actual}    (expected {expected})"))
        })
        .collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
