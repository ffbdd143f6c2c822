//! What the assistant has to ask the owner first, and the copies that let its edits be undone.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::tools::Ledger;
use crate::agent::{Event, Observer, Risk, Use};
use crate::error::Result;
use crate::ops::deeds::{self, Reversal};
use crate::pipeline::projects::Project;

/// Stands between the loop and the owner: asks them what cannot be undone, and keeps a copy of what can.
pub(super) struct Warden<'a> {
    pub owner: &'a mut dyn Observer,
    pub ledger: &'a Ledger<'a>,
    /// The tools that turn into approvals by themselves.
    pub own: Vec<String>,
    pub project: Option<&'a Project>,
    pub careful: bool,
    /// The files that are about to change, with their content.
    pub editing: Vec<(PathBuf, Option<String>)>,
}

impl Warden<'_> {
    /// Keeps a copy of the file that a call is about to change, and says whether it could.
    fn back_up(&mut self, usage: &Use<'_>) -> bool {
        let (Some(project), Some(path)) = (self.project, usage.arguments["path"].as_str()) else { return false };
        let path = project.path.join(path);
        let is_inside = |real: PathBuf| real.starts_with(&project.path);
        let nearest = path.ancestors().find_map(|part| part.canonicalize().ok());
        let content = nearest.is_some_and(is_inside).then(|| deeds::content(&path).ok()).flatten();
        self.editing = content.map(|content| (path, content)).into_iter().collect();
        !self.editing.is_empty()
    }

    /// Follows this turn's files through a command, which may reformat them. Says whether the command names one.
    fn watch_files(&mut self, command: &str) -> bool {
        let paths: Vec<PathBuf> = self.ledger.deed.borrow().files().cloned().collect();
        let is_named = |path: &PathBuf| path.file_name().is_some_and(|name| command.contains(&*name.to_string_lossy()));
        let runs_one = paths.iter().any(|path| is_named(path) && is_script(path));
        self.editing = paths.into_iter().filter_map(|path| Some((path.clone(), deeds::content(&path).ok()?))).collect();
        runs_one
    }

    fn account_for(&self, path: &Path, before: Option<String>) -> Result<()> {
        let (after, Ok(path)) = (deeds::content(path)?, path.canonicalize()) else { return Ok(()) };
        if after == before {
            return Ok(());
        }
        let shown = self.project.and_then(|project| path.strip_prefix(&project.path).ok()).unwrap_or(&path);
        let line = format!("{} {}", if before.is_some() { "Edited" } else { "Created" }, shown.display());
        let after = deeds::fingerprint(after.as_deref());
        self.ledger.record(vec![line], None, Some(Reversal::File { path, before, after }))
    }
}

impl Observer for Warden<'_> {
    fn event(&mut self, event: &Event) {
        let done = if let Event::Result { .. } = event { std::mem::take(&mut self.editing) } else { Vec::new() };
        for (path, before) in done {
            if let Err(fault) = self.account_for(&path, before) {
                self.owner.event(&Event::Note(format!("That change cannot be undone. {fault}")));
            }
        }
        self.owner.event(event);
    }

    fn stopped(&mut self) -> bool {
        self.owner.stopped()
    }

    fn permit(&mut self, usage: &Use<'_>) -> Result<(), String> {
        let is_check = |project: &Project| project.checks.iter().any(|check| usage.arguments["command"] == *check);
        let has_doubts = self.careful || usage.needs_owner;
        let must_ask = match usage.risk {
            Risk::Read => false,
            Risk::Change if self.own.iter().any(|name| name == usage.tool) => self.careful,
            Risk::Write => !self.back_up(usage) || has_doubts,
            // A command can delete what no copy was kept of.
            Risk::Run => {
                let is_rewritten = self.watch_files(usage.arguments["command"].as_str().unwrap_or_default());
                is_rewritten || has_doubts || !self.project.is_some_and(is_check)
            }
            Risk::Network | Risk::Change => true,
        };
        let mut arguments = usage.arguments.clone();
        // Writing a whole file is shown as an edit of all that it held.
        if usage.tool == "write" {
            let old = match self.editing.first() {
                Some((_, before)) => {
                    before.as_ref().map(|it| deeds::as_text(it).unwrap_or_else(|| "(not text)".into()))
                }
                None => Some("(all that it holds, of which no copy is kept)".into()),
            };
            arguments = serde_json::json!({"path": arguments["path"], "old": old, "new": arguments["content"]});
        }
        self.owner.permit(&Use { needs_owner: must_ask, arguments: &arguments, ..*usage })
    }
}

fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "sh") || path.metadata().is_ok_and(|file| file.mode() & 0o100 != 0)
}
