//! A role served by a program: any command, or a coding agent whose events Lodge can read.

mod flags;
mod following;
mod streams;

pub use flags::{Flags, equip};
use serde_json::Value;

use self::following::Following;
use super::session::{Break, Session};
use super::words::transcript;
use super::{Answer, Assignment, Halt, HaltCause, Program, Workspace};
use crate::error::{Error, Result};
use crate::llm::{self, Reply, Shape, Turn};
use crate::process::Transcript;

/// How much of a failure's output is kept for the next attempt.
const FEEDBACK_BYTES: usize = 12 << 10;
/// How many of the last lines that open an object are tried as the answer's start.
const OPENINGS: usize = 64;

pub fn answer(session: &mut Session<'_, '_>) -> Result<Answer, Break> {
    Workspace::or_empty(session.assignment.workspace, |workspace| answer_in(session, workspace))
}

/// A program keeps no session, so each start is told the conversation so far.
fn answer_in(session: &mut Session<'_, '_>, workspace: &Workspace<'_>) -> Result<Answer, Break> {
    let (agents, assignment) = (session.agents, session.assignment);
    let (role, shape) = (assignment.role, assignment.role.shape()?);

    assignment.performer.require_reachable(&workspace.seal(&agents.home, &agents.config)?)?;
    let form =
        shape.as_ref().map(|shape| llm::prompt(&agents.home, "shape", &[("schema", &shape.schema().to_string())]));
    let form = form.transpose()?.map(|form| format!("\n\n{form}")).unwrap_or_default();
    let mut may_repair = true;
    session.listen();
    loop {
        let prompt = format!("{}\n\n{}{form}\n", role.system(), transcript(&session.conversation.turns).trim_end());
        let text = run(session, workspace, &prompt)?;
        session.turns += 1;
        let said = if text.is_empty() { "Done.".into() } else { Transcript::clip(&text, FEEDBACK_BYTES) };
        session.conversation.turns.push(Turn::Model(Reply::plain(&assignment.performer.name, said.clone())));
        if session.listen() {
            continue;
        }
        match shape.as_ref().map(|shape| object_in(&text, shape, assignment)).transpose() {
            Ok(value) => return Ok(Answer { text: value.as_ref().map_or(text, Value::to_string), value }),
            Err(problem) if std::mem::take(&mut may_repair) => {
                session.note("The answer did not fit its schema, so it is asked for again.");
                session.say(llm::prompt(&agents.home, "repair", &[("problem", &problem)])?);
            }
            Err(problem) => {
                let error =
                    Error::failed("The agent did not answer in the form that was asked for, even when told so.")
                        .hint(format!("It has to print JSON that fits the schema in `lodge role show {}`.", role.name));
                return Err(Halt { output: format!("{said}\n[{problem}]"), ..HaltCause::Misshapen.of(error) }.into());
            }
        }
    }
}

/// Starts the program once, and gives its last word.
fn run(session: &mut Session<'_, '_>, workspace: &Workspace<'_>, prompt: &str) -> Result<String, Break> {
    session.go_on()?;
    let (agents, assignment) = (session.agents, session.assignment);
    let (role, performer) = (assignment.role, assignment.performer);
    let labels = session.conversation.labels;
    let is_writable = workspace.is_writable(role.permission);
    // A program's calls cannot be put to the owner one by one.
    let only_proposes = labels.untrusted && workspace.is_the_users() && assignment.workspace.is_some();
    let mut program = Program {
        input: prompt,
        network: performer.network,
        sensitivity: labels.sensitivity,
        readable: performer.readable.clone(),
        writable: performer.login.clone(),
        inherits: &performer.pass_env,
        variables: performer.env.clone(),
        read_only: !is_writable || only_proposes,
        ..Program::new(performer.command.clone(), assignment.seconds, &assignment.ledger)
    };
    program.variables.insert("LODGE_ROLE".into(), role.name.clone());
    let mut following = Following::new(session)?;
    if let Some(flags) = &performer.flags {
        flags.add_to(&mut program, role, following.allowance);
    }
    let ran = agents.watch_program(workspace, &program, true, &mut |seen| following.see(session, &program, seen))?;
    let outcome = following.finish(session, &program, ran)?;
    Ok(outcome.map_err(|halt| Halt { output: Transcript::clip(halt.output.trim_end(), FEEDBACK_BYTES), ..halt })?)
}

/// The answer in a program's output, which may have a log before and after it.
fn object_in(text: &str, shape: &Shape, assignment: &Assignment<'_>) -> Result<Value, String> {
    let last_that_fits = || {
        let openings = text.rmatch_indices('{').filter(|(at, _)| *at == 0 || text[..*at].ends_with('\n'));
        openings.take(OPENINGS).find_map(|(at, _)| {
            shape.check(serde_json::Deserializer::from_str(&text[at..]).into_iter().next()?.ok()?).ok()
        })
    };
    let value = shape.read(text).or_else(|problem| last_that_fits().ok_or(problem))?;
    assignment.accepts(&value).map(|()| value)
}
