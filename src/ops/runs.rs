//! Looking at runs, ending them, and seeing that each has its worker.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::books::Books;
pub use super::previews::size;
use super::{App, approvals, closing};
use crate::clock::Moment;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::model::{self, Actor, ApprovalId, FindingId, RunId};
use crate::pipeline::events::{self, Event};
use crate::pipeline::{Phase, Reason, Run, Status, runs};
use crate::process::{self, git::Repository};
use crate::store::{Tx, findings, history};

/// How often a wait looks at its run.
const GLANCE: Duration = Duration::from_millis(20);
/// How often a wait makes sure that the run still has a worker.
const ROLL_CALL: Duration = Duration::from_secs(1);

/// Starts a worker for every run whose turn it is and that has none. Call it outside a write.
pub fn launch(app: &App) -> Result<()> {
    closing::follow(app)?;
    super::embedding::launch_approved(app)?;
    super::incidents::worker::launch(app)?;
    for id in in_turn(app)? {
        if Lock::try_take(&lock(app, id))?.map(drop).is_some() {
            // A daemon keeps its old settings when the new ones have a fault, but a worker could not start.
            Config::load(&app.home)?;
            process::worker::detach(&app.home, &["runs", "work", &id.to_string()])?;
        }
    }
    Ok(())
}

pub fn any_has_work(app: &App) -> Result<bool> {
    Ok(!in_turn(app)?.is_empty())
}

/// The runs that have work to do and need not wait for others to finish.
pub(super) fn in_turn(app: &App) -> Result<Vec<RunId>> {
    runs::in_turn(&app.store, app.config.pipeline.runs_at_once.get() as usize)
}

/// Whether a run has to wait for others to finish.
pub fn must_wait(app: &App, id: RunId) -> Result<bool> {
    Ok(!in_turn(app)?.contains(&id) && get(app, id)?.status == Status::Queued)
}

/// The lock that a run's worker holds.
pub(super) fn lock(app: &App, id: RunId) -> PathBuf {
    app.home.lock(&format!("run-{id}"))
}

pub fn get(app: &App, id: RunId) -> Result<Run> {
    runs::get(&app.store, id)
}

/// Newest first.
pub fn list(app: &App, limit: Option<u32>) -> Result<Vec<Run>> {
    runs::latest(&app.store, limit)
}

/// The approval that a run is waiting for.
pub fn awaited(app: &App, run: &Run) -> Result<Option<ApprovalId>> {
    let pending = approvals::pending_for(app, run.finding())?;
    Ok(pending.filter(|approval| approval.run == Some(run.id)).map(|approval| approval.id))
}

pub fn log(app: &App, id: RunId) -> Result<Vec<Event>> {
    events::of(&app.store, get(app, id)?.id)
}

/// The run's checked change as a patch, or else its last attempt.
pub fn diff(app: &App, id: RunId) -> Result<Vec<u8>> {
    let Run { plan, state, .. } = get(app, id)?;
    let (from, to) = state.change.map_or((state.base, state.tree), |change| (change.base, change.commit));
    if from.is_empty() { Ok(Vec::new()) } else { Repository::open(&plan.project.path)?.patch(&from, &to) }
}

/// Waits until a run has nothing left to do or `limit` has passed, resuming it if its worker dies.
pub fn wait(app: &App, id: RunId, limit: Option<Duration>, mut watch: impl FnMut(&Run)) -> Result<Run> {
    let (began, mut next_roll_call) = (Instant::now(), Instant::now());
    let mut run = get(app, id)?;
    while run.next_step().is_some() && limit.is_none_or(|limit| began.elapsed() < limit) {
        watch(&run);
        if Instant::now() >= next_roll_call {
            launch(app)?;
            next_roll_call = Instant::now() + ROLL_CALL;
        }
        std::thread::sleep(GLANCE);
        if !run.is_current(&app.store)? {
            run = get(app, id)?;
        }
    }
    Ok(run)
}

