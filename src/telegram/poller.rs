//! The `getUpdates` loop. The offset moves only once a batch has been committed.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::TimeDelta;
use teloxide::payloads::{AnswerCallbackQuery, GetUpdates};
use teloxide::types::{AllowedUpdate, CallbackQueryId};
use tokio::time::Instant;

use super::failure::{Failure, Kind, within};
use super::inbound::{self, Toast};
use super::update::Update;
use super::{Link, REQUEST_TIME, back_off};
use crate::clock::Timestamp;
use crate::egress::{self, Recurring};
use crate::error::Result;
use crate::log;
use crate::model::{Sensitivity, text};
use crate::ops::{presence, runs};

/// The most that Telegram gives at once.
const BATCH: usize = 100;
/// How much longer than it was asked to a poll may take.
const GRACE: Duration = Duration::from_secs(5);
/// How long the sender waits for the next batch of a backlog.
const CATCH_UP: Duration = Duration::from_secs(2);
/// So many conflicts this close together are a rival, and not the last poll of a Lodge that has just stopped.
const RIVALRY: (usize, Duration) = (3, Duration::from_secs(300));

/// A position in the bot's queue. It is not stored: without one Telegram starts at the oldest unconfirmed update.
#[derive(Default)]
pub struct Cursor {
    offset: Option<i32>,
    /// The last answer could not be read, perhaps for its size, and the same batch would fail for good.
    only_one: bool,
    gate: Arc<Mutex<Recurring>>,
}

impl Cursor {
    /// Confirms what was passed, and fetches what follows. It waits for news only if `wait`.
    pub async fn fetch(&self, link: &Link, wait: bool) -> Result<Vec<Update>, Failure> {
        let (line, gate) = (link.line.clone(), Arc::clone(&self.gate));
        let admit = link.desk.call(move |app| {
            let passage = line.passage("getUpdates", 0, Sensitivity::Ordinary);
            let permit = gate.lock().unwrap_or_else(PoisonError::into_inner).admit(
                &app.store,
                &app.config,
                passage,
                app.now(),
            )?;
            Ok((permit, if wait { app.config.telegram.poll_seconds } else { 0 }))
        });
        let (permit, seconds) = admit.await?;
        // Telegram remembers these from whatever program polled last, so they are always named.
        let kinds = vec![AllowedUpdate::Message, AllowedUpdate::EditedMessage, AllowedUpdate::CallbackQuery];
        let limit = self.only_one.then_some(1);
        let poll = GetUpdates { offset: self.offset, limit, timeout: Some(seconds), allowed_updates: Some(kinds) };
        let time = Duration::from_secs(seconds.max(3).into()) + GRACE;
        let updates = within(time, (&link.line, &permit), &poll, None).await?;
        Ok(updates.as_array().into_iter().flatten().filter_map(Update::read).collect())
    }

    /// Moves past a batch. Numbers can start again lower, so this is never a maximum.
    pub fn pass(&mut self, last: Option<i64>) {
        self.offset = last.and_then(|id| i32::try_from(id + 1).ok()).or(self.offset);
    }
}

pub async fn run(link: &Link) {
    let mut cursor = Cursor::default();
    let (mut behind, mut failures) = (true, 0);
    let mut conflicts: Vec<Instant> = Vec::new();
    link.catching_up.set(Instant::now() + CATCH_UP);
    loop {
        let began = Instant::now();
        let polled = poll(link, &mut cursor, !behind).await;
        let more = polled.as_ref().is_ok_and(|news| *news == News::Backlog);
        link.catching_up.set(Instant::now() + if more { CATCH_UP } else { Duration::ZERO });
        link.nudge();
        match polled {
            Ok(news) => {
                if std::mem::take(&mut failures) > 0 {
                    log::note("Polling works again.");
                }
                // A server that does not hold polls must not be asked in a tight loop.
                if news == News::None && !behind {
                    tokio::time::sleep_until(began + Duration::from_millis(200)).await;
                }
                behind = more;
            }
            Err(failure) => {
                failures += 1;
                conflicts.retain(|at| at.elapsed() < RIVALRY.1);
                conflicts.extend((failure.kind == Kind::Rival).then(Instant::now));
                let has_rival = failure.kind == Kind::Rival && conflicts.len() >= RIVALRY.0;
                report(link, &failure, failures, has_rival).await;
                tokio::time::sleep(failure.wait(back_off(failures.max(conflicts.len() as u32)))).await;
            }
        }
    }
}

