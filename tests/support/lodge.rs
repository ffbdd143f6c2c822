//! The real `lodge` binary in a scratch home.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::{fmt, fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::daemon::Daemon;
use super::telegram::server::Port;
use super::telegram::{FakeTelegram, OWNER, TOKEN};
use super::wait::DEADLINE;

/// One person's Lodge. Nothing of the developer's own environment reaches it but `PATH`.
///
/// Commands run in a scratch folder that holds `lodge/` (`LODGE_HOME`, made on first use) and `user/` (`HOME`).
pub struct TestLodge {
    root: PathBuf,
    env: Mutex<BTreeMap<OsString, OsString>>,
    now: Mutex<Option<String>>,
    /// A port of its own that refuses connections, so that no test finds the developer's Ollama.
    no_ollama: Port,
    _scratch: TempDir,
}

impl TestLodge {
    /// A first use, in Berlin, on the real clock.
    pub fn new() -> Self {
        let scratch = tempfile::Builder::new().prefix("lodge-test-").tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        fs::create_dir(root.join("user")).unwrap();
        let lodge =
            Self { root, env: Mutex::default(), now: Mutex::default(), no_ollama: Port::reserve(), _scratch: scratch };
        lodge
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", lodge.path("user"))
            .env("LODGE_HOME", lodge.home())
            .env("TZ", "Europe/Berlin")
            .env("OLLAMA_HOST", lodge.no_ollama.address().to_string())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_AUTHOR_NAME", "Test Owner")
            .env("GIT_AUTHOR_EMAIL", "owner@example.org")
            .env("GIT_COMMITTER_NAME", "Test Owner")
            .env("GIT_COMMITTER_EMAIL", "owner@example.org");
        lodge
    }

    /// Passes this RFC 3339 instant as `--now` to every later one-shot command. A daemon keeps the real clock.
    pub fn at(&self, now: &str) -> &Self {
        *self.now.lock().unwrap() = Some(now.to_owned());
        self
    }

    pub fn env(&self, name: &str, value: impl AsRef<OsStr>) -> &Self {
        self.env.lock().unwrap().insert(name.into(), value.as_ref().into());
        self
    }

    pub fn without_env(&self, name: &str) -> &Self {
        self.env.lock().unwrap().remove(OsStr::new(name));
        self
    }

    /// Gives Lodge the fake's address and token, with its owner as the only allowed user.
    pub fn with_telegram(&self, telegram: &FakeTelegram) -> &Self {
        self.env("TELEGRAM_API_URL", telegram.url())
            .env("TELEGRAM_BOT_TOKEN", TOKEN)
            .env("TELEGRAM_ALLOWED_USERS", OWNER.to_string())
    }

    /// Replaces `config.toml`.
    pub fn config(&self, toml: &str) -> &Self {
        self.write(self.home().join("config.toml"), toml);
        self
    }

    /// `LODGE_HOME`.
    pub fn home(&self) -> PathBuf {
        self.path("lodge")
    }

    /// A path in the scratch folder, where commands run.
    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file in the scratch folder, with its parents, and gives its full path.
    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        let path = self.path(relative);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Another program, such as git, in the same folder and environment.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(self.env.lock().unwrap().iter());
        command
    }

    /// A one-shot command not yet started, for tests that handle the process themselves.
    pub fn command(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_lodge"));
        if let Some(now) = &*self.now.lock().unwrap() {
            command.args(["--now", now]);
        }
        command.args(args);
        command
    }

    #[track_caller]
    pub fn run(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Output {
        self.run_with_input(args, "")
    }

    /// Runs to the end with `input` on stdin.
    #[track_caller]
    pub fn run_with_input(&self, args: impl IntoIterator<Item: AsRef<OsStr>>, input: impl AsRef<[u8]>) -> Output {
        let mut command = self.command(args);
        let line = format!("lodge {:?}", command.get_args().collect::<Vec<_>>());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        // A command may exit without reading its input, so a broken pipe is no failure.
        thread::spawn(move || stdin.write_all(&input));
        let (sender, finished) = mpsc::channel();
        thread::spawn(move || sender.send(child.wait_with_output().unwrap()));
        let Ok(output) = finished.recv_timeout(DEADLINE) else {
            kill_process(pid, Signal::KILL).ok();
            panic!("{line} or a child of it still held its output open after {DEADLINE:?}");
        };
        Output {
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
            code: output.status.code(),
            line,
            root: self.root.display().to_string(),
        }
    }

    /// Stdout of a command that must succeed, with paths as in a snapshot.
    #[track_caller]
    pub fn ok(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
        self.run(args).ok()
    }

    /// Stderr of a command that must exit 1, with paths as in a snapshot.
    #[track_caller]
    pub fn fails(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> String {
        self.run(args).fails()
    }

    /// Adds `--json` to a command that must succeed. Paths in the value are the real ones.
    #[track_caller]
    pub fn json(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Value {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        self.run(std::iter::once("--json".into()).chain(args)).json()
    }

    /// Starts `lodge serve` and waits until it is up.
    #[track_caller]
    pub fn serve(&self) -> Daemon {
        // On the real clock, a test that ran at 07:30 would get a brief that it did not expect.
        for job in ["lodge/jobs/morning-brief.toml", "lodge/jobs/weekly-review.toml"] {
            if !self.path(job).exists() {
                self.write(job, "paused = true");
            }
        }
        let mut daemon = self.spawn(["serve"]);
        daemon.wait_until_up();
        daemon
    }

    /// Starts a long-running command on the real clock, without waiting for it.
    pub fn spawn(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Daemon {
        Daemon::spawn(self.program(env!("CARGO_BIN_EXE_lodge")).args(args))
    }
}

/// A finished command. It displays as a snapshot: stdout, stderr, then `[exit N]`, with the scratch folder as `$TMP`.
pub struct Output {
    pub stdout: String,
    pub stderr: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    line: String,
    root: String,
}

impl Output {
    #[track_caller]
    pub fn ok(&self) -> String {
        self.expect_exit(0);
        self.portable(&self.stdout)
    }

    #[track_caller]
    pub fn fails(&self) -> String {
        self.expect_exit(1);
        self.portable(&self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        self.expect_exit(0);
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("{} did not print one JSON value ({error}):\n{self}", self.line),
        }
    }

    #[track_caller]
    fn expect_exit(&self, code: i32) {
        assert!(self.code == Some(code), "{} should exit {code}:\n{self}", self.line);
    }

    fn portable(&self, text: &str) -> String {
        text.replace(&self.root, "$TMP")
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for text in [&self.stdout, &self.stderr].into_iter().filter(|text| !text.is_empty()) {
            writeln!(f, "{}", self.portable(text.strip_suffix('\n').unwrap_or(text)))?;
        }
        match self.code {
            Some(code) => write!(f, "[exit {code}]"),
            None => write!(f, "[killed]"),
        }
    }
}
