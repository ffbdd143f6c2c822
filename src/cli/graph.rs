//! `graph`, `impact` and `onboard`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::{Context, audit, out};
use crate::error::Result;
use crate::graph::{Freshness, Graph};
use crate::model::{Card, words};
use crate::ops::checkouts::Checkout;
use crate::ops::{self, App};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Read every file, and make the graph anew
    Init(Folder),
    /// Read the files that have changed
    Sync {
        #[command(flatten)]
        folder: Folder,
        /// Make findings of the most used files that no test reaches
        #[arg(long)]
        tickets: bool,
    },
    /// Show the graph's size, and how far it is behind
    Status(Folder),
}

#[derive(Debug, Args)]
pub struct Folder {
    /// A folder or a project's name [default: the project around the working directory]
    path: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Impact {
    /// A file, a folder, NAME, TYPE.NAME or FILE:NAME
    target: String,
    #[command(flatten)]
    folder: Folder,
    /// Follow uses only this many steps
    #[arg(long, value_name = "N")]
    depth: Option<std::num::NonZeroUsize>,
    /// How many to list of each kind; --json lists all
    #[arg(long, value_name = "N", default_value_t = 25)]
    limit: usize,
}

#[derive(Debug, Args)]
pub struct Onboard {
    #[command(flatten)]
    folder: Folder,
    /// The file to write, or - to print it [default: tours/NAME.md in the vault]
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
}

pub fn run(context: &Context, command: &Command) -> Result<()> {
    let app = &context.open()?;
    let (Command::Init(folder) | Command::Sync { folder, .. } | Command::Status(folder)) = command;
    let checkout = &Checkout::at(app, folder.path.as_deref())?;
    let is_status = matches!(command, Command::Status(_));
    let made = match is_status {
        true => ops::graph::status(app, checkout)?,
        false => Some(sync(app, checkout, matches!(command, Command::Init(_)))?),
    };
    let Some((graph, freshness)) = made else {
        let sentence = format!("{} has no graph yet. `lodge graph init` makes it.", checkout.name);
        return context.out.say(&json!({"built": false, "current": false}), sentence);
    };
    let (size, Freshness { changed, removed, skipped }) = (graph.size(), freshness);
    let is_current = !is_status || changed + removed == 0;
    let languages: Vec<String> = size.languages.iter().map(|(language, files)| format!("{files} {language}")).collect();
    let mut card = Card::default();
    card.bold(&checkout.name).text(format!(": {} ({}), ", words::count(size.files, "file"), languages.join(", ")));
    card.text(format!("{}, {}.", words::count(size.symbols, "symbol"), words::count(size.references, "reference")));
    card.line().text(match (changed + removed, is_status) {
        (0, _) => "It is up to date.".into(),
        (_, true) => format!("It is behind: {changed} changed, {removed} removed. `lodge graph sync` catches up."),
        (_, false) => format!("Read {}, dropped {removed}.", words::count(changed, "file")),
    });
    for (label, paths) in
        [("Left out, as too large, minified or unreadable", &skipped), ("Parsed in part", &size.partial)]
    {
        if let Some(first) = paths.first() {
            card.line().faint(format!("{label}: {}, such as {first}", words::count(paths.len(), "file")));
        }
    }
    let mut value = serde_json::to_value(size)?;
    let state =
        json!({"built": true, "current": is_current, "changed": changed, "removed": removed, "skipped": skipped});
    state.as_object().into_iter().flatten().for_each(|(key, own): (_, &Value)| value[key] = own.clone());
    let wants_tickets = matches!(command, Command::Sync { tickets: true, .. });
    let filed = wants_tickets.then(|| ops::graph::file(app, checkout, &graph)).transpose()?;
    audit::show_with_tickets(context, value, card, filed.as_ref())
}

pub fn impact(context: &Context, args: &Impact) -> Result<()> {
    let app = &context.open()?;
    let checkout = &Checkout::at(app, args.folder.path.as_deref())?;
    // A file may also be named from the working directory, as the shell completes it.
    let real = Path::new(&args.target).canonicalize().ok().filter(|path| path.is_file());
    let inside = real.as_deref().and_then(|path| path.strip_prefix(&checkout.root).ok()?.to_str());
    let depth = args.depth.map_or(usize::MAX, usize::from);
    let impact = sync(app, checkout, false)?.0.impact(inside.unwrap_or(&args.target), depth)?;
    context.out.show(&impact, || Ok(impact.card(args.limit)))
}

pub fn onboard(context: &Context, args: &Onboard) -> Result<()> {
    let app = &context.open()?;
    let checkout = &Checkout::at(app, args.folder.path.as_deref())?;
    let tour = ops::graph::tour(checkout, &sync(app, checkout, false)?.0);
    if args.to.as_deref() == Some(Path::new("-")) {
        return context.out.say(&json!({"path": null, "tour": tour}), tour.trim_end());
    }
    let path = ops::graph::save_tour(app, checkout, &tour, args.to.as_deref())?;
    context.out.say(&json!({"path": path, "tour": tour}), format!("Wrote the tour to {}.", path.display()))
}

fn sync(app: &App, checkout: &Checkout, afresh: bool) -> Result<(Graph, Freshness)> {
    let spinner = out::spinner();
    let synced = ops::graph::sync(app, checkout, afresh, &|left| spinner.set_message(format!("{left} files to read")));
    spinner.finish_and_clear();
    synced
}