/// Stops a run that is under way. Its worker notices, ends its programs and tidies up.
pub fn stop(app: &App, actor: &Actor, id: RunId) -> Result<Run> {
    end(app, actor, id, Status::Stopped)
}

/// Gives a run up, whatever it has reached short of a merge, and has its branch deleted.
pub fn discard(app: &App, actor: &Actor, id: RunId) -> Result<Run> {
    end(app, actor, id, Status::Discarded)
}

fn end(app: &App, actor: &Actor, id: RunId, status: Status) -> Result<Run> {
    actor.require_owner("end a run")?;
    Books::write(app, |books| {
        let mut run = get(app, id)?;
        let refusal = |now: &str| Error::refused(format!("Run {id} {now}, so it cannot be {status}."));
        match run.status {
            now if now == status => return Ok(run),
            now if now.is_active() && run.state.phase == Phase::Landing => return Err(refusal("is being merged")),
            Status::Passed if status == Status::Stopped => {
                return Err(refusal("has passed").hint(format!("`lodge runs discard {id}` gives it up.")));
            }
            now if now == Status::Merged || status == Status::Stopped && !now.is_active() => {
                return Err(refusal(&format!("has ended as {now}")));
            }
            _ => {}
        }
        books.withdraw(&run, actor)?;
        books.end(&mut run, status, Some(Reason::new(format!("You {status} it."))))?;
        Ok(run)
    })
}

/// Resumes runs, records expiries, and puts right the findings that disagree with their runs. Returns how many.
pub fn reconcile(app: &App) -> Result<usize> {
    let mut repaired = closing::follow(app)?;
    approvals::expire(app)?;
    launch(app)?;
    let findings: BTreeSet<FindingId> = runs::latest(&app.store, None)?.iter().map(Run::finding).collect();
    for finding in findings {
        repaired += usize::from(release(app, finding)?);
    }
    Ok(repaired)
}

/// Reopens a finding that a run put in progress and no longer holds. Says whether it did.
pub(super) fn release(app: &App, finding: FindingId) -> Result<bool> {
    Books::write(app, |books| {
        if findings::find(&books.tx, finding)?.is_none_or(|finding| finding.status != model::Status::InProgress) {
            return Ok(false);
        }
        for run in runs::of_finding(&books.tx, finding)? {
            if !run.status.is_active() && awaited(app, &run)?.is_none() && was_started_by(books.tx, &run)? {
                books.settle_finding(&run, &format!("Run {} is {}, and nothing waits for it.", run.id, run.status))?;
                return Ok(true);
            }
        }
        Ok(false)
    })
}

/// Whether this run, rather than the owner, last changed the finding's status. A closing that was undone is no change.
fn was_started_by(tx: Tx<'_>, run: &Run) -> Result<bool> {
    let moves = |entry: &&history::Entry| {
        entry.changes.as_ref().is_some_and(|changes| changes.0.contains_key("status"))
            && !matches!(entry.verb.as_str(), "done" | "dropped" | "split" | "undone")
    };
    Ok(history::of(&tx, run.finding())?
        .iter()
        .rfind(moves)
        .is_some_and(|entry| entry.actor == Actor::Run(run.id).to_string()))
}

/// For a restored database: stops the runs that were under way, gives their findings back, and leaves no worker
/// anything to do. Returns how many it stopped.
pub fn hold_all(tx: Tx<'_>, config: &Config, moment: Moment) -> Result<usize> {
    let books = Books { tx, config, moment };
    let unfinished = runs::unfinished(&tx)?;
    let stopped = unfinished.iter().filter(|run| run.status.is_active()).count();
    for mut run in unfinished {
        run.status = if run.status.is_active() { Status::Stopped } else { run.status };
        let why = format!("Run {} came back from a backup, so it was held.", run.id);
        books.settle_finding(&run, &why)?;
        run.state.reason = Some(Reason::new(why));
        run.save(tx, moment.now)?;
    }
    for id in runs::with_work(&tx)? {
        let mut run = runs::get(&tx, id)?;
        run.state.tidy = true;
        run.save(tx, moment.now)?;
    }
    Ok(stopped)
}
