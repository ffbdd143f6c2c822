//! Keeping the stories that a job has not seen before.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use chrono_tz::Tz;
use rusqlite::{Connection, Row, params};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::Url;

use super::sources::Fetched;
use super::{address, html};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{FindingId, ItemId, Source, text};
use crate::store::{Sql, Store, Tx};

/// How many characters are kept.
const TITLE: usize = 300;
const TEXT: usize = 3000;
/// How the title of a change to a page begins.
pub const CHANGED: &str = "Changed: ";
/// How many of the owner's latest verdicts count.
const FEEDBACK: usize = 500;

/// A story as a source gave it.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// The source's own name for it.
    pub id: Option<String>,
    pub title: String,
    pub url: Option<Url>,
    /// The link as the source wrote it, if the source may use one link for several stories.
    pub link: Option<String>,
    /// Its page on Hacker News.
    pub discussion: Option<Url>,
    pub text: String,
    pub published: Option<Timestamp>,
    /// It tells of a change to a page, which is news even if it has happened before.
    pub is_change: bool,
}

impl Entry {
    pub fn new(title: &str, link: Option<&str>, base: &Url, words: &str) -> Self {
        let (url, words) = (link.and_then(|link| address::clean(link, base)), html::squeeze(words));
        let title = match html::squeeze(title) {
            title if !title.is_empty() => text::one_line(&title, TITLE).into_owned(),
            _ if !words.is_empty() => text::one_line(&words, 80).into_owned(),
            _ => url.as_ref().map(ToString::to_string).unwrap_or_default(),
        };
        let link = link.filter(|_| url.as_ref().is_some_and(|url| address::arxiv_paper(url).is_none()));
        let link = link.map(|link| link.trim().split('#').next().unwrap_or_default().to_owned());
        Self { title, url, link, text: text::one_line(&words, TEXT).into_owned(), ..Self::default() }
    }
}

/// A story that a job keeps. Its words are untrusted.
#[derive(Clone, Debug)]
pub struct Item {
    pub id: ItemId,
    pub job: String,
    /// The same in every job that has it.
    pub story: i64,
    pub source: String,
    pub title: String,
    pub url: Option<String>,
    pub text: String,
    pub published: Option<Timestamp>,
    pub found_at: Timestamp,
    /// Whether the owner asked for more like it, or for less.
    pub liked: Option<bool>,
    /// The note that it was saved as.
    pub saved: Option<PathBuf>,
    pub task: Option<FindingId>,
}

impl Item {
    pub fn json(&self, zone: Tz) -> Value {
        let published = self.published.map(|at| at.whole_seconds().rfc3339(zone));
        json!({"title": self.title, "url": self.url, "source": self.source, "publishedAt": published, "summary": self.excerpt(300)})
    }

    /// Whether its text is all that has changed on a page, which its link no longer shows.
    pub fn is_change(&self) -> bool {
        self.title.starts_with(CHANGED)
    }

    /// How its text begins, unless that only repeats the title.
    pub fn excerpt(&self, length: usize) -> Option<String> {
        let rest = self.text.strip_prefix(&self.title).filter(|rest| rest.is_empty() || rest.starts_with(' '));
        Some(text::one_line(rest.unwrap_or(&self.text).trim(), length).into_owned()).filter(|text| !text.is_empty())
    }
}

/// Stores the entries that are new to a job. The source's validators commit with the last of them.
pub fn take_in(store: &Store, job: &str, fetched: &Fetched<'_>, now: Timestamp) -> Result<()> {
    let shared = Shared::among(&fetched.entries);
    let mut entries = fetched.entries.iter().filter(|entry| !entry.title.is_empty()).peekable();
    store.write_in_batches(|tx| {
        if let Some(entry) = entries.next() {
            keep(tx, job, fetched.source, entry, &shared, now)?;
        }
        let more = entries.peek().is_some();
        if more { Ok(true) } else { fetched.remember(tx, job).map(|()| false) }
    })
}

/// For each id and each link of one answer, whether it stands on entries that differ.
struct Shared<'a> {
    ids: HashMap<&'a str, (&'a Entry, bool)>,
    links: HashMap<&'a str, (&'a Entry, bool)>,
    /// How many entries have each address and title.
    namesakes: HashMap<(Option<&'a Url>, &'a str), usize>,
    /// A source that shows only its latest entry may give each the same link.
    is_single: bool,
}

