//! Where a role works.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Permission;
use crate::config::{Config, Home};
use crate::error::{Error, OnPath, Result};
use crate::process::git::Worktree;
use crate::process::sandbox::Place;

pub struct Workspace<'a> {
    pub place: Place<'a>,
    /// Out of reach, besides Lodge's home, the vault and a worktree's checkout.
    pub sealed: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,

    writable: bool,
}

impl<'a> Workspace<'a> {
    pub fn worktree(worktree: &'a Worktree<'a>) -> Self {
        Self::at(worktree.into(), true)
    }

    /// A folder of the user's, whose git metadata stays read-only in any case.
    pub fn folder(folder: &Path, writable: bool) -> Result<Self> {
        let real = folder.canonicalize().on_path("find", folder)?;
        if !real.is_dir() {
            return Err(Error::invalid(format!("{} is not a folder.", folder.display())).hint("Name the one it is in."));
        }
        Ok(Self::at(Place::Folder(real), writable))
    }

    /// Does `work` in the given workspace, or without one, in an empty folder that goes afterwards.
    pub(super) fn or_empty<T, E: From<Error>>(
        given: Option<&Self>,
        work: impl FnOnce(&Workspace<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(workspace) = given {
            return work(workspace);
        }
        let folder = TempDir::with_prefix("lodge-").map_err(Error::from)?;
        work(&Self::folder(folder.path(), true)?)
    }

    fn at(place: Place<'a>, writable: bool) -> Self {
        Self { place, sealed: Vec::new(), readable: Vec::new(), writable }
    }

    /// Whether programs may change it for a role with this permission. Tests have to build, so they may in a worktree.
    pub(super) fn is_writable(&self, permission: Permission) -> bool {
        self.writable && permission >= if self.is_the_users() { Permission::Write } else { Permission::Run }
    }

    pub(super) fn is_the_users(&self) -> bool {
        matches!(self.place, Place::Folder(_))
    }

    /// What no program may see. It refuses a folder that would show any of that.
    pub(super) fn seal(&self, home: &Home, config: &Config) -> Result<Vec<PathBuf>> {
        let own = [home.root().to_owned(), config.vault(home)];
        let mut sealed = [&own[..], &self.sealed].concat();
        let folder = match &self.place {
            Place::Worktree(worktree) => {
                sealed.extend(worktree.origin());
                return Ok(sealed);
            }
            Place::Folder(folder) => folder,
        };
        let real = |path: &Path| path.canonicalize().ok();
        let user = std::env::home_dir().and_then(|user| real(&user));
        let overlaps =
            own.iter().filter_map(|path| real(path)).any(|path| path.starts_with(folder) || folder.starts_with(path));
        if overlaps || user.is_some_and(|user| user.starts_with(folder)) {
            let message =
                format!("No role may work in {}: it would see your home, Lodge's or your notes.", folder.display());
            return Err(Error::refused(message).hint("Name the folder of one project."));
        }
        Ok(sealed)
    }
}
