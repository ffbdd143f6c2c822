//! The actions that need an approval: what each shows, whether it still stands, and what granting it queues.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::books::Books;
use super::cloud_embedding::{self, Terms};
use super::incidents::operating;
use super::{App, calendar, fleets, orders, previews, shipping};
use crate::approvals::{Preview, Question};
use crate::calendar::Proposal;
use crate::config::Config;
use crate::egress;
use crate::error::{Error, Result};
use crate::model::{ApprovalId, Finding, FindingId, RunId, sql_as_json};
use crate::pipeline::{Phase, Plan, Project, Run, projects, runs, sealed_folders};
use crate::store::findings;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Start(Box<Plan>),
    /// More work on a run's branch, which is at this commit.
    FollowUp {
        run: RunId,
        commit: String,
        plan: Box<Plan>,
    },
    Merge {
        run: RunId,
        commit: String,
        /// The project's folder and branch.
        #[serde(default)]
        into: (PathBuf, String),
        /// The run's plan with the project's checks, if those have changed.
        recheck: Option<Box<Plan>>,
    },
    /// Letting a run go on from a checkpoint, or with instructions, having that work done again.
    Proceed {
        run: RunId,
        checkpoint: String,
        instructions: Vec<String>,
    },
    /// Taking a run's commit through a pull request.
    Ship(Box<crate::pipeline::shipping::Terms>),
    Fleet(Box<crate::pipeline::fleets::Proposal>),
    /// Sending the vault to a cloud embedder, from now on.
    Embed {
        finding: FindingId,
        terms: Terms,
    },
    /// Writing blocks to the calendar.
    Plan(Box<Proposal>),
    /// What a model wants to do with one of the hub's tools.
    Call(Box<super::tools::Proposal>),
    /// An incident's commands.
    Operate(Box<crate::incident::Operation>),
}

sql_as_json!(Action);

