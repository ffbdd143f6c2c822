//! The settings for MCP, as a server and as a client.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Mcp {
    /// Clients get a tool that decides approvals.
    pub approvals: bool,
    pub servers: BTreeMap<String, McpServer>,
}

/// A server whose tools roles may use. It has a command or an address.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct McpServer {
    pub command: Vec<String>,
    pub url: Option<Url>,
    /// The variable that holds its bearer token.
    pub token_env: Option<String>,
    pub env: BTreeMap<String, String>,
    pub pass_env: Vec<String>,
    pub directory: Option<PathBuf>,
    /// The roles that get its tools, besides those whose own file names them.
    pub roles: Vec<String>,
    /// The only tools that are offered, if any are named.
    pub tools: Vec<String>,
    /// How long one call may take.
    pub seconds: Option<u32>,
}
