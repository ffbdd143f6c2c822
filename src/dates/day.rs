//! Reads the ways of naming a day, from "tomorrow" to "two weeks from Tuesday".

use chrono::{Datelike, NaiveDate, Weekday};

use super::calendar::{MonthDay, add_days, coming, month_end, month_start, week_start};
use super::cursor::Cursor;
use super::date::{self, BEFORE_A_DAY, Month, step};
use super::length::{Length, length};
use super::lookalike::{self, Trust};
use super::{time, words};
use crate::clock::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Day {
    On(NaiveDate),
    /// The coming one.
    Weekday(Weekday),
    /// The coming such day, in the named month or in any.
    Coming(Option<u32>, MonthDay),
    /// "In two hours" names the time as well.
    Instant(Timestamp),
    /// It has the shape of a day, but no calendar holds it.
    Impossible,
}

impl Day {
    pub fn on(date: Option<NaiveDate>) -> Self {
        date.map_or(Self::Impossible, Self::On)
    }

    /// The date, where "coming" means on or after `from`. An instant has none.
    pub fn date(self, from: NaiveDate) -> Option<NaiveDate> {
        match self {
            Self::On(date) => Some(date),
            Self::Weekday(weekday) => coming(weekday, from),
            // Eight years can pass between one February 29 and the next.
            Self::Coming(month, day) if day.exists(month) => (0..=12 * 8)
                .filter_map(|months| month_start(from, months))
                .filter(|first| month.is_none_or(|month| month == first.month()))
                .find_map(|first| day.within(first).filter(|date| *date >= from)),
            _ => None,
        }
    }
}

/// How a day was named, which decides what may stand around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// "Today", "tomorrow", "in three days".
    Near,
    Weekday,
    Date,
    /// The only form that may lie in the past.
    WithYear,
    Week,
    Weekend,
    /// "Next month", "this year": a period of so many months.
    Months(i64),
    /// A month's name alone.
    Month,
}

#[derive(Clone, Copy, Debug)]
pub struct DayPhrase {
    pub day: Day,
    pub form: Form,
    pub trust: Trust,
}

impl DayPhrase {
    /// The first and last day that are left of the period, if it names a period rather than a day.
    pub fn extent(&self, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
        self.period(today).map(|(first, last)| (first.max(today), last))
    }

    /// The same with the days that have passed.
    pub fn period(&self, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
        let day = self.day.date(today)?;
        let months = |count: i64| {
            let first = month_start(day, -(i64::from(day.month0()) % count))?;
            Some((first, month_end(month_start(first, count - 1)?)?))
        };
        Some(match self.form {
            Form::Week => (week_start(day, 0)?, coming(Weekday::Sun, day)?),
            Form::Weekend => (day, coming(Weekday::Sun, day)?),
            Form::Months(count) => months(count)?,
            Form::Month => months(1)?,
            _ => return None,
        })
    }
}

fn dated(date: Option<NaiveDate>, form: Form, trust: Trust) -> Option<DayPhrase> {
    Some(DayPhrase { day: Day::on(date), form, trust })
}

pub fn day(c: &mut Cursor) -> Option<DayPhrase> {
    c.whole(shifted).or_else(|| plain(c))
}

fn plain(c: &mut Cursor) -> Option<DayPhrase> {
    [timestamp, near, date_then_weekday, edge, weekday_first, counted_weekday, period, date::lone_day, lone_month]
        .into_iter()
        .find_map(|rule| c.whole(rule))
}

/// RFC 3339, and the same without seconds or an offset.
fn timestamp(c: &mut Cursor) -> Option<DayPhrase> {
    let start = c.at;
    c.digits(4..=4)?;
    // No timestamp has more tokens than this.
    while c.at < start + 18 && !c.at_word_end() {
        c.at += 1;
    }
    let text: String = c.tokens[start..c.at].iter().map(|token| token.text.to_ascii_uppercase()).collect();
    let wall = || {
        let wall = text.parse().or_else(|_| format!("{text}:00").parse()).ok()?;
        Some(Timestamp::from_wall(wall, c.context.moment.zone))
    };
    let with_seconds = || Timestamp::parse(&format!("{}:00{}", text.get(..16)?, text.get(16..)?));
    let instant = Timestamp::parse(&text).or_else(with_seconds).or_else(wall)?;
    Some(DayPhrase { day: Day::Instant(instant), form: Form::WithYear, trust: Trust::Sure })
}

