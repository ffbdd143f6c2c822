//! The card of an answer from the owner's own material.

use super::findings::LINE;
use super::{Chat, error_card};
use crate::model::{Card, text};
use crate::ops::ask::{Answered, Passage};
use crate::ops::search::Source;

const QUOTE: usize = 1000;

impl Chat<'_> {
    pub fn answered_card(&self, answered: &Answered) -> Card {
        let Answered { claims, passages, model, sensitivity, notes, .. } = answered;
        let flat =
            |text: &str| text::one_line(&text.split_whitespace().collect::<Vec<_>>().join(" "), QUOTE).into_owned();
        let mut card = Card { sensitivity: *sensitivity, ..Card::default() };
        for claim in claims {
            card.line().text(format!("{} [{}]", flat(&claim.text), claim.passage + 1));
        }
        card.text(match (claims.is_empty(), passages.is_empty(), model) {
            (false, ..) => "",
            (_, true, _) => "No answer was found in your notes, findings and facts.",
            (.., Some(_)) => "No answer was found in your notes, findings and facts. These come closest:",
            (.., None) => "The best passages:",
        });
        for (number, Passage { source, title, text, .. }) in passages.iter().enumerate() {
            let place = match source {
                Source::Note { path, .. } => path.clone(),
                Source::Finding(finding) => format!("#{}", finding.id),
                Source::Fact(fact) => format!("fact {}", fact.id),
            };
            card.gap().bold(format!("[{}] {}", number + 1, text::one_line(title, LINE)));
            card.faint(format!(" — {}", text::one_line(&place, LINE)));
            for claim in claims.iter().filter(|claim| claim.passage == number) {
                card.line().text(format!("“{}”", flat(&claim.quote)));
            }
            if claims.is_empty() && !text.is_empty() {
                card.line().text(flat(text));
            }
        }
        notes.iter().for_each(|note| _ = card.gap().append(error_card(note)));
        card
    }
}
