//! Knowing when the bot last heard from Telegram, and owning up to gaps.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{App, approvals};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Card, Notice};
use crate::store::marks;
use crate::store::outbox::{self, Placement};

/// How long Telegram keeps a message for a bot that does not fetch it.
pub const MESSAGES_KEPT: TimeDelta = TimeDelta::hours(24);
/// The same for a tap.
const TAPS_KEPT: TimeDelta = TimeDelta::seconds(150);
/// How stale the stored time of the last poll may be. Writing after every poll would keep an idle disk awake.
const RESOLUTION: TimeDelta = TimeDelta::seconds(60);

/// The bot's health, which depends on polls alone: sends can work while polls hang.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Presence {
    /// When a poll last finished well.
    pub last_poll: Option<Timestamp>,
    /// Why polls have failed since.
    pub problem: Option<String>,
    warned_of_rival: Option<Timestamp>,
}

fn mark(app: &App) -> String {
    format!("presence:{}", app.config.telegram.bot_id().unwrap_or_default())
}

pub fn get(app: &App) -> Result<Presence> {
    Ok(marks::get(&app.store, &mark(app))?.unwrap_or_default())
}

/// Records a poll that finished well. After a gap in which Telegram may have dropped something, it tells the owner.
pub fn poll_succeeded(app: &App) -> Result<()> {
    let (presence, now) = (get(app)?, app.now());
    let gap = presence.last_poll.map(|last| now - last);
    if presence.problem.is_none() && gap.is_some_and(|gap| gap.abs() < RESOLUTION) {
        return Ok(());
    }
    app.store.write(|tx| {
        if let Some(from) = presence.last_poll.filter(|last| now - *last > TAPS_KEPT)
            && (!approvals::pending(app)?.is_empty() || now - from > MESSAGES_KEPT)
        {
            outbox::tell(tx, &Notice::Absence { from, to: now }, Placement::New, now)?;
            approvals::offer_again(app)?;
        }
        marks::set(tx, &mark(app), &Presence { last_poll: Some(now), problem: None, ..presence })
    })
}

/// Forgets a restored store's last poll, which would look like a long absence.
pub(super) fn forget(app: &App) -> Result<()> {
    app.store.write(|tx| marks::clear(tx, &mark(app)))
}

pub fn poll_failed(app: &App, error: &Error) -> Result<()> {
    let presence = get(app)?;
    let problem = Some(error.to_string());
    if presence.problem == problem {
        return Ok(());
    }
    app.store.write(|tx| marks::set(tx, &mark(app), &Presence { problem, ..presence }))
}

/// Tells the owner, at most once a day, that their messages are going elsewhere.
pub fn warn_of_rival(app: &App, error: &Error) -> Result<()> {
    let (presence, now) = (get(app)?, app.now());
    if presence.warned_of_rival.is_some_and(|at| now - at < TimeDelta::days(1)) {
        return Ok(());
    }
    app.store.write(|tx| {
        outbox::tell(tx, &Card::of(format!("⚠️ {error}")).into(), Placement::New, now)?;
        marks::set(tx, &mark(app), &Presence { warned_of_rival: Some(now), ..presence })
    })
}
