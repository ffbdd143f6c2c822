//! One order from two: by words and by meaning.
//!
//! Each score is scaled so that its best document has 1, and the two count equally. Unlike fusing ranks, that keeps
//! how far ahead a document is, so one exact match of a rare word is not outvoted by vague likenesses.

use std::collections::HashMap;

use super::rank::CLOSED;
use super::vectors::Nearest;
use super::{DocumentId, Scored, Sieve};

/// How many of the best by words take part, at least.
pub const CANDIDATES: usize = 1000;
/// Something is always nearest. Without any of the words, a document needs this cosine and this scaled score.
const LEAST_LIKENESS: f32 = 0.25;
const LEAST_SHARE: f32 = 0.5;

/// Best first, as `by_words` is.
pub fn fuse(by_words: &[Scored], nearest: &HashMap<DocumentId, Nearest>, sieve: &Sieve) -> Vec<Scored> {
    let admitted = || nearest.iter().filter(|(id, _)| sieve.admits(**id));
    // Models differ in how alike they find unrelated texts, so nought is the average document.
    let usual = (nearest.values().map(|near| f64::from(near.likeness)).sum::<f64>() / nearest.len() as f64) as f32;
    let best = admitted().fold(LEAST_LIKENESS, |best, (_, near)| best.max(near.likeness));
    let meaning = |id: DocumentId, near: &Nearest| {
        let share = if near.likeness >= best { 1.0 } else { (near.likeness - usual).max(0.0) / (best - usual) };
        share.max(0.0) * if id.is_closed() { CLOSED } else { 1.0 }
    };
    let mut scores: HashMap<DocumentId, f32> = admitted()
        .map(|(id, near)| (*id, near.likeness, meaning(*id, near)))
        .filter_map(|(id, likeness, share)| (likeness >= LEAST_LIKENESS && share >= LEAST_SHARE).then_some((id, share)))
        .collect();
    for Scored { id, score } in by_words {
        let words = score / by_words[0].score;
        // What is not embedded yet, or never may be, is judged by its words alone.
        scores.insert(*id, words + nearest.get(id).map_or(words, |near| meaning(*id, near)));
    }
    let mut fused: Vec<Scored> = scores.into_iter().map(|(id, score)| Scored { id, score }).collect();
    fused.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(b.id.cmp(&a.id)));
    fused
}
