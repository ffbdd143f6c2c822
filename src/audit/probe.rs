//! One way of looking for a sign in a repository's files.

use std::collections::BTreeMap;

use globset::{Candidate, GlobBuilder, GlobSet};
use regex::bytes::Regex;
use serde::Deserialize;

use super::code;
use crate::codebase::Purpose;
use crate::error::{Error, Result};

/// A probe as a pack writes it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    /// Globs, or names from the pack's `[files]`.
    files: Vec<String>,
    #[serde(default)]
    not_files: Vec<String>,
    /// The product's files, unless it says otherwise.
    among: Option<Vec<Purpose>>,
    /// Without it, the file's being there is the sign.
    matches: Option<String>,
    if_file: Option<String>,
    unless_file: Option<String>,
    unless_line: Option<String>,
    unless_call: Option<String>,
}

#[derive(Debug)]
pub struct Probe {
    files: GlobSet,
    not_files: GlobSet,
    among: Vec<Purpose>,
    matches: Option<Regex>,
    if_file: Option<Regex>,
    unless_file: Option<Regex>,
    unless_line: Option<Regex>,
    unless_call: Option<Regex>,
}

impl Probe {
    pub fn build(written: &Written, groups: &BTreeMap<String, Vec<String>>) -> Result<Self> {
        let pattern = |text: &Option<String>| {
            let pattern = text.as_deref().map(code::pattern).transpose();
            pattern.map_err(|error| Error::invalid(error.to_string()).hint("Correct the pattern."))
        };
        Ok(Self {
            files: globs(&written.files, groups)?,
            not_files: globs(&written.not_files, groups)?,
            among: written.among.clone().unwrap_or(vec![Purpose::Product]),
            matches: pattern(&written.matches)?,
            if_file: pattern(&written.if_file)?,
            unless_file: pattern(&written.unless_file)?,
            unless_line: pattern(&written.unless_line)?,
            unless_call: pattern(&written.unless_call)?,
        })
    }

    pub fn covers(&self, path: &Candidate<'_>, purpose: Purpose) -> bool {
        self.among.contains(&purpose) && self.files.is_match_candidate(path) && !self.not_files.is_match_candidate(path)
    }

    pub fn reads(&self) -> bool {
        self.matches.is_some()
    }

    pub fn includes_tests(&self) -> bool {
        self.among.contains(&Purpose::Test)
    }

    /// A quick look at the text with its comments still in it.
    pub fn may_match(&self, text: &[u8]) -> bool {
        [&self.if_file, &self.matches].into_iter().flatten().all(|pattern| pattern.is_match(text))
    }

    /// The offsets of the sign in code without comments.
    pub fn offsets<'a>(&'a self, code: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let has = |pattern: &Option<Regex>, text: &[u8]| pattern.as_ref().map(|pattern| pattern.is_match(text));
        let applies = has(&self.if_file, code) != Some(false) && has(&self.unless_file, code) != Some(true);
        let found = self.matches.iter().filter(move |_| applies).flat_map(move |pattern| pattern.find_iter(code));
        // A pattern may begin with the character before what it is after, which can be the end of the line above.
        found.map(|found| found.end() - found.as_bytes().trim_ascii_start().len()).filter(move |offset| {
            has(&self.unless_line, code::line_at(code, *offset)) != Some(true)
                && !self.unless_call.as_ref().is_some_and(|pattern| pattern.is_match(code::call_at(code, *offset)))
        })
    }
}

/// A glob without a slash matches a file's name in any folder.
fn globs(names: &[String], groups: &BTreeMap<String, Vec<String>>) -> Result<GlobSet> {
    let invalid = |error: globset::Error| Error::invalid(format!("{error}.")).hint("Correct the glob.");
    let mut set = GlobSet::builder();
    for glob in names.iter().flat_map(|name| groups.get(name).map_or(std::slice::from_ref(name), Vec::as_slice)) {
        let glob = if glob.contains('/') { glob.trim_start_matches('/').into() } else { format!("**/{glob}") };
        set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(invalid)?);
    }
    set.build().map_err(invalid)
}
