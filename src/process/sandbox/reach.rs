//! Working out which of the machine's paths a sandbox shows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// As many links as the kernel follows in one path.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// Rules by real path, so that no link is a way round one. The deepest rule over a path decides.
#[derive(Debug, Default)]
pub struct Reach {
    /// Parents come before their children.
    pub rules: BTreeMap<PathBuf, Access>,
    /// The links, outside what is shown, through which shown paths were named.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

impl Reach {
    /// Nothing in a sealed folder is shown. Of the user's home, only named parts are.
    pub fn new(readable: &[PathBuf], writable: &[PathBuf], sealed: &[PathBuf]) -> Self {
        Self::for_user(std::env::home_dir().as_deref(), readable, writable, sealed)
    }

    fn for_user(home: Option<&Path>, readable: &[PathBuf], writable: &[PathBuf], sealed: &[PathBuf]) -> Self {
        let home = home.and_then(|home| home.canonicalize().ok());
        let sealed = sealed.iter().filter_map(|path| path.canonicalize().ok());
        // A repository of dot files is the user's home too, and the toolchains are in it.
        let (homes, sealed): (Vec<PathBuf>, Vec<PathBuf>) =
            sealed.chain(home.clone()).partition(|path| home.as_ref().is_some_and(|home| home.starts_with(path)));
        let mut wanted = BTreeMap::new();
        let mut reach = Self::default();
        for (paths, access) in [(readable, Access::Read), (writable, Access::Write)] {
            for path in paths {
                let Ok(real) = path.canonicalize() else { continue };
                if real.parent().is_some() && !sealed.iter().any(|sealed| real.starts_with(sealed)) {
                    wanted.insert(real, access);
                    note_links(path, &mut reach.links);
                }
            }
        }
        wanted.extend(homes.into_iter().chain(sealed.iter().cloned()).map(|path| (path, Access::Hidden)));
        for (path, access) in wanted {
            if reach.access(&path) != access {
                reach.rules.insert(path, access);
            }
        }
        let mut links = std::mem::take(&mut reach.links);
        links.retain(|link, _| reach.access(link) == Access::Hidden);
        Self { links, ..reach }
    }

    fn access(&self, real: &Path) -> Access {
        real.ancestors().find_map(|path| self.rules.get(path)).copied().unwrap_or(Access::Hidden)
    }

    pub fn shows(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.access(&real) != Access::Hidden)
    }
}

/// Notes each link on the way to a path, under its real name.
fn note_links(path: &Path, links: &mut BTreeMap<PathBuf, PathBuf>) {
    let mut ahead = vec![path.to_owned()];
    for _ in 0..MAX_LINKS {
        let Some(path) = ahead.pop() else { return };
        for step in path.ancestors() {
            if let Ok(target) = step.read_link()
                && let Some(Ok(folder)) = step.parent().map(Path::canonicalize)
                && let Some(name) = step.file_name()
                && links.insert(folder.join(name), target.clone()).is_none()
            {
                ahead.push(folder.join(target));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_folders_stay_hidden_under_a_readable_one_and_through_links() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        for name in ["srv/user/.cargo/bin", "srv/user/.ssh", "srv/lodge/keys", "srv/tools"] {
            std::fs::create_dir_all(at(name)).unwrap();
        }
        std::os::unix::fs::symlink(at("srv/lodge/keys"), at("alias")).unwrap();
        let readable = ["srv", "srv/user", "srv/user/.cargo/bin", "srv/lodge/keys", "alias"].map(at);
        let reach = Reach::for_user(Some(&at("srv/user")), &readable, &[], &[at("srv/lodge")]);
        for (name, shown) in [
            ("srv/tools", true),
            ("srv/user/.cargo/bin", true),
            ("srv/user", false),
            ("srv/user/.ssh", false),
            ("srv/lodge/keys", false),
            ("alias", false),
        ] {
            assert_eq!(reach.shows(&at(name)), shown, "{name}");
        }
    }
}
