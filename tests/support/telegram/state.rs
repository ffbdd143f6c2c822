//! Everything that the fake remembers.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::Value;
use tokio::sync::Notify;

use super::chat::Chats;
use super::request::Request;
use super::updates::Updates;

/// A scripted failure of one call.
#[derive(Clone, Debug)]
pub enum Fault {
    /// 429, asking for a wait of this many seconds.
    RetryAfter(u32),
    /// A proxy's 502 page, which is not JSON.
    BadGateway,
    /// This status and description, such as `Api(403, "Forbidden: bot was blocked by the user")`.
    Api(u16, &'static str),
    /// Carries the call out, then closes the connection without an answer.
    AcceptThenDrop,
    /// Does nothing and never answers.
    Hang,
    /// Does nothing, and answers without end.
    Endless,
}

/// One `answerCallbackQuery` for a real tap.
#[derive(Clone, Debug, PartialEq)]
pub struct CallbackAnswer {
    /// What `tap` returned.
    pub query: String,
    pub text: String,
    pub alert: bool,
    /// False if it came too late or twice, so that the person never saw it.
    pub shown: bool,
}

/// Why a call gave no result.
pub(super) enum Failure {
    Api(u16, String),
    Scripted(Fault),
}

pub(super) type Reply<T = Value> = Result<T, Failure>;

pub(super) fn bad_request(why: impl std::fmt::Display) -> Failure {
    Failure::Api(400, format!("Bad Request: {why}"))
}

#[derive(Default)]
pub(super) struct State {
    pub clock_shift: TimeDelta,
    pub updates: Updates,
    pub chats: Chats,
    /// When each callback query was made, by id.
    pub taps: HashMap<String, DateTime<Utc>>,
    pub answers: Vec<CallbackAnswer>,
    pub menu: Vec<String>,
    /// By method, in lower case.
    pub faults: HashMap<String, VecDeque<Fault>>,
    pub requests: Vec<Request>,
    pub violations: Vec<String>,
}

impl State {
    pub fn now(&self) -> DateTime<Utc> {
        Utc::now() + self.clock_shift
    }

    pub fn take_fault(&mut self, method: &str) -> Option<Fault> {
        self.faults.get_mut(&method.to_lowercase())?.pop_front()
    }
}

#[derive(Default)]
pub(super) struct Shared {
    state: Mutex<State>,
    pub changed: Notify,
}

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, State> {
        // The chat is printed while a failed test unwinds.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state and lets waiting polls look at it again.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let value = change(&mut self.lock());
        self.changed.notify_waiters();
        value
    }
}
