//! A model's view of the top of the list, as a few bounded points for each finding.

mod decide;
mod lens;
mod sides;
mod sitting;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use strum::VariantArray;

pub use decide::{Decision, Recommendation, decide};
pub use lens::Lens;
pub use sides::Side;
pub use sitting::Judge;

use self::lens::Score;
use super::Ranked;
use crate::error::{Error, Result};
use crate::llm::{self, Cause};
use crate::model::{Finding, FindingId};

/// How many findings a model sees. They fit a context of 4,096 tokens.
pub const TOP: usize = 10;

#[derive(Debug, Default)]
pub struct Judgement {
    pub ranking: Vec<Ranked>,
    /// The private findings that the model was not shown.
    pub withheld: Vec<FindingId>,
    /// Why all or part of it went without a model. They hold no finding's words.
    pub notes: Vec<Error>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rating {
    #[schemars(length(max = 160))]
    reason: String,
    score: Score,
}

/// Adds each lens to the first [`TOP`] findings with one call, and sorts again. `progress` hears of each lens.
pub fn judge(judge: &Judge<'_>, ranking: Vec<Ranked>, progress: &mut dyn FnMut(Lens)) -> Result<Judgement> {
    let mut judgement = Judgement::default();
    let top: Vec<&Finding> = ranking.iter().take(TOP).map(|ranked| &ranked.finding).collect();
    let Some(model) = judge.model(&mut judgement.notes)?.filter(|_| !top.is_empty()) else {
        return Ok(Judgement { ranking, ..judgement });
    };
    judgement.withhold(judge.hidden_from(&model, &top), &model.name);
    let mut seen: Vec<&Finding> = top.into_iter().filter(|finding| !judgement.withheld.contains(&finding.id)).collect();
    // By number, so that the question stays the same when only the order has changed.
    seen.sort_by_key(|finding| finding.id);

    let mut reasons = Vec::new();
    for &lens in Lens::VARIANTS.iter().filter(|_| !seen.is_empty()) {
        progress(lens);
        let system = llm::prompt(judge.home, "judge", &[("lens", &lens.prompt(judge.home)?)])?;
        let question = judge.today(&seen) + &judge.describe(&seen);
        let request =
            judge.request("judge", judge.sensitivity(&seen), system, question, sitting::by_id::<Rating>(&seen)?)?;
        match judge.ask::<BTreeMap<String, Rating>>(&model, &request) {
            Ok((ratings, _)) => reasons.extend(seen.iter().filter_map(|finding| {
                let rating = ratings.get(&finding.id.to_string())?;
                Some((finding.id, lens.reason(rating.score, &rating.reason, judge.config.hub.weights.lens)))
            })),
            Err(failure)
                if matches!(failure.cause, Cause::Misshapen | Cause::Blank | Cause::CutOff | Cause::Declined) =>
            {
                judgement.notes.push(failure.error.at(format!("The {lens} lens is left out")));
            }
            // The other lenses would fail the same way.
            Err(failure) => {
                let what = if reasons.is_empty() { "Not judged" } else { "Judged only in part" };
                judgement.notes.push(failure.error.at(what));
                break;
            }
        }
    }
    judgement.ranking = ranking;
    add_reasons(&mut judgement.ranking, &reasons);
    Ok(judgement)
}

impl Judgement {
    fn withhold(&mut self, findings: Vec<FindingId>, model: &str) {
        self.notes.extend(sitting::withheld_note(&findings, model));
        self.withheld = findings;
    }
}

/// Findings of equal score keep their order.
fn add_reasons(ranking: &mut [Ranked], reasons: &[(FindingId, super::Reason)]) {
    for ranked in ranking.iter_mut() {
        for (_, reason) in reasons.iter().filter(|(id, _)| *id == ranked.finding.id) {
            ranked.score += reason.points;
            ranked.reasons.push(reason.clone());
        }
    }
    ranking.sort_by_key(|ranked| Reverse(ranked.score));
}
