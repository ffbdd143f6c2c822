//! Sending digests, and doing what their buttons say.

use std::path::PathBuf;

use chrono::TimeDelta;

use super::jobs;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Actor, DigestId, Finding, ItemId, Notice, Privacy, Status, Surface, words};
use crate::ops::App;
pub use crate::research::digest::{Digest, Gathered, Section};
use crate::research::items::{self, Item};
use crate::research::{digest, note, runs};
use crate::store::findings;
use crate::store::outbox::{self, Placement};

/// The results that no digest has had yet.
pub struct Unsent {
    runs: Vec<i64>,
    pub gathered: Gathered,
}

/// An item on a digest.
pub struct Listed {
    pub digest: Digest,
    pub section: Section,
    pub item: Item,
}

/// All that was found since a time, or in the last day, with the files that it was saved in if there is anything.
pub fn look_back(app: &App, since: Option<Timestamp>) -> Result<(Gathered, Option<[PathBuf; 2]>)> {
    let since = since.unwrap_or(app.now() - TimeDelta::days(1));
    let gathered = digest::gather(&app.store, &runs::since(&app.store, since, app.now())?, since, |_| Ok(false))?;
    let name = format!("{}-on-request", app.moment().today());
    let saved = (!gathered.sections.is_empty()).then(|| gathered.save(&app.home.digests(), &name, app.moment()));
    Ok((gathered, saved.transpose()?))
}

/// Gathers what one job, or all, found since the last digest.
pub fn unsent(app: &App, job: Option<&str>) -> Result<Unsent> {
    let (numbers, runs) = digest::waiting(&app.store, job)?;
    let since = runs.first().map_or(app.now(), |run| run.at);
    Ok(Unsent {
        runs: numbers,
        gathered: digest::gather(&app.store, &runs, since, |item| digest::was_sent(&app.store, item))?,
    })
}

impl Unsent {
    pub fn is_empty(&self) -> bool {
        self.gathered.sections.is_empty()
    }

    /// Saves the digest and gives its messages, which the same write must deliver.
    pub fn issue(&self, app: &App, surface: Surface) -> Result<Vec<Notice>> {
        app.store.write(|tx| {
            digest::take(tx, &self.runs)?;
            if self.is_empty() {
                return Ok(Vec::new());
            }
            self.gathered.save(&app.home.digests(), &digest::next_name(&tx, app.moment())?, app.moment())?;
            let may_show =
                |section: &Section| app.config.privacy.shows_in(surface) || is_private(app, section) == Ok(false);
            let stored = self.gathered.store(tx, may_show, app.now())?;
            Ok([vec![Notice::Digest(stored.id)], next_page(app, &stored)?].concat())
        })
    }
}

/// Does the digest job's work, and gives a line for its history.
pub(in crate::ops) fn on_schedule(app: &App) -> Result<String> {
    let unsent = unsent(app, None)?;
    if !unsent.gathered.is_worth_sending(&app.store, app.now())? {
        app.store.write(|tx| digest::take(tx, &unsent.runs))?;
        return Ok(if unsent.is_empty() { "nothing to send" } else { "only failures that you know of" }.into());
    }
    app.store.write(|tx| {
        let notices = unsent.issue(app, Surface::Telegram)?;
        notices.iter().try_for_each(|notice| outbox::tell(tx, notice, Placement::New, app.now()))
    })?;
    let count = unsent.gathered.sections.iter().map(|(section, _)| section.count).sum();
    Ok(format!("digest of {} queued", words::count(count, "item")))
}

/// The messages for a digest's next few items.
pub fn next_page(app: &App, digest: &Digest) -> Result<Vec<Notice>> {
    let length = app.config.research.digest_items.get().into();
    let page = app.store.write(|tx| digest::turn_page(tx, digest, length))?;
    Ok(page.into_iter().map(|item| Notice::DigestItem(digest.id, item)).collect())
}

pub fn get(app: &App, id: DigestId) -> Result<Digest> {
    digest::get(&app.store, id)
}

pub fn latest(app: &App, limit: usize) -> Result<Vec<(DigestId, Timestamp)>> {
    digest::latest(&app.store, limit)
}

/// A digest's sections, each with its first `limit` items.
pub fn read(app: &App, id: DigestId, limit: usize) -> Result<Vec<(Section, Vec<Item>)>> {
    let Digest { sections, items: listed, .. } = get(app, id)?;
    let with_items = |(place, section): (usize, Section)| {
        let own = listed.iter().filter(|(_, own)| *own == place).take(limit);
        Ok((section, own.filter_map(|(item, _)| items::find(&app.store, *item).transpose()).collect::<Result<_>>()?))
    };
    sections.into_iter().enumerate().map(with_items).collect()
}

/// None once its job has been removed.
pub fn find(app: &App, digest: DigestId, item: ItemId) -> Result<Option<Listed>> {
    let digest = get(app, digest)?;
    let section = digest.items.iter().find(|(own, _)| *own == item).and_then(|(_, place)| digest.sections.get(*place));
    let found = section.cloned().zip(items::find(&app.store, item)?);
    Ok(found.map(|(section, item)| Listed { digest, section, item }))
}

/// Whether a section was private, or its job or finding has become so since.
pub fn is_private(app: &App, section: &Section) -> Result<bool> {
    let privacy = &app.config.privacy;
    Ok(section.private
        || privacy.covers(&section.domain)
        || findings::find(&app.store, section.finding)?.is_some_and(|finding| privacy.is_private(&finding))
        || jobs::get(app, &section.job).is_ok_and(|watching| watching.is_private()))
}

impl Listed {
    /// Makes the item a task, unless it has one.
    pub fn make_task(&mut self, app: &App, actor: &Actor) -> Result<Finding> {
        let private = is_private(app, &self.section)?;
        app.change(actor, |journal| {
            let earlier = self.item.task.map(|id| findings::find(&journal.tx, id)).transpose()?.flatten();
            if let Some(task) = earlier.filter(|task| task.status != Status::Dropped) {
                return Err(Error::refused(format!("It is task #{} already.", task.id)));
            }
            let mut task = Finding {
                domain: self.section.domain.clone(),
                tags: ["research"].into_iter().chain(private.then_some(Privacy::TAG)).map(Into::into).collect(),
                evidence: self.item.url.clone().into_iter().chain(self.item.excerpt(300)).collect(),
                ..Finding::task(&self.item.title, app.now())
            };
            task.details.untrusted = true;
            let task = journal.add(task, "added")?;
            self.item.task = Some(task.id);
            items::save(journal.tx, &self.item).map(|()| task)
        })
    }

    /// Writes the item as a note, unless it has one.
    pub fn save(&mut self, app: &App) -> Result<()> {
        if self.item.saved.as_ref().is_some_and(|note| note.exists()) {
            return Err(Error::refused("It is saved already."));
        }
        let folder = note::folder(&app.home, &app.config, is_private(app, &self.section)?)?;
        self.item.saved = Some(note::save(&folder, &self.item, app.config.zone)?);
        app.store.write(|tx| items::save(tx, &self.item))
    }

    /// Records that the owner wants more like it, or less.
    pub fn like(&mut self, app: &App, more: bool) -> Result<()> {
        self.item.liked = Some(more);
        app.store.write(|tx| items::save(tx, &self.item))
    }
}
