//! Turning what someone typed into a finding.

mod duplicate;
mod syntax;

pub use duplicate::likely_duplicate;
pub use syntax::{Reading, asks_for_privacy, domains_in};

use crate::clock::Timestamp;
use crate::dates::Context;
use crate::error::{Error, Result};
use crate::model::{Finding, Privacy};

const MAX_TEXT_BYTES: usize = 64 * 1024;
const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// The finding that a text describes. Its first line is read for dates and syntax; the others become evidence.
pub fn understand(text: &str, context: &Context, privacy: &Privacy) -> Result<Finding> {
    let text = checked(text)?;
    let mut lines = lines(text).filter(|line| !line.is_empty());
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

/// One line of a pasted list.
#[derive(Clone, Debug)]
pub struct Item<'a> {
    /// Without its bullet, number or box.
    pub text: &'a str,
    /// The line that it stands under, such as "Work +work:", without the colon.
    pub heading: Option<&'a str>,
    /// The items that it is a part of: a plain line above its bullet, and those that are indented less.
    pub within: Vec<&'a str>,
    pub ticked: bool,
}

pub fn list_items(text: &str) -> Vec<Item<'_>> {
    let mut lines = text.split(LINE_ENDS).filter(|line| line.chars().any(char::is_alphanumeric)).peekable();
    let (mut items, mut heading, mut above) = (Vec::new(), None, Vec::new());
    while let Some(indented) = lines.next() {
        let line = indented.trim();
        let text = without_bullet(line);
        // At one indent, a plain line stands above a heading, that above a number, and that above a bullet.
        let rank = (text != line, if text == line { line.ends_with(':') } else { !line.starts_with(char::is_numeric) });
        let depth = (indented.len() - indented.trim_start().len(), rank);
        above.retain(|(own, _)| *own < depth);
        let within = above.iter().map(|(_, line)| *line).collect();
        above.push((depth, line));
        if text == line && line.ends_with(':') && lines.peek().is_some() {
            heading = line.strip_suffix(':');
            continue;
        }
        let unticked = ["[x]", "[X]", "☑", "✅"].iter().find_map(|tick| text.strip_prefix(tick));
        items.push(Item { text: unticked.unwrap_or(text).trim(), heading, within, ticked: unticked.is_some() });
    }
    items.retain(|item| !item.text.is_empty());
    items
}

/// Gives an item of a list whatever was said of all of them and not of the item itself.
pub fn fill_in(item: &mut Finding, common: &Finding) {
    common.tags.iter().for_each(|tag| item.add_tag(tag));
    if item.domain == Finding::DEFAULT_DOMAIN {
        item.domain.clone_from(&common.domain);
    }
    if item.urgency == Finding::DEFAULT_URGENCY {
        item.urgency = common.urgency;
    }
    if item.due.is_none() {
        item.move_due(common.due, common.details.fixed);
        item.details.repeat.clone_from(&common.details.repeat);
    }
    item.details.start = item.details.start.or(common.details.start);
    item.details.blocked_by.extend(&common.details.blocked_by);
    item.details.idea |= common.details.idea;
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

/// Trimmed, however they end.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(LINE_ENDS).map(str::trim)
}

fn without_bullet(line: &str) -> &str {
    let is_bullet = |word: &str| {
        let is_number = word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
        is_number || matches!(word, "-" | "*" | "+" | "•" | "◦" | "–" | "—" | "☐" | "·")
    };
    let line = line.split_once(char::is_whitespace).filter(|(word, _)| is_bullet(word)).map_or(line, |(_, rest)| rest);
    ["[ ]", "[]", "•"].iter().fold(line.trim(), |line, mark| line.strip_prefix(mark).unwrap_or(line).trim())
}
