//! Reads how often something repeats, such as "every other Friday at 9".

use chrono::{NaiveDate, Weekday};

use super::calendar::MonthDay;
use super::cursor::Cursor;
use super::day::{Day, day};
use super::lookalike::{self, Setting, Trust};
use super::phrase::Phrase;
use super::repeat::{MAX_LIST, Rule, Unit};
use super::time::{self, Part};
use super::words::{self, WEEK};
use super::{date, length};

/// A repeat as it was said, before it has a first day.
#[derive(Clone, Debug)]
pub struct Cadence {
    pub rule: Rule,
    pub times: Vec<Phrase>,
    pub part: Option<Part>,
    pub trust: Trust,
    /// It goes on in words that the grammar does not know, so none of it may be used.
    pub unfinished: bool,
    /// It is a range of days, which may as well be one stretch.
    pub is_range: bool,
    /// As in "call the bank mon-fri 9am-5pm".
    pub is_opening_hours: bool,
}

impl Cadence {
    fn new(interval: u32, unit: Unit) -> Self {
        let rule = Rule {
            interval,
            unit,
            weekdays: Vec::new(),
            month: None,
            days: Vec::new(),
            times: Vec::new(),
            first: NaiveDate::default(),
            until: None,
            from_completion: false,
        };
        Self {
            rule,
            times: Vec::new(),
            part: None,
            trust: Trust::Sure,
            unfinished: false,
            is_range: false,
            is_opening_hours: false,
        }
    }

    fn weekly(interval: u32, weekdays: Vec<Weekday>) -> Self {
        let mut cadence = Self::new(interval, Unit::Week);
        cadence.rule.weekdays = weekdays;
        cadence
    }

    fn trusted(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }
}

pub fn cadence(c: &mut Cursor, setting: Setting) -> Option<Cadence> {
    let is_offset = follows_an_offset(c);
    let early = c.attempt(|c| c.next_is("at").then(|| times(c))?.filter(|times| times.len() > 1));
    let mut cadence =
        [days_of_every, every, adverb, plural, working_week].into_iter().find_map(|rule| c.whole(rule))?;
    let end = if early.is_some() { 0 } else { c.at };
    cadence.times = early.unwrap_or_default();
    // The days and the time come in either order.
    for _ in 0..2 {
        c.whole(|c| on_days(c, &mut cadence.rule));
        c.whole(|c| except(c, &mut cadence.rule));
        if cadence.part.is_none() {
            cadence.part = c.whole(|c| {
                let _ = c.eat_all(&["in", "the"]) || c.eat("at");
                c.read(Part::named)
            });
        }
        if cadence.times.is_empty() {
            let parts = cadence.part.and_then(|first| c.whole(|c| several_parts(c, first)));
            cadence.part = cadence.part.filter(|_| parts.is_none());
            cadence.times = parts.or_else(|| c.attempt(times)).unwrap_or_default();
        }
    }
    cadence.unfinished = is_offset
        || cadence.times.len() > 1 && c.sees(times)
        || c.next_is("except excluding")
        || c.sees(|c| c.eat_all(&["but", "not"]).then_some(()))
        || c.sees(|c| {
            c.take(if cadence.rule.month.is_some() { "and or & ," } else { "and or &" }).and_then(|_| day(c))
        })
        || c.sees(|c| c.eat_all(&["or", "two three so"]).then_some(()));
    let bounded = c.sees(count);
    (c.at > end || bounded || setting.admits(cadence.trust, c)).then_some(cadence)
}

/// "3 days before the end of every month", which no repeat can hold.
fn follows_an_offset(c: &Cursor) -> bool {
    let reach = if c.last_was("of") { 5 } else { usize::from(c.last_was("before after")) };
    let is = |back: usize, words| c.back(back).is_some_and(|word| word.is(words));
    (1..=reach).any(|back| is(back, "before after") && is(back + 1, "day days week weeks"))
}

/// The "and night" of "every morning and night".
fn several_parts(c: &mut Cursor, first: Part) -> Option<Vec<Phrase>> {
    c.take("and & ,")?;
    let others = list(c, |c| {
        let _ = c.eat("every at") || c.eat_all(&["in", "the"]);
        c.read(Part::named)
    })?;
    Some([first].into_iter().chain(others).map(|part| Phrase { part: Some(part), ..Phrase::default() }).collect())
}

