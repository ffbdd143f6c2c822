//! Who serves a role, settled so that an approval can show it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Role;
use super::outside::Flags;
use crate::config::{self, Config, Home, Provider, expand_tilde};
use crate::egress::{self, Passage};
use crate::error::{Error, Result};
use crate::llm::{Model, Roster};
use crate::model::{Axis, Sensitivity};
use crate::process::{self, sandbox};

/// A model behind an API, or a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Performer {
    /// Its name in the settings.
    pub name: String,
    pub provider: Provider,
    pub network: Network,
    /// What its provider calls the model.
    pub model: Option<String>,
    /// Empty for a model behind an API.
    pub command: Vec<String>,
    pub readable: Vec<PathBuf>,
    pub login: Vec<PathBuf>,
    pub pass_env: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Of a model behind an API.
    pub(super) identity: Option<String>,
    /// Of a coding agent that Lodge knows.
    pub(super) flags: Option<Flags>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Network {
    None,
    /// It was asked for, but the work is private or the axis is closed.
    Withheld,
    Through(Axis),
}

impl Network {
    pub fn for_local_work(wanted: bool, config: &Config, sensitivity: Sensitivity) -> Self {
        match (wanted, egress::check(config, Axis::RunNetwork, sensitivity)) {
            (false, _) => Self::None,
            (true, Ok(())) => Self::Through(Axis::RunNetwork),
            (true, Err(_)) => Self::Withheld,
        }
    }

    /// What to ask the gate before a child with this network starts.
    pub fn passage(self, sensitivity: Sensitivity, purpose: &str, bytes: usize) -> Option<Passage<'_>> {
        let Self::Through(axis) = self else { return None };
        Some(Passage { axis, sensitivity, host: "*", purpose, bytes })
    }
}

impl Performer {
    /// The role's model, else its tier's, else the default one, else any: one behind an API, the generator's, or another.
    pub fn for_role(home: &Home, config: &Config, role: &Role, sensitivity: Sensitivity) -> Result<Self> {
        let (roster, name) = (Roster::load(home, Arc::new(config.clone()))?, &role.name);
        let tier = role.tier.as_ref().and_then(|tier| config.tiers.get(tier));
        let chosen = match config.roles.get(name).or(tier).or(config.roles.get("default")) {
            Some(chosen) => Some(chosen.clone()),
            None => roster
                .for_role(name, None)?
                .map(|model| model.name)
                .or_else(|| config.roles.get("generator").cloned())
                .or_else(|| config.models.keys().find(|name| matches!(roster.find(name), Ok(None))).cloned()),
        };
        let chosen = chosen.ok_or_else(|| {
            Error::not_found(format!("No model has the {name} role.")).hint(
                "`lodge models setup` looks for one. Or name one: `lodge config set roles.default sonnet`, or claude-code, \
                codex, or a [models.NAME] of yours.",
            )
        })?;
        Self::find(home, config, &roster, &chosen, sensitivity)
    }

    /// By a `[models]` entry, a tier, a shorthand or `PROVIDER/MODEL`.
    pub fn named(home: &Home, config: &Config, name: &str, sensitivity: Sensitivity) -> Result<Self> {
        Self::find(home, config, &Roster::load(home, Arc::new(config.clone()))?, name, sensitivity)
    }

    fn find(home: &Home, config: &Config, roster: &Roster, name: &str, sensitivity: Sensitivity) -> Result<Self> {
        let (name, settings) = roster.entry(name)?;
        let cloud = Network::Through(Axis::CloudInference);
        let plain = Self {
            name: name.into(),
            provider: settings.provider.unwrap_or(Provider::Command),
            network: cloud,
            model: settings.model.clone(),
            command: Vec::new(),
            readable: Vec::new(),
            login: Vec::new(),
            pass_env: Vec::new(),
            env: BTreeMap::new(),
            identity: None,
            flags: None,
        };
        if let Some(model) = roster.find(name)? {
            let network = if model.seems_local() { Network::None } else { cloud };
            return Ok(Self { network, identity: Some(model.identity()), ..plain });
        }
        let is_local = settings.local == Some(true);
        let network = if is_local { Network::for_local_work(settings.network, config, sensitivity) } else { cloud };
        Self { network, ..plain }.with_program(home, &settings)
    }

    fn with_program(mut self, home: &Home, settings: &config::Model) -> Result<Self> {
        let paths = |paths: &[PathBuf]| paths.iter().map(|path| expand_tilde(path)).collect();
        let expand = |word: &String| {
            if word.starts_with("~/") { expand_tilde(Path::new(word)).display().to_string() } else { word.clone() }
        };
        self.command = settings.command.iter().map(expand).collect();
        (self.readable, self.login) = (paths(&settings.readable), paths(&settings.login));
        self.pass_env = settings.pass_env.iter().chain(&settings.api_key_env).cloned().collect();
        self.env = settings.env.iter().map(|(name, value)| (name.clone(), expand(value))).collect();
        if self.provider != Provider::Command {
            super::outside::equip(&mut self, home, settings)?;
        }
        if self.command.first().is_none_or(String::is_empty) {
            let name = &self.name;
            return Err(Error::invalid(format!("Model {name} has no command."))
                .hint(format!("Set models.{name}.command to a program and its arguments, such as [\"my-agent\"].")));
        }
        Ok(self)
    }

    pub fn is_program(&self) -> bool {
        !self.command.is_empty()
    }

    /// Its name, and in brackets what it is.
    pub fn describe(&self) -> String {
        let what = match (self.provider, &self.model) {
            (Provider::Command, _) => self.command.join(" "),
            (provider, Some(model)) => format!("{provider} {model}"),
            (provider, None) => provider.to_string(),
        };
        if what == self.name { what } else { format!("{} ({what})", self.name) }
    }

    /// Finds out now, rather than after an approval, what the sandbox could not give it.
    pub fn require_reachable(&self, sealed: &[PathBuf]) -> Result<()> {
        let Self { name, command, readable, login, .. } = self;
        let outside = command.first().filter(|program| program.starts_with('/') || !program.contains('/'));
        let find = |program: &String| {
            process::find_program(program).ok_or_else(|| {
                Error::refused(format!("Model {name} runs {program}, which is not installed or not executable."))
                    .hint(format!("Install it, or give its full path in models.{name}.command."))
            })
        };
        for path in readable.iter().chain(login).chain(&outside.map(find).transpose()?) {
            if !path.is_absolute() || !path.exists() {
                return Err(Error::invalid(format!("Model {name} names {}, which is not there.", path.display()))
                    .hint("Create it, and write its path from / or ~/."));
            }
            if sandbox::is_sealed(path, sealed) {
                return Err(Error::refused(format!("Model {name} needs {}, which no run may see.", path.display())).hint(
                    "Keep it out of Lodge's home and the project's checkout, and name no more than a part of your own \
                    home. A program that is committed to the project can be named as ./PATH.",
                ));
            }
        }
        Ok(())
    }

    /// Its model, if that is still the one that was settled on.
    pub(super) fn api_model(&self, roster: &Roster) -> Result<Model> {
        let model = roster.named(&self.name)?;
        if self.identity != Some(model.identity()) {
            return Err(Error::refused(format!("Model {} has been changed since this work was approved.", self.name))
                .hint("Change it back, or start the work anew."));
        }
        Ok(model)
    }
}
