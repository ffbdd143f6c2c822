//! Which files of a vault are notes.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::ignore_files::{self, IgnoreFiles, Patterns, fold};
use super::note::without_ending;
use super::obsidian::{self, Expression};
use super::parallel;
use crate::error::{Error, Result};
use crate::model::text::bare_name;

/// Obsidian's settings that [`Rules::of`] reads.
const OBSIDIAN_FILES: [&str; 4] =
    ["app.json", "daily-notes.json", "plugins/templater-obsidian/data.json", "templates.json"];

/// Whether a file of a vault has a say in what its notes are.
pub fn is_rule_file(path: &str) -> bool {
    path.strip_prefix(obsidian::FOLDER).is_some_and(|file| OBSIDIAN_FILES.contains(&file))
        || ignore_files::NAMES.iter().any(|name| Path::new(path).ends_with(name))
}

/// Changes whenever a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(pub i64);

impl Stamp {
    /// Stands in for a stamp that proves nothing, so that the file is read again.
    pub const UNSURE: Self = Self(0);
    /// The coarsest clock of a file system. A file that changed within it may change again under the same stamp.
    const TICK: Duration = Duration::from_secs(2);

    pub fn of(file: &Metadata) -> Self {
        Self(digest(&(file.ino(), file.size(), file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec())))
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().map(|file| Self::of(&file))
    }
}

/// A number that tells values apart within one release of Lodge.
pub(super) fn digest(value: &(impl Hash + ?Sized)) -> i64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish().cast_signed()
}

/// What is left out of a vault, besides dot files and what its ignore files name.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    patterns: Option<Patterns>,
    /// Obsidian's "Excluded files", which are the starts of paths or regular expressions.
    starts: Vec<String>,
    expressions: Vec<Expression>,
    /// Why those cannot be read, so that any note may be among them.
    fault: Option<Error>,
    /// Folders that lie within the vault and are no part of it.
    apart: Vec<PathBuf>,
    /// The starts of their paths.
    pub(super) templates: Vec<String>,
    /// Every note is private, whatever it says.
    pub all_private: bool,
}

impl Rules {
    pub fn of(vault: &Path, patterns: &[String], apart: Vec<PathBuf>) -> Result<Self> {
        let patterns = Patterns::of_setting(vault, patterns)?;
        let texts = |value: &Value| -> Vec<String> {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            values.iter().filter_map(Value::as_str).filter(|text| !text.is_empty()).map(Into::into).collect()
        };
        // Obsidian, too, goes by its defaults where it cannot read a file of settings.
        let setting = |file: &str, key: &str| texts(&obsidian::settings(vault, file).unwrap_or_default()[key]);
        let [general, daily_notes, templater, templates] = OBSIDIAN_FILES;
        let general = obsidian::settings(vault, general);
        let mut rules = Self { patterns: Some(patterns), apart, fault: general.clone().err(), ..Self::default() };
        for filter in texts(&general.unwrap_or_default()["userIgnoreFilters"]) {
            let expression = filter.strip_prefix('/').and_then(|filter| filter.strip_suffix('/'));
            match expression.filter(|text| !text.is_empty()).and_then(Expression::of) {
                Some(expression) => rules.expressions.push(expression),
                None => rules.starts.push(fold(&filter)),
            }
        }
        let folders = [(templates, "folder"), (templater, "templates_folder")];
        let folders = folders.into_iter().flat_map(|(file, key)| setting(file, key));
        let daily = setting(daily_notes, "template").into_iter();
        let daily = daily.map(|note| format!("{}.md", note.trim_matches('/').trim_end_matches(".md")));
        rules.templates = folders.map(|folder| format!("{}/", folder.trim_matches('/'))).chain(daily).collect();
        Ok(rules)
    }

    pub fn is_template(&self, path: &str) -> bool {
        let is_named_so = |folder: &str| matches!(bare_name(folder).to_lowercase().as_str(), "template" | "templates");
        self.templates.iter().any(|start| path.starts_with(start)) || path.rsplit('/').skip(1).any(is_named_so)
    }

    fn leaves_out(&self, vault: &Path, path: &Path, is_folder: bool) -> bool {
        let excluded_in_obsidian = || {
            let relative = fold(&path.strip_prefix(vault).unwrap_or(path).to_string_lossy());
            self.starts.iter().any(|start| relative.starts_with(start))
                || !is_folder && self.expressions.iter().any(|expression| expression.is_in(&relative))
        };
        is_folder && self.apart.iter().any(|folder| folder == path)
            || self.patterns.as_ref().is_some_and(|patterns| patterns.leave_out(path, is_folder) == Some(true))
            || self.starts.len() + self.expressions.len() > 0 && excluded_in_obsidian()
    }
}

/// A note's file.
#[derive(Clone, Debug)]
pub struct Entry {
    pub path: String,
    pub stamp: Stamp,
    pub modified: i64,
    /// It changed so lately that its stamp cannot be relied on.
    pub is_hot: bool,
}

impl Entry {
    fn at(vault: &Path, path: &str) -> io::Result<Self> {
        let (now, file) = (SystemTime::now(), fs::symlink_metadata(vault.join(path))?);
        // A file system that keeps fractions of a second moves on within a few milliseconds.
        let tick = if file.mtime_nsec() % 10_000_000 == 0 { Stamp::TICK } else { Stamp::TICK / 100 };
        let age = now.duration_since(file.modified()?).unwrap_or_else(|ahead| ahead.duration());
        Ok(Self { path: path.into(), stamp: Stamp::of(&file), modified: file.mtime(), is_hot: age < tick })
    }

