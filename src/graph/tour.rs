//! What a newcomer should see of a repository first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::users::Users;
use super::{Graph, Id, Kind, Link, Use};
use crate::codebase::{folder_of, name_of};
use crate::model::text::for_markdown;
use crate::model::words;

const ROWS: usize = 12;
const PARTS: usize = 40;
/// A file that this many others use should have a test.
const CENTRAL: usize = 3;

/// A file that many others use, and that no test reaches.
#[derive(Debug)]
pub struct Untested {
    pub path: String,
    pub users: usize,
}

/// For each of the product's files, the product's other files that use it.
type Dependents = BTreeMap<Id, BTreeSet<Id>>;

impl Graph {
    /// The tour, in Markdown, from below its title.
    pub fn tour(&self) -> String {
        let users = Users::new(self);
        let dependents = self.dependents(&users);
        let untested = self.untested_among(&users, &dependents);
        let untested = untested
            .iter()
            .take(ROWS)
            .map(|own| format!("- {}, used by {}", code(&own.path), words::count(own.users, "file")));
        let sections = [
            ("Size", self.sizes()),
            ("Where it starts", self.entry_points()),
            ("Its parts", self.parts(&dependents)),
            ("What to read first", self.central(&dependents)),
            ("Tests", self.tests()),
            ("Much used, and called by no test", untested.collect()),
        ];
        let filled = sections.into_iter().filter(|(_, lines): &(_, Vec<String>)| !lines.is_empty());
        filled.map(|(heading, lines)| format!("## {heading}\n\n{}\n", lines.join("\n"))).collect::<Vec<_>>().join("\n")
    }

    /// The most used first. There are none where the repository has no tests at all.
    pub fn untested(&self) -> Vec<Untested> {
        let users = Users::new(self);
        self.untested_among(&users, &self.dependents(&users))
    }

    fn product(&self) -> impl Iterator<Item = Id> {
        (0..self.files.len()).filter(|file| self.files[*file].is_product)
    }

    fn dependents(&self, users: &Users<'_>) -> Dependents {
        let within =
            |file: Id| users.of_file[file].iter().copied().filter(|user| self.files[*user].is_product).collect();
        let all = self.product().map(|file| (file, within(file)));
        all.filter(|(_, users): &(Id, BTreeSet<Id>)| !users.is_empty()).collect()
    }

    fn untested_among(&self, users: &Users<'_>, dependents: &Dependents) -> Vec<Untested> {
        let (mut used_by, mut first_alike) = (vec![Vec::<Id>::new(); self.symbols.len()], HashMap::new());
        for id in 0..self.symbols.len() {
            let guesses = match users.likeness(id, false).map(|likeness| *first_alike.entry(likeness).or_insert(id)) {
                Some(first) if first == id => users.by_name(id, false),
                // A guess that reaches the first of its like reaches this one too.
                first => {
                    first.into_iter().for_each(|first| used_by[first].push(id));
                    Vec::new()
                }
            };
            let uses = self.uses[id].iter().copied().chain(guesses).filter(|own| users.passes_on(id, *own));
            uses.for_each(|Use(user, ..)| used_by[user].push(id));
        }
        let is_test = |id: &Id| self.symbols[*id].kind == Kind::Test || self.file_of(*id).is_test;
        let mut open: Vec<Id> = (0..self.symbols.len()).filter(is_test).collect();
        let mut reached: BTreeSet<Id> = open.iter().copied().collect();
        while let Some(id) = open.pop() {
            open.extend(used_by[id].iter().filter(|used| reached.insert(**used)));
        }
        let tested: BTreeSet<Id> = reached.iter().map(|id| self.symbols[*id].file).collect();
        let runs = |symbol: &&super::Symbol| matches!(symbol.kind, Kind::Function | Kind::Method);
        let with_code: BTreeSet<Id> = self.symbols.iter().filter(runs).map(|symbol| symbol.file).collect();
        let bare = dependents.iter().filter(|(file, users)| {
            users.len() >= CENTRAL && !tested.is_empty() && !tested.contains(file) && with_code.contains(file)
        });
        let mut untested: Vec<_> =
            bare.map(|(file, users)| Untested { path: self.files[*file].path.clone(), users: users.len() }).collect();
        untested.sort_by_key(|own| Reverse(own.users));
        untested
    }

    fn sizes(&self) -> Vec<String> {
        let mut sizes: BTreeMap<_, (usize, usize)> = BTreeMap::new();
        for file in self.product().map(|file| &self.files[file]) {
            let (files, lines) = sizes.entry(file.language).or_default();
            (*files, *lines) = (*files + 1, *lines + file.lines);
        }
        let line = |(language, (files, lines))| {
            format!("- {language}: {}, {}", words::count(files, "file"), words::count(lines, "line"))
        };
        sizes.into_iter().map(line).collect()
    }

