//! The process that carries a run out, one saved step at a time.

use std::time::{Duration, Instant};

use super::App;
use super::approvals::Action;
use super::books::Books;
use crate::clock::Moment;
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::model::{Actor, RunId};
use crate::pipeline::{self, Outcome, Reason, Run, Status, Step, Steps, events, runs};
use crate::store::findings;

/// How many workers may die in one step before the run fails.
const MAX_STARTS: u32 = 4;
/// `launch` holds the lock for an instant too, to see whether it is free.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

/// Does what a run has to do, unless another worker is doing it, and then starts the runs that waited for it.
pub fn work(app: &mut App, id: RunId) -> Result<()> {
    // Work that arrives just before the lock is released finds it taken, and starts no worker of its own.
    while super::runs::in_turn(app)?.contains(&id) {
        let Some(_lock) = take_lock(app, id)? else { break };
        loop {
            // Faulty settings leave the old ones in force here, and stop the next child at the gate.
            let _ = app.reload();
            let Some((run, step)) = begin_step(app, id)? else { break };
            do_step(app, run, step)?;
        }
        super::runs::launch(app)?;
    }
    Ok(())
}

fn take_lock(app: &App, id: RunId) -> Result<Option<Lock>> {
    let began = Instant::now();
    loop {
        match Lock::try_take(&super::runs::lock(app, id))? {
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
            run.state.starts += 1;
        }
        if let Some(finding) = findings::find(&tx, run.finding())? {
            run.raise_sensitivity(app.config.privacy.sensitivity(&finding));
        }
        run.save(tx, run.now())?;
        Ok(Some((run, step)))
    })
}

fn do_step(app: &App, mut run: Run, step: Step) -> Result<()> {
    let is_tidying = step == Step::Tidy;
    let performed = if run.state.starts > MAX_STARTS && !is_tidying {
        Err(Error::refused(format!("Its worker died {MAX_STARTS} times in the same step."))
            .hint("See whether the machine is short of memory."))
    } else {
        Steps::new(&app.home, &app.store, &run).and_then(|steps| steps.perform(&mut run, step))
    };
    let outcome = performed.or_else(failure)?;
    if is_tidying || !matches!(outcome, Outcome::Reached(_)) {
        // A folder that will not go must not keep a run from ending.
        if let Err(error) = pipeline::remove_worktree(&app.home, &run) {
            app.store.write(|tx| events::record(tx, run.id, &error.to_string(), run.now()))?;
        }
        run.state.tidy = true;
    }
    run.state.starts = 0;
    app.store.write(|tx| {
        let books = Books { tx, config: &app.config, moment: Moment { now: run.now(), zone: app.config.zone } };
        match outcome {
            // The owner has ended it meanwhile.
            _ if !run.is_current(&tx)? => Ok(()),
            _ if is_tidying => run.save(tx, books.moment.now),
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

fn pass(books: &Books<'_>, run: &mut Run, reason: Option<Reason>) -> Result<()> {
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
