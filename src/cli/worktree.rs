//! `worktree`.

use clap::Subcommand;
use serde_json::json;

use super::{Context, out};
use crate::error::Result;
use crate::model::words;
use crate::ops;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// The same as `lodge run`, since every run has a worktree of its own
    Run(Box<super::run::Run>),
    /// List the worktrees that exist
    List,
    /// Remove those that no run is working in
    Prune,
}

pub fn run(context: &Context, command: &Command) -> Result<()> {
    match command {
        Command::Run(args) => super::run::run(context, args),
        Command::List => {
            let worktrees = ops::runs::worktrees(&context.open()?);
            let value: Vec<_> = worktrees.iter().map(|(run, path)| json!({"run": run, "path": path})).collect();
            let rows = worktrees.iter().map(|(run, path)| [run.to_string(), path.display().to_string()]);
            context.out.show(&value, || Ok(out::table(["Run", "Folder"], rows, "No run has a worktree now.")))
        }
        Command::Prune => {
            let removed = ops::runs::sweep(&context.open()?)?;
            context.out.say(&json!({"removed": removed}), format!("Removed {}.", words::count(removed, "worktree")))
        }
    }
}
