//! Running a command that the owner wrote or approved, outside the sandbox.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::{End, Transcript, watch};
use crate::error::Result;

const KEPT_BYTES: usize = 8 << 10;
/// A variable with one of these in its name holds a secret.
const SECRET_NAMES: [&str; 5] = ["TOKEN", "SECRET", "PASSWORD", "KEY", "CREDENTIAL"];
/// Blotting out a shorter value would garble the output.
const SHORTEST_SECRET: usize = 8;

/// Gives how it ended, and the start and end of what it printed, without the environment's secrets.
pub fn run(
    script: &str,
    folder: &Path,
    variables: &BTreeMap<String, String>,
    limit: Duration,
) -> Result<(End, String)> {
    let mut command = super::without_secrets("sh");
    // A script of several lines stops at the first that fails.
    command.args([if script.contains('\n') { "-ec" } else { "-c" }, script]).current_dir(folder).envs(variables);
    let ended = watch::watch(command, &[], limit, false, &mut |_| true)?;
    let mut output = ended.output.text();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if value.len() >= SHORTEST_SECRET && SECRET_NAMES.iter().any(|part| name.to_uppercase().contains(part)) {
            output = output.replace(&*value, &format!("[{name}]"));
        }
    }
    Ok((ended.end, Transcript::clip(output.trim_end(), KEPT_BYTES)))
}
