//! What an approval shows, in a form from which a surface can leave private words out.

use serde::{Deserialize, Serialize};

use crate::model::{Sensitivity, sql_as_json};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Preview {
    pub lines: Vec<Line>,
    /// That of the derived lines, when they were written.
    pub sensitivity: Sensitivity,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub label: String,
    pub text: String,
    /// Its words come from the finding, or from work that was done on it.
    pub derived: bool,
}

sql_as_json!(Preview);

impl Preview {
    pub fn new(sensitivity: Sensitivity) -> Self {
        Self { lines: Vec::new(), sensitivity }
    }

    /// Whether a line would hold this text unchanged.
    pub fn shows_as_is(text: &str) -> bool {
        visible(text) == text
    }

    /// Adds a line that any surface may show.
    pub fn plain(&mut self, label: &str, text: impl Into<String>) {
        self.lines.push(Line { label: label.into(), text: visible(&text.into()), derived: false });
    }

    pub fn derived(&mut self, label: &str, text: impl Into<String>) {
        self.lines.push(Line { label: label.into(), text: visible(&text.into()), derived: true });
    }
}

/// Spells out the characters that a model reads and a screen does not draw.
pub fn visible(text: &str) -> String {
    let is_hidden = |c: &char| {
        matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{e0000}'..='\u{e01ef}')
            || c.is_control() && !matches!(c, '\n' | '\t')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(&c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown
}
