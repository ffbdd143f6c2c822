//! `serve`, `telegram` and `tick`.

use serde_json::json;

use super::{Context, jobs, out};
use crate::daemon;
use crate::egress::TelegramLine;
use crate::error::{Error, Result};
use crate::model::{Card, words};
use crate::ops::{self, App, Desk};
use crate::store::outbox;
use crate::telegram::{self, Link};

pub fn serve(context: &Context, needs_bot: bool) -> Result<()> {
    if context.clock.fixed.is_some() {
        return Err(
            Error::usage("A daemon runs on the real clock.").hint("For a pretended time, use `lodge tick --now TIME`.")
        );
    }
    let app = context.open()?;
    if needs_bot {
        TelegramLine::new(&app.config.telegram)?;
    }
    daemon::serve(app)?;
    if context.out.json { context.out.say(&json!({"stopped": true}), "") } else { Ok(()) }
}

pub fn tick(context: &Context) -> Result<()> {
    let app = &context.open()?;
    // The vaults come first, so that what has become private there is not sent or kept in a calendar.
    match ops::vault::refresh(app, ops::index::Look::Quick, &mut |_, _| {}) {
        Ok(warnings) => warnings.iter().for_each(|warning| out::complain("Warning", warning)),
        Err(error) => out::complain("Warning", &error),
    }
    let ticked = ops::tick::tick(app, ops::tick::Lanes::Awaited)?;
    for error in [ops::checkboxes::settle(app).err(), ops::hub::write_note(app, None).err()].iter().flatten() {
        out::complain("Warning", error);
    }
    report(context, app, &ticked)
}

/// Sends what a tick has queued, and says what it did.
pub fn report(context: &Context, app: &App, ticked: &ops::tick::Ticked) -> Result<()> {
    ticked.held.iter().for_each(|obstacle| out::complain("Warning", obstacle));
    let delivery = deliver(app)?;
    let ran: Vec<_> = ticked.jobs.iter().map(|job| jobs::occurrence_json(app, job)).collect();
    context.out.show(
        &json!({"reminders": ticked.reminders, "jobs": ran, "sent": delivery.sent, "waiting": delivery.waiting}),
        || {
            let mut card = Card::default();
            if ticked.reminders > 0 {
                card.text(format!("{} fell due.", words::count(ticked.reminders, "reminder")));
            }
            for job in &ticked.jobs {
                card.line().text(format!("{}: {}, {}", job.job, job.status, job.note.as_deref().unwrap_or_default()));
            }
            delivery.describe(&mut card);
            let idle = if ticked.held.is_empty() { "Nothing was due." } else { "Nothing could run." };
            Ok(if card.spans.is_empty() { Card::of(idle) } else { card })
        },
    )
}

/// What became of the outbox.
pub struct Delivery {
    sent: usize,
    waiting: usize,
    has_bot: bool,
}

/// Sends what is waiting, if there is a bot and no daemon is doing so.
pub fn deliver(app: &App) -> Result<Delivery> {
    let has_bot = app.config.telegram.bot_token.is_some();
    let mut sent = 0;
    if has_bot && outbox::count_waiting(&app.store)? > 0 {
        let link = Link::new(TelegramLine::new(&app.config.telegram)?, Desk::new(app.another()?));
        let obstacle;
        (sent, obstacle) = daemon::block_on(telegram::send_waiting(&link))?;
        obstacle.iter().for_each(|error| out::complain("Warning", error));
    }
    Ok(Delivery { sent, waiting: outbox::count_waiting(&app.store)?, has_bot })
}

impl Delivery {
    pub fn describe(&self, card: &mut Card) {
        if self.sent > 0 {
            card.line().text(format!("Sent {}.", words::count(self.sent, "message")));
        }
        if self.waiting > 0 {
            let reader = if self.has_bot { "" } else { " There is no bot, so open the conversation: `lodge`." };
            card.line().text(format!("{} waiting.{reader}", words::count(self.waiting, "message")));
        }
    }
}
