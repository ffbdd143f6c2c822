//! Registering the repositories that runs work on.

use std::path::{Path, PathBuf};

use super::App;
use crate::config::expand_tilde;
use crate::error::{Error, OnPath, Result};
use crate::model::Actor;
use crate::pipeline::{Project, projects, runs, sealed_folders};
use crate::process::git::Repository;
use crate::process::sandbox;

/// A project as the user describes it.
#[derive(Clone, Debug)]
pub struct Draft {
    pub path: PathBuf,
    /// Else the folder's.
    pub name: Option<String>,
    /// Else the one that is checked out.
    pub branch: Option<String>,
    pub checks: Vec<String>,
    pub readable: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub network: bool,
}

/// Registers a project, or describes anew the one that has this name and folder.
pub fn add(app: &App, actor: &Actor, draft: Draft) -> Result<Project> {
    actor.require_owner("add a project")?;
    let Draft { path, name, branch, checks, readable, pass_env, network } = draft;
    let path = real(&path)?;
    let name = name.unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
    if name.is_empty() || name.trim() != name || name.len() > 60 || name.contains(char::is_control) {
        return Err(Error::invalid("A project's name is one short line.").hint("Give one with --name."));
    }
    if checks.iter().any(|check| check.trim().is_empty()) {
        return Err(Error::invalid("A check is empty, so it would pass anything.").hint("Give --check a command."));
    }
    let branch = base_branch(&path, branch)?;
    let readable = readable.iter().map(|path| real(path)).collect::<Result<_>>()?;
    let project = Project { name, path, branch, checks, readable, pass_env, network };
    let sealed = sealed_folders(&app.home, &app.config, &project);
    if let Some(path) = project.readable.iter().find(|path| sandbox::is_sealed(path, &sealed)) {
        return Err(Error::refused(format!("No run may see {}.", path.display()))
            .hint("Name a folder outside Lodge's home and the checkout, and no more than a part of your own home."));
    }
    app.store.write(|tx| match projects::find(&tx, &project.name)? {
        Some(other) if other.path != project.path => {
            Err(Error::refused(format!("The name {} is taken by {}.", other.name, other.path.display()))
                .hint("Choose another with --name, or remove that project first."))
        }
        _ => projects::put(tx, &project),
    })?;
    Ok(project)
}

fn real(path: &Path) -> Result<PathBuf> {
    expand_tilde(path).canonicalize().on_path("find", path)
}

fn base_branch(path: &Path, named: Option<String>) -> Result<String> {
    let repository = Repository::open(path)?;
    repository.require_recent_git()?;
    let branch = named.or(repository.current_branch()?).ok_or_else(|| {
        Error::invalid("No branch is checked out there.").hint("Name the one that runs start from with --branch.")
    })?;
    match repository.tip(&branch)? {
        Some(_) => Ok(branch),
        None => Err(Error::invalid(format!("There is no commit on a branch {branch} there."))
            .hint("Make a first commit, or name another branch with --branch.")),
    }
}

pub fn list(app: &App) -> Result<Vec<Project>> {
    projects::all(&app.store)
}

/// Forgets a project. Its repository is not touched.
pub fn remove(app: &App, actor: &Actor, name: &str) -> Result<Project> {
    actor.require_owner("remove a project")?;
    app.store.write(|tx| {
        let project = projects::choose(&tx, Some(name))?;
        if let Some(run) = runs::unfinished(&tx)?.iter().find(|run| run.plan.project.name.eq_ignore_ascii_case(name)) {
            return Err(Error::refused(format!("Run {} of {} is {}.", run.id, project.name, run.status))
                .hint(format!("Have it merged first, or give it up with `lodge runs discard {}`.", run.id)));
        }
        projects::remove(tx, &project.name)?;
        Ok(project)
    })
}
