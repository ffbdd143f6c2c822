//! A run's own working tree of a repository.
//!
//! It has its own index and is not listed by `git worktree`, so a crash leaves nothing to prune and the user is free
//! to check the run's branch out. Its `.git` leads to a stand-in for the metadata: a copy of the latest history,
//! and none of the repository's settings, hooks or other objects.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::packs::Packs;
use super::{Repository, fields, names, path_of, succeed, text_of};
use crate::error::{OnPath, Result};
use crate::files;
use crate::process::sandbox::metadata_inside;

/// Whatever the user's checkout does, this one has every file and trusts no cache.
const SETTINGS: [(&str, &str); 6] = [
    ("core.sparseCheckout", "false"),
    ("core.splitIndex", "false"),
    ("core.ignoreStat", "false"),
    ("core.trustctime", "true"),
    ("core.checkStat", "default"),
    ("index.sparse", "false"),
];

pub struct Worktree<'a> {
    repository: &'a Repository,
    folder: PathBuf,
}

impl<'a> Worktree<'a> {
    /// Makes `folder`, whatever was in it, a worktree that holds exactly `tree`, on `branch` at the commit `head`.
    pub fn prepare(repository: &'a Repository, folder: &Path, branch: &str, head: &str, tree: &str) -> Result<Self> {
        let worktree = Self { repository, folder: folder.to_owned() };
        let is_used = worktree.files().exists();
        files::private_folder(&worktree.files())?;
        worktree.write_metadata(branch, head)?;
        Packs { repository, metadata: worktree.metadata(), staging: folder.join("staging") }.fill(head, tree)?;
        defuse(&worktree.files())?;
        worktree.git(&["read-tree", "--reset", "-u", tree], b"")?;
        if is_used {
            worktree.git(&["clean", "-ffdxq"], b"")?;
            for folder in worktree.filled_submodules()?.iter().map(|name| worktree.files().join(name)) {
                remove_folder(&folder)?;
                files::private_folder(&folder)?;
            }
        }
        Ok(worktree)
    }

    /// The submodules in whose folders something has been put, which git neither stores nor cleans.
    pub fn filled_submodules(&self) -> Result<Vec<String>> {
        let (entries, root) = (self.git(&["ls-files", "--stage", "-z"], b"")?, self.files().canonicalize()?);
        let submodules = fields(&entries).filter(|entry| entry.starts_with(b"160000 "));
        let names = submodules.filter_map(|entry| path_of(entry.splitn(2, |byte| *byte == b'\t').nth(1)?).to_str());
        let is_filled = |name: &&str| {
            let folder = root.join(name);
            // Through a link, this would be someone else's folder.
            folder.canonicalize().is_ok_and(|real| real == folder)
                && !folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
        };
        Ok(names.filter(is_filled).map(Into::into).collect())
    }

    /// The user's checkout, and its metadata.
    pub fn origin(&self) -> [PathBuf; 2] {
        [self.repository.root.clone(), self.repository.common_dir.clone()]
    }

    pub(in crate::process) fn files(&self) -> PathBuf {
        self.folder.join("work")
    }

    pub(in crate::process) fn metadata(&self) -> PathBuf {
        self.folder.join("git")
    }

    /// A place for what programs write besides their work.
    pub(in crate::process) fn scratch(&self) -> PathBuf {
        self.folder.join("home")
    }

    /// Where in the tree the project is.
    pub(in crate::process) fn subfolder(&self) -> &Path {
        &self.repository.subfolder
    }

    /// Stores the files as they are, less what git ignores and what tools have cached, and gives the tree's name.
    pub fn snapshot(&self) -> Result<String> {
        let caches = defuse(&self.files())?;
        self.git(&["add", "--update"], b"")?;
        let untracked = self.git(&["ls-files", "--others", "--exclude-standard", "-z"], b"")?;
        let is_cached = |file: &[u8]| self.files().join(path_of(file)).ancestors().any(|path| caches.contains(path));
        let new: Vec<u8> =
            fields(&untracked).filter(|file| !is_cached(file)).flat_map(|file| [file, b"\0"].concat()).collect();
        if !new.is_empty() {
            self.git(&["update-index", "--add", "--replace", "-z", "--stdin"], &new)?;
        }
        self.git(&["write-tree"], b"").map(text_of)
    }

    /// Puts back the files of the tree that have been changed, and names them. New files stay.
    pub fn restore(&self) -> Result<Vec<String>> {
        defuse(&self.files())?;
        let changed = self.git(&["ls-files", "--modified", "-z"], b"")?;
        if !changed.is_empty() {
            self.git(&["checkout-index", "--force", "--index", "-z", "--stdin"], &changed)?;
        }
        Ok(names(&changed))
    }

    pub(super) fn git(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut command = self.repository.command(&self.files(), &SETTINGS)?;
        succeed(command.env("GIT_INDEX_FILE", self.metadata().join("index")).args(args), input)
    }

    fn write_metadata(&self, branch: &str, head: &str) -> Result<()> {
        let (inside, metadata) = (metadata_inside(self), self.metadata());
        let format = &self.repository.object_format;
        let contents = [
            (self.files().join(".git"), format!("gitdir: {}\n", inside.display())),
            (metadata.join("HEAD"), format!("ref: refs/heads/{branch}\n")),
            (metadata.join("refs/heads").join(branch), format!("{head}\n")),
            (
                metadata.join("config"),
                format!("[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = {format}\n"),
            ),
        ];
        for (path, content) in contents {
            path.parent().map_or(Ok(()), files::private_folder)?;
            fs::write(&path, content).on_path("write", &path)?;
        }
        Ok(())
    }
}

/// Makes what a program left safe for git to look at, and gives the folders in it that are tools' caches.
///
/// A nested repository would have git read its settings, and a pipe in place of a file would keep git waiting.
fn defuse(root: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut caches = BTreeSet::new();
    let mut nested = Vec::new();
    visit(root, |entry, kind| {
        let (path, name) = (entry.path(), entry.file_name());
        if name.eq_ignore_ascii_case(".git") && path != root.join(".git") {
            nested.push(path);
        } else if !(kind.is_dir() || kind.is_file() || kind.is_symlink()) {
            fs::remove_file(path)?;
        } else if name == "__pycache__" || name == "node_modules" {
            caches.insert(path);
        } else if name == "CACHEDIR.TAG" {
            caches.extend(path.parent().filter(|folder| *folder != root).map(Path::to_owned));
        }
        Ok(())
    })
    .on_path("tidy", root)?;
    for path in nested.iter().rev() {
        fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).on_path("remove", path)?;
    }
    Ok(caches)
}

/// Removes a folder if it is there, however a program has set the permissions in it.
pub fn remove_folder(folder: &Path) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    let unlock_first = |_| visit(folder, |_, _| Ok(())).and_then(|()| fs::remove_dir_all(folder));
    fs::remove_dir_all(folder).or_else(unlock_first).on_path("remove", folder)
}

/// Visits all that is under a folder, parents first. It follows no link, and opens each folder up before reading it.
fn visit(root: &Path, mut each: impl FnMut(&fs::DirEntry, fs::FileType) -> std::io::Result<()>) -> std::io::Result<()> {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        if folder.metadata()?.permissions().mode() & 0o700 != 0o700 {
            fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        }
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let kind = entry.file_type()?;
            each(&entry, kind)?;
            folders.extend(kind.is_dir().then(|| entry.path()));
        }
    }
    Ok(())
}
