//! `runs`.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use clap::{Args, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::{Context, approvals, run_list, run_log};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::model::{Actor, RunId, text};
use crate::ops::{self, App};
use crate::pipeline::{Phase, Run, Status};

/// How long a command that ends a run stays for its programs to end and its worktree to go.
const TIDY_PATIENCE: Duration = Duration::from_secs(2);
/// How often a live view looks for news.
pub(super) const REFRESH: Duration = Duration::from_millis(250);

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the runs, newest first
    List {
        /// How many to show
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
        /// Keep showing what every project's runs are doing
        #[arg(long, short)]
        watch: bool,
    },
    /// Show how a run stands
    Show(Which),
    /// Show what a run did, and what its agent and checks printed
    Log {
        #[command(flatten)]
        which: Which,
        /// Keep printing until the run comes to rest
        #[arg(long, short)]
        follow: bool,
    },
    /// Trace a run from its source to its cost
    Trace(Which),
    /// Print a run's change as a patch
    Diff(Which),
    /// Wait until a run needs you or has ended; exits 1 if it failed
    Wait(Which),
    /// Say something to a run; one that has ended goes on with it
    Tell {
        #[command(flatten)]
        which: Which,
        /// What it should know or do
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Let a run finish its step, and start no other
    Pause(Which),
    /// Have a run go on that was paused or stopped, or that failed
    Resume(Which),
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
    pub(super) run: RunId,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &mut context.open()?;
    match command {
        Command::Work(Which { run }) => ops::worker::work(app, run).and(ops::checkboxes::settle(app)),
        Command::List { limit, watch: false } => run_list::show(context, app, limit),
        Command::List { limit, watch: true } => run_list::watch(context, app, limit),
        Command::Tell { which, text } => {
            steered(context, app, &ops::steering::tell(app, &Actor::Cli, which.run, &text.join(" "))?)
        }
        Command::Pause(Which { run }) => steered(context, app, &ops::steering::pause(app, &Actor::Cli, run)?),
        Command::Resume(Which { run }) => steered(context, app, &ops::steering::resume(app, &Actor::Cli, run)?),
        Command::Show(Which { run }) => {
            ops::runs::launch(app).and_then(|()| show(context, app, &ops::runs::get(app, run)?))
        }
        Command::Log { which, follow } => run_log::show(context, app, which.run, follow),
        Command::Trace(Which { run }) => super::run_chain::show(context, run),
        Command::Diff(Which { run }) => diff(context, app, run),
        Command::Wait(Which { run }) => wait(context, app, run),
        Command::Stop(Which { run }) => show(context, app, &settle(app, ops::runs::stop(app, &Actor::Cli, run)?.id)?),
        Command::Discard(Which { run }) => {
            show(context, app, &settle(app, ops::runs::discard(app, &Actor::Cli, run)?.id)?)
        }
        Command::Merge(Which { run }) => {
            approvals::ask(context, app, &ops::approvals::ask_to_merge(app, &Actor::Cli, run)?)
        }
    }
}

/// Shows how a run ends up, and fails if it does.
pub(super) fn wait(context: &Context, app: &App, id: RunId) -> Result<()> {
    let run = follow(context, app, id, None)?;
    show(context, app, &run)?;
    if run.status == Status::Failed { Err(setback(app, &run, "failed")?) } else { Ok(()) }
}

/// Sees that a run which was just steered has its worker, and shows it.
pub(super) fn steered(context: &Context, app: &App, run: &Run) -> Result<()> {
    ops::runs::launch(app).and_then(|()| show(context, app, run))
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
        None if run.state.is_merging() => {
            format!("`lodge runs log {}` shows what happened, and `lodge do {}` tries again.", run.id, run.finding())
        }
        None => format!("`lodge runs log {0}` shows what happened, and `lodge runs resume {0}` tries again.", run.id),
    };
    Ok(Error::failed(format!("Run {} {how}. {why}", run.id)).hint(hint))
}

fn show(context: &Context, app: &App, run: &Run) -> Result<()> {
    let (id, state, evidence) = (run.id, &run.state, ops::runs::evidence(app, run.id));
    let mut value = ops::runs::to_json(app, run)?;
    (value["plan"], value["results"], value["evidence"]) = (json!(state.spec), json!(state.results), json!(evidence));
    context.out.show(&value, || {
        let chat = Chat::in_terminal(app);
        let mut card = chat.run_card(run)?;
        for path in &evidence {
            card.line().faint(path.display().to_string());
        }
        match (run.status, ops::runs::awaited(app, run)?, &state.spec) {
            (Status::Waiting, Some(approval), _) => {
                card.gap().append(chat.approval_card(&ops::approvals::get(app, approval)?)?);
                card.gap().text(approvals::how_to_decide(approval));
            }
            (_, Some(approval), _) => {
                card.gap().text(format!("Read it with `lodge runs diff {id}`."));
                card.line().text(approvals::how_to_decide(approval));
            }
            (Status::Waiting, ..) => {
                card.gap().append(chat.questions_card(run)?);
                card.gap()
                    .text(format!("Answer with `lodge plan answer {id} [QUESTION] TEXT`, or an option's number."));
            }
            (Status::Paused, _, Some(spec)) if state.phase == Phase::Finished => {
                if state.change.is_none() {
                    card.gap().text(spec.describe());
                }
                card.gap().text(format!("`lodge sprint {id}` does the next sprint, and `lodge runs resume {id}` all."));
            }
            (Status::Paused, ..) => _ = card.gap().text(format!("`lodge runs resume {id}` has it go on.")),
            _ => {}
        }
        Ok(card)
    })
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
