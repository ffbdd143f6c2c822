//! A fake Telegram Bot API on loopback, as strict as the real one.
//!
//! This file is the operator's side of the handle: the clock, faults and the record of requests. `person` is the
//! user's side.

mod chat;
mod html;
mod methods;
mod person;
mod request;
mod schema;
pub mod server;
mod state;
mod updates;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;

pub use self::chat::Message;
pub use self::request::Request;
use self::server::{Port, Server};
use self::state::Shared;
pub use self::state::{CallbackAnswer, Fault};
use super::wait::wait_for;

/// Shaped like a real token, because teloxide hides only those in its errors.
pub const TOKEN: &str = "7000000001:TEST-token-for-the-fake-bot-api-0001";
pub const BOT_USERNAME: &str = "lodge_test_bot";
/// The owner's user id and private chat. Like real ids, it does not fit 32 bits.
pub const OWNER: i64 = 5_000_000_001;

/// Fails the test when dropped if a request broke the API's rules in a way that Telegram lets pass. With
/// `LODGE_TEST_DATA` set, that includes any departure from the published specification.
pub struct FakeTelegram {
    shared: Arc<Shared>,
    port: Port,
    server: Mutex<Option<Server>>,
}

impl FakeTelegram {
    /// A bot that the owner has already started, with nothing waiting.
    pub fn start() -> Self {
        let telegram = Self { shared: Arc::default(), port: Port::reserve(), server: Mutex::default() };
        telegram.listen();
        telegram
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.port.address())
    }

    /// Sets the clock that dates messages and expires updates. It runs on from there.
    pub fn at(&self, now: &str) -> &Self {
        let now = DateTime::parse_from_rfc3339(now).unwrap().to_utc();
        self.shared.change(|state| state.clock_shift = now - Utc::now());
        self
    }

    pub fn advance(&self, by: Duration) -> &Self {
        self.shared.change(|state| state.clock_shift += chrono::TimeDelta::from_std(by).unwrap());
        self
    }

    /// Makes the next call of `method` fail; faults queue up. A poll that is waiting counts as the next call.
    pub fn fail(&self, method: &str, fault: Fault) -> &Self {
        self.shared.change(|state| state.faults.entry(method.to_lowercase()).or_default().push_back(fault));
        self
    }

    /// Closes every connection and refuses new ones until [`Self::listen`].
    pub fn refuse_connections(&self) {
        self.server.lock().unwrap().take();
    }

    pub fn listen(&self) {
        self.server.lock().unwrap().get_or_insert_with(|| Server::start(&self.port, self.shared.clone()));
    }

    /// As if another program had set a webhook for this bot.
    pub fn set_webhook(&self, url: &str) {
        self.shared.change(|state| state.updates.webhook = url.to_owned());
    }

    /// As if an earlier program had polled with these `allowed_updates`.
    pub fn set_allowed_updates(&self, kinds: &[&str]) {
        self.shared.change(|state| state.updates.allow(kinds.iter().copied()));
    }

    /// Numbers the next update, as Telegram does at random after a quiet week.
    pub fn restart_update_ids(&self, next: i64) {
        self.shared.change(|state| state.updates.next_id = next);
    }

    /// The updates that the bot has not confirmed.
    pub fn unconfirmed(&self) -> Vec<Value> {
        let mut state = self.shared.lock();
        let now = state.now();
        state.updates.peek(now, usize::MAX)
    }

    #[track_caller]
    pub fn wait_until_confirmed(&self) {
        wait_for("the bot to confirm every update", || self.unconfirmed().is_empty().then_some(()));
    }

    #[track_caller]
    pub fn wait_until_polling(&self) {
        wait_for("a long poll", || self.shared.lock().updates.has_poller().then_some(()));
    }

    /// Every call so far, failed ones included.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.lock().requests.clone()
    }

    pub fn requests_to(&self, method: &str) -> Vec<Request> {
        self.shared.lock().requests.iter().filter(|call| call.method.eq_ignore_ascii_case(method)).cloned().collect()
    }

    /// Takes the violations so far, for a test that expects some.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.shared.lock().violations)
    }
}

impl Drop for FakeTelegram {
    fn drop(&mut self) {
        self.refuse_connections();
        let violations = self.take_violations().join("\n");
        if !std::thread::panicking() {
            assert!(violations.is_empty(), "requests broke the Bot API's rules:\n{violations}");
            return;
        }
        let state = self.shared.lock();
        eprintln!("The end of the chat:");
        for message in &state.chats.messages[state.chats.messages.len().saturating_sub(20)..] {
            eprintln!("{} {message}", if message.from_bot { "bot:" } else { "user:" });
        }
        for request in &state.requests {
            if let Some(error) = &request.error {
                eprintln!("{} was refused: {error}", request.method);
            }
        }
        eprintln!("{violations}");
    }
}
