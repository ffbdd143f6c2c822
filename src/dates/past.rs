//! Reads a date looking back, where "monday" and "March 3" are the last ones.

use chrono::TimeDelta;

use super::cursor::Cursor;
use super::day::{self, Day};
use super::token::tokenize;
use super::{Context, parse, parse_period};
use crate::clock::{Moment, When};
use crate::error::Result;

/// Eight years can pass between one February 29 and the next.
const MOST_DAYS: i64 = 8 * 366;

/// Like [`parse`], with the last one of whatever comes round again, and a period's first day.
/// "Tomorrow" and a date with its year may still lie ahead.
pub fn parse_past(text: &str, context: &Context) -> Result<When> {
    let Moment { now, zone } = context.moment;
    let read = |days_ago: i64| {
        let then = &Context { moment: Moment { now: now - TimeDelta::days(days_ago), zone }, ..*context };
        let period = parse_period(text, then).filter(|(first, last)| first < last);
        period.map_or_else(|| parse(text, then), |(first, _)| Ok(When::Day(first)))
    };
    let (ahead, reach) = (read(0)?, if comes_round(text, context) { MOST_DAYS } else { 0 });
    Ok((0..=reach).map_while(|days_ago| read(days_ago).ok()).find(|when| when.begins(zone) <= now).unwrap_or(ahead))
}

fn comes_round(text: &str, context: &Context) -> bool {
    let tokens = tokenize(text);
    let start = Cursor::new(&tokens, context, true);
    let named = (0..tokens.len()).find_map(|at| day::day(&mut Cursor { at, ..start }));
    named.is_none_or(|named| matches!(named.day, Day::Weekday(_) | Day::Coming(..)))
}
