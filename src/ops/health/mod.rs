//! What the owner can do with their health data.

pub mod advice;
pub mod bober;
pub mod correct;
pub mod forget;
pub mod import;
pub mod person;
pub mod review;
pub mod view;
pub mod whoop;

use super::App;
use crate::error::Result;
use crate::files::Lock;
use crate::health::{DOMAINS, TAG};
use crate::model::{Finding, is_within};
use crate::store::{self, Store, findings};

/// The health database, to read or to change in one short write.
fn database(app: &App) -> Result<Store> {
    store::health::open(&app.home)
}

/// Held through work that writes in several steps, so that a purge cannot come between them.
fn writer(app: &App) -> Result<Lock> {
    Lock::share(&app.home.lock("health"))
}

/// The findings in a health domain, and those that were made here and then moved.
fn findings(app: &App) -> Result<Vec<Finding>> {
    findings_where(app, "TRUE")
}

/// Of those, the open ones that say something rather than ask for something to be done.
fn noticed(app: &App) -> Result<Vec<Finding>> {
    findings_where(app, "kind != 'action' AND closed_at IS NULL")
}

fn findings_where(app: &App, condition: &str) -> Result<Vec<Finding>> {
    let may_be_its = "domain LIKE ?1 || '%' OR domain LIKE ?2 || '%' OR instr(tags, ?3) OR key LIKE 'health:%'";
    let rest = format!("WHERE {condition} AND ({may_be_its}) ORDER BY id");
    let mut found = findings::select(&app.store, &rest, [DOMAINS[0], DOMAINS[1], TAG])?;
    found.retain(|finding| {
        is_its_domain(&finding.domain)
            || finding.has_tag(TAG)
            || finding.key.as_ref().is_some_and(|key| key.starts_with("health:"))
    });
    Ok(found)
}

fn is_its_domain(domain: &str) -> bool {
    DOMAINS.iter().any(|own| is_within(domain, own))
}
