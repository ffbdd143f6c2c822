//! The vaults that Lodge follows, and what their notes hold.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use chrono::TimeDelta;
use serde::Serialize;

use super::index::{self, CaughtUp, Look};
pub use super::reindex::Reindexed;
use super::{App, checkboxes, reindex};
use crate::clock::Timestamp;
use crate::config::expand_tilde;
use crate::error::{Error, OnPath, Result};
use crate::model::{FindingId, Status, Surface};
use crate::store::{Store, marks};
use crate::transfer::Progress;
use crate::vault::catalog::{self, Scan};
use crate::vault::{Graph, ties};
use crate::{files, process};

/// The vaults that `reindex` was given besides the one in the settings.
const OTHERS: &str = "vaults";
/// How long after a scan of a large vault a quick look will do.
const TRUSTED: TimeDelta = TimeDelta::seconds(20);

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub path: String,
    pub line: usize,
    pub text: String,
    pub status: Status,
    pub finding: Option<FindingId>,
    pub vault: String,
}

/// Each vault's folder as it was named, the one in the settings first.
pub fn named(app: &App) -> Result<Vec<PathBuf>> {
    Ok(std::iter::once(app.config.vault(&app.home)).chain(others(app)?).collect())
}

fn others(app: &App) -> Result<Vec<PathBuf>> {
    Ok(marks::get(&app.store, OTHERS)?.unwrap_or_default())
}

/// The real paths of the vaults that are there, and of the folder for the private notes that Lodge writes.
pub fn followed(app: &App) -> Result<Vec<String>> {
    let mut vaults = Vec::new();
    for vault in named(app)?.iter().filter_map(|folder| real_path(folder).ok()).chain(private_notes(app)) {
        vaults.extend((!vaults.contains(&vault)).then_some(vault));
    }
    Ok(vaults)
}

pub(super) fn private_notes(app: &App) -> Option<String> {
    real_path(&app.home.private()).ok()
}

/// Whether every note of the vault at this real path is private, whatever it says.
pub(super) fn is_all_private(app: &App, vault: &Path) -> bool {
    let name = vault.file_name().unwrap_or_default().to_string_lossy();
    app.config.privacy.named_by(&name).is_some() || private_notes(app).is_some_and(|own| Path::new(&own) == vault)
}

/// Where a file that the owner names for writing would be seen.
pub fn surface_of(app: &App, file: &Path) -> Result<Surface> {
    let real = file.canonicalize().or_else(|_| std::path::absolute(file)).on_path("write", file)?;
    let folder = real.parent().unwrap_or(&real).canonicalize().on_path("write", file)?;
    let is_in = |vault: &PathBuf| vault.canonicalize().is_ok_and(|vault| folder.starts_with(vault));
    let is_in_vault = named(app)?.iter().any(is_in) && !is_in(&app.home.private());
    Ok(if is_in_vault { Surface::Vault } else { Surface::Terminal })
}

/// Refuses to write `what`, which is private, into a vault.
pub fn keep_out(app: &App, file: &Path, what: &str) -> Result<()> {
    if app.config.privacy.shows_in(surface_of(app, file)?) {
        return Ok(());
    }
    Err(Error::refused(format!("{what} is private, and {} is in a vault, which is often synced.", file.display()))
        .hint("Name a file outside it, or add `vault` to the setting privacy.show_in."))
}

fn real_path(folder: &Path) -> Result<String> {
    let real = folder.canonicalize().ok().filter(|real| real.is_dir()).ok_or_else(|| {
        Error::not_found(format!("The vault {} is not there, so its notes cannot be read.", folder.display()))
            .hint("Mount it, change the `vault` setting, or see `lodge vault forget`. Its findings stay as they are.")
    })?;
    real.into_os_string()
        .into_string()
        .map_err(|_| Error::invalid(format!("The path {} is not UTF-8.", folder.display())).hint("Rename the folder."))
}

