//! `rank-track` and `content-decay`: what has changed since an earlier period.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::words;
use crate::seo::data::{Figures, Hit, Search};
use crate::seo::report::{Place, grouped, heaviest, some_of};
use crate::seo::{Report, Sources, address};

/// With fewer, an average position is noise.
const MIN_IMPRESSIONS: f64 = 100.0;
/// How many queries of each source are remembered.
const REMEMBERED: usize = 1_000;

/// Where each query stood on the last run, or before it fell, so that a fall is reported until it is made good.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Positions {
    averages: ByQuery,
    results: ByQuery,
}

type ByQuery = BTreeMap<String, f64>;

/// Where the site stands for a query. Without a position it is not listed.
struct Standing {
    position: Option<f64>,
    weight: f64,
    place: String,
}

pub fn ranks(sources: &Sources<'_>, positions: &mut Positions, report: &mut Report) {
    if let Some(search) = sources.search(report) {
        averages(&search, &mut positions.averages, report);
    }
    if let Some(hits) = sources.hits(report)
        && let Some(domain) = report.need("The site's address", sources.domain())
    {
        let now = in_results(&hits, domain);
        let before = in_results(&sources.exports.earlier_hits, domain);
        let before: ByQuery = before.into_iter().filter_map(|(name, own)| Some((name, own.position?))).collect();
        let was_listed = |name: &String| before.contains_key(name) || positions.results.contains_key(name);
        let absent = now.iter().filter(|(name, own)| own.position.is_none() && !was_listed(name));
        report.check("not-ranking", absent.map(|(name, own)| (name.clone(), own.place.clone())));
        falls(("result-drop", "In the results"), &now, &before, &mut positions.results, report);
    }
}

fn averages(search: &Search, remembered: &mut ByQuery, report: &mut Report) {
    let Some(listing) = report.need("Figures by query", search.listing(false, true, false)) else { return };
    let (queries, mut now, mut before) = (listing.by_query(), BTreeMap::new(), ByQuery::new());
    chances(&queries, report);
    let unplaced: Vec<_> = queries.values().filter(|row| row.position.is_none() && row.impressions > 0.0).collect();
    if !unplaced.is_empty() {
        report.lacks("Some positions", format!("There is none in {}.", some_of(unplaced.iter().map(|row| &row.place))));
    }
    let earlier = search.listing(true, true, false).map(|listing| listing.by_query()).unwrap_or_default();
    for (query, row) in earlier.iter().filter(|(_, row)| row.impressions >= MIN_IMPRESSIONS) {
        let name = format!("\"{query}\"");
        before.extend(row.position.map(|at| (name.clone(), at)));
        if !queries.contains_key(query) && !listing.is_cut_off {
            now.insert(name, Standing { position: None, weight: row.impressions, place: row.place.clone() });
        }
    }
    for (query, row) in queries {
        let name = format!("\"{query}\"");
        // A fall takes the impressions with it.
        let matters =
            row.impressions >= MIN_IMPRESSIONS || before.contains_key(&name) || remembered.contains_key(&name);
        if matters && (row.position.is_some() || row.impressions == 0.0) {
            let weight = row.impressions.max(earlier.get(&query).map_or(0.0, |row| row.impressions));
            now.insert(name, Standing { position: row.position, weight, place: row.place });
        }
    }
    falls(("rank-drop", "On average"), &now, &before, remembered, report);
}

fn in_results(hits: &[Hit], domain: &str) -> BTreeMap<String, Standing> {
    let standing = |((keyword, location), hits): (&(String, String), Vec<&Hit>)| {
        let own = best_own(&hits, domain);
        let leaders = || {
            format!(
                "listed are {} ({})",
                some_of(hits.iter().filter_map(|hit| address::host_of(&hit.url))),
                hits[0].place
            )
        };
        let name = format!("\"{keyword}\"{}{location}", if location.is_empty() { "" } else { " in " });
        (
            name,
            Standing {
                position: own.map(|hit| hit.position),
                weight: 0.0,
                place: own.map_or_else(leaders, |hit| hit.place.clone()),
            },
        )
    };
    grouped(hits.iter().map(|hit| (&hit.search, hit))).into_iter().map(standing).collect()
}

pub fn best_own<'a>(hits: &[&'a Hit], domain: &str) -> Option<&'a Hit> {
    let own = hits.iter().filter(|hit| address::host_of(&hit.url).is_some_and(|host| address::is_under(&host, domain)));
    own.min_by(|a, b| a.position.total_cmp(&b.position)).copied()
}

