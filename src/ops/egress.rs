//! The gate as the owner meets it: its axes, its ledger, and files from the chat.

use super::App;
use crate::config;
use crate::egress::ledger::{self, Entry};
use crate::error::Result;
use crate::model::{Actor, Axis, SentFile};

pub fn set_axes(app: &mut App, actor: &Actor, axes: &[Axis], open: bool) -> Result<()> {
    actor.require_owner("open or close an axis")?;
    let keys: Vec<String> = axes.iter().map(|axis| format!("egress.{axis}")).collect();
    config::edit::change(&app.home, keys.iter().map(|key| (key.as_str(), Some(open.into()))))?;
    app.reload().map(drop)
}

pub fn ledger(app: &App, axis: Option<Axis>, limit: Option<u32>) -> Result<Vec<Entry>> {
    ledger::latest(&app.store, axis, limit)
}

/// Fetches a file from the chat, once the owner has said yes.
pub fn download(app: &App, file: &SentFile) -> Result<Vec<u8>> {
    crate::egress::download(&app.gate()?, &app.config.telegram, file)
}
