//! Drafting the principles that every change to a project is held to.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Project;
use super::discovery::Files;
use crate::agent::fenced;
use crate::config::Home;
use crate::error::{Error, Result};
use crate::llm::{self, Llm, Model, Request};
use crate::model::{Sensitivity, text};
use crate::process::Transcript;
use crate::process::git::Repository;

/// Every role gets them in every prompt.
pub const MAX_BYTES: usize = 16 << 10;
/// How the names of the files that explain a project start.
const GUIDES: [&str; 6] = ["readme", "contributing", "architecture", "agents.md", "claude.md", "conventions.md"];
const GUIDE_BYTES: usize = 8 << 10;
const LISTED_FILES: usize = 200;

#[derive(Deserialize, JsonSchema)]
struct Draft {
    principles: Vec<String>,
}

/// The wishes, then the project's principles, or if it has none, those that follow from its checks or suit any project.
pub fn plain(project: &Project, wishes: &str) -> String {
    let wishes = if wishes.is_empty() { String::new() } else { format!("- {wishes}\n") };
    if !project.principles.is_empty() {
        return wishes + &project.principles;
    }
    let checks = project.checks.iter().map(|check| format!("`{check}` passes, and is never weakened to make it pass."));
    let general = [
        "A change does what was asked, and leaves the rest of the code as it is.",
        "New code reads like the code around it, and uses what the project already has.",
        "A fix comes with a test that failed before it, and new behaviour with a test that shows it.",
        "A new dependency needs a reason that the existing ones cannot meet.",
    ];
    wishes + &as_list(checks.chain(general.map(Into::into)))
}

/// Has a model draft them from the project's guides, its layout and its history.
pub fn by_model(home: &Home, llm: &Llm, model: &Model, project: &Project, wishes: &str) -> Result<String> {
    let repository = Repository::open(&project.path)?;
    let base = project.base(&repository)?;
    let files = Files::at(&repository, &base)?;
    let top = files.project();
    let mut paths: Vec<&str> = top.paths().collect();
    paths.sort_by_key(|path| path.matches('/').count());
    paths.truncate(LISTED_FILES);
    let mut material =
        format!("Files:\n{}\n\nCommits:\n{}", paths.join("\n"), repository.subjects(&base, 20)?.join("\n"));
    for name in top.names().filter(|name| GUIDES.iter().any(|guide| name.to_lowercase().starts_with(guide))) {
        material += &format!("\n\n{name}:\n{}", Transcript::clip(&top.text(name), GUIDE_BYTES));
    }
    let wishes = if wishes.is_empty() { String::new() } else { format!("\n\n# The owner's wishes\n\n{wishes}") };
    let question = format!(
        "{}\n\n# Its checks\n\n{}{wishes}\n\n# Its files\n\n{}",
        project.guidance(),
        as_list(project.checks.iter().cloned()),
        fenced(&material)
    );
    let request = Request::new("principles", Sensitivity::Ordinary, llm::prompt(home, "principles", &[])?, question);
    let (draft, _) = llm.ask_for::<Draft>(model, &request)?;
    Some(as_list(draft.principles.into_iter().filter(|line| !line.trim().is_empty())))
        .filter(|list| !list.is_empty())
        .ok_or_else(|| {
            Error::failed(format!("{} drafted no principle.", model.name)).hint("Try again, or add --no-model.")
        })
}

fn as_list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {}", text::one_line(item.trim(), 500))).collect::<Vec<_>>().join("\n")
}
