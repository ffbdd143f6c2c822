//! Dates, times and lengths as iCalendar writes them.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::outline::{Property, quoted};
use super::zone::{Zone, Zones};
use crate::calendar::Span;
use crate::clock::Timestamp;
use crate::error::{Error, Result};

/// A date or a time as it is written, in no zone yet.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub wall: NaiveDateTime,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Date,
    Local,
    /// With `Z` or an offset, which is in seconds.
    Offset(i32),
}

impl Written {
    /// Reads `20270104`, `20270104T090000` and `20270104T090000Z`, and the same with ISO's dashes, colons and offsets.
    pub fn parse(text: &str) -> Result<Self> {
        let read = || {
            // A space is either in place of the T, or was left at the end of a folded line.
            let text: String =
                text.split_whitespace().collect::<Vec<_>>().join(if text.contains(['T', 't']) { "" } else { "T" });
            let (date, time) = text.split_once(['T', 't']).unwrap_or((&text, ""));
            let date = digits(&date.trim_end_matches(['Z', 'z']).replace('-', ""), &[8])?;
            let date = NaiveDate::from_ymd_opt(date as i32 / 10_000, date / 100 % 100, date % 100)?;
            if time.is_empty() {
                return Some(Self { wall: date.into(), form: Form::Date });
            }
            let (clock, zone) = time.split_at(time.find(['Z', 'z', '+', '-']).unwrap_or(time.len()));
            let form = match zone {
                "" => Form::Local,
                "Z" | "z" => Form::Offset(0),
                zone => Form::Offset(offset(zone)?),
            };
            let since_midnight = seconds(clock.split('.').next()?, &[4, 6]).filter(|seconds| *seconds <= 86_400)?;
            Some(Self { wall: NaiveDateTime::from(date) + TimeDelta::seconds(since_midnight.into()), form })
        };
        read().ok_or_else(|| Error::invalid(format!("{} is not a date or a time.", quoted(text))))
    }

    /// Places it: in its own offset, else in `zone`.
    pub fn or_in(self, zone: &Zone) -> Stamp {
        let zone = if let Form::Offset(seconds) = self.form { Zone::Fixed(seconds) } else { zone.clone() };
        Stamp { wall: self.wall, zone, is_date: self.form == Form::Date }
    }
}

fn digits(text: &str, lengths: &[usize]) -> Option<u32> {
    text.parse().ok().filter(|_| lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit()))
}

/// `HH`, `HHMM` or `HHMMSS`, with or without colons.
fn seconds(text: &str, lengths: &[usize]) -> Option<i32> {
    let text = text.trim().replace(':', "");
    let number = digits(&text, lengths)? as i32 * 100_i32.pow(3 - text.len().div_ceil(2) as u32);
    (number / 100 % 100 < 60 && number % 100 <= 60)
        .then_some(number / 10_000 * 3600 + number / 100 % 100 * 60 + number % 100)
}

/// `+0100`, `-05:30` or `+2`, in seconds.
pub fn offset(text: &str) -> Option<i32> {
    let (sign, rest) = text.trim().split_at_checked(1)?;
    let seconds = seconds(rest, &[1, 2, 3, 4, 6]).filter(|seconds| *seconds < 86_400)?;
    match sign {
        "+" => Some(seconds),
        "-" => Some(-seconds),
        _ => None,
    }
}

/// A date or a time in its zone.
#[derive(Clone)]
pub struct Stamp {
    pub wall: NaiveDateTime,
    pub zone: Zone,
    pub is_date: bool,
}

impl Stamp {
    pub fn instant(&self) -> Timestamp {
        self.zone.instant(self.wall)
    }

    /// What the clocks of `zone` show then.
    pub fn wall_in(&self, zone: &Zone) -> NaiveDateTime {
        if self.is_date || self.zone == *zone { self.wall } else { zone.wall(self.instant()) }
    }

    /// The day that it stands for in a series of whole days, where Exchange writes the owner's midnight in UTC.
    pub fn day(&self, own: &Zone) -> NaiveDate {
        let at_home = self.wall_in(own);
        let is_midnight = matches!(self.zone, Zone::Fixed(0)) && at_home.time() == NaiveTime::MIN;
        if is_midnight { at_home.date() } else { self.wall.date() }
    }

