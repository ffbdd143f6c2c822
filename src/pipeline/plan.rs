//! Everything that a run would do, worked out before the owner is asked.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Contract, Does, Project, Stage, Workflow};
use crate::agent::{Network, Performer, Permission, ProjectFiles, Role};
use crate::config::{Config, Home, Provider, Team};
use crate::error::{Error, Result};
use crate::model::{Finding, FindingId, Sensitivity, sql_as_json};
use crate::process::git::Repository;

/// What a build stage's role is as far as it has no files. Without any, its name only picks the model.
const GENERATOR: &str = "generator";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    /// It has the highest labels of all the tasks.
    pub task: Task,
    /// Further findings for the same branch.
    pub others: Vec<Task>,
    /// What the owner added in adjusting it.
    pub instructions: Vec<String>,
    pub project: Project,
    pub workflow: Workflow,
    /// As they were asked for.
    pub options: Options,
    /// By role.
    pub cast: BTreeMap<String, Part>,
    /// The rules of every role, kept once.
    pub rules: String,
    pub team: Option<String>,
    /// The team's namespace of lessons.
    pub memory: Option<String>,
    /// What came of the findings that these waited for.
    pub dependencies: Vec<Context>,
    /// The owner has hooks, and a program, whose calls they do not see, serves a role.
    #[serde(default)]
    pub evades_hooks: bool,
    pub check_network: Network,
    pub agent_seconds: u32,
    pub check_seconds: u32,
}

sql_as_json!(Plan);

/// The words of a finding that reach the roles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Task {
    pub finding: FindingId,
    pub title: String,
    pub evidence: Vec<String>,
    pub notes: Vec<String>,
    pub untrusted: bool,
    pub sensitivity: Sensitivity,
    /// Of a sprint that was filed as a subtask. It is read from the evidence, so what the owner sees is what holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub contract: Option<Contract>,
}

/// A role, and who serves it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub role: Role,
    pub performer: Performer,
}

/// How a run is to differ from its workflow's usual one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Options {
    pub team: Option<String>,
    /// The tier that serves every role, if it is configured.
    pub tier: Option<String>,
    /// The model that serves every role.
    pub model: Option<String>,
    /// The workflow's options that are on.
    pub with: BTreeSet<String>,
    /// The checkpoints at which the owner approves, or [`Options::ALL`].
    pub gates: BTreeSet<String>,
    /// The checkpoint at which it pauses.
    pub hold: Option<String>,
    /// Its plan is filed as subtasks, and not carried out.
    pub subtasks: bool,
    /// The command that starts the app.
    pub app: Option<String>,
    pub context: Vec<Context>,
    /// Its finding was made for it, so that work which changes nothing finishes it too.
    pub is_request: bool,
    /// The work to begin with, in place of the project's branch.
    pub start: Option<Start>,
    /// In place of a planner's.
    pub contract: Option<Contract>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Start {
    pub base: String,
    pub tree: String,
}

/// Text that every role is given as data.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Context {
    pub heading: String,
    pub text: String,
}

impl Options {
    pub const ALL: &str = "all";
    /// The checkpoint after each sprint.
    pub const SPRINT: &str = "sprint";

    pub fn stops_at(&self, checkpoint: &str) -> bool {
        self.gates.contains(Self::ALL) || self.gates.contains(checkpoint)
    }
}

impl Task {
    fn of(finding: &Finding, config: &Config) -> Self {
        let is_filed = finding.key.as_ref().is_some_and(|key| key.starts_with(Contract::FILED));
        Self {
            finding: finding.id,
            title: finding.title.clone(),
            evidence: finding.evidence.clone(),
            notes: finding.details.notes.iter().map(|note| note.text.clone()).collect(),
            untrusted: finding.details.untrusted,
            sensitivity: config.privacy.sensitivity(finding),
            contract: Contract::from_terms(&finding.title, &finding.evidence).filter(|_| is_filed),
        }
    }
}

impl Plan {
    /// Without a workflow, it is the team's or else the usual one.
    pub fn new(
        home: &Home,
        config: &Config,
        findings: &[Finding],
        project: Project,
        workflow: Option<&str>,
        options: Options,
    ) -> Result<Self> {
        let files = Self::files_of(&project)?;
        Self::with_files(home, config, findings, project, files, workflow, options)
    }

