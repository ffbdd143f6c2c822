//! Handling a batch of updates. Their effects, their answers and the record that they were handled commit together.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::update::{Callback, Message, Reference, Update};
use crate::chat::{Answer, Chat, Said};
use crate::error::{Error, ErrorKind, Result};
use crate::log;
use crate::model::{Actor, Card, SentFile, Subject, Surface};
use crate::ops::App;
use crate::store::conversation::{self, Role, Room};
use crate::store::outbox::{self, Placement};
use crate::store::{Tx, marks, queue};

/// The answer that stops a tapped button's spinner.
#[derive(Clone, Debug)]
pub struct Toast {
    pub callback: String,
    pub text: Option<String>,
}

pub fn handle(app: &App, bot: i64, updates: &[Update]) -> Result<Vec<Toast>> {
    app.store.write(|tx| {
        let mut toasts = Vec::new();
        for update in updates {
            if !conversation::first_sight(tx, bot, update.update_id, &update.print(), app.now())? {
                continue;
            }
            // Telegram offers an update until it is confirmed, so one that always failed would stop the bot for good.
            let handled = app.store.write(|tx| {
                let inbound = Inbound { app, tx, bot };
                catch_unwind(AssertUnwindSafe(|| inbound.update(update)))
                    .unwrap_or_else(|_| Err(Error::failed("Lodge met a fault of its own.")))
            });
            match handled {
                Ok(toast) => toasts.extend(toast),
                Err(error) if error.kind == ErrorKind::Store => return Err(error),
                Err(error) => {
                    log::note(format!("Update {} failed. {}", update.update_id, error.message));
                    let card =
                        Card::of("Something went wrong with your last message or tap, and nothing of it was kept.");
                    outbox::tell_now(tx, &card.into(), app.now())?;
                }
            }
        }
        Ok(toasts)
    })
}

/// Keeps updates that arrive before anyone is admitted, so that they can be confirmed without being lost.
pub fn hold(app: &App, bot: i64, updates: Vec<Update>) -> Result<()> {
    app.store.write(|tx| {
        let mut held: Vec<Update> = marks::get(&tx, &held_mark(bot))?.unwrap_or_default();
        held.extend(updates);
        marks::set(tx, &held_mark(bot), &held)
    })
}

/// Handles what was held, once someone is admitted.
pub fn handle_held(app: &App, bot: i64) -> Result<()> {
    let held: Option<Vec<Update>> = marks::get(&app.store, &held_mark(bot))?;
    let Some(held) = held.filter(|_| app.config.telegram.owner().is_some()) else { return Ok(()) };
    app.store.write(|tx| handle(app, bot, &held).and_then(|_| marks::clear(tx, &held_mark(bot))))
}

fn held_mark(bot: i64) -> String {
    format!("held-updates:{bot}")
}

struct Inbound<'a> {
    app: &'a App,
    tx: Tx<'a>,
    bot: i64,
}

