//! The files that say what to leave out of a vault. The crate's own walk passes over those that it cannot read.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::error::{Error, Result};
use crate::{codebase, files};

/// In any folder. A kind overrules those after it, and a nearer file one of its own kind.
pub const NAMES: [&str; 3] = [".lodgeignore", ".ignore", ".gitignore"];

/// Those of the folders on the way to an entry, each with the depth of its folder.
#[derive(Default)]
pub struct IgnoreFiles([Vec<(usize, Gitignore)>; NAMES.len()]);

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
        let mut verdicts =
            self.0.iter().flat_map(|kind| kind.iter().rev()).map(|(_, file)| file.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn read(folder: &Path, path: &Path) -> Result<Gitignore> {
    if path.metadata().is_ok_and(|file| !file.is_file()) {
        return Err(Error::invalid(format!("{} is not a plain file.", path.display())).hint("Remove it."));
    }
    let faulty = |cause: String| Error::invalid(format!("{}{cause}.", path.display())).hint("Correct that file.");
    let mut patterns = GitignoreBuilder::new(folder);
    for (line, number) in codebase::decode(&files::read_bytes(path, files::SMALL)?).lines().zip(1..) {
        if !line.starts_with('#') && line.contains([char::REPLACEMENT_CHARACTER, '\0']) {
            return Err(faulty(format!(", line {number}, is not UTF-8 text")).hint("Save it as UTF-8."));
        }
        patterns.add_line(None, line).map_err(|error| faulty(format!(", line {number}: {error}")))?;
    }
    patterns.build().map_err(|error| faulty(format!(": {error}")))
}
