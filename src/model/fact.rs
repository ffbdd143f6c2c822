//! One version of a statement.

use chrono::SecondsFormat;

use super::{Privacy, text};
use crate::clock::Timestamp;
use crate::error::{Error, Result};

const MAX_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statement {
    pub scope: String,
    pub subject: String,
    pub predicate: String,
    pub value: String,
    pub confidence: f64,
    /// The run that it came from.
    pub run: Option<String>,
    /// The full path of the note that it was derived from.
    pub note: Option<String>,
    /// Whatever its scope.
    pub private: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub id: String,
    pub statement: Statement,
    /// When it became true.
    pub valid: Timestamp,
    pub invalid: Option<Timestamp>,
    /// When it went on record.
    pub created: Timestamp,
    pub invalidated: Option<Timestamp>,
}

impl Statement {
    pub fn check(&self) -> Result<()> {
        let parts = [
            ("scope", &self.scope),
            ("subject", &self.subject),
            ("predicate", &self.predicate),
            ("value", &self.value),
        ];
        for (name, text) in parts {
            if text.trim().is_empty() {
                return Err(Error::invalid(format!("The {name} is empty.")).hint(format!("Give one with --{name}.")));
            }
            if text.len() > MAX_BYTES {
                return Err(Error::invalid(format!("The {name} is longer than 256 KiB.")).hint("Keep it in a note."));
            }
        }
        if !(0.0..=1.0).contains(&self.confidence) {
            return Err(Error::invalid("The confidence is out of range.").hint("Give a number from 0 to 1."));
        }
        Ok(())
    }

    /// The id that agent-bober would give it.
    pub fn id(&self, created: Timestamp) -> String {
        let created = created.utc().to_rfc3339_opts(SecondsFormat::Millis, true);
        text::short_hash(&[&self.scope, &self.subject, &self.predicate, &self.value, &created])
    }

    pub fn is_private(&self, privacy: &Privacy) -> bool {
        self.private || privacy.covers(&self.scope)
    }
}

impl Fact {
    pub fn is_current(&self) -> bool {
        self.invalidated.is_none()
    }
}