    /// The same for a project whose files are at hand, or that has none yet.
    pub fn with_files(
        home: &Home,
        config: &Config,
        findings: &[Finding],
        project: Project,
        files: ProjectFiles,
        workflow: Option<&str>,
        options: Options,
    ) -> Result<Self> {
        let mut tasks = findings.iter().map(|finding| Task::of(finding, config));
        let mut task = tasks.next().ok_or_else(|| Error::usage("A run needs a finding."))?;
        let others: Vec<Task> = tasks.collect();
        if let Some(other) = others.iter().find(|other| other.sensitivity != task.sensitivity) {
            return Err(Error::refused(format!("Only one of #{} and #{} is private.", task.finding, other.finding))
                .hint("Give each a run of its own."));
        }
        task.untrusted |= others.iter().any(|other| other.untrusted);

        let team_name = options.team.clone().or_else(|| config.pipeline.team.clone());
        let team = team_name.as_deref().map(|name| config.team(name)).transpose()?.cloned().unwrap_or_default();
        let settings = with_models_of(&team, config);
        let for_all = options.model.as_ref().or(options.tier.as_ref().filter(|tier| config.tiers.contains_key(*tier)));
        let performer_of = |role: &Role| match for_all {
            Some(name) => Performer::named(home, config, name, task.sensitivity),
            None => Performer::for_role(home, &settings, role, task.sensitivity),
        };
        let with = options.with.union(&team.with).cloned().collect();
        let load = |name: &str| Workflow::load(home, &files, name, &with);
        let (usual, is_named) = (team.workflow.as_deref().or(config.pipeline.workflow.as_deref()), workflow.is_some());
        let must_plan = options.subtasks || options.hold.is_some();
        let workflow = match workflow.or(usual).map(load).transpose()? {
            Some(workflow) if is_named || !must_plan || workflow.plans() => workflow,
            // A plain program cannot be expected to answer as a planner or a judge.
            None if !must_plan
                && performer_of(&Role::load(home, &files, GENERATOR)?)?.provider == Provider::Command =>
            {
                load("quick")?
            }
            _ => load("default")?,
        };
        // A team's options are for its usual workflow, and another may well lack them.
        workflow.require_options(if is_named { &options.with } else { &with })?;
        require_known(&workflow, &options)?;

        let (mut cast, mut rules) = (BTreeMap::new(), String::new());
        for stage in workflow.stages.iter().filter(|stage| stage.has_role()) {
            let mut role = role_of(home, &files, stage)?;
            let performer = performer_of(&role)?;
            rules = std::mem::take(&mut role.rules);
            cast.insert(stage.role.clone(), Part { role, performer });
        }
        let has_hooks = |part: &Part| !config.agent.hooks.is_empty() || !part.role.hooks.is_empty();
        Ok(Self {
            evades_hooks: cast.values().any(|part| part.performer.is_program() && has_hooks(part)),
            check_network: Network::for_local_work(project.network, config, task.sensitivity),
            task,
            others,
            instructions: Vec::new(),
            project,
            workflow,
            options,
            cast,
            rules,
            team: team_name,
            memory: team.memory,
            dependencies: Vec::new(),
            agent_seconds: config.pipeline.agent_seconds.get(),
            check_seconds: config.pipeline.check_seconds.get(),
        })
    }

    /// A project's own roles, workflows and rules, as its branch has them.
    pub fn files_of(project: &Project) -> Result<ProjectFiles> {
        if !project.path.is_dir() {
            let (name, path) = (&project.name, project.path.display());
            return Err(Error::refused(format!("Project {name} is no longer in {path}."))
                .hint(format!("Remove it with `lodge project remove {name}`, then add it where it is now.")));
        }
        let repository = Repository::open(&project.path)?;
        ProjectFiles::at_commit(&repository, &format!("refs/heads/{}", project.branch))
            .or_else(|error| project.base(&repository).and(Err(error)))
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        [&self.task].into_iter().chain(&self.others)
    }

