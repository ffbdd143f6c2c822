//! Writing an incident's postmortem, and turning its follow-ups into findings.

use std::path::PathBuf;

use super::{change, dossier, get};
use crate::error::{Error, Result};
use crate::files;
use crate::incident::postmortem;
use crate::model::{Actor, Finding, FindingId, text};
use crate::ops::App;
use crate::ops::notes::Shelf;
use crate::vault::filing;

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
            let key = Some(format!("incident:{id}:{}", follow_up.entry));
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
        let path = filing::save(&shelf.root.join("postmortems").join(name), text.as_bytes())?;
        incident.postmortem = Some(path.clone());
        Ok(Postmortem { path, text, follow_ups })
    })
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
