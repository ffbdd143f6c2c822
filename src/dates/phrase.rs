//! Joins a day, a clock time and a part of the day into one date.

use chrono::{NaiveDate, NaiveTime, TimeDelta};

use super::calendar::add_days;
use super::cursor::Cursor;
use super::day::{Day, DayPhrase, Form, day};
use super::lookalike::{Setting, Trust};
use super::time::{self, Clock, Part};
use super::token::among;
use super::words;
use crate::clock::{Moment, Timestamp, When};

/// "At 9" means this evening when said at three, but tomorrow morning when said at ten.
const SAME_DAY: TimeDelta = TimeDelta::hours(11);

#[derive(Clone, Copy, Debug, Default)]
pub struct Phrase {
    pub day: Option<DayPhrase>,
    pub clock: Option<Clock>,
    pub part: Option<Part>,
    /// How far its first words can be trusted.
    pub trust: Trust,
    /// It holds a word such as the "by" of "tomorrow by 5".
    pub deadline: bool,
}

/// Reads a day, a time and a part of the day, in any order.
pub fn phrase(c: &mut Cursor, setting: Setting) -> Option<Phrase> {
    let mut phrase = Phrase::default();
    phrase.trust = element(c, &mut phrase, setting)?;
    // Four things can be said: a day, the same day again, a time and a part of the day.
    for _ in 1..4 {
        let Some(longer) = c.attempt(|c| {
            let mut longer = phrase;
            c.eat(", -");
            let mut link = c.take("at @ on by before for from around about of").unwrap_or("");
            if c.eat("around about approximately") || link == "about" {
                link = "around";
            }
            longer.deadline |= matches!(link, "by" | "before");
            element(c, &mut longer, Setting { link, continues: true, ..setting })?;
            let added_a_day = phrase.day.is_none() && longer.day.is_some();
            let fits = if added_a_day { "on of for" } else { "at @ by before for from around" };
            (link.is_empty() || among(link, fits)).then_some(longer)
        }) else {
            break;
        };
        phrase = longer;
    }
    Some(phrase)
}

/// Adds one thing that the phrase still lacks.
fn element(c: &mut Cursor, phrase: &mut Phrase, setting: Setting) -> Option<Trust> {
    if let Some(Day::Instant(_)) = phrase.day() {
        return None;
    }
    if let Some(found) =
        c.attempt(|c| day(c).filter(|day| setting.admits(day.trust, c) && phrase.has_room_for(day, c.today)))
    {
        phrase.day.get_or_insert(found);
        return Some(found.trust);
    }
    if phrase.clock.is_none()
        && let Some((clock, trust)) = c.attempt(|c| {
            time::clock(c).filter(|(clock, trust)| setting.admits_clock(*clock, *trust, phrase.part.is_some(), c))
        })
    {
        phrase.clock = Some(clock);
        return Some(trust);
    }
    let (part, days, trust) =
        c.whole(|c| part(c, phrase).filter(|(_, _, trust)| phrase.part.is_none() && setting.admits(*trust, c)))?;
    phrase.part = Some(part);
    if let Some(days) = days {
        phrase.day.get_or_insert(DayPhrase { day: Day::on(add_days(c.today, days)), form: Form::Near, trust });
    }
    Some(trust)
}

/// A part of the day, with the day that it implies as a count from today.
fn part(c: &mut Cursor, before: &Phrase) -> Option<(Part, Option<i64>, Trust)> {
    c.attempt(|c| c.take("later early late").filter(|_| c.next_is("this in tonight") || before.day.is_some()));
    if c.eat(words::TONIGHT) {
        return Some((Part::Night, Some(0), Trust::Sure));
    }
    if let Some(which) = c.take("this last") {
        return Some((c.read(Part::named)?, Some(if which == "last" { -1 } else { 0 }), Trust::Sure));
    }
    if c.eat_all(&["first", "thing"]) {
        c.eat_all(&["in", "the", "morning"]);
        return Some((Part::Morning, None, Trust::Closing)).filter(|_| before.day.is_some() || c.sees(day));
    }
    if before.day.is_some()
        && before.clock.is_none()
        && let Some(half) = c.take("am pm")
    {
        return Some((if half == "am" { Part::Morning } else { Part::Afternoon }, None, Trust::Closing));
    }
    let linked = c.eat_all(&["in", "the"]) || (before.clock.is_some() && c.eat("in"));
    let article = !linked && c.eat("the");
    if c.eat("eod eob")
        || (!article && c.eat("cob"))
        || c.eat_all(&["end close", "of", "day business play"])
        || c.eat_all(&["end", "of", "the", "day"])
    {
        return Some((Part::Close, None, Trust::Closing));
    }
    let part = c.read(Part::named).filter(|_| !c.back(1).is_some_and(|word| word.text.ends_with('s')))?;
    let timed = c.sees(|c| time::clock(c).filter(|(clock, _)| !clock.bare));
    let trust = match part {
        _ if article => {
            c.next_is("of").then_some(Trust::Sure).filter(|_| c.sees(|c| c.take("of").and_then(|_| day(c))))?
        }
        _ if before.day.is_some() || (linked && (timed || before.clock.is_some())) => Trust::Sure,
        _ if linked || before.clock.is_some() || c.lenient => Trust::Closing,
        Part::Lunch => Trust::After("at by before around"),
        // "Movie night at 7" keeps its night.
        Part::Afternoon | Part::Morning if timed => Trust::Sure,
        Part::Afternoon if c.next_is("at") => Trust::Closing,
        _ => return None,
    };
    Some((part, None, trust))
}

