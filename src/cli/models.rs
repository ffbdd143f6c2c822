//! `models` and `usage`.

use std::time::Instant;

use chrono::Days;
use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, model_setup, out};
use crate::chat::caps_card;
use crate::error::{Error, Result};
use crate::llm::{self, Llm, Model, RunBudget, spend};
use crate::model::{Card, words};
use crate::ops::models::Entry;
use crate::ops::{self, App};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the models that are set up, with where they run and what they cost
    List,
    /// Make a few small calls to see that models work
    Test {
        /// A model, a tier, a shorthand or PROVIDER/MODEL [default: all that are set up]
        name: Vec<String>,
    },
    /// Choose the default model, from a running Ollama or a key in the environment
    Setup {
        /// A model, a shorthand or PROVIDER/MODEL [default: shows what was found, and asks in a terminal]
        name: Option<String>,
    },
}

#[derive(Debug, Args)]
pub struct Usage {
    /// List the calls of so many days, today included [default: this month]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    days: Option<u16>,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut app = context.open()?;
    match command {
        Command::List => list(context, &app),
        Command::Test { name } => test(context, &app, &name),
        Command::Setup { name } => model_setup::run(context, &mut app, name.as_deref()),
    }
}

fn list(context: &Context, app: &App) -> Result<()> {
    let entries = ops::models::list(app)?;
    let price = |entry: &Entry| entry.model.as_ref().filter(|_| !entry.local).map(|model| model.price);
    let value = |entry: &Entry| {
        let model = entry.model.as_ref();
        json!({
            "name": entry.name, "provider": entry.provider, "model": model.map(|model| &model.id),
            "host": model.map(Model::host), "local": entry.local, "roles": entry.roles, "price": price(entry),
            "problem": entry.problem.as_ref().map(Error::to_string),
        })
    };
    let row = |entry: &Entry| {
        let cost = match price(entry) {
            Some(price) => {
                format!("{} / {}{}", price.input, price.output, if price.assumed { " (assumed)" } else { "" })
            }
            None => if entry.local { "free" } else { "" }.into(),
        };
        let id = entry.model.as_ref().map(|model| model.id.clone()).unwrap_or_default();
        let place = if entry.local { "local" } else { "cloud" };
        [entry.name.clone(), entry.provider.clone().unwrap_or_default(), id, place.into(), cost, entry.roles.join(", ")]
    };
    context.out.show(&entries.iter().map(value).collect::<Vec<_>>(), || {
        let header = ["Name", "Provider", "Model", "Runs", "Million tokens in / out", "Roles"];
        let mut card = out::table(header, entries.iter().map(row), &llm::no_model().to_string());
        let problems =
            entries.iter().filter_map(|entry| Some(format!("\n{}: {}", entry.name, entry.problem.as_ref()?)));
        if let Some(problems) = problems.reduce(|all, next| all + &next) {
            card.line().text(problems);
        }
        Ok(card)
    })
}

/// Fails only if a model does not answer at all: many small ones cannot use tools.
fn test(context: &Context, app: &App, names: &[String]) -> Result<()> {
    let llm = app.llm()?;
    let models: Vec<Model> = match names {
        [] => {
            llm.roster.names().into_iter().filter_map(|name| llm.roster.find(name).transpose()).collect::<Result<_>>()
        }
        names => names.iter().map(|name| llm.roster.named(name)).collect(),
    }?;
    if models.is_empty() {
        return Err(llm.roster.lack());
    }
    let (mut values, mut card, mut failures) = (Vec::new(), Card::default(), Vec::new());
    for model in &models {
        match try_out(app, &llm, model, &mut card) {
            Ok(value) => values.push(value),
            Err(error) => {
                values.push(json!({"name": model.name, "ok": false, "error": error.to_string()}));
                card.line().bold(&model.name).text(" does not work.");
                failures.push(error);
            }
        }
    }
    context.out.show(&values, || Ok(card))?;
    let last = failures.pop();
    failures.iter().for_each(|error| out::complain("Error", error));
    last.map_or(Ok(()), Err)
}

fn try_out(app: &App, llm: &Llm, model: &Model, card: &mut Card) -> Result<Value> {
    let (run, spinner, began) = (RunBudget::fresh(), out::spinner(), Instant::now());
    let (mut can, mut lacks) = (Vec::new(), Vec::new());
    for ability in llm.abilities(model) {
        spinner.set_message(format!("Trying {}: {ability}", model.name));
        match llm.try_out(model, *ability, &run) {
            Ok(()) => can.push(ability.to_string()),
            Err(failure) if can.is_empty() => return Err(failure.error),
            Err(failure) => lacks.push(format!("No {ability}: {}", failure.error.message)),
        }
    }
    let (seconds, cost) = (began.elapsed().as_secs_f64(), spend::of_run(&app.store, &run.key)?);
    card.line()
        .bold(&model.name)
        .text(format!(" works: {}", can.join(", ")))
        .faint(format!(" ({seconds:.1} s, {cost})"));
    lacks.iter().for_each(|lack| _ = card.line().text(format!("  {lack}")));
    Ok(json!({"name": model.name, "ok": true, "can": can, "lacks": lacks, "seconds": seconds, "cost": cost}))
}

pub fn usage(context: &Context, args: &Usage) -> Result<()> {
    let app = &context.open()?;
    let today = app.moment().today();
    let usage =
        ops::models::usage(app, args.days.and_then(|days| today.checked_sub_days(Days::new(u64::from(days) - 1))))?;
    let row = |line: &spend::Line| {
        let [calls, input, cached, output] =
            [line.calls, line.input_tokens, line.cached_tokens, line.output_tokens].map(|n| n.to_string());
        let cost = format!("{}{}", line.cost, if line.estimated { " *" } else { "" });
        [line.model.clone(), line.purpose.clone(), calls, input, cached, output, cost]
    };
    context.out.show(&usage, || {
        let header = ["Model", "Purpose", "Calls", "Tokens in", "Cached", "Out", "Cost"];
        let mut card = caps_card(&usage);
        card.gap().bold(format!("Since {}", words::date(usage.since, today)));
        card.line().append(out::table(header, usage.lines.iter().map(row), "No model was called."));
        if usage.lines.iter().any(|line| line.estimated) {
            card.gap().faint("* Set high, because a price or a call's tokens are not known.");
        }
        Ok(card)
    })
}
