//! What a project says about how it is to be worked on.

use std::collections::BTreeMap;
use std::path::Path;

use encoding_rs::UTF_8;

use super::tools::Tree;
use crate::error::Result;
use crate::process::git::Repository;
use crate::process::sandbox::Place;

pub(super) const CONVENTIONS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONVENTIONS.md"];
const FOLDER: &str = ".lodge";
const LARGEST_FILE: usize = 1 << 20;

/// A project's `.lodge` folder and its conventions: their text, by their paths in the project.
#[derive(Clone, Debug, Default)]
pub struct ProjectFiles(BTreeMap<String, String>);

impl ProjectFiles {
    /// Give it the approved base, so that a branch cannot change the rules by which it is judged.
    pub fn at_commit(repository: &Repository, commit: &str) -> Result<Self> {
        Ok(Self::of(repository.files_at(commit, &[&[FOLDER][..], &CONVENTIONS].concat(), LARGEST_FILE)?))
    }

    /// For a folder that the user vouches for.
    pub fn in_folder(folder: &Path) -> Result<Self> {
        let tree = Tree::open(&Place::Folder(folder.to_owned()))?;
        let mut paths = tree.files(FOLDER, &mut || Ok(())).unwrap_or_default();
        paths.extend(CONVENTIONS.map(String::from));
        let files = paths.into_iter().filter_map(|path| tree.read(&path).ok().map(|bytes| (path, bytes)));
        Ok(Self::of(files.filter(|(_, bytes)| bytes.len() <= LARGEST_FILE)))
    }

    /// Without the files that can change a role or run a command.
    pub fn only_conventions(mut self) -> Self {
        self.0.retain(|path, _| CONVENTIONS.contains(&path.as_str()));
        self
    }

    fn of(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        // One stray byte must not cost a project its hooks or its conventions.
        Self(files.into_iter().map(|(path, bytes)| (path, UTF_8.decode(&bytes).0.into_owned())).collect())
    }

    pub fn get(&self, path: &str) -> Option<&str> {
        self.0.get(path).map(String::as_str)
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}
