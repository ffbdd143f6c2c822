//! `internal-linking`: how the pages lead to each other.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::technical::on_pages;
use crate::model::words;
use crate::seo::data::Edge;
use crate::seo::report::{Place, heaviest};
use crate::seo::site::{Site, Target, is_vague};
use crate::seo::{Report, Sources, address};

const MAX_CLICKS: usize = 4;
/// A page with this many impressions is in demand.
const DEMAND: f64 = 1_000.0;

#[derive(Default)]
struct Node {
    name: String,
    key: String,
    /// It is meant to be found.
    is_public: bool,
    links: BTreeSet<usize>,
}

pub struct Graph {
    nodes: Vec<Node>,
    home: Option<usize>,
    inbound: Vec<usize>,
    /// From the home page.
    clicks: Vec<Option<usize>>,
}

pub fn audit(sources: &Sources<'_>, report: &mut Report) {
    let edges = &sources.exports.links;
    let graph = if sources.site.folder.is_none() && !edges.is_empty() {
        let vague = edges.iter().filter(|edge| is_vague(&edge.anchor));
        report.check(
            "vague-anchor",
            vague.map(|edge| (edge.from.clone(), format!("\"{}\" to {} ({})", edge.anchor, edge.to, edge.place))),
        );
        report.lacks("Broken links", "A link graph does not show them. Name the built site's folder, or its address.");
        let graph = Graph::of_edges(edges, sources);
        report.check("orphan", graph.orphans());
        graph
    } else {
        let Some(site) = sources.pages(report) else { return };
        let graph = reach(&site, report);
        links(&site, report);
        if !site.is_whole() {
            return;
        }
        let ends = site.public().filter(|(index, _)| graph.nodes[*index].links.is_empty() && site.pages.len() > 1);
        report.check("dead-end", ends.map(|(_, page)| (page.name.clone(), String::new())));
        graph
    };
    let count: usize = graph.inbound.iter().sum();
    let deepest = graph
        .clicks
        .iter()
        .flatten()
        .max()
        .map(|most| format!(", at most {} from the home page", words::count(*most, "click")));
    report.overview.push(format!(
        "{} between {}{}.",
        words::count(count, "link"),
        words::count(graph.nodes.len(), "page"),
        deepest.unwrap_or_default()
    ));
    if graph.home.is_some() {
        let deep = graph.public().filter_map(|(index, node)| {
            let clicks = graph.clicks[index].filter(|clicks| *clicks > MAX_CLICKS)?;
            Some((clicks as f64, (node.name.clone(), format!("{clicks} clicks"))))
        });
        report.check("deep", heaviest(deep));
    } else {
        report.lacks("Click depth", "There is no home page to count from.");
    }
    let Some(search) = sources.search(report) else { return };
    let Some(listing) = report.need("Figures by page", search.listing(false, false, true)) else { return };
    let demand: BTreeMap<String, _> =
        listing.by_page().into_iter().map(|(key, row)| (without_host(&key).to_owned(), row)).collect();
    let starved = graph
        .public()
        .filter(|(index, _)| graph.inbound[*index] == 1 && graph.clicks[*index] != Some(1))
        .filter_map(|(_, node)| {
            let row = demand.get(without_host(&node.key)).filter(|row| row.impressions >= DEMAND)?;
            Some((
                row.impressions,
                (node.name.clone(), format!("{} impressions and one link ({})", row.impressions, row.place)),
            ))
        });
    report.check("underlinked", heaviest(starved));
}

fn without_host(key: &str) -> &str {
    key.find('/').map_or("", |at| &key[at..])
}

/// The checks that the technical audit shares: links that lead nowhere, and pages that none leads to.
pub fn reach(site: &Site, report: &mut Report) -> Graph {
    let all = || site.pages.iter().flat_map(|page| page.links.iter().map(move |link| (&link.to, page)));
    let broken = all().filter_map(|(url, page)| match site.follow(url).0 {
        Target::Broken(why) => Some((format!("{} ({why})", site.cite(url)), page)),
        _ => None,
    });
    report.check_part("broken-link", site.is_whole(), on_pages(broken));
    let chains = all().filter(|(url, _)| matches!(site.follow(url), (Target::Page(_) | Target::File, 2..)));
    report.check_part("redirect-chain", site.is_whole(), on_pages(chains.map(|(url, page)| (site.cite(url), page))));
    let graph = Graph::of_site(site);
    if site.is_whole() {
        report.check("orphan", graph.orphans());
    } else {
        report.lacks("Orphans and click depth", "They can only be told from the whole site.");
    }
    graph
}

