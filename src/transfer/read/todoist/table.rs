//! The rows of a Todoist file, however a spreadsheet has saved it.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::sheet::{self, MAX_PREAMBLE, SEPARATORS};
use crate::transfer::read::plain;

const MAX_ROW_BYTES: usize = 1 << 20;
const MAX_CELLS: usize = 1_000;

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
        for separator in SEPARATORS.map(char::from) {
            let columns: Vec<String> = row.split(separator).map(name).collect();
            if ["TYPE", "CONTENT"].iter().all(|needed| columns.iter().any(|column| column == needed)) {
                let is_spaced = row.split(separator).skip(1).all(|cell| cell.starts_with(' '));
                return Some(Header { columns, separator, is_spaced, line, end: end - usize::from(end < text.len()) });
            }
        }
        line += usize::from(!text[end..].starts_with('\n') || row.ends_with('\n'));
    }
    None
}

pub struct Table<'a> {
    header: Header,
    records: Box<dyn Iterator<Item = (usize, csv::StringRecord)> + 'a>,
}

impl<'a> Table<'a> {
    pub fn new(text: &'a str) -> Option<Self> {
        let header = header(text)?;
        let (separator, body) = (header.separator as u8, &text[header.end..]);
        let body = if header.is_spaced { Cow::Owned(sheet::tight(body, separator)) } else { body.as_bytes().into() };
        Some(Self { records: Box::new(sheet::records(body, separator)), header })
    }

    /// The next row, with the line on which it begins.
    pub fn next_row(&mut self) -> Option<(usize, Result<Row<'_>>)> {
        let (line, record) = self.records.next()?;
        let line = line + self.header.line - 1;
        Some((line, Row::new(&self.header, &record, line)))
    }
}

pub struct Row<'a> {
    columns: &'a [String],
    cells: Vec<String>,
    pub line: usize,
    /// A separator without quotes had split its text.
    pub was_split: bool,
}

impl<'a> Row<'a> {
    fn new(header: &'a Header, record: &csv::StringRecord, line: usize) -> Result<Self> {
        if record.as_slice().len() > MAX_ROW_BYTES || record.len() > MAX_CELLS {
            return Err(Error::invalid("This row is past the limit of 1 MiB or 1,000 cells."));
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

    pub fn filled(&self) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.columns.iter().zip(&self.cells).map(|(column, cell)| (column.as_str(), cell.trim()));
        cells.filter(|(_, cell)| !cell.is_empty())
    }

    pub fn cell(&self, name: &str) -> Option<&str> {
        self.filled().find(|(column, _)| *column == name).map(|(_, cell)| cell)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.cell(name).map(|text| text.replace("\r\n", "\n"))
    }
}

/// A small whole number, also as `p2` or as a spreadsheet's `2.0`.
pub fn level(cell: &str) -> Option<u8> {
    let number: f32 = plain(cell).trim_start_matches('p').replace(',', ".").parse().ok()?;
    (number.fract() == 0.0 && (1.0..=32.0).contains(&number)).then_some(number as u8)
}
