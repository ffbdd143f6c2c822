//! The tool that ranks and lists findings.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{TITLE, terse};
use super::{Call, Caller, Labels, Outcome, Risk};
use crate::error::{Error, Result};
use crate::hub::{Filter, Scope};
use crate::model::{Finding, Status, text, words};
use crate::ops::{self, App};

const PAGE: usize = 20;
const LONGEST_PAGE: usize = 100;
/// Further down, a filter finds it sooner than paging.
const DEEPEST: usize = 2000;
const FILTER_WORDS: usize = 50;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Priority {
    /// words #tag +domain p1 due:today|7 is:overdue|waiting|later|done|any !not
    #[serde(default)]
    filter: String,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
}

impl Call for Priority {
    const NAME: &str = "hub_priority";
    const ABOUT: &str = "List tasks and other findings, best first, with reasons.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        if self.offset > DEEPEST || self.filter.split_whitespace().count() > FILTER_WORDS {
            return Err(Error::invalid(format!(
                "The offset goes up to {DEEPEST}, and a filter to {FILTER_WORDS} words."
            ))
            .hint("Narrow the list with a short filter."));
        }
        let mut filter = ops::hub::filter(app, Filter::default(), &self.filter)?;
        filter.loosen();
        if !caller.sees_private {
            filter.withhold(&app.config.privacy);
        }
        let end = self.offset + self.limit.unwrap_or(PAGE).clamp(1, LONGEST_PAGE);
        let (listed, total): (Vec<(Finding, String)>, _) = if filter.scope == Scope::Current {
            let (ranked, total) = ops::hub::head(app, &filter, end)?;
            (ranked.into_iter().map(|ranked| (ranked.finding.clone(), ranked.why())).collect(), total)
        } else {
            let (newest, total) = ops::hub::newest(app, &filter, end)?;
            (newest.into_iter().map(|finding| (finding, String::new())).collect(), total)
        };
        let mut labels = Labels::default();
        let row = |(finding, why): &(Finding, String)| {
            let mut row = row(app, caller, finding, &mut labels);
            row["why"] = json!(why);
            terse(row)
        };
        let findings: Vec<Value> = listed.iter().skip(self.offset).map(row).collect();
        let value =
            json!({"today": app.moment().today().format("%A %F").to_string(), "total": total, "findings": findings});
        Ok(Outcome { labels, ..Outcome::of(value) }.with_next((end < total).then_some(end)))
    }
}

/// A finding in a list.
pub(super) fn row(app: &App, caller: &Caller, finding: &Finding, labels: &mut Labels) -> Value {
    let shown = caller.shown(app, finding, labels);
    terse(json!({
        "id": shown.id,
        "title": text::one_line(&shown.title, TITLE),
        "domain": text::one_line(&shown.domain, TITLE),
        "tags": shown.tags.iter().take(20).map(|tag| text::one_line(tag, 60)).collect::<Vec<_>>(),
        "status": Some(shown.status_at(app.moment())).filter(|status| *status != Status::Open),
        "priority": (shown.urgency != Finding::DEFAULT_URGENCY).then(|| words::priority(shown.urgency)),
        "dueBy": shown.due.map(|due| due.iso(app.config.zone)),
        "repeat": shown.details.repeat.as_ref().map(ToString::to_string),
        "parent": shown.details.parent,
        "private": app.config.privacy.is_private(finding),
        "untrusted": shown.details.untrusted,
    }))
}