/// "mon-fri 9:15". Without a time, with other days, or after the name of an event, it is one stretch.
fn working_week(c: &mut Cursor) -> Option<Cadence> {
    const OTHERS: &str = "open opens conference workshop course camp festival trip seminar fair visit retreat duty";
    const ERRANDS: &str = "call phone ring contact ask visit pick collect drop return book buy";
    (c.next_is("mon monday") && !c.last_was(OTHERS)).then_some(())?;
    let is_of_a_place = c.last_was("( available hours") || c.tokens.first().is_some_and(|word| word.is(ERRANDS));
    let days = weekdays(c).filter(|days| *days == WEEK[..5] && c.sees(times))?;
    let is_long = c.sees(|c| times(c)?.first()?.clock.filter(|clock| clock.is_long));
    Some(Cadence { is_range: true, is_opening_hours: is_long && is_of_a_place, ..Cadence::weekly(1, days) })
}

/// "5 times".
pub fn count(c: &mut Cursor) -> Option<u32> {
    c.eat(", for");
    let count = c.number()?;
    c.take("times occurrences").filter(|_| !c.next_is("a an per each every daily")).map(|_| count)
}

/// One item or more, separated by commas or "and".
fn list<T>(c: &mut Cursor, item: impl Fn(&mut Cursor) -> Option<T>) -> Option<Vec<T>> {
    let mut items = vec![c.attempt(&item)?];
    while items.len() < MAX_LIST
        && let Some(next) = c.attempt(|c| {
            c.eat(", /");
            c.eat("and & +");
            item(c)
        })
    {
        items.push(next);
    }
    Some(items)
}

fn every(c: &mut Cursor) -> Option<Cadence> {
    let word = c.take("every each ev")?;
    let from_completion = c.eat("!");
    c.eat("single");
    let mut cadence = [by_interval, by_month_day, by_date, by_name].into_iter().find_map(|rule| c.whole(rule))?;
    cadence.rule.from_completion = from_completion;
    if word != "every" && cadence.trust == Trust::Sure {
        cadence.trust = Trust::Likely;
    }
    Some(cadence)
}

/// "day", "other week", "3 workdays", "2nd month", "other Friday".
fn by_interval(c: &mut Cursor) -> Option<Cadence> {
    if c.eat_all(&["half", "hour"]) || c.eat_all(&["half", "an -", "hour"]) {
        return Some(Cadence::new(30, Unit::Minute));
    }
    let nth = c.attempt(|c| c.ordinal().filter(|nth| *nth > 1));
    let count = nth.or_else(|| c.take("other alternate").map(|_| 2)).or_else(|| c.number());
    if nth.is_none()
        && let Some(weekdays) = weekdays(c)
    {
        return Some(Cadence::weekly(count.unwrap_or(1), weekdays));
    }
    let part = c.read(Part::named);
    let (unit, size) = if part.is_some() { (Unit::Day, 1) } else { length::unit(c)? };
    if nth.is_some() && c.next_is("of") {
        return None;
    }
    let trust = if count.is_none() && (unit <= Unit::Hour || size == 3) { Trust::Closing } else { Trust::Sure };
    Some(match (count.unwrap_or(1) * size, unit) {
        (1, Unit::Workday) => Cadence::weekly(1, WEEK[..5].to_vec()),
        (interval, _) => Cadence { part, ..Cadence::new(interval, unit).trusted(trust) },
    })
}

/// "mon, wed and fri", "mon-fri", "weekends".
fn weekdays(c: &mut Cursor) -> Option<Vec<Weekday>> {
    let one = |c: &mut Cursor| c.read(|word| words::weekday(word).or_else(|| words::plural_weekday(word)));
    let runs = list(c, |c| {
        if c.last_was("and &") {
            c.eat("every");
        }
        if c.eat("weekend weekends") {
            return Some(vec![Weekday::Sat]);
        }
        let first = one(c)?;
        let last = c.attempt(|c| c.take("- to through thru").and_then(|_| one(c))).unwrap_or(first);
        Some(std::iter::successors(Some(first), |day| (*day != last).then(|| day.succ())).collect())
    })?;
    Some(runs.concat())
}

