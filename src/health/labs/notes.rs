//! Lab results as Markdown notes, one for each day of testing.

use std::fmt::Write;
use std::path::Path;

use rusqlite::Connection;

use crate::error::Result;
use crate::files::{self, Durability};
use crate::health::period;
use crate::model::text::for_markdown;

/// Brings the notes in `labs/` under a folder up to date with the stored results.
pub fn write(db: &Connection, folder: &Path) -> Result<()> {
    let folder = folder.join("labs");
    for results in super::all(db)?.chunk_by(|a, b| a.day == b.day) {
        let day = results[0].day;
        let mut note = format!(
            "---\ndate: {day}\ndomain: medical\ntags: [private, labs]\n---\n\n# Lab results, {}\n\n\
             | Marker | Result | Unit | Reference | Status | Panel |\n|---|---|---|---|---|---|\n",
            period::day(day)
        );
        for own in results {
            let cells = [&own.name, &own.reading(), &own.unit, &own.range, &own.standing().to_string(), &own.panel];
            let _ = writeln!(note, "| {} |", cells.map(|cell| for_markdown(cell)).join(" | "));
        }
        let path = folder.join(format!("{day}.md"));
        if files::read_text(&path, files::NOTE).ok().as_ref() != Some(&note) {
            files::private_folder(&folder)?;
            files::replace(&path, note.as_bytes(), Durability::Rebuildable)?;
        }
    }
    Ok(())
}
