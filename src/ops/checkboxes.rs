//! Carrying changes of status back to the notes, and owning up where that fails.

use std::collections::BTreeSet;
use std::path::Path;

use chrono::TimeDelta;

use super::{App, index, reindex, vault};
use crate::error::{Error, Result};
use crate::model::{Actor, Card, Finding};
use crate::store::history::{self, Entry};
use crate::store::outbox::{self, Placement};
use crate::store::{Store, findings};
use crate::vault::tick::{self, Outcome};
use crate::vault::ties::{self, Owed, Tie};

/// How long a command has to tell of a problem itself, before a message does.
const COMMANDS_TURN: TimeDelta = TimeDelta::minutes(1);

/// Writes the marks of findings that have just changed. Inside a write it does nothing, and the daemon's turn comes.
pub fn write_new(app: &App) -> Result<()> {
    write(app, |owed| owed == Owed::Now)
}

/// Also tries again the notes that could not be written before.
pub fn write_all(app: &App) -> Result<()> {
    write(app, |_| true)
}

fn write(app: &App, wanted: impl Fn(Owed) -> bool) -> Result<()> {
    let mut owed = if app.store.is_autocommit() { ties::unsettled(&app.store)? } else { Vec::new() };
    owed.retain(|tie| tie.owed.is_some_and(&wanted));
    if owed.is_empty() {
        return Ok(());
    }
    // The index's lock keeps a scan from reading the old mark and taking it for the owner's word.
    index::with(app, |index| {
        let mut scanned = BTreeSet::new();
        owed.iter().try_for_each(|tie| write_one(app, index, tie, &mut scanned))
    })
}

fn write_one(app: &App, index: &Store, tie: &Tie, scanned: &mut BTreeSet<String>) -> Result<()> {
    let mut outcome = tick::write(&app.store, tie, &app.config.privacy)?;
    if matches!(outcome, Outcome::Changed) && Path::new(&tie.vault).is_dir() && scanned.insert(tie.vault.clone()) {
        reindex::run(app, index, &tie.vault, &vault::followed(app)?, &mut |_, _| {})?;
        outcome = tick::write(&app.store, tie, &app.config.privacy)?;
    }
    match outcome {
        Outcome::Agreed => Ok(()),
        Outcome::Changed => tick::postpone(&app.store, tie, "the note cannot be reached"),
        Outcome::Unwritable(error) => tick::postpone(&app.store, tie, error.message.trim_end_matches('.')),
    }
}

/// Takes the problems with what was done on the command line, for it to show.
pub fn take_problems(app: &App) -> Result<Vec<Error>> {
    let mut problems = Vec::new();
    for (tie, finding, entry) in untold(app)? {
        if entry.actor == Actor::Cli.to_string() && app.store.write(|tx| ties::mark_told(tx, &tie))? {
            problems.push(complaint(&tie, &finding));
        }
    }
    Ok(problems)
}

/// Writes what is newly owed, and sends a message about each problem to where the change was made.
pub fn settle(app: &App) -> Result<()> {
    write_new(app)?;
    for (tie, finding, entry) in untold(app)? {
        if entry.actor == Actor::Cli.to_string() && (app.now() - entry.at).abs() < COMMANDS_TURN {
            continue;
        }
        let Finding { id, status, .. } = finding;
        let notice = &Card::of(if app.config.privacy.is_private(&finding) {
            format!("⚠️ #{id} is {status}, but Lodge could not mark it in its note.")
        } else {
            format!("⚠️ {}", complaint(&tie, &finding))
        })
        .into();
        let chat = entry.actor.strip_prefix("telegram:").and_then(|user| user.parse().ok());
        app.store.write(|tx| match (ties::mark_told(tx, &tie)?, chat) {
            (false, _) => Ok(()),
            (true, Some(chat)) => outbox::reply(tx, chat, notice, Placement::New, app.now()),
            (true, None) => outbox::tell(tx, notice, Placement::New, app.now()),
        })?;
    }
    Ok(())
}

/// Each tie with a problem, with its finding and the change that could not be written.
fn untold(app: &App) -> Result<Vec<(Tie, Finding, Entry)>> {
    let mut untold = Vec::new();
    for tie in ties::unsettled(&app.store)?.into_iter().filter(|tie| tie.problem.is_some()) {
        let id = tie.finding.unwrap_or_default();
        let change = findings::find(&app.store, id)?.zip(history::last_change_of_status(&app.store, id)?);
        untold.extend(change.map(|(finding, entry)| (tie, finding, entry)));
    }
    Ok(untold)
}

fn complaint(tie: &Tie, Finding { id, status, .. }: &Finding) -> Error {
    let problem = tie.problem.as_deref().unwrap_or_default();
    Error::failed(format!("#{id} is {status}, but nothing was written to {}: {problem}.", tie.path)).hint(
        match tie.owed {
            Some(_) => "Lodge marks it as soon as it can.",
            None => "Change the checkbox in the note yourself, if it is still there.",
        },
    )
}
