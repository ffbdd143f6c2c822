//! Running a run's agent and checks: through the gate, in the sandbox, into the log.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Network, Reason, Run, Steps, events, sealed_folders};
use crate::config::{Config, expand_tilde};
use crate::egress;
use crate::error::{Error, Result};
use crate::model::text::one_line;
use crate::process::git::Worktree;
use crate::process::sandbox::Sandbox;
use crate::process::{End, Transcript};

/// How much of a failure's output goes back to the agent.
const FEEDBACK_BYTES: usize = 12 << 10;
/// How often the log catches up with a program that is printing.
const LOG_EVERY: Duration = Duration::from_secs(1);
/// A shorter value is no secret, and blotting it out would garble the output.
const SHORTEST_SECRET: usize = 8;

/// What a program printed, or why it failed.
type Verdict = Result<String, Reason>;

struct Child<'a> {
    /// The subject of a sentence about it.
    name: String,
    /// Opens its part of the log.
    heading: String,
    argv: &'a [String],
    input: &'a str,
    seconds: u32,
    network: Network,
    readable: Vec<PathBuf>,
    writable: &'a [PathBuf],
    inherits: &'a [String],
    variables: BTreeMap<String, OsString>,
}

impl Steps<'_> {
    pub(super) fn run_agent(&self, run: &Run, worktree: &Worktree<'_>) -> Result<Verdict> {
        let (plan, agent) = (&run.plan, &run.plan.agent);
        let child = Child {
            name: "The agent".into(),
            heading: format!("Attempt {} of {}: {}", run.state.attempts + 1, plan.workflow.attempts, agent.name),
            argv: &agent.command,
            input: &super::prompt::for_attempt(run),
            seconds: plan.agent_seconds,
            network: agent.network,
            readable: agent.readable.clone(),
            writable: &agent.login,
            inherits: &agent.pass_env,
            variables: agent.env.iter().map(|(name, value)| (name.clone(), value.into())).collect(),
        };
        self.run_child(run, worktree, child)
    }

    pub(super) fn run_check(&self, run: &Run, worktree: &Worktree<'_>, check: &str) -> Result<Verdict> {
        let child = Child {
            name: format!("The check `{}`", one_line(check, 80)),
            heading: format!("Check: {check}"),
            argv: &["/bin/sh".into(), "-c".into(), check.into()],
            input: "",
            seconds: run.plan.check_seconds,
            network: run.plan.check_network,
            readable: script_of(check).into_iter().collect(),
            writable: &[],
            inherits: &run.plan.project.pass_env,
            variables: BTreeMap::from([("CI".into(), "true".into())]),
        };
        self.run_child(run, worktree, child)
    }

    fn run_child(&self, run: &Run, worktree: &Worktree<'_>, child: Child<'_>) -> Result<Verdict> {
        // An axis may have been closed since the last child started.
        let (config, purpose) = (Config::load(self.home)?, format!("run {}", run.id));
        let passage = child.network.passage(run.plan.task.sensitivity, &purpose, child.input.len());
        let admit = |passage| egress::admit(self.store, &config, passage, run.now());
        let inherited: BTreeMap<String, OsString> =
            child.inherits.iter().filter_map(|name| Some((name.clone(), std::env::var_os(name)?))).collect();
        let mut sealed = sealed_folders(self.home, &config, &run.plan.project);
        sealed.extend(worktree.origin());
        let sandbox = Sandbox {
            place: worktree.into(),
            read_only: false,
            sealed,
            readable: [child.readable, run.plan.project.readable.clone()].concat(),
            writable: child.writable.to_vec(),
            variables: child.variables.into_iter().chain(inherited.clone()).collect(),
            network: passage.map(admit).transpose()?,
        };

        let event = self.log(run, &child.heading)?;
        let keep = |output: &str| self.store.write(|tx| events::set_output(tx, event, output));
        let (mut logged, mut logged_at) = (0, Instant::now());
        let limit = Duration::from_secs(child.seconds.into());
        let ended = sandbox.run(child.argv, child.input.as_bytes(), limit, &mut |output| {
            if output.total() > logged && logged_at.elapsed() > LOG_EVERY {
                (logged, logged_at) = (output.total(), Instant::now());
                // All of it is written again at the end.
                let _ = keep(&without_values(output.text(), &inherited));
            }
            run.is_current(self.store).unwrap_or(true)
        })?;
        let output = without_values(ended.output.text(), &inherited);
        keep(&output)?;

        let output = Transcript::clip(output.trim_end(), FEEDBACK_BYTES);
        let how = match ended.end {
            End::Success => return Ok(Ok(output)),
            End::Stopped => return Err(Error::refused("The run was stopped.")),
            End::Failure(Some(code)) => format!("failed with exit status {code}"),
            End::Failure(None) => "was killed".into(),
            End::TimedOut => format!("took more than {} s, so it was ended", child.seconds),
        };
        Ok(Err(Reason::new(format!("{} {how}.", child.name)).with(output)))
    }
}

/// The script outside the worktree that a check starts, by itself or through an interpreter.
fn script_of(check: &str) -> Option<PathBuf> {
    let is_interpreter = |word: &&Path| {
        let name = word.file_name().unwrap_or_default().to_string_lossy();
        ["sh", "bash", "python", "node", "perl", "ruby"].contains(&name.trim_end_matches(|c: char| !c.is_alphabetic()))
    };
    let mut words = check.split_whitespace().map(|word| Path::new(word.trim_matches(['"', '\''])));
    let script = expand_tilde(words.find(|word| !is_interpreter(word))?);
    (script.is_absolute() && script.is_file()).then_some(script)
}

/// Keeps the keys that a program inherited out of the log and of the next prompt.
fn without_values(output: String, variables: &BTreeMap<String, OsString>) -> String {
    let secrets = variables.iter().filter(|(_, value)| value.len() >= SHORTEST_SECRET);
    secrets.fold(output, |output, (name, value)| output.replace(&*value.to_string_lossy(), &format!("[{name}]")))
}
