//! Running a program in a workspace: through the gate, in the sandbox, with its keys kept out of the log.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{Agents, Event, Network, Observer, Workspace};
use crate::config::{Config, expand_tilde};
use crate::egress;
use crate::error::Result;
use crate::model::Sensitivity;
use crate::process::sandbox::Sandbox;
use crate::process::{End, Seen, Transcript};

/// How often an observer catches up with a program that is printing.
const LOG_EVERY: Duration = Duration::from_secs(1);
/// A shorter value is no secret, and blotting it out would garble the output.
const SHORTEST_SECRET: usize = 8;

pub struct Program<'a> {
    /// The files that it names become readable.
    pub argv: Vec<String>,
    pub input: &'a str,
    pub seconds: u32,
    pub network: Network,
    pub sensitivity: Sensitivity,
    /// For the ledger.
    pub purpose: &'a str,
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// The names of the variables that it gets from this process.
    pub inherits: &'a [String],
    pub variables: BTreeMap<String, String>,
    pub read_only: bool,
}

impl<'a> Program<'a> {
    /// One that has no input, no network and no secret.
    pub fn new(argv: Vec<String>, seconds: u32, purpose: &'a str) -> Self {
        Self {
            argv,
            input: "",
            seconds,
            network: Network::None,
            sensitivity: Sensitivity::Ordinary,
            purpose,
            readable: Vec::new(),
            writable: Vec::new(),
            inherits: &[],
            variables: BTreeMap::new(),
            read_only: false,
        }
    }

    /// A command that the user wrote, for `sh -c`. If it starts a script outside the workspace, that is readable.
    pub fn shell(command: &str, seconds: u32, purpose: &'a str) -> Self {
        let argv = vec!["/bin/sh".into(), "-c".into(), command.into()];
        Self { readable: script_of(command).into_iter().collect(), ..Self::new(argv, seconds, purpose) }
    }

    fn inherited(&self) -> impl Iterator<Item = (String, OsString)> {
        self.inherits.iter().filter_map(|name| Some((name.clone(), std::env::var_os(name)?)))
    }

    /// Keeps the keys that it inherited out of the log and of the next prompt.
    pub(super) fn blot(&self, output: String) -> String {
        let secrets = self.inherited().filter(|(_, value)| value.len() >= SHORTEST_SECRET);
        secrets.fold(output, |output, (name, value)| output.replace(&*value.to_string_lossy(), &format!("[{name}]")))
    }
}

#[derive(Clone, Debug)]
pub struct Ran {
    pub end: End,
    /// The start and the end of what it printed.
    pub output: String,
}

impl Ran {
    /// What went wrong, as the rest of a sentence about the program.
    pub fn how(&self, seconds: u32) -> Option<String> {
        Some(match self.end {
            End::Success => return None,
            End::Stopped => "was stopped".into(),
            End::Failure(Some(code)) => format!("failed with exit status {code}"),
            End::Failure(None) => "was killed".into(),
            End::TimedOut => format!("took more than {seconds} s, so it was ended"),
        })
    }
}

/// Says when a program's output is worth showing again.
pub(super) struct Pace {
    shown: usize,
    at: Instant,
}

impl Pace {
    pub fn new() -> Self {
        Self { shown: 0, at: Instant::now() }
    }

    pub fn show(&mut self, program: &Program<'_>, output: &Transcript, observer: &mut dyn Observer) {
        if output.total() > self.shown && self.at.elapsed() > LOG_EVERY {
            (self.shown, self.at) = (output.total(), Instant::now());
            observer.event(&Event::Output(program.blot(output.text())));
        }
    }
}

impl Agents {
    pub fn run_program(
        &self,
        workspace: &Workspace<'_>,
        program: &Program<'_>,
        observer: &mut dyn Observer,
    ) -> Result<Ran> {
        let mut pace = Pace::new();
        let ran = self.watch_program(workspace, program, false, &mut |seen| {
            if let Seen::Pulse(output) = seen {
                pace.show(program, output, observer);
            }
            !observer.stopped()
        })?;
        observer.event(&Event::Output(ran.output.clone()));
        Ok(ran)
    }

    pub(super) fn watch_program(
        &self,
        workspace: &Workspace<'_>,
        program: &Program<'_>,
        apart: bool,
        go_on: &mut dyn FnMut(Seen<'_>) -> bool,
    ) -> Result<Ran> {
        // An axis may have been closed since the last program started.
        let config = Config::load(&self.home)?;
        let passage = program.network.passage(program.sensitivity, program.purpose, program.input.len());
        let admit = |passage| egress::admit(&self.llm.store(), &config, passage, self.clock.now());
        let given = program.variables.iter();
        let sandbox = Sandbox {
            place: workspace.place.clone(),
            read_only: program.read_only || !workspace.is_writable(super::Permission::Write),
            sealed: workspace.seal(&self.home, &config)?,
            readable: [&program.readable[..], &workspace.readable].concat(),
            writable: program.writable.clone(),
            variables: given.map(|(name, value)| (name.clone(), value.into())).chain(program.inherited()).collect(),
            network: passage.map(admit).transpose()?,
        };
        let limit = Duration::from_secs(program.seconds.into());
        let ended = sandbox.watch(&program.argv, program.input.as_bytes(), limit, apart, go_on)?;
        Ok(Ran { end: ended.end, output: program.blot(ended.output.text()) })
    }
}

/// The script outside the workspace that a command starts, by itself or through an interpreter.
fn script_of(command: &str) -> Option<PathBuf> {
    let is_interpreter = |word: &&Path| {
        let name = word.file_name().unwrap_or_default().to_string_lossy();
        ["sh", "bash", "python", "node", "perl", "ruby"].contains(&name.trim_end_matches(|c: char| !c.is_alphabetic()))
    };
    let mut words = command.split_whitespace().map(|word| Path::new(word.trim_matches(['"', '\''])));
    let script = expand_tilde(words.find(|word| !is_interpreter(word))?);
    (script.is_absolute() && script.is_file()).then_some(script)
}
