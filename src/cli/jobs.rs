//! `jobs`.

use clap::Subcommand;
use serde_json::{Value, json};

use super::{Context, out, serve};
use crate::error::Result;
use crate::model::{Card, words};
use crate::ops::jobs::Listed;
use crate::ops::{self, App};
use crate::schedule::Occurrence;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the jobs and when each runs next
    List,
    /// Run a job now, without moving its schedule
    Run {
        /// The job's name
        name: String,
    },
    /// Stop running a job
    Pause {
        /// The job's name
        name: String,
    },
    /// Run a job again from now on
    Resume {
        /// The job's name
        name: String,
    },
    /// Show what ran, failed or was missed, newest first
    History {
        /// Only this job
        name: Option<String>,
        /// How many to show
        #[arg(long, value_name = "N", default_value_t = 50)]
        limit: usize,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    let pause = |name: &str, paused: bool| {
        let listed = ops::jobs::set_paused(app, name, paused)?;
        let sentence =
            if paused { format!("Paused {name}.") } else { format!("{name} runs next {}.", next(app, &listed)) };
        context.out.say(&listed_json(app, &listed), sentence)
    };
    match command {
        Command::Pause { name } => pause(&name, true),
        Command::Resume { name } => pause(&name, false),
        Command::List => {
            let jobs = ops::jobs::list(app)?;
            let row = |listed: &Listed| {
                let cron = listed.job.as_ref().map(|(job, _)| job.timetable.to_string()).unwrap_or_default();
                let last = listed
                    .last
                    .as_ref()
                    .map(|last| format!("{} {}", last.status, words::instant(last.at, app.moment())));
                [listed.name.clone(), cron, last.unwrap_or_default(), next(app, listed)]
            };
            let value: Vec<Value> = jobs.iter().map(|listed| listed_json(app, listed)).collect();
            context.out.show(&value, || Ok(out::table(["Job", "When", "Last", "Next"], jobs.iter().map(row), "")))
        }
        Command::Run { name } => {
            let ran = ops::jobs::run_by_hand(app, &name)?;
            let mut card =
                Card::of(format!("Ran {name}: {}.", ran.note.as_deref().unwrap_or("done").trim_end_matches('.')));
            serve::deliver(app)?.describe(&mut card);
            context.out.show(&occurrence_json(app, &ran), || Ok(card))
        }
        Command::History { name, limit } => {
            let history = ops::jobs::history(app, name.as_deref(), limit)?;
            let row = |own: &Occurrence| {
                let due = own.slot.map_or("by hand".into(), |slot| words::instant(slot, app.moment()));
                [own.job.clone(), due, own.status.to_string(), own.note.clone().unwrap_or_default()]
            };
            let value: Vec<Value> = history.iter().map(|own| occurrence_json(app, own)).collect();
            context.out.show(&value, || {
                Ok(out::table(["Job", "Due", "Status", "Note"], history.iter().map(row), "Nothing has run yet."))
            })
        }
    }
}

fn next(app: &App, listed: &Listed) -> String {
    match &listed.job {
        Ok((_, standing)) if standing.paused => "paused".into(),
        Ok((_, standing)) => {
            standing.next_at.map_or("never: its schedule has ended".into(), |next| words::instant(next, app.moment()))
        }
        Err(error) => format!("never: {}", error.message),
    }
}

fn listed_json(app: &App, listed: &Listed) -> Value {
    match &listed.job {
        Ok((job, standing)) => json!({
            "name": listed.name,
            "nextAt": standing.next_at.map(|next| next.rfc3339(app.config.zone)),
            "kind": <&str>::from(&job.work),
            "cron": job.timetable.to_string(),
            "paused": standing.paused,
        }),
        Err(error) => json!({"name": listed.name, "nextAt": null, "error": error.message}),
    }
}

pub fn occurrence_json(app: &App, occurrence: &Occurrence) -> Value {
    json!({
        "name": occurrence.job,
        "dueAt": occurrence.slot.map(|slot| slot.rfc3339(app.config.zone)),
        "status": occurrence.status,
        "at": occurrence.at.whole_seconds().rfc3339(app.config.zone),
        "attempts": occurrence.attempts,
        "note": occurrence.note,
    })
}
