//! The gate: the only code that makes a connection, or lets a child process make one.

pub mod ledger;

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

/// What [`admit`] would decide, for previews.
pub fn check(config: &Config, axis: Axis, sensitivity: Sensitivity) -> Result<()> {
    require_open(config, axis)?;
    match (sensitivity, axis) {
        (Sensitivity::Ordinary, _) => Ok(()),
        (Sensitivity::Private, Axis::CloudInference) => {
            require_open(config, Axis::PrivateInference).map_err(|error| error.at("This is private"))
        }
        (Sensitivity::Private, Axis::Telegram) if config.privacy.shows_in(Surface::Telegram) => Ok(()),
        (Sensitivity::Private, _) => {
            Err(Error::refused(format!("This is private, so it cannot leave by the {axis} axis.")))
        }
    }
}

fn require_open(config: &Config, axis: Axis) -> Result<()> {
    if config.is_open(axis) {
        return Ok(());
    }
    Err(Error::refused(format!("The {axis} axis is closed, so nothing was sent."))
        .hint(format!("Open it with `lodge egress allow {axis}`.")))
}
