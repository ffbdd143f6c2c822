//! Keeping a conversation within a model's context: first old tool output goes, then older turns, then all but a summary.

use super::asking;
use crate::agent::observer::summary;
use crate::agent::session::{Break, Session};
use crate::agent::words::transcript;
use crate::llm::{self, Model, Request, Turn};
use crate::model::text::one_line;
use crate::process::Transcript;

/// Code takes about this many; prose takes more.
const BYTES_PER_TOKEN: usize = 3;
/// The last rounds of a reply and its results, which stay whole while anything else can go.
const RECENT_ROUNDS: usize = 3;
const LEFT_OUT: &str = "[This output was removed to save room. Make the call again if you need it.]";

pub fn bytes_in(model: &Model) -> usize {
    model.context() as usize * BYTES_PER_TOKEN
}

pub struct Window<'a> {
    /// It is never shortened, so it does not count against the room.
    task: &'a str,
    room: usize,
}

impl<'a> Window<'a> {
    pub fn new(model: &Model, opening: &Request, task: &'a str) -> Self {
        let tools = opening.tools.iter().map(|tool| tool.description.len() + tool.arguments.schema().to_string().len());
        let taken =
            opening.system.len() + tools.sum::<usize>() + task.len() + opening.max_tokens as usize * BYTES_PER_TOKEN;
        Self { task, room: bytes_in(model).saturating_sub(taken).max(bytes_in(model) / 4) }
    }

    fn used(&self, turns: &[Turn]) -> usize {
        let size = |turn: &Turn| match turn {
            Turn::User(text) => text.len(),
            Turn::Model(reply) => reply.size(),
            Turn::Results(results) => results.iter().map(|result| result.text.len() + 40).sum(),
        };
        turns.iter().map(size).sum::<usize>().saturating_sub(self.task.len())
    }

    /// For when a provider has said that the context is smaller. It says whether anything can still go.
    pub fn narrow(&mut self, session: &Session<'_, '_>) -> bool {
        self.room = self.used(&session.conversation.turns).min(self.room) * 2 / 3;
        session.conversation.turns.len() > 1
    }

    /// Any change costs the provider's cache, so it shrinks seldom and by much.
    pub fn fit(&self, session: &mut Session<'_, '_>, model: &Model) -> Result<(), Break> {
        if session.conversation.turns.len() == 1 || self.used(&session.conversation.turns) <= self.room {
            return Ok(());
        }
        type Tier = (fn(&mut Vec<Turn>), &'static str);
        let tiers: [Tier; 2] =
            [(drop_output, "old tool output was removed"), (fold_turns, "older turns were shortened")];
        for (shrink, what) in tiers {
            shrink(&mut session.conversation.turns);
            if self.used(&session.conversation.turns) <= self.room * 2 / 3 {
                session.note(format!("The context was full, so {what}."));
                return Ok(());
            }
        }
        summarise(session, model, self.task, self.room + self.task.len())?;
        session.note("The context was full, so it was replaced by a summary.");
        Ok(())
    }
}

/// Where the recent rounds begin, which is at a turn of the model.
fn recent(turns: &[Turn]) -> usize {
    let replies = turns.iter().enumerate().filter(|(_, turn)| matches!(turn, Turn::Model(_)));
    replies.rev().nth(RECENT_ROUNDS - 1).map_or(0, |(at, _)| at)
}

#[expect(clippy::ptr_arg, reason = "It has the type of the other tier.")]
fn drop_output(turns: &mut Vec<Turn>) {
    let old = recent(turns);
    for turn in &mut turns[..old] {
        if let Turn::Results(results) = turn {
            let long = results.iter_mut().filter(|result| result.text.len() > LEFT_OUT.len() * 3);
            long.for_each(|result| result.text = LEFT_OUT.into());
        }
    }
}

/// Makes one turn of the older ones: all that the user said, and a line for each thing that the model did.
fn fold_turns(turns: &mut Vec<Turn>) {
    let old = recent(turns);
    if old < 2 {
        return;
    }
    let mut text = String::new();
    for turn in turns.drain(..old) {
        match turn {
            Turn::User(said) => text.extend(["\n\n", &said, "\n"]),
            Turn::Model(reply) => {
                if !reply.text.trim().is_empty() {
                    text += &format!("\n[Earlier you said: {}]", one_line(reply.text.trim(), 400));
                }
                for call in reply.calls {
                    text += &format!(
                        "\n[Earlier you called: {}]",
                        summary(&call.name, &call.arguments.unwrap_or_default())
                    );
                }
            }
            Turn::Results(_) => {}
        }
    }
    turns.insert(0, Turn::User(text.trim().into()));
}

/// Puts the task and a summary in the place of all turns, and gives the summary.
pub fn summarise(session: &mut Session<'_, '_>, model: &Model, task: &str, room: usize) -> Result<String, Break> {
    let turns = vec![Turn::User(Transcript::clip(&transcript(&session.conversation.turns), room))];
    let request = Request { turns, ..asking::request(session, llm::prompt(&session.agents.home, "summary", &[])?) };
    let summary = asking::ask(session, model, request, false)??.text;
    // It may repeat what a page said, and must not pass for the user's words.
    let notes = if session.conversation.labels.untrusted { crate::agent::fenced(&summary) } else { summary.clone() };
    let text = format!("{task}\n\n# Your summary of the conversation so far\n\n{notes}");
    session.conversation.turns = vec![Turn::User(text.trim_start().into())];
    Ok(summary)
}
