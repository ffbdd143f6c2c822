//! The user's settings: `config.toml` laid over the embedded defaults, under the environment.

mod agent;
mod calendar;
pub mod edit;
mod health;
mod home;
mod hours;
mod local_models;
mod mcp;
mod models;
mod research;
mod security;
mod seo;
mod ship;
mod telegram;
mod web;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use chrono_tz::Tz;
use serde::Deserialize;
use toml::{Table, Value};

pub use agent::{Hook, HookTime};
pub use calendar::{Calendar, CalendarSource, Google};
pub use home::{Home, expand_tilde};
pub use hours::{Hours, TimeOfDay};
pub use mcp::McpServer;
pub use models::{Budget, Effort, MaxTokensField, Model, Pipeline, Provider, Team};
pub use research::Research;
pub use security::Scanner;
pub use seo::SeoSite;
pub use ship::{MergeMethod, Ship};
pub use telegram::Telegram;

use crate::clock::Timestamp;
use crate::dates::DateOrder;
use crate::error::{Error, Result};
use crate::files;
use crate::model::{Axis, Privacy};

pub const DEFAULTS: &str = include_str!("../../config/config.toml");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    timezone: Option<String>,
    /// The zone in force.
    #[serde(skip)]
    pub zone: Tz,
    vault: Option<PathBuf>,
    #[serde(default)]
    pub vault_ignore: Vec<String>,
    pub quiet_hours: Option<Hours>,
    date_order: DateOrderSetting,
    pub day_start: TimeOfDay,
    pub telegram: Telegram,
    pub privacy: Privacy,
    pub hub: Hub,
    pub review: Review,
    pub local_models: local_models::LocalModels,
    pub filters: BTreeMap<String, String>,
    egress: BTreeMap<Axis, bool>,
    pub calendar: Calendar,
    pub research: Research,
    #[serde(default)]
    pub seo: seo::Seo,
    #[serde(default)]
    pub health: health::Health,
    #[serde(default)]
    pub google: Google,
    #[serde(default)]
    pub mcp: mcp::Mcp,
    #[serde(default)]
    pub web: web::Web,
    #[serde(default)]
    pub security: security::Security,
    pub pipeline: Pipeline,
    #[serde(default)]
    pub agent: agent::Agent,
    #[serde(default)]
    pub ship: Ship,
    pub roles: BTreeMap<String, String>,
    pub tiers: BTreeMap<String, String>,
    #[serde(default)]
    pub teams: BTreeMap<String, Team>,
    pub budget: Budget,
    pub models: BTreeMap<String, Model>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DateOrderSetting {
    Auto,
    Mdy,
    Dmy,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hub {
    pub weights: Weights,
    pub domains: BTreeMap<String, i16>,
}

/// The most points that each ranking factor gives or takes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    pub due: u16,
    pub urgency: u16,
    pub severity: u16,
    pub in_progress: u16,
    pub age: u16,
    pub effort: u16,
    pub pinned: u16,
    pub unblocks: u16,
    pub blocked: u16,
    pub waiting: u16,
    pub lens: u16,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub stale_days: u16,
    pub snoozes: u32,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path = home.config_file();
        let mut config = Self::parse(&user_text(&path)?).map_err(|error| error.at(path.display()))?;
        config.telegram.apply_environment()?;
        if config.timezone.is_none() {
            config.zone = zone_of_environment()?;
        }
        Ok(config)
    }

    /// The settings that a `config.toml` of this text gives, whatever the environment says.
    pub fn parse(text: &str) -> Result<Self> {
        let mut config: Self = from_table(with_defaults(text)?)?;
        config.zone =
            config.timezone.as_deref().map_or(Ok(Tz::UTC), parse_zone).map_err(|error| error.at("timezone"))?;
        config.telegram.validate()?;
        config.calendar.validate()?;
        Ok(config)
    }

    /// Whether the zone is set here, rather than taken from the machine.
    pub fn names_zone(&self) -> bool {
        self.timezone.is_some()
    }

    /// The vault folder that the user named, if any.
    pub fn own_vault(&self, home: &Home) -> Option<PathBuf> {
        self.vault
            .as_deref()
            .filter(|path| !path.as_os_str().is_empty())
            .map(|path| home.root().join(expand_tilde(path)))
    }

    pub fn vault(&self, home: &Home) -> PathBuf {
        self.own_vault(home).unwrap_or_else(|| home.default_vault())
    }

    /// Whether the user has opened an axis. Giving a bot token opens `telegram`.
    pub fn is_open(&self, axis: Axis) -> bool {
        self.egress.get(&axis).copied().unwrap_or(axis == Axis::Telegram && self.telegram.bot_token.is_some())
    }

    pub fn is_quiet(&self, time: Timestamp) -> bool {
        self.quiet_hours.is_some_and(|hours| hours.contains(time.local(self.zone).time()))
    }

    pub fn date_order(&self) -> DateOrder {
        match self.date_order {
            DateOrderSetting::Mdy => DateOrder::MonthFirst,
            DateOrderSetting::Dmy => DateOrder::DayFirst,
            DateOrderSetting::Auto if writes_month_first(self.zone.name()) => DateOrder::MonthFirst,
            DateOrderSetting::Auto => DateOrder::DayFirst,
        }
    }
}