/// Why vaults cannot be read. Lodge's own are only made when there is something to put in them.
pub(super) fn absences(app: &App) -> Result<Vec<Error>> {
    let own = [app.home.default_vault(), app.home.private()];
    let others = named(app)?.into_iter().filter(|folder| !own.contains(folder));
    let own = own.iter().filter_map(|folder| files::require_reach(folder).err());
    Ok(others.filter_map(|folder| real_path(&folder).err()).chain(own).collect())
}

/// Why whole folders of notes cannot be read. It changes nothing.
pub(super) fn faults(app: &App) -> Result<Vec<Error>> {
    let (mut faults, vaults) = (absences(app)?, followed(app)?);
    for vault in &vaults {
        faults.extend(reindex::list(app, vault, &vaults)?.0.faulty_rules);
    }
    Ok(faults)
}

pub(super) fn catch_up(app: &App, index: &Store, look: Look, progress: Progress<'_>) -> Result<CaughtUp> {
    let vaults = followed(app)?;
    let scans = drop_unfollowed(index, &vaults)?;
    let mut caught_up = CaughtUp { warnings: absences(app)?, glanced: false };
    let mut is_any_unread = false;
    for vault in &vaults {
        let will_do = |scan: &&Scan| {
            let is_recent = (TimeDelta::zero()..TRUSTED).contains(&(Timestamp::now() - scan.at));
            look == Look::Quick && is_recent && scan.still_holds(Path::new(vault), &app.config)
        };
        if let Some(scan) = scans.get(vault).filter(will_do) {
            caught_up.glanced |= !scan.is_whole;
            is_any_unread |= scan.has_faulty_rules;
            continue;
        }
        let read = reindex::run(app, index, vault, &vaults, progress)?;
        is_any_unread |= read.has_faulty_rules || read.changed > 0 && !read.problems.is_empty();
        caught_up.warnings.extend(read.absence);
    }
    caught_up.warnings.extend(is_any_unread.then(|| {
        Error::invalid("Some files in the vault could not be read in full.").hint("`lodge vault reindex` names them.")
    }));
    Ok(caught_up)
}

/// Gives the last scans.
fn drop_unfollowed(index: &Store, vaults: &[String]) -> Result<BTreeMap<String, Scan>> {
    let scans = catalog::scans(index)?;
    let mut unfollowed = scans.keys().filter(|vault| !vaults.contains(vault));
    unfollowed.try_for_each(|vault| reindex::drop_vault(index, vault))?;
    Ok(scans)
}

/// Reads what has changed in every vault, or in one, which is followed from then on.
pub fn reindex(app: &App, folder: Option<&Path>, progress: Progress<'_>) -> Result<Reindexed> {
    let only = folder.map(|folder| adopt(app, folder)).transpose()?;
    let vaults = followed(app)?;
    let absences = if only.is_some() { Vec::new() } else { absences(app)? };
    if app.config.own_vault(&app.home).is_some() && only.is_none() {
        real_path(&app.config.vault(&app.home))?;
    }
    let all = index::with(app, |index| {
        drop_unfollowed(index, &vaults)?;
        let mut all = Reindexed { problems: absences.clone(), ..Reindexed::default() };
        for vault in vaults.iter().filter(|vault| only.as_ref().is_none_or(|only| only == *vault)) {
            let one = reindex::run(app, index, vault, &vaults, progress)?;
            (all.notes, all.changed) = (all.notes + one.notes, all.changed + one.changed);
            all.has_faulty_rules |= one.has_faulty_rules;
            all.problems.extend(one.absence.into_iter().chain(one.problems));
        }
        index::read_findings(app, index)?;
        Ok(all)
    })?;
    checkboxes::write_all(app)?;
    Ok(all)
}

