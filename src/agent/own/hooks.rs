//! The owner's commands around tool calls.

use serde_json::{Value, json};

use crate::agent::role::lists;
use crate::agent::session::Session;
use crate::agent::{Program, Ran, Workspace};
use crate::config::{Hook, HookTime};
use crate::error::Result;
use crate::process::Transcript;

const SECONDS: u32 = 120;
const OUTPUT_BYTES: usize = 4 << 10;

/// Runs the settings' hooks and then the project's, up to the first that fails. The error is for the model.
pub fn run(
    session: &mut Session<'_, '_>,
    when: HookTime,
    tool: &str,
    arguments: &Value,
    output: Option<&str>,
) -> Result<(), String> {
    let (agents, role) = (session.agents, session.assignment.role);
    let all = agents.config.agent.hooks.iter().chain(&role.hooks);
    for hook in all.filter(|hook| hook.when == when && (hook.tools.is_empty() || lists(&hook.tools, tool))) {
        let call = json!({"when": when, "role": role.name, "tool": tool, "arguments": arguments, "output": output});
        let complaint = match run_one(session, hook, &call) {
            Ok(ran) => {
                ran.how(SECONDS).map(|how| format!("{how}: {}", Transcript::clip(ran.output.trim(), OUTPUT_BYTES)))
            }
            Err(error) => Some(format!("could not run: {error}")),
        };
        if let Some(complaint) = complaint {
            let effect = if when == HookTime::Before { "The call was not made. " } else { "" };
            return Err(format!("{effect}The owner's hook {when} it {complaint}"));
        }
    }
    Ok(())
}

fn run_one(session: &mut Session<'_, '_>, hook: &Hook, call: &Value) -> Result<Ran> {
    let (agents, assignment, input) = (session.agents, session.assignment, call.to_string());

    let variables =
        [("LODGE_TOOL", &call["tool"]), ("LODGE_ROLE", &call["role"]), ("LODGE_PATH", &call["arguments"]["path"])];
    Workspace::or_empty(assignment.workspace, |workspace| {
        let program = Program {
            input: &input,
            variables: variables.map(|(name, value)| (name.into(), value.as_str().unwrap_or_default().into())).into(),
            read_only: !workspace.is_writable(assignment.role.permission),
            ..Program::shell(&hook.command, SECONDS, "hook")
        };
        agents.watch_program(workspace, &program, false, &mut |_| session.go_on().is_ok())
    })
}
