//! `project`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::{Context, out};
use crate::agent::{Event, Observer};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Actor, Axis, Card, text, words};
use crate::ops::projects::{Described, Draft};
use crate::ops::{self, App};
use crate::pipeline::Project;
use crate::pipeline::projects::CommitStyle;
use crate::process::Transcript;

/// How much of a failure's output is shown.
const OUTPUT_BYTES: usize = 4 << 10;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Register a git repository for runs, or describe a registered one anew
    Add {
        /// Its checkout, or a folder in it
        path: PathBuf,
        /// What to call it [default: the folder's name]
        #[arg(long)]
        name: Option<String>,
        /// A command, run by `sh -c`, that a change has to pass; give as many as you like [default: discovered]
        #[arg(long = "check", value_name = "COMMAND")]
        checks: Vec<String>,
        /// A command that installs dependencies, with the network; give as many as you like [default: discovered]
        #[arg(long, value_name = "COMMAND")]
        setup: Vec<String>,
        /// Install nothing
        #[arg(long, conflicts_with = "setup")]
        no_setup: bool,
        /// The command that starts the app [default: discovered]
        #[arg(long, value_name = "COMMAND")]
        app: Option<String>,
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
        /// Forget the branch and the commands that it was added with before
        #[arg(long)]
        fresh: bool,
        /// Show what was discovered, and store nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show all that is known about a project
    Show(Which),
    /// Install a project's dependencies, then try its checks in the sandbox
    Setup {
        #[command(flatten)]
        which: Which,
        /// Install again, although nothing has changed
        #[arg(long)]
        fresh: bool,
    },
    /// Show the principles that every change is held to, drafting them if there are none
    Principles(Principles),
    /// List the presets for `lodge new`
    Presets,
    /// List the projects
    List,
    /// Forget a project, leaving its repository as it is
    Remove {
        /// The project's name
        name: String,
    },
}

#[derive(Debug, Args)]
pub struct Which {
    /// The project [default: the one that you are in, or the only one]
    #[arg(id = "project", value_name = "NAME")]
    name: Option<String>,
    #[arg(id = "named", long = "project", hide = true, conflicts_with = "project")]
    named: Option<String>,
}

impl Which {
    pub(super) fn is_given(&self) -> bool {
        self.name.is_some() || self.named.is_some()
    }

    pub(super) fn choose(&self, app: &App) -> Result<Project> {
        ops::projects::choose_here(app, self.name.as_deref().or(self.named.as_deref()))
    }
}

#[derive(Debug, Args)]
pub struct Principles {
    #[command(flatten)]
    which: Which,
    /// Draft them again, with these wishes if you have any
    #[arg(long, value_name = "WISHES", num_args = 0..=1, default_missing_value = "")]
    draft: Option<String>,
    /// Draft them from the checks alone
    #[arg(long)]
    no_model: bool,
    /// Take them from this file, or - for standard input; an empty one removes them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["draft", "no_model"])]
    set: Option<PathBuf>,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    match command {
        Command::Add {
            path,
            name,
            checks,
            setup,
            no_setup,
            app: start,
            branch,
            readable,
            pass_env,
            network,
            fresh,
            dry_run,
        } => {
            let setup = Some(setup).filter(|commands| no_setup || !commands.is_empty());
            let draft = Draft { path, name, branch, checks, setup, app: start, readable, pass_env, network, fresh };
            let Described { project, faults } = if dry_run {
                ops::projects::describe(app, draft)
            } else {
                ops::projects::add(app, &Actor::Cli, draft)
            }?;
            faults.into_iter().for_each(|fault| out::complain("Warning", &Error::invalid(fault)));
            let mut card = card(&project);
            if dry_run {
                card.gap().text("This was a dry run, so nothing was stored.");
            } else if !project.setup.is_empty() {
                card.gap().text(how_to_set_up(app, &project));
            }
            out.show(&project, || Ok(card))
        }
        Command::Show(which) => {
            let project = which.choose(app)?;
            out.show(&project, || Ok(card(&project)))
        }
        Command::Setup { which, fresh } => set_up(context, app, &which.choose(app)?, fresh),
        Command::Principles(args) => principles(context, app, &args),
        Command::Presets => {
            let presets = ops::founding::presets(app)?;
            let value: Vec<_> = presets.iter().map(|[name, about]| json!({"name": name, "about": about})).collect();
            out.show(&value, || Ok(out::table(["Preset", "Starts"], presets, "")))
        }
        Command::List => {
            let projects = ops::projects::list(app)?;
            let row = |own: &Project| {
                [own.name.clone(), own.branch.clone(), own.path.display().to_string(), own.checks.join("; ")]
            };
            let none = "No project is registered. Add one with `lodge project add PATH`.";
            out.show(&projects, || {
                Ok(out::table(["Project", "Branch", "Path", "Checks"], projects.iter().map(row), none))
            })
        }
        Command::Remove { name } => {
            let project = ops::projects::remove(app, &Actor::Cli, &name)?;
            // They were kept nowhere else.
            let principles = if project.principles.is_empty() { "" } else { " Its principles were:\n" };
            out.say(
                &project,
                format!("Removed {}. Its repository is as it was.{principles}{}", project.name, project.principles),
            )
        }
    }
}