    /// The length from here to `end`. Within one zone it is counted on the wall clock, so a night shift ends at six.
    pub fn until(&self, end: &Self) -> Length {
        if self.zone == end.zone {
            Length { wall: end.wall - self.wall, exact: TimeDelta::zero() }
        } else {
            Length { wall: TimeDelta::zero(), exact: end.instant() - self.instant() }
        }
    }
}

/// Each date, time or period of a property. One that names no zone is in `floating`.
pub fn values(property: &Property, floating: &Zone, zones: &Zones<'_>) -> Result<Vec<(Stamp, Option<Length>)>> {
    let (name, list) = match (property.parameter("TZID"), property.value.rsplit_once(':')) {
        // Outlook does not always quote "(UTC+01:00) Amsterdam", whose colon then ends the parameter early.
        (Some(head), Some((tail, list))) if list.len() >= "YYYYMMDD".len() && Written::parse(tail).is_err() => {
            (Some(format!("{head}:{tail}")), list)
        }
        (name, _) => (name.map(String::from), property.value.as_str()),
    };
    let stamp = |text: &str| {
        let written = Written::parse(text)?;
        Ok::<_, Error>(match &name {
            Some(name) if written.form == Form::Local => written.or_in(&zones.named(name)),
            _ => written.or_in(floating),
        })
    };
    let value = |text: &str| {
        let period = text.split_once('/').filter(|(start, _)| start.len() >= "YYYYMMDD".len());
        let Some((start, end)) = period else { return Ok((stamp(text)?, None)) };
        let start = stamp(start)?;
        let length = if end.contains(['P', 'p']) { Length::parse(end)? } else { start.until(&stamp(end)?) };
        Ok((start, Some(length)))
    };
    list.split(',').filter(|text| !text.trim().is_empty()).map(value).collect()
}

/// Days follow the wall clock across daylight saving, and hours do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Length {
    pub wall: TimeDelta,
    pub exact: TimeDelta,
}

impl Length {
    pub const DAY: Self = Self { wall: TimeDelta::days(1), exact: TimeDelta::zero() };

    /// Reads `P1DT2H30M`.
    pub fn parse(text: &str) -> Result<Self> {
        let read = || {
            let upper = text.trim().to_ascii_uppercase();
            let sign = if upper.starts_with('-') { -1 } else { 1 };
            let (mut length, mut in_time) = (Self::default(), false);
            let parts = upper.trim_start_matches(['+', '-']).strip_prefix('P')?;
            for part in parts.split_inclusive(|c: char| c.is_ascii_alphabetic()) {
                let (count, unit) = part.split_at_checked(part.len() - 1)?;
                let (sum, seconds) = match unit {
                    "T" if count.is_empty() => {
                        in_time = true;
                        continue;
                    }
                    "W" => (&mut length.wall, 7 * 86_400),
                    "D" => (&mut length.wall, 86_400),
                    "H" => (&mut length.exact, 3600),
                    "M" if in_time => (&mut length.exact, 60),
                    "S" => (&mut length.exact, 1),
                    _ => return None,
                };
                *sum += TimeDelta::seconds(sign * seconds * i64::from(count.parse::<u32>().ok()?));
                (sum.num_days().abs() < 4_000_000).then_some(())?;
            }
            Some(length)
        };
        read().ok_or_else(|| Error::invalid(format!("{} is not a duration.", quoted(text))))
    }

    pub fn roughly(self) -> TimeDelta {
        self.wall + self.exact
    }

    /// The time that it takes from a start. An end before the start is taken as the two being swapped.
    pub fn starting(self, wall: NaiveDateTime, zone: &Zone) -> Span {
        let (start, end) = (zone.instant(wall), zone.instant(wall + self.wall) + self.exact);
        // Only a start that daylight saving skips can overtake its end.
        let end = if end <= start && self.roughly() > TimeDelta::zero() { start + self.roughly() } else { end };
        Span::new(start.min(end), start.max(end))
    }
}

/// The last second of a day.
pub fn end_of(day: NaiveDate) -> NaiveDateTime {
    NaiveDateTime::from(day) + TimeDelta::seconds(86_399)
}
