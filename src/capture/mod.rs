//! Turning what someone typed into a finding.

mod duplicate;
mod syntax;

pub use duplicate::likely_duplicate;
pub use syntax::{Reading, asks_for_privacy};

use crate::clock::Timestamp;
use crate::dates::Context;
use crate::error::{Error, Result};
use crate::model::{Finding, Privacy};

const MAX_TEXT_BYTES: usize = 64 * 1024;

/// The finding that a text describes. Its first line is read for dates and syntax; the others become evidence.
pub fn understand(text: &str, context: &Context, privacy: &Privacy) -> Result<Finding> {
    let text = checked(text)?;
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or(text);
    let evidence: Vec<String> = lines.map(|line| without_bullet(line).into()).collect();
    let reading = Reading::of(if evidence.is_empty() { first } else { without_bullet(first) }, context);
    let mut finding = Finding { evidence, ..Finding::task(first, context.moment.now) };
    reading.apply_to(&mut finding, context.moment);
    finding.details.original = (finding.title != text || reading.title.is_empty()).then(|| text.into());
    keep_private(text, &mut finding, privacy);
    Ok(finding)
}

/// The finding whose title is exactly this text.
pub fn as_typed(text: &str, now: Timestamp, privacy: &Privacy) -> Result<Finding> {
    let text = checked(text)?;
    let mut finding = Finding::task(text, now);
    keep_private(text, &mut finding, privacy);
    Ok(finding)
}

/// What was captured, before anything was taken out of it.
pub fn typed_text(finding: &Finding) -> &str {
    finding.details.original.as_deref().unwrap_or(&finding.title)
}

/// The items of a pasted list, without bullets or numbers. A heading that ends in a colon is no item.
pub fn list_items(text: &str) -> Vec<&str> {
    let lines = text.lines().map(|line| without_bullet(line.trim()));
    lines.filter(|line| line.chars().any(char::is_alphanumeric) && !line.ends_with(':')).collect()
}

/// The headings of a pasted list.
pub fn list_headings(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.trim().strip_suffix(':')).collect()
}

/// Tags a finding as private if its text asks for that anywhere, even where the syntax was not read.
pub fn keep_private(text: &str, finding: &mut Finding, privacy: &Privacy) {
    if !privacy.is_private(finding) && syntax::asks_for_privacy(text, privacy) {
        finding.add_tag(Privacy::TAG);
    }
}

pub fn checked(text: &str) -> Result<&str> {
    match text.trim() {
        "" => {
            Err(Error::invalid("The text is empty.")
                .hint("Write what needs doing, such as: call the dentist friday 3pm"))
        }
        text if text.len() > MAX_TEXT_BYTES => {
            Err(Error::invalid("The text is longer than 64 KiB.")
                .hint("Keep it in a note, and capture a line about it."))
        }
        text => Ok(text),
    }
}

fn without_bullet(line: &str) -> &str {
    let is_bullet = |word: &str| {
        let is_number = word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
        is_number || matches!(word, "-" | "*" | "+" | "•" | "◦" | "–" | "—" | "☐" | "·")
    };
    let line = line.split_once(char::is_whitespace).filter(|(word, _)| is_bullet(word)).map_or(line, |(_, rest)| rest);
    ["[ ]", "[]", "•"].iter().fold(line.trim(), |line, mark| line.strip_prefix(mark).unwrap_or(line).trim())
}
