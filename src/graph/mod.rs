//! The code graph: what a repository defines, and what uses it.

mod cache;
mod definitions;
mod facts;
pub mod impact;
mod imports;
mod locals;
mod manifests;
mod modules;
mod parse;
mod resolve;
pub mod tour;
mod users;
mod wording;

use std::collections::BTreeMap;

pub use cache::{Cache, Freshness};
pub use facts::{Kind, Language};
use serde::{Deserialize, Serialize};

/// A place in [`Graph::symbols`]. The first ones stand for the files, in the same order.
type Id = usize;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Graph {
    files: Vec<File>,
    symbols: Vec<Symbol>,
    /// For each symbol, its uses.
    uses: Vec<Vec<Use>>,
    /// The uses that could not be traced to a definition, by name and in the order of the files. A member's name has a dot before it.
    loose: BTreeMap<String, Vec<Use>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct File {
    path: String,
    language: Language,
    lines: usize,
    is_test: bool,
    is_product: bool,
    /// Parts of it did not parse.
    is_partial: bool,
    about: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct Symbol {
    file: Id,
    name: String,
    /// The type that it is a member of.
    owner: Option<String>,
    kind: Kind,
    line: usize,
}

/// The user, the line of the use, and how it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Use(Id, usize, Link);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Link {
    /// Followed through scopes, imports and declared types.
    Traced,
    Import,
    /// The name is the same, and nothing more is known.
    Name,
}

#[derive(Debug, Serialize)]
pub struct Size {
    pub files: usize,
    pub symbols: usize,
    pub references: usize,
    /// Files by language.
    pub languages: BTreeMap<Language, usize>,
    /// The files of which parts did not parse.
    pub partial: Vec<String>,
}

impl Graph {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn size(&self) -> Size {
        let mut languages = BTreeMap::new();
        self.files.iter().for_each(|file| *languages.entry(file.language).or_default() += 1);
        Size {
            files: self.files.len(),
            symbols: self.symbols.len() - self.files.len(),
            references: self.uses.iter().chain(self.loose.values()).map(Vec::len).sum(),
            languages,
            partial: self.files.iter().filter(|file| file.is_partial).map(|file| file.path.clone()).collect(),
        }
    }

    fn file_of(&self, id: Id) -> &File {
        &self.files[self.symbols[id].file]
    }

    /// Its name with its owner's, as its language writes them.
    fn title(&self, id: Id) -> String {
        let Symbol { name, owner, .. } = &self.symbols[id];
        let joint = if self.file_of(id).language == Language::Rust { "::" } else { "." };
        owner.as_ref().map_or_else(|| name.clone(), |owner| format!("{owner}{joint}{name}"))
    }
}
