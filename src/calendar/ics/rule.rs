//! Expanding a recurrence rule, at a cost that does not depend on how old or endless it is.
//!
//! The rule runs on the wall clock, which rrule is told is UTC. So it works alike in zones that only the file defines.

use std::cell::Cell;

use chrono::{Datelike, Months, NaiveDateTime, TimeDelta};
use rrule::{Frequency, RRule, Unvalidated};

use super::outline::quoted;
use super::time::{self, Form, Stamp, Written};
use crate::error::{Error, Result};

/// How many occurrences one calendar's rules may be asked for.
const MAX_OCCURRENCES: u32 = 500_000;

#[derive(Default)]
pub struct Budget(Cell<u32>);

impl Budget {
    fn spend(&self) -> Result<()> {
        if self.0.get() >= MAX_OCCURRENCES {
            return Err(Error::invalid("The calendar repeats more than 500,000 times, which is the limit."));
        }
        self.0.set(self.0.get() + 1);
        Ok(())
    }
}

pub struct Rule {
    text: String,
    start: NaiveDateTime,
    /// On the wall clock of the start.
    pub until: Option<NaiveDateTime>,
}

fn unreadable(rule: &str) -> Error {
    Error::invalid(format!("Its rule, {}, cannot be followed.", quoted(rule)))
}

impl Rule {
    pub fn parse(text: &str, start: &Stamp) -> Result<Self> {
        let text: String = text.chars().filter(|c| !c.is_whitespace() && *c != '\\').collect();
        let (mut parts, mut until) = (Vec::new(), None);
        for part in text.to_ascii_uppercase().split(';').filter(|part| !part.is_empty()) {
            match part.split_once('=').unwrap_or((part, "?")) {
                ("UNTIL", "") => {}
                ("UNTIL", value) => until = Some(last_wall(Written::parse(value)?, start)),
                ("COUNT", count) if count.starts_with('-') => {}
                ("RSCALE", "GREGORIAN") | ("SKIP", "OMIT") | ("INTERVAL", "0") | (_, "") => {}
                (name, _) if name.starts_with("X-") => {}
                // rrule cuts values at byte positions.
                _ if !part.is_ascii() => return Err(unreadable(&text)),
                _ => parts.push(part.to_owned()),
            }
        }
        Ok(Self { text: parts.join(";"), start: start.wall, until })
    }

    /// The wall times from one to the other, both included.
    pub fn between(&self, (from, to): (NaiveDateTime, NaiveDateTime), budget: &Budget) -> Result<Vec<NaiveDateTime>> {
        let to = self.until.map_or(to, |until| until.min(to));
        if to < from.max(self.start) {
            return Ok(Vec::new());
        }
        let unreadable = |_| unreadable(&self.text);
        let rule: RRule<Unvalidated> = self.text.parse().map_err(unreadable)?;
        let start = self.later_start(&rule, from).unwrap_or(self.start);
        let set = rule.build(start.and_utc().with_timezone(&rrule::Tz::UTC)).map_err(unreadable)?.limit();
        let mut walls = Vec::new();
        for wall in set.into_iter().map(|time| time.naive_utc()).take_while(|wall| *wall <= to) {
            budget.spend()?;
            walls.extend((wall >= from).then_some(wall));
        }
        Ok(walls)
    }

    /// A start shortly before `from` that gives the same occurrences from there on.
    fn later_start(&self, rule: &RRule<Unvalidated>, from: NaiveDateTime) -> Option<NaiveDateTime> {
        if rule.get_count().is_some() {
            return None;
        }
        let interval = i64::from(rule.get_interval());
        let whole_periods =
            |gone: i64, period: i64| Some((gone.checked_div(period)? - 1) * period).filter(|skip| *skip > 0);
        let by_months = |months: i64| {
            let gone = i64::from(from.year() - self.start.year()) * 12 + i64::from(from.month0())
                - i64::from(self.start.month0());
            let later = self.start.checked_add_months(Months::new(whole_periods(gone, months * interval)? as u32))?;
            Some(later).filter(|later| later.day() == self.start.day())
        };
        let seconds = match rule.get_freq() {
            Frequency::Yearly => return by_months(12),
            Frequency::Monthly => return by_months(1),
            Frequency::Weekly => 7 * 86_400,
            Frequency::Daily => 86_400,
            Frequency::Hourly => 3600,
            Frequency::Minutely => 60,
            Frequency::Secondly => 1,
        };
        Some(self.start + TimeDelta::seconds(whole_periods((from - self.start).num_seconds(), seconds * interval)?))
    }
}

/// `UNTIL` on the wall clock of the series. A date includes its day.
fn last_wall(until: Written, start: &Stamp) -> NaiveDateTime {
    let stamp = until.or_in(&start.zone);
    match until.form {
        _ if start.is_date => time::end_of(stamp.day(&start.zone).max(until.wall.date())),
        Form::Date => time::end_of(until.wall.date()),
        _ => stamp.wall_in(&start.zone),
    }
}
