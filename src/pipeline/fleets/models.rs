//! What a model does for a fleet: dividing a goal among children, and summing their work up.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::manifest::Blackboard;
use super::{Child, Manifest};
use crate::agent::fenced;
use crate::config::Home;
use crate::error::{Error, Result};
use crate::llm::{self, Llm, Model, Request, RunBudget};
use crate::model::Sensitivity;
use crate::process::git::Repository;

const LISTED_FILES: usize = 150;

#[derive(Deserialize, Serialize, JsonSchema)]
struct Outline {
    /// The separate parts of the work.
    areas: Vec<String>,
    /// What the parts have to agree on.
    agreements: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Division {
    children: Vec<Share>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Share {
    folder: String,
    task: String,
    /// default, cheap, standard, hard or frontier.
    #[serde(default)]
    tier: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Critique {
    /// Empty if the division is sound.
    faults: Vec<String>,
}

/// A model's calls for one fleet, which share one budget.
pub struct Advisor<'a> {
    pub home: &'a Home,
    pub llm: &'a Llm,
    pub model: Model,
    pub sensitivity: Sensitivity,
    pub budget: RunBudget,
}

impl Advisor<'_> {
    /// With `deep`, it outlines first, and a critic reads the division before it stands.
    pub fn expand(
        &self,
        goal: &str,
        root: &Path,
        count: Option<usize>,
        deep: bool,
        step: &dyn Fn(&str),
    ) -> Result<Manifest> {
        let wanted = count.map_or("as few as the goal needs, at most 8".into(), |count| format!("exactly {count}"));
        let mut question = format!("# Goal\n\n{goal}\n\nChildren: {wanted}.\n\n# The root\n\n{}", survey(root));
        if deep {
            step("Outlining");
            let outline: Outline = self.ask("fleet-outline", &question)?;
            question += &format!("\n\n# Outline\n\n{}", serde_json::to_string(&outline)?);
        }
        step("Dividing the work");
        let mut division: Division = self.ask("fleet-expand", &question)?;
        let draft = format!("\n\n# Draft\n\n{}", serde_json::to_string(&division)?);
        let mut faults = Vec::from_iter(manifest_of(goal, root, &division, count).err().map(|fault| fault.to_string()));
        if deep {
            step("Reviewing the division");
            faults.extend(self.ask::<Critique>("fleet-critique", &format!("{question}{draft}"))?.faults);
        }
        if !faults.is_empty() {
            step("Revising");
            division = self
                .ask("fleet-expand", &format!("{question}{draft}\n\n# Put these right\n\n- {}", faults.join("\n- ")))?;
        }
        let manifest = manifest_of(goal, root, &division, count).map_err(|fault| {
            Error::failed(format!("{} gave no usable fleet: {}", self.model.name, fault.message))
                .hint("Try again, or write the manifest by hand.")
        })?;
        let blackboard = (manifest.children.len() > 1).then(|| Blackboard { namespace: String::new(), max_rounds: 2 });
        Ok(Manifest { blackboard, ..manifest })
    }

    pub fn synthesise(&self, record: &str) -> Result<String> {
        Ok(self.llm.ask(&self.model, &self.request("fleet-synthesis", &fenced(record))?)?.text.trim().into())
    }

    fn ask<T: DeserializeOwned + JsonSchema>(&self, prompt: &str, question: &str) -> Result<T> {
        Ok(self.llm.ask_for(&self.model, &self.request(prompt, question)?)?.0)
    }

    fn request(&self, prompt: &str, question: &str) -> Result<Request> {
        let request = Request::new("fleet", self.sensitivity, llm::prompt(self.home, prompt, &[])?, question);
        Ok(Request { run: self.budget.clone(), max_tokens: 8192, ..request })
    }
}

fn manifest_of(goal: &str, root: &Path, division: &Division, count: Option<usize>) -> Result<Manifest> {
    if let Some(count) = count.filter(|count| *count != division.children.len()) {
        return Err(Error::invalid(format!(
            "It has {} children, and {count} were asked for.",
            division.children.len()
        )));
    }
    let child = |share: &Share| Child {
        folder: share.folder.clone(),
        task: share.task.clone(),
        tier: share.tier.as_deref().and_then(|tier| tier.parse().ok()).unwrap_or_default(),
        ..Child::default()
    };
    Manifest::of(goal, root, division.children.iter().map(child).collect()).checked()
}

/// The names of the root's committed files, or of the repositories in it. The user's other files stay unnamed.
fn survey(root: &Path) -> String {
    let committed = Repository::open(root).and_then(|repository| {
        let entries = repository.entries("HEAD")?;
        let inside = entries.iter().filter_map(|entry| Path::new(&entry.path).strip_prefix(repository.prefix()).ok());
        Ok(inside.map(Path::to_owned).collect::<Vec<_>>())
    });
    let (heading, mut names) = match committed {
        Ok(files) if !files.is_empty() => ("It is one repository, with these files.", files),
        _ => {
            let mut folders = crate::files::names_in(root).unwrap_or_default();
            folders.retain(|name| root.join(name).join(".git").exists());
            ("It is a folder with these repositories. Any other folder that you name becomes a new one.", folders)
        }
    };
    names.sort_by_key(|name| (name.components().count(), name.clone()));
    let names: Vec<String> = names.iter().take(LISTED_FILES).map(|name| name.display().to_string()).collect();
    format!("{heading} {}", fenced(&names.join("\n")))
}
