//! The tools that run what a model chooses, in the sandbox, without the network or any secret.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Risk, Tool, ToolOutput, tool};
use crate::agent::{Agents, Program, Workspace};
use crate::error::{Error, Result};
use crate::process;

const USUAL_SECONDS: u32 = 300;
const LOOKING: [&str; 8] = ["status", "diff", "log", "show", "blame", "ls-files", "shortlog", "rev-parse"];

#[derive(Deserialize, JsonSchema)]
struct Shell {
    command: String,
    /// How long it may take; else 300.
    seconds: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct Git {
    /// The words after git, such as ["log", "-5", "--stat"].
    args: Vec<String>,
}

pub fn all<'a>(agents: &'a Agents, workspace: &'a Workspace<'a>, is_writable: bool) -> Result<[Box<dyn Tool + 'a>; 2]> {
    let shell = format!(
        "Runs a shell command in the project's folder, which is {}, and gives its output. There is no network. Each \
        call starts afresh, and whatever it started ends with it: start a server and probe it in one command.{}",
        if is_writable { "writable" } else { "read-only (/tmp is writable)" },
        if workspace.is_the_users() { " Files that may hold secrets, such as .env, look empty." } else { "" }
    );
    let git = format!("Looks at the history and at uncommitted changes, with git {}.", LOOKING.join(", "));
    Ok([
        tool("shell", &shell, Risk::Run, move |args: Shell, context| {
            let seconds = args.seconds.filter(|seconds| *seconds > 0).unwrap_or(USUAL_SECONDS);
            run(agents, workspace, &args.command, seconds, !is_writable, context)
        })?,
        tool("git", &git, Risk::Read, move |Git { args }: Git, context| {
            if !args.first().is_some_and(|first| LOOKING.contains(&first.as_str())) {
                return Err(Error::refused(format!("The first word has to be one of {}.", LOOKING.join(", "))));
            }
            if args.iter().any(|word| word.starts_with("--no-i") || word == "/dev/null") {
                return Err(Error::refused("This tool compares only what git tracks. Use read for other files."));
            }
            let words =
                shlex::try_join(args.iter().map(String::as_str)).map_err(|error| Error::invalid(error.to_string()))?;
            run(agents, workspace, &format!("git --no-pager {words}"), USUAL_SECONDS, true, context)
        })?,
    ])
}

fn run(
    agents: &Agents,
    workspace: &Workspace<'_>,
    command: &str,
    seconds: u32,
    read_only: bool,
    context: &mut Context<'_>,
) -> Result<ToolOutput> {
    // The sandbox shows the files that arguments name, so a model's words travel in a variable.
    let shell = if process::find_program("bash").is_some() { "bash" } else { "/bin/sh" };
    let argv = [shell, "-c", "eval \"$LODGE_COMMAND\""].map(String::from).into();
    let variables =
        [("LODGE_COMMAND", command), ("CI", "true")].map(|(name, value)| (name.into(), value.into())).into();
    let program = Program { variables, read_only, ..Program::new(argv, seconds, "command") };
    let ran = agents.watch_program(workspace, &program, false, &mut |_| (context.go_on)().is_ok())?;
    let text = match (ran.how(seconds), ran.output.trim_end()) {
        (None, "") => "It succeeded, and printed nothing.".into(),
        (None, output) => output.into(),
        (Some(how), output) => format!("{output}\n[The command {how}.]").trim_start().to_owned(),
    };
    Ok(ToolOutput::from(text))
}
