//! Capturing findings and changing them.

use chrono::TimeDelta;

use super::App;
pub use super::lists::{capture_list, list_length, split};
use crate::capture::{self, Reading};
use crate::clock::{Moment, Timestamp};
use crate::dates::Context;
use crate::error::{Error, Result};
use crate::model::{ActionId, Actor, Finding, FindingId, Status, Verdict};
use crate::store::history::{self, Changes, Entry};
use crate::store::{Journal, findings};
use crate::tasks::{self, Change, Changed, Edit, Undone};

/// The note on a change of title that a new reading of the capture made.
const FROM_MESSAGE: &str = "as its message says";

/// Who asks, and when they did. Relative dates count from then, however late the request arrives.
#[derive(Clone, Debug)]
pub struct Request {
    pub actor: Actor,
    pub at: Timestamp,
}

/// How captured text is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Manner {
    #[default]
    Understood,
    AsTyped,
    /// Someone else's words, from the named source: kept as typed and labelled untrusted.
    Forwarded(String),
}

/// What was done, with the action that undoes it if anything changed.
#[derive(Clone, Debug)]
pub struct Done<T> {
    pub what: T,
    pub action: Option<ActionId>,
}

/// A finding with all that belongs to it.
#[derive(Clone, Debug)]
pub struct Dossier {
    pub finding: Finding,
    pub parent: Option<Finding>,
    pub subtasks: Vec<Finding>,
    pub blockers: Vec<Finding>,
    pub dependents: Vec<Finding>,
    pub history: Vec<Entry>,
}

impl App {
    pub fn request(&self, actor: Actor) -> Request {
        Request { actor, at: self.now() }
    }

    pub(super) fn dates_at(&self, at: Timestamp) -> Context {
        Context { moment: Moment { now: at, zone: self.config.zone }, ..self.dates() }
    }

    pub(super) fn act<T>(&self, actor: &Actor, work: impl FnOnce(&Journal<'_>) -> Result<T>) -> Result<Done<T>> {
        let done = self.change(actor, |journal| Ok(Done { what: work(journal)?, action: journal.action() }))?;
        // The change stands either way, and a mark that is not written now stays owed.
        super::checkboxes::write_new(self).unwrap_or_else(crate::log::note);
        Ok(done)
    }
}

pub fn capture(app: &App, request: &Request, text: &str, manner: &Manner, edit: &Edit) -> Result<Done<Finding>> {
    let context = app.dates_at(request.at);
    app.store.write(|tx| {
        // It exists from when it was sent, so a reminder that fell due on the way is still given.
        let journal = Journal::new(tx, &app.config, &request.actor, context.moment);
        Ok(Done {
            what: journal.add(read(&journal, text, manner, edit, &context)?, "added")?,
            action: journal.action(),
        })
    })
}

/// The finding that a text and its flags describe, not yet stored.
pub(super) fn read(
    journal: &Journal<'_>,
    text: &str,
    manner: &Manner,
    edit: &Edit,
    context: &Context,
) -> Result<Finding> {
    let privacy = &journal.config.privacy;
    let mut finding = match manner {
        Manner::Understood => capture::understand(text, context, privacy)?,
        Manner::AsTyped | Manner::Forwarded(_) => capture::as_typed(text, context.moment.now, privacy)?,
    };
    if let Manner::Forwarded(source) = manner {
        finding.details.untrusted = true;
        finding.evidence.push(format!("{FORWARDED}{source}"));
    }
    edit.apply_to(&mut finding, journal, context)?;
    capture::keep_private(text, &mut finding, privacy);
    Ok(finding)
}

pub(super) const FORWARDED: &str = "Forwarded from ";

/// Applies a change to every finding named, or to none of them.
pub fn apply(app: &App, request: &Request, names: &[String], change: &Change) -> Result<Done<Vec<Changed>>> {
    amend(app, request, names, None, change)
}

/// Like [`apply`], after first setting whatever a line of capture syntax says. Its other words become the title.
pub fn amend(
    app: &App,
    request: &Request,
    names: &[String],
    line: Option<&str>,
    change: &Change,
) -> Result<Done<Vec<Changed>>> {
    let context = app.dates_at(request.at);
    let line = line.map(capture::checked).transpose()?;
    let line = line.map(|line| destination_in(line).filter(|to| is_only_syntax(app, to)).unwrap_or(line));
    app.act(&request.actor, |journal| {
        let mut ids =
            names.iter().map(|name| Ok(findings::resolve(&journal.tx, name)?.id)).collect::<Result<Vec<_>>>()?;
        let mut seen = std::collections::HashSet::new();
        ids.retain(|id| seen.insert(*id));
        let apply = |id: FindingId| {
            let stored = journal.get(id)?;
            let mut amended = stored.clone();
            super::incidents::guard(app, stored.id, change)?;
            if let Some(line) = line {
                Reading::about(stored.due, line, &context).apply_to(&mut amended, context.moment);
            }
            let texts = if let Change::Edit(edit) = change { [&edit.note, &edit.title] } else { [&None; 2] };
            for text in texts.into_iter().flatten().map(String::as_str).chain(line) {
                capture::keep_private(text, &mut amended, &app.config.privacy);
            }
            if amended != stored {
                amended = journal.save(&stored, amended, "edited", None)?;
            }
            let changed = tasks::apply(journal, &amended, change, &context)?;
            tasks::require_effect(journal, &stored, &changed.finding)?;
            Ok(Changed { already: changed.already && amended == stored, ..changed })
        };
        ids.into_iter().map(apply).collect()
    })
}

/// The "monday" of "move it to monday".
pub fn destination_in(line: &str) -> Option<&str> {
    let (verb, rest) = line.split_once(char::is_whitespace)?;
    ["move", "reschedule", "postpone", "push"].iter().find(|own| own.eq_ignore_ascii_case(verb))?;
    Some(
        ["it ", "this ", "to ", "until "]
            .iter()
            .fold(rest.trim(), |rest, word| rest.strip_prefix(word).unwrap_or(rest)),
    )
}

/// Whether a line is all syntax and dates, with no words left for a title.
pub fn is_only_syntax(app: &App, line: &str) -> bool {
    !line.contains('\n') && Reading::of(line, &app.dates()).title.is_empty()
}

/// The words that a capture's date was read from, if they could as well belong in its title.
pub fn doubtful_words<'a>(app: &App, finding: &'a Finding) -> Option<&'a str> {
    let line = typed_line(finding).filter(|_| finding.due.is_some())?;
    Reading::of(line, &app.dates_at(finding.surfaced_at)).doubtful(line)
}

