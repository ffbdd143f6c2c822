//! Findings that Lodge raises about itself, and closes when the cause has gone.

use super::App;
use crate::error::{Error, Result};
use crate::model::{Actor, Finding, FindingId, Kind, Notice, Status};
use crate::store::marks;
use crate::store::outbox::{self, Placement};

/// Raises one finding for as long as a cause lasts, and tells the owner once. If they close it, it stays closed.
pub fn raise(app: &App, cause: &str, title: &str, error: &Error) -> Result<()> {
    if marks::get::<FindingId>(&app.store, &mark(cause))?.is_some() {
        return Ok(());
    }
    app.change(&actor(), |journal| {
        if marks::get::<FindingId>(&journal.tx, &mark(cause))?.is_some() {
            return Ok(());
        }
        let (domain, evidence) = ("lodge".into(), vec![error.to_string()]);
        let finding =
            Finding { domain, evidence, kind: Kind::Risk, urgency: 4, severity: 3, ..Finding::task(title, app.now()) };
        let id = journal.add(finding, "added")?.id;
        marks::set(journal.tx, &mark(cause), &id)?;
        outbox::tell(journal.tx, &Notice::Trouble(id), Placement::New, app.now())
    })
}

pub fn clear(app: &App, cause: &str) -> Result<()> {
    let Some(id) = marks::get(&app.store, &mark(cause))? else { return Ok(()) };
    app.change(&actor(), |journal| {
        let finding = journal.get(id)?;
        if !finding.status.is_closed() {
            crate::tasks::close(journal, &finding, Status::Done, Some("the cause has gone"))?;
        }
        marks::clear(journal.tx, &mark(cause))
    })
}

fn mark(cause: &str) -> String {
    format!("trouble:{cause}")
}

fn actor() -> Actor {
    Actor::Producer("lodge".into())
}
