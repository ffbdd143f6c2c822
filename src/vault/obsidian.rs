//! Where Obsidian's own settings put a vault's daily notes and attachments.

use std::path::{Component, Path, PathBuf};

use chrono::{NaiveDateTime, TimeDelta};
use serde_json::Value;

use super::moment;
use crate::error::{Error, Result};
use crate::files;

pub(super) const FOLDER: &str = ".obsidian/";
const USUAL_NAME: &str = "YYYY-MM-DD";

#[derive(Clone, Debug)]
pub struct DailyNote {
    /// Within the vault.
    pub path: PathBuf,
    /// What it begins with if it is new.
    pub opening: String,
}

/// A regular expression among the "Excluded files". Only what needs JavaScript's dialect gets a matcher that backtracks.
#[derive(Clone, Debug)]
pub(super) enum Expression {
    Linear(regex::Regex),
    JavaScript(regress::Regex),
}

impl Expression {
    pub fn of(text: &str) -> Option<Self> {
        let linear = regex::Regex::new(&format!("(?i){text}")).ok().map(Self::Linear);
        linear.or_else(|| regress::Regex::with_flags(text, "i").ok().map(Self::JavaScript))
    }

    pub fn is_in(&self, path: &str) -> bool {
        match self {
            Self::Linear(expression) => expression.is_match(path),
            Self::JavaScript(expression) => expression.find(path).is_some(),
        }
    }
}

/// The note for a day, by the Periodic Notes plugin if that is in charge, else by the core plugin.
pub fn daily_note(vault: &Path, time: NaiveDateTime) -> Result<DailyNote> {
    let plugins = settings(vault, "community-plugins.json")?;
    let periodic = match plugins.as_array().is_some_and(|names| names.contains(&"periodic-notes".into())) {
        true => settings(vault, "plugins/periodic-notes/data.json")?["daily"].take(),
        false => Value::Null,
    };
    let daily = if periodic["enabled"] == true { periodic } else { settings(vault, "daily-notes.json")? };
    let setting = |name: &str| daily[name].as_str().map(str::trim).filter(|value| !value.is_empty());
    // Obsidian's own default is the top of the vault.
    let folder = setting("folder").unwrap_or(if vault.join(FOLDER).is_dir() { "" } else { "Daily" });
    let format = setting("format").unwrap_or(USUAL_NAME);
    let name = moment::format(time, format);
    let path = inside(&format!("{folder}/{}.md", name.trim_end_matches(".md")))?;
    let template = setting("template").map(|name| inside(&format!("{}.md", name.trim_end_matches(".md"))));
    let template = template.transpose()?.map(|path| vault.join(path)).filter(|path| path.is_file());
    let template = template.map(|path| files::read_text(&path, files::SMALL)).transpose()?.unwrap_or_default();
    let opening = fill(&template, &path.file_stem().unwrap_or_default().to_string_lossy(), format, time);
    Ok(DailyNote { path, opening })
}

/// The folder for the files that `note` links to.
pub fn attachments(vault: &Path, note: &Path) -> Result<PathBuf> {
    match settings(vault, "app.json")?["attachmentFolderPath"].as_str().unwrap_or("Attachments") {
        beside if beside == "." || beside.starts_with("./") => Ok(note.with_file_name("").join(inside(beside)?)),
        folder => inside(folder),
    }
}

pub(super) fn settings(vault: &Path, file: &str) -> Result<Value> {
    let path = vault.join(FOLDER).join(file);
    let text = files::read_own(&path)?.unwrap_or_default();
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&text).map_err(|error| Error::from(error).at(path.display()).hint("Correct or remove it."))
}

/// A path from the settings, which may begin with a slash and still mean the vault.
fn inside(path: &str) -> Result<PathBuf> {
    if Path::new(path).components().any(|part| part == Component::ParentDir) {
        return Err(Error::refused(format!("Obsidian's settings lead out of the vault: {path}.")).hint("Correct them."));
    }
    Ok(Path::new(path).components().filter(|part| matches!(part, Component::Normal(_))).collect())
}

/// The time that `yesterday`, `tomorrow` or a name such as `date+1d` stands for.
fn shifted(time: NaiveDateTime, name: &str) -> Option<NaiveDateTime> {
    let days = match name.replace(' ', "").as_str() {
        "yesterday" => -1,
        "tomorrow" => 1,
        other => {
            let count = |unit: char| other.strip_prefix("date")?.strip_suffix(unit)?.parse::<i16>().ok().map(i64::from);
            count('d').or(count('w').map(|weeks| weeks * 7))?
        }
    };
    time.checked_add_signed(TimeDelta::days(days))
}

/// Fills in the placeholders of Obsidian and of Periodic Notes. `name_format` is that of a daily note's name.
fn fill(template: &str, title: &str, name_format: &str, time: NaiveDateTime) -> String {
    let value = |field: &str| {
        let (name, format) = field.split_once(':').map_or((field, None), |(name, format)| (name, Some(format.trim())));
        match name.trim().to_lowercase().as_str() {
            "title" => Some(title.to_owned()),
            "date" => Some(format.map_or_else(|| title.to_owned(), |format| moment::format(time, format))),
            "time" => Some(moment::format(time, format.unwrap_or("HH:mm"))),
            other => Some(moment::format(shifted(time, other)?, format.unwrap_or(name_format))),
        }
    };
    let mut parts = template.split("{{");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let filled = part.split_once("}}").and_then(|(field, rest)| Some(value(field)? + rest));
        text += &filled.unwrap_or_else(|| format!("{{{{{part}"));
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn other_days_are_filled_in() {
        let template = "{{yesterday}} {{tomorrow}} {{date+1w:MM-DD}} {{date-2d}} {{date+x}}";
        let filled = super::fill(template, "", "DD.MM", "2027-03-01T09:00:00".parse().unwrap());
        assert_eq!(filled, "28.02 02.03 03-08 27.02 {{date+x}}");
    }
}
