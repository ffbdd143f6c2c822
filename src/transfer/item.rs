//! A finding on its way in.

use std::fmt::Display;

use crate::error::{Error, Result};
use crate::model::{Finding, FindingId, text};
use crate::store::history::Entry;

/// As much as a capture takes.
const MAX_TITLE: usize = 65_536;
const MAX_NAME: usize = 1_000;
const MAX_TAGS: usize = 1_000;

#[derive(Clone, Debug, Default)]
pub struct Item {
    /// Where it stands in its source, such as "line 3".
    pub place: String,
    /// Without its links. Its `id` is its number in the Lodge that it comes from, if it does.
    pub finding: Finding,
    /// What the links of other items call it.
    pub names: Vec<String>,
    pub parent: Option<String>,
    pub blocked_by: Vec<String>,
    /// The key of the series of which it is a finished occurrence.
    pub finished_in: Option<String>,
    /// Its past, where the source has one.
    pub history: Vec<Entry>,
    /// It comes from an export: complete, with its history in Lodge's own terms.
    pub exported: bool,
    /// It was private where it comes from.
    pub private: bool,
    /// The line of evidence whose words gave its dates, where they depend on the day on which they are read.
    pub dated_by: Option<String>,
    /// All that the source says of it, where the source has no ids.
    pub wording: String,
    /// The fields that were kept as evidence, for want of a better place.
    pub kept: Vec<String>,
    /// The fields that were passed over.
    pub ignored: Vec<String>,
    pub warnings: Vec<String>,
}

impl Item {
    pub fn new(place: String, finding: Finding) -> Self {
        Self { place, finding, ..Self::default() }
    }

    /// The name by which links in Lodge's own JSON call a finding.
    pub fn name_of(number: FindingId) -> String {
        format!("#{number}")
    }

    /// Keeps a field that a finding has no place for.
    pub fn keep(&mut self, field: &str, value: impl Display) {
        self.finding.evidence.push(format!("{field}: {value}"));
        self.kept.push(field.to_owned());
    }

    /// Keeps a value that could not be read, rather than guess. `expected` completes "is not …".
    pub fn keep_unread(&mut self, field: &str, value: &str, expected: &str) {
        self.finding.evidence.push(format!("{field}: {value}"));
        let value = text::one_line(value, 60);
        self.warnings.push(format!("{field} \"{value}\" is not {expected}, so it was kept as evidence."));
    }

    pub fn links(&self) -> impl Iterator<Item = &String> {
        self.parent.iter().chain(&self.blocked_by)
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        // Whatever a home holds has to be able to move.
        if self.exported {
            return Ok(());
        }
        let Finding { title, domain, key, tags, .. } = &self.finding;
        let at_most = |field: &str, size: usize, limit: usize, unit: &str| {
            let fault = || Error::invalid(format!("{field} has {size} {unit}; the limit is {limit}.")).at(&self.place);
            if size > limit { Err(fault()) } else { Ok(()) }
        };
        at_most("title", title.chars().count(), MAX_TITLE, "characters")?;
        at_most("domain", domain.chars().count(), MAX_NAME, "characters")?;
        at_most("id", key.as_ref().map_or(0, |key| key.chars().count()), MAX_NAME, "characters")?;
        at_most("tags", tags.len(), MAX_TAGS, "entries")?;
        tags.iter().try_for_each(|tag| at_most("one of the tags", tag.chars().count(), MAX_NAME, "characters"))
    }

    /// Adds tags, stopping just past the limit, so that a flood of them is refused quickly.
    pub(super) fn add_tag(&mut self, tag: &str) {
        if !tag.is_empty() && self.finding.tags.len() <= MAX_TAGS {
            self.finding.add_tag(tag);
        }
    }
}
