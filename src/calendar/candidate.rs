//! A finding that is up for planning, and the words in which a calendar may know it.

use super::{Label, Name};
use crate::model::{Finding, FindingId, Privacy, Surface, text};

const MAX_TITLE: usize = 200;

#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its links go by the numbers of its own list.
    pub finding: Finding,
    pub name: Name,
    /// Its number in the hub, if the hub has it, and the time at which it surfaced there.
    pub stored: Option<(FindingId, i64)>,
    /// It waits for an open finding that is not on the list.
    pub is_held_up: bool,
}

impl Candidate {
    pub fn of_hub(finding: Finding) -> Self {
        let (name, stored) = (Name::Number(finding.id), Some((finding.id, finding.surfaced_at.0)));
        Self { finding, name, stored, is_held_up: false }
    }

    pub fn number(&self) -> Option<FindingId> {
        self.stored.map(|(number, _)| number)
    }

    /// The same in every plan. The time tells this home's finding 12 from another's.
    pub fn identity(&self) -> String {
        match (self.stored, &self.name) {
            (Some((number, surfaced)), _) => text::short_hash(&[&number.to_string(), &surfaced.to_string()]),
            (None, Name::Number(number)) => text::short_hash(&[&number.to_string(), &self.finding.title]),
            (None, Name::Key(key)) => text::short_hash(&[key]),
        }
    }

    /// Whether the owner means it by this number or key.
    pub fn answers_to(&self, name: &str) -> bool {
        let is_number = |number: FindingId| name.parse() == Ok(number);
        self.finding.key.as_deref() == Some(name)
            || self.number().is_some_and(is_number)
            || matches!(self.name, Name::Number(number) if is_number(number))
    }

    pub fn label(&self, privacy: &Privacy) -> Label {
        let finding = &self.finding;
        let (title, private) = match (&finding.details.safe_title, self.number()) {
            (Some(safe), _) => (text::one_line(safe, MAX_TITLE).into_owned(), false),
            (None, Some(number)) if privacy.hides(finding, Surface::Calendar) => {
                (format!("{PRIVATE_ITEM} {number}"), false)
            }
            (None, None) if privacy.hides(finding, Surface::Calendar) => (PRIVATE_ITEM.into(), false),
            _ => (text::one_line(&finding.title, MAX_TITLE).into_owned(), privacy.is_private(finding)),
        };
        Label { finding: self.number(), title, private }
    }
}

pub const PRIVATE_ITEM: &str = "Private item";