    fn entry_points(&self) -> Vec<String> {
        let is_main =
            |symbol: &&super::Symbol| symbol.owner.is_none() && matches!(symbol.name.as_str(), "main" | "__main__");
        let mains: BTreeSet<Id> = self.symbols.iter().filter(is_main).map(|symbol| symbol.file).collect();
        let depth = |file: &Id| self.files[*file].path.matches('/').count();
        let stem = |file: &Id| name_of(&self.files[*file].path).split('.').next().unwrap_or_default();
        let is_front = |file: &Id| {
            matches!(stem(file), "lib" | "index" | "__init__" | "main" | "__main__" | "app" | "server" | "cli")
        };
        let top = self.product().filter(is_front).map(|file| depth(&file)).min();
        let starts = self
            .product()
            .filter(|file| mains.contains(file) && stem(file) != "build" || is_front(file) && Some(depth(file)) == top);
        let mut starts: Vec<Id> = starts.collect();
        starts.sort_by_key(depth);
        starts.iter().take(ROWS).map(|file| format!("- {}", self.described(*file))).collect()
    }

    fn described(&self, file: Id) -> String {
        let super::File { path, about, .. } = &self.files[file];
        if about.is_empty() { code(path) } else { format!("{}: {}", code(path), for_markdown(about)) }
    }

    /// The folders, down to the first level that really divides the code.
    fn parts(&self, dependents: &Dependents) -> Vec<String> {
        let part_at = |file: Id, level: usize| {
            let folder = folder_of(&self.files[file].path);
            folder.match_indices('/').nth(level).map_or(folder, |(end, _)| &folder[..end])
        };
        let grouped = |level: usize| {
            let mut parts: BTreeMap<&str, Vec<Id>> = BTreeMap::new();
            self.product().for_each(|file| parts.entry(part_at(file, level)).or_default().push(file));
            parts
        };
        let divides = |level: &usize| grouped(*level).values().all(|files| files.len() * 2 <= self.product().count());
        let level = (0..3).find(divides).unwrap_or(3);
        let mut parts = Vec::from_iter(grouped(level));
        let lines = |files: &[Id]| files.iter().map(|file| self.files[*file].lines).sum::<usize>();
        parts.sort_by_key(|(_, files)| Reverse(lines(files)));
        let mut leans: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
        for (used, user) in dependents.iter().flat_map(|(used, users)| users.iter().map(move |user| (*used, *user))) {
            *leans.entry(part_at(user, level)).or_default().entry(part_at(used, level)).or_default() += 1;
        }
        let folder = |part: &str| code(if part.is_empty() { "." } else { part });
        let mut rows = vec!["| Folder | Files | Lines | Uses most | About |\n|---|---|---|---|---|".to_owned()];
        for (part, files) in parts.iter().take(PARTS) {
            let mut used =
                Vec::from_iter(leans.remove(part).unwrap_or_default().into_iter().filter(|(other, _)| other != part));
            used.sort_by_key(|(_, count)| Reverse(*count));
            let used: Vec<String> = used.iter().take(3).map(|(other, _)| folder(other)).collect();
            let speaks = |file: &&super::File| {
                folder_of(&file.path) == *part
                    && matches!(name_of(&file.path), "mod.rs" | "lib.rs" | "__init__.py" | "doc.go")
            };
            let about = files.iter().map(|file| &self.files[*file]).find(speaks).map_or("", |file| &file.about);
            rows.push(format!(
                "| {} | {} | {} | {} | {} |",
                folder(part),
                files.len(),
                lines(files),
                used.join(", "),
                for_markdown(about)
            ));
        }
        rows.extend((parts.len() > PARTS).then(|| format!("\nAnd {} smaller ones.", parts.len() - PARTS)));
        rows
    }

    fn central(&self, dependents: &Dependents) -> Vec<String> {
        let mut central = Vec::from_iter(dependents);
        central.sort_by_key(|(_, users)| Reverse(users.len()));
        let entry = |(number, (file, users)): (usize, &(&Id, &BTreeSet<Id>))| {
            let from_outside = |id: &Id| {
                self.uses[*id]
                    .iter()
                    .filter(|Use(user, _, link)| *link == Link::Traced && self.symbols[*user].file != **file)
                    .count()
            };
            let own = (self.files.len()..self.symbols.len())
                .filter(|id| self.symbols[*id].file == **file && from_outside(id) > 0);
            let mut own: Vec<Id> = own.collect();
            own.sort_by_key(|id| Reverse(from_outside(id)));
            let mut names: Vec<String> = own.iter().take(4).map(|id| code(&self.title(*id))).collect();
            names.dedup();
            let names = if names.is_empty() { String::new() } else { format!(", mostly for {}", names.join(", ")) };
            format!(
                "{}. {}\n   Used by {}{names}.",
                number + 1,
                self.described(**file),
                words::count(users.len(), "file")
            )
        };
        central.iter().take(ROWS).enumerate().map(entry).collect()
    }

    fn tests(&self) -> Vec<String> {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for symbol in self.symbols.iter().filter(|symbol| symbol.kind == Kind::Test) {
            *counts
                .entry(folder_of(&self.files[symbol.file].path).split('/').next().unwrap_or_default())
                .or_default() += 1;
        }
        let line = |(folder, count): (&str, usize)| {
            format!("- {} under {}", words::count(count, "test"), code(if folder.is_empty() { "." } else { folder }))
        };
        if counts.is_empty() {
            vec!["There are none.".into()]
        } else {
            counts.into_iter().take(ROWS).map(line).collect()
        }
    }
}

/// A path or a name as Markdown code, which it cannot break out of.
fn code(text: &str) -> String {
    format!("`{}`", text.replace(|c: char| c.is_control() || matches!(c, '`' | '|'), "?"))
}
