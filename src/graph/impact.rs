//! What a change to a symbol or a file can reach.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde::Serialize;

use super::{Graph, Id, Kind, Language, Link, Use};
use crate::error::{Error, Result};

/// Names that the standard libraries use so much that a match says nothing.
const COMMON: &str = "add append clear clone close contains copy default delete drop emit end extend filter find fmt \
    format from get has id index insert into is_empty items iter join keys len length lock log map match name new next \
    on open parse path pop push read remove replace run send set size sort split start take test then toString \
    to_string type unwrap update value values write __init__ constructor Close Error Get Len Read Set String Write";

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

/// Who uses a symbol, with the uses by name that are plausible.
pub(super) struct Users<'a> {
    graph: &'a Graph,
    namesakes: HashMap<&'a str, usize>,
    /// Each file with each other one that it is known to use.
    pub acquainted: HashSet<(Id, Id)>,
}

impl<'a> Users<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (mut namesakes, mut acquainted) = (HashMap::new(), HashSet::new());
        for (symbol, uses) in graph.symbols.iter().zip(&graph.uses) {
            *namesakes.entry(symbol.name.as_str()).or_default() += 1;
            let users =
                uses.iter().filter(|Use(.., link)| *link != Link::Name).map(|Use(user, ..)| graph.symbols[*user].file);
            acquainted.extend(users.filter(|file| *file != symbol.file).map(|file| (file, symbol.file)));
        }
        Self { graph, namesakes, acquainted }
    }

    /// A name that many things have counts only in files that know the symbol's, unless `every` match is wanted.
    pub fn of(&self, id: Id, every: bool) -> Vec<Use> {
        let (graph, symbol, home) = (self.graph, &self.graph.symbols[id], self.graph.file_of(id));
        if matches!(symbol.kind, Kind::File | Kind::Test | Kind::Module) {
            return graph.uses[id].clone();
        }
        let is_common = COMMON.split(' ').any(|common| common == symbol.name);
        let is_telling = self.namesakes[symbol.name.as_str()] == 1 && !is_common;
        let as_member =
            symbol.owner.is_some() || home.language.is_dynamic() && is_telling && symbol.kind == Kind::Function;
        let keys =
            [as_member.then(|| format!(".{}", symbol.name)), symbol.owner.is_none().then(|| symbol.name.clone())];
        let is_plausible = |Use(user, ..): &&Use| {
            let (file, other) = (graph.symbols[*user].file, graph.file_of(*user));
            let is_near = file == symbol.file || !is_common && self.acquainted.contains(&(file, symbol.file));
            other.language.family() == home.language.family()
                && (home.is_product || !other.is_product)
                && (every || is_telling || is_near)
        };
        let loose = keys.iter().flatten().filter_map(|key| graph.loose.get(key)).flatten();
        graph.uses[id].iter().chain(loose.filter(is_plausible)).copied().collect()
    }

    /// Whether what uses this user is reached too. An import alone runs nothing of what it names.
    pub fn passes_on(&self, used: Id, Use(user, _, link): Use) -> bool {
        let is_file = |id: Id| self.graph.symbols[id].kind == Kind::File;
        !is_file(user) || self.graph.file_of(user).language.is_dynamic() && (link != Link::Import || is_file(used))
    }
}

impl Graph {
    /// `target` is a file, a name, `Type::name`, `Type.name` or `path:name`.
    pub fn impact(&self, target: &str, max_depth: usize) -> Result<Impact> {
        let (targets, users) = (self.find(target.trim())?, Users::new(self));
        let starts = self.with_parts(&targets);
        let mut reached: BTreeMap<Id, Entry> = BTreeMap::new();
        // What is traced is settled first, so that a guess never stands in for it.
        for guessing in [false, true] {
            let mut queue: VecDeque<(Id, usize)> = starts.iter().map(|id| (*id, 0)).collect();
            let mut followed = starts.clone();
            while let Some((id, depth)) = queue.pop_front().filter(|(_, depth)| *depth < max_depth) {
                let uses = if guessing { users.of(id, targets.contains(&id)) } else { self.uses[id].clone() };
                for own @ Use(user, line, link) in uses {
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
    fn with_parts(&self, targets: &[Id]) -> BTreeSet<Id> {
        let mut all: BTreeSet<Id> = targets.iter().copied().collect();
        let owners: HashSet<(Id, Option<&str>)> =
            targets.iter().map(|id| (self.symbols[*id].file, Some(self.symbols[*id].name.as_str()))).collect();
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
        readings.into_iter().map(all).find(|found| !found.is_empty()).ok_or_else(|| self.missing(target, name))
    }

    fn missing(&self, target: &str, name: &str) -> Error {
        let wanted = |id: Id| if id < self.files.len() { target } else { name }.to_lowercase();
        let likeness = |id: Id| strsim::jaro_winkler(&wanted(id), &self.symbols[id].name.to_lowercase());
        let nearest = (0..self.symbols.len()).map(|id| (likeness(id), id)).max_by(|a, b| a.0.total_cmp(&b.0));
        let hint = match nearest.filter(|(likeness, _)| *likeness > 0.85) {
            Some((_, id)) => format!("The nearest is {}.", self.title(id)),
            None => "Name a function, a type or a file in Rust, TypeScript, JavaScript, Python or Go.".into(),
        };
        Error::not_found(format!("The graph has no symbol or file {target}.")).hint(hint)
    }
}
