//! Lab results as Markdown notes, one for each day of testing.

use std::fmt::{Display, Write};
use std::path::Path;

use rusqlite::Connection;

use crate::error::Result;
use crate::files::{self, Durability};
use crate::health::period;
use crate::model::text::for_markdown;

/// Brings the notes in `labs/` under a folder up to date with the stored results.
pub fn write(db: &Connection, folder: &Path) -> Result<()> {
    let folder = folder.join("labs");
    let mut stale = if folder.exists() { files::names_in(&folder)? } else { Vec::new() };
    for results in super::all(db)?.chunk_by(|a, b| a.day == b.day) {
        let day = results[0].day;
        let mut note = format!(
            "{}{}\n\n| Marker | Result | Unit | Reference | Status | Panel |\n|---|---|---|---|---|---|\n",
            head(day),
            period::day(day)
        );
        for own in results {
            let cells = [&own.name, &own.reading(), &own.unit, &own.range, &own.standing().to_string(), &own.panel];
            let _ = writeln!(note, "| {} |", cells.map(|cell| for_markdown(cell)).join(" | "));
        }
        let path = folder.join(format!("{day}.md"));
        stale.retain(|name| !path.ends_with(name));
        if files::read_text(&path, files::NOTE).ok().as_ref() != Some(&note) {
            files::private_folder(&folder)?;
            files::replace(&path, note.as_bytes(), Durability::Rebuildable)?;
        }
    }
    for path in stale.iter().map(|name| folder.join(name)) {
        // A note of the owner's stays.
        let head = head(path.file_stem().unwrap_or_default().display());
        if files::read_text(&path, files::NOTE).is_ok_and(|note| note.starts_with(&head)) {
            files::remove(&path)?;
        }
    }
    Ok(())
}

fn head(day: impl Display) -> String {
    format!("---\ndate: {day}\ndomain: medical\ntags: [private, labs]\n---\n\n# Lab results, ")
}
