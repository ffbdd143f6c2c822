//! The tools that look at projects and runs, and ask to start or steer a run.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{TITLE, page, page_of, terse};
use super::{Call, Caller, Labels, Outcome, Risk, proposal};
use crate::error::{Error, Result};
use crate::memory::Item;
use crate::model::{RunId, text};
use crate::ops::orders::{self, Order, Work};
use crate::ops::runs::sensitivity;
use crate::ops::{self, App, steering};
use crate::pipeline::{Question, Run};
use crate::process::Transcript;

const RUNS: usize = 10;
const QUESTIONS: usize = 5;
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
        let question = |(_, asked): (_, &Question)| {
            Transcript::clip(&format!("{} {}", asked.question, asked.options.join(" | ")), OUTPUT_BYTES)
        };
        value["questions"] = run.state.open_questions().take(QUESTIONS).map(question).collect();
        value["summary"] = json!(Transcript::clip(&run.summary(), OUTPUT_BYTES));
        value["costUsd"] = json!(ops::runs::cost(app, &run)?);
        let next = if self.diff {
            let patch = String::from_utf8_lossy(&ops::runs::diff(app, id)?).into_owned();
            let (part, next) = page(&patch, self.offset);
            value["diff"] = json!(part);
            next
        } else {
            let log = ops::runs::log(app, id)?;
            let events = page_of(log.iter().skip(self.offset).map(|event| {
                let [text, output] = [&event.text, &event.output].map(|text| Transcript::clip(text, OUTPUT_BYTES));
                terse(json!({"at": event.at.rfc3339(app.config.zone), "text": text, "output": output}))
            }));
            let end = self.offset.saturating_add(events.len());
            value["events"] = events.into();
            // A run that goes on will have more.
            (end < log.len() || run.status.is_active()).then_some(end)
        };
        Ok(Outcome { labels, ..Outcome::of(terse(value)) }.untrusted().with_next(next))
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
    caller.gets(run.findings().into_iter().filter(|_| shown).map(Item::Finding));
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
    task: Option<i64>,
    request: Option<String>,
    project: Option<String>,
    workflow: Option<String>,
}

impl Call for Start {
    const NAME: &str = "run_start";
    const ABOUT: &str = "Propose a coding run on a task or a request.";
    const RISK: Risk = Risk::Changes;

    fn waits(&self, _: &Caller) -> bool {
        false
    }

    fn run(self, app: &App, caller: &Caller) -> Result<Outcome> {
        let work = match (self.task, self.request) {
            (Some(id), None) => Work::Findings(vec![caller.changeable(app, id)?.id.to_string()]),
            (None, Some(words)) if caller.holds == Labels::default() => Work::Request(words),
            // It would be stored at once, and without the conversation's labels.
            (None, Some(_)) => {
                return Err(Error::refused("After private or outside text, a run needs a task.").hint("Use task_add."));
            }
            _ => return Err(Error::invalid("Give either a task's number or a request in words.")),
        };
        proposal::require_room(&ops::approvals::pending(app)?)?;
        let order = Order { project: self.project, workflow: self.workflow, ..Order::of(work) };
        Ok(Outcome::asked(&orders::place(app, &caller.actor, &order)?))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Control {
    id: i64,
    action: Deed,
    text: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
enum Deed {
    Tell,
    Answer,
    Pause,
    Resume,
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
        let (id, actor) = (self.target(app, caller)?.id, &caller.actor);
        let text = self.text.as_deref().unwrap_or_default();
        let run = match self.action {
            Deed::Tell => steering::tell(app, actor, id, text)?,
            Deed::Answer => steering::answer(app, actor, id, None, text)?,
            Deed::Pause => steering::pause(app, actor, id)?,
            Deed::Resume => steering::resume(app, actor, id)?,
            Deed::Stop => ops::runs::stop(app, actor, id)?,
            Deed::Discard => ops::runs::discard(app, actor, id)?,
            Deed::Merge => return Ok(Outcome::asked(&ops::approvals::ask_to_merge(app, actor, id)?)),
        };
        Ok(Outcome::did(format!("Run {id} is {}", run.status)))
    }

    fn preview(&self, app: &App, caller: &Caller) -> Result<Outcome> {
        let run = self.target(app, caller)?;
        let mut outcome = Outcome { findings: run.findings(), ..Outcome::default() };
        outcome.labels.sensitivity = sensitivity(app, &run)?;
        caller.gets(run.findings().into_iter().map(Item::Finding));
        outcome.changed.push(format!(
            "{} run {}, for #{} in {}",
            self.action,
            run.id,
            run.finding(),
            run.plan.project.name
        ));
        if self.action == Deed::Answer {
            let open = run.state.open_questions().next();
            let (_, question) = open.ok_or_else(|| Error::refused(format!("Run {} has no open question.", run.id)))?;
            outcome.changed.push(format!("It asks: {}", question.question));
            outcome.changed.extend((1..).zip(&question.options).map(|(number, option)| format!("{number}. {option}")));
            outcome.labels.untrusted = true;
        }
        outcome.changed.extend(self.text.iter().map(|text| format!("It is told: {text}")));
        Ok(outcome)
    }
}

impl Control {
    fn target(&self, app: &App, caller: &Caller) -> Result<Run> {
        if self.text.is_some() != matches!(self.action, Deed::Tell | Deed::Answer) {
            return Err(Error::invalid("tell and answer need a text, and the other actions take none."));
        }
        let run = ops::runs::get(app, RunId(self.id))?;
        let label = sensitivity(app, &run)?;
        if !caller.admits(label, &mut Labels::default()) {
            return Err(
                Error::refused(format!("Run {} is private.", run.id)).hint("The owner steers it in Lodge itself.")
            );
        }
        // Its agents may be in the cloud, and its words end up in commits.
        if self.text.is_some() && caller.holds.sensitivity > label {
            return Err(Error::refused("This conversation holds private text, so it can tell that run nothing.")
                .hint(format!("The owner can, with `lodge runs tell {} TEXT`.", run.id)));
        }
        Ok(run)
    }
}
