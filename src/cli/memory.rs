//! `memory`, `learn` and `retro`.

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, note, one_of};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::model::{Actor, Card, RunId, text, words};
use crate::ops::memory::{self, Kind, Memory, MemoryId, Scope, Status, dream};
use crate::ops::{App, lessons};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List lessons and memories, the latest first
    List(List),
    /// Show one with its origins
    Show {
        /// Its number, or its id in agent-bober
        id: String,
    },
    /// Draw lessons from the failures and feedback of runs
    Distill,
    /// Retire the lessons that have not come up for long
    Prune {
        #[command(flatten)]
        within: Within,
        /// Only show them
        #[arg(long)]
        dry_run: bool,
    },
    /// Put a proposed or retired one to use
    Keep {
        /// Its number
        id: MemoryId,
    },
    /// Erase for good, with the conversations that hold the words
    Forget {
        /// Their numbers
        #[arg(required = true)]
        ids: Vec<MemoryId>,
    },
    /// Merge what says the same, and retire what is outdated
    Dream {
        /// Take the last dream back
        #[arg(long)]
        undo: bool,
    },
}

#[derive(Debug, Args)]
pub struct Within {
    /// For this project
    #[arg(long, value_name = "NAME", conflicts_with = "team")]
    project: Option<String>,
    /// For this team's memory namespace
    #[arg(long, value_name = "NAME")]
    team: Option<String>,
}

#[derive(Debug, Args)]
pub struct List {
    #[command(flatten)]
    within: Within,
    /// Only this kind
    #[arg(long, value_parser = one_of::<Kind>())]
    kind: Option<Kind>,
    /// The retired ones too
    #[arg(long)]
    all: bool,
    /// At most this many
    #[arg(long, default_value_t = 50, value_name = "N")]
    limit: usize,
}

#[derive(Debug, Args)]
pub struct Learn {
    /// A sentence or two
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    within: Within,
    /// Lessons go to runs; all kinds go to the assistant
    #[arg(long, value_parser = one_of::<Kind>(), default_value = "lesson")]
    kind: Kind,
    /// Recall it whatever the subject
    #[arg(long)]
    always: bool,
    /// Keep it from cloud models and Telegram
    #[arg(long)]
    private: bool,
}

#[derive(Debug, Args)]
pub struct Retro {
    /// One run [default: those of the last days]
    run: Option<RunId>,
    /// Only this project's runs
    #[arg(long, value_name = "NAME", conflicts_with = "run")]
    project: Option<String>,
    /// How far to look back
    #[arg(long, default_value_t = 14, value_name = "N", conflicts_with = "run")]
    days: u16,
}

impl Within {
    fn scope(&self, app: &App) -> Result<Option<Scope>> {
        memory::scope(app, self.project.as_deref(), self.team.as_deref())
    }
}

