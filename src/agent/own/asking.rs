//! One call to a model that can be given up at any moment.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use serde_json::Value;

use crate::agent::Event;
use crate::agent::session::{Break, PULSE, Session};
use crate::error::Error;
use crate::llm::{Failure, Model, Reply, Request};

/// From the thread that makes the call to the one that has the observer.
enum Message {
    Piece(String),
    Check(Value, Sender<Result<(), String>>),
    Done(Result<Reply, Failure>),
}

/// A request under the session's labels and budget, still without turns.
pub fn request(session: &Session<'_, '_>, system: String) -> Request {
    let (assignment, sensitivity) = (session.assignment, session.conversation.labels.sensitivity);
    Request {
        run: assignment.budget.clone(),
        turns: Vec::new(),
        ..Request::new(assignment.purpose, sensitivity, system, "")
    }
}

pub fn ask(
    session: &mut Session<'_, '_>,
    model: &Model,
    request: Request,
    stream: bool,
) -> Result<Result<Reply, Failure>, Break> {
    session.go_on()?;
    let (llm, model, abandoned) = (Arc::clone(&session.agents.llm), model.clone(), Arc::clone(&request.abandoned));
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        // Sending fails only once nobody is waiting.
        let send = |message| _ = sender.send(message);
        let check = |value: &Value| {
            let (answer, verdict) = mpsc::channel();
            send(Message::Check(value.clone(), answer));
            verdict.recv().unwrap_or(Ok(()))
        };
        let mut show = |piece: &str| send(Message::Piece(piece.into()));
        send(Message::Done(llm.ask_in_order(&model, &request, &check, if stream { Some(&mut show) } else { None })));
    });
    loop {
        match messages.recv_timeout(PULSE) {
            Ok(Message::Piece(piece)) => session.observer.event(&Event::Piece(piece)),
            Ok(Message::Check(value, answer)) => _ = answer.send(session.assignment.accepts(&value)),
            Ok(Message::Done(reply)) => {
                return Ok(reply.inspect(|reply| session.spent(&reply.model, reply.cost, reply.tokens)));
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(Error::failed("The call to the model broke off.").into()),
        }
        session.go_on().inspect_err(|_| abandoned.store(true, Ordering::Relaxed))?;
    }
}
