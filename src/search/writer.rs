//! Putting documents into the index.

use std::collections::HashMap;

use compact_str::CompactString;
use rusqlite::params;

use super::document::KINDS;
use super::{Document, DocumentId, Facet, Kind, words};
use crate::error::Result;
use crate::model::Sensitivity;
use crate::store::{Sql, Tx};

/// How many words an analyser remembers the terms of.
const REMEMBERED: usize = 100_000;

/// Works out the terms of documents. It needs no database, so it can run on a thread of its own.
#[derive(Debug, Default)]
pub struct Analyser {
    /// Strings that lie within the table spare each look-up two trips to memory.
    terms: HashMap<CompactString, CompactString>,
}

/// A document with its terms.
#[derive(Debug)]
pub struct Analysed {
    document: Document,
    columns: [String; 3],
    words: usize,
    /// The words with an ending that the analyser had not met, each with its term.
    stems: Vec<(String, String)>,
}

impl Analyser {
    pub fn analyse(&mut self, document: Document) -> Analysed {
        if self.terms.len() > REMEMBERED {
            self.terms.clear();
        }
        let (mut count, mut stems) = (0, Vec::new());
        let mut add = |text: &str, column: &mut String| {
            for word in words::split(text).map(|at| &text[at]) {
                if let Some(term) = self.terms.get(word) {
                    column.push_str(term);
                } else {
                    let folded = words::fold(word);
                    let term = words::stem(&folded);
                    column.push_str(&term);
                    self.terms.insert(word.into(), term.as_str().into());
                    stems.extend((term != folded).then_some((folded, term)));
                }
                column.push(' ');
                count += 1;
            }
        };
        let (mut title, mut text) = (String::new(), String::with_capacity(document.text.len()));
        std::iter::once(&document.title).chain(&document.aliases).for_each(|name| add(name, &mut title));
        add(&document.text, &mut text);
        let facets = document.facets.iter().flat_map(Facet::terms).collect::<Vec<_>>().join(" ");
        Analysed { document, columns: [title, text, facets], words: count, stems }
    }
}

/// Changes the index within one transaction.
///
/// FTS5 writes out what it has gathered whenever ids go backwards or a statement needs a savepoint, as `REPLACE` does.
/// So removals wait until the end, and whoever writes beside a writer keeps to plain statements.
pub struct Writer<'a> {
    tx: Tx<'a>,
    serial: i64,
    removed: Vec<DocumentId>,
    /// For each kind, the documents and the words gained.
    gained: [(i64, f64); KINDS],
}

impl<'a> Writer<'a> {
    pub fn with<T>(tx: Tx<'a>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let serial = tx.value("SELECT coalesce(max(serial), 0) FROM totals", [])?;
        let mut writer = Self { tx, serial, removed: Vec::new(), gained: Default::default() };
        let value = work(&mut writer)?;
        writer.finish()?;
        Ok(value)
    }

    /// Stores a document in the place of any with its kind and name.
    pub fn put(&mut self, Analysed { document, columns: [title, text, facets], words, stems }: Analysed) -> Result<()> {
        self.remove(document.kind, &document.name)?;
        self.serial += 1;
        let id = DocumentId::new(self.serial, &document, words);
        let private = document.sensitivity == Sensitivity::Private;
        let row = params![id.0, document.kind as u8, document.name, private, document.title, document.text];
        self.tx.run("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)", row)?;
        self.tx
            .run("INSERT INTO terms (rowid, title, text, facets) VALUES (?, ?, ?, ?)", (id.0, title, text, facets))?;
        for stem in stems {
            self.tx.run("INSERT OR IGNORE INTO stems VALUES (?, ?)", stem)?;
        }
        self.count(id, 1);
        Ok(())
    }

    pub fn remove(&mut self, kind: Kind, name: &str) -> Result<()> {
        let find = "SELECT id FROM documents WHERE kind = ? AND name = ?";
        if let Some(id) = self.tx.first(find, (kind as u8, name), |row| row.get(0).map(DocumentId))? {
            self.tx.run("DELETE FROM documents WHERE id = ?", [id.0])?;
            self.removed.push(id);
            self.count(id, -1);
        }
        Ok(())
    }

    fn count(&mut self, id: DocumentId, documents: i64) {
        let gained = &mut self.gained[id.kind_number()];
        *gained = (gained.0 + documents, gained.1 + f64::from(id.words()) * documents as f64);
    }

    fn finish(mut self) -> Result<()> {
        self.removed.sort_unstable();
        for id in &self.removed {
            self.tx.run("DELETE FROM terms WHERE rowid = ?", [id.0])?;
        }
        let add = "INSERT INTO totals VALUES (?1, ?2, ?3, ?4) \
            ON CONFLICT DO UPDATE SET documents = documents + ?2, words = words + ?3, serial = ?4";
        for (kind, (documents, words)) in self.gained.into_iter().enumerate() {
            if documents != 0 || words != 0.0 || self.removed.iter().any(|id| id.kind_number() == kind) {
                self.tx.run(add, (kind, documents, words, self.serial))?;
            }
        }
        Ok(())
    }
}
