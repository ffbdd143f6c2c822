//! `/usage`.

use crate::model::{Card, words};
use crate::ops::models::Usage;

/// The caps and what is left of them.
pub fn caps_card(usage: &Usage) -> Card {
    let mut card = Card::default();
    card.bold("Today").text(format!(" {} of {}", usage.today.spent, usage.today.cap));
    card.line().bold("This month").text(format!(" {} of {}", usage.month.spent, usage.month.cap));
    card.line().bold("A run").text(format!(" at most {}", usage.per_run_cap));
    card
}

pub(super) fn usage_card(usage: &Usage) -> Card {
    let mut card = caps_card(usage);
    card.line();
    for line in &usage.lines {
        let (calls, about) = (words::count(line.calls as usize, "call"), if line.estimated { "about " } else { "" });
        card.line()
            .text(format!("{}, {}", line.model, line.purpose))
            .faint(format!(" — {calls}, {about}{}", line.cost));
    }
    if usage.lines.is_empty() {
        card.line().text("No model was called this month.");
    }
    card
}
