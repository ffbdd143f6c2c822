//! Doing whatever is due.

use super::{App, approvals, jobs, runs};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::Actor;
use crate::schedule::Occurrence;
use crate::store::{Journal, conversation, marks, outbox};
use crate::tasks::alarms;

#[derive(Clone, Debug, Default)]
pub struct Ticked {
    pub reminders: usize,
    pub jobs: Vec<Occurrence>,
    /// Why jobs that are due were not run.
    pub held: Vec<Error>,
}

/// What becomes of the jobs that may take minutes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// They run after the others, and the tick waits for them.
    Awaited,
    /// They go on beside later ticks, in a process that stays.
    Apart,
}

/// Queues due reminders, looks after approvals and runs, and runs due jobs. Any number of processes may do so at once.
pub fn tick(app: &App, lanes: Lanes) -> Result<Ticked> {
    super::labels::follow_domains(app)?;
    let reminders = remind(app)?;
    approvals::expire(app)?;
    super::calendar::upkeep(app)?;
    let ticked = jobs::run_due(app, |_| true, lanes)?;
    tidy(app)?;
    runs::launch(app)?;
    super::embedding::launch(app);
    super::incidents::postmortems::withdraw_private(app)?;
    Ok(Ticked { reminders, ..ticked })
}

/// Like [`tick`], for the research jobs and their digest alone.
pub fn research(app: &App) -> Result<Ticked> {
    jobs::run_due(app, |job| job.is_research() || job.is_digest(), Lanes::Awaited)
}

/// Forgets what is no longer needed, once a day.
fn tidy(app: &App) -> Result<()> {
    const MARK: &str = "tidied";
    // A pretended time must not erase what the real one still needs.
    let (today, now) = (app.moment().today(), app.now().min(Timestamp::now()));
    if marks::get(&app.store, MARK)? == Some(today) {
        return Ok(());
    }
    crate::files::sweep_drafts(app.home.root());
    app.store.write(|tx| {
        outbox::prune(tx, now)?;
        conversation::prune(tx, now)?;
        marks::set(tx, MARK, &today)
    })
}

/// Queues the reminders that are due, and gives their number.
pub fn remind(app: &App) -> Result<usize> {
    let (actor, moment) = (Actor::Job("reminders".into()), app.moment());
    if !alarms::follow_settings(&app.store, &app.config)? {
        app.change(&actor, alarms::adopt_settings)?;
    }
    let mut reminders = 0;
    if next_reminder(app)?.is_some_and(|at| at <= moment.now) {
        app.store.write_in_batches(|tx| {
            let rung = alarms::ring_next(&Journal::new(tx, &app.config, &actor, moment))?;
            reminders += usize::from(rung == Some(true));
            Ok(rung.is_some())
        })?;
    }
    Ok(reminders)
}

pub fn next_reminder(app: &App) -> Result<Option<Timestamp>> {
    alarms::next_at(&app.store)
}
