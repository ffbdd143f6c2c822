//! Keeping what a set-up installed, and lending it to other worktrees.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Worktree, fields, path_of, remove_folder};
use crate::error::{OnPath, Result};
use crate::files;

/// What package managers leave in `HOME` that no check needs.
const LITTER: [&str; 7] =
    ["tmp", ".npm", ".cache/pip", ".cache/uv", ".cache/pypoetry", ".cache/go-build", ".cache/yarn"];
/// Folders in `HOME` whose loose files are settings, in which a set-up may have put a registry's token.
const SETTINGS: [&str; 2] = ["", ".cargo"];

impl Worktree<'_> {
    /// Has the next program's `HOME` outlast it.
    pub fn keep_next_home(&self) -> Result<()> {
        files::private_folder(&self.installed())
    }

    /// Moves to `shelf` what that program left in its `HOME`, the folders that it added, and the files
    /// that git ignores.
    pub fn shelve_installed(&self, shelf: &Path) -> Result<()> {
        let (home, root) = (self.installed().canonicalize()?, self.files().canonicalize()?);
        for folder in LITTER.iter().filter_map(|name| own(&home, Path::new(name))).filter(|path| path.is_dir()) {
            remove_folder(&folder)?;
        }
        for folder in SETTINGS.iter().filter_map(|name| own(&home, Path::new(name))).filter(|path| path.is_dir()) {
            for file in files::names_in(&folder)?.iter().map(|name| folder.join(name)).filter(|path| !path.is_dir()) {
                fs::remove_file(&file).on_path("remove", &file)?;
            }
        }
        files::private_folder(&shelf.join("files"))?;
        fs::rename(&home, shelf.join("home")).on_path("move", &home)?;

        self.restore()?;
        let untracked = self.git(&["ls-files", "--others", "--exclude-standard", "--directory", "-z"], b"")?;
        let added: Vec<&[u8]> = fields(&untracked).filter(|name| name.ends_with(b"/")).collect();
        for folder in added.iter().filter_map(|name| own(&root, path_of(name))) {
            // No run is to commit it. What is there by this name may be a link.
            let rules = folder.join(".gitignore");
            let _ = fs::remove_file(&rules);
            fs::write(&rules, "*\n").on_path("write", &rules)?;
        }
        let ignored = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory"];
        let (ignored, staged) =
            (self.git(&[&ignored[..], &["-z"]].concat(), b"")?, self.git(&["ls-files", "-sz"], b"")?);
        let submodules = fields(&staged).filter(|entry| entry.starts_with(b"160000 "));
        let submodules = submodules.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1));
        for name in added.into_iter().chain(fields(&ignored)).chain(submodules).map(path_of) {
            let Some(from) = own(&root, name) else { continue };
            let to = shelf.join("files").join(name.components().as_path());
            to.parent().map_or(Ok(()), files::private_folder)?;
            fs::rename(&from, to).on_path("move", &from)?;
        }
        Ok(())
    }

    /// Gives it a copy of the shelved files, since tools write among them, and sight of the shelved `HOME`.
    pub fn borrow_installed(&self, shelf: &Path) -> Result<()> {
        let link = self.installed();
        let _ = fs::remove_file(&link);
        symlink(shelf.join("home"), &link).on_path("create", &link)?;
        copy_missing(&shelf.join("files"), &self.files()).on_path("copy the dependencies to", &self.files())
    }

    /// The `HOME` of a set-up that is under way.
    pub(in crate::process) fn kept_home(&self) -> Option<PathBuf> {
        Some(self.installed()).filter(|path| path.is_dir() && !path.is_symlink())
    }

    /// The shelved `HOME` that it has borrowed.
    pub(in crate::process) fn borrowed_home(&self) -> Option<PathBuf> {
        self.installed().read_link().ok().filter(|path| path.is_dir())
    }

    fn installed(&self) -> PathBuf {
        self.metadata().with_file_name("installed")
    }
}

/// The path under a real folder, unless it is missing or a link would lead it elsewhere.
fn own(root: &Path, name: &Path) -> Option<PathBuf> {
    let path = root.join(name);
    path.canonicalize().ok().filter(|real| *real == path)
}

/// Copies what `to` does not have. It follows no link on either side, as an agent may have written `to`.
fn copy_missing(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut walk = walkdir::WalkDir::new(from).min_depth(1).into_iter();
    while let Some(entry) = walk.next().transpose()? {
        let (kind, target) =
            (entry.file_type(), to.join(entry.path().strip_prefix(from).map_err(std::io::Error::other)?));
        match target.symlink_metadata() {
            Ok(there) if kind.is_dir() && !there.is_dir() => walk.skip_current_dir(),
            Ok(_) => {}
            Err(_) if kind.is_dir() => fs::create_dir(target)?,
            Err(_) if kind.is_symlink() => symlink(entry.path().read_link()?, target)?,
            Err(_) => drop(fs::copy(entry.path(), target)?),
        }
    }
    Ok(())
}
