//! Reading and moving branches without touching anyone's uncommitted work.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Repository, complaint, failure, fields, names, path_of, text_of};
use crate::error::Result;

pub enum Combined {
    Tree(String),
    /// The tree has git's markers in these files.
    Conflict(String, Vec<String>),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Advance {
    Done,
    /// The branch is no longer where it was expected.
    Moved,
    /// The user's own versions of these files are in the way.
    Uncommitted(Vec<String>),
    /// For this reason, in git's words.
    Refused(String),
}

fn full_name(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

impl Repository {
    /// The branch that is checked out, if one is.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = text_of(self.attempt(&["symbolic-ref", "--quiet", "HEAD"])?.stdout);
        Ok(name.strip_prefix("refs/heads/").map(str::to_owned))
    }

    /// A branch's latest commit, if there is such a branch.
    pub fn tip(&self, branch: &str) -> Result<Option<String>> {
        let output = self.attempt(&["show-ref", "--verify", "--hash", &full_name(branch)])?;
        Ok(output.status.success().then(|| text_of(output.stdout)))
    }

    /// Whether `commit` is `tip` or comes before it.
    pub fn contains(&self, tip: &str, commit: &str) -> Result<bool> {
        let output = self.attempt(&["merge-base", "--is-ancestor", commit, tip])?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok(code == 0),
            _ => Err(failure(&output)),
        }
    }

    /// Applies to `ours` what `theirs` has changed since `base`, without a checkout.
    pub fn combine(&self, base: &str, ours: &str, theirs: &str) -> Result<Combined> {
        // History may have been rewritten since the base, and git before 2.40 cannot be told where to start.
        let ours = &self.commit(&self.tree_of(ours)?, &[base], "The base branch")?;
        let output =
            self.attempt(&["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs])?;
        match (output.status.code(), names(&output.stdout).split_first()) {
            (Some(0), Some((tree, _))) => Ok(Combined::Tree(tree.clone())),
            (Some(1), Some((tree, files))) => Ok(Combined::Conflict(tree.clone(), files.to_vec())),
            _ => Err(failure(&output)),
        }
    }

    /// Moves a branch on from one commit, or makes it, along with the checkout that has it. Repeating it is harmless.
    pub fn advance(&self, branch: &str, from: Option<&str>, to: &str) -> Result<Advance> {
        match self.tip(branch)?.as_deref() {
            Some(tip) if tip == to => return Ok(Advance::Done),
            tip if tip != from => return Ok(Advance::Moved),
            _ => {}
        }
        let output = match from.zip(self.checkout_of(branch)?) {
            Some((from, folder)) => {
                let checkout = Self::open(&folder)?;
                let in_the_way = checkout.uncommitted(from, to)?;
                if !in_the_way.is_empty() {
                    return Ok(Advance::Uncommitted(in_the_way));
                }
                checkout.attempt(&["merge", "--quiet", "--ff-only", "--no-overwrite-ignore", to])?
            }
            None if self.is_being_rebased(branch) => return Ok(Advance::Refused("a rebase of it is under way".into())),
            None => self.attempt(&["update-ref", "-m", "lodge", &full_name(branch), to, from.unwrap_or("")])?,
        };
        Ok(if output.status.success() { Advance::Done } else { Advance::Refused(complaint(&output)) })
    }

    /// Deletes a branch that is still at `commit` and that nobody has checked out. Says whether it did.
    pub fn delete_branch(&self, branch: &str, commit: &str) -> Result<bool> {
        Ok(self.checkout_of(branch)?.is_none()
            && self.attempt(&["update-ref", "-d", &full_name(branch), commit])?.status.success())
    }

    fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let listing = self.bytes(&["worktree", "list", "--porcelain", "-z"])?;
        let mut folder = None;
        for field in fields(&listing) {
            folder = field.strip_prefix(b"worktree ").map(path_of).or(folder);
            if field.strip_prefix(b"branch ") == Some(full_name(branch).as_bytes()) {
                // Git lists the metadata's folder for a checkout that keeps it elsewhere, as a submodule does.
                let folder = folder.map(|folder| if folder == self.git_dir { &self.root } else { folder });
                return Ok(folder.filter(|folder| folder.is_dir()).map(Into::into));
            }
        }
        Ok(None)
    }

    fn is_being_rebased(&self, branch: &str) -> bool {
        let linked = std::fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        let git_dirs = linked.map(|entry| entry.path()).chain([self.common_dir.clone()]);
        let mut notes =
            git_dirs.flat_map(|dir| ["rebase-merge", "rebase-apply"].map(|kind| dir.join(kind).join("head-name")));
        notes.any(|note| std::fs::read_to_string(note).is_ok_and(|name| name.trim() == full_name(branch)))
    }

    /// The files that going from one commit to another would change, and of which the user has a third version.
    ///
    /// Git refuses most of these by itself, but would bring back a file that the user has deleted.
    fn uncommitted(&self, from: &str, to: &str) -> Result<Vec<String>> {
        let differing = |commit: &str| -> Result<BTreeSet<String>> {
            let diff = ["diff", "--name-only", "--no-renames", "--no-ext-diff", "--no-textconv", "-z", commit, "--"];
            Ok(names(&self.bytes(&diff)?).into_iter().collect())
        };
        let (edited, not_arrived) = (differing(from)?, differing(to)?);
        let added = names(&self.bytes(&["diff-tree", "-r", "--name-only", "--diff-filter=A", "-z", from, to])?);
        let exists = |path: &String| self.root.join(path).symlink_metadata().is_ok_and(|file| !file.is_dir());
        let changed = self.changes(from, to)?.into_iter().map(|change| change.path);
        let own: BTreeSet<String> =
            changed.filter(|path| edited.contains(path)).chain(added.into_iter().filter(exists)).collect();
        Ok(own.intersection(&not_arrived).cloned().collect())
    }
}
