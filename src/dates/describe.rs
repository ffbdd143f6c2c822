//! Writes a repeat out, in words or as an iCalendar rule.

use std::fmt;

use chrono::{NaiveTime, Timelike, Weekday};
use chrono_tz::Tz;

use super::calendar::MonthDay;
use super::repeat::{DAY_END, Repeat, Rule, Unit};
use super::words::{WEEK, WEEKDAY_NAMES};

/// The repeat in words, such as "every weekday at 09:00"; [`super::parse_repeat`] reads them back.
impl fmt::Display for Repeat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rule = &self.0;
        f.write_str(if rule.from_completion { "every! " } else { "every " })?;
        let unit = format!("{:?}", rule.unit).to_lowercase();
        let weekdays = list(rule.weekdays.iter().map(|day| weekday_name(*day).to_owned()));
        match rule.interval {
            1 if rule.weekdays == WEEK[..5] => f.write_str("weekday")?,
            1 if !weekdays.is_empty() => f.write_str(&weekdays)?,
            1 => f.write_str(&unit)?,
            interval if weekdays.is_empty() => write!(f, "{interval} {unit}s")?,
            interval => write!(f, "{interval} {unit}s on {weekdays}")?,
        }
        if !rule.days.is_empty() {
            write!(f, " on the {}", list(rule.days.iter().map(|day| month_day(*day))))?;
        }
        if let Some(month) = rule.month.and_then(|month| chrono::Month::try_from(month as u8).ok()) {
            write!(f, " of {}", month.name())?;
        }
        if rule.unit > Unit::Hour && !rule.times.is_empty() {
            write!(f, " at {}", list(rule.times.iter().map(|time| clock(*time))))?;
        }
        match rule.until {
            Some(until) if until.time() == DAY_END => write!(f, " until {}", until.date()),
            Some(until) => write!(f, " until {} {}", until.date(), clock(until.time())),
            None => Ok(()),
        }
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

fn weekday_name(day: Weekday) -> &'static str {
    WEEKDAY_NAMES[day.num_days_from_monday() as usize]
}

fn clock(time: NaiveTime) -> String {
    let text = time.format(if time.second() == 0 { "%H:%M" } else { "%H:%M:%S" });
    text.to_string()
}

fn ordinal(number: u32) -> String {
    let suffix = match number {
        1 | 21 | 31 => "st",
        2 | 22 => "nd",
        3 | 23 => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

fn month_day(day: MonthDay) -> String {
    match day {
        MonthDay::Date(date) => ordinal(date),
        MonthDay::LastDay => "last day".into(),
        MonthDay::Nth(nth, weekday) => format!("{} {}", ordinal(nth), weekday_name(weekday)),
        MonthDay::Last(weekday) => format!("last {}", weekday_name(weekday)),
        MonthDay::FirstWorkday => "first workday".into(),
        MonthDay::LastWorkday => "last workday".into(),
    }
}

impl Repeat {
    /// The iCalendar RRULE value, where one says the same.
    pub fn rrule(&self, zone: Tz) -> Option<String> {
        let rule = Some(&self.0).filter(|rule| !rule.from_completion)?;
        let frequency = match rule.unit {
            Unit::Minute => "MINUTELY",
            Unit::Hour => "HOURLY",
            Unit::Day => "DAILY",
            Unit::Workday => return None,
            Unit::Week => "WEEKLY",
            Unit::Month => "MONTHLY",
            Unit::Year => "YEARLY",
        };
        let mut parts = vec![format!("FREQ={frequency}")];
        parts.extend((rule.interval > 1).then(|| format!("INTERVAL={}", rule.interval)));
        parts.extend(rule.month.map(|month| format!("BYMONTH={month}")));
        if !rule.weekdays.is_empty() {
            parts.push(format!("BYDAY={}", commas(rule.weekdays.iter().map(|day| code(*day)))));
        }
        if !rule.days.is_empty() {
            parts.push(by_days(rule)?);
        }
        if let [first, _, ..] = rule.times[..] {
            // Hours and minutes multiply out, and BYSETPOS would pick among the times too.
            let same_minute = rule.times.iter().all(|time| time.with_hour(0) == first.with_hour(0));
            if !same_minute || parts.iter().any(|part| part.contains("BYSETPOS")) {
                return None;
            }
            parts.push(format!("BYHOUR={}", commas(rule.times.iter().map(Timelike::hour))));
        }
        if let Some((until, end)) = rule.until.zip(rule.end(zone)) {
            let text = if rule.times.is_empty() { until.format("%Y%m%d") } else { end.utc().format("%Y%m%dT%H%M%SZ") };
            parts.push(format!("UNTIL={text}"));
        }
        Some(parts.join(";"))
    }
}

fn commas(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

fn code(day: Weekday) -> String {
    weekday_name(day)[..2].to_uppercase()
}

fn by_days(rule: &Rule) -> Option<String> {
    // iCalendar skips a month that lacks the date, where Lodge takes the month's last day.
    let always_exists = |date| date <= 28 || rule.month.is_some_and(|month| month != 2);
    let date = |day: &MonthDay| match *day {
        MonthDay::Date(date) if always_exists(date) => Some(date.to_string()),
        MonthDay::Date(31) | MonthDay::LastDay => Some("-1".into()),
        _ => None,
    };
    let weekday = |day: &MonthDay| match *day {
        MonthDay::Nth(nth, weekday) => Some(format!("{nth}{}", code(weekday))),
        MonthDay::Last(weekday) => Some(format!("-1{}", code(weekday))),
        _ => None,
    };
    if let Some(dates) = rule.days.iter().map(date).collect::<Option<Vec<_>>>() {
        return Some(format!("BYMONTHDAY={}", dates.join(",")));
    }
    match rule.days[..] {
        [MonthDay::Date(date)] => Some(format!("BYMONTHDAY={};BYSETPOS=-1", commas(28..=date))),
        [MonthDay::FirstWorkday] => Some("BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1".into()),
        [MonthDay::LastWorkday] => Some("BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1".into()),
        _ => Some(format!("BYDAY={}", rule.days.iter().map(weekday).collect::<Option<Vec<_>>>()?.join(","))),
    }
}
