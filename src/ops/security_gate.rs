//! The security audit as a gate in a run.

use super::checkouts::Checkout;
use super::{App, roles, security};
use crate::agent::{Assignment, Labels, Observer, Permission, Role, Workspace};
use crate::audit::claims::Weakness;
use crate::audit::security::{Subject, audit};
use crate::codebase::File;
use crate::error::{Error, Result};
use crate::pipeline::{Inspection, Ruling, Run};

/// Ends the audit once its run has been stopped.
struct Watch<'a>(&'a App, &'a Run);

impl Observer for Watch<'_> {
    fn stopped(&mut self) -> bool {
        !self.1.is_current(&self.0.store).unwrap_or(true)
    }
}

/// What is at the threshold sends the work back, and the rest is filed. An audit that does not finish is an error.
pub(super) fn rule(app: &App, inspection: &Inspection<'_>) -> Result<Ruling> {
    let &Inspection { run, part, repository, worktree, base, tree, files } = inspection;
    let (project, sensitivity) = (&run.plan.project, run.plan.task.sensitivity);
    let part = part.ok_or_else(|| {
        Error::invalid("Its stage names no role.").hint(format!("Give it role = \"{}\".", security::ROLE))
    })?;
    let role = Role { permission: Permission::Read, ..part.role.clone() };
    let (sealed, readable) = (vec![project.path.clone()], project.readable.clone());
    let mut workspace = Workspace::worktree(worktree);
    (workspace.sealed, workspace.readable) = (sealed, readable);
    let assignment = Assignment {
        tools: roles::extra_tools(app, &role, Some(&workspace.place.root().join(workspace.place.subfolder())))?,
        labels: Labels { sensitivity, untrusted: true },
        budget: run.budget(),
        seconds: run.plan.agent_seconds,
        ledger: format!("run {}", run.id),
        ..Assignment::new(&role, &part.performer, "run")
    };
    let files: Vec<File> = files.iter().map(|change| File::at(&change.path)).collect();
    let patch = repository.patch(base, tree)?;
    let patch = &String::from_utf8_lossy(&patch);
    let subject = Subject { workspace: &workspace, files: &files, patch: Some(patch), leads: Vec::new() };
    let report = audit(&app.agents()?, &app.config, subject, assignment, &mut Watch(app, run));
    security::unfinished(&report)?;
    let (checkout, threshold) = (Checkout::of(project)?, app.config.security.threshold);
    let objection =
        |own: &Weakness| format!("{} ({}): {}. {} {}", own.place(), own.severity, own.title, own.attack, own.fix);
    let noticed = |weakness: &Weakness| {
        let mut finding = security::finding(app, &checkout, weakness);
        finding.evidence.push(format!("Seen in the change of run {}.", run.id));
        finding
    };
    Ok(Ruling {
        objections: report.blocking(threshold).map(objection).collect(),
        noticed: report.findings.iter().filter(|weakness| weakness.severity < threshold).map(noticed).collect(),
    })
}
