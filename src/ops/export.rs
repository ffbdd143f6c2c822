//! Writing all findings out.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::App;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};
use crate::model::Surface;
use crate::transfer::write::Source;

pub use crate::transfer::write::Format;

/// Streams one state of all findings, as `surface` may show them, and says how many there were.
pub fn to_writer(app: &App, format: Format, surface: Surface, out: &mut dyn Write) -> Result<usize> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let source = |db| Source { db, moment: app.moment(), privacy: &app.config.privacy, surface };
    let count = app.store.read(|_| format.write(source(&app.store), &mut out))?;
    out.flush()?;
    Ok(count)
}

/// Writes a file in one step. Without `force` it replaces nothing: an earlier export may be edited, or another home's.
pub fn to_file(app: &App, format: Format, path: &Path, force: bool) -> Result<usize> {
    if path.exists() && !path.is_file() {
        return Err(Error::invalid(format!("{} is not a file.", path.display()))
            .hint("Name a file, or leave --to out to print the export."));
    }
    let (real, root) = (path.canonicalize().ok(), app.home.root().canonicalize()?);
    let is_own = |file: PathBuf| crate::backup::is_database(&file) || file == root.join("config.toml");
    if real.filter(|file| file.starts_with(&root)).is_some_and(is_own) {
        return Err(Error::refused(format!("{} is Lodge's own.", path.display())).hint("Choose another name."));
    }
    if !force && path.metadata().is_ok_and(|file| file.len() > 0) {
        return Err(Error::refused(format!("{} is there already.", path.display()))
            .hint("Choose another name, or add --force to replace it."));
    }
    // JSON is for moving, so it must not be left incomplete.
    if format == Format::Json {
        super::vault::keep_out(app, path, "A JSON export, which holds every finding in full,")?;
    }
    let surface = super::vault::surface_of(app, path)?;
    files::replace_with(path, Durability::Synced, |file| {
        if format == Format::Csv {
            // Without this mark, Excel takes UTF-8 for another encoding.
            file.write_all("\u{feff}".as_bytes()).on_path("write", path)?;
        }
        to_writer(app, format, surface, file)
    })
}
