//! Reading facts, now or at any point of either time axis.

use rusqlite::{Connection, Row};

use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Fact, Statement, text};
use crate::store::Sql;

const SELECT: &str = "SELECT * FROM facts";
/// Oldest first. The current version is last, whatever an import says of its time.
const IN_ORDER: &str = "t_invalidated IS NULL, t_created, rowid";

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub scope: Option<String>,
    pub subject: Option<String>,
    pub predicate: Option<String>,
}

#[derive(Clone, Copy, Debug)]
pub enum View {
    Current,
    Everything,
    /// What was current then.
    OnRecord(Timestamp),
    /// What was true at `valid`, as far as was known at `known`, or is now.
    True {
        valid: Timestamp,
        known: Option<Timestamp>,
    },
}

impl View {
    fn shows(self, fact: &Fact) -> bool {
        let on_record = |known| fact.created <= known && fact.invalidated.is_none_or(|end| end > known);
        match self {
            Self::Current => fact.is_current(),
            Self::Everything => true,
            Self::OnRecord(known) => on_record(known),
            Self::True { valid, known } => {
                let known = known.unwrap_or(Timestamp(i64::MAX));
                // Its end became known when it left the record. One that left without an end was taken back.
                let lasted = on_record(known) || fact.created <= known && fact.invalid.is_some_and(|end| end > valid);
                fact.valid <= valid && lasted
            }
        }
    }
}

/// By scope, subject and predicate.
pub fn list(db: &Connection, filter: &Filter, view: View) -> Result<Vec<Fact>> {
    let wanted = [("scope", &filter.scope), ("subject", &filter.subject), ("predicate", &filter.predicate)];
    let wanted = wanted.into_iter().filter_map(|(column, value)| Some((format!(" AND {column} = ?"), value.as_ref()?)));
    let (conditions, values): (String, Vec<&String>) = wanted.unzip();
    let sql = format!("{SELECT} WHERE 1{conditions} ORDER BY scope, subject, predicate, {IN_ORDER}");
    let all = db.all(&sql, rusqlite::params_from_iter(values), read)?;
    let same_key = |a: &Fact, b: &Fact| key(&a.statement) == key(&b.statement);
    let shown = all.chunk_by(same_key).flat_map(|versions| match view {
        View::Everything => versions.iter().collect(),
        _ => Vec::from_iter(latest_word(versions, view)),
    });
    Ok(shown.cloned().collect())
}

/// A backdated version overlaps earlier ones, and overrules them from its start on.
fn latest_word(versions: &[Fact], view: View) -> Option<&Fact> {
    let View::True { valid, known } = view else { return versions.iter().rev().find(|fact| view.shows(fact)) };
    let speaks = |fact: &&Fact| fact.valid <= valid && known.is_none_or(|known| fact.created <= known);
    versions.iter().rev().find(speaks).filter(|fact| view.shows(fact))
}

/// Every version with this scope, subject and predicate, oldest first.
pub fn versions(db: &Connection, of: &Statement) -> Result<Vec<Fact>> {
    db.all(&format!("{SELECT} WHERE scope = ? AND subject = ? AND predicate = ? ORDER BY {IN_ORDER}"), key(of), read)
}

pub fn find(db: &Connection, id: &str) -> Result<Option<Fact>> {
    db.first(&format!("{SELECT} WHERE id = ?"), [id], read)
}

/// By its id, or by a beginning of at least four characters that no other id has.
pub fn get(db: &Connection, id: &str) -> Result<Fact> {
    let id = id.trim().to_lowercase();
    let mut found = db.all(&format!("{SELECT} WHERE id >= ?1 AND id < ?1 || '~' LIMIT 2"), [&id], read)?;
    let shown = text::one_line(&id, 40);
    match (found.pop().filter(|_| id.len() >= 4), found.is_empty()) {
        (Some(fact), true) => Ok(fact),
        (Some(_), false) => {
            Err(Error::invalid(format!("Several facts begin with {shown}.")).hint("Give the whole id."))
        }
        (None, _) => Err(Error::not_found(format!("There is no fact {shown}.")).hint("`lodge facts list` shows them.")),
    }
}

/// A number that grows with every change.
pub fn revision(db: &Connection) -> Result<i64> {
    db.value("SELECT coalesce(max(revision), 0) FROM facts", [])
}

pub fn changed_since(db: &Connection, revision: i64) -> Result<Vec<Fact>> {
    db.all(&format!("{SELECT} WHERE revision > ? ORDER BY revision"), [revision], read)
}

fn key(statement: &Statement) -> [&str; 3] {
    [&statement.scope, &statement.subject, &statement.predicate]
}

fn read(row: &Row) -> rusqlite::Result<Fact> {
    let (id, scope, subject, predicate, value, confidence, run, note, private, valid, invalid, created, invalidated) =
        row.try_into()?;
    let statement = Statement { scope, subject, predicate, value, confidence, run, note, private };
    Ok(Fact { id, statement, valid, invalid, created, invalidated })
}
