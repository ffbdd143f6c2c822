//! `egress`.

use clap::Subcommand;
use serde_json::{Value, json};
use strum::VariantArray;

use super::{Context, one_of, out};
use crate::egress::ledger::Entry;
use crate::error::Result;
use crate::model::{Actor, Axis, Card, words};
use crate::ops::{self, App};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show which axes are open
    Status,
    /// Open an axis
    Allow {
        /// What may leave
        #[arg(required = true, value_parser = one_of::<Axis>())]
        axis: Vec<Axis>,
    },
    /// Close an axis, also for a Lodge that is running
    Deny {
        /// What may not leave
        #[arg(required = true, value_parser = one_of::<Axis>())]
        axis: Vec<Axis>,
    },
    /// Show what left and what was stopped, oldest first
    Log {
        /// Only this axis
        #[arg(long, value_parser = one_of::<Axis>(), hide_possible_values = true)]
        axis: Option<Axis>,
        /// Only the latest N [default: 50, or all with --json]
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let mut app = context.open()?;
    let (axes, open) = match command {
        Command::Log { axis, limit } => return log(context, &app, axis, limit.or((!context.out.json).then_some(50))),
        Command::Status => {
            let rows =
                Axis::VARIANTS.iter().map(|axis| [axis.to_string(), state(&app, *axis).into(), axis.covers().into()]);
            return context.out.show(&axes_json(&app), || Ok(out::table(["Axis", "State", "Covers"], rows, "")));
        }
        Command::Allow { axis } => (axis, true),
        Command::Deny { axis } => (axis, false),
    };
    ops::egress::set_axes(&mut app, &Actor::Cli, &axes, open)?;
    context.out.show(&axes_json(&app), || {
        let mut card = Card::default();
        axes.iter()
            .for_each(|axis| _ = card.line().text(format!("{axis} is {}: {}.", state(&app, *axis), axis.covers())));
        Ok(card)
    })
}

fn state(app: &App, axis: Axis) -> &'static str {
    if app.config.is_open(axis) { "open" } else { "closed" }
}

fn axes_json(app: &App) -> Vec<Value> {
    Axis::VARIANTS.iter().map(|axis| json!({"axis": axis, "open": app.config.is_open(*axis)})).collect()
}

fn log(context: &Context, app: &App, axis: Option<Axis>, limit: Option<u32>) -> Result<()> {
    let entries = ops::egress::ledger(app, axis, limit)?;
    let value = |entry: &Entry| {
        let Entry { at, axis, host, purpose, bytes, allowed } = entry;
        json!({"at": at.rfc3339(app.config.zone), "axis": axis, "host": host, "purpose": purpose, "bytes": bytes, "allowed": allowed})
    };
    let row = |entry: &Entry| {
        let verdict = if entry.allowed { "allowed" } else { "refused" };
        let at = words::instant(entry.at, app.moment());
        [at, entry.axis.clone(), entry.host.clone(), entry.purpose.clone(), entry.bytes.to_string(), verdict.into()]
    };
    context.out.show(&entries.iter().map(value).collect::<Vec<_>>(), || {
        Ok(out::table(
            ["Time", "Axis", "Host", "Purpose", "Bytes", "Verdict"],
            entries.iter().map(row),
            "Nothing has left this machine.",
        ))
    })
}
