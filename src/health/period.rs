//! Stretches of past days, as people name them in a question.

use std::fmt;

use chrono::{Datelike, Days, Month, Months, NaiveDate};
use serde::Serialize;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Period {
    pub from: NaiveDate,
    pub to: NaiveDate,
}

impl Period {
    pub fn ending(to: NaiveDate, days: u32) -> Self {
        Self { from: to.checked_sub_days(Days::new(days.saturating_sub(1).into())).unwrap_or(NaiveDate::MIN), to }
    }

    /// All of time up to a day.
    pub fn until(to: NaiveDate) -> Self {
        Self { from: NaiveDate::MIN, to }
    }

    pub fn contains(self, day: NaiveDate) -> bool {
        (self.from..=self.to).contains(&day)
    }

    pub fn days(self) -> i64 {
        (self.to - self.from).num_days() + 1
    }

    fn months(year: i32, month: u32, count: u32) -> Option<Self> {
        let from = NaiveDate::from_ymd_opt(year, month, 1)?;
        Some(Self { from, to: from.checked_add_months(Months::new(count))?.pred_opt()? })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.from == self.to {
            f.write_str(&day(self.to))
        } else {
            write!(f, "{} to {}", day(self.from), day(self.to))
        }
    }
}

/// "5 Mar 2027".
pub fn day(day: NaiveDate) -> String {
    day.format("%-d %b %Y").to_string()
}

/// Takes the first period that the words name out of them.
pub fn take(words: &mut Vec<String>, today: NaiveDate) -> Option<Period> {
    let all: Vec<&str> = words.iter().map(String::as_str).collect();
    let (at, (period, length)) = (0..all.len()).find_map(|at| Some((at, range(&all[at..], today)?)))?;
    words.drain(at..at + length);
    Some(Period { to: period.to.min(today.max(period.from)), ..period })
}

/// The period at the start of the words, and how many of them it takes.
fn range(words: &[&str], today: NaiveDate) -> Option<(Period, usize)> {
    let lead = usize::from(matches!(words, ["since" | "from" | "between", ..]));
    let (first, length) = single(&words[lead..], today)?;
    if let ["to" | "and" | "until" | "till" | "through", rest @ ..] = &words[lead + length..]
        && (words[lead + length] != "and" || words[0] == "between")
        && let Some((last, more)) = single(rest, today)
    {
        // "from November to January 2026" begins in the November before that.
        let (first, _) = if is_month(words[lead]) { single(&words[lead..], last.to)? } else { (first, length) };
        return (first.from <= last.to).then_some((Period { to: last.to, ..first }, lead + length + 1 + more));
    }
    Some((if words[0] == "since" { Period { to: today, ..first } } else { first }, lead + length))
}

fn single(words: &[&str], today: NaiveDate) -> Option<(Period, usize)> {
    let one = |day: NaiveDate| Period { from: day, to: day };
    Some(match *words {
        ["today", ..] => (one(today), 1),
        ["last", "night", ..] | ["this", "morning", ..] => (one(today), 2),
        ["yesterday", ..] => (one(today.pred_opt()?), 1),
        ["ever" | "overall", ..] => (Period::until(today), 1),
        ["all", "time", ..] => (Period::until(today), 2),
        ["this", unit, ..] => (calendar(unit, 0, today)?, 2),
        ["the", "last" | "past", unit, ..] if rolling(1, unit, today).is_some() => (rolling(1, unit, today)?, 3),
        ["past", unit, ..] if count(unit).is_none() => (rolling(1, unit, today)?, 2),
        ["last" | "previous", unit, ..] if calendar(unit, 1, today).is_some() => (calendar(unit, 1, today)?, 2),
        ["last" | "past" | "previous", number, unit, ..] if count(number).is_some() => {
            (rolling(count(number)?, unit, today)?, 3)
        }
        ["last", name, ..] if is_month(name) => (dated(&[name], today.with_day(1)?.pred_opt()?)?.0, 2),
        [number, unit, "ago", ..] => (calendar(unit, count(number)?, today)?, 3),
        [number, unit, ..] if count(number).and_then(|count| rolling(count, unit, today)).is_some() => {
            (rolling(count(number)?, unit, today)?, 2)
        }
        _ => dated(words, today)?,
    })
}

fn count(word: &str) -> Option<u32> {
    const NAMES: [&str; 12] =
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
    let named = NAMES.iter().position(|name| *name == word).map(|place| place as u32 + 1);
    named.or_else(|| word.parse().ok()).filter(|count| (1..=40_000).contains(count))
}

