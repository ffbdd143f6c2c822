//! Reads clock times and parts of the day.

use chrono::TimeDelta;
use chrono_tz::{TZ_VARIANTS, Tz};

use super::cursor::Cursor;
use super::lookalike::{self, Trust};
use super::token::{Kind, among};

/// The words after which a bare number is an hour.
const BEFORE_AN_HOUR: &str = "at @ around by before until till til after than";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Morning,
    Lunch,
    Afternoon,
    Evening,
    Night,
    /// "End of day", which means the whole day.
    Close,
}

impl Part {
    pub fn named(word: &str) -> Option<Self> {
        match word {
            "morning" | "mornings" => Some(Self::Morning),
            "lunchtime" => Some(Self::Lunch),
            "afternoon" | "afternoons" => Some(Self::Afternoon),
            "evening" | "evenings" => Some(Self::Evening),
            "night" | "nights" | "nite" => Some(Self::Night),
            _ => None,
        }
    }

    /// The half of the day that a word elsewhere in the sentence suggests.
    pub fn suggested_by(word: &str) -> Option<Self> {
        match word {
            "breakfast" | "wake" | "alarm" | "sunrise" | "flight" | "train" => Some(Self::Morning),
            "dinner" | "supper" | "drinks" | "pub" | "concert" | "movie" | "cinema" => Some(Self::Evening),
            "bedtime" => Some(Self::Night),
            _ => Self::named(word),
        }
    }

    /// The time since midnight that stands for it.
    pub fn usual(self) -> Option<TimeDelta> {
        let hour = match self {
            Self::Morning => 9,
            Self::Lunch => 12,
            Self::Afternoon => 15,
            Self::Evening => 18,
            Self::Night => 20,
            Self::Close => return None,
        };
        Some(TimeDelta::hours(hour))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    /// 24 is the midnight that ends the day.
    hour: u32,
    /// Seconds from the hour, negative for "quarter to".
    seconds: i64,
    /// The hour may be in either half of the day.
    open: bool,
    /// It has the shape of a time, but no clock shows it.
    pub impossible: bool,
    /// It is a number and nothing more.
    pub bare: bool,
    /// It is the start of a range.
    pub ranged: bool,
    /// That range is half a working day or more.
    pub is_long: bool,
    pub zone: Option<Tz>,
}

impl Clock {
    fn exact(hour: u32) -> Self {
        Self { hour, ..Self::default() }
    }

    fn at_hour(self, hour: u32) -> TimeDelta {
        TimeDelta::hours(hour.into()) + TimeDelta::seconds(self.seconds)
    }

    /// The likeliest time since the day began. The small hours of a night lie beyond 24 hours.
    pub fn likeliest(self, part: Option<Part>) -> TimeDelta {
        let hour = self.hour;
        self.at_hour(match part {
            Some(Part::Night) if hour < 5 || (self.open && hour == 12) => 24 + hour % 12,
            _ if !self.open => hour,
            Some(Part::Morning) => hour % 12,
            Some(Part::Afternoon | Part::Evening | Part::Night) => hour % 12 + 12,
            _ if hour < 7 => hour + 12,
            _ => hour,
        })
    }

    /// The reading to use when the likeliest has passed: "at 8", said at noon.
    pub fn fallback(self, part: Option<Part>) -> Option<TimeDelta> {
        (self.open && part.is_none() && self.hour < 12).then(|| self.at_hour(self.hour + 12))
    }

    /// Whether the hour is one at which that part of the day is a fair guess. Nobody dines at 11.
    pub fn suits(self, part: Part) -> bool {
        let hours = match part {
            Part::Morning | Part::Night => 5..=11,
            _ => 1..=9,
        };
        self.open && hours.contains(&self.hour)
    }

