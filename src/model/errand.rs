//! Slow work that a message or a tap asks for. It is queued, so that the conversation always answers.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

use super::{ApprovalId, sql_as_json};
use crate::clock::Timestamp;

/// To add one, add a variant here and its arm in `chat::errands`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Errand {
    /// Import the tasks in a file.
    Import(SentFile),
    /// Save a file at the path that the owner agreed to.
    Keep {
        file: SentFile,
        to: PathBuf,
    },
    /// Transcribe a voice note and capture it.
    Voice(SentFile),
    /// Save the page that a note links to.
    Clip {
        url: Url,
        sent: Timestamp,
    },
    Ask(Message),
    /// Send all findings in the format of this name.
    Export(String),
    /// Search for this text, which may first take indexing.
    Search(String),
    /// Draw the statistics for the period that these words name.
    Stats(String),
    Forget(Vec<super::MemoryId>),
    Dream,
    Doctor,
    Diagnose(super::FindingId),
    /// End an incident if its check passes, or this one.
    EndIncident(super::FindingId, Option<super::Probe>),
    /// Audit the readiness of the project of this name.
    Audit(String),
    SecurityAudit(String),
    /// Say what depends on "TARGET [PROJECT]".
    Impact(String),
    /// Have a model divide this goal among a fleet.
    ExpandFleet {
        goal: String,
        deep: bool,
    },
    /// Choose between the two sides of "X vs Y".
    Decide(String),
    /// Run the research job of this name.
    Research(String),
    /// Run a workflow on the site that these words name.
    Seo(super::SeoWorkflow, Option<String>),
    /// Import an Apple Health export.
    HealthImport(SentFile),
    HealthQuestion(String),
    /// Plan the coming days, with the options that these words give.
    Plan(String),
    AdjustPlan(ApprovalId, String),
    WritePlan(ApprovalId),
}

sql_as_json!(Errand);

/// Each has a queue of its own, so that what needs no model waits for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Lane {
    Quick,
    Voice,
    Slow,
}

impl Errand {
    pub fn lane(&self) -> Lane {
        use Errand::*;
        match self {
            // Forgetting keeps its place among the conversations.
            Ask(_)
            | Forget(_)
            | Dream
            | Diagnose(_)
            | SecurityAudit(_)
            | ExpandFleet { .. }
            | Decide(_)
            | Research(_)
            | Seo(..) => Lane::Slow,
            Voice(_) => Lane::Voice,
            _ => Lane::Quick,
        }
    }
}

/// Something said to the assistant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Random. It names the answer.
    pub key: i64,
    /// The answer that it replies to.
    pub follows: Option<i64>,
    pub text: String,
    pub sent: Timestamp,
    /// It is an idea to vet.
    pub vets: bool,
}

/// A file in the chat, which stays with Telegram until the owner says what it is for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentFile {
    pub kind: FileKind,
    /// Telegram's handle for downloading it.
    pub id: String,
    /// As the sender named it, so never a safe path.
    pub name: String,
    pub mime: String,
    pub bytes: u64,
    pub caption: String,
    pub sent: Timestamp,
    pub forwarded_from: Option<String>,
    /// Names its album, or else its message. One caption speaks for all that have this name.
    #[serde(default)]
    pub group: String,
    /// The task on whose card it is a reply.
    pub about: Option<super::FindingId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FileKind {
    Document,
    Photo,
    Voice,
    /// A video, a sticker, a place or a contact.
    Other,
}

impl SentFile {
    /// The most that Telegram lets a bot download.
    pub const MAX_BYTES: u64 = 20 << 20;

    /// Its name's ending, in lower case.
    pub fn extension(&self) -> String {
        self.name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default()
    }
}
