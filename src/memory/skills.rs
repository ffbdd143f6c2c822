//! Skill folders: the shipped ones, and those in the home, which take their place.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/skills");
pub const FILE: &str = "SKILL.md";
/// The most that a model is given of one file.
const TEXT_BYTES: u64 = 1_000_000;
const FOLDER_BYTES: u64 = 50_000_000;
const FOLDER_FILES: usize = 2000;

fn shelf(home: &Home) -> PathBuf {
    home.root().join("skills")
}

/// The format's rule for a name, which also keeps it one plain part of a path.
pub fn check_name(name: &str) -> Result<()> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
    if name.len() <= 64 && name.split('-').all(is_word) {
        return Ok(());
    }
    Err(Error::invalid(format!("\"{name}\" cannot be the name of a skill."))
        .hint("Use up to 64 lower-case letters and digits, with single hyphens between words."))
}

/// A folder's `SKILL.md`, in whatever letter case.
pub fn file_in(folder: &Path) -> Option<PathBuf> {
    let name = files::names_in(folder).ok()?.into_iter().find(|name| name.as_os_str().eq_ignore_ascii_case(FILE))?;
    Some(folder.join(name))
}

/// Where the owner's skill of this name is, or would be.
pub fn place(home: &Home, name: &str) -> PathBuf {
    shelf(home).join(name)
}

/// The folder of a skill that is the owner's own.
pub fn own_folder(home: &Home, name: &str) -> Option<PathBuf> {
    Some(place(home, name)).filter(|folder| file_in(folder).is_some())
}

pub fn names(home: &Home) -> BTreeSet<String> {
    let own = files::names_in(&shelf(home)).unwrap_or_default();
    let own = own.iter().filter_map(|name| name.to_str()).filter(|name| own_folder(home, name).is_some());
    let shipped = SHIPPED.dirs().filter_map(|folder| folder.path().to_str());
    own.chain(shipped).filter(|name| !name.starts_with('.')).map(Into::into).collect()
}

pub fn read_text(path: &Path) -> Result<String> {
    files::decode(files::read_bytes(path, TEXT_BYTES)?, &path.display().to_string())
}

/// The text of a skill's `SKILL.md`, or of another file in its folder.
pub fn text(home: &Home, name: &str, file: Option<&str>) -> Result<String> {
    let missing = || Error::not_found(format!("The skill {name} has no file {}.", file.unwrap_or(FILE)));
    let within = Path::new(file.unwrap_or(FILE));
    if !within.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(missing());
    }
    if within.file_name().is_some_and(crate::process::sandbox::is_secret) {
        return Err(Error::refused(format!("{} may hold secrets, so it is out of reach.", within.display())));
    }
    let Some(folder) = own_folder(home, name) else {
        let shipped = SHIPPED.get_file(Path::new(name).join(within)).and_then(|file| file.contents_utf8());
        return shipped.map(Into::into).ok_or_else(missing);
    };
    if file.is_none() {
        return read_text(&file_in(&folder).ok_or_else(missing)?);
    }
    let (folder, path) = (folder.canonicalize().on_path("read", &folder)?, folder.join(within).canonicalize());
    read_text(&path.ok().filter(|path| path.starts_with(folder) && path.is_file()).ok_or_else(missing)?)
}

pub fn create(home: &Home, name: &str, text: &str) -> Result<PathBuf> {
    let folder = place(home, name);
    files::private_folder(&folder)?;
    files::replace(&folder.join(FILE), text.as_bytes(), Durability::Synced).map(|()| folder.join(FILE))
}

/// The skill folders at or under a path, which may also be a `SKILL.md`.
pub fn folders_under(path: &Path) -> Result<Vec<PathBuf>> {
    let path = path.canonicalize().on_path("read", path)?;
    let is_its_file = path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE));
    let top = path.parent().filter(|_| is_its_file).unwrap_or(&path);
    let mut walk = WalkDir::new(top).max_depth(8).sort_by_file_name().into_iter();
    let mut folders = Vec::new();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.path().is_dir()) else { continue };
        let is_skill = file_in(entry.path()).is_some();
        let is_closed = is_skill || [".git", "node_modules"].iter().any(|name| entry.file_name() == *name);
        if is_closed && entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
        // Installers keep a skill in one place, and link to it from each program's folder.
        folders.extend(entry.path().canonicalize().ok().filter(|real| is_skill && !folders.contains(real)));
    }
    Ok(folders)
}

/// Copies a folder into the home, whole or not at all. Links and hidden files stay behind.
pub fn copy_in(home: &Home, name: &str, from: &Path) -> Result<()> {
    let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
    let walk = WalkDir::new(from).min_depth(1).into_iter().filter_entry(is_visible).flatten();
    let entries: Vec<_> = walk.filter(|entry| entry.file_type().is_file()).take(FOLDER_FILES + 1).collect();
    let bytes: u64 = entries.iter().filter_map(|entry| entry.metadata().ok()).map(|file| file.len()).sum();
    if entries.len() > FOLDER_FILES || bytes > FOLDER_BYTES {
        return Err(Error::invalid(format!("{} has more than 2,000 files or 50 MB.", from.display()))
            .hint("Put the skill in a folder of its own."));
    }
    let (draft, to) = (place(home, &format!(".{name}")), place(home, name));
    if to.canonicalize().is_ok_and(|to| from.starts_with(to)) {
        return Err(Error::refused(format!("The skill {name} is in the home already.")));
    }
    let _draft = files::Scratch::new(&draft)?;
    for entry in entries {
        let copy = draft.join(entry.path().strip_prefix(from).unwrap_or(Path::new(entry.file_name())));
        copy.parent().map_or(Ok(()), files::private_folder)?;
        fs::copy(entry.path(), &copy).on_path("copy", entry.path())?;
    }
    if file_in(&draft).is_none() {
        return Err(Error::invalid(format!("The {FILE} in {} is a link.", from.display()))
            .hint("Import the folder that it leads to."));
    }
    if to.exists() {
        fs::remove_dir_all(&to).on_path("remove", &to)?;
    }
    fs::rename(&draft, &to).on_path("write", &to)
}
