//! Installing a project's dependencies once, with the network, so that all that follows works without it.
//!
//! A set-up sees only a commit of the base branch. So nothing that a model wrote gets the network through it, and no
//! word of a private task does.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Project;
use crate::agent::{Agents, Event, Network, Observer, Program};
use crate::config::{Config, Home};
use crate::error::{Error, OnPath, Result};
use crate::files::Lock;
use crate::model::{Axis, Sensitivity, text};
use crate::process::End;
use crate::process::git::{Repository, Worktree, remove_folder};
use crate::process::sandbox::dependencies;

/// The files that say what to install, besides those that a set-up's commands name.
const MANIFESTS: &str = "Cargo.toml Cargo.lock rust-toolchain.toml package.json package-lock.json npm-shrinkwrap.json \
    pnpm-lock.yaml pnpm-workspace.yaml yarn.lock bun.lock bun.lockb .npmrc .yarnrc.yml pyproject.toml setup.py setup.cfg \
    uv.lock poetry.lock Pipfile Pipfile.lock go.mod go.sum Gemfile Gemfile.lock foundry.toml hardhat.config.js \
    hardhat.config.ts Anchor.toml pom.xml build.gradle build.gradle.kts composer.json composer.lock";
/// The variables that name the certificates which this machine trusts.
const CERTIFICATES: [&str; 6] =
    ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "GIT_SSL_CAINFO"];
/// An installation that a newer one has replaced goes once no run has asked for it this long.
const KEPT: Duration = Duration::from_secs(24 * 3600);
const GLANCE: Duration = Duration::from_millis(100);

pub struct Setup<'a> {
    pub home: &'a Home,
    pub config: &'a Config,
    pub agents: &'a Agents,
    pub project: &'a Project,
    pub repository: &'a Repository,
}

