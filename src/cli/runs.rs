//! `runs`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::{Context, approvals, out};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::model::{Actor, Card, RunId, text, words};
use crate::ops::{self, App};
use crate::pipeline::{Run, Status};

/// How long a command that ends a run stays for its programs to end and its worktree to go.
const TIDY_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the runs, newest first
    List {
        /// How many to show
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Show how a run stands
    Show(Which),
    /// Show what a run did, and what its agent and checks printed
    Log(Which),
    /// Print a run's change as a patch
    Diff(Which),
    /// Wait until a run has passed, merged or ended; exits 1 if it failed
    Wait(Which),
    /// Stop a run and reopen its finding
    Stop(Which),
    /// Ask again for approval to merge a run
    Merge(Which),
    /// Give a run up, delete its branch and reopen its finding
    Discard(Which),
    /// Carry a run out; Lodge starts this itself
    #[command(hide = true)]
    Work(Which),
}

#[derive(Debug, Args)]
pub struct Which {
    /// The run's number
    run: RunId,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &mut context.open()?;
    match command {
        Command::Work(Which { run }) => ops::worker::work(app, run).and(ops::checkboxes::settle(app)),
        Command::List { limit } => ops::runs::launch(app).and_then(|()| list(context, app, limit)),
        Command::Show(Which { run }) => {
            ops::runs::launch(app).and_then(|()| show(context, app, &ops::runs::get(app, run)?))
        }
        Command::Log(Which { run }) => log(context, app, run),
        Command::Diff(Which { run }) => diff(context, app, run),
        Command::Wait(Which { run }) => {
            let run = follow(context, app, run, None)?;
            show(context, app, &run)?;
            if run.status == Status::Failed { Err(setback(app, &run, "failed")?) } else { Ok(()) }
        }
        Command::Stop(Which { run }) => show(context, app, &settle(app, ops::runs::stop(app, &Actor::Cli, run)?.id)?),
        Command::Discard(Which { run }) => {
            show(context, app, &settle(app, ops::runs::discard(app, &Actor::Cli, run)?.id)?)
        }
        Command::Merge(Which { run }) => {
            approvals::ask(context, app, &ops::approvals::ask_to_merge(app, &Actor::Cli, run)?)
        }
    }
}

/// Waits for a run, showing its progress on a terminal.
pub(super) fn follow(context: &Context, app: &App, id: RunId, limit: Option<Duration>) -> Result<Run> {
    let bar = if context.out.json { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    bar.set_style(ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid"));
    let run = ops::runs::wait(app, id, limit, |run| {
        bar.set_message(format!("Run {id}: {}", text::for_terminal(&run.activity().unwrap_or_default())));
        bar.tick();
    });
    bar.finish_and_clear();
    run
}

/// Gives a run that has ended a moment to tidy up.
pub(super) fn settle(app: &App, id: RunId) -> Result<Run> {
    ops::runs::wait(app, id, Some(TIDY_PATIENCE), |_| {})
}

/// The error for a run that did not get where it was going. `how` completes "Run 3 …".
pub(super) fn setback(app: &App, run: &Run, how: &str) -> Result<Error> {
    let why = run.state.reason.as_ref().map_or("", |reason| &reason.summary);
    let hint = match ops::runs::awaited(app, run)? {
        Some(approval) => format!("`lodge approve {approval}` merges it, and `lodge runs diff {}` shows it.", run.id),
        None => {
            format!("`lodge runs log {}` shows what happened, and `lodge do {}` tries again.", run.id, run.finding())
        }
    };
    Ok(Error::failed(format!("Run {} {how}. {why}", run.id)).hint(hint))
}

fn show(context: &Context, app: &App, run: &Run) -> Result<()> {
    context.out.show(&to_json(app, run)?, || {
        let mut card = Chat::in_terminal(app).run_card(run)?;
        if let Some(approval) = ops::runs::awaited(app, run)? {
            card.gap().text(format!("Read it with `lodge runs diff {}`.", run.id));
            card.line().text(approvals::how_to_decide(approval));
        }
        Ok(card)
    })
}

fn list(context: &Context, app: &App, limit: Option<u32>) -> Result<()> {
    let runs = ops::runs::list(app, limit)?;
    let row = |run: &Run| {
        let task = format!("#{} {}", run.finding(), text::one_line(&run.plan.task.title, 60));
        let started = words::instant(run.created_at, app.moment());
        [run.id.to_string(), run.status.to_string(), run.plan.project.name.clone(), started, task]
    };
    let value = runs.iter().map(|run| to_json(app, run)).collect::<Result<Vec<_>>>()?;
    let none = "There has been no run yet. `lodge do ID` starts one.";
    context
        .out
        .show(&value, || Ok(out::table(["Run", "Status", "Project", "Started", "Finding"], runs.iter().map(row), none)))
}

fn log(context: &Context, app: &App, id: RunId) -> Result<()> {
    let mut list = context.out.list();
    for event in ops::runs::log(app, id)? {
        let value = || json!({"at": event.at.rfc3339(app.config.zone), "text": event.text, "output": event.output});
        list.item(value, || {
            let mut card = Card::default();
            card.faint(words::clock(event.at, app.moment())).text(format!(" {}", event.text));
            for line in event.output.lines() {
                card.line().faint(format!("      {line}").trim_end());
            }
            card
        })?;
    }
    list.finish("Nothing has happened yet.")
}

fn diff(context: &Context, app: &App, id: RunId) -> Result<()> {
    let patch = ops::runs::diff(app, id)?;
    if context.out.json || std::io::stdout().is_terminal() {
        let text = String::from_utf8_lossy(&patch);
        let shown = if patch.is_empty() { "It has changed nothing so far." } else { text.trim_end() };
        return context.out.say(&json!({"id": id, "diff": text}), shown);
    }
    // Byte for byte, so that `git apply` takes it.
    Ok(std::io::stdout().write_all(&patch)?)
}

fn to_json(app: &App, run: &Run) -> Result<Value> {
    let (state, zone) = (&run.state, app.config.zone);
    Ok(json!({
        "id": run.id,
        "status": run.status,
        "branch": state.branch,
        "finding": run.finding(),
        "project": run.plan.project.name,
        "workflow": run.plan.workflow.name,
        "model": run.plan.agent.name,
        "attempts": state.attempts,
        "activity": run.activity(),
        "commit": state.change.as_ref().map(|change| &change.commit),
        "approval": ops::runs::awaited(app, run)?,
        "reason": state.reason.as_ref().map(|reason| &reason.summary),
        "detail": state.reason.as_ref().map(|reason| &reason.detail),
        "startedAt": run.created_at.rfc3339(zone),
        "updatedAt": run.updated_at.rfc3339(zone),
    }))
}
