//! Calendars in files.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::{MAX_BYTES, Target, changed_meanwhile};
use crate::calendar::blocks::Block;
use crate::calendar::ics::write::{self, Editor};
use crate::calendar::ics::{self, Owner};
use crate::calendar::{Reading, Span, freebusy};
use crate::clock::Timestamp;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};

/// The bytes of a file, or of standard input for `-`.
pub fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == Path::new("-") {
        Box::new(std::io::stdin())
    } else {
        Box::new(File::open(path).on_path("read", path)?)
    };
    let mut bytes = Vec::new();
    if source.take(MAX_BYTES + 1).read_to_end(&mut bytes).on_path("read", path)? as u64 > MAX_BYTES {
        return Err(Error::invalid("It is larger than 200 MiB, which is the limit.").hint("Export fewer years."));
    }
    Ok(bytes)
}

/// Reads iCalendar or agent-bober's JSON, whichever the file holds.
pub fn read(path: &Path, window: Span, owner: Owner<'_>) -> Result<Reading> {
    let bytes = bytes_of(path)?;
    let (text, _, is_lossy) = encoding_rs::UTF_8.decode(&bytes);
    Ok(match text.trim_start().starts_with(['[', '{']) {
        true => freebusy::read(&text, owner.zone),
        // A fold inside a character is only sound once it is undone.
        false => ics::read(if is_lossy { &bytes } else { text.as_bytes() }, window, owner),
    })
}

/// Reads a file that need not be there yet.
pub fn read_own(path: &Path, window: Span, owner: Owner<'_>) -> Result<Reading> {
    Ok(content(path)?.map(|bytes| ics::read(&bytes, window, owner)).unwrap_or_default())
}

/// None for a file that is missing or blank.
pub fn content(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = path.try_exists().on_path("read", path)?.then(|| bytes_of(path)).transpose()?;
    Ok(bytes.filter(|bytes| !bytes.trim_ascii().is_empty()))
}

pub fn start(path: &Path, now: Timestamp) -> Result<bool> {
    if content(path)?.is_some() {
        return Ok(false);
    }
    files::replace(path, write::calendar([], now).as_bytes(), Durability::Synced).map(|()| true)
}

/// Makes all of `work`'s changes to what the file held `before` in one step, or none.
pub fn write<T>(
    path: &Path,
    before: Option<Vec<u8>>,
    owner: Owner<'_>,
    now: Timestamp,
    work: impl FnOnce(&mut dyn Target) -> Result<T>,
) -> Result<T> {
    let blank = write::calendar([], now);
    let old = before.as_deref().unwrap_or(blank.as_bytes());
    let mut target = FileTarget { editor: Editor::new(old)?, owner, now };
    let value = work(&mut target)?;
    let new = target.editor.finish();
    if new == old {
        return Ok(value);
    }
    let permissions = fs::metadata(path).map(|file| file.permissions()).ok();
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(Error::refused(format!("{} is read-only.", path.display())).hint("Check its permissions."));
    }
    if content(path)? != before {
        return Err(changed_meanwhile());
    }
    files::replace(path, &new, Durability::Synced)?;
    // A calendar program of another user, or a web server, may be reading it.
    permissions.map_or(Ok(()), |permissions| fs::set_permissions(path, permissions)).on_path("write", path)?;
    Ok(value)
}

struct FileTarget<'a> {
    editor: Editor<'a>,
    owner: Owner<'a>,
    now: Timestamp,
}

impl Target for FileTarget<'_> {
    fn find(&mut self, uid: &str) -> Result<Option<Span>> {
        Ok(self.editor.find(uid, self.owner))
    }

    fn add(&mut self, block: &Block) -> Result<bool> {
        let is_new = !self.editor.has(&block.uid);
        if is_new {
            self.editor.put(block, self.now);
        }
        Ok(is_new)
    }

    fn change(&mut self, block: &Block) -> Result<()> {
        self.editor.put(block, self.now);
        Ok(())
    }

    fn remove(&mut self, uid: &str) -> Result<()> {
        self.editor.remove(uid);
        Ok(())
    }
}
