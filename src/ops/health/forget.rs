//! Erasing all health data from this machine.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{database, findings, is_its_domain, person, whoop};
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::model::{Actor, FindingId, ImportFormat, Privacy};
use crate::ops::approvals::Action;
use crate::ops::{self, App};
use crate::pipeline::{Status, runs};
use crate::schedule::{self, Job, Work};
use crate::store::{self, history, purge, secrets, snapshots};
use crate::{approvals, backup, capture, facts, health};

/// What a purge erases besides the measurements, and what it cannot reach.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reach {
    pub findings: usize,
    pub snapshots: usize,
    /// Copies that keep the data until the owner deletes them.
    pub not_reached: Vec<String>,
    /// The import jobs that would bring it back.
    pub paused: Vec<String>,
}

pub fn reach(app: &App) -> Result<Reach> {
    for folder in [health::folder(&app.home), app.home.snapshots()] {
        files::require_reach(&folder)?;
    }
    let ids = doomed(app)?;
    let mut not_reached: Vec<String> =
        ops::backup::made(app)?.iter().map(|path| format!("the backup {path}")).collect();
    let aside = app.home.root().join(backup::ASIDE);
    not_reached.extend(aside.exists().then(|| format!("what restores have set aside in {}", aside.display())));
    for own in ops::research::jobs::list(app)?.0 {
        if is_its_domain(own.watch.domain()) || says_health(own.watch.question.as_str()) {
            not_reached.push(format!("the research job {}", own.job.name));
        }
    }
    let written = [app.home.private_notes(), app.home.private().join("research")];
    let written = written.iter().filter(|folder| folder.exists());
    not_reached.extend(written.map(|folder| format!("the private notes in {}", folder.display())));
    for id in &ids {
        for run in runs::including(&app.store, *id)? {
            if !matches!(run.status, Status::Merged | Status::Discarded) {
                return Err(Error::refused(format!(
                    "Run {} works on a health finding, and its branch may quote it.",
                    run.id
                ))
                .hint(format!("Give it up first with `lodge runs discard {}`.", run.id)));
            }
            not_reached
                .extend((run.status == Status::Merged).then(|| format!("the commits that run {} merged", run.id)));
        }
    }
    let (snapshots, paused) = (contents(&app.home.snapshots())?.len(), importing_jobs(app, &ids)?);
    Ok(Reach { findings: ids.len(), snapshots, not_reached, paused })
}

/// The jobs that import agent-bober's health data, or from where one of these findings came.
fn importing_jobs(app: &App, ids: &BTreeSet<FindingId>) -> Result<Vec<String>> {
    let mut sources = BTreeSet::new();
    for id in ids {
        sources.extend(history::of(&app.store, *id)?.into_iter().map(|entry| entry.actor));
        sources.extend(store::findings::get(&app.store, *id)?.key.and_then(|key| Some(key.split_once(':')?.0.into())));
    }
    let brings_health = |job: &Job| match &job.work {
        Work::Import { format, .. } => *format == ImportFormat::Bober || sources.contains(&format!("import:{format}")),
        Work::GmailLabel { .. } => sources.contains("gmail"),
        _ => false,
    };
    let jobs = schedule::load(&app.home)?.into_iter();
    Ok(jobs.filter(|(_, job)| job.as_ref().is_ok_and(brings_health)).map(|(name, _)| name).collect())
}

/// The health findings, and the requests and fleets whose words were kept as typed and say `+health`.
fn doomed(app: &App) -> Result<BTreeSet<FindingId>> {
    let mut requests = store::findings::select(&app.store, "WHERE instr(tags, ?)", [Privacy::TAG])?;
    requests.retain(|request| says_health(&request.title) || request.evidence.iter().any(|text| says_health(text)));
    let mut ids: Vec<FindingId> = findings(app)?.iter().chain(&requests).map(|finding| finding.id).collect();
    for approval in approvals::of_variant(&app.store, "fleet")? {
        if let Action::Fleet(fleet) = approval.action
            && fleet.manifest.children.iter().any(|child| says_health(&child.task))
        {
            ids.push(fleet.finding);
        }
    }
    purge::with_subtasks(&app.store, ids)
}

fn says_health(text: &str) -> bool {
    capture::domains_in(text).any(is_its_domain)
}

fn contents(folder: &Path) -> Result<Vec<PathBuf>> {
    let names = if folder.exists() { files::names_in(folder)? } else { Vec::new() };
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// Every step can be repeated, so a purge that was cut short is finished by another.
pub fn erase(app: &App, actor: &Actor) -> Result<Reach> {
    actor.require_owner("erase health data")?;
    let _no_writer = Lock::try_take(&app.home.lock("health"))?.ok_or_else(|| {
        Error::refused("Health data is being written, so nothing was erased.")
            .hint("Wait for the import, sync or review to end.")
    })?;
    let reach = reach(app)?;
    reach.paused.iter().try_for_each(|job| ops::jobs::set_paused(app, job, true).map(drop))?;
    let db = database(app)?;
    purge::everything(&db)?;
    purge::scrub(&db)?;
    whoop::account(app).sign_out()?;
    secrets::remove(&app.home, person::PROFILE)?;
    secrets::remove_unused_key(&app.home)?;
    ops::memory::erase_derived_private(app)?;
    let notes = health::folder(&app.home);
    let notes = notes.canonicalize().unwrap_or(notes);
    // The folder stays, since a link may lead to it.
    contents(&notes)?.iter().try_for_each(|path| files::remove(path))?;
    app.change(actor, |journal| {
        purge::findings(journal, &doomed(app)?)?;
        health::DOMAINS.iter().try_for_each(|scope| facts::erase(journal.tx, scope, &notes))?;
        purge::errands(journal.tx, &["healthImport", "healthQuestion"])
    })?;
    purge::scrub(&app.store)?;
    ops::index::erase(app)?;
    ops::runs::erase_leftovers(app)?;
    {
        let _no_taker = Lock::wait_for(&app.home.lock("snapshot"))?;
        contents(&app.home.snapshots())?.iter().try_for_each(|path| files::remove(path))?;
    }
    if reach.snapshots > 0 {
        snapshots::take(&app.home, app.moment().today(), 1)?;
    }
    Ok(reach)
}
