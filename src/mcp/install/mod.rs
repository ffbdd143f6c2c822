//! Registering Lodge with an editor, beside whatever its user has set up.

mod commands;
mod editor;
mod registration;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

pub use self::editor::Editor;
use self::registration::Launch;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};
use crate::ops::{self, App};

/// Claude Code keeps its history in the same file as its servers.
const MAX_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Serialize)]
pub struct Touched {
    pub path: PathBuf,
    pub fate: Fate,
    /// The fate is that of Lodge's entry in the file.
    #[serde(skip)]
    pub is_entry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Added,
    Updated,
    Unchanged,
    Removed,
    /// The user wrote or changed it.
    Kept,
}

/// Adds the server and a command for each workflow, or brings them up to date.
pub fn install(app: &App, editor: Editor) -> Result<Vec<Touched>> {
    let launch = Launch { program: as_text(&ops::service::lasting_program()?)?, home: as_text(app.home.root())? };
    bring_to(editor, Some(&launch), &ops::tools::workflows(app)?)
}

pub fn uninstall(editor: Editor) -> Result<Vec<Touched>> {
    bring_to(editor, None, &[])
}

fn bring_to(editor: Editor, launch: Option<&Launch>, workflows: &[(String, String)]) -> Result<Vec<Touched>> {
    let places = editor.places()?;
    let mut touched = Vec::new();
    for path in places.settings {
        let text = read(&path)?.unwrap_or_default();
        let (fate, edited) = registration::edit(editor, &text, launch).map_err(|cause| {
            Error::invalid(format!("{} was left as it is: {cause}.", path.display()))
                .hint("Correct it, then try again.")
        })?;
        if matches!(fate, Fate::Added | Fate::Updated | Fate::Removed) {
            write(&path, &edited)?;
        }
        touched.push(Touched { path, fate, is_entry: true });
    }
    touched.extend(commands::bring_to(editor, &places.commands, workflows)?);
    Ok(touched)
}

fn as_text(path: &Path) -> Result<String> {
    path.to_str().map(Into::into).ok_or_else(|| Error::invalid(format!("The path {} is not UTF-8.", path.display())))
}

/// The file exactly as it is, since all but Lodge's part is written back.
fn read(path: &Path) -> Result<Option<String>> {
    if path.metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        return Ok(None);
    }
    String::from_utf8(files::read_bytes(path, MAX_BYTES)?).map(Some).map_err(|_| {
        Error::invalid(format!("{} is not UTF-8, so it was left as it is.", path.display())).hint("Save it as UTF-8.")
    })
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map_or(Ok(()), |folder| fs::create_dir_all(folder).on_path("make", folder))?;
    let permissions = path.metadata().ok().map(|file| file.permissions());
    files::replace(path, text.as_bytes(), Durability::Synced)?;
    permissions.map_or(Ok(()), |permissions| fs::set_permissions(path, permissions).on_path("write", path))
}
