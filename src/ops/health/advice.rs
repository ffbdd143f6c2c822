//! Asking the panel, and reading MedlinePlus.

use serde::Serialize;

use super::view::{self, Heard, unless_urgent};
use super::{database, noticed, person, writer};
use crate::egress::http::{Request, Route};
use crate::error::{Error, Result};
use crate::health::advice::literature::{self, Passage};
use crate::health::advice::panel::{self, Advice, Case};
use crate::health::labs::{self, marker};
use crate::health::trend::{self, Subject};
use crate::health::{self, DISCLAIMER, SAFETY_NET, metric, picture, supplements};
use crate::model::{Actor, Axis, Finding, Kind, Sensitivity, text};
use crate::ops::App;
use crate::{llm, research};

const MEDLINEPLUS: &str = "https://wsearch.nlm.nih.gov/ws/query";
const MAX_QUESTION: usize = 4_000;
/// How many markers, findings and topics are taken up at once.
const MAX_MARKERS: usize = 60;
const MAX_TOPICS: usize = 5;

/// The panel's advice, and the finding that holds it if it was accepted.
pub type Advised = (Advice, Option<Finding>);

/// Shows the general advice to seek care. The panel is not asked without one, nor if it fails.
pub type Forewarn<'a> = &'a dyn Fn(&str) -> Result<()>;

/// A question and its goal, as they are checked and asked.
pub fn with_goal(question: &str, goal: Option<&str>) -> String {
    goal.map_or(question.to_owned(), |goal| format!("{question}\nMy goal: {goal}"))
}

pub fn recommend(app: &App, question: &str, goal: Option<&str>, forewarn: Forewarn<'_>) -> Result<Heard<Advised>> {
    let (asked, title) = (with_goal(question, goal), format!("Suggestion: {}", text::one_line(question.trim(), 150)));
    unless_urgent(&asked, || consult(app, &asked, &title, forewarn))
}

/// Asks the panel about a finding of the review.
pub fn dig_deeper(app: &App, finding: &Finding, forewarn: Forewarn<'_>) -> Result<Heard<Advised>> {
    let asked = format!(
        "What could this mean, and what is a sensible next step?\n{}\n{}",
        finding.title,
        finding.evidence.join("\n")
    );
    let work = || consult(app, &asked, &format!("A closer look at: {}", finding.title), forewarn);
    // Only the owner's own words can describe a symptom.
    if finding.has_tag(health::TAG) { work().map(Heard::Answered) } else { unless_urgent(&asked, work) }
}

fn consult(app: &App, question: &str, title: &str, forewarn: Forewarn<'_>) -> Result<Advised> {
    forewarn(SAFETY_NET)?;
    if question.trim().is_empty() || question.chars().count() > MAX_QUESTION {
        return Err(Error::invalid(format!("A question has 1 to {MAX_QUESTION} letters.")));
    }
    let (llm, profile, _writer) = (app.llm()?, person::profile(app)?, writer(app)?);
    let model = llm.roster.for_role("health", None)?.ok_or_else(llm::no_model)?;
    let mut facts: Vec<String> = profile.lines().iter().map(|(name, value)| format!("{name}: {value}")).collect();
    facts.extend(data_in_words(app)?);
    let advice =
        panel::consult(&llm, &model, &app.home, &Case { question, facts: &facts.join("\n"), profile: &profile })?;
    let Some(suggestion) = &advice.suggestion else { return Ok((advice, None)) };
    let mut finding = health::finding(title, Kind::Action, app.now());
    (finding.key, finding.urgency) = (Some(format!("health:advice:{}", text::short_hash(&[question]))), 2);
    finding.evidence = [suggestion]
        .into_iter()
        .chain(&advice.cautions)
        .cloned()
        .chain([DISCLAIMER, SAFETY_NET].map(Into::into))
        .collect();
    let finding = app.change(&Actor::Producer("health-panel".into()), |journal| Ok(journal.produce(finding)?.0))?;
    Ok((advice, Some(finding)))
}

