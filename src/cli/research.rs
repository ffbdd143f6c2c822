//! `research`.

use std::time::Duration;

use clap::Subcommand;
use indicatif::ProgressBar;
use serde_json::json;

use super::{Context, out, research_jobs, serve};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Card, words};
use crate::ops::research::run::{Item, Ran};
use crate::ops::research::{digest, run};
use crate::ops::{self, App};
use crate::{dates, log};

/// How many items of a run or a job the terminal shows. The note and the JSON have all.
const SHOWN: usize = 20;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Add, list, change and remove research jobs
    #[command(subcommand)]
    Job(Box<research_jobs::Command>),
    /// Run a job now, without moving its schedule
    Run {
        /// The job's id
        job: String,
    },
    /// Run the research jobs that are due, and send the digest if it is
    Tick {
        /// Keep doing so until stopped
        #[arg(long)]
        watch: bool,
        /// How long --watch waits in between, in milliseconds
        #[arg(long, value_name = "MS", default_value_t = 60_000, value_parser = clap::value_parser!(u64).range(1..))]
        interval: u64,
    },
    /// Show what the jobs have found, and save it as Markdown and JSON
    Digest {
        /// From when, such as monday, 2027-03-01 or 7d [default: 24 hours ago]
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::Job(command) => research_jobs::run(context, app, *command),
        Command::Run { job } => run_job(context, app, &job),
        Command::Tick { watch: false, .. } => serve::report(context, app, &ops::tick::research(app)?),
        Command::Tick { watch: true, interval } => watch(context, Duration::from_millis(interval)),
        Command::Digest { since } => show_digest(context, app, since.as_deref()),
    }
}

fn run_job(context: &Context, app: &App, job: &str) -> Result<()> {
    let spinner = ProgressBar::new_spinner().with_message("Starting");
    spinner.enable_steady_tick(Duration::from_millis(100));
    let ran = run::by_hand(app, job, &mut |step| spinner.set_message(step));
    spinner.finish_and_clear();
    let Ran { run, items } = &ran?;
    let troubles = run.failures.iter().map(|failure| format!("Could not read {failure}")).chain(run.remarks().to_vec());
    if run.came_to_nothing() {
        let causes: String = troubles.map(|trouble| format!("\n{trouble}")).collect();
        return Err(Error::failed(format!("{}{causes}", run.outcome()))
            .hint("Nothing is lost: run it again when the source is back."));
    }
    troubles.for_each(|trouble| out::complain("Warning", &Error::failed(trouble)));
    let value = json!({
        "note": run.note,
        "items": items.iter().map(|item| item.json(app.config.zone)).collect::<Vec<_>>(),
        "failures": run.failures,
        "answer": run.answer,
        "finding": run.finding,
    });
    context.out.show(&value, || {
        let mut card = Card::default();
        card.bold(run.outcome());
        add_results(&mut card, &run.news(), items);
        card.gap().faint(format!("Note: {}", run.note.display()));
        Ok(card)
    })
}

fn add_results(card: &mut Card, claims: &[String], items: &[Item]) {
    claims.iter().for_each(|claim| _ = card.line().text(format!("• {claim}")));
    for (item, number) in items.iter().take(SHOWN).zip(1..) {
        card.line().text(format!("{number:>2}. {}", item.title));
        card.line().faint(format!("    {}", item.url.as_ref().unwrap_or(&item.source)));
    }
    if items.len() > SHOWN {
        card.line().text(format!("and {} more", items.len() - SHOWN));
    }
}

fn watch(context: &Context, interval: Duration) -> Result<()> {
    if context.clock.fixed.is_some() {
        return Err(Error::usage("--watch runs on the real clock.").hint("For a pretended time, leave it out."));
    }
    log::note("Watching the research jobs. Ctrl-C stops.");
    let mut said = Vec::new();
    loop {
        let round = context.open().and_then(|app| {
            let ticked = ops::tick::research(&app)?;
            ticked.jobs.iter().for_each(|job| log::note(format!("{}: {}", job.job, job.status)));
            serve::deliver(&app).map(|_| ticked.held)
        });
        let troubles = round.unwrap_or_else(|error| vec![error]);
        troubles.iter().filter(|trouble| !said.contains(*trouble)).for_each(log::note);
        said = troubles;
        std::thread::sleep(interval);
    }
}

fn show_digest(context: &Context, app: &App, since: Option<&str>) -> Result<()> {
    let (gathered, saved) = digest::look_back(app, since.map(|since| past(app, since)).transpose()?)?;
    let mut value = gathered.json(app.moment());
    if let Some([markdown, json]) = &saved {
        (value["markdown"], value["json"]) = (json!(markdown), json!(json));
    }
    context.out.show(&value, || {
        let Some([markdown, _]) = &saved else {
            return Ok(Card::of(format!(
                "No run has found anything since {}.",
                words::instant(gathered.since, app.moment())
            )));
        };
        let mut card = Card::default();
        for (section, items) in &gathered.sections {
            card.gap().bold(&section.question);
            section.failures.iter().for_each(|failure| _ = card.line().text(format!("Could not read {failure}")));
            section.remarks.iter().for_each(|remark| _ = card.line().text(remark));
            add_results(&mut card, &section.news, items);
        }
        card.gap().faint(format!("Saved as {}, and as JSON beside it.", markdown.display()));
        Ok(card)
    })
}

/// Reads an instant, a length of time to go back, or a date.
fn past(app: &App, text: &str) -> Result<Timestamp> {
    let ago = || Some(app.now() - chrono::TimeDelta::minutes(dates::parse_minutes(text)?.into()));
    let since = match Timestamp::parse(text).or_else(ago) {
        Some(since) => since,
        None => dates::parse_past(text, &app.dates())?.begins(app.config.zone),
    };
    if since > app.now() {
        let when = words::instant(since, app.moment());
        return Err(
            Error::invalid(format!("That is {when}, which is still to come.")).hint("Try 2027-03-01, yesterday or 7d.")
        );
    }
    Ok(since)
}
