//! Searching notes, findings and facts in one ranked list.

use std::collections::HashMap;
use std::path::Path;

use super::index::{self, Look};
use super::{App, embedding, vault};
use crate::error::{Error, Result};
use crate::facts;
use crate::model::{Fact, Finding, Sensitivity};
use crate::search::{self, DocumentId, Kind, Query, Sieve, Snippet, Stored, fusion, passages, vectors};
use crate::store::{Store, findings};
use crate::transfer::Progress;
use crate::vault::catalog;

#[derive(Clone, Debug)]
pub struct Hit {
    pub source: Source,
    pub title: String,
    pub snippet: Snippet,
    pub sensitivity: Sensitivity,
    pub text: String,
    /// The number of its passage that is nearest in meaning.
    pub nearest: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ranking {
    Keywords,
    /// By meaning too, as far as there are embeddings.
    Fused,
}

/// How like the query each embedded passage is.
type Likenesses = HashMap<i64, f32>;

#[derive(Clone, Debug)]
pub enum Source {
    Note { vault: String, path: String },
    Finding(Box<Finding>),
    Fact(Box<Fact>),
}

#[derive(Clone, Debug)]
pub struct Found {
    /// Best first.
    pub hits: Vec<Hit>,
    /// What may be missing from them.
    pub warnings: Vec<Error>,
}

/// Brings the index up to date, then searches it.
pub fn search(app: &App, text: &str, limit: usize, ranking: Ranking, progress: Progress<'_>) -> Result<Found> {
    up_to(Sensitivity::Private, app, text, limit, ranking, progress)
}

/// Searches as if nothing above a label were there.
pub fn up_to(
    ceiling: Sensitivity,
    app: &App,
    text: &str,
    limit: usize,
    ranking: Ranking,
    progress: Progress<'_>,
) -> Result<Found> {
    let mut query = Query::parse(text);
    if ceiling == Sensitivity::Ordinary {
        query.withhold(&app.config.privacy);
    }
    if query.is_empty() {
        let warning = Error::invalid("There are no words to search for.").hint("Signs and spaces are not indexed.");
        return Ok(Found { hits: Vec::new(), warnings: vec![warning] });
    }
    let meaning = if ranking == Ranking::Fused { embedding::likenesses(app, &query, text) } else { Ok(None) };
    let likenesses = meaning.as_ref().ok().and_then(Option::as_ref);
    let mut found = index::with(app, |index| {
        let mut caught_up = index::catch_up(app, index, Look::Quick, progress)?;
        // One transaction spares each look-up its own lock.
        let (mut hits, may_be_stale) = index.read(|_| {
            let hits = best(app, index, &query, likenesses, limit)?;
            // A word that nothing has may have been written a moment ago.
            let may_be_stale = caught_up.glanced
                && (hits.is_empty() || !search::knows_words(index, &query)? || !are_current(index, &hits)?);
            Ok((hits, may_be_stale))
        })?;
        if may_be_stale {
            caught_up = index::catch_up(app, index, Look::Thorough, progress)?;
            hits = best(app, index, &query, likenesses, limit)?;
        }
        caught_up.warnings.extend((hits.is_empty() && query.is_narrowed()).then(|| {
            Error::not_found("The search was narrowed by quotes, a word after a minus, or a filter.")
                .hint("Leave those signs out to look for the words alone.")
        }));
        Ok(Found { hits, warnings: caught_up.warnings })
    })?;
    found.warnings.extend(meaning.err().map(|fault| fault.at("Only keywords were searched")));
    if ranking == Ranking::Fused {
        embedding::launch(app);
    }
    Ok(found)
}

fn best(app: &App, index: &Store, query: &Query, likenesses: Option<&Likenesses>, limit: usize) -> Result<Vec<Hit>> {
    let sieve = &Sieve::of(index, query)?;
    let nearest = likenesses.map(|likenesses| vectors::nearest(index, likenesses)).transpose()?.unwrap_or_default();
    // A private document must not take up a place, or the gap would show that it matches.
    let depth = if query.ordinary_only { usize::MAX } else { limit };
    let ranked = match nearest.is_empty() {
        true => search::rank(index, query, sieve, depth)?,
        false => fusion::fuse(&search::rank(index, query, sieve, depth.max(fusion::CANDIDATES))?, &nearest, sieve),
    };
    let vaults = vault::followed(app)?;
    let hit = |id| hit(app, index, &vaults, query, id, nearest.get(&id).map(|nearest| nearest.passage)).transpose();
    ranked.iter().filter_map(|scored| hit(scored.id)).take(limit).collect()
}

fn hit(
    app: &App,
    index: &Store,
    vaults: &[String],
    query: &Query,
    id: DocumentId,
    nearest: Option<usize>,
) -> Result<Option<Hit>> {
    let Some(stored) = Stored::get(index, id)? else { return Ok(None) };
    let Some((source, sensitivity)) = source_of(app, index, vaults, &stored)? else { return Ok(None) };
    if query.ordinary_only && sensitivity == Sensitivity::Private {
        return Ok(None);
    }
    let Stored { title, text, .. } = stored;
    let mut snippet = Snippet::of(&text, query);
    if snippet.marks.is_empty() {
        let passage = nearest.and_then(|number| Some(Snippet::of(passages::split(&text).get(number)?, query)));
        let of_title = Some(Snippet::of(&title, query)).filter(|of_title| !of_title.marks.is_empty());
        // A fact's value is what was asked for.
        snippet = of_title.filter(|_| !matches!(source, Source::Fact(_))).or(passage).unwrap_or(snippet);
    }
    Ok(Some(Hit { source, title, snippet, sensitivity, text, nearest }))
}

/// What a document stands for, if that still exists, with its label: the settings may have changed since it was indexed.
pub(super) fn source_of(
    app: &App,
    index: &Store,
    vaults: &[String],
    stored: &Stored,
) -> Result<Option<(Source, Sensitivity)>> {
    let (name, privacy) = (&stored.name, &app.config.privacy);
    Ok(match stored.kind {
        Kind::Note => {
            let within = vaults.iter().filter_map(|vault| Some((vault, Path::new(name).strip_prefix(vault).ok()?)));
            within.max_by_key(|(vault, _)| vault.len()).map(|(vault, path)| {
                (Source::Note { vault: vault.clone(), path: path.to_string_lossy().into_owned() }, stored.sensitivity)
            })
        }
        Kind::Finding => findings::find(&app.store, name.parse().unwrap_or_default())?.map(|finding| {
            let sensitivity = privacy.sensitivity(&finding);
            (Source::Finding(finding.into()), sensitivity)
        }),
        Kind::Fact => {
            let Some(fact) = facts::find(&app.store, name)?.filter(Fact::is_current) else { return Ok(None) };
            let label = fact.statement.note.as_deref().map(|note| Stored::label_of_note(index, note)).transpose()?;
            // A note that is no longer in the index may have moved to a private folder.
            let private =
                fact.statement.is_private(privacy) || label.is_some_and(|label| label != Some(Sensitivity::Ordinary));
            Some((Source::Fact(fact.into()), if private { Sensitivity::Private } else { Sensitivity::Ordinary }))
        }
    })
}

fn are_current(index: &Store, hits: &[Hit]) -> Result<bool> {
    hits.iter().try_fold(true, |so_far, hit| match &hit.source {
        Source::Note { vault, path } => Ok(so_far && catalog::is_current(index, vault, path)?),
        Source::Finding(_) | Source::Fact(_) => Ok(so_far),
    })
}
