//! Running scheduled jobs.

use std::collections::BTreeMap;

use super::tick::{Lanes, Ticked};
use super::{App, import_job, research, trouble};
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

impl Listed {
    /// Its last occurrence, if that failed and the job is not paused.
    pub fn failure(&self) -> Option<&Occurrence> {
        let is_paused = self.job.as_ref().is_ok_and(|(_, standing)| standing.paused);
        self.last.as_ref().filter(|last| !is_paused && matches!(last.status, Status::Failed | Status::Retrying))
    }
}

/// What a job's work came to.
struct Worked {
    /// For its history.
    note: String,
    /// It is queued in the transaction that finishes the occurrence, so it goes once.
    notice: Option<Notice>,
}

impl From<(String, Option<Notice>)> for Worked {
    fn from((note, notice): (String, Option<Notice>)) -> Self {
        Self { note, notice }
    }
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
    let _held = hold(app, &job)?;
    let claimed = app.store.write(|tx| schedule::claim_by_hand(tx, &job, app.now()))?;
    let finished = settle(app, &job, claimed, work(app, &job))?;
    if finished.status == Status::Failed {
        return Err(Error::failed(format!("The job {name} failed. {}", finished.note.unwrap_or_default())));
    }
    Ok(finished)
}

/// Like [`run_by_hand`], for a caller that wants what the work gave. `verdict` makes a line for the history of that.
pub(super) fn by_hand<T>(
    app: &App,
    job: &Job,
    work: impl FnOnce() -> Result<T>,
    verdict: impl FnOnce(&T) -> Result<String>,
) -> Result<T> {
    let _held = hold(app, job)?;
    let claimed = app.store.write(|tx| schedule::claim_by_hand(tx, job, app.now()))?;
    let result = work();
    let note = result.as_ref().map_err(Clone::clone).and_then(verdict);
    settle(app, job, claimed, note.map(|note| Worked { note, notice: None }))?;
    result
}

/// Runs each of the `wanted` jobs that is due and that no other process is running.
pub(super) fn run_due(app: &App, wanted: fn(&Job) -> bool, lanes: Lanes) -> Result<Ticked> {
    let (mut ticked, mut jobs) = (Ticked::default(), Vec::new());
    for (name, job) in schedule::load(&app.home)? {
        let cause = format!("job-file:{name}");
        match job {
            Ok(job) => trouble::clear(app, &cause).map(|()| jobs.push(job))?,
            Err(error) => trouble::raise(app, &cause, &format!("The job {name} cannot be read"), &error)?,
        }
    }
    jobs.sort_by_key(Job::is_digest);
    let mut due: BTreeMap<Option<String>, Vec<Job>> = BTreeMap::new();
    let mut waiting = Vec::new();
    for job in jobs.iter().filter(|job| wanted(job)) {
        if !schedule::needs_claim(&app.store, job, app.moment())? {
            continue;
        }
        // A job that is held up stays due, so that it runs as soon as it can.
        if let Work::Research(watch) = &job.work
            && let Some(obstacle) = research::run::obstacle(app, watch).unwrap_or_else(Some)
        {
            let standing = schedule::standing(&app.store, job, app.moment())?;
            if !standing.is_stored {
                app.store.write(|tx| schedule::begin(tx, job, None, app.moment()))?;
            }
            if standing.next_at.is_some_and(|next| next <= app.now()) {
                ticked.held.push(obstacle.clone().at(format!("{} has to wait", job.name)));
                waiting.push((watch, obstacle));
            }
            continue;
        }
        due.entry(job.lane()).or_default().push(job.clone());
    }
    research::run::report_waiting(app, &waiting)?;
    for (lane, jobs) in due {
        match lane.filter(|_| lanes == Lanes::Apart) {
            Some(lane) => set_off(app, &lane, jobs)?,
            None => ticked.jobs.extend(run_in_turn(app, &jobs)?),
        }
    }
    Ok(ticked)
}

