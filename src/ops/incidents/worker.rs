//! The process that runs an incident's approved commands, one saved line at a time.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{change, get, operating};
use crate::error::{Error, ErrorKind, Result};
use crate::files::Lock;
use crate::incident::{self, Incident, Outcome, effects};
use crate::model::{Actor, FindingId, Notice};
use crate::ops::App;
use crate::process;
use crate::store::Tx;
use crate::store::outbox::{self, Placement};

const GLANCE: Duration = Duration::from_millis(25);
/// How often a wait makes sure that there still is a worker.
const ROLL_CALL: Duration = Duration::from_secs(1);

/// Starts a worker for every incident that has work and none. Call it outside a write.
pub fn launch(app: &App) -> Result<()> {
    for id in incident::with_work(&app.store)? {
        if Lock::try_take(&lock(app, id))?.map(drop).is_some() {
            crate::config::Config::load(&app.home)?;
            process::worker::detach(&app.home, &["incident", "work", &id.to_string()])?;
        }
    }
    Ok(())
}

fn lock(app: &App, id: FindingId) -> PathBuf {
    app.home.lock(&format!("incident-{id}"))
}

fn trace(app: &App, id: FindingId) -> PathBuf {
    app.home.lock(&format!("incident-{id}-command"))
}

/// Refuses while a command of a killed worker goes on, since the next one would run beside it.
pub(super) fn require_no_survivor(app: &App, id: FindingId) -> Result<()> {
    process::shell::survivor(&trace(app, id)).map_or(Ok(()), |pid| {
        Err(Error::refused(format!("A command of incident {id} is still running, as process {pid}."))
            .hint(format!("Wait for it, or end it with `kill -- -{pid}`. Then try again.")))
    })
}

/// Waits until an incident has no work, or patience ends. `progress` gets the step that is under way.
pub fn wait(app: &App, id: FindingId, patience: Option<Duration>, progress: &dyn Fn(&str)) -> Result<()> {
    let (began, mut called) = (Instant::now(), None::<Instant>);
    while let Some(work) = get(app, id)?.work.filter(|_| patience.is_none_or(|patience| began.elapsed() < patience)) {
        if called.is_none_or(|called| called.elapsed() > ROLL_CALL) {
            launch(app)?;
            called = Some(Instant::now());
        }
        work.operation.lines.iter().take(1).for_each(|line| progress(&line.step));
        std::thread::sleep(GLANCE);
    }
    Ok(())
}

pub fn work(app: &App, id: FindingId) -> Result<()> {
    // Work that arrives just before the lock is released finds it taken, and starts no worker of its own.
    while get(app, id)?.work.is_some() {
        let _only_worker = Lock::wait_for(&lock(app, id))?;
        while advance(app, id)? {}
    }
    Ok(())
}

/// Does the next line, and says whether there was any work.
fn advance(app: &App, id: FindingId) -> Result<bool> {
    let Some(work) = get(app, id)?.work else { return Ok(false) };
    let end_line = |outcome, output| save(app, id, |tx, incident| incident.end_line(tx, outcome, output, app.now()));
    let line = match work.operation.lines.first() {
        // A check changes nothing, so it is simply made again.
        Some(line) if work.is_under_way && !line.is_check() => {
            return end_line(Outcome::Unknown("Lodge was stopped while it ran".into()), String::new()).map(|()| true);
        }
        Some(line) if !work.is_stopping => line,
        _ => return save(app, id, |tx, incident| finish(app, tx, incident)).map(|()| true),
    };
    let admitted = line.instruction.command().map(|command| {
        let overrides = super::environment::overrides(line)?;
        Ok((effects::admit(&app.store, &app.home, app.clock)?, command, overrides))
    });
    let admitted = match Option::<Result<_>>::transpose(admitted) {
        Err(error) if error.kind == ErrorKind::Store => return Err(error),
        Err(error) => return end_line(Outcome::Failed(format!("not run. {error}")), String::new()).map(|()| true),
        Ok(admitted) => admitted,
    };
    let has_begun = save(app, id, |tx, incident| match &incident.work {
        Some(work) if !work.is_stopping => incident.begin_line(tx, app.now()).map(|()| true),
        _ => Ok(false),
    })?;
    if has_begun {
        let (outcome, output) = admitted.map_or((Outcome::Done, String::new()), |(permit, command, overrides)| {
            let (folder, trace) = (&work.operation.folder, trace(app, id));
            effects::run(&permit, command, folder, &overrides, effects::COMMAND_TIME, Some(&trace))
        });
        end_line(outcome, output)?;
    }
    Ok(true)
}

/// Saves a change, and tells the owner if the work has ended with it. They asked for it, so quiet hours do not apply.
fn save<T>(app: &App, id: FindingId, work: impl FnOnce(Tx<'_>, &mut Incident) -> Result<T>) -> Result<T> {
    change(app, &actor(), id, |journal, incident| {
        let asked = incident.asked;
        let value = work(journal.tx, incident)?;
        if incident.work.is_none() {
            outbox::tell_now(journal.tx, &Notice::Incident(id), app.now())?;
        }
        if let Some(next) = incident.asked.filter(|_| incident.asked != asked).map(Notice::Approval) {
            outbox::tell(journal.tx, &next, Placement::Live, app.now())?;
            outbox::hasten(journal.tx, &next)?;
        }
        Ok(value)
    })
}

fn finish(app: &App, tx: Tx<'_>, incident: &mut Incident) -> Result<()> {
    incident.finish_work().map_or(Ok(()), |next| operating::ask(app, tx, &actor(), incident, next).map(drop))
}

fn actor() -> Actor {
    Actor::Producer("incident".into())
}
