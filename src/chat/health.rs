//! Health in the conversation. A chat is not end-to-end encrypted, so it gets counts unless the owner opted in.

use std::io::Cursor;

use super::errands::{Finish, answering};
use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::health::advice::urgent::{Care, Urgent};
use crate::health::picture;
use crate::model::{Attachment, Card, Errand, Sensitivity, SentFile, words};
use crate::ops;
use crate::ops::health::view::{self, Heard};

pub(super) const IMPORT_QUESTION: &str = "Import it as an Apple Health export? Telegram chats with bots are not \
    end-to-end encrypted, so Telegram can read this file; delete the message afterwards. The private way is to copy \
    it to Lodge's machine and run: lodge medical import FILE";

pub(super) const OTHER_ROUTE: &str = "there, `lodge medical import FILE` reads an Apple Health export of any size";

pub(super) fn is_export(file: &SentFile) -> bool {
    ["zip", "xml"].contains(&file.extension().as_str())
}

pub fn urgent_card(urgent: Urgent) -> Card {
    let mut card = Card::default();
    card.bold(urgent.advice());
    card
}

pub fn care_card(care: Care) -> Card {
    match care {
        Care::Urgent(urgent) => urgent_card(urgent),
        Care::General => Card::of(care.advice()),
    }
}

impl Chat<'_> {
    pub(super) fn import_health(&self, export: Vec<u8>) -> Result<Finish<'_>> {
        let counts = ops::health::import::apple(self.app, Cursor::new(export), &mut |_, _| Ok(()))?;
        let (records, skipped) = (counts.records.values().sum(), counts.skipped.values().sum::<usize>());
        let (records, workouts) = (words::count(records, "record"), words::count(counts.workouts, "workout"));
        answering(Answer::reply(Card::of(format!(
            "Read {records} and {workouts}: {} new, {skipped} skipped.",
            counts.added
        ))))
    }

    pub(super) fn health_command(&self, question: &str) -> Result<Answer> {
        let heard = view::unless_urgent(question, || match question {
            _ if !self.app.config.privacy.shows_in(self.surface) => {
                Err(Error::refused("Health values are not sent here: this chat is not end-to-end encrypted.")
                    .hint("Use `lodge medical ask` on your machine, or add \"telegram\" to `privacy.show_in`."))
            }
            "" => Err(Error::invalid("/health needs a question, such as: /health average sleep last month")),
            question => Ok(Answer::errand(Errand::HealthQuestion(question.into()))),
        });
        Ok(match heard? {
            Heard::Urgent(urgent) => Answer::reply(urgent_card(urgent)),
            Heard::Answered(answer) => answer,
        })
    }

    pub(super) fn answer_health(&self, question: &str) -> Result<Finish<'_>> {
        let mut answer = Answer::default();
        match view::ask(self.app, question)? {
            Heard::Urgent(urgent) => answer.replies.push(urgent_card(urgent).into()),
            Heard::Answered(answers) => {
                for own in answers {
                    let chart = (own.trend.days.len() > 1).then(|| picture::png(&own.trend)).transpose()?;
                    let attachment = chart.map(|bytes| Attachment { name: "health.png".into(), bytes });
                    answer
                        .replies
                        .push(Card { attachment, sensitivity: Sensitivity::Private, ..Card::of(own.answer) }.into());
                }
            }
        }
        answering(answer)
    }
}
