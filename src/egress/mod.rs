//! The gate: the only code that makes a connection, or lets a child process make one.

mod address;
pub mod google;
pub mod http;
pub mod ledger;
pub mod loopback;
pub mod oauth;
mod telegram;

use chrono::TimeDelta;

pub use address::is_loopback;
pub use telegram::{TelegramLine, Unanswered, ask_telegram, download};

use crate::clock::Timestamp;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, Surface};
use crate::store::Store;

/// Something that is about to leave the machine.
#[derive(Clone, Copy, Debug)]
pub struct Passage<'a> {
    pub axis: Axis,
    pub sensitivity: Sensitivity,
    /// `*` for a child process, which may reach any.
    pub host: &'a str,
    /// Never content.
    pub purpose: &'a str,
    pub bytes: usize,
}

/// Proof that the gate let a passage through and wrote it down. Only [`admit`] makes one.
#[derive(Debug)]
pub struct Permit(());

/// Decides on a passage, before any look-up or connection, and writes the verdict in the ledger.
///
/// Call it outside a write: rolling that back would take a refusal out of the ledger.
pub fn admit(store: &Store, config: &Config, passage: Passage<'_>, now: Timestamp) -> Result<Permit> {
    let verdict = check(config, passage.axis, passage.sensitivity);
    store.write(|tx| ledger::record(tx, passage, verdict.is_ok(), now))?;
    verdict.map(Permit)
}

/// Admits a passage that recurs all day, such as the long poll. Each is decided, and one an hour is written down.
#[derive(Debug, Default)]
pub struct Recurring {
    written: Option<(Timestamp, bool)>,
}

impl Recurring {
    pub fn admit(&mut self, store: &Store, config: &Config, passage: Passage<'_>, now: Timestamp) -> Result<Permit> {
        let verdict = check(config, passage.axis, passage.sensitivity);
        if self
            .written
            .is_some_and(|(at, allowed)| allowed == verdict.is_ok() && (now - at).abs() < TimeDelta::hours(1))
        {
            return verdict.map(Permit);
        }
        store.write(|tx| ledger::record(tx, passage, verdict.is_ok(), now))?;
        self.written = Some((now, verdict.is_ok()));
        verdict.map(Permit)
    }
}

/// What [`admit`] would decide, for previews.
pub fn check(config: &Config, axis: Axis, sensitivity: Sensitivity) -> Result<()> {
    require_open(config, axis)?;
    match (sensitivity, axis) {
        (Sensitivity::Ordinary, _) => Ok(()),
        (Sensitivity::Private, Axis::CloudInference) => {
            require_open(config, Axis::PrivateInference).map_err(|error| error.at("This is private"))
        }
        (Sensitivity::Private, Axis::Telegram) if config.privacy.shows_in(Surface::Telegram) => Ok(()),
        (Sensitivity::Private, Axis::CloudCalendar) if config.privacy.shows_in(Surface::Calendar) => Ok(()),
        (Sensitivity::Private, _) => {
            Err(Error::refused(format!("This is private, so it cannot leave by the {axis} axis.")))
        }
    }
}

/// Refuses an address at which a password or a token would cross a network unencrypted.
pub fn require_encrypted(url: &url::Url) -> Result<()> {
    if url.scheme() == "https" || url.scheme() == "http" && is_loopback(url) {
        return Ok(());
    }
    let host = url.host_str().unwrap_or("That address");
    Err(Error::refused(format!("{host} is not reached by https, so no secret was sent.")).hint("Use an https address."))
}

fn require_open(config: &Config, axis: Axis) -> Result<()> {
    if config.is_open(axis) {
        return Ok(());
    }
    Err(Error::refused(format!("The {axis} axis is closed, so nothing was sent."))
        .hint(format!("Open it with `lodge egress allow {axis}`.")))
}
