//! The checks of what is in the home folder.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::Access;

use super::{Found, fault};
use crate::backup;
use crate::config::Home;
use crate::error::{Error, ErrorKind, OnPath, Result};
use crate::files;
use crate::model::text;
use crate::ops::settings;
use crate::store::{secrets, side, snapshots, swap};

/// Up to this size a full check takes no time to speak of. The nightly snapshot of the main database always gets one.
const SMALL: u64 = 4 << 20;

pub(super) fn store(home: &Home, is_thorough: bool) -> Result<Found> {
    let is_large = |path: &Path| !is_thorough && path.metadata().is_ok_and(|file| file.len() > SMALL);
    let check = |path: &Path| if is_large(path) { snapshots::check_quickly(path) } else { snapshots::check(path) };
    let reach = |path: &Path| rustix::fs::access(path, Access::READ_OK).map_err(Into::into).on_path("read", path);
    let _presence = swap::enter(home)?;
    let way_back = |error: Error| {
        match snapshots::newest_good(home) {
        Some(good) => error.hint(format!(
            "Stop Lodge and go back to {} with `lodge restore {}`, or restore a newer backup. The present file is kept.",
            good.day,
            shell_word(&good.path)
        )),
        None => error.hint("There is no good snapshot. Use a backup: `lodge restore FILE`. The present file is kept."),
    }
    };
    if files::is_there(&home.database()) {
        reach(&home.database())?;
        // A full disk or a lacking permission has a fix of its own.
        let has_own_fix = |error: &Error| error.kind == ErrorKind::Store && !error.message.contains("damaged");
        check(&home.database()).map_err(|error| if has_own_fix(&error) { error } else { way_back(error) })?;
        snapshots::last_number(&home.database())?;
    }
    snapshots::check_nothing_lost(home).map_err(|error| {
        let error = way_back(error);
        let hint =
            format!("{} To start afresh instead, remove the snapshots.", error.hint.as_deref().unwrap_or_default());
        error.hint(hint)
    })?;
    let mut is_partial = false;
    for name in files::names_in(home.root())?.iter().filter(|name| backup::is_database(name)) {
        let path = home.root().join(name);
        is_partial |= is_large(&path);
        if path != home.database() {
            reach(&path)?;
            check(&path).map_err(|error| {
                error.at(name.display()).hint("Restore a backup, or stop Lodge and move that file out of the home.")
            })?;
        }
    }
    side::ids(home)?;
    secrets::check(home)?;
    let verdict = if is_partial { "Each table is sound; --thorough checks more." } else { "Sound." };
    Ok(Found::Ok(match snapshots::list(home).first() {
        Some(newest) => format!("{verdict} The newest snapshot is of {}.", newest.day),
        None => format!("{verdict} There is no snapshot yet."),
    }))
}

pub(super) fn settings(home: &Home) -> Result<Found> {
    // A job's file is for the check of the jobs.
    let faults: Vec<Error> =
        settings::faults(home)?.into_iter().filter(|own| !own.message.starts_with("jobs/")).collect();
    match &faults[..] {
        [] => Ok(Found::Ok("Sound.".into())),
        [only] if only.hint.is_some() => Err(only.clone()),
        faults => fault(
            faults.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "),
            &format!("Correct {}.", home.config_file().display()),
        ),
    }
}

/// The home keeps others out of all that is in it, except what a link puts elsewhere.
pub(super) fn permissions(home: &Home) -> Result<Found> {
    let root = home.root();
    let names = files::names_in(root)?;
    // An editor's lock is a hidden link to nothing.
    let names = names.iter().filter(|name| !name.to_string_lossy().starts_with('.') || root.join(name).exists());
    let paths = std::iter::once(root.to_owned()).chain(names.map(|name| root.join(name)));
    // Settings may well be read-only.
    for path in paths.filter(|path| files::is_there(path) && *path != home.config_file()) {
        path.metadata().on_path("reach", &path)?;
        if rustix::fs::access(&path, Access::READ_OK | Access::WRITE_OK).is_err() {
            let fix =
                format!("Make it yours again: `sudo chown -R \"$USER\" {0} && chmod -R u+rwX {0}`.", shell_word(root));
            return fault(format!("You cannot read and write {}.", path.display()), &fix);
        }
    }
    let is_open = |path: &Path| path.metadata().is_ok_and(|file| file.mode() & 0o077 != 0);
    if is_open(root) {
        let fix = format!("Close it with `chmod 700 {}`.", shell_word(root));
        return fault(format!("Other users can look into {}.", root.display()), &fix);
    }
    let has_token = |path: &Path| {
        let table =
            files::read_text(path, files::SMALL).and_then(|text| crate::config::parse_table(&text)).unwrap_or_default();
        table.get("telegram").is_some_and(|telegram| telegram.get("bot_token").is_some())
    };
    for path in [home.database(), home.config_file()].iter().filter(|path| is_open(path)) {
        if *path == home.database() || has_token(path) {
            let detail = format!("{} is not private to you.", path.display());
            let error = Error::failed(detail).hint(format!("Close it with `chmod 600 {}`.", shell_word(path)));
            return if path.is_symlink() { Err(error) } else { Ok(Found::Note(error)) };
        }
    }
    Ok(Found::Ok(format!("{} is yours alone.", root.display())))
}

/// A path as it can be pasted into a shell.
fn shell_word(path: &Path) -> String {
    let path = text::one_line(&path.to_string_lossy(), usize::MAX).into_owned();
    if path.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        path
    } else {
        format!("'{}'", path.replace('\'', r"'\''"))
    }
}
