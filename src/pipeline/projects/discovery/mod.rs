//! Working out a project's stack, checks and conventions from its committed files. Nothing of it is run.

mod ci;
mod conventions;
mod folder;
mod node;
mod python;
mod stacks;

use serde_json::Value;

pub(super) use folder::{Files, Folder};
pub use python::with_environment;

use super::{CommitStyle, Profile};
use crate::error::Result;
use crate::process::git::Repository;

/// How many commits show the project's style.
const COMMITS: usize = 50;
/// Folders that hold a part of a project even when its top has a stack of its own.
const PARTS: [&str; 8] = ["api", "app", "backend", "client", "frontend", "server", "ui", "web"];
const NO_PARTS: [&str; 10] =
    ["doc", "docs", "example", "examples", "fixtures", "node_modules", "scripts", "test", "tests", "vendor"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Discovery {
    pub checks: Vec<String>,
    pub setup: Vec<String>,
    pub app: Option<String>,
    pub profile: Profile,
    /// The files that could not be understood, each with the cause.
    pub faults: Vec<String>,
}

pub fn discover(repository: &Repository, commit: &str) -> Result<Discovery> {
    let files = Files::at(repository, commit)?;
    let (top, mut found) = (files.project(), Discovery::default());
    let ci = ci::Ci::read(&files.root());
    found.submodules(&top);
    found.stacks_in(&top, &ci);
    let is_bare = found.profile.stacks.is_empty();
    for name in top.folders() {
        let is_part = if is_bare { !NO_PARTS.contains(&name) && !name.starts_with('.') } else { PARTS.contains(&name) };
        if is_part {
            found.part(name, &top.child(name), &ci);
        }
    }
    if found.checks.is_empty() {
        found.checks = stacks::task_runner(&top).map_or_else(|| ci.checks(&top), |check| vec![check]);
    }
    let has_commitlint = top.names().any(|name| name.contains("commitlint"));
    found.profile.commit_style = if has_commitlint {
        CommitStyle::Conventional
    } else {
        CommitStyle::of(&repository.subjects(commit, COMMITS)?)
    };
    found.profile.conventions.extend(conventions::of(&top));
    found.profile.ci = ci.files;
    Ok(found)
}

impl Discovery {
    fn stacks_in(&mut self, folder: &Folder<'_>, ci: &ci::Ci) {
        self.anchor(folder);
        self.rust(folder, ci);
        self.node(folder);
        self.solidity(folder);
        self.python(folder, ci);
        self.go(folder, ci);
        self.ruby(folder);
    }

    /// Adds what a folder has, unless a workspace at the top covers it.
    fn part(&mut self, name: &str, folder: &Folder<'_>, ci: &ci::Ci) {
        let mut part = Self::default();
        part.stacks_in(folder, ci);
        let (top, stacks) = (folder.parent(), &part.profile.stacks);
        let is_covered = |stack: &String| match stack.as_str() {
            "Rust" => top.text("Cargo.toml").contains("[workspace"),
            "Node" => top.has("pnpm-workspace.yaml") || top.text("package.json").contains("\"workspaces\""),
            "Python" => python::is_python(&top),
            _ => false,
        };
        let Some(name) = shlex::try_quote(name).ok().filter(|_| !stacks.iter().any(is_covered)) else { return };
        let there = |command: String| format!("cd ./{name} && {command}");
        self.checks.extend(part.checks.into_iter().map(there));
        self.setup.extend(part.setup.into_iter().map(there));
        self.app = self.app.take().or(part.app.map(there));
        part.profile.stacks.iter().for_each(|stack| self.stack(stack));
        self.profile.playwright |= part.profile.playwright;
        self.profile.conventions.extend(part.profile.conventions.iter().map(|fact| format!("In {name}/: {fact}")));
        self.faults.extend(part.faults.iter().map(|fault| format!("{name}/{fault}")));
    }

    fn stack(&mut self, name: &str) {
        if !self.profile.stacks.iter().any(|stack| stack == name) {
            self.profile.stacks.push(name.into());
        }
    }

    fn check(&mut self, command: impl Into<String>) {
        self.checks.push(command.into());
    }

    fn install(&mut self, command: impl Into<String>) {
        self.setup.push(command.into());
    }

    fn starts_with(&mut self, command: impl Into<String>) {
        self.app.get_or_insert(command.into());
    }

    fn convention(&mut self, fact: impl Into<String>) {
        self.profile.conventions.push(fact.into());
    }

    /// A JSON or TOML file's content. Null if it is missing or has a fault.
    fn manifest(&mut self, folder: &Folder<'_>, name: &str) -> Value {
        let text = folder.text(name);
        let parsed = match name.ends_with(".json") {
            _ if !folder.has(name) => Ok(Value::Null),
            true => serde_json::from_str(&text).map_err(|error| error.to_string()),
            false => toml::from_str(&text).map_err(|error| error.message().to_owned()),
        };
        parsed.unwrap_or_else(|cause| {
            self.faults.push(format!("{name} cannot be read: {}.", cause.trim()));
            Value::Null
        })
    }
}

/// The keys of a table, if it is one.
fn keys(table: &Value) -> impl Iterator<Item = &str> {
    table.as_object().into_iter().flat_map(|table| table.keys().map(String::as_str))
}

/// Whether a commit has files that describe a CI.
pub fn has_ci(repository: &Repository, commit: &str) -> Result<bool> {
    Ok(!ci::Ci::read(&Files::at(repository, commit)?.root()).files.is_empty())
}
