//! Writing an incident's postmortem, and turning its follow-ups into findings.

use std::path::PathBuf;

use super::{change, dossier, get};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::incident::{self, postmortem};
use crate::model::{Actor, Finding, FindingId, text};
use crate::ops::App;
use crate::ops::notes::Shelf;
use crate::store::findings;
use crate::vault::filing;

const FOLDER: &str = "postmortems";

pub struct Postmortem {
    pub path: PathBuf,
    pub text: String,
    /// Those that writing it has just made or found again.
    pub follow_ups: Vec<Finding>,
}

/// A postmortem that the owner may have edited is never overwritten: a different one is saved beside it.
pub fn generate(app: &App, id: FindingId) -> Result<Postmortem> {
    change(app, &Actor::Producer("postmortem".into()), id, |journal, incident| {
        if incident.is_open() {
            return Err(Error::refused(format!("Incident {id} is still open."))
                .hint(format!("End it first: `lodge incident end {id}`.")));
        }
        let (known, mut follow_ups, mut listed) = (dossier(app, id)?, Vec::new(), Vec::new());
        for follow_up in postmortem::follow_ups(incident, &known.timeline) {
            let key = Some(format!("{}{}", findings::follow_up_prefix(id), follow_up.entry));
            let evidence = vec![format!("T{} of incident {id}: {}", follow_up.entry, known.finding.title)];
            let task = Finding::task(text::one_line(&follow_up.title, 500), app.now());
            let mut finding =
                Finding { key, evidence, domain: "incident".into(), severity: known.finding.severity.min(3), ..task };
            finding.details.untrusted = known.finding.details.untrusted;
            app.config.privacy.inherit(&known.finding, &mut finding);
            let finding = journal.produce(finding)?.0;
            listed.push((follow_up, finding.id));
            follow_ups.push(finding);
        }
        let text = postmortem::markdown(incident, &known.finding.title, &known.timeline, &listed, app.config.zone);
        let shelf = Shelf::of(app, app.now(), app.config.privacy.is_private(&known.finding))?;
        let name = format!("{} incident {id}.md", incident.started_at.day(app.config.zone));
        let path = filing::save(&shelf.root.join(FOLDER).join(name), text.as_bytes())?;
        incident.postmortem = Some(path.clone());
        Ok(Postmortem { path, text, follow_ups })
    })
}

/// Moves the postmortems of incidents that have since become private out of the vault.
pub fn withdraw_private(app: &App) -> Result<()> {
    let shelf = app.home.private_notes().join(FOLDER);
    for (id, latest) in incident::postmortems(&app.store)? {
        let is_private = || Ok::<_, Error>(app.config.privacy.is_private(&findings::get(&app.store, id)?));
        if latest.starts_with(&shelf) || !is_private()? || !latest.is_file() {
            continue;
        }
        change(app, &Actor::Job("privacy".into()), id, |_, incident| {
            let folder = latest.parent().unwrap_or(&latest);
            let stem = format!(" incident {id}");
            // Earlier versions lie beside the latest, each with a number after the incident's.
            let is_version = |name: &str| {
                name.split_once(&stem).is_some_and(|(day, rest)| {
                    day.parse::<chrono::NaiveDate>().is_ok() && rest.starts_with([' ', '.']) && rest.ends_with(".md")
                })
            };
            let entries = folder.read_dir().on_path("read", folder)?.flatten();
            for version in entries.filter(|entry| entry.file_name().to_str().is_some_and(is_version)) {
                let (path, name) = (version.path(), version.file_name());
                let moved = filing::save(&shelf.join(name), &files::read_bytes(&path, files::NOTE)?)?;
                std::fs::remove_file(&path).on_path("remove", &path)?;
                if path == latest {
                    incident.postmortem = Some(moved);
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// The latest one, as its file now is.
pub fn show(app: &App, id: FindingId) -> Result<Postmortem> {
    let how = format!("`lodge postmortem generate {id}` writes one.");
    let path = get(app, id)?
        .postmortem
        .ok_or_else(|| Error::not_found(format!("Incident {id} has no postmortem.")).hint(&how))?;
    Ok(Postmortem {
        text: files::read_text(&path, files::NOTE).map_err(|error| error.hint(how))?,
        path,
        follow_ups: Vec::new(),
    })
}
