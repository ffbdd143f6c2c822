//! Deciding about messages that have not been delivered for certain.

use super::App;
use crate::error::{Error, Result};
use crate::model::Actor;
use crate::store::outbox::{self, Message, MessageId, State};

/// Oldest first. One whose request is under way has not been accepted, so it counts as waiting.
pub fn list(app: &App) -> Result<Vec<Message>> {
    let mut messages = outbox::undelivered(&app.store)?;
    messages.iter_mut().filter(|own| own.state == State::Sending).for_each(|own| own.state = State::Waiting);
    Ok(messages)
}

/// Queues these again, or all that are set aside or uncertain. Returns how many.
pub fn retry(app: &App, actor: &Actor, ids: &[MessageId]) -> Result<usize> {
    actor.require_owner("send a message again")?;
    if ids.is_empty() { app.store.write(outbox::retry_all) } else { settle(app, ids, State::Waiting) }
}

/// Gives up on these, or on all that are set aside or uncertain. Returns how many.
pub fn dismiss(app: &App, actor: &Actor, ids: &[MessageId]) -> Result<usize> {
    actor.require_owner("dismiss a message")?;
    if ids.is_empty() { app.store.write(outbox::dismiss_all) } else { settle(app, ids, State::Spared) }
}

fn settle(app: &App, ids: &[MessageId], state: State) -> Result<usize> {
    app.store.write(|tx| {
        let mut messages = outbox::undelivered(&tx)?;
        messages.retain(|message| ids.contains(&message.id));
        if let Some(id) = ids.iter().find(|id| !messages.iter().any(|message| message.id == **id)) {
            return Err(Error::not_found(format!("There is no undelivered message {id}."))
                .hint("`lodge outbox list` shows them."));
        }
        // The sender owns a message while its request is under way.
        messages.retain(|message| message.state != state && message.state != State::Sending);
        for message in &messages {
            outbox::save(tx, &Message { state, lost_answers: 0, ..message.clone() })?;
        }
        Ok(messages.len())
    })
}
