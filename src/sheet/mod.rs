//! Rows of text as people and spreadsheets save them.

pub mod spelling;

use std::io::Cursor;

use crate::error::Error;

pub const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows of other text may stand above the header.
pub const MAX_PREAMBLE: usize = 60;
const MAX_CELLS: usize = 2_000;
/// What people write where there is no value.
const BLANKS: [&str; 13] = ["", "-", "–", "—", "n/a", "na", "null", "nan", "inf", "-inf", "infinity", "∞", "pending"];
/// What a spreadsheet's sum under the table is called.
const SUMS: [&str; 4] = ["total", "sum", "summe", "grand total"];

/// Each row's cells, tidied, with the line on which it begins. The text has been made [`spelling::plain`].
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> + use<> {
    let cell = |cell: &str| cell.trim().trim_start_matches("=\"").trim_matches('"').trim().to_owned();
    records(tight(text, separator), separator)
        .map(move |(line, record)| (line, record.iter().take(MAX_CELLS).map(cell).collect()))
}

/// The text without a space between a separator and a quote, since a quote only counts right after one.
pub fn tight(text: &str, separator: u8) -> Vec<u8> {
    let separator = char::from(separator);
    text.replace(&format!("{separator} \""), &format!("{separator}\"")).into_bytes()
}

/// Each row as it stands, with the line on which it begins.
pub fn records(text: impl AsRef<[u8]>, separator: u8) -> impl Iterator<Item = (usize, csv::StringRecord)> {
    let mut reader = csv::ReaderBuilder::new();
    let mut reader = reader.has_headers(false).flexible(true).delimiter(separator).from_reader(Cursor::new(text));
    // The reader's own count of lines misses blank ones and lone CRs.
    let (mut counted, mut line) = (0, 1);
    std::iter::from_fn(move || {
        let record = reader.records().next()?.ok()?;
        let text = reader.get_ref().get_ref().as_ref();
        let after_last = record.position().map_or(counted, |position| position.byte() as usize);
        let begins = after_last + text[after_last..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let ends_line = |at: &usize| text[*at] == b'\n' || text[*at] == b'\r' && text.get(at + 1) != Some(&b'\n');
        line += (counted..begins).filter(ends_line).count();
        counted = begins;
        Some((line, record))
    })
}

/// A cell such as #REF! is a spreadsheet's error.
pub fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell)) || cell.starts_with('#') && !cell.starts_with("# ")
}

pub fn is_sum(cell: &str) -> bool {
    SUMS.iter().any(|sum| sum.eq_ignore_ascii_case(cell.trim_matches(|c: char| !c.is_alphanumeric())))
}

/// Whether a row has no more cells than its header, and no open quote has swallowed the rows below.
pub fn fits(cells: &[String], columns: usize, separator: u8) -> bool {
    cells.iter().skip(columns).all(String::is_empty)
        && !cells.iter().any(|cell| cell.lines().count() > 3 && cell.contains(char::from(separator)))
}

pub fn misfit(line: usize, columns: usize) -> Error {
    Error::invalid(format!("line {line}: The row does not fit the header's {columns} columns."))
        .hint("Put quotes around a value that has a comma in it, and close every quote.")
}
