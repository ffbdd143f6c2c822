//! How each coding agent is started: `config/agents.toml`, under an `agents.toml` in the home.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::agent::{Performer, Permission, Program, Role};
use crate::config::{self, Effort, Home, expand_tilde};
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Sensitivity, Usd};

const KNOWN: &str = include_str!("../../../config/agents.toml");

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Known {
    program: String,
    arguments: Vec<String>,
    model: Vec<String>,
    env: BTreeMap<String, String>,
    login_variable: Option<String>,
    keys: Vec<String>,
    flags: Flags,
}

/// What depends on the role. In an argument, `{}` stands for the value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flags {
    read: Vec<String>,
    run: Vec<String>,
    write: Vec<String>,
    turns: Vec<String>,
    budget: Vec<String>,
    effort: Vec<String>,
    /// These two switch its web tools off.
    private: Vec<String>,
    private_env: BTreeMap<String, String>,
    /// The model whose price stands in when its own is not known.
    pub(super) priced_as: String,
}

/// Completes what the user's settings say about a coding agent.
pub fn equip(performer: &mut Performer, home: &Home, settings: &config::Model) -> Result<()> {
    let (path, name, provider) = (home.root().join("agents.toml"), &performer.name, performer.provider.to_string());
    let read = || -> Result<BTreeMap<String, Known>> {
        let mut table = config::parse_table(KNOWN)?;
        if path.exists() {
            config::overlay(&mut table, config::parse_table(&files::read_text(&path, files::SMALL)?)?);
        }
        config::from_table(table)
    };
    let known = read().map_err(|error| error.at(path.display()))?.remove(&provider).unwrap_or_default();
    if settings.base_url.is_some() {
        return Err(Error::invalid(format!("Model {name} is a coding agent, which takes no base_url."))
            .hint(format!("Point it at its server in its own way, as through models.{name}.env.")));
    }
    if performer.command.is_empty() {
        performer.command.push(known.program);
    }
    performer.command.extend(known.arguments);
    performer.command.extend(filled(&known.model, performer.model.clone()));
    let usual_login = expand_tilde(Path::new("~/.lodge-agents")).join(&provider);
    if performer.login.is_empty() && usual_login.is_dir() {
        performer.login.push(usual_login);
    }
    // With a login, a key that happens to be set would be billed in its place.
    if performer.login.is_empty() && performer.pass_env.is_empty() {
        performer.pass_env = known.keys.into_iter().filter(|key| std::env::var_os(key).is_some()).collect();
    }
    let login = known.login_variable.zip(performer.login.first().map(|folder| folder.display().to_string()));
    for (name, value) in known.env.into_iter().chain(login) {
        performer.env.entry(name).or_insert(value);
    }
    performer.flags = Some(known.flags);
    Ok(())
}

impl Flags {
    pub(super) fn add_to(&self, program: &mut Program<'_>, role: &Role, allowance: Option<Usd>) {
        let effort = role.effort.map(|effort| match effort {
            Effort::None | Effort::Low => "low",
            Effort::Medium => "medium",
            Effort::High => "high",
        });
        let permission = match role.permission {
            Permission::Read => &self.read,
            Permission::Run => &self.run,
            Permission::Write => &self.write,
        };
        let budget = filled(&self.budget, allowance.map(f64::from));
        let limits = [filled(&self.turns, Some(role.turns)), budget, filled(&self.effort, effort)].concat();
        program.argv.extend(limits.into_iter().chain(permission.clone()));
        if program.sensitivity == Sensitivity::Private {
            program.argv.extend(self.private.clone());
            program.variables.extend(self.private_env.clone());
        }
    }
}

fn filled(arguments: &[String], value: Option<impl ToString>) -> Vec<String> {
    let Some(value) = value else { return Vec::new() };
    arguments.iter().map(|argument| argument.replace("{}", &value.to_string())).collect()
}
