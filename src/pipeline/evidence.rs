//! Trying the app in the sandbox, and keeping what that leaves to look at.

use std::io::Read;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use schemars::JsonSchema;
use serde::Deserialize;

use super::calls::Leash;
use super::checks::shell;
use super::stages::MockUp;
use super::{Reason, Run, Stage, Steps};
use crate::agent::{self, Program, Workspace};
use crate::config::Home;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};
use crate::model::RunId;
use crate::model::text::one_line;
use crate::process::git::{Worktree, remove_folder};
use crate::process::sandbox::Place;

pub(super) const PROBE: &str = "probe";
pub(super) const PROBE_DOES: &str = "Starts the app afresh, waits until it listens, and runs a shell command beside it, \
    such as curl or a Playwright test. $APP_URL is its address. The app ends with the command, so do a whole scenario \
    in one call. `browser --dump-dom URL` prints a rendered page and its console, and `screenshot URL FILE` draws it. \
    Files put in $EVIDENCE are kept for the owner.";

/// Starts the app, if there is one, sets `APP_URL` and `EVIDENCE`, and defines `browser` and `screenshot`.
const BESIDE_APP: &str = include_str!("beside_app.sh");
/// Where in the worktree programs leave evidence.
const FOLDER: &str = ".lodge-evidence";
/// Where in the home it is kept.
const KEPT: &str = "runs";
const PROBE_SECONDS: u32 = 300;
const MAX_FILES: usize = 24;
const MAX_FILE_BYTES: u64 = 8 << 20;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Probe {
    command: String,
}

/// Where a run's mock-ups and screenshots are kept, until it is merged or discarded.
fn folder(home: &Home, run: RunId) -> PathBuf {
    home.root().join(KEPT).join(run.to_string())
}

/// The runs that have such a folder.
pub fn runs(home: &Home) -> Vec<RunId> {
    let names = files::names_in(&home.root().join(KEPT)).unwrap_or_default();
    names.iter().filter_map(|name| name.to_str()?.parse().ok()).collect()
}

/// What is in that folder.
pub fn kept(home: &Home, run: RunId) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder(home, run)).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}

pub fn remove(home: &Home, run: RunId) -> Result<()> {
    remove_folder(&folder(home, run))
}

/// Each program has a network of its own, so the app has to start in the same one as what tries it.
fn beside_app<'a>(run: &Run, app: Option<&str>, command: &str, purpose: &'a str) -> Program<'a> {
    let mut program = shell(run, BESIDE_APP, command, purpose);
    program.variables.insert("EVIDENCE".into(), FOLDER.into());
    program.variables.extend(app.map(|app| ("LODGE_APP".into(), app.into())));
    program
}

/// The project's folder in a worktree, which no link leads out of.
fn open(worktree: &Worktree<'_>) -> std::io::Result<Dir> {
    let place = Place::from(worktree);
    Dir::open_ambient_dir(place.root(), cap_std::ambient_authority())?.open_dir(Path::new(".").join(place.subfolder()))
}

impl Steps<'_> {
    /// Runs a stage's evidence commands, and gives their output as part of a prompt.
    pub(super) fn gather(&self, run: &Run, stage: &Stage, worktree: &Worktree<'_>) -> Result<Result<String, Reason>> {
        let (workspace, purpose) = (self.workspace(run, worktree), format!("run {}", run.id));
        let app = run.plan.app().filter(|_| stage.does != super::Does::Choose);
        let mut gathered = String::new();
        for command in &stage.evidence {
            let name = one_line(command.trim().lines().next().unwrap_or_default().trim_start_matches("# "), 80);
            let program = beside_app(run, app, command, &purpose);
            match self.run_logged(run, &workspace, &program, &format!("Evidence: {name}"))? {
                (None, output) => gathered += &format!("\n\n# Evidence: {name}\n\n{}", agent::fenced(&output)),
                // No attempt can install a program.
                (Some(how), output) if how.ends_with(" 127") => {
                    let last = output.lines().last().unwrap_or_default();
                    return Err(Error::invalid(format!(
                        "The evidence `{name}` needs a program that is missing: {last}"
                    )));
                }
                (Some(how), output) => {
                    return Ok(Err(Reason::new(format!("The evidence `{name}` {how}.")).with(output)));
                }
            }
        }
        Ok(Ok(gathered))
    }

    pub(super) fn probe(&self, run: &Run, workspace: &Workspace<'_>, probe: &Probe) -> Result<String> {
        let purpose = format!("run {}", run.id);
        let program = beside_app(run, run.plan.app(), &probe.command, &purpose);
        let program = Program { seconds: program.seconds.min(PROBE_SECONDS), ..program };
        let ran = self.agents.run_program(workspace, &program, &mut Leash(self.store, run))?;
        Ok(ran.how(program.seconds).map_or(ran.output.clone(), |how| format!("{}\nIt {how}.", ran.output)))
    }

    /// Keeps the mock-ups, with whatever the stage's commands make of them.
    pub(super) fn show_mock_ups(&self, run: &Run, stage: &Stage, mock_ups: &[MockUp]) -> Result<()> {
        let worktree = self.worktree(run)?;
        let write = || {
            let project = open(&worktree)?;
            project.create_dir_all(FOLDER)?;
            (1..).zip(mock_ups).try_for_each(|(number, mock_up)| {
                project.write(format!("{FOLDER}/mock-up-{number}.html"), &mock_up.html)
            })
        };
        write().on_path("write to", Path::new(FOLDER))?;
        // The pages can be opened without their pictures.
        match self.gather(run, stage, &worktree) {
            Ok(Ok(_)) => {}
            Ok(Err(reason)) => drop(self.log(run, &reason.summary)?),
            Err(error) => drop(self.log(run, &error.message)?),
        }
        self.keep_evidence(run, stage, &worktree)
    }

    /// Moves a build stage's evidence out of the worktree, where it would be taken for part of the change.
    pub(super) fn take_evidence(&self, run: &Run, stage: &Stage, worktree: &Worktree<'_>) -> Result<()> {
        self.keep_evidence(run, stage, worktree)?;
        match open(worktree).and_then(|project| project.remove_dir_all(FOLDER)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed.on_path("remove", Path::new(FOLDER)),
        }
    }

    /// Copies out what the stage's programs left in `$EVIDENCE`, in place of what it left before.
    pub(super) fn keep_evidence(&self, run: &Run, stage: &Stage, worktree: &Worktree<'_>) -> Result<()> {
        let Ok(left) = open(worktree).and_then(|project| project.open_dir(FOLDER)) else { return Ok(()) };
        let name: String = stage.name.chars().map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
        let to = folder(self.home, run.id).join(name);
        remove_folder(&to)?;
        let is_fit = |entry: &cap_std::fs::DirEntry| {
            entry.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)
        };
        let mut entries: Vec<_> = left.entries()?.flatten().filter(is_fit).take(MAX_FILES).collect();
        entries.sort_by_key(cap_std::fs::DirEntry::file_name);
        for entry in entries {
            let (path, mut content) = (to.join(entry.file_name()), Vec::new());
            if entry.open().and_then(|mut file| file.read_to_end(&mut content)).is_ok() {
                files::private_folder(&to)?;
                files::replace(&path, &content, Durability::Rebuildable)?;
                self.pictures.borrow_mut().extend(content.starts_with(b"\x89PNG").then_some(path));
            }
        }
        Ok(())
    }
}