fn run_in_turn(app: &App, jobs: &[Job]) -> Result<Vec<Occurrence>> {
    let mut ran = Vec::new();
    for job in jobs {
        let Some(_held) = lock(app, job)? else { continue };
        if let Some(claimed) = app.store.write(|tx| schedule::claim(tx, job, app.moment()))? {
            ran.push(settle(app, job, claimed, work(app, job))?);
        }
    }
    Ok(ran)
}

/// Leaves a lane's jobs to a thread of their own. While the lane is busy, they stay due.
fn set_off(app: &App, lane: &str, jobs: Vec<Job>) -> Result<()> {
    let Some(held) = Lock::try_take(&app.home.lock(&format!("lane-{}", text::short_hash(&[lane]))))? else {
        return Ok(());
    };
    let app = app.another()?;
    std::thread::spawn(move || {
        let _held = held;
        if let Err(error) = run_in_turn(&app, &jobs) {
            crate::log::note(error);
        }
    });
    Ok(())
}

/// Records how an occurrence ended.
fn settle(app: &App, job: &Job, claimed: Occurrence, worked: Result<Worked>) -> Result<Occurrence> {
    crate::telemetry::record(&app.home, "job", <&str>::from(&job.work), worked.is_ok(), None);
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
                trouble::raise(app, &cause, &format!("{} keeps failing", called(app, job)), error)?;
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
        Work::CalendarRefresh {} => Ok(Worked { note: super::calendar::refresh_by_job(app), notice: None }),
        Work::DeadlineCheck {} => Ok(Worked { note: super::calendar::check_deadlines(app)?, notice: None }),
        Work::GmailLabel { label } => Ok(Worked { note: super::google::capture_by_job(app, label)?, notice: None }),
        Work::Import { format, path, domain } => {
            Ok(Worked { note: import_job::run(app, *format, path, domain.clone())?, notice: None })
        }
        Work::Snapshot { keep } => Ok(Worked { note: super::backup::snapshot(app, keep.get())?, notice: None }),
        Work::Research(watch) => Ok(Worked { note: research::run::on_schedule(app, job, watch)?, notice: None }),
        Work::Digest {} => Ok(Worked { note: research::digest::on_schedule(app)?, notice: None }),
        Work::Seo { workflow, target } => {
            Ok(Worked { note: super::seo::by_job(app, *workflow, target.as_deref())?, notice: None })
        }
        Work::Dream {} => Ok(Worked { note: super::memory::dream::on_schedule(app)?, notice: None }),
        Work::HealthReview {} => super::health::review::job(app).map(|(note, notice)| Worked { note, notice }),
        Work::HealthCheck(check) => {
            Ok(Worked { note: super::incidents::health_check::run(app, &job.name, check)?, notice: None })
        }
        Work::Audit { project } => super::audit::job(app, project.as_deref()).map(Worked::from),
        Work::SecurityAudit { project } => super::security::job(app, project.as_deref()).map(Worked::from),
        Work::Graph { project } => super::graph::job(app, project.as_deref()).map(Worked::from),
        Work::WhoopSync {} => Ok(Worked { note: super::health::whoop::job(app)?, notice: None }),
        Work::Message { text } if super::notes::is_private(app, text) => tell(Notice::PrivateMessage(text.clone())),
        Work::Message { text } => tell(Card::of(text).into()),
    }
}

/// Keeps a job from being run by anyone else.
pub(super) fn hold(app: &App, job: &Job) -> Result<Lock> {
    lock(app, job)?.ok_or_else(|| Error::refused(format!("{} is running.", called(app, job))).hint("Wait for it."))
}

/// What a message may call a job. The name of a private one may tell what it asks.
fn called(app: &App, job: &Job) -> String {
    let is_private = job.is_research() && research::jobs::get(app, &job.name).is_ok_and(|own| own.is_private());
    if is_private { "A private research job".into() } else { format!("The job {}", job.name) }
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
