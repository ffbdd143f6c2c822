//! The plain types that every layer shares.

mod actor;
mod alarm;
mod card;
mod errand;
mod fact;
mod finding;
mod finding_json;
mod gravity;
mod ids;
mod import_format;
mod label;
mod money;
mod notice;
mod probe;
mod seo;
pub mod terms;
pub mod text;
mod watch;
pub mod words;

pub use actor::Actor;
pub use alarm::{Alarm, AlarmKind};
pub use card::{Attachment, Button, Card, Span, Style, Subject, Tap};
pub use errand::{Errand, FileKind, Lane, Message, SentFile};
pub use fact::{Fact, Statement};
pub use finding::{Details, Finding, Kind, Note, Reminder, Status, is_within};
pub use finding_json::FindingJson;
pub use gravity::Gravity;
pub use ids::{ActionId, ApprovalId, ConversationId, FindingId, FleetId, MemoryId, RunId};
pub(crate) use ids::{id_type, sql_as_json, sql_as_text};
pub use import_format::ImportFormat;
pub use label::{Axis, Privacy, Sensitivity, Surface};
pub use money::Usd;
pub use notice::{Notice, Verdict};
pub use probe::{HealthCheck, Probe, Severity};
pub use seo::SeoWorkflow;
pub use watch::{DigestId, Engine, ItemId, Reading, ResearchTap, Source, Watch};
