//! Reading "X vs Y", and finding what bears on each side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rusqlite::Connection;

use crate::clock::Moment;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::hub::filter::glob;
use crate::hub::{Filter, Ranked, rank};
use crate::model::{Finding, FindingId, Privacy, text};
use crate::store::findings;

/// The most findings on a side.
const PER_SIDE: usize = 5;
const LONGEST_QUESTION: usize = 500;
/// They tell findings apart only beside a word with more meaning.
const WEAK: &str = "i we me it is in on at with from this that should do go get make take buy call email pay fix renew \
    book file finish start send write work check plan first now today new up out";

#[derive(Clone, Debug)]
pub struct Side {
    /// In the owner's words.
    pub name: String,
    /// Best first.
    pub findings: Vec<Ranked>,
    /// Those that match its words best. The others only touch on it.
    pub(super) core: Vec<FindingId>,
    /// Its name holds a private tag or domain, or all of its core is private.
    pub(super) private: bool,
}

impl Side {
    /// The score of its best finding, of those that match best.
    pub fn score(&self) -> Option<i32> {
        self.findings.iter().filter(|ranked| self.core.contains(&ranked.finding.id)).map(|ranked| ranked.score).max()
    }
}

fn split(question: &str) -> Result<[String; 2]> {
    if question.chars().count() > LONGEST_QUESTION {
        return Err(
            Error::invalid(format!("The question is longer than {LONGEST_QUESTION} characters.")).hint("Shorten it.")
        );
    }
    let words: Vec<&str> = question.trim().trim_matches(['"', '“', '”', '?']).split_whitespace().collect();
    let parts_at = |marks: &[&str]| -> Vec<String> {
        let parts = words.split(|word| marks.contains(&word.to_lowercase().trim_end_matches('.')));
        parts.map(|part| part.join(" ").trim_matches([',', '"', '“', '”', ' ']).to_owned()).collect()
    };
    let parts = Some(parts_at(&["vs", "versus"])).filter(|parts| parts.len() > 1).unwrap_or_else(|| parts_at(&["or"]));
    let two = <[String; 2]>::try_from(parts).ok().filter(|two| two.iter().all(|side| !side.is_empty()));
    two.ok_or_else(|| {
        Error::invalid("A decision needs exactly two sides, with \"vs\" between them.")
            .hint("For example: fix the roof vs file the taxes")
    })
}

/// What a side's name asks for: findings by number, a filter such as `#home`, or words.
struct Wanted {
    filter: Filter,
    keywords: Vec<String>,
}

impl Wanted {
    fn read(db: &Connection, name: &str) -> Result<Self> {
        let (mut filter, mut words) = (Filter::default(), Vec::new());
        for word in name.split_whitespace() {
            let is_number = word.trim_start_matches('#').parse::<u64>().is_ok();
            if is_number && (word.starts_with('#') || word == name) {
                match findings::resolve(db, word) {
                    Ok(finding) => filter.ids.push(finding.id),
                    Err(error) if word.starts_with('#') => return Err(error),
                    Err(_) => words.push(word),
                }
            } else if word.strip_prefix(['#', '+']).is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
                filter.refine(word, &BTreeMap::new())?;
            } else {
                words.push(word);
            }
        }
        let keywords = if filter.ids.is_empty() { text::keywords(&words.join(" ")) } else { Vec::new() };
        Ok(Self { filter, keywords })
    }

    fn is_private(&self, privacy: &Privacy) -> bool {
        self.filter.tags.iter().any(|tag| tag.eq_ignore_ascii_case(Privacy::TAG))
            || self.filter.domains.iter().any(|domain| privacy.covers(domain))
    }

    /// The keywords of which a finding needs at least one.
    fn telling(&self) -> Vec<&String> {
        let strong: Vec<&String> = self.keywords.iter().filter(|word| !is_weak(word)).collect();
        if strong.is_empty() { self.keywords.iter().collect() } else { strong }
    }

    /// How well each current finding matches, in hundredths of a full match.
    fn matches(&self, db: &Connection, moment: Moment) -> Result<BTreeMap<FindingId, usize>> {
        let (mut condition, telling, mut found) = (self.filter.listing(moment), self.telling(), BTreeMap::new());
        if !telling.is_empty() {
            let clause = vec!["title || tags || domain || evidence GLOB ?"; telling.len()].join(" OR ");
            condition.and(clause, telling.iter().map(|word| format!("*{}*", glob(stem(word))).into()));
        } else if self.filter == Filter::default() {
            return Ok(found);
        }
        findings::each(db, &condition, |finding| {
            found.extend(self.closeness(&finding, &telling).map(|closeness| (finding.id, closeness)));
            Ok(())
        })?;
        Ok(found)
    }

    fn closeness(&self, finding: &Finding, telling: &[&String]) -> Option<usize> {
        if telling.is_empty() {
            return Some(100);
        }
        let named = text::keywords(&format!("{} {} {}", finding.title, finding.tags.join(" "), finding.domain));
        let mentioned = text::keywords(&finding.evidence.join(" "));
        let has = |words: &[String], keyword: &str| words.iter().any(|word| is_same(word, keyword));
        let place = |keyword: &str| if has(&named, keyword) { 2 } else { usize::from(has(&mentioned, keyword)) };
        let weight = |keyword: &str| if is_weak(keyword) { 1 } else { 3 };
        let most: usize = self.keywords.iter().map(|keyword| 2 * weight(keyword)).sum();
        let reached: usize = self.keywords.iter().map(|keyword| place(keyword) * weight(keyword)).sum();
        telling.iter().any(|keyword| place(keyword) > 0).then(|| reached * 100 / most)
    }
}

