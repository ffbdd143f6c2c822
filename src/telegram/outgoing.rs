//! Taking the next piece out of the outbox, and writing back what became of it.

use chrono::TimeDelta;
use teloxide::types::{InlineKeyboardButton, InlineKeyboardMarkup};

use super::failure::{Failure, Kind};
use super::markup;
use crate::chat::Chat;
use crate::clock::Timestamp;
use crate::egress::{self, Permit, TelegramLine};
use crate::error::{Error, ErrorKind, Result};
use crate::log;
use crate::model::{Actor, Attachment, Axis, Card, Notice, Span, Style, Subject, Surface, Tap};
use crate::ops::{self, App};
use crate::store::Tx;
use crate::store::conversation::{self, Role, Room};
use crate::store::outbox::{self, Message, Placement, Readiness, State};

/// A message that went out this often without an answer has most likely arrived, and is not sent again.
const LOST_ANSWERS: u32 = 2;

/// One request's worth of a message, already marked as being sent.
#[derive(Debug)]
pub struct Outgoing {
    pub permit: Permit,
    pub room: Room,
    /// The message that it replaces.
    pub edits: Option<i32>,
    pub spans: Vec<Span>,
    pub keyboard: Option<InlineKeyboardMarkup>,
    pub attachment: Option<Attachment>,
    pub silent: bool,
    message: Message,
    is_last: bool,
    subject: Option<Subject>,
    role: Role,
}

fn readiness(app: &App) -> Readiness {
    Readiness { quiet: app.config.is_quiet(app.now()), has_owner: app.config.telegram.owner().is_some() }
}

/// The message that would go next.
pub fn peek(app: &App) -> Result<Option<Message>> {
    outbox::next(&app.store, readiness(app))
}

/// Takes the next piece. What dates from before `started` piled up while Lodge was off.
pub fn take(app: &App, line: &TelegramLine, started: Timestamp) -> Result<Option<Outgoing>> {
    while peek(app)?.is_some() {
        // The outer result decides the commit, so that a refusal stays in the ledger.
        let taken = app.store.write(|tx| {
            let Some(mut message) = peek(app)? else { return Ok(Ok(None)) };
            match prepare(app, tx, line, &mut message, started) {
                Err(error) if error.kind == ErrorKind::Store => Err(error),
                Err(error) if !app.config.is_open(Axis::Telegram) => Ok(Err(error)),
                Err(error) => set_aside(tx, message, &error).map(|()| Ok(None)),
                taken => Ok(taken),
            }
        })??;
        if taken.is_some() {
            return Ok(taken);
        }
    }
    Ok(None)
}

fn prepare(
    app: &App,
    tx: Tx<'_>,
    line: &TelegramLine,
    message: &mut Message,
    started: Timestamp,
) -> Result<Option<Outgoing>> {
    let mut room = Room { bot: line.bot_id, chat: message.chat.or(app.config.telegram.owner()).unwrap_or_default() };
    let chat = Chat::new(app, Actor::Telegram(room.chat), Surface::Telegram);
    // Only one sender runs, so a message that is still being sent was cut off by a crash.
    message.may_repeat |= message.state == State::Sending;
    fold(app, tx, &chat, room, message, started)?;

    let live = message.notice.live_subject();
    let edits = match (message.placement, live) {
        _ if message.parts_sent > 0 => None,
        (Placement::Replace(id), _) => Some((room.chat, id)),
        (Placement::Live | Placement::Refresh, Some(subject)) => conversation::live_card(&tx, room, subject)?,
        _ => None,
    };
    let has_a_place = edits.is_some() || message.placement != Placement::Refresh;
    let card = if has_a_place { chat.render(&message.notice)? } else { None };
    let Some(card) = card else {
        return outbox::set_state(tx, message.id, State::Spared).map(|()| None);
    };
    let owners = Room { chat: app.config.telegram.owner().unwrap_or_default(), ..room };
    if let Some(subject) = live
        && conversation::live_card(&tx, owners, subject)? == edits
    {
        // The card is drawn as things stand now, so a refresh would send the same text again.
        outbox::spare_refreshes(tx, &message.notice, message.id)?;
    }
    let edits = edits.filter(|_| card.attachment.is_none());
    room.chat = edits.map_or(room.chat, |(chat, _)| chat);
    let mut parts = markup::parts(&card);
    if parts.len() > 1 {
        // Its parts have to come from one and the same text.
        (message.notice, message.placement) =
            (card.clone().into(), edits.map_or(Placement::New, |(_, id)| Placement::Replace(id)));
    }
    let index = message.parts_sent.min(parts.len() - 1);
    let (is_last, is_long) = (index + 1 == parts.len(), parts.len() > 1);
    let mut spans = parts.swap_remove(index);
    if message.may_repeat && edits.is_none() {
        spans.insert(0, Span { style: Style::Faint, text: "(possible repeat)\n".into() });
    }

    let attachment = card.attachment.clone().filter(|_| index == 0);
    let bytes = spans.iter().map(|span| span.text.len()).sum::<usize>()
        + attachment.as_ref().map_or(0, |file| file.bytes.len());
    let method = match (&attachment, edits) {
        (Some(file), _) if file.is_picture() => "sendPhoto",
        (Some(_), _) => "sendDocument",
        (None, Some(_)) => "editMessageText",
        (None, None) => "sendMessage",
    };
    let permit = egress::admit(&app.store, &app.config, line.passage(method, bytes, card.sensitivity), app.now())?;
    message.state = State::Sending;
    outbox::save(tx, message)?;
    let is_live = live.is_some() || is_long && matches!(card.subject, Some(Subject::Approval(_) | Subject::Run(_)));
    Ok(Some(Outgoing {
        permit,
        room,
        edits: edits.map(|(_, id)| id),
        spans,
        keyboard: if is_last { keyboard(app, tx, &card)? } else { None },
        attachment,
        silent: card.silent || index > 0,
        message: message.clone(),
        is_last,
        subject: live.or(card.subject),
        role: if is_live && is_last { Role::Live } else { Role::Card },
    }))
}

