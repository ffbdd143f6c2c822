//! Findings as JSON that imports again without loss.

use std::io::Write;

use chrono_tz::Tz;
use serde::Serialize;

use super::Source;
use crate::clock::Moment;
use crate::error::Result;
use crate::model::{Details, FindingJson};
use crate::store::findings::{self, Condition};
use crate::store::history::{self, Changes};

/// A finding as `--json` shows it, with what that form rounds or leaves out.
#[derive(Serialize)]
struct Row<'a> {
    /// The version of this form.
    lodge: u8,
    #[serde(flatten)]
    shown: FindingJson<'a>,
    details: &'a Details,
    history: Vec<Event>,
}

#[derive(Serialize)]
struct Event {
    at: String,
    actor: String,
    verb: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Changes>,
}

/// A finding that the surface hides is left out, since its safe title would import as another finding.
pub fn write(Source { db, moment, privacy, surface }: Source<'_>, out: &mut dyn Write) -> Result<usize> {
    // Some zones once had offsets with seconds, which RFC 3339 cannot write.
    let moment = Moment { zone: Tz::UTC, ..moment };
    let event = |history::Entry { at, actor, verb, note, changes, .. }| Event {
        at: at.rfc3339(Tz::UTC),
        actor,
        verb,
        note,
        changes,
    };
    let (mut count, mut line) = (0, Vec::new());
    out.write_all(b"[")?;
    findings::each(db, &Condition::default(), |finding| {
        if privacy.hides(&finding, surface) {
            return Ok(());
        }
        let history = history::of(db, finding.id)?.into_iter().map(event).collect();
        let row =
            Row { lodge: 1, shown: FindingJson::new(&finding, moment, privacy), details: &finding.details, history };
        line.clear();
        line.extend(if count == 0 { "\n" } else { ",\n" }.bytes());
        serde_json::to_writer(&mut line, &row)?;
        count += 1;
        Ok(out.write_all(&line)?)
    })?;
    out.write_all(b"\n]\n")?;
    Ok(count)
}
