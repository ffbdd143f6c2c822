//! What a model is asked and what it answers, in terms that no provider owns.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Shape;
use crate::config::Effort;
use crate::model::{Sensitivity, Usd, text};

#[derive(Clone, Debug)]
pub struct Request {
    /// For the ledger and `usage`. Never content.
    pub purpose: &'static str,
    /// The highest label of anything in it.
    pub sensitivity: Sensitivity,
    pub system: String,
    /// Begins and ends with a turn that is not the model's.
    pub turns: Vec<Turn>,
    pub tools: Vec<Tool>,
    /// What the answer has to look like, unless it calls a tool.
    pub shape: Option<Shape>,
    /// Left out for a model that rejects it.
    pub effort: Option<Effort>,
    /// For the answer and the reasoning together. This many are reserved from the budget.
    pub max_tokens: u32,
    /// Its beginning will be sent again soon, so it pays to have the provider cache it.
    pub cache: bool,
    /// A run of its own, unless it is given one.
    pub run: RunBudget,
    /// Set by a caller that has stopped waiting. No retry, repair or fallback is then paid for.
    pub abandoned: Arc<AtomicBool>,
}

impl Request {
    pub fn new(
        purpose: &'static str,
        sensitivity: Sensitivity,
        system: impl Into<String>,
        question: impl Into<String>,
    ) -> Self {
        Self {
            purpose,
            sensitivity,
            system: system.into(),
            turns: vec![Turn::User(question.into())],
            tools: Vec::new(),
            shape: None,
            effort: None,
            max_tokens: 4096,
            cache: false,
            run: RunBudget::fresh(),
            abandoned: Arc::default(),
        }
    }
}

/// Calls under one key share one cap, across threads, processes and restarts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunBudget {
    pub key: String,
    /// In place of `budget.per_run`.
    pub cap: Option<Usd>,
}

impl RunBudget {
    pub fn fresh() -> Self {
        Self { key: text::random_token(8), cap: None }
    }
}

/// Turns can be stored as JSON, and replayed to any model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Turn {
    User(String),
    Model(Reply),
    /// One for each call in the turn before.
    Results(Vec<ToolResult>),
}

impl Turn {
    /// Adds the user's words. Some chat templates reject two turns of the user in a row.
    pub fn push_text(turns: &mut Vec<Self>, text: String) {
        match turns.last_mut() {
            Some(Self::User(last)) => last.extend(["\n\n", &text]),
            _ => turns.push(Self::User(text)),
        }
    }

    /// The most tokens that a tool loop's next prompt can have: those counted last time, and one for each new byte.
    pub(super) fn most_tokens(turns: &[Self]) -> Option<u64> {
        /// For a result's id, name and framing.
        const AROUND_RESULT: usize = 200;
        let (reply, results, said) = match turns {
            [.., Self::Model(reply), Self::Results(results)] => (reply, results, 0),
            [.., Self::Model(reply), Self::Results(results), Self::User(said)] => (reply, results, said.len()),
            _ => return None,
        };
        let new = said + results.iter().map(|result| result.text.len() + AROUND_RESULT).sum::<usize>();
        let Tokens { input, output, .. } = reply.tokens;
        (input > 0).then(|| input.saturating_add(output).saturating_add(new as u64))
    }
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub arguments: Shape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Gemini and Ollama may give none.
    pub id: Option<String>,
    pub name: String,
    /// Checked against the tool's shape. An error says what is wrong, in words to hand back to the model.
    pub arguments: Result<Value, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolResult {
    pub id: Option<String>,
    pub name: String,
    pub text: String,
    pub failed: bool,
}

impl ToolResult {
    pub fn as_text(&self) -> String {
        format!("[{} gave]\n{}", self.name, self.text)
    }
}

impl ToolCall {
    pub fn result(&self, outcome: Result<String, String>) -> ToolResult {
        let failed = outcome.is_err();
        let (Ok(text) | Err(text)) = outcome;
        ToolResult { id: self.id.clone(), name: self.name.clone(), text, failed }
    }
}

/// A whole answer: it has text or calls, and was neither cut off nor refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The name of the model that answered, which may be a fallback.
    pub model: String,
    /// With a shape and no calls, JSON that fits it.
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Of this answer and its repair.
    pub tokens: Tokens,
    pub cost: Usd,
    /// Whose `raw` it is. Only that very model gets it back.
    pub(super) author: String,
    /// The turn as it came, with the reasoning data that providers want back untouched.
    pub(super) raw: Value,
}

impl Reply {
    /// An answer that did not come through an API. Every model is told it as text.
    pub fn plain(model: &str, text: String) -> Self {
        let (tokens, cost, author, raw) = Default::default();
        Self { model: model.into(), text, calls: Vec::new(), tokens, cost, author, raw }
    }

    /// What it said and called, for whoever cannot be given the turn itself.
    pub fn as_text(&self) -> String {
        let call =
            |call: &ToolCall| format!("\n[Called {} with {}]", call.name, call.arguments.clone().unwrap_or_default());
        format!("{}{}", self.text, self.calls.iter().map(call).collect::<String>())
    }

    /// About how many bytes it adds to a later request.
    pub fn size(&self) -> usize {
        self.raw.to_string().len().max(self.text.len())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tokens {
    /// All of the prompt, the cached and the newly cached included.
    pub input: u64,
    pub cached: u64,
    pub newly_cached: u64,
    /// Reasoning included.
    pub output: u64,
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.cached += other.cached;
        self.newly_cached += other.newly_cached;
        self.output += other.output;
    }
}
