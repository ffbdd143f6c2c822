//! A repeat and its occurrences.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::calendar::{
    MonthDay, add_days, add_months, add_workdays, coming, in_range, month_start, week_start, workday_number,
};
use crate::clock::{Timestamp, When};

pub const MAX_INTERVAL: u32 = 10_000;
/// The longest list of days or times.
pub const MAX_LIST: usize = 31;
/// How many periods in a row may lack the day, as most Februaries lack a fifth Monday.
const MAX_EMPTY_PERIODS: i64 = 60;
/// The time of an end that includes its whole day.
pub const DAY_END: NaiveTime = NaiveTime::from_hms_opt(23, 59, 59).expect("a valid time");

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Unit {
    Minute,
    Hour,
    Day,
    Workday,
    Week,
    Month,
    Year,
}

/// A series of occurrences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Rule")]
pub struct Repeat(pub(super) Rule);

/// A repeat's fields, before they are checked. Dates and times are those on the wall.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    pub interval: u32,
    pub unit: Unit,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub weekdays: Vec<Weekday>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub month: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub days: Vec<MonthDay>,
    /// None for whole days. Minutes and hours count from the one time given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub times: Vec<NaiveTime>,
    pub first: NaiveDate,
    /// The last moment at which an occurrence may begin.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<NaiveDateTime>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub from_completion: bool,
}

impl TryFrom<Rule> for Repeat {
    type Error = &'static str;

    fn try_from(mut rule: Rule) -> Result<Self, Self::Error> {
        rule.weekdays.sort_by_key(Weekday::num_days_from_monday);
        rule.weekdays.dedup();
        rule.times.sort();
        rule.times.dedup();
        let has_days = !rule.weekdays.is_empty() || !rule.days.is_empty();
        let checks = [
            ((1..=MAX_INTERVAL).contains(&rule.interval), "a repeat's interval must be from 1 to 10000"),
            (rule.days.len().max(rule.times.len()) <= MAX_LIST, "a repeat may list at most 31 days or times"),
            (rule.weekdays.is_empty() || rule.unit == Unit::Week, "only a weekly repeat has weekdays"),
            (rule.days.is_empty() || rule.unit >= Unit::Month, "only a monthly or yearly repeat has days"),
            (rule.month.is_some() == (rule.unit == Unit::Year && has_days), "a month goes with a yearly repeat's days"),
            (rule.days.iter().all(|day| day.exists(rule.month)), "a repeat names a day or month that does not exist"),
            (has_days || rule.unit < Unit::Week || rule.from_completion, "a repeat must name its days"),
            (rule.unit > Unit::Hour || rule.times.len() == 1, "a repeat in minutes or hours needs one starting time"),
            (
                in_range(&rule.first) && rule.until.is_none_or(|until| in_range(&until.date())),
                "a repeat's years must be from 1 to 9998",
            ),
        ];
        checks.into_iter().find(|(holds, _)| !holds).map_or(Ok(Self(rule)), |(_, fault)| Err(fault))
    }
}

impl Repeat {
    /// The last moment on the wall at which an occurrence may begin.
    pub fn until(&self) -> Option<NaiveDateTime> {
        self.0.until
    }

    /// Whether the next occurrence counts from completion (`every!`).
    pub fn counts_from_completion(&self) -> bool {
        self.0.from_completion
    }

    /// The first occurrence that begins after `after`; none once the series has ended.
    /// A series that counts from completion gives the occurrence that follows a completion at `after`.
    pub fn next_after(&self, after: Timestamp, zone: Tz) -> Option<When> {
        let rule = &self.0;
        let next = if rule.from_completion { rule.after_completion(after, zone) } else { rule.after(after, zone) };
        next.filter(|next| rule.end(zone).is_none_or(|end| next.begins(zone) <= end))
    }

    /// The last occurrence that has begun by `now`; none for a series that counts from completion.
    pub fn latest_by(&self, now: Timestamp, zone: Tz) -> Option<When> {
        let rule = Some(&self.0).filter(|rule| !rule.from_completion)?;
        let now = rule.end(zone).map_or(now, |end| end.min(now));
        if let Some((origin, step)) = rule.elapsed(zone) {
            return (now >= origin).then(|| When::At(Timestamp(now.0 - now.0.saturating_sub(origin.0) % step)));
        }
        let last = rule.period_of(now.day(zone));
        ((last - MAX_EMPTY_PERIODS).max(0)..=last)
            .rev()
            .find_map(|period| rule.occurrences(period, zone).filter(|when| when.begins(zone) <= now).last())
    }
}

