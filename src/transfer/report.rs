//! What an import did.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use crate::model::words;
use crate::store::Produced;

/// More than this many warnings are only counted.
const MAX_WARNINGS: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    /// The research jobs that were added.
    #[serde(skip_serializing_if = "is_zero")]
    pub jobs: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dry_run: bool,
    /// The versions of facts that were added or ended.
    #[serde(skip_serializing_if = "is_zero")]
    pub facts: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub notes: usize,
    #[serde(skip_serializing_if = "is_zero")]
    pub lessons: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Registered>,
    /// The settings that were taken over.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
    /// How often each field without a place of its own was kept as evidence.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub kept: BTreeMap<String, usize>,
    /// How much of each kind of health data was new.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub health: BTreeMap<String, usize>,
    /// What was not brought over.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub left: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "is_zero")]
    pub more_warnings: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Registered {
    pub name: String,
    pub checks: Vec<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Report {
    pub(super) fn count(&mut self, produced: Produced) {
        *match produced {
            Produced::Added => &mut self.added,
            Produced::Updated => &mut self.updated,
            Produced::Unchanged => &mut self.unchanged,
        } += 1;
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS { self.warnings.push(warning) } else { self.more_warnings += 1 }
    }

    pub fn leave(&mut self, what: &str, count: usize) {
        if count > 0 {
            *self.left.entry(what.to_owned()).or_default() += count;
        }
    }
}

/// A few lines of plain text, for any surface.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { added, updated, unchanged, .. } = self;
        if self.dry_run {
            write!(f, "Would add {added}, update {updated} and leave {unchanged} unchanged. Nothing was written.")?;
        } else {
            write!(f, "{added} added, {updated} updated, {unchanged} unchanged.")?;
        }
        if self.jobs > 0 {
            let verb = if self.dry_run { "Would add" } else { "Added" };
            write!(f, "\n{verb} {}; `lodge research job list` shows them.", words::count(self.jobs, "research job"))?;
        }
        if let Some(Registered { name, checks }) = &self.project {
            let (verb, checks) =
                (if self.dry_run { "Would add" } else { "Added" }, words::count(checks.len(), "check"));
            write!(f, "\n{verb} the project {name} with {checks}; `lodge project show` shows it.")?;
        }
        for (key, value) in &self.settings {
            write!(f, "\n{} {key} to {value}.", if self.dry_run { "Would set" } else { "Set" })?;
        }
        if self.facts + self.notes > 0 {
            let (facts, notes) = (words::count(self.facts, "fact version"), words::count(self.notes, "note"));
            write!(f, "\n{} {facts} and {notes}.", if self.dry_run { "Would bring" } else { "Brought" })?;
        }
        if self.lessons > 0 {
            let verb = if self.dry_run { "Would bring" } else { "Brought" };
            write!(f, "\n{verb} {}; `lodge memory list` shows them.", words::count(self.lessons, "lesson"))?;
        }
        for (heading, counts) in
            [("Health, private", &self.health), ("Kept as evidence", &self.kept), ("Left behind", &self.left)]
        {
            let list: Vec<String> = counts.iter().take(20).map(|(name, count)| format!("{name} ({count})")).collect();
            if !list.is_empty() {
                write!(f, "\n{heading}: {}{}", list.join(", "), if counts.len() > list.len() { ", …" } else { "." })?;
            }
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}"))?;
        if self.more_warnings > 0 { write!(f, "\nAnd {} more warnings.", self.more_warnings) } else { Ok(()) }
    }
}
