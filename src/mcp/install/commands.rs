//! The workflows as an editor's commands or skills.
//!
//! Each file ends with a seal over its text. A file whose seal is missing or broken is the user's, and stays.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Editor, Fate, Touched};
use crate::error::{OnPath, Result};
use crate::model::text;

const PREFIX: &str = "lodge-";
const SEAL: &str = "<!-- `lodge mcp install` keeps this file up to date until you edit it. ";

pub(super) fn bring_to(editor: Editor, folder: &Path, workflows: &[(String, String)]) -> Result<Vec<Touched>> {
    let file = |entry: PathBuf| if editor.has_skills() { entry.join("SKILL.md") } else { entry };
    let present = fs::read_dir(folder).into_iter().flatten().flatten();
    let present = present.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
    let mut wanted: BTreeMap<PathBuf, Option<String>> = present.map(|entry| (file(entry.path()), None)).collect();
    for (workflow, about) in workflows {
        let words = workflow.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name = format!("{PREFIX}{}", words.collect::<Vec<_>>().join("-").to_lowercase());
        let entry = folder.join(if editor.has_skills() { name.clone() } else { format!("{name}.md") });
        wanted.insert(file(entry), Some(sealed(&command(editor, &name, workflow, about))));
    }
    let mut touched = Vec::new();
    for (path, wanted) in wanted {
        // What cannot be read is not Lodge's.
        let present = super::read(&path).unwrap_or(Some(String::new()));
        let fate = match (present, wanted) {
            (present, None) if !present.as_deref().is_some_and(is_sealed) => continue,
            (_, None) => {
                fs::remove_file(&path).on_path("remove", &path)?;
                // It fails, as it should, where the user has put something beside the skill.
                let _ = path.parent().filter(|_| editor.has_skills()).map(fs::remove_dir);
                Fate::Removed
            }
            (Some(present), Some(wanted)) if present == wanted => Fate::Unchanged,
            (Some(present), _) if !is_sealed(&present) => Fate::Kept,
            (present, Some(wanted)) => {
                super::write(&path, &wanted)?;
                present.map_or(Fate::Added, |_| Fate::Updated)
            }
        };
        touched.push(Touched { path, fate, is_entry: false });
    }
    Ok(touched)
}

fn command(editor: Editor, name: &str, workflow: &str, about: &str) -> String {
    // A JSON string is a YAML string.
    let description = Value::from(format!("Hand work to Lodge's {workflow} workflow. {}", text::one_line(about, 300)));
    let properties = match editor {
        Editor::Claude | Editor::Cursor => {
            format!("name: {name}\ndescription: {description}\ndisable-model-invocation: true")
        }
        Editor::Codex => format!("name: {name}\ndescription: {description}"),
        Editor::Windsurf | Editor::Opencode => format!("description: {description}"),
    };
    let task = match editor {
        Editor::Claude | Editor::Opencode => "$ARGUMENTS",
        Editor::Cursor | Editor::Codex | Editor::Windsurf => "what the owner wrote along with this command",
    };
    format!("---\n{properties}\n---\n\n{}\n", crate::mcp::workflow_prompt(workflow, about, task))
}

fn sealed(text: &str) -> String {
    format!("{text}{SEAL}{} -->\n", text::short_hash(&[text]))
}

fn is_sealed(file: &str) -> bool {
    file.rsplit_once(SEAL).is_some_and(|(text, _)| sealed(text) == file)
}
