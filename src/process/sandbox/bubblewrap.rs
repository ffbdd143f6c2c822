//! The sandbox on Linux: an empty file system into which the allowed paths are mounted.

use std::process::Command;

use super::Sandbox;
use super::layout::{Layout, Mount};
use super::reach::{Access, Reach};
use crate::error::Result;

/// With processes of its own, ending the first ends them all. Root would keep its capabilities unless they are dropped.
pub const ISOLATION: [&str; 5] = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"];
pub const KERNEL_FOLDERS: [&str; 4] = ["--proc", "/proc", "--dev", "/dev"];

/// The command up to the program's own arguments.
pub fn command(sandbox: &Sandbox<'_>, reach: &Reach, layout: &Layout) -> Result<Command> {
    let mut command = Command::new(super::locate()?);
    command.args(ISOLATION).args(sandbox.network.as_ref().map(|_| "--share-net"));
    command.args(["--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]);
    for (path, access) in &reach.rules {
        match access {
            Access::Hidden if path.is_dir() => command.arg("--tmpfs").arg(path),
            Access::Hidden => command.args(["--ro-bind", "/dev/null"]).arg(path),
            Access::Read => command.arg("--ro-bind").args([path, path]),
            Access::Write => command.arg("--bind").args([path, path]),
        };
    }
    for (link, target) in &reach.links {
        command.arg("--symlink").args([target, link]);
    }
    command.args(KERNEL_FOLDERS);
    for Mount { real, inside, access } in &layout.mounts {
        match access {
            Access::Hidden if real.is_dir() => command.arg("--tmpfs").arg(inside),
            Access::Hidden => command.arg("--ro-bind").args([&layout.empty_file(), inside]),
            Access::Read => command.arg("--ro-bind").args([real, inside]),
            Access::Write => command.arg("--bind").args([real, inside]),
        };
    }
    command.args(["--remount-ro", "/", "--chdir"]).arg(sandbox.place.directory()).arg("--");
    Ok(command)
}
