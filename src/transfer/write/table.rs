//! Findings as CSV that is safe to open in a spreadsheet.

use std::io::Write;

use super::Source;
use crate::clock::When;
use crate::error::{Error, Result};
use crate::store::findings::{self, Condition};

const OPENING: &str = "id,title,status,domain,kind,urgency,severity,tags,dueBy,startAt,snoozedUntil,repeat,\
    estDurationMin,surfacedAt,closedAt,parent,blockedBy,waitingOn,notes,evidence,private,key\r\n";

pub fn write(Source { db, moment, privacy, surface }: Source<'_>, out: &mut dyn Write) -> Result<usize> {
    out.write_all(OPENING.as_bytes())?;
    let mut table = csv::WriterBuilder::new();
    // A spreadsheet that splits at semicolons would begin a new cell, and so a formula, within unquoted text.
    let mut table = table.quote_style(csv::QuoteStyle::NonNumeric).terminator(csv::Terminator::CRLF).from_writer(out);
    let date = |when: Option<When>| when.map(|when| when.iso(moment.zone)).unwrap_or_default();
    let mut count = 0;
    findings::each(db, &Condition::default(), |stored| {
        let finding = privacy.shown(&stored, surface);
        let details = &finding.details;
        let cells = [
            finding.id.to_string(),
            finding.title.clone(),
            finding.status_at(moment).to_string(),
            finding.domain.clone(),
            finding.kind.to_string(),
            finding.urgency.to_string(),
            finding.severity.to_string(),
            finding.tags.join(", "),
            date(finding.due),
            date(details.start),
            date(details.snoozed_until),
            joined(&details.repeat, ""),
            joined(finding.estimate, ""),
            date(Some(When::At(finding.surfaced_at))),
            date(finding.closed_at.map(When::At)),
            joined(details.parent, ""),
            joined(&details.blocked_by, ", "),
            joined(&details.waiting_on, ""),
            joined(details.notes.iter().map(|note| &note.text), "\n"),
            finding.evidence.join("\n"),
            privacy.is_private(&stored).to_string(),
            joined(&finding.key, ""),
        ];
        count += 1;
        table.write_record(cells.map(as_text)).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            _ => Error::failed("A row could not be written."),
        })
    })?;
    table.flush()?;
    Ok(count)
}

fn joined(values: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(separator)
}

/// Puts an apostrophe before what a spreadsheet would run as a formula.
fn as_text(cell: String) -> String {
    let is_formula = cell.starts_with(['\t', '\r', '\n'])
        || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}") } else { cell }
}
