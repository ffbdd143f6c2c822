//! Choosing between two things, in one call.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use strum::VariantArray;

use super::lens::Score;
use super::{Judge, Lens, Side, add_reasons, sides, sitting};
use crate::error::{Error, Result};
use crate::hub::Reason;
use crate::llm::{self, Request};
use crate::model::{Finding, FindingId, Sensitivity, Surface, text};

const LETTERS: [&str; 2] = ["A", "B"];

#[derive(Debug)]
pub struct Decision {
    pub sides: [Side; 2],
    /// A model's.
    pub recommendation: Option<Recommendation>,
    /// The private findings that the model was not shown.
    pub withheld: Vec<FindingId>,
    /// Why all or part of it went without a model. They hold no finding's words.
    pub notes: Vec<Error>,
}

#[derive(Debug)]
pub struct Recommendation {
    /// Its place in [`Decision::sides`].
    pub side: usize,
    pub model: String,
    /// Empty if they are private and the surface may not show them.
    pub reasons: Vec<String>,
    pub sensitivity: Sensitivity,
}

#[derive(Deserialize, JsonSchema)]
struct Answer {
    findings: BTreeMap<String, Scores>,
    reasons: Vec<String>,
    verdict: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Scores {
    urgency: Score,
    impact: Score,
    effort: Score,
    deadline_risk: Score,
}

impl Decision {
    pub fn is_empty(&self) -> bool {
        self.sides.iter().all(|side| side.findings.is_empty())
    }

    /// The side that the model chose, else the one with the higher score.
    pub fn leader(&self) -> Option<usize> {
        let [first, second] = self.sides.each_ref().map(Side::score);
        let by_score = (first != second).then_some(usize::from(second > first));
        self.recommendation.as_ref().map(|recommendation| recommendation.side).or(by_score)
    }
}

/// Gathers both sides and, if a model can be asked, has it choose. The result is fit to be shown on `surface`.
pub fn decide(judge: &Judge<'_>, question: &str, surface: Surface) -> Result<Decision> {
    let sides = judge.store.read(|db| sides::gather(db, judge.config, question, judge.moment))?;
    let mut decision = Decision { sides, recommendation: None, withheld: Vec::new(), notes: Vec::new() };
    if decision.is_empty() {
        return Ok(decision);
    }
    let Some(model) = judge.model(&mut decision.notes)? else { return Ok(decision) };
    let all: Vec<&Finding> =
        decision.sides.iter().flat_map(|side| &side.findings).map(|ranked| &ranked.finding).collect();
    let shows_private = judge.config.privacy.shows_in(surface);
    // A private side gives itself away by its name, so nothing can be left out to make the question ordinary.
    let is_private = decision.sides.iter().any(|side| side.private);
    let withheld = match (is_private, shows_private) {
        (true, _) => Vec::new(),
        (false, true) => judge.hidden_from(&model, &all),
        // With them, the reasons could not be shown.
        (false, false) => judge.private(&all),
    };
    let note = sitting::withheld_note(&withheld, &model.name);
    decision.notes.extend(note.map(|note| Error { hint: note.hint.filter(|_| shows_private), ..note }));
    let seen: Vec<&Finding> = all.into_iter().filter(|finding| !withheld.contains(&finding.id)).collect();
    let sensitivity = if is_private { Sensitivity::Private } else { judge.sensitivity(&seen) };
    decision.withheld = withheld;

    let (answer, by) = match judge.ask::<Answer>(&model, &request(judge, &decision.sides, &seen, sensitivity)?) {
        Ok(answer) => answer,
        Err(failure) => {
            decision.notes.push(failure.error.at("By score alone"));
            return Ok(decision);
        }
    };
    let points = lens_points(&answer, &seen, judge.config.hub.weights.lens);
    decision.sides.iter_mut().for_each(|side| add_reasons(&mut side.findings, &points));
    let reasons = answer.reasons.iter().filter(|_| shows_private || sensitivity == Sensitivity::Ordinary);
    decision.recommendation = Some(Recommendation {
        side: usize::from(answer.verdict == LETTERS[1]),
        model: by,
        reasons: reasons.map(|reason| text::one_line(reason.trim(), 300).into_owned()).collect(),
        sensitivity,
    });
    Ok(decision)
}

fn request(judge: &Judge<'_>, sides: &[Side; 2], seen: &[&Finding], sensitivity: Sensitivity) -> Result<Request> {
    let lenses = Lens::VARIANTS.iter().map(|lens| lens.prompt(judge.home)).collect::<Result<Vec<_>>>()?;
    let system = llm::prompt(judge.home, "decide", &[("lenses", &lenses.join("\n"))])?;
    let mut question = judge.today(seen);
    for (letter, side) in LETTERS.iter().zip(sides) {
        let mut own = seen.to_vec();
        own.retain(|finding| side.findings.iter().any(|ranked| ranked.finding.id == finding.id));
        own.sort_by_key(|finding| finding.id);
        question += &format!("Side {letter}: {}\n{}", json!(side.name), judge.describe(&own));
    }
    let reason = json!({"type": "string", "minLength": 1, "maxLength": 300});
    let fields = [
        ("findings", sitting::by_id::<Scores>(seen)?),
        ("reasons", json!({"type": "array", "items": reason, "minItems": 1, "maxItems": 3})),
        ("verdict", json!({"type": "string", "enum": LETTERS})),
    ];
    let schema = sitting::object(fields.into_iter().map(|(name, field)| (name.into(), field)).collect());
    judge.request("decide", sensitivity, system, question, schema)
}

fn lens_points(answer: &Answer, seen: &[&Finding], bound: u16) -> Vec<(FindingId, Reason)> {
    let mut points = Vec::new();
    for finding in seen {
        let Some(scores) = answer.findings.get(&finding.id.to_string()) else { continue };
        let scores = [scores.urgency, scores.impact, scores.effort, scores.deadline_risk];
        points
            .extend(Lens::VARIANTS.iter().zip(scores).map(|(lens, score)| (finding.id, lens.reason(score, "", bound))));
    }
    points
}
