//! The assistant's skills: instructions in the `SKILL.md` format, which it loads when it needs them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::App;
use crate::error::{Error, Result};
use crate::memory::skills;
use crate::model::text;
use crate::store::marks;
use crate::vault::frontmatter::{self, Frontmatter};

const DISABLED: &str = "disabled-skills";
const DESCRIPTION_CHARS: usize = 1024;

#[derive(Clone, Debug, Serialize)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub enabled: bool,
    /// None for a shipped one.
    pub folder: Option<PathBuf>,
    /// Why it cannot be used.
    pub fault: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Imported {
    pub names: Vec<String>,
    /// Those of them that came disabled, since their authors do not want a model to choose them.
    pub disabled: Vec<String>,
    pub skipped: Vec<Error>,
}

struct Parsed {
    name: Option<String>,
    description: String,
    body: String,
    /// Its author does not want a model to choose it.
    by_hand: bool,
}

fn parse(text: &str) -> Result<Parsed> {
    let text = &text::line_feeds(text);
    let (block, rest) = frontmatter::split(text);
    frontmatter::check_limits(block).map_err(|cause| {
        Error::invalid(format!("Its front matter cannot be read: {cause}."))
            .hint("Keep it to a name and a description.")
    })?;
    // Descriptions are often written with an unquoted colon, which other programs accept.
    let fields = Frontmatter::parse(block).unwrap_or_else(|_| Frontmatter::salvage(block));
    let (body, stated) = (text[rest..].trim(), fields.values(&["description"]).join(" "));
    // Without one, other programs go by how the instructions begin.
    let mut lines = body.lines().filter(|line| !line.trim().is_empty());
    let opening = lines.clone().find(|line| !line.starts_with('#')).or(lines.next()).unwrap_or_default();
    let words = if stated.is_empty() { opening } else { stated.as_str() }.split_whitespace();
    let description = text::one_line(&words.collect::<Vec<_>>().join(" "), DESCRIPTION_CHARS).into_owned();
    if description.is_empty() {
        return Err(Error::invalid("A skill needs a description or instructions.")
            .hint("Begin SKILL.md with `---`, `name: …`, `description: …` and `---`, each on its own line."));
    }
    let by_hand = fields.values(&["disable-model-invocation"]).iter().any(|value| text::is_on(value));
    Ok(Parsed { name: fields.values(&["name"]).pop(), description, body: body.into(), by_hand })
}

pub fn list(app: &App) -> Result<Vec<Skill>> {
    let disabled: BTreeSet<String> = marks::get(&app.store, DISABLED)?.unwrap_or_default();
    let skill = |name: String| {
        let description = skills::text(&app.home, &name, None).and_then(|text| Ok(parse(&text)?.description));
        Skill {
            enabled: description.is_ok() && !disabled.contains(&name),
            folder: skills::own_folder(&app.home, &name),
            fault: description.as_ref().err().map(Error::to_string),
            description: description.unwrap_or_default(),
            name,
        }
    };
    Ok(skills::names(&app.home).into_iter().map(skill).collect())
}

pub fn get(app: &App, name: &str) -> Result<Skill> {
    let skill = list(app)?.into_iter().find(|skill| skill.name.eq_ignore_ascii_case(name.trim()));
    skill.ok_or_else(|| Error::not_found(format!("There is no skill {name}.")).hint("`lodge skill list` shows them."))
}

/// A skill's instructions, or another file of its folder.
pub fn load(app: &App, skill: &Skill, file: Option<&str>) -> Result<String> {
    let text = skills::text(&app.home, &skill.name, file)?;
    if file.is_some() { Ok(text) } else { Ok(parse(&text)?.body) }
}

pub fn set_enabled(app: &App, name: &str, enabled: bool) -> Result<Skill> {
    let Skill { name, fault, .. } = get(app, name)?;
    if let Some(fault) = fault.filter(|_| enabled) {
        return Err(Error::invalid(fault).at(name));
    }
    app.store.write(|tx| {
        let mut disabled: BTreeSet<String> = marks::get(&tx, DISABLED)?.unwrap_or_default();
        disabled.retain(|other| *other != name);
        disabled.extend((!enabled).then(|| name.clone()));
        marks::set(tx, DISABLED, &disabled)
    })?;
    get(app, &name)
}

/// Writes a new skill, and gives its file.
pub fn create(app: &App, name: &str, description: Option<&str>, body: Option<&str>) -> Result<PathBuf> {
    skills::check_name(name)?;
    refuse_taken(skills::own_folder(&app.home, name), name, "Edit it there, or choose another name.")?;
    let given = body.map(parse).transpose()?;
    let description = description.or(given.as_ref().map(|given| given.description.as_str()));
    let description = description.map_or_else(|| format!("Use for {}.", name.replace('-', " ")), Into::into);
    let blank = format!("# {name}\n\nWrite here what the assistant should do, step by step.");
    let body = given.as_ref().map_or(blank.as_str(), |given| given.body.as_str());
    // A JSON string is a YAML string, whatever is in it.
    let text = format!("---\nname: {name}\ndescription: {}\n---\n\n{}\n", json!(description.trim()), body.trim());
    parse(&text)?;
    skills::create(&app.home, name, &text)
}

fn refuse_taken(folder: Option<PathBuf>, name: &str, hint: &str) -> Result<()> {
    folder.map_or(Ok(()), |folder| {
        Err(Error::refused(format!("There is a skill {name} already, in {}.", folder.display())).hint(hint))
    })
}

/// Copies a skill, or every skill under a folder. One with a fault spoils no other.
pub fn import(app: &App, path: &Path, replace: bool) -> Result<Imported> {
    let mut imported = Imported::default();
    for folder in skills::folders_under(path)? {
        let mut bring = || {
            let text = skills::read_text(&skills::file_in(&folder).unwrap_or_default())?;
            let Parsed { name, by_hand, .. } = parse(&text)?;
            let title = name.filter(|name| name.is_ascii());
            let title = title.unwrap_or_else(|| folder.file_name().unwrap_or_default().display().to_string());
            let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            let name = words.collect::<Vec<_>>().join("-").to_lowercase();
            skills::check_name(&name)?;
            if imported.names.contains(&name) {
                return Err(Error::refused(format!("Another skill that is being imported is called {name} too.")));
            }
            // A folder without its SKILL.md still holds the owner's files.
            let taken = Some(skills::place(&app.home, &name)).filter(|place| !replace && place.exists());
            refuse_taken(taken, &name, "--replace overwrites it.")?;
            skills::copy_in(&app.home, &name, &folder)?;
            if by_hand {
                imported.disabled.push(set_enabled(app, &name, false)?.name);
            }
            imported.names.push(name);
            Ok(())
        };
        if let Err(fault) = bring() {
            imported.skipped.push(fault.at(folder.display()));
        }
    }
    if imported.names.is_empty() {
        return Err(imported.skipped.into_iter().next().unwrap_or_else(|| {
            Error::not_found(format!("There is no SKILL.md in {}.", path.display()))
                .hint("Name a skill's folder, or a folder of skills such as ~/.claude/skills.")
        }));
    }
    Ok(imported)
}
