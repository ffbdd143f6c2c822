//! Ordering documents by a query's words: BM25, with more for the title and for words that stand together.
//!
//! FTS5 holds the occurrences, but its own `bm25` looks up the length of every document that matches, which is too
//! slow for a common word, and knows nothing of neighbours.

use std::collections::BTreeSet;

use rusqlite::Connection;

use super::document::KINDS;
use super::places::{Place, Places};
use super::query::Word;
use super::sieve::{matching, phrase, spellings};
use super::{DocumentId, Query, Sieve};
use crate::error::Result;
use crate::store::Sql;

const SATURATION: f32 = 1.2;
const LENGTH_SHARE: f32 = 0.75;
/// A word in the title counts as this many in the text.
const TITLE: f32 = 3.0;
/// What two words that stand as they do in the query add, as a share of a word that is as rare as the pair.
const PAIR: f32 = 0.15;
pub(super) const CLOSED: f32 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub id: DocumentId,
    pub score: f32,
}

/// The best `limit` documents that the sieve admits, best first. Without words, the latest to have changed.
pub fn rank(index: &Connection, query: &Query, sieve: &Sieve, limit: usize) -> Result<Vec<Scored>> {
    let mut tally = Tally::new(index)?;
    if query.words.is_empty() {
        tally.scores = sieve.all(index)?.into_iter().map(|id| Scored { id, score: 1.0 }).collect();
    } else if query.words.iter().all(|word| word.filler) {
        score_filler(index, query, &mut tally)?;
    } else {
        score_words(index, &query.words, &mut tally)?;
    }
    let mut scores = tally.scores;
    scores.retain(|scored| sieve.admits(scored.id));
    scores.iter_mut().filter(|scored| scored.id.is_closed()).for_each(|scored| scored.score *= CLOSED);
    let best_first = |a: &Scored, b: &Scored| b.score.total_cmp(&a.score).then(b.id.cmp(&a.id));
    if scores.len() > limit {
        scores.select_nth_unstable_by(limit, best_first);
        scores.truncate(limit);
    }
    scores.sort_unstable_by(best_first);
    Ok(scores)
}

fn score_words(index: &Connection, words: &[Word], tally: &mut Tally) -> Result<()> {
    let (reader, mut counted) = (Places::of(index)?, BTreeSet::new());
    let mut previous: Option<(usize, Vec<Place>)> = None;
    for (number, word) in words.iter().enumerate().filter(|(_, word)| !word.filler) {
        let places = places_of(index, &reader, word)?;
        // One character of a script without spaces says little, so there it is the pairs that count.
        let in_run = word.joined || words.get(number + 1).is_some_and(|next| next.joined);
        if !in_run && counted.insert((&word.term, &word.prefix)) {
            tally.add(&places, 1.0);
        }
        if let Some((earlier, before)) = &previous {
            tally.add(&following(before, &places, (number - earlier) as i32), if word.joined { 1.0 } else { PAIR });
        }
        previous = Some((number, places));
    }
    Ok(())
}

/// Words such as "to be or not to be" are everywhere, so they only count for being there, and for their order.
fn score_filler(index: &Connection, query: &Query, tally: &mut Tally) -> Result<()> {
    let terms: Vec<String> = query.words.iter().map(|word| word.term.clone()).collect();
    for run in terms.chunks(1).chain([&terms[..]]).collect::<BTreeSet<_>>() {
        tally.add(&matching(index, &phrase(run))?.into_iter().map(|id| (id, 0)).collect::<Vec<_>>(), 1.0);
    }
    Ok(())
}

/// Where a word occurs, in order.
fn places_of(index: &Connection, reader: &Places<'_>, word: &Word) -> Result<Vec<Place>> {
    let spellings = spellings(index, std::slice::from_ref(word))?;
    if let [only] = &spellings[..] {
        return reader.read(only);
    }
    let mut places = spellings.iter().map(|phrase| reader.read(phrase)).collect::<Result<Vec<_>>>()?.concat();
    places.sort();
    Ok(places)
}

/// The places of `after` that lie `distance` words behind one of `before`.
fn following(before: &[Place], after: &[Place], distance: i32) -> Vec<Place> {
    let (mut found, mut early, mut late) = (Vec::new(), 0, 0);
    while let (Some(&(id, number)), Some(&place)) = (before.get(early), after.get(late)) {
        let order = (id, number + distance).cmp(&place);
        found.extend(order.is_eq().then_some(place));
        // Which list moves on cannot be foreseen, so adding is quicker than branching.
        early += usize::from(order.is_le());
        late += usize::from(order.is_ge());
    }
    found
}

struct Tally {
    documents: f32,
    /// By kind, so that a note is not long merely because findings are short.
    mean_words: [f32; KINDS],
    /// In the order of their ids.
    scores: Vec<Scored>,
}

impl Tally {
    fn new(index: &Connection) -> Result<Self> {
        let mut tally = Self { documents: 0.0, mean_words: [1.0; KINDS], scores: Vec::new() };
        let totals = "SELECT kind, documents, words FROM totals WHERE documents > 0";
        for (kind, documents, words) in index.all(totals, [], |row| <(usize, f32, f32)>::try_from(row))? {
            tally.documents += documents;
            tally.mean_words[kind % KINDS] = words / documents;
        }
        Ok(tally)
    }

    /// Credits the documents in which something occurs, the more the rarer it is.
    fn add(&mut self, places: &[Place], weight: f32) {
        let changes = places.windows(2).filter(|pair| pair[0].0 != pair[1].0).count();
        let holders = (changes + usize::from(!places.is_empty())) as f32;
        let rarity = (1.0 + (self.documents - holders + 0.5).max(0.5) / (holders + 0.5)).ln();
        let mut old = std::mem::take(&mut self.scores).into_iter().peekable();
        self.scores.reserve(old.len() + holders as usize);
        for places in places.chunk_by(|a, b| a.0 == b.0) {
            let id = places[0].0;
            let count: f32 = places.iter().map(|(_, number)| if *number < 0 { TITLE } else { 1.0 }).sum();
            let length = 1.0 - LENGTH_SHARE + LENGTH_SHARE * id.words() / self.mean_words[id.kind_number()];
            let score = weight * rarity * count * (SATURATION + 1.0) / (count + SATURATION * length);
            while let Some(earlier) = old.next_if(|scored| scored.id < id) {
                self.scores.push(earlier);
            }
            let so_far = old.next_if(|scored| scored.id == id).map_or(0.0, |scored| scored.score);
            self.scores.push(Scored { id, score: so_far + score });
        }
        self.scores.extend(old);
    }
}
