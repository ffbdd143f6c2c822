//! Running scheduled jobs.

use super::{App, import_job, trouble};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::model::{Card, Notice, text};
use crate::schedule::{self, Job, Occurrence, Standing, Status, Work};
use crate::store::outbox::{self, Placement};

/// A job as `jobs list` shows it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    /// Or what is wrong with its file.
    pub job: Result<(Job, Standing)>,
    pub last: Option<Occurrence>,
}

/// What a job's work came to.
struct Worked {
    /// For its history.
    note: String,
    /// It is queued in the transaction that finishes the occurrence, so it goes once.
    notice: Option<Notice>,
}

pub fn list(app: &App) -> Result<Vec<Listed>> {
    let listed = |(name, job): (String, Result<Job>)| {
        let job = job.and_then(|job| Ok((job.clone(), schedule::standing(&app.store, &job, app.moment())?)));
        Ok(Listed { last: schedule::history(&app.store, Some(&name), 1)?.pop(), name, job })
    };
    schedule::load(&app.home)?.into_iter().map(listed).collect()
}

pub fn history(app: &App, name: Option<&str>, limit: usize) -> Result<Vec<Occurrence>> {
    let history = schedule::history(&app.store, name, limit)?;
    if let (Some(name), []) = (name, &history[..]) {
        find(app, name)?;
    }
    Ok(history)
}

pub fn set_paused(app: &App, name: &str, paused: bool) -> Result<Listed> {
    let job = find(app, name)?;
    app.store.write(|tx| schedule::set_paused(tx, &job, paused, app.moment()))?;
    list(app)?.into_iter().find(|listed| listed.name == name).ok_or_else(|| missing(name))
}

/// Runs a job at once, paused or not, without moving its schedule.
pub fn run_by_hand(app: &App, name: &str) -> Result<Occurrence> {
    let job = find(app, name)?;
    let _held =
        lock(app, &job)?.ok_or_else(|| Error::refused(format!("The job {name} is running.")).hint("Wait for it."))?;
    let claimed = app.store.write(|tx| schedule::claim_by_hand(tx, &job, app.now()))?;
    let finished = run(app, &job, claimed)?;
    if finished.status == Status::Failed {
        return Err(Error::failed(format!("The job {name} failed. {}", finished.note.unwrap_or_default())));
    }
    Ok(finished)
}

/// Runs each job that is due and that no other process is running.
pub(super) fn run_due(app: &App) -> Result<Vec<Occurrence>> {
    let mut ran = Vec::new();
    for (name, job) in schedule::load(&app.home)? {
        let job = match job {
            Ok(job) => job,
            Err(error) => {
                trouble::raise(app, &format!("job-file:{name}"), &format!("The job {name} cannot be read"), &error)?;
                continue;
            }
        };
        trouble::clear(app, &format!("job-file:{name}"))?;
        if !schedule::needs_claim(&app.store, &job, app.moment())? {
            continue;
        }
        let Some(_held) = lock(app, &job)? else { continue };
        if let Some(claimed) = app.store.write(|tx| schedule::claim(tx, &job, app.moment()))? {
            ran.push(run(app, &job, claimed)?);
        }
    }
    Ok(ran)
}

fn run(app: &App, job: &Job, claimed: Occurrence) -> Result<Occurrence> {
    let worked = work(app, job);
    app.store.write(|tx| {
        let outcome = worked.as_ref().map(|worked| worked.note.clone()).map_err(Clone::clone);
        let finished = schedule::finish(tx, claimed, &outcome, app.now())?;
        let cause = format!("job:{}", job.name);
        match &worked {
            Ok(worked) => {
                trouble::clear(app, &cause)?;
                match &worked.notice {
                    Some(notice) if finished.slot.is_none() => outbox::tell_now(tx, notice, app.now())?,
                    Some(notice) => outbox::tell(tx, notice, Placement::New, app.now())?,
                    None => {}
                }
            }
            Err(error) if finished.status == Status::Failed && finished.slot.is_some() => {
                trouble::raise(app, &cause, &format!("The job {} keeps failing", job.name), error)?;
            }
            Err(_) => {}
        }
        Ok(finished)
    })
}

fn work(app: &App, job: &Job) -> Result<Worked> {
    let tell = |notice: Notice| Ok(Worked { note: "message queued".into(), notice: Some(notice) });
    match &job.work {
        Work::Brief {} => tell(Notice::Brief),
        Work::WrapUp {} => tell(Notice::WrapUp),
        Work::Review {} => tell(Notice::Review),
        Work::Import { format, path, domain } => {
            Ok(Worked { note: import_job::run(app, *format, path, domain.clone())?, notice: None })
        }
        Work::Snapshot { keep } => Ok(Worked { note: super::backup::snapshot(app, keep.get())?, notice: None }),
        Work::Message { text } => tell(Card::of(text).into()),
    }
}

fn lock(app: &App, job: &Job) -> Result<Option<Lock>> {
    Lock::try_take(&app.home.lock(&format!("job-{}", text::short_hash(&[&job.name]))))
}

fn find(app: &App, name: &str) -> Result<Job> {
    schedule::load(&app.home)?.remove(name).ok_or_else(|| missing(name))?
}

fn missing(name: &str) -> Error {
    Error::not_found(format!("There is no job {name}.")).hint("`lodge jobs list` shows them.")
}