fn is_weak(word: &str) -> bool {
    WEAK.split_whitespace().any(|weak| weak == word)
}

/// A keyword without the endings that "moving" and "move", or "taxes" and "tax", differ by.
fn stem(word: &str) -> &str {
    let shorter = ["ing", "ed", "ie", "e", "y"].iter().find_map(|ending| word.strip_suffix(ending));
    let stem = shorter
        .filter(|stem| stem.len() > 3 || stem.len() == 3 && (word.ends_with("ing") || stem.ends_with(['x', 'v', 'k'])));
    stem.unwrap_or(word)
}

/// Scripts that are written without spaces have a whole phrase for a word.
fn is_same(word: &str, keyword: &str) -> bool {
    stem(word) == stem(keyword) || keyword.chars().any(|c| c >= '\u{2e80}') && word.contains(keyword)
}

/// Each finding goes to the side that it matches better.
pub(super) fn gather(db: &Connection, config: &Config, question: &str, moment: Moment) -> Result<[Side; 2]> {
    let names = split(question)?;
    let wanted = [Wanted::read(db, &names[0])?, Wanted::read(db, &names[1])?];
    let matches = [wanted[0].matches(db, moment)?, wanted[1].matches(db, moment)?];
    let side = |own: usize| -> Result<Side> {
        let is_own = |id, closeness| {
            matches[1 - own].get(id).is_none_or(|other| (closeness, Reverse(own)) > (other, Reverse(1 - own)))
        };
        let mine: Vec<_> = matches[own].iter().filter(|(id, closeness)| is_own(*id, *closeness)).collect();
        let best = mine.iter().map(|(_, closeness)| **closeness).max().unwrap_or(0);
        let ranked = |closeness: std::ops::Range<usize>, limit: usize| {
            let ids: Vec<FindingId> =
                mine.iter().filter(|(_, own)| closeness.contains(own)).map(|(id, _)| **id).collect();
            if ids.is_empty() {
                Ok(Vec::new())
            } else {
                rank(db, &config.hub, &Filter { ids, ..Filter::default() }, limit, moment)
            }
        };
        let mut findings = ranked(best..best + 1, PER_SIDE)?;
        let core: Vec<FindingId> = findings.iter().map(|ranked| ranked.finding.id).collect();
        let private = wanted[own].is_private(&config.privacy)
            || !core.is_empty() && findings.iter().all(|ranked| config.privacy.is_private(&ranked.finding));
        findings.extend(ranked(best / 2..best, PER_SIDE - core.len())?);
        findings.sort_by_key(|ranked| Reverse(ranked.score));
        Ok(Side { name: names[own].clone(), findings, core, private })
    };
    Ok([side(0)?, side(1)?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_a_question_as_people_type_it() {
        for question in ["rent vs buy", "rent VS. buy?", "\"rent versus buy\"", " rent, or  buy ", "“rent” vs “buy”"]
        {
            assert_eq!(split(question).unwrap(), ["rent", "buy"], "{question}");
        }
        assert_eq!(split("tea or coffee vs water").unwrap(), ["tea or coffee", "water"]);
        for question in ["", "rent", "rent vs", "vs", "a vs b vs c", "canvs buy"] {
            assert!(split(question).is_err(), "{question}");
        }
    }

    #[test]
    fn matches_forms_of_a_word_and_not_parts_of_another() {
        let same = |a: &str, b: &str| is_same(&text::keywords(a)[0], &text::keywords(b)[0]);
        for (a, b) in [
            ("Taxes", "tax"),
            ("moving", "move"),
            ("painted", "painting"),
            ("batteries", "battery"),
            ("屋根を直す", "屋根"),
        ] {
            assert!(same(a, b), "{a} {b}");
        }
        for (a, b) in [("card", "car"), ("care", "car"), ("taxi", "tax"), ("parent", "rent")] {
            assert!(!same(a, b), "{a} {b}");
        }
    }
}
