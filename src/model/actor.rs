//! Who is acting.

use std::fmt;

use super::RunId;
use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Actor {
    Cli,
    /// Whoever holds the web page's token.
    Web,
    /// An allowed Telegram account.
    Telegram(i64),
    /// Something that reports findings, such as `ingest` or an import.
    Producer(String),
    Job(String),
    Run(RunId),
}

impl Actor {
    pub fn is_owner(&self) -> bool {
        matches!(self, Self::Cli | Self::Web | Self::Telegram(_))
    }

    /// `deed` completes "Only the owner can …".
    pub fn require_owner(&self, deed: &str) -> Result<()> {
        if self.is_owner() { Ok(()) } else { Err(Error::refused(format!("Only the owner can {deed}."))) }
    }

    /// Whether what this actor changes is safe from producers. A run acts on the owner's approval.
    pub fn speaks_for_owner(&self) -> bool {
        self.is_owner() || matches!(self, Self::Run(_))
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cli => f.write_str("cli"),
            Self::Web => f.write_str("web"),
            Self::Telegram(user) => write!(f, "telegram:{user}"),
            Self::Producer(name) => f.write_str(name),
            Self::Job(name) => write!(f, "job:{name}"),
            Self::Run(run) => write!(f, "run:{run}"),
        }
    }
}
