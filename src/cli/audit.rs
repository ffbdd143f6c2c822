//! `audit` and `pack`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, out};
use crate::audit::pack::Pack;
use crate::audit::readiness::Report;
use crate::chat;
use crate::error::{Error, Result};
use crate::model::{Actor, Card, RunId};
use crate::ops;
use crate::ops::checkouts::Checkout;
use crate::ops::producing::Reconciled;

#[derive(Debug, Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Audit {
    /// A folder or a project's name [default: the project around the working directory]
    path: Option<PathBuf>,
    /// Add a pack's checks to the baseline
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pack: Vec<String>,
    /// Make each gap a finding, and close those that are fixed
    #[arg(long)]
    tickets: bool,
    /// Exit 2 below this score
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100))]
    min_score: u32,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Trace a run from its finding through its approvals and steps to its cost
    Show {
        /// The run's number
        run: RunId,
    },
}

#[derive(Debug, Subcommand)]
pub enum PackCommand {
    /// List the packs of checks
    List,
    /// Use a pack for a repository from now on, and make findings of its gaps
    Apply {
        /// One pack, or several with commas between
        name: String,
        /// A folder or a project's name [default: the project around the working directory]
        path: Option<PathBuf>,
    },
}

pub fn run(context: &Context, args: &Audit) -> Result<()> {
    if let Some(Command::Show { run }) = args.command {
        return super::run_chain::show(context, run);
    }
    let app = &context.open()?;
    let checkout = Checkout::at(app, args.path.as_deref())?;
    let spinner = out::spinner();
    let report = ops::audit::run(app, &checkout, &args.pack)?;
    spinner.finish_and_clear();
    let filed = args.tickets.then(|| ops::audit::file(app, &checkout, &report)).transpose()?;
    let shown = show(context, &checkout, &report, filed.as_ref());
    // A reader that has gone must not turn a block into a pass.
    if report.score < args.min_score {
        return Err(Error::blocked(format!("The score is {}, which is below {}.", report.score, args.min_score))
            .hint("Close the gaps, the worst first."));
    }
    shown
}

pub fn pack(context: &Context, command: PackCommand) -> Result<()> {
    let app = &context.open()?;
    match command {
        PackCommand::List => {
            let packs = ops::audit::packs(app)?;
            let entry = |pack: &Pack| json!({"name": pack.name, "description": pack.description, "checks": Vec::from_iter(pack.checks.keys())});
            let row = |pack: &Pack| [pack.name.clone(), pack.checks.len().to_string(), pack.description.clone()];
            let value: Vec<Value> = packs.iter().map(entry).collect();
            context.out.show(&value, || Ok(out::table(["Pack", "Checks", "Covers"], packs.iter().map(row), "")))
        }
        PackCommand::Apply { name, path } => {
            let checkout = Checkout::at(app, path.as_deref())?;
            let packs: Vec<String> = name.split(',').map(Into::into).collect();
            let (report, filed) = ops::audit::apply(app, &Actor::Cli, &checkout, &packs)?;
            show(context, &checkout, &report, Some(&filed))
        }
    }
}

fn show(context: &Context, checkout: &Checkout, report: &Report, filed: Option<&Reconciled>) -> Result<()> {
    show_with_tickets(context, serde_json::to_value(report)?, chat::readiness_card(checkout, report), filed)
}

/// Prints a producer's report, with what became of its findings if they were filed.
pub fn show_with_tickets(
    context: &Context,
    mut value: Value,
    mut card: Card,
    filed: Option<&Reconciled>,
) -> Result<()> {
    if let Some(filed) = filed {
        let open: Vec<_> = filed.open.iter().map(|finding| finding.id).collect();
        value["tickets"] = json!({"open": open, "added": filed.added, "closed": filed.closed});
        card.line().text(format!("{}.", filed.summary()));
        filed.open.iter().for_each(|finding| _ = card.line().text(format!("  #{} {}", finding.id, finding.title)));
    }
    context.out.show(&value, || Ok(card))
}
