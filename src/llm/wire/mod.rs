//! The providers' own formats. Each is a set of pure functions from and to JSON.

mod anthropic;
mod gemini;
pub(super) mod ollama;
pub(super) mod openai;

use std::borrow::Cow;

use serde_json::Value;
use url::Url;

use super::{Api, Effort, Model, Request, Shape, Tokens, ToolCall, Turn};
use crate::egress::http;
use crate::error::Result;

pub(super) struct Dialect {
    pub write: fn(&Draft<'_>) -> (Url, Value),
    pub read: fn(&Value) -> Said,
    pub tokens: fn(&Value) -> Option<Tokens>,
    pub fold: Fold,
    /// A turn of the model that holds only this text.
    pub plain_turn: fn(&str) -> Value,
    pub embedder: Option<Embedder>,
}

pub(super) struct Embedder {
    pub write: fn(&Model, &[&str]) -> (Url, Value),
    pub read: fn(&Value) -> Vec<&Value>,
    pub tokens: fn(&Value) -> Option<Tokens>,
}

/// Adds one event of a stream to the answer so far, which starts as an empty object.
pub(super) type Fold = fn(&mut Value, &Value) -> Piece;

#[derive(Default)]
pub(super) struct Piece {
    pub text: String,
    /// The answer is complete, though its token counts may follow.
    pub last: bool,
}

/// A request as it goes to one model.
pub(super) struct Draft<'a> {
    pub model: &'a Model,
    pub local: bool,
    pub request: &'a Request,
    pub system: String,
    pub turns: Cow<'a, [Turn]>,
    pub effort: Option<Effort>,
    /// For the provider to enforce. The system text describes it in any case.
    pub shape: Option<&'a Shape>,
    pub stream: bool,
}

pub(super) struct Said {
    pub raw: Value,
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Done,
    Paused,
    CutOff,
    Declined,
    Overflow,
    Failed,
}

impl<'a> Draft<'a> {
    pub fn new(model: &'a Model, local: bool, request: &'a Request, turns: Cow<'a, [Turn]>) -> Self {
        // Under an enforced shape, many servers cannot call a tool.
        let shape = request.shape.as_ref().filter(|_| request.tools.is_empty());
        let effort = model.settings.effort.or(request.effort);
        Self { model, local, request, system: request.system.clone(), turns, effort, shape, stream: false }
    }

    /// Drops the option that a provider objected to, and says whether there was one. Which a model takes is not listed anywhere.
    pub fn give_way(&mut self, objection: &str) -> bool {
        let names = |words: &[&str]| words.iter().any(|word| objection.contains(word));
        names(&["effort", "think"]) && self.effort.take().is_some()
            || names(&["response_format", "schema", "output_config.format"]) && self.shape.take().is_some()
    }
}

pub(super) fn dialect(api: Api) -> &'static Dialect {
    match api {
        Api::Anthropic => &anthropic::DIALECT,
        Api::Gemini => &gemini::DIALECT,
        Api::Ollama => &ollama::DIALECT,
        Api::Deepseek => &openai::DEEPSEEK,
        Api::Openai | Api::OpenaiCompat => &openai::DIALECT,
    }
}

pub(super) fn authorize(model: &Model, mut request: http::Request) -> Result<http::Request> {
    if model.api == Api::Anthropic {
        request = request.header("anthropic-version", "2023-06-01")?;
    }
    let Some(key) = model.key() else { return Ok(request) };
    match model.api {
        Api::Anthropic => request.header("x-api-key", &key),
        Api::Gemini => request.header("x-goog-api-key", &key),
        _ if model.is_azure() => request.header("api-key", &key),
        _ => request.header("authorization", &format!("Bearer {key}")),
    }
}

/// Continues text with text, a list with a list and an object field by field. Anything else takes the old value's place.
pub(super) fn append(whole: &mut Value, more: &Value) {
    match (whole, more) {
        (_, Value::Null) => {}
        (Value::String(whole), Value::String(more)) => whole.push_str(more),
        (Value::Array(whole), Value::Array(more)) => whole.extend(more.iter().cloned()),
        (Value::Object(whole), Value::Object(more)) => {
            for (key, more) in more {
                match whole.entry(key).or_insert(Value::Null) {
                    // Some servers repeat these in every piece.
                    Value::String(old) if !old.is_empty() && ["role", "id", "type", "name"].contains(&key.as_str()) => {
                    }
                    old => append(old, more),
                }
            }
        }
        (whole, more) => *whole = more.clone(),
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A count of tokens, kept small enough to add up whatever a server claims.
fn count(value: &Value) -> Option<u64> {
    value.as_u64().map(|count| count.min(u32::MAX.into()))
}

/// Arguments come as an object, as JSON in a string, or not at all.
fn call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::String(text) if !text.trim().is_empty() => {
            serde_json::from_str(text).map_err(|error| format!("the arguments are not JSON ({error})"))
        }
        Value::String(_) | Value::Null => Ok(serde_json::json!({})),
        other => Ok(other.clone()),
    };
    ToolCall { id: id.as_str().map(Into::into), name: string(name).into(), arguments }
}
