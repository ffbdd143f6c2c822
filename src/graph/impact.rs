//! What a change to a symbol or a file can reach.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde::Serialize;

use super::users::Users;
use super::{Graph, Id, Kind, Language, Link, Use};
use crate::error::{Error, Result};

#[derive(Debug, Serialize)]
pub struct Impact {
    /// What the target's name matched.
    pub targets: Vec<Entry>,
    /// The nearest first.
    pub dependents: Vec<Entry>,
    pub tests: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// A file's path stands for its imports and its code outside any definition.
    pub symbol: String,
    pub kind: Kind,
    pub path: String,
    /// Of the use, or of a target's definition.
    pub line: usize,
    /// 1 for a direct use.
    pub depth: usize,
    /// What it uses on the way to the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// A step on the way rests on nothing but an equal name.
    pub by_name: bool,
}

impl Graph {
    /// `target` is a file, a name, `Type::name`, `Type.name` or `path:name`.
    pub fn impact(&self, target: &str, max_depth: usize) -> Result<Impact> {
        let (targets, users) = (self.find(target.trim())?, Users::new(self));
        let starts = self.with_parts(&targets, &users);
        let mut reached: BTreeMap<Id, Entry> = BTreeMap::new();
        // What is traced is settled first, so that a guess never stands in for it.
        for guessing in [false, true] {
            let mut queue: VecDeque<(Id, usize)> = starts.iter().map(|id| (*id, 0)).collect();
            let (mut followed, mut guessed) = (starts.clone(), HashSet::new());
            while let Some((id, depth)) = queue.pop_front().filter(|(_, depth)| *depth < max_depth) {
                let every = targets.binary_search(&id).is_ok();
                let is_new = guessing && users.likeness(id, every).is_some_and(|likeness| guessed.insert(likeness));
                let guesses = if is_new { users.by_name(id, every) } else { Vec::new() };
                for own @ Use(user, line, link) in self.uses[id].iter().copied().chain(guesses) {
                    if link == Link::Name && !guessing {
                        continue;
                    }
                    if !starts.contains(&user) {
                        let via = (depth > 0).then(|| self.title(id));
                        reached.entry(user).or_insert_with(|| Entry {
                            line,
                            depth: depth + 1,
                            via,
                            by_name: guessing,
                            ..self.entry(user)
                        });
                    }
                    if users.passes_on(id, own) && followed.insert(user) {
                        queue.push_back((user, depth + 1));
                    }
                }
            }
        }
        Ok(self.sorted(&targets, reached))
    }

    fn sorted(&self, targets: &[Id], reached: BTreeMap<Id, Entry>) -> Impact {
        // A file's import says nothing more where something in that file is listed.
        let mut nearest: HashMap<(Id, bool), (bool, usize)> = HashMap::new();
        let is_test = |id: Id| self.symbols[id].kind == Kind::Test;
        let speaks_for_file = |id: Id| self.symbols[id].kind != Kind::File;
        for (id, entry) in reached.iter().filter(|(id, _)| speaks_for_file(**id)) {
            let best = nearest.entry((self.symbols[*id].file, is_test(*id))).or_insert((true, usize::MAX));
            *best = (*best).min((entry.by_name, entry.depth));
        }
        let is_script = |file: &Id| self.files[*file].language.family() == Language::JavaScript;
        let with_tests = self.symbols.iter().filter(|symbol| symbol.kind == Kind::Test).map(|symbol| symbol.file);
        let with_tests: HashSet<Id> = with_tests.chain((0..self.files.len()).filter(is_script)).collect();
        let (mut dependents, mut tests) = (Vec::new(), Vec::new());
        for (id, entry) in reached {
            // Fixtures and helpers lie among the tests too.
            let is_test_file = with_tests.contains(&id) && self.files[id].is_test;
            match (entry.kind, nearest.get(&(id, is_test_file))) {
                (Kind::File, Some(best)) if is_test_file || *best <= (entry.by_name, entry.depth) => {}
                (kind, _) if kind == Kind::Test || is_test_file => tests.push(entry),
                (Kind::Module, _) => {}
                _ => dependents.push(entry),
            }
        }
        for entries in [&mut dependents, &mut tests] {
            entries.sort_by_cached_key(|entry: &Entry| (entry.depth, entry.by_name, entry.path.clone(), entry.line));
        }
        Impact { targets: targets.iter().map(|id| self.entry(*id)).collect(), dependents, tests }
    }

