//! Opening, following and ending incidents.

pub mod diagnosis;
mod environment;
pub mod health_check;
pub mod operating;
pub mod playbooks;
pub mod postmortems;
pub mod worker;

use std::path::PathBuf;

use serde_json::{Value, json};

use super::App;
use super::approvals::Approval;
use super::checkouts::PROJECT_TAG;
pub use crate::audit::secrets::redact_commands as without_secrets;
use crate::clock::When;
use crate::error::{Error, OnPath, Result};
use crate::incident::timeline::{self, Entry, Kind, Remark};
use crate::incident::{self, Incident, Status, effects, inverse_text};
use crate::model::{self, Actor, Finding, FindingId, Probe, Severity, text};
use crate::pipeline::projects;
use crate::store::{Journal, findings};
use crate::{approvals, capture, tasks};

const MAX_NOTE_BYTES: usize = 64 << 10;
/// How many remarks the finding carries, which is what a run learns of the incident.
const EVIDENCE: usize = 20;

/// An incident as the one who opens it describes it.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub symptom: String,
    pub severity: Severity,
    pub check: Option<Probe>,
    pub project: Option<String>,
    /// Where its commands run if there is no project; else the user's home.
    pub folder: Option<PathBuf>,
}

/// An incident with all that is shown of it, without secrets. Its commands are for reading, and never run.
pub struct Dossier {
    pub incident: Incident,
    pub check: Option<String>,
    pub finding: Finding,
    pub timeline: Vec<Entry>,
    pub pending: Option<Approval>,
}

pub fn start(app: &App, actor: &Actor, draft: Draft) -> Result<Incident> {
    if draft.symptom.trim().is_empty() {
        return Err(
            Error::invalid("An incident needs a symptom.").hint("Say what is wrong, such as: checkout answers 500")
        );
    }
    let (now, symptom) = (app.now().whole_seconds(), capture::checked(&draft.symptom)?);
    let project = draft.project.as_deref().map(|name| projects::choose(&app.store, Some(name))).transpose()?;
    let folder = folder_of(app, project.as_ref().map(|project| project.path.clone()).or(draft.folder));
    let mut finding = Finding {
        domain: "incident".into(),
        kind: model::Kind::Risk,
        status: model::Status::InProgress,
        urgency: 5,
        severity: 5 - draft.severity as u8,
        due: Some(When::At(now)),
        tags: project.iter().map(|project| format!("{PROJECT_TAG}{}", project.name)).collect(),
        ..Finding::task(quoted(symptom, 300), now)
    };
    (finding.details.pinned, finding.details.untrusted) = (true, !actor.is_owner());
    capture::keep_private(symptom, &mut finding, &app.config.privacy);
    let (severity, check, project) = (draft.severity, draft.check, project.map(|project| project.name));
    let folder = folder.canonicalize().on_path("find", &folder)?;
    app.change(actor, |journal| {
        let id = journal.without_undo().add(finding, "added")?.id;
        let incident = Incident { id, severity, started_at: now, folder, project, check, ..Incident::default() };
        incident.save(journal.tx)?;
        timeline::append(journal.tx, id, Entry::new(Kind::Opened, actor, symptom, now))?;
        Ok(incident)
    })
}

fn folder_of(app: &App, given: Option<PathBuf>) -> PathBuf {
    given.or_else(std::env::home_dir).filter(|folder| folder.is_dir()).unwrap_or_else(|| app.home.root().into())
}

pub fn get(app: &App, id: FindingId) -> Result<Incident> {
    incident::find(&app.store, id)?.ok_or_else(|| {
        Error::not_found(format!("There is no incident {id}.")).hint("`lodge incident list` shows them.")
    })
}

/// The incident of this number or, without one, the only open one, or else the newest.
pub fn choose(app: &App, id: Option<FindingId>) -> Result<FindingId> {
    match (id, &incident::latest(&app.store, 2)?[..]) {
        (Some(id), _) => Ok(get(app, id)?.id),
        (None, []) => {
            Err(Error::not_found("There has been no incident.").hint("`lodge incident start SYMPTOM` opens one."))
        }
        (None, [_, second]) if second.is_open() => Err(Error::refused("Several incidents are open.")
            .hint("Give the number of one: `lodge incident list` shows them.")),
        (None, [first, ..]) => Ok(first.id),
    }
}

pub fn list(app: &App, limit: u32) -> Result<Vec<(Incident, Finding)>> {
    with_findings(app, incident::latest(&app.store, limit)?)
}

pub fn open(app: &App) -> Result<Vec<(Incident, Finding)>> {
    with_findings(app, incident::open(&app.store)?)
}