impl<'a> Shared<'a> {
    fn among(entries: &'a [Entry]) -> Self {
        let tally = |key: fn(&Entry) -> Option<&str>, differ: fn(&Entry, &Entry) -> bool| {
            let mut seen = HashMap::new();
            for (key, entry) in entries.iter().filter_map(|entry| Some((key(entry)?, entry))) {
                let (first, shared) = seen.entry(key).or_insert((entry, false));
                *shared |= differ(first, entry);
            }
            seen
        };
        let mut namesakes = HashMap::new();
        entries.iter().for_each(|entry| *namesakes.entry((entry.url.as_ref(), entry.title.as_str())).or_default() += 1);
        Self {
            namesakes,
            is_single: entries.len() == 1,
            ids: tally(|entry| entry.id.as_deref(), |one, other| one.url != other.url && one.title != other.title),
            // Two submissions of one link to Hacker News are one story.
            links: tally(
                |entry| entry.link.as_deref(),
                |one, other| one.title != other.title && one.discussion.is_none(),
            ),
        }
    }

    /// What tells an entry from the others of its source, where its link does not.
    fn name(&self, entry: &Entry) -> Option<String> {
        let is_the_link =
            |id: &str| entry.url.as_ref().is_some_and(|url| address::clean(id, url).as_ref() == Some(url));
        let id = entry.id.as_deref().filter(|id| !(self.ids[id].1 || id.contains("://") && is_the_link(id)));
        let Some(url) = &entry.url else {
            let whole = || format!("{}|{}|{:?}", entry.title, entry.text, entry.published);
            return Some(id.map_or_else(whole, Into::into));
        };
        (id.map(Into::into))
            .or_else(|| url.fragment().and(entry.link.as_ref()).map(|_| url.to_string()))
            .or_else(|| self.shares_its_link(entry).then(|| format!("{url}|{}", entry.title)))
            .or_else(|| {
                (self.is_single && entry.link.is_some()).then(|| format!("{url}|{}|{:?}", entry.title, entry.published))
            })
    }

    fn shares_its_link(&self, entry: &Entry) -> bool {
        entry.link.as_deref().is_some_and(|link| self.links[link].1)
    }

    /// Whether an entry is an earlier item at the same link, published again under a new id.
    fn republishes(&self, entry: &Entry, earlier: &Item) -> bool {
        let dates = entry.published.zip(earlier.published);
        if entry.title != earlier.title {
            return !self.shares_its_link(entry)
                && dates.is_some_and(|(now, before)| now == before)
                && is_edit(&format!("{} {}", earlier.title, earlier.text), &format!("{} {}", entry.title, entry.text));
        }
        // A forecast or a status comes under one link and title each time, with a later date and other figures.
        self.namesakes[&(entry.url.as_ref(), entry.title.as_str())] == 1
            && (dates.is_none_or(|(now, before)| now <= before) || is_edit(&earlier.text, &entry.text))
    }
}

/// Whether a text has all the numbers of an earlier one, and the two share most of their words.
fn is_edit(before: &str, after: &str) -> bool {
    let [before, after] = [before, after].map(|text| {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect::<HashSet<_>>()
    });
    !before.difference(&after).any(|word| word.contains(char::is_numeric))
        && 3 * before.intersection(&after).count() >= before.len() + after.len()
}