/// Whether a capture asked for a reminder and has none.
pub fn lacks_reminder(app: &App, finding: &Finding) -> bool {
    finding.due.is_none()
        && finding.details.reminders.is_empty()
        && typed_line(finding)
            .is_some_and(|line| Reading::of(line, &app.dates_at(finding.surfaced_at)).lacks_reminder())
}

fn typed_line(finding: &Finding) -> Option<&str> {
    capture::lines(finding.details.original.as_deref()?).next()
}

/// Takes back what was read into a capture, making its whole text the title.
pub fn keep_as_typed(app: &App, actor: &Actor, id: FindingId) -> Result<Done<Finding>> {
    app.act(actor, |journal| {
        let stored = journal.get(id)?;
        let text = capture::typed_text(&stored);
        let plain = capture::as_typed(text, stored.surfaced_at, &app.config.privacy)?;
        reread(app, journal, &stored, &plain, "kept as typed")
    })
}

/// Brings a finding up to date with the edited text of the message that it was captured from.
pub fn recapture(app: &App, request: &Request, id: FindingId, text: &str) -> Result<Done<Finding>> {
    app.act(&request.actor, |journal| {
        let stored = journal.get(id)?;
        let was_kept = history::of(&journal.tx, id)?.iter().any(|entry| entry.verb == "kept as typed")
            && stored.details.original.is_none();
        // Telegram also reports edits that change no word.
        if text.trim() == capture::typed_text(&stored) {
            return Ok(stored);
        }
        if stored.status.is_closed() {
            return Err(Error::refused(format!("#{id} is {}, so editing its message changes nothing.", stored.status))
                .hint("To change an open task, reply to its card or use /edit."));
        }
        let fresh = if was_kept || stored.details.untrusted || stored.details.idea {
            capture::as_typed(text, stored.surfaced_at, &app.config.privacy)?
        } else {
            understand_edit(app, &stored, text, request.at)?
        };
        reread(app, journal, &stored, &fresh, "edited")
    })
}

/// A day that an edit left alone stays, whatever the time. A new day, or a time such as "in 2 hours", counts from the edit.
fn understand_edit(app: &App, stored: &Finding, text: &str, edited: Timestamp) -> Result<Finding> {
    let read = |text: &str, at| capture::understand(text, &app.dates_at(at), &app.config.privacy);
    let (old, new) = (read(capture::typed_text(stored), stored.surfaced_at)?, read(text, stored.surfaced_at)?);
    let Some(due) = new.due.filter(|due| Some(*due) != old.due) else { return Ok(new) };
    let (fresh, zone) = (Finding { surfaced_at: new.surfaced_at, ..read(text, edited)? }, app.config.zone);
    let day = |finding: &Finding| finding.due.map(|due| due.day(zone));
    let (minute, time) = (TimeDelta::minutes(1), |finding: &Finding| finding.due?.instant());
    let is_elapsed = time(&read(text, edited + minute)?).is_some_and(|later| time(&fresh) == Some(later - minute));
    if day(&old) == day(&new) && !is_elapsed {
        let since = day(stored).map_or(TimeDelta::zero(), |stored| stored - due.day(zone));
        return Ok(Finding { due: due.shifted(since, zone), ..new });
    }
    // A date that has passed since the capture is not next year's.
    let has_lapsed = day(&fresh).is_some_and(|fresh| (fresh - due.day(zone)).num_days() >= 365);
    Ok(if has_lapsed { new } else { fresh })
}

