//! Listing and ranking findings.

use std::collections::BTreeMap;
use std::sync::mpsc;

use serde::Serialize;

use super::App;
use crate::config;
use crate::error::{Error, Result};
use crate::hub::{self, Filter, Ranked, Reason, Scope, Today, WrapUp};
use crate::model::{Finding, FindingJson, Status, words};
use crate::store::findings;

/// The filter that a query describes, on top of `base`.
pub fn filter(app: &App, mut base: Filter, query: &str) -> Result<Filter> {
    base.refine(query, &app.config.filters)?;
    Ok(base)
}

/// Visits the findings that match, oldest first. Another thread reads ahead, which is half the work of a long list.
pub fn list(app: &App, filter: &Filter, mut visit: impl FnMut(&Finding) -> Result<()>) -> Result<()> {
    const BATCH: usize = 256;
    let (reader, condition) = (app.another()?, filter.listing(app.moment()));
    let ((full, to_visit), (visited, spare)) = (mpsc::sync_channel(4), mpsc::channel::<Vec<Finding>>());
    std::thread::scope(|scope| {
        let reading = scope.spawn(move || {
            let hand_over = |batch| full.send(batch).map_err(|_| Error::failed("The list was cut short."));
            let mut batch = Vec::new();
            findings::each(&reader.store, &condition, |finding| {
                batch.push(finding);
                if batch.len() == BATCH {
                    // Memory is freed fastest by the thread that took it.
                    hand_over(std::mem::replace(&mut batch, spare.try_recv().unwrap_or_default()))?;
                    batch.clear();
                }
                Ok(())
            })?;
            hand_over(batch)
        });
        for batch in to_visit {
            batch.iter().try_for_each(&mut visit)?;
            let _ = visited.send(batch);
        }
        reading.join().expect("reading does not panic")
    })
}

/// The newest `limit` findings that match, newest first, and how many match in all.
pub fn newest(app: &App, filter: &Filter, limit: usize) -> Result<(Vec<Finding>, usize)> {
    app.store.read(|db| findings::newest(db, &filter.listing(app.moment()), limit))
}

/// What to say in place of an empty list, if there are findings that will come back by themselves.
pub fn only_later(app: &App) -> Result<Option<String>> {
    let (_, later) = newest(app, &Filter { scope: Scope::Later, ..Filter::default() }, 1)?;
    Ok((later > 0)
        .then(|| format!("Nothing is open now. The filter is:later shows {} to come.", words::count(later, "finding"))))
}

pub fn priority(app: &App, filter: &Filter, limit: usize) -> Result<Vec<Ranked>> {
    require_rankable(filter)?;
    app.store.read(|db| hub::rank(db, &app.config.hub, filter, limit, app.moment()))
}

/// [`priority`], with how many rank in all.
pub fn head(app: &App, filter: &Filter, limit: usize) -> Result<(Vec<Ranked>, usize)> {
    require_rankable(filter)?;
    app.store.read(|db| hub::head(db, &app.config.hub, filter, limit, app.moment()))
}

fn require_rankable(filter: &Filter) -> Result<()> {
    if !matches!(filter.scope, Scope::Current | Scope::All | Scope::Status(Status::Open)) {
        return Err(Error::invalid("The ranking is of what is open now, so it cannot go by this status.")
            .hint("`lodge task list` and /list take the same filter."));
    }
    Ok(())
}

#[derive(Serialize)]
pub struct RankedJson<'a> {
    #[serde(flatten)]
    finding: FindingJson<'a>,
    score: i32,
    reasons: &'a [Reason],
}

pub fn ranked_json<'a>(app: &App, ranking: &'a [Ranked]) -> Vec<RankedJson<'a>> {
    ranking
        .iter()
        .map(|ranked| RankedJson { finding: app.json(&ranked.finding), score: ranked.score, reasons: &ranked.reasons })
        .collect()
}

pub fn count(app: &App, filter: &Filter) -> Result<usize> {
    hub::count(&app.store, filter, app.moment())
}

/// Brings `priority.md` up to date. `known` is the unfiltered ranking to [`hub::note::LENGTH`] places, if it is at hand.
pub fn write_note(app: &App, known: Option<&[Ranked]>) -> Result<()> {
    let write = |ranking: &[Ranked]| hub::note::write(&app.home, &app.config, ranking, app.moment());
    match known {
        Some(ranking) => write(ranking),
        None => write(&priority(app, &Filter::default(), hub::note::LENGTH)?),
    }
}

/// Takes what has become private out of a `priority.md` that is there, without waiting for the next tick.
pub fn hide_in_note(app: &App) {
    if hub::note::path(&app.home, &app.config).exists() {
        write_note(app, None).unwrap_or_else(crate::log::note);
    }
}

pub fn today(app: &App) -> Result<Today> {
    app.store.read(|db| hub::today(db, &app.config.hub, app.moment()))
}

pub fn done_today(app: &App) -> Result<(Vec<Finding>, usize)> {
    app.store.read(|db| hub::done_today(db, app.moment()))
}

pub fn wrap_up(app: &App) -> Result<WrapUp> {
    app.store.read(|db| hub::wrap_up(db, &app.config.hub, app.moment()))
}

/// Saves a query under a name. Saved filters that it names are copied in, so that none depends on another.
pub fn save_filter(app: &App, name: &str, query: &str) -> Result<String> {
    if !name.starts_with(char::is_alphabetic) || !name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
        return Err(
            Error::invalid(format!("\"{name}\" cannot name a filter.")).hint("Use one word that starts with a letter.")
        );
    }
    let saved = &app.config.filters;
    let query =
        query.split_whitespace().map(|word| saved.get(word).map_or(word, String::as_str)).collect::<Vec<_>>().join(" ");
    if query.is_empty() {
        return Err(Error::invalid("The filter is empty.").hint("Give a query such as: #phone +work due:7"));
    }
    Filter::default().refine(&query, &BTreeMap::new())?;
    config::edit::change(&app.home, [(format!("filters.\"{name}\"").as_str(), Some(query.as_str().into()))])?;
    Ok(query)
}

pub fn saved_filter<'a>(app: &'a App, name: &str) -> Result<&'a str> {
    let missing =
        || Error::not_found(format!("There is no saved filter {name}.")).hint("`lodge filter list` shows them.");
    app.config.filters.get(name).map(String::as_str).ok_or_else(missing)
}

pub fn remove_filter(app: &App, name: &str) -> Result<()> {
    saved_filter(app, name)?;
    config::edit::change(&app.home, [(format!("filters.\"{name}\"").as_str(), None)])
}
