//! One role at work: its clock, its totals, and how it comes to an end.

use std::time::{Duration, Instant};

use super::{Agents, Answer, Assignment, Conversation, Event, Halt, HaltCause, Observer, Outcome};
use crate::error::{Error, Result};
use crate::llm::{Cause, Failure, Tokens, Turn};
use crate::model::Usd;

/// How often the observer is asked whether to stop.
pub const PULSE: Duration = Duration::from_millis(100);

/// What ends the work early.
pub enum Break {
    Halt(Halt),
    Error(Error),
}

impl From<Halt> for Break {
    fn from(halt: Halt) -> Self {
        Self::Halt(halt)
    }
}

impl From<Error> for Break {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<Failure> for Break {
    fn from(Failure { cause, error }: Failure) -> Self {
        let cause = match cause {
            Cause::Closed | Cause::Withheld | Cause::Internal => return error.into(),
            Cause::Budget => HaltCause::Budget,
            Cause::Unavailable | Cause::Rejected => HaltCause::Unavailable,
            Cause::Misshapen => HaltCause::Misshapen,
            Cause::Overflow | Cause::CutOff | Cause::Declined | Cause::Blank => HaltCause::Failed,
        };
        cause.of(error).into()
    }
}

pub struct Session<'s, 'a> {
    pub agents: &'s Agents,
    pub assignment: &'s Assignment<'a>,
    pub conversation: &'s mut Conversation,
    pub observer: &'s mut dyn Observer,
    pub deadline: Instant,
    pub turns: u32,
    cost: Usd,
    tokens: Tokens,
    asked: Option<Instant>,
    is_stopped: bool,
}

impl<'s, 'a> Session<'s, 'a> {
    pub fn new(
        agents: &'s Agents,
        assignment: &'s Assignment<'a>,
        conversation: &'s mut Conversation,
        observer: &'s mut dyn Observer,
    ) -> Self {
        conversation.labels = conversation.labels.join(assignment.labels);
        let deadline = Instant::now() + Duration::from_secs(assignment.seconds.into());
        let (turns, cost, tokens, asked, is_stopped) = Default::default();
        Self { agents, assignment, conversation, observer, deadline, turns, cost, tokens, asked, is_stopped }
    }

    /// Fails once the work has been stopped or its time is up. It is cheap enough for any loop.
    pub fn go_on(&mut self) -> Result<(), Halt> {
        if !self.is_stopped && self.asked.is_none_or(|asked| asked.elapsed() >= PULSE / 2) {
            (self.is_stopped, self.asked) = (self.observer.stopped(), Some(Instant::now()));
        }
        if self.is_stopped {
            return Err(HaltCause::Stopped.of(Error::refused("The agent was stopped.")));
        }
        if Instant::now() >= self.deadline {
            let message = format!("The agent took more than {} s, so it was ended.", self.assignment.seconds);
            return Err(HaltCause::Time.of(Error::failed(message)));
        }
        Ok(())
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.observer.event(&Event::Note(text.into()));
    }

    pub fn say(&mut self, text: String) {
        Turn::push_text(&mut self.conversation.turns, text);
    }

    /// Adds what the owner has said meanwhile to the conversation, and says whether there was anything.
    pub fn listen(&mut self) -> bool {
        let told = self.observer.told();
        told.iter().for_each(|text| self.say(format!("The owner says: {text}")));
        !told.is_empty()
    }

    pub fn spent(&mut self, model: &str, cost: Usd, tokens: Tokens) {
        self.cost = self.cost + cost;
        self.tokens += tokens;
        self.observer.event(&Event::Cost { model: model.into(), cost, tokens });
    }

    pub fn finish(self, answer: Result<Answer, Break>) -> Result<Outcome> {
        let answer = match answer {
            Ok(answer) => Ok(answer),
            Err(Break::Halt(halt)) => Err(halt),
            Err(Break::Error(error)) => return Err(error),
        };
        Ok(Outcome {
            answer,
            cost: self.cost,
            tokens: self.tokens,
            turns: self.turns,
            labels: self.conversation.labels,
        })
    }
}
