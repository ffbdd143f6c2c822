//! What a pair programmer has others do: a role on the side, and the verification of the work.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::Talk;
use super::turn::{self, Manner};
use crate::agent::{self, Assignment, Event, Labels, Network, Observer, Outcome, Permission, Program, Risk, Role};
use crate::error::{Error, Result};
use crate::model::{Actor, text};
use crate::ops::{App, deeds, roles, tasks};
use crate::pipeline::projects::Project;
use crate::tasks::Undone;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verdict {
    Pass,
    /// Nothing failed, but something could not be tried.
    Partial,
    Fail,
}

/// One thing that was tried.
#[derive(Clone, Debug, Deserialize)]
pub struct Probe {
    pub command: String,
    pub observed: String,
    pub passed: bool,
}

#[derive(Clone, Debug)]
pub struct Verified {
    pub verdict: Verdict,
    pub checks: Vec<Probe>,
    pub probes: Vec<Probe>,
    pub summary: String,
}

#[derive(Deserialize)]
struct Probed {
    probes: Vec<Probe>,
    summary: String,
    verdict: Verdict,
}

pub fn require_project(app: &App, talk: &Talk) -> Result<Project> {
    talk.project(app)?.ok_or_else(|| {
        Error::refused("That needs a project.")
            .hint("Start `lodge chat` in a project's folder, or with --project. `lodge project add` registers one.")
    })
}

/// Takes back the conversation's own last changes, whatever has been done elsewhere since.
pub fn undo(app: &App, talk: &Talk) -> Result<Undone> {
    for (handle, _) in talk.state.undoable.iter().rev() {
        if !deeds::is_undone(app, *handle)? {
            return tasks::undo(app, &Actor::Cli, Some(*handle));
        }
    }
    Err(Error::refused("This conversation has changed nothing that is left to undo.")
        .hint("`lodge undo` takes back your last change anywhere."))
}

/// The roles that can be spawned.
pub fn roles(app: &App, talk: &Talk) -> Result<Vec<Role>> {
    let all = roles::list(app, talk.heading.project.as_deref())?.into_iter().filter_map(|(_, role)| role.ok());
    Ok(all.filter(|role| !["assistant", "pair"].contains(&role.name.as_str())).collect())
}

/// Whether a role can do what the owner may have to be asked about. Any other can work on the side, with [`consult`].
pub fn needs_owner(app: &App, talk: &Talk, role: &str) -> Result<bool> {
    let project = require_project(app, talk)?;
    let role = turn::role(app, Some(&project), Manner::As(role))?;
    turn::performer(app, talk, &role)?;
    if role.permission == Permission::Write {
        return Ok(true);
    }
    let tools = roles::extra_tools(app, &role, Some(&project.path))?;
    Ok(tools.iter().any(|tool| reaches_out(tool.risk(&serde_json::Value::Null))))
}

/// Whether a call's effect is not confined to the sandbox.
fn reaches_out(risk: Risk) -> bool {
    matches!(risk, Risk::Network | Risk::Change)
}

/// Has a role work in a fresh context, where it can read the checkout but not change it.
pub fn consult(app: &App, talk: &Talk, role: &str, task: &str, observer: &mut dyn Observer) -> Result<Outcome> {
    let project = require_project(app, talk)?;
    let mut role = turn::role(app, Some(&project), Manner::As(role))?;
    role.permission = role.permission.min(Permission::Run);
    let (performer, workspace) = (turn::performer(app, talk, &role)?, turn::workspace(&project, false)?);
    let mut labels = talk.labels();
    if crate::ops::notes::is_private(app, task) {
        labels.sensitivity = crate::model::Sensitivity::Private;
    }
    let assignment = Assignment {
        workspace: Some(&workspace),
        tools: roles::extra_tools(app, &role, Some(&project.path))?,
        labels,
        ..Assignment::new(&role, &performer, "assistant")
    };
    app.agents()?.perform(&assignment, task, observer)
}

