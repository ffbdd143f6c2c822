//! A long-running `lodge` process that ends with its test.

use std::fs;
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::wait::wait_for;

/// Killed when dropped. A failing test prints its log.
#[must_use = "dropping a daemon kills it"]
pub struct Daemon {
    child: Child,
    log: NamedTempFile,
}

impl Daemon {
    pub fn spawn(command: &mut Command) -> Self {
        let log = tempfile::Builder::new().append(true).tempfile().unwrap();
        let sink = || log.as_file().try_clone().unwrap();
        Self { child: command.stdin(Stdio::null()).stdout(sink()).stderr(sink()).spawn().unwrap(), log }
    }

    /// Waits for the first line of the log, which the daemon prints once it is up.
    #[track_caller]
    pub(super) fn wait_until_up(&mut self) {
        self.wait_for_log("\n");
        assert!(self.is_running() && !self.log().starts_with("Error:"), "the daemon did not start");
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Stdout and stderr so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log.path()).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_for_log(&mut self, text: &str) {
        wait_for(&format!("{text:?} in the daemon's log"), || {
            let running = self.is_running();
            let found = self.log().contains(text);
            assert!(found || running, "the daemon exited without logging {text:?}");
            found.then_some(())
        });
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Waits for it to exit by itself.
    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("the daemon to exit", || self.child.try_wait().unwrap())
    }

    /// Sends a signal to a daemon that must still be running, and waits for it to exit.
    #[track_caller]
    pub fn stop_with(&mut self, signal: Signal) -> ExitStatus {
        assert!(self.is_running(), "the daemon had already exited");
        kill_process(Pid::from_child(&self.child), signal).unwrap();
        self.wait()
    }

    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.stop_with(Signal::TERM)
    }

    #[track_caller]
    pub fn kill9(&mut self) -> ExitStatus {
        self.stop_with(Signal::KILL)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if std::thread::panicking() {
            eprintln!("Log of daemon {}:\n{}", self.id(), self.log());
        }
    }
}
