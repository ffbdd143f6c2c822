//! Reads a request for a reminder that ends a sentence, such as "remind me an hour before".

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Found;
use super::cursor::Cursor;
use super::length::length;
use super::lookalike::Setting;
use super::phrase::{Phrase, phrase};
use super::time::Part;
use crate::clock::When;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reminder {
    At(When),
    /// This many minutes before the due time. It follows the due date and repeats with it.
    Before(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Request {
    At(Phrase),
    /// So many minutes before it is due.
    Before(u32),
}

/// The request, with the token at which it begins.
pub fn closing(mut c: Cursor) -> Option<(usize, Request)> {
    let opening = c.tokens.windows(2).rposition(|pair| pair[0].is("remind") && pair[1].is("me"))?;
    c.at = opening;
    // "Ask Sam to remind me" and "don't remind me" ask Lodge for nothing.
    let is_denied =
        c.last_was("don't dont never") || c.last_was("not") && !c.back(2).is_some_and(|word| word.is("if or"));
    (!is_denied && !c.last_was("to will should can could must would they he she it you")).then_some(())?;
    c.at += 2;
    let request = c.attempt(lead).map(Request::Before).or_else(|| {
        let link = c.take("on at").unwrap_or("on");
        phrase(&mut c, Setting { link, ..Setting::default() }).map(Request::At)
    })?;
    c.eat(". ! )");
    let joiners = c.tokens[..opening].iter().rev().take(3).take_while(|token| token.is("and please , ; . - ("));
    c.peek().is_none().then(|| (opening - joiners.count(), request))
}

fn lead(c: &mut Cursor) -> Option<u32> {
    let minutes = if c.eat_all(&["the", "day"]) {
        24 * 60
    } else {
        let length = length(c).filter(|length| length.months == 0 && length.workdays == 0)?;
        length.days * 24 * 60 + length.seconds / 60
    };
    (c.eat("before beforehand earlier ahead prior") || c.eat_all(&["in", "advance"]))
        .then(|| minutes.try_into().ok())?
}

impl Request {
    /// What it adds to a stored task. A time alone goes by the day that is due, while that lies ahead.
    pub fn for_stored(self, due: Option<When>, c: &Cursor) -> Option<Reminder> {
        let moment = c.context.moment;
        let is_ahead = |own: &Reminder| matches!(own, Reminder::At(at) if at.begins(moment.zone) > moment.now);
        let is_a_time = matches!(self, Self::At(phrase) if phrase.day.is_none());
        let beside = self.beside(&Found { due, ..Found::default() }, c);
        beside.filter(|own| is_a_time && is_ahead(own)).or_else(|| self.by_itself(c))
    }

    fn by_itself(self, c: &Cursor) -> Option<Reminder> {
        match self {
            Self::Before(minutes) => Some(Reminder::Before(minutes)),
            Self::At(phrase) => phrase.resolve(c.context.moment, c.today).map(Reminder::At),
        }
    }

    /// What it adds to a sentence that has a date. A time alone is the last such up to that.
    pub fn beside(self, found: &Found, c: &Cursor) -> Option<Reminder> {
        let Self::At(phrase) = self else { return self.by_itself(c) };
        let (due, moment) = (found.due?, c.context.moment);
        let (mut late, day) = (phrase, due.day(moment.zone));
        let end = due.instant().unwrap_or_else(|| due.ends(moment.zone) - TimeDelta::seconds(1));
        let is_early = |at: &When| at.begins(moment.zone) <= end;
        late.suggest(due.instant().map(|_| Part::Evening));
        if phrase.day.is_some() {
            let late = late.resolve(moment, c.today).filter(|at| at.day(moment.zone) == day);
            return late.into_iter().chain(phrase.resolve(moment, c.today)).find(is_early).map(Reminder::At);
        }
        let days = [day, day.pred_opt()?.max(c.today)].into_iter();
        let mut times = days.flat_map(|day| [late, phrase].map(|own| own.resolve(moment, day))).flatten();
        let reminder = times.find(is_early).map(Reminder::At).or_else(|| {
            // The first occurrence of a repeat is too soon for it, and the others are not.
            let after = phrase.resolve(moment, day)?.instant()? - due.instant().filter(|_| found.repeat.is_some())?;
            (-after.num_minutes()).rem_euclid(24 * 60).try_into().ok().map(Reminder::Before)
        })?;
        // Soon after one occurrence, it would be taken for a reminder of that one, and belong to the next.
        let longest = found.repeat.as_ref().map(|repeat| TimeDelta::hours(18) / repeat.0.times.len().max(1) as i32);
        let lead = match reminder {
            Reminder::At(at) => due.begins(moment.zone) - at.begins(moment.zone),
            Reminder::Before(minutes) => TimeDelta::minutes(minutes.into()),
        };
        longest.is_none_or(|longest| lead <= longest).then_some(reminder)
    }

    /// What it makes of a sentence that has no date of its own.
    pub fn as_date(self, rest: Found, c: &Cursor) -> Option<Found> {
        let Self::At(phrase) = self else { return None };
        Some(Found {
            due: Some(phrase.resolve(c.context.moment, c.today)?),
            fixed: phrase.is_timed(),
            remind: true,
            ..rest
        })
    }
}
