//! Adding an entry to the end of a daily note.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use chrono::NaiveDateTime;

use super::Checkbox;
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::text;
use crate::store::{Tx, marks};

/// The entries that were committed last. More are remembered than one write can hold.
const MARK: &str = "noted";
const REMEMBERED: usize = 300;

/// Whether the same words in the same minute are a second entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Again {
    Allowed,
    Never,
}

/// One list item, or a checklist. Its further lines are indented, so that an open code fence ends with it.
pub fn entry(time: NaiveDateTime, text: &str) -> String {
    let is_checkbox = |line: &str| line.starts_with(['-', '*', '+']) && Checkbox::at(line, 0).is_some();
    // After a time, a checkbox would be none.
    let is_checklist = is_checkbox(text);
    let (mut entry, time) = (String::new(), time.format("- %H:%M ").to_string());
    for (number, line) in text.lines().enumerate() {
        let lead = match number {
            _ if line.is_empty() || is_checklist && is_checkbox(line) => "",
            0 => time.as_str(),
            _ => "  ",
        };
        entry.extend([lead, line, "\n"]);
    }
    entry
}

/// Appends an entry, in the note's own line endings, and leaves every other byte alone.
///
/// The file cannot commit with `tx`. An entry that it has more often than was committed is from a try that was cut
/// short, and is not added again.
pub fn append(tx: Tx<'_>, path: &Path, opening: &str, entry: &str, again: Again) -> Result<()> {
    let old = files::is_there(path).then(|| files::read_bytes(path, files::NOTE)).transpose()?;
    if old.as_ref().is_some_and(|old| old.contains(&0)) {
        return Err(Error::invalid(format!("{} is not UTF-8 text.", path.display())).hint("Save it as UTF-8."));
    }
    let before = old.as_deref().map_or(opening.into(), String::from_utf8_lossy);
    let ending = if before.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" };
    let entry = entry.replace('\n', ending);

    let print = text::short_hash(&[&path.to_string_lossy(), &entry]);
    let mut committed: Vec<String> = marks::get(&tx, MARK)?.unwrap_or_default();
    if before.matches(&entry).count()
        <= committed.iter().filter(|other| again == Again::Allowed && **other == print).count()
    {
        let is_at_line_start = before.trim_start_matches('\u{feff}').is_empty() || before.ends_with('\n');
        let addition = [if old.is_some() { "" } else { opening }, if is_at_line_start { "" } else { ending }, &entry];
        write(path, addition.concat().as_bytes()).on_path("write", path)?;
    }
    committed.push(print);
    marks::set(tx, MARK, &&committed[committed.len().saturating_sub(REMEMBERED)..])
}

fn write(path: &Path, addition: &[u8]) -> std::io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).open(path)?;
    let length = file.metadata()?.len();
    // A full disk must not leave half an entry.
    file.write_all(addition).inspect_err(|_| drop(file.set_len(length)))?;
    file.sync_all()
}
