//! One HTTP call to a model: past the gate, inside the budget, with retries.

use std::io::{BufRead, BufReader};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use url::Url;

use super::rejection::{self, Rejection};
use super::spend::{self, Claim};
use super::{Cause, Failure, Llm, Model, Price, RunBudget, Tokens, wire};
use crate::clock::Moment;
use crate::config::Config;
use crate::egress::http::{self, Response, Route, Stage};
use crate::egress::{self, Passage};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity, Usd};

const RETRIES: u32 = 2;
/// A provider that asks for more patience than this is left to a fallback or to a later run.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// What a provider may add to a prompt, such as its instructions for tools.
const ADDED_TOKENS: u64 = 600;

pub(super) struct Exchange<'a> {
    pub model: &'a Model,
    pub local: bool,
    pub purpose: &'static str,
    pub sensitivity: Sensitivity,
    pub run: &'a RunBudget,
    pub abandoned: Option<&'a AtomicBool>,
    pub url: Url,
    pub body: Value,
    /// Sent in the place of `body`.
    pub upload: Option<Upload>,
    /// A limit on the tokens sent, where one is known.
    pub most_input: Option<u64>,
    pub max_tokens: u32,
    pub tokens_of: fn(&Value) -> Option<Tokens>,
}

impl Exchange<'_> {
    fn require_wanted(&self) -> Result<()> {
        let is_abandoned = self.abandoned.is_some_and(|flag| flag.load(Ordering::Relaxed));
        if is_abandoned { Err(Error::refused("The answer is no longer wanted.")) } else { Ok(()) }
    }
}

/// A body that is not JSON, and is not billed by the token.
pub(super) struct Upload {
    pub content_type: String,
    pub bytes: Vec<u8>,
    pub cost: Usd,
}

/// Takes an answer that comes in pieces.
pub(super) struct Stream<'a> {
    pub fold: wire::Fold,
    pub on_text: &'a mut dyn FnMut(&str),
}

pub(super) struct Received {
    pub body: Value,
    pub tokens: Tokens,
    pub cost: Usd,
}

impl Llm {
    pub(super) fn exchange(
        &self,
        exchange: &Exchange<'_>,
        mut stream: Option<Stream<'_>>,
    ) -> Result<Received, Rejection> {
        let deadline = Instant::now() + exchange.model.time();
        let mut retries = 0;
        loop {
            let rejection = match self.attempt(exchange, stream.as_mut(), deadline) {
                Ok(received) => return Ok(received),
                Err(rejection) => rejection,
            };
            let wait = rejection.wait.unwrap_or(Duration::from_millis(500 << retries));
            if !rejection.retry || retries == RETRIES || wait > LONGEST_WAIT || Instant::now() + wait >= deadline {
                return Err(rejection);
            }
            std::thread::sleep(wait);
            retries += 1;
        }
    }

    /// Refuses, in the ledger too, what the gate would not let through to a cloud model.
    pub(super) fn admit(
        &self,
        config: &Config,
        model: &Model,
        sensitivity: Sensitivity,
        purpose: &str,
    ) -> Result<(), Failure> {
        let axis = Axis::CloudInference;
        let Err(error) = egress::check(config, axis, sensitivity) else { return Ok(()) };
        let passage = Passage { axis, sensitivity, host: model.host(), purpose, bytes: 0 };
        match egress::admit(&self.store(), config, passage, self.clock.now()) {
            Err(other) if other != error => Err(other.into()),
            _ if sensitivity == Sensitivity::Private => Err(Cause::Withheld.of(withheld(model))),
            _ => Err(Cause::Closed.of(error.at(format!("Model {} is not local", model.name)))),
        }
    }