fn falls(
    (check, source): (&'static str, &str),
    now: &BTreeMap<String, Standing>,
    given: &ByQuery,
    remembered: &mut ByQuery,
    report: &mut Report,
) {
    let has_fallen =
        |from: f64, to: Option<f64>| from <= 20.0 && to.is_none_or(|to| to - from >= (from / 2.0).max(3.0));
    let mut heavy: Vec<_> = now.iter().collect();
    heavy.sort_by(|a, b| b.1.weight.total_cmp(&a.1.weight));
    let (mut fallen, mut kept, mut compared): (Vec<Place>, BTreeMap<String, f64>, usize) = Default::default();
    for (name, own) in heavy {
        let earlier = [given.get(name), remembered.get(name)].into_iter().flatten().copied();
        compared += usize::from(earlier.clone().next().is_some());
        let from = earlier.into_iter().find(|from| has_fallen(*from, own.position));
        if let Some(from) = from {
            let to = own.position.map_or("no listing".into(), |to| tenths(to).to_string());
            fallen.push((name.clone(), format!("from position {} to {to} ({})", tenths(from), own.place)));
        }
        kept.extend(from.or(own.position).filter(|_| kept.len() < REMEMBERED).map(|at| (name.clone(), at)));
    }
    let within = |limit: f64| now.values().filter(|own| own.position.is_some_and(|at| at < limit + 0.5)).count();
    report.overview.push(format!(
        "{source}: {} tracked, {} in the top 3, {} in the top 10.",
        now.len(),
        within(3.0),
        within(10.0)
    ));
    *remembered = kept;
    if compared == 0 {
        report.lacks(
            "Earlier positions",
            "These are remembered for the next run. Or give an older export with --previous.",
        );
    }
    report.check_part(check, compared > 0, fallen);
}

fn chances(queries: &BTreeMap<String, Figures>, report: &mut Report) {
    let cited = |wanted: &dyn Fn(f64, &Figures) -> bool| {
        heaviest(queries.iter().filter_map(|(query, row)| {
            let at = row.position.filter(|at| wanted(*at, row))?;
            let seen = format!(
                "position {}, {} of {} impressions ({})",
                tenths(at),
                words::count(row.clicks as usize, "click"),
                row.impressions,
                row.place
            );
            Some((row.impressions, (format!("\"{query}\""), seen)))
        }))
    };
    report
        .check("second-page", cited(&|at, row| (10.5..20.5).contains(&at) && row.impressions >= 5.0 * MIN_IMPRESSIONS));
    report.check(
        "low-ctr",
        cited(&|at, row| at <= 5.0 && row.impressions >= 5.0 * MIN_IMPRESSIONS && row.clicks < row.impressions / 100.0),
    );
}

pub fn decay(sources: &Sources<'_>, report: &mut Report) {
    let Some(search) = sources.search(report) else { return };
    // Search Console exports three months unless it is told otherwise. Calendar months differ by a tenth at most.
    if let (Some(now), Some(then)) = (sources.exports.days, sources.exports.earlier_days)
        && now.abs_diff(then) * 10 > now.max(then)
    {
        let why =
            format!("The earlier export has {then} days, and the later {now}. Export periods of the same length.");
        return report.lacks("Two periods by page", why);
    }
    let by_page = search.listing(false, false, true).and_then(|now| Ok((now, search.listing(true, false, true)?)));
    let Some((listing, earlier)) = report.need("Two periods by page", by_page) else { return };
    let (now, before) = (listing.by_page(), earlier.by_page());
    let hosts = |pages: &BTreeMap<String, Figures>| -> BTreeSet<String> {
        pages.values().filter_map(|row| address::host_of(row.page.as_ref()?)).collect()
    };
    let [later_hosts, earlier_hosts] = [&now, &before].map(hosts);
    if let (Some(later), Some(earlier)) = (later_hosts.first(), earlier_hosts.first())
        && later_hosts.is_disjoint(&earlier_hosts)
    {
        let why = format!("The earlier export is about {earlier}, and the later about {later}. Give two of one site.");
        return report.lacks("Two periods by page", why);
    }
    let total = |pages: &BTreeMap<String, Figures>| pages.values().map(|row| row.clicks).sum::<f64>();
    report.overview.push(format!("All pages: from {} clicks to {}.", total(&before), total(&now)));
    // What a cut-off listing leaves out has at most the clicks of its last row.
    let least = now.values().map(|row| row.clicks).fold(f64::MAX, f64::min);
    let unlisted = Figures {
        clicks: if listing.is_cut_off { least } else { 0.0 },
        place: format!("not in {}", listing.name),
        ..Figures::default()
    };
    let decayed = before.iter().filter_map(|(key, then)| {
        let row = now.get(key).unwrap_or(&unlisted);
        let lost = then.clicks - row.clicks;
        // Counts scatter by about their square root.
        if lost < 0.3 * then.clicks || lost < 3.0 * (then.clicks + row.clicks).sqrt() || lost <= 0.0 {
            return None;
        }
        let cause = match (then.position, row.position) {
            _ if row.impressions == 0.0 => "it is no longer listed".into(),
            (Some(from), Some(to)) if to - from >= 1.0 => {
                format!("its position went from {} to {}", tenths(from), tenths(to))
            }
            _ if row.impressions < 0.75 * then.impressions => {
                format!("demand fell from {} to {} impressions", then.impressions, row.impressions)
            }
            _ => "it is shown as often, and clicked less".into(),
        };
        let rows = if then.place == row.place { row.place.clone() } else { format!("{}; {}", then.place, row.place) };
        let seen = format!(
            "from {} clicks to {} (-{:.0}%), {cause} ({rows})",
            then.clicks,
            row.clicks,
            100.0 * lost / then.clicks
        );
        Some((lost, (then.page.clone()?, seen)))
    });
    report.check("decay", heaviest(decayed));
}

pub fn tenths(position: f64) -> f64 {
    (position * 10.0).round() / 10.0
}
