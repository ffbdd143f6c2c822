//! Language models behind one blocking interface, on the gate and under a budget.
//!
//! ```text
//! let llm = app.llm()?;
//! let Some(model) = llm.roster.for_role("research", None)? else { return without_a_model() };
//! let request = Request::new("research", sensitivity, llm::prompt(&app.home, "research", &[])?, question);
//! let (answer, reply) = llm.ask_for::<Answer>(&model, &request)?;
//! ```
//!
//! For a tool loop, push `Turn::Model(reply)` and `Turn::Results` on the request and ask again.

mod answer;
mod embed;
mod exchange;
mod failure;
mod locality;
mod model;
mod offers;
mod price;
mod prompts;
mod rejection;
mod request;
mod roster;
mod shape;
pub mod spend;
mod tab;
mod transcribe;
mod trial;
mod wire;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use failure::{Cause, Failure};
pub use model::{Api, Model};
pub use offers::{Offer, Source};
pub use price::Price;
pub use prompts::prompt;
pub use request::{Reply, Request, RunBudget, Tokens, Tool, ToolCall, ToolResult, Turn};
pub use roster::{Roster, faults, no_model};
pub use shape::Shape;
pub use tab::Tab;
pub use trial::Ability;

use self::answer::{Check, OnText};
use crate::clock::Clock;
pub use crate::config::Effort;
use crate::config::{Config, Home};
use crate::egress::{self, http::Gate};
use crate::error::{Error, Result};
use crate::model::{Axis, Sensitivity};
use crate::store::Store;

/// For one piece of work; threads may share it. It writes to the store itself, so never use it inside a write.
pub struct Llm {
    pub roster: Roster,
    home: Home,
    config: Arc<Config>,
    clock: Clock,
    gate: Gate,
    store: Mutex<Store>,
    /// What servers have said about their models, by identity.
    local: Mutex<BTreeMap<String, bool>>,
}

impl Llm {
    pub fn open(home: &Home, config: Arc<Config>, clock: Clock) -> Result<Self> {
        Ok(Self {
            roster: Roster::load(home, Arc::clone(&config))?,
            home: home.clone(),
            config,
            clock,
            gate: Gate::open(home, clock)?,
            store: Mutex::new(Store::open(home)?),
            local: Mutex::default(),
        })
    }

    /// Asks the model, then its fallbacks. Private work that it may not see goes to a local model, or is withheld.
    pub fn ask(&self, model: &Model, request: &Request) -> Result<Reply, Failure> {
        self.ask_in_order(model, request, &|_| Ok(()), None)
    }

    /// Like [`Llm::ask`], handing over the text as it comes. After the first piece no other model takes over.
    pub fn stream(&self, model: &Model, request: &Request, mut on_text: impl FnMut(&str)) -> Result<Reply, Failure> {
        self.ask_in_order(model, request, &|_| Ok(()), Some(&mut on_text))
    }

    /// Like [`Llm::ask`], for a request without tools whose answer is a `T`. The shape is `T`'s unless it has one.
    pub fn ask_for<T: DeserializeOwned + JsonSchema>(
        &self,
        model: &Model,
        request: &Request,
    ) -> Result<(T, Reply), Failure> {
        let shape = request.shape.clone().map_or_else(Shape::of::<T>, Ok)?;
        let request = Request { shape: Some(shape), tools: Vec::new(), ..request.clone() };
        let check = |value: &Value| T::deserialize(value).map(drop).map_err(|error| error.to_string());
        let reply = self.ask_in_order(model, &request, &check, None)?;
        Ok((serde_json::from_str(&reply.text).map_err(Error::from)?, reply))
    }

    /// Whether this very model may see private text, for callers that can leave the private part out.
    /// A no is written in the ledger.
    pub fn may_see_private(&self, model: &Model, purpose: &str) -> Result<bool, Failure> {
        if self.is_local(model, Sensitivity::Private)? {
            return Ok(true);
        }
        match self.admit(&self.config, model, Sensitivity::Private, purpose) {
            Err(failure) if failure.cause == Cause::Withheld => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// What the other ways of asking come to. `check` looks at an answer that fits the shape, and its error is repaired.
    pub fn ask_in_order(
        &self,
        model: &Model,
        request: &Request,
        check: Check<'_>,
        mut on_text: OnText<'_, '_>,
    ) -> Result<Reply, Failure> {
        let (streams, mut shown) = (on_text.is_some(), false);
        let mut failures: Vec<Failure> = Vec::new();
        for candidate in self.candidates(model, request)? {
            let mut show = |text: &str| {
                shown = true;
                on_text.iter_mut().for_each(|on_text| on_text(text));
            };
            let outcome = self.is_local(&candidate, request.sensitivity).and_then(|local| {
                // Even with private-inference open, private text goes only to the cloud model that was asked for.
                if request.sensitivity == Sensitivity::Private && !local && candidate.name != model.name {
                    return Err(Cause::Withheld.of(exchange::withheld(&candidate)));
                }
                self.answer(&candidate, local, request, check, if streams { Some(&mut show) } else { None })
            });
            match outcome {
                Ok(reply) => return Ok(reply),
                Err(failure) if shown || failure.cause == Cause::Internal => return Err(failure),
                Err(failure) => failures.push(failure),
            }
        }
        // A local model's trouble says more than that a cloud model was passed over.
        failures.sort_by_key(|failure| failure.cause == Cause::Withheld);
        let all = failures.into_iter().reduce(|mut first, next| {
            first.error.message.extend([" ", &next.error.message]);
            first
        });
        Err(all.expect("there is always a candidate"))
    }

    /// The models to try, in order.
    fn candidates(&self, model: &Model, request: &Request) -> Result<Vec<Model>> {
        if model.alone {
            return Ok(vec![model.clone()]);
        }
        // A tool loop stays with the model that began it.
        if let [.., Turn::Model(reply), Turn::Results(_)] = &request.turns[..] {
            return Ok(vec![if reply.model == model.name {
                model.clone()
            } else {
                self.roster.named(&reply.model)?
            }]);
        }
        let mut candidates = vec![model.clone()];
        for name in &model.settings.fallback {
            candidates.push(self.roster.named(name)?);
        }
        let opted_in = egress::check(&self.config, Axis::CloudInference, Sensitivity::Private).is_ok();
        if request.sensitivity == Sensitivity::Private && !opted_in {
            let preferred = self.config.roles.get("private").map(|name| self.roster.named(name)).transpose()?;
            let others = preferred.into_iter().chain(self.roster.chatting().into_iter().flatten());
            candidates.extend(others.filter(Model::seems_local));
        }
        let mut seen = std::collections::BTreeSet::new();
        candidates.retain(|candidate| seen.insert(candidate.identity()));
        Ok(candidates)
    }

    /// Its own connection, for as short a time as can be.
    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
