//! `fleet`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, approvals, out};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::model::{Actor, FleetId};
use crate::ops::fleets::{Goal, Report};
use crate::ops::{self, App};
use crate::pipeline::fleets::Manifest;

const GLANCE: Duration = Duration::from_millis(250);
const LISTED: u32 = 50;

#[derive(Debug, Args)]
#[command(
    subcommand_negates_reqs = true,
    override_usage = "lodge fleet [OPTIONS] <MANIFEST>\n       lodge fleet <COMMAND>"
)]
pub struct Fleet {
    /// A JSON file that lists the children, or - for standard input
    #[arg(required = true)]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    launch: Launch,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Args)]
struct Launch {
    /// How many children work at a time [default: the manifest's, else 3]
    #[arg(long, short, value_name = "N")]
    concurrency: Option<u32>,
    /// The folder that the children's folders are in [default: the manifest's, else this one]
    #[arg(long, value_name = "FOLDER")]
    root: Option<PathBuf>,
    /// Approve it at once
    #[arg(long, short)]
    yes: bool,
    /// Once it has started, stay for its report
    #[arg(long)]
    wait: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Have a model divide a goal among children
    Expand(Expand),
    /// The same, with an outline first and a critique afterwards
    ExpandDeep(Expand),
    /// List the fleets
    List,
    /// Show a fleet's children, blackboard and synthesis
    Show(Which),
    /// Wait for a fleet to end, then show it
    Wait(Which),
    /// Stop a fleet's runs, and start no more
    Stop(Which),
    #[command(hide = true)]
    Work { fleet: FleetId },
}

#[derive(Debug, Args)]
struct Which {
    /// The fleet's number [default: the latest]
    fleet: Option<FleetId>,
}

#[derive(Debug, Args)]
struct Expand {
    /// What the fleet should build
    goal: String,
    /// How many children [default: as few as the goal needs]
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// A new file for the manifest [default: in Lodge's home]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Work in this project, in place of --root
    #[arg(long, value_name = "NAME", conflicts_with = "root")]
    project: Option<String>,
    #[command(flatten)]
    launch: Launch,
}

pub fn run(context: &Context, args: Fleet) -> Result<()> {
    let app = &context.open()?;
    let chosen = |which: Which| ops::fleets::get(app, which.fleet).map(|fleet| fleet.id);
    match args.command {
        None => {
            let (manifest, warnings) = ops::fleets::load(&args.manifest.unwrap_or_default())?;
            warnings.iter().for_each(|warning| out::complain("Warning", warning));
            propose(context, app, manifest, &args.launch, json!({}))
        }
        Some(Command::Expand(args)) => expand(context, app, args, false),
        Some(Command::ExpandDeep(args)) => expand(context, app, args, true),
        Some(Command::List) => list(context, app),
        Some(Command::Show(which)) => show(context, app, &current(app, chosen(which)?)?),
        Some(Command::Wait(which)) => wait(context, app, chosen(which)?),
        Some(Command::Stop(which)) => {
            let id = ops::fleets::stop(app, &Actor::Cli, chosen(which)?)?.id;
            show(context, app, &current(app, id)?)
        }
        Some(Command::Work { fleet }) => ops::fleets::work(app, fleet),
    }
}

fn expand(context: &Context, app: &App, args: Expand, deep: bool) -> Result<()> {
    if let Some(taken) = args.out.as_ref().filter(|path| path.exists()) {
        return Err(Error::refused(format!("{} is there already, and was left as it is.", taken.display()))
            .hint("Give --out another name, or remove that file."));
    }
    let project = args.project.map(|name| ops::projects::choose_here(app, Some(&name))).transpose()?;
    let root = project.map(|project| project.path).or(args.launch.root.clone()).unwrap_or(".".into());
    let (goal, spinner) = (Goal { text: args.goal, root, count: args.count, deep }, out::spinner());
    let expanded = ops::fleets::expand(app, &goal, &|step| spinner.set_message(step.to_owned()));
    spinner.finish_and_clear();
    let manifest = expanded?;
    let path = ops::fleets::save(app, &manifest, args.out)?;
    if !context.out.json {
        context
            .out
            .say(&(), format!("The manifest is in {0}. After an edit, run `lodge fleet {0}`.\n", path.display()))?;
    }
    let value = json!({"manifest": path, "children": manifest.children});
    propose(context, app, manifest, &args.launch, value)
}

fn propose(context: &Context, app: &App, mut manifest: Manifest, launch: &Launch, mut value: Value) -> Result<()> {
    manifest.concurrency = launch.concurrency.unwrap_or(manifest.concurrency);
    manifest.root_dir = launch.root.clone().unwrap_or(manifest.root_dir);
    let approval = ops::fleets::ask(app, &Actor::Cli, manifest)?;
    value["approval"] = json!(approval.id);
    if !approvals::put(context, app, &approval, launch.yes, "Start it?")? {
        return context.out.say(&value, approvals::how_to_decide(approval.id));
    }
    ops::approvals::approve(app, &Actor::Cli, approval.id, None)?;
    ops::runs::launch(app)?;
    let id =
        ops::fleets::of_finding(app, approval.finding.unwrap_or_default())?.map(|fleet| fleet.id).unwrap_or_default();
    if launch.wait {
        return wait(context, app, id);
    }
    value["fleet"] = json!(id);
    context.out.say(&value, format!("Fleet {id} has started. Follow it with `lodge fleet wait {id}`."))
}

/// Looking at a fleet also resumes it, if its workers were killed.
fn current(app: &App, id: FleetId) -> Result<Report> {
    ops::runs::launch(app)?;
    ops::fleets::report(app, &ops::fleets::get(app, Some(id))?)
}

fn show(context: &Context, app: &App, report: &Report) -> Result<()> {
    context.out.show(report, || Chat::in_terminal(app).fleet_card(report))
}

fn wait(context: &Context, app: &App, id: FleetId) -> Result<()> {
    let (spinner, mut report) = (out::spinner(), current(app, id)?);
    while report.status == "running" {
        let children = report.children.iter().map(|child| format!("{} {}", child.name, child.status));
        spinner.set_message(format!("Round {}: {}", report.round, children.collect::<Vec<_>>().join(", ")));
        std::thread::sleep(GLANCE);
        report = current(app, id)?;
    }
    spinner.finish_and_clear();
    show(context, app, &report)?;
    if report.children.iter().any(|child| ["passed", "merged"].contains(&child.status.as_str())) {
        return Ok(());
    }
    Err(Error::failed(format!("No child of fleet {id} passed."))
        .hint("`lodge runs log RUN` shows what happened in each."))
}

fn list(context: &Context, app: &App) -> Result<()> {
    ops::runs::launch(app)?;
    let fleets = ops::fleets::list(app, LISTED)?;
    let reports = fleets.iter().map(|fleet| ops::fleets::report(app, fleet)).collect::<Result<Vec<_>>>()?;
    let row = |report: &Report| {
        let children: Vec<String> =
            report.children.iter().map(|child| format!("{} {}", child.name, child.status)).collect();
        [report.id.to_string(), report.status.into(), children.join(", ")]
    };
    let none = "There has been no fleet yet. `lodge fleet expand GOAL` proposes one.";
    context.out.show(&reports, || Ok(out::table(["Fleet", "Status", "Children"], reports.iter().map(row), none)))
}
