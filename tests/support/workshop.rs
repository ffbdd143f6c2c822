//! A Lodge with one finding, one git project and a shell script for its agent.

use std::fs::{self, File};
use std::ops::Deref;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::TestLodge;

/// What the project's usual check wants.
pub const FIX: &str = "echo hello > greeting.txt";
pub const CHECK: &str = "grep -qx hello greeting.txt || { echo \"found $(cat greeting.txt)\"; exit 1; }";
/// Keeps a script, and a child in another session, alive until [`Workshop::release`].
pub const HOLD: &str = "exec 9>>$TRAY/alive; flock 9; setsid sleep 600 & \
    touch $TRAY/held; until [ -e $TRAY/released ]; do sleep 0.05; done";

/// The project is in `repo/`. The agent may write to `tray/`, which it knows as `$TRAY`, and its prompts collect there.
pub struct Workshop(TestLodge);

impl Workshop {
    pub fn new(agent: &str) -> Self {
        let shop = Self(TestLodge::new());
        fs::create_dir(shop.path("tray")).unwrap();
        shop.write("repo/greeting.txt", "helo\n");
        shop.git(&["init", "-q", "-b", "main"]);
        shop.commit("notes.txt", "one\n");
        shop.agent(agent).model("local = true").checks(&[CHECK]);
        shop.ok(["task", "add", "fix the greeting"]);
        shop
    }

    pub fn agent(&self, script: &str) -> &Self {
        self.write("agent.sh", format!("prompt=$(cat); printf '%s\\0' \"$prompt\" >> $TRAY/prompts\n{script}\n"));
        self
    }

    /// Writes the settings, with these lines at the end of the model's table.
    pub fn model(&self, lines: &str) -> &Self {
        let (script, tray) = (self.path("agent.sh"), self.path("tray"));
        self.config(&format!(
            "[roles]\ngenerator = 'script'\n[models.script]\nprovider = 'command'\ncommand = ['sh', {script:?}]\n\
            login = [{tray:?}]\nenv.TRAY = {tray:?}\n{lines}\n"
        ));
        self
    }

    pub fn checks(&self, checks: &[&str]) -> &Self {
        let checks = checks.iter().flat_map(|check| ["--check", check]);
        self.ok(["project", "add", "repo", "--name", "app", "--branch", "main"].into_iter().chain(checks));
        self
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        let output = self.program("git").current_dir(self.path("repo")).args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub fn commit(&self, file: &str, content: &str) {
        self.write(format!("repo/{file}"), content);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", file]);
    }

    /// Runs finding 1 until it comes to rest, as run 1. A pass raises approval 2.
    #[track_caller]
    pub fn run_to_rest(&self) -> Value {
        self.ok(["do", "1", "--yes"]);
        self.rest()
    }

    /// Waits for run 1, however it ends.
    #[track_caller]
    pub fn rest(&self) -> Value {
        serde_json::from_str(&self.run(["runs", "wait", "1", "--json"]).stdout).unwrap()
    }

    #[track_caller]
    pub fn pass(&self) -> Value {
        let run = self.run_to_rest();
        assert_eq!(run["status"], "passed", "{}", self.ok(["runs", "log", "1"]));
        run
    }

    pub fn finding_status(&self) -> Value {
        self.json(["task", "show", "1"])["status"].clone()
    }

    /// The number and kind of each pending approval.
    pub fn pending(&self) -> Vec<String> {
        let describe = |approval: &Value| format!("{} {}", approval["id"], approval["kind"].as_str().unwrap());
        self.json(["list-approvals"]).as_array().unwrap().iter().map(describe).collect()
    }

    pub fn run_count(&self) -> usize {
        self.json(["runs", "list"]).as_array().unwrap().len()
    }

    pub fn prompts(&self) -> Vec<String> {
        self.read("tray/prompts").split_terminator('\0').map(Into::into).collect()
    }

    /// Waits until a script has reached [`HOLD`].
    pub fn wait_until_held(&self) {
        super::wait_for("the agent to hold", || fs::remove_file(self.path("tray/held")).ok());
    }

    pub fn release(&self) {
        self.write("tray/released", "");
    }

    /// Waits until no process that went through [`HOLD`] is left.
    pub fn wait_until_agent_is_gone(&self) {
        super::wait_for("the agent's processes to end", || {
            File::open(self.path("tray/alive")).unwrap().try_lock().ok()
        });
    }

    /// Kills the worker of run 1.
    pub fn kill_worker(&self) {
        self.kill_holder_of("run-1");
    }

    /// Kills the worker of this Lodge that has the lock of this name open.
    pub fn kill_holder_of(&self, lock: &str) {
        let killed = super::wait_for("one worker", || self.kill_any_holder_of(lock));
        let is_free = || File::open(self.home().join("locks").join(lock)).unwrap().try_lock().is_ok();
        // A worker that was waiting for the lock takes it at once.
        let has_passed_on = || self.holder_of(lock).is_some_and(|worker| worker != killed);
        super::wait_for("the lock to be given up", || (is_free() || has_passed_on()).then_some(()));
    }

    pub fn kill_any_holder_of(&self, lock: &str) -> Option<Pid> {
        self.holder_of(lock).filter(|worker| kill_process(*worker, Signal::KILL).is_ok())
    }

    /// The worker that has the lock open, if there is just one.
    fn holder_of(&self, lock: &str) -> Option<Pid> {
        let lock = self.home().join("locks").join(lock);
        let is_worker = |process: &std::path::PathBuf| {
            let line = fs::read_to_string(process.join("cmdline")).unwrap_or_default();
            let mut files = fs::read_dir(process.join("fd")).into_iter().flatten().flatten();
            line.split('\0').any(|word| word == "work" || word == "--work")
                && files.any(|file| file.path().read_link().is_ok_and(|path| path == lock))
        };
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        let [worker] = &processes.filter(is_worker).collect::<Vec<_>>()[..] else { return None };
        Pid::from_raw(worker.file_name().unwrap().to_str().unwrap().parse().unwrap())
    }

    pub fn has_worktrees(&self) -> bool {
        fs::read_dir(self.home().join("worktrees")).is_ok_and(|mut folders| folders.next().is_some())
    }
}

impl Deref for Workshop {
    type Target = TestLodge;
    fn deref(&self) -> &TestLodge {
        &self.0
    }
}

impl Drop for Workshop {
    /// Workers are detached, so they would outlive the test.
    fn drop(&mut self) {
        let runs: Vec<Value> = serde_json::from_str(&self.run(["runs", "list", "--json"]).stdout).unwrap_or_default();
        for run in runs.iter().filter(|run| !run["activity"].is_null()) {
            self.run(["runs", "stop", &run["id"].to_string()]);
        }
    }
}