impl Phrase {
    pub fn day(&self) -> Option<Day> {
        self.day.map(|found| found.day)
    }

    pub fn form(&self) -> Option<Form> {
        self.day.map(|found| found.form)
    }

    pub fn extent(&self, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
        self.day?.extent(today)
    }

    /// A second day fits only if it is the first again, as in "tomorrow, Feb 4".
    fn has_room_for(&self, other: &DayPhrase, today: NaiveDate) -> bool {
        match (self.day(), other.day) {
            (None, Day::Instant(_)) => self.clock.is_none() && self.part.is_none(),
            (None, _) => true,
            (Some(day), again) => other.extent(today).is_none() && day.date(today) == again.date(today),
        }
    }

    /// Whether it says a time exactly.
    pub fn is_timed(&self) -> bool {
        self.clock.is_some() || matches!(self.day(), Some(Day::Instant(_)))
    }

    /// Takes the time from a phrase elsewhere in the sentence.
    pub fn take_time(&mut self, other: &Self) {
        self.clock = other.clock;
        self.part = self.part.or(other.part);
    }

    /// Settles the half of the day for a bare hour, from a word such as "dinner".
    pub fn suggest(&mut self, part: Option<Part>) {
        self.part = self.part.or(part.filter(|part| self.clock.is_some_and(|clock| clock.suits(*part))));
    }

    /// The time since the start of its day.
    pub fn time(&self) -> Option<TimeDelta> {
        self.clock.map(|clock| clock.likeliest(self.part)).or_else(|| self.part?.usual())
    }

    /// The day or instant that is meant, where "coming" means on or after `from`.
    pub fn resolve(&self, moment: Moment, from: NaiveDate) -> Option<When> {
        if let Some(Day::Instant(instant)) = self.day() {
            return Some(When::At(instant));
        }
        if self.clock.is_some_and(|clock| clock.impossible) {
            return None;
        }
        let date = self.day().map_or(Some(from), |day| day.date(from))?;
        let Some(mut time) = self.time() else { return Some(When::Day(date)) };
        if self.day.is_none() {
            time = time_of_day(time) - NaiveTime::MIN;
        }
        let zone = self.clock.and_then(|clock| clock.zone).unwrap_or(moment.zone);
        let at = |date: NaiveDate, time| {
            Some(Timestamp::from_wall(date.and_time(NaiveTime::MIN).checked_add_signed(time)?, zone))
        };
        // A time stays "now" for the whole of its minute.
        let ahead = |instant: &Timestamp| moment.now - *instant < TimeDelta::minutes(1);
        let later_that_day = || at(date, self.clock?.fallback(self.part)?).filter(ahead);
        let instant = match self.day() {
            _ if date < moment.today() || ahead(&at(date, time)?) => at(date, time),
            Some(_) if self.clock.is_none() && !matches!(self.day(), Some(Day::Weekday(_))) => {
                return Some(When::Day(date));
            }
            Some(Day::Weekday(_)) => at(add_days(date, 7)?, time),
            Some(_) => later_that_day().or_else(|| at(date, time)),
            None => later_that_day()
                .filter(|evening| *evening - moment.now < SAME_DAY)
                .or_else(|| (1..=2).find_map(|days| at(add_days(date, days)?, time).filter(ahead))),
        };
        instant.map(When::At)
    }
}

/// What the clock shows so long after midnight.
pub fn time_of_day(since_midnight: TimeDelta) -> NaiveTime {
    NaiveTime::MIN + since_midnight
}
