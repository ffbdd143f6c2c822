//! Asking several models the same question. They get no tools, so nothing that they read can make them act.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{self, Answer, Claim, Disagreement, Novelty, Support};
use super::html;
use super::items::Item;
use crate::config::Home;
use crate::error::Result;
use crate::llm::{self, Cause, Failure, Llm, Model, Request, RunBudget};
use crate::model::{Sensitivity, Watch, text};

/// How many items the models read, and how many models answer unless the job names its own.
pub const ITEMS: usize = 12;
const MODELS: usize = 3;
/// How many characters of the sources a model is given, and then if that overflows its context.
const ROOM: [usize; 2] = [36_000, 4_000];
/// In the schemas these also keep a small model from going on for ever.
const CLAIMS: usize = 6;
const SENTENCE: usize = 300;

#[derive(Deserialize, JsonSchema)]
struct Said {
    #[schemars(length(max = CLAIMS))]
    claims: Vec<SaidClaim>,
}

#[derive(Deserialize, JsonSchema)]
struct SaidClaim {
    #[schemars(length(max = SENTENCE))]
    text: String,
    source: i64,
    #[schemars(length(max = SENTENCE))]
    quote: String,
    repeats: i64,
    replaces: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Compared {
    #[schemars(length(max = CLAIMS))]
    disagreements: Vec<Conflict>,
}

#[derive(Deserialize, JsonSchema)]
struct Conflict {
    #[schemars(length(max = SENTENCE))]
    about: String,
    #[schemars(length(max = CLAIMS))]
    claims: Vec<i64>,
}

/// What the models are shown.
pub struct Brief<'a> {
    pub question: &'a str,
    pub sensitivity: Sensitivity,
    /// Empty for a job that runs on its models alone.
    pub sources: &'a [Item],
    /// The claims of the answers so far, newest first.
    pub earlier: &'a [String],
}

/// The models that answer for a job. For a private one, or with the cloud closed, the local ones come first.
pub fn models(llm: &Llm, watch: &Watch, sensitivity: Sensitivity, has_cloud: bool) -> Result<Vec<Model>> {
    if !watch.models.is_empty() {
        return watch.models.iter().map(|name| llm.roster.named(name).map(Model::alone)).collect();
    }
    let mut models = llm.roster.panel("research", watch.tier.as_deref())?;
    let is_private = sensitivity == Sensitivity::Private;
    // Of the cloud's models, only the one that was chosen for the work may see a private question.
    let chosen = models.first().map(Model::identity);
    models.retain(|model| !is_private || model.seems_local() || Some(model.identity()) == chosen);
    models.sort_by_key(|model| (is_private || !has_cloud) && !model.seems_local());
    models.truncate(MODELS);
    Ok(models)
}

