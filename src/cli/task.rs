//! `task`, `idea` and `undo`.

use std::path::Path;

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use super::edit_flags::EditFlags;
use super::{Context, hub, ingest};
use crate::chat::Chat;
use crate::error::{Error, Result};
use crate::files;
use crate::hub::{Filter, Scope};
use crate::model::{Actor, Card, Finding, FindingId, FindingJson};
use crate::ops::tasks::{Done, Manner};
use crate::ops::{self, App};
use crate::tasks::{Change, Edit};

#[derive(Debug, Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Capture a task, such as: call the dentist friday 3pm #phone +health p1 ~15m
    Add(Box<Add>),
    /// List findings, oldest first
    List(hub::List),
    /// Show all about a finding, with its history
    Show(Ids),
    /// Change fields, by flag or in the words of a capture
    Edit(Box<EditArgs>),
    /// Mark as in progress
    Start(Ids),
    /// Finish; a repeat brings its next occurrence
    Done(Ids),
    /// Give up; a repeat ends
    Drop(Ids),
    /// Hide until later
    Snooze {
        #[command(flatten)]
        ids: Ids,
        /// Such as friday, "in 2 hours" or 2027-03-15
        #[arg(long, value_name = "WHEN", default_value = "tomorrow")]
        until: String,
    },
    /// Bring back what was finished, dropped or snoozed
    Reopen(Ids),
    /// Move a repeat on to its next occurrence
    Skip(Ids),
    /// Add a note
    Note {
        /// A finding's number or key
        id: String,
        /// The note
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Keep at the top of the ranking
    Pin(Ids),
    /// Let it rank like any other
    Unpin(Ids),
    /// Bring an idea into the ranking
    Promote(Ids),
    /// Say that it is still wanted, which takes it out of the review
    Keep(Ids),
    /// Replace a captured list with one task for each line
    Split {
        /// A finding's number or key
        id: String,
    },
    /// Make all that you typed the title, taking back the dates and syntax read from it
    AsTyped {
        /// A finding's number or key
        id: String,
    },
    /// Store findings that a program gives as JSON
    Ingest(ingest::Ingest),
    /// Capture a Gmail thread, with a link back
    FromGmail(super::google::FromGmail),
}

#[derive(Debug, Args)]
pub struct Ids {
    /// Findings, by number or key
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Add {
    /// What needs doing, or - to read it from standard input
    #[arg(required = true)]
    text: Vec<String>,
    /// Keep the text as typed, without reading dates or syntax
    #[arg(long)]
    raw: bool,
    /// Make one task of each line
    #[arg(long)]
    split: bool,
    #[command(flatten)]
    fields: EditFlags,
}

#[derive(Debug, Args)]
pub struct EditArgs {
    /// Findings, then optionally text such as "friday p1 #home"; words that are no syntax become the title
    #[arg(required = true, value_name = "ID [TEXT]")]
    words: Vec<String>,
    /// The new title, exactly as typed
    #[arg(long)]
    title: Option<String>,
    #[command(flatten)]
    fields: EditFlags,
}

#[derive(Debug, Args)]
pub struct Idea {
    /// The thought, kept as typed; or `list`, or `promote ID` to make one a task
    text: Vec<String>,
}

/// A finding, with what happened around it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report<'a> {
    #[serde(flatten)]
    finding: FindingJson<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    possible_duplicate: Option<FindingId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<FindingJson<'a>>,
}

pub fn run(context: &Context, command: Command) -> Result<()> {
    let app =
        &if matches!(command, Command::List(_) | Command::Show(_)) { context.open_to_read() } else { context.open() }?;
    let edit = |edit: Edit| Change::Edit(edit.into());
    let (ids, line, change) = match command {
        Command::Add(args) => return add(context, app, *args),
        Command::FromGmail(args) => return super::google::from_gmail(context, app, &args),
        Command::Ingest(args) => return ingest::run(context, app, args),
        Command::List(args) => return hub::list(context, app, &args.filter(app)?),
        Command::Show(Ids { ids }) => return show(context, app, &ids),
        Command::Split { id } => return print_added(context, app, &ops::tasks::split(app, &Actor::Cli, &id)?),
        Command::AsTyped { id } => {
            let done = ops::tasks::keep_as_typed(app, &Actor::Cli, ops::tasks::get(app, &id)?.id)?;
            return context.out.show(&app.json(&done.what), || Ok(Chat::in_terminal(app).as_typed_card(&done)));
        }
        Command::Edit(args) => edit_request(app, *args)?,
        Command::Start(Ids { ids }) => (ids, None, Change::Start),
        Command::Done(Ids { ids }) => (ids, None, Change::Done),
        Command::Drop(Ids { ids }) => (ids, None, Change::Drop),
        Command::Snooze { ids: Ids { ids }, until } => (ids, None, Change::Snooze(until)),
        Command::Reopen(Ids { ids }) => (ids, None, Change::Reopen),
        Command::Skip(Ids { ids }) => (ids, None, Change::Skip),
        Command::Promote(Ids { ids }) => (ids, None, Change::Promote),
        Command::Keep(Ids { ids }) => (ids, None, Change::Keep),
        Command::Pin(Ids { ids }) => (ids, None, edit(Edit { pinned: Some(true), ..Edit::default() })),
        Command::Unpin(Ids { ids }) => (ids, None, edit(Edit { pinned: Some(false), ..Edit::default() })),
        Command::Note { id, text } => (vec![id], None, edit(Edit { note: Some(text.join(" ")), ..Edit::default() })),
    };
    let done = ops::tasks::amend(app, &app.request(Actor::Cli), &ids, line.as_deref(), &change)?;
    if let Err(error) = ops::calendar::follow_up(app) {
        super::out::complain("Warning", &error);
    }
    super::vault::report_unmarked(app)?;
    let reports = done.what.iter().map(|changed| Report {
        finding: app.json(&changed.finding),
        possible_duplicate: None,
        next: changed.next.as_ref().map(|next| app.json(next)),
    });
    context.out.show_each(&reports.collect::<Vec<_>>(), || Ok(Chat::in_terminal(app).changed_card(&done)))
}

