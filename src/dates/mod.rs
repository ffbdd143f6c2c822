//! Dates and repeats as people say them.
//!
//! A text becomes tokens, and `scan` tries the grammar at each of them: `phrase` for a day and a time, `every` for a
//! repeat. Each rule says how far its words can be trusted, `lookalike` weighs that against the words around them, and
//! `sentence` puts what is left together. Every rule reads a bounded number of tokens, so the work is linear.

mod anchor;
mod calendar;
mod cursor;
mod date;
mod day;
mod describe;
mod every;
mod length;
mod lookalike;
mod past;
mod phrase;
mod reminder;
mod repeat;
mod scan;
mod sentence;
#[cfg(test)]
mod tests;
mod time;
mod token;
mod words;

use std::ops::Range;

use chrono::NaiveDate;
use chrono_tz::Tz;

use self::cursor::Cursor;
use self::lookalike::Setting;
pub use self::past::parse_past;
pub use self::reminder::Reminder;
pub use self::repeat::Repeat;
use self::token::{Kind, tokenize};
use crate::clock::{Moment, Timestamp, When};
use crate::error::{Error, Result};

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
    /// The bytes among those that could as well have been meant for the title.
    pub doubtful: Option<Range<usize>>,
    /// The deadline, or a repeat's first occurrence.
    pub due: Option<When>,
    /// `due` is a clock time given without "by", "before" or "due": it happens then.
    pub fixed: bool,
    /// `due` was given as a clock time alone, without a day.
    pub time_only: bool,
    /// The task is hidden until then.
    pub start: Option<When>,
    pub repeat: Option<Repeat>,
    /// The sentence asks to be reminded at its date.
    pub remind: bool,
    /// A reminder at another time.
    pub reminder: Option<Reminder>,
}

/// Finds the date phrases in a sentence.
pub fn find(text: &str, context: &Context) -> Found {
    find_from(text, None, context)
}

/// The same about a task that is due at `from`, where a repeat then begins unless it names a day.
pub fn find_from(text: &str, from: Option<When>, context: &Context) -> Found {
    sentence::read(Cursor::new(&tokenize(text), context, false), from)
}

/// Reads a text that is one date or time and nothing else.
pub fn parse(text: &str, context: &Context) -> Result<When> {
    let tokens = tokenize(text);
    let start = Cursor::new(&tokens, context, true);
    let read = |linked: bool| {
        let mut c = start;
        let link = if linked { c.take("to").or_else(|| Some(scan::link(&mut c)?.1))? } else { "" };
        let phrase = phrase::phrase(&mut c, Setting { link, ..Setting::default() })?;
        c.eat(". ! ?");
        // A number alone could be an hour, a day or a length.
        let is_number = phrase.day.is_none() && phrase.part.is_none() && phrase.clock.is_some_and(|clock| clock.bare);
        (c.peek().is_none() && !(is_number && matches!(link, "" | "for" | "in"))).then_some(phrase)
    };
    let Some(phrase) = read(false).or_else(|| read(true)) else {
        return Err(Error::invalid(format!("Cannot read {} as a date.", quoted(text)))
            .hint("Try \"tomorrow\", \"friday 3pm\", \"in 2 hours\", \"March 3\" or \"2027-03-01\"."));
    };
    phrase.resolve(context.moment, start.today).ok_or_else(|| {
        Error::invalid(format!("There is no such date as {}.", quoted(text)))
            .hint("Check the day, the weekday and the time.")
    })
}

/// Reads a text that is one day or a period of days, such as "next week", giving the first and the last.
pub fn parse_days(text: &str, context: &Context) -> Option<Days> {
    days(text, context, day::DayPhrase::extent)
}

/// Like [`parse_days`], with the days of a period that have passed.
pub fn parse_period(text: &str, context: &Context) -> Option<Days> {
    days(text, context, day::DayPhrase::period)
}

type Days = (NaiveDate, NaiveDate);

fn days(text: &str, context: &Context, extent: fn(&day::DayPhrase, NaiveDate) -> Option<Days>) -> Option<Days> {
    let tokens = tokenize(text);
    let mut c = Cursor::new(&tokens, context, true);
    let found = day::day(&mut c).filter(|_| c.peek().is_none())?;
    extent(&found, c.today).or_else(|| found.day.date(c.today).map(|day| (day, day)))
}

/// Reads a text that is one repeat and nothing else, giving it with its first occurrence.
/// With `from`, the series is anchored there (an existing due date) instead of at the present.
pub fn parse_repeat(text: &str, from: Option<When>, context: &Context) -> Result<(Repeat, When)> {
    let read = |text: &str| {
        let tokens = tokenize(text);
        let found = sentence::read(Cursor::new(&tokens, context, false), from);
        let understood = |at| found.spans.iter().any(|span| span.contains(at));
        let whole = tokens.iter().all(|token| token.kind == Kind::Sign || understood(&token.span.start));
        found.repeat.zip(found.due).filter(|_| whole)
    };
    read(text).or_else(|| read(&format!("every {text}"))).ok_or_else(|| {
        Error::invalid(format!("Cannot read {} as a repeat that has an occurrence.", quoted(text)))
            .hint("Try \"every day\", \"every weekday at 9\", \"every 2 weeks until June\" or \"every! 10 days\".")
    })
}

/// Reads a length of time such as `30m`, `1h30`, `1.5h`, `2 hours` or `3d`, in minutes.
pub fn parse_minutes(text: &str) -> Option<u32> {
    let tokens = tokenize(text);
    // A length does not depend on the present.
    let context = Context { moment: Moment { now: Timestamp(0), zone: Tz::UTC }, order: DateOrder::MonthFirst };
    let mut c = Cursor::new(&tokens, &context, true);
    let minutes = match c.attempt(length::length) {
        Some(length) if length.months != 0 || length.workdays != 0 => return None,
        Some(length) => (length.days * 24 * 60 + (length.seconds + 59) / 60).try_into().ok()?,
        None => {
            let number = c.digits(1..=5)?;
            if c.eat(":") { number * 60 + c.digits(2..=2).filter(|minutes| *minutes < 60)? } else { number }
        }
    };
    c.peek().is_none().then_some(minutes)
}

/// The text in quotes, cut short if it would swamp the message.
fn quoted(text: &str) -> String {
    let mut chars = text.trim().chars();
    let shown: String = chars.by_ref().take(60).collect();
    format!("{:?}", if chars.next().is_some() { shown + "…" } else { shown })
}