/// Makes this message a summary of itself and its like, if there is a flood of them.
fn fold(app: &App, tx: Tx<'_>, chat: &Chat<'_>, room: Room, message: &mut Message, started: Timestamp) -> Result<()> {
    if !message.notice.folds() {
        return Ok(());
    }
    let flood = outbox::foldable(&tx, room.chat, app.config.telegram.owner(), readiness(app))?;
    if flood.len() <= Chat::FLOOD || !flood.iter().any(|other| other.id == message.id) {
        return Ok(());
    }
    let is_stale = |other: &Message| match other.notice {
        Notice::Reminder { at, .. } => at < started || other.created_at - at > TimeDelta::minutes(2),
        Notice::Captured { finding, .. } => ops::tasks::get(app, &finding.to_string()).is_ok_and(|finding| {
            finding.surfaced_at <= started || other.created_at - finding.surfaced_at > TimeDelta::minutes(2)
        }),
        _ => true,
    };
    let notices: Vec<&Notice> = flood.iter().map(|other| &other.notice).collect();
    message.notice = chat.summary_card(&notices, flood.iter().take(Chat::FLOOD).any(is_stale))?.into();
    outbox::save(tx, message)?;
    flood
        .iter()
        .filter(|other| other.id != message.id)
        .try_for_each(|other| outbox::set_state(tx, other.id, State::Spared))
}

fn keyboard(app: &App, tx: Tx<'_>, card: &Card) -> Result<Option<InlineKeyboardMarkup>> {
    let taps: Vec<&Tap> = card.buttons.iter().flatten().map(|button| &button.tap).collect();
    let mut data = conversation::add_keyboard(tx, &taps, card.subject, app.now())?.into_iter();
    let rows = card.buttons.iter().map(|row| {
        row.iter()
            .zip(&mut data)
            .map(|(button, data)| InlineKeyboardButton::callback(&button.label, data))
            .collect::<Vec<_>>()
    });
    Ok((!taps.is_empty()).then(|| InlineKeyboardMarkup::new(rows)))
}

/// Records the number that Telegram gave the piece, or why it gave none.
pub fn settle(app: &App, outgoing: Outgoing, result: &Result<i32, Failure>) -> Result<()> {
    let Outgoing { mut message, room, edits, is_last, subject, role, .. } = outgoing;
    let move_on = |message: &mut Message, last_state: State| {
        message.state = if is_last { last_state } else { State::Waiting };
        (message.parts_sent, message.lost_answers) = (message.parts_sent + usize::from(!is_last), 0);
        message.may_repeat &= is_last;
    };
    message.state = State::Waiting;
    message.problem = result.as_ref().err().map(|failure| failure.error.to_string());
    app.store.write(|tx| {
        match (result, edits) {
            (Ok(id), _) => {
                conversation::set_subject(tx, room, *id, subject, role)?;
                move_on(&mut message, State::Sent);
            }
            // The message to edit has been deleted, or cannot take this text.
            (Err(Failure { kind: Kind::Refused, .. }), Some(id)) => {
                conversation::set_subject(tx, room, id, None, role)?;
                message.state = if message.placement == Placement::Refresh { State::Spared } else { State::Waiting };
                message.placement = Placement::New;
            }
            (Err(Failure { kind: Kind::Refused | Kind::BadMarkup, error }), _) => return set_aside(tx, message, error),
            (Err(Failure { kind: Kind::AnswerLost, .. }), None) => {
                (message.may_repeat, message.lost_answers) = (true, message.lost_answers + 1);
                if message.lost_answers >= LOST_ANSWERS {
                    move_on(&mut message, State::Uncertain);
                }
            }
            (Err(failure), _) => message.may_repeat |= failure.kind == Kind::ServerFault && edits.is_none(),
        }
        outbox::save(tx, &message)
    })
}

fn set_aside(tx: Tx<'_>, message: Message, error: &Error) -> Result<()> {
    log::note(format!("Message {} was set aside. {error}", message.id));
    outbox::save(tx, &Message { state: State::SetAside, problem: Some(error.to_string()), ..message })
}
