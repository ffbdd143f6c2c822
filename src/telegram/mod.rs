//! The Telegram surface: a long poll in, the outbox out.

pub mod failure;
pub mod inbound;
pub mod markup;
pub mod outgoing;
pub mod pairing;
mod poller;
mod sender;
pub mod update;

use std::cell::Cell;
use std::time::Duration;

use teloxide::payloads::{GetMe, SetMyCommands};
use teloxide::types::BotCommand;
use tokio::sync::Notify;
use tokio::time::Instant;

pub use sender::send_waiting;

use self::failure::{Failure, within};
use crate::chat;
use crate::egress::{self, Permit, TelegramLine};
use crate::error::Result;
use crate::log;
use crate::model::{Lane, Sensitivity};
use crate::ops::Desk;
use crate::store::queue;

/// How long any request but a poll or an upload may take.
const REQUEST_TIME: Duration = Duration::from_secs(20);

/// One bot, as its poller and its sender share it.
pub struct Link {
    line: TelegramLine,
    desk: Desk,
    /// The sender has something to look at.
    wake: Notify,
    /// An errand may have been queued, by lane.
    errands: [Notify; 3],
    /// Until then more of a backlog is expected, and the sender waits so as to sum all of it up.
    catching_up: Cell<Instant>,
    /// The owner has just written, so answering at once floods nobody.
    spoken_to: Cell<bool>,
    /// When the request that is under way began.
    sending: Cell<Option<Instant>>,
    stopping: Cell<bool>,
}

impl Link {
    pub fn new(line: TelegramLine, desk: Desk) -> Self {
        let (catching_up, spoken_to, sending) = (Cell::new(Instant::now()), Cell::new(false), Cell::new(None));
        Self {
            line,
            desk,
            wake: Notify::new(),
            errands: Default::default(),
            catching_up,
            spoken_to,
            sending,
            stopping: Cell::new(false),
        }
    }

    /// Polls and sends until it is dropped.
    pub async fn run(&self) {
        let [quick, voice, slow] = [Lane::Quick, Lane::Voice, Lane::Slow].map(|lane| self.run_errands(lane));
        tokio::join!(poller::run(self), sender::run(self), quick, voice, slow, self.publish_menu());
    }

    /// Makes the sender look at the outbox.
    pub fn nudge(&self) {
        self.wake.notify_one();
    }

    /// Lets the message on its way arrive and starts no other, so that dropping the link leaves none in doubt.
    pub async fn finish_sending(&self, patience: Duration) {
        self.stopping.set(true);
        self.settled(patience).await;
    }

    /// Waits, for a limited time, until what became of the message on its way has been written down.
    async fn settled(&self, patience: Duration) {
        let (deadline, on_its_way) = (Instant::now() + patience, self.sending.get());
        while on_its_way.is_some() && self.sending.get() == on_its_way && Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    /// Asks the gate for a request that carries nothing of the owner's.
    async fn admit(&self, method: &'static str) -> Result<Permit> {
        let line = self.line.clone();
        self.desk
            .call(move |app| {
                egress::admit(&app.store, &app.config, line.passage(method, 0, Sensitivity::Ordinary), app.now())
            })
            .await
    }

    /// The bot's name, which also shows that Telegram can be reached.
    async fn name(&self) -> Result<String, Failure> {
        let permit = self.admit("getMe").await?;
        let me = within(REQUEST_TIME, (&self.line, &permit), &GetMe::new(), None).await?;
        Ok(me["username"].as_str().unwrap_or_default().into())
    }

    fn look_for_errands(&self) {
        self.errands.iter().for_each(Notify::notify_one);
    }

    async fn run_errands(&self, lane: Lane) {
        loop {
            // A desk of its own, so that slow work holds up no message, and only for as long as there is work.
            let work = async {
                let Some(desk) = self
                    .desk
                    .call(move |app| queue::first(&app.store, lane)?.map(|_| app.another()).transpose())
                    .await?
                else {
                    return Ok(false);
                };
                Desk::new(desk).call(move |app| chat::run_queued(app, lane)).await
            };
            match work.await {
                Ok(true) => {
                    self.nudge();
                    self.look_for_errands();
                }
                Ok(false) => self.errands[lane as usize].notified().await,
                Err(error) => {
                    log::note(format!("An errand failed. {error}"));
                    tokio::time::sleep(back_off(4)).await;
                }
            }
        }
    }

    async fn publish_menu(&self) {
        for wait in [5, 60, 600, 3600].map(Duration::from_secs) {
            let Ok(permit) = self.admit("setMyCommands").await else { return };
            let menu = SetMyCommands::new(chat::command_menu().map(|(name, does)| BotCommand::new(name, does)));
            match within(REQUEST_TIME, (&self.line, &permit), &menu, None).await {
                Ok(_) => return,
                Err(failure) => {
                    log::note(format!("The command menu was not set. {}", failure.error.message));
                    tokio::time::sleep(failure.wait(wait)).await;
                }
            }
        }
    }
}

/// The wait after so many failures in a row: half a second, doubling to half a minute.
fn back_off(failures: u32) -> Duration {
    (Duration::from_millis(250) * 2_u32.pow(failures.min(8))).min(Duration::from_secs(30))
}
