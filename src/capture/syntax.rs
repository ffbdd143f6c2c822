//! The capture syntax: `#tag +domain p1 ~30m`, around whatever the date grammar finds.

use std::ops::Range;

use crate::clock::{Moment, Timestamp, When};
use crate::dates::{self, Context, Found};
use crate::model::{Finding, Privacy, Reminder};

/// What one line says.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// What is left once the rest is taken out. It may be empty.
    pub title: String,
    tags: Vec<String>,
    domain: Option<String>,
    urgency: Option<u8>,
    estimate: Option<u32>,
    dates: Found,
}

enum Mark<'a> {
    Tag(&'a str),
    Domain(&'a str),
    Urgency(u8),
    Estimate(u32),
}

impl Reading {
    pub fn of(line: &str, context: &Context) -> Self {
        Self::about(None, line, context)
    }

    /// What a line says about a task with this due date.
    pub fn about(due: Option<When>, line: &str, context: &Context) -> Self {
        let mut reading = Self::default();
        let mut taken = Vec::new();
        let mut for_dates = line.to_owned();
        for (range, is_literal) in words(line) {
            let understood = !is_literal && mark(&line[range.clone()]).is_some_and(|mark| reading.take(mark));
            if is_literal || understood {
                // A word in place of literal text keeps what stands on either side of it apart.
                for_dates.replace_range(range.clone(), &(if understood { " " } else { "x" }).repeat(range.len()));
            }
            taken.extend(understood.then_some(range));
        }
        reading.dates = dates::find_from(&for_dates, due, context);
        taken.extend(reading.dates.spans.iter().cloned());
        reading.title = without(line, taken);
        reading
    }

    /// The words of the line that were read as a date or a repeat, and could as well belong in the title.
    pub fn doubtful<'a>(&self, line: &'a str) -> Option<&'a str> {
        line.get(self.dates.doubtful.clone()?)
    }

    /// Takes a mark, unless it is the second of a kind that there is only one of.
    fn take(&mut self, mark: Mark<'_>) -> bool {
        match mark {
            Mark::Tag(tag) => self.tags.push(tag.into()),
            Mark::Domain(domain) if self.domain.is_none() => self.domain = Some(domain.into()),
            Mark::Urgency(urgency) if self.urgency.is_none() => self.urgency = Some(urgency),
            Mark::Estimate(minutes) if self.estimate.is_none() => self.estimate = Some(minutes),
            _ => return false,
        }
        true
    }

    /// A time alone stays on the old date's day, and a day alone keeps its time, as long as that is still to come.
    fn completed_by(&self, old: When, new: When, Moment { now, zone }: Moment) -> Option<Timestamp> {
        let (day, time) = match (old, new) {
            _ if self.dates.repeat.is_some() => return None,
            (old, When::At(time)) if self.dates.time_only && old.day(zone) > now.day(zone) => (old.day(zone), time),
            (When::At(time), When::Day(day)) => (day, time),
            _ => return None,
        };
        Some(Timestamp::from_wall(day.and_time(time.local(zone).time()), zone)).filter(|due| *due > now)
    }

    /// Sets what the line says, and leaves the rest of the finding as it is.
    pub fn apply_to(&self, finding: &mut Finding, moment: Moment) {
        if !self.title.is_empty() {
            finding.title.clone_from(&self.title);
        }
        self.tags.iter().for_each(|tag| finding.add_tag(tag));
        finding.domain = self.domain.clone().unwrap_or_else(|| std::mem::take(&mut finding.domain));
        finding.urgency = self.urgency.unwrap_or(finding.urgency);
        finding.estimate = self.estimate.map(i64::from).or(finding.estimate);
        if let Some(due) = self.dates.due {
            match finding.due.and_then(|old| self.completed_by(old, due, moment)) {
                Some(due) => finding
                    .move_due(Some(When::At(due)), self.dates.fixed || finding.details.fixed && !self.dates.time_only),
                None => finding
                    .move_due(Some(due), self.dates.fixed || finding.details.fixed && self.dates.repeat.is_some()),
            }
        }
        let details = &mut finding.details;
        details.start = self.dates.start.or(details.start);
        if self.dates.repeat.is_some() {
            details.repeat.clone_from(&self.dates.repeat);
            details.occurrence = None;
        }
        // A time reminds by itself, and so does a repeat.
        if self.dates.remind && details.repeat.is_none() {
            let (start, day) = (self.dates.start, |when: When| when.day(moment.zone));
            start.into_iter().for_each(|start| finding.add_reminder(Reminder::At(start)));
            if self.dates.due.is_some_and(|due| due.instant().is_none() && start.map(day) < Some(day(due))) {
                finding.add_reminder(Reminder::Before(0));
            }
        }
        self.dates.reminder.into_iter().for_each(|reminder| finding.add_reminder(reminder));
    }

    /// Whether it asks for a reminder, and names no time that could be read.
    pub fn lacks_reminder(&self) -> bool {
        self.dates.remind && self.dates.due.is_none() && self.dates.start.is_none()
    }
}

