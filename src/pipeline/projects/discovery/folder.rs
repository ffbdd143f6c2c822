//! A commit's files, seen from one of its folders.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::process::git::{Entry, Repository};

pub struct Files<'a> {
    repository: &'a Repository,
    entries: BTreeMap<String, Entry>,
}

impl<'a> Files<'a> {
    pub fn at(repository: &'a Repository, commit: &str) -> Result<Self> {
        let entries = repository.entries(commit)?.into_iter().map(|entry| (entry.path.clone(), entry)).collect();
        Ok(Self { repository, entries })
    }

    pub fn root(&self) -> Folder<'_> {
        Folder { files: self, prefix: String::new() }
    }

    /// The folder that the repository was opened at.
    pub fn project(&self) -> Folder<'_> {
        Folder { files: self, prefix: self.repository.prefix().to_string_lossy().into_owned() }
    }
}

pub struct Folder<'a> {
    files: &'a Files<'a>,
    /// Empty, or ends in a slash.
    prefix: String,
}

impl<'a> Folder<'a> {
    pub fn child(&self, name: &str) -> Self {
        Self { files: self.files, prefix: format!("{}{name}/", self.prefix) }
    }

    pub fn is_root(&self) -> bool {
        self.prefix.is_empty()
    }

    /// The files in it and below it, by their paths from here.
    pub fn paths(&self) -> impl Iterator<Item = &'a str> {
        self.files.entries.range(self.prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&self.prefix))
    }

    /// The files in it.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.paths().filter(|path| !path.contains('/'))
    }

    pub fn folders(&self) -> BTreeSet<&'a str> {
        self.paths().filter_map(|path| Some(path.split_once('/')?.0)).collect()
    }

    pub fn submodules(&self) -> impl Iterator<Item = &'a str> {
        self.paths().filter(|path| self.entry(path).is_some_and(|entry| entry.is_submodule))
    }

    pub fn has(&self, path: &str) -> bool {
        self.entry(path).is_some()
    }

    pub fn has_folder(&self, name: &str) -> bool {
        self.child(name).paths().next().is_some()
    }

    /// Whether a file's name starts so, as with `vite.config.` and any ending.
    pub fn has_like(&self, start: &str) -> bool {
        self.names().any(|name| name.starts_with(start))
    }

    /// Empty for a file that is missing.
    pub fn text(&self, path: &str) -> String {
        let bytes = self.entry(path).and_then(|entry| self.files.repository.content(entry).ok());
        encoding_rs::UTF_8.decode(&bytes.unwrap_or_default()).0.into_owned()
    }

    fn entry(&self, path: &str) -> Option<&'a Entry> {
        self.files.entries.get(&format!("{}{path}", self.prefix))
    }
}
