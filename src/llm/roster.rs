//! Which model a name, a role or a tier stands for.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::{Api, Model, Price};
use crate::config::{self, Config, Home};
use crate::error::{Error, Result};
use crate::files;

const CATALOGUE: &str = include_str!("../../config/models.toml");
/// Their models do not chat, and the default model does not stand in for them.
const SPECIAL_ROLES: [&str; 2] = ["embedding", "transcription"];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    shorthands: BTreeMap<String, config::Model>,
    prices: BTreeMap<String, Price>,
}

/// The models that are set up. Nothing here uses the network.
#[derive(Debug)]
pub struct Roster {
    config: Arc<Config>,
    catalogue: Catalogue,
}

impl Roster {
    pub fn load(home: &Home, config: Arc<Config>) -> Result<Self> {
        let path = home.root().join("models.toml");
        let read = || {
            let mut table = config::parse_table(CATALOGUE)?;
            if let Some(own) = files::read_own(&path)? {
                config::overlay(&mut table, config::parse_table(&own)?);
            }
            config::from_table(table)
        };
        Ok(Self { config, catalogue: read().map_err(|error| error.at(path.display()))? })
    }

    /// The model of a `[models]` entry, a tier, a shorthand such as `sonnet`, or `PROVIDER/MODEL`.
    pub fn named(&self, name: &str) -> Result<Model> {
        self.find(name)?.ok_or_else(|| {
            Error::invalid(format!("Model {name} is a coding agent, which can only serve a role."))
                .hint("`lodge models list` shows the others.")
        })
    }

    /// The model of the role, else of the tier, else the default one, else any. None means that none is set up.
    pub fn for_role(&self, role: &str, tier: Option<&str>) -> Result<Option<Model>> {
        let Config { roles, tiers, .. } = &*self.config;
        if SPECIAL_ROLES.contains(&role) {
            return roles.get(role).map(|name| self.named(name)).transpose();
        }
        for name in [roles.get(role), tier.and_then(|tier| tiers.get(tier)), roles.get("default")].into_iter().flatten()
        {
            if let Some(model) = self.find(name)? {
                return Ok(Some(model));
            }
        }
        let mut chatting = self.chatting();
        chatting.sort_by_key(|model| model.as_ref().map_or(2, |model| u8::from(!model.seems_local())));
        chatting.into_iter().next().transpose()
    }

    /// [`Roster::for_role`], for work that cannot do without a model.
    pub fn require(&self, role: &str, tier: Option<&str>) -> Result<Model> {
        self.for_role(role, tier)?.ok_or_else(|| self.lack())
    }

    /// Why there is no model to ask, although `models list` may show a program.
    pub fn lack(&self) -> Error {
        if self.names().is_empty() {
            return no_model();
        }
        Error { message: "No model is set up behind an API, and a program can only serve a role.".into(), ..no_model() }
    }

    /// Every distinct model that chats, the role's own first. Each answers [`Model::alone`], so they stay independent.
    pub fn panel(&self, role: &str, tier: Option<&str>) -> Result<Vec<Model>> {
        let mut panel: Vec<Model> = Vec::new();
        for model in self.for_role(role, tier)?.into_iter().chain(self.chatting().into_iter().flatten()) {
            if panel.iter().all(|other| other.identity() != model.identity()) {
                panel.push(model.alone());
            }
        }
        Ok(panel)
    }

