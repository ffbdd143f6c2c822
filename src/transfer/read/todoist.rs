//! A Todoist project as CSV.

use std::borrow::Cow;

use chrono_tz::Tz;

use super::{Items, time};
use crate::clock::{Moment, Timestamp, When};
use crate::config::parse_zone;
use crate::dates::{self, Context};
use crate::error::{Error, Result};
use crate::model::{Finding, Note, Reminder};
use crate::transfer::Item;

/// How many lines of other text may stand above the header.
const MAX_PREAMBLE: usize = 50;
const MAX_ROW_BYTES: usize = 1 << 20;
/// The columns that are read or that only say how Todoist draws a task. Any other is kept as evidence.
const KNOWN: &str = "TYPE CONTENT DESCRIPTION PRIORITY INDENT DATE DATE_LANG TIMEZONE DURATION DURATION_UNIT DEADLINE \
    DEADLINE_LANG IS_COLLAPSED";

pub struct Header {
    columns: Vec<String>,
    separator: char,
    /// A space follows each separator.
    is_spaced: bool,
    line: usize,
    /// Where the rows begin.
    end: usize,
}

pub fn header(text: &str) -> Option<Header> {
    let name = |cell: &str| cell.trim().trim_matches('"').trim().to_uppercase().replace([' ', '-'], "_");
    let (mut end, mut line) = (0, 1);
    for row in text.split_inclusive(['\n', '\r']).take(2 * MAX_PREAMBLE).take_while(|row| row.len() < MAX_ROW_BYTES) {
        end += row.len();
        for separator in [',', ';', '\t', '|'] {
            let columns: Vec<String> = row.split(separator).map(name).collect();
            if ["TYPE", "CONTENT"].iter().all(|needed| columns.iter().any(|column| column == needed)) {
                let is_spaced = row.split(separator).skip(1).all(|cell| cell.starts_with(' '));
                return Some(Header { columns, separator, is_spaced, line, end: end - usize::from(end < text.len()) });
            }
        }
        line += usize::from(row.ends_with('\n'));
    }
    None
}

pub fn read<'a>(text: &'a str, domain: &'a str, context: Context) -> Items<'a> {
    let Some(header) = header(text) else {
        let fault = Error::invalid("There is no header with the columns TYPE and CONTENT.")
            .hint("In Todoist, choose \"Export as CSV\" in the project's menu.");
        return Box::new(std::iter::once(Err(fault)));
    };
    let (separator, body) = (header.separator, &text[header.end..]);
    // A quote only counts right after its separator.
    let body: Cow<'_, [u8]> = match header.is_spaced {
        true => body.replace(&format!("{separator} \""), &format!("{separator}\"")).into_bytes().into(),
        false => body.as_bytes().into(),
    };
    let mut reader = csv::ReaderBuilder::new();
    let reader = reader.has_headers(false).flexible(true).delimiter(separator as u8);
    let mut reader = reader.from_reader(std::io::Cursor::new(body));
    let mut project =
        Project { domain, context, section: None, ancestors: Vec::new(), task: None, comments: Vec::new() };
    let mut record = csv::StringRecord::new();
    Box::new(std::iter::from_fn(move || {
        while reader.read_record(&mut record).unwrap_or_default() {
            let line = header.line + first_line(&reader, &record) - 1;
            let finished = Row::new(&header, &record, line).and_then(|row| project.add(&row));
            if let Some(item) = finished.map_err(|fault| fault.at(format!("line {line}"))).transpose() {
                return Some(item);
            }
        }
        project.task.take().map(Ok)
    }))
}

/// The line on which a record begins. Its own position lies before the blank lines above it.
fn first_line(reader: &csv::Reader<std::io::Cursor<Cow<'_, [u8]>>>, record: &csv::StringRecord) -> usize {
    let (line, byte) =
        record.position().map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
    let blank = reader.get_ref().get_ref().iter().skip(byte).take_while(|byte| b"\r\n".contains(byte));
    line + blank.filter(|byte| **byte == b'\n').count()
}

struct Row<'a> {
    columns: &'a [String],
    cells: Vec<String>,
    line: usize,
    /// A separator without quotes had split its text.
    was_split: bool,
}

