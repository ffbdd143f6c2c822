//! Adding, changing and removing research jobs, which are files like any other job.

use std::path::{Path, PathBuf};

use crate::clock::Timestamp;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability, Lock};
use crate::model::{Axis, Finding, Sensitivity, Source, Watch, text};
use crate::ops::{self, App};
use crate::pipeline::fleets::Tier;
pub use crate::research::job_file::{Changes, Timing};
use crate::research::runs::{self, Run};
use crate::research::{job_file, note, opml, phrase, sources};
use crate::schedule::{self, Job, Standing, Work};
use crate::store::marks;
use crate::transfer::Report;
use crate::transfer::read::bober_jobs::ResearchJob;
use crate::{capture, config, llm};

/// A research job as it stands.
#[derive(Clone, Debug)]
pub struct Watching {
    pub job: Job,
    pub watch: Watch,
    pub standing: Standing,
    pub sensitivity: Sensitivity,
    pub last: Option<Run>,
}

impl Watching {
    pub(super) fn of(app: &App, job: &Job, watch: &Watch) -> Result<Self> {
        let last = runs::last(&app.store, &job.name)?;
        // The next run builds on this finding, so it inherits its label.
        let finding = runs::finding(&app.store, &job.name, watch.question.as_str())?;
        let private = asks_for_privacy(app, watch.question.as_str(), watch.domain())
            || finding.is_some_and(|finding| app.config.privacy.is_private(&finding));
        Ok(Self {
            standing: schedule::standing(&app.store, job, app.moment())?,
            sensitivity: if private { Sensitivity::Private } else { Sensitivity::Ordinary },
            job: job.clone(),
            watch: watch.clone(),
            last,
        })
    }

    pub fn is_private(&self) -> bool {
        self.sensitivity == Sensitivity::Private
    }

    /// Its sources in words, with what each search is asked.
    pub fn sources(&self) -> Vec<String> {
        let describe = |source: &Source| match source {
            Source::Search(engine, own) => {
                let query = sources::query(*engine, own.as_deref(), self.watch.question.as_str());
                format!("{} for \"{}\"", engine.name(), text::one_line(&query, 60))
            }
            Source::Site(..) => source.label(),
        };
        self.watch.sources.iter().map(describe).collect()
    }

    /// What its owner should know before it runs.
    pub fn warnings(&self, app: &App) -> Result<Vec<Error>> {
        let ahead = |obstacle: Error| match self.watch.sources.is_empty() {
            true => obstacle,
            false => {
                Error { message: format!("The job waits until the {} axis is open.", Axis::OnlineResearch), ..obstacle }
            }
        };
        let mut warnings: Vec<Error> = super::run::obstacle(app, &self.watch)?.map(ahead).into_iter().collect();
        for source in &self.watch.sources {
            let Source::Search(engine, _) = source else { continue };
            let refusal = sources::may_search(*engine, self.sensitivity, &app.config.research).err();
            warnings.extend(refusal.map(|error| error.at(engine.name())));
        }
        warnings.extend(self.unserved_tier(app));
        if !self.watch.models.is_empty() {
            let roster = llm::Roster::load(&app.home, app.config.clone())?;
            warnings.extend(self.watch.models.iter().filter_map(|name| roster.named(name).err()));
        }
        Ok(warnings)
    }

    /// The warning for a tier that stands for no model.
    pub(super) fn unserved_tier(&self, app: &App) -> Option<Error> {
        let tier = self.watch.tier.as_ref().filter(|tier| !app.config.tiers.contains_key(*tier))?;
        let unserved = Error::invalid(format!("No model has the tier {tier}, so the usual one answers."));
        Some(unserved.hint(format!("Name one with `lodge config set tiers.{tier} MODEL`.")))
    }
}

/// Refuses a tier that is neither set up nor one of the usual names, which may get their models later.
fn check_tier(app: &App, job: &Changes) -> Result<()> {
    let is_known =
        |tier: &&str| tier.is_empty() || app.config.tiers.contains_key(*tier) || tier.parse::<Tier>().is_ok();
    let Some(tier) = job.tier.as_deref().map(str::trim).filter(|tier| !is_known(tier)) else { return Ok(()) };
    let known = Vec::from_iter(app.config.tiers.keys().map(String::as_str)).join(", ");
    let choice = if known.is_empty() { "Set it up".into() } else { format!("Use one of {known}, or set it up") };
    Err(Error::not_found(format!("There is no tier {tier}."))
        .hint(format!("{choice} with `lodge config set tiers.{tier} MODEL`.")))
}

fn asks_for_privacy(app: &App, question: &str, domain: &str) -> bool {
    let mut probe = Finding { domain: domain.into(), ..Finding::default() };
    capture::keep_private(question, &mut probe, &app.config.privacy);
    app.config.privacy.is_private(&probe)
}

fn is_private(app: &App, job: &Changes) -> bool {
    asks_for_privacy(app, job.question.as_deref().unwrap_or_default(), job.domain.as_deref().unwrap_or_default().trim())
}

/// The research jobs, and the faults of the job files that cannot be read.
pub fn list(app: &App) -> Result<(Vec<Watching>, Vec<Error>)> {
    let (mut found, mut faults) = (Vec::new(), Vec::new());
    for job in schedule::load(&app.home)?.into_values() {
        match &job {
            Ok(job @ Job { work: Work::Research(watch), .. }) => found.push(Watching::of(app, job, watch)?),
            Ok(_) => {}
            Err(fault) => faults.push(fault.clone()),
        }
    }
    Ok((found, faults))
}

