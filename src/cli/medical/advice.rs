//! `medical review`, `medical recommend` and `medical research`.

use std::io::{self, Write};

use clap::Args;
use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::{answered, open_for};
use crate::cli::Context;
use crate::error::Result;
use crate::health::advice::panel::Outcome;
use crate::health::{DISCLAIMER, SAFETY_NET};
use crate::model::{Card, words};
use crate::ops::health::advice::{self, Advised, Forewarn, Inquiry};
use crate::ops::health::review;
use crate::ops::{self, App};

/// How many findings `--dig-deeper` takes up when it is given none.
const DEEPEST: usize = 3;

#[derive(Debug, Args)]
pub struct Review {
    /// Also ask the panel about one finding, or about the three weightiest
    #[arg(long, value_name = "ID")]
    dig_deeper: Option<Option<String>>,
}

#[derive(Debug, Args)]
pub struct Recommend {
    /// In your own words
    #[arg(required = true)]
    question: Vec<String>,
    /// What you want to achieve
    #[arg(long)]
    goal: Option<String>,
}

#[derive(Debug, Args)]
pub struct Research {
    /// Only its health words are sent [default: the markers that are out of range]
    question: Vec<String>,
    /// A lab marker to read about
    #[arg(long)]
    marker: Option<String>,
    /// Words to send exactly as you type them
    #[arg(long, value_name = "WORDS")]
    topic: Option<String>,
}

pub fn review(context: &Context, Review { dig_deeper }: &Review) -> Result<()> {
    let app = &context.open()?;
    super::view::warn_if_incomplete(app)?;
    let reviewed = review::run(app)?;
    let mut card = Card::default();
    for finding in &reviewed.open {
        card.gap().bold(format!("#{} {}", finding.id, finding.title));
        finding.evidence.iter().for_each(|line| _ = card.line().text(format!("  {line}")));
    }
    let deeper = match dig_deeper {
        None => Vec::new(),
        Some(None) => reviewed.open.iter().take(DEEPEST).cloned().collect(),
        Some(Some(name)) => vec![ops::tasks::get(app, name)?],
    };
    let mut advice = Vec::new();
    for finding in &deeper {
        let Some(advised) = answered(context, waiting(|forewarn| advice::dig_deeper(app, finding, forewarn))?)? else {
            return Ok(());
        };
        card.gap().bold(format!("A closer look at #{}", finding.id)).line().append(advice_card(&advised));
        advice.push(advice_json(app, &advised));
    }
    let (open, resolved) = (words::count(reviewed.open.len(), "open finding"), reviewed.resolved);
    card.gap().text(format!("{open}: {} new, {} updated; {resolved} settled.", reviewed.added, reviewed.updated));
    if !reviewed.open.is_empty() {
        card.text(" Dismiss one with ").code("lodge task drop ID").text(".").line().faint(DISCLAIMER);
    }
    let findings: Vec<_> = reviewed.open.iter().map(|finding| app.json(finding)).collect();
    let value = json!({"findings": findings, "added": reviewed.added, "updated": reviewed.updated, "resolved": resolved, "advice": advice});
    context.out.show(&value, || Ok(card))
}

pub fn recommend(context: &Context, Recommend { question, goal }: &Recommend) -> Result<()> {
    let question = question.join(" ");
    let Some(app) = &open_for(context, &advice::with_goal(&question, goal.as_deref()))? else { return Ok(()) };
    let heard = waiting(|forewarn| advice::recommend(app, &question, goal.as_deref(), forewarn))?;
    let Some(advised) = answered(context, heard)? else { return Ok(()) };
    let mut card = advice_card(&advised);
    card.line().faint(DISCLAIMER);
    context.out.show(&advice_json(app, &advised), || Ok(card))
}

fn waiting<T>(work: impl FnOnce(Forewarn<'_>) -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_message("Asking the panel");
    spinner.enable_steady_tick(std::time::Duration::from_millis(100));
    let result = work(&|care| Ok(spinner.suspend(|| writeln!(io::stderr(), "{care}"))?));
    spinner.finish_and_clear();
    result
}

fn advice_json(app: &App, (advice, finding): &Advised) -> Value {
    let mut value = json!(advice);
    value["finding"] = json!(finding.as_ref().map(|finding| app.json(finding)));
    value
}

fn advice_card((advice, finding): &Advised) -> Card {
    let mut card = Card::of(match (&advice.suggestion, advice.outcome) {
        (Some(suggestion), _) => suggestion,
        (None, Outcome::Vetoed) => {
            "The suggestion was vetoed for safety, so it is not shown. Ask a doctor or a pharmacist."
        }
        (None, _) => "The panel did not agree on a suggestion, so none is shown. Ask a doctor or a pharmacist.",
    });
    advice.cautions.iter().for_each(|caution| _ = card.line().bold(format!("Caution: {caution}")));
    card.line();
    for vote in &advice.votes {
        card.line().faint(format!("{:9}{:5}{}", vote.lens, if vote.approve { "yes" } else { "no" }, vote.reason));
    }
    let kept = finding.as_ref().map(|finding| format!(", and kept as #{}", finding.id)).unwrap_or_default();
    card.gap().faint(format!("Written and judged by the model {}{kept}.", advice.model)).line().text(advice.care);
    card
}

pub fn research(context: &Context, Research { question, marker, topic }: Research) -> Result<()> {
    let inquiry = Inquiry { question: question.join(" "), marker, topic };
    let Some(app) = &open_for(context, &inquiry.question)? else { return Ok(()) };
    let Some(readings) = answered(context, advice::research(app, &inquiry)?)? else { return Ok(()) };
    context.out.show(&readings, || {
        let mut card = Card::default();
        for reading in &readings {
            card.gap().faint(format!("Sent to MedlinePlus: {}", reading.topic));
            if reading.abstained {
                card.line().text("It has no passage that supports an answer, so Lodge gives none.");
            }
            for passage in &reading.passages {
                card.gap().bold(&passage.title).line().text(format!("“{}”", passage.text)).line().code(&passage.url);
            }
        }
        card.gap()
            .faint(format!("Source: MedlinePlus, National Library of Medicine. {DISCLAIMER}"))
            .line()
            .text(SAFETY_NET);
        Ok(card)
    })
}