fn with_findings(app: &App, all: Vec<Incident>) -> Result<Vec<(Incident, Finding)>> {
    all.into_iter().map(|incident| findings::get(&app.store, incident.id).map(|finding| (incident, finding))).collect()
}

pub fn dossier(app: &App, id: FindingId) -> Result<Dossier> {
    let mut incident = get(app, id)?;
    let (finding, mut timeline) = (findings::get(&app.store, id)?, timeline::of(&app.store, id)?);
    let mut check = incident.check.as_ref().map(ToString::to_string);
    let entries = timeline.iter_mut().flat_map(|entry| [&mut entry.text, &mut entry.output]);
    for text in entries.chain(incident.texts_mut()).chain(&mut check) {
        *text = without_secrets(text);
    }
    Ok(Dossier { pending: pending(app, &incident)?, incident, check, finding, timeline })
}

/// A line for a title or for evidence. Secrets go first, since one that is cut off is no longer recognised.
pub fn quoted(said: &str, length: usize) -> String {
    text::one_line(&without_secrets(said), length).into_owned()
}

fn pending(app: &App, incident: &Incident) -> Result<Option<Approval>> {
    let asked = incident.asked.map(|id| super::approvals::get(app, id)).transpose()?;
    Ok(asked.filter(|approval| approval.status_at(app.now()) == approvals::Status::Pending))
}

