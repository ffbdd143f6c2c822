//! Arithmetic on days.

use chrono::{Datelike, Months, NaiveDate, TimeDelta, Weekday};
use serde::{Deserialize, Serialize};

/// A day picked out of a month.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MonthDay {
    Date(u32),
    LastDay,
    Nth(u32, Weekday),
    Last(Weekday),
    FirstWorkday,
    LastWorkday,
}

impl MonthDay {
    /// The day in the month that begins on `first`, if that month has one.
    pub fn within(self, first: NaiveDate) -> Option<NaiveDate> {
        let last = month_end(first)?;
        match self {
            Self::Date(day) => first.with_day(day),
            Self::LastDay => Some(last),
            Self::Nth(nth, weekday) => {
                NaiveDate::from_weekday_of_month_opt(first.year(), first.month(), weekday, nth.try_into().ok()?)
            }
            Self::Last(weekday) => coming(weekday, add_days(last, -6)?),
            Self::FirstWorkday => add_workdays(first.pred_opt()?, 1),
            Self::LastWorkday => add_workdays(last.succ_opt()?, -1),
        }
    }

    /// The same, but a date that the month is too short for falls on its last day.
    pub fn clamped(self, first: NaiveDate) -> Option<NaiveDate> {
        self.within(first).or_else(|| month_end(first).filter(|_| matches!(self, Self::Date(_))))
    }

    /// Whether `month`, or any month, ever has this day.
    pub fn exists(self, month: Option<u32>) -> bool {
        let in_leap_year = |day| NaiveDate::from_ymd_opt(2000, month.unwrap_or(1), day).is_some();
        match self {
            Self::Date(day) => in_leap_year(day),
            Self::Nth(nth, _) => (1..=5).contains(&nth) && in_leap_year(1),
            _ => in_leap_year(1),
        }
    }
}

/// Days outside these years cannot be written as `YYYY-MM-DD`.
pub fn in_range(day: &NaiveDate) -> bool {
    (1..=9998).contains(&day.year())
}

pub fn add_days(day: NaiveDate, days: i64) -> Option<NaiveDate> {
    day.checked_add_signed(TimeDelta::try_days(days)?).filter(in_range)
}

pub fn add_months(day: NaiveDate, months: i64) -> Option<NaiveDate> {
    let count = Months::new(months.unsigned_abs().try_into().ok()?);
    if months < 0 { day.checked_sub_months(count) } else { day.checked_add_months(count) }.filter(in_range)
}

/// The first day of the month so many after that of `day`.
pub fn month_start(day: NaiveDate, months: i64) -> Option<NaiveDate> {
    add_months(day.with_day(1)?, months)
}

pub fn month_end(day: NaiveDate) -> Option<NaiveDate> {
    day.with_day(day.num_days_in_month().into())
}

/// The Monday of the week so many after that of `day`.
pub fn week_start(day: NaiveDate, weeks: i64) -> Option<NaiveDate> {
    add_days(day, weeks * 7 - i64::from(day.weekday().num_days_from_monday()))
}

/// The first such weekday on or after `from`.
pub fn coming(weekday: Weekday, from: NaiveDate) -> Option<NaiveDate> {
    add_days(from, weekday.days_since(from.weekday()).into())
}

fn is_workday(day: NaiveDate) -> bool {
    day.weekday().num_days_from_monday() < 5
}

/// Numbers the workdays in order; a weekend has the number of the Friday before it.
pub fn workday_number(day: NaiveDate) -> i64 {
    let days = i64::from(day.num_days_from_ce()) - 1;
    days.div_euclid(7) * 5 + days.rem_euclid(7).min(4)
}

pub fn add_workdays(day: NaiveDate, count: i64) -> Option<NaiveDate> {
    if count == 0 {
        return Some(day);
    }
    let number = workday_number(day) + count + i64::from(count < 0 && !is_workday(day));
    let days = number.div_euclid(5) * 7 + number.rem_euclid(5) + 1;
    NaiveDate::from_num_days_from_ce_opt(days.try_into().ok()?).filter(in_range)
}
