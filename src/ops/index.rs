//! Keeping the index in step with all that can be found. A new source of documents is added in [`catch_up`].

use rusqlite::Connection;

use super::{App, fact_documents, vault};
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::model::{Finding, FindingId};
use crate::search::{self, Analyser, Document, Facet, Kind, Writer};
use crate::store::findings::{self, Condition};
use crate::store::{Sql, Store, index};
use crate::transfer::Progress;
use crate::vault::catalog;

/// Raise it whenever the tables change, or what a text is read as.
const FORMAT: u32 = 7;
/// How far the findings have been read: to which entry of the history, what that says, and to which number.
const FEED: &str = "CREATE TABLE feed (entry INTEGER NOT NULL, says TEXT, finding INTEGER NOT NULL);
    INSERT INTO feed VALUES (0, NULL, 0);";
const SCHEMAS: [&str; 5] =
    [search::SCHEMA, search::vectors::INDEX_SCHEMA, catalog::SCHEMA, FEED, fact_documents::SCHEMA];
/// After more changes than these, the next search would be noticeably slower for catching up.
const BULK: usize = 200;

/// Runs `work` with the index to itself, which is made anew if it is missing, outdated or damaged.
///
/// Not to be called inside a write to the main store, or inside itself: either would wait for ever.
pub fn with<T>(app: &App, mut work: impl FnMut(&Store) -> Result<T>) -> Result<T> {
    let _only_user = Lock::wait_for(&app.home.lock("index"))?;
    if let Some(index) = index::open(&app.home, FORMAT).filter(|index| is_of_this_store(app, index).unwrap_or(false)) {
        match work(&index) {
            Err(error) if matches!(error.kind, ErrorKind::Store | ErrorKind::Failed) && !index::is_sound(&index) => {}
            outcome => return outcome,
        }
    }
    work(&index::create(&app.home, FORMAT, &SCHEMAS)?)
}

/// Removes the index, with every word that it held and their embeddings.
pub fn erase(app: &App) -> Result<()> {
    let _only_user = Lock::wait_for(&app.home.lock("index"))?;
    crate::store::vectors::erase(&app.home)?;
    index::erase(&app.home)
}

/// How closely the vaults are looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// In a large vault that was scanned a moment ago, only at the folders and the latest notes.
    Quick,
    Thorough,
}

/// What catching up came across.
#[derive(Clone, Debug, Default)]
pub struct CaughtUp {
    /// What could not be indexed.
    pub warnings: Vec<Error>,
    /// Some notes were taken on trust.
    pub glanced: bool,
}

pub fn catch_up(app: &App, index: &Store, look: Look, progress: Progress<'_>) -> Result<CaughtUp> {
    let caught_up = vault::catch_up(app, index, look, progress)?;
    read_findings(app, index)?;
    fact_documents::catch_up(app, index)?;
    Ok(caught_up)
}

/// Indexes findings at once if many have changed. If that fails, the next search does it.
pub(super) fn after_changing(app: &App, findings: usize) {
    if findings > BULK && app.store.is_autocommit() {
        let _ = with(app, |index| read_findings(app, index));
    }
}

/// Indexes the findings that the history says have changed.
pub(super) fn read_findings(app: &App, index: &Store) -> Result<()> {
    let read = index.first("SELECT entry, finding FROM feed", [], |row| row.try_into())?;
    let (entry, finding): (i64, FindingId) = read.unwrap_or_default();
    app.store.read(|db| {
        let last = |table| db.value::<i64>(&format!("SELECT coalesce(max(id), 0) FROM {table}"), []);
        let latest = (last("history")?, FindingId(last("findings")?));
        if latest == (entry, finding) {
            return Ok(());
        }
        // Apart, so that the numbers of a large import need not be sorted first.
        let [mut changed, mut new] = [0; 2].map(|_| Condition::default());
        changed.and(
            "id IN (SELECT finding FROM history WHERE id > ? AND +finding <= ?)",
            [entry.into(), finding.0.into()],
        );
        new.and("id > ?", [finding.0.into()]);
        let mut analyser = Analyser::default();
        index.write(|tx| {
            Writer::with(tx, |writer| {
                let mut put = |finding| writer.put(analyser.analyse(document(app, finding)));
                [changed, new].iter().try_for_each(|condition| findings::each(db, condition, &mut put))
            })?;
            tx.run("UPDATE feed SET entry = ?, says = ?, finding = ?", (latest.0, says(db, latest.0)?, latest.1))
                .map(drop)
        })
    })
}

fn document(app: &App, finding: Finding) -> Document {
    let sensitivity = app.config.privacy.sensitivity(&finding);
    let Finding { id, title, domain, status, tags, evidence, details, .. } = finding;
    let closed = status.is_closed();
    let mut facets = vec![Facet::Domain(domain), Facet::Is(if closed { "closed" } else { "open" }.into())];
    facets.extend(closed.then(|| Facet::Is(status.to_string())));
    let mut lines = evidence;
    lines.extend(details.notes.into_iter().map(|note| note.text).chain(details.waiting_on));
    // The later lines of a captured list are kept nowhere else.
    lines.extend(details.original.as_deref().and_then(|typed| typed.split_once('\n')).map(|(_, rest)| rest.into()));
    lines.extend(tags.iter().map(|tag| format!("#{tag}")));
    facets.extend(tags.into_iter().map(Facet::Tag));
    let (name, text) = (id.to_string(), lines.join("\n"));
    Document { kind: Kind::Finding, name, title, aliases: Vec::new(), text, facets, sensitivity, closed }
}

/// Whether the history still says what was read from it. It does not once another database has taken its place.
fn is_of_this_store(app: &App, index: &Store) -> Result<bool> {
    let read = index.first("SELECT entry, says FROM feed", [], |row| <(i64, Option<String>)>::try_from(row))?;
    read.map_or(Ok(false), |(entry, said)| Ok(says(&app.store, entry)? == said))
}

fn says(db: &Connection, entry: i64) -> Result<Option<String>> {
    let sql = "SELECT concat_ws(' ', finding, at, actor, verb, changes, surfaced_at) FROM history \
        LEFT JOIN findings ON findings.id = finding WHERE history.id = ?";
    db.first(sql, [entry], |row| row.get(0))
}
