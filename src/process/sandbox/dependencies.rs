//! Letting a sandboxed program find what its project's set-up left in `HOME`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::Environment;
use super::layout::Mount;
use crate::error::{OnPath, Result};
use crate::files;

/// The variables that send tools to a folder in `HOME`.
const FOLDERS: [(&str, &str); 3] = [("VIRTUAL_ENV", ".venv"), ("GOMODCACHE", "go/pkg/mod"), ("BUNDLE_PATH", ".gems")];
const PROGRAMS: [&str; 2] = [".venv/bin", ".local/bin"];
/// Programs write beside what is lent in these, so their entries are linked one by one.
const SHARED: [&str; 7] = ["", ".cache", ".cargo", ".config", ".local", ".local/share", ".local/state"];
/// A program with the network downloads for itself, which it cannot do into a read-only folder.
const DOWNLOADS: [&str; 2] = [".cargo", "go"];

/// Shell commands that have a set-up install where [`link`] looks.
pub fn prelude() -> String {
    let folders = FOLDERS.map(|(variable, folder)| format!("{variable}=\"$HOME/{folder}\""));
    format!("export {} PATH=\"{}$PATH\"", folders.join(" "), PROGRAMS.map(|folder| format!("$HOME/{folder}:")).concat())
}

/// Links what a set-up installed into a program's own home, and points the tools at it.
pub(super) fn link(installed: &Mount, home: &Mount, online: bool, environment: &mut Environment) -> Result<()> {
    let (lent, seen_at, scratch, home) = (&installed.real, &installed.inside, &home.real, &home.inside);
    let is_lent = |name: &Path| {
        !(online && DOWNLOADS.iter().any(|folder| name.starts_with(folder)))
            && lent.join(name).symlink_metadata().is_ok_and(|file| file.is_dir())
    };
    if is_lent(Path::new(".cargo/registry")) {
        // The user's own downloads, and the mirror that they are filed under, make way.
        crate::process::git::remove_folder(&scratch.join(".cargo"))?;
        environment.insert("CARGO_NET_OFFLINE".into(), "true".into());
    }
    let is_free = |folder: &Path| folder.ancestors().all(|part| is_lent(part) && !scratch.join(part).is_symlink());
    for folder in SHARED.map(Path::new).into_iter().filter(|folder| is_free(folder)) {
        files::private_folder(&scratch.join(folder))?;
        for name in files::names_in(&lent.join(folder))?.iter().map(|name| folder.join(name)) {
            let link = scratch.join(&name);
            if is_lent(&name) && !SHARED.map(Path::new).contains(&&*name) && fs::symlink_metadata(&link).is_err() {
                symlink(seen_at.join(&name), &link).on_path("create", &link)?;
            }
        }
    }
    let lent_folders = FOLDERS.iter().filter(|(_, folder)| is_lent(Path::new(folder)));
    environment.extend(lent_folders.map(|(variable, folder)| (variable.into(), home.join(folder).into())));
    let path = environment.entry(OsString::from("PATH")).or_default();
    let own = PROGRAMS.iter().filter(|folder| is_lent(Path::new(folder))).map(|folder| home.join(folder));
    let folders: Vec<PathBuf> = own.chain(std::env::split_paths(path)).collect();
    *path = std::env::join_paths(folders).unwrap_or_default();
    Ok(())
}
