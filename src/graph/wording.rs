//! An impact in words, for people and for models.

use std::collections::BTreeSet;

use super::Kind;
use super::impact::{Entry, Impact};
use crate::model::{Card, text, words};

impl Impact {
    /// It lists at most `limit` entries of each kind.
    pub fn card(&self, limit: usize) -> Card {
        let mut card = Card::default();
        for target in self.targets.iter().take(limit) {
            card.line().bold(text::one_line(&target.symbol, 200));
            if target.kind != Kind::File {
                card.faint(text::one_line(&format!(" ({}, {}:{})", target.kind, target.path, target.line), 300));
            }
        }
        if self.targets.len() > 1 && self.targets[0].kind != Kind::File {
            card.line().text(format!("{} have that name. Choose one as TYPE.NAME or FILE:NAME.", self.targets.len()));
        }
        let (direct, indirect) = self.dependents.split_at(self.dependents.partition_point(|entry| entry.depth == 1));
        if direct.is_empty() {
            card.gap().text("Nothing else in the repository is known to use it.");
        }
        list(&mut card, "Used directly", direct, limit);
        list(&mut card, "Used through those", indirect, limit);
        list(&mut card, "Tests", &self.tests, limit);
        if self.tests.is_empty() {
            card.gap().text("No test calls into it. One that starts the program may still run it.");
        }
        if self.dependents.iter().chain(&self.tests).any(|entry| entry.by_name) {
            card.gap().faint("By name only: a call on the way has the right name, on a value whose type is not known.");
        }
        card
    }
}

fn list(card: &mut Card, heading: &str, entries: &[Entry], limit: usize) {
    if entries.is_empty() {
        return;
    }
    let files: BTreeSet<&str> = entries.iter().map(|entry| entry.path.as_str()).collect();
    card.gap().bold(format!("{heading}: {} in {}", entries.len(), words::count(files.len(), "file")));
    for Entry { symbol, kind, path, line, via, by_name, .. } in entries.iter().take(limit) {
        card.line().text("  ").code(text::one_line(&format!("{path}:{line}"), 300));
        card.text(if *kind == Kind::File {
            " (top level)".into()
        } else {
            format!(" {}", text::one_line(symbol, 100))
        });
        via.iter().for_each(|via| _ = card.faint(format!(", through {}", text::one_line(via, 100))));
        card.faint(if *by_name { " (by name only)" } else { "" });
    }
    if entries.len() > limit {
        card.line().faint(format!("  and {} more", entries.len() - limit));
    }
}
