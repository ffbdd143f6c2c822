//! Bringing agent-bober's facts and notes over.

use std::path::Path;

use super::App;
use super::notes::Shelf;
use crate::error::Result;
use crate::facts;
use crate::model::text;
use crate::store::{Store, marks};
use crate::transfer::Report;
use crate::transfer::read::bober::Project;
use crate::vault::{Note, Rules, filing};

pub(super) fn bring(app: &App, project: &Project, report: &mut Report) -> Result<()> {
    let scratch = (report.dry_run && !project.facts.is_empty()).then(|| app.store.scratch_copy()).transpose()?;
    let store: &Store = scratch.as_ref().unwrap_or(&app.store);
    let (mut versions, mut adopted, mut copied) = (project.facts.iter(), 0, 0);
    store.write_in_batches(|tx| {
        let Some(fact) = versions.next() else { return Ok(false) };
        adopted += usize::from(facts::adopt(tx, fact)?);
        Ok(true)
    })?;
    for (file, path) in &project.notes {
        match copy(app, file, path, report.dry_run) {
            Ok(is_new) => copied += usize::from(is_new),
            Err(fault) => {
                report.leave("notes", 1);
                report.warn(fault.to_string());
            }
        }
    }
    (report.facts, report.notes) = (adopted, copied);
    Ok(())
}

/// Copies a note once: what the owner then does with the copy is theirs. Says whether it was new.
fn copy(app: &App, file: &Path, path: &str, dry_run: bool) -> Result<bool> {
    let bytes = Note::bytes(Path::new(""), &file.to_string_lossy())?;
    let mark = format!("imported-note:{}", text::short_hash(&[path, &String::from_utf8_lossy(&bytes)]));
    let is_in_a_vault = super::vault::followed(app)?.iter().any(|vault| file.starts_with(vault));
    if is_in_a_vault || marks::get::<bool>(&app.store, &mark)?.is_some() {
        return Ok(false);
    }
    let private = Note::parse(&bytes, path, &Rules::default(), &app.config.privacy)?.private;
    let root = Shelf::of(app, app.now(), private)?.root;
    // Research jobs keep their private notes beside the private vault, not in it.
    let is_private_research = root == app.home.private_notes() && path.starts_with("research/");
    let wanted = if is_private_research { app.home.private() } else { root }.join(path);
    let is_new = filing::find_place(&wanted, |other| other == bytes).1;
    if !dry_run {
        filing::save(&wanted, &bytes)?;
        app.store.write(|tx| marks::set(tx, &mark, &true))?;
    }
    Ok(is_new)
}
