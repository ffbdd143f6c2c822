//! The assistant in the conversation: `/ask`, `/vet`, and replies to their answers.

use std::time::{Duration, Instant};

use super::errands::{Finish, answering};
use super::{Answer, Chat, care_card, error_card};
use crate::agent::{Event, Observer};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::health::SAFETY_NET;
use crate::model::{Actor, Card, Errand, Message, Notice, Sensitivity, Subject, Tap, text};
use crate::ops::assistant::{self, Manner, Occasion, Reply, Response, Talk, vet};
use crate::store::outbox::{self, Placement};

/// How often a growing answer is shown. Telegram takes about one message a second.
const DRAFT_EVERY: Duration = Duration::from_secs(2);
/// A draft has to fit one message.
const DRAFT_BYTES: usize = 3000;
/// How many changes a card names.
const CHANGES: usize = 40;

impl Chat<'_> {
    /// Queues a message for the assistant. The advice to seek care does not wait in that queue.
    pub(super) fn tell_assistant(
        &self,
        to: Option<Subject>,
        text: &str,
        sent: Timestamp,
        vets: bool,
    ) -> Result<Answer> {
        if text.is_empty() {
            let example = if vets { "/vet a tool library for our street" } else { "/ask what is due this week?" };
            return Err(Error::invalid(format!("Write it after the command, such as: {example}")));
        }
        let follows = match to {
            Some(Subject::Answer(key)) if !vets => Some(key),
            _ => None,
        };
        let text = match to {
            Some(Subject::Finding(id)) if !vets => format!("About #{id}: {text}"),
            _ => text.to_owned(),
        };
        let key = i64::from_str_radix(&text::random_token(7), 16).unwrap_or_default();
        let replies = assistant::care(&text).map(|care| care_card(care).into()).into_iter().collect();
        Ok(Answer { replies, ..Answer::errand(Errand::Ask(Message { key, follows, text, sent, vets })) })
    }

    pub(super) fn ask(&self, message: &Message) -> Result<Finish<'_>> {
        let &Message { key, follows, ref text, ref sent, ref vets } = message;
        let mut talk = follows.map(|key| Talk::behind(self.app, key)).transpose()?.flatten().unwrap_or_default();
        let occasion = Occasion { surface: self.surface, at: *sent, key: Some(key) };
        let mut drafts = Drafts { chat: self, key, text: String::new(), last: Instant::now(), is_shown: false };
        if *vets {
            vet::begin(&mut talk);
        }
        let response = if talk.id().is_some() || *vets {
            assistant::say(self.app, &mut talk, text, Manner::Usual, occasion, &mut drafts).map(Response::Replied)
        } else {
            assistant::ask(self.app, &mut talk, text, occasion, &mut drafts)
        };
        let (mut card, approvals) = match response {
            Ok(Response::Cited(answered)) => (self.answered_card(&answered), Vec::new()),
            Ok(Response::Replied(reply)) => {
                let mut card = Card::of(reply.text.trim());
                let account = self.account_card(&reply);
                if !account.spans.is_empty() {
                    card.gap();
                }
                card.append(account);
                if let Some(id) = talk.id().filter(|_| vet::is_under_way(&talk)) {
                    card.gap().faint(match self.actor {
                        Actor::Telegram(_) => "Reply to this message. “enough” ends the questions.".into(),
                        _ => format!("Answer with `lodge vet --resume {id} ANSWER`."),
                    });
                }
                (card, reply.approvals)
            }
            Err(fault) if drafts.is_shown => (error_card(&fault), Vec::new()),
            Err(fault) => return Err(fault),
        };
        assistant::care(text).iter().for_each(|_| _ = card.gap().faint(SAFETY_NET));
        talk.answered_under(self.app, key)?;
        // The parts of a long answer are sent as a plain card.
        card.subject = Some(Subject::Answer(key));
        let first = Notice::Answer(key, Box::new(card));
        let plans = approvals.iter().flat_map(|id| self.approval_notices(*id));
        answering(Answer { replies: [first].into_iter().chain(plans).collect(), ..Answer::default() })
    }

    pub fn approval_notices(&self, id: crate::model::ApprovalId) -> Vec<Notice> {
        let approval = crate::ops::approvals::get(self.app, id);
        let is_plan = approval.is_ok_and(|it| matches!(it.action, crate::ops::approvals::Action::Plan(_)));
        is_plan.then_some(Notice::Plan(id)).into_iter().chain([Notice::Approval(id)]).collect()
    }

    /// What a reply has changed, in Lodge's words and not the model's.
    pub fn account_card(&self, reply: &Reply) -> Card {
        let mut card = Card { sensitivity: reply.sensitivity, ..Card::default() };
        if !reply.changed.is_empty() {
            card.bold("Changed");
            reply.changed.iter().take(CHANGES).for_each(|line| _ = card.line().text(line));
            if reply.changed.len() > CHANGES {
                card.line().text(format!("and {} more", reply.changed.len() - CHANGES));
            }
        }
        if !reply.remembered.is_empty() {
            card.gap().bold("Memory");
            reply.remembered.iter().for_each(|memory| self.add_memory(&mut card, memory));
        }
        reply.fault.iter().for_each(|fault| _ = card.gap().append(error_card(fault)));
        card.row(reply.undo.map(|action| ("Undo", Tap::Undo(action))));
        card
    }
}

/// Shows an answer that takes a while as one message that grows.
struct Drafts<'a> {
    chat: &'a Chat<'a>,
    key: i64,
    text: String,
    last: Instant,
    is_shown: bool,
}

impl Observer for Drafts<'_> {
    fn event(&mut self, event: &Event) {
        match event {
            Event::Piece(piece) if self.text.len() + piece.len() <= DRAFT_BYTES => self.text.push_str(piece),
            Event::Call { .. } => self.text.clear(),
            _ => return,
        }
        let (app, Actor::Telegram(chat)) = (self.chat.app, &self.chat.actor) else { return };
        if self.last.elapsed() < DRAFT_EVERY {
            return;
        }
        let mut card = Card::of(self.text.trim());
        card.faint(if self.text.trim().is_empty() { "Working on it…" } else { " …" });
        // What it has read so far is not known here, so it counts as the most that this surface lets it read.
        if app.config.privacy.shows_in(self.chat.surface) {
            card.sensitivity = Sensitivity::Private;
        }
        let notice = Notice::Answer(self.key, Box::new(card));
        self.is_shown |= app.store.write(|tx| outbox::reply(tx, *chat, &notice, Placement::Live, app.now())).is_ok();
        self.last = Instant::now();
    }
}
