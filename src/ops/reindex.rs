//! Reading the notes of one vault that have changed, into the index and the findings.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use super::App;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Privacy, Sensitivity, words};
use crate::search::{Analysed, Analyser, Document, Facet, Kind, Writer};
use crate::store::{Store, Tx};
use crate::transfer::Progress;
use crate::vault::catalog::{self, Entry, Record, Scan};
use crate::vault::{Checklist, Close, Follower, Listing, Note, Rules, Stamp};
use crate::{hub, tasks};

/// How many notes the reading thread hands over at once.
const BATCH: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Reindexed {
    pub notes: usize,
    /// How many notes are new, changed or gone.
    pub changed: usize,
    /// What is wrong with single files.
    pub problems: Vec<Error>,
    /// Among them is a rule file, which takes a whole folder with it.
    pub has_faulty_rules: bool,
    /// The vault seems not to be there, although its folder is.
    pub absence: Option<Error>,
}

/// A file that was read.
struct Reading {
    path: String,
    record: Record,
    /// None if the note is the same as before, or is no note.
    note: Option<(Note, Analysed)>,
}

/// What a vault holds, with the rules that it was listed by. `vaults` are all that are followed.
pub(super) fn list(app: &App, vault: &str, vaults: &[String]) -> Result<(Listing, Rules)> {
    let own = [app.home.root().to_owned(), app.home.default_vault().join("templates")];
    let apart = vaults.iter().map(PathBuf::from).chain(own.iter().filter_map(|folder| folder.canonicalize().ok()));
    let mut rules = Rules::of(Path::new(vault), &app.config.vault_ignore, apart.collect())?;
    rules.all_private = super::vault::is_all_private(app, Path::new(vault));
    Ok((Listing::of(Path::new(vault), &rules), rules))
}

pub(super) fn run(
    app: &App,
    index: &Store,
    vault: &str,
    vaults: &[String],
    progress: Progress<'_>,
) -> Result<Reindexed> {
    let (listing, rules) = list(app, vault, vaults)?;
    let (scan, privacy) = (Scan::of(&listing, &rules, &app.config), &app.config.privacy);
    let read_alike = catalog::scans(index)?.get(vault).is_some_and(|last| last.settings == scan.settings);
    let mut records = catalog::records(index, vault)?;
    let known = |entry: &Entry| records.get(&entry.path).filter(|_| read_alike);
    let stale = listing.notes.iter().filter(|entry| known(entry).is_none_or(|record| record.stamp != entry.stamp));
    let stale: Vec<(&Entry, Option<Record>)> = stale.map(|entry| (entry, known(entry).cloned())).collect();
    let missing: Vec<String> = records.keys().filter(|path| !listing.has(path)).cloned().collect();

    let mut reindexed = Reindexed { has_faulty_rules: scan.has_faulty_rules, ..Reindexed::default() };
    index.write(|tx| {
        let mut checklists: Vec<Checklist> = Vec::new();
        Writer::with(tx, |writer| {
            for path in &missing {
                reindexed.changed += remove(tx, writer, vault, path, &mut records)?;
            }
            let mut done = 0;
            read_all(vault, &stale, &rules, privacy, |Reading { path, record, note }| {
                if let Some((note, analysed)) = note {
                    writer.put(analysed)?;
                    catalog::set_outline(tx, vault, &path, Some(&note))?;
                    checklists.push(note.checklist);
                    reindexed.changed += 1;
                } else if record.digest.is_none() {
                    reindexed.changed += remove(tx, writer, vault, &path, &mut records)?;
                }
                catalog::set_record(tx, vault, &path, Some(&record))?;
                records.insert(path, record);
                done += 1;
                progress(done, stale.len());
                Ok(())
            })
        })?;
        // The findings commit first. After a crash in between, these notes are read again, which changes nothing.
        if reindexed.changed > 0 || !read_alike {
            reindexed.absence = follow(app, vault, vaults, &listing, &checklists)?;
        }
        catalog::set_scan(tx, vault, Some((&scan, &listing)))
    })?;
    reindexed.notes = records.values().filter(|record| record.digest.is_some()).count();
    let mut problems: Vec<String> = records.into_values().filter_map(|record| record.problem).collect();
    problems.sort();
    reindexed.problems = [listing.faulty_rules, listing.problems].concat();
    reindexed.problems.extend(problems.into_iter().map(Error::invalid));
    Ok(reindexed)
}

/// Takes a vault out of the index. Its findings stay as they are.
pub(super) fn drop_vault(index: &Store, vault: &str) -> Result<()> {
    let mut records = catalog::records(index, vault)?;
    let paths: Vec<String> = records.keys().cloned().collect();
    index.write(|tx| {
        Writer::with(tx, |writer| {
            paths.iter().try_for_each(|path| remove(tx, writer, vault, path, &mut records).map(drop))
        })?;
        catalog::set_scan(tx, vault, None)
    })
}