/// The days up to today.
fn rolling(count: u32, unit: &str, today: NaiveDate) -> Option<Period> {
    let months = match unit.trim_end_matches('s') {
        "day" | "night" => return Some(Period::ending(today, count)),
        "week" => return Some(Period::ending(today, count * 7)),
        "fortnight" => return Some(Period::ending(today, count * 14)),
        "month" => count,
        "quarter" => count * 3,
        "year" => count * 12,
        _ => return None,
    };
    Some(Period { from: today.checked_sub_months(Months::new(months))?.succ_opt()?, to: today })
}

/// The day, week, month, quarter or year that lies `back` before the present one. Weeks begin on Monday.
fn calendar(unit: &str, back: u32, today: NaiveDate) -> Option<Period> {
    let months = match unit.trim_end_matches('s') {
        "day" | "night" => return Some(Period::ending(today.checked_sub_days(Days::new(back.into()))?, 1)),
        "week" => {
            let sunday = today.week(chrono::Weekday::Mon).checked_last_day()?;
            return Some(Period::ending(sunday.checked_sub_days(Days::new(u64::from(back) * 7))?, 7));
        }
        "month" => 1,
        "quarter" => 3,
        "year" => 12,
        _ => return None,
    };
    let day = today.with_day(1)?.checked_sub_months(Months::new(back * months))?;
    Period::months(day.year(), day.month0() / months * months + 1, months)
}

fn is_month(word: &str) -> bool {
    month(word).is_some()
}

pub(super) fn month(word: &str) -> Option<u32> {
    if word == "sept" { Some(9) } else { word.parse::<Month>().ok().map(|month| month.number_from_month()) }
}

/// A date, a month or a year. Without a year, it is the last one that has begun.
fn dated(words: &[&str], today: NaiveDate) -> Option<(Period, usize)> {
    let word = |at: usize| words.get(at).copied().unwrap_or_default();
    let year = |at: usize| word(at).parse::<i32>().ok().filter(|year| (1900..2200).contains(year));
    let day = |at: usize| word(at).trim_end_matches(char::is_alphabetic).parse::<u32>().ok().filter(|day| *day <= 31);
    let (stated, month, day, length) = match (year(0), month(word(0))) {
        (Some(year), _) => match day(1) {
            Some(month) => (Some(year), month, day(2), 2 + usize::from(day(2).is_some())),
            None => return Some((Period::months(year, 1, 12)?, 1)),
        },
        (_, Some(month)) => {
            let at = 1 + usize::from(day(1).is_some());
            (year(at), month, day(1), at + usize::from(year(at).is_some()))
        }
        _ => {
            let at = 1 + usize::from(word(1) == "of");
            (year(at + 1), month(word(at))?, Some(day(0)?), at + 1 + usize::from(year(at + 1).is_some()))
        }
    };
    let is_to_come = (month, day.unwrap_or(1)) > (today.month(), today.day());
    let year = stated.unwrap_or(today.year() - i32::from(is_to_come));
    let period = match day {
        Some(day) => Period::ending(NaiveDate::from_ymd_opt(year, month, day)?, 1),
        None => Period::months(year, month, 1)?,
    };
    Some((period, length))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_periods_against_a_wednesday() {
        for (text, expected) in [
            ("last month", "1 Feb 2027 to 28 Feb 2027"),
            ("in the last month", "11 Feb 2027 to 10 Mar 2027"),
            ("last week", "1 Mar 2027 to 7 Mar 2027"),
            ("this week", "8 Mar 2027 to 10 Mar 2027"),
            ("over the past two weeks", "25 Feb 2027 to 10 Mar 2027"),
            ("the last 30 days", "9 Feb 2027 to 10 Mar 2027"),
            ("last night", "10 Mar 2027"),
            ("3 days ago", "7 Mar 2027"),
            ("in December", "1 Dec 2026 to 31 Dec 2026"),
            ("last March", "1 Mar 2026 to 31 Mar 2026"),
            ("since January 5th", "5 Jan 2027 to 10 Mar 2027"),
            ("on 2026-06-15", "15 Jun 2026"),
            ("2026-06", "1 Jun 2026 to 30 Jun 2026"),
            ("from November to January 2026", "1 Nov 2025 to 31 Jan 2026"),
            ("between 2026-01-02 and 2026-01-09", "2 Jan 2026 to 9 Jan 2026"),
            ("last year", "1 Jan 2026 to 31 Dec 2026"),
        ] {
            let period = super::take(&mut crate::health::words(text), "2027-03-10".parse().unwrap());
            assert_eq!(period.map(|period| period.to_string()).as_deref(), Some(expected), "{text}");
        }
    }
}