/// Runs the project's checks, and if they pass has the verifier probe the edges. A model can veto, never waive.
pub fn verify(app: &App, talk: &mut Talk, focus: &str, observer: &mut dyn Observer) -> Result<Verified> {
    talk.relabel(app)?;
    let checks = run_checks(app, talk, &require_project(app, talk)?, observer)?;
    let mut verified =
        Verified { verdict: Verdict::Fail, checks, probes: Vec::new(), summary: "A check failed.".into() };
    let mut labels = Labels::default();
    if verified.checks.iter().all(|check| check.passed) {
        let asked = talk.said().iter().rev().take(5).rev().map(|said| text::one_line(said, 1000));
        let task = format!(
            "Verify: {}\n\nWhat the owner has asked for lately:\n{}\n\nThese checks have passed: {}",
            if focus.is_empty() { "the uncommitted change, or else the last commit" } else { focus },
            asked.collect::<Vec<_>>().join("\n"),
            serde_json::json!(verified.checks.iter().map(|check| &check.command).collect::<Vec<_>>()),
        );
        let mut witness = Witness { observer, has_run: false };
        let probed = consult(app, talk, "verifier", &task, &mut witness).and_then(|outcome| {
            labels = outcome.labels;
            talk.spend(outcome.cost);
            outcome.answer?.parse::<Probed>()
        });
        (verified.verdict, verified.summary) = match probed {
            Ok(Probed { probes, summary, verdict }) => {
                verified.probes = probes;
                match verdict {
                    _ if verified.probes.iter().any(|probe| !probe.passed) => (Verdict::Fail, summary),
                    Verdict::Pass if !witness.has_run => (Verdict::Partial, "The verifier ran nothing.".into()),
                    Verdict::Pass if verified.checks.is_empty() => {
                        (Verdict::Partial, "The project has no checks.".into())
                    }
                    verdict => (verdict, summary),
                }
            }
            Err(fault) => (Verdict::Partial, format!("No edges were probed. {fault}")),
        };
    }
    let failed = verified.checks.iter().chain(&verified.probes).filter(|probe| !probe.passed);
    let failures: String = failed.map(|probe| format!("\n`{}`: {}", probe.command, probe.observed)).collect();
    talk.note(format!("A verification ended in {}. {}{failures}", verified.verdict, verified.summary), labels);
    talk.save_if_begun(app).map(|()| verified)
}

fn run_checks(app: &App, talk: &Talk, project: &Project, observer: &mut dyn Observer) -> Result<Vec<Probe>> {
    let (agents, workspace) = (app.agents()?, turn::workspace(project, true)?);
    let (seconds, sensitivity) = (app.config.pipeline.check_seconds.get(), talk.labels().sensitivity);
    let run = |command: &String| {
        observer.event(&Event::Call { tool: "check".into(), summary: format!("check {command}") });
        let program = Program {
            network: Network::for_local_work(project.network, &app.config, sensitivity),
            sensitivity,
            inherits: &project.pass_env,
            ..Program::shell(command, seconds, "verify")
        };
        let ran = agents.run_program(&workspace, &program, observer)?;
        if observer.stopped() {
            return Err(Error::refused("Stopped."));
        }
        let observed = ran.how(seconds).map(|how| format!("It {how}.\n{}", ran.output.trim_end()));
        Ok(Probe { command: command.clone(), passed: observed.is_none(), observed: observed.unwrap_or_default() })
    };
    project.checks.iter().map(run).collect()
}

/// Sees whether the verifier has run anything, whatever it says.
struct Witness<'a> {
    observer: &'a mut dyn Observer,
    has_run: bool,
}

impl Observer for Witness<'_> {
    fn event(&mut self, event: &Event) {
        self.has_run |= matches!(event, Event::Result { tool, .. } if tool == "shell");
        // Its messages are JSON, which the verdict tells better.
        if !matches!(event, Event::Piece(_) | Event::Text(_)) {
            self.observer.event(event);
        }
    }

    fn stopped(&mut self) -> bool {
        self.observer.stopped()
    }

    fn permit(&mut self, usage: &agent::Use<'_>) -> Result<(), String> {
        self.observer.permit(&agent::Use { needs_owner: usage.needs_owner || reaches_out(usage.risk), ..*usage })
    }
}
