//! A check of whether a service is well.

use std::fmt;
use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
use url::Url;

/// S1 is the gravest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantNames)]
#[strum(ascii_case_insensitive)]
pub enum Severity {
    S1,
    #[default]
    S2,
    S3,
    S4,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Probe {
    /// It passes with a status of 200 to 299, and with this text in the answer.
    Address { url: Url, contains: Option<String> },
    /// It passes with exit status 0.
    Command(String),
}

impl Probe {
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        match Url::parse(text).ok().filter(|url| url.scheme().starts_with("http") && !text.contains(' ')) {
            Some(url) => Some(Self::Address { url, contains: None }),
            None => (!text.is_empty()).then(|| Self::Command(text.into())),
        }
    }
}

/// An address's password and query may be secrets, so they are left out.
impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address { url, .. } => write!(f, "{}{}", url.origin().ascii_serialization(), url.path()),
            Self::Command(command) => f.write_str(command),
        }
    }
}

/// The keys of a `health-check` job.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Keys")]
pub struct HealthCheck {
    pub probe: Probe,
    /// How many runs in a row must fail.
    pub failures: u8,
    pub severity: Severity,
    pub project: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    url: Option<Url>,
    contains: Option<String>,
    command: Option<String>,
    failures: Option<NonZeroU8>,
    #[serde(default)]
    severity: Severity,
    project: Option<String>,
}

impl TryFrom<Keys> for HealthCheck {
    type Error = &'static str;

    fn try_from(keys: Keys) -> Result<Self, Self::Error> {
        let probe = match (keys.url, keys.contains, keys.command) {
            (Some(url), contains, None) => Probe::Address { url, contains },
            (None, None, Some(command)) if !command.trim().is_empty() => Probe::Command(command),
            _ => return Err("a health check needs either `url`, perhaps with `contains`, or `command`"),
        };
        Ok(Self {
            probe,
            failures: keys.failures.map_or(1, NonZeroU8::get),
            severity: keys.severity,
            project: keys.project,
        })
    }
}
