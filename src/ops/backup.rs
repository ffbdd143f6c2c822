//! Making backups and snapshots.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::App;
use crate::backup::{self, Packed, Progress};
use crate::clock::Clock;
use crate::config::{Config, Home};
use crate::error::Result;
use crate::hub::stats::{self, Totals};
use crate::store::{Store, marks, snapshots, swap};

const MADE: &str = "backups";

#[derive(Clone, Debug)]
pub struct BackedUp {
    pub packed: Packed<Totals>,
    /// The user's own vault, where it lies outside the home and so was left out.
    pub own_vault: Option<PathBuf>,
    /// The backup is in the home, and would be lost with it.
    pub is_in_home: bool,
}

/// Writes a backup. Settings with a fault do not stop it; a damaged or emptied store does.
pub fn to_file(home: &Home, clock: Clock, file: (&Path, &SecretString), progress: Progress<'_>) -> Result<BackedUp> {
    let _presence = swap::enter(home)?;
    snapshots::check_nothing_lost(home)?;
    let store = Store::open(home)?;
    let packed = backup::pack(home, file, clock.now(), |copy| stats::totals(copy), progress)?;
    let path = file.0.canonicalize()?.display().to_string();
    store.write(|tx| {
        let mut made: BTreeSet<String> = marks::get(&tx, MADE)?.unwrap_or_default();
        made.insert(path);
        marks::set(tx, MADE, &made)
    })?;
    let root = home.root().canonicalize()?;
    let is_in_home = |path: &Path| path.canonicalize().is_ok_and(|path| path.starts_with(&root));
    let own_vault = Config::load(home).ok().and_then(|config| config.own_vault(home));
    Ok(BackedUp { packed, own_vault: own_vault.filter(|vault| !is_in_home(vault)), is_in_home: is_in_home(file.0) })
}

/// Where backups have been written, for a purge to name.
pub(super) fn made(app: &App) -> Result<BTreeSet<String>> {
    Ok(marks::get(&app.store, MADE)?.unwrap_or_default())
}

/// Takes the day's snapshot, and gives the note for the job's history.
pub(super) fn snapshot(app: &App, keep: u16) -> Result<String> {
    app.store.write(snapshots::begin_lineage)?;
    let path = snapshots::take(&app.home, app.moment().today(), keep.into())?;
    Ok(format!("wrote {}", path.strip_prefix(app.home.root()).unwrap_or(&path).display()))
}
