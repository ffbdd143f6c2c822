//! MCP's streamable HTTP transport, through the gate.

use std::io::{BufRead, BufReader};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde_json::Value;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use url::Url;

use crate::egress::http::{Gate, Method, Request, Route, cause};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity};

pub(super) struct Http {
    endpoint: Arc<Endpoint>,
    inbox: UnboundedReceiver<ServerJsonRpcMessage>,
}

struct Endpoint {
    gate: Gate,
    url: Url,
    token: Option<String>,
    time: Duration,
    session: OnceLock<String>,
    version: OnceLock<String>,
    heard: UnboundedSender<ServerJsonRpcMessage>,
}

impl Http {
    pub fn new(gate: Gate, url: Url, token: Option<String>, time: Duration) -> Self {
        let ((heard, inbox), session, version) = (mpsc::unbounded_channel(), OnceLock::new(), OnceLock::new());
        Self { endpoint: Arc::new(Endpoint { gate, url, token, time, session, version, heard }), inbox }
    }
}

impl Transport<RoleClient> for Http {
    type Error = Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = Result<()>> + Send + 'static {
        let endpoint = Arc::clone(&self.endpoint);
        off_thread(move || endpoint.post(&serde_json::to_value(message)?))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.inbox.recv().await
    }

    async fn close(&mut self) -> Result<()> {
        let endpoint = Arc::clone(&self.endpoint);
        off_thread(move || {
            if endpoint.session.get().is_some() {
                endpoint.gate.send(Request {
                    method: Method::DELETE,
                    time: super::link::FAREWELL,
                    ..endpoint.request()?
                })?;
            }
            Ok(())
        })
        .await
    }
}

async fn off_thread(work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Err(Error::failed("The request broke off.")))
}

impl Endpoint {
    /// [`super::link::Link::call`] lets nothing private get this far.
    fn request(&self) -> Result<Request> {
        let request = Request::new(Route::Axis(Axis::McpClient), Sensitivity::Ordinary, "mcp", self.url.clone());
        let bearer = self.token.as_ref().map(|token| format!("Bearer {token}"));
        let headers = [
            ("accept", Some("application/json, text/event-stream")),
            ("authorization", bearer.as_deref()),
            ("mcp-session-id", self.session.get().map(String::as_str)),
            ("mcp-protocol-version", self.version.get().map(String::as_str)),
        ];
        let mut given = headers.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.try_fold(Request { time: self.time, ..request }, |request, (name, value)| request.header(name, value))
    }

    /// Sends a message and, if it is a request, passes on what comes until its answer has.
    fn post(&self, message: &Value) -> Result<()> {
        let mut response = self.gate.send(self.request()?.post_json(message)?)?;
        if !response.status.is_success() {
            let denied = matches!(response.status.as_u16(), 401 | 403);
            let hint = if denied { "Check the token that token_env names." } else { "Check its url." };
            return Err(Error::failed(format!("It answered {}.", response.status)).hint(hint));
        }
        if let Some(session) = response.header("mcp-session-id") {
            self.session.get_or_init(|| session.into());
        }
        if message["id"].is_null() || message["method"].is_null() {
            return Ok(());
        }
        let unanswered = || Error::failed("It did not answer in MCP.").hint("Check its url.");
        if !response.header("content-type").is_some_and(|kind| kind.starts_with("text/event-stream")) {
            return self.hear(&response.bytes()?, &message["id"]).then_some(()).ok_or_else(unanswered);
        }
        let mut data = String::new();
        for line in BufReader::new(response).lines() {
            let line = line.map_err(|error| Error::failed(format!("Its answer broke off: {}.", cause(&error))))?;
            if let Some(part) = line.strip_prefix("data:") {
                data.extend([part, "\n"]);
            } else if line.is_empty() && self.hear(std::mem::take(&mut data).as_bytes(), &message["id"]) {
                return Ok(());
            }
        }
        Err(unanswered())
    }

    /// Passes a message on, and says whether it answers the request with this id.
    fn hear(&self, json: &[u8], id: &Value) -> bool {
        let Ok(value) = serde_json::from_slice::<Value>(json) else { return false };
        if let Some(version) = value["result"]["protocolVersion"].as_str() {
            self.version.get_or_init(|| version.into());
        }
        let answers = value["id"] == *id && value["method"].is_null();
        serde_json::from_value(value).is_ok_and(|message| self.heard.send(message).is_ok()) && answers
    }
}
