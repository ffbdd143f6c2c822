//! Workflows: the embedded ones, under the files of the same names in the home and in the project.

use std::collections::BTreeSet;
use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use toml::Table;

use super::contract::Paths;
use super::{Does, Stage};
use crate::agent::{ProjectFiles, Shelf};
use crate::config::{self, Home};
use crate::error::{Error, Result};

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/workflows");

/// Every other workflow starts from its keys.
const FIRST: &str = "quick.toml";

const MAX_ATTEMPTS: u32 = 20;
const MAX_STAGES: usize = 40;
const MAX_LENSES: usize = 8;
const MAX_EXTENDS: usize = 8;
/// The option that has lenses judge too.
const PANELS: &str = "panels";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default, rename = "name")]
    _name: String,
    #[serde(default)]
    about: String,
    role: String,
    attempts: u32,
    prompt: String,
    #[serde(default)]
    with: BTreeSet<String>,
    app: Option<String>,
    #[serde(default)]
    once: Vec<Stage>,
    #[serde(default)]
    sprint: Vec<Stage>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Workflow {
    pub name: String,
    pub about: String,
    /// How often one stage may try in one sprint.
    pub attempts: u32,
    /// Those that take place, in order.
    pub stages: Vec<Stage>,
    /// From this stage on, they are repeated for each sprint.
    pub first_of_sprint: usize,
    /// The options that it has, on or off.
    pub options: BTreeSet<String>,
    pub app: Option<String>,
    /// The briefs that do not come with Lodge.
    pub own_briefs: Vec<String>,
}

impl Workflow {
    pub fn load(home: &Home, project: &ProjectFiles, name: &str, with: &BTreeSet<String>) -> Result<Self> {
        let shelf = shelf(home, project);
        let (table, place) = table(shelf, name, MAX_EXTENDS)?;
        config::from_table(table).and_then(|file| Self::read(shelf, name, file, with)).map_err(|error| error.at(place))
    }

    pub fn names(home: &Home, project: &ProjectFiles) -> BTreeSet<String> {
        shelf(home, project).names(".toml")
    }

    pub fn stage_names(&self) -> Vec<&str> {
        self.stages.iter().map(|stage| stage.name.as_str()).collect()
    }

    /// "plan, then for each sprint: generate, evaluate (a panel of 4)".
    pub fn describe(&self) -> String {
        let name = |stage: &Stage| match stage.lenses.len() {
            0 => stage.name.clone(),
            lenses => format!("{} (a panel of {})", stage.name, lenses + 1),
        };
        let names = |stages: &[Stage]| stages.iter().map(name).collect::<Vec<_>>().join(", ");
        match self.stages.split_at(self.first_of_sprint) {
            (once, sprint) if self.plans() && !sprint.is_empty() => {
                format!("{}, then for each sprint: {}", names(once), names(sprint))
            }
            _ => names(&self.stages),
        }
    }

    /// Whether a run of it can end in a commit.
    pub fn changes_files(&self) -> bool {
        self.stages.iter().any(|stage| stage.does == Does::Build)
    }

    pub fn plans(&self) -> bool {
        self.planner().is_some()
    }

    pub(super) fn planner(&self) -> Option<usize> {
        self.stages.iter().position(|stage| stage.does == Does::Plan)
    }

    /// Refuses an option that would do nothing, since the owner may be counting on it.
    pub(super) fn require_options(&self, wanted: &BTreeSet<String>) -> Result<()> {
        let known: Vec<&str> = self.options.iter().map(String::as_str).collect();
        wanted.difference(&self.options).next().map_or(Ok(()), |option| Err(self.lacks("option", option, &known)))
    }

    pub(super) fn lacks(&self, what: &str, name: &str, known: &[&str]) -> Error {
        let hint =
            if known.is_empty() { "Try --workflow default.".into() } else { format!("It has: {}.", known.join(", ")) };
        Error::invalid(format!("The workflow {} has no {what} {name}.", self.name)).hint(hint)
    }

    pub fn has_sprints(&self) -> bool {
        self.first_of_sprint < self.stages.len()
    }

    /// The stage that does the main work, which more work goes to.
    pub fn builder(&self) -> Option<usize> {
        let last = |is_it: fn(&Stage) -> bool| self.stages.iter().rposition(is_it);
        last(Stage::is_builder).or_else(|| last(|stage| stage.does == Does::Build))
    }

    /// Where work goes that was turned down at a stage, or after the last.
    pub fn back_from(&self, at: usize) -> Option<usize> {
        let so_far = self.stages.get(..=at).unwrap_or(&self.stages);
        match self.stages.get(at).and_then(|stage| stage.back_to.as_ref()) {
            Some(name) => so_far.iter().position(|stage| stage.name == *name),
            None => so_far.iter().rposition(Stage::is_builder),
        }
    }

