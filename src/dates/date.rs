//! Reads calendar dates, such as "March 3rd", "22/04" or "the second Monday of next month".

use chrono::{Datelike, NaiveDate};

use super::calendar::{MonthDay, month_start};
use super::cursor::Cursor;
use super::day::{Day, DayPhrase, Form};
use super::lookalike::{self, Trust};
use super::token::Kind;
use super::{DateOrder, time, words};

/// The words after which a lone ordinal or a doubtful weekday is a day.
pub const BEFORE_A_DAY: &str = "on by before for due deadline until till til than after from starting start \
    beginning ending through thru of";

/// Which month a day lies in.
#[derive(Clone, Copy)]
pub enum Month {
    /// The coming one that has the day.
    Any,
    Named(u32, Option<i32>),
    /// So many months from this one.
    Relative(i64),
}

impl Month {
    pub fn day(self, day: MonthDay, today: NaiveDate, trust: Trust) -> DayPhrase {
        let within = |first: Option<NaiveDate>| Day::on(first.and_then(|first| day.within(first)));
        let (day, form) = match self {
            Self::Any => (Day::Coming(None, day), Form::Date),
            Self::Named(month, None) => (Day::Coming(Some(month), day), Form::Date),
            Self::Named(month, Some(year)) => (within(NaiveDate::from_ymd_opt(year, month, 1)), Form::WithYear),
            Self::Relative(months) => (within(month_start(today, months)), Form::Date),
        };
        DayPhrase { day, form, trust }
    }
}

/// A date that names its month.
pub fn date(c: &mut Cursor) -> Option<DayPhrase> {
    [joined, day_then_month, month_then_day].into_iter().find_map(|rule| c.whole(rule))
}

/// "March", "March 2028", "next month", "the month".
pub fn month(c: &mut Cursor) -> Option<Month> {
    if let Some(month) = c.abbreviated(words::month) {
        return Some(Month::Named(month, c.whole(year)));
    }
    let article = c.eat("the");
    let which = c.take("this current next following coming last previous");
    if let Some(month) = c.read(words::month) {
        let year = c.today.year();
        return match which? {
            "last" | "previous" => Some(Month::Named(month, Some(year - i32::from(month >= c.today.month())))),
            "next" if month == c.today.month() => Some(Month::Named(month, Some(year + 1))),
            _ => Some(Month::Named(month, None)),
        };
    }
    c.take("month")?;
    which.map(|word| Month::Relative(step(word))).or(article.then_some(Month::Any))
}

/// How far "last", "this" or "next" moves.
pub fn step(word: &str) -> i64 {
    match word {
        "last" | "previous" | "past" => -1,
        "this" | "current" => 0,
        _ => 1,
    }
}

fn year(c: &mut Cursor) -> Option<i32> {
    c.eat(", of");
    if let Some(which) = c.take("this next last") {
        return c.take("year").map(|_| c.today.year() + step(which) as i32);
    }
    let year = if c.eat("'") {
        2000 + c.glued_digits(2..=2)?
    } else if c.eat_all(&["two", "thousand"]) {
        c.eat("and");
        2000 + c.spelled().unwrap_or(0)
    } else if c.eat("twenty") {
        2000 + c.spelled().filter(|year| *year >= 10)?
    } else {
        c.digits(4..=4)?
    };
    plausible_year(year).filter(|_| !c.next_is("am pm") && !c.next_is(lookalike::MEASURES))
}

/// The "28" of "23 Sep 28", which counts only as one of the next few years.
fn short_year(c: &mut Cursor) -> Option<i32> {
    let year = plausible_year(2000 + c.digits(2..=2)?)?;
    ((0..5).contains(&(year - c.today.year())) && c.peek().is_none_or(|next| next.is(", . at"))).then_some(year)
}

fn plausible_year(year: u32) -> Option<i32> {
    (1900..2200).contains(&year).then_some(year as i32)
}

/// "15th", "last day", "second Monday", "first business day".
pub fn month_day(c: &mut Cursor) -> Option<MonthDay> {
    let nth = if c.eat("last final") { None } else { Some(c.ordinal()?) };
    if let Some(weekday) = c.attempt(|c| c.read(words::weekday).filter(|_| nth.is_none_or(|nth| nth <= 5))) {
        return Some(nth.map_or(MonthDay::Last(weekday), |nth| MonthDay::Nth(nth, weekday)));
    }
    if c.eat("workday weekday") || c.eat_all(&["business working work", "day"]) {
        return nth.map_or(Some(MonthDay::LastWorkday), |nth| (nth == 1).then_some(MonthDay::FirstWorkday));
    }
    let named = c.eat("day");
    nth.map(MonthDay::Date).or((named || c.next_is("of")).then_some(MonthDay::LastDay))
}