/// "1st and 15th", "first and third Monday".
fn month_days(c: &mut Cursor) -> Option<Vec<MonthDay>> {
    let mut days = list(c, |c| {
        c.eat("the");
        c.attempt(date::month_day)
            .or_else(|| c.whole(date::day_number).filter(|_| !c.next_is("times")).map(MonthDay::Date))
    })?;
    if let Some(&(MonthDay::Nth(_, weekday) | MonthDay::Last(weekday))) = days.last() {
        for day in &mut days {
            if let MonthDay::Date(nth @ 1..=5) = *day {
                *day = MonthDay::Nth(nth, weekday);
            }
        }
    }
    Some(days)
}

/// "15th", "last Friday", "2nd Tuesday of the month", "first Monday of March".
fn by_month_day(c: &mut Cursor) -> Option<Cadence> {
    let numbered = !c.sees(date::month_day);
    let mut cadence = Cadence::new(1, Unit::Month);
    cadence.rule.days = month_days(c)?;
    let named = c.back(1).is_some_and(|word| word.text.ends_with("day") || words::weekday(&word.text).is_some());
    let spelled = c.last_was("first second third");
    if let Some(month) = c.attempt(of_month) {
        (cadence.rule.unit, cadence.rule.month) = (Unit::Year, Some(month));
    } else if !(c.eat_all(&["of in", "the each every a", "month"]) || c.eat_all(&["of", "month"]) || named) {
        cadence.trust = Trust::Closing;
        return (!spelled && (!numbered || cadence.rule.days.len() > 1 || c.peek().is_none())).then_some(cadence);
    }
    Some(cadence)
}

fn of_month(c: &mut Cursor) -> Option<u32> {
    c.eat("of in");
    c.read(words::month)
}

/// "jan 27", "3/14".
fn yearly_date(c: &mut Cursor) -> Option<(u32, MonthDay)> {
    match date::date(c)?.day {
        Day::Coming(Some(month), day) => Some((month, day)),
        _ => None,
    }
}

fn yearly(month: u32, day: MonthDay) -> Cadence {
    let mut cadence = Cadence::new(1, Unit::Year);
    (cadence.rule.month, cadence.rule.days) = (Some(month), vec![day]);
    cadence
}

fn by_date(c: &mut Cursor) -> Option<Cadence> {
    yearly_date(c).map(|(month, day)| yearly(month, day).trusted(Trust::Likely))
}

/// "January", "March on the 2nd Sunday", "end of month".
fn by_name(c: &mut Cursor) -> Option<Cadence> {
    if let Some(month) = c.read(words::month) {
        let mut cadence = yearly(month, MonthDay::Date(1));
        let Some(days) = c.whole(|c| c.take("on").and_then(|_| month_days(c))) else {
            return Some(cadence.trusted(Trust::Closing));
        };
        cadence.rule.days = days;
        return Some(cadence);
    }
    c.eat_all(&["end", "of"]).then(|| c.eat("the"))?;
    let mut cadence = Cadence::new(1, Unit::Month);
    cadence.rule.days = vec![MonthDay::LastDay];
    c.take("month").map(|_| cadence)
}

/// "on the 1st of every month", "at the end of each month".
fn days_of_every(c: &mut Cursor) -> Option<Cadence> {
    // Without this look ahead, a long row of numbers would be read as a list from each of them.
    c.tokens[c.at..].windows(2).take(16).find(|pair| pair[0].text == "of" && pair[1].is("every each"))?;
    c.eat("on at");
    c.eat("the");
    let days = match c.take("end start beginning") {
        Some("end") => vec![MonthDay::LastDay],
        Some(_) => vec![MonthDay::Date(1)],
        None => month_days(c)?,
    };
    c.take("of")?;
    let mut cadence = every(c).filter(|cadence| cadence.rule.unit == Unit::Month || cadence.rule.month.is_some())?;
    cadence.rule.days = days;
    Some(cadence)
}

