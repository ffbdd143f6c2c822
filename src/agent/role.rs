//! Roles, as their files describe them.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ProjectFiles;
use super::project_files::CONVENTIONS;
use super::shelf::{self, Shelf, Version};
use crate::config::{self, Effort, Home, Hook};
use crate::error::{Error, Result};

use crate::llm::Shape;
use crate::process::Transcript;

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/roles");
const RULES: &str = include_str!("../../config/rules.md");
const HOOKS: &str = ".lodge/hooks.toml";
/// Of one file of rules or conventions, which every request repeats.
const RULES_BYTES: usize = 32 << 10;
/// The tools of a role that lists none.
const LOOKING: [&str; 4] = ["read", "list", "search", "git"];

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
    tools: Option<Vec<String>>,
    turns: Option<NonZeroU32>,
    max_tokens: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Hooks {
    hooks: Vec<Hook>,
}

fn roles<'a>(home: &'a Home, project: &'a ProjectFiles) -> Shelf<'a> {
    Shelf { home, project, folder: "roles", embedded: &EMBEDDED }
}

/// Reads a file from the home and from the project, and remembers which were there.
struct Layers<'a> {
    home: &'a Home,
    project: &'a ProjectFiles,
    used: Vec<String>,
}

impl Layers<'_> {
    fn note(&mut self, versions: Vec<Version>) -> Vec<(String, String)> {
        self.used.extend(versions.iter().filter(|version| !version.is_embedded).map(|version| version.place.clone()));
        versions.into_iter().map(|version| (version.place, version.text)).collect()
    }

    /// Each version of a role's file with its place, the weakest first.
    fn of_role(&mut self, name: &str, ending: &str) -> Result<Vec<(String, String)>> {
        Ok(self.note(roles(self.home, self.project).versions(&format!("{name}.{ending}"))?))
    }

    fn rules(&mut self) -> Result<String> {
        let own = self.note(shelf::overrides(self.home, self.project, "rules.md")?).into_iter().map(|(_, text)| text);
        let shared = [RULES.to_owned()].into_iter().chain(own).map(|text| ("Rules".to_owned(), text));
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
        Self::read(home, project, name, name)
    }

    /// A role that has no `.toml` takes the settings of `usual`, and without a `.md`, its prompt too.
    pub fn load_like(home: &Home, project: &ProjectFiles, name: &str, usual: &str) -> Result<Self> {
        let has = |ending: &str| roles(home, project).names(ending).contains(name);
        let role = Self::read(
            home,
            project,
            if has(".toml") { name } else { usual },
            if has(".toml") || has(".md") { name } else { usual },
        )?;
        Ok(Self { name: name.into(), ..role })
    }

    fn read(home: &Home, project: &ProjectFiles, settings_of: &str, name: &str) -> Result<Self> {
        let mut layers = Layers { home, project, used: Vec::new() };
        let (mut table, mut settings) = (toml::Table::new(), Settings::default());
        for (place, text) in layers.of_role(settings_of, "toml")? {
            config::overlay(&mut table, config::parse_table(&text).map_err(|error| error.at(&place))?);
            settings = config::from_table(table.clone()).map_err(|error| error.at(&place))?;
        }
        let (_, prompt) =
            layers.of_role(name, "md")?.pop().filter(|(_, text)| !text.trim().is_empty()).ok_or_else(|| {
                Error::invalid(format!("Role {name} has no prompt.")).hint(format!("Write one in roles/{name}.md."))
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
            tools: tools.unwrap_or_else(|| LOOKING.map(Into::into).into()),
            schema: schema.transpose()?,
            turns: turns.map_or(60, NonZeroU32::get),
            max_tokens: max_tokens.map_or(8192, NonZeroU32::get),
            rules: layers.rules()?,
            hooks: layers.hooks()?,
            overridden: layers.used,
        })
    }

    pub fn names(home: &Home, project: &ProjectFiles) -> BTreeSet<String> {
        [".toml", ".md", ".json"].into_iter().flat_map(|ending| roles(home, project).names(ending)).collect()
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

/// Case does not count, or a hook for "Edit" would guard nothing.
pub(super) fn lists(patterns: &[String], name: &str) -> bool {
    let matches = |pattern: &str| {
        globset::GlobBuilder::new(pattern)
            .case_insensitive(true)
            .build()
            .is_ok_and(|glob| glob.compile_matcher().is_match(name))
    };
    patterns.iter().any(|pattern| pattern.eq_ignore_ascii_case(name) || pattern.contains('*') && matches(pattern))
}
