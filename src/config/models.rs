//! The settings that describe models and the pipeline that uses them.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::Usd;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub workflow: Option<String>,
    pub team: Option<String>,
    pub agent_seconds: NonZeroU32,
    pub check_seconds: NonZeroU32,
    pub runs_at_once: NonZeroU32,
}

/// A way of working that a run can ask for by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Team {
    pub workflow: Option<String>,
    /// The workflow's options that are on.
    pub with: BTreeSet<String>,
    /// The namespace of its lessons.
    pub memory: Option<String>,
    /// Laid over `[roles]`.
    pub roles: BTreeMap<String, String>,
}

impl super::Config {
    pub fn team(&self, name: &str) -> Result<&Team> {
        self.teams.get(name).ok_or_else(|| {
            Error::invalid(format!("There is no team {name}.")).hint(format!("Add [teams.{name}] to config.toml."))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Provider {
    Anthropic,
    Openai,
    Gemini,
    Deepseek,
    Ollama,
    OpenaiCompat,
    ClaudeCode,
    Codex,
    Opencode,
    CursorAgent,
    Command,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    /// Optional only so that `config set` can build a model up key by key; a model without one cannot be used.
    pub provider: Option<Provider>,
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub api_key_env: Option<String>,
    #[serde(default)]
    pub command: Vec<String>,
    pub local: Option<bool>,
    /// A local agent wants the network. A cloud agent always has it.
    #[serde(default)]
    pub network: bool,
    /// What an agent may read in the sandbox.
    #[serde(default)]
    pub readable: Vec<PathBuf>,
    /// Where an agent keeps its login, which it may also write.
    #[serde(default)]
    pub login: Vec<PathBuf>,
    /// The variables that an agent inherits.
    #[serde(default)]
    pub pass_env: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The models to try, in order, when this one cannot do a task.
    #[serde(default)]
    pub fallback: Vec<String>,
    /// For a million tokens.
    pub input_price: Option<Usd>,
    pub cached_price: Option<Usd>,
    pub output_price: Option<Usd>,
    /// Takes the place of the effort that a task asks for.
    pub effort: Option<Effort>,
    /// The context, in tokens, that Ollama is asked for and that a role's conversation is kept within.
    pub context: Option<NonZeroU32>,
    /// How long one call may take, retries included.
    pub seconds: Option<NonZeroU32>,
    /// Azure's `api-version`.
    pub api_version: Option<String>,
    pub max_tokens_field: Option<MaxTokensField>,
}

/// How hard a model thinks before it answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Low,
    Medium,
    High,
}

/// What an OpenAI-style server calls the limit on a reply's length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MaxTokensField {
    MaxTokens,
    MaxCompletionTokens,
}

/// The most that cloud models may cost.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub daily: Usd,
    pub monthly: Usd,
    pub per_run: Usd,
}
