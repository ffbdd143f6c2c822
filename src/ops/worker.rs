//! The process that carries a run out, one saved step at a time.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::approvals::Action;
use super::books::Books;
use super::{App, supplies};
use crate::agent::Agents;
use crate::clock::Moment;
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::model::{Actor, Attachment, Card, Finding, RunId, Sensitivity, Subject};
use crate::pipeline::{self, Outcome, Phase, Reason, Run, Status, Step, Steps, Supplies, events, runs};
use crate::process::git::Repository;
use crate::store::outbox::{self, Placement};
use crate::store::{Journal, findings};

/// How many workers may die in one step before the run fails.
const MAX_STARTS: u32 = 4;
/// `launch` holds the lock for an instant too, to see whether it is free.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);
const OPENED_LIFE: Duration = Duration::from_secs(1);
/// The most pictures that one stage sends.
const PICTURES: usize = 4;

/// Does what a run has to do, unless another worker is doing it, and then starts the runs that waited for it.
pub fn work(app: &mut App, id: RunId) -> Result<()> {
    // Work that arrives just before the lock is released finds it taken, and starts no worker of its own.
    while super::runs::in_turn(app)?.contains(&id) {
        let Some(_lock) = take_lock(&super::runs::lock(app, id))? else { break };
        let mut opened = None;
        loop {
            // Faulty settings leave the old ones in force here, and stop the next child at the gate.
            let _ = app.reload();
            let Some((run, step)) = begin_step(app, id)? else { break };
            do_step(app, &mut opened, run, step)?;
        }
        if let Ok(Run { status, .. }) = super::runs::get(app, id) {
            crate::telemetry::record(&app.home, "run", &status.to_string(), status != Status::Failed, None);
        }
        super::runs::sweep(app)?;
        super::runs::launch(app)?;
    }
    Ok(())
}

/// Starts `lodge ARGS` as a worker, unless one holds the lock.
pub(super) fn start(app: &App, lock: &Path, args: &[&str]) -> Result<()> {
    if Lock::try_take(lock)?.map(drop).is_none() {
        return Ok(());
    }
    // A daemon keeps its old settings when the new ones have a fault, but a worker could not start.
    crate::config::Config::load(&app.home)?;
    crate::process::worker::detach(&app.home, args)
}

pub(super) fn take_lock(path: &Path) -> Result<Option<Lock>> {
    let began = Instant::now();
    loop {
        match Lock::try_take(path)? {
            None if began.elapsed() < LOCK_PATIENCE => std::thread::sleep(LOCK_PATIENCE / 50),
            lock => return Ok(lock),
        }
    }
}

/// Records that a step is beginning, so that the next worker can tell if this one died in it.
fn begin_step(app: &App, id: RunId) -> Result<Option<(Run, Step)>> {
    app.store.write(|tx| {
        let mut run = runs::get(&tx, id)?;
        let is_in_turn = super::runs::in_turn(app)?.contains(&id);
        let Some(step) = run.next_step().filter(|_| is_in_turn) else { return Ok(None) };
        if run.status.is_active() {
            if run.state.starts > 0 {
                events::record(tx, id, "The worker died, so its step begins again.", run.now())?;
            }
            run.status = Status::Running;
            (run.state.starts, run.state.tidy) = (run.state.starts + 1, false);
        }
        run.raise_sensitivity(super::runs::sensitivity(app, &run)?);
        run.save(tx, run.now())?;
        Ok(Some((run, step)))
    })
}

/// What quick steps in a row share. It holds git's settings and Lodge's, so it is soon opened afresh.
struct Opened {
    repository: Repository,
    agents: Agents,
    at: Instant,
}

/// What a step leaves to do in the write that saves it.
#[derive(Default)]
struct Yield {
    noticed: Vec<Finding>,
    pictures: Vec<PathBuf>,
}

fn perform(app: &App, opened: &mut Option<Opened>, run: &mut Run, step: Step) -> Result<(Outcome, Yield)> {
    let open = || -> Result<Opened> {
        Ok(Opened { repository: Repository::open(&run.plan.project.path)?, agents: app.agents()?, at: Instant::now() })
    };
    let fresh = opened.take().filter(|opened| opened.at.elapsed() < OPENED_LIFE);
    let Opened { repository, agents, .. } = opened.insert(fresh.map_or_else(open, Ok)?);
    let supplies = Supplies {
        tools: &|role, folder| super::roles::extra_tools(app, role, Some(folder)),
        lessons: &|run| super::lessons::for_run(app, run),
        gate: &|name, inspection| supplies::gate(app, name, inspection),
    };
    let steps = Steps::new(&app.home, &app.store, agents, repository, supplies);
    let outcome = steps.perform(run, step)?;
    Ok((outcome, Yield { noticed: steps.noticed.take(), pictures: steps.pictures.take() }))
}

