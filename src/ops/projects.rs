//! Registering the repositories that runs work on.

use std::path::{Path, PathBuf};

use super::App;
use crate::config::expand_tilde;
use crate::error::{Error, OnPath, Result};
use crate::llm::Model;
use crate::model::Actor;
use crate::pipeline::projects::discovery::{self, Discovery};
use crate::pipeline::projects::{Given, principles, setup};
use crate::pipeline::{Project, projects, runs, sealed_folders};
use crate::process::git::Repository;
use crate::process::sandbox;
use crate::store::Tx;
use crate::transfer::read::bober_code::Code;
use crate::transfer::{Registered, Report};

/// A project as the user describes it. What they leave open is discovered.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub path: PathBuf,
    /// Else the folder's.
    pub name: Option<String>,
    /// Else the one that is checked out.
    pub branch: Option<String>,
    pub checks: Vec<String>,
    pub setup: Option<Vec<String>>,
    pub app: Option<String>,
    pub readable: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub network: bool,
    /// Nothing that the owner gave when it was last added stays.
    pub fresh: bool,
}

#[derive(Clone, Debug)]
pub struct Described {
    pub project: Project,
    /// The files that could not be understood.
    pub faults: Vec<String>,
}

/// Registers a project, or describes anew the one that has this name and folder. Its principles and its branch
/// stay, and so do the commands that the owner gave.
pub fn add(app: &App, actor: &Actor, draft: Draft) -> Result<Described> {
    actor.require_owner("add a project")?;
    let may_have_moved = draft.name.is_some();
    let Described { project, faults } = describe(app, draft)?;
    if !may_have_moved {
        require_free(app, &project.name, &project.path)?;
    }
    Ok(Described { project: register(app, project)?, faults })
}

/// What [`add`] would register.
pub fn describe(app: &App, draft: Draft) -> Result<Described> {
    let Draft { path, name, branch, checks, setup, app: start, readable, pass_env, network, fresh } = draft;
    let path = real(&path)?;
    let name = name.unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into_owned());
    if name.is_empty() || name.trim() != name || name.len() > 60 || name.contains(char::is_control) {
        return Err(Error::invalid("A project's name is one short line.").hint("Give one with --name."));
    }
    if checks.iter().any(|check| check.trim().is_empty()) {
        return Err(Error::invalid("A check is empty, so it would pass anything.").hint("Give --check a command."));
    }
    let repository = Repository::open(&path)?;
    let earlier = projects::find(&app.store, &name)?.filter(|own| is_same(own, &path) && !fresh).unwrap_or_default();
    let has_branch = !earlier.branch.is_empty() && repository.tip(&earlier.branch)?.is_some();
    let (branch, tip) = base_branch(&repository, branch.or(has_branch.then_some(earlier.branch)))?;
    let checks = if checks.is_empty() && earlier.given.checks { earlier.checks } else { checks };
    let setup = setup.or(earlier.given.setup.then_some(earlier.setup));
    let start = start.or(earlier.app.filter(|_| earlier.given.app));
    let given = Given { checks: !checks.is_empty(), setup: setup.is_some(), app: start.is_some() };
    let Discovery { checks: found, setup: found_setup, app: found_app, profile, faults } =
        discovery::discover(&repository, &tip)?;
    let project = Project {
        name,
        path,
        branch,
        checks: if checks.is_empty() { found } else { checks },
        readable: readable.iter().map(|path| real(path)).collect::<Result<_>>()?,
        pass_env,
        network,
        setup: setup.map_or(found_setup, discovery::with_environment),
        app: start.or(found_app),
        principles: String::new(),
        profile,
        given,
    };
    let sealed = sealed_folders(&app.home, &app.config, &project);
    if let Some(path) = project.readable.iter().find(|path| sandbox::is_sealed(path, &sealed)) {
        return Err(Error::refused(format!("No run may see {}.", path.display()))
            .hint("Name a folder outside Lodge's home and the checkout, and no more than a part of your own home."));
    }
    Ok(Described { project, faults })
}

pub(super) fn register(app: &App, mut project: Project) -> Result<Project> {
    app.store.write(|tx| {
        let earlier = projects::find(&tx, &project.name)?.unwrap_or_default();
        if !is_same(&earlier, &project.path) {
            require_free(app, &project.name, &project.path)?;
        }
        project.principles = earlier.principles;
        projects::put(tx, &project)?;
        redirect_runs(app, tx, &project).map(|()| project)
    })
}

/// Whether a project is the one in this folder, or may have been moved there.
fn is_same(project: &Project, path: &Path) -> bool {
    project.path == path || !project.path.exists()
}

/// Has the runs of a project follow it, where their own folder or branch is gone.
fn redirect_runs(app: &App, tx: Tx<'_>, project: &Project) -> Result<()> {
    let repository = Repository::open(&project.path)?;
    for id in projects::runs(&tx, &project.name, u32::MAX)? {
        let mut run = runs::get(&tx, id)?;
        let own = &mut run.plan.project;
        let has_moved = own.path != project.path;
        if run.status.is_active() || !is_same(own, &project.path) || !has_moved && own.branch == project.branch {
            continue;
        }
        // Another repository may have taken the name.
        if !has_moved || repository.tree_of(&run.state.base).is_ok() {
            own.path.clone_from(&project.path);
            if repository.tip(&own.branch)?.is_none() {
                own.branch.clone_from(&project.branch);
            }
            run.save(tx, app.now())?;
        }
    }
    Ok(())
}

