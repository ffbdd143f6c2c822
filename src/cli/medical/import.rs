//! `medical import` and `medical import-labs`.

use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use chrono::NaiveDate;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::cli::approvals::confirms;
use crate::cli::{Context, one_of, out};
use crate::dates::DateOrder;
use crate::error::{Error, Result};
use crate::health::labs::{Decimal, LabResult, Spelling};
use crate::model::{Card, text, words};
use crate::ops::health::import::{self, LabFile};

#[derive(Debug, Args)]
pub struct Apple {
    /// export.zip, its XML file under any name, or the unpacked folder
    file: PathBuf,
}

#[derive(Debug, Args)]
pub struct Labs {
    /// A CSV file or a PDF with text
    file: PathBuf,
    /// Store the values without asking
    #[arg(long, short)]
    yes: bool,
    /// The day of results that name none, as YYYY-MM-DD
    #[arg(long, value_name = "DAY")]
    date: Option<NaiveDate>,
    /// The decimal mark, where the file leaves it open, as in 1.234
    #[arg(long, value_parser = one_of::<Decimal>())]
    decimal: Option<Decimal>,
    /// The order of a date, where the file leaves it open, as in 01/02/2026
    #[arg(long, value_parser = ["dmy", "mdy"])]
    date_order: Option<String>,
    /// Have a model read the PDF; it is a local one unless private-inference is open
    #[arg(long)]
    with_model: bool,
}

pub fn apple(context: &Context, Apple { file }: &Apple) -> Result<()> {
    let (app, stopped) = (&context.open()?, Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends it at once.
        signal_hook::flag::register_conditional_shutdown(signal, 1, Arc::clone(&stopped))?;
        signal_hook::flag::register(signal, Arc::clone(&stopped))?;
    }
    let style =
        ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left").expect("the template is sound");
    let bar = ProgressBar::new(0).with_style(style);
    let counts = import::apple_from(app, file, &mut |done, total| {
        bar.set_length(total);
        bar.set_position(done);
        let interrupted =
            || Error::failed("The import was interrupted.").hint("Repeat it to complete it; nothing is stored twice.");
        if stopped.load(Ordering::Relaxed) { Err(interrupted()) } else { Ok(()) }
    });
    bar.finish_and_clear();
    let counts = counts?;
    context.out.show(&counts, || {
        let short = |name: &str| name.rsplit("TypeIdentifier").next().unwrap_or(name).to_owned();
        let number = |count: Option<&usize>| count.map(usize::to_string).unwrap_or_default();
        let others = counts.skipped.keys().filter(|name| !counts.records.contains_key(*name));
        let row = |name: &String| {
            [
                short(name),
                number(counts.records.get(name).or(counts.skipped.get(name))),
                number(counts.skipped.get(name)),
            ]
        };
        let mut card = out::table(["Type", "In the file", "Skipped"], counts.records.keys().chain(others).map(row), "");
        let (records, workouts) =
            (words::count(counts.records.values().sum(), "record"), words::count(counts.workouts, "workout"));
        card.gap().text(format!("Read {records} and {workouts}; {} new.", counts.added));
        if counts.resumed {
            card.text(" The import before this one had been interrupted or cut off.");
        }
        card.line().text("Next: ").code("lodge medical show").text(" or ").code("lodge medical review");
        Ok(card)
    })
}

pub fn labs(context: &Context, args: &Labs) -> Result<()> {
    let order = args
        .date_order
        .as_deref()
        .map(|order| if order == "dmy" { DateOrder::DayFirst } else { DateOrder::MonthFirst });
    let (app, spelling) = (&context.open()?, Spelling { decimal: args.decimal, order, date: args.date });
    let LabFile { read, model } = import::read_labs(app, &args.file, spelling, args.with_model)?;
    if !context.out.json {
        let mut card = table(&read.results);
        for (line, words) in &read.unread {
            // What a model made up is on no line.
            let place = if *line > 0 { format!(", line {line}") } else { String::new() };
            card.line().faint(format!("Not taken{place}: {}", text::one_line(words, 100)));
        }
        if let Some(model) = &model {
            card.line().text(format!("Read by the model {model}. Compare each value with the report."));
        }
        writeln!(std::io::stdout(), "{}\n", context.out.paint(&card))?;
    }
    let count = words::count(read.results.len(), "result");
    let confirmed = args.yes || !context.out.json && confirms(&format!("Store {count}?"))?;
    let added = if confirmed { import::store_labs(app, &read.results)? } else { 0 };
    let with_status = |result: &LabResult| {
        let mut value = json!(result);
        value["status"] = json!(result.standing());
        value
    };
    let unread: Value = read.unread.iter().map(|(line, text)| json!({"line": line, "text": text})).collect();
    let results: Value = read.results.iter().map(with_status).collect();
    let value = json!({"results": results, "unread": unread, "stored": confirmed, "added": added, "model": model});
    context.out.say(
        &value,
        match confirmed {
            true => format!("Stored {count}; {added} new. Next: lodge medical review"),
            false if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() => "Nothing was stored.".into(),
            false => "Nothing was stored. If these values are right, run it again with --yes.".into(),
        },
    )
}

pub(super) fn table(results: &[LabResult]) -> Card {
    let row = |own: &LabResult| {
        let standing = own.standing();
        let status = if standing.is_out() { standing.to_string() } else { String::new() };
        [own.day.to_string(), own.name.clone(), own.reading(), own.unit.clone(), own.range.clone(), status]
    };
    out::table(["Date", "Marker", "Result", "Unit", "Reference", ""], results.iter().map(row), "")
}
