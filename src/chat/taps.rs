//! What each button does.

use super::{Answer, Chat, commands};
use crate::error::{ErrorKind, Result};
use crate::model::{Card, FindingId, Tap};
use crate::ops;
use crate::ops::tasks::Done;
use crate::tasks::{Change, Changed};

impl Chat<'_> {
    pub(super) fn act_on(&self, tap: &Tap) -> Result<Answer> {
        let change = |id: &FindingId, change: Change| {
            let done = self.change(*id, &change)?;
            let answer = Answer::in_place(self.changed_card(&done));
            // The card keeps the first tap's Undo.
            let twice = done.what.first().filter(|changed| changed.already && change != Change::Reopen);
            Ok(twice.map_or(answer, |changed| Answer::default().toast(format!("Already {}.", changed.verb))))
        };
        match tap {
            Tap::Done(id) => change(id, Change::Done),
            Tap::DoneOnce(id, slot) => match self.finding(*id)? {
                open if !open.status.is_closed() && open.details.missed > 0 && open.slot() != Some(*slot) => {
                    let mut card = self.heading("That occurrence is over. The present one is ", &self.shown(&open));
                    self.add_buttons(&mut card, &open);
                    Ok(Answer::in_place(card))
                }
                _ => change(id, Change::Done),
            },
            Tap::Drop(id) => change(id, Change::Drop),
            Tap::Reopen(id) => change(id, Change::Reopen),
            Tap::Promote(id) => change(id, Change::Promote),
            Tap::Snooze(id, phrase) => change(id, Change::Snooze(phrase.clone())),
            Tap::Skip(id, due) if self.finding(*id)?.due == Some(*due) => change(id, Change::Skip),
            Tap::Skip(..) => Ok(Answer::default().toast("That occurrence is over already.")),
            Tap::Show(id) => Ok(Answer::reply(self.dossier_card(&ops::tasks::dossier(self.app, &id.to_string())?, 5))),
            Tap::KeepAsTyped(id) => {
                let done = ops::tasks::keep_as_typed(self.app, &self.actor, *id)?;
                Ok(match done.action {
                    Some(_) => Answer::in_place(self.as_typed_card(&done)),
                    None => Answer::default().toast("It is as you typed it."),
                })
            }
            Tap::Split(id) => once(
                ops::tasks::split(self.app, &self.actor, &id.to_string())
                    .map(|added| Answer::in_place(self.added_card(&added))),
            ),
            Tap::Undo(action) => once(
                ops::tasks::undo(self.app, &self.actor, Some(*action))
                    .map(|undone| Answer::in_place(self.undone_card(&undone))),
            ),
            Tap::Errand(errand) => {
                Ok(Answer { errands: vec![errand.clone()], ..Answer::in_place(Card::of("Working on it…")) })
            }
            Tap::Research(tap) => once(self.tap_research(tap)),
            Tap::KeepMemory(id) => self.keep_memory(*id),
            Tap::Dismiss => Ok(Answer::in_place(Card::of("Nothing was done."))),
            Tap::Resume(id, entry, took_effect) => once(self.tap_resume(*id, *entry, *took_effect)),
            Tap::Command(text) => {
                let (name, rest) = commands::split(text).unwrap_or_default();
                self.command(&self.app.request(self.actor.clone()), &name, rest, None)
            }
            Tap::Page { query, offset } => Ok(Answer::in_place(self.page_card(query, *offset)?)),
            Tap::DoneOnPage { finding, query, offset } => {
                let done = self.change(*finding, &Change::Done)?;
                let mut card = self.page_card(query, *offset)?;
                card.row(done.action.map(|action| (format!("Undo #{finding}"), Tap::Undo(action))));
                Ok(Answer::in_place(card).toast(format!("#{finding} is done.")))
            }
            Tap::Do(finding, project) => Ok(Answer::in_place(self.promote(*finding, Some(project))?)),
            Tap::Approve(id) | Tap::Adjust(id) | Tap::Reject(id) => self.tap_approval(*id, tap),
            Tap::CancelAdjust(id) => self.cancel_adjustment(*id),
            Tap::Stop(run) => once(self.tap_run("stop", *run)),
            Tap::PauseRun(run) => once(self.tap_run("pause", *run)),
            Tap::ResumeRun(run) => once(self.tap_run("resume", *run)),
            Tap::Answer(run, question, option) => once(self.tap_answer(*run, *question, *option)),
            Tap::Review { finding, verdict, seen } => Ok(Answer::in_place(self.review(*finding, verdict, *seen)?)),
        }
    }

    pub(super) fn change(&self, id: FindingId, change: &Change) -> Result<Done<Vec<Changed>>> {
        ops::tasks::apply(self.app, &self.app.request(self.actor.clone()), &[id.to_string()], change)
    }
}

/// A second tap on what works only once is no error worth a message.
fn once(answer: Result<Answer>) -> Result<Answer> {
    answer.or_else(|error| {
        if error.kind == ErrorKind::Refused { Ok(Answer::default().toast(error.message)) } else { Err(error) }
    })
}
