//! The one sender, which drains the outbox at a pace that Telegram accepts.

use std::time::Duration;

use chrono::TimeDelta;
use teloxide::payloads::{EditMessageText, SendDocument, SendMessage, SendPhoto};
use teloxide::types::{ChatId, LinkPreviewOptions, MessageId, ParseMode};
use tokio::time::{Instant, sleep, sleep_until};

use super::failure::{Failure, Kind, within};
use super::outgoing::{self, Outgoing};
use super::{Link, REQUEST_TIME, back_off, markup};
use crate::clock::Timestamp;
use crate::egress::TelegramLine;
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::log;
use crate::store::marks;

/// Telegram takes about one message a second in a chat, and forgives a short burst.
const PACE: Duration = Duration::from_secs(1);
const BURST: u32 = 3;
const UPLOAD_TIME: Duration = Duration::from_secs(120);
/// A message that fails this often in a row on a server that otherwise works will never be accepted.
const SERVER_FAULTS: u32 = 20;
/// Where a `retry_after` is kept, so that a restart honours it.
const PAUSE_MARK: &str = "telegram-pause";

pub async fn run(link: &Link) {
    let mut sender = loop {
        match Sender::start(link).await {
            Ok(Some(sender)) => break sender,
            Ok(None) => sleep(PACE).await,
            Err(error) => {
                log::note(format!("Sending cannot start. {error}"));
                sleep(back_off(u32::MAX)).await;
            }
        }
    };
    loop {
        while link.catching_up.get() > Instant::now() {
            let _ = tokio::time::timeout_at(link.catching_up.get(), link.wake.notified()).await;
        }
        match sender.send_next().await {
            Ok(true) => {}
            Ok(false) => link.wake.notified().await,
            Err(failure) => {
                if sender.failures == 1 {
                    log::note(format!("Sending failed, and will be tried again. {}", failure.error));
                }
                sleep(failure.wait(back_off(sender.failures).min(Duration::from_secs(15)))).await;
            }
        }
    }
}

/// Sends what is waiting, unless another process is the sender. Gives how many requests were accepted, and what stopped it.
pub async fn send_waiting(link: &Link) -> Result<(usize, Option<Error>)> {
    const LONGEST_PAUSE: Duration = Duration::from_secs(30);
    let Some(mut sender) = Sender::start(link).await? else { return Ok((0, None)) };
    loop {
        match sender.send_next().await {
            Ok(true) => {}
            Ok(false) => return Ok((sender.accepted, None)),
            Err(failure) => {
                let wait = failure.wait(back_off(sender.failures));
                if sender.failures > 3 || wait > LONGEST_PAUSE || matches!(failure.kind, Kind::NotSent | Kind::BadToken)
                {
                    return Ok((sender.accepted, Some(failure.error)));
                }
                sleep(wait).await;
            }
        }
    }
}

struct Sender<'a> {
    link: &'a Link,
    _only_one: Lock,
    started: Timestamp,
    paused_until: Timestamp,
    /// When the messages sent so far would have been through at the steady pace.
    booked_until: Instant,
    /// In a row.
    failures: u32,
    server_faults: u32,
    /// The last request's fate is unknown, so Telegram has to be heard from before it is repeated.
    in_doubt: bool,
    accepted: usize,
}

impl<'a> Sender<'a> {
    async fn start(link: &'a Link) -> Result<Option<Self>> {
        let look = link.desk.call(|app| {
            let in_doubt = outgoing::peek(app)?.is_some_and(|next| next.lost_answers > 0);
            Ok((Lock::try_take(&app.home.lock("sender"))?, marks::get(&app.store, PAUSE_MARK)?, in_doubt))
        });
        let (lock, paused_until, in_doubt) = look.await?;
        Ok(lock.map(|lock| Self {
            link,
            _only_one: lock,
            started: Timestamp::now(),
            paused_until: paused_until.unwrap_or_default(),
            booked_until: Instant::now(),
            failures: 0,
            server_faults: 0,
            in_doubt,
            accepted: 0,
        }))
    }

    /// Makes one request, and says whether there was one to make.
    async fn send_next(&mut self) -> Result<bool, Failure> {
        let result = self.attempt().await;
        self.link.sending.set(None);
        self.failures = if result.is_ok() { 0 } else { self.failures + 1 };
        result
    }

