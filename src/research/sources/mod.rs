//! Asking a job's sources what they have.

mod arxiv;
mod hacker_news;
mod search;
mod site;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, PoisonError, mpsc};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use url::Url;

use super::items::Entry;
use super::terms;
use super::web::Web;
use crate::clock::Timestamp;
use crate::config::Research;
use crate::error::{Error, Result};
use crate::model::{Engine, Sensitivity, Source, Watch, sql_as_json, text};
use crate::store::{Sql, Tx};

/// How many hosts are asked at once. Each host is asked one thing at a time.
const WORKERS: usize = 6;

/// What is remembered of a source between runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// Where it has moved to, or the feed that it named.
    address: Option<Url>,
    etag: Option<String>,
    modified: Option<String>,
    is_feed: bool,
    /// A watched page's text.
    page: Option<String>,
    gone: bool,
    /// When a search last succeeded, and for what.
    searched: Option<(Timestamp, String)>,
}

sql_as_json!(State);

/// What one source gave. With a fault, the entries are those that came before it.
#[derive(Debug)]
pub struct Fetched<'a> {
    pub source: &'a Source,
    pub entries: Vec<Entry>,
    state: State,
    fault: Option<Error>,
}

/// A source that could not be read, or not to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub source: String,
    pub error: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.source, self.error)
    }
}

impl Fetched<'_> {
    pub fn failure(&self) -> Option<Failure> {
        let error = text::one_line(&self.fault.as_ref()?.to_string(), 300).into_owned();
        Some(Failure { source: self.source.label(), error })
    }

    /// Stores the validators. They stand for the entries, so those must be stored first.
    pub(super) fn remember(&self, tx: Tx<'_>, job: &str) -> Result<()> {
        tx.run("REPLACE INTO research_sources VALUES (?, ?, ?)", (job, self.source.to_string(), &self.state)).map(drop)
    }
}

/// The sources for a question that names none: the web search that is set up, and Hacker News.
pub fn defaults(settings: &Research) -> Vec<Source> {
    let web = settings
        .searxng_url
        .as_ref()
        .map(|_| Engine::Searxng)
        .or(search::brave_key(settings).ok().map(|_| Engine::Brave));
    web.into_iter().chain([Engine::HackerNews]).map(|engine| Source::Search(engine, None)).collect()
}

/// One page of results from the web search that is set up.
pub fn search_web(web: &Web<'_>, query: &str) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    match defaults(web.settings).first() {
        Some(Source::Search(Engine::Searxng, _)) => search::searxng(web, query, None, &mut entries),
        Some(Source::Search(Engine::Brave, _)) => search::brave(web, query, None, &mut entries),
        _ => Err(Error::refused("No web search is set up.").hint("Set research.searxng_url, or a key for Brave.")),
    }?;
    Ok(entries)
}

/// Refuses a search for a private job, or on a service that is not set up.
pub fn may_search(engine: Engine, sensitivity: Sensitivity, settings: &Research) -> Result<()> {
    match engine {
        _ if sensitivity == Sensitivity::Private => {
            Err(Error::refused("The job is private, so it searches for nothing.")
                .hint("Give it feeds or pages as its sources."))
        }
        Engine::Searxng => search::searxng_url(settings).map(drop),
        Engine::Brave => search::brave_key(settings).map(drop),
        Engine::Arxiv | Engine::HackerNews => Ok(()),
    }
}

/// What a search is asked.
pub fn query(engine: Engine, own: Option<&str>, question: &str) -> String {
    match (own, engine) {
        (Some(query), _) => query.into(),
        // These two want every word to match.
        (None, Engine::Arxiv | Engine::HackerNews) => terms::subject(question).take(4).collect::<Vec<_>>().join(" "),
        (None, Engine::Searxng | Engine::Brave) => question.into(),
    }
}

/// Where a source is asked.
pub fn address<'a>(source: &'a Source, settings: &'a Research) -> Option<&'a Url> {
    match source {
        Source::Site(url, _) => Some(url),
        Source::Search(Engine::Arxiv, _) => Some(&settings.arxiv_url),
        Source::Search(Engine::HackerNews, _) => Some(&settings.hn_url),
        Source::Search(Engine::Brave, _) => Some(&settings.brave_url),
        Source::Search(Engine::Searxng, _) => settings.searxng_url.as_ref(),
    }
}

