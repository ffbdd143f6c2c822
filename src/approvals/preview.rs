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

    /// Adds a line that any surface may show.
    pub fn plain(&mut self, label: &str, text: impl Into<String>) {
        self.lines.push(Line { label: label.into(), text: text.into(), derived: false });
    }

    pub fn derived(&mut self, label: &str, text: impl Into<String>) {
        self.lines.push(Line { label: label.into(), text: text.into(), derived: true });
    }
}