/// "daily", "once a week". Before a noun these are adjectives.
fn adverb(c: &mut Cursor) -> Option<Cadence> {
    if c.eat_all(&["once", "a per every"]) {
        return by_interval(c);
    }
    let in_a_name = c.peek()?.capital && c.back(1).is_some_and(|word| word.capital) && c.at > 1;
    if in_a_name || c.last_was("the a an my our your their his for twice times semi bi") {
        return None;
    }
    c.eat("repeat repeats repeating");
    let (interval, unit) = match c.read(Some)? {
        "hourly" => (1, Unit::Hour),
        "daily" | "everyday" | "nightly" => (1, Unit::Day),
        "weekly" => (1, Unit::Week),
        "fortnightly" | "biweekly" => (2, Unit::Week),
        "monthly" => (1, Unit::Month),
        "quarterly" => (3, Unit::Month),
        "yearly" | "annually" => (1, Unit::Year),
        _ => return None,
    };
    let part = c.last_was("nightly").then_some(Part::Night);
    let compared = c.next_is("and or to") || c.back(2).is_some_and(|word| word.is("to or and vs from"));
    (!compared).then(|| Cadence { part, ..Cadence::new(interval, unit).trusted(Trust::Closing) })
}

/// "mondays", "on weekdays".
fn plural(c: &mut Cursor) -> Option<Cadence> {
    let are_opening_hours = c.last_was("on") && c.back(2).is_some_and(|word| word.is("closed open"));
    if are_opening_hours || c.last_was("hate love like the of for about closed open two three four few tgi") {
        return None;
    }
    let trust = if c.eat("on") { Trust::Likely } else { Trust::Closing };
    if c.eat("weekdays workdays") {
        return Some(Cadence::weekly(1, WEEK[..5].to_vec()).trusted(trust));
    }
    (c.next_is("weekends") || c.sees(|c| c.read(words::plural_weekday))).then_some(())?;
    Some(Cadence::weekly(1, weekdays(c)?).trusted(trust))
}

/// The "on Tuesday" of "every 2 weeks on Tuesday".
fn on_days(c: &mut Cursor, rule: &mut Rule) -> Option<()> {
    (rule.weekdays.is_empty() && rule.days.is_empty()).then_some(())?;
    c.eat(",");
    c.take("on")?;
    match rule.unit {
        Unit::Week if c.eat("weekdays") => rule.weekdays = WEEK[..5].to_vec(),
        Unit::Week => rule.weekdays = weekdays(c)?,
        Unit::Month => {
            let days = month_days(c)
                .filter(|_| !c.sees(of_month) && lookalike::clause_may_end(c) || c.next_is(lookalike::VERBS))?;
            rule.days = days;
        }
        Unit::Year => {
            let listed = c.attempt(|c| Some((month_days(c)?, of_month(c)?)));
            let (days, month) = listed.or_else(|| yearly_date(c).map(|(month, day)| (vec![day], month)))?;
            (rule.days, rule.month) = (days, Some(month));
        }
        _ => return None,
    }
    Some(())
}

/// The "except Sunday" of "every day except Sunday".
fn except(c: &mut Cursor, rule: &mut Rule) -> Option<()> {
    c.take("except excluding but")?;
    c.eat("for not");
    c.eat("on");
    let weekend = c.next_is("weekend weekends");
    let dropped = weekdays(c)?;
    let mut kept = match (rule.interval, rule.unit) {
        (1, Unit::Day) => WEEK.to_vec(),
        _ => rule.weekdays.clone(),
    };
    kept.retain(|day| !(dropped.contains(day) || weekend && *day == Weekday::Sun));
    (!kept.is_empty()).then(|| (rule.unit, rule.weekdays) = (Unit::Week, kept))
}

/// "at 9", "at 9am and 5pm".
fn times(c: &mut Cursor) -> Option<Vec<Phrase>> {
    let link = c.take("at @ around").unwrap_or("");
    list(c, |c| {
        c.eat("at");
        let setting = Setting { link, opens: false, continues: true };
        let (clock, _) = time::clock(c).filter(|(clock, trust)| setting.admits_clock(*clock, *trust, false, c))?;
        let part = c.whole(|c| (c.eat_all(&["in", "the"]) || c.eat("at")).then(|| c.read(Part::named))?);
        Some(Phrase { clock: Some(clock), part, ..Phrase::default() })
    })
}
