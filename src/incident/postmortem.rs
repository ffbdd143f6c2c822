//! An ended incident's story, in which each statement cites the timeline.

use chrono_tz::Tz;

use super::timeline::{Entry, Kind};
use super::{Incident, Status};
use crate::model::text::for_markdown;
use crate::model::{FindingId, words};

/// Something to do so that it goes better next time.
pub struct FollowUp {
    pub title: String,
    /// The entry that gives rise to it.
    pub entry: usize,
}

/// Those that were noted, and those that the way it ended calls for.
pub fn follow_ups(incident: &Incident, timeline: &[Entry]) -> Vec<FollowUp> {
    let is_left = incident.status == Status::Aborted && incident.changes.iter().any(|change| !change.is_undone());
    let follow_up = |entry: &Entry| {
        let title = match entry.kind {
            Kind::FollowUp => entry.text.clone(),
            Kind::Overridden => format!("Verify that incident {} is really over", incident.id),
            Kind::Aborted if is_left => format!("Review the changes that incident {} left in place", incident.id),
            _ => return None,
        };
        Some(FollowUp { title, entry: entry.number })
    };
    timeline.iter().filter_map(follow_up).collect()
}

/// What commands printed is left out, since a vault is often synced.
pub fn markdown(
    incident: &Incident,
    symptom: &str,
    timeline: &[Entry],
    follow_ups: &[(FollowUp, FindingId)],
    zone: Tz,
) -> String {
    let Incident { id, severity, status, started_at, .. } = incident;
    let ended_at = incident.ended_at.unwrap_or(*started_at);
    let mut note = format!(
        "---\ntype: postmortem\nincident: {id}\nseverity: {severity}\nstatus: {status}\nstarted: {}\nended: {}\nuntrusted: true\n---\n\
         # Postmortem: {}\n\nIncident {id} ({severity}) was {status} after {}.\n",
        started_at.rfc3339(zone),
        ended_at.rfc3339(zone),
        for_markdown(symptom),
        words::span(ended_at - *started_at),
    );
    let cited = |kinds: &[Kind]| -> Vec<String> {
        let entries = timeline.iter().filter(|entry| kinds.contains(&entry.kind));
        entries.map(|entry| format!("{} (T{})", for_markdown(&entry.text), entry.number)).collect()
    };
    let recorded = timeline.iter().filter(|entry| entry.kind == Kind::Inverse);
    let changes = incident
        .changes
        .iter()
        .zip(recorded)
        .map(|(change, entry)| format!("{}: {} (T{})", for_markdown(&change.title), change.state(), entry.number));
    let todo = follow_ups
        .iter()
        .map(|(own, finding)| format!("{}: finding {finding} (T{})", for_markdown(&own.title), own.entry));
    let sections = [
        ("What was seen", cited(&[Kind::Opened, Kind::Observation]), ""),
        ("Cause", cited(&[Kind::Cause]), "No cause was confirmed."),
        ("Hypotheses", cited(&[Kind::Hypothesis]), ""),
        ("What was done", cited(&[Kind::Action, Kind::Rollback]), "No action was recorded."),
        ("Changes", changes.collect(), ""),
        ("What went wrong on the way", cited(&[Kind::Failure]), ""),
        ("How it ended", cited(&[Kind::Resolved, Kind::Overridden, Kind::Aborted]), ""),
        ("Follow-ups", todo.collect(), "None was recorded."),
    ];
    for (heading, lines, if_empty) in
        sections.into_iter().filter(|(_, lines, if_empty)| !lines.is_empty() || !if_empty.is_empty())
    {
        let list: String = lines.iter().map(|line| format!("- {line}\n")).collect();
        note += &format!("\n## {heading}\n\n{}\n", if list.is_empty() { if_empty } else { list.trim_end() });
    }
    note += "\n## Timeline\n\n| | Time | Kind | By | What |\n|---|---|---|---|---|\n";
    for Entry { number, at, kind, by, text, .. } in timeline {
        let time = at.local(zone).format("%Y-%m-%d %H:%M:%S");
        note += &format!("| T{number} | {time} | {kind} | {} | {} |\n", for_markdown(by), for_markdown(text));
    }
    note
}
