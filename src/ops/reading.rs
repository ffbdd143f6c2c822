//! Reading the notes in the vaults. Only what the index holds can be read, so a path leads to no other file.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::index::{self, Look};
use super::{App, vault};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::files;
use crate::store::Store;
use crate::vault::catalog::Scan;
use crate::vault::{Note, Outline, catalog, frontmatter};

pub struct Located {
    pub vault: String,
    /// From the vault.
    pub path: String,
    pub outline: Outline,
    pub modified: Timestamp,
}

impl Located {
    pub fn file(&self) -> PathBuf {
        Path::new(&self.vault).join(&self.path)
    }

    /// Its Markdown as it is now, without its properties.
    pub fn text(&self) -> Result<String> {
        let mut text = files::decode(Note::bytes(Path::new(&self.vault), &self.path)?, &self.path)?;
        let body = frontmatter::split(&text).1;
        Ok(text.split_off(body))
    }
}

fn located(index: &Store, vault: &str, path: &str) -> Result<Option<Located>> {
    let Some(outline) = catalog::outline(index, vault, path)? else { return Ok(None) };
    let modified = Path::new(vault).join(path).metadata().and_then(|file| file.modified()).ok();
    let modified = modified.map(|time| chrono::DateTime::<chrono::Utc>::from(time).into());
    Ok(modified.map(|modified| Located { vault: vault.into(), path: path.into(), outline, modified }))
}

/// The notes that changed last, the latest first, and what may be missing from them.
pub fn latest(app: &App, limit: usize) -> Result<(Vec<Located>, Vec<Error>)> {
    let vaults = vault::followed(app)?;
    index::with(app, |index| {
        // An old note that was edited in a large vault turns up with the next scan, which a list need not wait for.
        let scans = catalog::scans(index)?;
        let holds =
            |(vault, scan): &(String, Scan)| vaults.contains(vault) && scan.still_holds(Path::new(vault), &app.config);
        if scans.len() != vaults.len() || !scans.iter().all(holds) {
            vault::catch_up(app, index, Look::Quick, &mut |_, _| {})?;
        }
        let mut notes = Vec::new();
        for (vault, scan) in catalog::scans(index)? {
            for path in scan.latest().take(limit) {
                notes.extend(located(index, &vault, path)?);
            }
        }
        notes.sort_by_key(|note| Reverse(note.modified));
        notes.truncate(limit);
        Ok((notes, vault::absences(app)?))
    })
}

/// The note with this full path.
pub fn note(app: &App, file: &Path) -> Result<Located> {
    let (vaults, real) = (vault::followed(app)?, file.canonicalize().unwrap_or_default());
    let find = |index: &Store| -> Result<Option<Located>> {
        let within = |file: &Path| -> Vec<(&String, String)> {
            vaults.iter().filter_map(|vault| Some((vault, file.strip_prefix(vault).ok()?.to_str()?.into()))).collect()
        };
        let places = [within(file), within(&real)].concat();
        places.iter().find_map(|(vault, path)| located(index, vault, path).transpose()).transpose()
    };
    let found = index::with(app, |index| match find(index)? {
        None => vault::catch_up(app, index, Look::Thorough, &mut |_, _| {}).and_then(|_| find(index)),
        found => Ok(found),
    })?;
    found.ok_or_else(|| Error::not_found("There is no such note in your vaults.").hint("A search may find it."))
}

/// The note that a link in `from` leads to.
pub fn follow(app: &App, from: &Located, target: &str) -> Result<Located> {
    let graph = index::with(app, |index| catalog::graph(index, &from.vault))?;
    match graph.follow(&from.path, target) {
        Some(found) => note(app, &Path::new(&from.vault).join(&graph.notes[found].0)),
        None => Err(Error::not_found(format!("There is no note \"{target}\".")).hint("A search may find it.")),
    }
}
