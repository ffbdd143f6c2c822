//! A todo.txt file, with the common `key:value` extensions.

use super::time;
use crate::clock::{Timestamp, When};
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{Finding, Status};
use crate::transfer::Item;

const MAX_LINE_BYTES: usize = 1 << 20;

pub fn read<'a>(text: &'a str, domain: &'a str, context: Context) -> impl Iterator<Item = Result<Item>> {
    let lines = text.lines().flat_map(|line| line.split('\r')).zip(1..);
    lines.filter(|(line, _)| !line.trim().is_empty()).map(move |(line, number)| {
        let place = format!("line {number}");
        if line.len() > MAX_LINE_BYTES {
            return Err(Error::invalid("This line is longer than 1 MiB, which is the limit.").at(place));
        }
        if line.contains('\0') {
            return Err(Error::invalid("This line has a NUL byte, so it is not text.").at(place));
        }
        if line.starts_with("{\\rtf") {
            return Err(Error::invalid("This is rich text.").hint("Save it as plain text, then try again.").at(place));
        }
        Ok(read_line(place, line.trim_start_matches('\u{feff}').trim(), domain, &context))
    })
}

fn read_line(place: String, line: &str, domain: &str, context: &Context) -> Item {
    let mut item = Item::new(place, Finding::task("", context.moment.now));
    let words: Vec<&str> = line.split_whitespace().collect();
    item.wording = words.join(" ");
    let (mut title, mut project, mut rec) = (Vec::new(), None, None);
    for word in read_head(&mut item, &words, context) {
        // "+49 30 1234" and "@ 5" are text.
        let named = |sign: char| {
            word.trim_end_matches([',', '.', ';', ':', '!', '?'])
                .strip_prefix(sign)
                .filter(|name| name.contains(char::is_alphabetic))
        };
        match (named('+'), named('@'), extension(word)) {
            (Some(name), ..) if *project.get_or_insert(name) == name => {}
            (Some(tag), ..) | (_, Some(tag), _) => item.add_tag(tag),
            (.., Some((key, value))) if key.eq_ignore_ascii_case("rec") && rec.is_none() => rec = Some(value),
            (.., Some((key, value))) => read_extension(&mut item, key, value, context),
            _ => title.push(*word),
        }
    }
    item.finding.title = if title.is_empty() { line.to_owned() } else { title.join(" ") };
    item.finding.domain = project.unwrap_or(domain).to_owned();
    rec.inspect(|rec| read_repeat(&mut item, rec, context));
    item
}

/// Reads the tick, priority and dates that open a line, and gives the words after them.
fn read_head<'a>(item: &mut Item, words: &'a [&'a str], context: &Context) -> &'a [&'a str] {
    let day = |word: &str| time::day(word).map(|day| Timestamp::start_of(day, context.moment.zone));
    // "X ray results" is a task, but a capital before a date is a tick.
    let is_done = matches!(words, ["x", _, ..]) || matches!(words, ["X", next, ..] if day(next).is_some());
    let (mut rest, mut days, mut priority) = (&words[usize::from(is_done)..], Vec::new(), None);
    while let [word, after @ ..] = rest {
        match (word.as_bytes(), day(word)) {
            ([b'(', letter @ b'A'..=b'Z', b')'], _) if priority.is_none() => priority = Some(*letter),
            (_, Some(day)) if days.len() <= usize::from(is_done) => {
                // The format's own spelling leaves no doubt.
                if day > context.moment.now && word.find('-') != Some(4) {
                    item.warnings
                        .push(format!("{word} was read as the day it was written down. A deadline is due:DATE."));
                }
                days.push(day);
            }
            _ => break,
        }
        rest = after;
    }
    priority.inspect(|letter| set_priority(item, *letter));
    let mut days = days.into_iter();
    if is_done {
        (item.finding.status, item.finding.closed_at) = (Status::Done, days.next());
    }
    item.finding.surfaced_at = days.next().or(item.finding.closed_at).unwrap_or(item.finding.surfaced_at);
    rest
}

fn set_priority(item: &mut Item, letter: u8) {
    item.finding.urgency = 5 - (letter - b'A').min(4);
    if letter > b'E' {
        item.keep("pri", char::from(letter));
    }
}

/// A `key:value` word. A link or a clock time is not one.
fn extension(word: &str) -> Option<(&str, &str)> {
    let (key, value) = word.split_once(':')?;
    let is_key = key.starts_with(char::is_alphabetic) && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let is_link = value.starts_with(['/', '\\', ':']) || ["mailto", "tel"].contains(&key);
    (is_key && !is_link && !value.is_empty()).then_some((key, value))
}

fn read_extension(item: &mut Item, key: &str, value: &str, context: &Context) {
    let local = || time::wall(value).map(|wall| When::At(Timestamp::from_wall(wall, context.moment.zone)));
    let name = || format!("id:{value}");
    let finding = &mut item.finding;
    match (key.to_lowercase().as_str(), value.as_bytes()) {
        (field @ ("due" | "t"), _) => {
            let date = if field == "due" { &mut finding.due } else { &mut finding.details.start };
            match time::when(value).or_else(local) {
                None => item.keep_unread(key, value, "a date with one reading, such as 2027-03-01"),
                when if date.is_none() => *date = when,
                _ => item.keep_unread(key, value, "the only such date on its line"),
            }
        }
        ("pri", [letter]) if letter.is_ascii_alphabetic() => set_priority(item, letter.to_ascii_uppercase()),
        ("h", b"1") => finding.details.idea = true,
        ("p" | "parent", _) if item.parent.is_none() => item.parent = Some(name()),
        ("dep", _) => item.blocked_by.extend(value.split(',').map(|id| format!("id:{id}"))),
        (field, _) => {
            item.names.extend((field == "id").then(name));
            item.keep(key, value);
        }
    }
}

fn read_repeat(item: &mut Item, rec: &str, context: &Context) {
    // The line that follows a finished one carries the repeat on.
    if item.finding.status.is_closed() {
        return item.keep("rec", rec);
    }
    match repeat_words(rec).and_then(|words| dates::parse_repeat(&words, item.finding.due, context).ok()) {
        Some((repeat, first)) => {
            item.finding.details.repeat = Some(repeat);
            if item.finding.due.is_none() {
                item.finding.due = Some(first);
                item.dated_by = Some(format!("rec: {rec}"));
                item.finding.evidence.extend(item.dated_by.clone());
            }
        }
        None => item.keep_unread("rec", rec, "a repeat that Lodge knows"),
    }
}

/// `+2w` counts from the due date, and `2w` from completion.
fn repeat_words(rec: &str) -> Option<String> {
    let (every, period) = rec.strip_prefix('+').map_or(("every!", rec), |period| ("every", period));
    let (count, unit) = period.split_at(period.find(|c: char| !c.is_ascii_digit())?);
    let count: u32 = if count.is_empty() { 1 } else { count.parse().ok()? };
    Some(match (count, unit.to_lowercase().as_str()) {
        (1, "b") => "every weekday".into(),
        (_, "b") => format!("{every} {count} business days"),
        (_, "d") => format!("{every} {count} days"),
        (_, "w") => format!("{every} {count} weeks"),
        (_, "m") => format!("{every} {count} months"),
        (_, "y") => format!("{every} {count} years"),
        _ => return None,
    })
}