    fn read(shelf: Shelf<'_>, name: &str, mut file: File, with: &BTreeSet<String>) -> Result<Self> {
        if !(1..=MAX_ATTEMPTS).contains(&file.attempts) {
            return Err(Error::invalid(format!("attempts must be from 1 to {MAX_ATTEMPTS}.")));
        }
        if file.once.is_empty() && file.sprint.is_empty() {
            file.sprint.push(Stage { does: Does::Build, ..Stage::default() });
        }
        let all = || file.once.iter().chain(&file.sprint);
        let is_stage =
            |name: &String| *name == file.role || all().any(|own| [&own.name, &own.role, &own.gate].contains(&name));
        if let Some(name) = all().flat_map(|stage| stage.sees.iter().flatten()).find(|name| !is_stage(name)) {
            return Err(Error::invalid(format!("A stage sees {name}, and there is no stage of that name.")));
        }
        let mut options: BTreeSet<String> = all().flat_map(|stage| stage.only_with.iter().cloned()).collect();
        options.extend(all().any(|stage| !stage.lenses.is_empty()).then(|| PANELS.into()));
        let with: BTreeSet<String> = file.with.union(with).cloned().collect();
        let takes_place = |stage: &&Stage| stage.only_with.is_subset(&with);
        let mut stages: Vec<Stage> = all().filter(takes_place).cloned().collect();
        let mut own_briefs = Vec::new();
        for stage in &mut stages {
            own_briefs.extend(stage.lenses.values().chain([&stage.brief]).cloned());
            if stage.does == Does::Build && stage.role.is_empty() {
                stage.role.clone_from(&file.role);
                let prompt = beside(shelf, "prompt", &file.prompt)?;
                stage.brief = format!("{}\n\n{}", prompt.trim(), stage.brief);
                own_briefs.push(prompt);
            }
            stage.brief = stage.brief.trim().into();
            if stage.name.is_empty() {
                stage.name = if stage.has_role() { stage.role.clone() } else { stage.gate.clone() };
            }
            stage.schema = stage.schema.as_ref().map(|file| beside(shelf, "schema", file)).transpose()?;
            stage.lenses.retain(|_, _| with.contains(PANELS));
        }
        let embedded = || EMBEDDED.files().filter_map(|file| file.contents_utf8());
        own_briefs.retain(|brief| embedded().all(|text| !text.contains(brief.trim())));
        let workflow = Self {
            name: name.into(),
            own_briefs,
            first_of_sprint: file.once.iter().filter(takes_place).count(),
            about: file.about,
            attempts: file.attempts,
            stages,
            options,
            app: file.app,
        };
        workflow.require_options(&file.with)?;
        workflow.validate().map(|()| workflow)
    }

    fn validate(&self) -> Result<()> {
        if !(1..=MAX_STAGES).contains(&self.stages.len()) {
            return Err(Error::invalid(format!("From 1 to {MAX_STAGES} of its stages have to take place.")));
        }
        for (at, stage) in self.stages.iter().enumerate() {
            let is_in_sprint = at >= self.first_of_sprint;
            let leaves_sprint = |to: usize| is_in_sprint && to < self.first_of_sprint;
            let fault = match stage.does {
                _ if stage.has_role() && stage.role.is_empty() => "has no role".into(),
                Does::Gate if stage.gate.is_empty() => "names no gate".into(),
                _ if stage.name.is_empty() => "has no name".into(),
                _ if self.stages[..at].iter().any(|other| other.name == stage.name) => {
                    "has the name of an earlier one".into()
                }
                Does::Plan if is_in_sprint => "plans, so it belongs under [[once]]".into(),
                _ if stage.back_to.is_some() && self.back_from(at).is_none_or(leaves_sprint) => {
                    "has a back_to that names no earlier stage of its list".into()
                }
                _ if stage.lenses.len() > MAX_LENSES => format!("has more than {MAX_LENSES} lenses"),
                _ if let Err(fault) = Paths::new(&stage.paths) => format!("has a faulty path: {fault}"),
                _ => continue,
            };
            return Err(
                Error::invalid(format!("Stage {} {fault}.", at + 1)).hint("docs/workflows.md lists a stage's keys.")
            );
        }
        Ok(())
    }
}

fn shelf<'a>(home: &'a Home, project: &'a ProjectFiles) -> Shelf<'a> {
    Shelf { home, project, folder: "workflows", embedded: &EMBEDDED }
}

/// A workflow's keys over those that it extends, and the place of the file that has the last word.
fn table(shelf: Shelf<'_>, name: &str, depth: usize) -> Result<(Table, String)> {
    let names = shelf.names(".toml");
    if !names.contains(name) {
        let known = Vec::from_iter(names).join(", ");
        return Err(Error::invalid(format!("There is no workflow {name}.")).hint(format!("Choose from: {known}.")));
    }
    let (mut own, mut place) = (Table::new(), String::new());
    for version in shelf.versions(&format!("{name}.toml"))? {
        place = version.place;
        config::overlay(&mut own, config::parse_table(&version.text).map_err(|error| error.at(&place))?);
    }
    let inherited = match own.remove("extends") {
        None => first(),
        Some(toml::Value::String(parent)) if depth > 0 => table(shelf, &parent, depth - 1).map(|(keys, _)| keys),
        Some(_) => Err(Error::invalid("extends has to name a workflow that does not lead back to this one.")),
    };
    let mut keys = inherited.map_err(|error| if depth == MAX_EXTENDS { error.at(&place) } else { error })?;
    config::overlay(&mut keys, own);
    Ok((keys, place))
}

/// The text of a file that a workflow names. `what` says what it is for.
fn beside(shelf: Shelf<'_>, what: &str, file: &str) -> Result<String> {
    // A project's workflow could otherwise have any file of the owner's read into a prompt.
    let is_plain = Path::new(file).file_name().is_some_and(|name| name == file);
    let strongest = if is_plain { shelf.versions(file)?.pop() } else { None };
    let missing = || Error::invalid(format!("Its {what}, {file}, is missing.")).hint("Put that file beside it.");
    strongest.map(|version| version.text).ok_or_else(missing)
}

fn first() -> Result<Table> {
    let mut table =
        config::parse_table(EMBEDDED.get_file(FIRST).and_then(|file| file.contents_utf8()).unwrap_or_default())?;
    table.remove("about");
    Ok(table)
}
