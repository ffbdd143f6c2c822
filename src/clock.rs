//! The time, as Lodge reads, keeps and prints it.

use std::ops::{Add, Sub};

use chrono::{DateTime, LocalResult, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};

/// An instant, stored as milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn now() -> Self {
        Utc::now().into()
    }

    /// Reads RFC 3339, such as `2027-03-01T09:00:00+01:00`.
    pub fn parse(text: &str) -> Option<Self> {
        DateTime::parse_from_rfc3339(text).ok().map(Self::from)
    }

    /// The instant of a wall time. One that daylight saving skips falls right after the gap; a repeated one is the first.
    pub fn from_wall(wall: NaiveDateTime, zone: Tz) -> Self {
        match zone.from_local_datetime(&wall) {
            LocalResult::Single(time) | LocalResult::Ambiguous(time, _) => time.into(),
            LocalResult::None => match chrono_tz::GapInfo::new(&wall, &zone).and_then(|gap| gap.end) {
                Some(end) => end.into(),
                None => wall.and_utc().into(),
            },
        }
    }

    pub fn start_of(day: NaiveDate, zone: Tz) -> Self {
        Self::from_wall(day.and_time(NaiveTime::MIN), zone)
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    pub fn local(self, zone: Tz) -> DateTime<Tz> {
        self.utc().with_timezone(&zone)
    }

    pub fn day(self, zone: Tz) -> NaiveDate {
        self.local(zone).date_naive()
    }

    pub fn whole_seconds(self) -> Self {
        Self(self.0 - self.0.rem_euclid(1000))
    }

    pub fn rfc3339(self, zone: Tz) -> String {
        self.local(zone).fixed_offset().to_rfc3339_opts(SecondsFormat::AutoSi, false)
    }
}

impl<Z: TimeZone> From<DateTime<Z>> for Timestamp {
    fn from(time: DateTime<Z>) -> Self {
        Self(time.timestamp_millis())
    }
}

impl Add<TimeDelta> for Timestamp {
    type Output = Self;
    fn add(self, span: TimeDelta) -> Self {
        Self(self.0.saturating_add(span.num_milliseconds()))
    }
}

impl Sub<TimeDelta> for Timestamp {
    type Output = Self;
    fn sub(self, span: TimeDelta) -> Self {
        self + -span
    }
}

impl Sub for Timestamp {
    type Output = TimeDelta;
    fn sub(self, earlier: Self) -> TimeDelta {
        TimeDelta::milliseconds(self.0 - earlier.0)
    }
}

impl ToSql for Timestamp {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Timestamp {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// A whole day, which is the same day in every zone, or an instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum When {
    Day(NaiveDate),
    At(Timestamp),
}

impl When {
    /// Reads what [`When::iso`] writes.
    pub fn parse_iso(text: &str) -> Option<Self> {
        let day = || text.parse().ok().filter(|_| text.len() == "YYYY-MM-DD".len()).map(Self::Day);
        Timestamp::parse(text).map(Self::At).or_else(day)
    }

    /// `YYYY-MM-DD` for a day, RFC 3339 for an instant.
    pub fn iso(self, zone: Tz) -> String {
        match self {
            Self::Day(day) => day.to_string(),
            Self::At(time) => time.rfc3339(zone),
        }
    }

    pub fn day(self, zone: Tz) -> NaiveDate {
        match self {
            Self::Day(day) => day,
            Self::At(time) => time.day(zone),
        }
    }

    pub fn instant(self) -> Option<Timestamp> {
        match self {
            Self::Day(_) => None,
            Self::At(time) => Some(time),
        }
    }

    /// The instant itself, or `time` on a whole day.
    pub fn or_at(self, time: NaiveTime, zone: Tz) -> Timestamp {
        match self {
            Self::Day(day) => Timestamp::from_wall(day.and_time(time), zone),
            Self::At(time) => time,
        }
    }

    /// So many days later, at the same wall time.
    pub fn shifted(self, days: TimeDelta, zone: Tz) -> Option<Self> {
        match self {
            Self::Day(day) => day.checked_add_signed(days).map(Self::Day),
            Self::At(time) => {
                Some(Self::At(Timestamp::from_wall(time.local(zone).naive_local().checked_add_signed(days)?, zone)))
            }
        }
    }

    /// The first instant that counts as this day or time.
    pub fn begins(self, zone: Tz) -> Timestamp {
        self.or_at(NaiveTime::MIN, zone)
    }

    /// The instant at which a deadline of this day or time has passed.
    pub fn ends(self, zone: Tz) -> Timestamp {
        match self {
            Self::Day(day) => Timestamp::start_of(day.succ_opt().unwrap_or(day), zone),
            Self::At(time) => time,
        }
    }
}

/// The present in the user's zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub now: Timestamp,
    pub zone: Tz,
}

impl Moment {
    pub fn today(self) -> NaiveDate {
        self.now.day(self.zone)
    }

    pub fn local(self) -> DateTime<Tz> {
        self.now.local(self.zone)
    }
}

/// The system's clock, or the instant that `--now` gave.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub fixed: Option<Timestamp>,
}

impl Clock {
    pub fn now(self) -> Timestamp {
        self.fixed.unwrap_or_else(Timestamp::now)
    }
}