fn near(c: &mut Cursor) -> Option<DayPhrase> {
    if c.lenient && c.eat("now") {
        let now = Day::Instant(c.context.moment.now.whole_seconds());
        return Some(DayPhrase { day: now, form: Form::Near, trust: Trust::Sure });
    }
    let (days, trust) = if c.eat(words::TODAY) || c.eat_all(&["later", "today"]) || (c.lenient && c.eat("tod")) {
        (0, Trust::Sure)
    } else if c.eat(words::TOMORROW) || (c.lenient && c.eat("tom")) {
        (1, Trust::Sure)
    } else if c.eat("yesterday") {
        (-1, Trust::Sure)
    } else {
        c.eat("the");
        (c.eat_all(&["next following", "day"]).then_some(1)?, Trust::Closing)
    };
    dated(add_days(c.today, days), Form::Near, trust)
}

/// A length counted from now or from another day: "in 3 days", "a week on Friday", "the day after tomorrow".
fn shifted(c: &mut Cursor) -> Option<DayPhrase> {
    let lead = c.take("in within after").or_else(|| c.lenient.then(|| c.take("+"))?);
    if lead.is_some() {
        c.eat("about around roughly exactly");
    }
    let counted = c.attempt(length);
    let length = counted.or_else(|| {
        c.eat("the");
        let days = if c.take("day week")? == "day" { 1 } else { 7 };
        c.next_is("after before").then_some(Length { days, ..Length::default() })
    })?;
    let plural = c.back(1)?.text.ends_with('s');
    let weeks = c.last_was("week weeks fortnight");

    let from_another_day = c.attempt(|c| {
        let word =
            c.take("from after before").or_else(|| (weeks && lead.is_none()).then(|| c.take("on").unwrap_or("")))?;
        let base = plain(c).filter(|base| length.seconds == 0 && !matches!(base.form, Form::Month))?;
        let date = base.day.date(c.today).and_then(|date| length.shift(date, if word == "before" { -1 } else { 1 }));
        (!word.is_empty() || base.form == Form::Near).then_some(date)
    });
    if let Some(date) = from_another_day {
        return dated(date, Form::Date, Trust::Sure);
    }
    if counted.is_none() {
        c.eat_all(&["after", "next"]).then_some(())?;
        return dated(week_start(c.today, 2).filter(|_| weeks), Form::Week, Trust::Closing);
    }
    let (sign, trust) = if c.eat("ago earlier") {
        (-1, Trust::Sure)
    } else if c.eat_all(&["from", "now"]) {
        (1, Trust::Sure)
    } else if c.eat("later hence") {
        (1, Trust::Closing)
    } else if lead.is_some() || c.lenient {
        let _ = c.eat("time") || c.eat_all(&["'", "time"]);
        (1, if plural && lead != Some("after") { Trust::Likely } else { Trust::Closing })
    } else {
        return None;
    };
    if length.seconds != 0 {
        let day = length.shift_instant(c.context.moment, sign).map_or(Day::Impossible, Day::Instant);
        return Some(DayPhrase { day, form: Form::Near, trust });
    }
    let date = length.shift(c.today, sign);
    // "In two weeks on Friday" is the Friday of that week.
    let weekday = c.whole(|c| c.take("on").filter(|_| weeks).and_then(|_| c.read(words::weekday)));
    dated(weekday.map_or(date, |weekday| coming(weekday, week_start(date?, 0)?)), Form::Near, trust)
}

/// A date must fall on the weekday that is named with it.
fn agreeing(mut phrase: DayPhrase, weekday: Weekday, today: NaiveDate) -> DayPhrase {
    if phrase.day.date(today).is_none_or(|date| date.weekday() != weekday) {
        phrase.day = Day::Impossible;
    }
    DayPhrase { trust: Trust::Sure, ..phrase }
}

/// "March 3", "March 3 (Wednesday)".
fn date_then_weekday(c: &mut Cursor) -> Option<DayPhrase> {
    let date = date::date(c)?;
    let weekday = c.whole(|c| {
        let bracket = c.take(", (") == Some("(");
        c.read(words::weekday).filter(|_| if bracket { c.eat(")") } else { lookalike::clause_may_end(c) })
    });
    Some(weekday.map_or(date, |weekday| agreeing(date, weekday, c.today)))
}

/// "next week", as a number of weeks from this one.
fn week(c: &mut Cursor) -> Option<i64> {
    c.eat("the");
    if c.eat_all(&["week", "after", "next"]) {
        return Some(2);
    }
    c.eat_all(&["this", "coming upcoming"]).then(|| c.at -= 1);
    let weeks = step(c.take("this current next following coming upcoming last previous")?);
    c.take("week wk").map(|_| weeks)
}

/// "in two weeks", "two weeks from now".
fn weeks_ahead(c: &mut Cursor) -> Option<i64> {
    c.eat(",");
    let lead = c.eat("in");
    let days = length(c).filter(|_| c.last_was("week weeks fortnight"))?.days;
    (c.eat_all(&["from", "now today"]) || lead).then_some(days / 7)
}