/// Changes an incident in one transaction, which `undo` does not take back.
fn change<T>(
    app: &App,
    actor: &Actor,
    id: FindingId,
    work: impl FnOnce(&Journal<'_>, &mut Incident) -> Result<T>,
) -> Result<T> {
    app.change(actor, |journal| {
        let mut incident = get(app, id)?;
        let value = work(&journal.without_undo(), &mut incident)?;
        incident.save(journal.tx).map(|()| value)
    })
}

/// Adds to the timeline, also after the end, and gives the entry's number.
pub fn note(app: &App, actor: &Actor, id: FindingId, remark: Remark, said: &str) -> Result<usize> {
    let said = said.trim();
    if said.is_empty() || said.len() > MAX_NOTE_BYTES {
        return Err(Error::invalid("A note has some text, and at most 64 KiB of it."));
    }
    let number = change(app, actor, id, |journal, _| {
        let entry = Entry::new(remark.into(), actor, said, app.now());
        let line = format!("{}: {}", entry.kind, quoted(said, 500));
        let number = timeline::append(journal.tx, id, entry)?;
        journal.change(id, "noted", |finding| {
            finding.evidence.push(format!("T{number} {line}"));
            finding.evidence.drain(..finding.evidence.len().saturating_sub(EVIDENCE));
            finding.details.untrusted |= !actor.is_owner();
            capture::keep_private(said, finding, &app.config.privacy);
            Ok(())
        })?;
        Ok(number)
    })?;
    postmortems::withdraw_private(app).map(|()| number)
}

/// Resolves an incident if its check passes, or this one. With a reason, nothing is checked. Never call it in a write.
pub fn end(app: &App, actor: &Actor, id: FindingId, check: Option<Probe>, reason: Option<&str>) -> Result<()> {
    actor.require_owner("end an incident")?;
    let incident = get(app, id)?;
    require_open(&incident).and_then(|()| operating::require_idle(&incident))?;
    let (kind, said, output) = match (reason, check.or(incident.check)) {
        (Some(reason), _) => (Kind::Overridden, format!("Ended without a check: {}", stated(reason)?), String::new()),
        (None, Some(check)) => match effects::probe(&check, &incident.folder, &app.store, &app.home, app.clock)? {
            (None, output) => (Kind::Resolved, format!("The check passed: {check}"), output),
            (Some(how), output) => {
                let entry = Entry::new(Kind::Check, actor, format!("The check failed: {check} — {how}"), app.now());
                app.store.write(|tx| timeline::append(tx, id, Entry { output, ..entry }))?;
                return Err(Error::failed(format!("The check failed, so incident {id} stays open.")).hint(format!(
                    "`lodge incident status {id}` shows how. To end it anyway, give a reason with --override."
                )));
            }
        },
        (None, None) => {
            return Err(Error::refused(format!("Incident {id} has no check, so nothing shows that it is over."))
                .hint("Give a command or an address with --check, or a reason with --override."));
        }
    };
    change(app, actor, id, |journal, incident| {
        operating::require_idle(incident)?;
        close(app, journal, actor, incident, Entry { output, ..Entry::new(kind, actor, said, app.now()) })
    })
}

/// Gives an incident up. A command that is running is left to finish, and no other begins but those of a rollback.
pub fn abort(app: &App, actor: &Actor, id: FindingId, reason: &str) -> Result<()> {
    actor.require_owner("abort an incident")?;
    let entry = Entry::new(Kind::Aborted, actor, format!("Aborted: {}", stated(reason)?), app.now());
    change(app, actor, id, |journal, incident| {
        incident
            .work
            .iter_mut()
            .for_each(|work| work.is_stopping = work.operation.purpose != incident::Purpose::Rollback);
        close(app, journal, actor, incident, entry)
    })
}

fn stated(reason: &str) -> Result<&str> {
    Some(reason.trim())
        .filter(|reason| !reason.is_empty())
        .ok_or_else(|| Error::invalid("The reason is empty.").hint("Say why."))
}

fn close(app: &App, journal: &Journal<'_>, actor: &Actor, incident: &mut Incident, entry: Entry) -> Result<()> {
    require_open(incident)?;
    let (own, findings) = match entry.kind {
        Kind::Aborted => (Status::Aborted, model::Status::Dropped),
        _ => (Status::Resolved, model::Status::Done),
    };
    (incident.status, incident.ended_at) = (own, Some(entry.at));
    incident.setback = incident.setback.take().filter(incident::Setback::is_question);
    if let Some(mut approval) = pending(app, incident)? {
        approval.decide(journal.tx, approvals::Status::Outdated, actor, app.now())?;
    }
    let finding = journal.change(incident.id, "edited", |finding| {
        capture::keep_private(&entry.text, finding, &app.config.privacy);
        Ok(())
    })?;
    tasks::close(journal, &finding, findings, Some(&without_secrets(&entry.text)))?;
    timeline::append(journal.tx, incident.id, entry).map(drop)
}

fn require_open(incident: &Incident) -> Result<()> {
    if incident.is_open() {
        Ok(())
    } else {
        Err(Error::refused(format!("Incident {} is {} already.", incident.id, incident.status)))
    }
}

/// Keeps an open incident's finding from being closed or hidden like a task, which would skip the check.
pub(super) fn guard(app: &App, id: FindingId, change: &tasks::Change) -> Result<()> {
    let hides = matches!(change, tasks::Change::Done | tasks::Change::Drop | tasks::Change::Snooze(_));
    if hides && incident::is_open(&app.store, id)? {
        return Err(Error::refused(format!(
            "#{id} is an open incident, which ends with a passing check or a stated reason."
        ))
        .hint(format!("Use `lodge incident end {id}`, or in the conversation `/incident {id} end`.")));
    }
    // Subtasks close with their parent.
    if matches!(change, tasks::Change::Done | tasks::Change::Drop) {
        findings::subtasks(&app.store, id)?.iter().try_for_each(|subtask| guard(app, subtask.id, change))?;
    }
    Ok(())
}

pub fn summary(app: &App, incident: &Incident, finding: &Finding) -> Value {
    json!({
        "id": incident.id,
        "symptom": finding.title,
        "status": incident.status,
        "severity": incident.severity,
        "createdAt": incident.started_at.rfc3339(app.config.zone),
        "resolvedAt": incident.ended_at.map(|at| at.rfc3339(app.config.zone)),
    })
}

impl Dossier {
    pub fn json(&self, app: &App) -> Value {
        let Self { incident, check, finding, timeline, pending } = self;
        let entry = |Entry { number, at, kind, by, text, output }: &Entry| json!({"number": number, "at": at.rfc3339(app.config.zone), "kind": kind, "by": by, "text": text, "output": output});
        let changes = incident.changes.iter().zip(1..).map(|(change, number)| {
            json!({"number": number, "title": change.title, "state": change.state(), "inverse": inverse_text(&change.inverse)})
        });
        let mut value = summary(app, incident, finding);
        value["check"] = json!(check);
        value["changes"] = changes.collect();
        value["timeline"] = timeline.iter().map(entry).collect();
        value["approval"] = json!(pending.as_ref().map(|approval| approval.id));
        value["working"] = json!(incident.work.is_some());
        value["setback"] = json!(self.setback().map(|entry| &entry.text));
        value["needsAnswer"] = json!(incident.setback.as_ref().is_some_and(incident::Setback::is_question));
        value["postmortem"] = json!(incident.postmortem);
        value
    }

    /// The entry that says why the last work stopped short.
    pub fn setback(&self) -> Option<&Entry> {
        self.timeline.get(self.incident.setback.as_ref()?.entry - 1)
    }
}

/// Labels an incident that has taken in private text.
pub(super) fn make_private(app: &App, actor: &Actor, id: FindingId) -> Result<()> {
    change(app, actor, id, |journal, _| {
        let label = |finding: &mut Finding| {
            finding.add_tag(model::Privacy::TAG);
            Ok(())
        };
        journal.change(id, "edited", label).map(drop)
    })
}
