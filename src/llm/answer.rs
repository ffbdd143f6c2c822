//! Getting one whole, well-formed answer out of one model.

use std::borrow::Cow;

use serde_json::Value;

use super::exchange::{Exchange, Stream};
use super::wire::{self, Draft, Stop};
use super::{Cause, Failure, Llm, Model, Reply, Request, ToolCall, Turn, prompt};
use crate::error::Error;

/// How often a model may pause in one answer.
const PAUSES: usize = 4;
/// Above this many tokens, a connection without streaming is silent for too long.
const LONGEST_UNSTREAMED: u32 = 21_000;

pub type OnText<'a, 'f> = Option<&'a mut (dyn FnMut(&str) + 'f)>;
/// A check beyond the shape. Its error is handed to the model.
pub type Check<'a> = &'a dyn Fn(&Value) -> Result<(), String>;

impl Llm {
    /// An answer with a shape gets one more chance, whether it was misshapen, blank or cut off.
    pub(super) fn answer(
        &self,
        model: &Model,
        local: bool,
        request: &Request,
        check: Check<'_>,
        on_text: OnText<'_, '_>,
    ) -> Result<Reply, Failure> {
        let mut draft = Draft::new(model, local, request, own_turns(model, &request.turns));
        if let Some(shape) = &request.shape {
            let words = prompt(&self.home, "shape", &[("schema", &shape.schema().to_string())])?;
            draft.system = format!("{}\n\n{words}", draft.system).trim_start().into();
        }
        let (first, stop) = self.whole_turn(&mut draft, on_text)?;
        let (cause, problem) = match inspect(request, first.clone(), stop, check) {
            Ok(reply) => return Ok(reply),
            Err(flaw) => flaw,
        };
        if request.shape.is_none() || !matches!(cause, Cause::Misshapen | Cause::Blank | Cause::CutOff) {
            return Err(explain(model, cause));
        }
        let repair = prompt(&self.home, "repair", &[("problem", &problem)])?;
        // Providers reject a turn that is empty or holds half a tool call.
        draft.turns.to_mut().extend((cause == Cause::Misshapen).then(|| Turn::Model(first.clone())));
        Turn::push_text(draft.turns.to_mut(), repair);
        let (mut second, stop) = self.whole_turn(&mut draft, None)?;
        second.tokens += first.tokens;
        second.cost = second.cost + first.cost;
        inspect(request, second, stop, check).map_err(|(cause, _)| explain(model, cause))
    }

    /// A model that pauses is handed its own turn back, and goes on with it.
    fn whole_turn(&self, draft: &mut Draft<'_>, mut on_text: OnText<'_, '_>) -> Result<(Reply, Stop), Failure> {
        let (mut reply, mut stop) = self.turn(draft, on_text.as_deref_mut())?;
        for _ in 0..PAUSES {
            if stop != Stop::Paused {
                break;
            }
            draft.turns.to_mut().push(Turn::Model(reply.clone()));
            let (more, next) = self.turn(draft, on_text.as_deref_mut())?;
            draft.turns.to_mut().pop();
            reply.text += &more.text;
            reply.calls.extend(more.calls);
            reply.tokens += more.tokens;
            reply.cost = reply.cost + more.cost;
            wire::append(&mut reply.raw, &more.raw);
            stop = next;
        }
        Ok((reply, stop))
    }