impl Action {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Start(_) | Self::FollowUp { .. } => "run",
            Self::Merge { .. } => "merge",
            Self::Proceed { .. } => "checkpoint",
            Self::Ship(_) => "ship",
            Self::Fleet(_) => "fleet",
            Self::Embed { .. } => "embedding",
            Self::Plan(_) => "calendar",
            Self::Call(_) => "tool",
            Self::Operate(_) => "operation",
        }
    }

    /// What it would do, in words that any surface may show.
    pub fn headline(&self) -> String {
        match self {
            Self::Start(plan) => format!("Start a run in {}", plan.project.name),
            Self::FollowUp { run, .. } => format!("Follow up on run {run}"),
            Self::Merge { run, .. } => format!("Merge run {run}"),
            Self::Proceed { run, checkpoint, instructions } => match instructions[..] {
                [] => format!("Go on with run {run} after its {checkpoint}"),
                _ => format!("Have run {run} do its {checkpoint} again"),
            },
            Self::Ship(terms) => format!("Ship run {}", terms.run),
            Self::Fleet(fleet) => format!("Start a fleet of {}", fleet.members.len()),
            Self::Embed { terms, .. } => format!("Send the vault to {} for embedding", terms.model),
            Self::Plan(proposal) => format!("Write the plan to {}", proposal.calendar),
            Self::Call(call) => call.headline(),
            Self::Operate(operation) => operation.headline(),
        }
    }

    /// The project in which it would start a new run.
    pub fn starts_in(&self) -> Option<&Project> {
        if let Self::Start(plan) = self { Some(&plan.project) } else { None }
    }

    /// What a plan comes to by today's settings.
    fn replanned(app: &App, plan: &Plan, project: Project, run: Option<&Run>) -> Result<Box<Plan>> {
        let mut findings = plan.tasks().map(|task| open_finding(app, task.finding)).collect::<Result<Vec<_>>>()?;
        run.into_iter().for_each(|run| findings.iter_mut().for_each(|finding| run.label(finding)));
        orders::complete(app, &findings, project, Some(&plan.workflow.name), plan.options.clone()).map(Box::new)
    }

    pub(super) fn merge(db: &rusqlite::Connection, config: &Config, run: &Run) -> Result<Self> {
        let (change, then) = (run.change()?, &run.plan.project);
        let changed = projects::find(db, &then.name)?
            .filter(|now| now.path == then.path && (now.checks != then.checks || now.checks != change.checks));
        let recheck = changed.map(|project| Box::new(run.plan.with_checks_of(project, config)));
        Ok(Self::Merge {
            run: run.id,
            commit: change.commit.clone(),
            into: (then.path.clone(), then.branch.clone()),
            recheck,
        })
    }

    /// More work for a run, by today's settings but on its own branches.
    fn follow_up(app: &App, run: RunId, instructions: &[String]) -> Result<Self> {
        let run = runs::get(&app.store, run)?;
        let mut project = projects::choose(&app.store, Some(&run.plan.project.name))?;
        (project.path, project.branch) = (run.plan.project.path.clone(), run.plan.project.branch.clone());
        let mut plan = Self::replanned(app, &run.plan, project, Some(&run))?;
        plan.instructions = instructions.to_vec();
        Ok(Self::FollowUp { run: run.id, commit: run.change()?.commit.clone(), plan })
    }

    /// What the same request comes to now, with one more instruction if the owner has given one.
    pub(super) fn renewed(&self, app: &App, instruction: Option<&str>) -> Result<Self> {
        let instructions =
            |plan: &Plan| plan.instructions.iter().cloned().chain(instruction.map(Into::into)).collect::<Vec<_>>();
        match self {
            Self::Start(plan) => {
                let fresh = Self::replanned(app, plan, projects::choose(&app.store, Some(&plan.project.name))?, None)?;
                Ok(Self::Start(Box::new(Plan { instructions: instructions(plan), ..*fresh })))
            }
            Self::Proceed { run, checkpoint, instructions } => Ok(Self::Proceed {
                run: *run,
                checkpoint: checkpoint.clone(),
                instructions: instructions.iter().cloned().chain(instruction.map(Into::into)).collect(),
            }),
            Self::FollowUp { run, plan, .. } => Self::follow_up(app, *run, &instructions(plan)),
            Self::Merge { run, .. } => match runs::get(&app.store, *run)? {
                run if instruction.is_some() => Self::follow_up(app, run.id, &instructions(&run.plan)),
                run => Self::merge(&app.store, &app.config, &run),
            },
            Self::Ship(terms) if instruction.is_some() => {
                Self::follow_up(app, terms.run, &instructions(&runs::get(&app.store, terms.run)?.plan))
            }
            Self::Ship(terms) => shipping::action(app, terms.run),
            Self::Fleet(proposal) => fleets::renewed(app, proposal, instruction),
            Self::Embed { .. } if instruction.is_some() => {
                Err(Error::refused("This can only be approved or rejected.")
                    .hint("vault_ignore and #private keep notes out of it."))
            }
            Self::Embed { finding, .. } => Ok(Self::Embed { finding: *finding, terms: Terms::now(app)? }),
            Self::Call(call) => Ok(Self::Call(call.renewed(app, instruction)?.into())),
            Self::Operate(operation) => operating::renewed(operation, instruction),
            // Whether the calendars still allow it is checked when it is written, which may wait for the network.
            Self::Plan(proposal) => instruction.map_or_else(
                || Ok(self.clone()),
                |said| Ok(Self::Plan(calendar::adjusted(app, proposal, said)?.into())),
            ),
        }
    }

    /// Refuses an action whose agent could not start. With `record`, the gate's refusal goes into the ledger.
    pub(super) fn vet(&self, app: &App, record: bool) -> Result<()> {
        let plan = match self {
            Self::Start(plan) | Self::FollowUp { plan, .. } => plan,
            Self::Ship(terms) => return shipping::vet(app, terms, record),
            Self::Operate(_) => return operating::vet(app, record),
            _ => return Ok(()),
        };
        for performer in plan.performers() {
            if let Some(passage) = performer.network.passage(plan.task.sensitivity, "run", 0) {
                // Nothing leaves yet, so only a refusal belongs in the ledger.
                match egress::check(&app.config, passage.axis, passage.sensitivity) {
                    Err(_) if record => egress::admit(&app.store, &app.config, passage, app.now()).map(drop),
                    verdict => verdict,
                }
                .map_err(|error| error.at(format!("Model {} is not local", performer.name)))?;
            }
            performer.require_reachable(&sealed_folders(&app.home, &app.config, &plan.project))?;
        }
        Ok(())
    }

    pub(super) fn question(self, db: &rusqlite::Connection) -> Result<Question<Self>> {
        let (finding, run, preview) = match &self {
            Self::Start(plan) => (plan.task.finding, None, previews::of_plan(plan)),
            Self::FollowUp { run, plan, .. } => (plan.task.finding, Some(*run), previews::of_plan(plan)),
            Self::Proceed { run, instructions, .. } => {
                let run = runs::get(db, *run)?;
                (run.finding(), Some(run.id), previews::of_checkpoint(&run, instructions))
            }
            Self::Ship(terms) => {
                let run = runs::get(db, terms.run)?;
                (run.finding(), Some(run.id), shipping::preview(&run, terms)?)
            }
            Self::Fleet(proposal) => (proposal.finding, None, fleets::preview(proposal)),
            Self::Embed { finding, terms } => (*finding, None, terms.preview()),
            Self::Merge { run, recheck, .. } => {
                let run = runs::get(db, *run)?;
                (run.finding(), Some(run.id), previews::of_merge(&run, recheck.as_deref().unwrap_or(&run.plan))?)
            }
            Self::Operate(operation) => return Ok(operating::question(operation)),
            Self::Call(call) => {
                return Ok(Question { finding: None, run: None, preview: call.preview(), action: self });
            }
            Self::Plan(proposal) => {
                let mut preview = Preview::default();
                preview.plain(
                    "Changes",
                    Some(proposal.changes()).filter(|changes| !changes.is_empty()).unwrap_or("none".into()),
                );
                return Ok(Question { finding: None, run: None, action: self, preview });
            }
        };
        Ok(Question { finding: Some(finding), run, action: self, preview })
    }

    /// Queues the action, and gives the run that will carry it out, if it takes one.
    pub(super) fn queue(&self, books: &Books<'_>, approval: ApprovalId) -> Result<Option<RunId>> {
        let mut run = match self {
            Self::Embed { finding, terms } => {
                return cloud_embedding::decide(books, *finding, Some(terms)).map(|()| None);
            }
            Self::Call(_) => return Ok(None),
            Self::Operate(operation) => return operating::queue(books, approval, operation).map(|()| None),
            Self::Ship(terms) => return shipping::queue(books, approval, terms).map(|()| Some(terms.run)),
            Self::Fleet(proposal) => return fleets::queue(books, proposal).map(|()| None),
            Self::Plan(_) => return calendar::queue(books, approval).map(|()| None),
            Self::Proceed { run, instructions, .. } => {
                return books.leave_checkpoint(&mut runs::get(&books.tx, *run)?, instructions).map(|()| Some(*run));
            }
            Self::Start(plan) => runs::create(books.tx, plan, books.moment.now)?,
            Self::FollowUp { run, plan, .. } => {
                let mut run = runs::get(&books.tx, *run)?;
                run.plan = (**plan).clone();
                run.follow_up(plan.instructions.last().map_or("", String::as_str));
                run
            }
            Self::Merge { run, recheck, .. } => {
                let mut run = runs::get(&books.tx, *run)?;
                if let Some(plan) = recheck {
                    run.plan = (**plan).clone();
                }
                run.queue(Phase::Approved);
                // It may have been stopped while it waited for the owner.
                run.state.checkpoint = None;
                run.state.questions.retain(|question| question.answer.is_some());
                run.state.approved = Some(run.change()?.fingerprint.clone());
                run
            }
        };
        books.begin(&mut run)?;
        Ok(Some(run.id))
    }
}

pub(super) fn open_finding(app: &App, id: FindingId) -> Result<Finding> {
    let finding = findings::get(&app.store, id)?;
    if finding.status.is_closed() {
        return Err(Error::refused(format!("#{id} is {}, so there is nothing to do.", finding.status))
            .hint(format!("Reopen it first: `lodge task reopen {id}`.")));
    }
    Ok(finding)
}