impl<'a> Row<'a> {
    fn new(header: &'a Header, record: &csv::StringRecord, line: usize) -> Result<Self> {
        if record.as_slice().len() > MAX_ROW_BYTES {
            return Err(Error::invalid("This row is larger than 1 MiB, which is the limit."));
        }
        let is_row = |line: &str| {
            line.starts_with("task")
                && line[4..].starts_with(header.separator)
                && line.matches(header.separator).count() > 2
        };
        if record.iter().any(|cell| cell.lines().skip(1).any(is_row)) {
            return Err(Error::invalid("A quote is never closed, so it swallows the rows below."));
        }
        let mut row =
            Self { columns: &header.columns, cells: record.iter().map(Into::into).collect(), line, was_split: false };
        let mut texts = ["CONTENT", "DESCRIPTION"]
            .into_iter()
            .filter_map(|name| row.columns.iter().position(|column| column == name))
            .peekable();
        let mut rejoined = row.cells.clone();
        // Prose has a space after its commas, which tells where a row with too many cells was split.
        while let Some(&text) = texts.peek().filter(|_| rejoined.len() > header.columns.len()) {
            if rejoined[text + 1].starts_with(' ') && !rejoined[text + 1].trim().is_empty() {
                let rest = rejoined.remove(text + 1);
                rejoined[text] += &format!("{}{rest}", header.separator);
            } else {
                texts.next();
            }
        }
        if rejoined.len() == header.columns.len() {
            (row.was_split, row.cells) = (rejoined.len() < row.cells.len(), rejoined);
        }
        let is_level = |name| row.cell(name).is_none_or(|cell| level(cell).is_some());
        let is_aligned =
            is_level("PRIORITY") && is_level("INDENT") && row.cell("IS_COLLAPSED").is_none_or(|cell| cell.len() <= 5);
        let surplus = row.cells.get(header.columns.len()..).unwrap_or_default();
        if !surplus.is_empty() && (!is_aligned || surplus.iter().any(|cell| !cell.trim().is_empty())) {
            let (cells, columns) = (row.cells.len(), header.columns.len());
            return Err(Error::invalid(format!("This row has {cells} cells, but the header has {columns}."))
                .hint(format!("Put quotes around text that has a \"{}\" in it.", header.separator)));
        }
        Ok(row)
    }

    fn filled(&self) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.columns.iter().zip(&self.cells).map(|(column, cell)| (column.as_str(), cell.trim()));
        cells.filter(|(_, cell)| !cell.is_empty())
    }

    fn cell(&self, name: &str) -> Option<&str> {
        self.filled().find(|(column, _)| *column == name).map(|(_, cell)| cell)
    }

    fn text(&self, name: &str) -> Option<String> {
        self.cell(name).map(|text| text.replace("\r\n", "\n"))
    }
}

/// A small whole number, also as `p2` or as a spreadsheet's `2.0`.
fn level(cell: &str) -> Option<u8> {
    let number: f32 = cell.trim_start_matches(['p', 'P']).replace(',', ".").parse().ok()?;
    (number.fract() == 0.0 && (1.0..=32.0).contains(&number)).then_some(number as u8)
}

/// What the rows so far mean for the next one.
struct Project<'a> {
    domain: &'a str,
    context: Context,
    section: Option<String>,
    /// The indent, name and title of each task that a deeper one would belong to.
    ancestors: Vec<(u8, String, String)>,
    /// The last task, which takes the comments below it.
    task: Option<Item>,
    /// Comments on the project itself, which go to its first task.
    comments: Vec<Note>,
}

