//! What reading a calendar gives.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Span;
use crate::clock::Timestamp;
use crate::error::Error;

/// One occurrence. Those that are cancelled, or that the owner declined, never become one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub span: Span,
    /// Anyone who can send an invitation may have written it.
    pub title: String,
    pub all_day: bool,
    pub busy: bool,
    /// Its calendar marks it so.
    pub private: bool,
    /// Its id, if it is one of Lodge's blocks.
    pub block: Option<String>,
    pub calendar: String,
}

impl Event {
    /// Time that is taken by something unnamed.
    pub fn busy(span: Span) -> Self {
        let (title, calendar) = ("Busy".into(), String::new());
        Self { span, title, all_day: false, busy: true, private: false, block: None, calendar }
    }
}

/// Something that could not be read, and so may be busy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// It quotes no title, so any surface may show it.
    pub message: String,
    pub hint: Option<String>,
    /// The time that it can concern, where that is known.
    pub span: Option<Span>,
}

impl Problem {
    /// Whether it may keep an event of a calendar from being seen. See [`Reading::named`].
    pub fn may_hide(&self, calendar: &str, span: Span) -> bool {
        self.message.starts_with(&format!("{calendar}: ")) && self.span.is_none_or(|own| own.overlaps(span))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self { message: error.message, hint: error.hint, span: None }
    }
}

impl From<&Problem> for Error {
    fn from(problem: &Problem) -> Self {
        Self { hint: problem.hint.clone(), ..Self::invalid(&problem.message) }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub events: Vec<Event>,
    pub problems: Vec<Problem>,
    /// The calendars of which only a copy was read, each with the time when it was fetched.
    pub copies: Vec<(String, Timestamp)>,
}

impl Reading {
    pub fn failed(error: Error) -> Self {
        Self { problems: vec![error.into()], ..Self::default() }
    }

    pub fn add(&mut self, other: Self) {
        self.events.extend(other.events);
        self.problems.extend(other.problems);
        self.copies.extend(other.copies);
    }

    /// Says which calendar it is of.
    pub fn named(mut self, calendar: &str) -> Self {
        self.events.iter_mut().for_each(|event| event.calendar = calendar.into());
        self.problems.iter_mut().for_each(|problem| problem.message = format!("{calendar}: {}", problem.message));
        self
    }

    /// Whether some calendar has more problems than it has among these earlier messages.
    pub fn is_worse_than(&self, earlier: &[String]) -> bool {
        let calendar = |message: &str| message.split(": ").next().map(String::from);
        let mut counts = HashMap::<_, i64>::new();
        self.problems.iter().for_each(|problem| *counts.entry(calendar(&problem.message)).or_default() += 1);
        earlier.iter().for_each(|message| *counts.entry(calendar(message)).or_default() -= 1);
        counts.values().any(|more| *more > 0)
    }

    /// The part that concerns a window, in order.
    pub fn within(mut self, window: Span) -> Self {
        self.events.retain(|event| event.span.falls_in(window));
        self.events.sort_by_key(|event| event.span);
        self.problems.retain(|problem| problem.span.is_none_or(|span| span.overlaps(window)));
        self.problems.dedup_by(|next, last| next.message == last.message);
        self
    }

    pub fn busy(&self, window: Span) -> Vec<Span> {
        Span::merge(self.events.iter().filter(|event| event.busy).filter_map(|event| event.span.clipped(window)))
    }

    /// All that could not be read as one error, which ends with `consequence`.
    pub fn fault(&self, consequence: &str) -> Option<Error> {
        const NAMED: usize = 10;
        let hint = self.problems.first()?.hint.clone();
        let mut lines: Vec<String> = self.problems.iter().take(NAMED).map(|problem| problem.message.clone()).collect();
        lines.extend((self.problems.len() > NAMED).then(|| format!("And {} more.", self.problems.len() - NAMED)));
        lines.push(consequence.into());
        Some(Error { hint, ..Error::failed(lines.join("\n")) })
    }
}