/// Gives 1 if the file had been indexed.
fn remove(
    tx: Tx<'_>,
    writer: &mut Writer<'_>,
    vault: &str,
    path: &str,
    records: &mut HashMap<String, Record>,
) -> Result<usize> {
    writer.remove(Kind::Note, &format!("{vault}/{path}"))?;
    catalog::set_outline(tx, vault, path, None)?;
    catalog::set_record(tx, vault, path, None)?;
    Ok(records.remove(path).and_then(|record| record.digest).into_iter().count())
}

/// Reads on a thread of its own, since parsing takes about as long as storing.
fn read_all(
    vault: &str,
    stale: &[(&Entry, Option<Record>)],
    rules: &Rules,
    privacy: &Privacy,
    mut take: impl FnMut(Reading) -> Result<()>,
) -> Result<()> {
    let (sender, batches) = mpsc::sync_channel::<Vec<Reading>>(4);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let mut analyser = Analyser::default();
            let mut one = |(entry, known): &(&Entry, Option<Record>)| {
                read(vault, entry, known.as_ref(), rules, privacy, &mut analyser).unwrap_or_else(|error| {
                    // What is wrong with a file's content stays wrong until it changes; a failed read may not.
                    let stamp =
                        if error.kind == ErrorKind::Invalid && !entry.is_hot { entry.stamp } else { Stamp::UNSURE };
                    let record = Record { stamp, digest: None, problem: Some(error.to_string()) };
                    Reading { path: entry.path.clone(), record, note: None }
                })
            };
            stale.chunks(BATCH).try_for_each(|batch| sender.send(batch.iter().map(&mut one).collect()).map_err(drop))
        });
        batches.into_iter().flatten().try_for_each(&mut take)
    })
}

fn read(
    vault: &str,
    entry: &Entry,
    known: Option<&Record>,
    rules: &Rules,
    privacy: &Privacy,
    analyser: &mut Analyser,
) -> Result<Reading> {
    let (path, bytes) = (entry.path.clone(), Note::bytes(Path::new(vault), &entry.path)?);
    let record = Record::of(entry, &bytes);
    if path == "priority.md" && hub::note::is_lodges(&bytes) {
        return Ok(Reading { path, record: Record { digest: None, ..record }, note: None });
    }
    if let Some(known) = known.filter(|known| known.digest == record.digest) {
        return Ok(Reading { path, record: Record { stamp: record.stamp, ..known.clone() }, note: None });
    }
    let mut note = Note::parse(&bytes, &path, rules, privacy)?;
    let analysed = analyser.analyse(document(vault, &path, &mut note));
    Ok(Reading { path, record: Record { problem: note.problem.take(), ..record }, note: Some((note, analysed)) })
}

/// Takes the note's text.
fn document(vault: &str, path: &str, note: &mut Note) -> Document {
    let (title, name) = (note.outline.title.clone(), catalog::name_of(path));
    let mut facets: Vec<Facet> = note.outline.tags.iter().cloned().map(Facet::Tag).collect();
    facets.extend(path.rsplit_once('/').map(|(folder, _)| Facet::Folder(folder.into())));
    facets.extend(note.domain.clone().map(Facet::Domain).into_iter().chain(note.sort.clone().map(Facet::Is)));
    Document {
        kind: Kind::Note,
        name: format!("{vault}/{path}"),
        aliases: note.outline.aliases.iter().cloned().chain((name != title).then(|| name.into())).collect(),
        title,
        text: std::mem::take(&mut note.text),
        facets,
        sensitivity: if note.private { Sensitivity::Private } else { Sensitivity::Ordinary },
        closed: false,
    }
}

fn follow(
    app: &App,
    vault: &str,
    vaults: &[String],
    listing: &Listing,
    changed: &[Checklist],
) -> Result<Option<Error>> {
    let close: Close<'_> =
        &|journal, finding, status, note| tasks::close(journal, finding, status, Some(note)).map(drop);
    let reopen_subtasks = tasks::reopen_subtasks;
    let follower = Follower {
        store: &app.store,
        config: &app.config,
        dates: app.dates(),
        close,
        reopen_subtasks,
        vault,
        vaults,
        changed,
    };
    let left_open = follower.follow(listing)?;
    super::closing::follow(app)?;
    if changed.iter().any(Checklist::has_private) {
        super::hub::hide_in_note(app);
    }
    Ok((left_open > 0).then(|| {
        Error::not_found(format!(
            "{vault} has none of the notes that it had, so their {} stayed open.",
            words::count(left_open, "finding")
        ))
        .hint("Mount the vault, or drop those findings if the notes are gone for good.")
    }))
}
