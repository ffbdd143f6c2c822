//! What the owner wants different about a plan, read from phrases such as "nothing on friday afternoon".

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Weekday};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::Span;
use crate::clock::{Moment, Timestamp, When};
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{text, words};

const DAY: u32 = 24 * 60;
const MAX_BYTES: usize = 1000;
const NOTHING: &str =
    "nothing no not none never don't dont avoid without except skip keep leave block free clear off out";
const FILLER: &str = "please the any anything plan planned schedule scheduled work working tasks blocks book put do i me my want have \
    for on in during at all day every each is am i'm away busy o'clock but also";
const PARTS: [(&str, u32, u32); 6] = [
    ("morning", 0, 12),
    ("lunch", 12, 13),
    ("lunchtime", 12, 13),
    ("afternoon", 12, 24),
    ("evening", 17, 24),
    ("night", 20, 24),
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wish {
    Avoid(Period),
    Only(Period),
    /// In minutes a day.
    AtMost(u32),
    /// About the task of this number or key.
    Task(String, TaskWish),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TaskWish {
    LeaveOut,
    /// Although it was left out, or its block deleted.
    Include,
    First,
    /// As soon as it can be from then.
    From(When),
}

/// The same minutes of some days.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    days: Days,
    from: u32,
    to: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Days {
    All,
    Every(Weekday),
    /// Both included.
    Between(NaiveDate, NaiveDate),
    Before(NaiveDate),
    After(NaiveDate),
}

/// Reads one wish or several. If any part is not understood, none of it counts.
pub fn parse(said: &str, context: &Context) -> Result<Vec<Wish>> {
    let unknown = |part: &str| {
        Error::invalid(format!(
            "Lodge does not understand \"{}\" as a change to the plan, so nothing was adjusted.",
            text::one_line(part, 80)
        ))
        .hint(
            "Try \"nothing on friday afternoon\", \"not before 10\", \"only mornings\", \"at most 4h a day\", \
             \"leave out 12\", \"12 first\" or \"move 12 to thursday\".",
        )
    };
    if said.len() > MAX_BYTES {
        return Err(unknown(said));
    }
    let (mut wishes, mut last) = (Vec::new(), Vec::<&str>::new());
    let spaced = said.replace([',', ';', '\n'], " , ").replace(". ", " , ").replace('’', "'");
    let all: Vec<&str> = spaced.split_whitespace().map(|word| word.trim_end_matches(['.', '!'])).collect();
    if takes_back(&all, NOTHING, "except") {
        return Err(unknown(said));
    }
    for clause in clauses(&all) {
        if means_the_opposite(&clause) {
            return Err(unknown(&clause.join(" ")));
        }
        // In "nothing on monday or tuesday" and "leave out 3, 4", a clause goes on from the one before.
        let continued = (1..last.len()).rev().map(|kept| [&last[..kept], &clause[..]].concat());
        let mut readings = [clause.clone()].into_iter().chain(continued);
        let (words, wish) = readings
            .find_map(|words| wish(&words, context).map(|wish| (words, wish)))
            .ok_or_else(|| unknown(&clause.join(" ")))?;
        wishes.push(wish);
        last = words;
    }
    if wishes.is_empty() { Err(unknown(said)) } else { Ok(wishes) }
}

fn clauses<'a>(words: &[&'a str]) -> Vec<Vec<&'a str>> {
    let (mut clauses, mut is_in_range) = (vec![Vec::new()], false);
    for word in words {
        match word.to_lowercase().as_str() {
            "and" if std::mem::take(&mut is_in_range) => clauses.last_mut().expect("there is one").push("to"),
            "," | "and" | "or" | "nor" => clauses.push(Vec::new()),
            lower => {
                is_in_range |= lower == "between";
                clauses.last_mut().expect("there is one").push(*word);
            }
        }
    }
    clauses.retain(|clause| clause.iter().any(|word| !word.eq_ignore_ascii_case("please")));
    clauses
}

/// Whether one of the `later` words follows one of the `earlier`.
fn takes_back(words: &[&str], earlier: &str, later: &str) -> bool {
    let from_earlier = words.iter().map(|word| word.to_lowercase()).skip_while(|word| !among(word, earlier));
    from_earlier.skip(1).any(|word| among(&word, later))
}

/// "Nothing but mornings", "don't skip friday" and "I'm free on friday" name time to use, in words that would keep it free.
fn means_the_opposite(clause: &[&str]) -> bool {
    takes_back(clause, NOTHING, "but")
        || takes_back(clause, "don't dont never", "skip avoid keep leave clear")
        || clause.windows(2).any(|pair| takes_back(pair, "i'm am", "free"))
}

