//! Dates, lengths of time and counts as Lodge says them.

use chrono::{Datelike, NaiveDate, TimeDelta, Timelike};

use crate::clock::{Moment, Timestamp, When};

const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// "Fri 5 Mar", with the year where it is not that of `today`.
pub fn date(day: NaiveDate, today: NaiveDate) -> String {
    let (weekday, month) = (WEEKDAYS[day.weekday() as usize], MONTHS[day.month0() as usize]);
    if day.year() == today.year() {
        format!("{weekday} {} {month}", day.day())
    } else {
        format!("{weekday} {} {month} {}", day.day(), day.year())
    }
}

/// "today", "tomorrow 15:00" or "Fri 5 Mar".
pub fn when(when: When, moment: Moment) -> String {
    let (day, today) = (when.day(moment.zone), moment.today());
    let day = match (day - today).num_days() {
        -1 => "yesterday".into(),
        0 => "today".into(),
        1 => "tomorrow".into(),
        _ => date(day, today),
    };
    match when {
        When::Day(_) => day,
        When::At(time) => format!("{day} {}", clock(time, moment)),
    }
}

pub fn instant(time: Timestamp, moment: Moment) -> String {
    when(When::At(time), moment)
}

/// "15:00".
pub fn clock(time: Timestamp, moment: Moment) -> String {
    let time = time.local(moment.zone);
    format!("{:02}:{:02}", time.hour(), time.minute())
}

/// "45m", "2h", "1h30" or "3d", as capture reads them.
pub fn minutes(minutes: i64) -> String {
    match (minutes / 60, minutes % 60) {
        (..=0, _) => format!("{minutes}m"),
        (hours, 0) if hours % 24 == 0 => format!("{}d", hours / 24),
        (hours, 0) => format!("{hours}h"),
        (hours, rest) => format!("{hours}h{rest:02}"),
    }
}

/// Roughly how long: "5 min", "3 h", "12 days".
pub fn span(span: TimeDelta) -> String {
    match (span.num_seconds().abs() + 30) / 60 {
        minutes @ ..60 => format!("{} min", minutes.max(1)),
        minutes @ ..2880 => format!("{} h", (minutes + 30) / 60),
        minutes => format!("{} days", minutes / 1440),
    }
}

/// "1 task", "2 tasks".
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "p1" for urgency 5, down to "p5".
pub fn priority(urgency: u8) -> String {
    format!("p{}", 6 - urgency.min(5))
}
