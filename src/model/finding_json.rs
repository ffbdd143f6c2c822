//! A finding as `--json` shows it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Finding, FindingId, Kind, Privacy, Reminder, Status};
use crate::clock::{Moment, When};

/// The fields down to `private` are always there; the rest only where they say something.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FindingJson<'a> {
    id: FindingId,
    key: Option<&'a str>,
    domain: &'a str,
    title: &'a str,
    kind: Kind,
    status: Status,
    urgency: u8,
    severity: u8,
    tags: &'a [String],
    evidence: &'a [String],
    surfaced_at: String,
    due_by: Option<String>,
    est_duration_min: Option<i64>,
    fixed: bool,
    private: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    closed_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snoozed_until: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    repeat: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reminders: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nag_every_min: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<FindingId>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    blocked_by: &'a BTreeSet<FindingId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting_on: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<NoteJson<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pinned: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    idea: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    untrusted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    calendar_safe_title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    promotes_to: Option<&'a str>,
}

#[derive(Debug, Serialize)]
struct NoteJson<'a> {
    at: String,
    text: &'a str,
}

impl<'a> FindingJson<'a> {
    pub fn new(finding: &'a Finding, moment: Moment, privacy: &Privacy) -> Self {
        let (details, zone) = (&finding.details, moment.zone);
        let iso = |when: Option<When>| when.map(|when| when.iso(zone));
        let status = finding.status_at(moment);
        let reminder = |reminder: &Reminder| match reminder {
            Reminder::At(when) => when.iso(zone),
            Reminder::Before(minutes) => format!("{minutes}m before"),
        };
        Self {
            id: finding.id,
            key: finding.key.as_deref(),
            domain: &finding.domain,
            title: &finding.title,
            kind: finding.kind,
            status,
            urgency: finding.urgency,
            severity: finding.severity,
            tags: &finding.tags,
            evidence: &finding.evidence,
            surfaced_at: finding.surfaced_at.rfc3339(zone),
            due_by: iso(finding.due),
            est_duration_min: finding.estimate,
            fixed: details.fixed,
            private: privacy.is_private(finding),
            closed_at: finding.closed_at.map(|time| time.rfc3339(zone)),
            snoozed_until: iso(details.snoozed_until.filter(|_| status == Status::Snoozed)),
            start_at: iso(details.start),
            repeat: details.repeat.as_ref().map(ToString::to_string),
            reminders: details.reminders.iter().map(reminder).collect(),
            nag_every_min: details.nag,
            parent: details.parent,
            blocked_by: &details.blocked_by,
            waiting_on: details.waiting_on.as_deref(),
            notes: details.notes.iter().map(|note| NoteJson { at: note.at.rfc3339(zone), text: &note.text }).collect(),
            pinned: details.pinned,
            idea: details.idea,
            untrusted: details.untrusted,
            calendar_safe_title: details.safe_title.as_deref(),
            original: details.original.as_deref(),
            promotes_to: details.promotes_to.as_deref(),
        }
    }
}