impl Inbound<'_> {
    fn update(&self, update: &Update) -> Result<Option<Toast>> {
        match update {
            Update { callback_query: Some(callback), .. } => {
                return Ok(Some(Toast { callback: callback.id.clone(), text: self.tap(callback)? }));
            }
            Update { message: Some(message), .. } if message.words().is_some() || message.file().is_some() => {
                self.message(message)?
            }
            Update { edited_message: Some(message), .. } => self.edit(message)?,
            _ => {
                log::note(format!("Skipped update {}, which is of a kind that Lodge does not know.", update.update_id))
            }
        }
        Ok(None)
    }

    /// The conversation with an allowed user in a private chat. Nobody else has one.
    fn chat_with(&self, user: Option<i64>, message: &Message) -> Option<(Chat<'_>, Room)> {
        let user = user.filter(|user| message.is_private() && self.app.config.telegram.allowed_users.contains(user))?;
        Some((
            Chat::new(self.app, Actor::Telegram(user), Surface::Telegram),
            Room { bot: self.bot, chat: message.chat.id },
        ))
    }

    fn message(&self, message: &Message) -> Result<()> {
        let user = message.from.as_ref().map(|user| user.id);
        let Some((chat, room)) = self.chat_with(user, message) else { return self.turn_away(user, message) };
        let reply_to = message.reply_to_message.as_ref().map(|to| self.subject_of(room, to)).transpose()?.flatten();
        let about = if let Some(Subject::Finding(id)) = reply_to { Some(id) } else { None };
        let file = message.file().map(|file| SentFile { about, ..file });
        if let Some(text) = message.words().filter(|_| file.as_ref().is_none_or(|file| chat.hears_caption(file))) {
            let answer = chat.hear(&Said {
                text: &text,
                sent: message.sent(),
                forwarded_from: message.forwarded_from(),
                reply_to,
            })?;
            if let Some(finding) = answer.captured {
                conversation::set_subject(
                    self.tx,
                    room,
                    message.message_id,
                    Some(Subject::Finding(finding)),
                    Role::Source,
                )?;
            }
            self.queue(room, &answer, None)?;
        }
        file.map_or(Ok(()), |file| self.queue(room, &chat.hear_file(&file)?, None))
    }

    fn subject_of(&self, room: Room, message: &Reference) -> Result<Option<Subject>> {
        match (conversation::subject(&self.tx, room, message.message_id)?, message.button()) {
            (None, Some(data)) => conversation::subject_of_button(&self.tx, data),
            (known, _) => Ok(known.map(|(subject, _)| subject)),
        }
    }

    fn turn_away(&self, user: Option<i64>, message: &Message) -> Result<()> {
        let Some(user) = user.filter(|_| message.is_private()) else { return Ok(()) };
        if conversation::greet_stranger(self.tx, self.bot, user, self.app.now())? {
            log::note(format!("Turned away Telegram user {user}."));
            let card = Card::of(format!("This bot is private. Your Telegram id is {user}."));
            outbox::reply(self.tx, message.chat.id, &card.into(), Placement::New, self.app.now())?;
        }
        Ok(())
    }

    fn edit(&self, message: &Message) -> Result<()> {
        let Some((chat, room)) = self.chat_with(message.from.as_ref().map(|user| user.id), message) else {
            return Ok(());
        };
        message.file().map_or(Ok(()), |file| chat.heed_caption(&file))?;
        match (conversation::subject(&self.tx, room, message.message_id)?, message.words()) {
            (Some((Subject::Finding(finding), Role::Source)), Some(text)) => self.queue(
                room,
                &chat.hear_edit(finding, &text, message.reply_to_message.is_some(), message.edited_at())?,
                None,
            ),
            _ => Ok(()),
        }
    }

    fn tap(&self, callback: &Callback) -> Result<Option<String>> {
        let allowed = callback
            .message
            .as_ref()
            .and_then(|message| Some((self.chat_with(Some(callback.from.id), message)?, message)));
        let Some(((chat, room), message)) = allowed else { return Ok(Some("This bot is private.".into())) };
        let Some(tap) = conversation::tap(&self.tx, callback.data.as_deref().unwrap_or_default())? else {
            return Ok(Some("This button no longer works. /today and /pending show what is current.".into()));
        };
        let answer = chat.tap(&tap)?;
        self.queue(room, &answer, Some(message.message_id))?;
        Ok(answer.toast)
    }

    fn queue(&self, room: Room, answer: &Answer, tapped: Option<i32>) -> Result<()> {
        answer.errands.iter().try_for_each(|errand| queue::push(self.tx, room.chat, errand))?;
        let in_place = answer.in_place.iter().map(|notice| (notice, tapped.map_or(Placement::New, Placement::Replace)));
        let mut all = in_place.chain(answer.replies.iter().map(|notice| (notice, Placement::New)));
        all.try_for_each(|(notice, placement)| outbox::reply(self.tx, room.chat, notice, placement, self.app.now()))
    }
}
