//! The sandbox on macOS: a profile that denies whatever it does not name.

use std::path::PathBuf;
use std::process::Command;

use super::Sandbox;
use super::layout::Layout;
use super::reach::{Access, Reach};

pub const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (subpath "/private/var/db/dyld"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"#;

const NETWORK: &str = r#"(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))
"#;

/// Nothing on macOS ends a child with its parent, so a watcher in the child's process group does.
const END_WITH_PARENT: &str =
    r#"(while kill -0 "$PPID"; do /bin/sleep 1; done; kill -9 0) >/dev/null 2>&1 & exec "$@""#;

/// The command up to the program's own arguments.
pub fn command(sandbox: &Sandbox<'_>, reach: &Reach, layout: &Layout) -> Command {
    let own = layout.mounts.iter().map(|mount| (mount.real.clone(), mount.access));
    let real = |(path, access): (PathBuf, Access)| (path.canonicalize().unwrap_or(path), access);
    let mut command = Command::new("/bin/sh");
    command.args(["-c", END_WITH_PARENT, "sh", PROGRAM]).current_dir(sandbox.place.directory());
    let mut profile = format!("{BASE}{}", if sandbox.network.is_some() { NETWORK } else { "" });
    // The last rule that matches decides. Paths are parameters, so that none is read as part of the profile.
    for (number, (path, access)) in reach.rules.clone().into_iter().chain(own.map(real)).enumerate() {
        let (read, write) = match access {
            Access::Hidden => ("deny", "deny"),
            Access::Read => ("allow", "deny"),
            Access::Write => ("allow", "allow"),
        };
        let filter = format!("(subpath (param \"P{number}\"))");
        profile += &format!("({read} file-read-data file-read-xattr file-map-executable {filter})\n");
        profile += &format!("({write} file-write* {filter})\n");
        command.arg(format!("-DP{number}={}", path.display()));
    }
    command.args(["-p", &profile, "--"]);
    command
}
