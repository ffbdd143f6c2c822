//! One connection to an MCP server, for code that is not async.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, ContentBlock, Implementation, JsonObject,
    ProtocolVersion, Tool,
};
use rmcp::service::{ClientInitializeError, RunningService};
use rmcp::{RoleClient, ServiceError, ServiceExt};
use tokio::net::unix::pipe;
use tokio::runtime::Runtime;

use super::http::Http;
use crate::config::{Config, McpServer, expand_tilde};
use crate::egress::{self, Passage, Permit};
use crate::error::{Error, OnPath, Result};
use crate::model::{Axis, Sensitivity, text};
use crate::ops::App;
use crate::process::pipes::Peer;

const SECONDS: u32 = 60;
/// How long closing may take.
pub(super) const FAREWELL: Duration = Duration::from_secs(2);
/// A shorter value is no secret, and blotting it would garble answers.
const SHORTEST_SECRET: usize = 8;

pub(super) struct Link {
    name: String,
    time: Duration,
    secrets: Vec<String>,
    service: Option<RunningService<RoleClient, ClientConfig>>,
    runtime: Option<Runtime>,
    /// None over HTTP.
    program: Option<Peer>,
}

impl Link {
    pub fn open(app: &App, name: &str, server: &McpServer) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let time = Duration::from_secs(server.seconds.unwrap_or(SECONDS).into());
        let mut link =
            Self { name: name.into(), time, secrets: Vec::new(), service: None, runtime: Some(runtime), program: None };
        match link.connect(app, server) {
            Ok(()) => Ok(link),
            Err(error) => Err(link.explained(error)),
        }
    }

    fn connect(&mut self, app: &App, server: &McpServer) -> Result<()> {
        let secret = |name: &String| {
            std::env::var(name)
                .map_err(|_| Error::invalid(format!("{name} is not set.")).hint("Set it where Lodge runs."))
        };
        let client =
            ClientConfig::new(ClientCapabilities::default(), Implementation::new("lodge", env!("CARGO_PKG_VERSION")))
                .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
        let greeted = match (&server.url, server.command.is_empty()) {
            (Some(url), true) => {
                let token = server.token_env.as_ref().map(secret).transpose()?;
                token.iter().try_for_each(|_| egress::require_encrypted(url))?;
                self.secrets.extend(token.clone());
                self.wait(client.serve(Http::new(app.gate()?, url.clone(), token, self.time)))?
            }
            (None, false) => {
                let permit = self.admit(app, Sensitivity::Ordinary, 0)?;
                let passed = server.pass_env.iter().map(|name| Ok((name.clone(), secret(name)?)));
                let mut variables = passed.collect::<Result<BTreeMap<_, _>>>()?;
                self.secrets.extend(variables.values().cloned());
                variables.extend(server.env.clone());
                // Never a worktree, from which a launcher such as npx would run whatever an agent has put there.
                let folder = expand_tilde(server.directory.as_deref().unwrap_or("~".as_ref()));
                folder.read_dir().on_path("enter", &folder)?;
                let (program, input, output) = Peer::start(&permit, &server.command, &variables, &folder)?;
                self.program = Some(program);
                self.wait(async {
                    let pipes = (pipe::Receiver::from_owned_fd(output)?, pipe::Sender::from_owned_fd(input)?);
                    Ok::<_, Error>(client.serve(pipes).await)
                })??
            }
            _ => return Err(Error::invalid("It needs either a command or a url.").hint("Correct that in config.toml.")),
        };
        self.service = Some(greeted.map_err(|error| match error {
            ClientInitializeError::TransportError { error, .. } => unwrapped(&*error.error),
            ClientInitializeError::ConnectionClosed(_) => ended(),
            other => unwrapped(&other),
        })?);
        Ok(())
    }

    pub fn tools(&self) -> Result<Vec<Tool>> {
        self.request(self.service().list_all_tools())
    }

    /// Asks the gate whether arguments may go to the server, under the settings as they are now.
    pub fn clear(&self, app: &App, sensitivity: Sensitivity, bytes: usize) -> Result<()> {
        // An HTTP request passes the gate by itself, and is written down there.
        if self.program.is_none() && sensitivity == Sensitivity::Ordinary {
            return Ok(());
        }
        self.admit(app, sensitivity, bytes).map(drop)
    }

    /// Gives the answer as text, and whether it tells of a failure. [`Self::clear`] comes first.
    pub fn call(&self, tool: String, arguments: JsonObject) -> Result<(String, bool)> {
        let CallToolResult { content, structured_content, is_error, .. } =
            self.request(self.service().call_tool(CallToolRequestParams::new(tool).with_arguments(arguments)))?;
        let part = |block: &ContentBlock| {
            let text = block.as_text().map(|part| part.text.clone()).or_else(|| Some(block.as_resource()?.get_text()));
            let link = || Some(block.as_resource_link()?.uri.clone());
            text.filter(|text| !text.is_empty()).or_else(link).unwrap_or("[no text]".into())
        };
        let mut parts: Vec<String> = content.iter().map(part).collect();
        parts.extend(structured_content.filter(|_| content.is_empty()).map(|value| value.to_string()));
        Ok((self.blotted(parts.join("\n")), is_error == Some(true)))
    }

    fn admit(&self, app: &App, sensitivity: Sensitivity, bytes: usize) -> Result<Permit> {
        let purpose = &format!("mcp {}", self.name);
        let passage = Passage { axis: Axis::McpClient, sensitivity, host: "*", purpose, bytes };
        egress::admit(&app.store, &Config::load(&app.home)?, passage, app.now())
    }

    fn service(&self) -> &RunningService<RoleClient, ClientConfig> {
        self.service.as_ref().expect("an open link is connected")
    }

    fn request<T>(&self, work: impl Future<Output = Result<T, ServiceError>>) -> Result<T> {
        let fault = |error| match error {
            ServiceError::TransportSend(error) => unwrapped(&*error.error),
            ServiceError::TransportClosed => ended(),
            other => unwrapped(&other),
        };
        self.wait(work).and_then(|answer| answer.map_err(fault)).map_err(|error| self.explained(error))
    }

    fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let runtime = self.runtime.as_ref().expect("a link has its runtime until it is dropped");
        runtime.block_on(async { tokio::time::timeout(self.time, work).await }).map_err(|_| {
            Error::failed(format!("It did not answer within {} s.", self.time.as_secs()))
                .hint("`seconds` gives it longer.")
        })
    }

    fn explained(&self, mut error: Error) -> Error {
        if let Some(complaint) = self.program.as_ref().map(Peer::complaint).filter(|complaint| !complaint.is_empty()) {
            error.message += &format!(" It said: {complaint}");
        }
        error.message = text::one_line(&self.blotted(error.message), 1000).into_owned();
        error.at(format!("MCP server {}", self.name))
    }

    fn blotted(&self, text: String) -> String {
        let secrets = self.secrets.iter().filter(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.fold(text, |text, secret| text.replace(secret, "[secret]"))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if let Some(service) = self.service.take() {
            let _ = runtime.block_on(async { tokio::time::timeout(FAREWELL, service.cancel()).await });
        }
        // A request that was given up may still be waiting for its answer.
        runtime.shutdown_background();
    }
}

fn ended() -> Error {
    Error::failed("It has ended.").hint("Try its command in a terminal.")
}

/// Lodge's own error with its hint, where that is what the transport met.
fn unwrapped(error: &(dyn std::error::Error + 'static)) -> Error {
    error.downcast_ref::<Error>().cloned().unwrap_or_else(|| Error::failed(format!("{error}.")))
}
