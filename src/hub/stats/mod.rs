//! How much got done against how much was added.

mod picture;

use chrono::{Datelike, Days, NaiveDate};
use rusqlite::Connection;
use serde::Serialize;

use crate::clock::{Moment, Timestamp};
use crate::error::{Error, Result};
use crate::model::words;
use crate::store::Sql;
use crate::store::findings::flag;

/// A dropped finding that never was a task: its making was undone, or it was a list that was split into tasks.
const TAKEN_BACK: &str = "(SELECT verb = 'split' OR verb = 'undone' AND note IS \
        (SELECT verb FROM history WHERE finding = findings.id ORDER BY id LIMIT 1) \
    FROM history WHERE finding = findings.id AND changes -> '$.status' NOT NULL ORDER BY id DESC LIMIT 1) IS TRUE";

/// So many days or weeks, the present one last. Weeks begin on Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    Days(u16),
    Weeks(u16),
}

impl Default for Period {
    fn default() -> Self {
        Self::Days(14)
    }
}

impl Period {
    pub const MAX: u16 = 366;

    /// Reads "30", "30 days", "12w", "month" or nothing.
    pub fn parse(text: &str) -> Result<Self> {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let count = number.parse().ok().filter(|count| (1..=Self::MAX).contains(count));
        match (count, unit.trim().trim_end_matches('s')) {
            _ if text.is_empty() => Ok(Self::default()),
            (Some(count), "" | "d" | "day") => Ok(Self::Days(count)),
            (Some(count), "w" | "week") => Ok(Self::Weeks(count)),
            (None, "week") if number.is_empty() => Ok(Self::Days(7)),
            (None, "month") if number.is_empty() => Ok(Self::Days(30)),
            (None, "year") if number.is_empty() => Ok(Self::Weeks(52)),
            _ => Err(Error::invalid(format!("\"{text}\" is not a period."))
                .hint(format!("Give up to {} days or weeks, such as 30 days or 12 weeks.", Self::MAX))),
        }
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Days(_) => "day",
            Self::Weeks(_) => "week",
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Days(1) => "Today".into(),
            Self::Weeks(1) => "This week".into(),
            Self::Days(count) | Self::Weeks(count) => format!("Last {}", words::count(count.into(), self.unit())),
        }
    }

    /// The first day of each step, and of the one after the last.
    fn bounds(self, today: NaiveDate) -> Vec<NaiveDate> {
        let (count, length, left) = match self {
            Self::Days(count) => (count, 1, 1),
            Self::Weeks(count) => (count, 7, 7 - today.weekday().num_days_from_monday()),
        };
        let end = today + Days::new(left.into());
        (0..=u64::from(count)).rev().map(|back| end - Days::new(back * length)).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Tally {
    pub done: usize,
    pub added: usize,
    pub dropped: usize,
}

/// One day or week.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Step {
    pub start: NaiveDate,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Clone, Debug)]
pub struct Stats {
    pub period: Period,
    pub today: NaiveDate,
    pub steps: Vec<Step>,
    pub total: Tally,
}

impl Stats {
    /// A repeat's occurrence counts as added when it is made. An idea counts once it is promoted or done.
    pub fn of(db: &Connection, period: Period, moment: Moment) -> Result<Self> {
        let days = period.bounds(moment.today());
        let bounds: Vec<Timestamp> = days.iter().map(|day| Timestamp::start_of(*day, moment.zone)).collect();
        let count = |column: &str, condition: &str| -> Result<Vec<usize>> {
            let sql = format!("SELECT {column} FROM findings WHERE {column} >= ? AND {column} < ? AND {condition}");
            let mut counts = vec![0; bounds.len() - 1];
            db.all(&sql, (bounds[0], bounds[counts.len()]), |row| {
                row.get(0).map(|at: Timestamp| counts[bounds.partition_point(|bound| *bound <= at) - 1] += 1)
            })?;
            Ok(counts)
        };
        let is_task =
            format!("(status = 'done' OR NOT flags & {} AND (status != 'dropped' OR NOT {TAKEN_BACK}))", flag::IDEA);
        let (done, added) = (count("closed_at", "status = 'done'")?, count("surfaced_at", &is_task)?);
        let dropped = count("closed_at", &format!("status = 'dropped' AND {is_task}"))?;
        let step =
            |n: usize| Step { start: days[n], tally: Tally { done: done[n], added: added[n], dropped: dropped[n] } };
        let total = Tally { done: done.iter().sum(), added: added.iter().sum(), dropped: dropped.iter().sum() };
        Ok(Self { period, today: moment.today(), steps: (0..done.len()).map(step).collect(), total })
    }

    /// The longest bar.
    pub fn peak(&self) -> usize {
        self.steps.iter().map(|step| step.tally.done.max(step.tally.added)).max().unwrap_or_default()
    }

    /// What it came to, in a sentence.
    pub fn outcome(&self) -> String {
        let Tally { done, added, dropped } = self.total;
        let change = match added.cmp(&(done + dropped)) {
            _ if done + added + dropped == 0 => return "Nothing was added or done.".into(),
            std::cmp::Ordering::Less => format!("shrank by {}", done + dropped - added),
            std::cmp::Ordering::Equal => "is as long as it was".into(),
            std::cmp::Ordering::Greater => format!("grew by {}", added - done - dropped),
        };
        if dropped == 0 { format!("The list {change}.") } else { format!("With {dropped} dropped, the list {change}.") }
    }
}

/// All the findings that there are.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    pub open: usize,
    pub done: usize,
    pub dropped: usize,
}

impl Totals {
    pub fn all(self) -> usize {
        self.open + self.done + self.dropped
    }
}

pub fn totals(db: &Connection) -> Result<Totals> {
    let sql = "SELECT (SELECT count(*) FROM findings) - count(*), count(*) FILTER (WHERE status = 'done'), \
        count(*) FILTER (WHERE status != 'done') FROM findings WHERE closed_at IS NOT NULL";
    let (open, done, dropped) = db.first(sql, [], |row| row.try_into())?.unwrap_or_default();
    Ok(Totals { open, done, dropped })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_are_read_as_people_type_them() {
        let cases = [
            ("", Some(Period::Days(14))),
            ("30", Some(Period::Days(30))),
            ("1 day", Some(Period::Days(1))),
            ("12w", Some(Period::Weeks(12))),
            ("8 weeks", Some(Period::Weeks(8))),
            ("year", Some(Period::Weeks(52))),
            ("0", None),
            ("0 weeks", None),
            ("99999 days", None),
            ("é", None),
        ];
        for (text, period) in cases {
            assert_eq!(Period::parse(text).ok(), period, "{text}");
        }
    }
}
