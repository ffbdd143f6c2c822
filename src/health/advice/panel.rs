//! A suggestion that four lenses have judged. The safety lens and the profile can each veto it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cautions;
use crate::config::Home;
use crate::error::Result;
use crate::health::SAFETY_NET;
use crate::health::profile::Profile;
use crate::llm::{self, Llm, Model, Request, RunBudget};
use crate::model::Sensitivity;

const SAFETY: &str = "safety";
const LENSES: [&str; 4] = ["evidence", SAFETY, "caution", "benefit"];
/// A suggestion that fails is written again with the objections, this many times in all.
const ROUNDS: usize = 2;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
struct Verdict {
    /// Why, in one or two sentences.
    reason: String,
    approve: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Vote {
    pub lens: &'static str,
    pub approve: bool,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Accepted,
    Vetoed,
    NoMajority,
}

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub outcome: Outcome,
    /// Only one that was accepted is ever shown.
    pub suggestion: Option<String>,
    pub votes: Vec<Vote>,
    /// Where the question or a suggestion clashes with the profile.
    pub cautions: Vec<String>,
    pub model: String,
    /// The general advice to seek care.
    pub care: &'static str,
}

/// What the panel is asked, and what it is told about the person.
pub struct Case<'a> {
    pub question: &'a str,
    pub facts: &'a str,
    pub profile: &'a Profile,
}

/// A lens that cannot answer fails the whole, so nothing passes unjudged.
pub fn consult(llm: &Llm, model: &Model, home: &Home, case: &Case<'_>) -> Result<Advice> {
    let run = RunBudget::fresh();
    let request = |prompt: &str, text: String| -> Result<Request> {
        let request = Request::new("health advice", Sensitivity::Private, llm::prompt(home, prompt, &[])?, text);
        Ok(Request { run: run.clone(), ..request })
    };
    let asked = cautions::check(case.question, case.profile);
    let brief = format!("About the person:\n{}\n{}\n\nQuestion:\n{}", case.facts, asked.join("\n"), case.question);
    let (mut objections, mut round) = (String::new(), 1);
    loop {
        let draft = llm.ask(model, &request("health-suggest", format!("{brief}{objections}"))?)?;
        let clashes = cautions::check(&draft.text, case.profile);
        let vote = |lens: &'static str| -> Result<Vote> {
            let request = request(&format!("health-lens-{lens}"), format!("{brief}\n\nSuggestion:\n{}", draft.text))?;
            let (Verdict { approve, reason }, _) = llm.ask_for(model, &request)?;
            Ok(Vote { lens, approve, reason })
        };
        let votes = LENSES.into_iter().map(vote).collect::<Result<Vec<_>>>()?;
        let against: Vec<&Vote> = votes.iter().filter(|vote| !vote.approve).collect();
        let outcome = match against.len() {
            _ if !clashes.is_empty() || against.iter().any(|vote| vote.lens == SAFETY) => Outcome::Vetoed,
            0 | 1 => Outcome::Accepted,
            _ => Outcome::NoMajority,
        };
        if outcome == Outcome::Accepted || round == ROUNDS {
            let mut cautions = asked;
            cautions.extend(clashes.into_iter().filter(|clash| !cautions.contains(clash)).collect::<Vec<_>>());
            let suggestion = (outcome == Outcome::Accepted).then(|| draft.text.trim().to_owned());
            return Ok(Advice { outcome, suggestion, votes, cautions, model: draft.model, care: SAFETY_NET });
        }
        let reasons: Vec<&str> = against.iter().map(|vote| &vote.reason).chain(&clashes).map(String::as_str).collect();
        objections =
            format!("\n\nAn earlier suggestion was turned down. Write one that avoids this:\n{}", reasons.join("\n"));
        round += 1;
    }
}
