//! The date in a field of a checkbox.

use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveTime, Timelike};
use regex::{Captures, Regex};

use crate::clock::{Timestamp, When};
use crate::dates::Context;
use crate::sheet::spelling::{self, Spelling};

/// How long the date is that a text starts with, be it a link or followed by a time.
pub fn date_length(text: &str) -> Option<usize> {
    let day = day_length(text)?;
    Some(day + clock(&text[day..]).map_or(0, |clock| clock[0].len()))
}

fn day_length(text: &str) -> Option<usize> {
    let has_shape = |shape: &str| {
        let fits = |(wanted, byte): (u8, u8)| if wanted == b'0' { byte.is_ascii_digit() } else { wanted == byte };
        text.len() >= shape.len() && shape.bytes().zip(text.bytes()).all(fits)
    };
    // The usual forms need no pattern, which would take longer to build than a search takes.
    let usual = ["[[0000-00-00]]", "0000-00-00"].into_iter().find(|shape| has_shape(shape)).map(str::len);
    let near = &text[..text.floor_char_boundary(24)];
    let other = || spelling::dates_in(near).next().filter(|date| date.start() == 0).map(|date| date.end());
    usual.or_else(|| near.contains(char::is_numeric).then(other)?)
}

/// The time after a day: one with "am" or "pm", or one of 24 hours with any end or offset.
fn clock(text: &str) -> Option<Captures<'_>> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let (hour, offset) = ("1[0-2]|0?[0-9]", "Z|[+-](?:0[0-9]|1[0-4]):[0-9]{2}");
        let end = format!("(?: ?[-–] ?(?<end>{hour})(?::[0-9]{{2}})?)?");
        let halved =
            format!(r"(?<halved>(?:{hour}):[0-9]{{2}})(?::[0-9]{{2}})?{end} ?(?<half>[AaPp])(?:[Mm](?-u:\b)|\.[Mm]\.)");
        // "2:30" alone could be either.
        let full = "(?<full>(?:[0-9]{2}|[7-9]):[0-9]{2})(?::[0-9.]+)?";
        spelling::pattern(&format!(r"^[ T](?:{halved}|{full}(?:(?<offset>{offset})|-[0-9]{{1,2}}:[0-9]{{2}})?)"))
    });
    text.get(2..4).is_some_and(|start| start.contains(':')).then(|| CLOCK.captures(text))?
}

/// Only a date that is written out counts: "tomorrow" would be another day at every reading.
pub fn date(value: &str, context: &Context) -> Option<When> {
    let (day, rest) = value.split_at(day_length(value)?);
    let spelled = || Spelling { order: Some(context.order), ..Spelling::default() }.day(day).ok();
    let day: NaiveDate =
        day.trim_matches(['[', ']']).parse().ok().filter(|_| day.find('-') >= Some(4)).or_else(spelled)?;
    let timed = |clock: Captures<'_>| {
        let mut time =
            NaiveTime::parse_from_str(clock.name("halved").or(clock.name("full"))?.as_str(), "%H:%M").ok()?;
        if let Some(half) = clock.name("half") {
            // In "11:30-1pm", the half is the end's alone.
            let end = clock.name("end").and_then(|end| end.as_str().parse::<u32>().ok());
            let is_late = half.as_str().eq_ignore_ascii_case("p") != end.is_some_and(|end| end % 12 < time.hour() % 12);
            time = time.with_hour(time.hour() % 12 + 12 * u32::from(is_late))?;
        }
        let wall = day.and_time(time);
        // In "2027-03-01 09:00-10:00", the second time is an end.
        match clock.name("offset").filter(|_| rest.starts_with('T')) {
            Some(offset) => Timestamp::parse(&format!("{}{}", wall.format("%FT%T"), offset.as_str())).map(When::At),
            None => Some(When::At(Timestamp::from_wall(wall, context.moment.zone))),
        }
    };
    Some(clock(rest).and_then(timed).unwrap_or(When::Day(day)))
}
