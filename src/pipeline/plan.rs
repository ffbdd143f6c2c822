//! Everything that a run would do, worked out before the owner is asked.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Project;
use super::workflow::Workflow;
use crate::config::{Config, Home, Model, Provider, expand_tilde};
use crate::egress::{self, Passage};
use crate::error::{Error, Result};
use crate::model::{Axis, Finding, FindingId, Sensitivity, sql_as_json};
use crate::process::{self, sandbox};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub task: Task,
    /// What the owner added in adjusting it.
    pub instructions: Vec<String>,
    pub project: Project,
    pub workflow: Workflow,
    pub agent: Agent,
    pub check_network: Network,
    pub agent_seconds: u32,
    pub check_seconds: u32,
}

sql_as_json!(Plan);

/// The words of a finding that reach the agent.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub finding: FindingId,
    pub title: String,
    pub evidence: Vec<String>,
    pub notes: Vec<String>,
    pub untrusted: bool,
    pub sensitivity: Sensitivity,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// The model's name in the settings.
    pub name: String,
    pub command: Vec<String>,
    pub network: Network,
    pub readable: Vec<PathBuf>,
    pub login: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Network {
    None,
    /// It was asked for, but the work is private or the axis is closed.
    Withheld,
    Through(Axis),
}

impl Network {
    fn for_local_work(wanted: bool, config: &Config, sensitivity: Sensitivity) -> Self {
        match (wanted, egress::check(config, Axis::RunNetwork, sensitivity)) {
            (false, _) => Self::None,
            (true, Ok(())) => Self::Through(Axis::RunNetwork),
            (true, Err(_)) => Self::Withheld,
        }
    }

    /// What to ask the gate before a child with this network starts.
    pub fn passage(self, sensitivity: Sensitivity, purpose: &str, bytes: usize) -> Option<Passage<'_>> {
        let Self::Through(axis) = self else { return None };
        Some(Passage { axis, sensitivity, host: "*", purpose, bytes })
    }
}

impl Plan {
    pub fn new(home: &Home, config: &Config, finding: &Finding, project: Project, workflow: &str) -> Result<Self> {
        if !project.path.is_dir() {
            return Err(Error::refused(format!(
                "Project {} is no longer in {}.",
                project.name,
                project.path.display()
            ))
            .hint(format!("Remove it with `lodge project remove {}`, then add it where it is now.", project.name)));
        }
        let workflow = Workflow::load(home, workflow)?;
        let sensitivity = config.privacy.sensitivity(finding);
        let agent = Agent::for_role(config, &workflow.role, sensitivity)?;
        let task = Task {
            finding: finding.id,
            title: finding.title.clone(),
            evidence: finding.evidence.clone(),
            notes: finding.details.notes.iter().map(|note| note.text.clone()).collect(),
            untrusted: finding.details.untrusted,
            sensitivity,
        };
        Ok(Self {
            task,
            instructions: Vec::new(),
            check_network: Network::for_local_work(project.network, config, sensitivity),
            project,
            workflow,
            agent,
            agent_seconds: config.pipeline.agent_seconds.get(),
            check_seconds: config.pipeline.check_seconds.get(),
        })
    }

    /// The same plan with the checks that its project has now, and with what they may reach.
    pub fn with_checks_of(&self, project: Project, config: &Config) -> Self {
        Self {
            check_network: Network::for_local_work(project.network, config, self.task.sensitivity),
            project: Project { branch: self.project.branch.clone(), ..project },
            ..self.clone()
        }
    }

    /// Finds out now, rather than after the approval, what the sandbox could not give the agent.
    pub fn require_reachable(&self, home: &Home, config: &Config) -> Result<()> {
        let Agent { name, command, readable, login, .. } = &self.agent;
        let outside = command.first().filter(|program| program.starts_with('/') || !program.contains('/'));
        let find = |program: &String| {
            process::find_program(program).ok_or_else(|| {
                Error::refused(format!("Model {name} runs {program}, which is not installed or not executable."))
                    .hint(format!("Install it, or give its full path in models.{name}.command."))
            })
        };
        let sealed = sealed_folders(home, config, &self.project);
        for path in readable.iter().chain(login).chain(&outside.map(find).transpose()?) {
            if !path.is_absolute() || !path.exists() {
                return Err(Error::invalid(format!("Model {name} names {}, which is not there.", path.display()))
                    .hint("Create it, and write its path from / or ~/."));
            }
            if sandbox::is_sealed(path, &sealed) {
                return Err(Error::refused(format!("Model {name} needs {}, which no run may see.", path.display())).hint(
                    "Keep it out of Lodge's home and the project's checkout, and name no more than a part of your own \
                    home. A program that is committed to the project can be named as ./PATH.",
                ));
            }
        }
        Ok(())
    }
}

/// What no program in a run of this project may see.
pub fn sealed_folders(home: &Home, config: &Config, project: &Project) -> Vec<PathBuf> {
    vec![home.root().to_owned(), config.vault(home), project.path.clone()]
}

impl Agent {
    fn for_role(config: &Config, role: &str, sensitivity: Sensitivity) -> Result<Self> {
        let (name, model) = model_of(config, role)?;
        if model.provider != Some(Provider::Command) {
            let provider = model.provider.map_or("no provider".into(), |provider| format!("the provider {provider}"));
            return Err(Error::refused(format!("Model {name} has {provider}, and a run needs the command provider."))
                .hint(format!("Set roles.{role} to a model with provider = \"command\"; docs/runs.md has examples.")));
        }
        if model.command.first().is_none_or(String::is_empty) {
            return Err(Error::invalid(format!("Model {name} has no command."))
                .hint(format!("Set models.{name}.command to a program and its arguments, such as [\"my-agent\"].")));
        }
        let paths = |paths: &[PathBuf]| paths.iter().map(|path| expand_tilde(path)).collect();
        let expand = |word: &String| {
            if word.starts_with("~/") { expand_tilde(Path::new(word)).display().to_string() } else { word.clone() }
        };
        Ok(Self {
            name: name.clone(),
            command: model.command.iter().map(expand).collect(),
            network: match model.local {
                Some(true) => Network::for_local_work(model.network, config, sensitivity),
                _ => Network::Through(Axis::CloudInference),
            },
            readable: paths(&model.readable),
            login: paths(&model.login),
            pass_env: model.pass_env.iter().chain(&model.api_key_env).cloned().collect(),
            env: model.env.iter().map(|(name, value)| (name.clone(), expand(value))).collect(),
        })
    }
}

/// The role's model, else the default one, else the only one.
fn model_of<'a>(config: &'a Config, role: &str) -> Result<(&'a String, &'a Model)> {
    let only = config.models.keys().next().filter(|_| config.models.len() == 1);
    let Some(name) = config.roles.get(role).or(config.roles.get("default")).or(only) else {
        return Err(Error::refused(format!("No model has the {role} role.")).hint(format!(
            "In config.toml, describe one under [models.NAME] with provider = \"command\" and command = [\"PROGRAM\"], \
            and put {role} = \"NAME\" under [roles]."
        )));
    };
    config.models.get_key_value(name).ok_or_else(|| {
        Error::invalid(format!("The {role} role goes to the model {name}, which is not described."))
            .hint(format!("Add [models.{name}] to config.toml."))
    })
}