/// A number that can be a day of the month, and is not the start of a time.
pub fn day_number(c: &mut Cursor) -> Option<u32> {
    let is_time = c.sees(|c| time::clock(c).filter(|(clock, _)| !clock.bare && !clock.ranged));
    c.ordinal().or_else(|| if is_time { None } else { c.digits(1..=2).or_else(|| c.spelled()) })
}

/// The end of "March 3-5", which is read and dropped.
fn range_end(c: &mut Cursor, start: u32) {
    c.whole(|c| {
        c.take("- to through thru")?;
        day_number(c).filter(|end| (start + 1..=31).contains(end) && !c.next_is(lookalike::MEASURES))
    });
}

fn day_then_month(c: &mut Cursor) -> Option<DayPhrase> {
    c.eat("the");
    let spelled = c.peek()?.kind == Kind::Word;
    let ordinal = c.attempt(month_day);
    let day = ordinal.or_else(|| c.digits(1..=2).or_else(|| c.spelled()).map(MonthDay::Date))?;
    if let MonthDay::Date(start) = day {
        range_end(c, start);
    }
    c.take_glued(".");
    let of = c.eat("of") || (!matches!(day, MonthDay::Date(_)) && c.eat("in"));
    let doubtful = c.next_is(words::DOUBTFUL_MONTHS);
    let verb = c.next_is("may march");
    let named = c.sees(|c| c.read(words::month));
    let month = month(c).filter(|month| named || (ordinal.is_some() && (of || matches!(month, Month::Relative(_)))))?;
    if let Month::Named(month, None) = month
        && let Some(year) = c.whole(short_year)
    {
        return Some(Month::Named(month, Some(year)).day(day, c.today, Trust::Closing));
    }
    let trust = match month {
        Month::Named(_, Some(_)) => Trust::Sure,
        // In "room 5 March 3" the month belongs to the number after it.
        _ if ordinal.is_none() && c.sees(|c| c.whole(day_number)) && !time::is_next(c) => return None,
        _ if of => Trust::Sure,
        _ if spelled && ordinal.is_none() => Trust::After("on by"),
        _ if spelled || verb => Trust::Closing,
        _ if doubtful || ordinal.is_none() => Trust::Likely,
        _ => Trust::Sure,
    };
    Some(month.day(day, c.today, trust))
}

fn month_then_day(c: &mut Cursor) -> Option<DayPhrase> {
    let doubtful = c.next_is(words::DOUBTFUL_MONTHS);
    let month = c.abbreviated(words::month)?;
    let comma = c.take_glued(". , - /") == Some(",");
    c.eat("the");
    let spelled = c.peek()?.kind == Kind::Word;
    let day = day_number(c)?;
    range_end(c, day);
    let year = c.whole(year);
    let trust = match year {
        Some(_) => Trust::Sure,
        None if spelled || comma => Trust::Closing,
        None if doubtful || c.next_is(lookalike::MEASURES) => Trust::Likely,
        None => Trust::Sure,
    };
    Some(Month::Named(month, year).day(MonthDay::Date(day), c.today, trust))
}

/// One of the parts of "23/Sep/2020".
#[derive(Clone, Copy)]
enum Field {
    Small(u32),
    Year(i32),
    Month(u32),
}

fn field(c: &mut Cursor) -> Option<Field> {
    (c.ordinal().or_else(|| c.digits(1..=2)).map(Field::Small))
        .or_else(|| c.read(words::month).map(Field::Month))
        .or_else(|| plausible_year(c.digits(4..=4)?).map(Field::Year))
}

/// A separator and the field after it.
fn spaced<'a>(c: &mut Cursor<'a>, marks: &str) -> Option<(&'a str, Field)> {
    c.attempt(|c| Some((c.take(marks)?, field(c)?)))
}

/// The same, with no space on either side of the separator.
fn tight<'a>(c: &mut Cursor<'a>, marks: &str) -> Option<(&'a str, Field)> {
    c.attempt(|c| Some((c.take_glued(marks).filter(|_| c.glued())?, field(c)?)))
}