fn links(site: &Site, report: &mut Report) {
    let all = site.pages.iter().flat_map(|page| page.links.iter().map(move |link| (link, page)));
    let own: Vec<_> = all.filter_map(|(link, page)| Some((link, page, &site.pages[site.page_at(&link.to)?]))).collect();
    let vague = own.iter().filter(|(link, ..)| is_vague(&link.anchor));
    let vague = vague.map(|(link, page, to)| (format!("\"{}\" to {}", link.anchor, to.name), *page));
    report.check_part("vague-anchor", site.is_whole(), on_pages(vague));
    let withheld = own
        .iter()
        .filter(|(link, _, to)| link.nofollow && !to.noindex && !site.is_utility(to) && link.to.query().is_none());
    report.check_part(
        "internal-nofollow",
        site.is_whole(),
        on_pages(withheld.map(|(_, page, to)| (to.name.clone(), *page))),
    );
    let moved = own.iter().filter(|(link, _, to)| site.follow(&link.to).1 > 0 && !site.is_utility(to));
    let moved = moved.map(|(link, page, to)| (format!("{}, now {}", site.cite(&link.to), to.name), *page));
    report.check_part("link-to-redirect", site.is_whole(), on_pages(moved));
}

impl Graph {
    fn of_site(site: &Site) -> Self {
        let permits = site.permits("Googlebot");
        let nodes = site.pages.iter().enumerate().map(|(index, page)| Node {
            name: page.name.clone(),
            key: address::page_key(page.url.as_str()),
            is_public: site.is_indexable(index) && !site.is_utility(page) && permits(&page.url),
            links: page.links.iter().filter_map(|link| site.page_at(&link.to)).filter(|to| *to != index).collect(),
        });
        Self::new(nodes.collect(), site.page_at(&site.base))
    }

    /// A page that no row links to is known by its own links, or by the search figures.
    fn of_edges(edges: &[Edge], sources: &Sources<'_>) -> Self {
        let (mut nodes, mut places) = (Vec::<Node>::new(), BTreeMap::new());
        let mut node = |nodes: &mut Vec<Node>, url: &str, place: &str| {
            let key = address::page_key(url);
            let key = if url.starts_with('/') {
                format!("{}{key}", sources.domain.as_deref().unwrap_or_default())
            } else {
                key
            };
            *places.entry(key.clone()).or_insert_with(|| {
                nodes.push(Node {
                    name: format!("{url} ({place})"),
                    is_public: !address::is_utility(&key),
                    key,
                    ..Node::default()
                });
                nodes.len() - 1
            })
        };
        for edge in edges {
            let (from, to) = (node(&mut nodes, &edge.from, &edge.place), node(&mut nodes, &edge.to, &edge.place));
            nodes[from].links.extend((from != to).then_some(to));
        }
        for row in sources.exports.search.listing(false, false, true).into_iter().flat_map(|listing| &listing.rows) {
            row.page.iter().for_each(|page| _ = node(&mut nodes, page, &row.place));
        }
        let home = nodes.iter().position(|node| !node.key.contains(['/', '?']) && !node.links.is_empty());
        Self::new(nodes, home)
    }

    fn new(nodes: Vec<Node>, home: Option<usize>) -> Self {
        let (mut inbound, mut clicks) = (vec![0; nodes.len()], vec![None; nodes.len()]);
        nodes.iter().flat_map(|node| &node.links).for_each(|to| inbound[*to] += 1);
        let mut waiting: VecDeque<(usize, usize)> = home.map(|home| (home, 0)).into_iter().collect();
        while let Some((index, depth)) = waiting.pop_front() {
            if clicks[index].is_none() {
                clicks[index] = Some(depth);
                waiting.extend(nodes[index].links.iter().map(|to| (*to, depth + 1)));
            }
        }
        Self { nodes, home, inbound, clicks }
    }

    /// The pages that are meant to be found, but for the home page.
    fn public(&self) -> impl Iterator<Item = (usize, &Node)> {
        self.nodes.iter().enumerate().filter(|(index, node)| node.is_public && Some(*index) != self.home)
    }

    fn orphans(&self) -> Vec<Place> {
        let why = |index: usize| match (self.inbound[index], self.clicks[index]) {
            (0, _) if self.nodes.len() > 1 => Some("no page links to it"),
            (_, None) if self.home.is_some() => Some("no path from the home page leads to it"),
            _ => None,
        };
        self.public().filter_map(|(index, node)| Some((node.name.clone(), why(index)?.into()))).collect()
    }
}
