//! `/decide`.

use super::errands::{Finish, answering};
use super::{Answer, Chat, error_card};
use crate::error::Result;
use crate::hub::judge::Decision;
use crate::model::{Card, Tap};
use crate::ops;

impl Chat<'_> {
    pub(super) fn decide(&self, question: &str) -> Result<Finish<'_>> {
        let decision = ops::judge::decide(self.app, question, self.surface)?;
        let mut card = self.decision_card(&decision);
        decision.notes.iter().for_each(|note| _ = card.gap().append(error_card(note)));
        answering(Answer::reply(card))
    }

    pub fn decision_card(&self, decision: &Decision) -> Card {
        let mut card = Card::default();
        match (&decision.recommendation, decision.leader()) {
            (Some(recommendation), _) => {
                card.bold(format!("Recommended: {}", decision.sides[recommendation.side].name));
                card.faint(format!(" (by {})", recommendation.model));
                recommendation.reasons.iter().for_each(|reason| _ = card.line().text(format!("• {reason}")));
                match recommendation.reasons.is_empty() {
                    true => _ = card.line().text("The reasons are private. See them with ").code("lodge hub decide"),
                    false => card.sensitivity = recommendation.sensitivity,
                }
            }
            (None, Some(side)) => _ = card.bold(format!("Higher score: {}", decision.sides[side].name)),
            (None, None) if decision.is_empty() => {
                return Card::of(
                    "Nothing that is open matches either side. Use words from a title, a #tag or a finding's number.",
                );
            }
            (None, None) => _ = card.bold("The scores are level."),
        }
        for side in &decision.sides {
            card.gap()
                .bold(&side.name)
                .faint(side.score().map_or(" — nothing open matches".into(), |score| format!(" — score {score}")));
            for ranked in &side.findings {
                let remark = [format!("{} points", ranked.score), ranked.why()].join(", ");
                self.name(&mut card, "", &ranked.finding, remark.trim_end_matches(", "));
            }
            card.row(
                side.findings.iter().map(|ranked| (format!("#{}", ranked.finding.id), Tap::Show(ranked.finding.id))),
            );
        }
        card
    }
}
