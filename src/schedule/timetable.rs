//! When a job runs: by a cron expression, or by a repeat in words.

use std::fmt;

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use chrono_tz::Tz;

use super::Cron;
use crate::clock::{Moment, Timestamp, When};
use crate::dates::{self, Context, DateOrder, Repeat};
use crate::error::{Error, Result};

/// When a repeat without a time runs: before the morning's brief and digest.
const EARLY: NaiveTime = NaiveTime::from_hms_opt(7, 0, 0).expect("a valid time");
/// Where a repeat without a start counts from: a Monday and the first of a month.
const ORIGIN: NaiveDate = NaiveDate::from_ymd_opt(2024, 1, 1).expect("a valid date");
/// Another such day, by which to tell the words that count from the present.
const OTHER_ORIGIN: NaiveDate = NaiveDate::from_ymd_opt(2018, 1, 1).expect("a valid date");

#[derive(Clone, Debug)]
pub enum Timetable {
    Cron(Box<Cron>),
    Repeat(Repeat),
}

impl Timetable {
    pub fn cron(text: &str) -> Result<Self> {
        let cron = Cron::try_from(text.to_owned()).map_err(|fault| Error::invalid(format!("{fault}.")))?;
        Ok(Self::Cron(Box::new(cron)))
    }

    /// Reads a repeat such as "weekly" or "every 2 weeks on monday", which begins on a day or at a time on the wall.
    pub fn repeat(text: &str, from: Option<&str>) -> Result<Self> {
        let read = |now: When, from: When| {
            // A repeat keeps wall times, so any zone reads it alike.
            let moment = Moment { now: now.begins(Tz::UTC) - TimeDelta::seconds(1), zone: Tz::UTC };
            let in_order = |order| dates::parse_repeat(text, Some(from), &Context { moment, order });
            match (in_order(DateOrder::DayFirst), in_order(DateOrder::MonthFirst)) {
                (Ok(one), Ok(other)) if one != other => {
                    Err(Error::invalid(format!("In \"{text}\", the day and the month could be either way round."))
                        .hint("Write the month's name, or a date such as 2027-03-01."))
                }
                (one, other) => one.or(other).map_err(|error| {
                    error.hint("Try \"every day\", \"every weekday at 9\" or \"every 2 weeks until 2027-06-30\".")
                }),
            }
        };
        let origin = from.map_or(Ok(When::Day(ORIGIN)), start)?;
        let (repeat, first) = read(origin, origin)?;
        if from.is_none() {
            let (other, other_first) = read(When::Day(OTHER_ORIGIN), When::Day(OTHER_ORIGIN))?;
            let names_start = read(origin, When::Day(OTHER_ORIGIN))?.1 == first;
            if names_start && other_first != first || other.until() != repeat.until() {
                return Err(Error::invalid(format!("When \"{text}\" begins or ends depends on the day it is read."))
                    .hint("Give its dates with their year, or its first day as `from = \"2027-03-01\"`."));
            }
        }
        if repeat.counts_from_completion() {
            return Err(Error::invalid("A job cannot repeat from completion.").hint("Write every, without the !."));
        }
        Ok(Self::Repeat(repeat))
    }

    /// The occurrences after an instant.
    pub fn after(&self, time: Timestamp, zone: Tz) -> Box<dyn Iterator<Item = Timestamp> + '_> {
        match self {
            Self::Cron(cron) => Box::new(cron.after(time, zone)),
            Self::Repeat(repeat) => {
                let first = repeat.next_after(time - TimeDelta::days(1), zone);
                let all = std::iter::successors(first, move |when| repeat.next_after(when.begins(zone), zone));
                Box::new(all.map(move |when| when.or_at(EARLY, zone)).skip_while(move |slot| *slot <= time))
            }
        }
    }
}

/// Reads a day or a time on the wall that means the same whenever, and in whichever order of day and month, it is read.
fn start(text: &str) -> Result<When> {
    let read = |days: i64, order| {
        let now = Timestamp::start_of(ORIGIN, Tz::UTC) + TimeDelta::days(days);
        dates::parse(text, &Context { moment: Moment { now, zone: Tz::UTC }, order }).ok()
    };
    read(0, DateOrder::DayFirst).filter(|one| read(400, DateOrder::MonthFirst) == Some(*one)).ok_or_else(|| {
        Error::invalid(format!("from = \"{text}\" is not one certain day or local time."))
            .hint("Write it as \"2027-03-01\" or \"2027-03-01 09:00\".")
    })
}

impl fmt::Display for Timetable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cron(cron) => cron.fmt(f),
            Self::Repeat(repeat) => repeat.fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_counts_from_its_start() {
        let (zone, now) = (Tz::Europe__Berlin, Timestamp::parse("2027-01-31T06:00:00+01:00").unwrap());
        for (text, from, slots) in [
            ("daily", None, "01-31 07:00, 02-01 07:00, 02-02 07:00"),
            ("weekly", None, "02-01 07:00, 02-08 07:00, 02-15 07:00"),
            ("weekly", Some("2027-01-31 14:30"), "01-31 14:30, 02-07 14:30, 02-14 14:30"),
            ("monthly", Some("2027-01-31T14:30:00"), "01-31 14:30, 02-28 14:30, 03-31 14:30"),
            ("every 2 weeks on Monday", Some("8 Feb 2027"), "02-08 07:00, 02-22 07:00, 03-08 07:00"),
            ("every 6 hours", Some("2027-01-31 05:00"), "01-31 11:00, 01-31 17:00, 01-31 23:00"),
        ] {
            let timetable = Timetable::repeat(text, from).unwrap();
            let found =
                timetable.after(now, zone).take(3).map(|slot| slot.local(zone).format("%m-%d %H:%M").to_string());
            assert_eq!(found.collect::<Vec<_>>().join(", "), slots, "{text}");
        }
        for open in ["daily until June 30", "every day at 9am 10 times", "daily starting June 1", "daily for 3 weeks"] {
            assert!(
                Timetable::repeat(open, None).is_err() && Timetable::repeat(open, Some("2027-03-01")).is_ok(),
                "{open}"
            );
        }
        for certain in
            ["daily until 2027-06-30", "daily starting 2027-06-01 for 3 weeks", "every June 1", "every 3 days"]
        {
            assert!(Timetable::repeat(certain, None).is_ok(), "{certain}");
        }
        assert!(Timetable::repeat("every year on 05/03", None).unwrap_err().message.contains("either way round"));
        for uncertain in ["01/03/2027", "tomorrow", "March 1"] {
            assert!(Timetable::repeat("weekly", Some(uncertain)).is_err(), "{uncertain}");
        }
    }
}
