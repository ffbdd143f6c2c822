//! The tools that read research results and propose new jobs.

use chrono::TimeDelta;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{TITLE, terse};
use super::{Call, Caller, Labels, Outcome, Risk};
use crate::error::Result;
use crate::model::{Sensitivity, text};
use crate::ops::research::jobs::{self, Changes};
use crate::ops::{self, App};
use crate::research::{digest, phrase, runs};

const PAGE: usize = 20;
const JOBS: usize = 50;
/// How many new claims of one job are given.
const CLAIMS: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct News {
    days: Option<u16>,
    #[serde(default)]
    offset: usize,
}

impl Call for News {
    const NAME: &str = "research";
    const ABOUT: &str = "List research jobs and what they found lately.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let mut labels = Labels::default();
        let mut watching = jobs::list(app)?.0;
        watching.retain(|job| caller.admits(job.sensitivity, &mut labels));
        let job = |job: &jobs::Watching| json!({"job": job.job.name, "question": text::one_line(job.watch.question.as_str(), TITLE)});
        let since = app.now() - TimeDelta::days(self.days.unwrap_or(7).clamp(1, 90).into());
        let gathered = digest::gather(&app.store, &runs::since(&app.store, since, app.now())?, since, |_| Ok(false))?;
        let mut found: Vec<Value> = Vec::new();
        for (section, items) in &gathered.sections {
            let private = ops::research::digest::is_private(app, section)?;
            if !caller.admits(if private { Sensitivity::Private } else { Sensitivity::Ordinary }, &mut labels) {
                continue;
            }
            let claims = section.news.iter().take(CLAIMS);
            found.extend(claims.map(|claim| json!({"job": section.job, "claim": text::one_line(claim, 500)})));
            found.extend(items.iter().map(|item| {
                terse(json!({"job": item.job, "title": item.title, "url": item.url, "summary": item.excerpt(TITLE)}))
            }));
        }
        let next = Some(self.offset.saturating_add(PAGE)).filter(|next| *next < found.len());
        let found: Vec<Value> = found.into_iter().skip(self.offset).take(PAGE).collect();
        labels.untrusted = !found.is_empty();
        let value = json!({"jobs": watching.iter().take(JOBS).map(job).collect::<Vec<_>>(), "found": found});
        Ok(Outcome { labels, ..Outcome::of(value) }.with_next(next))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    /// Such as: sqlite releases at sqlite.org/news.html every monday
    text: String,
}

impl Call for Watch {
    const NAME: &str = "research_watch";
    const ABOUT: &str = "Propose a research job that searches online.";
    const RISK: Risk = Risk::Leaves;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let (watching, _) = jobs::add(app, &self.job(app, caller)?)?;
        Ok(Outcome::did(format!("Added the research job {}", watching.job.name)))
    }

    fn preview(&self, app: &App, caller: &Caller) -> Result<Outcome> {
        let file = self.job(app, caller)?.applied_to("")?;
        let lines = ["Add this research job, which sends its question to its sources:"].into_iter().chain(file.lines());
        Ok(Outcome { changed: lines.map(Into::into).collect(), ..Outcome::default() })
    }
}

impl Watch {
    fn job(&self, app: &App, caller: &Caller) -> Result<Changes> {
        let mut job = phrase::read(&self.text, &app.dates_at(caller.at))?;
        jobs::look_online(app, &mut job);
        Ok(job)
    }
}
