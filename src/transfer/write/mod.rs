//! The formats that Lodge writes.

mod calendar;
mod json;
mod markdown;
mod table;

use std::io::Write;
use std::path::Path;

use rusqlite::Connection;
use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::clock::Moment;
use crate::error::Result;
use crate::model::{Privacy, Surface};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    #[default]
    Json,
    Csv,
    #[strum(to_string = "markdown", serialize = "md")]
    Markdown,
    Ics,
}

/// What is written, and for whose eyes.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub db: &'a Connection,
    pub moment: Moment,
    pub privacy: &'a Privacy,
    pub surface: Surface,
}

impl Format {
    pub fn of_file(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
    }

    pub fn extension(self) -> String {
        if self == Self::Markdown { "md".into() } else { self.to_string() }
    }

    /// Streams the findings out, and says how many there were.
    pub fn write(self, source: Source<'_>, out: &mut dyn Write) -> Result<usize> {
        match self {
            Self::Json => json::write(source, out),
            Self::Csv => table::write(source, out),
            Self::Markdown => markdown::write(source, out),
            Self::Ics => calendar::write(source, out),
        }
    }
}
