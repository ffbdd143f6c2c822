//! The tool that lists approvals, and the one that decides them where the owner has allowed it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{TITLE, page, terse};
use super::{Call, Caller, Labels, Outcome, Risk};
use crate::error::{Error, Result};
use crate::memory::Item;
use crate::model::{Actor, ApprovalId, FindingId, Sensitivity, text};
use crate::ops::approvals::{Action, Approval};
use crate::ops::{self, App};
use crate::store::findings;

const PAGE: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pending {
    id: Option<i64>,
    #[serde(default)]
    offset: usize,
}

impl Call for Pending {
    const NAME: &str = "approvals";
    const ABOUT: &str = "List what waits for the owner. With id: one approval and its state.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let mut labels = Labels::default();
        let Some(id) = self.id else {
            let pending = ops::approvals::pending(app)?;
            let rows =
                pending.iter().skip(self.offset).take(PAGE).map(|approval| row(app, caller, approval, &mut labels));
            let value = json!({"pending": rows.collect::<Result<Vec<_>>>()?});
            let next = Some(self.offset.saturating_add(PAGE)).filter(|next| *next < pending.len());
            return Ok(Outcome { labels, ..Outcome::of(value) }.with_next(next));
        };
        let approval = ops::approvals::get(app, ApprovalId(id))?;
        let mut value = row(app, caller, &approval, &mut labels)?;
        if !caller.admits(sensitivity(app, &approval)?, &mut labels) {
            return Ok(Outcome::of(value));
        }
        caller.gets(findings_of(app, &approval)?.into_iter().map(Item::Finding));
        let preview = ops::incidents::operating::preview_for_outside(&approval);
        let lines = preview.lines.iter().map(|line| format!("{}: {}\n", line.label, line.text));
        let preview: String = lines.collect();
        let (part, next) = page(&preview, self.offset);
        value["preview"] = json!(part);
        Ok(Outcome { labels, ..Outcome::of(value) }.untrusted().with_next(next))
    }
}

/// Those whose words its preview may hold.
fn findings_of(app: &App, approval: &Approval) -> Result<Vec<FindingId>> {
    let named = match &approval.action {
        Action::Call(proposal) => proposal.findings().to_vec(),
        Action::Operate(operation) => vec![operation.finding],
        _ => Vec::from_iter(approval.finding),
    };
    let of_run = approval.run.map(|id| ops::runs::get(app, id)).transpose()?.map(|run| run.findings());
    Ok([named, of_run.unwrap_or_default()].concat())
}

fn sensitivity(app: &App, approval: &Approval) -> Result<Sensitivity> {
    let of_run = approval.run.map(|id| ops::runs::sensitivity(app, &ops::runs::get(app, id)?)).transpose()?;
    let mut highest = approval.preview.sensitivity.max(of_run.unwrap_or_default());
    for id in findings_of(app, approval)? {
        highest =
            findings::find(&app.store, id)?.map_or(highest, |own| highest.max(app.config.privacy.sensitivity(&own)));
    }
    Ok(highest)
}

fn row(app: &App, caller: &Caller, approval: &Approval, labels: &mut Labels) -> Result<Value> {
    let finding = approval.finding.map(|id| findings::find(&app.store, id)).transpose()?.flatten();
    let title = finding.map(|finding| text::one_line(&caller.shown(app, &finding, labels).title, TITLE).into_owned());
    Ok(terse(json!({
        "id": approval.id, "summary": approval.action.headline(), "status": approval.status_at(app.now()),
        "finding": approval.finding, "title": title, "run": approval.run, "replacedBy": approval.successor,
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decide {
    id: i64,
    /// false rejects it
    approve: bool,
}

impl Call for Decide {
    const NAME: &str = "approval_decide";
    const ABOUT: &str = "Grant or reject an approval. Use it only when the owner has just told you to.";
    const RISK: Risk = Risk::Destroys;

    fn waits(&self, _: &Caller) -> bool {
        false
    }

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let id = ApprovalId(self.id);
        let Actor::Mcp(client) = &caller.actor else { return Err(super::unknown(Self::NAME)) };
        if !caller.admits(sensitivity(app, &ops::approvals::get(app, id)?)?, &mut Labels::default()) {
            return Err(
                Error::refused(format!("Approval {id} is private.")).hint("The owner decides it in Lodge itself.")
            );
        }
        let delegate = &Actor::Delegate(client.clone());
        let approval = match self.approve {
            true => ops::approvals::approve(app, delegate, id, None)?,
            false => ops::approvals::reject(app, delegate, id, None)?,
        };
        ops::runs::launch(app)?;
        if self.approve && matches!(approval.action, Action::Plan(_)) {
            ops::calendar::apply(app, &mut |_, _| {})?;
        }
        Ok(Outcome::of(row(app, caller, &ops::approvals::get(app, id)?, &mut Labels::default())?))
    }
}
