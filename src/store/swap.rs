//! Exchanging what is in the home for what a restore has prepared, so that it happens wholly or not at all.
//!
//! Every open store shares one lock, which the exchange needs for itself. Writing the plan decides the exchange:
//! if it is cut short after that, whoever enters the home next finishes it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::Home;
use crate::error::{OnPath, Result};
use crate::files::{self, Durability, Lock};

/// The folder of the home in which a restore works.
pub const FOLDER: &str = "restoring";

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    /// The entries of the home that make way.
    pub outgoing: Vec<PathBuf>,
    /// The folder that they go to, from the home.
    pub aside: PathBuf,
}

/// Where a restore prepares the entries that come in.
pub fn staging(home: &Home) -> PathBuf {
    home.root().join(FOLDER).join("new")
}

fn plan_file(home: &Home) -> PathBuf {
    home.root().join(FOLDER).join("plan.json")
}

pub(super) fn is_unfinished(home: &Home) -> bool {
    plan_file(home).exists()
}

/// Waits out an exchange, and keeps the next one off for as long as the lock is held.
pub fn enter(home: &Home) -> Result<Lock> {
    let presence = Lock::share(&home.lock("store"))?;
    if is_unfinished(home) {
        let _only_finisher = Lock::wait_for(&home.lock("migration"))?;
        if is_unfinished(home) {
            finish(home)?;
        }
    }
    Ok(presence)
}

/// Keeps everyone else out of the home's store, unless someone has it open.
pub fn try_exclude(home: &Home) -> Result<Option<Lock>> {
    Lock::try_take(&home.lock("store"))
}

/// Carries a plan out, given the lock from [`try_exclude`].
pub fn commit(home: &Home, plan: &Plan, _alone: &Lock) -> Result<()> {
    for entry in walkdir::WalkDir::new(staging(home)).contents_first(true) {
        let path = entry.map_err(std::io::Error::from)?.into_path();
        fs::File::open(&path).and_then(|file| file.sync_all()).on_path("write", &path)?;
    }
    files::replace(&plan_file(home), &serde_json::to_vec(plan)?, Durability::Synced)?;
    files::sync_folder(&home.root().join(FOLDER))?;
    finish(home)
}

/// Each step can be repeated.
fn finish(home: &Home) -> Result<()> {
    let (root, folder) = (home.root(), home.root().join(FOLDER));
    let plan: Plan = serde_json::from_str(&files::read_text(&plan_file(home), files::SMALL)?)?;
    let (aside, incoming) = (root.join(&plan.aside), folder.join("incoming"));
    if staging(home).exists() {
        for name in plan.outgoing.iter().filter(|name| root.join(name).symlink_metadata().is_ok()) {
            files::private_folder(&aside)?;
            shift(&root.join(name), &aside.join(name))?;
        }
        files::sync_folder(root)?;
        // From here on, what has these names in the home is new.
        shift(&staging(home), &incoming)?;
        files::sync_folder(&folder)?;
    }
    for name in files::names_in(&incoming)? {
        shift(&incoming.join(&name), &root.join(&name))?;
    }
    files::sync_folder(root)?;
    fs::remove_file(plan_file(home)).and_then(|()| fs::remove_dir_all(&folder)).on_path("remove", &folder)
}

fn shift(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).on_path("move", from).map_err(|error| error.at("The restore is unfinished"))
}
