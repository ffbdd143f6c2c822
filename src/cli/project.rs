//! `project`.

use std::path::PathBuf;

use clap::Subcommand;

use super::{Context, out};
use crate::error::Result;
use crate::model::{Actor, Card};
use crate::ops;
use crate::ops::projects::Draft;
use crate::pipeline::Project;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Register a git repository for runs, or describe a registered one anew
    Add {
        /// Its checkout, or a folder in it
        path: PathBuf,
        /// What to call it [default: the folder's name]
        #[arg(long)]
        name: Option<String>,
        /// A command, run by `sh -c`, that a change has to pass; give as many as you like
        #[arg(long = "check", value_name = "COMMAND")]
        checks: Vec<String>,
        /// The branch that runs start from and merge into [default: the one checked out now]
        #[arg(long)]
        branch: Option<String>,
        /// A path that the agent and the checks may read, besides the worktree and the toolchains
        #[arg(long, value_name = "PATH")]
        readable: Vec<PathBuf>,
        /// A variable that the checks inherit
        #[arg(long, value_name = "NAME")]
        pass_env: Vec<String>,
        /// Give the checks the network while the run-network axis is open
        #[arg(long)]
        network: bool,
    },
    /// List the projects
    List,
    /// Forget a project, leaving its repository as it is
    Remove {
        /// The project's name
        name: String,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    match command {
        Command::Add { path, name, checks, branch, readable, pass_env, network } => {
            let draft = Draft { path, name, branch, checks, readable, pass_env, network };
            let project = ops::projects::add(app, &Actor::Cli, draft)?;
            out.show(&project, || Ok(added_card(&project)))
        }
        Command::List => {
            let projects = ops::projects::list(app)?;
            let row = |own: &Project| {
                [own.name.clone(), own.branch.clone(), own.path.display().to_string(), own.checks.join("; ")]
            };
            let none = "No project is registered. Add one with `lodge project add PATH --check COMMAND`.";
            out.show(&projects, || {
                Ok(out::table(["Project", "Branch", "Path", "Checks"], projects.iter().map(row), none))
            })
        }
        Command::Remove { name } => {
            let project = ops::projects::remove(app, &Actor::Cli, &name)?;
            out.say(&project, format!("Removed {}. Its repository is as it was.", project.name))
        }
    }
}

fn added_card(project: &Project) -> Card {
    let Project { name, path, branch, checks, .. } = project;
    let mut card =
        Card::of(format!("Project {name} is {}. Runs start from {branch} and merge into it.", path.display()));
    for check in checks {
        card.line().faint("Check: ").text(check);
    }
    if checks.is_empty() {
        card.line().text("It has no checks, so any change passes. Add it again with --check COMMAND to give it some.");
    }
    card
}
