//! Embedding what the index holds, a batch at a time and never while holding the index.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::approvals::Approval;
use super::embedder::{self, Embedder};
use super::index::{self, Look};
use super::{App, cloud_embedding, notes, search, trouble};
use crate::clock::Timestamp;
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::local_models::{self, Purpose, Weights};
use crate::model::{Actor, Axis, Sensitivity, text};
use crate::process::{child, worker};
use crate::search::vectors::{self, Passage};
use crate::search::{Query, Stored};
use crate::store::{self, Store, marks};
use crate::transfer::Progress;

const BATCH: usize = 64;
const BATCH_TIME: Duration = Duration::from_secs(600);
/// After this, a search goes on with keywords alone.
const QUERY_TIME: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAULT: TimeDelta = TimeDelta::minutes(30);
const LAST_PASS: &str = "embedded";
const TROUBLE: &str = "embedding";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Embedded {
    pub model: String,
    pub passages: usize,
    pub added: usize,
    /// Private ones that a cloud model may not see.
    pub withheld: usize,
}

#[derive(Debug)]
pub enum Outcome {
    Embedded(Embedded),
    /// Nothing was sent.
    Waits(Box<Approval>),
}

/// What the last pass worked from. Another is due once that has changed.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Pass {
    settings: String,
    index: String,
    failed_at: Option<Timestamp>,
}

/// Fetches the local model, if that is the one to use.
pub fn download(app: &App, progress: local_models::Progress<'_>) -> Result<()> {
    match Weights::of(&app.home, &app.config, Purpose::Embedding) {
        Some(weights) if local_models::BUILT_IN && !app.config.roles.contains_key("embedding") => {
            weights.fetch(&app.home, &app.gate()?, progress)
        }
        _ => Ok(()),
    }
}

/// Embeds all that is new. For a cloud model that the owner has not approved, it asks instead.
pub fn run(app: &mut App, actor: &Actor, progress: Progress<'_>) -> Result<Outcome> {
    let embedder = Embedder::ready(app)?.ok_or_else(Embedder::none)?;
    if let Some(model) = embedder.in_cloud()?
        && !cloud_embedding::is_granted(app, model)?
    {
        return cloud_embedding::ask(app, actor, model).map(|approval| Outcome::Waits(approval.into()));
    }
    let _only_embedder = Lock::wait_for(&app.home.lock("embedding"))?;
    pass(app, &embedder, progress).map(Outcome::Embedded)
}

/// Withdraws the approval of a cloud model, which ends a pass that is under way, and erases all vectors.
pub fn forget(app: &App) -> Result<()> {
    cloud_embedding::withdraw(app)?;
    store::vectors::erase(&app.home)
}

/// Starts [`in_background`] in a process of its own if there may be something new. It never fails its caller.
pub fn launch(app: &App) {
    let launch = || {
        let Some(embedder) = Embedder::ready(app)? else { return Ok(()) };
        let last: Pass = marks::get(&app.store, LAST_PASS)?.unwrap_or_default();
        let is_due = match last.failed_at {
            _ if last.settings != settings(app, &embedder)? => true,
            Some(failed_at) => (Timestamp::now() - failed_at).abs() > PAUSE_AFTER_FAULT,
            None => {
                store::vectors::open(&app.home).is_none() || last.index != index::with(app, |index| state(app, index))?
            }
        };
        if is_due && Lock::try_take(&app.home.lock("embedding"))?.is_some() {
            worker::detach(&app.home, &["vault", "embed", "--background"])?;
        }
        Ok::<_, Error>(())
    };
    // Faulty settings are reported by whatever needs them, and by `doctor`.
    let _ = launch();
}

/// Starts at once what an approval has just allowed.
pub(super) fn launch_approved(app: &App) -> Result<()> {
    if cloud_embedding::take_fresh_grant(app)? {
        launch(app);
    }
    Ok(())
}

/// One pass at low priority, unless another is under way. A fault becomes a finding.
pub fn in_background(app: &mut App) -> Result<()> {
    let Some(_only_embedder) = Lock::try_take(&app.home.lock("embedding"))? else { return Ok(()) };
    let Some(embedder) = Embedder::ready(app)? else { return Ok(()) };
    child::give_way();
    let settings = settings(app, &embedder)?;
    let worked = embedder.in_cloud().and_then(|cloud| match cloud {
        Some(model) if !cloud_embedding::is_granted(app, model)? => {
            cloud_embedding::ask_once(app, model).map(|()| false)
        }
        _ => pass(app, &embedder, &mut |_, _| {}).map(|_| true),
    });
    if worked != Ok(true) {
        let pass = Pass { settings, index: String::new(), failed_at: Some(Timestamp::now()) };
        app.store.write(|tx| marks::set(tx, LAST_PASS, &pass))?;
    }
    worked.map(drop).or_else(|fault| trouble::raise(app, TROUBLE, "Search by meaning is not kept up to date", &fault))
}

fn state(app: &App, index: &Store) -> Result<String> {
    index::read_findings(app, index)?;
    super::fact_documents::catch_up(app, index)?;
    vectors::state(index)
}

fn settings(app: &App, embedder: &Embedder) -> Result<String> {
    let axes = [Axis::CloudInference, Axis::PrivateInference].map(|axis| app.config.is_open(axis));
    Ok(format!("{} {axes:?} {:?}", embedder.identity(), cloud_embedding::granted(app)?))
}