/// The United States, English-speaking Canada, the Philippines, East Asia, and UTC, which says nothing about its user.
fn writes_month_first(zone: &str) -> bool {
    const PLACES: &str = "UTC US Canada New_York Chicago Denver Los_Angeles Phoenix Anchorage Honolulu Detroit Boise \
        Indiana Indianapolis Kentucky North_Dakota Juneau Puerto_Rico Toronto Vancouver Edmonton Winnipeg Halifax Regina \
        Manila Tokyo Seoul Shanghai Taipei";
    zone.split('/').any(|part| PLACES.split_whitespace().any(|place| place == part))
}

pub fn parse_zone(name: &str) -> Result<Tz> {
    let known = || chrono_tz::TZ_VARIANTS.into_iter().find(|zone| zone.name().eq_ignore_ascii_case(name.trim()));
    name.parse().ok().or_else(known).ok_or_else(|| {
        Error::invalid(format!("\"{name}\" is not a time zone."))
            .hint("Use a name such as Europe/Berlin or America/New_York.")
    })
}

fn zone_of_environment() -> Result<Tz> {
    let tz = std::env::var("TZ").unwrap_or_default();
    let name = tz.trim_start_matches(':').rsplit("zoneinfo/").next().unwrap_or_default();
    match name {
        "" | "/etc/localtime" => {
            Ok(iana_time_zone::get_timezone().ok().and_then(|name| name.parse().ok()).unwrap_or(Tz::UTC))
        }
        "UTC0" => Ok(Tz::UTC),
        name => parse_zone(name).map_err(|error| error.at("TZ")),
    }
}

pub fn user_text(path: &Path) -> Result<String> {
    files::read_own(path).map(Option::unwrap_or_default)
}

fn with_defaults(text: &str) -> Result<Table> {
    let mut table = parse_table(DEFAULTS)?;
    overlay(&mut table, parse_table(text)?);
    Ok(table)
}

/// Parses TOML. The error gives the line's number and never its text, which may hold a secret.
pub fn parse_table(text: &str) -> Result<Table> {
    // A script in a string of several lines would otherwise keep the line ends of Windows.
    let text = text.replace("\r\n", "\n");
    text.parse().map_err(|error: toml::de::Error| {
        let line =
            text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|byte| *byte == b'\n').count() + 1;
        Error::invalid(format!("line {line}: {}.", error.message().trim()))
            .hint("Correct that line. Text needs quotes around it.")
    })
}

/// Gives a table its type. The error names the key.
pub fn from_table<T: serde::de::DeserializeOwned>(table: Table) -> Result<T> {
    table.try_into().map_err(|error: toml::de::Error| {
        // Text in the wrong place may be a token.
        let text = crate::sheet::spelling::pattern(r#"invalid type: string "(?:[^"\\]|\\.)*""#);
        Error::invalid(format!("{}.", text.replace(error.to_string().trim(), "invalid type: text").replace('\n', " ")))
            .hint("Correct or remove that setting.")
    })
}

/// Lays `over` on `base`, key by key.
pub fn overlay(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => overlay(base, over),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}
