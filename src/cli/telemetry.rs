//! `telemetry`.

use std::collections::BTreeMap;
use std::time::Instant;

use clap::{ArgMatches, Subcommand};
use serde_json::json;

use super::Context;
use crate::config::Home;
use crate::error::Result;
use crate::model::{Card, words};
use crate::telemetry;

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Show whether the log is on, and what it holds
    Status,
    /// Start logging which commands, pages and jobs ran, and never their text
    On,
    /// Stop logging, and keep what there is
    Off,
    /// Print every event as JSON Lines, oldest first
    Export,
    /// Erase every event
    Purge,
}

pub fn run(context: &Context, command: &Command) -> Result<()> {
    let home = &context.home;
    match command {
        Command::Status => status(context),
        Command::On | Command::Off => {
            telemetry::turn(home, matches!(command, Command::On)).and_then(|()| status(context))
        }
        Command::Export => {
            let mut list = context.out.list();
            telemetry::each(home, |event| list.item(|| &event, || Card::of(json!(event).to_string())))?;
            // Nothing at all is what an empty file of JSON Lines holds.
            if context.out.json { list.finish("") } else { Ok(()) }
        }
        Command::Purge => {
            let count = telemetry::purge(home)?;
            context.out.say(&json!({"purged": count}), format!("Erased {}.", words::count(count, "event")))
        }
    }
}

fn status(context: &Context) -> Result<()> {
    let (mut counts, mut since) = (BTreeMap::<String, usize>::new(), None);
    telemetry::each(&context.home, |event| {
        *counts.entry(event.event).or_default() += 1;
        since.get_or_insert(event.at);
        Ok(())
    })?;
    let (on, folder, total) =
        (telemetry::is_on(&context.home), telemetry::folder(&context.home), counts.values().sum::<usize>());
    let value =
        json!({"enabled": on, "events": total, "counts": counts, "since": since, "folder": folder.to_string_lossy()});
    context.out.show(&value, || {
        let mut card = Card::of(match on {
            true => format!("The event log is on. It stays on this machine, for {} days.", telemetry::KEPT_DAYS),
            false => "The event log is off. `lodge telemetry on` starts it.".into(),
        });
        if let Some(since) = &since {
            let kinds: Vec<String> = counts.iter().map(|(event, count)| words::count(*count, event)).collect();
            card.line().text(format!("Since {since}: {}, in {}.", kinds.join(", "), folder.display()));
        }
        Ok(card)
    })
}

/// Such as "task add", without any argument.
pub fn command_name(matches: &ArgMatches) -> String {
    let levels = std::iter::successors(matches.subcommand(), |(_, inner)| inner.subcommand());
    levels.map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}

/// Runs a command and logs it, unless it is about the log.
pub fn timed(name: &str, command: impl FnOnce() -> Result<()>) -> Result<()> {
    let began = Instant::now();
    let result = command();
    if let Ok(home) = Home::locate()
        && !name.starts_with("telemetry")
    {
        telemetry::record(&home, "command", name, result.is_ok(), Some(began.elapsed()));
    }
    result
}
