//! The settings that describe models and the pipeline that uses them.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub workflow: String,
    pub agent_seconds: NonZeroU32,
    pub check_seconds: NonZeroU32,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
}
