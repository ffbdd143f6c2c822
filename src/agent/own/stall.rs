//! Noticing that a model is going round in circles.

use std::collections::HashMap;

use super::calls::Made;
use crate::agent::{Halt, HaltCause, Risk};
use crate::error::Error;
use crate::llm::{ToolCall, ToolResult};
use crate::model::text::short_hash;

const WARNING_AT: u32 = 3;
const MOST_REPEATS: u32 = 5;
const MOST_FAILED_TURNS: u32 = 8;

#[derive(Default)]
pub struct Stall {
    /// How often each call has had the same result, and whether it is an edit.
    seen: HashMap<String, (u32, bool)>,
    repeats: u32,
    failed_turns: u32,
    /// In this turn.
    has_succeeded: bool,
}

impl Stall {
    /// Counts a call, and gives its result, with a warning if it is the same as before.
    pub fn watch(&mut self, call: &ToolCall, risk: Option<Risk>, made: Made) -> ToolResult {
        let key = short_hash(&[&call.name, &format!("{:?} {:?}", call.arguments, made.outcome)]);
        let done = risk.filter(|_| made.outcome.is_ok());
        let is_edit = matches!(done, Some(Risk::Write | Risk::Change));
        self.has_succeeded |= made.outcome.is_ok();
        // After something new has been done, it is sound to look or test again. To make an edit again never is.
        if !self.seen.contains_key(&key) && (is_edit || done == Some(Risk::Run)) {
            self.seen.values_mut().filter(|(_, is_edit)| !is_edit).for_each(|(count, _)| *count = 0);
        }
        let (count, _) = self.seen.entry(key).or_insert((0, is_edit));
        *count += 1;
        self.repeats = self.repeats.max(*count);
        let mut result = made.for_model(call);
        if *count >= WARNING_AT {
            result.text += &format!(
                "\n[You have made this very call {count} times, with the same result. Try another way, or answer.]"
            );
        }
        result
    }

    /// At the end of a turn.
    pub fn verdict(&mut self, role: &str) -> Result<(), Halt> {
        self.failed_turns = if std::mem::take(&mut self.has_succeeded) { 0 } else { self.failed_turns + 1 };
        let what = match self {
            Self { repeats: MOST_REPEATS.., .. } => format!("made one call {MOST_REPEATS} times with the same result"),
            Self { failed_turns: MOST_FAILED_TURNS.., .. } => {
                format!("had every call fail for {MOST_FAILED_TURNS} turns")
            }
            _ => return Ok(()),
        };
        let error = Error::failed(format!("The {role} role {what}, so it was ended."));
        Err(HaltCause::Stalled.of(error.hint("Say more about the task, or use a stronger model.")))
    }
}
