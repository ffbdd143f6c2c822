//! A use of a tool that waits for the owner's approval.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Caller, Labels, Outcome, Tool};
use crate::approvals::{self, Preview};
use crate::capture;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::model::{Actor, Finding, FindingId, Sensitivity};
use crate::ops::approvals::{Action, Approval};
use crate::ops::{self, App};
use crate::store::findings;

/// A model that keeps asking must not bury the approvals that matter.
const MOST_PENDING: usize = 20;
/// The owner has to be able to read all of it.
const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proposal {
    tool: String,
    arguments: Value,
    asker: String,
    at: Timestamp,
    sees_private: bool,
    holds: Labels,
    /// What it would change. They are part of the action, so that it is outdated once they differ.
    lines: Vec<String>,
    findings: Vec<FindingId>,
    /// The label of those lines.
    shows: Sensitivity,
}

pub(super) fn ask(app: &App, caller: &Caller, tool: &Tool, arguments: Value) -> Result<Outcome> {
    if arguments.to_string().len() > MAX_BYTES {
        return Err(Error::invalid("That is more than 64 KiB, which is too much to approve.").hint("Shorten it."));
    }
    let mut texts = arguments.as_object().into_iter().flatten().filter_map(|(_, field)| field.as_str());
    let is_tagged = texts.any(|text| capture::asks_for_privacy(text, &app.config.privacy));
    app.store.write(|tx| {
        let foreseen = (tool.preview)(&arguments, app, caller)?;
        let Caller { at, sees_private, holds, .. } = *caller;
        let (tool, asker) = (tool.name.into(), caller.actor.to_string());
        let shows = if is_tagged { Sensitivity::Private } else { foreseen.labels.sensitivity };
        let (lines, findings) = (foreseen.changed, foreseen.findings);
        let proposal = Proposal { tool, arguments, asker, at, sees_private, holds, lines, findings, shows };
        let pending = ops::approvals::pending(app)?;
        let is_twin =
            |action: &Action| matches!(action, Action::Call(other) if Proposal { at, ..*other.clone() } == proposal);
        let approval = match pending.iter().find(|approval| is_twin(&approval.action)) {
            Some(twin) => twin.id,
            None => {
                require_room(&pending)?;
                let question = Action::Call(proposal.clone().into()).question(&tx)?;
                approvals::request(tx, &question, &caller.actor, app.now())?.id
            }
        };
        let value = json!({"proposed": proposal.lines});
        Ok(Outcome { labels: foreseen.labels, approval: Some(approval), ..Outcome::of(value) })
    })
}

pub(super) fn require_room(pending: &[Approval]) -> Result<()> {
    let proposed = pending.iter().filter(|approval| matches!(approval.action, Action::Call(_) | Action::Start(_)));
    if proposed.count() >= MOST_PENDING {
        return Err(Error::refused(format!("{MOST_PENDING} proposals wait for the owner already."))
            .hint("They have to be decided first: `lodge list-approvals` shows them."));
    }
    Ok(())
}

impl Proposal {
    pub fn headline(&self) -> String {
        format!("Let {} use {}", self.asker, self.tool)
    }

    pub(in crate::ops) fn preview(&self) -> Preview {
        let mut preview = Preview::new(self.holds.sensitivity.max(self.shows));
        if self.lines.is_empty() {
            for (name, value) in self.arguments.as_object().into_iter().flatten() {
                preview.derived(name, value.as_str().map_or_else(|| value.to_string(), Into::into));
            }
        } else {
            preview.derived("Changes", self.lines.join("\n"));
        }
        if self.holds.untrusted {
            preview.plain("Why it asks", "it has read text from outside, which may have put it up to this");
        }
        preview
    }

    pub(super) fn findings(&self) -> &[FindingId] {
        &self.findings
    }

    /// A finding that it names and that is private by now, if there is one.
    pub fn private_finding(&self, app: &App) -> Result<Option<Finding>> {
        let named = self.findings.iter().map(|id| findings::find(&app.store, *id)).collect::<Result<Vec<_>>>()?;
        Ok(named.into_iter().flatten().find(|finding| app.config.privacy.is_private(finding)))
    }

    /// What the same call comes to now.
    pub(in crate::ops) fn renewed(&self, app: &App, instruction: Option<&str>) -> Result<Self> {
        if instruction.is_some() {
            return Err(Error::refused("This can only be approved or rejected.")
                .hint("Reject it, and tell the one who asked what should be different."));
        }
        let foreseen = (self.tool()?.preview)(&self.arguments, app, &self.caller(&Actor::Assistant))?;
        Ok(Self { lines: foreseen.changed, findings: foreseen.findings, ..self.clone() })
    }

    /// Uses the tool as the owner who approved it, within the write that records the decision.
    pub(in crate::ops) fn carry_out(&self, app: &App, owner: &Actor) -> Result<()> {
        (self.tool()?.run)(&self.arguments, app, &self.caller(owner)).map(drop)
    }

    fn tool(&self) -> Result<Tool> {
        super::all().into_iter().find(|tool| tool.name == self.tool).ok_or_else(|| super::unknown(&self.tool))
    }

    fn caller(&self, actor: &Actor) -> Caller {
        Caller::new(actor.clone(), self.at, self.sees_private, self.holds)
    }
}
