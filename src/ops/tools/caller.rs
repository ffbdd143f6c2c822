//! Who uses a tool, what they may see, and what they get back.

use std::borrow::Cow;
use std::cell::RefCell;

use serde_json::{Value, json};

pub use crate::agent::Labels;
use crate::clock::{Moment, Timestamp};
use crate::error::{Error, Result};
use crate::memory::{Basis, Item};
use crate::model::{ActionId, Actor, ApprovalId, Finding, FindingId, Privacy, Sensitivity, Surface, text};
use crate::ops::App;
use crate::store::findings;

/// How much text one answer holds.
const PAGE_BYTES: usize = 16_000;
/// Where a title is cut in a list.
pub(super) const TITLE: usize = 200;

#[derive(Clone, Debug)]
pub struct Caller {
    pub actor: Actor,
    /// Relative dates count from here.
    pub at: Timestamp,
    pub sees_private: bool,
    /// Of all that the model has read so far. What it writes inherits them.
    pub holds: Labels,
    given: RefCell<Basis>,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// An object for the model, with `next` if there is a further page.
    pub value: Value,
    /// Of the text in `value` and `changed`.
    pub labels: Labels,
    /// What it changed, in lines for the owner.
    pub changed: Vec<String>,
    pub findings: Vec<FindingId>,
    /// Undoes the changes to findings.
    pub action: Option<ActionId>,
    /// Undoes any other change.
    pub reversal: Option<crate::ops::deeds::Reversal>,
    /// Nothing was done: this waits for the owner.
    pub approval: Option<ApprovalId>,
}

impl Outcome {
    pub fn of(value: Value) -> Self {
        Self { value, ..Self::default() }
    }

    /// The outcome of a change that one line tells.
    pub fn did(line: String) -> Self {
        Self { value: json!({"changed": [line]}), changed: vec![line], ..Self::default() }
    }

    /// The outcome of asking for an approval.
    pub(super) fn asked(approval: &crate::ops::approvals::Approval) -> Self {
        Self { approval: Some(approval.id), ..Self::of(json!({"proposed": [approval.action.headline()]})) }
    }

    pub fn untrusted(mut self) -> Self {
        self.labels.untrusted = true;
        self
    }

    /// Says where the next page begins, if there is one.
    pub(super) fn with_next(mut self, next: Option<usize>) -> Self {
        if let Some(next) = next {
            self.value["next"] = json!(next);
        }
        self
    }
}

impl Caller {
    pub fn new(actor: Actor, at: Timestamp, sees_private: bool, holds: Labels) -> Self {
        Self { actor, at, sees_private, holds, given: RefCell::default() }
    }

    /// An MCP client. It keeps its own conversations, so Lodge cannot know what one of them has read.
    pub fn mcp(app: &App, client: &str) -> Self {
        let actor = Actor::Mcp(text::one_line(client, 40).into_owned());
        Self::new(actor, app.now(), app.config.privacy.shows_in(Surface::Mcp), Labels::default())
    }

    /// What its calls have given it the words of.
    pub fn given(&self) -> Basis {
        self.given.borrow().clone()
    }

    pub(super) fn gets(&self, items: impl IntoIterator<Item = Item>) {
        self.given.borrow_mut().extend(items);
    }

    pub(super) fn moment(&self, app: &App) -> Moment {
        app.dates_at(self.at).moment
    }

    /// Whether text with this label may be given. If so, `labels` takes it on.
    pub(super) fn admits(&self, sensitivity: Sensitivity, labels: &mut Labels) -> bool {
        let admits = self.sees_private || sensitivity == Sensitivity::Ordinary;
        if admits {
            labels.sensitivity = labels.sensitivity.max(sensitivity);
        }
        admits
    }

    /// The finding as this caller may see it. Every word of a finding reaches a model through here.
    pub(super) fn shown<'a>(&self, app: &App, finding: &'a Finding, labels: &mut Labels) -> Cow<'a, Finding> {
        if !self.admits(app.config.privacy.sensitivity(finding), labels) {
            return Cow::Owned(Privacy::masked(finding));
        }
        labels.untrusted |= finding.details.untrusted;
        self.gets([Item::Finding(finding.id)]);
        Cow::Borrowed(finding)
    }

    /// A finding to act on. It is named by number only, since a key would tell whether a private one has it.
    pub(super) fn changeable(&self, app: &App, id: i64) -> Result<Finding> {
        let finding = findings::get(&app.store, FindingId(id))?;
        if !self.sees_private && app.config.privacy.is_private(&finding) {
            return Err(Error::refused(format!("#{id} is private, so nothing was changed."))
                .hint("The owner can change it in Lodge itself."));
        }
        Ok(finding)
    }

    /// Gives a finding the labels of the conversation that its words came from.
    pub(super) fn label(&self, app: &App, finding: &mut Finding) {
        finding.details.untrusted |= self.holds.untrusted;
        if self.holds.sensitivity == Sensitivity::Private && !app.config.privacy.is_private(finding) {
            finding.add_tag(Privacy::TAG);
        }
    }
}

/// The page of a text that begins at a byte, and where the next begins.
pub(in crate::ops) fn page(text: &str, offset: usize) -> (&str, Option<usize>) {
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + PAGE_BYTES);
    (&text[start..end], (end < text.len()).then_some(end))
}

/// The rows that fill one answer.
pub(super) fn page_of(rows: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut bytes = 0;
    let has_room = |row: &Value| {
        let before = bytes;
        bytes += row.to_string().len();
        before < PAGE_BYTES
    };
    rows.take_while(has_room).collect()
}

/// The object without the fields that say nothing.
pub(super) fn terse(mut value: Value) -> Value {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|_, field| {
            !(field.is_null() || *field == false || *field == "" || field.as_array().is_some_and(Vec::is_empty))
        });
    }
    value
}
