//! The conversation: text or a tap in, cards with buttons out. Telegram and the terminal share it.

mod approvals;
mod ask;
mod assistant;
mod audits;
mod commands;
mod decide;
mod digest;
mod errands;
mod files;
mod findings;
mod fleets;
mod health;
mod history;
mod incidents;
mod instruction;
mod lists;
mod memory;
mod menu;
mod notes;
mod plans;
mod projects;
mod review;
mod runs;
mod search;
mod seo;
mod steering;
mod summary;
mod taps;
pub mod upkeep;
mod usage;
mod watches;
mod week;

use std::borrow::Cow;
use std::cell::Cell;

pub use audits::{readiness_card, security_card};
pub use commands::split as split_command;
pub use errands::run_queued;
pub use health::{care_card, urgent_card};
pub use menu::{changes_tasks, command_menu, command_names};
pub use plans::written_card;
pub use usage::caps_card;

use crate::clock::Timestamp;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Actor, Card, Errand, Finding, FindingId, Notice, Sensitivity, Subject, Surface, Tap};
use crate::ops::tasks::{Manner, Request};
use crate::ops::{self, App};
use crate::tasks::Edit;

/// One person's side of the conversation on one surface.
pub struct Chat<'a> {
    app: &'a App,
    actor: Actor,
    surface: Surface,
    /// The label of what has been put on cards so far.
    revealed: Cell<Sensitivity>,
}

/// A message from the owner.
#[derive(Clone, Debug)]
pub struct Said<'a> {
    pub text: &'a str,
    pub sent: Timestamp,
    /// Whose words they are, if not the owner's.
    pub forwarded_from: Option<String>,
    /// What the message that it replies to is about.
    pub reply_to: Option<Subject>,
}

/// What a message or a tap leads to.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    /// Takes the place of the card that was tapped.
    pub in_place: Option<Notice>,
    pub replies: Vec<Notice>,
    /// A few words that acknowledge a tap.
    pub toast: Option<String>,
    /// The finding that the message became, which editing the message then edits.
    pub captured: Option<FindingId>,
    /// Slow work, which answers again when it is done.
    pub errands: Vec<Errand>,
    /// The reply says why nothing was done.
    pub failed: bool,
}

impl Answer {
    pub fn reply(notice: impl Into<Notice>) -> Self {
        Self { replies: vec![notice.into()], ..Self::default() }
    }

    fn errand(errand: Errand) -> Self {
        Self { errands: vec![errand], ..Self::default() }
    }

    fn in_place(notice: impl Into<Notice>) -> Self {
        Self { in_place: Some(notice.into()), ..Self::default() }
    }

    fn toast(self, text: impl Into<String>) -> Self {
        Self { toast: Some(text.into()), ..self }
    }
}

impl<'a> Chat<'a> {
    pub fn new(app: &'a App, actor: Actor, surface: Surface) -> Self {
        Self { app, actor, surface, revealed: Cell::default() }
    }

    pub fn in_terminal(app: &'a App) -> Self {
        Self::new(app, Actor::Cli, Surface::Terminal)
    }

    /// Acts on a message. It fails only if the store does; anything else is answered.
    pub fn hear(&self, said: &Said<'_>) -> Result<Answer> {
        let request = Request { actor: self.actor.clone(), at: said.sent };
        let text = said.text.trim();
        self.answer(|| {
            if let Some(source) = &said.forwarded_from {
                return self.capture(&request, text, &Manner::Forwarded(source.clone()), &Edit::default());
            }
            if let Some((name, rest)) = commands::split(text) {
                return self.command(&request, &name, rest, said.reply_to);
            }
            if let Some(answer) = self.hear_about_approval(said)? {
                return Ok(answer);
            }
            match said.reply_to {
                Some(Subject::Finding(id)) => self.instruct(&request, &[id.to_string()], text),
                to @ Some(Subject::Answer(_)) => self.tell_assistant(to, text, said.sent, false),
                Some(Subject::Run(id)) => self.hear_about_run(&request, id, text),
                _ if ops::notes::is_address(text) => self.note(text, said.sent),
                _ => self.capture(&request, text, &Manner::Understood, &Edit::default()),
            }
        })
    }

