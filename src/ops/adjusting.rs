//! The dialogue in which the owner's next message says how to adjust an approval.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{App, approvals};
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Actor, ApprovalId};
use crate::store::marks;

/// After this long the question is forgotten, so that it swallows no task.
pub const PATIENCE: TimeDelta = TimeDelta::minutes(10);

#[derive(Serialize, Deserialize)]
struct Dialogue {
    approval: ApprovalId,
    until: Timestamp,
}

fn mark(actor: &Actor) -> String {
    format!("adjusting:{actor}")
}

pub fn begin(app: &App, actor: &Actor, approval: ApprovalId) -> Result<()> {
    approvals::get(app, approval)?.require_pending(app.now())?;
    app.store.write(|tx| marks::set(tx, &mark(actor), &Dialogue { approval, until: app.now() + PATIENCE }))
}

/// Whether the next message would be taken for an adjustment.
pub fn is_open(app: &App, actor: &Actor) -> Result<bool> {
    let Some(Dialogue { approval, until }) = marks::get(&app.store, &mark(actor))? else { return Ok(false) };
    Ok(app.now() <= until && approvals::pending(app)?.iter().any(|pending| pending.id == approval))
}

/// Ends the dialogue, and gives its approval if a message that was sent at this time answers it.
pub fn take(app: &App, actor: &Actor, sent: Timestamp) -> Result<Option<ApprovalId>> {
    let Some(Dialogue { approval, until }) = marks::get(&app.store, &mark(actor))? else { return Ok(None) };
    app.store.write(|tx| marks::clear(tx, &mark(actor)))?;
    let is_pending = approvals::pending(app)?.iter().any(|pending| pending.id == approval);
    Ok((is_pending && sent <= until).then_some(approval))
}

/// Ends the dialogue, if it is about this approval.
pub fn cancel(app: &App, actor: &Actor, approval: ApprovalId) -> Result<()> {
    app.store.write(|tx| match marks::get::<Dialogue>(&tx, &mark(actor))? {
        Some(dialogue) if dialogue.approval == approval => marks::clear(tx, &mark(actor)),
        _ => Ok(()),
    })
}
