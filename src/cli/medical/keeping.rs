//! Giving health data back, and erasing some or all of it.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use chrono::NaiveDate;
use clap::Args;
use serde::Serialize;
use serde_json::json;

use crate::cli::approvals::confirms;
use crate::cli::{Context, out};
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::health::{amount, readings::Reading};
use crate::model::{Actor, Card, words};
use crate::ops::health::{correct, forget, view};

#[derive(Debug, Args)]
pub struct Export {
    /// A new file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Forget {
    /// Erase without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, Args)]
pub struct RemoveLabs {
    /// The marker, such as ldl [default: all of the day]
    #[arg(required_unless_present = "date")]
    marker: Vec<String>,
    /// The day of the test, as YYYY-MM-DD [default: all of the marker]
    #[arg(long, value_name = "DAY")]
    date: Option<NaiveDate>,
    /// The result, such as 140, <5 or negative, to tell two of one day apart [default: any]
    #[arg(long, value_name = "RESULT", allow_negative_numbers = true)]
    value: Option<String>,
    /// Remove them without asking
    #[arg(long, short)]
    yes: bool,
}

#[derive(Debug, Args)]
pub struct RemoveSamples {
    /// The metric, such as weight or workouts
    #[arg(required = true)]
    metric: Vec<String>,
    /// The day on which they begin, as YYYY-MM-DD
    #[arg(long, value_name = "DAY")]
    date: NaiveDate,
    /// The value as it is listed, to pick one of the day [default: any]
    #[arg(long, value_name = "NUMBER", allow_negative_numbers = true)]
    value: Option<f64>,
    /// Remove them without asking
    #[arg(long, short)]
    yes: bool,
}

pub fn export(context: &Context, Export { to }: &Export) -> Result<()> {
    let app = &context.open()?;
    let write = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        let samples = view::export(app, &mut out)?;
        Ok::<_, Error>(out.flush().map(|()| samples)?)
    };
    let Some(path) = to else { return write(&mut io::stdout().lock()).map(drop) };
    if path.metadata().is_ok_and(|file| file.len() > 0) {
        return Err(Error::refused(format!("{} is there already.", path.display())).hint("Choose another name."));
    }
    crate::ops::vault::keep_out(app, path, "Health data")?;
    let samples = files::replace_with(path, Durability::Synced, |file| write(file))?;
    let sentence = format!("Wrote {}, with {}. It is not encrypted.", path.display(), words::count(samples, "sample"));
    context.out.say(&json!({"path": path.display().to_string(), "samples": samples}), sentence)
}

pub fn remove_labs(context: &Context, RemoveLabs { marker, date, value, yes }: &RemoveLabs) -> Result<()> {
    let (app, marker) = (&context.open()?, (!marker.is_empty()).then(|| marker.join(" ")));
    let results = correct::results(app, marker.as_deref(), *date, value.as_deref())?;
    remove(context, (&results, "result"), &super::import::table(&results), *yes, || correct::remove(app, &results))
}

pub fn remove_samples(context: &Context, RemoveSamples { metric, date, value, yes }: &RemoveSamples) -> Result<()> {
    let app = &context.open()?;
    let samples = correct::samples(app, &metric.join(" "), *date, *value)?;
    let row = |own: &Reading| [own.at.clone(), amount(own.value, &own.unit), own.source.clone()];
    let table = out::table(["Time", "Value", "Source"], samples.iter().map(row), "");
    remove(context, (&samples, "sample"), &table, *yes, || correct::remove_samples(app, &samples))
}

/// Shows what would go, and asks unless the answer has been given. `work` counts the findings that it drops.
fn remove<T: Serialize>(
    context: &Context,
    (chosen, noun): (&[T], &str),
    table: &Card,
    yes: bool,
    work: impl FnOnce() -> Result<usize>,
) -> Result<()> {
    let (out, count) = (context.out, words::count(chosen.len(), noun));
    if !out.json {
        writeln!(io::stdout(), "{}\n", out.paint(table))?;
    }
    if !yes && (out.json || !confirms(&format!("Remove {count}?"))?) {
        return Err(Error::refused("Nothing was removed.").hint(format!("With --yes, this removes {count}.")));
    }
    let dropped = work()?;
    let also = if dropped > 0 { format!(", and dropped {}", words::count(dropped, "finding")) } else { String::new() };
    out.say(&json!({"removed": chosen, "dropped": dropped}), format!("Removed {count}{also}."))
}

pub fn forget(context: &Context, Forget { yes }: &Forget) -> Result<()> {
    let app = &context.open()?;
    let what = |reach: &forget::Reach| {
        let (findings, snapshots) =
            (words::count(reach.findings, "health finding"), words::count(reach.snapshots, "snapshot"));
        format!(
            "all samples, lab results, supplements, health notes and health facts, the profile, the WHOOP sign-in, {findings} and {snapshots}"
        )
    };
    let question = format!("This erases {} for good.", what(&forget::reach(app)?));
    if !yes && (context.out.json || !confirms(&format!("{question} Erase?"))?) {
        return Err(Error::refused(format!("{question} Nothing was erased."))
            .hint("`lodge medical export` saves the data first, and `lodge medical forget --yes` erases it."));
    }
    let reach = forget::erase(app, &Actor::Cli)?;
    context.out.show(&reach, || {
        let mut card = Card::of(format!("Erased {}.", what(&reach)));
        for job in &reach.paused {
            card.line().text(format!("The job {job} is paused, since it would bring health data back. "));
            card.text(format!("Clear its source, then run `lodge jobs resume {job}`."));
        }
        card.line().text("Lodge cannot reach these, so delete them yourself:");
        let always = [
            "other backups, their copies, and backups of this disk",
            "the files that you imported or exported",
            "your own notes in the vault",
            "what was sent in Telegram",
        ];
        reach
            .not_reached
            .iter()
            .map(String::as_str)
            .chain(always)
            .for_each(|copy| _ = card.line().text(format!("- {copy}")));
        Ok(card)
    })
}
