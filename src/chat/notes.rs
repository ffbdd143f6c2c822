//! `/note`, links, documents, photos and voice notes.

use std::fs;
use std::path::{Path, PathBuf};

use url::Url;

use super::errands::{Finish, answering};
use super::files::try_again;
use super::{Answer, Chat, commands, error_card};
use crate::clock::Timestamp;
use crate::error::{Error, OnPath, Result};
use crate::model::{Card, Errand, SentFile, Subject};
use crate::ops::documents::{self, Destination, Kept, Offer, Sort};
use crate::ops::notes::{self, Noted};
use crate::ops::tasks::{Manner, Request};
use crate::ops::{self, voice};
use crate::tasks::Edit;

/// Whether `/note` is about a finding. A bare number is likelier to begin a thought: "3 eggs left".
pub(super) fn is_about_finding(rest: &str, reply_to: Option<Subject>) -> bool {
    let names_one = rest.strip_prefix('#').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit()));
    names_one || matches!(reply_to, Some(Subject::Finding(_)))
}

impl Chat<'_> {
    pub fn note(&self, text: &str, sent: Timestamp) -> Result<Answer> {
        let noted = notes::add(self.app, text, sent)?;
        let mut card = self.noted_card(&noted);
        let number = text.split_whitespace().next().filter(|word| word.parse::<u32>().is_ok());
        if let Some(finding) = number.and_then(|number| ops::tasks::get(self.app, number).ok()) {
            card.line().faint("For a note on the task with that number: ").code(format!("/note #{} TEXT", finding.id));
        }
        let errands = noted.links.into_iter().map(|url| Errand::Clip { url, sent }).collect();
        Ok(Answer { errands, ..Answer::reply(card) })
    }

    pub fn noted_card(&self, noted: &Noted) -> Card {
        let mut card = Card::of(if noted.private { "Noted privately in " } else { "Noted in " });
        card.code(notes::shown(self.app, &noted.path));
        for (lead, fault) in
            [("It is not in the vault. ", &noted.diverted), ("Only the link was kept. ", &noted.unclipped)]
        {
            fault.iter().for_each(|fault| _ = card.line().text(lead).append(error_card(fault)));
        }
        card
    }

    pub(super) fn clip(&self, url: &Url, sent: Timestamp) -> Result<Finish<'_>> {
        answering(Answer::reply(self.clipped_card(&notes::clip(self.app, url, sent))))
    }

    pub fn clipped_card(&self, clipped: &Result<impl AsRef<Path>>) -> Card {
        let mut card = Card::default();
        match clipped {
            Ok(path) => card.text("Clipped to ").code(notes::shown(self.app, path.as_ref())),
            Err(fault) => card.text("Only the link was kept. ").append(error_card(fault)),
        };
        card
    }

    fn destination(&self, file: &SentFile) -> Result<Option<Destination>> {
        match documents::destination(self.app, offer(file))? {
            Some(usual) if documents::is_private_group(self.app, &file.group)? => {
                usual.made_private(self.app, offer(file)).map(Some)
            }
            usual => Ok(usual),
        }
    }

    /// The question to ask before keeping a file, and what a Yes then does.
    pub(super) fn offer_to_keep(&self, file: &SentFile) -> Result<Option<(String, Errand)>> {
        let Some(destination) = self.destination(file)? else { return Ok(None) };
        let place = if destination.is_private() { "your private folder" } else { "your vault" };
        let more = match destination.sort {
            Sort::Pdf | Sort::Text => ", with its text as a note that search finds",
            Sort::Picture if !file.caption.is_empty() && file.forwarded_from.is_none() => {
                ", with its caption in the daily note"
            }
            Sort::Picture | Sort::Note => "",
        };
        let mut question = format!("Save it in {place} as {}{more}?", notes::shown(self.app, &destination.path));
        if matches!(destination.sort, Sort::Pdf) && !destination.is_private() {
            question.push_str("\nIf it is a lab report, say No and use lodge medical import-labs: chats are not end-to-end encrypted, and a vault is often synced.");
        }
        Ok(Some((question, Errand::Keep { file: file.clone(), to: destination.path })))
    }

    pub(super) fn keep(&self, errand: &Errand, file: &SentFile, agreed: &Path) -> Result<Finish<'_>> {
        let destination = self.destination(file)?.filter(|now| now.path == agreed);
        let Some(destination) = destination else {
            let mut answer = self.hear_file(file)?;
            answer.replies.insert(0, Card::of("The place for it has changed, so nothing was saved yet.").into());
            return answering(answer);
        };
        self.fetch(errand, file, |bytes| {
            let kept = destination.save(self.app, offer(file), &bytes)?;
            Ok(Box::new(move || Ok(Answer::reply(self.kept_card(&kept, &kept.mention(self.app))))))
        })
    }

    pub fn kept_card(&self, kept: &Kept, daily_note: &Result<Option<PathBuf>>) -> Card {
        let shown = |path: &Path| notes::shown(self.app, path);
        let mut card = Card::of("Saved as ");
        card.code(shown(&kept.path));
        kept.note.iter().for_each(|note| _ = card.line().text("Its text is in ").code(shown(note)));
        kept.unread
            .iter()
            .for_each(|fault| _ = card.line().text("Search cannot see into it. ").append(error_card(fault)));
        match daily_note {
            Ok(None) => &mut card,
            Ok(Some(path)) => card.line().text("Linked in ").code(shown(path)),
            Err(fault) => card.line().text("It is not linked in the daily note. ").append(error_card(fault)),
        };
        card
    }

    pub(super) fn hear_voice(&self, file: &SentFile, audio: &[u8]) -> Result<Finish<'_>> {
        // It is kept first, in case transcribing takes Lodge down with it.
        let path = voice::keep(self.app, audio, file.sent)?;
        let recording = voice::Recording { audio, ending: &file.extension(), caption: &file.caption };
        let text = match voice::transcribe(self.app, recording, &mut |_, _| {}) {
            Ok(text) => text,
            Err(fault) => {
                let mut card = Card::of("The voice note was not transcribed. The audio is kept in ");
                card.code(path.display().to_string()).gap().append(error_card(&fault));
                return try_again(card, &Errand::Voice(file.clone()));
            }
        };
        let request = Request { actor: self.actor.clone(), at: file.sent };
        let manner = file.forwarded_from.clone().map_or(Manner::Understood, Manner::Forwarded);
        let about = file.about.filter(|_| file.forwarded_from.is_none());
        Ok(Box::new(move || {
            let kept = |fault: Error| fault.hint(format!("The audio is kept in {}.", path.display()));
            let answer = match about {
                Some(id) => self.instruct(&request, &[id.to_string()], text.trim().trim_end_matches('.')),
                None => self.capture(&request, &text, &manner, &Edit::default()),
            };
            let answer = answer.map_err(kept)?;
            fs::remove_file(&path).on_path("remove", &path).unwrap_or_else(crate::log::note);
            Ok(answer)
        }))
    }
}

fn offer(file: &SentFile) -> Offer<'_> {
    let caption = commands::split(&file.caption).map_or(file.caption.as_str(), |(_, rest)| rest);
    Offer { name: &file.name, mime: &file.mime, caption, sent: file.sent, forwarded: file.forwarded_from.is_some() }
}