/// Follows a folder as a vault, unless it is part of one, and gives that vault.
pub(super) fn adopt(app: &App, folder: &Path) -> Result<String> {
    let real = real_path(&expand_tilde(folder)).map_err(|error| error.hint("Check the path."))?;
    let around = followed(app)?.into_iter().filter(|vault| Path::new(&real).starts_with(vault)).max_by_key(String::len);
    if let Some(vault) = around {
        return Ok(vault);
    }
    app.store.write(|tx| marks::set(tx, OTHERS, &[others(app)?, vec![real.clone().into()]].concat()))?;
    Ok(real)
}

/// Stops following a vault that `reindex` was given. Its findings stay as they are.
pub fn forget(app: &App, folder: &Path) -> Result<()> {
    let folder = expand_tilde(folder);
    let (real, mut others) = (folder.canonicalize().or_else(|_| std::path::absolute(&folder))?, others(app)?);
    if others.extract_if(.., |other| *other == real).count() == 0 {
        return Err(Error::not_found(format!(
            "{} was never given to `lodge vault reindex --vault`.",
            folder.display()
        ))
        .hint("`lodge vault list` shows the vaults; the first is changed with `lodge config set vault DIR`."));
    }
    app.store.write(|tx| marks::set(tx, OTHERS, &others))?;
    index::with(app, |index| drop_unfollowed(index, &followed(app)?).map(drop))
}

/// Writes the marks that are owed, reads what has changed, and gives what could not be read.
pub fn refresh(app: &App, look: Look, progress: Progress<'_>) -> Result<Vec<Error>> {
    checkboxes::write_all(app)?;
    index::with(app, |index| Ok(index::catch_up(app, index, look, progress)?.warnings))
}

/// A thorough [`refresh`] in a process of its own, since a large vault takes memory that a daemon would keep.
pub fn refresh_apart(app: &App) -> Result<Vec<String>> {
    let output = process::worker::run(&app.home, &["vault", "refresh", "--json"], Duration::from_secs(3600));
    match output.ok().and_then(|output| serde_json::from_slice(&output.stdout).ok()) {
        Some(warnings) => Ok(warnings),
        // It cannot start under settings with a fault, while this process still has the old ones.
        None => Ok(refresh(app, Look::Thorough, &mut |_, _| {})?.iter().map(ToString::to_string).collect()),
    }
}

/// Whether no note or rule has come, gone or changed since the last scans. In a large vault, an old note's edit is missed.
pub fn is_as_scanned(app: &App) -> Result<bool> {
    let scans = index::with(app, |index| catalog::scans(index))?;
    let holds = |vault: &String| scans.get(vault).is_some_and(|scan| scan.still_holds(Path::new(vault), &app.config));
    Ok(followed(app)?.iter().all(holds))
}

/// Every checkbox, as of the last [`refresh`].
pub fn tasks(app: &App) -> Result<Vec<Task>> {
    index::with(app, |index| {
        let mut tasks = Vec::new();
        for vault in followed(app)? {
            let findings = ties::findings(&app.store, &vault)?;
            for (path, lines) in catalog::tasks(index, &vault)? {
                tasks.extend(lines.into_iter().map(|(line, status, text)| {
                    let finding = findings.get(&(path.clone(), line)).copied();
                    Task { path: path.clone(), line, text, status, finding, vault: vault.clone() }
                }));
            }
        }
        Ok(tasks)
    })
}

/// The links within each vault, as of the last [`refresh`].
pub fn graphs(app: &App) -> Result<Vec<Graph>> {
    index::with(app, |index| followed(app)?.iter().map(|vault| catalog::graph(index, vault)).collect())
}

/// The note of this path, name, alias or title, with the links of its vault.
pub fn note(app: &App, name: &str) -> Result<(Graph, usize)> {
    let found = graphs(app)?.into_iter().find_map(|graph| graph.find(name).map(|note| (graph, note)));
    found
        .ok_or_else(|| Error::not_found(format!("There is no note \"{name}\".")).hint("`lodge search` finds its path."))
}
