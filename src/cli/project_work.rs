//! `new`, `go` and `brief`.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::project::{self, Which};
use super::{Context, approvals};
use crate::chat::Chat;
use crate::error::Result;
use crate::model::Actor;
use crate::ops::approvals::Promotion;
use crate::ops::founding::Idea;
use crate::ops::standing::{Next, Standing};
use crate::ops::{self, App};

#[derive(Debug, Args)]
pub struct New {
    /// What it should do; this becomes its first finding
    idea: String,
    /// What to start from; `lodge project presets` lists them
    #[arg(long)]
    preset: String,
    /// What to call it [default: from the folder, or the idea]
    #[arg(long)]
    name: Option<String>,
    /// The folder to make [default: NAME]
    #[arg(long, alias = "dir")]
    path: Option<PathBuf>,
    /// Start a run on the idea at once
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, Args)]
pub struct Go {
    #[command(flatten)]
    which: Which,
    /// Say what the step is, and do not take it
    #[arg(long)]
    dry_run: bool,
    /// If the step is a new run, approve it at once
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, Args)]
pub struct Brief {
    #[command(flatten)]
    which: Which,
    /// Every project
    #[arg(long, conflicts_with_all = ["project", "named"])]
    all: bool,
}

pub fn new(context: &Context, New { idea, preset, name, path, yes }: New) -> Result<()> {
    let app = &context.open()?;
    let (project, finding) = ops::founding::found(app, &Actor::Cli, Idea { text: idea, preset, name, path })?;
    let mut value = json!({"project": project, "finding": app.json(&finding)});
    let mut card = project::card(&project);
    if !project.setup.is_empty() {
        card.gap().text(project::how_to_set_up(app, &project));
    }
    card.gap().text(format!("The idea is #{}. ", finding.id));
    if matches!(ops::standing::of(app, project.clone())?.next, Next::SetUp(_)) {
        card.text(format!("No run has started. Once the set-up may run, `lodge go {}` has it built.", project.name));
    } else if yes {
        let promotion = Promotion { finding: &finding.id.to_string(), project: Some(&project.name), workflow: None };
        let approval = ops::approvals::promote(app, &Actor::Cli, promotion)
            .and_then(|approval| ops::approvals::approve(app, &Actor::Cli, approval.id, None))
            .map_err(|error| error.at(format!("{} is made, but no run has started", project.name)))?;
        ops::runs::launch(app)?;
        (value["approval"], value["run"]) = (json!(approval.id), json!(approval.run));
        card.text(approvals::started(app, approval.run.unwrap_or_default())?);
    } else {
        card.text(format!("`lodge go {}` has it built.", project.name));
    }
    context.out.show(&value, || Ok(card))
}

pub fn go(context: &Context, args: &Go) -> Result<()> {
    let app = &context.open()?;
    let standing = ops::standing::of(app, args.which.choose(app)?)?;
    ops::runs::launch(app)?;
    let (advice, command) = standing.next.advice(&standing.project);
    let mut value = next_json(&standing);
    let approval = match standing.next {
        _ if args.dry_run => None,
        Next::Decide(id) => Some(ops::approvals::get(app, id)?),
        Next::Merge(id) => Some(ops::approvals::ask_to_merge(app, &Actor::Cli, id)?),
        Next::Start(id) => {
            let promotion =
                Promotion { finding: &id.to_string(), project: Some(&standing.project.name), workflow: None };
            Some(ops::approvals::promote(app, &Actor::Cli, promotion)?)
        }
        Next::Resume(id) => {
            ops::steering::resume(app, &Actor::Cli, id)?;
            ops::runs::launch(app)?;
            return context.out.say(&value, format!("Run {id} goes on. Follow it with `lodge runs wait {id}`."));
        }
        Next::Answer(id) | Next::Wait(id) => {
            return context.out.show(&value, || Chat::in_terminal(app).run_card(&ops::runs::get(app, id)?));
        }
        Next::SetUp(id) => {
            let without = Next::Start(id).advice(&standing.project).1;
            let words = format!("{advice}, with `lodge {command}`. `lodge {without}` starts without them.");
            return context.out.say(&value, words);
        }
        Next::Ship(_) | Next::Nothing => None,
    };
    let Some(approval) = approval else { return context.out.say(&value, format!("{advice}, with `lodge {command}`.")) };
    value["approval"] = json!(approval.id);
    // What --yes starts can still be discarded. A merge or a push has to be seen first.
    let yes = args.yes && approval.action.starts_in().is_some();
    if !approvals::put(context, app, &approval, yes, "Approve it?")? {
        return context.out.say(&value, approvals::how_to_decide(approval.id));
    }
    approvals::grant(context, app, approval.id, None)
}

pub fn brief(context: &Context, args: &Brief) -> Result<()> {
    let app = &context.open()?;
    let chosen = if args.all { None } else { Some(args.which.choose(app)) };
    let standings = match chosen {
        Some(project) if project.is_ok() || args.which.is_given() => vec![ops::standing::of(app, project?)?],
        _ => ops::standing::of_all(app)?,
    };
    let values: Vec<Value> = standings.iter().map(|standing| to_json(app, standing)).collect();
    context.out.show(&values, || Chat::in_terminal(app).standings_card(&standings))
}

fn next_json(standing: &Standing) -> Value {
    let (advice, command) = standing.next.advice(&standing.project);
    json!({"project": standing.project.name, "next": advice, "command": format!("lodge {command}")})
}

fn to_json(app: &App, standing: &Standing) -> Value {
    let runs = standing.runs.iter().map(|run| json!({"id": run.id, "status": run.status, "finding": run.finding()}));
    let mut value = next_json(standing);
    value["checkout"] = json!(standing.checkout.as_ref().ok());
    value["runs"] = runs.collect();
    value["approvals"] = standing.approvals.iter().map(|approval| json!(approval.id)).collect();
    value["findings"] = standing.findings.iter().map(|finding| json!(app.json(finding))).collect();
    value
}
