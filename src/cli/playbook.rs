//! `playbook`.

use clap::Subcommand;
use serde_json::{Value, json};

use super::incident::{self, Consent};
use super::{Context, out};
use crate::error::Result;
use crate::incident::playbook::Playbook;
use crate::model::{Actor, FindingId};
use crate::ops::incidents::playbooks::{self, Order};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the built-in playbooks and those in the vault's playbooks folder
    List,
    /// Print a playbook
    Show {
        /// Its name
        name: String,
    },
    /// Find the playbooks that fit a symptom
    Search {
        /// What is wrong
        #[arg(required = true)]
        symptom: Vec<String>,
    },
    /// Follow a playbook, with an approval for each risky step
    Run {
        /// Its name
        name: String,
        /// Its parameters
        #[arg(value_name = "NAME=VALUE")]
        values: Vec<String>,
        /// The incident [default: the open one, or a new one]
        #[arg(long, value_name = "ID")]
        incident: Option<FindingId>,
        #[command(flatten)]
        consent: Consent,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    match command {
        Command::List => {
            let all = playbooks::all(app)?.into_values();
            let sound = all.filter_map(|own| own.map_err(|fault| out::complain("Warning", &fault)).ok());
            list(context, sound.map(|playbook| (playbook, None)).collect(), "There is no playbook.")
        }
        Command::Search { symptom } => {
            let found = playbooks::search(app, &symptom.join(" "))?.into_iter();
            list(context, found.map(|(playbook, fit)| (playbook, Some(fit))).collect(), "No playbook fits.")
        }
        Command::Show { name } => {
            let playbook = playbooks::get(app, &name)?;
            context.out.say(&playbook, playbook.text.trim_end())
        }
        Command::Run { name, values, incident, consent } => {
            let (playbook, here) = (&playbooks::get(app, &name)?, std::env::current_dir().ok());
            let order = Order { playbook, values: &values, incident, folder: here.as_deref() };
            match consent.dry_run {
                true => incident::rehearse(context, Some(order.rehearse(app)?)),
                false => incident::decide(context, app, &consent, order.place(app, &Actor::Cli)?),
            }
        }
    }
}

fn list(context: &Context, found: Vec<(Playbook, Option<f64>)>, if_empty: &str) -> Result<()> {
    let value = |(own, fit): &(Playbook, Option<f64>)| {
        json!({
            "name": own.name, "classification": own.classification, "applicableSymptoms": own.applicable_symptoms,
            "parameters": own.parameters, "path": own.path, "confidence": fit,
        })
    };
    let row = |(own, _): &(Playbook, _)| {
        let parameters: Vec<&str> = own.parameters.keys().map(String::as_str).collect();
        let symptoms: Vec<&str> = own.applicable_symptoms.iter().take(3).map(String::as_str).collect();
        [own.name.clone(), own.classification.clone(), parameters.join(" "), symptoms.join(", ")]
    };
    let values: Vec<Value> = found.iter().map(value).collect();
    context
        .out
        .show(&values, || Ok(out::table(["Playbook", "Class", "Parameters", "For"], found.iter().map(row), if_empty)))
}
