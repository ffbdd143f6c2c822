//! Waking up for what is due. The store is the truth; tokio-cron-scheduler is only the alarm clock.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, oneshot};
use tokio_cron_scheduler::{Job, JobScheduler};

use super::memory;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::log;
use crate::ops::{self, App, Desk};

/// How often it looks for reminders between minutes, and for what other processes have changed.
const GLANCE: Duration = Duration::from_secs(1);
/// A system that maps more code for mere waiting would otherwise have it released at each glance.
const BETWEEN_RELEASES: Duration = Duration::from_secs(5);

/// Runs for ever. `pulse` gets the settings in force whenever they, or the outbox, may have changed.
pub async fn run(app: App, pulse: impl Fn(Arc<Config>) + Send + 'static) -> Result<()> {
    let minute = Arc::new(Notify::new());
    // Jobs have a desk of their own, so that a long one delays no reminder.
    let jobs = Desk::new(app.another()?);
    let (ticked, ticks) = mpsc::channel();
    // A thread wakes once for each glance, and a task twice.
    let watching = tokio::task::spawn_blocking(move || watch(&Desk::new(app), &ticks, pulse));
    tokio::select! {
        failed = keep_alarm(Arc::clone(&minute)) => failed,
        () = run_jobs(&jobs, &minute, ticked) => Ok(()),
        ended = watching => ended.map_err(|error| cannot_run(&error)),
    }
}

fn cannot_run(why: &dyn Display) -> Error {
    Error::failed(format!("The scheduler cannot run: {why}."))
}

/// Runs the alarm on a thread whose timers may be late, and ends only if that fails.
///
/// The crate looks at the clock twice a second, and tokio wakes twice for each look. Late timers make that once a second.
async fn keep_alarm(minute: Arc<Notify>) -> Result<()> {
    let (end, ended) = oneshot::channel();
    std::thread::spawn(move || {
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::set_current_timer_slack(std::num::NonZero::new(500_000_000));
        end.send(super::block_on(async {
            let _alarm = alarm(minute).await.map_err(|error| cannot_run(&error))?;
            std::future::pending().await
        }))
    });
    ended.await.map_err(|error| cannot_run(&error))?
}

/// Rings each minute, in UTC: the crate freezes a zone's offset, so it is never given one.
async fn alarm(minute: Arc<Notify>) -> Result<JobScheduler, tokio_cron_scheduler::JobSchedulerError> {
    let scheduler = JobScheduler::new().await?;
    scheduler.add(Job::new("0 * * * * *", move |_, _| minute.notify_one())?).await?;
    scheduler.start().await?;
    Ok(scheduler)
}

async fn run_jobs(desk: &Desk, minute: &Notify, ticked: Sender<()>) {
    let mut trouble = Trouble::default();
    loop {
        trouble.note(desk.call(|app| ops::tick::tick(app, ops::tick::Lanes::Apart)).await);
        let _ = ticked.send(());
        minute.notified().await;
        // Or the jobs' code would come on top of what waiting has mapped.
        memory::release();
    }
}

/// Ends when the ticks do.
fn watch(desk: &Desk, ticks: &Receiver<()>, pulse: impl Fn(Arc<Config>)) {
    let [mut trouble, mut note_trouble, mut run_trouble]: [Trouble; 3] = Default::default();
    let (mut reminder_trouble, mut was_busy, mut released) = (Trouble::default(), false, Instant::now());
    let mut seen: Option<(i64, Arc<Config>)> = None;
    loop {
        let on_the_minute = match ticks.recv_timeout(GLANCE) {
            Err(RecvTimeoutError::Disconnected) => return,
            tick => tick.is_ok(),
        };
        let glance = desk.glance(|app| {
            app.store.read(|_| {
                let is_due = ops::tick::next_reminder(app)?.is_some_and(|at| at <= app.now());
                Ok((is_due, ops::runs::any_has_work(app)?, app.store.version()?, Arc::clone(&app.config)))
            })
        });
        let Some((is_due, has_runs, version, config)) = trouble.note(glance) else { continue };
        let reminded = is_due && reminder_trouble.note(desk.take_turn(ops::tick::remind)).is_some();
        let unchanged =
            seen.is_some_and(|(old_version, old_config)| old_version == version && Arc::ptr_eq(&old_config, &config));
        seen = Some((version, Arc::clone(&config)));
        let is_busy = reminded || on_the_minute || !unchanged;
        if is_busy || has_runs {
            run_trouble.note(desk.take_turn(ops::runs::launch));
        }
        if is_busy {
            pulse(config);
            note_trouble.note(desk.take_turn(|app| ops::hub::write_note(app, None)));
        }
        // Some work goes unseen here, such as the bot's renewing its poll.
        let has_work_ended = on_the_minute || was_busy && !is_busy;
        if has_work_ended || released.elapsed() > BETWEEN_RELEASES && memory::has_worked() {
            memory::release();
            released = Instant::now();
        }
        was_busy = is_busy;
    }
}

/// Logs a failure when it begins or changes, and not each time it recurs.
#[derive(Default)]
pub(super) struct Trouble(Option<Error>);

impl Trouble {
    pub(super) fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        let error = result.as_ref().err().cloned();
        if let Some(error) = error.as_ref().filter(|error| self.0.as_ref() != Some(error)) {
            log::note(error);
        }
        self.0 = error;
        result.ok()
    }
}