    /// Every name of a model in the settings, once.
    pub fn names(&self) -> Vec<&str> {
        let Config { models, roles, tiers, .. } = &*self.config;
        let fallbacks = models.values().flat_map(|model| &model.fallback);
        let all = models.keys().chain(roles.values()).chain(tiers.values()).chain(fallbacks);
        let mut names: Vec<&str> = all.map(|name| self.through_tier(name)).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The roles that name a model, themselves or through a tier.
    pub fn roles_of(&self, name: &str) -> Vec<&str> {
        let roles = self.config.roles.iter().filter(|(_, given)| self.through_tier(given) == name);
        roles.map(|(role, _)| role.as_str()).collect()
    }

    /// What a name stands for, be it a model or a coding agent: its own name, and its settings in full.
    pub fn entry<'a>(&'a self, name: &'a str) -> Result<(&'a str, config::Model)> {
        let name = self.through_tier(name);
        let spelt_out = || {
            let (provider, id) = name.split_once('/').map_or((name, None), |(provider, id)| (provider, Some(id)));
            let provider = serde_json::from_value(provider.into()).ok()?;
            // A coding agent has a model of its own choice.
            let settings = config::Model { provider: Some(provider), model: id.map(Into::into), ..Default::default() };
            (id.is_some() || Api::of(provider).is_none()).then_some(settings)
        };
        let shorthands = &self.catalogue.shorthands;
        let known = self.config.models.get(name).or_else(|| shorthands.get(name)).cloned();
        let mut settings = known.or_else(spelt_out).ok_or_else(|| {
            let shorthands = shorthands.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Error::not_found(format!("There is no model {name}."))
                .hint(format!("Add [models.{name}], or use PROVIDER/MODEL or one of {shorthands}."))
        })?;
        let shorthand = shorthands.get(settings.model.as_deref().unwrap_or(name));
        if let Some(full) = shorthand.filter(|full| settings.provider.is_none() || settings.provider == full.provider) {
            (settings.provider, settings.model) = (full.provider, full.model.clone());
            if settings.base_url.is_none() {
                settings.base_url.clone_from(&full.base_url);
                settings.api_key_env = settings.api_key_env.or_else(|| full.api_key_env.clone());
            }
        }
        Ok((name, settings))
    }

    /// None for a coding agent.
    pub fn find(&self, name: &str) -> Result<Option<Model>> {
        let (name, settings) = self.entry(name)?;
        let lacks = |key: &str, example: &str| {
            Error::invalid(format!("models.{name} has no {key}."))
                .hint(format!("Set one, such as: `lodge config set models.{name}.{key} {example}`."))
        };
        let Some(api) = Api::of(settings.provider.ok_or_else(|| lacks("provider", "ollama"))?) else { return Ok(None) };
        let id = settings.model.clone().filter(|id| !id.is_empty()).ok_or_else(|| lacks("model", "qwen3"))?;
        let price = self.price(&id, &settings);
        Model::new(name, api, id, price, settings).map(Some)
    }

    /// The entries that chat, each with its fault if it has one.
    pub(super) fn chatting(&self) -> Vec<Result<Model>> {
        let is_special = |name: &str| self.roles_of(name).iter().any(|role| SPECIAL_ROLES.contains(role));
        let found =
            self.names().into_iter().filter(|name| !is_special(name)).filter_map(|name| self.find(name).transpose());
        found.filter(|model| !model.as_ref().is_ok_and(|model| model.id.contains("embed"))).collect()
    }

    fn through_tier<'a>(&'a self, name: &'a str) -> &'a str {
        self.config.tiers.get(name).filter(|_| !self.config.models.contains_key(name)).map_or(name, String::as_str)
    }

    pub fn price(&self, id: &str, settings: &config::Model) -> Price {
        let prices = &self.catalogue.prices;
        // A snapshot such as gpt-5-2025-08-07 costs what its model does.
        let is_date = |text: &str| text.len() >= 6 && text.chars().all(|c| c.is_ascii_digit() || c == '-');
        let undated = id.rsplit_once("-20").filter(|(_, date)| is_date(date)).map_or(id, |(model, _)| model);
        let listed = prices.get(id).or_else(|| prices.get(undated));
        let usual = listed.or_else(|| prices.get("unknown")).copied().unwrap_or_default();
        Price {
            input: settings.input_price.unwrap_or(usual.input),
            cached: settings.cached_price.or(usual.cached.filter(|_| settings.input_price.is_none())),
            output: settings.output_price.unwrap_or(usual.output),
            assumed: listed.is_none() && (settings.input_price.is_none() || settings.output_price.is_none()),
        }
    }
}

/// What is wrong with the models that the settings name.
pub fn faults(home: &Home, config: &Config) -> Vec<Error> {
    match Roster::load(home, Arc::new(config.clone())) {
        Ok(roster) => {
            let fault = |name: &str| {
                let error = roster.find(name).err()?;
                let role = roster.roles_of(name).into_iter().next().filter(|_| !config.models.contains_key(name));
                Some(role.map_or(error.clone(), |role| error.at(format!("roles.{role}"))))
            };
            roster.names().into_iter().filter_map(fault).collect()
        }
        Err(error) => vec![error],
    }
}

/// What to tell someone who asked for a model's work and has none.
pub fn no_model() -> Error {
    Error::not_found("No model is set up.").hint("`lodge models setup` looks for one.")
}