    fn entry(&self, id: Id) -> Entry {
        let (own, path) = (&self.symbols[id], self.file_of(id).path.clone());
        Entry { symbol: self.title(id), kind: own.kind, path, line: own.line, depth: 0, via: None, by_name: false }
    }

    /// The targets, with what a file holds and a type's members.
    fn with_parts(&self, targets: &[Id], users: &Users<'_>) -> BTreeSet<Id> {
        let mut all: BTreeSet<Id> = targets.iter().copied().collect();
        let mut owners: HashSet<(Id, Option<&str>)> = HashSet::new();
        for target in targets.iter().map(|id| &self.symbols[*id]).filter(|target| target.kind != Kind::File) {
            // In Rust and Go, a type's methods may lie in any file that knows it.
            let elsewhere = users.of_file[target.file].iter().filter(|file| !self.files[**file].language.is_dynamic());
            owners.extend(elsewhere.chain([&target.file]).map(|file| (*file, Some(target.name.as_str()))));
        }
        for (id, symbol) in self.symbols.iter().enumerate().filter(|(_, symbol)| symbol.kind != Kind::Test) {
            if all.contains(&symbol.file) || owners.contains(&(symbol.file, symbol.owner.as_deref())) {
                all.insert(id);
            }
        }
        all
    }

    fn find(&self, target: &str) -> Result<Vec<Id>> {
        let target = target.trim_start_matches("./").trim_end_matches("()");
        let is_at = |id: Id, path: &str| {
            self.file_of(id).path.strip_suffix(path).is_some_and(|above| above.is_empty() || above.ends_with('/'))
        };
        let all = |test: &dyn Fn(Id) -> bool| (0..self.symbols.len()).filter(|id| test(*id)).collect::<Vec<_>>();
        let is_file = |id: Id| id < self.files.len();
        let dotted = target.replace("::", ".").replace('#', ".");
        let (path, dotted) = dotted.rsplit_once(':').map_or((None, &*dotted), |(path, name)| (Some(path), name));
        let (outer, name) = dotted
            .rsplit_once('.')
            .map_or(("", dotted), |(outer, name)| (outer.rsplit('.').next().unwrap_or(outer), name));
        let is_named =
            |id: Id| !is_file(id) && self.symbols[id].name == name && path.is_none_or(|path| is_at(id, path));
        let in_module = |id: Id| self.file_of(id).path.split(['/', '.']).any(|part| part == outer);
        let folder = format!("{}/", target.trim_end_matches('/'));
        let readings: [&dyn Fn(Id) -> bool; 5] = [
            &|id| is_file(id) && self.files[id].path == target,
            &|id| is_file(id) && is_at(id, target),
            &|id| is_named(id) && (outer.is_empty() || self.symbols[id].owner.as_deref() == Some(outer)),
            &|id| is_named(id) && in_module(id),
            &|id| is_file(id) && self.files[id].path.starts_with(&folder),
        ];
        readings.into_iter().map(all).find(|found| !found.is_empty()).ok_or_else(|| self.missing(target, outer, name))
    }

    fn missing(&self, target: &str, outer: &str, name: &str) -> Error {
        let wanted = |id: Id| if id < self.files.len() { target } else { name }.to_lowercase();
        let likeness = |id: Id| strsim::jaro_winkler(&wanted(id), &self.symbols[id].name.to_lowercase());
        let nearest = (0..self.symbols.len()).map(|id| (likeness(id), id)).max_by(|a, b| a.0.total_cmp(&b.0));
        let is_type = self.symbols.iter().any(|symbol| symbol.kind == Kind::Type && symbol.name == outer);
        let hint = match nearest.filter(|(likeness, _)| *likeness > 0.85) {
            None if is_type => format!("A field or a variant counts as its type. Ask for {outer}."),
            Some((_, id)) => format!("The nearest is {}.", self.title(id)),
            None => "Name a function, a type or a file in Rust, TypeScript, JavaScript, Python or Go.".into(),
        };
        Error::not_found(format!("The graph has no symbol or file {target}.")).hint(hint)
    }
}
