//! Walks a sentence, collecting each phrase with the role that its linking words give it.

use std::ops::Range;

use super::anchor::Limit;
use super::cursor::Cursor;
use super::day::{Day, Form};
use super::every::{self, Cadence};
use super::length::length;
use super::lookalike::{self, Candidate, Setting, Topic, Verdict};
use super::phrase::{Phrase, phrase};
use crate::clock::When;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Deadline,
    Start,
    /// A start on the following day.
    After,
    /// A repeat's end, or else a deadline.
    Until,
    /// A repeat's end.
    Through,
}

#[derive(Clone, Debug)]
pub enum Meaning {
    Date(Role, Phrase),
    Repeat(Cadence),
    Limit(Limit),
    /// A date or repeat that cannot be read whole.
    Broken,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub tokens: Range<usize>,
    pub meaning: Meaning,
}

struct Scanner {
    pieces: Vec<Piece>,
    topic: Topic,
    /// Where the sentence proper begins.
    opening: usize,
    repeats: bool,
}

/// The pieces from the cursor on, in order.
pub fn scan(mut c: Cursor) -> Vec<Piece> {
    let mut scanner = Scanner { pieces: Vec::new(), topic: Topic::of(c.tokens), opening: c.at, repeats: false };
    while c.peek().is_some() {
        let start = c.at;
        let may_start = c.at_word_start() || c.next_is("@");
        match may_start.then(|| c.attempt(|c| scanner.piece(c))).flatten() {
            Some(Some(meaning)) => {
                scanner.repeats |= matches!(meaning, Meaning::Repeat(_));
                if scanner.opening == start {
                    scanner.opening = c.at;
                }
                scanner.pieces.push(Piece { tokens: start..c.at, meaning });
            }
            Some(None) => {}
            None => c.at += 1,
        }
    }
    scanner.pieces
}

/// The role that the linking words give, and the one among them that decides what may follow.
pub fn link<'a>(c: &mut Cursor<'a>) -> Option<(Role, &'a str)> {
    if c.eat_all(&["no not", "later", "than"]) || c.eat_all(&["on", "or", "before"]) {
        return Some((Role::Deadline, "than"));
    }
    if c.eat_all(&["not", "before until till"])
        || c.eat_all(&["no not", "earlier sooner", "than"])
        || c.eat_all(&["on", "or", "after"])
        || c.eat_all(&["as", "of"])
    {
        return Some((Role::Start, "than"));
    }
    let waits = c.last_was("wait defer hide snooze postpone");
    let has_subject = c.last_was("let's lets will to we i you can should must shall please would a the");
    c.attempt(|c| c.take("is are").filter(|_| c.next_is("due")));
    if c.next_is("deadline") && c.last_was("the a") {
        return None;
    }
    let vague = c.eat("sometime anytime");
    let word = c.take(
        "on at @ for around in over during by before due deadline until till til through thru ending starting start \
        beginning from after",
    );
    let Some(word) = word else { return vague.then_some((Role::Plain, "")) };
    let role = match word {
        "by" | "before" | "due" | "deadline" => Role::Deadline,
        "until" | "till" | "til" if waits => Role::Start,
        "until" | "till" | "til" => Role::Until,
        "through" | "thru" | "ending" => Role::Through,
        "start" if has_subject => return None,
        "starting" | "start" | "beginning" | "from" => Role::Start,
        "after" => Role::After,
        _ => Role::Plain,
    };
    let mut word = word;
    if c.last_was("due deadline starting start beginning ending") {
        c.eat("date");
        c.eat(": is");
        word = c
            .attempt(|c| c.take("on at by before from in").filter(|word| *word != "in" || !c.sees(length)))
            .unwrap_or(word);
        word = if word == "from" { "starting" } else { word };
    }
    if matches!(word, "at" | "by" | "for") {
        c.eat("around about approximately exactly");
    }
    Some((role, word))
}

impl Scanner {
    /// The last piece, if nothing but a comma stands between it and the cursor.
    fn adjoining(&self, c: &Cursor) -> Option<&Meaning> {
        let last = self.pieces.last()?;
        (last.tokens.end + usize::from(c.last_was(",")) == c.at).then_some(&last.meaning)
    }

    /// Reads what starts at the cursor; the inner `None` is a lookalike to step over.
    fn piece(&self, c: &mut Cursor) -> Option<Option<Meaning>> {
        let setting = Setting { opens: c.at == self.opening || c.last_was(". ! ? : ;"), ..Setting::default() };
        let start = *c;
        if let Some(cadence) = c.attempt(|c| every::cadence(c, setting)) {
            if self.topic.owns_repeat(&start, c) {
                return Some(None);
            }
            return Some(Some(if cadence.unfinished { Meaning::Broken } else { Meaning::Repeat(cadence) }));
        }
        if self.repeats
            && let Some(limit) = c.whole(|c| self.limit(c))
        {
            return Some(Some(Meaning::Limit(limit)));
        }
        c.attempt(|c| self.date(c, setting, true)).or_else(|| self.date(c, setting, false))
    }

