//! The security audit: of a folder, on a schedule, and as a run's gate.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::checkouts::{self, Checkout};
use super::producing::{self, Reconciled};
use super::{App, roles};
use crate::agent::{Assignment, Observer, Permission, ProjectFiles, Role, Unobserved, Workspace};
use crate::audit::claims::{self, Weakness};
use crate::audit::leads;
use crate::audit::security::{self, Report, Subject};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Finding, Notice, text};
use crate::store::marks;

const PRODUCER: &str = "security";
pub const ROLE: &str = "security-auditor";

/// Audits a folder, with the leads of the configured scanners and of these `reports`.
pub fn run(app: &App, checkout: &Checkout, reports: &[PathBuf], observer: &mut dyn Observer) -> Result<Report> {
    let mut leads = Vec::new();
    for path in reports {
        leads.extend(
            leads::read(&files::read_text(path, files::LIST)?, &checkout.root)
                .map_err(|error| error.at(path.display()))?,
        );
    }
    // The folder is what is in doubt, so nothing in it has a say in the role.
    let role = Role { permission: Permission::Read, ..Role::load(&app.home, &ProjectFiles::default(), ROLE)? };
    let performer = roles::performer(app, &role)?;
    let (workspace, codebase) = (&Workspace::folder(&checkout.root, false)?, checkout.files_to_audit(app)?);
    let assignment = Assignment {
        tools: roles::extra_tools(app, &role, Some(&checkout.root))?,
        seconds: app.config.pipeline.agent_seconds.get(),
        ..Assignment::new(&role, &performer, "security-audit")
    };
    let subject = Subject { workspace, files: &codebase.files, patch: None, leads };
    Ok(security::audit(&app.agents()?, &app.config, subject, assignment, observer))
}

/// Gives each weakness a finding. One that a complete audit no longer sees is closed if its file has changed.
pub fn file(app: &App, checkout: &Checkout, report: &Report) -> Result<Reconciled> {
    let (scope, mark) = (checkout.scope(PRODUCER), checkout.scope("security-files"));
    let digest = |path: &str| claims::read(&checkout.root, path).map(|(_, text)| text::short_hash(&[&text]));
    app.store.write(|tx| {
        let mut digests: BTreeMap<String, Option<String>> = marks::get(&tx, &mark)?.unwrap_or_default();
        // A model may miss today what it saw yesterday, so its silence alone closes nothing.
        let has_changed = |finding: &Finding| {
            let key = finding.key.as_deref().and_then(|key| key.strip_prefix(&scope)).unwrap_or_default();
            let path = key.split_once(':').map_or(key, |(_, path)| path);
            report.unfinished.is_empty() && digests.get(key).is_none_or(|before| *before != digest(path))
        };
        let reported = report.findings.iter().map(|weakness| finding(app, checkout, weakness)).collect();
        let filed = producing::reconcile(app, PRODUCER, &scope, reported, has_changed)?;
        digests.extend(report.findings.iter().map(|weakness| (weakness.key.clone(), digest(&weakness.path))));
        marks::set(tx, &mark, &digests).map(|()| filed)
    })
}

pub(super) fn finding(app: &App, checkout: &Checkout, weakness: &Weakness) -> Finding {
    let mut finding = checkout.finding(app, PRODUCER, &weakness.key, &weakness.title, weakness.severity);
    finding.evidence = vec![weakness.place(), weakness.attack.clone(), format!("Fix: {}", weakness.fix)];
    finding.details.untrusted = true;
    finding
}

/// The error of an audit that could not finish.
pub fn unfinished(report: &Report) -> Result<()> {
    match &report.unfinished[..] {
        [] => Ok(()),
        causes => Err(Error::blocked(format!("The audit could not finish. {}", causes.join("\n")))),
    }
}

pub(super) fn job(app: &App, project: Option<&str>) -> Result<(String, Option<Notice>)> {
    checkouts::for_job(app, project, PRODUCER, |checkout| {
        let report = run(app, checkout, &[], &mut Unobserved)?;
        let filed = file(app, checkout, &report)?;
        unfinished(&report).map(|()| filed)
    })
}
