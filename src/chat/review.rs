//! The review, one card at a time. Each answer takes its finding off the list, so there is no place to remember.

use super::Chat;
use super::findings::NEXT_WEEK;
use crate::error::Result;
use crate::model::{Card, FindingId, Tap, Verdict, words};
use crate::ops;

impl Chat<'_> {
    pub(super) fn review_card(&self, seen: usize) -> Result<Option<Card>> {
        let (mut first, left) = ops::tasks::to_review(self.app, 1)?;
        let Some(candidate) = first.pop() else { return Ok(None) };
        let mut card = Card::default();
        card.bold(format!("Review, {} of {}", seen + 1, seen + left)).faint(format!(" — {}", candidate.why)).line();
        card.append(self.heading("", &self.shown(&candidate.finding)));
        let tap = |verdict| Tap::Review { finding: candidate.finding.id, verdict, seen: seen + 1 };
        card.row([("Keep", tap(Verdict::Keep)), ("Done", tap(Verdict::Done)), ("Drop", tap(Verdict::Drop))]);
        card.row([
            ("Reschedule: next week", tap(Verdict::Reschedule(NEXT_WEEK.into()))),
            ("In a month", tap(Verdict::Reschedule("in 1 month".into()))),
        ]);
        Ok(Some(card))
    }

    /// Carries a verdict out, and gives the next card.
    pub(super) fn review(&self, finding: FindingId, verdict: &Verdict, seen: usize) -> Result<Card> {
        let done = ops::tasks::review(self.app, &self.actor, finding, verdict)?;
        let mut card = Card { buttons: Vec::new(), subject: None, ..self.changed_card(&done) };
        let end = || Card::of(format!("The review is finished: {} looked at.", words::count(seen, "finding")));
        card.gap().append(self.review_card(seen)?.unwrap_or_else(end));
        card.row(done.action.map(|action| (format!("Undo #{finding}"), Tap::Undo(action))));
        Ok(card)
    }
}
