//! `research job`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, out};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Card, Sensitivity, Source, text, words};
use crate::ops::App;
use crate::ops::research::jobs::{self, Changes, Timing, Watching};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Ask a question on a schedule
    Add {
        /// What to find out
        #[arg(long, value_name = "Q")]
        question: String,
        #[command(flatten)]
        flags: Flags,
    },
    /// List the research jobs
    List,
    /// Change a job; an empty value takes a setting out
    Edit {
        /// The job's id
        id: String,
        /// What to find out
        #[arg(long, value_name = "Q")]
        question: Option<String>,
        /// A source to take out
        #[arg(long, value_name = "URL")]
        remove_source: Vec<Source>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Stop running a job
    Pause {
        /// The job's id
        id: String,
    },
    /// Run a job again from now on
    Resume {
        /// The job's id
        id: String,
    },
    /// Remove a job and what it has seen; its notes and findings stay
    Remove {
        /// The job's id
        id: String,
    },
}

#[derive(Debug, Args)]
pub struct Flags {
    /// daily, weekly or monthly, beginning now, or words such as "every monday at 7" [default: weekly]
    #[arg(long, conflicts_with = "cron")]
    cadence: Option<String>,
    /// Five fields, such as "0 7 * * MON"
    #[arg(long, value_name = "EXPR")]
    cron: Option<String>,
    /// Add a feed, a site, page:URL, or arxiv, hn, searxng or brave with an optional :QUERY
    #[arg(long, value_name = "URL")]
    source: Vec<Source>,
    /// Add the feeds of a feed reader's export
    #[arg(long, value_name = "FILE")]
    opml: Option<PathBuf>,
    /// Without other sources, search the web and Hacker News. It opens no axis
    #[arg(long)]
    online_research: bool,
    /// The domain of its notes and findings [default: research]
    #[arg(long)]
    domain: Option<String>,
    /// The tier of the model that answers first, unless roles.research names one
    #[arg(long)]
    tier: Option<String>,
    /// A model that answers, in place of the usual ones
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// The repository that the question is about
    #[arg(long, value_name = "REPO")]
    target_repo: Option<String>,
}

impl Flags {
    /// The changes to a job that has these sources so far.
    fn changes(self, app: &App, question: String, mut sources: Vec<Source>) -> Result<Changes> {
        sources.extend(self.source);
        sources.extend(self.opml.as_deref().map(jobs::feeds_in).transpose()?.into_iter().flatten());
        let cadence = self.cadence.map(|cadence| Timing::cadence(&cadence, &app.dates())).transpose()?;
        let has_models = !self.model.is_empty();
        let mut changes = Changes {
            question: Some(question),
            timing: self.cron.map(Timing::Cron).or(cadence),
            sources: Some(sources),
            domain: self.domain,
            tier: self.tier,
            models: has_models.then(|| self.model.into_iter().filter(|name| !name.is_empty()).collect()),
            target_repo: self.target_repo,
        };
        if self.online_research {
            jobs::look_online(app, &mut changes);
        }
        Ok(changes)
    }
}

pub fn run(context: &Context, app: &App, command: Command) -> Result<()> {
    let show = |verb: &str, watching: &Watching| {
        watching.warnings(app)?.iter().for_each(|warning| out::complain("Warning", warning));
        context.out.show(&as_json(app, watching), || Ok(card(app, verb, watching)))
    };
    match command {
        Command::Add { question, flags } => {
            let mut job = flags.changes(app, question, Vec::new())?;
            job.timing.get_or_insert(Timing::cadence("weekly", &app.dates())?);
            let (watching, is_new) = jobs::add(app, &job)?;
            show(if is_new { "Added" } else { "Already there:" }, &watching)
        }
        Command::Edit { id, question, remove_source, flags } => {
            let mut watch = jobs::get(app, &id)?.watch;
            if let Some(stranger) = remove_source.iter().find(|source| !watch.sources.contains(source)) {
                return Err(Error::not_found(format!("The job has no source {stranger}."))
                    .hint("`lodge research job list --json` shows them."));
            }
            let before = watch.sources.clone();
            watch.sources.retain(|source| !remove_source.contains(source));
            let asked = question.clone().unwrap_or_else(|| watch.question.as_str().into());
            let mut changes = Changes { question, ..flags.changes(app, asked, watch.sources)? };
            // A list that is written anew loses its comments.
            changes.sources.take_if(|sources| *sources == before);
            show("Changed", &jobs::edit(app, &id, &changes)?)
        }
        Command::Resume { id } => show("Resumed", &jobs::set_paused(app, &id, false)?),
        Command::Pause { id } => {
            context.out.say(&as_json(app, &jobs::set_paused(app, &id, true)?), format!("Paused {id}."))
        }
        Command::Remove { id } => context
            .out
            .say(&as_json(app, &jobs::remove(app, &id)?), format!("Removed {id}. Its notes and findings stay.")),
        Command::List => {
            let (watches, faults) = jobs::list(app)?;
            faults.iter().for_each(|fault| out::complain("Warning", fault));
            let row = |own: &Watching| {
                let question = text::one_line(own.watch.question.as_str(), 50).into_owned();
                let last = own.last.as_ref().map(|last| last.outcome()).unwrap_or_default();
                [own.job.name.clone(), question, own.job.timetable.to_string(), next(app, own), last]
            };
            let none = "There is no research job. `lodge research job add --question Q --source URL` adds one.";
            let value: Vec<Value> = watches.iter().map(|own| as_json(app, own)).collect();
            context.out.show(&value, || {
                Ok(out::table(["Job", "Question", "When", "Next", "Last"], watches.iter().map(row), none))
            })
        }
    }
}

fn card(app: &App, verb: &str, watching: &Watching) -> Card {
    let (name, sources) = (&watching.job.name, watching.sources());
    let mut card = Card::of(format!("{verb} "));
    card.bold(name).text(if watching.is_private() { ", which is private." } else { "." });
    card.line().text(format!("When: {}; next: {}", watching.job.timetable, next(app, watching)));
    card.line().text(match sources.len() {
        0 => "Sources: none, so its models answer alone".into(),
        1..=5 => format!("Sources: {}", sources.join(", ")),
        count => format!("Sources: {count}"),
    });
    card.line().faint(format!("`lodge serve` runs it on time, and `lodge research run {name}` at once."));
    card
}

fn next(app: &App, watching: &Watching) -> String {
    match watching.standing.next_at {
        Some(next) if next <= app.now() => "due now".into(),
        Some(next) => words::instant(next, app.moment()),
        None if watching.standing.paused => "paused".into(),
        None => "never".into(),
    }
}

fn as_json(app: &App, Watching { job, watch, standing, last, sensitivity }: &Watching) -> Value {
    let time = |at: Timestamp| at.whole_seconds().rfc3339(app.config.zone);
    json!({
        "id": job.name,
        "question": watch.question.as_str(),
        "schedule": job.timetable.to_string(),
        "nextAt": standing.next_at.map(time),
        "paused": standing.paused,
        "sources": watch.sources.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "domain": watch.domain(),
        "tier": watch.tier,
        "models": watch.models,
        "targetRepo": watch.target_repo,
        "private": *sensitivity == Sensitivity::Private,
        "lastRunAt": last.as_ref().map(|last| time(last.at)),
        "failures": last.as_ref().map_or(&[][..], |last| &last.failures),
    })
}