pub fn get(app: &App, name: &str) -> Result<Watching> {
    match &schedule::load(&app.home)?.remove(name).transpose()? {
        Some(job @ Job { work: Work::Research(watch), .. }) => Watching::of(app, job, watch),
        _ => {
            Err(Error::not_found(format!("There is no research job {name}."))
                .hint("`lodge research job list` shows them."))
        }
    }
}

/// The feeds that an OPML file lists.
pub fn feeds_in(path: &Path) -> Result<Vec<Source>> {
    opml::read(&files::read_text(path, files::NOTE)?).map_err(|error| error.at(path.display()))
}

/// Gives a job without sources the usual searches, unless it is private.
pub fn look_online(app: &App, job: &mut Changes) {
    if job.sources.as_ref().is_none_or(Vec::is_empty) && !is_private(app, job) {
        job.sources = Some(sources::defaults(&app.config.research));
    }
}

/// Adds the job that a sentence describes.
pub fn add_said(app: &App, text: &str) -> Result<(Watching, bool)> {
    let mut job = phrase::read(text, &app.dates())?;
    look_online(app, &mut job);
    add(app, &job)
}

/// Adds a job, and says whether it is new: its twin stands for it.
pub fn add(app: &App, job: &Changes) -> Result<(Watching, bool)> {
    check_tier(app, job)?;
    let _only_writer = Lock::wait_for(&app.home.lock("job-files"))?;
    let text = job.applied_to("")?;
    let keys = |text: &str| config::parse_table(text).ok().map(|mut table| (table.remove("from"), table).1);
    let jobs = schedule::load(&app.home)?;
    let is_twin =
        |name: &&String| files::read_text(&path(app, name), files::SMALL).is_ok_and(|own| keys(&own) == keys(&text));
    if let Some(twin) = jobs.keys().find(is_twin) {
        return Ok((get(app, twin)?, false));
    }
    let base = job_file::name_for(job.question.as_deref().unwrap_or_default(), is_private(app, job));
    let (mut name, mut number) = (base.clone(), 1);
    // A job whose file was deleted by hand has left its memory behind.
    while jobs.contains_key(&name) || schedule::is_built_in(&name) || runs::last(&app.store, &name)?.is_some() {
        number += 1;
        name = format!("{base}-{number}");
    }
    Ok((save(app, &name, &text, None)?, true))
}

pub fn edit(app: &App, name: &str, changes: &Changes) -> Result<Watching> {
    check_tier(app, changes)?;
    let _only_writer = Lock::wait_for(&app.home.lock("job-files"))?;
    get(app, name)?;
    save(app, name, &changes.applied_to(&files::read_text(&path(app, name), files::SMALL)?)?, None)
}

pub fn set_paused(app: &App, name: &str, paused: bool) -> Result<Watching> {
    get(app, name)?;
    ops::jobs::set_paused(app, name, paused)?;
    get(app, name)
}

/// Removes a job with all that it has seen. Its notes and findings stay.
pub fn remove(app: &App, name: &str) -> Result<Watching> {
    let watching = get(app, name)?;
    let _idle = ops::jobs::hold(app, &watching.job)?;
    let path = path(app, name);
    app.store.write(|tx| {
        runs::forget(tx, name)?;
        note::keep(tx, name)?;
        schedule::forget(tx, name)?;
        ops::trouble::clear(app, &format!("job:{name}"))
    })?;
    // The file goes last, so that a removal that was cut short can be repeated.
    std::fs::remove_file(&path).on_path("remove", &path)?;
    Ok(watching)
}

/// Brings agent-bober's jobs over under their ids, each once, and counts them.
pub(in crate::ops) fn import(app: &App, jobs: &[ResearchJob], report: &mut Report) -> Result<()> {
    for job in jobs {
        let mark = format!("imported-job:{}", job.id);
        if marks::get::<bool>(&app.store, &mark)?.is_some() || path(app, &job.id).exists() {
            continue;
        }
        let due = job.next_due().unwrap_or(app.now());
        let mut changes = Changes {
            question: Some(job.question.clone()),
            timing: Some(Timing::starting(job.cadence(), due.local(app.config.zone).naive_local())),
            domain: job.domain.clone(),
            tier: job.tier.clone(),
            target_repo: job.target_repo.clone(),
            ..Changes::default()
        };
        if job.online_research {
            look_online(app, &mut changes);
        }
        let text = changes.applied_to("")?;
        if let Err(fault) = schedule::read(&job.id, &text) {
            report.warn(format!("The research job {} was skipped: {}", job.id, fault.message));
            continue;
        }
        if !report.dry_run {
            save(app, &job.id, &text, Some(due))?;
            app.store.write(|tx| marks::set(tx, &mark, &true))?;
        }
        report.jobs += 1;
    }
    Ok(())
}

/// Writes a job's file if it is sound. Its schedule, and the digest's, count from now or from when it fell `due`.
fn save(app: &App, name: &str, text: &str, due: Option<Timestamp>) -> Result<Watching> {
    let job = schedule::read(name, text).map_err(|error| Error { hint: None, ..error })?;
    files::private_folder(&app.home.jobs())?;
    files::replace(&path(app, name), text.as_bytes(), Durability::Synced)?;
    let watching = get(app, name)?;
    app.store.write(|tx| {
        sources::keep_only(tx, name, &watching.watch.sources)?;
        schedule::begin(tx, &job, due, app.moment())?;
        let mut digests = schedule::load(&app.home)?.into_values().flatten().filter(Job::is_digest);
        digests.try_for_each(|digest| schedule::begin(tx, &digest, None, app.moment()))
    })?;
    get(app, name)
}

fn path(app: &App, name: &str) -> PathBuf {
    app.home.jobs().join(format!("{name}.toml"))
}
