//! The repositories that runs may work on.

mod commit_style;
pub mod discovery;
pub mod presets;
pub mod principles;
pub mod setup;

use std::path::PathBuf;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

pub use commit_style::CommitStyle;

use crate::agent::{Network, Program, Workspace};
use crate::error::{Error, Result};
use crate::model::{RunId, sql_as_json};
use crate::process::git::{Repository, Worktree};
use crate::store::{Sql, Tx};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Project {
    pub name: String,
    /// The top of a checkout, or a folder in one.
    pub path: PathBuf,
    /// Runs start from it and are merged into it.
    pub branch: String,
    /// Each is run by `sh -c`.
    pub checks: Vec<String>,
    /// What the agent and the checks may read besides the worktree and the toolchains.
    pub readable: Vec<PathBuf>,
    /// The variables that the checks inherit.
    pub pass_env: Vec<String>,
    /// The checks want the network.
    pub network: bool,
    /// The commands that install its dependencies, with the network.
    pub setup: Vec<String>,
    /// The command that starts it.
    pub app: Option<String>,
    pub principles: String,
    pub profile: Profile,
    pub given: Given,
}

sql_as_json!(Project);

/// Which of a project's commands are the owner's own, which no discovery replaces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Given {
    pub checks: bool,
    pub setup: bool,
    pub app: bool,
}

/// What a project's files and history show about it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Profile {
    /// Its languages and frameworks.
    pub stacks: Vec<String>,
    /// The files that describe its CI.
    pub ci: Vec<String>,
    pub playwright: bool,
    /// Each is a sentence.
    pub conventions: Vec<String>,
    pub commit_style: CommitStyle,
}

impl Project {
    /// The latest commit of its branch.
    pub fn base(&self, repository: &Repository) -> Result<String> {
        repository.tip(&self.branch)?.ok_or_else(|| {
            Error::refused(format!("Project {} has no branch {} any more.", self.name, self.branch))
                .hint("Add the project again with --branch, and its runs follow.")
        })
    }

    pub fn workspace<'w>(&self, worktree: &'w Worktree<'w>) -> Workspace<'w> {
        let mut workspace = Workspace::worktree(worktree);
        (workspace.sealed, workspace.readable) = (vec![self.path.clone()], self.readable.clone());
        workspace
    }

    /// One of its checks, with what the owner has given those.
    pub fn check<'a>(&'a self, command: &str, seconds: u32, network: Network, purpose: &'a str) -> Program<'a> {
        let variables = [("CI".into(), "true".into())].into();
        Program { network, inherits: &self.pass_env, variables, ..Program::shell(command, seconds, purpose) }
    }

    /// What every role is told about it, in Markdown. Empty if nothing is known.
    pub fn guidance(&self) -> String {
        let Profile { stacks, conventions, .. } = &self.profile;
        let stack = (!stacks.is_empty()).then(|| format!("It is built with {}.", stacks.join(", ")));
        let offline = ((stack.is_some() || !self.setup.is_empty()) && !self.network)
            .then(|| "The checks have the dependencies that it has now, and cannot download another.".to_owned());
        let facts = stack.into_iter().chain(conventions.iter().cloned()).chain(offline);
        let facts = facts.map(|fact| format!("- {fact}")).collect::<Vec<_>>().join("\n");
        let parts = [("The project", facts.as_str()), ("Its principles", self.principles.trim())];
        let parts = parts.iter().filter(|(_, text)| !text.is_empty());
        parts.map(|(heading, text)| format!("# {heading}\n\n{text}")).collect::<Vec<_>>().join("\n\n")
    }

    /// What holds for each of its runs, as lines for an approval.
    pub fn standing_orders(&self) -> Vec<(&'static str, String)> {
        let mut lines = Vec::new();
        if !self.setup.is_empty() {
            lines.push(("Set-up", self.setup.join("\n")));
            lines.push(("It runs", format!("on {} as it is, with the network, if run-network is open", self.branch)));
        }
        if !self.principles.is_empty() {
            lines.push(("Principles", format!("as `lodge project principles {}` shows them", self.name)));
        }
        lines
    }
}

pub fn all(db: &Connection) -> Result<Vec<Project>> {
    db.all("SELECT project FROM projects ORDER BY name", [], |row| row.get(0))
}

pub fn find(db: &Connection, name: &str) -> Result<Option<Project>> {
    db.first("SELECT project FROM projects WHERE name = ?", [name], |row| row.get(0))
}

/// The project of this name, or without a name, the only one.
pub fn choose(db: &Connection, name: Option<&str>) -> Result<Project> {
    let projects = all(db)?;
    let names = projects.iter().map(|project| project.name.as_str()).collect::<Vec<_>>().join(", ");
    match (name, &projects[..]) {
        (_, []) => Err(Error::not_found("No project is registered.")
            .hint("Add one with `lodge project add PATH --name NAME --check COMMAND`.")),
        (Some(name), _) => find(db, name)?.ok_or_else(|| {
            Error::not_found(format!("There is no project {name}.")).hint(format!("Choose from: {names}."))
        }),
        (None, [only]) => Ok(only.clone()),
        (None, _) => {
            Err(Error::refused(format!("There are several projects: {names}.")).hint("Name one with --project."))
        }
    }
}

pub fn put(tx: Tx<'_>, project: &Project) -> Result<()> {
    tx.run("REPLACE INTO projects VALUES (?, ?)", (&project.name, project)).map(drop)
}

pub fn remove(tx: Tx<'_>, name: &str) -> Result<()> {
    tx.run("DELETE FROM projects WHERE name = ?", [name]).map(drop)
}

/// A project's latest runs, newest first.
pub fn runs(db: &Connection, name: &str, limit: u32) -> Result<Vec<RunId>> {
    let sql = "SELECT id FROM runs WHERE plan ->> '$.project.name' = ? COLLATE NOCASE ORDER BY id DESC LIMIT ?";
    db.all(sql, (name, limit), |row| row.get(0))
}
