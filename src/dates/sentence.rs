//! Puts a sentence's pieces together into its deadline, start and repeat.

use std::ops::Range;

use super::Found;
use super::anchor::{Limit, anchor};
use super::calendar::{add_days, coming, week_start};
use super::cursor::Cursor;
use super::day::{Day, Form};
use super::every::Cadence;
use super::phrase::Phrase;
use super::repeat::Unit;
use super::scan::{Meaning, Piece, Role, scan};
use super::time::Part;
use super::token::Token;
use crate::clock::When;

/// A date among the pieces.
#[derive(Clone)]
struct Dated {
    tokens: Range<usize>,
    role: Role,
    phrase: Phrase,
}

struct Sentence<'a> {
    cursor: Cursor<'a>,
    pieces: Vec<Piece>,
    /// The half of the day that a word such as "dinner" suggests.
    suggested: Option<Part>,
    /// The tokens that went into the result.
    used: Vec<Range<usize>>,
    found: Found,
}

/// Reads a sentence. A repeat that names no first day starts at `from`, or else now.
pub fn read(mut c: Cursor, from: Option<When>) -> Found {
    let remind = c.eat_all(&["remind", "me"]) || c.eat_all(&["please pls", "remind", "me"]);
    let mut lead = 0..c.at;
    if remind && c.eat("to about that of") {
        lead.end = c.at;
    }
    let mut sentence = Sentence {
        cursor: c,
        pieces: scan(c),
        suggested: c.tokens.iter().find_map(|token| Part::suggested_by(&token.text)),
        used: Vec::new(),
        found: Found { remind, ..Found::default() },
    };
    let repeat = sentence.pieces.iter().find_map(|piece| match &piece.meaning {
        Meaning::Repeat(cadence) => Some((piece.tokens.clone(), cadence.clone())),
        _ => None,
    });
    // Whatever else was said may depend on the part that could not be read.
    if !sentence.pieces.iter().any(|piece| matches!(piece.meaning, Meaning::Broken)) {
        let understood = match repeat {
            Some((tokens, cadence)) => sentence.repeating(tokens, cadence, from),
            None => sentence.once(),
        };
        if understood.is_none() {
            (sentence.used, sentence.found) = (Vec::new(), Found { remind, ..Found::default() });
        }
    }
    let Sentence { mut used, found, .. } = sentence;
    used.sort_by_key(|range| range.start);
    if remind {
        // The "to" of "remind me tomorrow to call".
        c.at = used.iter().fold(c.at, |end, range| if range.start == end { range.end } else { end });
        if c.at > lead.end && !c.tokens[lead.end - 1].is("to about that of") && c.eat("to about that of") {
            used.push(c.at - 1..c.at);
        }
        used.push(lead);
    }
    Found { spans: spans(c.tokens, &used), ..found }
}