    pub fn is_open(self) -> bool {
        self.open
    }
}

/// A time or a range of times, of which the start is kept.
pub fn clock(c: &mut Cursor) -> Option<(Clock, Trust)> {
    let (mut clock, mut trust) = c.whole(range).or_else(|| c.whole(single))?;
    if let Some(zone) = c.whole(offset).or_else(|| c.whole(place).or_else(|| c.whole(zone)).map(Some)) {
        (clock.zone, trust) = (zone, Trust::Sure);
        clock.impossible |= zone.is_none();
    }
    Some((clock, trust))
}

/// Whether a time that is more than a number comes next.
pub fn is_next(c: &Cursor) -> bool {
    c.sees(|c| clock(c).filter(|(clock, trust)| !clock.bare && !matches!(trust, Trust::After(_))))
}

fn single(c: &mut Cursor) -> Option<(Clock, Trust)> {
    c.attempt(relative).or_else(|| c.attempt(named)).or_else(|| c.attempt(face))
}

fn range(c: &mut Cursor) -> Option<(Clock, Trust)> {
    let between = c.eat("between");
    let (mut start, start_trust) = single(c)?;
    c.take(if between { "and -" } else { "- to until till til" })?;
    let (end, end_trust) = single(c).filter(|(end, _)| !end.impossible && (end.open || !end.bare))?;
    // In "at 9:00 until 10 January", the number is a day.
    if end.bare && c.sees(|c| super::date::month(c).filter(|_| c.digits(1..=2).is_none())) {
        return None;
    }
    if start.open && !end.open {
        let late = start.hour % 12 + 12;
        start.hour = if start.at_hour(late) < end.at_hour(end.hour) { late } else { late - 12 };
        start.open = false;
    }
    let trust = if start_trust == Trust::Sure || end.bare { start_trust } else { end_trust };
    let hours = (end.hour + 24 - start.hour % 24) % if start.open || end.open { 12 } else { 24 };
    Some((Clock { ranged: true, is_long: hours >= 4, bare: start.bare && end.bare, ..start }, trust))
}

/// "half past eight", "a quarter to 8", "20 min past five".
fn relative(c: &mut Cursor) -> Option<(Clock, Trust)> {
    let spelled = c.peek()?.kind == Kind::Word;
    let count = c.number().or_else(|| c.take("a").map(|_| 1));
    let (minutes, unit) = match c.take("half quarter quarters minute minutes min mins") {
        Some("half") => (30, true),
        Some("quarter" | "quarters") => (15 * count.unwrap_or(1), true),
        unit => (count?, unit.is_some()),
    };
    // "10 to 5" and "two to four" are ranges.
    let may_count_down = unit || (spelled && matches!(minutes, 5 | 10 | 20 | 25));
    let british = c.last_was("half") && c.sees(|c| c.spelled());
    let sign = match c.take("past after to till til before") {
        None if british => 1,
        Some("past") => 1,
        Some("after") if may_count_down => 1,
        Some(_) if may_count_down => -1,
        _ => return None,
    };
    let (base, trust) = c.attempt(named).or_else(|| face(c)).filter(|_| (1..60).contains(&minutes))?;
    let trust = if matches!(trust, Trust::After(_)) && !british && (unit || sign > 0) { Trust::Closing } else { trust };
    Some((Clock { seconds: base.seconds + sign * i64::from(minutes) * 60, bare: false, ..base }, trust))
}

/// "noon", "12 midnight", "mid-morning".
fn named(c: &mut Cursor) -> Option<(Clock, Trust)> {
    let twelve = c.eat("12 twelve");
    if twelve {
        c.eat_all(&[":", "00"]);
        oclock(c);
    }
    let word = c.read(Some)?;
    let middle = if word == "mid" {
        c.eat("-");
        c.read(Some)
    } else {
        word.strip_prefix("mid")
    };
    let hour = match (word, middle) {
        ("noon" | "noonish", _) | (_, Some("day")) => 12,
        (_, Some("night")) => 24,
        (_, Some("morning")) => 10,
        (_, Some("afternoon")) => 14,
        _ => return None,
    };
    Some((Clock::exact(hour), if twelve { Trust::Sure } else { Trust::Closing }))
}

/// An hour with its minutes and whatever marks them as a time: "8.30pm", "15:00", "seven o'clock".
fn face(c: &mut Cursor) -> Option<(Clock, Trust)> {
    let first = c.peek()?;
    let padded = first.text.len() > 1 && first.text.starts_with('0');
    let (hour, minute, second, mark) = c.attempt(in_digits).or_else(|| in_words(c))?;
    let oclock = oclock(c);
    let one_letter = c.next_is("a p");
    let afternoon = c.attempt(meridiem);
    let one_letter = one_letter && c.last_was("a p");
    let about = c.eat("ish") || c.eat_all(&["-", "ish"]);
    let military = afternoon.is_none()
        && match mark {
            Mark::Run | Mark::Colon => c.eat("h hrs hours"),
            _ => c.take_glued("h").is_some(),
        };
    c.eat("sharp");

    let trust = match mark {
        _ if one_letter && afternoon.is_some() && mark != Mark::Colon => Trust::After(BEFORE_AN_HOUR),
        _ if afternoon.is_some() => Trust::Sure,
        Mark::Run if padded || military => Trust::After(BEFORE_AN_HOUR),
        Mark::Run => return None,
        _ if oclock => Trust::Likely,
        Mark::Colon => Trust::Likely,
        _ if about => Trust::Closing,
        _ if c.sees(part_phrase) => Trust::Closing,
        Mark::Words => Trust::After("at @ around by before until till til after than for"),
        _ => Trust::After(BEFORE_AN_HOUR),
    };
    let impossible = minute > 59 || second > 59 || hour > 24 || (hour == 24 && minute > 0);
    let impossible = impossible || (afternoon == Some(false) && hour > 12);
    if impossible && (one_letter || (afternoon.is_none() && mark != Mark::Colon)) {
        return None;
    }
    let clock = Clock {
        hour: match afternoon {
            Some(afternoon) => hour % 12 + if afternoon { 12 } else { 0 },
            None => hour,
        },
        seconds: i64::from(minute * 60 + second),
        open: afternoon.is_none() && !padded && !military && (1..=12).contains(&hour),
        impossible,
        bare: mark == Mark::None && afternoon.is_none() && !oclock && !about && !military,
        ..Clock::default()
    };
    if clock.open && c.eat("midnight") {
        return Some((Clock { hour: hour % 12, open: false, bare: false, ..clock }, trust));
    }
    Some((clock, trust))
}

/// What stands between the hour and the minutes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    None,
    Colon,
    /// "8.30" or "8h30", which may as well be a price or a length.
    Other,
    /// "340".
    Run,
    Words,
}

