//! Finding playbooks in the vault, and putting one to use.

use std::collections::BTreeMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::incident::playbook::{self, Playbook};
use crate::incident::{Incident, Operation, Purpose};
use crate::model::{Actor, FindingId, text};
use crate::ops::approvals::Approval;
use crate::ops::{App, notes, reading, reindex};
use crate::{files, vault};

const MAX_BYTES: u64 = 1_000_000;
const MIN_FIT: f64 = 0.3;

/// Every playbook by its name in lower case, or what is wrong with it. One in the vault replaces a built-in namesake.
pub fn all(app: &App) -> Result<BTreeMap<String, Result<Playbook>>> {
    let mut all: BTreeMap<_, _> =
        playbook::built_in().map(|(stem, text)| (stem.to_owned(), read(stem, text))).collect();
    let Ok(root) = app.config.vault(&app.home).canonicalize() else { return Ok(all) };
    for folder in files::names_in(&root)?.iter().filter(|name| name.as_os_str().eq_ignore_ascii_case("playbooks")) {
        let listing = reindex::list(app, &root.to_string_lossy(), &[])?.0;
        let is_ignored = |path: &Path| path.strip_prefix(&root).is_ok_and(|own| listing.lacks(&own.to_string_lossy()));
        for entry in walkdir::WalkDir::new(root.join(folder)).sort_by_file_name().into_iter().flatten() {
            let (path, stem) = (entry.path(), entry.path().file_stem().unwrap_or_default().to_string_lossy());
            if path.extension().is_none_or(|ending| !ending.eq_ignore_ascii_case("md"))
                || stem.starts_with('.')
                || stem.eq_ignore_ascii_case("readme")
                || is_ignored(path)
            {
                continue;
            }
            let own = in_file(app, &root, path, &stem).map_err(|error| error.at(path.display()));
            let name = own.as_ref().map_or(&*stem, |playbook| &playbook.name).to_lowercase();
            let twin = all.get(&name).and_then(|other| other.as_ref().ok()?.path.clone());
            let clash =
                |twin| Error::invalid(format!("{twin} and {} have the same name.", path.display())).hint("Rename one.");
            all.insert(name, twin.map_or(own, |twin| Err(clash(twin))));
        }
    }
    Ok(all)
}

fn in_file(app: &App, root: &Path, path: &Path, stem: &str) -> Result<Playbook> {
    let text = files::decode(files::read_bytes(path, MAX_BYTES)?, "It")?;
    vault::frontmatter::check_limits(vault::frontmatter::split(&text::line_feeds(&text)).0)
        .map_err(|cause| Error::invalid(format!("Its front matter cannot be read: {cause}.")))?;
    let within = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
    let private = notes::is_private(app, &text) || reading::is_private(app, root, &within, text.as_bytes());
    Ok(Playbook { path: Some(path.display().to_string()), private, ..read(stem, &text)? })
}

fn read(stem: &str, text: &str) -> Result<Playbook> {
    Playbook::read(stem, &vault::properties::of(text), text)
}

pub fn get(app: &App, name: &str) -> Result<Playbook> {
    let name = name.trim().trim_end_matches(".md").to_lowercase();
    let is_its_file = |playbook: &Playbook| {
        playbook.path.as_ref().is_some_and(|path| path.to_lowercase().ends_with(&format!("/{name}.md")))
    };
    let mut all = all(app)?;
    let found = all.remove(&name).or_else(|| all.into_values().find(|own| own.as_ref().is_ok_and(is_its_file)));
    found.ok_or_else(|| {
        Error::not_found(format!("There is no playbook {name}.")).hint("`lodge playbook list` shows them.")
    })?
}

/// Those that fit a symptom, the best first.
pub fn search(app: &App, symptom: &str) -> Result<Vec<(Playbook, f64)>> {
    let scored = all(app)?.into_values().flatten().map(|playbook| (playbook.fit(symptom), playbook));
    let mut found: Vec<_> = scored.filter(|(fit, _)| *fit >= MIN_FIT).map(|(fit, playbook)| (playbook, fit)).collect();
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(found)
}

/// A request to follow a playbook.
pub struct Order<'a> {
    pub playbook: &'a Playbook,
    /// Such as `SERVICE=nginx`.
    pub values: &'a [String],
    /// Without it, the open incident is meant, or a new one whose commands run in `folder`.
    pub incident: Option<FindingId>,
    pub folder: Option<&'a Path>,
}

impl Order<'_> {
    fn incident(&self, app: &App) -> Result<Option<Incident>> {
        let is_new = self.incident.is_none() && super::open(app)?.is_empty();
        (!is_new).then(|| super::get(app, super::choose(app, self.incident)?)).transpose()
    }

    fn operation(&self, incident: &Incident) -> Result<Operation> {
        let Playbook { name, steps, prerequisites, .. } = self.playbook;
        let operation = Operation::of_steps(
            incident,
            Purpose::Playbook(name.clone()),
            steps,
            &super::environment::pinned(steps, self.playbook.variables(self.values)?),
        )?;
        Ok(Operation {
            cautions: prerequisites.iter().map(|needed| format!("It needs: {needed}")).collect(),
            ..operation
        })
    }

    /// What [`Order::place`] would ask. It stores nothing.
    pub fn rehearse(&self, app: &App) -> Result<Operation> {
        let unsaved = || Incident { folder: super::folder_of(app, self.folder.map(Into::into)), ..Incident::default() };
        self.operation(&self.incident(app)?.unwrap_or_else(unsaved))
    }

    pub fn place(&self, app: &App, actor: &Actor) -> Result<Option<Approval>> {
        super::operating::request(app, actor, || {
            let label = if self.playbook.private { " #private" } else { "" };
            let draft = super::Draft {
                symptom: format!("Playbook {}{label}", self.playbook.name),
                folder: self.folder.map(Into::into),
                ..Default::default()
            };
            let incident = self.incident(app)?.map_or_else(|| super::start(app, actor, draft), Ok)?;
            if self.playbook.private {
                super::make_private(app, actor, incident.id)?;
            }
            self.operation(&incident).map(Some)
        })
    }
}
