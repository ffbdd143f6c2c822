//! Looking at runs, ending them, and seeing that each has its worker.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::books::Books;
pub use super::previews::size;
use super::{App, approvals, closing};
use crate::clock::Moment;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::llm::spend;
use crate::model::{self, Actor, ApprovalId, FindingId, RunId, Sensitivity, Usd};
use crate::pipeline::events::{self, Event, EventId};
use crate::pipeline::{Phase, Question, Reason, Run, Status, evidence, outline, runs};
use crate::process::git::{Repository, remove_folder};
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
    super::shipping::launch(app)?;
    super::fleets::launch(app)?;
    let start = |id: RunId| super::worker::start(app, &lock(app, id), &["runs", "work", &id.to_string()]);
    in_turn(app)?.into_iter().try_for_each(start)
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

/// The latest, and every older one that is unfinished. Newest first.
pub fn recent(app: &App, limit: u32) -> Result<Vec<Run>> {
    let mut recent = list(app, Some(limit))?;
    let oldest = recent.last().map(|run| run.id);
    recent.extend(
        runs::unfinished(&app.store)?.into_iter().rev().filter(|run| oldest.is_none_or(|oldest| run.id < oldest)),
    );
    Ok(recent)
}

/// Those that worked on a finding, alone or among others. Newest first.
pub fn including(app: &App, finding: FindingId) -> Result<Vec<Run>> {
    runs::including(&app.store, finding)
}

/// The approval that a run is waiting for.
pub fn awaited(app: &App, run: &Run) -> Result<Option<ApprovalId>> {
    let pending = approvals::pending_for(app, run.finding())?;
    Ok(pending.filter(|approval| approval.run == Some(run.id)).map(|approval| approval.id))
}

pub fn log(app: &App, id: RunId) -> Result<Vec<Event>> {
    events::of(&app.store, get(app, id)?.id)
}

/// The log from one event on. That event's output may have grown.
pub fn log_since(app: &App, id: RunId, first: EventId) -> Result<Vec<Event>> {
    events::since(&app.store, id, first)
}

/// What its models and agents have cost.
pub fn cost(app: &App, run: &Run) -> Result<Usd> {
    spend::of_run(&app.store, &run.budget().key)
}

/// A run stays private once it was, and becomes so with any of its findings.
pub fn sensitivity(app: &App, run: &Run) -> Result<Sensitivity> {
    run.findings().into_iter().try_fold(run.plan.task.sensitivity, |highest, id| {
        let finding = findings::find(&app.store, id)?;
        Ok(finding.map_or(highest, |finding| highest.max(app.config.privacy.sensitivity(&finding))))
    })
}

/// What came of it: its roles' summaries, or if it changes nothing, its last answer in full. It may be private.
pub fn report(run: &Run) -> String {
    let last = run.plan.workflow.stages.last().filter(|_| !run.plan.workflow.changes_files());
    last.and_then(|stage| run.state.results.get(&stage.name)).map_or_else(|| run.summary(), outline)
}

/// The mock-ups, screenshots and the like that its stages left.
pub fn evidence(app: &App, id: RunId) -> Vec<PathBuf> {
    evidence::kept(&app.home, id)
}

/// The worktrees that exist, each with its run.
pub fn worktrees(app: &App) -> Vec<(RunId, PathBuf)> {
    let folders = std::fs::read_dir(app.home.worktrees()).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> =
        folders.filter_map(|path| Some((path.file_name()?.to_str()?.parse().ok()?, path))).collect();
    found.sort_unstable();
    found
}

/// Removes the worktrees that no worker holds. Returns how many.
pub fn sweep(app: &App) -> Result<usize> {
    let mut removed = 0;
    for (id, folder) in worktrees(app) {
        // Every finished step's work is in the repository, and a run's next worker makes its worktree again.
        if !runs::with_work(&app.store)?.contains(&id)
            && let Some(_idle) = Lock::try_take(&lock(app, id))?
        {
            remove_folder(&folder)?;
            removed += 1;
        }
    }
    Ok(removed)
}

/// Removes the files that may quote erased findings: what their runs left, and every drafted manifest.
pub(super) fn erase_leftovers(app: &App) -> Result<()> {
    for id in evidence::runs(&app.home) {
        if runs::find(&app.store, id)?.is_none() {
            evidence::remove(&app.home, id)?;
        }
    }
    sweep(app)?;
    remove_folder(&super::fleets::drafts(app))
}

/// It holds private words as they are.
pub fn to_json(app: &App, run: &Run) -> Result<Value> {
    let (state, zone) = (&run.state, app.config.zone);
    let question = |(number, asked): (usize, &Question)| json!({"id": number, "question": asked.question, "options": asked.options});
    Ok(json!({
        "id": run.id,
        "status": run.status,
        "branch": state.branch,
        "finding": run.finding(),
        "findings": run.findings(),
        "project": run.plan.project.name,
        "workflow": run.plan.workflow.name,
        "team": run.plan.team,
        "model": run.plan.lead().map(|performer| &performer.name),
        "stage": run.stage().map(|stage| &stage.name),
        "sprint": state.sprint + 1,
        "sprints": run.sprints(),
        "attempts": state.attempts,
        "activity": run.activity(),
        "questions": state.open_questions().map(question).collect::<Vec<_>>(),
        "commit": state.change.as_ref().map(|change| &change.commit),
        "approval": awaited(app, run)?,
        "reason": state.reason.as_ref().map(|reason| &reason.summary),
        "detail": state.reason.as_ref().map(|reason| &reason.detail),
        "cost": cost(app, run)?,
        "startedAt": run.created_at.rfc3339(zone),
        "updatedAt": run.updated_at.rfc3339(zone),
    }))
}

/// The run's checked change as a patch, or its last attempt if it has none or was cut short.
pub fn diff(app: &App, id: RunId) -> Result<Vec<u8>> {
    let Run { plan, state, status, .. } = get(app, id)?;
    let is_cut_short = matches!(status, Status::Failed | Status::Stopped) && !state.is_merging();
    let (from, to) =
        state.change.filter(|_| !is_cut_short).map_or((state.base, state.tree), |change| (change.base, change.commit));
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
        run.refresh_status(&app.store)?;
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
            now if now == Status::Merged || status == Status::Stopped && !now.is_under_way() => {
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
    sweep(app)?;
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
            if !run.status.is_under_way() && awaited(app, &run)?.is_none() && was_started_by(books.tx, &run)? {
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
    super::shipping::hold_all(tx)?;
    super::fleets::hold_all(tx)?;
    let unfinished = runs::unfinished(&tx)?;
    let stopped = unfinished.iter().filter(|run| run.status.is_under_way()).count();
    for mut run in unfinished {
        run.status = if run.status.is_under_way() { Status::Stopped } else { run.status };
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
