//! The settings that describe models and the pipeline that uses them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub workflow: String,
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
}
