//! Copying the objects that a run may see.
//!
//! A repository's own store also holds stashes, staged files, other branches and other runs' work, so no sandbox
//! shows it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::{Repository, succeed, text_of};
use crate::error::{OnPath, Result};
use crate::files;

/// How many commits are copied, which keeps the cost near that of the checkout.
const HISTORY: usize = 50;

/// The copy is made anew after a crash, and lives no longer than its run.
const SETTINGS: [(&str, &str); 4] = [
    ("core.fsync", "none"),
    ("core.useReplaceRefs", "false"),
    ("pack.compression", "1"),
    ("pack.writeReverseIndex", "false"),
];

pub(super) struct Packs<'a> {
    pub repository: &'a Repository,
    /// The git directory that gets them.
    pub metadata: PathBuf,
    /// An object store that borrows from the repository's. Git writes there first, and can rename only within a disk.
    pub staging: PathBuf,
}

impl Packs<'_> {
    /// Leaves exactly the objects of `head`, of its latest ancestors and of `tree`.
    pub fn fill(&self, head: &str, tree: &str) -> Result<()> {
        let (history, folder) = (format!("history-{head}"), self.folder());
        files::private_folder(&folder)?;
        let mut has_history = false;
        for entry in fs::read_dir(&folder).on_path("read", &folder)? {
            let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
            if name.to_string_lossy().starts_with(&history) {
                // Git puts the index in place last.
                has_history |= path.extension().is_some_and(|extension| extension == "idx");
            } else {
                fs::remove_file(&path).on_path("remove", &path)?;
            }
        }
        if !has_history {
            let source = self.repository.common_dir.join("objects");
            files::private_folder(&self.staging.join("info"))?;
            write(&self.staging.join("info/alternates"), &[source.as_os_str().as_encoded_bytes(), b"\n"].concat())?;
            // A partial clone may lack the trees of earlier commits.
            self.pack_history(&history, head, HISTORY).or_else(|_| self.pack_history(&history, head, 1))?;
        }
        self.pack("work", &format!("{tree}\n^{head}^{{tree}}\n"))
    }

    fn pack_history(&self, name: &str, head: &str, most: usize) -> Result<()> {
        let mut command = self.repository.command(&self.repository.root, &SETTINGS)?;
        command.args(["rev-list", "--parents", &format!("--max-count={most}"), head, "--"]);
        let listing = text_of(succeed(&mut command, b"")?);
        let commits: Vec<(&str, &str)> =
            listing.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        let copied: BTreeSet<&str> = commits.iter().map(|(commit, _)| *commit).collect();
        let cut_already = fs::read_to_string(self.repository.common_dir.join("shallow")).unwrap_or_default();
        let is_edge = |(commit, parents): &&(&str, &str)| {
            cut_already.contains(commit) || parents.split_whitespace().any(|parent| !copied.contains(parent))
        };
        let edge: Vec<String> = commits.iter().filter(is_edge).map(|(commit, _)| format!("{commit}\n")).collect();
        let shallow = self.metadata.join("shallow");
        if !edge.is_empty() || shallow.exists() {
            write(&shallow, edge.concat().as_bytes())?;
        }
        let limits: String = edge.iter().map(|commit| format!("--shallow {commit}")).collect();
        self.pack(name, &format!("{limits}{head}\n"))
    }

    fn pack(&self, name: &str, revisions: &str) -> Result<()> {
        let mut command = self.repository.command(&self.repository.root, &SETTINGS)?;
        command.env("GIT_OBJECT_DIRECTORY", &self.staging).args(["pack-objects", "--quiet", "--revs", "--non-empty"]);
        // Or glibc hands zlib's buffers back after each loose object, which doubles the time.
        command.env("MALLOC_TRIM_THRESHOLD_", "16777216");
        // With no window, it copies the deltas that there are and looks for no others.
        command.args(["--window=0", "--delta-base-offset", "--no-use-bitmap-index", "--missing=allow-any"]);
        succeed(command.arg(self.folder().join(name)), revisions.as_bytes()).map(drop)
    }

    fn folder(&self) -> PathBuf {
        self.metadata.join("objects/pack")
    }
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    fs::write(path, content).on_path("write", path)
}
