//! Tracing each mention of a name to what it means.

use std::collections::{HashMap, HashSet};

use super::facts::{DEFAULT, EVERYTHING, Facts, Form, Import, Kind, Language, Mention};
use super::manifests::Manifests;
use super::modules::{Module, Modules};
use super::{File, Graph, Id, Link, Symbol, Use};

/// How many re-exports in a row are followed.
const MAX_DEPTH: usize = 40;
const CONSTRUCTORS: [&str; 2] = ["__init__", "constructor"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Symbol(Id),
    Module(Module),
    /// It comes from a dependency.
    Outside,
}

struct Resolver<'a> {
    files: &'a [File],
    facts: &'a [&'a Facts],
    symbols: &'a [Symbol],
    modules: Modules,
    defined: HashMap<(Module, &'a str), Vec<Id>>,
    imported: HashMap<(Id, &'a str), Vec<&'a Import>>,
    /// By their type and their name.
    members: HashMap<(Id, &'a str), Vec<Id>>,
    /// Likewise, with the file that declares the field's type and its path there.
    fields: HashMap<(Id, &'a str), (Id, &'a str)>,
    known: HashMap<(Module, &'a str), Vec<Target>>,
    depth: usize,
}

/// The graph of files with these facts.
pub(super) fn link(files: Vec<File>, facts: &[&Facts], manifests: Manifests) -> Graph {
    let whole =
        |(file, own): (Id, &File)| Symbol { file, name: own.path.clone(), owner: None, kind: Kind::File, line: 1 };
    let (mut symbols, mut first): (Vec<Symbol>, Vec<Id>) = (files.iter().enumerate().map(whole).collect(), Vec::new());
    for (file, own) in facts.iter().enumerate() {
        first.push(symbols.len());
        let definitions = own.definitions.iter().cloned();
        symbols.extend(definitions.map(|own| Symbol {
            file,
            name: own.name,
            owner: own.owner,
            kind: own.kind,
            line: own.line,
        }));
    }
    let mut graph = Graph { uses: vec![Vec::new(); symbols.len()], ..Graph::default() };
    let mut resolver = Resolver::new(&files, facts, &symbols, manifests);
    let names: HashSet<&str> = symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    for (file, own) in facts.iter().enumerate() {
        for import in &own.imports {
            resolver
                .brought_in(file, import)
                .into_iter()
                .for_each(|id| graph.uses[id].push(Use(file, import.line, Link::Import)));
        }
        for mention @ Mention(path, within, line, form) in &own.mentions {
            let (user, name) =
                (within.map_or(file, |within| first[file] + within), path.rsplit('.').next().unwrap_or_default());
            match resolver.meaning(file, mention) {
                Some(ids) => ids.into_iter().for_each(|id| graph.uses[id].push(Use(user, *line, Link::Traced))),
                None if names.contains(name) => {
                    // In Rust, what stands before a free function is a module.
                    let is_free = files[file].language == Language::Rust
                        && *form == Form::Call
                        && path.rsplit('.').nth(1).is_some_and(|outer| outer.starts_with(char::is_lowercase));
                    let key = if name == path || is_free { name.into() } else { format!(".{name}") };
                    graph.loose.entry(key).or_default().push(Use(user, *line, Link::Name));
                }
                None => {}
            }
        }
    }
    resolver.add_dispatch(&mut graph.uses);
    for (id, uses) in graph.uses.iter_mut().enumerate() {
        uses.retain(|Use(user, ..)| *user != id);
        uses.sort_unstable_by_key(|&Use(user, line, link)| (user, link, line));
        uses.dedup_by_key(|Use(user, ..)| *user);
    }
    Graph { files, symbols, ..graph }
}

impl<'a> Resolver<'a> {
    fn new(files: &'a [File], facts: &'a [&'a Facts], symbols: &'a [Symbol], manifests: Manifests) -> Self {
        let (modules, (defined, imported, members, fields, known)) =
            (Modules::new(files, manifests), Default::default());
        let mut own = Self { files, facts, symbols, modules, defined, imported, members, fields, known, depth: 0 };
        for (file, facts) in facts.iter().enumerate() {
            for import in &facts.imports {
                let name = own.declared_name(file, import).unwrap_or(&import.name);
                own.imported.entry((file, name)).or_default().push(import);
            }
        }
        let named = || symbols.iter().enumerate().filter(|(_, symbol)| !matches!(symbol.kind, Kind::File | Kind::Test));
        for (id, symbol) in named().filter(|(_, symbol)| symbol.owner.is_none()) {
            own.defined.entry((own.modules.of(symbol.file), &symbol.name)).or_default().push(id);
        }
        for (id, symbol) in named() {
            for owner in symbol.owner.iter().flat_map(|owner| own.in_scope(symbol.file, owner)).collect::<Vec<_>>() {
                if let Target::Symbol(owner) = owner {
                    own.members.entry((owner, &symbol.name)).or_default().push(id);
                }
            }
        }
        for (file, facts) in facts.iter().enumerate() {
            for [owner, name, declared] in &facts.fields {
                for owner in own.in_scope(file, owner).into_iter().filter_map(Target::symbol) {
                    own.fields.insert((owner, name), (file, declared));
                }
            }
        }
        own
    }

    /// What a Go package calls itself, unless the import renames it.
    fn declared_name(&self, file: Id, import: &Import) -> Option<&'a str> {
        let (from, facts) = (&self.files[file], self.facts);
        (from.language == Language::Go && import.module.split('/').any(|part| part == import.name)).then_some(())?;
        let files = self.modules.files(self.modules.named(from, &import.module)?).iter();
        let mut names = files.filter_map(|file| facts[*file].go_package.as_deref());
        names.find(|name| *name != "main" && !name.ends_with("_test"))
    }

    /// The symbols that a mention means, or `None` if only its name can tell.
    fn meaning(&mut self, file: Id, Mention(path, _, _, form): &'a Mention) -> Option<Vec<Id>> {
        let language = self.files[file].language;
        let targets = self.follow(file, path);
        if targets.is_empty() || *form == Form::Member && targets == [Target::Outside] {
            let may_be_ours = match (form, path.split_once('.')) {
                (Form::Member, _) => true,
                // A macro is in scope without an import, and so is everything for a script in a page.
                (Form::Call, None) => {
                    language == Language::Rust
                        || language == Language::JavaScript && self.facts[file].imports.is_empty()
                }
                (Form::Name, None) => false,
                (_, Some((head, _))) => {
                    (*form == Form::Call || language.is_dynamic())
                        && (!self.in_scope(file, head).is_empty()
                            || language.is_dynamic() && head.starts_with(char::is_lowercase))
                }
            };
            return (!may_be_ours).then(Vec::new);
        }
        let mut ids = Vec::new();
        for target in targets {
            match target {
                Target::Symbol(id) if self.symbols[id].kind != Kind::Module => ids.push(id),
                Target::Module(module) if language.family() == Language::JavaScript => {
                    ids.extend(self.in_module(module, DEFAULT).into_iter().filter_map(Target::symbol));
                }
                _ => {}
            }
        }
        Some(ids)
    }

    /// The symbols that an import names, and the files that it takes them from.
    fn brought_in(&mut self, file: Id, import: &'a Import) -> Vec<Id> {
        let mut targets = self.of_import(file, import);
        if !import.module.is_empty() {
            targets.extend(self.modules.named(&self.files[file], &import.module).map(Target::Module));
        }
        let ids = targets.into_iter().flat_map(|target| match target {
            // Importing a Go package says nothing of which of its files are used.
            Target::Module(module) if self.files[file].language != Language::Go => self.modules.files(module).to_vec(),
            target => Vec::from_iter(target.symbol()),
        });
        ids.filter(|id| self.symbols[*id].file != file).collect()
    }

    fn follow(&mut self, file: Id, path: &'a str) -> Vec<Target> {
        let (head, rest) = path.split_once('.').unwrap_or((path, ""));
        let start = if head.is_empty() { Vec::new() } else { self.in_scope(file, head) };
        self.descend(start, rest)
    }

    fn descend(&mut self, mut targets: Vec<Target>, path: &'a str) -> Vec<Target> {
        let mut names = path.split('.').filter(|name| !name.is_empty()).peekable();
        while let Some(name) = names.next() {
            let goes_on = names.peek().is_some();
            let step = |target| {
                goes_on.then(|| self.type_of_field(target, name)).flatten().unwrap_or_else(|| self.step(target, name))
            };
            targets = tidy(targets.into_iter().flat_map(step).collect());
        }
        targets
    }

    fn type_of_field(&mut self, owner: Target, name: &'a str) -> Option<Vec<Target>> {
        let (file, declared) = *self.fields.get(&(owner.symbol()?, name))?;
        let mut names = declared.split('.');
        let start = self.in_scope(file, names.next()?);
        Some(
            names.fold(start, |targets, name| targets.into_iter().flat_map(|target| self.step(target, name)).collect()),
        )
    }

    fn step(&mut self, from: Target, name: &'a str) -> Vec<Target> {
        match from {
            Target::Outside => vec![from],
            Target::Symbol(id) if self.symbols[id].kind == Kind::Module => {
                self.in_module(self.modules.of(self.symbols[id].file), name)
            }
            Target::Symbol(id) => {
                self.members.get(&(id, name)).into_iter().flatten().map(|id| Target::Symbol(*id)).collect()
            }
            Target::Module(module) => match self.in_module(module, name) {
                found if found.is_empty() => {
                    let values = self.in_module(module, DEFAULT).into_iter().filter_map(Target::symbol);
                    let values: Vec<Id> = values.filter(|id| self.symbols[*id].kind != Kind::Module).collect();
                    values.into_iter().flat_map(|id| self.step(Target::Symbol(id), name)).collect()
                }
                found => found,
            },
        }
    }

    /// What a name means where a file writes it bare.
    fn in_scope(&mut self, file: Id, name: &'a str) -> Vec<Target> {
        let (own, module) = (&self.files[file], self.modules.of(file));
        // The files of a Go package share their definitions, and not their imports.
        let mut found = match self.imported.contains_key(&(file, name)) && own.language == Language::Go {
            true => self.through_imports(file, name),
            false => self.in_module(module, name),
        };
        if found.is_empty() && own.language == Language::Rust {
            found.extend(self.modules.rust_root(self.files, file, name).map(Target::Module));
        } else if found.is_empty() && own.language == Language::Python && own.is_test {
            let shared = self.modules.fixtures(own).into_iter().find_map(|module| self.defined.get(&(module, name)));
            found.extend(shared.into_iter().flatten().map(|id| Target::Symbol(*id)));
        }
        found
    }

    /// What a module has under a name: its own, else what it imports.
    fn in_module(&mut self, module: Module, name: &'a str) -> Vec<Target> {
        if let Some(known) = self.known.get(&(module, name)) {
            return known.clone();
        }
        let defined = self.defined.get(&(module, name)).into_iter().flatten().map(|id| Target::Symbol(*id));
        let mut found: Vec<Target> = defined.chain(self.modules.inside(module, name).map(Target::Module)).collect();
        if self.depth == MAX_DEPTH {
            return found;
        }
        // Imports can go round in a circle, which then ends at what is known so far.
        self.known.insert((module, name), found.clone());
        self.depth += 1;
        let files = self.modules.files(module).iter().copied();
        let files: Vec<Id> = files.filter(|file| self.files[*file].language != Language::Go).collect();
        files.iter().for_each(|file| found.extend(self.through_imports(*file, name)));
        if found.is_empty() && !matches!(name, DEFAULT | "crate") {
            for source in files.iter().flat_map(|file| self.through_imports(*file, EVERYTHING)).collect::<Vec<_>>() {
                found.extend((source != Target::Outside).then(|| self.step(source, name)).into_iter().flatten());
            }
        }
        self.depth -= 1;
        let found = tidy(found);
        self.known.insert((module, name), found.clone());
        found
    }

    fn through_imports(&mut self, file: Id, name: &'a str) -> Vec<Target> {
        let imports = self.imported.get(&(file, name)).cloned().unwrap_or_default();
        imports.into_iter().flat_map(|import| self.of_import(file, import)).collect()
    }

    fn of_import(&mut self, file: Id, import: &'a Import) -> Vec<Target> {
        if !import.module.is_empty() {
            let module = self.modules.named(&self.files[file], &import.module);
            return self.descend(vec![module.map_or(Target::Outside, Target::Module)], &import.path);
        }
        match import.path.split_once('.') {
            Some((head, _)) if self.in_scope(file, head).is_empty() => vec![Target::Outside],
            _ => self.follow(file, &import.path),
        }
    }

    /// Adds the calls that no line spells out: of a constructor, and of what implements or overrides a method.
    fn add_dispatch(&self, uses: &mut [Vec<Use>]) {
        let mut namesakes: HashMap<(Language, &str), Vec<(Id, Id)>> = HashMap::new();
        for (&(owner, name), ids) in &self.members {
            let key = (self.files[self.symbols[owner].file].language.family(), name);
            let methods = ids.iter().filter(|id| self.symbols[**id].kind == Kind::Method);
            namesakes.entry(key).or_default().extend(methods.map(|id| (owner, *id)));
        }
        let mut implied = Vec::new();
        for ((language, name), methods) in namesakes {
            for &(owner, method) in &methods {
                if CONSTRUCTORS.contains(&name) {
                    implied.push((method, Use(owner, self.symbols[owner].line, Link::Traced)));
                    continue;
                }
                let is_interface = |id: Id| self.symbols[id].kind == Kind::Interface;
                // A class's bases are what it mentions on its first line.
                let heirs = uses[owner]
                    .iter()
                    .filter(|Use(user, line, _)| language.is_dynamic() && self.symbols[*user].line == *line);
                let owners: Vec<Id> = match is_interface(owner) {
                    true => methods.iter().map(|(other, _)| *other).filter(|other| !is_interface(*other)).collect(),
                    false => heirs.map(|Use(heir, ..)| *heir).collect(),
                };
                let overriding = owners.iter().filter_map(|other| self.members.get(&(*other, name))).flatten();
                implied.extend(overriding.map(|id| (*id, Use(method, self.symbols[method].line, Link::Name))));
            }
        }
        implied.into_iter().for_each(|(id, implied)| uses[id].push(implied));
    }
}

impl Target {
    fn symbol(self) -> Option<Id> {
        if let Self::Symbol(id) = self { Some(id) } else { None }
    }
}

fn tidy(mut targets: Vec<Target>) -> Vec<Target> {
    targets.sort_unstable();
    targets.dedup();
    targets
}
