//! Keyword search over documents of any kind.
//!
//! A source describes each of its things as a [`Document`], which an [`Analyser`] turns into terms and a [`Writer`]
//! stores. A [`Query`] then gives a [`Sieve`] of what it admits, and [`rank`] orders that by its words.

pub mod citation;
mod document;
pub mod fusion;
pub mod passages;
mod places;
mod query;
mod rank;
mod sieve;
mod snippet;
pub mod vectors;
mod writer;

pub use document::{Document, DocumentId, Facet, Kind, Stored};
pub use query::Query;
pub use rank::{Scored, rank};
pub use sieve::{Sieve, knows_words};
pub use snippet::Snippet;
pub use writer::{Analysed, Analyser, Writer};

use crate::model::terms as words;

/// Its tables in the index.
pub const SCHEMA: &str = include_str!("schema.sql");