/// "two Fridays from now".
fn counted_weekday(c: &mut Cursor) -> Option<DayPhrase> {
    let count = i64::from(c.number().filter(|count| *count > 0)?);
    let weekday = c.read(words::plural_weekday).filter(|_| c.eat_all(&["from", "now today"]))?;
    dated(add_days(c.today, count * 7 - 6).and_then(|from| coming(weekday, from)), Form::Date, Trust::Sure)
}

/// "Friday", "next Friday", "Friday next week", "Friday the 13th", "Fri, March 5".
fn weekday_first(c: &mut Cursor) -> Option<DayPhrase> {
    let today = c.today;
    let in_week =
        |weekday, weeks| dated(week_start(today, weeks).and_then(|day| coming(weekday, day)), Form::Date, Trust::Sure);
    if let Some(weeks) = c.attempt(week) {
        c.eat(", -");
        c.eat("on");
        return in_week(c.read(words::weekday)?, weeks);
    }
    c.attempt(|c| c.take("the this").filter(|_| c.next_is("next following coming upcoming past")));
    let which = c.take("this next nxt following coming upcoming last past previous");
    let name = c.peek()?;
    let shouted = c.back(1).is_some_and(|word| word.all_capitals);
    let weekday = c.abbreviated(words::weekday)?;

    if let Some(date) = c.attempt(|c| {
        let bracket = c.take(", - (") == Some("(");
        let date =
            date::date(c).filter(|date| !matches!(date.trust, Trust::After(_)) && !c.next_is(lookalike::MEASURES));
        date.filter(|_| !bracket || c.eat(")"))
    }) {
        return Some(agreeing(date, weekday, today));
    }
    if let Some(date) = c.whole(|c| numbered(c, weekday)) {
        return dated(date, Form::Date, Trust::Sure);
    }
    if let Some(weeks) = c.whole(|c| {
        c.eat("of , in");
        week(c)
    }) {
        return in_week(weekday, weeks);
    }
    if let Some(weeks) = c.whole(weeks_ahead) {
        return in_week(weekday, weeks);
    }
    if which.is_none() && c.eat_all(&["after", "next"]) {
        return in_week(weekday, 2);
    }
    let trust = match name.text.as_str() {
        "sat" | "sun" if name.all_capitals && !shouted && !c.lenient && !time::is_next(c) => return None,
        "sun" | "sat" if which.is_some() => Trust::Closing,
        _ if which.is_some() => Trust::Sure,
        "sun" if !c.sees(|c| c.eat("at").then_some(()).filter(|()| time::is_next(c))) && !time::is_next(c) => {
            Trust::After(BEFORE_A_DAY)
        }
        "sun" | "sat" | "mon" | "wed" | "weds" | "thu" => Trust::Closing,
        _ => Trust::Likely,
    };
    let date = match which {
        None | Some("this") => return Some(DayPhrase { day: Day::Weekday(weekday), form: Form::Weekday, trust }),
        Some("coming" | "upcoming") => coming(weekday, add_days(today, 1)?),
        Some("last" | "past" | "previous") => coming(weekday, add_days(today, -7)?),
        Some(_) => coming(weekday, week_start(today, 1)?),
    };
    dated(date, Form::Date, trust)
}

/// The "13th" of "Friday the 13th". Beyond the next two such dates, a mistake is likelier than a plan.
fn numbered(c: &mut Cursor, weekday: Weekday) -> Option<Option<NaiveDate>> {
    c.eat(",");
    let certain = c.eat("the") || c.sees(|c| c.ordinal());
    let number = date::day_number(c).filter(|_| lookalike::clause_may_end(c) || c.next_is(lookalike::VERBS))?;
    let day = Day::Coming(None, MonthDay::Date(number));
    let first = day.date(c.today);
    let second = first.and_then(|first| day.date(add_days(first, 1)?)).filter(|_| certain || number > 12);
    let date = first.into_iter().chain(second).find(|date| date.weekday() == weekday);
    (certain || date.is_some()).then_some(date)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Start,
    Middle,
    End,
}