/// Changes the fields in which a new reading of a capture differs from the old one, and keeps what was changed since.
fn reread(app: &App, journal: &Journal<'_>, stored: &Finding, fresh: &Finding, verb: &str) -> Result<Finding> {
    let privacy = &app.config.privacy;
    let old = match &stored.details.original {
        Some(text) => capture::understand(text, &app.dates_at(stored.surfaced_at), privacy)?,
        None => capture::as_typed(&title_in_message(journal, stored)?, stored.surfaced_at, privacy)?,
    };
    let mut after = Changes::between(&old, fresh)?.applied_to(stored)?;
    stored.tags.iter().filter(|tag| !old.has_tag(tag)).for_each(|tag| after.add_tag(tag));
    let note = (old.title != fresh.title).then_some(FROM_MESSAGE);
    journal.save(stored, after, verb, note)
}

/// The title that its capture last gave it, whatever it has been renamed to since.
fn title_in_message(journal: &Journal<'_>, stored: &Finding) -> Result<String> {
    let history = history::of(&journal.tx, stored.id)?;
    let since = history.iter().rposition(|entry| entry.note.as_deref() == Some(FROM_MESSAGE)).map_or(0, |at| at + 1);
    let earlier = history::past_values(&history[since..], "title").find_map(|title| title.as_str());
    Ok(earlier.unwrap_or(&stored.title).into())
}

pub fn last_action(app: &App) -> Result<Option<ActionId>> {
    history::last_action(&app.store)
}

pub fn undo(app: &App, actor: &Actor, action: Option<ActionId>) -> Result<Undone> {
    actor.require_owner("undo")?;
    let deed = super::deeds::undo(app, action, |action| undo_on_findings(app, actor, Some(action)))?;
    deed.map_or_else(|| undo_on_findings(app, actor, action), Ok)
}

fn undo_on_findings(app: &App, actor: &Actor, action: Option<ActionId>) -> Result<Undone> {
    let done = app.act(actor, |journal| {
        let mut undone = tasks::undo(journal, action)?;
        for finding in undone.findings.iter_mut().filter(|finding| finding.status == Status::InProgress) {
            // Closing it stopped the run that had it in progress.
            super::runs::release(app, finding.id)?;
            *finding = journal.get(finding.id)?;
        }
        Ok(undone)
    })?;
    Ok(done.what)
}

/// Undoes the owner's last action on one finding.
pub fn undo_latest_on(app: &App, actor: &Actor, name: &str) -> Result<Undone> {
    let action = history::last_action_on(&app.store, get(app, name)?.id)?;
    undo(app, actor, Some(action.ok_or_else(|| Error::refused("There is nothing to undo on it."))?))
}

/// Carries out what the owner decided about a finding in the review, as one action.
pub fn review(app: &App, actor: &Actor, id: FindingId, verdict: &Verdict) -> Result<Done<Vec<Changed>>> {
    app.act(actor, |journal| {
        let apply = |change: Change| {
            super::incidents::guard(app, id, &change)?;
            tasks::apply(journal, &journal.get(id)?, &change, &app.dates())
        };
        Ok(vec![match verdict {
            // It was closed somewhere else after its card was sent.
            _ if journal.get(id)?.status == Status::Done => apply(Change::Done)?,
            _ if journal.get(id)?.status == Status::Dropped => apply(Change::Drop)?,
            Verdict::Keep => apply(Change::Keep)?,
            Verdict::Done => apply(Change::Done)?,
            Verdict::Drop => apply(Change::Drop)?,
            Verdict::Reschedule(phrase) => {
                apply(Change::Keep)?;
                let moved = apply(Change::Edit(Edit { due: Some(phrase.clone()), ..Edit::default() }.into()))?;
                Changed { verb: "rescheduled", ..moved }
            }
        }])
    })
}

pub fn get(app: &App, name: &str) -> Result<Finding> {
    findings::resolve(&app.store, name)
}

pub fn history(app: &App, id: FindingId) -> Result<Vec<Entry>> {
    history::of(&app.store, id)
}

pub fn dossier(app: &App, name: &str) -> Result<Dossier> {
    app.store.read(|db| {
        let finding = findings::resolve(db, name)?;
        Ok(Dossier {
            parent: finding.details.parent.map(|id| findings::get(db, id)).transpose()?,
            subtasks: findings::subtasks(db, finding.id)?,
            blockers: tasks::open_blockers(db, &finding)?,
            dependents: findings::dependents(db, finding.id)?
                .into_iter()
                .filter(|other| !other.status.is_closed())
                .collect(),
            history: history::of(db, finding.id)?,
            finding,
        })
    })
}

pub fn likely_duplicate(app: &App, finding: &Finding) -> Result<Option<Finding>> {
    capture::likely_duplicate(&app.store, finding)
}

/// The findings that the review offers, and how many there are in all.
pub fn to_review(app: &App, limit: usize) -> Result<(Vec<tasks::review::Candidate>, usize)> {
    app.store.read(|db| tasks::review::candidates(db, &app.config.review, app.now(), limit))
}