#[derive(PartialEq, Eq)]
enum News {
    None,
    Fresh,
    /// More is likely to be waiting.
    Backlog,
}

async fn poll(link: &Link, cursor: &mut Cursor, wait: bool) -> Result<News, Failure> {
    let fetched = cursor.fetch(link, wait).await;
    let batch = if cursor.only_one { 1 } else { BATCH };
    cursor.only_one = fetched.as_ref().is_err_and(|failure| failure.kind == Kind::ServerFault);
    let updates = fetched?;
    let last = updates.last().map(|update| update.update_id);
    let is_old = |update: &Update| {
        update.message.as_ref().is_some_and(|message| Timestamp::now() - message.sent() > TimeDelta::minutes(1))
    };
    let news = match updates.last() {
        None => News::None,
        Some(last) if updates.len() >= batch || is_old(last) => News::Backlog,
        Some(_) => News::Fresh,
    };
    // A reply can overtake the answer that tells Lodge the number of the card that it replies to.
    if updates.iter().filter_map(|update| update.message.as_ref()).any(|message| message.reply_to_message.is_some()) {
        link.settled(GRACE).await;
    }
    let (bot, has_news) = (link.line.bot_id, news != News::None);
    let handle = link.desk.call(move |app| {
        presence::poll_succeeded(app)?;
        if !wait {
            inbound::handle_held(app, bot)?;
        }
        if has_news { inbound::handle(app, bot, &updates) } else { Ok(Vec::new()) }
    });
    let toasts = handle.await?;
    cursor.pass(last);
    if has_news {
        link.spoken_to.set(true);
        if news == News::Fresh {
            link.catching_up.set(Instant::now());
            link.nudge();
        }
        follow_up(link, toasts).await;
    }
    Ok(news)
}

/// Does what had to wait for the commit.
async fn follow_up(link: &Link, toasts: Vec<Toast>) {
    link.look_for_errands();
    for toast in toasts {
        let (line, desk) = (link.line.clone(), link.desk.clone());
        // On its own, so that a slow answer holds up no poll.
        tokio::spawn(async move {
            let (gate_line, bytes) = (line.clone(), toast.text.as_ref().map_or(0, String::len));
            let admit = desk.call(move |app| {
                egress::admit(
                    &app.store,
                    &app.config,
                    gate_line.passage("answerCallbackQuery", bytes, Sensitivity::Ordinary),
                    app.now(),
                )
            });
            let Ok(permit) = admit.await else { return };
            let mut answer = AnswerCallbackQuery::new(CallbackQueryId(toast.callback));
            answer.text = toast.text.map(|text| text::one_line(&text, 190).into_owned());
            // A late answer is refused, and the tap has been carried out all the same.
            let _ = within(REQUEST_TIME, (&line, &permit), &answer, None).await;
        });
    }
    if let Err(error) = link.desk.call(runs::launch).await {
        log::note(format!("A run could not be started. {error}"));
    }
}

async fn report(link: &Link, failure: &Failure, failures: u32, has_rival: bool) {
    if failures == 1 || has_rival {
        log::note(format!("Polling failed. {}", failure.error));
    }
    let error = failure.error.clone();
    let noted: Result<()> = link
        .desk
        .call(move |app| {
            presence::poll_failed(app, &error)?;
            if has_rival { presence::warn_of_rival(app, &error) } else { Ok(()) }
        })
        .await;
    if noted.is_ok() {
        link.nudge();
    }
}
