//! Having the read-only diagnoser add hypotheses to an incident's timeline.

use std::path::PathBuf;

use serde::Deserialize;

use super::{dossier, note, playbooks};
use crate::agent::{self, Labels, Observer};
use crate::error::Result;
use crate::incident::timeline::Remark;
use crate::model::{Actor, FindingId, Sensitivity, text};
use crate::ops::App;
use crate::ops::roles::{self, OneShot};
use crate::process::Transcript;

const ROLE: &str = "diagnoser";
const TIMELINE_BYTES: usize = 48 << 10;
const MOST_HYPOTHESES: usize = 5;

#[derive(Deserialize)]
struct Diagnosis {
    hypotheses: Vec<Hypothesis>,
}

#[derive(Deserialize)]
struct Hypothesis {
    claim: String,
    confidence: String,
    entries: Vec<usize>,
    test: String,
}

/// The role reads the timeline, and the files of the incident's project or of `folder`. Gives how many it added.
pub fn diagnose(app: &App, id: FindingId, folder: Option<PathBuf>, observer: &mut dyn Observer) -> Result<usize> {
    let known = dossier(app, id)?;
    let entries = known.timeline.iter().map(|entry| {
        format!(
            "T{} {} {}: {}\n{}",
            entry.number,
            entry.at.rfc3339(app.config.zone),
            entry.kind,
            entry.text,
            entry.output
        )
    });
    let timeline = Transcript::clip(&entries.collect::<Vec<_>>().join("\n"), TIMELINE_BYTES);
    let fitting = playbooks::search(app, &known.finding.title)?.into_iter().filter(|(playbook, _)| !playbook.private);
    let names: Vec<String> = fitting.map(|(playbook, _)| playbook.name).collect();
    let request = OneShot {
        role: ROLE.into(),
        prompt: format!("The timeline:\n{}\n\nPlaybooks that may fit: {names:?}", agent::fenced(&timeline)),
        folder,
        project: known.incident.project,
        labels: Labels { sensitivity: app.config.privacy.sensitivity(&known.finding), untrusted: true },
        ..OneShot::default()
    };
    let outcome = roles::run(app, &request, observer)?;
    let Diagnosis { mut hypotheses } = outcome.answer?.parse()?;
    hypotheses.truncate(MOST_HYPOTHESES);
    let actor = Actor::Producer(ROLE.into());
    app.store.write(|_| {
        if outcome.labels.sensitivity == Sensitivity::Private {
            super::make_private(app, &actor, id)?;
        }
        for Hypothesis { claim, confidence, entries, test } in &hypotheses {
            let real = entries.iter().filter(|number| (1..=known.timeline.len()).contains(number));
            let cited = real.take(10).map(|number| format!("T{number}")).collect::<Vec<_>>().join(", ");
            let support =
                if cited.is_empty() { "nothing in the timeline supports it".into() } else { format!("from {cited}") };
            let said = format!(
                "{} ({confidence} confidence; {support}). To test it: {}",
                text::one_line(claim.trim_end_matches('.'), 600),
                text::one_line(test, 400)
            );
            note(app, &actor, id, Remark::Hypothesis, &said)?;
        }
        Ok(hypotheses.len())
    })
}
