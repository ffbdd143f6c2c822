//! Finding the module that an import names, by each language's rules for files.

use std::collections::{BTreeSet, HashMap};

use super::facts::{Language, is_component};
use super::manifests::{Alias, Manifests, Package};
use super::{File, Id};
use crate::codebase::{folder_of, name_of};

/// A place in [`Modules::list`].
pub(super) type Module = usize;

/// A module goes by its path without an ending, or by its folder's where it stands for that. In Go it is the folder.
pub(super) struct Modules {
    list: Vec<(Language, String, Vec<Id>)>,
    by_path: HashMap<(Language, String), Module>,
    of_file: Vec<Module>,
    packages: Vec<Package>,
    aliases: Vec<Alias>,
    /// The folders that Python's top packages are in.
    python_roots: BTreeSet<String>,
}

impl Modules {
    pub fn new(files: &[File], Manifests { packages, aliases }: Manifests) -> Self {
        let (list, by_path, of_file, python_roots) = Default::default();
        let mut modules = Self { list, by_path, of_file, packages, aliases, python_roots };
        let inits: BTreeSet<&str> = files.iter().filter_map(|file| file.path.strip_suffix("/__init__.py")).collect();
        modules.python_roots = inits
            .iter()
            .map(|package| folder_of(package))
            .filter(|root| !inits.contains(root))
            .map(Into::into)
            .collect();
        modules.python_roots.extend([String::new(), "src".into()]);
        for (id, file) in files.iter().enumerate() {
            let module = modules.add(file.language.family(), module_path(file.language, &file.path));
            modules.list[module].2.push(id);
            modules.of_file.push(module);
            // A Python package needs no file of its own.
            if file.language == Language::Python {
                ancestors(&file.path).for_each(|folder| _ = modules.add(Language::Python, folder));
            }
        }
        modules
    }

    fn add(&mut self, language: Language, path: &str) -> Module {
        *self.by_path.entry((language, path.into())).or_insert_with(|| {
            self.list.push((language, path.into(), Vec::new()));
            self.list.len() - 1
        })
    }

    fn at(&self, language: Language, path: &str) -> Option<Module> {
        self.by_path.get(&(language, path.into())).copied()
    }

    pub fn of(&self, file: Id) -> Module {
        self.of_file[file]
    }

    pub fn files(&self, module: Module) -> &[Id] {
        &self.list[module].2
    }

    /// The module that a name means within another, for the languages whose modules nest.
    pub fn inside(&self, module: Module, name: &str) -> Option<Module> {
        let (language, path, _) = &self.list[module];
        match (language, name) {
            (Language::Rust, "self") => Some(module),
            (Language::Rust, "super") => self.at(*language, folder_of(path)),
            (Language::Rust | Language::Python, _) => self.at(*language, &join(path, name)),
            _ => None,
        }
    }

    /// What the first name of a Rust path means, where the file itself does not say.
    pub fn rust_root(&self, files: &[File], file: Id, name: &str) -> Option<Module> {
        let (path, is_root) = (&files[file].path, |id: &Id| matches!(name_of(&files[*id].path), "lib.rs" | "main.rs"));
        // Each file in these folders is a crate, whose modules lie beside it.
        let stands_alone = matches!(name_of(folder_of(path)), "tests" | "examples" | "benches" | "bin");
        if name == "crate" {
            let mut around = ancestors(path).filter_map(|folder| self.at(Language::Rust, folder));
            return around.find(|module| self.files(*module).iter().any(is_root)).or(Some(self.of(file)));
        }
        match self.packages.iter().find(|package| package.language == Language::Rust && package.name == name) {
            Some(package) => {
                self.at(Language::Rust, module_path(Language::Rust, &join(&package.folder, &package.main)))
            }
            None => self.at(Language::Rust, &join(folder_of(path), name)).filter(|_| stands_alone),
        }
    }

    /// The `conftest.py` files whose fixtures a test sees, the nearest first.
    pub fn fixtures(&self, test: &File) -> Vec<Module> {
        ancestors(&test.path).filter_map(|folder| self.at(Language::Python, &join(folder, "conftest"))).collect()
    }

    /// The module that a file means by what it wrote, unless that lies outside the repository.
    pub fn named(&self, from: &File, written: &str) -> Option<Module> {
        let (language, folder) = (from.language.family(), folder_of(&from.path));
        if language == Language::JavaScript
            && !written.starts_with('.')
            && let Some(module) = self.aliased(&from.path, written)
        {
            return Some(module);
        }
        let packages = self.packages.iter().filter(|package| package.language == language);
        let within = packages.filter_map(|package| {
            let rest = written.strip_prefix(&package.name).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((package, rest))
        });
        let own = within.min_by_key(|(_, rest)| rest.len());
        match (language, own) {
            (Language::Python, _) => {
                let names = written.trim_start_matches('.');
                let (dots, path) = (written.len() - names.len(), names.replace('.', "/"));
                if dots > 0 {
                    return self.at(language, &join(ancestors(&from.path).nth(dots - 1)?, &path));
                }
                let has_file = |module: &Module| !self.files(*module).is_empty();
                let is_package = |folder: &&str| self.at(language, folder).as_ref().is_some_and(has_file);
                let beside = ancestors(&from.path).filter(|folder| !is_package(folder));
                let roots = beside.chain(self.python_roots.iter().map(String::as_str));
                roots.filter_map(|root| self.at(language, &join(root, &path))).min_by_key(|module| !has_file(module))
            }
            (Language::JavaScript, _) if written.starts_with('.') => self.script(&join(folder, written)),
            (Language::JavaScript, Some((package, rest))) => self
                .script(&join(&package.folder, &format!("src{rest}")))
                .or_else(|| self.script(&join(&package.folder, rest))),
            // A bundler's alias such as `@/lib/db` counts from a folder above, or from its `src`.
            (Language::JavaScript, None) if written.contains('/') => {
                let path = written.trim_start_matches(['@', '~', '#', '$']);
                let bases = ancestors(&from.path).flat_map(|folder| [join(folder, "src"), folder.into()]);
                bases.into_iter().find_map(|base| self.script(&join(&base, path)))
            }
            (_, own) => own.and_then(|(package, rest)| self.at(language, &join(&package.folder, rest))),
        }
    }

    fn aliased(&self, from: &str, written: &str) -> Option<Module> {
        let mut nearest =
            ancestors(from).flat_map(|folder| self.aliases.iter().filter(move |own| own.folder == folder));
        nearest.find_map(|alias| self.script(&join(&alias.folder, &alias.expand(written)?)))
    }

    fn script(&self, path: &str) -> Option<Module> {
        let language = Language::JavaScript;
        let packaged = self.packages.iter().find(|package| package.language == language && package.folder == path);
        let at = |path: &str| {
            self.at(language, if Language::of(path).is_some() { module_path(language, path) } else { path })
        };
        let main = || at(&join(path, &packaged?.main));
        at(path).or_else(main).or_else(|| at(&join(path, "index")))
    }
}

fn module_path(language: Language, file: &str) -> &str {
    match (language, name_of(file)) {
        (Language::Go, _) | (_, "mod.rs" | "lib.rs" | "main.rs" | "__init__.py") => folder_of(file),
        _ if is_component(file) => file,
        _ => file.rsplit_once('.').map_or(file, |(stem, _)| stem.strip_suffix(".d").unwrap_or(stem)),
    }
}

/// The folders above a file, the nearest first, down to the empty root.
fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
