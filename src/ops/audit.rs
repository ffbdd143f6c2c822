//! The readiness audit, and its gaps as findings.

use super::App;
use super::checkouts::{self, Checkout};
use super::producing::{self, Reconciled};
use crate::audit::pack::{self, Pack};
use crate::audit::readiness::{self, Gap, Report};
use crate::error::Result;
use crate::model::{Actor, Finding, Notice};
use crate::store::marks;

const PRODUCER: &str = "audit";

/// Audits with these packs or, without any, with those that were applied to the folder. It changes nothing.
pub fn run(app: &App, checkout: &Checkout, packs: &[String]) -> Result<Report> {
    let applied: Vec<String> = marks::get(&app.store, &mark(checkout))?.unwrap_or_default();
    let pack = Pack::load(&app.home, if packs.is_empty() { &applied } else { packs })?;
    readiness::audit(&checkout.files_to_audit(app)?, &pack)
}

/// Gives each gap a finding, and closes those of the checks that no longer fail.
pub fn file(app: &App, checkout: &Checkout, report: &Report) -> Result<Reconciled> {
    let finding = |gap: &Gap| {
        let evidence = gap.evidence.iter().cloned().chain([format!("Fix: {}", gap.fix)]).collect();
        Finding { evidence, ..checkout.finding(app, PRODUCER, &gap.check, &gap.title, gap.severity) }
    };
    let scope = checkout.scope(PRODUCER);
    let examined = |finding: &Finding| {
        let check = finding.key.as_deref().and_then(|key| key.strip_prefix(&scope)).unwrap_or_default();
        // Its cause may now be in a file that could not be read.
        let is_hidden =
            |place: &String| report.unread.iter().any(|unread| place.split(':').next() == Some(&unread.path));
        report.passed.iter().chain(&report.skipped).any(|own| own == check) && !finding.evidence.iter().any(is_hidden)
    };
    producing::reconcile(app, PRODUCER, &scope, report.gaps.iter().map(finding).collect(), examined)
}

pub fn packs(app: &App) -> Result<Vec<Pack>> {
    pack::names(&app.home).into_iter().map(|name| Pack::load(&app.home, &[name])).collect()
}

/// Makes these the packs of the folder's later audits, and files what they find now.
pub fn apply(app: &App, actor: &Actor, checkout: &Checkout, packs: &[String]) -> Result<(Report, Reconciled)> {
    actor.require_owner("apply a pack")?;
    let report = run(app, checkout, packs)?;
    let filed = app.store.write(|tx| {
        marks::set(tx, &mark(checkout), &packs)?;
        file(app, checkout, &report)
    })?;
    Ok((report, filed))
}

pub(super) fn job(app: &App, project: Option<&str>) -> Result<(String, Option<Notice>)> {
    checkouts::for_job(app, project, PRODUCER, |checkout| file(app, checkout, &run(app, checkout, &[])?))
}

fn mark(checkout: &Checkout) -> String {
    checkout.scope("packs")
}
