//! Going back to a backup or a snapshot. All of it is checked and made safe beside the home before anything there moves.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use secrecy::SecretString;
use serde::Serialize;

use super::{App, approvals, presence, runs, tick};
use crate::backup::{self, Kind, Manifest, Opened, Progress};
use crate::clock::{Clock, Moment, Timestamp};
use crate::config::{Config, Home};
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Lock, Scratch};
use crate::hub::stats::{self, Totals};
use crate::schedule;
use crate::store::swap::{self, Plan};
use crate::store::{outbox, queue, snapshots};

/// How long a command that is just finishing is waited for.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct Restored {
    pub made_at: Timestamp,
    pub files: usize,
    pub totals: Totals,
    pub held: Held,
    /// Where what it replaced now is.
    pub replaced: Option<PathBuf>,
    /// Why the settings now in the home do not load.
    pub settings_fault: Option<Error>,
    pub moment: Moment,
}

/// What was under way in the restored store, and will not go on.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Held {
    #[serde(rename = "approvalsVoided")]
    pub approvals: usize,
    #[serde(rename = "runsHeld")]
    pub runs: usize,
    #[serde(rename = "messagesHeld")]
    pub messages: usize,
    #[serde(rename = "errandsCleared")]
    pub errands: usize,
}

/// Whether a file is a backup, which needs a passphrase, or else a snapshot.
pub fn is_encrypted(path: &Path) -> Result<bool> {
    match backup::kind_of(path)? {
        Kind::Encrypted => Ok(true),
        Kind::Database => Ok(false),
        Kind::Empty | Kind::Other => Err(neither(path)),
    }
}

/// Restores a backup, or without a passphrase a snapshot, which replaces the store alone.
pub fn from_file(
    home: &Home,
    clock: Clock,
    (path, passphrase): (&Path, Option<&SecretString>),
    progress: Progress<'_>,
) -> Result<Restored> {
    let opened = passphrase.map(|passphrase| Opened::open(path, passphrase)).transpose()?;
    let is_whole_home = opened.is_some();
    let _only_restore = Lock::wait_for(&home.lock("restore"))?;
    // Entering finishes an earlier restore that was cut short, whose folder this one is about to clear.
    drop(swap::enter(home)?);
    let scratch = Scratch::new(&home.root().join(swap::FOLDER))?;
    let staged = Home::at(swap::staging(home));
    files::private_folder(staged.root())?;
    let manifest = match opened {
        Some(opened) => opened.unpack(staged.root(), progress)?,
        None => stage_snapshot(path, &staged)?,
    };
    if !staged.database().exists() {
        return Err(neither(path));
    }
    snapshots::put_to_work(&staged.database())?;
    snapshots::last_number(&staged.database())
        .map_err(|error| error.at(path.display()))?
        .ok_or_else(|| neither(path))?;

    let alone = exclude_others(home)?;
    let settings = Config::load(if is_whole_home { &staged } else { home });
    let app = App::under(settings.clone().or_else(|_| Config::parse(""))?, staged.clone(), clock)?;
    let (held, totals, moment) = (hold_everything(&app, home)?, stats::totals(&app.store)?, app.moment());
    drop(app);

    let plan = plan(home, &staged, is_whole_home, moment)?;
    fs::set_permissions(home.root(), Permissions::from_mode(0o700)).on_path("protect", home.root())?;
    // From here on, a failure must leave the folder for whoever finishes the exchange.
    std::mem::forget(scratch);
    swap::commit(home, &plan, &alone)?;
    Ok(Restored {
        made_at: manifest.made_at,
        files: manifest.files,
        totals,
        held,
        replaced: Some(home.root().join(plan.aside)).filter(|aside| aside.exists()),
        settings_fault: Config::load(home).err(),
        moment,
    })
}

fn stage_snapshot(path: &Path, staged: &Home) -> Result<Manifest> {
    snapshots::checked_copy(path, &staged.database())
        .map_err(|error| error.at(path.display()).hint("Use another snapshot, or a backup."))?;
    let made_at = Timestamp(path.metadata()?.mtime().saturating_mul(1000));
    Ok(Manifest { made_at, files: 1, ..Manifest::default() })
}

fn exclude_others(home: &Home) -> Result<Lock> {
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        if let Some(alone) = swap::try_exclude(home)? {
            return Ok(alone);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Err(Error::refused("Another Lodge has this home open, so nothing was restored.")
        .hint("Leave the conversation (/quit), end any other `lodge` command, and stop runs with `lodge runs stop`."))
}

/// Sees to it that the staged store does nothing that the home's may have done since.
fn hold_everything(app: &App, home: &Home) -> Result<Held> {
    // The reminders that have fallen due since become messages, so they are held with the rest and can be had again.
    tick::remind(app)?;
    app.store.write(|tx| {
        presence::forget(app)?;
        for later in snapshots::list(home).into_iter().rev().map(|snapshot| snapshot.path).chain([home.database()]) {
            snapshots::carry_over(tx, &later)?;
        }
        schedule::pass_over(tx, app.now())?;
        super::calendar::abandon(tx, app.now())?;
        crate::incident::hold_all(tx, app.now())?;
        Ok(Held {
            approvals: approvals::void_all(tx, app.now())?,
            runs: runs::hold_all(tx, &app.config, app.moment())?,
            errands: queue::clear(tx)?,
            messages: outbox::hold_all(tx, "A restore held it; it may have been sent before.")?,
        })
    })
}

fn plan(home: &Home, staged: &Home, is_whole_home: bool, moment: Moment) -> Result<Plan> {
    let (incoming, by_products): (Vec<PathBuf>, Vec<PathBuf>) =
        files::names_in(staged.root())?.into_iter().partition(|name| backup::is_owned(name));
    // Opening the staged store made its locks, and perhaps a copy from before a migration.
    for folder in by_products.iter().map(|name| staged.root().join(name)).filter(|path| path.is_dir()) {
        fs::remove_dir_all(&folder).on_path("remove", &folder)?;
    }
    let mut outgoing = files::names_in(home.root())?;
    outgoing.retain(|name| backup::makes_way(name, &incoming, is_whole_home));
    let name = moment.local().format("%Y-%m-%d-%H%M%S").to_string();
    let names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
    let aside = names.map(|name| Path::new(backup::ASIDE).join(name)).find(|aside| !home.root().join(aside).exists());
    Ok(Plan { outgoing, aside: aside.expect("some number is free") })
}

fn neither(path: &Path) -> Error {
    Error::invalid(format!("{} is neither a backup nor a snapshot of Lodge.", path.display())).hint(
        "Name a file that `lodge backup` wrote, or one in the home's snapshots folder. `lodge import` reads exports.",
    )
}
