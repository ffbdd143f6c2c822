//! The only code that starts a child process.
#![expect(clippy::disallowed_types, reason = "This is the one module that starts a child.")]

pub mod child;
pub mod git;
pub mod pdf;
pub mod pipes;
pub mod sandbox;
pub mod shell;
mod watch;
pub mod worker;

use std::ffi::OsStr;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal};

pub use watch::{End, Ended, Seen, Transcript};

use crate::error::{Error, OnPath, Result};

/// Lodge's own secrets, which no child needs.
const SECRETS: [&str; 2] = ["TELEGRAM_BOT_TOKEN", "LODGE_PASSPHRASE"];

/// Runs a trusted program outside the sandbox and gives what it printed, whatever its exit status.
pub fn capture(program: &str, args: &[impl AsRef<OsStr>], input: &[u8], limit: Duration) -> Result<Output> {
    output_of(without_secrets(program).args(args), input, limit)
}

/// Where `PATH` finds a program.
pub fn find_program(name: &str) -> Option<PathBuf> {
    search_path().into_iter().map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// The folders of `PATH`. A relative one would mean another folder for each child, so it is left out.
fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn without_secrets(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for secret in SECRETS {
        command.env_remove(secret);
    }
    command
}

fn output_of(command: &mut Command, input: &[u8], limit: Duration) -> Result<Output> {
    let child = start(command.stdout(Stdio::piped()).stderr(Stdio::piped()), input)?;
    let group = Pid::from_child(&child);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    match receiver.recv_timeout(limit) {
        Ok(output) => Ok(output?),
        Err(_) => {
            end_group(group);
            let program = command.get_program().display();
            Err(Error::failed(format!("{program} took more than {} s, so it was ended.", limit.as_secs())))
        }
    }
}

/// Starts a child in a process group of its own, with `input` and then the end of file on its standard input.
fn start(command: &mut Command, input: &[u8]) -> Result<Child> {
    command.process_group(0).stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
    let mut child = command.spawn().on_path("start", Path::new(command.get_program()))?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        // A child may print before it reads, or never read.
        std::thread::spawn(move || stdin.write_all(&input));
    }
    Ok(child)
}

fn end_group(group: Pid) {
    // It fails only where nothing is left to end.
    let _ = rustix::process::kill_process_group(group, Signal::KILL);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capture_feeds_a_program_and_ends_one_that_overstays() {
        let input = vec![b'x'; 1 << 20];
        let output = capture("sh", &["-c", "cat; echo no >&2; exit 3"], &input, Duration::from_secs(60)).unwrap();
        assert_eq!((output.stdout, output.stderr, output.status.code()), (input, b"no\n".to_vec(), Some(3)));
        let error = capture("sleep", &["60"], b"", Duration::ZERO).unwrap_err();
        assert_eq!(error.message, "sleep took more than 0 s, so it was ended.");
    }
}
