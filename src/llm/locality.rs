//! Finding out whether a model runs on the user's own machines.

use std::sync::PoisonError;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Api, Cause, Failure, Llm, Model, wire};
use crate::egress::http::{Request, Route};
use crate::error::Error;
use crate::model::Sensitivity;

impl Llm {
    /// Whether a model is local. A server on this machine is asked, since Ollama forwards some models to its cloud.
    pub fn is_local(&self, model: &Model, sensitivity: Sensitivity) -> Result<bool, Failure> {
        if !model.seems_local() || model.settings.local.is_some() {
            return Ok(model.seems_local());
        }
        let known = || self.local.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(local) = known().get(&model.identity()) {
            return Ok(*local);
        }
        let local = match self.is_forwarded(model) {
            Ok(forwarded) => !forwarded,
            // An OpenAI-style server is seldom Ollama, and may fail on a route that it does not have.
            Err(_) if model.api != Api::Ollama && sensitivity == Sensitivity::Ordinary => return Ok(true),
            Err(failure) => return Err(failure),
        };
        known().insert(model.identity(), local);
        Ok(local)
    }

    fn is_forwarded(&self, model: &Model) -> Result<bool, Failure> {
        let plain = |name: &str| name.to_lowercase().trim_end_matches(":latest").to_owned();
        let listed = self.pulled(model, Duration::from_secs(20))?;
        let mut entries = listed.iter().flatten().filter(|entry| {
            ["name", "model"].iter().any(|key| entry[key].as_str().is_some_and(|name| plain(name) == plain(&model.id)))
        });
        if entries.any(is_remote) {
            return Ok(true);
        }
        if listed.is_none() && model.api != Api::Ollama {
            return Ok(false);
        }
        let show = look_up(model, "/api/show").post_json(&json!({"model": model.id}))?;
        Ok(self.ask_server(model, show)?.is_some_and(|entry| is_remote(&entry)))
    }

    /// Ollama's list of models, or None from a server that is no Ollama.
    pub(super) fn pulled(&self, model: &Model, time: Duration) -> Result<Option<Vec<Value>>, Failure> {
        let list = self.ask_server(model, Request { time, ..look_up(model, "/api/tags") })?;
        Ok(list.and_then(|list| list["models"].as_array().cloned()))
    }

    /// None if the server has no such thing. A server that fails might be hiding a cloud model, so that is an error.
    fn ask_server(&self, model: &Model, request: Request) -> Result<Option<Value>, Failure> {
        let unsure = |error: Error| Cause::Unavailable.of(error.at(format!("Model {}", model.name)));
        let sent = self.gate.send(wire::authorize(model, request)?);
        let mut response =
            sent.map_err(|fault| unsure(fault.error.hint("Start its server, or check its base_url.")))?;
        match response.status.as_u16() {
            200 => Ok(serde_json::from_slice(&response.bytes().map_err(unsure)?).ok()),
            status @ (408 | 429 | 500 | 502..) => Err(unsure(
                Error::failed(format!(
                    "its server answered {status} when asked whether it is local, so nothing was sent."
                ))
                .hint("Try again when the server is ready."),
            )),
            _ => Ok(None),
        }
    }
}

pub(super) fn is_remote(entry: &Value) -> bool {
    entry["remote_host"].as_str().is_some_and(|host| !host.is_empty())
}

fn look_up(model: &Model, route: &str) -> Request {
    Request::new(Route::LocalModel, Sensitivity::Ordinary, "model look-up", wire::ollama::url(model, route))
}
