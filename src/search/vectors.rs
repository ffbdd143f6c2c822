//! The vectors of passages, kept by model and content, and how near each document is to a query's.
//!
//! The index knows which passages a document has. The vectors are in a file of their own.

use std::collections::{HashMap, HashSet};

use rusqlite::Connection;
use sha2::{Digest, Sha256};

use super::{DocumentId, Stored, passages};
use crate::error::Result;
use crate::store::{Sql, Tx};

pub const INDEX_SCHEMA: &str = "CREATE TABLE passages (document INTEGER NOT NULL, number INTEGER NOT NULL, \
    print INTEGER NOT NULL, PRIMARY KEY (document, number)) WITHOUT ROWID";
pub const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS vectors (model INTEGER NOT NULL, print INTEGER NOT NULL, \
    scale REAL NOT NULL, vector BLOB NOT NULL, UNIQUE (model, print))";
/// How many documents are cut while the index is held.
const PAGE: usize = 300;

#[derive(Clone, Copy, Debug)]
pub struct Passage {
    pub document: DocumentId,
    pub number: usize,
    /// Stands for its text.
    pub print: i64,
}

/// A document's passage that is most like a query.
#[derive(Clone, Copy, Debug)]
pub struct Nearest {
    pub passage: usize,
    /// The cosine.
    pub likeness: f32,
}

pub fn print(text: &str) -> i64 {
    Sha256::digest(text).iter().take(8).fold(0, |print, byte| print << 8 | i64::from(*byte))
}

/// What is embedded of a document, passage by passage.
pub fn texts(Stored { title, text, .. }: &Stored) -> Vec<String> {
    passages::split(text).into_iter().map(|passage| passages::in_context(title, passage)).collect()
}

/// Something that changes whenever a document comes or goes, or the index is made anew.
pub fn state(index: &Connection) -> Result<String> {
    let sql = "SELECT concat_ws(' ', max(serial), sum(documents), (SELECT max(document) FROM passages)) FROM totals";
    index.value(sql, [])
}

/// Cuts some of the documents that are new into passages, and says whether there may be more.
pub fn cut_more(index: Tx<'_>) -> Result<bool> {
    let sql =
        "SELECT id FROM documents WHERE id > (SELECT coalesce(max(document), 0) FROM passages) ORDER BY id LIMIT ?";
    let new = index.all(sql, [PAGE], |row| row.get(0).map(DocumentId))?;
    for id in &new {
        for (number, text) in Stored::get(&index, *id)?.iter().flat_map(texts).enumerate() {
            index.run("INSERT INTO passages VALUES (?, ?, ?)", (id.0, number, print(&text)))?;
        }
    }
    if new.len() < PAGE {
        index.run("DELETE FROM passages WHERE document NOT IN (SELECT id FROM documents)", [])?;
    }
    Ok(new.len() == PAGE)
}

/// Those that have been cut, the newest document's first. Some may be of documents that have gone since.
pub fn passages(index: &Connection) -> Result<Vec<Passage>> {
    index.all("SELECT document, number, print FROM passages ORDER BY document DESC, number DESC", [], |row| {
        Ok(Passage { document: DocumentId(row.get(0)?), number: row.get(1)?, print: row.get(2)? })
    })
}

/// The prints of the passages that a model has embedded.
pub fn embedded(vectors: &Connection, model: &str) -> Result<HashSet<i64>> {
    Ok(HashSet::from_iter(vectors.all("SELECT print FROM vectors WHERE model = ?", [print(model)], |row| row.get(0))?))
}

pub fn has_any(vectors: &Connection, model: &str) -> Result<bool> {
    vectors.value("SELECT EXISTS (SELECT 1 FROM vectors WHERE model = ?)", [print(model)])
}

pub fn put(vectors: Tx<'_>, model: &str, text: &str, vector: &[f32]) -> Result<()> {
    let (scale, bytes) = pack(vector);
    vectors.run("REPLACE INTO vectors VALUES (?, ?, ?, ?)", (print(model), print(text), scale, bytes)).map(drop)
}

/// Forgets every model's vectors of passages that no longer exist.
pub fn keep_only(vectors: Tx<'_>, passages: &[Passage]) -> Result<()> {
    let live: HashSet<i64> = passages.iter().map(|passage| passage.print).collect();
    let all = vectors.all("SELECT rowid, print FROM vectors", [], |row| <(i64, i64)>::try_from(row))?;
    let mut gone = all.into_iter().filter(|(_, print)| !live.contains(print));
    gone.try_for_each(|(row, _)| vectors.run("DELETE FROM vectors WHERE rowid = ?", [row]).map(drop))
}

/// How like a query each embedded passage is, by its print.
pub fn likenesses(vectors: &Connection, model: &str, query: &[f32]) -> Result<HashMap<i64, f32>> {
    let (query_scale, query) = pack(query);
    // The plus keeps SQLite reading the file in order instead of through the index.
    let sql = "SELECT print, scale, vector FROM vectors WHERE +model = ? AND length(vector) = ?";
    let rows = vectors.all(sql, (print(model), query.len()), |row| {
        let pairs = row.get_ref(2)?.as_blob()?.iter().zip(&query);
        let product: i32 = pairs.map(|(a, b)| i32::from(a.cast_signed()) * i32::from(b.cast_signed())).sum();
        Ok((row.get(0)?, product as f32 * query_scale * row.get::<_, f32>(1)?))
    })?;
    Ok(rows.into_iter().collect())
}

/// For each document that has a vector.
pub fn nearest(index: &Connection, likenesses: &HashMap<i64, f32>) -> Result<HashMap<DocumentId, Nearest>> {
    let mut nearest: HashMap<DocumentId, Nearest> = HashMap::new();
    for Passage { document, number, print } in passages(index)? {
        let Some(this) = likenesses.get(&print).map(|&likeness| Nearest { passage: number, likeness }) else {
            continue;
        };
        let best = nearest.entry(document).or_insert(this);
        if this.likeness >= best.likeness {
            *best = this;
        }
    }
    Ok(nearest)
}

/// A byte for each number, and the factor that gives the bytes a length of one.
fn pack(vector: &[f32]) -> (f32, Vec<u8>) {
    let largest = vector.iter().fold(f32::MIN_POSITIVE, |largest, number| largest.max(number.abs()));
    let small: Vec<i8> = vector.iter().map(|number| (number / largest * 127.0).round() as i8).collect();
    let length = small.iter().map(|number| f32::from(*number).powi(2)).sum::<f32>().sqrt();
    (1.0 / length.max(1.0), small.into_iter().map(i8::cast_unsigned).collect())
}
