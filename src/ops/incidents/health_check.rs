//! The job that opens an incident when a check fails, and resolves it when the check passes again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Draft, change, close, folder_of, start};
use crate::error::Result;
use crate::incident::timeline::{self, Entry, Kind};
use crate::incident::{self, Setback, effects};
use crate::model::{Actor, FindingId, HealthCheck, Notice, Severity};
use crate::ops::App;
use crate::pipeline::projects;
use crate::store::marks;
use crate::store::outbox::{self, Placement};

/// One lost packet is no outage, so a failure is confirmed after this long.
const SECOND_LOOK: Duration = Duration::from_secs(1);

/// The failures since the check last passed. They open one incident, which stays ended if the owner ends it.
#[derive(Default, Serialize, Deserialize)]
struct Outage {
    failures: u32,
    incident: Option<FindingId>,
}

/// Gives a note for the job's history.
pub fn run(app: &App, job: &str, check: &HealthCheck) -> Result<String> {
    let (actor, mark) = (Actor::Job(job.into()), format!("health-check:{job}"));
    let project = check.project.as_deref().map(|name| projects::choose(&app.store, Some(name))).transpose()?;
    let folder = folder_of(app, project.map(|project| project.path));
    let look = || effects::probe(&check.probe, &folder, &app.store, &app.home, app.clock);
    let (mut failure, mut output) = look()?;
    if failure.is_some() {
        std::thread::sleep(SECOND_LOOK);
        (failure, output) = look()?;
    }
    app.store.write(|tx| {
        let mut outage: Outage = marks::get(&tx, &mark)?.unwrap_or_default();
        let open = outage.incident.map(|id| incident::find(&tx, id)).transpose()?.flatten().filter(|own| own.is_open());
        let Some(how) = failure else {
            let Some(incident) = open else { return marks::clear(tx, &mark).map(|()| "passed".into()) };
            if incident.work.is_some() || incident.setback.as_ref().is_some_and(Setback::is_question) {
                return Ok(format!("passed; incident {} has commands under way", incident.id));
            }
            let entry = Entry::new(Kind::Resolved, &actor, format!("The check passed: {}", check.probe), app.now());
            change(app, &actor, incident.id, |journal, incident| close(app, journal, &actor, incident, entry))?;
            outbox::tell(tx, &Notice::Incident(incident.id), Placement::New, app.now())?;
            return marks::clear(tx, &mark).map(|()| format!("passed; incident {} is resolved", incident.id));
        };
        outage.failures += 1;
        if outage.incident.is_none() && outage.failures >= check.failures.into() {
            let (symptom, project) = (format!("Health check {job} fails: {how}"), check.project.clone());
            let draft =
                Draft { symptom, severity: check.severity, check: Some(check.probe.clone()), project, folder: None };
            let id = start(app, &actor, draft)?.id;
            let entry =
                Entry::new(Kind::Check, &actor, format!("The check failed: {} — {how}", check.probe), app.now());
            timeline::append(tx, id, Entry { output, ..entry })?;
            match check.severity {
                Severity::S1 => outbox::tell_now(tx, &Notice::Incident(id), app.now()),
                _ => outbox::tell(tx, &Notice::Incident(id), Placement::New, app.now()),
            }?;
            outage.incident = Some(id);
        }
        marks::set(tx, &mark, &outage)?;
        Ok(format!(
            "the check failed: {how}{}",
            outage.incident.map(|id| format!("; see incident {id}")).unwrap_or_default()
        ))
    })
}