impl Setup<'_> {
    /// Gives a worktree the dependencies of the commit `base`, installing them first if need be and allowed.
    pub fn provide(&self, worktree: &Worktree<'_>, base: &str, observer: &mut dyn Observer) -> Result<()> {
        if self.project.setup.is_empty() {
            return Ok(());
        }
        let mut shelf = self.shelf_for(base)?;
        if !shelf.is_dir() && self.config.is_open(Axis::RunNetwork) {
            self.install(&shelf, base, observer)?;
        } else if !shelf.is_dir() {
            let earlier = shelves(self.home, self.project).into_iter().max().map(|(_, shelf)| shelf);
            let outcome =
                if earlier.is_some() { "the last one's dependencies are used" } else { "nothing is installed" };
            observer.event(&Event::Note(format!(
                "The set-up needs the network, so {outcome}. `lodge egress allow run-network` lets it run."
            )));
            let Some(earlier) = earlier else { return Ok(()) };
            shelf = earlier;
        }
        File::open(&shelf).and_then(|folder| folder.set_modified(SystemTime::now())).on_path("use", &shelf)?;
        worktree.borrow_installed(&shelf)
    }

    /// Whether the dependencies of this commit are installed.
    pub fn is_done(&self, base: &str) -> Result<bool> {
        Ok(self.shelf_for(base)?.is_dir())
    }

    fn shelf_for(&self, base: &str) -> Result<PathBuf> {
        let (commands, entries) = (self.project.setup.join("\n"), self.repository.entries(base)?);
        let decides = |path: &str| {
            let name = path.rsplit('/').next().unwrap_or(path);
            is_manifest(path) || commands.split([' ', '/', '\n', '\'', '"', ';']).any(|word| word == name)
        };
        let deciding = entries.iter().filter(|entry| entry.is_submodule || decides(&entry.path));
        let parts = deciding.flat_map(|entry| [entry.path.as_str(), &entry.id]).chain([commands.as_str()]);
        Ok(folder(self.home, self.project).join(text::short_hash(&parts.collect::<Vec<_>>())))
    }

    fn install(&self, shelf: &Path, base: &str, observer: &mut dyn Observer) -> Result<()> {
        let (project, staging) = (self.project, shelf.with_file_name("staging"));
        let _only_installer = loop {
            match Lock::try_take(&self.home.lock(&format!("set-up-{}", name_of(project))))? {
                Some(lock) => break lock,
                None if observer.stopped() => return Err(stopped()),
                None => std::thread::sleep(GLANCE),
            }
        };
        if shelf.is_dir() {
            return Ok(());
        }
        remove_folder(&staging)?;
        let tree = self.repository.tree_of(base)?;
        let worktree = Worktree::prepare(self.repository, &staging, &project.branch, base, &tree)?;
        worktree.keep_next_home()?;
        observer.event(&Event::Note(format!("Set-up: {}", project.setup.join("; "))));
        let outcome = self.run_commands(&worktree, observer).and_then(|()| {
            worktree.shelve_installed(&staging.join("shelf"))?;
            // Only a whole installation gets its name.
            fs::rename(staging.join("shelf"), shelf).on_path("create", shelf)
        });
        remove_folder(&staging)?;
        outcome?;
        let is_unused = |(used, _): &(SystemTime, PathBuf)| used.elapsed().is_ok_and(|age| age > KEPT);
        shelves(self.home, project).into_iter().filter(is_unused).try_for_each(|(_, old)| remove_folder(&old))
    }

    fn run_commands(&self, worktree: &Worktree<'_>, observer: &mut dyn Observer) -> Result<()> {
        let project = self.project;
        let script = format!("{}; for command; do sh -c \"$command\" || exit; done", dependencies::prelude());
        let argv =
            ["/bin/sh", "-c", &script, "sh"].map(String::from).into_iter().chain(project.setup.clone()).collect();
        let certificates: Vec<(String, String)> =
            CERTIFICATES.iter().filter_map(|name| Some(((*name).into(), std::env::var(name).ok()?))).collect();
        let (seconds, purpose) = (self.config.pipeline.check_seconds.get(), "set-up");
        let program = Program {
            network: Network::Through(Axis::RunNetwork),
            sensitivity: Sensitivity::Ordinary,
            readable: certificates.iter().map(|(_, path)| path.into()).collect(),
            inherits: &project.pass_env,
            variables: certificates.into_iter().chain([("CI".into(), "true".into())]).collect(),
            ..Program::new(argv, seconds, purpose)
        };

        let ran = self.agents.run_program(&project.workspace(worktree), &program, observer)?;
        match ran.how(seconds) {
            _ if ran.end == End::Stopped => Err(stopped()),
            None => Ok(()),
            Some(how) => Err(Error::refused(format!("The set-up {how}.")).hint(format!(
                "`lodge project setup {}` shows why, and `project add` takes another with --setup, or --no-setup.",
                project.name
            ))),
        }
    }
}

/// Whether a file says what to install.
pub fn is_manifest(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    MANIFESTS.split_whitespace().any(|manifest| manifest == name)
        || path.contains("requirements") && [".txt", ".in", ".pip", ".lock"].iter().any(|ending| name.ends_with(ending))
        || name.ends_with(".gemspec")
}

/// Whether a project has dependencies, and no set-up has ever installed them.
pub fn is_missing(home: &Home, project: &Project) -> bool {
    !project.setup.is_empty() && shelves(home, project).is_empty()
}

/// The finished installations, each with its last use.
fn shelves(home: &Home, project: &Project) -> Vec<(SystemTime, PathBuf)> {
    let entries = fs::read_dir(folder(home, project)).into_iter().flatten().flatten();
    let finished = entries.filter(|entry| entry.path().join("home").is_dir());
    finished.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect()
}

/// Removes all that was installed for a project.
pub fn forget(home: &Home, project: &Project) -> Result<()> {
    let _no_installer = Lock::wait_for(&home.lock(&format!("set-up-{}", name_of(project))))?;
    remove_folder(&folder(home, project))
}

fn folder(home: &Home, project: &Project) -> PathBuf {
    home.cache().join("dependencies").join(name_of(project))
}

fn name_of(project: &Project) -> String {
    text::short_hash(&[&project.path.to_string_lossy()])
}

fn stopped() -> Error {
    Error::refused("The set-up was stopped.")
}
