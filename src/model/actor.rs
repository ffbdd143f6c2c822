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
    /// A model in the owner's conversation.
    Assistant,
    /// An MCP client, by the name that it gives.
    Mcp(String),
    /// An MCP client as it decides an approval, which the owner has allowed in the settings.
    Delegate(String),
}

impl Actor {
    pub fn is_owner(&self) -> bool {
        matches!(self, Self::Delegate(_) | Self::Cli | Self::Web | Self::Telegram(_))
    }

    /// `deed` completes "Only the owner can …".
    pub fn require_owner(&self, deed: &str) -> Result<()> {
        if self.is_owner() { Ok(()) } else { Err(Error::refused(format!("Only the owner can {deed}."))) }
    }

    /// Whether the owner is making this change, by hand or through a model, and so can undo it.
    pub fn is_owners_hand(&self) -> bool {
        self.is_owner() || matches!(self, Self::Assistant | Self::Mcp(_))
    }

    /// Whether what this actor changes is safe from producers. A run acts on the owner's approval.
    pub fn speaks_for_owner(&self) -> bool {
        self.is_owners_hand() || matches!(self, Self::Run(_))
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
            Self::Assistant => f.write_str("assistant"),
            Self::Mcp(client) | Self::Delegate(client) => write!(f, "mcp:{client}"),
        }
    }
}
