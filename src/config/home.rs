//! Where things are in Lodge's home folder.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// `LODGE_HOME`, else the platform's data folder. The working directory never selects it.
    pub fn locate() -> Result<Self> {
        match std::env::var_os("LODGE_HOME").filter(|path| !path.is_empty()) {
            Some(path) => Ok(Self(std::path::absolute(expand_tilde(Path::new(&path)))?)),
            None => directories::ProjectDirs::from("", "", "lodge")
                .map(|folders| Self(folders.data_dir().to_owned()))
                .ok_or_else(|| Error::failed("This user has no home folder.").hint("Set LODGE_HOME.")),
        }
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn config_file(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("lodge.db")
    }

    pub fn default_vault(&self) -> PathBuf {
        self.0.join("vault")
    }

    /// A vault of its own for what must stay out of the synced one.
    pub fn private_notes(&self) -> PathBuf {
        self.private().join("notes")
    }

    pub fn jobs(&self) -> PathBuf {
        self.0.join("jobs")
    }

    /// Each run that is under way has a folder here.
    pub fn worktrees(&self) -> PathBuf {
        self.0.join("worktrees")
    }

    /// What can be made again, and so is left out of backups.
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn digests(&self) -> PathBuf {
        self.0.join("digests")
    }

    /// For the notes that must stay out of the vault, which is often synced.
    pub fn private(&self) -> PathBuf {
        self.0.join("private")
    }

    pub fn snapshots(&self) -> PathBuf {
        self.0.join("snapshots")
    }

    /// The file behind the lock of this name. The daemon holds `daemon`, and whoever sends messages holds `sender`.
    pub fn lock(&self, name: &str) -> PathBuf {
        self.0.join("locks").join(name)
    }
}

/// Reads a leading `~` as the user's home folder.
pub fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
