//! Which of the things in the home belong in a backup: everything, unless it is named here.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::envelope::{Kind, MANIFEST, kind_of};
use crate::config::Home;
use crate::error::{OnPath, Result};
use crate::store::swap;

/// The folder for what restores have replaced.
pub const ASIDE: &str = "replaced";
/// The folder for whatever can be made again.
pub(super) const CACHE: &str = "cache";
const LEFT_OUT: [&str; 9] =
    ["locks", "snapshots", "worktrees", "telemetry", "web-token", CACHE, ASIDE, swap::FOLDER, MANIFEST];

/// Whether a path, from the home, stays inside it and belongs in a backup.
pub fn is_owned(path: &Path) -> bool {
    path.components().next().is_some()
        && path.components().all(|part| matches!(part, Component::Normal(_)))
        && !LEFT_OUT.iter().any(|name| path.starts_with(name))
        && !is_journal(path)
}

/// The vault is the user's to fill, so a file there is only a file.
pub fn is_database(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "db") && !path.starts_with("vault")
}

/// Whether a file is to be treated as a database. In a folder, such a name may be another program's, as `Thumbs.db` is.
pub(super) fn holds_database(root: &Path, path: &Path) -> bool {
    is_database(path) && (path.components().count() == 1 || kind_of(&root.join(path)) == Ok(Kind::Database))
}

fn is_journal(path: &Path) -> bool {
    let database = path.to_str().and_then(|path| path.rsplit_once('-'));
    database.is_some_and(|(name, ending)| matches!(ending, "wal" | "shm" | "journal") && is_database(Path::new(name)))
}

/// Whether an entry of the home would contradict the restored ones, given their names.
pub fn makes_way(name: &Path, incoming: &[PathBuf], is_whole_home: bool) -> bool {
    let is_restored = |name: &Path| incoming.iter().any(|own| own == name);
    let is_state = is_database(name) || is_journal(name) || ["config.toml", "jobs"].map(Path::new).contains(&name);
    is_restored(name)
        || is_journal(name) && is_restored(&name.with_extension("db"))
        || is_whole_home && is_state
        || name == Path::new(CACHE)
}

#[derive(Debug, Default)]
pub(super) struct Contents {
    /// From the home, each folder before what it holds.
    pub folders: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    /// Links to folders, which lead to what is not Lodge's, and links to nothing.
    pub links: Vec<PathBuf>,
}

/// A link to a file counts as that file, so that settings kept in a repository are backed up too.
pub(super) fn of(home: &Home) -> Result<Contents> {
    let mut contents = Contents::default();
    let within = |path: &Path| path.strip_prefix(home.root()).unwrap_or(path).to_owned();
    let walk = walkdir::WalkDir::new(home.root()).min_depth(1).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| is_owned(&within(entry.path()))) {
        let entry = match entry {
            Err(error) if error.io_error().is_some_and(has_gone) => continue,
            Err(error) => {
                let path = error.path().unwrap_or(home.root()).to_owned();
                return Err(error.into_io_error().unwrap_or(std::io::ErrorKind::Other.into())).on_path("read", &path);
            }
            Ok(entry) => entry,
        };
        match fs::metadata(entry.path()) {
            Ok(real) if real.is_file() => contents.files.push(within(entry.path())),
            Ok(real) if real.is_dir() && entry.path_is_symlink() => contents.links.push(within(entry.path())),
            Ok(real) if real.is_dir() => contents.folders.push(within(entry.path())),
            Err(_) if entry.path_is_symlink() && !is_database(&within(entry.path())) => {
                contents.links.push(within(entry.path()));
            }
            Err(error) if !has_gone(&error) || entry.path_is_symlink() => Err(error).on_path("read", entry.path())?,
            _ => {}
        }
    }
    Ok(contents)
}

/// The daemon and editors make and remove drafts while the home is read.
pub(super) fn has_gone(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::NotFound
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn everything_is_owned_but_what_is_named_or_leads_outside() {
        for path in ["lodge.db", "keys/age.key", "vault/cache/a.md", "vault/a.db-wal", "cached", "new-feature/x"] {
            assert!(is_owned(Path::new(path)), "{path}");
        }
        for path in ["", ".", "../x", "vault/../../x", "/etc/x", "./x", "locks/daemon", "cache", "health.db-wal"] {
            assert!(!is_owned(Path::new(path)), "{path}");
        }
    }
}
