//! A finding's history in words.

use serde_json::Value;

use super::Chat;
use crate::clock::When;
use crate::dates::Repeat;
use crate::model::{Card, text, words};
use crate::ops::tasks::Dossier;
use crate::store::history::Entry;

/// Fields whose change the verb already tells, or that only Lodge cares about.
const UNSPOKEN: [&str; 8] = ["status", "closedAt", "edited", "snoozes", "occurrence", "missed", "original", "fixed"];

impl Chat<'_> {
    pub(super) fn add_history(&self, card: &mut Card, dossier: &Dossier, entries: usize) {
        self.add_entries(card.gap().bold("History"), dossier, entries);
    }

    /// Adds a line for each of the last `entries`.
    pub fn add_entries(&self, card: &mut Card, dossier: &Dossier, entries: usize) {
        for entry in &dossier.history[dossier.history.len().saturating_sub(entries)..] {
            card.line().faint(format!("{}  ", words::instant(entry.at, self.app.moment()))).text(&entry.verb);
            // An earlier title or a reason may be as private as the finding is now.
            if !self.app.config.privacy.hides(&dossier.finding, self.surface) {
                card.text(self.particulars(entry));
            }
            card.faint(format!(" ({})", entry.actor));
        }
    }

    fn particulars(&self, entry: &Entry) -> String {
        let changes = entry.changes.iter().flat_map(|changes| &changes.0);
        let is_told = |field: &str, after: &Value| match field {
            "status" => !matches!(entry.verb.as_str(), "updated" | "undone"),
            "snoozedUntil" => after.is_null(),
            "repeat" => after.is_null() && entry.verb == "done",
            field => UNSPOKEN.contains(&field),
        };
        let changes =
            changes.filter(|(field, (_, after))| !is_told(field, after)).map(|(field, (before, after))| {
                match (field.as_str(), self.value(field, after)) {
                    ("snoozedUntil", until) => format!("until {until}"),
                    ("notes" | "evidence" | "reminders" | "title", _) => field.clone(),
                    (_, after) if before.is_null() => format!("{field} {after}"),
                    (_, after) => format!("{field} {} → {after}", self.value(field, before)),
                }
            });
        let particulars: Vec<String> = entry.note.iter().cloned().chain(changes).collect();
        if particulars.is_empty() { String::new() } else { format!(": {}", particulars.join(", ")) }
    }

    fn value(&self, field: &str, value: &Value) -> String {
        let spoken = match (field, value) {
            (_, Value::Null) => Some("none".into()),
            ("due" | "start" | "snoozedUntil", _) => {
                serde_json::from_value(value.clone()).ok().map(|when: When| words::when(when, self.app.moment()))
            }
            ("repeat", _) => serde_json::from_value(value.clone()).ok().map(|repeat: Repeat| repeat.to_string()),
            (_, Value::String(text)) => Some(text.clone()),
            (_, Value::Array(items)) if items.is_empty() => Some("none".into()),
            (_, Value::Array(items)) => {
                Some(items.iter().map(|item| self.value("", item)).collect::<Vec<_>>().join(" "))
            }
            _ => None,
        };
        text::one_line(&spoken.unwrap_or_else(|| value.to_string()), 80).into_owned()
    }
}
