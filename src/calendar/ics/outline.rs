//! Finding the components of an iCalendar file and the bytes that each takes.
//!
//! icalendar's own reader gives up on a whole file for one bad line and stops after the first calendar, so it is
//! handed single lines.

use std::borrow::Cow;
use std::ops::Range;

use icalendar::parser;

use crate::error::{Error, Result};
use crate::model::text;

/// Real files nest three deep.
const MAX_DEPTH: usize = 16;
/// Past this, a file is not worth reading on.
const MAX_FAULTS: usize = 1000;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// One content line, unfolded.
pub struct Line<'a> {
    content: Cow<'a, [u8]>,
    /// With its folds and its line break.
    pub bytes: Range<usize>,
    number: usize,
}

pub struct Component<'a> {
    /// In upper case.
    pub name: String,
    pub number: usize,
    pub bytes: Range<usize>,
    pub lines: Vec<Line<'a>>,
    pub children: Vec<Component<'a>>,
}

pub struct Property {
    pub value: String,
    parameters: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Outline<'a> {
    /// What the calendars hold: events, zones and the like.
    pub components: Vec<Component<'a>>,
    /// The calendars themselves, without their components.
    pub calendars: Vec<Component<'a>>,
    /// Where the last calendar's closing line begins.
    pub closing: Option<usize>,
    /// Damage by which an event may have been lost.
    pub faults: Vec<Error>,
}

impl<'a> Outline<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        let (mut outline, mut open) = (Self::default(), Vec::<Component<'a>>::new());
        for line in lines(bytes) {
            let fault = |what: &str| Error::invalid(format!("line {}: {what}", line.number));
            if outline.faults.len() >= MAX_FAULTS {
                outline.faults.push(fault(&format!("It is damaged in {MAX_FAULTS} places, so the rest was not read.")));
                return outline;
            }
            if let Some(name) = line.delimits("BEGIN") {
                if open.len() >= MAX_DEPTH {
                    outline.faults.push(fault(&format!("Components nest more than {MAX_DEPTH} deep.")));
                    return outline;
                }
                if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
                    outline.faults.push(fault("This is not the name of a component."));
                }
                if name == "VEVENT" && open.last().is_some_and(|outer| outer.name != "VCALENDAR") {
                    outline.faults.push(fault("An event begins before what stands above it has ended."));
                    outline.close_down_to(&mut open, 1, line.bytes.start);
                }
                let (number, bytes) = (line.number, line.bytes);
                open.push(Component { name, number, bytes, lines: Vec::new(), children: Vec::new() });
            } else if let Some(name) = line.delimits("END") {
                match open.iter().rposition(|component| component.name == name) {
                    Some(depth) => outline.close_down_to(&mut open, depth, line.bytes.end),
                    None if name == "VEVENT" => outline.faults.push(fault("An event ends that never began.")),
                    None => {}
                }
                if name == "VCALENDAR" {
                    outline.closing = Some(line.bytes.start);
                }
            } else if let Some(component) = open.last_mut() {
                component.lines.push(line);
            }
        }
        if !open.is_empty() {
            outline.faults.push(Error::invalid("It breaks off before its calendar ends, so events may be missing."));
            outline.close_down_to(&mut open, 0, bytes.len());
        }
        outline
    }

    fn close_down_to(&mut self, open: &mut Vec<Component<'a>>, depth: usize, end: usize) {
        while open.len() > depth
            && let Some(mut component) = open.pop()
        {
            component.bytes.end = end;
            match open.last_mut() {
                _ if component.name == "VCALENDAR" => self.calendars.push(component),
                Some(outer) if outer.name != "VCALENDAR" => outer.children.push(component),
                _ => self.components.push(component),
            }
        }
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &Component<'a>> {
        self.components.iter().filter(move |component| component.name == name)
    }
}

