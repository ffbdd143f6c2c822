//! Roles: the embedded files, under those of the same names in the home, under the project's.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ProjectFiles;
use super::project_files::CONVENTIONS;
use crate::config::{self, Effort, Home, Hook};
use crate::error::{Error, Result};
use crate::files;
use crate::llm::Shape;
use crate::process::Transcript;

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/roles");
const RULES: &str = include_str!("../../config/rules.md");
const HOOKS: &str = ".lodge/hooks.toml";
/// Of one file of rules or conventions, which every request repeats.
const RULES_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Permission {
    #[default]
    Read,
    /// It may run commands too.
    Run,
    Write,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Role {
    pub name: String,
    pub description: String,
    pub prompt: String,
    pub tier: Option<String>,
    pub effort: Option<Effort>,
    pub permission: Permission,
    /// Names, in which `*` stands for anything.
    pub tools: Vec<String>,
    pub schema: Option<Value>,
    /// The most answers that its model may give to one prompt.
    pub turns: u32,
    pub max_tokens: u32,
    /// The shared rules and the project's conventions.
    pub rules: String,
    /// The project's. Those in the settings apply as well.
    pub hooks: Vec<Hook>,
    /// The files, other than Lodge's own and the conventions, that went into it.
    pub overridden: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    description: String,
    tier: Option<String>,
    effort: Option<Effort>,
    permission: Permission,
    tools: Vec<String>,
    turns: Option<NonZeroU32>,
    max_tokens: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Hooks {
    hooks: Vec<Hook>,
}

/// Reads a file from the home and from the project, and remembers which were there.
struct Layers<'a> {
    home: &'a Home,
    project: &'a ProjectFiles,
    used: Vec<String>,
}

impl Layers<'_> {
    /// Each version of a file with its place, the weakest first.
    fn all(&mut self, file: &str, embedded: Option<&str>) -> Result<Vec<(String, String)>> {
        let (own, committed) = (self.home.root().join(file), format!(".lodge/{file}"));
        let mut found = Vec::new();
        if own.is_file() {
            found.push((own.display().to_string(), files::read_text(&own, files::SMALL)?));
        }
        found.extend(self.project.get(&committed).map(|text| (committed.clone(), text.to_owned())));
        self.used.extend(found.iter().map(|(place, _)| place.clone()));
        Ok(embedded.map(|text| (file.to_owned(), text.to_owned())).into_iter().chain(found).collect())
    }

    fn of_role(&mut self, name: &str, ending: &str) -> Result<Vec<(String, String)>> {
        let file = format!("{name}.{ending}");
        self.all(&format!("roles/{file}"), EMBEDDED.get_file(&file).and_then(|file| file.contents_utf8()))
    }

    fn rules(&mut self) -> Result<String> {
        let shared = self.all("rules.md", Some(RULES))?.into_iter().map(|(_, text)| ("Rules".to_owned(), text));
        let conventions = CONVENTIONS
            .iter()
            .filter_map(|file| Some((format!("The project's {file}"), self.project.get(file)?.to_owned())));
        let mut seen = BTreeSet::new();
        let parts = shared.chain(conventions).filter(|(_, text)| !text.trim().is_empty() && seen.insert(text.clone()));
        let parts = parts.map(|(title, text)| format!("# {title}\n\n{}", Transcript::clip(text.trim(), RULES_BYTES)));
        Ok(parts.collect::<Vec<_>>().join("\n\n"))
    }

    fn hooks(&mut self) -> Result<Vec<Hook>> {
        let Some(text) = self.project.get(HOOKS) else { return Ok(Vec::new()) };
        self.used.push(HOOKS.into());
        let Hooks { hooks } =
            config::parse_table(text).and_then(config::from_table).map_err(|error| error.at(HOOKS))?;
        Ok(hooks
            .into_iter()
            .map(|hook| Hook { command: self.pinned(&hook.command).unwrap_or(hook.command), ..hook })
            .collect())
    }

    /// A command that starts a script in `.lodge`, with the script's text in it: a role can change the worktree's copy.
    fn pinned(&self, command: &str) -> Option<String> {
        let words = shlex::split(command)?;
        let script = |path: &str| self.project.get(path.trim_start_matches("./"));
        let (interpreter, text) = match &words[..] {
            [path] => {
                let text = script(path)?;
                (text.lines().next()?.strip_prefix("#!").unwrap_or("sh"), text)
            }
            [interpreter, path] => (interpreter.as_str(), script(path)?),
            _ => return None,
        };
        let quoted = shlex::try_quote(text).ok()?;
        Some(format!("printf %s {quoted} >\"$HOME/hook\" && {interpreter} \"$HOME/hook\""))
    }
}

