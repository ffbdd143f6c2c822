//! What a role is given, and what it hands back.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Performer, Role, Tool, Workspace};
use crate::error::{Error, Result};
use crate::llm::{RunBudget, Tokens, Turn};
use crate::model::{Sensitivity, Usd};

/// A test of an answer beyond its schema. Its error is handed to the model.
type Check<'a> = &'a dyn Fn(&Value) -> Result<(), String>;

pub struct Assignment<'a> {
    pub role: &'a Role,
    pub performer: &'a Performer,
    /// For `usage` and the ledger. Never content.
    pub purpose: &'static str,
    /// Without one, there are no file or shell tools.
    pub workspace: Option<&'a Workspace<'a>>,
    /// Offered besides the role's built-in ones, to a model behind an API.
    pub tools: Vec<Box<dyn Tool + 'a>>,
    /// Of the prompt.
    pub labels: Labels,
    pub budget: RunBudget,
    pub seconds: u32,
    /// Text is wanted piece by piece.
    pub stream: bool,
    /// The purpose in the ledger of a program that gets the network.
    pub ledger: String,
    pub check: Option<Check<'a>>,
}

impl<'a> Assignment<'a> {
    pub fn new(role: &'a Role, performer: &'a Performer, purpose: &'static str) -> Self {
        Self {
            role,
            performer,
            purpose,
            workspace: None,
            tools: Vec::new(),
            labels: Labels::default(),
            budget: RunBudget::fresh(),
            seconds: 3600,
            stream: false,
            ledger: purpose.into(),
            check: None,
        }
    }

    pub(super) fn accepts(&self, answer: &Value) -> Result<(), String> {
        self.check.map_or(Ok(()), |check| check(answer))
    }
}

/// What a context has read, and so what everything that comes of it inherits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Labels {
    pub sensitivity: Sensitivity,
    pub untrusted: bool,
}

impl Labels {
    pub fn join(self, other: Self) -> Self {
        Self { sensitivity: self.sensitivity.max(other.sensitivity), untrusted: self.untrusted || other.untrusted }
    }

    pub(super) fn is_private(self) -> bool {
        self.sensitivity == Sensitivity::Private
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conversation {
    pub turns: Vec<Turn>,
    pub labels: Labels,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub answer: Result<Answer, Halt>,
    pub cost: Usd,
    pub tokens: Tokens,
    /// Answers of a model, or starts of a program.
    pub turns: u32,
    pub labels: Labels,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    pub text: String,
    /// If the role has a schema, which this fits.
    pub value: Option<Value>,
}

impl Answer {
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(self.value.as_ref().unwrap_or(&Value::Null)).map_err(|error| {
            Error::invalid(format!("The role's answer cannot be used: {error}."))
                .hint("If you changed its schema, keep the fields that it had.")
        })
    }
}

/// Why a role gave no answer.
#[derive(Clone, Debug)]
pub struct Halt {
    pub cause: HaltCause,
    pub error: Error,
    /// The last that a program printed.
    pub output: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum HaltCause {
    Stopped,
    Turns,
    Time,
    Budget,
    Stalled,
    /// The answer does not fit, even after the repair.
    Misshapen,
    /// Another attempt may work.
    Failed,
    /// The model is down, or its settings will not do.
    Unavailable,
}

impl HaltCause {
    pub(super) fn of(self, error: Error) -> Halt {
        Halt { cause: self, error, output: String::new() }
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        halt.error
    }
}
