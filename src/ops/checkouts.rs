//! The folder that an audit or the code graph looks at, and the findings that are about it.

use std::path::{Path, PathBuf};

use super::App;
use crate::codebase::Codebase;
use crate::error::{Error, Result};
use crate::model::{Card, Finding, Gravity, Kind, Notice, Tap, text, words};
use crate::ops::producing::Reconciled;
use crate::pipeline::{Project, projects};
use crate::process::git::Repository;

/// What the top folder of a project has.
const MARKS: [&str; 5] = [".git", "Cargo.toml", "package.json", "pyproject.toml", "go.mod"];
pub(super) const PROJECT_TAG: &str = "project:";

#[derive(Clone, Debug)]
pub struct Checkout {
    pub root: PathBuf,
    /// The project's, else the folder's.
    pub name: String,
    pub is_project: bool,
}

impl Checkout {
    /// A folder or a project's name. Without one, the project around the working directory.
    pub fn at(app: &App, path: Option<&Path>) -> Result<Self> {
        let projects = projects::all(&app.store)?;
        let root = match path {
            Some(path) if path.exists() => Codebase::locate(path)?,
            Some(path) => match projects::find(&app.store, &path.to_string_lossy())? {
                Some(project) => return Self::of(&project),
                None => Codebase::locate(path)
                    .map_err(|error| error.hint("Name a folder, or a project: `lodge project list` shows them."))?,
            },
            None => {
                let here = Codebase::locate(Path::new("."))?;
                let is_top = |folder: &&Path| {
                    projects.iter().any(|project| project.path == *folder)
                        || MARKS.iter().any(|mark| folder.join(mark).exists())
                };
                let below_home = here.ancestors().take_while(|folder| std::env::home_dir().as_deref() != Some(folder));
                below_home.filter(|folder| folder.parent().is_some()).find(is_top).unwrap_or(&here).to_owned()
            }
        };
        projects.iter().find(|project| project.path == root).map_or_else(|| Ok(Self::plain(root)), Self::of)
    }

    /// The project of this name, or the only one. Chat and MCP reach no other folder.
    pub fn registered(app: &App, name: Option<&str>) -> Result<Self> {
        Self::of(&projects::choose(&app.store, name.map(str::trim).filter(|name| !name.is_empty()))?)
    }

    /// The folder that a role works in.
    pub(super) fn for_role(app: &App, folder: &Path) -> Result<Self> {
        let root = Codebase::locate(folder)?;
        // An agent can put a link in the place of any folder of its worktree.
        if folder.strip_prefix(app.home.worktrees()).is_ok_and(|rest| !root.ends_with(rest)) {
            return Err(Error::refused("The project's folder leads out of the worktree."));
        }
        Ok(Self::plain(root))
    }

    fn plain(root: PathBuf) -> Self {
        Self { name: root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into(), root, is_project: false }
    }

    pub(super) fn of(project: &Project) -> Result<Self> {
        Ok(Self { root: Codebase::locate(&project.path)?, name: project.name.clone(), is_project: true })
    }

    /// The folder of the run whose worktree it is in, if any.
    pub(super) fn run_folder(&self, app: &App) -> Option<PathBuf> {
        let worktrees = app.home.worktrees().canonicalize().ok()?;
        self.root.ancestors().find(|folder| folder.parent() == Some(&worktrees)).map(Into::into)
    }

    pub(super) fn files_to_audit(&self, app: &App) -> Result<Codebase> {
        Some(self.files(app)?).filter(|codebase| !codebase.files.is_empty()).ok_or_else(|| {
            Error::invalid(format!("{} has no files to audit.", self.root.display()))
                .hint("Name the top folder of a repository.")
        })
    }

    pub(super) fn files(&self, app: &App) -> Result<Codebase> {
        // Git is never pointed at what an agent has written.
        let in_git = self.run_folder(app).is_none() && self.root.ancestors().any(|folder| folder.join(".git").exists());
        // Where git is missing or distrusts the folder's owner, the ignore files still tell most of it.
        let repository = in_git.then(|| Repository::open(&self.root).ok()).flatten();
        Codebase::list(&self.root, repository.map_or(Ok(Vec::new()), |repository| repository.tracked_files())?)
    }

    pub(super) fn id(&self) -> String {
        text::short_hash(&[&self.root.to_string_lossy()])
    }

    /// What the keys of one producer's findings about it begin with.
    pub(super) fn scope(&self, producer: &str) -> String {
        format!("{producer}:{}:", self.id())
    }

    pub(super) fn finding(&self, app: &App, producer: &str, key: &str, title: &str, severity: Gravity) -> Finding {
        let project = self.is_project.then(|| format!("{PROJECT_TAG}{}", self.name));
        Finding {
            key: Some(self.scope(producer) + key),
            domain: "code".into(),
            kind: if severity >= Gravity::High { Kind::Risk } else { Kind::Action },
            severity: severity.level(),
            urgency: severity.level() - 1,
            tags: std::iter::once(producer.to_owned()).chain(project).collect(),
            ..Finding::task(format!("{}: {title}", self.name), app.now())
        }
    }
}

/// The one registered project that a finding's tags or domain name, which is where `do` works unless it is told otherwise.
pub fn project_of(app: &App, finding: &Finding) -> Result<Option<String>> {
    if let Some(name) = finding.tags.iter().find_map(|tag| tag.strip_prefix(PROJECT_TAG)) {
        return Ok(projects::find(&app.store, name)?.map(|project| project.name));
    }
    let mut named = projects::all(&app.store)?;
    named.retain(|project| finding.has_tag(&project.name) || finding.domain.eq_ignore_ascii_case(&project.name));
    Ok(named.pop().filter(|_| named.is_empty()).map(|project| project.name))
}

/// Runs a producer's job on one project or on all, and gives its note and, if there is news, its message.
pub(super) fn for_job(
    app: &App,
    project: Option<&str>,
    producer: &str,
    work: impl Fn(&Checkout) -> Result<Reconciled>,
) -> Result<(String, Option<Notice>)> {
    let chosen = match project {
        Some(_) => vec![projects::choose(&app.store, project)?],
        None => projects::all(&app.store)?,
    };
    let (mut notes, mut card, mut failure) = (Vec::new(), Card::default(), None::<Error>);
    for project in &chosen {
        // One project that has gone missing holds up no other.
        match Checkout::of(project).and_then(|checkout| work(&checkout)) {
            Ok(filed) => {
                notes.push(format!("{}: {}", project.name, filed.summary()));
                if filed.added > 0 {
                    card.line().bold(&project.name).text(format!(": {}", words::count(filed.added, "new finding")));
                    card.faint(format!(" #{producer}"));
                }
            }
            Err(error) => _ = failure.get_or_insert(error.at(&project.name)),
        }
    }
    let note = if notes.is_empty() { "no project is registered".into() } else { notes.join("; ") };
    let has_news = !card.spans.is_empty();
    card.row([("Show", Tap::Command(format!("/priority #{producer}")))]);
    failure.map_or(Ok((note, has_news.then(|| card.into()))), Err)
}