/// Has each model answer on its own, checks their quotes, and has one of them compare what stands.
pub fn ask(llm: &Llm, home: &Home, models: &[Model], brief: &Brief<'_>) -> Result<Answer> {
    let has_sources = !brief.sources.is_empty();
    let system = llm::prompt(home, if has_sources { "research" } else { "research-alone" }, &[])?;
    let run = RunBudget::fresh();
    let request = |system: &str, data: Value| Request {
        run: run.clone(),
        ..Request::new("research", brief.sensitivity, system, data.to_string())
    };
    let answer_of = |model: &Model| {
        let within = |room| llm.ask_for::<Said>(model, &request(&system, brief.as_data(room)));
        within(ROOM[0]).or_else(|failure| if failure.cause == Cause::Overflow { within(ROOM[1]) } else { Err(failure) })
    };
    let said: Vec<Result<_, Failure>> = std::thread::scope(|scope| {
        let threads: Vec<_> = models.iter().map(|model| scope.spawn(|| answer_of(model))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });

    let mut answer = Answer::default();
    for (model, said) in models.iter().zip(said) {
        // The others' calls were booked at their worst, and have shrunk to their real cost by now.
        let was_crowded_out = models.len() > 1 && said.as_ref().is_err_and(|failure| failure.cause == Cause::Budget);
        let said = if was_crowded_out { answer_of(model) } else { said };
        match said {
            Ok((said, _)) => {
                answer.models.push(model.name.clone());
                said.claims.iter().filter_map(|claim| brief.check(claim, model)).for_each(|claim| answer.add(claim));
            }
            Err(failure) => answer.remarks.push(format!("No answer from {}. {}", model.name, failure.error)),
        }
    }
    let standing: Vec<Claim> = answer.standing(has_sources).cloned().collect();
    let judge = models.iter().find(|model| answer.models.contains(&model.name));
    if let Some(judge) =
        judge.filter(|_| standing.iter().flat_map(|claim| &claim.models).collect::<HashSet<_>>().len() > 1)
    {
        let claims =
            standing.iter().zip(1..).map(|(claim, n)| json!({"number": n, "by": claim.models, "text": claim.text}));
        let data = json!({"question": brief.question, "claims": claims.collect::<Vec<_>>()});
        match llm.ask_for::<Compared>(judge, &request(&llm::prompt(home, "research-compare", &[])?, data)) {
            Ok((compared, _)) => {
                answer.disagreements =
                    Some(compared.disagreements.iter().filter_map(|own| own.among(&standing)).collect());
            }
            Err(failure) => answer.remarks.push(format!("The answers were not compared. {}", failure.error)),
        }
    }
    Ok(answer)
}

impl Brief<'_> {
    /// As JSON, in which no source can pass itself off as the question or as another source.
    fn as_data(&self, room: usize) -> Value {
        let sources = &self.sources[..self.sources.len().min(room / 800)];
        let share = room / sources.len().max(1);
        let sources = sources.iter().zip(1..).map(
            |(item, number)| json!({"number": number, "title": item.title, "text": text::one_line(&item.text, share)}),
        );
        let earlier =
            self.earlier.iter().take(room / 1000).zip(1..).map(|(text, n)| json!({"number": n, "text": text}));
        json!({"question": self.question, "sources": sources.collect::<Vec<_>>(), "earlier": earlier.collect::<Vec<_>>()})
    }

    fn check(&self, said: &SaidClaim, model: &Model) -> Option<Claim> {
        let text = Some(sentence(&said.text)).filter(|text| !text.is_empty())?;
        let quote = sentence(&said.quote);
        let cited = numbered(self.sources, said.source)
            .filter(|item| answer::is_quoted(&quote, &item.title) || answer::is_quoted(&quote, &item.text));
        let support = cited.map(|item| Support { quote, title: item.title.clone(), url: item.url.clone() });
        let novelty = match (numbered(self.earlier, said.replaces), numbered(self.earlier, said.repeats)) {
            _ if self.earlier.iter().any(|earlier| answer::says_the_same(earlier, &text)) => Novelty::Known,
            (Some(earlier), _) => Novelty::Replaces(earlier.clone()),
            (None, Some(_)) => Novelty::Known,
            (None, None) => Novelty::New,
        };
        Some(Claim { text, models: vec![model.name.clone()], support, novelty })
    }
}

impl Conflict {
    /// It counts only between claims that different models made.
    fn among(&self, claims: &[Claim]) -> Option<Disagreement> {
        let sides: Vec<Claim> = self.claims.iter().filter_map(|number| numbered(claims, *number)).cloned().collect();
        let differ = sides.iter().any(|side| side.models != sides[0].models);
        differ.then(|| Disagreement { about: sentence(&self.about), sides })
    }
}

fn numbered<T>(list: &[T], number: i64) -> Option<&T> {
    list.get(usize::try_from(number).ok()?.checked_sub(1)?)
}

fn sentence(text: &str) -> String {
    text::one_line(&html::squeeze(text), SENTENCE).into_owned()
}