    async fn attempt(&mut self) -> Result<bool, Failure> {
        let link = self.link;
        if !self.wait_for_turn().await? {
            return Ok(false);
        }
        if self.in_doubt {
            link.name().await?;
            self.in_doubt = false;
        }
        if link.stopping.get() {
            return Ok(false);
        }
        link.sending.set(Some(Instant::now()));
        let (line, started) = (link.line.clone(), self.started);
        let Some(outgoing) = link.desk.call(move |app| outgoing::take(app, &line, started)).await? else {
            return Ok(false);
        };
        let mut result = match self.request(&outgoing, true).await {
            Err(failure) if failure.kind == Kind::BadMarkup => self.request(&outgoing, false).await,
            result => result,
        };
        self.booked_until = self.booked_until.max(Instant::now()) + PACE;
        self.learn_from(&mut result);
        let (outcome, pause) = (result.clone(), self.paused_until);
        let settle = link.desk.call(move |app| {
            if pause > Timestamp::now() {
                app.store.write(|tx| marks::set(tx, PAUSE_MARK, &pause))?;
            }
            outgoing::settle(app, outgoing, &outcome)
        });
        settle.await?;
        result.map(|_| true).or_else(|failure| {
            if matches!(failure.kind, Kind::Refused | Kind::BadMarkup) { Ok(true) } else { Err(failure) }
        })
    }

    /// Waits until a request is in order. Gives false if it had to look, and found nothing to wait for.
    async fn wait_for_turn(&mut self) -> Result<bool, Failure> {
        let link = self.link;
        loop {
            if link.spoken_to.take() {
                self.booked_until = Instant::now();
            }
            let pause = (self.paused_until - Timestamp::now()).to_std().ok();
            let turn = self.booked_until.checked_sub(PACE * (BURST - 1)).filter(|turn| *turn > Instant::now());
            if pause.is_none() && turn.is_none() && !self.in_doubt {
                return Ok(true);
            }
            if link.desk.call(outgoing::peek).await?.is_none() {
                return Ok(false);
            }
            if let Some(pause) = pause {
                let error =
                    Error::failed(format!("Telegram asked for a pause, of which {} s are left.", pause.as_secs() + 1));
                return Err(Failure { kind: Kind::TooFast(pause), error });
            }
            let Some(turn) = turn else { return Ok(true) };
            tokio::select! {
                () = sleep_until(turn) => {}
                () = link.wake.notified() => {}
            }
        }
    }

    fn learn_from(&mut self, result: &mut Result<i32, Failure>) {
        let Err(failure) = result else {
            (self.accepted, self.server_faults) = (self.accepted + 1, 0);
            return;
        };
        self.in_doubt = matches!(failure.kind, Kind::AnswerLost | Kind::ServerFault);
        match failure.kind {
            Kind::TooFast(wait) => self.paused_until = Timestamp::now() + TimeDelta::from_std(wait).unwrap_or_default(),
            Kind::ServerFault if self.server_faults >= SERVER_FAULTS => {
                (failure.kind, self.server_faults) = (Kind::Refused, 0)
            }
            Kind::ServerFault => self.server_faults += 1,
            _ => {}
        }
    }

    /// Gives the message's number.
    async fn request(&self, outgoing: &Outgoing, formatted: bool) -> Result<i32, Failure> {
        let (line, chat) = ((&self.link.line, &outgoing.permit), ChatId(outgoing.room.chat));
        let text = if formatted { markup::as_html(&outgoing.spans) } else { markup::as_plain(&outgoing.spans) };
        // A preview would have Telegram fetch whatever address the text holds.
        let no_preview = LinkPreviewOptions {
            is_disabled: true,
            url: None,
            prefer_small_media: false,
            prefer_large_media: false,
            show_above_text: false,
        };
        let upload = outgoing.attachment.as_ref();
        let time = if upload.is_some() { UPLOAD_TIME } else { REQUEST_TIME };
        macro_rules! send {
            ($payload:expr, $($field:ident = $value:expr),+) => {{
                let mut payload = $payload;
                payload.parse_mode = formatted.then_some(ParseMode::Html);
                payload.reply_markup = outgoing.keyboard.clone().map(Into::into);
                $(payload.$field = $value;)+
                let sent = within(time, line, &payload, upload).await;
                sent.map(|message| message["message_id"].as_i64().unwrap_or_default() as i32)
            }};
        }
        let silent = outgoing.silent.then_some(true);
        match (upload, outgoing.edits) {
            (Some(file), _) if file.is_picture() => {
                send!(SendPhoto::new(chat, TelegramLine::upload()), caption = Some(text), disable_notification = silent)
            }
            (Some(_), _) => send!(
                SendDocument::new(chat, TelegramLine::upload()),
                caption = Some(text),
                disable_notification = silent
            ),
            (None, Some(id)) => {
                send!(EditMessageText::new(chat, MessageId(id), text), link_preview_options = Some(no_preview))
                    .or_else(|failure| if failure.kind == Kind::NotModified { Ok(id) } else { Err(failure) })
            }
            (None, None) => send!(
                SendMessage::new(chat, text),
                link_preview_options = Some(no_preview),
                disable_notification = silent
            ),
        }
    }
}
