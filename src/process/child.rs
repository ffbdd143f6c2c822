//! Work that Lodge does in a short-lived copy of itself, because it may crash, hang or take much memory.

use std::ffi::OsStr;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::error::{Error, Result};

/// Runs `lodge child ARGS` and gives what it printed. `what` names the work in an error.
pub fn run(what: &str, args: &[&OsStr], input: &[u8], limit: Duration) -> Result<Vec<u8>> {
    let mut command = super::without_secrets(super::worker::own_program()?);
    let began = std::time::Instant::now();
    let output = super::output_of(command.arg("child").args(args), input, limit).map_err(|error| {
        let too_long = Error::failed(format!("{what} took more than {} s, so it was ended.", limit.as_secs()));
        if began.elapsed() >= limit { too_long } else { error }
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    let line = |label: &str| complaint.lines().find_map(|line| line.strip_prefix(label)).map(str::to_owned);
    Err(match line("Error: ") {
        Some(message) => Error { hint: line("Hint: "), ..Error::failed(message) },
        None => Error::failed(format!("{what} broke off.")).hint("The input may be damaged, or memory may be short."),
    })
}

/// Bounds this process, which then ends in time even if its parent has been killed.
pub(super) fn confine(bytes: u64, time: Duration) {
    for (resource, most) in [(Resource::Data, bytes), (Resource::Cpu, time.as_secs()), (Resource::Core, 0)] {
        // It fails where a lower limit is in force already.
        let _ = setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    }
}

/// Lets everything else on the machine go first.
pub fn give_way() {
    let _ = rustix::process::nice(10);
}
