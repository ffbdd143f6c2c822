//! Dates and times as programs write them into files.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime};

use super::json::{Row, wrong};
use crate::clock::{Timestamp, When};
use crate::error::{Error, Result};

const WALL_TIMES: [&str; 5] =
    ["%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y%m%dT%H%M%S"];

/// Whether a time lies in the years that RFC 3339 can write.
pub fn is_writable(time: Timestamp) -> bool {
    (-62_167_219_200_000..253_402_300_800_000).contains(&time.0)
}

/// A time that says its zone.
pub fn instant(text: &str) -> Option<Timestamp> {
    let text = Some(text.trim()).filter(|text| text.len() > "YYYY-MM-DD".len())?;
    let in_utc = || Some(wall(text.strip_suffix(['Z', 'z']).or(text.strip_suffix("UTC"))?)?.and_utc().into());
    let with_offset = |format| DateTime::parse_from_str(text, &format!("{format} %#z")).ok().map(Timestamp::from);
    let time = Timestamp::parse(text).or_else(in_utc).or_else(|| WALL_TIMES.into_iter().find_map(with_offset));
    time.filter(|time| is_writable(*time))
}

/// A time that does not say its zone.
pub fn wall(text: &str) -> Option<NaiveDateTime> {
    let text = text.trim();
    let mut readings =
        WALL_TIMES.into_iter().rev().filter_map(|format| NaiveDateTime::parse_from_str(text, format).ok());
    readings.find(|time| (0..=9999).contains(&time.year()))
}

/// A day with its year, in any spelling that has only one reading.
pub fn day(text: &str) -> Option<NaiveDate> {
    const SPELLINGS: [&str; 12] = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%d.%m.%Y",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%d %B %Y",
        "%d-%B-%Y",
        "%B %d, %Y",
        "%B %d %Y",
    ];
    let text = Some(text.trim()).filter(|text| text.bytes().filter(u8::is_ascii_digit).count() > "YYYY".len())?;
    // chrono takes "20" for a year, and "March 2027" for the 20th in the year 27.
    let readings = SPELLINGS.into_iter().filter_map(|format| NaiveDate::parse_from_str(text, format).ok());
    let mut readings = readings.filter(|day| (1000..=9999).contains(&day.year()));
    let first = readings.next()?;
    readings.all(|other| other == first).then_some(first)
}

pub fn when(text: &str) -> Option<When> {
    instant(text).map(When::At).or_else(|| day(text).map(When::Day))
}

impl Row {
    pub fn when(&mut self, field: &str) -> Result<Option<When>> {
        let Some(text) = self.text(field)? else { return Ok(None) };
        match when(&text) {
            None if wall(&text).is_some() => Err(Error::invalid(format!(
                "{field} \"{text}\" has no time zone; end it in Z or an offset such as +01:00."
            ))),
            None => Err(wrong(field, "a date such as 2027-03-01 or a time such as 2027-03-01T09:00:00Z", &text.into())),
            when => Ok(when),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_one_reading_is_read() {
        let nine = Some("2027-03-01T09:00:00+00:00");
        let cases = [
            ("2027-03-01T09:00:00.000Z", nine),
            ("2027-03-01T10:00:00+0100", nine),
            ("2027-03-01 10:00 +01:00", nine),
            ("2027-03-01T09:00Z", nine),
            ("20270301T090000Z", nine),
            ("2027-03-01T09:00:00", None),
            ("2027/3/1", Some("2027-03-01")),
            ("01.03.2027", Some("2027-03-01")),
            ("Mar 1, 2027", Some("2027-03-01")),
            ("13/03/2027", Some("2027-03-13")),
            ("03/13/2027", Some("2027-03-13")),
            ("01/03/2027", None),
            ("1/3/27", None),
            ("March 2027", None),
            ("2027-02-30", None),
        ];
        for (text, expected) in cases {
            assert_eq!(when(text).map(|when| when.iso(chrono_tz::UTC)).as_deref(), expected, "{text}");
        }
    }
}