fn among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn wish(typed: &[&str], context: &Context) -> Option<Wish> {
    let typed: Vec<&str> =
        typed.iter().copied().filter(|word| !among(&word.to_lowercase(), "please task also but")).collect();
    let lower: Vec<String> = typed.iter().map(|word| word.to_lowercase()).collect();
    let words: Vec<&str> = lower.iter().map(String::as_str).collect();
    limit(&words).or_else(|| about_time(&words, context)).or_else(|| about_task(&typed, &words, context))
}

fn limit(words: &[&str]) -> Option<Wish> {
    let (["at", "most", rest @ ..] | ["no", "more", "than", rest @ ..] | ["max" | "maximum" | "only", rest @ ..]) =
        words
    else {
        return None;
    };
    let ([length @ .., "a" | "per" | "each", "day"] | [length @ .., "daily"]) = rest else { return None };
    let length = length.join(" ");
    // A number alone could be hours or tasks.
    dates::parse_minutes(&length).filter(|minutes| *minutes > 0 && length.parse::<u32>().is_err()).map(Wish::AtMost)
}

fn about_task(typed: &[&str], words: &[&str], context: &Context) -> Option<Wish> {
    let (place, wish) = match words {
        ["leave" | "take", "out", _] | ["don't" | "dont", "plan" | "schedule", _] => (2, TaskWish::LeaveOut),
        ["leave" | "take", _, "out"] | ["skip" | "drop" | "remove" | "without" | "exclude" | "not" | "no", _] => {
            (1, TaskWish::LeaveOut)
        }
        ["put" | "bring", "back", _] => (2, TaskWish::Include),
        ["put" | "bring", _, "back"] | ["include" | "add", _] => (1, TaskWish::Include),
        ["start" | "begin", "with", _] => (2, TaskWish::First),
        ["do" | "put", _, "first"] => (1, TaskWish::First),
        [_, "first"] => (0, TaskWish::First),
        ["move" | "put" | "do", _, "to" | "on" | "from", when @ ..] | ["do", _, when @ ..] => {
            (1, TaskWish::From(dates::parse(&when.join(" "), context).ok()?))
        }
        [_, "on" | "from", when @ ..] | [_, "not", "before" | "until", when @ ..] => {
            (0, TaskWish::From(dates::parse(&when.join(" "), context).ok()?))
        }
        _ => return None,
    };
    let name = typed[place].trim_start_matches('#');
    // A word of letters alone is more likely a time that was not understood than a key.
    let is_name = typed[place].starts_with('#') || !name.chars().all(char::is_alphabetic);
    is_name.then(|| Wish::Task(name.into(), wish))
}

fn about_time(words: &[&str], context: &Context) -> Option<Wish> {
    let whole = |from, to| Some(Wish::Avoid(Period { days: Days::All, from, to }));
    match words {
        ["start" | "begin", "at" | "after" | "from", time @ ..] | ["no" | "not", "earlier", "than", time @ ..] => {
            return whole(0, clock(time, context)?);
        }
        ["finish" | "stop" | "end" | "done", "at" | "by" | "before", time @ ..]
        | ["no" | "not", "later", "than", time @ ..] => {
            return whole(clock(time, context)?, DAY);
        }
        _ => {}
    }
    let is_only = words.contains(&"only");
    // "Keep friday" could mean either.
    let is_negative = words.iter().any(|word| among(word, NOTHING) && !among(word, "keep leave"));
    let rest: Vec<&str> = words.iter().copied().filter(|word| *word != "only" && !among(word, NOTHING)).collect();
    let period = period(&rest, context).filter(|_| is_only != is_negative)?;
    Some(if is_only { Wish::Only(period) } else { Wish::Avoid(period) })
}

/// Days, then times, or the other way round.
fn period(words: &[&str], context: &Context) -> Option<Period> {
    let is_blank = |words: &[&str]| words.iter().all(|word| among(word, FILLER));
    let read = |(day_words, time_words): (&[&str], &[&str])| {
        let days = if is_blank(day_words) { Days::All } else { days(day_words, context)? };
        let (from, to) = if is_blank(time_words) { (0, DAY) } else { minutes(time_words, context)? };
        Some(Period { days, from, to })
    };
    let splits = (0..=words.len()).map(|at| words.split_at(at)).flat_map(|(one, other)| [(one, other), (other, one)]);
    splits.filter(|_| !is_blank(words)).find_map(read)
}