fn in_digits(c: &mut Cursor) -> Option<(u32, u32, u32, Mark)> {
    if let Some(run) = c.digits(3..=4) {
        return Some((run / 100, run % 100, 0, Mark::Run));
    }
    let hour = c.digits(1..=2)?;
    let pair = |c: &mut Cursor, marks| c.attempt(|c| c.take_glued(marks).and_then(|_| c.glued_digits(2..=2)));
    if let Some(minute) = pair(c, ":") {
        return Some((hour, minute, pair(c, ":").unwrap_or(0), Mark::Colon));
    }
    let spaced = |c: &mut Cursor| c.digits(2..=2).filter(|minute| (13..60).contains(minute) && c.sees(meridiem));
    Some(match pair(c, ". h").or_else(|| c.attempt(spaced).filter(|_| hour <= 12)) {
        Some(minute) => (hour, minute, 0, Mark::Other),
        None => (hour, 0, 0, Mark::None),
    })
}

fn in_words(c: &mut Cursor) -> Option<(u32, u32, u32, Mark)> {
    let hour = c.spelled()?;
    let minute = c.attempt(|c| {
        c.take_glued("-");
        c.eat("oh o");
        c.spelled().filter(|minute| *minute < 60)
    });
    Some((hour, minute.unwrap_or(0), 0, if minute.is_some() { Mark::Words } else { Mark::None }))
}

