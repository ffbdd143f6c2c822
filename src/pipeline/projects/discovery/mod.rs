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
/// Folders whose own folders are parts.
const GROUPS: [&str; 5] = ["apps", "crates", "libs", "packages", "services"];
/// What is in these only looks like a project or a test.
const SAMPLES: [&str; 8] =
    ["example", "examples", "fixture", "fixtures", "node_modules", "testdata", "third_party", "vendor"];
const NO_PARTS: [&str; 5] = ["doc", "docs", "scripts", "test", "tests"];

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
    // A manifest at the top may be there only for a formatter.
    let is_bare = !found.has_tests();
    for name in top.folders() {
        let may_be_part = !NO_PARTS.contains(&name) && !is_sample(name) && !name.starts_with('.');
        if GROUPS.contains(&name) && is_bare {
            top.child(name).folders().into_iter().for_each(|own| found.part(&format!("{name}/{own}"), &top, &ci));
        }
        if PARTS.contains(&name) || is_bare && may_be_part {
            found.part(name, &top, &ci);
        }
    }
    if !found.has_tests() {
        found.checks.extend(stacks::task_runner(&top));
    }
    if found.checks.is_empty() {
        found.checks = ci.checks(&top);
    }
    let has_commitlint = top.names().any(|name| name.contains("commitlint"));
    found.profile.commit_style = if has_commitlint {
        CommitStyle::Conventional
    } else {
        CommitStyle::of(&repository.subjects(commit, COMMITS)?)
    };
    found.profile.conventions.extend(conventions::of(&top));
    found.profile.ci = ci.files;
    found.faults.extend(ci.faults);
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
    fn part(&mut self, name: &str, top: &Folder<'_>, ci: &ci::Ci) {
        let (mut part, folder) = (Self::default(), top.child(name));
        part.stacks_in(&folder, ci);
        let stacks = &part.profile.stacks;
        let is_covered = |stack: &String| match stack.as_str() {
            "Rust" => top.text("Cargo.toml").contains("[workspace"),
            "Node" => node::is_workspace(top),
            "Python" => python::is_python(top) && !python::stands_alone(top, name),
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

    fn has_tests(&self) -> bool {
        let mut words = self.checks.iter().flat_map(|check| check.split([' ', ':']));
        words.any(|word| ["test", "--test", "pytest", "unittest", "rspec"].contains(&word))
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

fn is_sample(path: &str) -> bool {
    path.split('/').any(|part| SAMPLES.contains(&part))
}

/// The keys of a table, if it is one.
fn keys(table: &Value) -> impl Iterator<Item = &str> {
    table.as_object().into_iter().flat_map(|table| table.keys().map(String::as_str))
}

/// Whether a commit has files that describe a CI.
pub fn has_ci(repository: &Repository, commit: &str) -> Result<bool> {
    Ok(!ci::Ci::read(&Files::at(repository, commit)?.root()).files.is_empty())
}
