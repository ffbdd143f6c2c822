//! Files in the conversation. Nothing is downloaded until the owner has said what it is for.

use super::errands::{Finish, answering};
use super::{Answer, Chat, error_card, health};
use crate::error::{Error, Result};
use crate::model::{Attachment, Card, Errand, FileKind, SentFile, Tap, text, words};
use crate::ops::import::{Document, Format, Options};
use crate::{files, ops};

/// The most that Telegram lets a bot send.
const MAX_UPLOAD: usize = 50_000_000;

/// Something that can be done with a file.
struct Use {
    /// What a Yes leads to, and where the file goes.
    question: String,
    button: &'static str,
    errand: Errand,
}

pub(super) fn try_again<'c>(mut card: Card, errand: &Errand) -> Result<Finish<'c>> {
    card.row([("Try again", Tap::Errand(errand.clone()))]);
    answering(Answer::reply(card))
}

impl Chat<'_> {
    /// Whether a caption is a message by itself. A voice note's is captured with what it says, and a label is none.
    pub fn hears_caption(&self, file: &SentFile) -> bool {
        let is_label = |word| ops::notes::is_private(self.app, word);
        file.kind != FileKind::Voice && !file.caption.split_whitespace().all(is_label)
    }

    /// Has a caption that asks for privacy, perhaps only after an edit, hold for all the files that were sent with it.
    pub fn heed_caption(&self, file: &SentFile) -> Result<()> {
        ops::documents::label_group(self.app, &file.group, &file.caption)
    }

    /// Downloads the file of an errand and goes on with it, or offers another try.
    pub(super) fn fetch<'c>(
        &self,
        errand: &Errand,
        file: &SentFile,
        then: impl FnOnce(Vec<u8>) -> Result<Finish<'c>>,
    ) -> Result<Finish<'c>> {
        let what = if file.kind == FileKind::Voice { "The voice note" } else { "The file" };
        match ops::egress::download(self.app, file) {
            Ok(bytes) => then(bytes),
            Err(fault) => try_again(error_card(&fault.at(format!("{what} was not fetched"))), errand),
        }
    }

    /// Answers a message that carries a file.
    pub fn hear_file(&self, file: &SentFile) -> Result<Answer> {
        self.heed_caption(file)?;
        self.answer(|| {
            if file.kind == FileKind::Voice {
                return Ok(Answer::errand(Errand::Voice(file.clone())));
            }
            let uses = self.uses(file)?;
            if uses.is_empty() {
                return Err(Error::refused("What is attached was not kept: Lodge has no use for such a file."));
            }
            if file.bytes > SentFile::MAX_BYTES {
                let route = if health::is_export(file) {
                    health::OTHER_ROUTE
                } else {
                    "`lodge --help` lists the commands that read files"
                };
                return Err(Error::refused("Telegram does not let a bot download more than 20 MB.")
                    .hint(format!("Copy the file to the machine that Lodge runs on; {route}.")));
            }
            let mut card = Card::default();
            card.bold(text::one_line(&file.name, 100));
            for Use { question, button, errand } in uses {
                card.line().text(question).row([(button, Tap::Errand(errand))]);
            }
            card.row([("No", Tap::Dismiss)]);
            Ok(Answer::reply(card))
        })
    }

    fn uses(&self, file: &SentFile) -> Result<Vec<Use>> {
        let mut uses = Vec::new();
        if file.kind == FileKind::Document
            && ["json", "jsonl", "csv", "tsv", "txt"].contains(&file.extension().as_str())
        {
            let question =
                "Import its tasks into your list? Lodge reads Taskwarrior, Todoist, todo.txt and its own exports."
                    .into();
            uses.push(Use { question, button: "Yes, import the tasks", errand: Errand::Import(file.clone()) });
        }
        if file.kind == FileKind::Document && health::is_export(file) {
            let (question, errand) = (health::IMPORT_QUESTION.into(), Errand::HealthImport(file.clone()));
            return Ok(vec![Use { question, button: "Yes, import health data", errand }]);
        }
        match self.offer_to_keep(file) {
            Ok(offer) => uses.extend(offer.map(|(question, errand)| Use { question, button: "Yes, save it", errand })),
            Err(fault) if uses.is_empty() => return Err(fault.at("What is attached was not kept")),
            Err(_) => {}
        }
        Ok(uses)
    }

    pub(super) fn import(&self, file: &SentFile, bytes: Vec<u8>) -> Result<Finish<'_>> {
        let text = files::decode(bytes, "The file")?;
        let format = Format::guess(&file.name, &text).ok_or_else(|| {
            Error::invalid("This is none of the formats that Lodge imports.").hint("`lodge import --help` lists them.")
        })?;
        let document = Document { name: &file.name, text: &text };
        let options =
            Options { private: ops::documents::is_private_group(self.app, &file.group)?, ..Options::default() };
        let report = ops::import::from_text(self.app, format, document, &options, &mut |_, _| {})?;
        answering(Answer::reply(Card::of(report.to_string())))
    }

    pub(super) fn export(&self, name: &str) -> Result<Finish<'_>> {
        let format: ops::export::Format =
            if name.is_empty() { Ok(Default::default()) } else { name.parse() }.map_err(|_| {
                Error::invalid(format!("There is no format {name}.")).hint("Use json, csv, markdown or ics.")
            })?;
        let mut bytes = Vec::new();
        let count = ops::export::to_writer(self.app, format, self.surface, &mut bytes)?;
        if bytes.len() > MAX_UPLOAD {
            return Err(
                Error::refused("The export is larger than the 50 MB that Telegram takes.").hint("Use `lodge export`.")
            );
        }
        let mut card = Card::of(format!("{}.", words::count(count, "finding")));
        if !self.app.config.privacy.shows_in(self.surface) {
            card.text(" Private ones are left out or have their safe titles; ")
                .code("lodge export")
                .text(" gives everything.");
        }
        card.attachment =
            Some(Attachment { name: format!("lodge-{}.{}", self.app.moment().today(), format.extension()), bytes });
        answering(Answer::reply(card))
    }
}