fn keep(tx: Tx<'_>, job: &str, from: &Source, entry: &Entry, shared: &Shared<'_>, now: Timestamp) -> Result<()> {
    let (source, name) = (&from.to_string(), shared.name(entry));
    let seen_as = |key: Option<i64>| match key {
        Some(key) => tx.first("SELECT item FROM research_seen WHERE key = ?", [key], |row| row.get::<_, ItemId>(0)),
        None => Ok(None),
    };
    let own = name.as_ref().map(|name| key(&[job, "name", source, name]));
    if seen_as(own)?.is_some() {
        return Ok(());
    }
    let place = entry.url.as_ref().map(address::canonical);
    let at_place = place.as_ref().map(|place| key(&[job, "place", place]));
    let discussed = entry.discussion.as_ref().map(|url| key(&[job, "place", &address::canonical(url)]));
    let linked = entry.link.as_ref().map(|link| key(&[job, "link", source, link]));
    let worded = place.as_ref().map(|place| key(&[job, "words", place, &entry.title, &entry.text]));
    let titled = entry.url.as_ref().map(|url| key(&[job, "title", source, url.as_str(), &entry.title]));
    // A change log gives one link for each of its releases. The same words under a new id are still the same story.
    let shares_a_link = name.is_some() && entry.discussion.is_none() && seen_as(linked)?.is_some();
    let known = match (entry.is_change, shares_a_link) {
        (true, _) => None,
        (false, true) => {
            let earlier = seen_as(titled)?.or(seen_as(linked)?).map(|id| find(&tx, id)).transpose()?.flatten();
            seen_as(worded)?.or(earlier.filter(|earlier| shared.republishes(entry, earlier)).map(|item| item.id))
        }
        (false, false) => seen_as(at_place)?.or(seen_as(discussed)?),
    };
    let item = match known {
        Some(item) => item,
        None => {
            let story = match &place {
                Some(place) if !shares_a_link && !entry.is_change => key(&[place]),
                _ => key(&[source, &name.unwrap_or_default()]),
            };
            let url = entry.url.as_ref().map(|url| match from {
                Source::Site(own, _) => address::without_secrets(url, own).to_string(),
                Source::Search(..) => url.to_string(),
            });
            // An entry without words goes by its link.
            let is_bare = entry.url.as_ref().is_some_and(|url| url.as_str() == entry.title);
            let title = url.as_ref().filter(|_| is_bare).unwrap_or(&entry.title);
            let published = entry.published.map(|at| at.min(now));
            let sql = "INSERT INTO research_items VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)";
            tx.run(sql, params![job, story, from.label(), title, url, entry.text, published, now])?;
            ItemId(tx.last_insert_rowid())
        }
    };
    let mut keys = [own, at_place, discussed, linked, worded, titled].into_iter().flatten();
    keys.try_for_each(|key| tx.run("REPLACE INTO research_seen VALUES (?, ?)", (key, item)).map(drop))
}

fn key(parts: &[&str]) -> i64 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| hash.chain_update(part).chain_update([0])).finalize();
    hash.iter().take(8).fold(0, |key, byte| key << 8 | i64::from(*byte))
}

fn read(row: &Row) -> rusqlite::Result<Item> {
    let (id, job, story, source, title, url, text, published, found_at, liked, saved, task) = row.try_into()?;
    let saved = Option::<String>::map(saved, PathBuf::from);
    Ok(Item { id, job, story, source, title, url, text, published, found_at, liked, saved, task })
}

pub fn find(db: &Connection, id: ItemId) -> Result<Option<Item>> {
    db.first("SELECT * FROM research_items WHERE id = ?", [id], read)
}

/// A job's items after one and up to another, oldest first.
pub fn between(db: &Connection, job: &str, after: ItemId, through: ItemId) -> Result<Vec<Item>> {
    db.all("SELECT * FROM research_items WHERE job = ? AND id > ? AND id <= ? ORDER BY id", (job, after, through), read)
}

/// The titles that the owner wanted more of (true) or less of, in any job.
pub fn feedback(db: &Connection) -> Result<Vec<(String, bool)>> {
    let sql = "SELECT title, liked FROM research_items WHERE liked NOT NULL ORDER BY id DESC LIMIT ?";
    db.all(sql, [FEEDBACK], |row| row.try_into())
}

/// Stores what the owner did with an item.
pub fn save(tx: Tx<'_>, item: &Item) -> Result<()> {
    let saved = item.saved.as_ref().map(|path| path.to_string_lossy());
    let sql = "UPDATE research_items SET liked = ?, saved = ?, task = ? WHERE id = ?";
    tx.run(sql, (item.liked, saved, item.task, item.id)).map(drop)
}

pub(super) fn forget(tx: Tx<'_>, job: &str) -> Result<()> {
    tx.run("DELETE FROM research_seen WHERE item IN (SELECT id FROM research_items WHERE job = ?)", [job])?;
    tx.run("DELETE FROM research_items WHERE job = ?", [job]).map(drop)
}