pub(super) fn require_free(app: &App, name: &str, path: &Path) -> Result<()> {
    match projects::find(&app.store, name)? {
        Some(other) if other.path != path => {
            Err(Error::refused(format!("The name {} is taken by {}.", other.name, other.path.display())).hint(
                match other.path.exists() {
                    true => "Choose another with --name, or remove that project first.".into(),
                    false => format!("If it has moved here, say so with `--name {}`. Else choose another.", other.name),
                },
            ))
        }
        _ => Ok(()),
    }
}

/// Registers the repository of an agent-bober project with the commands in its settings, unless it is registered.
pub(super) fn import(app: &App, code: &Code, report: &mut Report) -> Result<()> {
    let is_checkout = Repository::open(&code.root).is_ok_and(|repository| repository.prefix().as_os_str().is_empty());
    if code.checks.is_empty() && !is_checkout || list(app)?.iter().any(|project| project.path == code.root) {
        return Ok(());
    }
    let draft = Draft {
        path: code.root.clone(),
        name: code.name.clone(),
        checks: code.checks.clone(),
        setup: code.install.clone().map(|command| vec![command]),
        app: code.dev.clone(),
        ..Draft::default()
    };
    let described = describe(app, draft).map(|described| described.project);
    match described.and_then(|project| require_free(app, &project.name, &project.path).map(|()| project)) {
        Ok(project) => {
            report.project = Some(Registered { name: project.name.clone(), checks: project.checks.clone() });
            if !report.dry_run {
                register(app, project)?;
            }
        }
        Err(fault) => {
            report.leave("checks", code.checks.len());
            report.warn(format!("No project was registered. {fault}"));
        }
    }
    Ok(())
}

fn real(path: &Path) -> Result<PathBuf> {
    expand_tilde(path).canonicalize().on_path("find", path)
}

/// The branch with its latest commit.
fn base_branch(repository: &Repository, named: Option<String>) -> Result<(String, String)> {
    repository.require_recent_git()?;
    let branch = named.or(repository.current_branch()?).ok_or_else(|| {
        Error::invalid("No branch is checked out there.").hint("Name the one that runs start from with --branch.")
    })?;
    match repository.tip(&branch)? {
        Some(tip) => Ok((branch, tip)),
        None => Err(Error::invalid(format!("There is no commit on a branch {branch} there."))
            .hint("Make a first commit, or name another branch with --branch.")),
    }
}

pub fn list(app: &App) -> Result<Vec<Project>> {
    projects::all(&app.store)
}

/// The project of this name, else the one around the working directory, else the only one.
pub fn choose_here(app: &App, name: Option<&str>) -> Result<Project> {
    projects::choose(&app.store, name.or(here(app)?.as_deref()))
}

/// The name of the project around the working directory.
pub fn here(app: &App) -> Result<Option<String>> {
    let here = std::env::current_dir().unwrap_or_default();
    let around = list(app)?.into_iter().filter(|project| here.starts_with(&project.path));
    Ok(around.max_by_key(|project| project.path.as_os_str().len()).map(|project| project.name))
}

/// Drafts principles, with the model that did so if one is set up and wanted.
pub fn draft_principles(app: &App, project: &Project, wishes: &str, by_model: bool) -> Result<(String, Option<Model>)> {
    let llm = app.llm()?;
    match if by_model { llm.roster.for_role("planner", Some("strong"))? } else { None } {
        Some(model) => Ok((principles::by_model(&app.home, &llm, &model, project, wishes)?, Some(model))),
        None => Ok((principles::plain(project, wishes), None)),
    }
}

pub fn set_principles(app: &App, actor: &Actor, name: &str, text: &str) -> Result<Project> {
    actor.require_owner("set a project's principles")?;
    if text.len() > principles::MAX_BYTES {
        return Err(
            Error::invalid("The principles are longer than 16 KiB.").hint("Keep those that a review can check.")
        );
    }
    app.store.write(|tx| {
        let principles = text.trim().lines().collect::<Vec<_>>().join("\n");
        let project = Project { principles, ..projects::choose(&tx, Some(name))? };
        projects::put(tx, &project).map(|()| project)
    })
}

/// Forgets a project. Its repository is not touched.
pub fn remove(app: &App, actor: &Actor, name: &str) -> Result<Project> {
    actor.require_owner("remove a project")?;
    let project = app.store.write(|tx| {
        let project = projects::choose(&tx, Some(name))?;
        if let Some(run) = runs::unfinished(&tx)?.iter().find(|run| run.plan.project.name.eq_ignore_ascii_case(name)) {
            return Err(Error::refused(format!("Run {} of {} is {}.", run.id, project.name, run.status))
                .hint(format!("Have it merged first, or give it up with `lodge runs discard {}`.", run.id)));
        }
        projects::remove(tx, &project.name)?;
        Ok(project)
    })?;
    setup::forget(&app.home, &project)?;
    Ok(project)
}
