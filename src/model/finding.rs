//! The finding: anything that wants the owner's attention.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::{FindingId, sql_as_json, sql_as_text};
use crate::clock::{Moment, Timestamp, When};
use crate::dates::{Reminder, Repeat};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Kind {
    #[default]
    Action,
    Watch,
    Risk,
    Question,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Status {
    #[default]
    Open,
    InProgress,
    Snoozed,
    Done,
    Dropped,
}

impl Status {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Dropped)
    }
}

sql_as_text!(Kind, Status);
sql_as_json!(Details);

/// The serde form is what history compares and stores; [`super::FindingJson`] is what users see.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Finding {
    /// Zero until it is stored.
    pub id: FindingId,
    /// The producer's own name for it.
    pub key: Option<String>,
    pub domain: String,
    pub title: String,
    pub kind: Kind,
    /// As stored: see [`Finding::status_at`].
    pub status: Status,
    pub urgency: u8,
    pub severity: u8,
    pub tags: Vec<String>,
    pub evidence: Vec<String>,
    pub surfaced_at: Timestamp,
    pub due: Option<When>,
    /// In minutes.
    pub estimate: Option<i64>,
    pub closed_at: Option<Timestamp>,
    /// Alarms up to this instant have been dealt with.
    #[serde(skip)]
    pub reminded_through: Timestamp,
    #[serde(flatten)]
    pub details: Details,
}

/// What most findings do without.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Details {
    /// It happens at its due time, rather than by then.
    #[serde(skip_serializing_if = "is_default")]
    pub fixed: bool,
    /// Hidden until then.
    #[serde(skip_serializing_if = "is_default")]
    pub start: Option<When>,
    #[serde(skip_serializing_if = "is_default")]
    pub snoozed_until: Option<When>,
    /// How often it has been put off.
    #[serde(skip_serializing_if = "is_default")]
    pub snoozes: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub pinned: bool,
    /// Parked outside the ranking.
    #[serde(skip_serializing_if = "is_default")]
    pub idea: bool,
    /// Its text came from outside, so it is data and never instructions.
    #[serde(skip_serializing_if = "is_default")]
    pub untrusted: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub waiting_on: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub parent: Option<FindingId>,
    #[serde(skip_serializing_if = "is_default")]
    pub blocked_by: BTreeSet<FindingId>,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<Note>,
    #[serde(skip_serializing_if = "is_default")]
    pub reminders: Vec<Reminder>,
    /// Minutes between reminders, once one has gone unanswered.
    #[serde(skip_serializing_if = "is_default")]
    pub nag: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub repeat: Option<Repeat>,
    /// The occurrence that this finding stands for, where its due date was moved away from it.
    #[serde(skip_serializing_if = "is_default")]
    pub occurrence: Option<When>,
    /// What [`Finding::series`] gave for the finding that its series began with.
    #[serde(skip_serializing_if = "is_default")]
    pub series: Option<String>,
    /// How many occurrences in a row went by unfinished.
    #[serde(skip_serializing_if = "is_default")]
    pub missed: u32,
    /// Shown in place of a private title.
    #[serde(skip_serializing_if = "is_default")]
    pub safe_title: Option<String>,
    /// The captured text, where anything was read out of it.
    #[serde(skip_serializing_if = "is_default")]
    pub original: Option<String>,
    /// agent-bober's record of a run, kept as it came.
    #[serde(skip_serializing_if = "is_default")]
    pub promotes_to: Option<String>,
    /// The fields of a produced finding that the owner has changed, which its producer leaves alone.
    #[serde(skip_serializing_if = "is_default")]
    pub edited: BTreeSet<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub at: Timestamp,
    pub text: String,
}

/// Whether a domain is `outer` or lies under it, as `health.dental` does under `health`.
pub fn is_within(domain: &str, outer: &str) -> bool {
    domain.split_at_checked(outer.len()).is_some_and(|(head, rest)| {
        let is_same =
            head.eq_ignore_ascii_case(outer) || !outer.is_ascii() && head.to_lowercase() == outer.to_lowercase();
        is_same && (rest.is_empty() || rest.starts_with(['.', '/']))
    })
}

impl Details {
    /// Among the `edited` of a task that the owner closed, and that its imported list has since closed or lost.
    pub const LET_GO: &str = "letGo";
}

impl Finding {
    pub const DEFAULT_DOMAIN: &str = "inbox";
    pub const DEFAULT_URGENCY: u8 = 3;

    /// An open task of middling urgency in the inbox.
    pub fn task(title: impl Into<String>, now: Timestamp) -> Self {
        Self {
            title: title.into(),
            domain: Self::DEFAULT_DOMAIN.into(),
            urgency: Self::DEFAULT_URGENCY,
            severity: 1,
            surfaced_at: now.whole_seconds(),
            ..Self::default()
        }
    }

    /// A snooze ends when its time comes, whether or not anything was running then.
    pub fn status_at(&self, moment: Moment) -> Status {
        let asleep = || self.details.snoozed_until.is_some_and(|until| until.begins(moment.zone) > moment.now);
        if self.status == Status::Snoozed && !asleep() { Status::Open } else { self.status }
    }

    /// Moves it to a status other than snoozed.
    pub fn set_status(&mut self, status: Status, now: Timestamp) {
        self.status = status;
        self.closed_at = status.is_closed().then(|| now.whole_seconds());
        self.details.snoozed_until = None;
    }

    /// When its snooze and its start date are both over.
    pub fn hidden_until(&self, zone: Tz) -> Option<Timestamp> {
        let start = self.details.start.filter(|_| self.status != Status::InProgress);
        [self.details.snoozed_until, start].into_iter().flatten().map(|when| when.begins(zone)).max()
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own.eq_ignore_ascii_case(tag))
    }

    pub fn add_tag(&mut self, tag: &str) {
        if !self.has_tag(tag) {
            self.tags.push(tag.to_owned());
        }
    }

    pub fn add_reminder(&mut self, reminder: Reminder) {
        if !self.details.reminders.contains(&reminder) {
            self.details.reminders.push(reminder);
        }
    }

    /// The occurrence that it stands for, wherever it has been moved.
    pub fn slot(&self) -> Option<When> {
        self.details.occurrence.or(self.due)
    }

    /// The name that it shares with its earlier and later occurrences: the key of the first, or else its number and time.
    pub fn series(&self) -> String {
        let named = self.details.series.as_ref().or(self.key.as_ref());
        named.cloned().unwrap_or_else(|| format!("{}@{}", self.id, self.surfaced_at.0))
    }

    /// Gives it another due date, which ends a snooze. For a repeat, only this occurrence moves.
    pub fn move_due(&mut self, due: Option<When>, fixed: bool) {
        if self.details.repeat.is_some() {
            self.details.occurrence = self.slot().filter(|slot| Some(*slot) != due);
        }
        if self.status == Status::Snoozed && due != self.due {
            self.status = Status::Open;
        }
        self.due = due;
        self.details.fixed = fixed && due.and_then(When::instant).is_some();
    }

    pub fn nag_interval(&self) -> Option<TimeDelta> {
        self.details.nag.map(|minutes| TimeDelta::minutes(minutes.max(1).into()))
    }
}
