//! What is running, waiting and next, from the store alone.

use chrono::TimeDelta;
use serde::Serialize;

use super::presence::{self, Presence};
use super::{App, approvals, jobs, outbox, tick};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::files::Lock;
use crate::hub::stats::{self, Totals};
use crate::model::Axis;
use crate::pipeline::runs;
use crate::store::outbox::{Message, State};

/// A poll takes under a minute, and its time is stored once a minute.
const POLL_IS_LATE: TimeDelta = TimeDelta::minutes(3);

#[derive(Clone, Debug)]
pub struct Status {
    pub running: bool,
    pub bot: Bot,
    pub presence: Presence,
    pub findings: Totals,
    pub messages: Undelivered,
    pub approvals: usize,
    pub runs: usize,
    pub next_job: Option<(Timestamp, String)>,
    pub next_reminder: Option<Timestamp>,
}

/// How the bot is, which sends say nothing about: they can work while polls hang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bot {
    None,
    /// The owner has closed its axis.
    Closed,
    /// There is no daemon to poll.
    Stopped,
    /// No poll has finished yet.
    Starting,
    Polling,
    /// The last poll failed, or none has finished for too long.
    Failing,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Undelivered {
    pub waiting: usize,
    pub uncertain: usize,
    pub set_aside: usize,
}

impl Undelivered {
    pub(super) fn among(messages: &[Message]) -> Self {
        let count = |state| messages.iter().filter(|message| message.state == state).count();
        Self { waiting: count(State::Waiting), uncertain: count(State::Uncertain), set_aside: count(State::SetAside) }
    }

    /// Such as "2 waiting, 1 set aside".
    pub fn in_words(self) -> String {
        let parts = [(self.waiting, "waiting"), (self.uncertain, "uncertain"), (self.set_aside, "set aside")];
        let parts: Vec<String> =
            parts.iter().filter(|part| part.0 > 0).map(|(n, state)| format!("{n} {state}")).collect();
        if parts.is_empty() { "none waiting".into() } else { parts.join(", ") }
    }
}

/// Whether a daemon is running on this home.
pub fn is_running(app: &App) -> Result<bool> {
    Ok(Lock::try_take(&app.home.lock("daemon"))?.is_none())
}

pub fn get(app: &App) -> Result<Status> {
    Ok(Status { findings: stats::totals(&app.store)?, ..without_counting(app)? })
}

/// All but the numbers of findings, which take a pass over them.
pub(super) fn without_counting(app: &App) -> Result<Status> {
    let running = is_running(app)?;
    let presence = presence::get(app)?;
    let bot = match presence.last_poll {
        _ if app.config.telegram.bot_token.is_none() => Bot::None,
        _ if !app.config.is_open(Axis::Telegram) => Bot::Closed,
        _ if !running => Bot::Stopped,
        _ if presence.problem.is_some() => Bot::Failing,
        None => Bot::Starting,
        Some(last) if app.now() - last > POLL_IS_LATE => Bot::Failing,
        Some(_) => Bot::Polling,
    };
    let jobs = jobs::list(app)?.into_iter();
    Ok(Status {
        running,
        bot,
        presence,
        findings: Totals::default(),
        messages: Undelivered::among(&outbox::list(app)?),
        approvals: approvals::pending(app)?.len(),
        runs: runs::unfinished(&app.store)?.iter().filter(|run| run.status.is_active()).count(),
        next_job: jobs.filter_map(|listed| Some((listed.job.ok()?.1.next_at?, listed.name))).min(),
        next_reminder: tick::next_reminder(app)?,
    })
}