/// What code has computed, for a model to reason from.
fn data_in_words(app: &App) -> Result<Vec<String>> {
    let db = database(app)?;
    let mut lines: Vec<String> =
        supplements::current(&db)?.iter().map(|dose| format!("supplement: {}", dose.describe())).collect();
    let mut latest: Vec<_> = labs::by_marker(&db)?.into_values().filter_map(|mut results| results.pop()).collect();
    latest.sort_by_key(|result| !result.standing().is_out());
    lines.extend(
        latest
            .iter()
            .take(MAX_MARKERS)
            .map(|own| format!("{}: {}, {}", own.label(), labs::describe(own), own.standing())),
    );
    for metric in metric::METRICS.iter().filter(|metric| metric.least_shift.is_some()) {
        let trend = trend::of(&db, &Subject::Metric(metric.key.into()), None, app.moment())?;
        lines.extend(
            (!trend.days.is_empty())
                .then(|| format!("{}, {}: {}", trend.label, trend.period, picture::headline(&trend))),
        );
    }
    lines.extend(noticed(app)?.iter().take(MAX_MARKERS).map(|own| format!("noticed: {}", own.title)));
    Ok(lines)
}

/// What to look up. With nothing given, it is the known markers that are out of range.
#[derive(Clone, Debug, Default)]
pub struct Inquiry {
    pub question: String,
    pub marker: Option<String>,
    /// Words that the owner wants sent as they are.
    pub topic: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// All that was sent.
    pub topic: String,
    pub passages: Vec<Passage>,
    /// Nothing that was found bears on the topic.
    pub abstained: bool,
}

pub fn research(app: &App, inquiry: &Inquiry) -> Result<Heard<Vec<Reading>>> {
    let said = [
        &inquiry.question,
        inquiry.marker.as_deref().unwrap_or_default(),
        inquiry.topic.as_deref().unwrap_or_default(),
    ];
    unless_urgent(&said.join(" "), || topics(app, inquiry)?.into_iter().map(|topic| look_up(app, topic)).collect())
}

fn topics(app: &App, Inquiry { question, marker: named, topic }: &Inquiry) -> Result<Vec<String>> {
    let of_marker = |key: &str| marker::known(key).map(|marker| marker.topic.to_owned());
    let mut topics: Vec<String> = topic.iter().cloned().collect();
    topics.extend(named.iter().map(|name| of_marker(&marker::key_of(name)).unwrap_or_else(|| literature::topic(name))));
    topics.extend((!question.trim().is_empty()).then(|| literature::topic(question)));
    if topics.is_empty() {
        let markers = labs::by_marker(&*database(app)?)?;
        let out = markers.values().filter_map(|results| results.last()).filter(|last| last.standing().is_out());
        topics = out
            .filter_map(|last| of_marker(&last.marker))
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect();
    }
    topics.retain(|topic| !topic.trim().is_empty());
    topics.truncate(MAX_TOPICS);
    if topics.is_empty() {
        return Err(Error::invalid("There is no health topic here that Lodge knows, so nothing was sent.")
            .hint("Name one with `--marker ldl`, or have words sent exactly as you type them with `--topic WORDS`."));
    }
    Ok(topics)
}

fn look_up(app: &App, topic: String) -> Result<Reading> {
    let mut url =
        app.config.health.medlineplus_url.clone().unwrap_or_else(|| MEDLINEPLUS.parse().expect("the address is sound"));
    url.query_pairs_mut().extend_pairs([("db", "healthTopics"), ("term", &topic), ("retmax", "10")]);
    let request = Request::new(Route::Axis(Axis::LiteratureRetrieval), Sensitivity::Ordinary, "health topic", url);
    let mut response = app.gate()?.send(request)?;
    if !response.status.is_success() {
        return Err(Error::failed(format!("MedlinePlus answered {}.", response.status)).hint("Try again later."));
    }
    let xml = String::from_utf8_lossy(&response.bytes()?).into_owned();
    let passages = literature::passages(&xml, &topic, |html| research::html::read(html.as_bytes()).text)?;
    if !passages.is_empty() {
        let quote = |own: &Passage| {
            format!(
                "## {}\n\n> {}\n\n{}\n",
                text::for_markdown(&own.title),
                text::for_markdown(&own.text),
                text::for_markdown(&own.url)
            )
        };
        let quotes: Vec<String> = passages.iter().map(quote).collect();
        let note = format!(
            "---\ndomain: medical\ntags: [private]\nuntrusted: true\n---\n\n# MedlinePlus on {}\n\n{}",
            text::for_markdown(&topic),
            quotes.join("\n")
        );
        view::save(app, None, &format!("reading/{}.md", health::slug(&text::one_line(&topic, 60))), note.as_bytes())?;
    }
    Ok(Reading { abstained: passages.is_empty(), topic, passages })
}
