//! One model with everything about it settled: its address, its key's variable, its price.

use std::time::Duration;

use url::Url;

use super::Price;
use crate::config::{self, Provider};
use crate::egress;
use crate::error::{Error, Result};

const OLLAMA_PORT: u16 = 11434;

/// The providers that are spoken to over HTTP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Api {
    Anthropic,
    Openai,
    Gemini,
    Deepseek,
    Ollama,
    OpenaiCompat,
}

impl Api {
    /// None for a coding agent.
    pub(super) fn of(provider: Provider) -> Option<Self> {
        provider.to_string().parse().ok()
    }

    /// Where its key usually is.
    fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Openai => &["OPENAI_API_KEY"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::Deepseek => &["DEEPSEEK_API_KEY"],
            Self::Ollama | Self::OpenaiCompat => &[],
        }
    }

    fn usual_address(self) -> Option<String> {
        let or = |name: &str, usual: &str| Some(variable(name).unwrap_or_else(|| usual.into()));
        match self {
            Self::Anthropic => or("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
            Self::Openai => or("OPENAI_BASE_URL", "https://api.openai.com/v1"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com".into()),
            Self::Deepseek => Some("https://api.deepseek.com".into()),
            Self::Ollama => Some(ollama_address(&variable("OLLAMA_HOST").unwrap_or_default())),
            Self::OpenaiCompat => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    /// What the settings call it.
    pub name: String,
    pub api: Api,
    /// What its provider calls it.
    pub id: String,
    /// What it costs unless it is local.
    pub price: Price,
    pub(super) base: Url,
    pub(super) settings: config::Model,
    /// No other model stands in for it.
    pub(super) alone: bool,
}

impl Model {
    pub(super) fn new(name: &str, api: Api, id: String, price: Price, settings: config::Model) -> Result<Self> {
        let address = settings.base_url.clone().or_else(|| api.usual_address()).unwrap_or_default();
        let base = Url::parse(address.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
        let base = base.ok_or_else(|| {
            Error::invalid(format!("Model {name} has no base_url that begins with http:// or https://."))
                .hint(format!("Set one: `lodge config set models.{name}.base_url http://127.0.0.1:8080/v1`."))
        })?;
        Ok(Self { name: name.into(), api, id, price, base, settings, alone: false })
    }

    /// The same model without fallbacks, and without a local one that takes its private work.
    pub fn alone(self) -> Self {
        Self { alone: true, ..self }
    }

    /// The same model, given no more time than this.
    pub fn within(&self, limit: Duration) -> Self {
        let seconds = u32::try_from(limit.min(self.time()).as_secs()).ok().and_then(std::num::NonZero::new);
        Self { settings: config::Model { seconds, ..self.settings.clone() }, ..self.clone() }
    }

    pub fn host(&self) -> &str {
        self.base.host_str().unwrap_or_default()
    }

    /// What makes two models the same one, whatever they are called.
    pub fn identity(&self) -> String {
        let place = self.base.path().trim_end_matches('/');
        format!("{} {}{place} {}", self.api, self.base.origin().ascii_serialization(), self.id)
    }

    /// Whether the settings count it as local. Its server may still say that it is forwarded.
    pub fn seems_local(&self) -> bool {
        let id = self.id.to_lowercase();
        self.settings.local.unwrap_or_else(|| {
            matches!(self.api, Api::Ollama | Api::OpenaiCompat)
                && egress::is_loopback(&self.base)
                && !id.ends_with(":cloud")
                && !id.ends_with("-cloud")
        })
    }

    /// How many tokens fit in one request and its answer, as far as is known.
    pub fn context(&self) -> u32 {
        self.settings.context.map_or(if self.seems_local() { 32_768 } else { 128_000 }, std::num::NonZero::get)
    }

    pub(super) fn time(&self) -> Duration {
        Duration::from_secs(self.settings.seconds.map_or(600, |seconds| seconds.get().into()))
    }

    pub(super) fn is_azure(&self) -> bool {
        self.settings.api_version.is_some()
            || self.host().ends_with(".azure.com")
            || self.base.query_pairs().any(|(name, _)| name == "api-version")
    }

    /// The address of a route. Any of `endings` is first taken off the base, since people paste it with and without.
    pub(super) fn url(&self, endings: &[&str], route: &str) -> Url {
        let path = self.base.path().trim_end_matches('/');
        let path = endings.iter().find_map(|ending| path.strip_suffix(ending)).unwrap_or(path);
        let mut url = self.base.clone();
        url.set_path(&format!("{path}{route}"));
        url
    }

    pub(super) fn key_variables(&self) -> Vec<&str> {
        self.settings.api_key_env.as_deref().map_or_else(|| self.api.key_variables().to_vec(), |name| vec![name])
    }

    pub(super) fn key(&self) -> Option<String> {
        self.key_variables().into_iter().find_map(variable)
    }

    /// A server at an address of the user's own may well need none.
    pub fn require_key(&self) -> Result<()> {
        let is_hosted =
            self.settings.base_url.is_none() || self.base.scheme() == "https" && self.settings.api_key_env.is_some();
        if self.key().is_none() && is_hosted && self.api != Api::Ollama {
            return Err(Error::refused(format!("Model {} has no key.", self.name)).hint(self.key_advice()));
        }
        Ok(())
    }

    pub(super) fn key_advice(&self) -> String {
        // What does not look like a variable's name is probably the key itself.
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        match self.key_variables().first() {
            Some(name) if is_name(name) && self.key().is_some() => format!("Check the key in {name}."),
            Some(name) if is_name(name) => format!("Set {name} where Lodge runs."),
            _ => format!(
                "Put the key in an environment variable, and that variable's name in models.{}.api_key_env.",
                self.name
            ),
        }
    }
}

pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Reads `OLLAMA_HOST`, where the scheme, the host and the port are each optional.
fn ollama_address(given: &str) -> String {
    let address = if given.contains("://") {
        given.to_owned()
    } else {
        let port = given.rsplit_once(':').and_then(|(host, port)| Some((host, port.parse().ok()?)));
        let (host, port) = port.unwrap_or((given, OLLAMA_PORT));
        format!("http://{}:{port}", if host.is_empty() { "127.0.0.1" } else { host })
    };
    // The same variable tells the server to listen everywhere.
    address.replacen("//0.0.0.0:", "//127.0.0.1:", 1).replacen("//[::]:", "//[::1]:", 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_ollama_host_in_its_short_forms() {
        for (given, address) in [
            ("", "http://127.0.0.1:11434"),
            ("0.0.0.0", "http://127.0.0.1:11434"),
            (":9000", "http://127.0.0.1:9000"),
            ("[::]:9000", "http://[::1]:9000"),
            ("[::1]", "http://[::1]:11434"),
            ("nas.example", "http://nas.example:11434"),
            ("https://nas.example/ollama", "https://nas.example/ollama"),
        ] {
            assert_eq!(super::ollama_address(given), address);
        }
    }
}
