//! Starting another Lodge.

use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use rustix::io::{FdFlags, fcntl_setfd};

use crate::config::Home;
use crate::error::{OnPath, Result};

/// Runs `lodge ARGS` on the same home to its end, for work whose memory a daemon should not keep.
pub fn run(home: &Home, args: &[&str], limit: Duration) -> Result<Output> {
    super::output_of(super::without_secrets(own_program()?).args(args).env("LODGE_HOME", home.root()), &[], limit)
}

/// Starts `lodge ARGS` on the same home, in a session of its own, holding none of this process's files or pipes.
pub fn detach(home: &Home, args: &[&str]) -> Result<()> {
    let program = own_program()?;
    let mut command = super::without_secrets(&program);
    command.args(args).env("LODGE_HOME", home.root()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let inherited = open_descriptors();
    let leave = move || {
        for descriptor in &inherited {
            // SAFETY: only a flag is set, and on a number that has been closed since, the call just fails.
            let _ = fcntl_setfd(unsafe { BorrowedFd::borrow_raw(*descriptor) }, FdFlags::CLOEXEC);
        }
        Ok(rustix::process::setsid().map(drop)?)
    };
    // SAFETY: between fork and exec, `leave` makes system calls and neither allocates nor locks.
    let mut child = unsafe { command.pre_exec(leave) }.spawn().on_path("start", &program)?;
    // A daemon would otherwise collect a zombie for each worker.
    std::thread::spawn(move || child.wait());
    Ok(())
}

pub(super) fn own_program() -> Result<PathBuf> {
    let path = std::env::current_exe()?;
    // This is how Linux names a program that an upgrade has replaced.
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or_else(|| path.clone(), PathBuf::from))
}

/// Those above the standard three, among them any that a shell passed down.
fn open_descriptors() -> Vec<RawFd> {
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|descriptor| *descriptor > 2).collect()
}
