//! Running a command that the owner wrote or approved, outside the sandbox.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, getsid};

use super::{End, Transcript, watch};
use crate::error::Result;

const KEPT_BYTES: usize = 8 << 10;
/// A variable with one of these in its name holds a secret.
const SECRET_NAMES: [&str; 5] = ["TOKEN", "SECRET", "PASS", "KEY", "CREDENTIAL"];
/// Blotting out a shorter value would garble the output.
const SHORTEST_SECRET: usize = 8;

/// Variables to set, or without a value, to take away.
pub type Overrides = BTreeMap<String, Option<String>>;

fn is_named_like_secret(variable: &str) -> bool {
    SECRET_NAMES.iter().any(|part| variable.to_uppercase().contains(part))
}

/// Gives how it ended, and the start and end of what it printed, without the environment's secrets.
///
/// The file `trace` lets [`survivor`] find the command if this process, the leader of its session, is killed.
pub fn run(
    script: &str,
    folder: &Path,
    overrides: &Overrides,
    limit: Duration,
    trace: Option<&Path>,
) -> Result<(End, String)> {
    let mut command = super::without_secrets("sh");
    if let Some(trace) = trace {
        command.args(["-c", r#"echo $$ $PPID >"$0"; exec sh "$@""#]).arg(std::path::absolute(trace)?);
    }
    // A script of several lines stops at the first that fails.
    command.args([if script.contains('\n') { "-ec" } else { "-c" }, script]).current_dir(folder);
    let variables = overrides.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
    overrides.keys().fold(&mut command, |command, name| command.env_remove(name)).envs(variables.clone());
    let ended = watch::watch(command, &[], limit, false, &mut |_| true)?;
    trace.iter().for_each(|trace| drop(std::fs::remove_file(trace)));
    let mut output = ended.output.text();
    for (name, value) in std::env::vars_os().chain(variables.map(|(name, value)| (name.into(), value.into()))) {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if value.len() >= SHORTEST_SECRET && is_named_like_secret(&name) {
            output = output.replace(&*value, &format!("[{name}]"));
        }
    }
    Ok((ended.end, Transcript::clip(output.trim_end(), KEPT_BYTES)))
}

/// The process of a traced command, if it has outlived the one that started it.
pub fn survivor(trace: &Path) -> Option<i32> {
    let written = std::fs::read_to_string(trace).ok()?;
    let (own, parent) = written.trim().split_once(' ')?;
    let pid = |text: &str| text.parse().ok().filter(|number: &i32| *number > 0).and_then(Pid::from_raw);
    // Its session tells it from a later process with the same number.
    let is_there = getsid(Some(pid(own)?)).ok()? == pid(parent)?;
    let is_zombie = std::fs::read_to_string(format!("/proc/{own}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    own.parse().ok().filter(|_| is_there && !is_zombie)
}
