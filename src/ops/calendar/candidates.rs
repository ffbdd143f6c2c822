//! The findings to plan, from the hub or from a file.

use std::collections::HashSet;
use std::path::Path;

use crate::calendar::{Candidate, Name, risks};
use crate::error::{Error, Result};
use crate::model::{Finding, FindingId, ImportFormat, Privacy};
use crate::ops::App;
use crate::store::findings;
use crate::{files, hub};

/// All that is open by rank, with what is snoozed or has yet to start.
pub fn of_hub(app: &App) -> Result<Vec<Candidate>> {
    app.store.read(|db| {
        let ranking = hub::rank_ahead(db, &app.config.hub, app.moment())?;
        let listed: HashSet<FindingId> = ranking.iter().map(|finding| finding.id).collect();
        let candidate = |finding: Finding| {
            let mut is_held_up = false;
            for blocker in finding.details.blocked_by.iter().filter(|blocker| !listed.contains(blocker)) {
                is_held_up |= findings::find(db, *blocker)?.is_some_and(|blocker| !blocker.status.is_closed());
            }
            Ok(Candidate { is_held_up, ..Candidate::of_hub(finding) })
        };
        ranking.into_iter().filter(|finding| !risks::is_risk(finding)).map(candidate).collect()
    })
}

/// Findings in agent-bober's form or Lodge's, in the order given. One that the hub has too is known as the same task.
pub fn of_file(app: &App, path: &Path) -> Result<Vec<Candidate>> {
    let (text, privacy) = (files::read_text(path, files::LIST)?, &app.config.privacy);
    if text.trim().is_empty() {
        return Err(Error::invalid(format!("{} is empty.", path.display())).hint("Give a JSON array of findings."));
    }
    let (mut candidates, mut names) = (Vec::new(), HashSet::new());
    app.store.read(|db| {
        for item in ImportFormat::Lodge.read(&text, Finding::DEFAULT_DOMAIN, app.dates()) {
            let item = item.map_err(|error| error.at(path.display()))?;
            let mut finding = item.finding;
            finding.details.parent = item.parent.and_then(|name| name.parse().ok());
            finding.details.blocked_by = item.blocked_by.iter().filter_map(|name| name.parse().ok()).collect();
            let (name, stored) = match &finding.key {
                Some(key) if item.names.is_empty() => (Name::Key(key.clone()), findings::by_key(db, key)?),
                _ => {
                    let is_same = |stored: &Finding| stored.surfaced_at == finding.surfaced_at;
                    (Name::Number(finding.id), findings::find(db, finding.id)?.filter(is_same))
                }
            };
            if !names.insert(name.clone()) {
                let error =
                    Error::invalid("An earlier finding has the same id.").hint("Give each finding an id of its own.");
                return Err(error.at(item.place).at(path.display()));
            }
            if item.private {
                finding.add_tag(Privacy::TAG);
            }
            if let Some(stored) = &stored {
                privacy.inherit(stored, &mut finding);
                finding.details.safe_title = stored.details.safe_title.clone().or(finding.details.safe_title);
                finding.status = if stored.status.is_closed() { stored.status } else { finding.status };
            }
            let stored = stored.map(|stored| (stored.id, stored.surfaced_at.0));
            candidates.extend((!risks::is_risk(&finding)).then_some(Candidate {
                finding,
                name,
                stored,
                is_held_up: false,
            }));
        }
        Ok(candidates)
    })
}
