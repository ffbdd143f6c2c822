//! Findings as Markdown checklists, one for each domain.

use std::io::Write;

use super::Source;
use crate::clock::{Moment, When};
use crate::error::Result;
use crate::model::text::for_markdown;
use crate::model::{Finding, FindingId, Privacy, Status, words};
use crate::store::{Sql, findings};

const OPENING: &str = "<!-- Exported from Lodge -->\n";

pub fn write(Source { db, moment, privacy, surface }: Source<'_>, out: &mut dyn Write) -> Result<usize> {
    writeln!(out, "{OPENING}# Findings on {}", moment.today())?;
    let in_order = "SELECT id FROM findings ORDER BY domain COLLATE NOCASE, closed_at IS NOT NULL, id";
    let ids: Vec<FindingId> = db.all(in_order, [], |row| row.get(0))?;
    let (mut heading, mut hidden) = (None, Vec::new());
    for id in &ids {
        let finding = findings::get(db, *id)?;
        if privacy.hides(&finding, surface) {
            hidden.push(*id);
            continue;
        }
        if heading.as_ref().is_none_or(|heading: &String| !heading.eq_ignore_ascii_case(&finding.domain)) {
            writeln!(out, "\n## {}\n", for_markdown(heading.insert(finding.domain.clone())))?;
        }
        write_finding(&finding, moment, out)?;
    }
    // Their place among the others would give their domains away.
    hidden.sort_unstable();
    if !hidden.is_empty() {
        writeln!(out, "\n## {}\n", Privacy::TAG)?;
    }
    for id in hidden {
        write_finding(&privacy.shown(&findings::get(db, id)?, surface), moment, out)?;
    }
    Ok(ids.len())
}

fn write_finding(finding: &Finding, moment: Moment, out: &mut dyn Write) -> Result<()> {
    let (details, status) = (&finding.details, finding.status_at(moment));
    let date = |label: &str, when: Option<When>| {
        when.map(|when| match when {
            When::Day(day) => format!("{label} {day}"),
            When::At(time) => format!("{label} {} {}", time.day(moment.zone), words::clock(time, moment)),
        })
    };
    let facts = [
        Some(format!("no. {}", finding.id)),
        (finding.urgency != Finding::DEFAULT_URGENCY).then(|| words::priority(finding.urgency)),
        (status == Status::InProgress).then(|| "in progress".into()),
        details.idea.then(|| "idea".into()),
        date("due", finding.due),
        date("from", details.start),
        date("snoozed until", details.snoozed_until.filter(|_| status == Status::Snoozed)),
        details.repeat.as_ref().map(ToString::to_string),
        finding.estimate.map(words::minutes),
        details.waiting_on.as_ref().map(|whom| format!("waiting on {whom}")),
        details.parent.map(|parent| format!("subtask of {parent}")),
        finding.closed_at.map(|time| format!("{status} {}", time.day(moment.zone))),
    ];
    let blockers = details.blocked_by.iter().map(|blocker| format!("blocked by {blocker}"));
    let tags = (!finding.tags.is_empty()).then(|| format!("tags: {}", finding.tags.join(" ")));
    let facts: Vec<String> = facts.into_iter().flatten().chain(blockers).chain(tags).collect();
    let tick = match status {
        Status::Done => 'x',
        Status::Dropped => '-',
        _ => ' ',
    };
    writeln!(out, "- [{tick}] {} ({})", for_markdown(&finding.title), for_markdown(&facts.join(", ")))?;
    for note in &details.notes {
        writeln!(out, "  - {}: {}", note.at.day(moment.zone), for_markdown(&note.text))?;
    }
    finding.evidence.iter().try_for_each(|line| Ok(writeln!(out, "  - Evidence: {}", for_markdown(line))?))
}
