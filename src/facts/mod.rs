//! Facts: statements with two time axes, when they were true and when they were on record.
//!
//! A scope, subject and predicate have at most one current version. No version is ever deleted.

mod query;

use std::collections::BTreeMap;
use std::path::Path;

use chrono::TimeDelta;
use rusqlite::params;
use serde::Serialize;

pub use query::{Filter, View, changed_since, find, get, list, revision, versions};

use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Fact, Statement};
use crate::store::{Sql, Tx};

const NEXT_REVISION: &str = "(SELECT coalesce(max(revision), 0) + 1 FROM facts)";

#[derive(Clone, Debug)]
pub enum Recorded {
    Added,
    /// In the place of this version.
    Replaced(Box<Fact>),
    Unchanged,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Derived {
    pub added: usize,
    pub updated: usize,
    pub unchanged: usize,
    pub ended: usize,
}

/// Puts a statement on record, true since `valid`. Another value ends the current version; the same does nothing.
pub fn record(tx: Tx<'_>, statement: Statement, valid: Timestamp, now: Timestamp) -> Result<(Fact, Recorded)> {
    statement.check()?;
    let last = versions(&tx, &statement)?.pop();
    // A clock that was set back must not put a version before the one that it follows.
    let mut created = last.as_ref().map_or(now, |last| now.max(last.invalidated.unwrap_or(last.created)));
    let current = last.filter(Fact::is_current);
    if let Some(mut same) = current.clone().filter(|current| current.statement.value == statement.value) {
        if statement.private && !same.statement.private {
            same.statement.private = true;
            save(tx, &same)?;
        }
        return Ok((same, Recorded::Unchanged));
    }
    while query::find(&tx, &statement.id(created))?.is_some() {
        created = created + TimeDelta::milliseconds(1);
    }
    let fact = Fact { id: statement.id(created), statement, valid, invalid: None, created, invalidated: None };
    let replaced = current.map(|current| supersede(tx, current, &fact)).transpose()?;
    save(tx, &fact)?;
    Ok((fact, replaced.map_or(Recorded::Added, |old| Recorded::Replaced(Box::new(old)))))
}

/// Takes a version off the record, which says nothing about when it was true.
pub fn invalidate(tx: Tx<'_>, fact: Fact, now: Timestamp) -> Result<Fact> {
    if !fact.is_current() {
        return Ok(fact);
    }
    let fact = Fact { invalidated: Some(now.max(fact.created)), ..fact };
    save(tx, &fact).map(|()| fact)
}

/// Takes in a version from another store, with its own id and times, and says whether that changed anything.
pub fn adopt(tx: Tx<'_>, fact: &Fact) -> Result<bool> {
    if query::find(&tx, &fact.id)?.is_some_and(|known| fact.is_current() || !known.is_current()) {
        return Ok(false);
    }
    save(tx, fact)?;
    // Both stores may have gone on with the same key. The later word stands.
    let mut current: Vec<Fact> = versions(&tx, &fact.statement)?.into_iter().filter(Fact::is_current).collect();
    if let Some(latest) = current.pop() {
        current.into_iter().try_for_each(|earlier| supersede(tx, earlier, &latest).map(drop))?;
    }
    Ok(true)
}

/// Deletes every version of the facts in a scope or under it, and of those that came from the notes in a folder.
pub fn erase(tx: Tx<'_>, scope: &str, folder: &Path) -> Result<()> {
    let sql = "DELETE FROM facts WHERE scope LIKE ?1 OR scope LIKE ?1 || '.%' OR scope LIKE ?1 || '/%' OR instr(note, ?2) = 1";
    tx.run(sql, (scope, folder.join("").to_string_lossy())).map(drop)
}

/// Records what a note says, unless the owner has invalidated that very value.
pub fn derive(tx: Tx<'_>, statement: Statement, now: Timestamp, tally: &mut Derived) -> Result<()> {
    let last = versions(&tx, &statement)?.pop();
    if let Some(mut last) = last.filter(|last| last.invalid.is_none() && last.statement.value == statement.value) {
        // The note may have moved, or its label changed.
        let private = statement.private || last.statement.private && last.statement.note.is_none();
        if (&last.statement.note, last.statement.private) != (&statement.note, private) {
            (last.statement.note, last.statement.private) = (statement.note, private);
            save(tx, &last)?;
        }
        tally.unchanged += 1;
        return Ok(());
    }
    match record(tx, statement, now, now)?.1 {
        Recorded::Replaced(_) => tally.updated += 1,
        Recorded::Added | Recorded::Unchanged => tally.added += 1,
    }
    Ok(())
}

/// Ends a scope's facts that came from a note which `was_read`, and that no note says any longer.
pub fn end_unsaid(
    tx: Tx<'_>,
    scope: &str,
    said: &BTreeMap<(String, String), Statement>,
    was_read: impl Fn(&Path) -> bool,
    now: Timestamp,
) -> Result<usize> {
    let mut gone = list(&tx, &Filter { scope: Some(scope.into()), ..Filter::default() }, View::Current)?;
    gone.retain(|Fact { statement, .. }| {
        statement.note.as_ref().is_some_and(|note| was_read(Path::new(note)))
            && !said.contains_key(&(statement.subject.clone(), statement.predicate.clone()))
    });
    for fact in &gone {
        let end = Some(now.max(fact.created));
        save(tx, &Fact { invalid: end, invalidated: end, ..fact.clone() })?;
    }
    Ok(gone.len())
}

fn supersede(tx: Tx<'_>, old: Fact, new: &Fact) -> Result<Fact> {
    let old = Fact { invalid: Some(new.valid), invalidated: Some(new.created), ..old };
    save(tx, &old).map(|()| old)
}

fn save(tx: Tx<'_>, fact: &Fact) -> Result<()> {
    let Fact { id, statement, valid, invalid, created, invalidated } = fact;
    let Statement { scope, subject, predicate, value, confidence, run, note, private } = statement;
    let sql = format!(
        "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, {NEXT_REVISION}) ON CONFLICT (id) DO UPDATE \
         SET note = ?8, private = ?9, t_invalid = ?11, t_invalidated = ?13, revision = excluded.revision"
    );
    let row = params![
        id,
        scope,
        subject,
        predicate,
        value,
        confidence,
        run,
        note,
        private,
        valid,
        invalid,
        created,
        invalidated
    ];
    tx.run(&sql, row).map(drop)
}
