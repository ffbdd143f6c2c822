//! One card in place of a flood.

use super::Chat;
use super::findings::NAMED;
use crate::clock::Timestamp;
use crate::error::Result;
use crate::model::{Card, FindingId, Notice, Tap, words};
use crate::ops::presence::MESSAGES_KEPT;

impl Chat<'_> {
    /// More than this many captures and reminders at once become a summary.
    pub const FLOOD: usize = 5;

    /// Sums captures and reminders up. `were_off` says that they piled up while Lodge was not running.
    pub fn summary_card(&self, notices: &[&Notice], were_off: bool) -> Result<Card> {
        let (mut captured, mut reminded): (Vec<FindingId>, Vec<FindingId>) = Default::default();
        let mut card = Card::default();
        card.bold(if were_off { "While I was off" } else { "All at once" });
        for notice in notices {
            match notice {
                Notice::Captured { finding, .. } => captured.push(*finding),
                Notice::Reminder { finding, .. } => reminded.push(*finding),
                Notice::Absence { from, to } => self.add_absence(&mut card, *from, *to),
                _ => {}
            }
        }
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

    fn add_absence(&self, card: &mut Card, from: Timestamp, to: Timestamp) {
        let when = |time| words::instant(time, self.app.moment());
        card.line().text(format!("I heard nothing from {} until {}. ", when(from), when(to)));
        if to - from > MESSAGES_KEPT {
            card.text(format!(
                "Telegram keeps a message for a day, so send again what you wrote before {}. ",
                when(to - MESSAGES_KEPT)
            ));
        }
        card.text("Buttons that you tapped in that time did nothing.");
    }
}