pub fn asks_for_privacy(text: &str, privacy: &Privacy) -> bool {
    marks_in(text).any(|mark| match mark {
        Mark::Tag(tag) => Privacy::is_its_tag(tag),
        Mark::Domain(domain) => privacy.covers(domain),
        _ => false,
    })
}

/// The domains that a text names with a plus, in quotes too.
pub fn domains_in(text: &str) -> impl Iterator<Item = &str> {
    marks_in(text).filter_map(|mark| if let Mark::Domain(domain) = mark { Some(domain) } else { None })
}

fn marks_in(text: &str) -> impl Iterator<Item = Mark<'_>> {
    text.split_whitespace().map(|word| word.trim_matches(['"', '“', '”', '`', '(', ')'])).filter_map(mark)
}

fn mark(word: &str) -> Option<Mark<'_>> {
    let word = word.trim_end_matches([',', '.', ';', ':', '!', '?']);
    let is_name = |name: &str| {
        // Letters beyond ASCII come with marks that do not count as alphanumeric.
        name.starts_with(char::is_alphabetic)
            && name.chars().all(|c| c.is_alphanumeric() || !c.is_ascii() || "_-/.".contains(c))
    };
    match word.split_at_checked(1)? {
        ("#", tag) if is_name(tag) => Some(Mark::Tag(tag)),
        ("+", domain) if is_name(domain) => Some(Mark::Domain(domain)),
        ("p" | "P", level @ ("1" | "2" | "3" | "4")) => Some(Mark::Urgency(6 - level.parse::<u8>().ok()?)),
        // "~30" alone is "about thirty" of anything.
        ("~", length) if length.contains(char::is_alphabetic) => dates::parse_minutes(length).map(Mark::Estimate),
        _ => None,
    }
}

/// Each word's place, and whether it is literal: an address, or a stretch in quotes, which counts as one word.
fn words(line: &str) -> Vec<(Range<usize>, bool)> {
    let mut words = Vec::new();
    let mut unclosed = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next() {
        let closer =
            [('"', '"'), ('“', '”'), ('`', '`')].into_iter().find(|pair| pair.0 == first && !unclosed.contains(&first));
        let quoted = closer.and_then(|(_, closer)| {
            let end = rest[first.len_utf8()..].find(closer).map(|at| first.len_utf8() + at + closer.len_utf8());
            unclosed.extend(end.is_none().then_some(first));
            end
        });
        let length = quoted.or_else(|| rest.find(char::is_whitespace)).unwrap_or(rest.len());
        let start = line.len() - rest.len();
        words.push((start..start + length, quoted.is_some() || rest[..length].contains("://")));
        rest = rest[length..].trim_start();
    }
    words
}

/// The line without those stretches, and without the spaces and punctuation that they leave stranded.
fn without(line: &str, mut taken: Vec<Range<usize>>) -> String {
    if taken.is_empty() {
        return line.trim().into();
    }
    taken.sort_by_key(|range| range.start);
    taken.push(line.len()..line.len());
    let mut title = String::new();
    let mut from = 0;
    for range in taken {
        let mut piece = line.get(from..range.start.max(from)).unwrap_or_default().trim();
        if from > 0 {
            if let (Some(before), Some(after)) = (title.strip_suffix('('), piece.strip_prefix(')')) {
                (title, piece) = (before.trim_end().into(), after.trim_start());
            }
            if title.is_empty() || title.ends_with([',', ';', ':', '-', '–', '—']) {
                piece = piece.trim_start_matches([',', ';', ':', '–', '—']).trim_start_matches("- ").trim_start();
            }
        }
        let attaches = piece.starts_with([',', ';', '!', '?', ')'])
            || piece == "."
            || piece.starts_with(". ")
            || piece.starts_with(": ");
        if !title.is_empty() && !piece.is_empty() && !attaches {
            title.push(' ');
        }
        title.push_str(piece);
        from = from.max(range.end);
    }
    let title = title.trim_end_matches([',', ';', ':', '-', '–', '—', ' ']);
    if title.chars().all(|c| c.is_ascii_punctuation()) { String::new() } else { title.into() }
}
