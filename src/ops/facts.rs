//! Recording and reading facts.

use std::collections::BTreeMap;
use std::path::Path;

use super::App;
use crate::clock::{Timestamp, When};
use crate::config::expand_tilde;
use crate::error::{Error, Result};
use crate::facts;
pub use crate::facts::{Derived, Filter, Recorded, View};
use crate::model::{Fact, Statement};
use crate::vault::{Note, properties};
use crate::{capture, dates, files};

/// `valid_from` is when it became true, if that was before now.
pub fn add(app: &App, mut statement: Statement, valid_from: Option<&str>) -> Result<(Fact, Recorded)> {
    let (now, privacy) = (app.now(), &app.config.privacy);
    let valid = valid_from.map(|text| past(app, text)).transpose()?.map_or(now, |when| when.begins(app.config.zone));
    if valid > now {
        return Err(Error::invalid("A fact cannot become true in the future.").hint("Capture a task for that day."));
    }
    statement.private |=
        [&statement.subject, &statement.value].iter().any(|text| capture::asks_for_privacy(text, privacy));
    app.store.write(|tx| {
        let last = facts::versions(&tx, &statement)?.pop();
        // Against a start that was given too, an earlier one may be a correction or an older value.
        let is_later = |last: &&Fact| {
            let is_dated = last.created - last.valid > chrono::TimeDelta::minutes(1);
            last.is_current() && is_dated && valid < last.valid && last.statement.value != statement.value
        };
        if let Some(later) = last.as_ref().filter(is_later) {
            let since = later.valid.day(app.config.zone);
            return Err(Error::refused(format!("The current value has been true since {since}, which is later."))
                .hint(format!(
                    "Record values oldest first. If it is wrong, run `lodge facts invalidate {}`.",
                    later.id
                )));
        }
        // A new value is as private as the one that it follows.
        statement.private |= last.is_some_and(|last| last.statement.private);
        facts::record(tx, statement, valid, now)
    })
}

pub fn list(app: &App, filter: &Filter, view: View) -> Result<Vec<Fact>> {
    facts::list(&app.store, filter, view)
}

/// A fact, and all versions of its statement.
pub fn show(app: &App, id: &str) -> Result<(Fact, Vec<Fact>)> {
    let fact = facts::get(&app.store, id)?;
    let versions = facts::versions(&app.store, &fact.statement)?;
    Ok((fact, versions))
}

/// Gives the fact, and whether it was still current.
pub fn invalidate(app: &App, id: &str) -> Result<(Fact, bool)> {
    app.store.write(|tx| {
        let fact = facts::get(&tx, id)?;
        let was_current = fact.is_current();
        Ok((facts::invalidate(tx, fact, app.now())?, was_current))
    })
}

/// The instant to look from. A whole day means its end.
pub fn instant(app: &App, text: &str) -> Result<Timestamp> {
    let when = past(app, text)?;
    Ok(when.instant().unwrap_or_else(|| Timestamp(when.ends(app.config.zone).0 - 1)))
}

/// Only a date that is written out may lie ahead.
fn past(app: &App, text: &str) -> Result<When> {
    if let Some(when) = When::parse_iso(text.trim()) {
        return Ok(when);
    }
    match dates::parse_past(text, &app.dates())? {
        when if when.day(app.config.zone) > app.moment().today() => Err(Error::invalid(format!(
            "\"{text}\" was read as {}, which is still to come.",
            when.iso(app.config.zone)
        ))
        .hint("Give a day that has come, such as monday or 2026-03-01.")),
        when => Ok(when),
    }
}

/// Brings a scope's facts in step with the properties of the notes in a folder, else in the vault.
pub fn derive(app: &App, folder: Option<&Path>, scope: &str) -> Result<Derived> {
    let folder = folder.map_or_else(|| app.config.vault(&app.home), expand_tilde);
    let Ok(folder) = folder.canonicalize() else { return Ok(Derived::default()) };
    let name = super::vault::adopt(app, &folder)?;
    let (listing, rules) = &super::reindex::list(app, &name, &super::vault::followed(app)?)?;
    let (vault, privacy, now) = (Path::new(&name), &app.config.privacy, app.now());
    let is_wanted = |path: &str| vault.join(path).starts_with(&folder) && !rules.is_template(path);
    let (mut said, mut unread) = (BTreeMap::new(), Vec::new());
    for entry in listing.notes.iter().filter(|entry| is_wanted(&entry.path)) {
        let read = Note::bytes(vault, &entry.path).and_then(|bytes| {
            let bytes = if crate::hub::note::is_lodges(&bytes) { Vec::new() } else { bytes };
            let private = Note::parse(&bytes, &entry.path, rules, privacy)?.private;
            Ok((properties::of(&files::decode(bytes, &entry.path)?), private))
        });
        let Ok((fields, private)) = read else {
            unread.push(vault.join(&entry.path));
            continue;
        };
        let field = |name: &str| fields.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        if field("status").is_some_and(|status| status.eq_ignore_ascii_case("superseded")) {
            continue;
        }
        let path = vault.join(&entry.path).display().to_string();
        let (subject, note) = (field("id").unwrap_or(&path).clone(), Some(path.clone()));
        let about = Statement { scope: scope.into(), subject, confidence: 1.0, note, private, ..Statement::default() };
        for (predicate, value) in fields {
            let statement = Statement { predicate: predicate.clone(), value, ..about.clone() };
            if statement.check().is_ok() {
                said.entry((about.subject.clone(), predicate)).or_insert(statement);
            }
        }
    }
    let (mut tally, mut statements) = (Derived::default(), said.values());
    app.store.write_in_batches(|tx| match statements.next() {
        Some(statement) => facts::derive(tx, statement.clone(), now, &mut tally).map(|()| true),
        None => Ok(false),
    })?;
    // An empty folder is likelier to be unmounted than emptied.
    let was_read = |note: &Path| {
        let inside = note.strip_prefix(vault).ok().and_then(Path::to_str).filter(|_| !listing.notes.is_empty());
        inside.is_some_and(|path| is_wanted(path) && (listing.has(path) || listing.lacks(path)))
            && !unread.iter().any(|path| path == note)
    };
    tally.ended = app.store.write(|tx| facts::end_unsaid(tx, scope, &said, was_read, now))?;
    Ok(tally)
}