pub(super) fn card(project: &Project) -> Card {
    let Project { name, path, branch, checks, setup, app, profile, .. } = project;
    let mut card =
        Card::of(format!("Project {name} is {}. Runs start from {branch} and merge into it.", path.display()));
    let joined = |items: &[String]| Vec::from_iter((!items.is_empty()).then(|| items.join(", ")));
    let style = (profile.commit_style != CommitStyle::Mixed).then(|| profile.commit_style.to_string());
    let lines = [
        ("Stack", joined(&profile.stacks)),
        ("Set-up", setup.clone()),
        ("Check", checks.clone()),
        ("App", Vec::from_iter(app.clone())),
        ("May read", joined(&Vec::from_iter(project.readable.iter().map(|path| path.display().to_string())))),
        ("Inherits", joined(&project.pass_env)),
        ("Network", Vec::from_iter(project.network.then(|| "for the checks, while run-network is open".into()))),
        ("CI", joined(&profile.ci)),
        ("Commits", Vec::from_iter(style)),
        ("Convention", profile.conventions.clone()),
    ];
    for (label, items) in lines {
        items.into_iter().for_each(|item| _ = card.line().faint(format!("{label}: ")).text(item));
    }
    if checks.is_empty() {
        card.line().text("It has no checks, so any change passes. Add it again with --check COMMAND to give it some.");
    }
    card
}

pub(super) fn how_to_set_up(app: &App, project: &Project) -> String {
    let first = if app.config.is_open(Axis::RunNetwork) { "" } else { "After `lodge egress allow run-network`, " };
    format!("{first}`lodge project setup {}` installs its dependencies and tries the checks.", project.name)
}

/// Shows the steps of a set-up on a terminal.
struct Progress {
    spinner: indicatif::ProgressBar,
    output: String,
}

impl Observer for Progress {
    fn event(&mut self, event: &Event) {
        match event {
            Event::Note(step) => self.spinner.set_message(text::one_line(step, 100).into_owned()),
            Event::Output(output) => self.output.clone_from(output),
            _ => {}
        }
    }
}

fn set_up(context: &Context, app: &App, project: &Project, fresh: bool) -> Result<()> {
    let mut progress = Progress { spinner: out::spinner(), output: String::new() };
    let tried = ops::project_setup::rehearse(app, &Actor::Cli, project, fresh, &mut progress);
    progress.spinner.finish_and_clear();
    let tried = tried.map_err(|error| match progress.output.trim_end() {
        "" => error,
        output => Error::failed(format!("{}\n{}", error.message, Transcript::clip(output, OUTPUT_BYTES)))
            .hint("`lodge project add` takes other commands with --setup, and --no-setup."),
    })?;
    let mut card = Card::of(if project.setup.is_empty() {
        "There is nothing to install."
    } else {
        "The dependencies are installed."
    });
    for trial in &tried {
        card.line().faint(if trial.passed { "Passes: " } else { "Fails: " }).text(&trial.check);
        if !trial.passed {
            card.block(Transcript::clip(trial.output.trim_end(), OUTPUT_BYTES));
        }
    }
    context.out.show(&json!({"project": project.name, "setup": project.setup, "checks": tried}), || Ok(card))?;
    match tried.iter().filter(|trial| !trial.passed).count() {
        0 => Ok(()),
        failed => Err(Error::failed(format!(
            "{} of {} failed on {}.",
            failed,
            words::count(tried.len(), "check"),
            project.branch
        ))
        .hint("A run has to make them pass. If they are the wrong ones, add the project again with --check.")),
    }
}

fn principles(context: &Context, app: &App, args: &Principles) -> Result<()> {
    let mut project = args.which.choose(app)?;
    if let Some(file) = &args.set {
        project =
            ops::projects::set_principles(app, &Actor::Cli, &project.name, &files::read_text(file, files::SMALL)?)?;
    } else if args.draft.is_some() || project.principles.is_empty() {
        let spinner = out::spinner().with_message("Drafting");
        let drafted =
            ops::projects::draft_principles(app, &project, args.draft.as_deref().unwrap_or("").trim(), !args.no_model);
        spinner.finish_and_clear();
        let (draft, model) = drafted?;
        project = ops::projects::set_principles(app, &Actor::Cli, &project.name, &draft)?;
        let author = model.map_or("without a model".into(), |model| format!("by {}", model.name));
        // Standard output may be on its way to a file, for editing.
        let note =
            Error::invalid(format!("{author}. Every run gets them. Change them with --draft WISHES or --set FILE."));
        out::complain("Drafted", &note);
    }
    let text = if project.principles.is_empty() { "It has no principles." } else { &project.principles };
    context.out.say(&json!({"project": project.name, "principles": project.principles}), text)
}