    /// Whether a filed subtask's contract stands in for a planner's, as it does unless a plan is what was asked for.
    pub fn is_contracted(&self) -> bool {
        self.tasks().any(|task| task.contract.is_some()) && !self.options.subtasks && self.options.hold.is_none()
    }

    /// Who does the main work.
    pub fn lead(&self) -> Option<&Performer> {
        let stages = &self.workflow.stages;
        let main = self.workflow.builder().map(|at| &stages[at]).or(stages.iter().rfind(|stage| stage.has_role()))?;
        self.cast.get(&main.role).map(|part| &part.performer)
    }

    /// Everyone who serves a role, once.
    pub fn performers(&self) -> Vec<&Performer> {
        let by_name: BTreeMap<_, _> = self.cast.values().map(|part| (&part.performer.name, &part.performer)).collect();
        by_name.into_values().collect()
    }

    /// The command that starts the app, if a stage has a use for it.
    pub fn app(&self) -> Option<&str> {
        let is_used = self.workflow.stages.iter().any(|stage| stage.app || !stage.evidence.is_empty());
        self.options.app.as_deref().or(self.workflow.app.as_deref()).or(self.project.app.as_deref()).filter(|_| is_used)
    }

    /// The same plan with the checks that its project has now, and with what they may reach.
    pub fn with_checks_of(&self, project: Project, config: &Config) -> Self {
        Self {
            check_network: Network::for_local_work(project.network, config, self.task.sensitivity),
            project: Project { branch: self.project.branch.clone(), ..project },
            ..self.clone()
        }
    }
}

/// What no program in a run of this project may see.
pub fn sealed_folders(home: &Home, config: &Config, project: &Project) -> Vec<PathBuf> {
    vec![home.root().to_owned(), config.vault(home), project.path.clone()]
}

/// The settings with the team's models in place of the usual ones.
fn with_models_of<'a>(team: &Team, config: &'a Config) -> Cow<'a, Config> {
    if team.roles.is_empty() {
        return Cow::Borrowed(config);
    }
    let mut settings = config.clone();
    if let Some(default) = team.roles.get("default") {
        // Or a role's usual model or tier would win over the team's default.
        let default = config.tiers.get(default).unwrap_or(default);
        settings.roles.clear();
        settings.tiers.values_mut().for_each(|model| model.clone_from(default));
    }
    let through_tier = |model: &String| config.tiers.get(model).unwrap_or(model).clone();
    settings.roles.extend(team.roles.iter().map(|(role, model)| (role.clone(), through_tier(model))));
    Cow::Owned(settings)
}

fn role_of(home: &Home, files: &ProjectFiles, stage: &Stage) -> Result<Role> {
    let name = &stage.role;
    let role = if stage.does == Does::Build {
        Role::load_like(home, files, name, GENERATOR)?
    } else {
        Role::load(home, files, name)?
    };
    let fault = match stage.does {
        Does::Build if role.permission != Permission::Write => "may not write",
        Does::Plan | Does::Choose | Does::File | Does::Judge if role.schema.is_none() && stage.schema.is_none() => {
            "has no schema"
        }
        _ => return Ok(role),
    };
    Err(Error::invalid(format!("The role {name} {fault}, so it cannot serve the stage {}.", stage.name))
        .hint("docs/workflows.md says what each kind of stage needs."))
}

/// Refuses a stop that would never come, since the owner may be counting on it.
fn require_known(workflow: &Workflow, options: &Options) -> Result<()> {
    let mut checkpoints: Vec<&str> = workflow.stages.iter().filter_map(|stage| stage.checkpoint.as_deref()).collect();
    checkpoints.extend(workflow.changes_files().then_some(Options::SPRINT));
    let mut wanted = options.gates.iter().chain(&options.hold);
    if let Some(name) = wanted.find(|name| *name != Options::ALL && !checkpoints.contains(&name.as_str())) {
        return Err(workflow.lacks("checkpoint", name, &checkpoints));
    }
    if options.subtasks && !workflow.plans() {
        return Err(workflow.lacks("stage", "that plans", &[]));
    }
    Ok(())
}
