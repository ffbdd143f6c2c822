//! Which documents a query's filters, phrases and exclusions admit, however they are then ranked.

use rusqlite::Connection;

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
        let mut required: Vec<String> = query.phrases.iter().map(|run| phrase(run)).collect();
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
        let mut excluded: Vec<String> = query.excluded.iter().map(|run| phrase(run)).collect();
        excluded.extend(query.withheld.iter().map(|facet| phrase(&facet.terms()[..1])));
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