    /// Each attempt has its own reservation, since one that timed out may still be billed.
    fn attempt(
        &self,
        exchange: &Exchange<'_>,
        stream: Option<&mut Stream<'_>>,
        deadline: Instant,
    ) -> Result<Received, Rejection> {
        let Exchange { model, local, purpose, sensitivity, run, .. } = *exchange;
        exchange.require_wanted()?;
        // Read afresh, so that a lowered cap stops work that is under way.
        let config = Config::load(&self.home)?;
        if !local {
            self.admit(&config, model, sensitivity, purpose)?;
        }
        model.require_key().map_err(|error| Cause::Rejected.of(error))?;
        let route = if local { Route::LocalModel } else { Route::Axis(Axis::CloudInference) };
        let request = http::Request::new(route, sensitivity, purpose, exchange.url.clone());
        let request = match &exchange.upload {
            Some(upload) => request.with_body(http::Method::POST, &upload.content_type, upload.bytes.clone()),
            None => request.post_json(&exchange.body),
        }?;
        let time = deadline.saturating_duration_since(Instant::now());
        let request = wire::authorize(model, http::Request { time, max_bytes: 64_000_000, ..request })?;

        let price = if local { Price::default() } else { model.price };
        // No token is shorter than a byte.
        let input = exchange.most_input.unwrap_or(u64::MAX).min(request.body.len() as u64) + ADDED_TOKENS;
        let most = Tokens { input, cached: 0, newly_cached: input, output: exchange.max_tokens.into() };
        let flat = exchange.upload.as_ref().filter(|_| !local).map(|upload| upload.cost);
        let claim = Claim { model, purpose, run, worst: flat.unwrap_or(price.of(most)) };
        let moment = Moment { now: self.clock.now(), zone: config.zone };
        let call = self.store().write(|tx| spend::reserve(tx, &config.budget, &claim, moment))??;
        let release = || self.store().write(|tx| spend::release(tx, call));

        let mut response = match self.gate.send(request) {
            Ok(response) => response,
            Err(fault) => {
                if fault.stage != Stage::Sent {
                    release()?;
                }
                return Err(rejection::unanswered(model, fault));
            }
        };
        if !response.status.is_success() {
            // A gateway that gave up waiting says nothing about what the model behind it did.
            if !matches!(response.status.as_u16(), 504 | 524) {
                release()?;
            }
            return Err(rejection::of_response(exchange, &mut response));
        }
        let body = read(exchange, &mut response, stream)?;
        let reported = (exchange.tokens_of)(&body);
        let guess = || Tokens { input, output: most.output.min(body.to_string().len() as u64), ..Tokens::default() };
        let (tokens, cost) = (reported.unwrap_or_default(), flat.unwrap_or(price.of(reported.unwrap_or_else(guess))));
        self.store().write(|tx| spend::settle(tx, call, tokens, cost, price.assumed || reported.is_none()))?;
        Ok(Received { body, tokens, cost })
    }
}

pub(super) fn withheld(model: &Model) -> Error {
    Error::refused(format!("This is private and {} is not a local model, so it was withheld.", model.name))
        .hint("Set up a local model, or open the cloud-inference and private-inference axes.")
}

/// The whole answer. A stream is folded into the form that it has without streaming.
fn read(exchange: &Exchange<'_>, response: &mut Response, stream: Option<&mut Stream<'_>>) -> Result<Value, Rejection> {
    let broken = |what: &str, retry| rejection::broken(exchange.model, what, retry);
    // Some servers answer in one piece whatever they were asked.
    let is_whole = response.header("content-type").is_some_and(|kind| kind.starts_with("application/json"));
    let Some(stream) = stream.filter(|_| !is_whole) else {
        let bytes = response.bytes().map_err(|error| broken(&error.message, true))?;
        let body: Value = serde_json::from_slice(&bytes).map_err(|_| broken("Its answer is not JSON.", true))?;
        return rejection::inside(exchange, &body, true).map_or(Ok(body), Err);
    };
    // Once some text has been shown, another attempt would show it twice.
    let (mut whole, mut shown, mut ended) = (serde_json::json!({}), false, false);
    for line in BufReader::new(response).lines() {
        let line = line.map_err(|error| broken(&format!("Its answer broke off: {}.", http::cause(&error)), !shown))?;
        exchange.require_wanted()?;
        // Server-sent events and Ollama's lines both hold one object a line.
        let data = line.strip_prefix("data:").unwrap_or(&line).trim();
        if data == "[DONE]" {
            break;
        }
        if !data.starts_with('{') {
            continue;
        }
        let event: Value = serde_json::from_str(data).map_err(|_| broken("Its answer is not JSON.", !shown))?;
        if let Some(rejection) = rejection::inside(exchange, &event, !shown) {
            return Err(rejection);
        }
        let piece = (stream.fold)(&mut whole, &event);
        ended |= piece.last;
        if !piece.text.is_empty() {
            shown = true;
            (stream.on_text)(&piece.text);
        }
    }
    if ended { Ok(whole) } else { Err(broken("Its answer broke off.", !shown)) }
}
