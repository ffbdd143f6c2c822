//! The patterns that say what to leave out of a vault. The crate's own walk passes over files that it cannot read.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use unicode_normalization::UnicodeNormalization;

use crate::error::{Error, Result};
use crate::{codebase, files};

const OWN: &str = ".lodgeignore";
/// In any folder. A kind overrules those after it, and a nearer file one of its own kind.
pub const NAMES: [&str; 3] = [OWN, ".ignore", ".gitignore"];

/// The patterns for what lies in one folder.
#[derive(Clone, Debug)]
pub struct Patterns {
    folder: PathBuf,
    matcher: Gitignore,
    /// They were written for Lodge alone, so they are read as they were meant and not as git would.
    is_own: bool,
}

impl Patterns {
    pub fn of_setting(vault: &Path, patterns: &[String]) -> Result<Self> {
        Self::of(vault, patterns.iter().map(String::as_str), true)
            .map_err(|cause| Error::invalid(format!("vault_ignore: {cause}.")).hint("Correct that setting."))
    }

    /// The error says what is wrong with one of Lodge's own lines. Git takes any line for a name.
    fn of<'a>(folder: &Path, lines: impl IntoIterator<Item = &'a str>, is_own: bool) -> Result<Self, String> {
        let mut builder = GitignoreBuilder::new(".");
        for (line, number) in lines.into_iter().zip(1..) {
            if !is_own {
                if builder.add_line(None, line).is_err() {
                    let _ = builder.add_line(None, &line.replace('{', "\\{").replace('}', "\\}"));
                }
            } else if !line.starts_with('#') && line.contains([char::REPLACEMENT_CHARACTER, '\0']) {
                return Err(format!("line {number} is not UTF-8 text"));
            } else {
                builder.add_line(None, &as_meant(folder, line)).map_err(|error| error.to_string())?;
            }
        }
        Ok(Self { folder: folder.into(), matcher: builder.build().map_err(|error| error.to_string())?, is_own })
    }

    /// None if no pattern speaks of it.
    pub fn leave_out(&self, path: &Path, is_folder: bool) -> Option<bool> {
        let path = (!self.matcher.is_empty()).then(|| path.strip_prefix(&self.folder).ok())??.to_string_lossy();
        let verdict = self.matcher.matched(if self.is_own { fold(&path) } else { path.into() }, is_folder);
        (!verdict.is_none()).then(|| verdict.is_ignore())
    }
}

pub fn fold(path: &str) -> String {
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.to_lowercase().nfc().collect() }
}

/// In git's syntax. A backslash that escapes nothing is Windows' slash.
fn as_meant(folder: &Path, line: &str) -> String {
    let line = fold(line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
    let escapes = |at: usize| line[at + 1..].starts_with(['#', '!', ' ', '[', ']', '{', '}']);
    let line: String = line.char_indices().map(|(at, c)| if c == '\\' && !escapes(at) { '/' } else { c }).collect();
    let (sign, path) = line.split_at(usize::from(line.starts_with('!')));
    let here = [".", &fold(&folder.to_string_lossy())].map(|here| format!("{here}/"));
    here.iter().find_map(|here| path.strip_prefix(here)).map_or_else(|| line.clone(), |rest| format!("{sign}/{rest}"))
}

/// Those of the folders on the way to an entry, each with the depth of its folder.
#[derive(Default)]
pub struct IgnoreFiles([Vec<(usize, Patterns)>; NAMES.len()]);

impl IgnoreFiles {
    pub fn enter(&mut self, folder: &Path, depth: usize) -> Result<()> {
        for (name, kind) in NAMES.iter().zip(&mut self.0) {
            let path = folder.join(name);
            if path.symlink_metadata().is_ok_and(|file| !file.is_dir()) {
                kind.push((depth, read(folder, &path)?));
            }
        }
        Ok(())
    }

    /// Whether the next entry of a depth-first walk is left out.
    pub fn leave_out(&mut self, path: &Path, depth: usize, is_folder: bool) -> bool {
        self.0.iter_mut().for_each(|kind| kind.retain(|(own_depth, _)| *own_depth < depth));
        let mut files = self.0.iter().flat_map(|kind| kind.iter().rev());
        files.find_map(|(_, patterns)| patterns.leave_out(path, is_folder)) == Some(true)
    }
}

fn read(folder: &Path, path: &Path) -> Result<Patterns> {
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err(Error::invalid(format!("{} is not a plain file.", path.display())).hint("Remove it."));
    }
    let text = codebase::decode(&files::read_bytes(path, files::SMALL)?);
    Patterns::of(folder, text.lines(), path.ends_with(OWN))
        .map_err(|cause| Error::invalid(format!("{cause}.")).at(path.display()).hint("Correct that file."))
}
