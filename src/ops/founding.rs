//! Starting a project from an idea.

use std::path::{Path, PathBuf};

use super::App;
use super::projects::{self, Draft};
use crate::config::expand_tilde;
use crate::error::{Error, Result};
use crate::model::{Actor, Finding};
use crate::pipeline::Project;
use crate::pipeline::projects::presets::{self, Preset};
use crate::process::git::Repository;

#[derive(Clone, Debug)]
pub struct Idea {
    pub text: String,
    pub preset: String,
    /// Else the folder's, else from the text.
    pub name: Option<String>,
    /// Else a folder of the project's name in the working directory.
    pub path: Option<PathBuf>,
}

/// The name of each preset, with what it starts.
pub fn presets(app: &App) -> Result<Vec<[String; 2]>> {
    presets::names(&app.home)
        .into_iter()
        .map(|name| Ok([name.clone(), Preset::load(&app.home, &name)?.about]))
        .collect()
}

/// Makes a repository from the preset, registers it, and files the idea as its first finding.
pub fn found(app: &App, actor: &Actor, idea: Idea) -> Result<(Project, Finding)> {
    actor.require_owner("start a project")?;
    let text = idea.text.trim();
    if text.is_empty() {
        return Err(Error::invalid("The idea is empty.").hint("Say what the project should do."));
    }
    let preset = Preset::load(&app.home, &idea.preset)?;
    let mut finding = super::orders::finding_for(app, actor, text)?;
    // A private idea's words stay out of the repository.
    let public = Some(text).filter(|_| !app.config.privacy.is_private(&finding));
    let folder_name = idea.path.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().to_lowercase());
    let name = idea
        .name
        .or(folder_name.filter(|name| is_package_name(name)))
        .unwrap_or_else(|| presets::name_from(public.unwrap_or_default()));
    if !is_package_name(&name) {
        return Err(Error::invalid(format!("{name} cannot name a package."))
            .hint("Use lower-case letters, digits and hyphens, and begin with a letter."));
    }
    let path = std::path::absolute(expand_tilde(&idea.path.unwrap_or_else(|| name.clone().into())))?;
    let is_registered = projects::list(app)?.iter().any(|project| project.name == name);
    if !is_vacant(&path) && (is_registered || !preset.is_begun_in(&path, &name, public)) {
        return Err(Error::refused(format!("{} is there already, and was left as it is.", path.display()))
            .hint("Choose another place with --path, or register that one with `lodge project add`."));
    }
    projects::require_free(app, &name, &path)?;

    finding.add_tag(&name);
    preset.write(&path, &name, public)?;
    Repository::found(&path, &format!("Start from the {} preset\n", idea.preset))?;
    let draft = Draft { path, name: Some(name), checks: preset.checks, ..Draft::default() };
    let project = projects::describe(app, draft)?.project;
    app.change(actor, |journal| Ok((projects::register(app, project)?, journal.add(finding, "added")?)))
}

/// Whether nothing is there, or an empty folder.
pub(super) fn is_vacant(path: &Path) -> bool {
    path.symlink_metadata().is_err() || path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

fn is_package_name(name: &str) -> bool {
    name.len() <= 60
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_')
}