/// Folds are undone on bytes, since some programs fold inside a character.
fn lines(bytes: &[u8]) -> impl Iterator<Item = Line<'_>> {
    let (mut at, mut number) = (0, 0);
    let mut physical = std::iter::from_fn(move || {
        let rest = bytes.get(at..).filter(|rest| !rest.is_empty())?;
        let length = rest.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(rest.len());
        let ending = if rest[length..].starts_with(b"\r\n") { 2 } else { usize::from(length < rest.len()) };
        let start = at;
        (at, number) = (at + length + ending, number + 1);
        let content = rest[..length].strip_prefix(BYTE_ORDER_MARK).unwrap_or(&rest[..length]);
        Some(Line { content: content.into(), bytes: start..at, number })
    })
    .filter(|line| !line.content.is_empty())
    .peekable();
    // An indented event would otherwise vanish into the line above it.
    let continues = |line: &Line<'_>| {
        matches!(line.content[0], b' ' | b'\t') && !line.content.trim_ascii().eq_ignore_ascii_case(b"BEGIN:VEVENT")
    };
    std::iter::from_fn(move || {
        let mut line = physical.next()?;
        while let Some(more) = physical.next_if(continues) {
            line.content.to_mut().extend_from_slice(&more.content[1..]);
            line.bytes.end = more.bytes.end;
        }
        Some(line)
    })
}

impl Line<'_> {
    pub fn is(&self, name: &str) -> bool {
        self.after(name).is_some()
    }

    /// Whether it begins with this name, and has lost the colon after it.
    pub fn garbles(&self, name: &str) -> bool {
        let next = self.content.strip_prefix(name.as_bytes()).and_then(<[u8]>::first);
        next.is_some_and(|next| !next.is_ascii_alphabetic() && *next != b'-') && !self.is(name)
    }

    fn after(&self, name: &str) -> Option<&[u8]> {
        let (head, rest) = self.content.trim_ascii_start().split_at_checked(name.len())?;
        head.eq_ignore_ascii_case(name.as_bytes())
            .then(|| rest.trim_ascii_start())
            .filter(|rest| matches!(rest.first(), None | Some(b':' | b';')))
    }

    /// The name of the component that it begins or ends.
    fn delimits(&self, word: &str) -> Option<String> {
        Some(String::from_utf8_lossy(self.after(word)?.strip_prefix(b":")?.trim_ascii()).to_ascii_uppercase())
    }

    fn parse(&self, name: &str) -> Result<Property> {
        let line = format!("{name}{}", String::from_utf8_lossy(self.after(name).unwrap_or_default()));
        let property = parser::Property::try_from(line.as_str())
            .map_err(|_| Error::invalid(format!("Its {name} cannot be read.")))?;
        let parameters = property.params.iter().filter_map(|parameter| {
            Some((parameter.key.as_str().to_ascii_uppercase(), parameter.val.as_ref()?.as_str().to_owned()))
        });
        Ok(Property { value: property.val.as_str().trim().into(), parameters: parameters.collect() })
    }
}

impl Component<'_> {
    pub fn each(&self, name: &'static str) -> impl Iterator<Item = Result<Property>> {
        self.lines.iter().filter(move |line| line.is(name)).map(move |line| line.parse(name))
    }

    /// The first such property that has a value.
    pub fn first(&self, name: &'static str) -> Result<Option<Property>> {
        self.each(name).find(|property| !property.as_ref().is_ok_and(|property| property.value.is_empty())).transpose()
    }

    pub fn text(&self, name: &'static str) -> Option<String> {
        Some(self.first(name).ok()??.value)
    }

    pub fn says(&self, name: &'static str, value: &str) -> bool {
        self.text(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }
}

impl Property {
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.iter().find(|(key, _)| key == name).map(|(_, value)| value.trim())
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.parameter(name).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }
}

/// A value from a file, as an error may quote it.
pub fn quoted(value: &str) -> String {
    format!("\"{}\"", text::one_line(value, 60))
}
