//! What a reply to a finding's card asks for. The commands that name a finding say the same things.

use super::{Answer, Chat};
use crate::dates;
use crate::error::Result;
use crate::ops;
use crate::ops::tasks::{Manner, Request};
use crate::tasks::{Change, Edit};

/// How often a task nags where no interval is given.
const NAG: &str = "30m";

impl Chat<'_> {
    /// Acts on a reply. Text that is no instruction is kept as a note.
    pub(super) fn instruct(&self, request: &Request, names: &[String], text: &str) -> Result<Answer> {
        let (verb, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let verb = verb.to_lowercase();
        let verb = if verb.contains(char::is_alphabetic) {
            verb.trim_end_matches(|c: char| !c.is_alphabetic())
        } else {
            &verb
        };
        let rest = if is_courtesy(rest) { "" } else { rest.trim() };
        if let Some(answer) = self.obey(request, names, verb, rest, false)? {
            return Ok(answer);
        }
        let text = ops::tasks::destination_in(text).filter(|to| self.is_date(to)).unwrap_or(text);
        let (line, edit) = if ops::tasks::is_only_syntax(self.app, text) {
            (Some(text), Edit::default())
        } else if self.is_date(text) {
            (None, Edit { due: Some(text.into()), ..Edit::default() })
        } else {
            (None, Edit { note: Some(text.into()), ..Edit::default() })
        };
        let mut card =
            self.changed_card(&ops::tasks::amend(self.app, request, names, line, &Change::Edit(edit.clone().into()))?);
        if edit.note.is_some() {
            card.line().text("Your reply is kept as a note on it.");
        }
        Ok(Answer::reply(card))
    }

    /// Acts on a verb, or gives none if it is not one. A command is always `meant`; a reply may merely begin with the word.
    pub(super) fn obey(
        &self,
        request: &Request,
        names: &[String],
        verb: &str,
        rest: &str,
        meant: bool,
    ) -> Result<Option<Answer>> {
        let edit = |edit: Edit| Change::Edit(edit.into());
        let after = |word: &str| rest.strip_prefix(word).map_or(rest, str::trim).to_owned();
        let numbers = |text: &str| -> Option<Vec<String>> {
            let names: Vec<String> =
                text.split([',', ' ']).filter(|name| !name.is_empty() && *name != "and").map(Into::into).collect();
            let is_number = |name: &String| name == "none" || name.trim_start_matches('#').parse::<u64>().is_ok();
            (!names.is_empty() && (meant || names.iter().all(is_number))).then_some(names)
        };
        let is_time = |text: &str| meant || self.is_date(text);
        let is_length = |text: &str| dates::parse_minutes(text.trim()).is_some();
        let mut line = None;
        let change = match (verb, rest) {
            ("done" | "finished" | "complete" | "completed" | "✅" | "✓" | "✔" | "✔️", "") => Change::Done,
            ("drop" | "delete" | "cancel", "") => Change::Drop,
            ("start" | "started", "") => Change::Start,
            ("reopen", "") => Change::Reopen,
            ("skip", "") => Change::Skip,
            ("promote", "") => Change::Promote,
            ("keep", "") => Change::Keep,
            ("pin" | "unpin", "") => edit(Edit { pinned: Some(verb == "pin"), ..Edit::default() }),
            ("snooze" | "later", "") => Change::Snooze("tomorrow".into()),
            ("snooze", until) if is_time(until) => Change::Snooze(until.into()),
            ("due", due) if due == "none" || meant => edit(Edit { due: Some(due.into()), ..Edit::default() }),
            ("start", start) if start == "none" || is_time(start) => {
                edit(Edit { start: Some(start.into()), ..Edit::default() })
            }
            ("repeat", repeat)
                if repeat == "none" || meant || dates::parse_repeat(repeat, None, &self.app.dates()).is_ok() =>
            {
                edit(Edit { repeat: Some(repeat.into()), ..Edit::default() })
            }
            ("remind", _)
                if rest == "none"
                    || after("me ").strip_suffix("before").is_some_and(is_length)
                    || is_time(&after("me ")) =>
            {
                edit(Edit { reminders: vec![after("me ")], ..Edit::default() })
            }
            ("nag", "" | "me") => edit(Edit { nag: Some(NAG.into()), ..Edit::default() }),
            ("nag", _)
                if meant || ["off", "none"].contains(&rest) || is_length(after("me ").trim_start_matches("every")) =>
            {
                edit(Edit { nag: Some(after("me ")), ..Edit::default() })
            }
            ("waiting" | "wait", who) if !who.is_empty() && (meant || verb == "waiting") => {
                let who = ["on ", "for "].iter().find_map(|word| who.strip_prefix(word)).unwrap_or(who);
                edit(Edit { waiting_on: Some(who.into()), ..Edit::default() })
            }
            ("blocked" | "block" | "after", _) if let Some(blocked_by) = numbers(&after("by ")) => {
                edit(Edit { blocked_by, ..Edit::default() })
            }
            ("unblock", "") => edit(Edit { blocked_by: vec!["none".into()], ..Edit::default() }),
            ("unblock", _) if let Some(unblock) = numbers(rest) => edit(Edit { unblock, ..Edit::default() }),
            ("under", _) if let Some([parent]) = numbers(rest).as_deref() => {
                edit(Edit { parent: Some(parent.clone()), ..Edit::default() })
            }
            ("untag", tags) if !tags.is_empty() => {
                edit(Edit { untags: tags.split_whitespace().map(Into::into).collect(), ..Edit::default() })
            }
            ("title" | "rename", title) if !title.is_empty() => {
                edit(Edit { title: Some(title.into()), ..Edit::default() })
            }
            ("note", note) if !note.is_empty() => edit(Edit { note: Some(note.into()), ..Edit::default() }),
            ("edit", text) if !text.is_empty() => {
                line = Some(text);
                edit(Edit::default())
            }
            ("sub" | "subtask", text) if !text.is_empty() => {
                let under = Edit { parent: names.first().cloned(), ..Edit::default() };
                return self.capture(request, text, &Manner::Understood, &under).map(Some);
            }
            ("split", "") => {
                return Ok(Some(Answer::reply(self.added_card(&ops::tasks::split(self.app, &self.actor, &names[0])?))));
            }
            ("undo", "") => {
                return Ok(Some(Answer::reply(self.undone_card(&ops::tasks::undo_latest_on(
                    self.app,
                    &self.actor,
                    &names[0],
                )?))));
            }
            ("show", "") => {
                let cards =
                    names.iter().map(|name| Ok(self.dossier_card(&ops::tasks::dossier(self.app, name)?, 5).into()));
                return Ok(Some(Answer { replies: cards.collect::<Result<_>>()?, ..Answer::default() }));
            }
            _ => return Ok(None),
        };
        Ok(Some(Answer::reply(self.changed_card(&ops::tasks::amend(self.app, request, names, line, &change)?))))
    }

    fn is_date(&self, text: &str) -> bool {
        // A bare number is too little to move a deadline on.
        text.parse::<f64>().is_err() && dates::parse(text, &self.app.dates()).is_ok()
    }
}

/// Whether what follows a verb only softens it, as in "done, thanks" or "done ✅".
fn is_courtesy(rest: &str) -> bool {
    let mut words = rest.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.all(|word| {
        ["it", "this", "please", "thanks", "thank", "you", "thx"].iter().any(|soft| soft.eq_ignore_ascii_case(word))
    })
}
