//! What can be found.

use std::sync::LazyLock;

use rusqlite::Connection;
use strum::{Display, EnumString, FromRepr};

use super::words;
use crate::error::Result;
use crate::model::Sensitivity;
use crate::store::Sql;

/// A [`DocumentId`] has room for eight kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[repr(u8)]
pub enum Kind {
    #[default]
    Note,
    Finding,
    Fact,
}

pub(super) const KINDS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub kind: Kind,
    /// What its source calls it: a file's full path, or a number.
    pub name: String,
    pub title: String,
    /// Its other names, which count as much as the title.
    pub aliases: Vec<String>,
    pub text: String,
    pub facets: Vec<Facet>,
    pub sensitivity: Sensitivity,
    /// It is over and done with, and ranks a little lower.
    pub closed: bool,
}

/// Something that a filter can ask for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Facet {
    Tag(String),
    Domain(String),
    Folder(String),
    /// A status, or a sort such as `research`.
    Is(String),
}

impl Facet {
    /// Its own term first, then those of the wider facets that it lies within, as `home/garden` does in `home`.
    pub(super) fn terms(&self) -> Vec<String> {
        let (sort, value, separators): (_, _, &[char]) = match self {
            Self::Tag(tag) => ('t', tag, &['/']),
            Self::Domain(domain) => ('d', domain, &['/', '.']),
            Self::Folder(folder) => ('f', folder, &['/']),
            Self::Is(state) => ('i', state, &[]),
        };
        let parts: Vec<String> = value.split(separators).filter(|part| !part.is_empty()).map(words::fold).collect();
        // No word has these signs, so a facet is never taken for one.
        let term = |parts: &[String]| format!("§{sort}{}", parts.join("¦"));
        let mut terms: Vec<String> =
            (1..=parts.len().max(1)).rev().map(|end| term(parts.get(..end).unwrap_or(&[]))).collect();
        if matches!(self, Self::Folder(_)) {
            terms.extend((1..parts.len()).map(|inner| term(&parts[inner..=inner])));
        }
        terms
    }
}

/// Names one version of a document: storing it again gives it a higher id than any before.
///
/// The low bits hold what ranking needs to know, which saves it a look-up for each of a common word's documents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DocumentId(pub i64);

/// Lengths are kept in steps of 7 %.
const STEPS_PER_DOUBLING: f32 = 10.0;
static WORDS: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|step| (step as f32 / STEPS_PER_DOUBLING).exp2()));

impl DocumentId {
    pub(super) fn new(serial: i64, document: &Document, words: usize) -> Self {
        let length = ((words.max(1) as f32).log2() * STEPS_PER_DOUBLING).round() as u8;
        Self(serial << 12 | (document.kind as i64) << 9 | i64::from(document.closed) << 8 | i64::from(length))
    }

    pub(super) fn kind_number(self) -> usize {
        (self.0 >> 9) as usize % KINDS
    }

    pub(super) fn is_closed(self) -> bool {
        self.0 >> 8 & 1 == 1
    }

    pub(super) fn words(self) -> f32 {
        WORDS[usize::from(self.0 as u8)]
    }
}

/// What the index keeps of a document.
#[derive(Clone, Debug)]
pub struct Stored {
    pub kind: Kind,
    pub name: String,
    pub sensitivity: Sensitivity,
    pub title: String,
    pub text: String,
}

impl Stored {
    /// None if no note with this full path is indexed.
    pub fn label_of_note(index: &Connection, name: &str) -> Result<Option<Sensitivity>> {
        index.first("SELECT private FROM documents WHERE kind = ? AND name = ?", (Kind::Note as u8, name), |row| {
            Ok(if row.get(0)? { Sensitivity::Private } else { Sensitivity::Ordinary })
        })
    }

    pub fn get(index: &Connection, id: DocumentId) -> Result<Option<Self>> {
        index.first("SELECT kind, name, private, title, text FROM documents WHERE id = ?", [id.0], |row| {
            Ok(Self {
                kind: Kind::from_repr(row.get(0)?).unwrap_or_default(),
                name: row.get(1)?,
                sensitivity: if row.get(2)? { Sensitivity::Private } else { Sensitivity::Ordinary },
                title: row.get(3)?,
                text: row.get(4)?,
            })
        })
    }
}
