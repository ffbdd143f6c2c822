//! The facts and notes in a project folder of agent-bober's.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, Row};
use walkdir::WalkDir;

use super::time;
use crate::error::Result;
use crate::model::{Fact, Statement};
use crate::store::Sql;
use crate::transfer::Report;

pub(super) const IS_FINDING: &str = "scope = 'hub' AND predicate = 'finding'";
const IS_SUPPLEMENT: &str = "scope = 'medical' AND predicate = 'dose'";
/// The project's folders of notes, and what each is called in the vault.
const NOTE_FOLDERS: [(&str, &str); 2] = [("research", "research"), ("notes", "Notes")];

/// Every version of the facts in one store. Those of another namespace than the main one get its name before their scope.
pub(super) fn facts(db: &Connection, namespace: Option<&str>, report: &mut Report) -> Result<Vec<Fact>> {
    let sql = format!(
        "SELECT id, scope, subject, predicate, value, confidence, source_run_id, t_valid, t_invalid, t_created, \
         t_invalidated FROM semantic_facts WHERE NOT ({IS_FINDING}) AND NOT ({IS_SUPPLEMENT}) ORDER BY t_created, rowid"
    );
    let rows = db.all(&sql, [], |row| Ok(read(row, namespace)))?;
    report.leave("unreadable facts", rows.iter().filter(|fact| fact.is_none()).count());
    Ok(rows.into_iter().flatten().collect())
}

fn read(row: &Row, namespace: Option<&str>) -> Option<Fact> {
    let text = |column| row.get::<_, String>(column).ok();
    let instant = |column| time::instant(&text(column)?);
    let end = |column| if text(column).is_some() { instant(column).map(Some) } else { Some(None) };
    let scope = match (namespace, text(1)?) {
        (Some(namespace), scope) if scope != namespace => format!("{namespace}/{scope}"),
        (_, scope) => scope,
    };
    let statement = Statement {
        scope,
        subject: text(2)?,
        predicate: text(3)?,
        value: text(4)?,
        confidence: row.get(5).unwrap_or(1.0),
        run: text(6),
        note: None,
        private: namespace == Some("medical") || text(1)? == "medical",
    };
    Some(Fact {
        id: text(0)?,
        statement,
        valid: instant(7)?,
        invalid: end(8)?,
        created: instant(9)?,
        invalidated: end(10)?,
    })
}

/// Each note's file, with its path in the vault. Links are not followed.
pub(super) fn notes(root: &Path, report: &mut Report) -> Vec<(PathBuf, String)> {
    let mut notes = Vec::new();
    for (folder, in_vault) in NOTE_FOLDERS.map(|(folder, in_vault)| (root.join(folder), in_vault)) {
        let is_visible = |entry: &walkdir::DirEntry| !entry.file_name().to_string_lossy().starts_with('.');
        let walk = WalkDir::new(&folder).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_visible);
        for entry in walk.flatten().filter(|entry| entry.file_type().is_file()) {
            let is_note = entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("md"));
            match entry.path().strip_prefix(&folder).ok().and_then(Path::to_str).filter(|_| is_note) {
                Some(path) => notes.push((entry.path().to_owned(), format!("{in_vault}/{path}"))),
                None => report.leave("other files among the notes", 1),
            }
        }
    }
    notes
}
