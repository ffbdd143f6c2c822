//! Choosing the few memories that bear on a subject.

use std::collections::{BTreeMap, BTreeSet};

use super::{Memory, terms_of};

/// A text has to score this share of the best one's score.
const NEAR_THE_BEST: f64 = 0.3;
/// Words of a request that say nothing about its subject.
const ASKING: [&str; 14] =
    ["all", "alway", "ani", "can", "get", "just", "like", "make", "never", "now", "pleas", "prefer", "user", "want"];

/// How much each text has to do with the subject: 0 for nothing. A term counts for more the fewer texts have it.
pub fn relevance<'a>(subject: &str, texts: impl IntoIterator<Item = &'a str>) -> Vec<f64> {
    let wanted: BTreeSet<String> = terms_of(subject).filter(|term| !ASKING.contains(&term.as_str())).collect();
    let shared: Vec<BTreeSet<String>> =
        texts.into_iter().map(|text| terms_of(text).filter(|term| wanted.contains(term)).collect()).collect();
    let mut holders: BTreeMap<&str, f64> = BTreeMap::new();
    shared.iter().flatten().for_each(|term| *holders.entry(term).or_default() += 1.0);
    let weight = |term: &String| (1.0 + shared.len() as f64 / holders[term.as_str()]).ln();
    let scores: Vec<f64> = shared.iter().map(|terms| terms.iter().map(weight).sum()).collect();
    let least = scores.iter().copied().fold(0.0, f64::max) * NEAR_THE_BEST;
    scores.into_iter().map(|score| if score > 0.0 && score >= least { score } else { 0.0 }).collect()
}

/// The memories that bear on the subject or are `wanted_anyway`, best first, as many as fit `bytes`.
pub fn best(memories: Vec<Memory>, subject: &str, bytes: usize, wanted_anyway: fn(&Memory) -> bool) -> Vec<Memory> {
    let scores = relevance(subject, memories.iter().map(|memory| memory.text.as_str()));
    let mut ranked: Vec<(f64, Memory)> =
        scores.into_iter().zip(memories).filter(|(score, memory)| *score > 0.0 || wanted_anyway(memory)).collect();
    let standing = |memory: &Memory| (memory.is_owners(), memory.occurrences, memory.confirmed);
    ranked.sort_by(|(a, one), (b, other)| {
        other.always.cmp(&one.always).then(b.total_cmp(a)).then(standing(other).cmp(&standing(one)))
    });
    let mut room = bytes;
    let fits = |memory: &Memory| room.checked_sub(memory.text.len() + 16).map(|left| room = left).is_some();
    ranked.into_iter().map(|(_, memory)| memory).filter(fits).collect()
}