impl Rule {
    pub fn end(&self, zone: Tz) -> Option<Timestamp> {
        self.until.map(|until| Timestamp::from_wall(until, zone))
    }

    /// The origin and the step in milliseconds, for a series that counts elapsed time.
    fn elapsed(&self, zone: Tz) -> Option<(Timestamp, i64)> {
        let unit = match self.unit {
            Unit::Minute => 60_000,
            Unit::Hour => 3_600_000,
            _ => return None,
        };
        Some((Timestamp::from_wall(self.first.and_time(*self.times.first()?), zone), unit * i64::from(self.interval)))
    }

    /// The first scheduled occurrence that begins after `after`, whether or not the series has ended.
    pub fn after(&self, after: Timestamp, zone: Tz) -> Option<When> {
        if let Some((origin, step)) = self.elapsed(zone) {
            let steps = if after < origin { 0 } else { after.0.checked_sub(origin.0)? / step + 1 };
            let next = Timestamp(origin.0.checked_add(steps.checked_mul(step)?)?);
            return (Timestamp::from(next.utc()) == next && in_range(&next.day(zone))).then_some(When::At(next));
        }
        let first = self.period_of(after.day(zone)).max(0);
        (first..=first + MAX_EMPTY_PERIODS)
            .find_map(|period| self.occurrences(period, zone).find(|when| when.begins(zone) > after))
    }

    fn after_completion(&self, done: Timestamp, zone: Tz) -> Option<When> {
        if let Some((_, step)) = self.elapsed(zone) {
            return Some(When::At(done.whole_seconds() + TimeDelta::milliseconds(step)));
        }
        let day = done.day(zone);
        if self.weekdays.is_empty() && self.days.is_empty() {
            return self.on(self.advance(day, self.interval.into())?, zone).next();
        }
        let first = add_days(self.advance(day, i64::from(self.interval) - 1)?, 1)?;
        Self { first, interval: 1, ..self.clone() }.after(Timestamp(Timestamp::start_of(first, zone).0 - 1), zone)
    }

    fn advance(&self, day: NaiveDate, units: i64) -> Option<NaiveDate> {
        match self.unit {
            Unit::Minute | Unit::Hour | Unit::Day => add_days(day, units),
            Unit::Workday => add_workdays(day, units),
            Unit::Week => add_days(day, units * 7),
            Unit::Month => add_months(day, units),
            Unit::Year => add_months(day, units * 12),
        }
    }

    /// The number of the last period that begins by `day`; the first has number 0.
    fn period_of(&self, day: NaiveDate) -> i64 {
        let number = |day: NaiveDate| match self.unit {
            Unit::Minute | Unit::Hour | Unit::Day => i64::from(day.num_days_from_ce()),
            Unit::Workday => workday_number(day),
            Unit::Week => workday_number(day).div_euclid(5),
            Unit::Month => i64::from(day.year()) * 12 + i64::from(day.month()),
            Unit::Year => day.year().into(),
        };
        (number(day) - number(self.first)).div_euclid(self.interval.into())
    }

    fn dates(&self, period: i64) -> Option<Vec<NaiveDate>> {
        let day = self.advance(self.first, period * i64::from(self.interval))?;
        let mut dates: Vec<NaiveDate> = match self.unit {
            Unit::Week => self.weekdays.iter().filter_map(|weekday| coming(*weekday, week_start(day, 0)?)).collect(),
            Unit::Month | Unit::Year => {
                let first = month_start(day, 0)?.with_month(self.month.unwrap_or(day.month()))?;
                self.days.iter().filter_map(|day| day.clamped(first)).collect()
            }
            _ => vec![day],
        };
        dates.retain(|date| *date >= self.first);
        dates.sort();
        Some(dates)
    }

    fn occurrences(&self, period: i64, zone: Tz) -> impl Iterator<Item = When> {
        self.dates(period).into_iter().flatten().flat_map(move |date| self.on(date, zone))
    }

    fn on(&self, date: NaiveDate, zone: Tz) -> impl Iterator<Item = When> {
        let timed = self.times.iter().map(move |time| When::At(Timestamp::from_wall(date.and_time(*time), zone)));
        timed.chain(self.times.is_empty().then_some(When::Day(date)))
    }
}
