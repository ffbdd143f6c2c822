//! What Lodge has to tell the owner. It becomes a card when it is sent, so it is never stale and fits its surface.

use serde::{Deserialize, Serialize};

use super::{ActionId, ApprovalId, Card, DigestId, FindingId, ItemId, RunId, Subject, sql_as_json};
use crate::clock::Timestamp;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Notice {
    /// A card that is ready as it is.
    Card(Box<Card>),
    /// The assistant's answer of this key, so far.
    Answer(i64, Box<Card>),
    /// The text of a job, for the surfaces that may show private words.
    PrivateMessage(String),
    /// The answer to a capture.
    Captured {
        finding: FindingId,
        action: ActionId,
    },
    Reminder {
        finding: FindingId,
        at: Timestamp,
    },
    /// An approval as it stands: a question while it is pending, and its outcome afterwards.
    Approval(ApprovalId),
    /// The picture of the plan that an approval asks about.
    Plan(ApprovalId),
    /// A run as it stands.
    Run(RunId),
    /// The questions that a run waits to have answered.
    Asked(RunId),
    Fleet(super::FleetId),
    /// Lodge did not hear Telegram between these times.
    Absence {
        from: Timestamp,
        to: Timestamp,
    },
    Brief,
    WrapUp,
    Review,
    /// A finding that Lodge raised about itself.
    Trouble(FindingId),
    /// An incident as it stands.
    Incident(FindingId),
    /// The first card of a research digest.
    Digest(DigestId),
    DigestItem(DigestId, ItemId),
}

sql_as_json!(Notice);

impl Notice {
    /// The thing whose one live card this notice keeps current.
    pub fn live_subject(&self) -> Option<Subject> {
        match *self {
            Self::Approval(approval) => Some(Subject::Approval(approval)),
            Self::Answer(key, _) => Some(Subject::Answer(key)),
            Self::Run(run) => Some(Subject::Run(run)),
            _ => None,
        }
    }

    /// Whether a line in a summary can stand for it.
    pub fn folds(&self) -> bool {
        matches!(self, Self::Captured { .. } | Self::Reminder { .. } | Self::Absence { .. })
    }
}

impl From<Card> for Notice {
    fn from(card: Card) -> Self {
        Self::Card(Box::new(card))
    }
}

/// What the owner decides about a finding in the review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Keep,
    /// To the date that the phrase names.
    Reschedule(String),
    Done,
    Drop,
}
