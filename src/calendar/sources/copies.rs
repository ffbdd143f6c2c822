//! The copy of a remote calendar's coming months, so that showing a day never waits for the network.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Source;
use crate::calendar::{Problem, Reading, Span};
use crate::clock::Timestamp;
use crate::config::Home;
use crate::error::{Error, Result};
use crate::files::{self, Durability};

#[derive(Default, Serialize, Deserialize)]
pub struct LocalCopy {
    /// When it was fetched, and for which days.
    fetched: Option<(Timestamp, Span)>,
    reading: Reading,
    /// Why the last try since then gave nothing.
    failure: Option<Problem>,
}

fn folder(home: &Home) -> PathBuf {
    home.root().join("cache").join("calendars")
}

fn path(home: &Home, source: &Source) -> PathBuf {
    folder(home).join(format!("{}.json", source.id(home)))
}

impl LocalCopy {
    pub fn of(reading: Reading, range: Span, now: Timestamp) -> Self {
        Self { fetched: Some((now, range)), reading, failure: None }
    }

    /// One that is missing or damaged is as if it had never been fetched.
    pub fn load(home: &Home, source: &Source) -> Self {
        fs::read(path(home, source)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn after_failure(self, error: Error) -> Self {
        Self { failure: Some(error.into()), ..self }
    }

    pub fn save(&self, home: &Home, source: &Source) -> Result<()> {
        files::private_folder(&folder(home))?;
        files::replace(&path(home, source), &serde_json::to_vec(self)?, Durability::Rebuildable)
    }

    pub fn remove(home: &Home, source: &Source) {
        // There may never have been one.
        let _ = fs::remove_file(path(home, source));
    }

    pub fn reading(self, source: &Source, window: Span) -> Reading {
        let mut reading = self.reading;
        reading.copies.extend(self.fetched.map(|(at, _)| (source.name.clone(), at)));
        let is_short = self.fetched.is_none_or(|(_, range)| !range.covers(window));
        let unfetched = || {
            Error::failed("It has not been fetched for these days.").hint("`lodge calendar refresh` fetches it.").into()
        };
        reading.problems.extend(self.failure.or_else(|| is_short.then(unfetched)));
        reading
    }
}
