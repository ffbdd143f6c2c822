//! The tools that look at projects and runs, and ask to start or end a run.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{PAGE_BYTES, TITLE, page, terse};
use super::{Call, Caller, Labels, Outcome, Risk};
use crate::error::Result;
use crate::model::{RunId, text};
use crate::ops::approvals::Promotion;
use crate::ops::runs::sensitivity;
use crate::ops::{self, App};
use crate::pipeline::Run;
use crate::process::Transcript;

const RUNS: usize = 10;
/// How much of what one program printed is given.
const OUTPUT_BYTES: usize = 2000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Look {
    id: Option<i64>,
    #[serde(default)]
    diff: bool,
    #[serde(default)]
    offset: usize,
}

impl Call for Look {
    const NAME: &str = "runs";
    const ABOUT: &str = "List projects, workflows and coding runs. With id: a run's events or diff.";
    const RISK: Risk = Risk::Reads;

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let Some(id) = self.id.map(RunId) else { return overview(app, caller, self.offset) };
        let (run, mut labels) = (ops::runs::get(app, id)?, Labels::default());
        let mut value = row(app, caller, &run, &mut labels)?;
        if !caller.admits(sensitivity(app, &run)?, &mut labels) {
            value["withheld"] = json!("The run is private, and so are its events and its diff.");
            return Ok(Outcome::of(value));
        }
        let next = if self.diff {
            let patch = String::from_utf8_lossy(&ops::runs::diff(app, id)?).into_owned();
            let (part, next) = page(&patch, self.offset);
            value["diff"] = json!(part);
            next
        } else {
            let log = ops::runs::log(app, id)?;
            let (mut events, mut bytes) = (Vec::new(), 0);
            for event in log.iter().skip(self.offset) {
                let [text, output] = [&event.text, &event.output].map(|text| Transcript::clip(text, OUTPUT_BYTES));
                bytes += text.len() + output.len() + 50;
                if bytes > PAGE_BYTES {
                    break;
                }
                events.push(terse(json!({"at": event.at.rfc3339(app.config.zone), "text": text, "output": output})));
            }
            let end = self.offset.saturating_add(events.len());
            value["events"] = events.into();
            // A run that goes on will have more.
            (end < log.len() || run.status.is_active()).then_some(end)
        };
        Ok(Outcome { labels, ..Outcome::of(value) }.untrusted().with_next(next))
    }
}

fn overview(app: &App, caller: &Caller, offset: usize) -> Result<Outcome> {
    let (end, mut labels) = (offset.saturating_add(RUNS), Labels::default());
    let latest = ops::runs::list(app, u32::try_from(end.saturating_add(1)).ok())?;
    let runs = latest.iter().skip(offset).take(RUNS).map(|run| row(app, caller, run, &mut labels));
    let projects = ops::projects::list(app)?.into_iter();
    let value = json!({
        "runs": runs.collect::<Result<Vec<_>>>()?,
        "projects": projects.map(|project| json!({"name": project.name, "path": project.path})).collect::<Vec<_>>(),
        "workflows": super::workflows(app)?.into_iter().map(|(name, _)| name).collect::<Vec<_>>(),
    });
    Ok(Outcome { labels, ..Outcome::of(value) }.with_next((latest.len() > end).then_some(end)))
}

fn row(app: &App, caller: &Caller, run: &Run, labels: &mut Labels) -> Result<Value> {
    let shown = caller.admits(sensitivity(app, run)?, labels);
    labels.untrusted |= shown && run.plan.task.untrusted;
    Ok(terse(json!({
        "id": run.id,
        "status": run.status,
        "project": run.plan.project.name,
        "finding": run.finding(),
        "title": shown.then(|| text::one_line(&run.plan.task.title, TITLE)),
        "branch": shown.then_some(&run.state.branch),
        "doing": run.activity(),
        "reason": run.state.reason.as_ref().filter(|_| shown).map(|reason| &reason.summary),
        "awaitsApproval": ops::runs::awaited(app, run)?,
    })))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Start {
    task: i64,
    project: Option<String>,
    workflow: Option<String>,
}

impl Call for Start {
    const NAME: &str = "run_start";
    const ABOUT: &str = "Propose that coding agents work on a task.";
    const RISK: Risk = Risk::Changes;

    fn waits(&self, _: &Caller) -> bool {
        false
    }

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let finding = &caller.changeable(app, self.task)?.id.to_string();
        let promotion = Promotion { finding, project: self.project.as_deref(), workflow: self.workflow.as_deref() };
        let approval = ops::approvals::promote(app, &caller.actor, promotion)?;
        Ok(Outcome { approval: Some(approval.id), ..Outcome::of(json!({"proposed": [approval.action.headline()]})) })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    id: i64,
    action: Deed,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
enum Deed {
    Stop,
    Discard,
    Merge,
}

impl Call for Control {
    const NAME: &str = "run_control";
    const ABOUT: &str = "Propose to steer or end a run.";
    const RISK: Risk = Risk::Destroys;

    fn waits(&self, _: &Caller) -> bool {
        // A merge has an approval of its own.
        self.action != Deed::Merge
    }

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let id = self.target(app, caller)?.id;
        let run = match self.action {
            Deed::Stop => ops::runs::stop(app, &caller.actor, id)?,
            Deed::Discard => ops::runs::discard(app, &caller.actor, id)?,
            Deed::Merge => {
                let approval = ops::approvals::ask_to_merge(app, &caller.actor, id)?;
                let value = json!({"proposed": [approval.action.headline()]});
                return Ok(Outcome { approval: Some(approval.id), ..Outcome::of(value) });
            }
        };
        Ok(Outcome::did(format!("Run {id} is {}", run.status)))
    }

    fn preview(&self, app: &App, caller: &Caller) -> Result<Outcome> {
        let run = self.target(app, caller)?;
        let line = format!("{} run {}, for #{} in {}", self.action, run.id, run.finding(), run.plan.project.name);
        Ok(Outcome { changed: vec![line], ..Outcome::default() })
    }
}

impl Control {
    fn target(&self, app: &App, caller: &Caller) -> Result<Run> {
        let run = ops::runs::get(app, RunId(self.id))?;
        caller.changeable(app, run.finding().0)?;
        Ok(run)
    }
}