impl Project<'_> {
    /// Takes a row in, and gives the task that it ends.
    fn add(&mut self, row: &Row<'_>) -> Result<Option<Item>> {
        let now = self.context.moment.now.whole_seconds();
        match (row.cell("TYPE").unwrap_or_default().to_lowercase().as_str(), row.text("CONTENT")) {
            ("task", Some(content)) => {
                let task = self.read_task(row, &content);
                return Ok(self.task.replace(task));
            }
            ("task", None) if row.filled().count() > 1 => {
                return Err(Error::invalid("CONTENT is empty, so this task has no title."));
            }
            ("section", name) => {
                let description = row.text("DESCRIPTION").map(|text| format!(" ({text})")).unwrap_or_default();
                self.section = name.map(|name| name + &description);
                self.ancestors.clear();
            }
            ("note" | "comment", Some(text)) => {
                let at = row.cell("DATE").and_then(|date| written_date(date, self.context.moment.zone));
                let note = Note { at: at.map_or(now, |at| at.begins(self.context.moment.zone)), text };
                match &mut self.task {
                    Some(task) => task.finding.details.notes.push(note),
                    None => self.comments.push(Note { text: format!("On the project: {}", note.text), ..note }),
                }
            }
            ("meta" | "note" | "task" | "type", _) => {}
            _ if !row.filled().any(|(_, cell)| cell.contains(char::is_alphanumeric)) => {}
            ("", Some(_)) => return Err(Error::invalid("TYPE is empty; it must be task, section or note.")),
            _ => {
                let text = row.filled().map(|(_, cell)| cell).collect::<Vec<_>>().join(" ");
                match &mut self.task {
                    Some(task) => task.keep_unread(&format!("line {}", row.line), &text, "a task, section or note"),
                    None => self.comments.push(Note { at: now, text: format!("On the project: {text}") }),
                }
            }
        }
        Ok(None)
    }

    fn read_task(&mut self, row: &Row<'_>, content: &str) -> Item {
        let now = self.context.moment.now.whole_seconds();
        let mut item =
            Item::new(format!("line {}", row.line), Finding { domain: self.domain.into(), ..Finding::task("", now) });
        let (labels, words): (Vec<&str>, Vec<&str>) =
            content.split_whitespace().partition(|word| word.len() > 1 && word.starts_with('@'));
        labels.iter().for_each(|label| item.add_tag(&label[1..]));
        item.finding.title = if words.is_empty() { content.into() } else { words.join(" ") };
        if row.was_split {
            item.warnings.push("Its text had a separator outside quotes, and was put together again.".into());
        }
        item.finding.evidence.extend(self.section.iter().map(|section| format!("section: {section}")));
        item.finding.details.notes.extend(row.text("DESCRIPTION").map(|text| Note { at: now, text }));
        item.finding.details.notes.append(&mut self.comments);
        // In these files 1 is the highest, as in the app; only Todoist's API counts the other way.
        match row.cell("PRIORITY").map(|cell| (cell, level(cell))) {
            Some((_, Some(priority @ ..=4))) => item.finding.urgency = 6 - priority,
            Some((cell, _)) => item.keep_unread("PRIORITY", cell, "1, 2, 3 or 4"),
            None => {}
        }
        self.nest(&mut item, row);
        read_duration(&mut item, row);
        read_dates(&mut item, row, self.context);
        for (column, cell) in row.filled().filter(|(column, _)| KNOWN.split_whitespace().all(|known| known != *column))
        {
            item.keep(&column.to_lowercase(), cell);
        }
        let said = ["CONTENT", "DESCRIPTION", "DATE"].map(|name| row.cell(name).unwrap_or_default());
        let above = self.ancestors.iter().map(|(.., title)| title.as_str()).chain(self.section.as_deref());
        item.wording = above.chain(said).collect::<Vec<_>>().join("\n");
        item
    }

    fn nest(&mut self, item: &mut Item, row: &Row<'_>) {
        let cell = row.cell("INDENT").unwrap_or("1");
        let indent = level(cell).unwrap_or_else(|| {
            item.keep_unread("INDENT", cell, "a level such as 1 or 2");
            1
        });
        self.ancestors.retain(|(above, ..)| *above < indent);
        item.parent = self.ancestors.last().map(|(_, name, _)| name.clone());
        let name = item.place.clone();
        self.ancestors.push((indent, name.clone(), item.finding.title.clone()));
        item.names.push(name);
    }
}

