//! `role`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Context, out};
use crate::agent::{Event, Labels, Observer, Role};
use crate::error::Result;
use crate::files;
use crate::model::{Card, Sensitivity, text};
use crate::ops::App;
use crate::ops::roles::{self, OneShot};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the roles, and who serves each
    List {
        /// With this project's own roles
        #[arg(long)]
        project: Option<String>,
    },
    /// Show a role's settings, prompt and schema
    Show {
        /// Its name
        role: String,
        /// As it is for this project
        #[arg(long)]
        project: Option<String>,
    },
    /// Give a role one prompt, and print its answer
    Run(Run),
}

#[derive(Debug, Args)]
pub struct Run {
    /// Its name
    role: String,
    /// What it should do, or - to read that from standard input
    #[arg(required = true)]
    prompt: Vec<String>,
    /// The folder that it may read; without this or --project it sees no files
    #[arg(long, value_name = "PATH")]
    folder: Option<PathBuf>,
    /// Work in this project's checkout, with its own roles, rules and hooks
    #[arg(long)]
    project: Option<String>,
    /// Let it change the files there
    #[arg(long)]
    write: bool,
    /// A model, a tier or a coding agent in the place of the role's own
    #[arg(long)]
    model: Option<String>,
    /// Keep it from cloud models and from the web
    #[arg(long)]
    private: bool,
    /// Do not show its steps
    #[arg(long, short)]
    quiet: bool,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::List { project } => list(context, app, project.as_deref()),
        Command::Show { role, project } => show(context, app, &roles::get(app, &role, project.as_deref())?),
        Command::Run(args) => perform(context, app, args),
    }
}

fn served_by(app: &App, role: &Role) -> Option<String> {
    roles::performer(app, role).ok().map(|performer| performer.name)
}

fn list(context: &Context, app: &App, project: Option<&str>) -> Result<()> {
    let mut found = Vec::new();
    for (name, role) in roles::list(app, project)? {
        match role {
            Ok(role) => found.push((served_by(app, &role), role)),
            Err(error) => out::complain("Warning", &error.at(format!("Role {name}"))),
        }
    }
    let value = |(model, role): &(Option<String>, Role)| {
        let Role { name, description, tier, permission, tools, .. } = role;
        json!({"name": name, "description": description, "tier": tier, "permission": permission, "tools": tools, "model": model})
    };
    let row = |(model, role): &(Option<String>, Role)| {
        [
            role.name.clone(),
            role.permission.to_string(),
            model.clone().unwrap_or("none".into()),
            role.description.clone(),
        ]
    };
    context.out.show(&Value::from_iter(found.iter().map(value)), || {
        Ok(out::table(["Role", "May", "Model", "What it does"], found.iter().map(row), "There are no roles."))
    })
}

fn show(context: &Context, app: &App, role: &Role) -> Result<()> {
    let performer = roles::performer(app, role);
    let mut value = serde_json::to_value(role)?;
    value["model"] = json!(performer.as_ref().ok().map(|performer| &performer.name));
    context.out.show(&value, || {
        let mut card = Card::default();
        card.bold(&role.name).text(format!(": {}", role.description));
        let hooks = app.config.agent.hooks.iter().chain(&role.hooks);
        let hooks = hooks.map(|hook| format!("{}: {}", hook.when, text::one_line(&hook.command, 80)));
        let facts = [
            ("Model", performer.map_or_else(|error| error.to_string(), |performer| performer.describe())),
            ("Tier", role.tier.clone().unwrap_or_default()),
            ("Effort", value["effort"].as_str().unwrap_or_default().into()),
            ("May", role.permission.to_string()),
            ("Tools", role.tools.join(", ")),
            ("Turns", role.turns.to_string()),
            ("Hooks", hooks.collect::<Vec<_>>().join("; ")),
            ("Your files", role.overridden.join(", ")),
        ];
        for (label, fact) in facts.into_iter().filter(|(_, fact)| !fact.is_empty()) {
            card.line().faint(format!("{label:<12}")).text(fact);
        }
        card.gap().text(&role.prompt).gap().text(&role.rules);
        if let Some(schema) = &role.schema {
            card.gap().text(format!("# Its answer\n\n{schema:#}"));
        }
        Ok(card)
    })
}

/// Shows the steps on standard error, and stops at Ctrl-C.
struct Steps {
    quiet: bool,
    interrupted: Arc<AtomicBool>,
    /// A message waits until it is known not to be the answer, which is printed anyway.
    said: Option<String>,
}

impl Observer for Steps {
    fn event(&mut self, event: &Event) {
        let lines = match event {
            Event::Text(_) => [std::mem::replace(&mut self.said, event.line()), None],
            Event::Call { .. } => [self.said.take(), event.line()],
            Event::Result { failed: true, .. } | Event::Note(_) => [event.line(), None],
            _ => return,
        };
        for line in lines.iter().flatten().filter(|_| !self.quiet) {
            let _ = writeln!(io::stderr(), "{}", text::for_terminal(line));
        }
    }

    fn stopped(&mut self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

fn perform(context: &Context, app: &App, args: Run) -> Result<()> {
    let Run { role, prompt, folder, project, write, model, private, quiet } = args;
    let prompt = if prompt == ["-"] { files::read_text(Path::new("-"), files::NOTE)? } else { prompt.join(" ") };
    let sensitivity = if private { Sensitivity::Private } else { Sensitivity::Ordinary };
    let request =
        OneShot { role, prompt, folder, project, model, write, labels: Labels { sensitivity, untrusted: false } };
    let mut steps = Steps { quiet: quiet || context.out.json, interrupted: Arc::default(), said: None };
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&steps.interrupted))?;
    }
    let outcome = roles::run(app, &request, &mut steps)?;
    let (cost, tokens) = (outcome.cost, outcome.tokens);
    if !steps.quiet && tokens.input > 0 {
        let _ = writeln!(io::stderr(), "{} tokens in, {} out, {cost}\n", tokens.input, tokens.output);
    }
    if let Some(halt) = outcome.answer.as_ref().err().filter(|halt| !halt.output.is_empty()) {
        let _ = writeln!(io::stderr(), "{}", text::for_terminal(&halt.output));
    }
    let (value, answer) = (roles::to_json(&request.role, &outcome)?, outcome.answer?);
    context.out.say(&value, answer.value.map_or(answer.text, |value| format!("{value:#}")))
}
