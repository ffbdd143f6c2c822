//! Puts a sentence's pieces together into its deadline, start and repeat.

use std::ops::Range;

use super::Found;
use super::anchor::{Limit, anchor};
use super::calendar::add_days;
use super::cursor::Cursor;
use super::day::Day;
use super::every::Cadence;
use super::lookalike;
use super::phrase::Phrase;
use super::reminder::{self, Request};
use super::repeat::Unit;
use super::scan::{Meaning, Piece, Role, scan};
use super::time::Part;
use super::token::Token;
use crate::clock::When;

/// What follows "remind me" to say what about.
const SUBJECT_LINKS: &str = "to about that of";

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
pub fn read(c: Cursor, from: Option<When>) -> Found {
    with_closing_request(c, from).unwrap_or_else(|| read_whole(c, from))
}

fn with_closing_request(c: Cursor, from: Option<When>) -> Option<Found> {
    let (opening, request) = reminder::closing(c)?;
    let rest = read_whole(Cursor { tokens: &c.tokens[..opening], ..c }, from);
    let mut found = match (rest.due, from.or(rest.start)) {
        (Some(_), _) => Found { reminder: Some(request.beside(&rest, &c)?), ..rest },
        (None, Some(_)) => Found { reminder: Some(request.for_stored(from, &c)?), ..rest },
        (None, None) => request.as_date(rest, &c).filter(|_| opening > 0)?,
    };
    found.spans.extend(spans(c.tokens, std::slice::from_ref(&(opening..c.tokens.len()))));
    Some(found)
}