fn read_duration(item: &mut Item, row: &Row<'_>) {
    let Some(amount) = row.cell("DURATION") else { return };
    let unit = row.cell("DURATION_UNIT").unwrap_or("minute").to_lowercase();
    let per_unit = match unit.trim_end_matches('s') {
        "minute" | "min" | "none" => Some(1.0),
        "hour" => Some(60.0),
        "day" => Some(1440.0),
        _ => None,
    };
    let number = amount.replace(',', ".").parse::<f64>().ok().filter(|number| (0.0..1e6).contains(number));
    let minutes = number.zip(per_unit).map(|(number, per_unit)| (number * per_unit).round() as i64);
    match minutes.or_else(|| dates::parse_minutes(amount).filter(|_| number.is_none()).map(i64::from)) {
        Some(minutes) => item.finding.estimate = Some(minutes).filter(|minutes| *minutes > 0),
        None => item.keep_unread("DURATION", &format!("{amount} {unit}"), "a length of time"),
    }
}

fn written_date(text: &str, zone: Tz) -> Option<When> {
    time::when(text).or_else(|| time::wall(text).map(|wall| When::At(Timestamp::from_wall(wall, zone))))
}

/// DATE is when the task is planned and DEADLINE when it must be done, so with both the first is its start.
fn read_dates(item: &mut Item, row: &Row<'_>, home: Context) {
    let said: Vec<&str> = ["DATE", "DEADLINE"].into_iter().filter_map(|name| row.cell(name)).collect();
    if said.is_empty() {
        return;
    }
    let zone = row.cell("TIMEZONE").map_or(home.moment.zone, |name| {
        parse_zone(name).unwrap_or_else(|_| {
            item.keep_unread("TIMEZONE", name, "a time zone");
            home.moment.zone
        })
    });
    let there = Context { moment: Moment { zone, ..home.moment }, ..home };
    let mut read = |column: &str| {
        let words = row.cell(column)?;
        // "mar" is Tuesday in Spanish.
        let is_english =
            row.cell(&format!("{column}_LANG")).is_none_or(|language| language.to_lowercase().starts_with("en"));
        let in_words = || {
            // Todoist shortens "every" to "ev".
            let words = words
                .strip_prefix("ev")
                .filter(|rest| rest.starts_with([' ', '!']))
                .map_or(words.into(), |rest| format!("every{rest}"));
            // `parse_repeat` would take "3 months" for a repeat too.
            let says_so =
                |word: &str| word.starts_with("every") || word == "each" || word.ends_with("ly") && word != "july";
            let repeats = column == "DATE" && words.to_lowercase().split_whitespace().any(says_so);
            let repeat = dates::parse_repeat(&words, None, &home).ok().filter(|_| repeats);
            let once = dates::parse(&words, &there).ok().map(|when| (when, None));
            once.or(repeat.map(|(repeat, first)| (first, Some(repeat))))
        };
        let date = written_date(words, zone).map(|when| (when, None)).or_else(|| is_english.then(in_words)?);
        if date.is_none() {
            item.keep_unread(column, words, if is_english { "a date that Lodge can read" } else { "in English" });
        }
        date
    };
    let (date, deadline) = (read("DATE"), read("DEADLINE").map(|(when, _)| when));
    if date.is_some() || deadline.is_some() {
        item.dated_by = Some(format!("date in Todoist: {}", said.join(", deadline ")));
        item.finding.evidence.extend(item.dated_by.clone());
    }
    let finding = &mut item.finding;
    match (date, deadline) {
        (Some((planned, None)), Some(deadline)) if planned.begins(zone) < deadline.ends(zone) => {
            (finding.due, finding.details.start) = (Some(deadline), Some(When::Day(planned.day(home.moment.zone))));
            finding.details.reminders.extend(planned.instant().map(|_| Reminder::At(planned)));
        }
        (Some((planned, repeat)), deadline) if repeat.is_some() || deadline.is_none() => {
            let differs =
                |time: Timestamp| time.local(zone).naive_local() != time.local(home.moment.zone).naive_local();
            if repeat.is_some() && planned.instant().is_some_and(differs) {
                item.warnings.push(format!("It repeats at that time of day in {}, not in {zone}.", home.moment.zone));
            }
            (finding.due, finding.details.fixed, finding.details.repeat) =
                (Some(planned), planned.instant().is_some(), repeat);
        }
        (_, deadline) => finding.due = deadline,
    }
}
