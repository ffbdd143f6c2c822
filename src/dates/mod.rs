//! Dates and repeats as people say them.
#![allow(unused)]
use std::fmt;
use std::ops::Range;

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::clock::{Moment, Timestamp, When};
use crate::error::Result;

/// How `3/4` is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    MonthFirst,
    DayFirst,
}

/// What a phrase is read against.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub moment: Moment,
    pub order: DateOrder,
}

/// What a sentence says about time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// The byte ranges that were understood, in order, with their linking words ("on", "by", "remind me to").
    pub spans: Vec<Range<usize>>,
    /// The deadline, or a repeat's first occurrence.
    pub due: Option<When>,
    /// `due` is a clock time given without "by", "before" or "due": it happens then.
    pub fixed: bool,
    /// The task is hidden until then.
    pub start: Option<When>,
    pub repeat: Option<Repeat>,
    /// The sentence began with "remind me".
    pub remind: bool,
}

/// Finds the date phrases in a sentence.
pub fn find(text: &str, context: &Context) -> Found {
    Found::default()
}

/// Reads a text that is one date or time and nothing else.
pub fn parse(text: &str, context: &Context) -> Result<When> {
    When::parse_iso(text).ok_or_else(|| crate::error::Error::invalid("not a date"))
}

/// Reads a text that is one repeat and nothing else, giving it with its first occurrence.
/// With `from`, the series is anchored there (an existing due date) instead of at the present.
pub fn parse_repeat(text: &str, from: Option<When>, context: &Context) -> Result<(Repeat, When)> {
    todo!()
}

/// Reads a length of time such as `30m`, `1h30`, `1.5h`, `2 hours` or `3d`, in minutes.
pub fn parse_minutes(text: &str) -> Option<u32> {
    text.strip_suffix('m')?.parse().ok()
}

/// A series of occurrences.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeat {}

impl Repeat {
    /// Whether the next occurrence counts from completion (`every!`).
    pub fn counts_from_completion(&self) -> bool {
        todo!()
    }

    /// The first occurrence that begins after `after`; none once the series has ended.
    /// A series that counts from completion gives the occurrence that follows a completion at `after`.
    pub fn next_after(&self, after: Timestamp, zone: Tz) -> Option<When> {
        todo!()
    }

    /// The last occurrence that has begun by `now`; none for a series that counts from completion.
    pub fn latest_by(&self, now: Timestamp, zone: Tz) -> Option<When> {
        todo!()
    }

    /// The iCalendar RRULE value, where one says the same.
    pub fn rrule(&self, zone: Tz) -> Option<String> {
        todo!()
    }
}

/// The repeat in words, such as "every weekday at 09:00"; [`parse_repeat`] reads them back.
impl fmt::Display for Repeat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        todo!()
    }
}
