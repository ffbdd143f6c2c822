//! What Lodge remembers: lessons for runs, and preferences, corrections and facts for the assistant.

pub mod conversations;
pub mod deeds;
pub mod dream;
pub mod lessons;
pub mod recall;
pub mod shelf;
pub mod skills;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

use crate::clock::Timestamp;
use crate::error::{Error, Result};
pub use crate::model::MemoryId;
use crate::model::{ConversationId, FindingId, RunId, Sensitivity, sql_as_json, terms, text};

/// A memory is a sentence or two. Anything longer belongs in a note.
pub const MAX_CHARS: usize = 600;
/// A memory names its first origin and its latest ones, this many in all.
const ORIGINS: usize = 20;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Preference,
    Correction,
    Fact,
    Lesson,
}

/// Where a memory applies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Everywhere,
    Project(String),
    /// A memory namespace, which several teams may share.
    Team(String),
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everywhere => f.write_str("everywhere"),
            Self::Project(name) => write!(f, "project {name}"),
            Self::Team(name) => write!(f, "team {name}"),
        }
    }
}

impl Scope {
    /// All that apply in a project and a namespace, the narrowest first.
    pub fn within(project: Option<&str>, namespace: Option<&str>) -> Vec<Self> {
        let (project, team) = (project.map(|it| Self::Project(it.into())), namespace.map(|it| Self::Team(it.into())));
        project.into_iter().chain(team).chain([Self::Everywhere]).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Active,
    /// It was drawn from outside text, so no model is given it until the owner keeps it.
    Proposed,
    Retired,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    Owner,
    Conversation(ConversationId),
    Run(RunId),
    Import(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Owner => f.write_str("you"),
            Self::Conversation(id) => write!(f, "conversation {id}"),
            Self::Run(id) => write!(f, "run {id}"),
            Self::Import(place) => write!(f, "agent-bober, {place}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub source: Source,
    pub at: Timestamp,
}

/// Something that was read, and that the owner may yet make private.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Item {
    Finding(FindingId),
    Note { vault: String, path: String },
}

/// What a memory or a conversation may hold the words of.
pub type Basis = BTreeSet<Item>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    pub id: MemoryId,
    pub kind: Kind,
    pub scope: Scope,
    pub text: String,
    /// Two memories of one scope with the same key say the same.
    pub key: String,
    pub status: Status,
    /// It is recalled whatever the subject.
    pub always: bool,
    pub sensitivity: Sensitivity,
    #[serde(default)]
    pub basis: Basis,
    pub origins: Vec<Origin>,
    /// How often it was learned.
    pub occurrences: u32,
    /// When it was last learned or kept.
    pub confirmed: Timestamp,
    /// Why it is retired.
    pub reason: Option<String>,
    /// The memories that a dream merged into this one.
    pub merged_from: Vec<MemoryId>,
}

sql_as_json!(Memory);

impl Memory {
    pub fn new(kind: Kind, scope: Scope, words: &str, origin: Origin) -> Result<Self> {
        let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
        if words.is_empty() || words.chars().count() > MAX_CHARS {
            return Err(Error::invalid(format!("A memory has between 1 and {MAX_CHARS} characters."))
                .hint("Say it in a sentence or two; anything longer belongs in a note."));
        }
        // Order and small words count: "tabs, not spaces" is not "spaces, not tabs". So do signs, as in C and C++.
        let spelt = words.split(' ').map(|word| word.trim_end_matches(['.', ',', '!']).to_lowercase());
        Ok(Self {
            id: MemoryId::default(),
            kind,
            scope,
            key: text::short_hash(&[&spelt.collect::<Vec<_>>().join(" ")]),
            text: text::one_line(&words, MAX_CHARS).into_owned(),
            status: Status::Active,
            always: false,
            sensitivity: Sensitivity::Ordinary,
            basis: Basis::new(),
            confirmed: origin.at,
            origins: vec![origin],
            occurrences: 1,
            reason: None,
            merged_from: Vec::new(),
        })
    }

    /// Takes on the labels of what it was drawn from.
    pub fn labelled(self, sensitivity: Sensitivity, untrusted: bool) -> Self {
        let status = if untrusted { Status::Proposed } else { self.status };
        Self { sensitivity: self.sensitivity.max(sensitivity), status, ..self }
    }

    pub fn is_private(&self) -> bool {
        self.sensitivity == Sensitivity::Private
    }

    /// Whether the owner wrote it themselves, in whole or in part.
    pub fn is_owners(&self) -> bool {
        self.origins.iter().any(|origin| origin.source == Source::Owner)
    }

    /// Counts another memory that says the same towards this one.
    fn absorb(&mut self, other: &Self) {
        self.origins.extend(other.origins.iter().cloned());
        self.origins.dedup_by(|later, earlier| later.source == earlier.source);
        let mut excess = self.origins.len().saturating_sub(ORIGINS);
        let first = self.origins.first().cloned();
        self.origins.retain(|origin| {
            let goes = excess > 0 && origin.source != Source::Owner && Some(origin) != first.as_ref();
            excess -= usize::from(goes);
            !goes
        });
        self.occurrences = self.occurrences.saturating_add(other.occurrences);
        self.confirmed = self.confirmed.max(other.confirmed);
        self.sensitivity = self.sensitivity.max(other.sensitivity);
        self.basis.extend(other.basis.iter().cloned());
        self.always |= other.always;
    }

    fn retire(&mut self, reason: impl Into<String>) {
        (self.status, self.reason) = (Status::Retired, Some(reason.into()));
    }
}

/// The terms that say what a text is about, in order.
fn terms_of(text: &str) -> impl Iterator<Item = String> {
    let folded = terms::split(text).map(|word| terms::fold(&text[word]));
    folded.filter(|word| !terms::is_filler(word)).map(|word| terms::stem(&word))
}
