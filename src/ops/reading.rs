//! Reading the notes in the vaults. Only what the index holds can be read, so a path leads to no other file.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::index::{self, Look};
use super::{App, vault};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{text, words};
use crate::store::Store;
use crate::vault::catalog::Scan;
use crate::vault::{Note, Outline, Rules, catalog, frontmatter};

/// How many notes that cannot be read are named.
const UNREAD: usize = 5;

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
        let mut text = text::line_feeds(&files::decode(Note::bytes(Path::new(&self.vault), &self.path)?, &self.path)?);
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
            |(vault, scan): (&String, &Scan)| vaults.contains(vault) && scan.still_holds(Path::new(vault), &app.config);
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
        Ok((notes, [vault::absences(app)?, unread_in(index)?].concat()))
    })
}

/// Why notes are missing from the index, as of its last look.
pub fn unread(app: &App) -> Result<Vec<Error>> {
    index::with(app, unread_in)
}

fn unread_in(index: &Store) -> Result<Vec<Error>> {
    let unread = catalog::unread(index)?;
    let rest = (unread.len() > UNREAD).then(|| {
        Error::invalid(format!("{} cannot be read.", words::count(unread.len() - UNREAD, "more note")))
            .hint("`lodge vault reindex` names them all.")
    });
    Ok(unread.into_iter().take(UNREAD).map(|(.., problem)| Error::invalid(problem)).chain(rest).collect())
}

/// Why the note whose path passes `is_meant` cannot be read, or else that there is none.
fn missing(app: &App, is_meant: impl Fn(&Path) -> bool, otherwise: String) -> Result<Located> {
    let unread = index::with(app, |index| catalog::unread(index))?;
    Err(match unread.into_iter().find(|(vault, path, _)| is_meant(&Path::new(vault).join(path))) {
        Some((.., problem)) => Error::invalid(problem),
        None => Error::not_found(otherwise).hint("A search may find it."),
    })
}

/// Whether a note with this path in its vault is private. One that cannot be made out counts as that.
pub(super) fn is_private(app: &App, vault: &Path, path: &str, bytes: &[u8]) -> bool {
    vault::is_all_private(app, vault)
        || Note::parse(bytes, path, &Rules::default(), &app.config.privacy).map_or(true, |note| note.private)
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
    found.map_or_else(
        || missing(app, |own| own == file || own == real, "There is no such note in your vaults.".into()),
        Ok,
    )
}

/// The note that a link in `from` leads to.
pub fn follow(app: &App, from: &Located, target: &str) -> Result<Located> {
    let graph = index::with(app, |index| catalog::graph(index, &from.vault))?;
    match graph.follow(&from.path, target) {
        Some(found) => note(app, &Path::new(&from.vault).join(&graph.notes[found].0)),
        None => {
            let is_meant = |own: &Path| own.ends_with(target) || own.with_extension("").ends_with(target);
            let mut otherwise = format!("There is no note \"{target}\".");
            if Path::new(target).extension().is_some_and(|end| end != "md") {
                otherwise += &format!(" Attachments are not shown here, and lie in {}.", from.vault);
            }
            missing(app, is_meant, otherwise)
        }
    }
}