/// Two or three fields with one kind of separator: "4/22", "22.04.2027", "2019/sep/01".
fn joined(c: &mut Cursor) -> Option<DayPhrase> {
    use Field::{Month as Name, Small, Year};
    let first = field(c)?;
    let (mark, second, third) = c
        .attempt(|c| {
            let (mark, second) = spaced(c, "/ - .")?;
            let (_, third) = spaced(c, mark)?;
            matches!((first, third), (Year(_), _) | (_, Year(_))).then_some((mark, second, Some(third)))
        })
        .or_else(|| {
            let (mark, second) = tight(c, "/ - . \\")?;
            Some((mark, second, tight(c, mark).map(|(_, third)| third)))
        })
        .or_else(|| {
            Some(("", Name(c.read(words::month)?), Some(Small(c.digits(1..=2)?)))).filter(|_| matches!(first, Year(_)))
        })?;
    let year = match third {
        Some(Year(year)) => Some(year),
        Some(Small(year)) => Some(year as i32 + if year < 70 { 2000 } else { 1900 }),
        Some(Name(_)) => None,
        None => c.whole(|c| c.next_is(",").then(|| year(c))?),
    };
    let (month, day, year, trust) = match (first, second, third) {
        (Year(year), Small(month) | Name(month), Some(Small(day))) => (month, day, Some(year), Trust::Sure),
        (Year(year), Small(day), Some(Name(month))) => (month, day, Some(year), Trust::Sure),
        (_, _, Some(Name(_))) => return None,
        (Small(day), Name(month), _) => (month, day, year, Trust::Sure),
        (Name(month), Small(day), Some(Year(_))) => (month, day, year, Trust::Sure),
        (Name(month), Small(day), Some(_)) if mark == "/" => (month, day, year, Trust::Sure),
        (Small(a), Small(b), _) => {
            let day_first = c.context.order == DateOrder::DayFirst;
            let (month, day) = if a > 12 || (day_first && b <= 12) { (b, a) } else { (a, b) };
            let trust = match (mark, third) {
                (_, Some(Year(_))) => Trust::Sure,
                _ if !(1..=12).contains(&month) || !(1..=31).contains(&day) => return None,
                (_, None) if c.sees(|c| c.read(words::month)) => return None,
                ("/", None) if (a, b) == (24, 7) && !c.lenient => Trust::After("on by due"),
                ("/", _) | ("-", Some(_)) => Trust::Closing,
                // Where days do not come first, "3.12" is a version or a price.
                (".", None) if !day_first && a <= 12 => return None,
                (".", _) => Trust::After("on due"),
                _ if a > 12 || b > 12 => Trust::After("on by due before until starting"),
                _ => Trust::After("on due"),
            };
            (month, day, year, trust)
        }
        _ => return None,
    };
    Some(Month::Named(month, year).day(MonthDay::Date(day), c.today, trust))
}

/// A day without its month: "the 15th", "on 15", "the first Monday".
pub fn lone_day(c: &mut Cursor) -> Option<DayPhrase> {
    let after_on = c.last_was("on");
    let article = c.eat("the");
    let spelled = c.peek()?.kind == Kind::Word;
    let ordinal = c.attempt(month_day);
    let day =
        ordinal.or_else(|| day_number(c).filter(|day| *day <= 31 && (article || after_on)).map(MonthDay::Date))?;
    let timed = c.sees(|c| {
        c.eat(", at");
        time::is_next(c).then_some(())
    });
    let trust = match day {
        MonthDay::Nth(..) => Trust::Closing,
        MonthDay::Date(_) if c.last_was("day") => return None,
        MonthDay::Date(_) if timed && (!spelled || article) => Trust::Closing,
        MonthDay::Date(_) if c.lenient => Trust::Closing,
        MonthDay::Date(_) if spelled && !article => return None,
        MonthDay::Date(..=3) if spelled => ordinal.map(|_| Trust::After("on by before until"))?,
        MonthDay::Date(_) if ordinal.is_some() => Trust::After(BEFORE_A_DAY),
        // A small bare number is more often a count or a setting.
        MonthDay::Date(day) if day > 12 || (article && !spelled) => Trust::After(BEFORE_A_DAY),
        _ => return None,
    };
    Some(Month::Any.day(day, c.today, trust))
}