fn days(words: &[&str], context: &Context) -> Option<Days> {
    let extent = |words: &[&str]| dates::parse_days(&words.join(" "), context);
    let weekday = |word: &str| word.strip_suffix('s').filter(|name| name.ends_with("day"))?.parse().ok();
    let is_repeated = words.iter().any(|word| among(word, "every each"));
    let words: Vec<&str> = words.iter().copied().filter(|word| !among(word, FILLER)).collect();
    Some(match words[..] {
        ["this"] => Days::Between(context.moment.today(), context.moment.today()),
        [word] if weekday(word).is_some() => Days::Every(weekday(word)?),
        [word] if is_repeated => Days::Every(word.parse().ok()?),
        ["before" | "until" | "till", ref rest @ ..] => Days::Before(extent(rest)?.0),
        ["after", ref rest @ ..] => Days::After(extent(rest)?.1),
        _ => {
            let rest = without_opening(&words);
            match rest.iter().position(|word| among(word, "to until till through -")) {
                Some(at) => Some((extent(&rest[..at])?.0, extent(&rest[at + 1..])?.1))
                    .filter(|(first, last)| first <= last)
                    .map(|(first, last)| Days::Between(first, last))?,
                None if words.first() == Some(&"from") => Days::After(extent(rest)?.0.pred_opt()?),
                None => extent(rest).map(|(first, last)| Days::Between(first, last))?,
            }
        }
    })
}

/// A range without its "from" or "between".
fn without_opening<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    if let ["from" | "between", rest @ ..] = words { rest } else { words }
}

/// The minutes of a day that some words name.
fn minutes(words: &[&str], context: &Context) -> Option<(u32, u32)> {
    let start = words.iter().position(|word| !among(word, FILLER))?;
    let spaced = words[start..].join(" ").replace(['-', '–'], " to ");
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let part = |word: &str| {
        PARTS.iter().find(|(name, ..)| *name == word.trim_end_matches('s')).map(|(_, from, to)| (from * 60, to * 60))
    };
    let range = match words[..] {
        [word] => part(word)?,
        ["before" | "until" | "till", word] if part(word).is_some() => (0, part(word)?.0),
        ["after", word] if part(word).is_some() => (part(word)?.1, DAY),
        ["before" | "until" | "till", ref time @ ..] => (0, clock(time, context)?),
        ["after" | "past", ref time @ ..] => (clock(time, context)?, DAY),
        _ => {
            let rest = without_opening(&words);
            match rest.iter().position(|word| among(word, "to until till")) {
                Some(at) => (clock(&rest[..at], context)?, clock(&rest[at + 1..], context)?),
                None if words.first() == Some(&"from") => (clock(rest, context)?, DAY),
                None => return None,
            }
        }
    };
    Some(range).filter(|(from, to)| from < to)
}

/// The minute of the day at which a working day would have this time: "4" is in the afternoon.
fn clock(words: &[&str], context: &Context) -> Option<u32> {
    let day = NaiveDate::from_ymd_opt(2000, 1, 5)?;
    let midnight = Moment { now: Timestamp::start_of(day, Tz::UTC), zone: Tz::UTC };
    let time = dates::parse(&format!("{day} at {}", words.join(" ")), &Context { moment: midnight, ..*context })
        .ok()?
        .instant()?;
    Some(Span::new(midnight.now, time).minutes()).filter(|minute| *minute <= DAY)
}

impl Period {
    fn spans(self, days: Span, zone: Tz) -> impl Iterator<Item = Span> {
        let is_meant = move |day: &NaiveDate| match self.days {
            Days::All => true,
            Days::Every(weekday) => day.weekday() == weekday,
            Days::Between(first, last) => (first..=last).contains(day),
            Days::Before(first) => *day < first,
            Days::After(last) => *day > last,
        };
        let at = move |day: NaiveDate, minute: u32| {
            Timestamp::from_wall(day.and_time(NaiveTime::MIN) + TimeDelta::minutes(minute.into()), zone)
        };
        days.days(zone)
            .map(|(day, _)| day)
            .filter(is_meant)
            .map(move |day| Span::new(at(day, self.from), at(day, self.to)))
    }

    fn describe(self, today: NaiveDate) -> String {
        let date = |day| words::date(day, today);
        let days = match self.days {
            Days::All => String::new(),
            Days::Every(weekday) => format!("on any {weekday}"),
            Days::Between(first, last) if first == last => format!("on {}", date(first)),
            Days::Between(first, last) => format!("from {} to {}", date(first), date(last)),
            Days::Before(day) => format!("before {}", date(day)),
            Days::After(day) => format!("after {}", date(day)),
        };
        let clock = |minute: u32| format!("{:02}:{:02}", minute / 60, minute % 60);
        let times = match (self.from, self.to) {
            (0, DAY) => String::new(),
            (0, to) => format!("before {}", clock(to)),
            (from, DAY) => format!("after {}", clock(from)),
            (from, to) => format!("from {} to {}", clock(from), clock(to)),
        };
        format!("{days} {times}").trim().into()
    }
}

