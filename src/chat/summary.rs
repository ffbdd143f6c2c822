//! One card in place of a flood.

use super::Chat;
use super::findings::NAMED;
use crate::error::Result;
use crate::model::{Card, FindingId, Notice, Tap, words};

impl Chat<'_> {
    /// More than this many captures and reminders at once become a summary.
    pub const FLOOD: usize = 5;

    /// Sums captures and reminders up. `were_off` says that they piled up while Lodge was not running.
    pub fn summary_card(&self, notices: &[&Notice], were_off: bool) -> Result<Card> {
        let (mut captured, mut reminded): (Vec<FindingId>, Vec<FindingId>) = Default::default();
        for notice in notices {
            match notice {
                Notice::Captured { finding, .. } => captured.push(*finding),
                Notice::Reminder { finding, .. } => reminded.push(*finding),
                _ => {}
            }
        }
        let mut card = Card::default();
        card.bold(if were_off { "While I was off" } else { "All at once" });
        let mut open = Vec::new();
        for (mut ids, noun, verb) in [(reminded, "reminder", "fell due"), (captured, "task", "added")] {
            ids.sort_unstable();
            ids.dedup();
            if ids.is_empty() {
                continue;
            }
            card.gap().bold(format!("{} {verb}", words::count(ids.len(), noun)));
            for id in ids.iter().take(NAMED) {
                let finding = self.finding(*id)?;
                self.describe(&mut card, "", &finding);
                open.extend(self.still_wants_attention(&finding).then_some(*id));
            }
            if let [.., last] = ids[NAMED.min(ids.len())..] {
                card.line().text(format!("and {} more, up to #{last}", ids.len() - NAMED));
            }
        }
        open.truncate(NAMED);
        open.chunks(5).for_each(|row| _ = card.row(row.iter().map(|id| (format!("#{id}"), Tap::Show(*id)))));
        card.row([("Today", Tap::Command("/today".into())), ("Priority", Tap::Command("/priority".into()))]);
        Ok(Card { sensitivity: self.revealed.get(), ..card })
    }
}