impl Role {
    pub fn load(home: &Home, project: &ProjectFiles, name: &str) -> Result<Self> {
        let names = Self::names(home, project);
        if !names.contains(name) {
            let known = Vec::from_iter(names).join(", ");
            return Err(Error::not_found(format!("There is no role {name}.")).hint(format!("Choose from: {known}.")));
        }
        let mut layers = Layers { home, project, used: Vec::new() };
        let (mut table, mut settings) = (toml::Table::new(), Settings::default());
        for (place, text) in layers.of_role(name, "toml")? {
            config::overlay(&mut table, config::parse_table(&text).map_err(|error| error.at(&place))?);
            settings = config::from_table(table.clone()).map_err(|error| error.at(&place))?;
        }
        let (_, prompt) = layers.of_role(name, "md")?.pop().ok_or_else(|| {
            Error::invalid(format!("Role {name} has no prompt.")).hint(format!("Put {name}.md beside {name}.toml."))
        })?;
        let schema = layers.of_role(name, "json")?.pop().map(|(place, text)| {
            let read = || -> Result<Value> { Ok(Shape::new(serde_json::from_str(&text)?)?.schema().clone()) };
            read().map_err(|error| error.at(place))
        });
        let Settings { description, tier, effort, permission, tools, turns, max_tokens } = settings;
        Ok(Self {
            name: name.into(),
            description,
            prompt: prompt.trim().into(),
            tier,
            effort,
            permission,
            tools,
            schema: schema.transpose()?,
            turns: turns.map_or(60, NonZeroU32::get),
            max_tokens: max_tokens.map_or(8192, NonZeroU32::get),
            rules: layers.rules()?,
            hooks: layers.hooks()?,
            overridden: layers.used,
        })
    }

    pub fn names(home: &Home, project: &ProjectFiles) -> BTreeSet<String> {
        let name = |path: &Path| Some(path.file_name()?.to_str()?.strip_suffix(".toml")?.to_owned());
        let own = std::fs::read_dir(home.root().join("roles")).into_iter().flatten().flatten();
        let committed = project.paths().map(Path::new).filter(|path| path.parent() == Some(Path::new(".lodge/roles")));
        let others = committed.chain(EMBEDDED.files().map(|file| file.path()));
        own.filter_map(|entry| name(&entry.path())).chain(others.filter_map(name)).collect()
    }

    /// Whether it lists a tool.
    pub fn wants(&self, tool: &str) -> bool {
        lists(&self.tools, tool)
    }

    /// What opens each of its requests. Nothing in it varies, so providers can keep it cached.
    pub(super) fn system(&self) -> String {
        format!("Role: {}\n\n{}\n\n{}", self.name, self.prompt, self.rules)
    }

    pub(super) fn shape(&self) -> Result<Option<Shape>> {
        self.schema.clone().map(Shape::new).transpose()
    }
}

pub(super) fn lists(patterns: &[String], name: &str) -> bool {
    let matches = |pattern: &str| globset::Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(name));
    patterns.iter().any(|pattern| pattern == name || pattern.contains('*') && matches(pattern))
}
