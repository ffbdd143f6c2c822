//! Writing Lodge's blocks as iCalendar, and changing them among bytes that must stay as they are.

use std::collections::HashMap;
use std::ops::Range;

use chrono::TimeDelta;
use icalendar::{Class, Component as _, EventLike};

use super::Owner;
use super::outline::{Line, Outline};
use super::time::Written;
use crate::calendar::Span;
use crate::calendar::blocks::{self, Block};
use crate::clock::Timestamp;
use crate::error::{Error, Result};

const OPENING: &str = "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Lodge//Lodge//EN\r\n";
const CLOSING: &str = "END:VCALENDAR\r\n";

/// What Lodge decides about a block. Whatever else the owner's calendar program adds, such as an alarm, stays.
const OWN_PROPERTIES: [&str; 7] = ["DTSTART", "DTEND", "DURATION", "SUMMARY", "DTSTAMP", "SEQUENCE", "STATUS"];

/// A calendar of these blocks alone.
pub fn calendar<'a>(blocks: impl IntoIterator<Item = &'a Block>, now: Timestamp) -> String {
    let events: String = blocks.into_iter().map(|block| event(block, 0, now)).collect();
    format!("{OPENING}{events}{CLOSING}")
}

/// Whether replacing a file would lose nothing but Lodge's own events.
pub fn is_only_blocks(bytes: &[u8]) -> bool {
    let (text, Outline { components, faults, .. }) = (bytes.trim_ascii(), Outline::of(bytes));
    let is_calendar = text.starts_with(b"BEGIN:VCALENDAR") && text.ends_with(b"END:VCALENDAR") && faults.is_empty();
    let mut events = components.iter().filter(|component| component.name != "VTIMEZONE");
    (text.is_empty() || is_calendar)
        && events
            .all(|event| event.text("UID").is_some_and(|uid| blocks::is_uid(&uid) || uid.ends_with("@agent-bober")))
}

fn event(block: &Block, sequence: u32, now: Timestamp) -> String {
    let mut event = icalendar::Event::with_uid(&block.uid);
    event.timestamp(now.utc()).sequence(sequence).summary(&block.title);
    event.starts(block.span.start.utc()).ends(block.span.end.utc());
    if block.private {
        event.class(Class::Private);
    }
    icalendar::Component::to_string(&event)
}

/// A calendar's bytes, with changes to Lodge's own events.
pub struct Editor<'a> {
    bytes: &'a [u8],
    outline: Outline<'a>,
    closing: usize,
    /// Where each of Lodge's events is among the outline's components.
    own: HashMap<String, usize>,
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a> Editor<'a> {
    pub fn new(bytes: &'a [u8]) -> Result<Self> {
        let outline = Outline::of(bytes);
        let closing = outline.closing.filter(|_| outline.faults.is_empty()).ok_or_else(|| {
            Error::invalid("It is not a whole iCalendar file in UTF-8, so it was left as it is.")
                .hint("Export it again, or write to another calendar.")
        })?;
        let events = outline.components.iter().enumerate().filter(|(_, component)| component.name == "VEVENT");
        let own =
            events.filter_map(|(place, event)| Some((event.text("UID").filter(|uid| blocks::is_uid(uid))?, place)));
        Ok(Self { bytes, closing, own: own.collect(), outline, edits: Vec::new() })
    }

    pub fn has(&self, uid: &str) -> bool {
        self.own.contains_key(uid)
    }

    /// Where a block is now, unless it is gone or the owner has made a series of it.
    pub fn find(&self, uid: &str, owner: Owner<'_>) -> Option<Span> {
        let event = &self.outline.components[*self.own.get(uid)?];
        if event.lines.iter().any(|line| line.is("RRULE")) {
            return None;
        }
        let parts = self.outline.all("VTIMEZONE").chain([event]).map(|part| &self.bytes[part.bytes.clone()]);
        let alone = parts.collect::<Vec<_>>().concat();
        let near = Written::parse(&event.text("DTSTART")?).ok()?.wall.and_utc().into();
        let reading = super::read(&alone, Span::new(near, near).widened(TimeDelta::days(2)), owner);
        reading.events.into_iter().find(|event| event.block.is_some()).map(|event| event.span)
    }

    /// Adds a block, or brings it up to date.
    pub fn put(&mut self, block: &Block, now: Timestamp) {
        let Some(old) = self.own.get(&block.uid).map(|place| &self.outline.components[*place]) else {
            let added = self.in_own_breaks(event(block, 0, now));
            return self.edits.push((self.closing..self.closing, added));
        };
        let sequence = old.text("SEQUENCE").and_then(|number| number.parse().ok()).unwrap_or(0_u32).saturating_add(1);
        let mut new = self.in_own_breaks(event(block, sequence, now).replace("\r\nEND:VEVENT\r\n", "\r\n"));
        let is_replaced = |line: &Line<'_>| {
            line.is("UID") || block.private && line.is("CLASS") || OWN_PROPERTIES.iter().any(|name| line.is(name))
        };
        let lines = old.lines.iter().filter(|line| !is_replaced(line)).map(|line| &line.bytes);
        for kept in lines.chain(old.children.iter().map(|child| &child.bytes)) {
            new.extend_from_slice(&self.bytes[kept.clone()]);
        }
        new.extend(self.in_own_breaks("END:VEVENT\r\n".into()));
        self.edits.push((old.bytes.clone(), new));
    }

    pub fn remove(&mut self, uid: &str) {
        self.edits.extend(self.own.get(uid).map(|place| (self.outline.components[*place].bytes.clone(), Vec::new())));
    }

    /// The text with the line breaks that the file uses.
    fn in_own_breaks(&self, text: String) -> Vec<u8> {
        if self.bytes[..self.closing].ends_with(b"\r\n") { text } else { text.replace("\r\n", "\n") }.into_bytes()
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.edits.sort_by_key(|(range, _)| range.start);
        let (mut bytes, mut at) = (Vec::with_capacity(self.bytes.len()), 0);
        for (range, new) in self.edits {
            bytes.extend_from_slice(&self.bytes[at.min(range.start)..range.start]);
            bytes.extend(new);
            at = range.end;
        }
        bytes.extend_from_slice(&self.bytes[at..]);
        bytes
    }
}