/// Whether a link is a source's own address less its query, and so leads to another page than the one that was read.
pub fn is_cut_short(link: &Url, source: &Source) -> bool {
    let Source::Site(own, _) = source else { return false };
    own.query().is_some() && link.query().is_none() && (own.origin(), own.path()) == (link.origin(), link.path())
}

/// Asks every source, and gives what they said in their order. `progress` is told how many have answered.
pub fn fetch<'a>(
    db: &Connection,
    web: &Web<'_>,
    (job, watch, sensitivity): (&str, &'a Watch, Sensitivity),
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Vec<Fetched<'a>>> {
    let (mut by_host, mut listed) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
    for (place, source) in watch.sources.iter().filter(|source| listed.insert(*source)).enumerate() {
        let sql = "SELECT state FROM research_sources WHERE job = ? AND source = ?";
        let state = db.first(sql, (job, source.to_string()), |row| row.get(0))?.unwrap_or_default();
        let host = address(source, web.settings).map(|url| url.origin().ascii_serialization());
        by_host.entry(host).or_default().push((place, Fetched { source, entries: Vec::new(), state, fault: None }));
    }
    let workers = by_host.len().min(WORKERS);
    let (queue, (sender, answers)) = (Mutex::new(by_host.into_values()), mpsc::channel());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let mut fetched = BTreeMap::new();
    std::thread::scope(|scope| {
        for sender in vec![sender; workers] {
            scope.spawn(move || {
                for (place, mut own) in std::iter::from_fn(next).flatten() {
                    own.fault = ask(web, &mut own, watch.question.as_str(), sensitivity).err();
                    let _ = sender.send((place, own));
                }
            });
        }
        for (place, own) in answers {
            fetched.insert(place, own);
            progress(fetched.len(), listed.len());
        }
    });
    Ok(fetched.into_values().collect())
}

fn ask(web: &Web<'_>, fetched: &mut Fetched<'_>, question: &str, sensitivity: Sensitivity) -> Result<()> {
    let Fetched { source, entries, state, .. } = fetched;
    let (engine, own) = match source {
        Source::Site(url, reading) => return site::read(web, url, *reading, state).map(|found| *entries = found),
        Source::Search(engine, own) => (*engine, own.as_deref()),
    };
    may_search(engine, sensitivity, web.settings)?;
    let query = query(engine, own, question);
    if query.is_empty() {
        return Err(Error::invalid("The question has no word to search for.")
            .hint(format!("Give the source its own, as in {engine}:sqlite.")));
    }
    let since = state.searched.as_ref().filter(|(_, asked)| *asked == query).map(|(at, _)| (*at).min(web.moment.now));
    let reach = match engine {
        Engine::Arxiv => arxiv::search(web, &query, since, entries),
        Engine::HackerNews => hacker_news::search(web, &query, since, entries),
        Engine::Searxng => search::searxng(web, &query, since, entries),
        Engine::Brave => search::brave(web, &query, since, entries),
    }?;
    state.searched = Some((web.moment.now, query));
    match reach {
        Reach::All => Ok(()),
        Reach::Newest => Err(Error::failed(format!("Only its newest {} results were read.", entries.len()))
            .hint("Narrow the query, or run the job more often.")),
    }
}

/// How much of what a search has was read.
enum Reach {
    All,
    Newest,
}

/// Forgets what is known of the sources that a job no longer has.
pub fn keep_only(tx: Tx<'_>, job: &str, sources: &[Source]) -> Result<()> {
    let kept = serde_json::to_string(&sources.iter().map(ToString::to_string).collect::<Vec<_>>())?;
    let sql = "DELETE FROM research_sources WHERE job = ? AND source NOT IN (SELECT value FROM json_each(?))";
    tx.run(sql, (job, kept)).map(drop)
}

fn json<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|_| Error::failed("It answered with something other than search results."))
}

/// Has a job's sources that were gone for good asked again.
pub fn revive(tx: Tx<'_>, job: &str) -> Result<()> {
    let sql = "UPDATE research_sources SET state = json_remove(state, '$.gone') WHERE job = ? AND state ->> 'gone'";
    tx.run(sql, [job]).map(drop)
}