    /// Acts on the new text of a message that was captured.
    pub fn hear_edit(&self, finding: FindingId, text: &str, is_reply: bool, at: Timestamp) -> Result<Answer> {
        // The words that asked for the capture are no part of it.
        let after_word = |text| str::split_once(text, char::is_whitespace).map_or("", |(_, rest)| rest);
        let text = match commands::split(text.trim()) {
            Some((name, rest)) if name == "add" || name == "idea" => rest,
            Some((name, rest)) if name == "sub" => after_word(rest),
            Some(_) => return Ok(Answer::default()),
            None if is_reply
                && self.finding(finding)?.details.parent.is_some()
                && text.to_lowercase().starts_with("sub") =>
            {
                after_word(text)
            }
            None => text,
        };
        self.answer(|| {
            let done = ops::tasks::recapture(self.app, &Request { actor: self.actor.clone(), at }, finding, text)?;
            Ok(done.action.map_or_else(Answer::default, |action| Answer::reply(Notice::Captured { finding, action })))
        })
    }

    pub fn tap(&self, tap: &Tap) -> Result<Answer> {
        self.answer(|| self.act_on(tap))
    }

    /// The card for a notice as things stand now, unless nothing is left to say.
    pub fn render(&self, notice: &Notice) -> Result<Option<Card>> {
        let card = match notice {
            Notice::Card(card) | Notice::Answer(_, card) => Some(card.as_ref().clone()),
            Notice::Captured { finding, action } => Some(self.captured_card(&self.finding(*finding)?, *action)?),
            Notice::Reminder { finding, at } => self.reminder_card(&self.finding(*finding)?, *at),
            Notice::Trouble(finding) => self.trouble_card(&self.finding(*finding)?),
            Notice::Incident(id) => self.incident_notice(*id)?,
            Notice::Absence { .. } => Some(self.summary_card(&[notice], true)?),
            Notice::Digest(id) => Some(self.digest_card(*id)?),
            Notice::DigestItem(id, item) => self.item_card(*id, *item)?,
            Notice::Plan(approval) => self.pending_picture(*approval)?,
            Notice::Fleet(id) => {
                Some(self.fleet_card(&ops::fleets::report(self.app, &ops::fleets::get(self.app, Some(*id))?)?)?)
            }
            Notice::PrivateMessage(text) => Some(match self.app.config.privacy.shows_in(self.surface) {
                true => Card { sensitivity: Sensitivity::Private, ..Card::of(text) },
                false => Card::of("A private message is due. `lodge jobs list` shows which job has just run."),
            }),
            Notice::Brief => self.brief_card()?,
            Notice::WrapUp => self.wrap_up_card()?,
            Notice::Review => self.review_card(0)?,
            Notice::Approval(id) => Some(self.approval_card(&ops::approvals::get(self.app, *id)?)?),
            Notice::Asked(id) => Some(self.questions_card(&ops::runs::get(self.app, *id)?)?),
            Notice::Run(id) => Some(self.run_card(&ops::runs::get(self.app, *id)?)?),
        };
        Ok(card.map(|card| Card { sensitivity: card.sensitivity.max(self.revealed.get()), ..card }))
    }

    fn capture(&self, request: &Request, text: &str, manner: &Manner, edit: &Edit) -> Result<Answer> {
        let done = ops::tasks::capture(self.app, request, text, manner, edit)?;
        let (finding, action) = (done.what.id, done.action.unwrap_or_default());
        Ok(Answer { captured: Some(finding), ..Answer::reply(Notice::Captured { finding, action }) })
    }

    /// Turns a failure into a reply, and labels the cards.
    fn answer(&self, work: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
        let mut answer = match work() {
            Err(error) if error.kind != ErrorKind::Store => {
                Answer { failed: true, ..Answer::reply(error_card(&error)) }
            }
            other => other?,
        };
        for notice in answer.replies.iter_mut().chain(&mut answer.in_place) {
            if let Notice::Card(card) | Notice::Answer(_, card) = notice {
                card.sensitivity = card.sensitivity.max(self.revealed.get());
            }
        }
        Ok(answer)
    }

    /// The finding as this surface may show it. Every card takes its words from here.
    fn shown<'f>(&self, finding: &'f Finding) -> Cow<'f, Finding> {
        let privacy = &self.app.config.privacy;
        if privacy.shows_in(self.surface) {
            self.revealed.set(self.revealed.get().max(privacy.sensitivity(finding)));
        }
        privacy.shown(finding, self.surface)
    }

    fn finding(&self, id: FindingId) -> Result<Finding> {
        ops::tasks::get(self.app, &id.to_string())
    }
}

fn error_card(error: &Error) -> Card {
    let mut card = Card::of(&error.message);
    error.hint.iter().for_each(|hint| add_hint(card.line(), hint));
    card
}

/// Hints put commands between backticks.
fn add_hint(card: &mut Card, hint: &str) {
    for (index, part) in hint.split('`').enumerate() {
        if index % 2 == 1 {
            card.code(part)
        } else {
            card.text(part)
        };
    }
}
