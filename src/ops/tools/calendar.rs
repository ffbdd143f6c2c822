//! The tools that read the calendar and propose a plan for it.

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{TITLE, terse};
use super::{Call, Caller, Labels, Outcome, Risk};
use crate::calendar::sources::Reach;
use crate::calendar::wishes::Wish;
use crate::calendar::{Event, Request, Span};
use crate::clock::When;
use crate::error::{Error, Result};
use crate::model::{Finding, FindingId, Sensitivity, text};
use crate::ops::{self, App};
use crate::store::findings;
use crate::{capture, dates};

const PAGE: usize = 60;
const MAX_DAYS: u16 = 366;
/// How many of the tasks that a plan leaves out are named.
const LEFT_OUT: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Agenda {
    /// A day or period, such as next week
    when: Option<String>,
    days: Option<u16>,
    #[serde(default)]
    offset: usize,
}

impl Call for Agenda {
    const NAME: &str = "calendar";
    const ABOUT: &str = "List calendar events.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let (first, days) = match &self.when {
            Some(when) => period(app, caller, when)?,
            None => (caller.moment(app).today(), Request::DAYS),
        };
        let days = self.days.unwrap_or(days).clamp(1, MAX_DAYS);
        let reading = ops::calendar::glance(app, Span::of_days(first, days, app.config.zone));
        let mut labels = Labels::default();
        let events =
            reading.events.iter().skip(self.offset).take(PAGE).map(|event| row(app, caller, event, &mut labels));
        let mut value = json!({"from": first, "days": days, "events": events.collect::<Result<Vec<_>>>()?});
        if let Some(fault) = reading.fault("That time may be busy.") {
            value["warning"] = json!(fault.to_string());
        }
        let next = Some(self.offset.saturating_add(PAGE)).filter(|next| *next < reading.events.len());
        Ok(Outcome { labels, ..Outcome::of(value) }.with_next(next))
    }
}

/// Its first day, and how many it has.
fn period(app: &App, caller: &Caller, text: &str) -> Result<(NaiveDate, u16)> {
    if let Some(when) = When::parse_iso(text.trim()) {
        return Ok((when.day(app.config.zone), 1));
    }
    let (first, last) = dates::parse_period(text, &app.dates_at(caller.at)).ok_or_else(|| {
        Error::invalid(format!("\"{}\" is not a day or a period.", text::one_line(text, 60)))
            .hint("Use one such as friday, next week or 2027-03-15. For a range, give its first day, and days.")
    })?;
    Ok((first, u16::try_from((last - first).num_days() + 1).unwrap_or(MAX_DAYS)))
}

fn row(app: &App, caller: &Caller, event: &Event, labels: &mut Labels) -> Result<Value> {
    let id = event.block.as_deref().map(|uid| ops::calendar::finding_of(app, uid)).transpose()?.flatten();
    let finding = id.map(|id| findings::find(&app.store, id)).transpose()?.flatten();
    let is_private = event.private || capture::asks_for_privacy(&event.title, &app.config.privacy);
    let sensitivity = if is_private { Sensitivity::Private } else { Sensitivity::Ordinary };
    let title = match &finding {
        Some(finding) => caller.shown(app, finding, labels).title.clone(),
        None if caller.admits(sensitivity, labels) => {
            // Anyone who can send an invitation may have written it.
            labels.untrusted = true;
            event.title.clone()
        }
        None => "Private event".into(),
    };
    let [start, end] = [event.span.start, event.span.end].map(|time| time.rfc3339(app.config.zone));
    Ok(terse(json!({
        "title": text::one_line(&title, TITLE), "start": start, "end": end,
        "allDay": event.all_day, "free": !event.busy, "finding": id,
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    days: Option<u16>,
    /// Such as: nothing on friday
    wish: Option<String>,
}

impl Call for Plan {
    const NAME: &str = "calendar_plan";
    const ABOUT: &str = "Propose time blocks for the open tasks.";
    const RISK: Risk = Risk::Changes;

    fn waits(&self, _: &Caller) -> bool {
        false
    }

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let days = self.days.unwrap_or(Request::DAYS).clamp(1, Request::MAX_DAYS);
        let wishes = self.wish.map(|wish| ops::calendar::read_wishes(app, &wish)).transpose()?.unwrap_or_default();
        // A key would tell whether a private finding has it.
        if wishes.iter().any(|wish| matches!(wish, Wish::Task(name, _) if name.parse::<FindingId>().is_err())) {
            return Err(Error::invalid("A wish names a task by its number.").hint("hub_priority lists them."));
        }
        let plan = ops::calendar::plan(app, Request { days, ..Request::default() }, wishes, Reach::Copies)?;
        let approval = ops::calendar::propose(app, &caller.actor, &plan, true)?.map(|approval| approval.id);
        let mut labels = Labels::default();
        let mut name = |finding: &Finding| {
            format!("#{} {}", finding.id, text::one_line(&caller.shown(app, finding, &mut labels).title, TITLE))
        };
        let blocks = plan.scheduled.iter().take(PAGE).map(|(place, entry)| {
            let [start, end] = [entry.span.start, entry.span.end].map(|time| time.rfc3339(app.config.zone));
            json!({"task": name(&plan.candidates[*place].finding), "start": start, "end": end})
        });
        let blocks: Vec<Value> = blocks.collect();
        let left_out = crate::calendar::plan::gravest_first(&plan.unscheduled);
        let left_out: Vec<String> = left_out
            .into_iter()
            .take(LEFT_OUT)
            .map(|(place, reason)| format!("{}: {}", name(&plan.candidates[place].finding), reason.why()))
            .collect();
        let value = json!({
            "blocks": blocks, "blocksInAll": plan.scheduled.len(),
            "leftOut": left_out, "leftOutInAll": plan.unscheduled.len() + plan.outranked,
        });
        Ok(Outcome { labels, approval, ..Outcome::of(value) })
    }
}
