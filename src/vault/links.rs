//! The links between notes.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::Outline;
use super::note::without_ending;

/// A link or an embed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// A name or a path, without the heading or block within it.
    pub target: String,
    pub line: usize,
}

impl Link {
    /// From what stands between `[[` and `]]`. In a table, the bar before an alias is escaped.
    pub(super) fn wiki(inner: &str, line: usize) -> Option<Self> {
        let target = inner.split(['|', '#']).next()?.trim_end_matches('\\').trim();
        (!target.is_empty()).then(|| Self { target: target.into(), line })
    }

    /// From a Markdown link's address, unless that leads out of the vault.
    pub(super) fn markdown(address: &str, line: usize) -> Option<Self> {
        let address =
            address.split('#').next().filter(|address| !address.contains(':') && !address.starts_with("//"))?;
        Self::wiki(&percent_encoding::percent_decode_str(address).decode_utf8_lossy(), line)
    }
}

/// One vault's notes, with where their links lead. Notes go by their numbers in `notes`.
#[derive(Debug)]
pub struct Graph {
    pub notes: Vec<(String, Outline)>,
    /// The keys of the notes' paths, then those of the attachments'.
    keys: Vec<String>,
    by_name: HashMap<String, Vec<usize>>,
    by_alias: HashMap<String, usize>,
}

impl Graph {
    pub fn new(notes: Vec<(String, Outline)>, attachments: &[String]) -> Self {
        let keys: Vec<String> = notes.iter().map(|(path, _)| path).chain(attachments).map(|path| key(path)).collect();
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::with_capacity(keys.len());
        keys.iter().enumerate().for_each(|(file, key)| by_name.entry(name(key).into()).or_default().push(file));
        let aliases = notes
            .iter()
            .enumerate()
            .flat_map(|(note, (_, outline))| outline.aliases.iter().map(move |alias| (key(alias), note)));
        Self { by_alias: aliases.collect(), notes, keys, by_name }
    }

    /// The note that a user means by a path, a name, an alias or a title.
    pub fn find(&self, name: &str) -> Option<usize> {
        let name = name.trim_matches(['[', ']']);
        let by_title = || self.notes.iter().position(|(_, outline)| key(&outline.title) == key(name));
        self.resolve("", name).filter(|file| *file < self.notes.len()).or_else(by_title)
    }

    /// The note that a link in the note at `from` leads to.
    pub fn follow(&self, from: &str, target: &str) -> Option<usize> {
        self.resolve(&key(from), target).filter(|file| *file < self.notes.len())
    }

    /// Each link with the note that holds it, and the file that it leads to if there is one.
    pub fn links(&self) -> impl Iterator<Item = (usize, &Link, Option<usize>)> {
        self.notes.iter().enumerate().flat_map(move |(note, (_, outline))| {
            outline.links.iter().map(move |link| (note, link, self.resolve(&self.keys[note], &link.target)))
        })
    }

    /// The notes that are linked to one, or share its links or its tags, the closest first, each with why.
    pub fn related(&self, note: usize) -> Vec<(usize, Vec<String>)> {
        let edges: BTreeSet<(usize, usize)> = self.links().filter_map(|(from, _, to)| Some((from, to?))).collect();
        let mut found: HashMap<usize, (f64, Vec<String>)> = HashMap::new();
        // What many notes share says little about any two of them.
        let mut credit = |others: Vec<usize>, weight: f64, reason: String| {
            for other in others.iter().filter(|other| **other != note && **other < self.notes.len()) {
                let (score, reasons) = found.entry(*other).or_default();
                *score += weight / (others.len() as f64 + 1.0).ln();
                reasons.push(reason.clone());
            }
        };
        let sources = |file: usize| edges.iter().filter(|(_, to)| *to == file).map(|(from, _)| *from).collect();
        for (_, target) in edges.range((note, 0)..=(note, usize::MAX)) {
            credit(vec![*target], 2.0, "linked from it".into());
            let shared = self.notes.get(*target).map_or(name(&self.keys[*target]), |(_, outline)| &outline.title);
            credit(sources(*target), 1.0, format!("also links to {shared}"));
        }
        sources(note).into_iter().for_each(|source| credit(vec![source], 2.0, "links to it".into()));
        for tag in &self.notes[note].1.tags {
            let has_it = |other: &usize| self.notes[*other].1.tags.iter().any(|own| own.eq_ignore_ascii_case(tag));
            credit((0..self.notes.len()).filter(has_it).collect(), 0.7, format!("#{tag}"));
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by(|(a, (a_score, _)), (b, (b_score, _))| b_score.total_cmp(a_score).then(a.cmp(b)));
        found.into_iter().map(|(other, (_, reasons))| (other, reasons)).collect()
    }

    /// As in Obsidian: the file beside the note, else the one with the shortest path that ends so.
    fn resolve(&self, from: &str, target: &str) -> Option<usize> {
        let target = key(target);
        let files = self.by_name.get(name(&target)).map_or(&[][..], Vec::as_slice);
        if let ([only], false) = (files, target.contains('/')) {
            return Some(*only);
        }
        let mut beside: Vec<&str> = from.split('/').collect();
        beside.pop();
        for part in target.split('/').filter(|part| *part != ".") {
            if part == ".." { _ = beside.pop() } else { beside.push(part) }
        }
        let (beside, ending) = (beside.join("/"), target.trim_start_matches('/'));
        let ends_so = |key: &str| key.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        let fitting = files.iter().filter(|file| self.keys[**file] == beside || ends_so(&self.keys[**file]));
        fitting
            .min_by_key(|file| (self.keys[**file] != beside, self.keys[**file].len()))
            .or(self.by_alias.get(&target))
            .copied()
    }
}

/// A path as links compare it.
fn key(path: &str) -> String {
    let mut key = if path.is_ascii() { path.to_lowercase() } else { path.to_lowercase().nfc().collect() };
    key.truncate(without_ending(&key).map_or(key.len(), str::len));
    key
}

fn name(key: &str) -> &str {
    key.rsplit('/').next().unwrap_or(key)
}
