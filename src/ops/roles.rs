//! Looking at roles, and giving one a prompt.

use std::path::{Path, PathBuf};

use super::{App, web_tools};
use crate::agent::{Assignment, Labels, Observer, Outcome, Performer, Permission, ProjectFiles, Role, Tool, Workspace};
use crate::config::expand_tilde;
use crate::error::{Error, Result};
use crate::llm::spend;
use crate::model::Sensitivity;
use crate::pipeline::{Plan, Project, projects};

#[derive(Clone, Debug, Default)]
pub struct OneShot {
    pub role: String,
    pub prompt: String,
    /// Its conventions reach the role, but not its `.lodge` folder, for which nobody has vouched.
    pub folder: Option<PathBuf>,
    /// The role works in its checkout, unless there is a folder, under the files of its base branch.
    pub project: Option<String>,
    /// In the place of the role's own.
    pub model: Option<String>,
    /// Without it, the folder is read-only whatever the role's permission.
    pub write: bool,
    /// Of the prompt.
    pub labels: Labels,
}

/// The tools that a role lists, of those that features provide.
pub fn extra_tools<'a>(app: &'a App, role: &Role, folder: Option<&Path>) -> Result<Vec<Box<dyn Tool + 'a>>> {
    let mut tools: Vec<Box<dyn Tool + 'a>> = Vec::new();
    tools.extend(web_tools::all(app)?);
    tools.extend(folder.map(|folder| super::graph_tools::all(app, folder)).transpose()?.into_iter().flatten());
    tools.retain(|tool| role.wants(&tool.spec().name));
    tools.extend(super::mcp_client::tools(app, role));
    Ok(tools)
}

/// Every role, as it is for a project if one is named.
pub fn list(app: &App, project: Option<&str>) -> Result<Vec<(String, Result<Role>)>> {
    let files = files_of(find(app, project)?.as_ref())?;
    let load = |name: String| (name.clone(), Role::load(&app.home, &files, &name));
    Ok(Role::names(&app.home, &files).into_iter().map(load).collect())
}

pub fn get(app: &App, name: &str, project: Option<&str>) -> Result<Role> {
    Role::load(&app.home, &files_of(find(app, project)?.as_ref())?, name)
}

/// Who would serve a role in ordinary work.
pub fn performer(app: &App, role: &Role) -> Result<Performer> {
    Performer::for_role(&app.home, &app.config, role, Sensitivity::Ordinary)
}

pub fn run(app: &App, request: &OneShot, observer: &mut dyn Observer) -> Result<Outcome> {
    if request.prompt.trim().is_empty() {
        return Err(Error::invalid("The prompt is empty.").hint("Say what the role should do."));
    }
    let project = find(app, request.project.as_deref())?;
    let folder = request.folder.as_deref().map(expand_tilde).or(project.as_ref().map(|project| project.path.clone()));
    let mut workspace = folder.as_deref().map(|folder| Workspace::folder(folder, request.write)).transpose()?;
    if let (Some(workspace), Some(project)) = (&mut workspace, &project) {
        workspace.readable.clone_from(&project.readable);
    }
    let files = match (&project, &folder) {
        (None, Some(folder)) => ProjectFiles::in_folder(folder)?.only_conventions(),
        _ => files_of(project.as_ref())?,
    };
    let role = Role::load(&app.home, &files, &request.role)?;
    if request.write && folder.is_none() {
        return Err(Error::usage("There is no folder to write in.").hint("Name one with --folder or --project."));
    }
    if request.write && role.permission < Permission::Write {
        return Err(Error::refused(format!("The {} role may not write.", role.name))
            .hint("`lodge role list` shows those that may."));
    }
    let mut labels = request.labels;
    if super::notes::is_private(app, &request.prompt) {
        labels.sensitivity = Sensitivity::Private;
    }
    let performer = match &request.model {
        Some(name) => Performer::named(&app.home, &app.config, name, labels.sensitivity),
        None => Performer::for_role(&app.home, &app.config, &role, labels.sensitivity),
    }?;
    let mut tools = extra_tools(app, &role, folder.as_deref())?;
    tools.retain(|tool| request.write || tool.risk(&serde_json::Value::Null) != crate::agent::Risk::Change);
    let assignment = Assignment {
        workspace: workspace.as_ref(),
        tools,
        labels,
        seconds: app.config.pipeline.agent_seconds.get(),
        ..Assignment::new(&role, &performer, "role")
    };
    let outcome = app.agents()?.perform(&assignment, &request.prompt, observer)?;
    // Replies that could not be used were paid for too.
    Ok(Outcome { cost: spend::of_run(&app.store, &assignment.budget.key)?, ..outcome })
}

/// A role's answer with what it took, or else why it gave none.
pub fn to_json(role: &str, outcome: &Outcome) -> Result<serde_json::Value> {
    let answer = outcome.answer.as_ref().map_err(|halt| halt.error.clone())?;
    Ok(serde_json::json!({
        "role": role,
        "text": answer.text,
        "value": answer.value,
        "turns": outcome.turns,
        "tokens": outcome.tokens,
        "cost": outcome.cost,
        "private": outcome.labels.sensitivity == Sensitivity::Private,
        "untrusted": outcome.labels.untrusted,
    }))
}

fn find(app: &App, project: Option<&str>) -> Result<Option<Project>> {
    project.map(|name| projects::choose(&app.store, Some(name))).transpose()
}

fn files_of(project: Option<&Project>) -> Result<ProjectFiles> {
    project.map_or_else(|| Ok(ProjectFiles::default()), Plan::files_of)
}