fn do_step(app: &App, opened: &mut Option<Opened>, mut run: Run, step: Step) -> Result<()> {
    let is_tidying = step == Step::Tidy;
    let performed = if run.state.starts > MAX_STARTS && !is_tidying {
        Err(Error::refused(format!("Its worker died {MAX_STARTS} times in the same step."))
            .hint("See whether the machine is short of memory."))
    } else {
        perform(app, opened, &mut run, step)
    };
    let (outcome, left) = performed.or_else(|error| failure(error).map(|outcome| (outcome, Yield::default())))?;
    if is_tidying || !matches!(outcome, Outcome::Reached(_)) {
        // A folder that will not go must not keep a run from ending.
        let is_over = outcome == Outcome::Merged || run.status == Status::Discarded;
        let evidence = if is_over { pipeline::evidence::remove(&app.home, run.id) } else { Ok(()) };
        if let Err(error) = pipeline::remove_worktree(&app.home, &run).and(evidence) {
            app.store.write(|tx| events::record(tx, run.id, &error.to_string(), run.now()))?;
        }
        run.state.tidy = true;
    }
    run.state.starts = 0;
    app.store.write(|tx| {
        let books = Books { tx, config: &app.config, moment: Moment { now: run.now(), zone: app.config.zone } };
        if !run.is_current(&tx)? {
            // The owner has ended it meanwhile.
            return Ok(());
        }
        run.refresh_status(&tx)?;
        file(&books, &run, left.noticed)?;
        if !matches!(outcome, Outcome::Reached(Phase::AttemptFailed(_))) {
            send_pictures(app, &run, &left.pictures)?;
        }
        match outcome {
            _ if is_tidying => run.save(tx, books.moment.now),
            Outcome::Waits(phase) => {
                run.state.phase = phase;
                books.wait_for_owner(&mut run)
            }
            Outcome::Held => {
                (run.status, run.state.phase) = (Status::Paused, Phase::Finished);
                books.save(&mut run)
            }
            Outcome::Subtasks => books.file_plan(&mut run),
            Outcome::Done => books.end(&mut run, Status::Passed, None),
            Outcome::Reached(phase) => {
                run.state.phase = phase;
                books.save(&mut run)
            }
            Outcome::Passed(reason) => pass(&books, &mut run, reason),
            Outcome::Merged => books.end(&mut run, Status::Merged, None),
            Outcome::Failed(reason) => books.end(&mut run, Status::Failed, Some(reason)),
        }?;
        // A merge closes subtasks too, and a run that was landing could not be stopped.
        books.follow_closures().map(drop)
    })
}

fn file(books: &Books<'_>, run: &Run, noticed: Vec<Finding>) -> Result<()> {
    let actor = Actor::Producer(Actor::Run(run.id).to_string());
    let journal = Journal::new(books.tx, books.config, &actor, books.moment);
    for mut finding in noticed {
        run.label(&mut finding);
        let (finding, _) = journal.produce(finding)?;
        if !finding.status.is_closed() {
            events::record(books.tx, run.id, &format!("Filed #{} {}", finding.id, finding.title), books.moment.now)?;
        }
    }
    Ok(())
}

fn send_pictures(app: &App, run: &Run, pictures: &[PathBuf]) -> Result<()> {
    // A worker does not inherit the bot's token, so that says nothing here.
    if pictures.is_empty()
        || app.config.telegram.owner().is_none()
        || super::runs::sensitivity(app, run)? == Sensitivity::Private
    {
        return Ok(());
    }
    for path in pictures.iter().take(PICTURES) {
        let (Some(name), Ok(bytes)) = (path.file_stem(), std::fs::read(path)) else { continue };
        let mut card = Card::about(Subject::Run(run.id));
        card.text(format!("Run {}: {}", run.id, name.display()));
        (card.attachment, card.silent) = (Some(Attachment { name: "picture.png".into(), bytes }), true);
        app.store.write(|tx| outbox::tell(tx, &card.into(), Placement::New, run.now()))?;
    }
    Ok(())
}

fn pass(books: &Books<'_>, run: &mut Run, reason: Option<Reason>) -> Result<()> {
    if let Some(unheard) = events::owners_words(&books.tx, run.id, run.state.heard)?.pop().filter(|_| reason.is_none())
    {
        // The owner spoke after the builder had finished.
        let status = run.status;
        run.follow_up(&unheard.output);
        (run.status, run.state.is_afterthought) = (status, true);
        return books.save(run);
    }
    (run.status, run.state.reason, run.state.approved) = (Status::Passed, reason, None);
    books.save(run)?;
    if findings::find(&books.tx, run.finding())?.is_some_and(|finding| finding.status.is_closed()) {
        return Ok(());
    }
    let approval = books.ask(Action::merge(&books.tx, books.config, run)?, &Actor::Run(run.id))?.id;
    let before = run.state.reason.as_ref().map_or("The checks passed.", |reason| &reason.summary);
    events::record(books.tx, run.id, &format!("{before} Approval {approval} asks about the merge."), books.moment.now)?;
    books.offer(approval)
}

/// An error fails the run, unless it is the database's: then nothing can be recorded, and the next worker tries again.
fn failure(error: Error) -> Result<Outcome> {
    match error.kind {
        ErrorKind::Store => Err(error),
        ErrorKind::Refused => Ok(Outcome::Failed(Reason::new(error.to_string()))),
        // Git and the system name files, which may be private.
        _ => Ok(Outcome::Failed(Reason::new("A step could not be done.").with(error.to_string()))),
    }
}