/// The time that some wishes keep free within `days`.
pub fn avoided(wishes: &[Wish], days: Span, zone: Tz) -> Vec<Span> {
    let (mut avoided, mut allowed) = (Vec::new(), None::<Vec<Span>>);
    for wish in wishes {
        match wish {
            Wish::Avoid(period) => avoided.extend(period.spans(days, zone)),
            Wish::Only(period) => allowed.get_or_insert_default().extend(period.spans(days, zone)),
            Wish::AtMost(_) | Wish::Task(..) => {}
        }
    }
    if let Some(allowed) = allowed {
        let mut from = days.start;
        for span in Span::merge(allowed) {
            avoided.push(Span::new(std::mem::replace(&mut from, span.end), span.start));
        }
        avoided.push(Span::new(from, days.end));
    }
    avoided
}

impl Wish {
    /// How it was understood.
    pub fn describe(&self, moment: Moment) -> String {
        match self {
            Self::Avoid(period) => format!("nothing {}", period.describe(moment.today())),
            Self::Only(period) => format!("only {}", period.describe(moment.today())),
            Self::AtMost(minutes) => format!("at most {} a day", words::minutes((*minutes).into())),
            Self::Task(name, TaskWish::LeaveOut) => format!("without #{name}"),
            Self::Task(name, TaskWish::Include) => format!("with #{name}"),
            Self::Task(name, TaskWish::First) => format!("#{name} first"),
            Self::Task(name, TaskWish::From(when)) => format!("#{name} from {}", words::when(*when, moment)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dates::DateOrder;

    fn understood(said: &str) -> Option<String> {
        let moment = Moment { now: Timestamp::parse("2027-03-01T11:00:00+01:00").unwrap(), zone: Tz::Europe__Berlin };
        let wishes = parse(said, &Context { moment, order: DateOrder::DayFirst }).ok()?;
        Some(wishes.iter().map(|wish| wish.describe(moment)).collect::<Vec<_>>().join("; "))
    }

    #[test]
    fn reads_what_people_say() {
        let cases = [
            ("nothing on friday afternoon", "nothing on Fri 5 Mar after 12:00"),
            ("Keep Friday afternoon free, please.", "nothing on Fri 5 Mar after 12:00"),
            ("no work tomorrow morning", "nothing on Tue 2 Mar before 12:00"),
            ("nothing this afternoon", "nothing on Mon 1 Mar after 12:00"),
            ("any day except friday", "nothing on Fri 5 Mar"),
            ("I'm not free on friday", "nothing on Fri 5 Mar"),
            ("not today", "nothing on Mon 1 Mar"),
            ("wednesday off", "nothing on Wed 3 Mar"),
            ("not on fridays", "nothing on any Fri"),
            ("nothing on tuesday or thursday", "nothing on Tue 2 Mar; nothing on Thu 4 Mar"),
            ("nothing from tuesday to thursday", "nothing from Tue 2 Mar to Thu 4 Mar"),
            ("nothing next week", "nothing from Mon 8 Mar to Sun 14 Mar"),
            ("nothing on 4 march", "nothing on Thu 4 Mar"),
            ("nothing before wednesday", "nothing before Wed 3 Mar"),
            ("not before 10", "nothing before 10:00"),
            ("not before 10am", "nothing before 10:00"),
            ("not before 9:30 am", "nothing before 09:30"),
            ("nothing after 4", "nothing after 16:00"),
            ("nothing after 3pm on thursday", "nothing on Thu 4 Mar after 15:00"),
            ("don't plan anything on thursday before noon", "nothing on Thu 4 Mar before 12:00"),
            ("nothing between 12 and 2 and leave out 7", "nothing from 12:00 to 14:00; without #7"),
            ("keep 13:00-14:00 free", "nothing from 13:00 to 14:00"),
            ("nothing after lunch", "nothing after 13:00"),
            ("start at 10, finish by 4", "nothing before 10:00; nothing after 16:00"),
            ("only in the mornings", "only before 12:00"),
            ("at most 4 hours a day", "at most 4h a day"),
            ("leave out 12", "without #12"),
            ("leave out #3, 4 and 5", "without #3; without #4; without #5"),
            ("skip 12", "without #12"),
            ("drop Tax-2027", "without #Tax-2027"),
            ("put 12 back", "with #12"),
            ("12 first", "#12 first"),
            ("move 12 to thursday", "#12 from Thu 4 Mar"),
        ];
        for (said, meant) in cases {
            assert_eq!(understood(said).as_deref(), Some(meant), "{said}");
        }
    }

    #[test]
    fn guesses_at_nothing() {
        for said in [
            "",
            "make it nicer",
            "friday",
            "keep friday",
            "nothing",
            "not before 25",
            "no meetings",
            "at most 3 a day",
            "not today, be kind",
            "nothing on friday except the morning",
            "nothing before 10, except friday",
            "nothing but mornings",
            "don't skip friday",
            "I'm free on friday",
        ] {
            assert_eq!(understood(said), None, "{said}");
        }
    }
}