    fn limit(&self, c: &mut Cursor) -> Option<Limit> {
        if self.adjoining(c).is_some()
            && let Some(count) = c.attempt(every::count)
        {
            return Some(Limit::Times(count));
        }
        c.take("for")?;
        c.eat_all(&["the", "next"]);
        length(c).map(Limit::For)
    }

    fn date<'a>(&self, c: &mut Cursor<'a>, mut setting: Setting<'a>, linked: bool) -> Option<Option<Meaning>> {
        let start = *c;
        let adjoining = self.adjoining(c);
        let (mut role, word) = match adjoining {
            _ if !linked => (if c.next_is("within") { Role::Deadline } else { Role::Plain }, ""),
            Some(Meaning::Date(Role::Start, _)) if c.eat("to -") => (Role::Until, "until"),
            Some(Meaning::Repeat(_)) if c.eat("starts") => (Role::Start, c.take("on").unwrap_or("starting")),
            Some(_) if self.repeats && c.eat("ends") => (Role::Through, c.take("on").unwrap_or("ending")),
            Some(_) if self.repeats && c.eat("from") => (Role::Start, "starting"),
            _ => link(c).filter(|(role, _)| self.repeats || *role != Role::Through)?,
        };
        setting.link = if word == "for" && start.last_was("alarm") { "at" } else { word };
        let body = *c;
        let phrase = phrase(c, setting)?;
        if linked && !belongs(word, &phrase, &start, &body) {
            return None;
        }
        match (Candidate { phrase, setting, topic: self.topic, start, end: *c }).judge() {
            Verdict::FirstWordTaken if linked => {
                *c = Cursor { at: body.at + 1, ..body };
                return Some(None);
            }
            Verdict::FirstWordTaken => return None,
            Verdict::Lookalike => return Some(None),
            Verdict::Date => {}
        }
        let Some(when) = phrase.resolve(c.context.moment, c.today) else { return Some(Some(Meaning::Broken)) };
        if is_past(&phrase, when, c) {
            return Some(None);
        }
        let onward = role == Role::Start
            && (c.eat("onward onwards") || c.attempt(|c| c.take("on").filter(|_| c.peek().is_none())).is_some());
        if word == "from" && role == Role::Start && !onward && !setting.opens && looks_back(&phrase, when, &start) {
            return Some(None);
        }
        let ranged = phrase.clock.is_some_and(|clock| clock.ranged);
        if word == "from" && (ranged || phrase.day.is_none()) && !onward {
            role = Role::Plain;
        }
        if role == Role::Plain {
            let or_so = c.whole(|c| c.take("or").and_then(|_| c.number()).filter(|_| lookalike::clause_may_end(c)));
            if or_so.is_some() || c.attempt(|c| another(c, "or and &")).is_some() {
                return Some(Some(Meaning::Broken));
            }
            c.attempt(|c| another(c, "to - through thru").filter(|end| end.day.is_some() && phrase.day.is_some()));
        }
        if c.eat_all(&["at", "the", "latest"]) {
            role = Role::Deadline;
        }
        Some(Some(Meaning::Date(role, phrase)))
    }
}

/// A second date, as in "Monday or Tuesday".
fn another(c: &mut Cursor, joiners: &str) -> Option<Phrase> {
    c.take(joiners)?;
    let link = c.take("on at").unwrap_or("");
    phrase(c, Setting { link, ..Setting::default() })
}

/// Whether a linking word is the date's rather than the verb's, as it is not in "stop by tomorrow".
fn belongs(link: &str, phrase: &Phrase, start: &Cursor, body: &Cursor) -> bool {
    match link {
        "by" => !start.last_was("stop drop swing come pop pass"),
        "on" => {
            phrase.form() != Some(Form::Near)
                || body.next_is("the")
                || phrase.clock.is_some() && !body.sees(super::day::day)
        }
        "in" => phrase.form() == Some(Form::Month) || body.next_is("early mid late"),
        "over" | "during" => body.next_is("the") && phrase.form() == Some(Form::Weekend),
        "at" => !(start.last_was("look") && phrase.clock.is_none()),
        "start" => !phrase.is_timed(),
        _ => true,
    }
}

fn is_past(phrase: &Phrase, when: When, c: &Cursor) -> bool {
    let moment = c.context.moment;
    let past = match phrase.day() {
        Some(Day::Instant(instant)) => instant < moment.now.whole_seconds(),
        Some(Day::On(date)) => date < c.today,
        _ => when.day(moment.zone) < c.today,
    };
    past && phrase.form() != Some(Form::WithYear)
}

/// Whether "from" says where something came from: "notes from Monday", "the invoice from March 3".
fn looks_back(phrase: &Phrase, when: When, start: &Cursor) -> bool {
    let days_ahead = (when.day(start.context.moment.zone) - start.today).num_days();
    match phrase.day() {
        _ if phrase.clock.is_some_and(|clock| clock.ranged) => false,
        Some(Day::Weekday(_)) => true,
        Some(Day::Coming(..)) => start.last_was(lookalike::RECORDS) || days_ahead > 183,
        Some(_) => {
            days_ahead <= 0
                || matches!(phrase.form(), Some(Form::Week | Form::Weekend | Form::Months(_)))
                    && start.last_was(lookalike::RECORDS)
        }
        None => start.last_was(lookalike::RECORDS),
    }
}
