//! The fake's routes.

use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{self, DefaultBodyLimit};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::{Call, Script, State, checks, replies};

pub(super) fn routes(state: Arc<Mutex<State>>) -> Router {
    Router::new().fallback(handle).layer(DefaultBodyLimit::disable()).with_state(state)
}

async fn handle(state: extract::State<Arc<Mutex<State>>>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let response =
        respond(&mut state.lock().unwrap(), &uri, &headers, serde_json::from_slice(&body).unwrap_or_default());
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

fn respond(state: &mut State, uri: &Uri, headers: &HeaderMap, body: Value) -> Option<Response> {
    state.requests += 1;
    let provider = match uri.path() {
        "/api/tags" | "/api/show" => return Some(look_up(state, uri.path(), &body)),
        "/api/chat" | "/api/embed" => "ollama",
        "/v1/messages" => "anthropic",
        "/v1/chat/completions" | "/v1/embeddings" => "openai-compat",
        "/openai/v1/chat/completions" | "/openai/v1/embeddings" => "openai",
        "/deepseek/chat/completions" => "deepseek",
        path if path.starts_with("/openai/deployments/") => "azure",
        path if path.starts_with("/v1beta/models/") => "gemini",
        _ => return Some(StatusCode::NOT_FOUND.into_response()),
    };
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_str().unwrap().into())).collect();
    let call = Call { provider: provider.into(), path: uri.to_string(), headers, body };
    state.calls.push(call.clone());
    if !state.keyless && !checks::has_key(&call) {
        let offered = call.headers.values().find(|value| value.contains("sk-")).cloned().unwrap_or_default();
        let status = if provider == "gemini" { 400 } else { 401 };
        return Some(replies::error(&call, status, &format!("API key not valid: {offered}")));
    }
    if provider == "ollama" && !state.pulled.iter().any(|(name, _)| call.body["model"] == *name) {
        return Some(replies::error(&call, 404, "model not found"));
    }
    if let Err(violation) = checks::request(&call, &state.issued) {
        state.violations.push(format!("{provider}: {violation}"));
        return Some(replies::error(&call, 400, &violation));
    }
    let own = call.role().and_then(|role| state.roles.get_mut(&role)?.pop_front());
    let step = match own.or_else(|| state.script.pop_front()) {
        None if call.path.to_lowercase().contains("embed") => {
            return Some(Json(replies::embeddings(&call)).into_response());
        }
        step => step.unwrap_or_else(|| state.rule.as_ref().map_or_else(|| call.any_answer(), |rule| rule(&call))),
    };
    match step {
        Script::Hang => None,
        Script::Error(status, message) => Some(replies::error(&call, status, &message)),
        Script::Raw(status, headers, body) => {
            let headers: HeaderMap =
                headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            Some((StatusCode::from_u16(status).unwrap(), headers, body).into_response())
        }
        step => Some(replies::answer(&call, &step, &mut state.issued)),
    }
}

/// Without pulled models it is no Ollama.
fn look_up(state: &State, path: &str, body: &Value) -> Response {
    let entry = |(name, forwarded): &(String, bool)| {
        let name = if name.contains(':') { name.clone() } else { format!("{name}:latest") };
        let mut entry = json!({"name": name, "model": name});
        if *forwarded {
            entry["remote_host"] = "https://ollama.example:443".into();
        }
        entry
    };
    let found = match path {
        "/api/show" => state.pulled.iter().find(|(name, _)| body["model"] == *name).map(entry),
        _ => (!state.pulled.is_empty()).then(|| json!({"models": Value::from_iter(state.pulled.iter().map(entry))})),
    };
    found.map_or((StatusCode::NOT_FOUND, Json(json!({"error": "not found"}))).into_response(), |found| {
        Json(found).into_response()
    })
}
