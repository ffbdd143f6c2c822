//! Answering a question from the owner's own material, with citations that have been checked.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::search::{self, Hit, Ranking, Source};
use super::{App, notes};
use crate::error::{Error, Result};
use crate::llm::{self, Cause, Llm, Model, Request};
use crate::model::{Sensitivity, Surface, words};
use crate::search::{Query, Snippet, citation, passages};
use crate::transfer::Progress;

/// More than are used, so that private ones do not crowd the others out.
const DOCUMENTS: usize = 16;
const PASSAGES_OF_ONE: usize = 2;
/// They fit a context of 4,096 tokens.
const PASSAGES: usize = 10;
/// How many are shown in the place of an answer.
const SHOWN: usize = 3;
pub(super) const MAX_BYTES: usize = 4000;

#[derive(Clone, Debug)]
pub struct Passage {
    pub source: Source,
    pub title: String,
    pub text: String,
    pub sensitivity: Sensitivity,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub text: String,
    /// Its place in [`Answered::passages`].
    pub passage: usize,
    /// The passage's own words.
    pub quote: String,
}

#[derive(Clone, Debug, Default)]
pub struct Answered {
    pub claims: Vec<Claim>,
    /// Those that are cited, in that order. Without claims, the best that were found.
    pub passages: Vec<Passage>,
    /// The model that read them.
    pub model: Option<String>,
    /// Of all that the model read, or else of what is shown.
    pub sensitivity: Sensitivity,
    /// What was left out, and why.
    pub notes: Vec<Error>,
    /// The model says that this is a matter for the assistant.
    pub wants_tools: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Draft {
    claims: Vec<DraftClaim>,
    needs: Option<Needs>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Needs {
    Passages,
    Tools,
}

#[derive(Deserialize, JsonSchema)]
struct DraftClaim {
    passage: i64,
    quote: String,
    text: String,
}

pub fn ask(app: &App, question: &str, surface: Surface, progress: Progress<'_>) -> Result<Answered> {
    let question = question.trim();
    if question.is_empty() || question.len() > MAX_BYTES {
        return Err(Error::invalid("The question is empty, or longer than 4,000 bytes.")
            .hint("Ask something like: when was the boiler last serviced?"));
    }
    let found = search::search(app, question, DOCUMENTS, Ranking::Fused, progress)?;
    let (query, mut notes) = (Query::parse(question), found.warnings);
    let mut passages: Vec<Passage> = found.hits.iter().flat_map(|hit| best_of(app, hit, &query)).collect();
    // An answer could repeat their words, so not even a local model reads what the surface may not show.
    let hidden = if app.config.privacy.shows_in(surface) { 0 } else { take_private(&mut passages) };
    notes.extend((hidden > 0).then(|| {
        Error::refused(format!("Left out: {}.", words::count(hidden, "private passage")))
            .hint("`lodge ask` on your computer can use them.")
    }));
    let mut answered = Answered { passages, notes, ..Answered::default() };
    if !answered.passages.is_empty()
        && let Err(fault) = consult(app, question, &mut answered)
    {
        answered.notes.push(fault);
    }
    if answered.claims.is_empty() {
        answered.passages.truncate(SHOWN);
    }
    answered.sensitivity = answered.passages.iter().fold(answered.sensitivity, |so_far, it| so_far.max(it.sensitivity));
    Ok(answered)
}

fn take_private(passages: &mut Vec<Passage>) -> usize {
    passages.extract_if(.., |passage| passage.sensitivity == Sensitivity::Private).count()
}

/// A document's passages with the most of the question's words, and the one nearest in meaning.
fn best_of(app: &App, hit: &Hit, query: &Query) -> Vec<Passage> {
    let variety = |text: &str| {
        let lines = text.split_inclusive(['\n', '.']).map(|sentence| Snippet::of(sentence, query));
        let words =
            |line: Snippet| Vec::from_iter(line.marks.iter().map(|mark| line.text[mark.clone()].to_lowercase()));
        lines.flat_map(words).collect::<BTreeSet<_>>().len()
    };
    let all = passages::split(&hit.text).into_iter().enumerate();
    let mut ranked: Vec<_> = all.map(|(number, text)| (Some(number) == hit.nearest, variety(text), text)).collect();
    ranked.sort_by_key(|(is_nearest, variety, _)| std::cmp::Reverse((*is_nearest, *variety)));
    let chosen = ranked.iter().enumerate().take(PASSAGES_OF_ONE).filter(|(place, it)| *place == 0 || it.1 > 0);
    let standing = match &hit.source {
        Source::Finding(finding) => {
            let due = finding.due.map(|due| format!(", due {}", due.iso(app.config.zone))).unwrap_or_default();
            format!("Status: {}{due}.\n", finding.status_at(app.moment()))
        }
        Source::Note { .. } | Source::Fact(_) => String::new(),
    };
    let passage = |text: &str| Passage {
        source: hit.source.clone(),
        title: hit.title.clone(),
        text: format!("{standing}{text}").trim().into(),
        sensitivity: hit.sensitivity,
    };
    chosen.map(|(_, (.., text))| passage(text)).collect()
}

/// Has a model answer, and keeps the claims that hold.
fn consult(app: &App, question: &str, answered: &mut Answered) -> Result<()> {
    let llm = app.llm()?;
    let model = llm.roster.for_role("ask", None)?.ok_or_else(llm::no_model)?;
    let mut given = answered.passages.clone();
    if given.iter().any(|it| it.sensitivity == Sensitivity::Private) && !llm.may_see_private(&model, "ask")? {
        let withheld = words::count(take_private(&mut given), "private passage");
        let note = Error::refused(format!("Withheld from {}, which is not a local model: {withheld}.", model.name));
        answered.notes.push(note.hint("Set roles.ask to a local model, or open the private-inference axis."));
    }
    given.truncate(PASSAGES);
    if given.is_empty() {
        return Ok(());
    }
    let (draft, by, sensitivity) = draft(app, &llm, &model, question, &mut given)?;
    let mut cited: Vec<usize> = Vec::new();
    answered.wants_tools = draft.needs == Some(Needs::Tools);
    let offered = draft.claims.len();
    for (number, text, quote) in draft.claims.into_iter().filter_map(|claim| check(claim, question, &given)) {
        cited.extend((!cited.contains(&number)).then_some(number));
        let passage = cited.iter().position(|other| *other == number).unwrap_or_default();
        answered.claims.push(Claim { text, passage, quote });
    }
    if let dropped @ 1.. = offered - answered.claims.len() {
        let claims = words::count(dropped, "claim");
        answered
            .notes
            .push(Error::invalid(format!("Left out: {claims} of the model's that your material does not bear out.")));
    }
    if !cited.is_empty() {
        answered.passages = cited.into_iter().map(|number| given[number].clone()).collect();
    }
    (answered.model, answered.sensitivity) = (Some(by), sensitivity);
    Ok(())
}

/// Gives the draft, its model's name and the label of the passages. They are halved until they fit its context.
fn draft(
    app: &App,
    llm: &Llm,
    model: &Model,
    question: &str,
    given: &mut Vec<Passage>,
) -> Result<(Draft, String, Sensitivity)> {
    let system = llm::prompt(&app.home, "ask", &[("today", &app.moment().local().format("%A %F").to_string())])?;
    let asked = if notes::is_private(app, question) { Sensitivity::Private } else { Sensitivity::Ordinary };
    loop {
        // As JSON, no passage can pose as another, or as the question.
        let line = |(number, it): (usize, &Passage)| json!({"passage": number + 1, "title": it.title, "text": it.text});
        let lines: Vec<String> = given.iter().enumerate().map(|it| line(it).to_string()).collect();
        let text = format!("Passages:\n{}\n\nQuestion: {question}", lines.join("\n"));
        let label = given.iter().map(|passage| passage.sensitivity).max().unwrap_or_default();
        match llm.ask_for::<Draft>(model, &Request::new("ask", label.max(asked), &system, text)) {
            Err(failure) if failure.cause == Cause::Overflow && given.len() > 1 => given.truncate(given.len() / 2),
            outcome => return Ok(outcome.map(|(draft, reply)| (draft, reply.model, label))?),
        }
    }
}

/// The place of a claim's passage, its text and its quote, if the passage bears it out.
fn check(claim: DraftClaim, question: &str, given: &[Passage]) -> Option<(usize, String, String)> {
    let number = usize::try_from(claim.passage).ok()?.checked_sub(1)?;
    let Passage { title, text, .. } = given.get(number)?;
    let source = format!("{title}\n{text}");
    let quote = source[citation::locate(&claim.quote, &source)?].to_owned();
    let holds =
        !claim.text.trim().is_empty() && citation::has_its_numbers(&claim.text, &format!("{source}\n{question}"));
    holds.then(|| (number, claim.text.trim().into(), quote))
}
