//! `medical`, which is also `health`.

mod advice;
mod import;
mod keeping;
mod person;
mod view;
mod whoop;

use clap::Subcommand;
use serde_json::json;

use super::Context;
use crate::chat;
use crate::error::Result;
use crate::ops::App;
use crate::ops::health::view::{Heard, unless_urgent};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Import an Apple Health export; importing again adds only what is new
    Import(import::Apple),
    /// Import lab results from a CSV file or a text PDF, once you confirm them
    ImportLabs(import::Labs),
    /// Remove wrong lab results, of a marker or a day
    RemoveLabs(keeping::RemoveLabs),
    /// Remove wrong samples or workouts of one day
    RemoveSamples(keeping::RemoveSamples),
    /// Connect a WHOOP account and fetch its records
    #[command(subcommand)]
    Whoop(whoop::Command),
    /// Show or change your encrypted profile
    #[command(subcommand)]
    Profile(person::ProfileCommand),
    /// Keep track of what you take, with dose history and reminders
    #[command(subcommand)]
    Supplements(person::SupplementsCommand),
    /// Look for values out of range, lasting shifts and overdue tests
    Review(advice::Review),
    /// Show one metric or lab marker with a chart, or list them all
    Show(view::Question),
    /// Compute an answer, such as to "average sleep last month"
    Ask(view::Question),
    /// Get a suggestion that a panel of four lenses has judged
    Recommend(advice::Recommend),
    /// Quote what MedlinePlus says about a topic
    Research(advice::Research),
    /// Make a page with charts to take to a doctor
    Report(view::Report),
    /// Write all health data as JSON
    Export(keeping::Export),
    /// Erase all health data from this machine
    Forget(keeping::Forget),
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    match command {
        Command::Import(args) => import::apple(context, &args),
        Command::ImportLabs(args) => import::labs(context, &args),
        Command::RemoveLabs(args) => keeping::remove_labs(context, &args),
        Command::RemoveSamples(args) => keeping::remove_samples(context, &args),
        Command::Whoop(command) => whoop::run(context, command),
        Command::Profile(command) => person::profile(context, command),
        Command::Supplements(command) => person::supplements(context, command),
        Command::Review(args) => advice::review(context, &args),
        Command::Show(args) => view::answer(context, &args, true),
        Command::Ask(args) => view::answer(context, &args, false),
        Command::Recommend(args) => advice::recommend(context, &args),
        Command::Research(args) => advice::research(context, args),
        Command::Report(args) => view::report(context, &args),
        Command::Export(args) => keeping::export(context, &args),
        Command::Forget(args) => keeping::forget(context, &args),
    }
}

/// Gives the answer, or prints the advice to seek care.
fn answered<T>(context: &Context, heard: Heard<T>) -> Result<Option<T>> {
    match heard {
        Heard::Answered(answer) => Ok(Some(answer)),
        Heard::Urgent(urgent) => {
            let value = json!({"urgent": true, "kind": urgent, "answer": urgent.advice()});
            context.out.show(&value, || Ok(chat::urgent_card(urgent))).map(|()| None)
        }
    }
}

/// Opens the home for a question. A fault in the settings or the store must not stand before the advice to seek care.
fn open_for(context: &Context, question: &str) -> Result<Option<App>> {
    context.open().map(Some).or_else(|fault| answered(context, unless_urgent(question, || Err(fault))?))
}
