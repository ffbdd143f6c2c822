//! Reading a provider's errors: what they mean, whether to try again, and what of them may be shown.

use std::time::Duration;

use serde_json::Value;

use super::exchange::Exchange;
use super::{Api, Cause, Failure, Model};
use crate::egress::http::{Fault, Response, Stage};
use crate::error::Error;
use crate::model::{Sensitivity, text};

const OVERFLOW: [&str; 7] = [
    "context_length_exceeded",
    "exceed_context_size",
    "context length",
    "context window",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "request_too_large",
];
const NO_MONEY: [&str; 4] = ["insufficient_quota", "billing_error", "credit balance", "insufficient balance"];

/// An attempt that failed.
pub(super) struct Rejection {
    pub failure: Failure,
    pub retry: bool,
    /// What the provider asked for.
    pub wait: Option<Duration>,
    /// What it said against the request's form, in lower case. Never shown.
    pub objection: String,
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        Self { failure, retry: false, wait: None, objection: String::new() }
    }
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Failure::from(error).into()
    }
}

pub(super) fn unanswered(model: &Model, fault: Fault) -> Rejection {
    let error = fault.error.at(format!("Model {}", model.name));
    if fault.stage == Stage::Refused {
        return Cause::Closed.of(error).into();
    }
    let error = if model.seems_local() { error.hint("Start its server, or check its base_url.") } else { error };
    Rejection { retry: true, ..Cause::Unavailable.of(error).into() }
}

/// A 200 whose body cannot be used.
pub(super) fn broken(model: &Model, what: &str, retry: bool) -> Rejection {
    let error = Error::failed(format!("Model {}: {what}", model.name)).hint("Try again, or check its base_url.");
    Rejection { retry, ..Cause::Unavailable.of(error).into() }
}

/// The error that a 200 holds, if any.
pub(super) fn inside(exchange: &Exchange<'_>, body: &Value, may_retry: bool) -> Option<Rejection> {
    let error = body.get("error").filter(|error| !error.is_null())?;
    let status = error["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500);
    let rejection = classify(exchange, status, body);
    Some(Rejection { retry: rejection.retry && may_retry, objection: String::new(), ..rejection })
}

pub(super) fn of_response(exchange: &Exchange<'_>, response: &mut Response) -> Rejection {
    let body: Value = response.bytes().ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
    // Gemini's OpenAI-style route wraps its error in an array.
    let body = body.get(0).unwrap_or(&body);
    let rejection = classify(exchange, response.status.as_u16(), body);
    let mut details = body["error"]["details"].as_array().into_iter().flatten();
    let wait = response.header("retry-after").or_else(|| details.find_map(|detail| detail["retryDelay"].as_str()));
    Rejection {
        retry: response.header("x-should-retry").and_then(|told| told.parse().ok()).unwrap_or(rejection.retry),
        wait: wait.and_then(|wait| Duration::try_from_secs_f64(wait.trim_end_matches('s').parse().ok()?).ok()),
        ..rejection
    }
}

fn classify(exchange: &Exchange<'_>, status: u16, body: &Value) -> Rejection {
    let (model, said) = (exchange.model, body.to_string().to_lowercase());
    let says = |fragments: &[&str]| fragments.iter().any(|fragment| said.contains(fragment));
    let name = &model.name;
    let (cause, what, hint) = match status {
        _ if status == 402 || says(&NO_MONEY) => {
            (Cause::Rejected, "has no credit left", "Top up the account with its provider.".into())
        }
        _ if status == 401 || status == 400 && says(&["api key not valid", "api_key_invalid"]) => {
            (Cause::Rejected, "did not accept the key", model.key_advice())
        }
        _ if status == 413 || status != 429 && says(&OVERFLOW) => {
            (Cause::Overflow, "cannot take that much text", "Give it a larger context, or use another model.".into())
        }
        400 if says(&["content_filter"]) => (Cause::Declined, "declined to answer", "Try another model.".into()),
        403 => (Cause::Rejected, "may not be used with this key", model.key_advice()),
        404 if model.api == Api::Ollama => {
            (Cause::Rejected, "is not in Ollama", format!("Fetch it with `ollama pull {}`.", model.id))
        }
        300..400 | 404 | 405 => (Cause::Rejected, "was not found", format!("Check models.{name}.model and base_url.")),
        408 | 409 | 429 | 500.. => (Cause::Unavailable, "is busy or failing", "Try again later.".into()),
        _ => (Cause::Rejected, "rejected the request", format!("`lodge models test {name}` checks its settings.")),
    };
    // A server's words may quote the request.
    let message = [&body["error"]["message"], &body["error"], &body["message"]].into_iter().find_map(Value::as_str);
    let message = message.filter(|_| exchange.sensitivity == Sensitivity::Ordinary && status != 401);
    let quote = message.map(|message| format!(": {}", without_secrets(model, message))).unwrap_or_default();
    let error = Error::failed(format!("Model {name} {what} ({status}{quote}).")).hint(hint);
    let objection = if cause == Cause::Rejected && matches!(status, 400 | 422) { said } else { String::new() };
    Rejection { retry: cause == Cause::Unavailable, objection, ..cause.of(error).into() }
}

/// Drops each word that holds an end of a secret, since servers quote keys whole and in part.
fn without_secrets(model: &Model, message: &str) -> String {
    let in_address = model.base.query_pairs().filter(|(name, _)| name != "api-version").map(|(_, value)| value.into());
    let secrets: Vec<String> = in_address.chain(model.key()).chain(model.base.password().map(Into::into)).collect();
    let ends = secrets
        .iter()
        .flat_map(|secret| [secret.get(..6).or(Some(secret)), secret.get(secret.len().saturating_sub(4)..)]);
    let ends: Vec<&str> = ends.flatten().filter(|end| !end.is_empty()).collect();
    let words =
        message.split_whitespace().map(|word| if ends.iter().any(|end| word.contains(end)) { "[key]" } else { word });
    text::one_line(words.collect::<Vec<_>>().join(" ").trim_end_matches('.'), 240).into_owned()
}
