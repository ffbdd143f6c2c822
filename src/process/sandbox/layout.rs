//! The folder that a sandbox works in, and how its parts are shown.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use walkdir::WalkDir;

use super::SEATBELT;
use super::reach::Access;
use crate::error::{OnPath, Result};
use crate::files;
use crate::process::git::{Repository, Worktree, remove_folder};

/// What tools download or build, which is vast and holds nothing of the user's.
const BULK: [&str; 6] = ["node_modules", "target", ".venv", "venv", "__pycache__", "site-packages"];
const COMMITTED_BYTES: usize = 1 << 20;
const SECRET_NAMES: &str = ".env .envrc .dev.vars .netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials credentials \
    credentials.json credentials.toml secrets.json secrets.toml secrets.yaml secrets.yml service-account.json kubeconfig \
    id_rsa id_dsa id_ecdsa id_ed25519";
const SECRET_ENDINGS: [&str; 11] =
    ["env", "pem", "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "tfvars", "tfstate"];

#[derive(Clone)]
pub enum Place<'a> {
    Worktree(&'a Worktree<'a>),
    /// The real path of a folder of the user's. Its git metadata is read-only, and files of secrets look empty.
    Folder(PathBuf),
}

impl<'a> From<&'a Worktree<'a>> for Place<'a> {
    fn from(worktree: &'a Worktree<'a>) -> Self {
        Self::Worktree(worktree)
    }
}

impl Place<'_> {
    /// Where its top really is. Anything below may be a link that leads outside.
    pub fn root(&self) -> PathBuf {
        match self {
            Self::Worktree(worktree) => worktree.files(),
            Self::Folder(folder) => folder.clone(),
        }
    }

    /// Where a program in the sandbox sees its top.
    pub fn root_inside(&self) -> PathBuf {
        match self {
            Self::Worktree(worktree) => inside(worktree.files(), "work"),
            Self::Folder(folder) => folder.clone(),
        }
    }

    /// The way from its top to the project.
    pub fn subfolder(&self) -> PathBuf {
        match self {
            Self::Worktree(worktree) => worktree.subfolder().to_owned(),
            Self::Folder(_) => PathBuf::new(),
        }
    }

    /// Where a program in the sandbox starts.
    pub fn directory(&self) -> PathBuf {
        self.root_inside().join(self.subfolder()).components().collect()
    }
}

/// Whether files of this name usually hold keys.
pub fn is_secret(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    SECRET_NAMES.split_whitespace().any(|secret| secret == name)
        || SECRET_ENDINGS.contains(&ending)
        || name.starts_with(".env.") && !["example", "sample", "template", "dist"].contains(&ending)
}

pub fn metadata_inside(worktree: &Worktree<'_>) -> PathBuf {
    inside(worktree.metadata(), "git")
}

fn inside(real: PathBuf, name: &str) -> PathBuf {
    if SEATBELT { real } else { Path::new("/sandbox").join(name) }
}

pub struct Mount {
    pub real: PathBuf,
    pub inside: PathBuf,
    pub access: Access,
}

/// The mounts of one program. Each has a home of its own, so that several can work in one place at once.
pub struct Layout {
    /// The home first, and parents before their children.
    pub mounts: Vec<Mount>,
    has_installed: bool,
    scratch: TempDir,
}

impl Layout {
    pub fn new(place: &Place<'_>, read_only: bool) -> Result<Self> {
        let parent = match place {
            Place::Worktree(worktree) => worktree.scratch(),
            Place::Folder(_) => std::env::temp_dir(),
        };
        files::private_folder(&parent)?;
        let scratch = TempDir::with_prefix_in("lodge-", &parent).on_path("create a folder in", &parent)?;
        let (kept, borrowed) = match place {
            Place::Worktree(worktree) => (worktree.kept_home(), worktree.borrowed_home()),
            Place::Folder(_) => (None, None),
        };
        let home = kept.unwrap_or_else(|| scratch.path().join("home"));
        files::private_folder(&home.join("tmp"))?;
        let mount = |real, inside, access| Mount { real, inside, access };
        let mut mounts = vec![
            mount(home.clone(), inside(home, "home"), Access::Write),
            mount(place.root(), place.root_inside(), if read_only { Access::Read } else { Access::Write }),
        ];
        match place {
            Place::Worktree(worktree) => mounts.extend([
                mount(place.root().join(".git"), place.root_inside().join(".git"), Access::Read),
                mount(worktree.metadata(), metadata_inside(worktree), Access::Read),
            ]),
            Place::Folder(folder) => {
                let mut guarded = guarded(folder);
                // A mount cannot be moved, and so cannot take what it holds to where the next program would see it.
                let above = guarded.keys().flat_map(|path| path.ancestors().take_while(|above| above != folder));
                let above: Vec<PathBuf> = above.filter(|_| !read_only).map(Path::to_owned).collect();
                above.into_iter().for_each(|path| _ = guarded.entry(path).or_insert(Access::Write));
                mounts.extend(guarded.into_iter().map(|(path, access)| mount(path.clone(), path, access)));
            }
        }
        let has_installed = borrowed.is_some();
        mounts.extend(borrowed.map(|real| mount(real.clone(), inside(real, "installed"), Access::Read)));
        let layout = Self { mounts, has_installed, scratch };
        files::private_file(&layout.empty_file())?;
        Ok(layout)
    }