/// "end of the month", "early next week", "mid-June", "eow".
fn edge(c: &mut Cursor) -> Option<DayPhrase> {
    if let Some(word) = c.take("eow eom eoq eoy") {
        let unit = ["week", "month", "quarter", "year"].into_iter().find(|unit| unit[..1] == word[2..])?;
        return Some(edge_of(Edge::End, unit, None, c.today));
    }
    if let Some(unit) = c.attempt(|c| c.take("month quarter year").filter(|_| c.eat("end") || c.eat_all(&["-", "end"])))
    {
        return Some(edge_of(Edge::End, unit, None, c.today));
    }
    c.eat("the");
    let word = c.take("start beginning early middle mid end late later")?;
    let edge = match word {
        "start" | "beginning" | "early" => Edge::Start,
        "middle" | "mid" => Edge::Middle,
        _ => Edge::End,
    };
    let of = c.eat("of") || (word == "mid" && c.eat("-"));
    if !of && matches!(word, "start" | "beginning" | "middle" | "end") {
        return None;
    }
    if let Some(month @ Month::Named(..)) =
        c.attempt(|c| date::month(c).filter(|month| matches!(month, Month::Named(..))))
    {
        let phrase = month.day(edge.of_month(), c.today, Trust::Closing);
        return (!c.sees(date::day_number)).then_some(phrase);
    }
    if let Some(day) = c.attempt(|c| {
        c.eat("the");
        c.whole(near).or_else(|| c.whole(weekday_first)).filter(|_| word == "end")
    }) {
        return Some(day);
    }
    c.eat("the");
    let which = c.take("this current next following coming last").map(step);
    let unit = c.take("week month quarter year").filter(|_| of || which.is_some() || word == "mid")?;
    Some(edge_of(edge, unit, which, c.today))
}

impl Edge {
    fn of_month(self) -> MonthDay {
        match self {
            Self::Start => MonthDay::Date(1),
            Self::Middle => MonthDay::Date(15),
            Self::End => MonthDay::LastDay,
        }
    }
}

fn months_in(unit: &str) -> i64 {
    match unit {
        "month" => 1,
        "quarter" => 3,
        _ => 12,
    }
}

/// The edge of the period `which` steps from this one, or else the coming such edge.
fn edge_of(edge: Edge, unit: &str, which: Option<i64>, today: NaiveDate) -> DayPhrase {
    let pick = |start, middle, end| match edge {
        Edge::Start => start,
        Edge::Middle => middle,
        Edge::End => end,
    };
    let date = |steps: i64| {
        if unit == "week" {
            // The working week ends on Friday; after that, only Sunday is left.
            let end = if steps == 0 && today.weekday().num_days_from_monday() > 4 { 6 } else { 4 };
            return add_days(week_start(today, steps)?, pick(0, 2, end));
        }
        let months = months_in(unit);
        let first = steps * months - i64::from(today.month0()) % months;
        edge.of_month().within(month_start(today, first + pick(0, (months - 1) / 2, months - 1))?)
    };
    let day = match which {
        Some(steps) => Day::on(date(steps)),
        None if unit == "month" => Day::Coming(None, edge.of_month()),
        None => Day::on(date(0).filter(|date| *date >= today).or_else(|| date(1))),
    };
    DayPhrase { day, form: Form::Date, trust: Trust::Closing }
}

/// "next week" is its first day, "this month" its last, and a weekend its Saturday.
fn period(c: &mut Cursor) -> Option<DayPhrase> {
    let article = c.eat("the");
    let which = if c.eat_all(&["this", "coming"]) { Some("coming") } else { c.take("this next coming last") };
    let unit = c.take("weekend week wk month quarter year")?;
    if unit == "weekend" {
        let weeks = which.filter(|word| *word != "coming").map_or(0, step);
        let saturday = add_days(week_start(c.today, weeks)?, 5)?;
        let trust = if which.is_some() { Trust::Likely } else { Trust::After("on at over during by before") };
        return dated(Some(if weeks == 0 { saturday.max(c.today) } else { saturday }), Form::Weekend, trust);
    }
    // "The next week" and "the last month" count from something else.
    let steps = step(which.filter(|_| !article)?);
    let (unit, form) = if unit.starts_with('w') { ("week", Form::Week) } else { (unit, Form::Months(months_in(unit))) };
    let edge = edge_of(if steps == 0 { Edge::End } else { Edge::Start }, unit, Some(steps), c.today);
    Some(DayPhrase { form, ..edge })
}

/// A month alone is its first day, or its last once it has begun.
fn lone_month(c: &mut Cursor) -> Option<DayPhrase> {
    let qualified = c.next_is("this next");
    let Month::Named(month, year) = date::month(c)? else { return None };
    let trust = if qualified { Trust::Closing } else { Trust::After(BEFORE_A_MONTH) };
    let day = if month == c.today.month() && year.is_none_or(|year| year == c.today.year()) {
        Day::on(month_end(c.today))
    } else {
        Month::Named(month, year).day(MonthDay::Date(1), c.today, trust).day
    };
    Some(DayPhrase { day, form: Form::Month, trust })
}

const BEFORE_A_MONTH: &str = "in by before due until till til than starting beginning ending through thru";
