//! Writing all findings out.

use std::fs::{self, File};
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use super::App;
use crate::error::{Error, OnPath, Result};
use crate::model::Surface;
use crate::transfer::write::{self, Source};

pub use crate::transfer::write::Format;

/// Streams one state of all findings, as `surface` may show them, and says how many there were.
pub fn to_writer(app: &App, format: Format, surface: Surface, out: &mut dyn Write) -> Result<usize> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let source = |db| Source { db, moment: app.moment(), privacy: &app.config.privacy, surface };
    let count = app.store.read(|_| format.write(source(&app.store), &mut out))?;
    out.flush()?;
    Ok(count)
}

/// Writes a file in one step. Without `force`, it replaces nothing but an earlier export.
pub fn to_file(app: &App, format: Format, path: &Path, force: bool) -> Result<usize> {
    let real = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).on_path("write", path)?;
    if real.exists() && !real.is_file() {
        return Err(Error::invalid(format!("{} is not a file.", path.display()))
            .hint("Name a file, or leave --to out to print the export."));
    }
    if real.exists() && !force && !is_replaceable(&real).on_path("read", path)? {
        return Err(Error::refused(format!("{} is there already, and is not an export.", path.display()))
            .hint("Choose another name, or add --force to replace it."));
    }
    let folder = fs::canonicalize(real.parent().unwrap_or(&real)).on_path("write", path)?;
    // The vault is often synced. JSON is for moving, and must be complete wherever it lies.
    let in_vault = fs::canonicalize(app.config.vault(&app.home)).is_ok_and(|vault| folder.starts_with(vault));
    let surface = if in_vault && format != Format::Json { Surface::Vault } else { Surface::Terminal };
    let mut draft = tempfile::NamedTempFile::new_in(folder).on_path("write", path)?;
    if format == Format::Csv {
        // Without this mark, Excel takes UTF-8 for another encoding.
        draft.write_all("\u{feff}".as_bytes()).on_path("write", path)?;
    }
    let count = to_writer(app, format, surface, &mut draft)?;
    draft.as_file().sync_all().on_path("write", path)?;
    draft.persist(real).map_err(|failure| failure.error).on_path("write", path)?;
    Ok(count)
}

fn is_replaceable(path: &Path) -> std::io::Result<bool> {
    let mut beginning = Vec::new();
    File::open(path)?.take(1024).read_to_end(&mut beginning)?;
    Ok(beginning.is_empty() || write::is_export(&String::from_utf8_lossy(&beginning)))
}
