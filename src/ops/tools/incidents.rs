//! The tools that read and add to incidents. Commands and endings stay with the owner.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::caller::{page_of, terse};
use super::{Call, Caller, Labels, Outcome, Risk};
use crate::error::{Error, Result};
use crate::incident::timeline::Remark;
use crate::model::{FindingId, Sensitivity};
use crate::ops::{App, incidents};
use crate::process::Transcript;

const LISTED: u32 = 20;
/// How much is given of an entry's text, and of its output.
const ENTRY_BYTES: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    id: Option<i64>,
    #[serde(default)]
    offset: usize,
}

impl Call for Look {
    const NAME: &str = "incidents";
    const ABOUT: &str = "List incidents, or give one's timeline.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let mut labels = Labels { untrusted: true, ..Labels::default() };
        let Some(id) = self.id else {
            let all = incidents::list(app, LISTED)?;
            let shown =
                all.iter().map(|(own, finding)| incidents::summary(app, own, &caller.shown(app, finding, &mut labels)));
            let value = json!({"incidents": shown.collect::<Vec<_>>()});
            return Ok(Outcome { labels, ..Outcome::of(value) });
        };
        let mut known = incidents::dossier(app, FindingId(id))?;
        if !caller.admits(app.config.privacy.sensitivity(&known.finding), &mut labels) {
            return Err(Error::refused(format!("Incident {id} is private.")));
        }
        for text in known.timeline.iter_mut().flat_map(|entry| [&mut entry.text, &mut entry.output]) {
            *text = Transcript::clip(text, ENTRY_BYTES);
        }
        let mut value = known.json(app);
        let entries = page_of(value["timeline"].as_array().into_iter().flatten().skip(self.offset).cloned().map(terse));
        let next = Some(self.offset.saturating_add(entries.len())).filter(|next| *next < known.timeline.len());
        value["timeline"] = entries.into();
        Ok(Outcome { labels, ..Outcome::of(value) }.with_next(next))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Note {
    id: i64,
    text: String,
    kind: Option<Remark>,
}

impl Call for Note {
    const NAME: &str = "incident_note";
    const ABOUT: &str = "Add to an incident's timeline.";
    const RISK: Risk = Risk::Changes;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let id = caller.changeable(app, self.id)?.id;
        let number = app.store.write(|_| {
            if caller.holds.sensitivity == Sensitivity::Private {
                incidents::make_private(app, &caller.actor, id)?;
            }
            incidents::note(app, &caller.actor, id, self.kind.unwrap_or_default(), &self.text)
        })?;
        Ok(Outcome::did(format!("Added T{number} to incident {id}")))
    }
}
