//! Noticing that a capture is already on the list.

use rusqlite::Connection;

use crate::error::Result;
use crate::model::{Finding, FindingId, text};
use crate::store::{Sql, findings};

/// How far back near misses are looked for. The same keywords are found at any age, through an index.
const RECENT: i64 = 300;

/// An older open finding that seems to mean the same.
pub fn likely_duplicate(db: &Connection, finding: &Finding) -> Result<Option<Finding>> {
    let same = "SELECT id FROM findings WHERE likeness = ? AND id < ? ORDER BY id DESC LIMIT 1";
    let mut twin = db.first(same, (findings::likeness(&finding.title), finding.id), |row| row.get(0))?;
    if twin.is_none() {
        let own = text::keywords(&finding.title);
        let recent = "SELECT id, title FROM findings WHERE id BETWEEN ?1 - ?2 AND ?1 - 1 AND closed_at IS NULL \
            AND length(title) < 200 ORDER BY id DESC";
        let titles: Vec<(FindingId, String)> =
            db.all(recent, (finding.id, RECENT), |row| Ok((row.get(0)?, row.get(1)?)))?;
        twin = titles.into_iter().find(|(_, title)| are_alike(&own, &text::keywords(title))).map(|(id, _)| id);
    }
    twin.map(|id| findings::get(db, id)).transpose()
}

/// Whether the shorter title's keywords are all in the longer one, give or take a slip, and make up most of it.
fn are_alike(one: &[String], other: &[String]) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let is_slip = |a: &str, b: &str| {
        let is_long_word = a.len() >= 5 && a.chars().all(char::is_alphabetic);
        is_long_word && a.len().abs_diff(b.len()) <= 1 && strsim::osa_distance(a, b) <= 1
    };
    short.len() >= 2
        && short.len() * 2 >= long.len()
        && short.iter().all(|word| long.iter().any(|theirs| word == theirs || is_slip(word, theirs)))
}
