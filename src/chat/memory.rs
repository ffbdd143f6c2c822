//! Memories in the conversation: their cards, and the commands that add, keep and erase them.

use super::errands::{Finish, answering};
use super::{Answer, Chat, error_card};
use crate::error::{Error, Result};
use crate::model::{Card, Errand, Sensitivity, Tap, words};
use crate::ops::memory::dream::{self, Dreamt};
use crate::ops::memory::{self, Erased, Kind, Memory, MemoryId, Scope, Status};

/// How many `/memory` shows.
const LISTED: usize = 30;

impl Chat<'_> {
    /// Its words, if this surface may show them.
    fn memory_text<'m>(&self, memory: &'m Memory) -> &'m str {
        if !memory.is_private() {
            return &memory.text;
        }
        if !self.app.config.privacy.shows_in(self.surface) {
            return "A private memory";
        }
        self.revealed.set(Sensitivity::Private);
        &memory.text
    }

    pub(super) fn add_memory(&self, card: &mut Card, memory: &Memory) {
        let mut about = vec![memory.kind.to_string()];
        about.extend((memory.scope != Scope::Everywhere).then(|| memory.scope.to_string()));
        about.extend(memory.origins.first().map(|origin| format!("from {}", origin.source)));
        about.extend((memory.occurrences > 1).then(|| format!("{} times", memory.occurrences)));
        about.extend((memory.status != Status::Active).then(|| memory.status.to_string()));
        about.extend(memory.always.then(|| "always".into()));
        about.extend(memory.is_private().then(|| "private".into()));
        card.line().bold(format!("{} ", memory.id)).text(self.memory_text(memory));
        if self.memory_text(memory) == memory.text {
            card.line().faint(format!("  {}", about.join(" · ")));
            // Nobody should put to use what they cannot read.
            let keep = (format!("Keep memory {}", memory.id), Tap::KeepMemory(memory.id));
            card.row((memory.status == Status::Proposed).then_some(keep));
        }
    }

    pub fn memories_card(&self, heading: &str, memories: &[Memory], if_none: &str) -> Card {
        let mut card = Card::of(if memories.is_empty() { if_none } else { heading });
        memories.iter().for_each(|memory| self.add_memory(&mut card, memory));
        if memories.iter().any(|memory| memory.status == Status::Proposed) {
            card.gap().faint("What is proposed came from outside text. No model gets it until `lodge memory keep ID`.");
        }
        card
    }

    /// All about one memory, for the terminal.
    pub fn memory_card(&self, memory: &Memory) -> Card {
        let mut card = Card::default();
        self.add_memory(&mut card, memory);
        memory.reason.iter().for_each(|reason| _ = card.line().text(reason));
        if !memory.merged_from.is_empty() {
            card.line().text(format!("A dream merged it from {}.", numbers(&memory.merged_from)));
        }
        card.gap().bold("Origins");
        for origin in &memory.origins {
            card.line().faint(format!("{}  ", words::instant(origin.at, self.app.moment())));
            card.text(origin.source.to_string());
        }
        card
    }

    pub fn erased_card(&self, Erased { memories, conversations, informed }: &Erased) -> Card {
        let mut card = Card::of(format!("Erased memory {}.", numbers(memories)));
        if !conversations.is_empty() {
            card.text(format!(" Erased conversation {} too, which held the words.", numbers(conversations)));
        }
        if !informed.is_empty() {
            card.line().text(format!("Conversation {} had it too, and may say it in other words. ", numbers(informed)));
            card.code("lodge chat --erase N").text(" erases one.");
        }
        card
    }

    pub fn dream_card(&self, Dreamt { merged, retired, notes }: &Dreamt) -> Card {
        let mut card = Card::default();
        for memory in merged {
            card.gap().text(format!("Merged {} into:", numbers(&memory.merged_from)));
            self.add_memory(&mut card, memory);
        }
        for memory in retired {
            card.gap().text(format!("Retired. {}", memory.reason.as_deref().unwrap_or_default()));
            self.add_memory(&mut card, memory);
        }
        if card.spans.is_empty() {
            card.text("Nothing needed merging or retiring.");
        } else {
            card.gap().faint("`lodge memory dream --undo` takes this back.");
        }
        notes.iter().for_each(|note| _ = card.gap().append(error_card(note)));
        card
    }

    /// `/memory`, `/remember TEXT`, `/forget N` and `/dream [undo]`.
    pub(super) fn memory_command(&self, name: &str, rest: &str) -> Result<Answer> {
        Ok(Answer::reply(match (name, rest) {
            ("remember", text) => {
                let (memory, _) = memory::learn(self.app, Kind::Preference, Scope::Everywhere, text, false, false)?;
                self.memories_card("Remembered:", &[memory], "")
            }
            ("forget", numbers) => {
                let ids: Result<Vec<MemoryId>, _> = numbers.split_whitespace().map(str::parse).collect();
                let ids = ids.ok().filter(|ids| !ids.is_empty());
                let usage = || Error::invalid("/forget needs a memory's number.").hint("/memory lists them.");
                return Ok(Answer::errand(Errand::Forget(ids.ok_or_else(usage)?)));
            }
            ("dream", word) if word.trim_start_matches(['-', '—']).eq_ignore_ascii_case("undo") => {
                self.memories_card("In use again:", &dream::undo(self.app)?, "The last dream is undone.")
            }
            ("dream", "") => return Ok(Answer::errand(Errand::Dream)),
            ("dream", _) => return Err(Error::invalid("/dream takes nothing, or undo.")),
            _ => {
                let mut memories = memory::list(self.app, None)?;
                memories.retain(|memory| memory.status != Status::Retired);
                let heading = format!("The latest {LISTED} of {}:", memories.len());
                let heading = if memories.len() > LISTED { heading.as_str() } else { "" };
                memories.truncate(LISTED);
                self.memories_card(heading, &memories, "Nothing is remembered yet. Try: /remember I work from home")
            }
        }))
    }

    pub(super) fn keep_memory(&self, id: MemoryId) -> Result<Answer> {
        Ok(Answer::reply(self.memories_card("In use:", &[memory::keep(self.app, &self.actor, id)?], "")))
    }

    pub(super) fn forget(&self, ids: &[MemoryId]) -> Result<Finish<'_>> {
        answering(Answer::reply(self.erased_card(&memory::forget(self.app, &self.actor, ids)?)))
    }

    pub(super) fn dream(&self) -> Result<Finish<'_>> {
        answering(Answer::reply(self.dream_card(&dream::run(self.app)?)))
    }
}

fn numbers(ids: &[impl ToString]) -> String {
    ids.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}
