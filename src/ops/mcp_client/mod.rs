//! The tools of the MCP servers that the owner has configured, for roles to use.

mod http;
mod link;

use std::sync::Arc;

use serde_json::Value;

use self::link::Link;
use super::App;
use crate::agent::{Context, Permission, ProjectFiles, Risk, Role, Tool, ToolOutput};
use crate::config::McpServer;
use crate::error::{Error, Result};
use crate::llm;
use crate::model::text;

/// Providers take no longer name for a tool.
const NAME: usize = 64;
const DESCRIPTION: usize = 1000;
/// More would crowd out the work, and providers refuse twice as many.
const MOST_TOOLS: usize = 64;

/// One of a server's tools.
#[derive(Clone, Debug)]
pub struct Remote {
    /// Under the name `mcp_SERVER_TOOL`.
    pub spec: llm::Tool,
    /// Its server says that it changes nothing.
    pub reads_only: bool,
    own_name: String,
}

/// The tools of the servers that name a role, and those that the role names. A server with a fault is left out.
pub fn tools<'a>(app: &'a App, role: &Role) -> Vec<Box<dyn Tool + 'a>> {
    let mut offered: Vec<Box<dyn Tool + 'a>> = Vec::new();
    for (name, server) in &app.config.mcp.servers {
        let is_named = server.roles.contains(&role.name);
        if !is_named && !role.tools.iter().any(|pattern| may_name(pattern, name)) {
            continue;
        }
        match connect(app, name, server) {
            Err(error) => crate::log::note(error.at(format!("The {} role goes without some tools", role.name))),
            Ok((link, mut remotes)) => {
                remotes.retain(|remote| is_named || role.wants(&remote.spec.name));
                remotes.retain(|remote| remote.reads_only || role.permission == Permission::Write);
                let link = Arc::new(link);
                for remote in remotes {
                    offered.push(Box::new(Connected { app, link: Arc::clone(&link), remote }));
                }
            }
        }
    }
    offered
}

/// Whether a pattern in a role's file could name a tool of this server, which is then worth starting.
fn may_name(pattern: &str, server: &str) -> bool {
    let prefix = plain(&format!("mcp_{server}_"));
    let head = pattern.split_once(['*', '?', '[', '{']).map(|(head, _)| head);
    pattern.starts_with(&prefix) || head.is_some_and(|head| prefix.starts_with(head))
}

struct Connected<'a> {
    app: &'a App,
    link: Arc<Link>,
    remote: Remote,
}

impl Tool for Connected<'_> {
    fn spec(&self) -> &llm::Tool {
        &self.remote.spec
    }

    fn risk(&self, _: &Value) -> Risk {
        if self.remote.reads_only { Risk::Network } else { Risk::Change }
    }

    fn call(&self, arguments: &Value, context: &mut Context<'_>) -> Result<ToolOutput> {
        self.link.clear(self.app, context.labels.sensitivity, arguments.to_string().len())?;
        let (link, name) = (Arc::clone(&self.link), self.remote.own_name.clone());
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        // A failure is told in the server's words too, so it is as untrusted as an answer.
        Ok(ToolOutput::untrusted(match context.unless_stopped(move || link.call(name, arguments))? {
            Ok((text, false)) => text,
            Ok((text, true)) => format!("The call failed: {text}"),
            Err(error) => format!("The call failed: {error}"),
        }))
    }
}

/// Connects to each server, and gives its name with its tools or with why it has none.
pub fn survey(app: &App) -> Vec<(&str, Result<Vec<Remote>>)> {
    let servers = app.config.mcp.servers.iter();
    servers.map(|(name, server)| (name.as_str(), connect(app, name, server).map(|(_, tools)| tools))).collect()
}

/// The roles that a server names and that do not exist, unless a project has them.
pub fn unknown_roles(app: &App) -> Vec<Error> {
    let known = Role::names(&app.home, &ProjectFiles::default());
    let named =
        app.config.mcp.servers.iter().flat_map(|(name, server)| server.roles.iter().map(move |role| (name, role)));
    let fault = |(name, role): (&String, &String)| {
        Error::not_found(format!("MCP server {name} is for the role {role}, which exists only if a project has it."))
            .hint("`lodge role list` shows the roles.")
    };
    named.filter(|(_, role)| !known.contains(*role)).map(fault).collect()
}

fn connect(app: &App, name: &str, server: &McpServer) -> Result<(Link, Vec<Remote>)> {
    let link = Link::open(app, name, server)?;
    let fault = |what: String, hint: &str| Error::invalid(format!("MCP server {name} {what}.")).hint(hint);
    let mut listed = link.tools()?;
    if let Some(missing) = server.tools.iter().find(|wanted| listed.iter().all(|tool| tool.name != **wanted)) {
        return Err(fault(format!("has no tool {missing}"), "Correct its `tools` in config.toml."));
    }
    listed.retain(|tool| server.tools.is_empty() || server.tools.iter().any(|wanted| tool.name == *wanted));
    if listed.len() > MOST_TOOLS {
        return Err(fault(format!("has more than {MOST_TOOLS} tools"), "Name the ones that you want in its `tools`."));
    }
    let mut tools: Vec<Remote> = Vec::new();
    for tool in listed {
        let arguments = match llm::Shape::new(tool.schema_as_json_value()) {
            Ok(arguments) => arguments,
            Err(error) => {
                crate::log::note(
                    error.at(format!("MCP server {name}: {} is left out", text::one_line(&tool.name, NAME))),
                );
                continue;
            }
        };
        let mut full = plain(&format!("mcp_{name}_{}", tool.name));
        if full.len() > NAME || tools.iter().any(|other| other.spec.name == full) {
            full.truncate(NAME - 9);
            full += &format!("_{}", &text::short_hash(&[name, &tool.name])[..8]);
        }
        let description = text::one_line(tool.description.as_deref().unwrap_or(&tool.name), DESCRIPTION).into_owned();
        tools.push(Remote {
            spec: llm::Tool { name: full, description, arguments },
            reads_only: tool.annotations.is_some_and(|hints| hints.read_only_hint == Some(true)),
            own_name: tool.name.into_owned(),
        });
    }
    Ok((link, tools))
}

fn plain(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}