    fn turn(&self, draft: &mut Draft<'_>, mut on_text: OnText<'_, '_>) -> Result<(Reply, Stop), Failure> {
        let (model, request, dialect) = (draft.model, draft.request, wire::dialect(draft.model.api));
        draft.stream = on_text.is_some() || request.max_tokens > LONGEST_UNSTREAMED;
        let mut shown = false;
        let mut show = |text: &str| {
            shown = true;
            on_text.iter_mut().for_each(|on_text| on_text(text));
        };
        let received = loop {
            let (url, body) = (dialect.write)(draft);
            let Request { purpose, sensitivity, ref run, max_tokens, .. } = *request;
            let exchange = Exchange {
                model,
                local: draft.local,
                purpose,
                sensitivity,
                run,
                abandoned: Some(&request.abandoned),
                url,
                body,
                upload: None,
                most_input: Turn::most_tokens(&draft.turns),
                max_tokens,
                tokens_of: dialect.tokens,
            };
            let stream = draft.stream.then_some(Stream { fold: dialect.fold, on_text: &mut show });
            match self.exchange(&exchange, stream) {
                Ok(received) => break received,
                Err(rejection) if draft.give_way(&rejection.objection) => {}
                Err(rejection) => return Err(rejection.failure),
            }
        };
        let said = (dialect.read)(&received.body);
        if let Some(on_text) = on_text.filter(|_| !shown && !said.text.is_empty()) {
            on_text(&said.text);
        }
        let reply = Reply {
            model: model.name.clone(),
            text: said.text,
            calls: said.calls.into_iter().map(|call| checked(request, call)).collect(),
            tokens: received.tokens,
            cost: received.cost,
            author: model.identity(),
            raw: said.raw,
        };
        Ok((reply, said.stop))
    }
}

fn inspect(request: &Request, reply: Reply, stop: Stop, check: Check<'_>) -> Result<Reply, (Cause, String)> {
    let (cause, problem) = match (stop, &request.shape) {
        (Stop::CutOff | Stop::Paused, _) => (Cause::CutOff, "it was too long and was cut off"),
        (Stop::Declined, _) => (Cause::Declined, ""),
        (Stop::Overflow, _) => (Cause::Overflow, ""),
        (Stop::Failed, _) => (Cause::Unavailable, ""),
        (Stop::Done, _) if !reply.calls.is_empty() && !request.tools.is_empty() => return Ok(reply),
        (Stop::Done, _) if reply.text.trim().is_empty() || !reply.calls.is_empty() => (Cause::Blank, "it was empty"),
        (Stop::Done, None) => return Ok(reply),
        (Stop::Done, Some(shape)) => {
            let value = shape.read(&reply.text).and_then(|value| check(&value).map(|()| value));
            return Ok(Reply { text: value.map_err(|problem| (Cause::Misshapen, problem))?.to_string(), ..reply });
        }
    };
    Err((cause, problem.into()))
}

fn explain(model: &Model, cause: Cause) -> Failure {
    let what = match cause {
        Cause::CutOff => "was cut off before it had answered",
        Cause::Declined => "declined to answer",
        Cause::Overflow => "ran out of context",
        Cause::Blank => "gave an empty answer",
        Cause::Misshapen => "did not answer in the form that was asked for, even when told so",
        _ => "broke off its answer",
    };
    cause.of(Error::failed(format!("Model {} {what}.", model.name)).hint("Try again, or use another model."))
}

fn checked(request: &Request, call: ToolCall) -> ToolCall {
    let arguments = match request.tools.iter().find(|tool| tool.name == call.name) {
        Some(tool) => call.arguments.and_then(|arguments| tool.arguments.check(arguments)),
        None => Err(format!("there is no tool {}", call.name)),
    };
    ToolCall { arguments, ..call }
}

/// The conversation with every other model's turn told as text, since reasoning data means nothing to this one.
fn own_turns<'a>(model: &Model, turns: &'a [Turn]) -> Cow<'a, [Turn]> {
    let identity = model.identity();
    let is_foreign = |turn: &Turn| matches!(turn, Turn::Model(reply) if reply.author != identity);
    if !turns.iter().any(is_foreign) {
        return turns.into();
    }
    let (mut own, mut after_foreign) = (Vec::new(), false);
    for turn in turns {
        match turn {
            Turn::Model(reply) if is_foreign(turn) => {
                let text = reply.as_text();
                own.push(Turn::Model(Reply { raw: (wire::dialect(model.api).plain_turn)(&text), ..reply.clone() }));
            }
            Turn::Results(results) if after_foreign => {
                results.iter().for_each(|result| Turn::push_text(&mut own, result.as_text()));
            }
            Turn::User(text) => Turn::push_text(&mut own, text.clone()),
            _ => own.push(turn.clone()),
        }
        after_foreign = is_foreign(turn);
    }
    own.into()
}
