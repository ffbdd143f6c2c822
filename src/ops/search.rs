//! Searching notes and findings in one ranked list.

use std::path::Path;

use super::index::{self, Look};
use super::{App, vault};
use crate::error::{Error, Result};
use crate::model::{Finding, Sensitivity};
use crate::search::{self, DocumentId, Kind, Query, Sieve, Snippet, Stored};
use crate::store::{Store, findings};
use crate::transfer::Progress;
use crate::vault::catalog;

#[derive(Clone, Debug)]
pub struct Hit {
    pub source: Source,
    pub title: String,
    pub snippet: Snippet,
    pub sensitivity: Sensitivity,
}

#[derive(Clone, Debug)]
pub enum Source {
    Note { vault: String, path: String },
    Finding(Box<Finding>),
}

#[derive(Clone, Debug)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    /// What may be missing from them.
    pub warnings: Vec<Error>,
}

/// Brings the index up to date, then searches it.
pub fn search(app: &App, text: &str, limit: usize, progress: Progress<'_>) -> Result<Found> {
    let query = Query::parse(text);
    if query.is_empty() {
        let warning = Error::invalid("There are no words to search for.").hint("Signs and spaces are not indexed.");
        return Ok(Found { hits: Vec::new(), warnings: vec![warning] });
    }
    index::with(app, |index| {
        let mut caught_up = index::catch_up(app, index, Look::Quick, progress)?;
        let mut hits = best(app, index, &query, limit)?;
        if caught_up.glanced && !are_current(index, &hits)? {
            caught_up = index::catch_up(app, index, Look::Thorough, progress)?;
            hits = best(app, index, &query, limit)?;
        }
        caught_up.warnings.extend((caught_up.glanced && hits.is_empty()).then(|| {
            Error::not_found("What was added to an older note in the last few seconds may be missing.")
                .hint("`lodge vault reindex` reads it at once.")
        }));
        Ok(Found { hits, warnings: caught_up.warnings })
    })
}

fn best(app: &App, index: &Store, query: &Query, limit: usize) -> Result<Vec<Hit>> {
    let ranked = search::rank(index, query, &Sieve::of(index, query)?, limit)?;
    let vaults = vault::followed(app)?;
    ranked.iter().filter_map(|scored| hit(app, index, &vaults, query, scored.id).transpose()).collect()
}

fn hit(app: &App, index: &Store, vaults: &[String], query: &Query, id: DocumentId) -> Result<Option<Hit>> {
    let Some(Stored { kind, name, mut sensitivity, title, text }) = Stored::get(index, id)? else { return Ok(None) };
    let mut snippet = Snippet::of(&text, query);
    let source = match kind {
        Kind::Note => {
            let within = vaults.iter().filter_map(|vault| Some((vault, Path::new(&name).strip_prefix(vault).ok()?)));
            let Some((vault, path)) = within.max_by_key(|(vault, _)| vault.len()) else { return Ok(None) };
            Source::Note { vault: vault.clone(), path: path.to_string_lossy().into_owned() }
        }
        Kind::Finding => {
            let Some(finding) = findings::find(&app.store, name.parse().unwrap_or_default())? else { return Ok(None) };
            // The settings may have made it private since it was indexed.
            sensitivity = app.config.privacy.sensitivity(&finding);
            Source::Finding(finding.into())
        }
    };
    if snippet.marks.is_empty() {
        snippet = Some(Snippet::of(&title, query)).filter(|of_title| !of_title.marks.is_empty()).unwrap_or(snippet);
    }
    Ok(Some(Hit { source, title, snippet, sensitivity }))
}

fn are_current(index: &Store, hits: &[Hit]) -> Result<bool> {
    hits.iter().try_fold(true, |so_far, hit| match &hit.source {
        Source::Note { vault, path } => Ok(so_far && catalog::is_current(index, vault, path)?),
        Source::Finding(_) => Ok(so_far),
    })
}
