//! `/search`.

use super::errands::{Finish, answering};
use super::findings::LINE;
use super::{Answer, Chat};
use crate::error::Result;
use crate::model::{Card, Sensitivity, Tap, text, words};
use crate::ops;
use crate::ops::search::{Hit, Ranking, Source};

const RESULTS: usize = 8;

impl Chat<'_> {
    pub(super) fn search(&self, query: &str) -> Result<Finish<'_>> {
        // Private notes are only counted, and must not crowd out what can be shown.
        let mut found = ops::search::search(self.app, query, 5 * RESULTS, Ranking::Fused, &mut |_, _| {})?;
        let mut shown = 0;
        found.hits.retain(|hit| {
            let has_room = shown < RESULTS;
            shown += usize::from(!self.hides(hit) || matches!(hit.source, Source::Finding(_)));
            has_room
        });
        let mut card = self.hits_card(&found.hits, "");
        found.warnings.iter().for_each(|warning| _ = card.gap().faint(&warning.message));
        let buttons: Vec<(String, Tap)> = found
            .hits
            .iter()
            .filter_map(|hit| match &hit.source {
                Source::Finding(finding) => Some((format!("#{}", finding.id), Tap::Show(finding.id))),
                Source::Note { .. } | Source::Fact(_) => None,
            })
            .collect();
        buttons.chunks(4).for_each(|row| _ = card.row(row.iter().cloned()));
        answering(Answer::reply(card))
    }

    fn hides(&self, hit: &Hit) -> bool {
        hit.sensitivity == Sensitivity::Private && !self.app.config.privacy.shows_in(self.surface)
    }

    /// What a search has found, with `emphasis` around the words that match.
    pub fn hits_card(&self, hits: &[Hit], emphasis: &str) -> Card {
        let (mut card, mut withheld) = (Card::default(), 0);
        for hit in hits {
            let hidden = self.hides(hit);
            let only_title = hit.snippet.text == hit.title;
            match &hit.source {
                Source::Note { .. } | Source::Fact(_) if hidden => withheld += 1,
                Source::Finding(finding) if hidden => self.describe(card.line(), "", finding),
                source => {
                    self.revealed.set(self.revealed.get().max(hit.sensitivity));
                    let (lead, remark) = match source {
                        Source::Note { path, .. } => (String::new(), path.clone()),
                        Source::Fact(fact) => (String::new(), format!("fact {}", fact.id)),
                        Source::Finding(finding) => (format!("#{} ", finding.id), self.facts(finding)),
                    };
                    let marked = |card: &mut Card| {
                        for (piece, matches) in hit.snippet.pieces() {
                            if matches {
                                card.bold([emphasis, piece, emphasis].concat())
                            } else {
                                card.text(piece)
                            };
                        }
                    };
                    card.gap().text(lead);
                    if only_title {
                        marked(&mut card)
                    } else {
                        _ = card.text(text::one_line(&hit.title, LINE))
                    }
                    if !remark.is_empty() {
                        card.faint(format!(" — {}", text::one_line(&remark, LINE)));
                    }
                    if !only_title && !hit.snippet.text.is_empty() {
                        marked(card.line());
                    }
                }
            }
        }
        if withheld > 0 {
            card.gap().faint(format!("{}: ", words::count(withheld, "private note"))).code("lodge search");
            card.faint(" shows them on your computer.");
        }
        if hits.is_empty() { Card::of("Nothing was found. Try other words, or the start of one: insur*") } else { card }
    }
}