fn edit_request(app: &App, args: EditArgs) -> Result<(Vec<String>, Option<String>, Change)> {
    let mut count = 1 + args.words[1..].iter().take_while(|word| word.parse::<u64>().is_ok()).count();
    let has_title = |count: usize| !ops::tasks::is_only_syntax(app, &args.words[count..].join(" "));
    // The 3 of "12 3 pm" is no finding.
    count -= usize::from(count > 1 && has_title(count) && !has_title(count - 1));
    if count > 1 && has_title(count) {
        return Err(Error::usage("That would give several findings the same title.")
            .hint("Put a text that begins with a number in quotes, or use --title."));
    }
    let (ids, line) =
        (args.words[..count].to_vec(), Some(args.words[count..].join(" ")).filter(|line| !line.is_empty()));
    let edit = Edit { title: args.title, ..args.fields.into() };
    if line.is_none() && edit == Edit::default() {
        return Err(
            Error::usage("Nothing to change was given.").hint("Try `lodge task edit 12 friday p1`, or see --help.")
        );
    }
    Ok((ids, line, Change::Edit(edit.into())))
}

fn add(context: &Context, app: &App, args: Add) -> Result<()> {
    let text = if args.text == ["-"] { files::read_text(Path::new("-"), files::SMALL)? } else { args.text.join(" ") };
    let (manner, edit) = (if args.raw { Manner::AsTyped } else { Manner::Understood }, args.fields.into());
    if args.split {
        return print_added(
            context,
            app,
            &ops::tasks::capture_list(app, &app.request(Actor::Cli), &text, &manner, &edit)?,
        );
    }
    capture(context, app, &text, &manner, &edit)
}

fn capture(context: &Context, app: &App, text: &str, manner: &Manner, edit: &Edit) -> Result<()> {
    let Done { what: finding, action } = ops::tasks::capture(app, &app.request(Actor::Cli), text, manner, edit)?;
    let twin = if context.out.json { ops::tasks::likely_duplicate(app, &finding)? } else { None };
    context.out.show(
        &Report { finding: app.json(&finding), possible_duplicate: twin.map(|twin| twin.id), next: None },
        || {
            let mut card = Chat::in_terminal(app).captured_card(&finding, action.unwrap_or_default())?;
            if ops::tasks::doubtful_words(app, &finding).is_some() {
                card.line().code(format!("lodge task as-typed {}", finding.id)).text(" takes that back.");
            }
            if ops::tasks::list_length(&finding).is_some() {
                card.line().code(format!("lodge task split {}", finding.id)).text(" makes one task of each.");
            }
            Ok(card)
        },
    )
}

fn print_added(context: &Context, app: &App, added: &Done<Vec<Finding>>) -> Result<()> {
    let values: Vec<FindingJson> = added.what.iter().map(|finding| app.json(finding)).collect();
    context.out.show(&values, || Ok(Chat::in_terminal(app).added_card(added)))
}

fn show(context: &Context, app: &App, ids: &[String]) -> Result<()> {
    #[derive(Serialize)]
    struct Shown<'a> {
        #[serde(flatten)]
        finding: FindingJson<'a>,
        subtasks: Vec<FindingId>,
        history: Vec<serde_json::Value>,
    }
    let dossiers = ids.iter().map(|id| ops::tasks::dossier(app, id)).collect::<Result<Vec<_>>>()?;
    let shown = dossiers.iter().map(|dossier| {
        Shown {
        finding: app.json(&dossier.finding),
        subtasks: dossier.subtasks.iter().map(|subtask| subtask.id).collect(),
        history: dossier.history.iter().map(|entry| {
            let at = entry.at.rfc3339(app.config.zone);
            json!({"at": at, "actor": entry.actor, "verb": entry.verb, "note": entry.note, "changes": entry.changes})
        }).collect(),
    }
    });
    context.out.show_each(&shown.collect::<Vec<_>>(), || {
        let (chat, mut card) = (Chat::in_terminal(app), Card::default());
        dossiers.iter().for_each(|dossier| _ = card.gap().append(chat.dossier_card(dossier, usize::MAX)));
        Ok(card)
    })
}

pub fn idea(context: &Context, idea: Idea) -> Result<()> {
    if let [verb, ids @ ..] = &idea.text[..]
        && verb == "promote"
        && !ids.is_empty()
        && ids.iter().all(|id| id.parse::<FindingId>().is_ok())
    {
        return run(context, Command::Promote(Ids { ids: ids.to_vec() }));
    }
    let app = &context.open()?;
    if idea.text.is_empty() || idea.text == ["list"] {
        return hub::list(context, app, &Filter { scope: Scope::Ideas, ..Filter::default() });
    }
    capture(context, app, &idea.text.join(" "), &Manner::AsTyped, &Edit { idea: Some(true), ..Edit::default() })
}

pub fn undo(context: &Context) -> Result<()> {
    let app = &context.open()?;
    let undone = ops::tasks::undo(app, &Actor::Cli, None)?;
    super::vault::report_unmarked(app)?;
    let findings: Vec<FindingJson> = undone.findings.iter().map(|finding| app.json(finding)).collect();
    let value = json!({"undone": undone.verb, "findings": findings, "others": undone.others, "partly": undone.partly});
    context.out.show(&value, || Ok(Chat::in_terminal(app).undone_card(&undone)))
}
