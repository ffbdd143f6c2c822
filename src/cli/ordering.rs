//! What the commands that start a run share: their flags, and asking for the approval.

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::{Context, approvals, runs};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::model::{Actor, RunId};
use crate::ops::orders::{Order, Work};
use crate::ops::{self, App};
use crate::pipeline::Options;

#[derive(Debug, Args)]
pub struct Setting {
    /// The project to work in [default: the finding's, else the one that you are in, or the only one]
    #[arg(long, value_name = "NAME")]
    pub project: Option<String>,
    /// The team whose models, workflow and lessons to use
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
    /// The model or tier that serves every role
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The command that starts the app, for roles to try it
    #[arg(long, value_name = "COMMAND")]
    app: Option<String>,
    /// Show what would be asked, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Approve it at once
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, Args)]
pub struct Manner {
    /// How to work; `lodge workflows` lists the ways [default: pipeline.workflow]
    #[arg(long, value_name = "NAME")]
    workflow: Option<String>,
    /// Switch on a workflow's options, such as architect, panels, review or security
    #[arg(long, value_name = "OPTIONS", value_delimiter = ',')]
    with: Vec<String>,
    /// Careful asks you after the research, the plan and each sprint
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Ask at these checkpoints, such as plan,sprint [default: all]
    #[arg(long, value_name = "NAMES", num_args = 0..=1, default_missing_value = Options::ALL)]
    approve_gates: Option<String>,
    /// File the plan as subtasks, and build nothing
    #[arg(long)]
    subtasks: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Mode {
    Autopilot,
    Careful,
}

impl Manner {
    /// `words` are the command's own arguments, and `work` says what they stand for.
    pub fn order(&self, words: &[String], work: impl FnOnce(Vec<String>) -> Work) -> Result<Order> {
        let (words, gates) = match self.approve_gates.as_deref() {
            None | Some(Options::ALL) if words.is_empty() => {
                return Err(Error::usage("Say what the run is to work on."));
            }
            // In `do --approve-gates 7`, the flag has taken the argument for its own.
            Some(taken) if words.is_empty() => (vec![taken.into()], Some(Options::ALL)),
            gates => (words.to_vec(), gates),
        };
        // agent-bober calls them post-research, post-plan and post-sprint.
        let gates = gates.into_iter().flat_map(|names| names.split(','));
        let gates = gates.map(|name| name.trim().trim_start_matches("post-").to_owned());
        let options = Options {
            with: self.with.iter().map(|name| name.trim().into()).collect(),
            gates: gates.chain((self.mode == Some(Mode::Careful)).then(|| Options::ALL.into())).collect(),
            subtasks: self.subtasks,
            ..Options::default()
        };
        Ok(Order { workflow: self.workflow.clone(), options, ..Order::of(work(words)) })
    }
}

pub fn request(words: Vec<String>) -> Work {
    Work::Request(words.join(" "))
}

/// Asks for a run, and says so if it has started.
pub fn start(context: &Context, app: &App, order: Order, setting: &Setting) -> Result<()> {
    let Some((run, value)) = place(context, app, order, setting)? else { return Ok(()) };
    context.out.say(&value, approvals::started(app, run)?)
}

/// Asks for a run, and if it starts, waits for it to come to rest.
pub fn see_through(context: &Context, app: &App, order: Order, setting: &Setting) -> Result<()> {
    place(context, app, order, setting)?.map_or(Ok(()), |(run, _)| runs::wait(context, app, run))
}

/// Gives the run if it was approved. Otherwise all has been said.
fn place(context: &Context, app: &App, mut order: Order, setting: &Setting) -> Result<Option<(RunId, Value)>> {
    let (out, chat, options) = (context.out, Chat::in_terminal(app), &mut order.options);
    options.team = setting.team.clone().or(options.team.take());
    options.app = setting.app.clone().or(options.app.take());
    options.model.clone_from(&setting.model);
    (order.project, order.here) = (order.project.or(setting.project.clone()), ops::projects::here(app)?);
    if setting.dry_run {
        let question = ops::orders::rehearse(app, &order)?;
        let mut card = chat.question_card(&question)?;
        let finding = question.finding.filter(|_| matches!(order.work, Work::Findings(_)));
        let value = json!({"approval": null, "finding": finding, "preview": card.plain()});
        return out
            .show(&value, || Ok(card.gap().text("This was a dry run, so nothing was stored.").clone()))
            .map(|()| None);
    }
    let approval = ops::orders::place(app, &Actor::Cli, &order)?;
    let card = chat.approval_card(&approval)?;
    let mut value = json!({"approval": approval.id, "finding": approval.finding, "preview": card.plain()});
    if !approvals::put(context, app, &approval, setting.yes, "Start it?")? {
        return out.say(&value, approvals::how_to_decide(approval.id)).map(|()| None);
    }
    let run = ops::approvals::approve(app, &Actor::Cli, approval.id, None)?.run.unwrap_or_default();
    ops::runs::launch(app)?;
    value["run"] = json!(run);
    Ok(Some((run, value)))
}
