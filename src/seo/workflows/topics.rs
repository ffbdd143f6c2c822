//! `topical-map`: what people search for, by topic, and which of it the site covers.

use std::collections::{BTreeMap, HashMap};

use super::trends::{best_own, tenths};
use crate::model::{text, words};
use crate::seo::data::{Listing, totals};
use crate::seo::report::{grouped, heaviest, some_of};
use crate::seo::{Report, Sources, address};

/// Words that say how something is asked, and not what about.
const ASKING: &str = "how what why when where which who is are do doe can best top good in on at with without from vs \
    versu or near me i you your guide tip";
const SHOWN_TOPICS: usize = 20;
const MIN_DEMAND: f64 = 50.0;

struct Term {
    words: Vec<String>,
    /// Searches a month, or else impressions.
    demand: f64,
    is_volume: bool,
    position: Option<f64>,
    is_covered: bool,
    page: Option<String>,
    place: String,
}

pub fn map(sources: &Sources<'_>, report: &mut Report) {
    let (search, keywords, site) = (sources.search(report), sources.keywords(report), sources.built_pages(report));
    let queries =
        search.as_ref().and_then(|search| report.need("Figures by query", search.listing(false, true, false)));
    let mut terms: BTreeMap<String, Term> = BTreeMap::new();
    let term = |query: &str, place| Term {
        words: subject(query),
        demand: 0.0,
        is_volume: false,
        position: None,
        is_covered: false,
        page: None,
        place,
    };
    for (query, row) in queries.map(Listing::by_query).unwrap_or_default() {
        let is_covered = row.position.is_none_or(|at| at <= 20.5);
        let own = Term {
            demand: row.impressions,
            position: row.position,
            is_covered,
            page: row.page,
            ..term(&query, row.place)
        };
        terms.insert(query, own);
    }
    for row in keywords.iter().flatten() {
        let own = terms.entry(row.keyword.clone()).or_insert_with(|| term(&row.keyword, String::new()));
        if let Some(volume) = row.volume.filter(|volume| !own.is_volume || *volume > own.demand) {
            (own.demand, own.is_volume, own.place) = (volume, true, row.place.clone());
        }
    }
    let results = grouped(sources.exports.hits.iter().map(|hit| (&hit.search.0, hit)));
    // What the site is known to be about: its titles, its addresses and the queries for which it ranks.
    let mut subjects: Vec<(Vec<String>, Option<String>)> =
        terms.values().filter(|term| term.is_covered).map(|term| (term.words.clone(), term.page.clone())).collect();
    let titled = site
        .iter()
        .flat_map(|site| site.public())
        .map(|(_, page)| (format!("{} {}", page.title, address::path(&page.url)), page.name.clone()));
    subjects.extend(titled.map(|(about, name)| (subject(&about), Some(name))));
    let index = grouped(subjects.iter().flat_map(|own| own.0.iter().map(move |word| (word, own))));
    for (query, term) in terms.iter_mut().filter(|(_, term)| !term.is_covered) {
        let hit = results.get(query).zip(sources.domain.as_deref()).and_then(|(hits, domain)| best_own(hits, domain));
        let rarest =
            term.words.iter().map(|word| index.get(word).map_or(&[][..], Vec::as_slice)).min_by_key(|all| all.len());
        let about = rarest.unwrap_or_default().iter().find(|(own, _)| term.words.iter().all(|word| own.contains(word)));
        if let Some(page) = hit
            .filter(|hit| hit.position <= 20.0)
            .map(|hit| Some(hit.url.clone()))
            .or(about.map(|(_, page)| page.clone()))
        {
            (term.is_covered, term.page) = (true, page);
        }
    }
    if terms.is_empty() {
        return;
    }
    if queries.is_none() && site.is_none() && (results.is_empty() || sources.domain.is_none()) {
        return report.lacks("What the site covers", "Give its search figures, or name its folder.");
    }
    let topics = topics(&terms);
    let gaps = topics.iter().flat_map(|(topic, members)| members.iter().map(move |(query, term)| (topic, query, term)));
    let gaps = gaps.filter(|(.., term)| !term.is_covered && term.demand >= MIN_DEMAND).map(|(topic, query, term)| {
        let unit = if term.is_volume { "searches a month" } else { "impressions" };
        let standing = term.position.map_or("not listed".into(), |at| format!("position {}", tenths(at)));
        (
            term.demand,
            (format!("\"{query}\""), format!("{} {unit}, {standing}, topic {topic} ({})", term.demand, term.place)),
        )
    });
    report.check("topic-gap", heaviest(gaps));
    report.overview.extend(topics.iter().take(SHOWN_TOPICS).map(|(topic, members)| {
        let covered: Vec<&Term> = members.iter().map(|(_, term)| *term).filter(|term| term.is_covered).collect();
        let pages = grouped(covered.iter().filter_map(|term| Some((term.page.as_ref()?, ()))));
        let by = if pages.is_empty() { String::new() } else { format!(", by {}", some_of(pages.keys())) };
        format!("{topic}: {} of {} covered{by}", covered.len(), words::count(members.len(), "keyword"))
    }));
    if let Some(listing) =
        search.as_ref().and_then(|search| report.need("Queries with their pages", search.listing(false, true, true)))
    {
        competing(listing, report);
    }
}

fn subject(query: &str) -> Vec<String> {
    text::keywords(query).into_iter().filter(|word| !ASKING.split_whitespace().any(|asking| asking == word)).collect()
}

/// Puts each term under the commonest of its words, passing over any that most terms have. The largest topic is first.
fn topics(terms: &BTreeMap<String, Term>) -> Vec<(&str, Vec<(&String, &Term)>)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    terms.values().flat_map(|term| &term.words).for_each(|word| *counts.entry(word).or_default() += 1);
    let rank = |word: &&str| {
        let count = counts[word];
        (count > 1 && count * 3 <= terms.len() * 2, count, word.len())
    };
    let topics =
        grouped(terms.iter().map(|(query, term)| {
            (term.words.iter().map(String::as_str).max_by_key(rank).unwrap_or(query), (query, term))
        }));
    let mut topics: Vec<_> = topics.into_iter().collect();
    topics.sort_by_cached_key(|(_, members)| {
        std::cmp::Reverse(members.iter().map(|(_, term)| term.demand as u64).sum::<u64>())
    });
    topics
}

/// Two results in the top three are a gain, and no competition.
fn competing(listing: &Listing, report: &mut Report) {
    let by_query = grouped(listing.rows.iter().filter_map(|row| Some((row.query.as_ref()?, row))));
    let split = by_query.into_iter().filter_map(|(query, rows)| {
        let all: f64 = rows.iter().map(|row| row.impressions).sum();
        let pages = totals(rows.into_iter(), |row| row.page.as_deref().map(address::page_key));
        let rivals: Vec<_> = pages.into_values().filter(|row| row.impressions >= (all / 5.0).max(MIN_DEMAND)).collect();
        let is_split = rivals.len() > 1 && rivals.iter().all(|row| row.position.is_none_or(|at| at > 3.0));
        let cite = |row: &crate::seo::data::Figures| {
            format!("{} with {} impressions ({})", row.page.as_deref().unwrap_or_default(), row.impressions, row.place)
        };
        is_split.then(|| (all, (format!("\"{query}\""), some_of(rivals.iter().map(cite)))))
    });
    report.check("competing-pages", heaviest(split));
}
