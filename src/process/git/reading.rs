//! Reading a commit's files and history without a checkout.

use std::path::Path;

use super::{Repository, names};
use crate::error::Result;

/// A file of a commit.
#[derive(Clone, Debug)]
pub struct Entry {
    /// From the top of the repository.
    pub path: String,
    /// The name of its content.
    pub id: String,
    pub is_submodule: bool,
}

impl Repository {
    /// The way from the top of the checkout to the folder that was opened.
    pub fn prefix(&self) -> &Path {
        &self.subfolder
    }

    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>> {
        let entry = |line: String| {
            let (about, path) = line.split_once('\t')?;
            let id = about.rsplit(' ').next()?.into();
            Some(Entry { path: path.into(), id, is_submodule: about.starts_with("160000") })
        };
        Ok(names(&self.bytes(&["ls-tree", "-r", "-z", "--full-tree", commit])?).into_iter().filter_map(entry).collect())
    }

    pub fn content(&self, entry: &Entry) -> Result<Vec<u8>> {
        self.bytes(&["cat-file", "blob", &entry.id])
    }

    /// Those of a commit and its ancestors, or of a range such as `a..b`. Newest first, and without merges.
    pub fn subjects(&self, commits: &str, limit: usize) -> Result<Vec<String>> {
        let limit = format!("--max-count={limit}");
        let listing =
            self.text(&["rev-list", "--no-merges", "--no-commit-header", "--format=%s", &limit, commits, "--"])?;
        Ok(listing.lines().map(Into::into).collect())
    }

    /// The files under the opened folder that differ from the last commit or are new.
    pub fn edited_files(&self) -> Result<Vec<String>> {
        let folder = format!(":(literal)./{}", self.subfolder.display());
        let listing = names(&self.bytes(&["status", "--porcelain", "--no-renames", "-z", "--", &folder])?);
        Ok(listing.iter().filter_map(|line| line.get(3..)).map(Into::into).collect())
    }
}
