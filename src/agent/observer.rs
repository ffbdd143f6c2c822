//! Following and steering a role while it works.

use serde::Serialize;
use serde_json::Value;

use super::Risk;
use crate::llm::Tokens;
use crate::model::Usd;
use crate::model::text::one_line;

/// It is always called on the thread that started the work.
pub trait Observer {
    fn event(&mut self, _event: &Event) {}

    /// Asked ten times a second, also during a model's call or a command.
    fn stopped(&mut self) -> bool {
        false
    }

    /// What the owner has said since the last time that this was asked.
    fn told(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Has the last word on a call that the role's permission allows. The error goes to the model.
    fn permit(&mut self, usage: &Use<'_>) -> Result<(), String> {
        if usage.needs_owner {
            return Err("You have read text from outside, so you can only propose this in your answer.".into());
        }
        Ok(())
    }
}

pub struct Unobserved;

impl Observer for Unobserved {}

/// A tool call that is about to be made.
#[derive(Clone, Copy, Debug)]
pub struct Use<'a> {
    pub tool: &'a str,
    pub risk: Risk,
    /// The tool and its main argument, on one line that may be cut short.
    pub summary: &'a str,
    pub arguments: &'a Value,
    /// The context is untrusted, and the effect is not confined to a run's worktree.
    pub needs_owner: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Event {
    /// Text as it is written.
    Piece(String),
    /// A whole message of the model.
    Text(String),
    Call {
        tool: String,
        summary: String,
    },
    Result {
        tool: String,
        failed: bool,
        output: String,
    },
    /// Since the last such event.
    Cost {
        model: String,
        cost: Usd,
        tokens: Tokens,
    },
    Note(String),
    /// All that a program has printed so far, in the place of the last such event.
    Output(String),
}

impl Event {
    pub(super) fn call(tool: &str, arguments: &Value) -> Self {
        Self::Call { tool: tool.into(), summary: summary(tool, arguments) }
    }

    /// One line for a log, unless it is a part of something longer.
    pub fn line(&self) -> Option<String> {
        let line = match self {
            Self::Piece(_) | Self::Output(_) => return None,
            Self::Text(text) | Self::Note(text) => text.trim().to_owned(),
            Self::Call { summary, .. } => format!("> {summary}"),
            Self::Result { tool, failed: true, output } => format!("  {tool} failed: {}", output.trim()),
            Self::Result { output, .. } => match output.trim().lines().count() {
                0 | 1 => format!("  {}", output.trim()),
                lines => format!("  {lines} lines"),
            },
            Self::Cost { model, cost, tokens } => {
                format!("{model}: {} tokens in, {} out, {cost}", tokens.input, tokens.output)
            }
        };
        Some(one_line(&line, 300).into_owned())
    }
}

pub(super) fn summary(tool: &str, arguments: &Value) -> String {
    const MAIN: [&str; 9] = ["command", "args", "pattern", "url", "query", "path", "file_path", "filePath", "glob"];
    let words = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let about = match MAIN.iter().map(|key| &arguments[key]).find(|value| !value.is_null()).unwrap_or(arguments) {
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(" "),
        Value::Object(fields) if fields.is_empty() => String::new(),
        Value::Null => String::new(),
        other => words(other),
    };
    one_line(format!("{tool} {about}").trim(), 200).into_owned()
}
