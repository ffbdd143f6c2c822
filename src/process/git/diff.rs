//! Describing what differs between two commits or trees.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Repository;
use crate::error::Result;

const DIFF: [&str; 5] = ["diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--no-renames"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: String,
    /// Lines, of which a binary file has none.
    pub added: usize,
    pub removed: usize,
    /// It is now a symbolic link.
    pub link: bool,
    /// A filter, such as that of Git LFS or git-crypt, would normally convert it.
    pub filtered: bool,
}

impl Repository {
    fn diff(&self, options: &[&str], from: &str, to: &str) -> Result<Vec<u8>> {
        self.bytes(&[&DIFF, options, &[from, to]].concat())
    }

    pub fn patch(&self, from: &str, to: &str) -> Result<Vec<u8>> {
        self.diff(&["--patch"], from, to)
    }

    pub fn changes(&self, from: &str, to: &str) -> Result<Vec<FileChange>> {
        // Two fields for each file, its modes and its path, and after them all, one with its counts.
        let fields = super::names(&self.diff(&["--raw", "--numstat", "-z"], from, to)?);
        let (raw, counts) = fields.split_at(fields.len() / 3 * 2);
        let raw: &[[String; 2]] = raw.as_chunks().0;
        let filtered = self.filtered(raw.iter().map(|[_, path]| path))?;
        let change = |([modes, path], counts): (&[String; 2], &String)| {
            let mut counts = counts.split('\t').map(|count| count.parse().unwrap_or(0));
            let (added, removed) = (counts.next().unwrap_or(0), counts.next().unwrap_or(0));
            let link = modes.split(' ').nth(1) == Some("120000");
            FileChange { path: path.clone(), added, removed, link, filtered: filtered.contains(path) }
        };
        Ok(raw.iter().zip(counts).map(change).collect())
    }

    fn filtered<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Result<BTreeSet<String>> {
        let paths: String = paths.map(|path| format!("{path}\0")).collect();
        let mut command = self.command(&self.root, &[])?;
        let answers =
            super::names(&super::succeed(command.args(["check-attr", "-z", "--stdin", "filter"]), paths.as_bytes())?);
        let set =
            answers.as_chunks().0.iter().filter(|[_, _, filter]| !matches!(filter.as_str(), "unspecified" | "unset"));
        Ok(set.map(|[path, ..]| path.clone()).collect())
    }

    /// Equal for two diffs that add and remove the same lines in the same files, wherever those lines have moved.
    pub fn fingerprint(&self, from: &str, to: &str) -> Result<String> {
        let patch = self.diff(&["--unified=0", "--binary"], from, to)?;
        let mut hash = Sha256::new();
        let lines = patch.split_inclusive(|byte| *byte == b'\n');
        lines
            .filter(|line| !line.starts_with(b"@@ ") && !line.starts_with(b"index "))
            .for_each(|line| hash.update(line));
        Ok(hex::encode(hash.finalize()))
    }
}
