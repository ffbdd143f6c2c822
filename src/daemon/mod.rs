//! The long-lived process: it keeps the scheduler and the bot going until a signal comes.

pub mod follower;
mod memory;
pub mod page;
pub mod scheduler;

use std::sync::Arc;
use std::time::Duration;

use secrecy::ExposeSecret;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::config::{Config, Home};
use crate::egress::TelegramLine;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::log;
use crate::model::Axis;
use crate::ops::{App, Desk};
use crate::telegram::Link;

/// How long a stop waits for a message on its way, and then for a job.
const PATIENCE: Duration = Duration::from_secs(2);

/// Runs async work on this thread. Work that is still blocking afterwards gets a moment to finish.
pub fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    runtime.shutdown_timeout(PATIENCE);
    result
}

/// Takes the home's daemon lock. Others may hold it for an instant, to see whether a daemon runs.
pub fn claim(home: &Home) -> Result<Option<Lock>> {
    for _ in 0..10 {
        if let Some(lock) = Lock::try_take(&home.lock("daemon"))? {
            return Ok(Some(lock));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(None)
}

/// Runs until SIGINT or SIGTERM.
pub fn serve(app: App) -> Result<()> {
    let home = app.home.clone();
    let _only_daemon = claim(&home)?.ok_or_else(|| {
        Error::refused(format!("Lodge is already running on {}.", home.root().display()))
            .hint("Stop that one first. Commands and the conversation (`lodge`) work beside it.")
    })?;
    memory::keep_no_spare();
    let (pulse, pulses) = watch::channel(Arc::clone(&app.config));
    let (stop, stopping) = watch::channel(false);
    let desk = Desk::new(app.another()?);
    block_on(async {
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        log::note(format!("Lodge is running on {}.", home.root().display()));
        let signalled = async {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            stop.send_replace(true);
            std::future::pending().await
        };
        let follower = follower::spawn(app.another()?);
        tokio::spawn(page::keep(desk.clone(), pulses.clone()));
        let scheduler = scheduler::run(app, move |config| {
            follower.wake();
            pulse.send_replace(config);
        });
        tokio::select! {
            ended = scheduler => ended?,
            ended = keep_bot(desk, pulses, stopping) => ended?,
            () = signalled => {}
        }
        log::note("Lodge has stopped.");
        Ok(())
    })
}

/// Runs the bot that the settings describe, and starts it afresh whenever they describe another.
async fn keep_bot(
    desk: Desk,
    mut pulses: watch::Receiver<Arc<Config>>,
    mut stopping: watch::Receiver<bool>,
) -> Result<()> {
    while !*stopping.borrow() {
        let config = Arc::clone(&pulses.borrow_and_update());
        let link = config.telegram.bot_token.is_some().then(|| TelegramLine::new(&config.telegram)).transpose()?;
        let link = link.map(|line| Link::new(line, desk.clone()));
        log::note(match &link {
            None => {
                "There is no bot token, so reminders wait for the conversation (`lodge`). `lodge init` sets a bot up."
            }
            Some(_) if !config.is_open(Axis::Telegram) => {
                "The telegram axis is closed. `lodge egress allow telegram` opens it."
            }
            Some(_) if config.telegram.owner().is_none() => "The bot admits nobody. `lodge init` pairs it with you.",
            Some(_) => "The bot is polling.",
        });
        let running = async {
            match &link {
                Some(link) => link.run().await,
                None => std::future::pending().await,
            }
        };
        let outdated = async {
            tokio::select! {
                _ = stopping.wait_for(|stop| *stop) => {}
                _ = pulses.wait_for(|now| {
                    link.iter().for_each(Link::nudge);
                    bot_settings(now) != bot_settings(&config)
                }) => {}
            }
            if let Some(link) = &link {
                link.finish_sending(PATIENCE).await;
            }
        };
        tokio::select! {
            () = running => {}
            () = outdated => {}
        }
    }
    Ok(())
}

fn bot_settings(config: &Config) -> (Option<&str>, &url::Url, bool) {
    (
        config.telegram.bot_token.as_ref().map(ExposeSecret::expose_secret),
        &config.telegram.api_url,
        config.is_open(Axis::Telegram),
    )
}
