//! `vault`.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::{Value, json};

use super::{Context, import, out};
use crate::error::Result;
use crate::model::{Card, Status, text, words};
use crate::ops::index::Look;
use crate::ops::vault::Task;
use crate::ops::{self, App};
use crate::vault::{Graph, Link};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Read the notes that are new or have changed
    Reindex {
        /// Only this folder, which is followed from then on
        #[arg(long, value_name = "DIR")]
        vault: Option<PathBuf>,
        /// Also record the notes' properties as facts in this scope
        #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
        scope: Option<String>,
    },
    /// Embed what is new, so that search also goes by meaning
    Embed(super::embed::Embed),
    /// List every checkbox
    Tasks {
        /// Only those that are open or in progress
        #[arg(long)]
        open: bool,
    },
    /// List the links to a note
    Backlinks {
        /// Its path, name, alias or title
        #[arg(required = true)]
        note: Vec<String>,
    },
    /// List the notes that share links or tags with a note
    Related {
        /// Its path, name, alias or title
        #[arg(required = true)]
        note: Vec<String>,
        /// The most notes to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// List the links that lead nowhere
    #[command(alias = "broken-links")]
    Broken,
    /// What the daemon runs when notes have changed
    #[command(hide = true)]
    Refresh,
    /// List the vaults that Lodge follows
    List,
    /// Stop following a vault that `reindex --vault` was given
    Forget {
        /// Its folder
        #[arg(value_name = "DIR")]
        vault: PathBuf,
    },
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app = &context.open()?;
    if !matches!(
        command,
        Command::Reindex { .. } | Command::Refresh | Command::Embed(_) | Command::List | Command::Forget { .. }
    ) {
        let warnings = import::with_late_progress(|progress| ops::vault::refresh(app, Look::Thorough, progress))?;
        warnings.iter().for_each(|warning| out::complain("Warning", warning));
    }
    match command {
        Command::Reindex { vault, scope } => reindex(context, app, vault.as_deref(), scope.as_deref()),
        Command::Embed(args) => return super::embed::run(context, &args),
        Command::Tasks { open } => tasks(context, app, open),
        Command::Backlinks { note } => {
            let (graph, note) = ops::vault::note(app, &note.join(" "))?;
            let links = graph.links().filter(|(from, _, to)| *to == Some(note) && *from != note);
            print_links(context, links.map(|(from, link, _)| (&graph, from, link)), "No note links to it.")
        }
        Command::Related { note, limit } => related(context, ops::vault::note(app, &note.join(" "))?, limit),
        Command::Broken => {
            let graphs = ops::vault::graphs(app)?;
            let broken = graphs.iter().flat_map(|graph| {
                graph.links().filter(|(.., to)| to.is_none()).map(move |(from, link, _)| (graph, from, link))
            });
            print_links(context, broken, "No link is broken.")
        }
        Command::Refresh => {
            let warnings = ops::vault::refresh(app, Look::Thorough, &mut |_, _| {})?;
            let warnings: Vec<String> = warnings.iter().map(ToString::to_string).collect();
            return context.out.say(&warnings, warnings.join("\n"));
        }
        Command::List => {
            let vaults: Vec<String> = ops::vault::named(app)?.iter().map(|vault| vault.display().to_string()).collect();
            context.out.say(&vaults, vaults.join("\n"))
        }
        Command::Forget { vault } => {
            ops::vault::forget(app, &vault)?;
            let sentence = format!("{} is no longer followed. Its findings stay as they are.", vault.display());
            context.out.say(&json!({"forgotten": vault.to_string_lossy()}), sentence)
        }
    }?;
    report_unmarked(app)
}

/// Says which changes of status have not reached their notes.
pub(super) fn report_unmarked(app: &App) -> Result<()> {
    ops::checkboxes::take_problems(app)?.iter().for_each(|problem| out::complain("Warning", problem));
    Ok(())
}

fn reindex(context: &Context, app: &App, vault: Option<&Path>, scope: Option<&str>) -> Result<()> {
    let done = import::with_late_progress(|progress| ops::vault::reindex(app, vault, progress))?;
    done.problems.iter().for_each(|problem| out::complain("Warning", problem));
    let problems: Vec<String> = done.problems.iter().map(ToString::to_string).collect();
    let mut sentence = format!("{}, {} changed.", words::count(done.notes, "note"), done.changed);
    if done.notes == 0 && vault.is_none() && app.config.own_vault(&app.home).is_none() {
        sentence.push_str(" `lodge config set vault DIR` names your own notes.");
    }
    let mut value = json!({"notes": done.notes, "changed": done.changed, "problems": problems});
    if let Some(facts) = scope.map(|scope| ops::facts::derive(app, vault, scope)).transpose()? {
        let ops::facts::Derived { added, updated, unchanged, ended } = facts;
        sentence += &format!("\nFacts: {added} added, {updated} updated, {unchanged} unchanged, {ended} ended.");
        value["facts"] = json!(facts);
    }
    ops::embedding::launch(app);
    context.out.say(&value, sentence)
}

fn tasks(context: &Context, app: &App, only_open: bool) -> Result<()> {
    let line = |task: &Task| {
        let mark = match task.status {
            Status::Open | Status::Snoozed => ' ',
            Status::InProgress => '/',
            Status::Done => 'x',
            Status::Dropped => '-',
        };
        let finding = task.finding.map(|id| format!(" · #{id}")).unwrap_or_default();
        let mut card = Card::of(format!("[{mark}] {}", text::one_line(&task.text, 300)));
        card.faint(format!(" — {}:{}{finding}", task.path, task.line));
        card
    };
    let mut list = context.out.list();
    for task in ops::vault::tasks(app)?.iter().filter(|task| !only_open || !task.status.is_closed()) {
        list.item(|| task, || line(task))?;
    }
    list.finish("No note has such a checkbox.")
}

fn print_links<'a>(
    context: &Context,
    links: impl Iterator<Item = (&'a Graph, usize, &'a Link)>,
    if_none: &str,
) -> Result<()> {
    let mut list = context.out.list();
    for (graph, from, Link { target, line }) in links {
        let (path, outline) = &graph.notes[from];
        let value = || json!({"path": path, "title": outline.title, "line": line, "target": target});
        list.item(value, || Card::of(format!("{path}:{line} → {target}")))?;
    }
    list.finish(if_none)
}

fn related(context: &Context, (graph, note): (Graph, usize), limit: usize) -> Result<()> {
    let related: Vec<_> =
        graph.related(note).into_iter().take(limit).map(|(other, why)| (&graph.notes[other], why)).collect();
    let values: Vec<Value> = related
        .iter()
        .map(|((path, outline), why)| json!({"path": path, "title": outline.title, "reasons": why}))
        .collect();
    let rows = related.iter().map(|((path, _), why)| [path.clone(), why.join(", ")]);
    context.out.show(&values, || Ok(out::table(["Note", "Why"], rows, "No note shares a link or a tag with it.")))
}