fn array(app: &App, memories: &[Memory]) -> Value {
    memories.iter().map(|memory| memory::to_json(app, memory)).collect()
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let (app, out) = (&context.open()?, context.out);
    let chat = Chat::in_terminal(app);
    let show = |heading: &str, memories: &[Memory], if_none: &str| {
        out.show(&array(app, memories), || Ok(chat.memories_card(heading, memories, if_none)))
    };
    match command {
        Command::List(List { within, kind, all, limit }) => {
            let mut memories = memory::list(app, within.scope(app)?)?;
            memories.retain(|it| (all || it.status != Status::Retired) && kind.is_none_or(|kind| kind == it.kind));
            let total = memories.len();
            memories.truncate(limit);
            let heading = if total > limit { format!("The latest {limit} of {total}:") } else { String::new() };
            show(&heading, &memories, "Nothing is remembered yet. `lodge learn TEXT` teaches a lesson.")
        }
        Command::Show { id } => {
            let memory = memory::get(app, &id)?;
            out.show(&memory::to_json(app, &memory), || Ok(chat.memory_card(&memory)))
        }
        Command::Distill => show("Learned:", &lessons::distill(app)?, "No run has anything new to teach."),
        Command::Prune { within, dry_run } => {
            let heading = if dry_run { "Would retire:" } else { "Retired; `lodge memory keep ID` brings one back:" };
            show(heading, &memory::prune(app, within.scope(app)?, dry_run)?, "No lesson is stale.")
        }
        Command::Keep { id } => {
            let memory = memory::keep(app, &Actor::Cli, id)?;
            out.say(&memory::to_json(app, &memory), format!("Memory {id} is in use: {}", memory.text))
        }
        Command::Forget { ids } => {
            let erased = memory::forget(app, &Actor::Cli, &ids)?;
            let value = json!({"memories": erased.memories, "conversations": erased.conversations, "informed": erased.informed});
            out.show(&value, || Ok(chat.erased_card(&erased)))
        }
        Command::Dream { undo: true } => {
            show("The last dream is undone. In use again:", &dream::undo(app)?, "The last dream is undone.")
        }
        Command::Dream { undo: false } => {
            let dreamt = note::with_spinner("Dreaming", |_| dream::run(app))?;
            let value = json!({
                "merged": array(app, &dreamt.merged),
                "retired": array(app, &dreamt.retired),
                "warnings": Value::from_iter(dreamt.notes.iter().map(Error::to_string)),
            });
            out.show(&value, || Ok(chat.dream_card(&dreamt)))
        }
    }
}

pub fn learn(context: &Context, args: &Learn) -> Result<()> {
    let app = &context.open()?;
    let scope = match args.within.scope(app)? {
        None if args.kind != Kind::Preference => crate::ops::projects::here(app)?.map(Scope::Project),
        scope => scope,
    };
    let scope = scope.unwrap_or(Scope::Everywhere);
    let (memory, is_new) = memory::learn(app, args.kind, scope, &args.text.join(" "), args.always, args.private)?;
    let heading = if is_new { "Learned:" } else { "Known already:" };
    let card = Chat::in_terminal(app).memories_card(heading, std::slice::from_ref(&memory), "");
    context.out.show(&memory::to_json(app, &memory), || Ok(card))
}

pub fn retro(context: &Context, args: &Retro) -> Result<()> {
    let app = &context.open()?;
    let retro =
        note::with_spinner("Looking back", |_| lessons::retro(app, args.run, args.project.as_deref(), args.days))?;
    let runs = retro.runs.iter().map(|(run, setbacks)| {
        let setbacks = Value::from_iter(setbacks.iter().map(|setback| setback.sentence()));
        json!({"id": run.id, "project": run.plan.project.name, "status": run.status, "setbacks": setbacks})
    });
    let value = json!({
        "runs": Value::from_iter(runs),
        "lessons": array(app, &retro.lessons),
        "warnings": Value::from_iter(retro.notes.iter().map(Error::to_string)),
    });
    context.out.show(&value, || {
        if retro.runs.is_empty() {
            return Ok(Card::of(format!("There was no run in the last {}.", words::count(args.days.into(), "day"))));
        }
        let (mut card, smooth) = (Card::default(), retro.runs.iter().filter(|(_, all)| all.is_empty()).count());
        card.bold(format!("{}, {smooth} without a setback", words::count(retro.runs.len(), "run")));
        for (run, setbacks) in &retro.runs {
            card.gap().text(format!("Run {}: {}", run.id, text::one_line(&run.plan.task.title, 80)));
            card.faint(format!(" — {}, {}", run.plan.project.name, run.status));
            setbacks.iter().for_each(|setback| _ = card.line().text(format!("  {}", setback.sentence())));
        }
        if !retro.lessons.is_empty() {
            card.gap().append(Chat::in_terminal(app).memories_card("New lessons:", &retro.lessons, ""));
        }
        retro.notes.iter().for_each(|note| _ = card.gap().faint(format!("No general lessons were drawn. {note}")));
        Ok(card)
    })
}
