//! What other features bring to a run.

use super::App;
use crate::error::{Error, Result};
use crate::model::{Finding, Sensitivity};
use crate::pipeline::{Context, Inspection, Ruling, Status, runs};
use crate::process::Transcript;
use crate::store::findings;

/// How much of what came of one dependency a role is given.
const DEPENDENCY_BYTES: usize = 4 << 10;

/// The gate that a workflow's stage names.
pub(super) fn gate(app: &App, name: &str, inspection: &Inspection<'_>) -> Result<Ruling> {
    match name {
        "security" => super::security_gate::rule(app, inspection),
        _ => Err(Error::invalid(format!("There is no gate {name}."))),
    }
}

/// What runs made of the findings that these waited for.
pub(super) fn dependencies(app: &App, waiting: &[Finding], sensitivity: Sensitivity) -> Result<Vec<Context>> {
    let blockers: std::collections::BTreeSet<_> =
        waiting.iter().flat_map(|finding| &finding.details.blocked_by).collect();
    let mut results = Vec::new();
    for id in blockers {
        let Some(blocker) = findings::find(&app.store, *id)? else { continue };
        let mut runs = runs::including(&app.store, blocker.id)?.into_iter();
        let Some(run) = runs.find(|run| matches!(run.status, Status::Merged | Status::Passed)) else { continue };
        if super::runs::sensitivity(app, &run)? > sensitivity {
            continue;
        }
        let mut text = format!("{}\n{}", blocker.title, super::runs::report(&run));
        if let Some(change) = &run.state.change {
            let files: Vec<&str> = change.files.iter().map(|file| file.path.as_str()).collect();
            let place = if run.status == Status::Merged { "merged" } else { "not merged, so not in your worktree" };
            text += &format!("\nIt changed these files of {} ({place}): {}", run.plan.project.name, files.join(", "));
        }
        let heading = format!("The result of #{id}, which this depends on");
        results.push(Context { heading, text: Transcript::clip(&text, DEPENDENCY_BYTES) });
    }
    Ok(results)
}
