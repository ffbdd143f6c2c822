//! Vetting an idea: one question at a time, until it is clear whether to pursue, refine or park it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use strum::Display;

use super::{Occasion, Reply, Talk, turn};
use crate::error::{Error, Result};
use crate::llm::{self, Request};
use crate::memory::Item;
use crate::model::{Actor, FindingId, Privacy, Sensitivity, text};
use crate::ops::App;
use crate::ops::deeds::Deed;
use crate::ops::tasks::{self, Manner};
use crate::tasks::Edit;

/// After this many answers the model has to decide.
const QUESTIONS: usize = 6;
/// A longer idea is kept whole as evidence.
const TITLE_CHARS: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Vetting {
    idea: String,
    questions: Vec<String>,
    answers: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pursue,
    Refine,
    Park,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    /// The one next step, or for a parked idea what would have to change
    pub next: String,
    pub reason: String,
    pub verdict: Verdict,
}

#[derive(Deserialize, JsonSchema)]
struct Move {
    /// The one next question; null once you rule
    question: Option<String>,
    /// Null while you ask
    ruling: Option<Ruling>,
}

/// Makes a new conversation one whose first message is an idea to vet.
pub fn begin(talk: &mut Talk) {
    talk.state.vetting = Some(Vetting::default());
}

pub fn is_under_way(talk: &Talk) -> bool {
    talk.state.vetting.is_some()
}

/// Takes the idea or an answer, and gives the next question or the ruling, which is filed.
pub(super) fn go_on(app: &App, talk: &mut Talk, said: &str, occasion: Occasion) -> Result<Reply> {
    let mut vetting = talk.state.vetting.take().unwrap_or_default();
    let has_had_enough = !vetting.idea.is_empty() && said.trim_end_matches(['.', '!']).eq_ignore_ascii_case("enough");
    if vetting.idea.is_empty() {
        vetting.idea = said.into();
    } else if !has_had_enough {
        vetting.answers.push(said.into());
    }
    let (llm, performer) = (app.llm()?, turn::performer(app, talk, &turn::role(app, None, turn::Manner::Usual)?)?);
    let exchanges =
        vetting.questions.iter().zip(&vetting.answers).map(|(asked, said)| json!({"asked": asked, "answer": said}));
    let so_far = json!({"idea": vetting.idea, "exchanges": exchanges.collect::<Vec<_>>()});
    let must_rule = has_had_enough || vetting.answers.len() >= QUESTIONS;
    let text = format!("{so_far}{}", if must_rule { "\n\nAsk no more. Rule now." } else { "" });
    let request = Request::new("vet", talk.labels().sensitivity, llm::prompt(&app.home, "vet", &[])?, text);
    let model = llm.roster.named(&performer.name)?;
    let (next, answer) = if must_rule {
        llm.ask_for::<Ruling>(&model, &request)
            .map(|(it, answer)| (Move { question: None, ruling: Some(it) }, answer))?
    } else {
        llm.ask_for::<Move>(&model, &request)?
    };
    talk.spend(answer.cost);
    let reply = Reply { model: Some(answer.model), ..Reply::default() };
    match (next.question.filter(|question| !question.trim().is_empty()), next.ruling) {
        (Some(question), _) => {
            // A model that cannot hold back gets its first question through.
            let text = question.split_inclusive("? ").next().unwrap_or_default().trim().to_owned();
            vetting.questions.push(text.clone());
            talk.state.vetting = Some(vetting);
            Ok(Reply { text, ..reply })
        }
        (None, Some(ruling)) => {
            let text = format!("{}. {}\nNext: {}", ruling.verdict, ruling.reason.trim(), ruling.next.trim());
            talk.state.news.push(format!("You vetted an idea: {so_far}\nYour ruling: {text}"));
            talk.save(app)?;
            let (id, deed) = file(app, talk, &vetting, &ruling, &text, occasion)?;
            talk.heading.basis.insert(Item::Finding(id));
            let changed = vec![format!(
                "Added #{id} as {}",
                if ruling.verdict == Verdict::Park { "a parked idea" } else { "a task" }
            )];
            Ok(Reply { text, changed, undo: deed.handle(), ruling: Some((ruling, id)), ..reply })
        }
        (None, None) => Err(Error::failed(format!("Model {} neither asked nor ruled.", model.name))
            .hint("Say it again, or use another model.")),
    }
}

/// Keeps the idea as a finding, with the questions, the answers and the ruling as its evidence.
fn file(
    app: &App,
    talk: &Talk,
    vetting: &Vetting,
    ruling: &Ruling,
    text: &str,
    occasion: Occasion,
) -> Result<(FindingId, Deed)> {
    let gist = text::one_line(vetting.idea.lines().next().unwrap_or_default(), TITLE_CHARS);
    let title = format!("{}{gist}", if ruling.verdict == Verdict::Refine { "Refine: " } else { "" });
    let edit = Edit { idea: Some(ruling.verdict == Verdict::Park), ..Edit::default() };
    let done = app.act(&Actor::Assistant, |journal| {
        let mut finding = tasks::read(journal, &title, &Manner::AsTyped, &edit, &app.dates_at(occasion.at))?;
        if gist != vetting.idea {
            finding.evidence.extend(vetting.idea.lines().filter(|line| !line.trim().is_empty()).map(String::from));
        }
        let exchanges = vetting.questions.iter().zip(&vetting.answers).map(|(asked, said)| format!("{asked} {said}"));
        finding.evidence.extend(exchanges.chain([text.into()]).map(|line| text::one_line(&line, 2000).into_owned()));
        finding.add_tag("vetted");
        if talk.labels().sensitivity == Sensitivity::Private {
            finding.add_tag(Privacy::TAG);
        }
        journal.add(finding, "vetted")
    })?;
    let mut deed = Deed::default();
    deed.add(app, talk.heading.id, done.action, None).map(|()| (done.what.id, deed))
}