    /// The stamp to remember it by.
    pub fn lasting_stamp(&self) -> Stamp {
        if self.is_hot { Stamp::UNSURE } else { self.stamp }
    }
}

/// What a vault holds. Paths are relative to it.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In the order of their paths.
    pub notes: Vec<Entry>,
    pub attachments: Vec<String>,
    /// The folders and the rule files, one of which changes when a note comes or goes.
    pub frame: Vec<(String, Option<Stamp>)>,
    /// What could not be looked into, so that nothing is known of the notes there.
    pub closed_off: Vec<String>,
    /// The rule files that cannot be read, each of which closes a folder off.
    pub faulty_rules: Vec<Error>,
    pub problems: Vec<Error>,
}

impl Listing {
    /// `vault` is a real path, and no link.
    pub fn of(vault: &Path, rules: &Rules) -> Self {
        let mut listing = Self::default();
        for file in OBSIDIAN_FILES {
            listing.add_to_frame(vault, &format!("{}{file}", obsidian::FOLDER));
        }
        if let Some(fault) = &rules.fault {
            listing.close_off_by_rules("", fault.clone());
            return listing;
        }
        let mut paths = listing.walk(vault, rules);
        paths.sort_unstable();
        for (path, note) in paths.iter().zip(parallel::map(&paths, |path| Entry::at(vault, path))) {
            match note {
                Ok(note) => listing.notes.push(note),
                Err(error) => listing.close_off(vault, path, &error.kind().to_string()),
            }
        }
        listing
    }

    /// Takes in all but the notes, whose paths it gives.
    fn walk(&mut self, vault: &Path, rules: &Rules) -> Vec<String> {
        let relative = |path: &Path| path.strip_prefix(vault).unwrap_or(path).to_string_lossy().into_owned();
        let (mut walk, mut ignored, mut notes) = (WalkDir::new(vault).into_iter(), IgnoreFiles::default(), Vec::new());
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let cause = error.io_error().map_or_else(|| error.to_string(), |error| error.kind().to_string());
                    self.close_off(vault, &relative(error.path().unwrap_or(vault)), &cause);
                    continue;
                }
            };
            let (path, depth, is_folder) = (entry.path(), entry.depth(), entry.file_type().is_dir());
            let is_left_out = depth > 0
                && (entry.file_name().as_encoded_bytes().starts_with(b".")
                    || rules.leaves_out(vault, path, is_folder)
                    || ignored.leave_out(path, depth, is_folder));
            if !is_left_out {
                notes.extend(self.add(vault, &entry));
            }
            if is_folder && is_left_out {
                walk.skip_current_dir();
            } else if is_folder && let Err(fault) = ignored.enter(path, depth) {
                self.close_off_by_rules(&relative(path), fault);
                walk.skip_current_dir();
            }
        }
        notes
    }

    fn close_off(&mut self, vault: &Path, path: &str, cause: &str) {
        self.problems.push(Error::failed(format!("Cannot read {}: {cause}.", vault.join(path).display())));
        self.closed_off.push(path.into());
    }

    fn close_off_by_rules(&mut self, folder: &str, fault: Error) {
        let message = format!("{} The notes that it has a say in were left out.", fault.message);
        self.faulty_rules.push(Error { message, ..fault });
        self.closed_off.push(folder.into());
    }

    pub fn has(&self, path: &str) -> bool {
        self.notes.binary_search_by(|note| note.path.as_str().cmp(path)).is_ok()
    }

    /// Whether a note is known not to be there.
    pub fn lacks(&self, path: &str) -> bool {
        !self.has(path) && !self.closed_off.iter().any(|folder| Path::new(path).starts_with(folder))
    }

    /// Takes in anything but a note, whose path it gives.
    fn add(&mut self, vault: &Path, entry: &DirEntry) -> Option<String> {
        let relative = entry.path().strip_prefix(vault).unwrap_or(entry.path());
        let is_note = without_ending(&relative.to_string_lossy()).is_some();
        let mut skip = |cause: &str| {
            self.problems.push(Error::invalid(format!("{} was left out: {cause}.", relative.display())));
            self.closed_off.push(relative.to_string_lossy().into_owned());
        };
        match (relative.to_str(), entry.file_type()) {
            (None, _) if is_note => skip("its name is not UTF-8"),
            (None, _) => {}
            (Some(path), kind) if kind.is_dir() => self.add_folder(vault, path),
            (_, kind) if kind.is_symlink() && (is_note || entry.path().is_dir()) => skip("it is a symbolic link"),
            (Some(path), _) if !is_note => self.attachments.push(path.into()),
            (_, kind) if !kind.is_file() => skip("it is not a plain file"),
            (Some(path), _) => return Some(path.into()),
        }
        None
    }

    fn add_folder(&mut self, vault: &Path, folder: &str) {
        self.add_to_frame(vault, folder);
        // One that comes later changes the folder.
        for path in ignore_files::NAMES.map(|name| Path::new(folder).join(name)) {
            if Stamp::at(&vault.join(&path)).is_some() {
                self.add_to_frame(vault, &path.to_string_lossy());
            }
        }
    }

    fn add_to_frame(&mut self, vault: &Path, path: &str) {
        self.frame.push((path.into(), Entry::at(vault, path).ok().map(|entry| entry.lasting_stamp())));
        if is_rule_file(path)
            && vault.join(path).is_symlink()
            && let Ok(target) = vault.join(path).canonicalize()
        {
            self.add_to_frame(vault, &target.to_string_lossy());
        }
    }
}