    pub fn home(&self) -> &Mount {
        &self.mounts[0]
    }

    /// What the project's set-up left in its home.
    pub fn installed(&self) -> Option<&Mount> {
        self.mounts.last().filter(|_| self.has_installed)
    }

    /// What is shown in the place of a hidden file.
    pub fn empty_file(&self) -> PathBuf {
        self.scratch.path().join("empty")
    }
}

impl Drop for Layout {
    fn drop(&mut self) {
        // A program may have locked folders in its home.
        let _ = remove_folder(self.scratch.path());
    }
}

/// The parts of a user's folder that a program may not change, or not see.
fn guarded(folder: &Path) -> BTreeMap<PathBuf, Access> {
    let mut found = BTreeMap::new();
    let mut walk = WalkDir::new(folder).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) => entry,
            // A program could unlock a folder that cannot be looked into now.
            Err(error) => {
                found.extend(error.path().filter(|path| path.is_dir()).map(|path| (path.to_owned(), Access::Hidden)));
                continue;
            }
        };
        let (name, kind) = (entry.file_name(), entry.file_type());
        if name == ".git" && !kind.is_symlink() {
            found.insert(entry.path().to_owned(), Access::Read);
            // A remote's address may hold a token. Under Seatbelt, git would fail on a file that it cannot read.
            let settings = settings_in(entry.path()).into_iter().filter(|_| !SEATBELT);
            found.extend(settings.map(|settings| (settings, Access::Hidden)));
        } else if kind.is_symlink() && is_secret(name) {
            let real = entry.path().canonicalize().ok().filter(|real| real.starts_with(folder) && real.is_file());
            found.extend(real.map(|real| (real, Access::Hidden)));
        } else if !kind.is_dir() && !kind.is_symlink() && (is_secret(name) || !kind.is_file()) {
            // A socket would lead to a program outside.
            found.insert(entry.path().to_owned(), Access::Hidden);
        }
        if kind.is_dir() && (name == ".git" || BULK.iter().any(|bulk| name == *bulk)) {
            walk.skip_current_dir();
        }
    }
    if found.iter().any(|(path, access)| *access == Access::Hidden && path.file_name().is_some_and(is_secret)) {
        // Git shows these anyway, and would take them for emptied. Checks may need them, such as a test's certificate.
        committed(folder).unwrap_or_default().iter().for_each(|path| _ = found.remove(path));
    }
    found
}

/// The settings of a repository and of its submodules.
fn settings_in(metadata: &Path) -> Vec<PathBuf> {
    let modules = WalkDir::new(metadata.join("modules")).into_iter();
    let modules =
        modules.filter_entry(|entry| !entry.path().with_file_name("HEAD").exists() || entry.file_name() == "modules");
    let folders = modules.flatten().map(walkdir::DirEntry::into_path).chain([metadata.to_owned()]);
    folders.map(|folder| folder.join("config")).filter(|settings| settings.is_file()).collect()
}

/// Git may have converted the line ends.
fn bare(text: &[u8]) -> impl Iterator<Item = &u8> {
    text.iter().filter(|byte| **byte != b'\r')
}

/// The files that are named like secrets, and are as the last commit has them.
fn committed(folder: &Path) -> Result<Vec<PathBuf>> {
    let repository = Repository::open(folder)?;
    let mut paths = repository.tracked_files()?;
    paths.retain(|path| Path::new(path).file_name().is_some_and(is_secret));
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    // Git can be told to overlook a file's edits, so its word that there are none will not do.
    let stored = repository.files_at("HEAD", &Vec::from_iter(paths.iter().map(String::as_str)), COMMITTED_BYTES)?;
    let stored = stored.into_iter().map(|(path, content)| (folder.join(path), content));
    let is_same = |(path, content): &(PathBuf, Vec<u8>)| {
        path.is_file() && files::read_bytes(path, COMMITTED_BYTES as u64).is_ok_and(|own| bare(&own).eq(bare(content)))
    };
    Ok(stored.filter(is_same).map(|(path, _)| path).collect())
}
