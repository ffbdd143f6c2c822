//! One run of a research job.

use super::jobs::{self, Watching};
use crate::egress::{self, Passage};
use crate::error::{Error, Result};
use crate::llm;
use crate::model::{Actor, Axis, ItemId, Sensitivity, Source, Watch, words};
use crate::ops::{self, App};
use crate::research::answer::Answer;
pub use crate::research::items::Item;
use crate::research::panel::{self, Brief};
pub use crate::research::runs::Run;
use crate::research::sources::{self, Failure};
use crate::research::web::Web;
use crate::research::{items, note, page, rank, runs};
use crate::schedule::Job;

/// An item with less text than this is only a pointer to its article.
const THIN: usize = 600;

/// Told what a run is busy with.
pub type Progress<'a> = &'a mut dyn FnMut(String);

#[derive(Clone, Debug)]
pub struct Ran {
    pub run: Run,
    /// Best first.
    pub items: Vec<Item>,
}

impl Ran {
    /// A line for the job's history, or an error if the run came to nothing. Neither gives a private job away.
    pub fn verdict(&self) -> Result<String> {
        let run = &self.run;
        let causes = run.failures.iter().map(ToString::to_string).chain(run.remarks().iter().cloned());
        let line =
            [run.outcome()].into_iter().chain(causes.take(3).filter(|_| !run.private)).collect::<Vec<_>>().join(" ");
        if run.came_to_nothing() {
            return Err(Error::failed(line).hint(match run.private {
                true => {
                    "`lodge research job list` gives its id, with which `lodge research run` shows the cause.".into()
                }
                false => format!("`lodge research run {}` tries again.", run.job),
            }));
        }
        Ok(line)
    }
}

/// What keeps a job from running until its owner acts.
pub(in crate::ops) fn obstacle(app: &App, watch: &Watch) -> Result<Option<Error>> {
    if !watch.sources.is_empty() {
        return Ok(egress::check(&app.config, Axis::OnlineResearch, Sensitivity::Ordinary).err());
    }
    let roster = llm::Roster::load(&app.home, app.config.clone())?;
    let has_none = watch.models.is_empty() && matches!(roster.for_role("research", None), Ok(None));
    Ok(has_none.then(|| {
        Error::refused("A research job without sources needs a model, and none is set up.")
            .hint("Add a source with `lodge research job edit JOB --source URL`, or run `lodge models setup`.")
    }))
}

/// Keeps one finding open for each kind of obstacle that jobs are waiting on, so that the owner is told once.
pub(in crate::ops) fn report_waiting(app: &App, waiting: &[(&Watch, Error)]) -> Result<()> {
    for (has_sources, cause, title) in [
        (true, "research-axis", "Research is waiting for the online-research axis"),
        (false, "research-model", "A research job is waiting for a source or a model"),
    ] {
        match waiting.iter().find(|(watch, _)| watch.sources.is_empty() != has_sources) {
            Some((_, obstacle)) => ops::trouble::raise(app, cause, title, obstacle)?,
            None => ops::trouble::clear(app, cause)?,
        }
    }
    Ok(())
}

/// Runs a job at once, paused or not, without moving its schedule.
pub fn by_hand(app: &App, name: &str, progress: Progress<'_>) -> Result<Ran> {
    let watching = jobs::get(app, name)?;
    app.store.write(|tx| sources::revive(tx, &watching.job.name))?;
    ops::jobs::by_hand(app, &watching.job, || run(app, &watching, progress), Ran::verdict)
}

pub(in crate::ops) fn on_schedule(app: &App, job: &Job, watch: &Watch) -> Result<String> {
    run(app, &Watching::of(app, job, watch)?, &mut drop)?.verdict()
}