impl Sentence<'_> {
    fn dates(&self, roles: &[Role]) -> Vec<Dated> {
        let dated = |piece: &Piece| match piece.meaning {
            Meaning::Date(role, phrase) if roles.contains(&role) => {
                Some(Dated { tokens: piece.tokens.clone(), role, phrase })
            }
            _ => None,
        };
        self.pieces.iter().filter_map(dated).collect()
    }

    /// The main date among those with these roles, completed by a week or a time said elsewhere.
    fn main_date(&mut self, roles: &[Role]) -> Option<Dated> {
        let dates = self.dates(roles);
        let is_vague = |date: &Dated| matches!(date.phrase.form(), Some(Form::Week | Form::Period | Form::Month));
        let rank = |date: &&Dated| {
            (
                date.phrase.day.is_none(),
                date.role != Role::Deadline,
                is_vague(date),
                !date.phrase.is_timed() && date.phrase.day.is_none(),
            )
        };
        let mut main = dates.iter().min_by_key(rank)?.clone();
        self.used.push(main.tokens.clone());
        if let Some(found) = &mut main.phrase.day
            && let Day::Weekday(weekday) = found.day
            && let Some(week) = dates.iter().find(|date| date.phrase.form() == Some(Form::Week))
        {
            found.day = Day::on(coming(weekday, week_start(week.phrase.day()?.date(self.cursor.today)?, 0)?));
            self.used.push(week.tokens.clone());
        }
        if !main.phrase.is_timed()
            && let Some(time) = dates.iter().find(|date| date.phrase.day.is_none() && date.tokens != main.tokens)
        {
            main.phrase.take_time(&time.phrase);
            main.phrase.deadline |= time.role != Role::Plain;
            self.used.push(time.tokens.clone());
        }
        main.phrase.suggest(self.suggested);
        Some(main)
    }

    fn once(&mut self) -> Option<()> {
        let (moment, today) = (self.cursor.context.moment, self.cursor.today);
        let due = self.main_date(&[Role::Plain, Role::Deadline, Role::Until]);
        if let Some(Dated { role, mut phrase, .. }) = self.main_date(&[Role::Start, Role::After]) {
            // "Tomorrow after 3pm".
            phrase.day =
                phrase.day.or(due.as_ref().filter(|due| due.role == Role::Plain).and_then(|due| due.phrase.day));
            self.found.start = Some(match phrase.resolve(moment, today)? {
                When::Day(day) if role == Role::After => When::Day(add_days(day, 1)?),
                when => when,
            });
        }
        if let Some(Dated { role, phrase, .. }) = due {
            let from = self.found.start.map_or(today, |start| start.day(moment.zone).max(today));
            self.found.due = Some(phrase.resolve(moment, from)?);
            self.found.fixed = phrase.is_timed() && role == Role::Plain && !phrase.deadline;
        }
        Some(())
    }

    fn repeating(&mut self, tokens: Range<usize>, mut cadence: Cadence, from: Option<When>) -> Option<()> {
        self.used.push(tokens);
        let mut first = self.main_date(&[Role::Plain, Role::Deadline, Role::Start, Role::After]);
        if let Some(Dated { role: Role::After, phrase: Phrase { day: Some(found), clock: None, .. }, .. }) = &mut first
        {
            found.day = Day::on(add_days(found.day.date(self.cursor.today)?, 1));
        }
        let elapsed = cadence.rule.unit <= Unit::Hour;
        let limit = self.pieces.iter().find_map(|piece| {
            let limit = match piece.meaning {
                // "Every day for 30 minutes" and "every day until 5pm" say how long each one takes.
                Meaning::Limit(Limit::For(length)) if length.seconds != 0 && !elapsed => return None,
                Meaning::Date(_, phrase) if phrase.day.is_none() && !elapsed => return None,
                Meaning::Limit(limit) => limit,
                Meaning::Date(Role::Until, phrase) => Limit::Until(phrase),
                Meaning::Date(Role::Through, phrase) => Limit::Through(phrase),
                _ => return None,
            };
            self.used.push(piece.tokens.clone());
            Some(limit)
        });
        if cadence.part.is_none() {
            cadence.times.iter_mut().for_each(|time| time.suggest(self.suggested));
        }
        let phrase = first.as_ref().map(|first| first.phrase);
        let (repeat, due) = anchor(&cadence, phrase, from, limit, self.cursor.context.moment)?;
        let timed_first = first
            .is_some_and(|first| first.phrase.is_timed() && first.role != Role::Deadline && !first.phrase.deadline);
        self.found.fixed = elapsed || !cadence.times.is_empty() || timed_first;
        (self.found.repeat, self.found.due) = (Some(repeat), Some(due));
        Some(())
    }
}

/// The byte ranges of the used tokens, with the punctuation that would be left dangling without them.
fn spans(tokens: &[Token], used: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut taken = vec![false; tokens.len()];
    used.iter().for_each(|range| taken[range.clone()].fill(true));
    let is = |at: Option<usize>, list| at.and_then(|at| tokens.get(at)).is_some_and(|token| token.is(list));
    let is_gone = |taken: &[bool], at: Option<usize>| at.and_then(|at| taken.get(at)).is_none_or(|taken| *taken);
    for range in used {
        let (before, after) = (range.start.checked_sub(1), Some(range.end));
        let brackets = is(before, "( [") && is(after, ") ]");
        if brackets
            || (is(after, ", : -")
                && (is_gone(&taken, before) || is(before, ",") || is_gone(&taken, Some(range.end + 1))))
        {
            taken[range.end] = true;
        }
        if brackets || (is(before, ", : -") && (range.end == tokens.len() || is(after, ". ! ?"))) {
            taken[range.start - 1] = true;
        }
    }
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (token, _) in tokens.iter().zip(&taken).filter(|(_, taken)| **taken) {
        match spans.last_mut() {
            // A wider gap may be something that the caller blanked out and means to keep.
            Some(last) if token.span.start - last.end <= usize::from(!token.glued) => last.end = token.span.end,
            _ => spans.push(token.span.clone()),
        }
    }
    spans
}
