//! The health part of an import from agent-bober.

use std::path::Path;

use super::{database, writer};
use crate::error::Result;
use crate::health::bober::Project;
use crate::health::{self, labs};
use crate::model::Actor;
use crate::ops::App;
use crate::store::{Journal, Produced, findings};
use crate::transfer::Report;

/// Adds to the report how much of each kind was new. A part that cannot be read is a warning, and stops no other.
pub fn import(app: &App, root: &Path, vault: Option<&str>, report: &mut Report) -> Result<()> {
    let Some(project) = Project::at(root, vault) else { return Ok(()) };
    let _writer = writer(app)?;
    let copies = match report.dry_run {
        true => Some((crate::store::health::scratch_copy(&app.home)?, app.store.scratch_copy()?)),
        false => None,
    };
    let own;
    let (db, store) = match &copies {
        Some((db, store)) => (db, store),
        None => {
            own = database(app)?;
            (&own, &app.store)
        }
    };
    let observations = project.observations(db).map(|(added, skipped)| {
        report.leave("health observations", skipped);
        added
    });
    let added_findings = project.findings(db, app.moment()).and_then(|found| {
        store.write(|tx| {
            let actor = Actor::Producer("import:bober".into());
            let (journal, mut added) = (Journal::new(tx, &app.config, &actor, app.moment()), 0);
            for finding in found {
                // From here on the review keeps it current, so only its closing there still counts.
                match findings::by_key(&tx, finding.key.as_deref().unwrap_or_default())? {
                    Some(stored) if stored.status.is_closed() || !finding.status.is_closed() => {}
                    None if super::correct::was_withdrawn(&tx, finding.key.as_deref().unwrap_or_default())? => {}
                    _ => added += usize::from(journal.produce(finding)?.1 == Produced::Added),
                }
            }
            Ok(added)
        })
    });
    let parts = [
        ("observations", observations),
        ("labs", project.labs(db)),
        ("supplements", project.supplements(db, app.now())),
        ("findings", added_findings),
    ];
    for (what, outcome) in parts {
        match outcome {
            Ok(count) => _ = report.health.insert(what.into(), count),
            Err(fault) => report.warn(fault.message),
        }
    }
    if !report.dry_run {
        labs::write_notes(db, &health::folder(&app.home))?;
    }
    if let Some(profile) = project.profile() {
        report.warn(format!(
            "The health profile is encrypted with SOPS, so it was left. Read it with `sops -d {}`, \
             and enter each field with `lodge medical profile set KEY VALUE`.",
            profile.display()
        ));
    }
    Ok(())
}