fn read_whole(mut c: Cursor, from: Option<When>) -> Found {
    let remind = c
        .attempt(|c| {
            c.eat_all(&["can could", "you"]);
            c.eat("please pls");
            c.eat_all(&["remind", "me"]).then(|| c.eat(", :"))
        })
        .is_some();
    let has_subject = remind && c.eat(SUBJECT_LINKS);
    let lead = 0..c.at;
    let mut sentence = Sentence {
        cursor: c,
        pieces: scan(c),
        suggested: c.tokens.iter().find_map(|token| Part::suggested_by(&token.text)),
        used: Vec::new(),
        found: Found { remind, ..Found::default() },
    };
    // Beside a day or time of its own, as in "call tomorrow, mon-fri 8am", a range of days is none of the task's.
    let is_range = |piece: &Piece| matches!(&piece.meaning, Meaning::Repeat(cadence) if cadence.is_range);
    if sentence.dates(&[Role::Plain, Role::Deadline]).iter().any(|date| date.phrase.extent(c.today).is_none()) {
        sentence.pieces.retain(|piece| !is_range(piece));
    }
    sentence.pieces.retain(|piece| !matches!(&piece.meaning, Meaning::Repeat(cadence) if cadence.is_opening_hours));
    let range = sentence.pieces.iter().find(|piece| is_range(piece)).map(|piece| piece.tokens.clone());
    let mut repeats = sentence.pieces.iter().filter_map(|piece| match &piece.meaning {
        Meaning::Repeat(cadence) => Some((piece.tokens.clone(), cadence.clone())),
        _ => None,
    });
    let (mut repeat, mut second_repeat) = (repeats.next(), repeats.next());
    // In "weekly check every friday", the first only describes.
    if second_repeat.is_some() && repeat.as_ref().is_some_and(|(tokens, _)| *tokens == (lead.end..lead.end + 1)) {
        (repeat, second_repeat) = (second_repeat, repeats.next());
    }
    // Whatever else was said may depend on the part that could not be read.
    if second_repeat.is_none() && !sentence.pieces.iter().any(|piece| matches!(piece.meaning, Meaning::Broken)) {
        let understood = match repeat {
            Some((tokens, cadence)) => sentence.repeating(tokens, cadence, from),
            None => sentence.once(),
        };
        if remind && !has_subject {
            sentence.remind_early(lead.end);
        }
        if understood.is_none() {
            (sentence.used, sentence.found) = (Vec::new(), Found { remind, ..Found::default() });
        }
    }
    let Sentence { mut used, found, .. } = sentence;
    used.sort_by_key(|range| range.start);
    let doubtful =
        used.iter().find(|own| Some(*own) == range.as_ref() || !remind && lookalike::is_doubtful(c.tokens, own));
    let doubtful = doubtful.map(|range| c.tokens[range.start].span.start..c.tokens[range.end - 1].span.end);
    if remind {
        // The "to" of "remind me tomorrow to call".
        c.at = used.iter().fold(c.at, |end, range| if range.start == end { range.end } else { end });
        let dates_end = c.at;
        c.eat(",");
        if !has_subject && c.eat(SUBJECT_LINKS) {
            used.push(dates_end..c.at);
        }
        used.push(lead);
    }
    Found { spans: spans(c.tokens, &used), doubtful, ..found }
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

    /// The main date among those with these roles, completed by a period or a time said elsewhere.
    fn main_date(&mut self, roles: &[Role]) -> Option<Dated> {
        let dates = self.dates(roles);
        let today = self.cursor.today;
        let rank = |date: &&Dated| {
            let Dated { role, phrase, .. } = date;
            let only_a_part = phrase.day.is_none() && phrase.clock.is_none();
            (phrase.day.is_none(), *role != Role::Deadline, phrase.extent(today).is_some(), only_a_part)
        };
        let mut main = dates.iter().min_by_key(rank)?.clone();
        self.used.push(main.tokens.clone());
        // "Next month, on the 5th".
        if main.phrase.extent(today).is_none()
            && let Some(found) = &mut main.phrase.day
            && matches!(found.day, Day::Weekday(_) | Day::Coming(..))
            && let Some((period, (first, last))) =
                dates.iter().find_map(|date| Some((date, date.phrase.extent(today)?)))
            && let Some(day) = found.day.date(first).filter(|day| *day <= last)
        {
            found.day = Day::On(day);
            self.used.push(period.tokens.clone());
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
        if let Some(Dated { role, phrase, tokens }) = due {
            if phrase.day.is_none() && lookalike::names_an_unknown_day(self.cursor.tokens, tokens.start) {
                return None;
            }
            let from = self.found.start.map_or(today, |start| start.day(moment.zone).max(today));
            self.found.due = Some(phrase.resolve(moment, from)?);
            self.found.time_only = phrase.day.is_none() && phrase.clock.is_some();
            self.found.fixed = phrase.is_timed() && role == Role::Plain && !phrase.deadline;
        }
        Some(())
    }

    /// Takes the day of "remind me on Friday that rent is due Monday", which begins at this token.
    fn remind_early(&mut self, at: usize) {
        let mut dates = self.dates(&[Role::Plain]).into_iter();
        let Some(date) = dates.find(|date| date.tokens.start == at && !self.used.contains(&date.tokens)) else {
            return;
        };
        self.found.reminder = Request::At(date.phrase).beside(&self.found, &self.cursor);
        self.used.extend(self.found.reminder.map(|_| date.tokens));
    }

    fn repeating(&mut self, tokens: Range<usize>, mut cadence: Cadence, from: Option<When>) -> Option<()> {
        self.used.push(tokens);
        if !cadence.times.is_empty() {
            // Another time would be thrown away, so it stays in the title.
            self.pieces.retain(|piece| {
                !matches!(piece.meaning, Meaning::Date(Role::Plain, Phrase { day: None, clock: Some(_), .. }))
            });
        }
        let mut first = self.main_date(&[Role::Plain, Role::Deadline, Role::Start, Role::After]);
        if let Some(Dated { role: Role::After, phrase: Phrase { day: Some(found), clock: None, .. }, .. }) = &mut first
        {
            found.day = Day::on(add_days(found.day.date(self.cursor.today)?, 1));
        }
        // "Every day next week" lasts as long as that week.
        let mut period_end = None;
        if let Some(Dated { role: Role::Plain, phrase: Phrase { day: Some(found), .. }, .. }) = &mut first
            && let Some((start, end)) = found.extent(self.cursor.today)
        {
            found.day = Day::On(start);
            period_end = (cadence.rule.unit < Unit::Month).then_some(Limit::Day(end));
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
        let (repeat, due) = anchor(&cadence, phrase, from, limit.or(period_end), self.cursor.context.moment)?;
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
        if is(after, ".") && range.end + 1 == tokens.len() {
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
