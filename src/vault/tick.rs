//! Giving a checkbox the status of its finding.

use std::fs::OpenOptions;
use std::os::unix::fs::FileExt;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::pairing::{self, Sighting};
use super::ties::{self, Owed, Tie};
use super::{Checkbox, Note, Rules, Stamp};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::{Privacy, Status};
use crate::store::{Store, findings};

/// How often it starts again because someone else saved the note in between.
const ATTEMPTS: usize = 5;

pub(super) const UNIDENTIFIED: &str = "its line has changed or gone, so Lodge cannot be sure which one to mark";

#[derive(Debug)]
pub enum Outcome {
    Agreed,
    /// The note is not as it was last seen, and has to be read first.
    Changed,
    Unwritable(Error),
}

/// Writes the mark that a tie is owed. Writing the same mark twice does no harm, so a crash cannot either.
pub fn write(store: &Store, tie: &Tie, privacy: &Privacy) -> Result<Outcome> {
    let status = |tie: &Tie| -> Result<Status> {
        let finding = tie.finding.map(|id| findings::find(store, id)).transpose()?.flatten();
        Ok(finding.map_or(tie.checkbox.status, |finding| Checkbox::mark_for(finding.status).1))
    };
    let mut tie = ties::reread(store, tie)?;
    let wanted = status(&tie)?;
    if tie.owed.is_none() {
        return Ok(Outcome::Agreed);
    }
    if tie.gone {
        return Ok(Outcome::Changed);
    }
    if wanted != tie.checkbox.status {
        let siblings = ties::of_note(store, &tie.vault, &tie.path)?;
        match (0..ATTEMPTS).find_map(|_| attempt(&tie, &siblings, wanted, privacy).transpose()) {
            Some(Ok(true)) => tie.checkbox.status = wanted,
            Some(Ok(false)) => return Ok(Outcome::Changed),
            Some(Err(error)) => return Ok(Outcome::Unwritable(error)),
            None => return Ok(Outcome::Unwritable(Error::failed("It keeps changing."))),
        }
    }
    store.write(|tx| {
        // The finding may have changed again meanwhile.
        let owed = (status(&tie)? != tie.checkbox.status).then_some(Owed::Now);
        ties::save(tx, &Tie { owed, problem: None, ..tie.clone() })
    })?;
    Ok(Outcome::Agreed)
}

/// Leaves a write for when the note can be reached again, or gives it up if its line has gone. Either is a problem to
/// tell of, once.
pub fn postpone(store: &Store, tie: &Tie, cause: &str) -> Result<()> {
    store.write(|tx| {
        let tie = ties::reread(&tx, tie)?;
        let (owed, problem) = if tie.gone { (None, UNIDENTIFIED) } else { (Some(Owed::Later), cause) };
        if tie.owed == Some(Owed::Now) {
            ties::save(tx, &Tie { owed, problem: Some(problem.into()), ..tie })
        } else {
            Ok(())
        }
    })
}

/// Whether the line was found and now has the mark, or none if the file changed under it.
///
/// It writes one byte in place. Replacing the file would lose whatever an editor had saved since it was read, along
/// with its owner, links and attributes.
fn attempt(tie: &Tie, siblings: &[Tie], wanted: Status, privacy: &Privacy) -> Result<Option<bool>> {
    let (path, name) = (Path::new(&tie.vault).join(&tie.path), Path::new(&tie.path));
    if !path.symlink_metadata().is_ok_and(|file| file.is_file()) {
        return Ok(Some(false));
    }
    let file = OpenOptions::new().read(true).write(true).open(&path).on_path("write", name)?;
    let stamp = || file.metadata().map(|file| Stamp::of(&file)).on_path("read", name);
    let read_as = stamp()?;
    let bytes = Note::bytes_of(&file, &tie.path)?;
    let boxes = Note::parse(&bytes, &tie.path, &Rules::default(), privacy)?.checklist.boxes;
    let old: Vec<_> = siblings.iter().map(|tie| Sighting::new(&tie.path, &tie.checkbox, false)).collect();
    let new: Vec<_> = boxes.iter().map(|checkbox| Sighting::new(&tie.path, checkbox, false)).collect();
    let found = pairing::pair(&old, &new).into_iter().zip(siblings).find(|(_, sibling)| sibling.id == tie.id);
    let found = found.and_then(|(found, _)| found).filter(|found| found.sure).map(|found| &boxes[found.new]);
    // A line that was changed may have moved to another note, leaving a similar one here.
    let Some(checkbox) = found.filter(|found| found.status == tie.checkbox.status && found.text == tie.checkbox.text)
    else {
        return Ok(Some(false));
    };
    let offset = offset_in_file(&bytes, &files::decode(bytes.clone(), &tie.path)?, checkbox.offset)?;
    let mut still = vec![0; bytes.len()];
    if file.read_exact_at(&mut still, 0).is_err() || still != bytes || Stamp::at(&path) != Some(read_as) {
        return Ok(None);
    }
    file.write_all_at(&[Checkbox::mark_for(wanted).0], offset as u64)
        .and_then(|()| file.sync_data())
        .on_path("write", name)?;
    // An editor that saves by renaming may have put another file in its place.
    Ok((Stamp::at(&path) == Some(stamp()?)).then_some(true))
}

/// Where the byte is that tells one ASCII mark from another.
fn offset_in_file(bytes: &[u8], text: &str, offset: usize) -> Result<usize> {
    if !text.as_bytes()[offset].is_ascii() {
        return Err(Error::refused("Its checkbox has a mark of your own, which Lodge leaves alone."));
    }
    Ok(match Encoding::for_bom(bytes).unwrap_or((UTF_8, 0)) {
        (encoding, start) if encoding == UTF_8 => start + offset,
        (encoding, start) => start + 2 * text[..offset].encode_utf16().count() + usize::from(encoding == UTF_16BE),
    })
}