fn pass(app: &mut App, embedder: &Embedder, progress: Progress<'_>) -> Result<Embedded> {
    let (model, settings_at_start) = (embedder.identity(), settings(app, embedder)?);
    let warnings = index::with(app, |index| index::catch_up(app, index, Look::Thorough, progress))?.warnings;
    // The vectors of a vault that is not mounted will be wanted again.
    let is_whole = warnings.iter().all(|warning| warning.kind != ErrorKind::NotFound);
    while index::with(app, |index| index.write(vectors::cut_more))? {
        // Whoever waits for the index gets it now.
        std::thread::sleep(Duration::from_millis(2));
    }
    let (state, passages) = index::with(app, |index| {
        while index.write(vectors::cut_more)? {}
        Ok((vectors::state(index)?, vectors::passages(index)?))
    })?;
    let (store, mut known) = open_store(app, &model, is_whole.then_some(&passages))?;
    let hides_private = embedder.in_cloud()?.is_some() && !embedder::cloud_takes_private(app);
    let mut done = Embedded { model: embedder.name().into(), passages: passages.len(), ..Embedded::default() };
    let wanted: Vec<Passage> = passages.into_iter().filter(|passage| !known.contains(&passage.print)).collect();
    for (number, batch) in wanted.chunks(BATCH).enumerate() {
        progress(number * BATCH, wanted.len());
        app.reload()?;
        if !still_stands(app, embedder)? {
            return Err(Error::refused("Embedding stopped, as its model or its approval has changed.")
                .hint("`lodge vault embed` goes on."));
        }
        let mut texts = index::with(app, |index| texts_of(app, index, batch))?;
        done.withheld += texts.extract_if(.., |(_, label)| hides_private && *label == Sensitivity::Private).count();
        texts.retain(|(text, _)| known.insert(vectors::print(text)));
        let Some(sensitivity) = texts.iter().map(|(_, label)| *label).max() else { continue };
        let texts: Vec<&str> = texts.iter().map(|(text, _)| text.as_str()).collect();
        let embedded = embedder.embed(&texts, sensitivity, BATCH_TIME)?;
        store.write(|tx| {
            texts.iter().zip(&embedded).try_for_each(|(text, vector)| vectors::put(tx, &model, text, vector))
        })?;
        done.added += texts.len();
    }
    let pass = Pass { settings: settings_at_start, index: state, failed_at: None };
    app.store.write(|tx| marks::set(tx, LAST_PASS, &pass))?;
    trouble::clear(app, TROUBLE).map(|()| done)
}

fn still_stands(app: &App, embedder: &Embedder) -> Result<bool> {
    let is_same = Embedder::ready(app)?.is_some_and(|now| now.identity() == embedder.identity());
    Ok(is_same && embedder.in_cloud()?.map_or(Ok(true), |model| cloud_embedding::is_granted(app, model))?)
}

/// The vectors, of the `live` passages only, and which of them the model has. A damaged file is made anew.
fn open_store(app: &App, model: &str, live: Option<&[Passage]>) -> Result<(Store, HashSet<i64>)> {
    let open = || {
        let store = store::vectors::create(&app.home, vectors::SCHEMA)?;
        live.map_or(Ok(()), |live| store.write(|tx| vectors::keep_only(tx, live)))?;
        let known = vectors::embedded(&store, model)?;
        Ok((store, known))
    };
    open().or_else(|fault: Error| match store::vectors::open(&app.home) {
        Some(damaged) if !store::index::is_sound(&damaged) => {
            drop(damaged);
            store::vectors::erase(&app.home).and_then(|()| open())
        }
        _ => Err(fault),
    })
}

/// Each passage that still exists, with its label as of now.
fn texts_of(app: &App, index: &Store, batch: &[Passage]) -> Result<Vec<(String, Sensitivity)>> {
    let (vaults, mut found) = (super::vault::followed(app)?, Vec::new());
    for of_one in batch.chunk_by(|a, b| a.document == b.document) {
        let Some(stored) = Stored::get(index, of_one[0].document)? else { continue };
        let Some((_, sensitivity)) = search::source_of(app, index, &vaults, &stored)? else { continue };
        let texts = vectors::texts(&stored);
        found.extend(of_one.iter().filter_map(|passage| Some((texts.get(passage.number)?.clone(), sensitivity))));
    }
    Ok(found)
}

/// How like a query each embedded passage is. None if nothing is embedded, or if the query may not be.
pub(super) fn likenesses(app: &App, query: &Query, typed: &str) -> Result<Option<HashMap<i64, f32>>> {
    let Some(store) = store::vectors::open(&app.home).filter(|_| !query.text.trim().is_empty()) else {
        return Ok(None);
    };
    let Some(embedder) = Embedder::ready(app)? else { return Ok(None) };
    // The file is empty for a moment when it is new.
    if !vectors::has_any(&store, &embedder.identity()).unwrap_or(false) {
        return Ok(None);
    }
    if !still_stands(app, &embedder)? {
        return Err(Error::refused(format!("Model {} is not approved for this.", embedder.name()))
            .hint("`lodge vault embed` asks."));
    }
    let sensitivity = if notes::is_private(app, typed) { Sensitivity::Private } else { Sensitivity::Ordinary };
    let text = text::one_line(query.text.trim(), 2000);
    let vector = embedder.embed(&[&text], sensitivity, QUERY_TIME)?.pop().unwrap_or_default();
    vectors::likenesses(&store, &embedder.identity(), &vector).map(Some)
}