fn run(app: &App, watching: &Watching, progress: Progress<'_>) -> Result<Ran> {
    let (job, watch) = (watching.job.name.as_str(), &watching.watch);
    if let Some(obstacle) = obstacle(app, watch)? {
        if let Some(source) = watch.sources.first() {
            // The ledger shows what was refused, too.
            let host = sources::address(source, &app.config.research).and_then(|url| url.host_str()).unwrap_or("*");
            let (axis, sensitivity) = (Axis::OnlineResearch, Sensitivity::Ordinary);
            let passage = Passage { axis, sensitivity, host, purpose: "read a source", bytes: 0 };
            egress::admit(&app.store, &app.config, passage, app.now())?;
        }
        return Err(obstacle);
    }
    let web = super::web(app)?;
    let (sources, failures) = fetch(app, &web, watching, progress)?;
    let folder = note::folder(&app.home, &app.config, watching.is_private())?;

    let after = watching.last.as_ref().map(|last| last.range.1).unwrap_or_default();
    let mut items = items::between(&app.store, job, after, ItemId(i64::MAX))?;
    let range = (after, items.last().map_or(after, |item| item.id));
    rank::order(&mut items, watch.question.as_str(), &items::feedback(&app.store)?);
    let earlier = runs::earlier(&app.store, job, watch.question.as_str())?;
    let answer = if items.is_empty() && sources > 0 {
        None
    } else {
        // The items are worth their note whatever becomes of the models.
        let failed =
            |error: Error| Some(Answer { remarks: vec![format!("No model was asked. {error}")], ..Answer::default() });
        answer(app, &web, watching, (&items, &earlier.claims), progress).unwrap_or_else(failed)
    };

    let mut run = Run {
        job: job.into(),
        at: app.now(),
        question: watch.question.as_str().into(),
        domain: watch.domain().into(),
        private: watching.is_private(),
        items: items.len(),
        sources,
        failures,
        range,
        answer,
        ..Run::default()
    };
    let text = note::of_run(&run, watch, &items, earlier.at, app.config.zone);
    run.note = note::draft(&app.store, job, &folder, &format!("{}-{job}", app.moment().today()), &text)?;
    app.change(&Actor::Producer("research".into()), |journal| {
        runs::commit(journal, &mut run, &items)?;
        if run.has_news() { note::keep(journal.tx, job) } else { Ok(()) }
    })?;
    Ok(Ran { run, items })
}

/// Stores what the sources have that is new. Gives their number and the failures.
fn fetch(app: &App, web: &Web<'_>, watching: &Watching, progress: Progress<'_>) -> Result<(usize, Vec<Failure>)> {
    let job = watching.job.name.as_str();
    let mut count = |done, all| progress(format!("Read {done} of {}", words::count(all, "source")));
    let fetched = sources::fetch(&app.store, web, (job, &watching.watch, watching.sensitivity), &mut count)?;
    app.store.write(|tx| web.remember(tx))?;
    fetched.iter().try_for_each(|own| items::take_in(&app.store, job, own, app.now()))?;
    Ok((fetched.len(), fetched.iter().filter_map(sources::Fetched::failure).collect()))
}

/// What the models make of the best items, if any model is set up.
fn answer(
    app: &App,
    web: &Web<'_>,
    watching: &Watching,
    (items, earlier): (&[Item], &[String]),
    progress: Progress<'_>,
) -> Result<Option<Answer>> {
    let (llm, watch) = (app.llm()?, &watching.watch);
    let has_cloud = app.config.is_open(Axis::CloudInference);
    let models = panel::models(&llm, watch, watching.sensitivity, has_cloud)?;
    if models.is_empty() {
        return Ok(None);
    }
    let (mut best, mut unread) = (items[..items.len().min(panel::ITEMS)].to_vec(), Vec::new());
    let is_open = has_cloud || models.iter().any(llm::Model::seems_local);
    // Which links a private job followed would tell what it asks.
    let articles = if is_open && !watching.is_private() { app.config.research.articles.into() } else { 0 };
    for item in best.iter_mut().take(articles).filter(|item| item.text.len() < THIN) {
        let Some(url) = item.url.as_ref().and_then(|url| url.parse().ok()) else { continue };
        if watch.sources.iter().any(|source| sources::is_cut_short(&url, source)) {
            continue;
        }
        progress("Reading articles".into());
        let configured = watch.sources.iter().filter_map(|source| match source {
            Source::Site(url, _) => Some(url.origin()),
            Source::Search(..) => None,
        });
        match page::fetch(web, url, configured) {
            Ok(page) => item.text = format!("{}\n{}", item.text, page.text),
            Err(error) => unread.push(format!("Only the summary of “{}” was read. {}", item.title, error.message)),
        }
    }
    progress(format!("Asking {}", words::count(models.len(), "model")));
    let brief = Brief { question: watch.question.as_str(), sensitivity: watching.sensitivity, sources: &best, earlier };
    let mut answer = Answer { unread, ..panel::ask(&llm, &app.home, &models, &brief)? };
    answer.remarks.extend(watching.unserved_tier(app).map(|unserved| unserved.to_string()));
    Ok(Some(answer))
}
