//! Lodge's own loop: ask the model, make its calls, and ask again until it answers.

mod asking;
mod calls;
mod hooks;
mod shrinking;
mod stall;

use serde_json::Value;

use self::shrinking::Window;
use self::stall::Stall;
use super::session::{Break, Session};
use super::{Answer, Event, HaltCause, Tool, tools};
use crate::error::{Error, Result};
use crate::llm::{Cause, Model, Reply, Request, Turn};

const LAST_TURN: &str = "This is your last turn. Call no more tools: answer now, and say what is left undone.";
const CUT_OFF: &str = "Your reply was too long and was cut off, so none of it took effect. Work in smaller steps.";
/// How often a reply that is cut off, or a request that does not fit, is tried again.
const SECOND_CHANCES: u32 = 3;

pub fn answer(session: &mut Session<'_, '_>, task: &str) -> Result<Answer, Break> {
    let (agents, assignment) = (session.agents, session.assignment);
    let (role, model) = (assignment.role, assignment.performer.api_model(&agents.llm.roster)?);
    let built_in = assignment.workspace.map(|workspace| tools::built_in(agents, role, workspace)).transpose()?;
    let mut tools: Vec<&dyn Tool> = built_in.iter().flatten().map(|tool| &**tool as &dyn Tool).collect();
    tools.extend(assignment.tools.iter().map(|tool| &**tool as &dyn Tool));
    tools.retain(|tool| tool.risk(&Value::Null).needs() <= role.permission);
    // The tools open every request, so a fixed order keeps them cached.
    tools.sort_by(|one, other| one.spec().name.cmp(&other.spec().name));
    tools.dedup_by(|one, other| one.spec().name == other.spec().name);
    let opening = Request {
        tools: tools.iter().map(|tool| tool.spec().clone()).collect(),
        shape: role.shape()?,
        effort: role.effort,
        max_tokens: role.max_tokens,
        cache: true,
        ..asking::request(session, role.system())
    };
    let (mut window, mut stall) = (Window::new(&model, &opening, task), Stall::default());
    let mut chances = SECOND_CHANCES;
    while session.turns < role.turns {
        session.listen();
        window.fit(session, &model)?;
        if session.turns > 0 && session.turns + 1 == role.turns {
            session.say(LAST_TURN.into());
        }
        let request = Request {
            turns: session.conversation.turns.clone(),
            sensitivity: session.conversation.labels.sensitivity,
            ..opening.clone()
        };
        let has_worked = matches!(request.turns.last(), Some(Turn::Results(_)));
        let reply = match asking::ask(session, &model, request, assignment.stream)? {
            Ok(reply) => reply,
            // Some models fall silent once their tools have done the work.
            Err(failure) if failure.cause == Cause::Blank && has_worked && role.schema.is_none() => {
                Reply::plain(&model.name, "Done.".into())
            }
            Err(failure) if chances == 0 => return Err(failure.into()),
            Err(failure) => {
                match failure.cause {
                    Cause::Overflow if window.narrow(session) => {}
                    Cause::CutOff if !tools.is_empty() => session.say(CUT_OFF.into()),
                    _ => return Err(failure.into()),
                }
                chances -= 1;
                session.note(failure.error.message);
                continue;
            }
        };
        if let Some(answer) = take_turn(session, &model, &tools, reply, &mut stall)? {
            return Ok(answer);
        }
    }
    let error = Error::failed(format!("The {} role did not finish in {} turns.", role.name, role.turns));
    Err(HaltCause::Turns.of(error.hint(format!("Split the work, or raise turns in roles/{}.toml.", role.name))).into())
}

/// Acts on a reply, and gives the answer if it is one.
fn take_turn(
    session: &mut Session<'_, '_>,
    model: &Model,
    tools: &[&dyn Tool],
    reply: Reply,
    stall: &mut Stall,
) -> Result<Option<Answer>, Break> {
    let (role, text, calls) = (session.assignment.role, reply.text.clone(), reply.calls.clone());
    session.turns += 1;
    session.conversation.turns.push(Turn::Model(reply));
    if !text.trim().is_empty() {
        session.observer.event(&Event::Text(text.clone()));
    }
    if calls.is_empty() {
        // What the owner said during the last call would otherwise be lost.
        if session.turns < role.turns && session.listen() {
            return Ok(None);
        }
        let value = role.schema.as_ref().map(|_| serde_json::from_str(&text)).transpose().map_err(Error::from)?;
        return Ok(Some(Answer { text, value }));
    }
    let mut results = Vec::new();
    for call in &calls {
        let (result, risk) = calls::make(session, model, tools, call);
        results.push(stall.watch(call, risk, result));
    }
    session.conversation.turns.push(Turn::Results(results));
    session.go_on()?;
    stall.verdict(&role.name)?;
    Ok(None)
}

pub fn compact(session: &mut Session<'_, '_>) -> Result<String, Break> {
    if session.conversation.turns.is_empty() {
        return Ok(String::new());
    }
    let model = session.assignment.performer.api_model(&session.agents.llm.roster)?;
    shrinking::summarise(session, &model, "", shrinking::bytes_in(&model) / 2)
}
