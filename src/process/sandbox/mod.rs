//! Running a program that nobody vouches for, so that it can change its worktree and nothing else.

mod bubblewrap;
pub mod dependencies;
mod layout;
mod reach;
mod seatbelt;
mod toolchains;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use layout::Layout;
pub(super) use layout::metadata_inside;
pub use layout::{Place, is_secret};
use reach::Reach;

use super::{Ended, Seen};
use crate::egress::Permit;
use crate::error::{Error, OnPath, Result};
use crate::files;

/// Only bubblewrap can show a folder under another name.
const SEATBELT: bool = cfg!(target_os = "macos");

type Environment = BTreeMap<OsString, OsString>;

/// What a program in the sandbox is given, besides the system's folders and the user's toolchains.
pub struct Sandbox<'a> {
    pub place: Place<'a>,
    pub read_only: bool,
    /// Folders that stay out of reach, whatever else is readable.
    pub sealed: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    /// An agent's login, which it has to refresh.
    pub writable: Vec<PathBuf>,
    pub variables: BTreeMap<String, OsString>,
    pub network: Option<Permit>,
}

impl Sandbox<'_> {
    /// Runs a program with `input` on its standard input. Whatever it started ends with it, or with this process.
    ///
    /// The files that `argv` names become readable, so words that a model chose do not belong in it.
    /// With `apart`, the watcher also gets the standard output by itself.
    pub fn watch(
        &self,
        argv: &[String],
        input: &[u8],
        limit: Duration,
        apart: bool,
        go_on: &mut dyn FnMut(Seen<'_>) -> bool,
    ) -> Result<Ended> {
        let layout = Layout::new(&self.place, self.read_only)?;
        let home = layout.home();
        let mut toolchains = toolchains::find(&home.real, self.network.is_some())?;
        toolchains.readable.extend(self.readable.iter().cloned());
        toolchains.readable.extend(toolchains::files_of(argv));
        self.link_logins(&home.real)?;
        let reach = Reach::new(&toolchains.readable, &self.writable, &self.sealed);
        let mut command = if SEATBELT {
            seatbelt::command(self, &reach, &layout)
        } else {
            bubblewrap::command(self, &reach, &layout)?
        };
        let mut environment = toolchains.environment;
        if let Some(installed) = layout.installed() {
            dependencies::link(installed, home, self.network.is_some(), &mut environment)?;
        }
        environment.insert("HOME".into(), home.inside.clone().into());
        environment.insert("TMPDIR".into(), home.inside.join("tmp").into());
        environment.extend(self.variables.iter().map(|(name, value)| (name.into(), value.clone())));
        // Values stay off the command line, which every user of the machine can read.
        command.args(argv).env_clear().envs(environment);
        super::watch::watch(command, input, limit, apart, go_on)
    }

    /// Puts each login where its agent looks for it: at the same place under `HOME`.
    fn link_logins(&self, scratch: &Path) -> Result<()> {
        let Some(home) = std::env::home_dir() else { return Ok(()) };
        for login in &self.writable {
            let Ok(link) = login.strip_prefix(&home).map(|rest| scratch.join(rest)) else { continue };
            if link.symlink_metadata().is_err() {
                link.parent().map_or(Ok(()), files::private_folder)?;
                std::os::unix::fs::symlink(login, &link).on_path("create", &link)?;
            }
        }
        Ok(())
    }
}

/// The sandbox's program, or how to get it. It starts nothing.
pub fn locate() -> Result<PathBuf> {
    if SEATBELT {
        return Ok(seatbelt::PROGRAM.into());
    }
    super::find_program("bwrap").ok_or_else(|| {
        Error::refused("Runs need a sandbox, and bubblewrap (bwrap) is not installed.")
            .hint("Install it, as with `sudo apt install bubblewrap`.")
    })
}

/// Whether the sandbox works on this machine, and if not, how to get one that does.
pub fn probe() -> Result<()> {
    let mut command = Command::new(locate()?);
    if SEATBELT {
        command.args(["-p", "(version 1) (allow default)"]);
    } else {
        command.args(bubblewrap::ISOLATION).args(["--ro-bind", "/", "/"]).args(bubblewrap::KERNEL_FOLDERS);
    }
    let output = super::output_of(command.args(["/bin/sh", "-c", ":"]), b"", Duration::from_secs(30))?;
    if output.status.success() {
        return Ok(());
    }
    let cause = String::from_utf8_lossy(&output.stderr);
    let hint = if SEATBELT {
        "Start Lodge outside any other sandbox."
    } else {
        "Let bubblewrap make user namespaces: on Ubuntu through an AppArmor profile for bwrap, and in a container \
        through its security options."
    };
    Err(Error::refused(format!("Runs need a sandbox, and it does not start here ({}).", cause.trim())).hint(hint))
}

/// Whether a path lies in one of the folders that no sandbox shows.
pub fn is_sealed(path: &Path, sealed: &[PathBuf]) -> bool {
    path.exists() && !Reach::new(&[path.to_owned()], &[], sealed).shows(path)
}