fn oclock(c: &mut Cursor) -> bool {
    c.eat("o'clock oclock") || c.eat_all(&["o", "clock"]) || c.eat_all(&["o", "'", "clock"])
}

/// Whether "pm" rather than "am" follows, in any spelling.
fn meridiem(c: &mut Cursor) -> Option<bool> {
    let glued = c.glued();
    let word = c.take("am pm a p")?;
    if word.len() == 1 {
        if c.eat_all(&[".", "m"]) {
            c.take_glued(".");
        } else if !c.eat("m") && !glued {
            return None;
        }
    }
    Some(word.starts_with('p'))
}

/// "in the morning", "at night": what makes a time of the number before it.
fn part_phrase(c: &mut Cursor) -> Option<()> {
    let linked = c.eat_all(&["in", "the"]) || c.eat("at");
    let named = c.next_is("lunchtime") || (linked && c.read(Part::named).is_some());
    (named || c.eat_all(&[",", "tonight tonite"]) || (c.eat_all(&[",", "this"]) && c.read(Part::named).is_some()))
        .then_some(())
}

/// "GMT+2". The inner `None` is an offset that is no whole hour.
fn offset(c: &mut Cursor) -> Option<Option<Tz>> {
    c.take("utc gmt")?;
    let (sign, hours) = (c.take("+ - −")?, c.glued_digits(1..=4)?);
    let (hours, minutes) = match c.attempt(|c| c.take_glued(": .").and_then(|_| c.glued_digits(1..=2))) {
        None if hours >= 100 => (hours / 100, hours % 100),
        minutes => (hours, minutes.unwrap_or(0)),
    };
    // The zones of this name count the other way.
    Some(format!("Etc/GMT{}{hours}", if sign == "+" { '-' } else { '+' }).parse().ok().filter(|_| minutes == 0))
}

/// "Europe/London", "New York time".
fn place(c: &mut Cursor) -> Option<Tz> {
    const AREAS: &str = "africa america asia australia europe";
    let is_spelt_out =
        c.attempt(|c| c.take(AREAS).or_else(|| c.take("pacific atlantic")).and(c.take_glued("/"))).is_some();
    let mut city = c.read(Some)?.to_owned();
    if c.take_glued("_").is_some() || !is_spelt_out && !c.next_is("time") {
        city = format!("{city}_{}", c.read(Some)?);
    }
    (c.eat("time") || is_spelt_out).then_some(())?;
    TZ_VARIANTS.into_iter().find(|zone| {
        let (area, own) = zone.name().split_once('/').unwrap_or_default();
        // The islands are named Easter, Christmas and Wake.
        own.eq_ignore_ascii_case(&city) && (is_spelt_out || among(&area.to_lowercase(), AREAS))
    })
}

fn zone(c: &mut Cursor) -> Option<Tz> {
    let capitals = c.peek()?.all_capitals;
    let zone = c.read(|word| match word {
        "utc" | "gmt" => Some(Tz::UTC),
        "est" | "edt" | "eastern" => Some(Tz::America__New_York),
        "cst" | "cdt" => Some(Tz::America__Chicago),
        "mst" | "mdt" => Some(Tz::America__Denver),
        "pst" | "pdt" | "pacific" => Some(Tz::America__Los_Angeles),
        "et" if capitals => Some(Tz::America__New_York),
        "pt" if capitals => Some(Tz::America__Los_Angeles),
        "bst" => Some(Tz::Europe__London),
        "cet" | "cest" => Some(Tz::Europe__Berlin),
        "jst" => Some(Tz::Asia__Tokyo),
        "aest" | "aedt" => Some(Tz::Australia__Sydney),
        _ => None,
    })?;
    let also_a_word = c.last_was("eastern pacific et pt");
    (c.eat("time")
        || !also_a_word
        || c.peek().is_none_or(|next| next.kind != Kind::Word || lookalike::starts_a_clause(next)))
    .then_some(zone)
}
