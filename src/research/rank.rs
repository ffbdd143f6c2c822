//! Ordering items by how well they fit the question and the owner's taste.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::items::Item;
use super::terms;

/// What a word counts in the title; in the text it counts up to 1.
const TITLE: f64 = 2.5;
/// What all the words of a title that the owner liked count together, in words of the question.
const TASTE: f64 = 3.0;

/// Sorts items, best first; of equals, the newest. `feedback` is the titles that the owner wanted more or less of.
pub fn order(items: &mut Vec<Item>, question: &str, feedback: &[(String, bool)]) {
    let weights = weights(question, feedback);
    let places: HashMap<&str, usize> = weights.iter().zip(0..).map(|((term, _), at)| (term.as_str(), at)).collect();
    let mut holders = vec![0.0; weights.len()];
    let matches: Vec<Vec<(usize, f64)>> = items.iter().map(|item| matches(item, &places)).collect();
    matches.iter().flatten().for_each(|(place, _)| holders[*place] += 1.0);
    // A word that few items have says more.
    let rarity = |place: usize| 1.0 + (items.len() as f64 / holders[place]).ln();
    let score = |own: &Vec<(usize, f64)>| -> i64 {
        own.iter().map(|(place, strength)| (weights[*place].1 * rarity(*place) * strength * 1e6) as i64).sum()
    };
    let scores: Vec<i64> = matches.iter().map(score).collect();
    let mut scored: Vec<(i64, Item)> = scores.into_iter().zip(items.drain(..)).collect();
    scored.sort_by_cached_key(|(score, item)| {
        (Reverse(*score), Reverse(item.published.unwrap_or(item.found_at)), item.id)
    });
    items.extend(scored.into_iter().map(|(_, item)| item));
}

fn weights(question: &str, feedback: &[(String, bool)]) -> Vec<(String, f64)> {
    let (asked, mut weights) = (terms::set(question), HashMap::<String, f64>::new());
    for (title, liked) in feedback {
        let own: Vec<String> = terms::set(title).into_iter().filter(|term| !asked.contains(term)).collect();
        let share = (TASTE / own.len() as f64).min(1.0) * if *liked { 1.0 } else { -1.0 };
        own.into_iter().for_each(|term| *weights.entry(term).or_default() += share);
    }
    let liked = weights.into_iter().map(|(term, weight)| (term, weight.clamp(-2.0, 2.0)));
    liked.chain(asked.into_iter().map(|term| (term, 1.0))).collect()
}

/// How strongly an item has each of the words that count. Repeating a word gains little.
fn matches(item: &Item, places: &HashMap<&str, usize>) -> Vec<(usize, f64)> {
    let mut found: HashMap<usize, (f64, f64)> = HashMap::new();
    terms::each(&item.title, |term| {
        places.get(term).into_iter().for_each(|at| found.entry(*at).or_default().0 = TITLE)
    });
    terms::each(&item.text, |term| places.get(term).into_iter().for_each(|at| found.entry(*at).or_default().1 += 1.0));
    found.into_iter().map(|(place, (title, times))| (place, title + times / (times + 1.0))).collect()
}
