//! Reads lengths of time, such as "three business days" or "1h30".

use chrono::{NaiveDate, TimeDelta};

use super::calendar::{add_days, add_months, add_workdays, in_range};
use super::cursor::Cursor;
use super::repeat::Unit;
use crate::clock::{Moment, Timestamp};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Length {
    pub months: i64,
    pub days: i64,
    pub workdays: i64,
    pub seconds: i64,
}

impl Length {
    /// Moves a day by the whole days of this length, forwards for a `sign` of 1 and back for -1.
    pub fn shift(self, day: NaiveDate, sign: i64) -> Option<NaiveDate> {
        add_workdays(add_days(add_months(day, sign * self.months)?, sign * self.days)?, sign * self.workdays)
    }

    /// Days keep the wall time; hours and minutes are elapsed time.
    pub fn shift_instant(self, from: Moment, sign: i64) -> Option<Timestamp> {
        let day = self.shift(from.today(), sign)?;
        let same_day = day == from.today();
        let base = if same_day { from.now } else { Timestamp::from_wall(day.and_time(from.local().time()), from.zone) };
        Some(base.whole_seconds() + TimeDelta::try_seconds(sign * self.seconds)?)
            .filter(|at| in_range(&at.day(from.zone)))
    }

    fn add(&mut self, amount: f64, unit: Unit) {
        match unit {
            Unit::Minute => self.seconds += (amount * 60.0).round() as i64,
            Unit::Hour => self.add(amount * 60.0, Unit::Minute),
            Unit::Day => {
                self.days += amount as i64;
                self.add(amount.fract() * 24.0, Unit::Hour);
            }
            Unit::Workday => self.workdays += amount.ceil() as i64,
            Unit::Week => self.days += (amount * 7.0).ceil() as i64,
            Unit::Month => {
                self.months += amount as i64;
                self.days += (amount.fract() * 30.0).round() as i64;
            }
            Unit::Year => self.add(amount * 12.0, Unit::Month),
        }
    }
}

/// A unit's name, and how many of the unit it stands for.
pub fn unit(c: &mut Cursor) -> Option<(Unit, u32)> {
    if c.eat_all(&["business working work week", "day days"]) {
        return Some((Unit::Workday, 1));
    }
    if c.eat_all(&["calendar", "day days"]) {
        return Some((Unit::Day, 1));
    }
    // A lone letter is a unit only against its number: "3d", but not "3 d".
    let letter = c.glued() || c.lenient;
    c.read(|word| match word {
        "minute" | "minutes" | "min" | "mins" => Some((Unit::Minute, 1)),
        "hour" | "hours" | "hr" | "hrs" | "h" => Some((Unit::Hour, 1)),
        "day" | "days" => Some((Unit::Day, 1)),
        "workday" | "workdays" | "weekday" | "weekdays" => Some((Unit::Workday, 1)),
        "week" | "weeks" | "wk" | "wks" => Some((Unit::Week, 1)),
        "fortnight" | "fortnights" => Some((Unit::Week, 2)),
        "month" | "months" | "mo" | "mos" | "mth" | "mths" => Some((Unit::Month, 1)),
        "quarter" | "quarters" => Some((Unit::Month, 3)),
        "year" | "years" | "yr" | "yrs" => Some((Unit::Year, 1)),
        "decade" | "decades" => Some((Unit::Year, 10)),
        "m" if letter => Some((Unit::Minute, 1)),
        "d" if letter => Some((Unit::Day, 1)),
        "w" if letter => Some((Unit::Week, 1)),
        "y" if letter => Some((Unit::Year, 1)),
        _ => None,
    })
}

/// "2 weeks", "an hour and a half", "1 hour and 30 minutes", "1h30".
pub fn length(c: &mut Cursor) -> Option<Length> {
    let mut total = Length::default();
    let mut last = term(c, &mut total)?;
    while let Some((unit, longer)) = c.attempt(|c| {
        let mut longer = total;
        c.eat(",");
        c.eat("and");
        term(c, &mut longer).filter(|unit| *unit < last).map(|unit| (unit, longer))
    }) {
        (last, total) = (unit, longer);
    }
    if last == Unit::Hour
        && let Some(minutes) = c.attempt(|c| c.glued_digits(1..=2).filter(|minutes| *minutes < 60))
    {
        total.add(minutes.into(), Unit::Minute);
    }
    Some(total)
}

fn term(c: &mut Cursor, total: &mut Length) -> Option<Unit> {
    let mut amount = amount(c)?;
    c.eat("more");
    if amount > 1.0 && c.eat("seconds secs sec") {
        total.seconds += amount as i64;
        return Some(Unit::Minute);
    }
    let (unit, size) = unit(c)?;
    amount += half(c);
    total.add(amount * f64::from(size), unit);
    Some(unit)
}

fn half(c: &mut Cursor) -> f64 {
    if c.eat_all(&["and", "a", "half"]) { 0.5 } else { 0.0 }
}

fn amount(c: &mut Cursor) -> Option<f64> {
    let quarters = c.attempt(|c| {
        let count = c.number().or_else(|| c.take("a").map(|_| 1));
        c.eat_all(&["quarter quarters", "of", "an"]).then_some(count.unwrap_or(1))
    });
    if let Some(quarters) = quarters {
        return Some(f64::from(quarters) / 4.0);
    }
    let article = c.eat("a an another");
    if let Some(word) = c.take("half couple few") {
        c.eat("a an of -");
        return Some(match word {
            "half" => 0.5,
            "couple" => 2.0,
            _ => 3.0,
        });
    }
    let Some(whole) = c.number() else { return article.then_some(1.0) };
    let fraction = c.attempt(|c| {
        c.take_glued(". ,")?;
        let places = c.peek()?.text.len();
        Some(f64::from(c.glued_digits(1..=2)?) / if places == 1 { 10.0 } else { 100.0 })
    });
    Some(f64::from(whole) + fraction.unwrap_or_else(|| half(c)))
}
