//! Which documents a query's filters, phrases and exclusions admit, however they are then ranked.

use rusqlite::Connection;

use super::query::Word;
use super::{DocumentId, Facet, Kind, Query, words};
use crate::error::Result;
use crate::store::Sql;

#[derive(Debug)]
pub struct Sieve {
    kinds: Vec<Kind>,
    /// In order. None if the query asks for no phrase and no facet.
    required: Option<Vec<DocumentId>>,
    excluded: Vec<DocumentId>,
}

impl Sieve {
    pub fn of(index: &Connection, query: &Query) -> Result<Self> {
        let expression = |run: &Vec<Word>| Ok(format!("({})", spellings(index, run)?.join(" OR ")));
        let mut required: Vec<String> = query.phrases.iter().map(expression).collect::<Result<_>>()?;
        for facet in &query.facets {
            let term = phrase(&facet.terms()[..1]);
            required.push(match facet {
                // A tag that nothing has, such as "#include", is a word. That would tell of private tags.
                Facet::Tag(name) | Facet::Domain(name) if !query.ordinary_only && !exists(index, &term)? => {
                    phrase(&[words::stem(&words::fold(name))])
                }
                _ => term,
            });
        }
        let mut excluded: Vec<String> = query.excluded.iter().map(expression).collect::<Result<_>>()?;
        excluded.extend(query.withheld.iter().chain(&query.shunned).map(|facet| phrase(&facet.terms()[..1])));
        Ok(Self {
            kinds: query.kinds.clone(),
            required: (!required.is_empty()).then(|| matching(index, &required.join(" AND "))).transpose()?,
            excluded: if excluded.is_empty() { Vec::new() } else { matching(index, &excluded.join(" OR "))? },
        })
    }

    pub fn admits(&self, id: DocumentId) -> bool {
        (self.kinds.is_empty() || self.kinds.iter().any(|kind| *kind as usize == id.kind_number()))
            && self.required.as_ref().is_none_or(|required| required.binary_search(&id).is_ok())
            && self.excluded.binary_search(&id).is_err()
    }

    /// All that it admits, in order.
    pub(super) fn all(&self, index: &Connection) -> Result<Vec<DocumentId>> {
        let mut all = match &self.required {
            Some(required) => required.clone(),
            None => index.all("SELECT id FROM documents", [], |row| row.get(0).map(DocumentId))?,
        };
        all.retain(|id| self.admits(*id));
        all.sort_unstable();
        Ok(all)
    }
}

/// Whether each of a query's words is in some document.
pub fn knows_words(index: &Connection, query: &Query) -> Result<bool> {
    let mut whole = query.words.iter().filter(|word| !word.filler && word.prefix.is_none());
    whole.try_fold(true, |so_far, word| Ok(so_far && exists(index, &phrase(std::slice::from_ref(&word.term)))?))
}

/// The phrases in FTS5's syntax that a run of words stands for. There may be several if it ends in a star.
pub(super) fn spellings(index: &Connection, run: &[Word]) -> Result<Vec<String>> {
    let Some((last, start)) = run.split_last() else { return Ok(Vec::new()) };
    let ending_in =
        |term: &String| phrase(&start.iter().map(|word| &word.term).chain([term]).cloned().collect::<Vec<_>>());
    let Some(prefix) = &last.prefix else { return Ok(vec![ending_in(&last.term)]) };
    let shortened = "SELECT DISTINCT term FROM stems WHERE word BETWEEN ?1 AND ?2 AND term NOT BETWEEN ?1 AND ?2";
    let mut all =
        index.all(shortened, (prefix, format!("{prefix}{}", char::MAX)), |row| Ok(ending_in(&row.get(0)?)))?;
    all.push(format!("{} *", ending_in(prefix)));
    Ok(all)
}

/// A run of terms in FTS5's syntax. Terms hold no quotes.
pub(super) fn phrase(terms: &[String]) -> String {
    format!("\"{}\"", terms.join(" "))
}

/// The documents that match an expression in FTS5's syntax, in order.
pub(super) fn matching(index: &Connection, expression: &str) -> Result<Vec<DocumentId>> {
    index.all("SELECT rowid FROM terms(?) ORDER BY rowid", [expression], |row| row.get(0).map(DocumentId))
}

fn exists(index: &Connection, expression: &str) -> Result<bool> {
    index.value("SELECT EXISTS (SELECT 1 FROM terms(?))", [expression])
}
