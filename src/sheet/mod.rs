//! Rows of text as people and spreadsheets save them.

pub mod spelling;

use crate::error::Error;

pub const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many rows of other text may stand above the header.
pub const MAX_PREAMBLE: usize = 60;
const MAX_CELLS: usize = 2_000;
/// What people write where there is no value.
const BLANKS: [&str; 13] = ["", "-", "–", "—", "n/a", "na", "null", "nan", "inf", "-inf", "infinity", "∞", "pending"];
/// What a spreadsheet's sum under the table is called.
const SUMS: [&str; 4] = ["total", "sum", "summe", "grand total"];

/// Each row with the line on which it begins. The text has been made [`spelling::plain`].
pub fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, Vec<String>)> + use<> {
    // A quote only counts right after its separator.
    let text = text.replace(&format!("{} \"", char::from(separator)), &format!("{}\"", char::from(separator)));
    let mut reader = csv::ReaderBuilder::new();
    let reader =
        reader.has_headers(false).flexible(true).delimiter(separator).from_reader(std::io::Cursor::new(text.clone()));
    reader.into_records().map_while(Result::ok).map(move |record| {
        let (line, byte) =
            record.position().map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
        let blank = text.bytes().skip(byte).take_while(|byte| *byte == b'\n').count();
        let cell = |cell: &str| cell.trim().trim_start_matches("=\"").trim_matches('"').trim().to_owned();
        (line + blank, record.iter().take(MAX_CELLS).map(cell).collect())
    })
}

/// A cell that begins with # is a spreadsheet's error.
pub fn is_blank(cell: &str) -> bool {
    BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(cell)) || cell.starts_with('#')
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
