//! `parasite-watch`: others who live off the site's name or standing, in the results or on the site itself.

use std::sync::LazyLock;

use regex::Regex;

use super::technical::on_pages;
use super::trends::best_own;
use crate::model::words;
use crate::seo::data::Hit;
use crate::seo::report::{Place, grouped};
use crate::seo::{Report, Sources, address};
use crate::sheet::spelling::pattern;

/// Hosts with a high standing on which anyone can publish, or pay to.
const PLATFORMS: &str = "medium.com linkedin.com/pulse reddit.com quora.com substack.com sites.google.com docs.google.com \
    groups.google.com blogspot.com wordpress.com tumblr.com github.io notion.site weebly.com wixsite.com telegra.ph \
    issuu.com scribd.com slideshare.net vocal.media hubpages.com dev.to pages.dev netlify.app vercel.app \
    forbes.com/advisor forbes.com/sites outlookindia.com globenewswire.com openpr.com";
const PAID_PATHS: [&str; 5] = ["/sponsored", "/partner-content", "/advertorial", "/coupon", "/promo-code"];

static SPAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(?:\b|_)(casinos?|slot.?gacor|online.slots|togel|judi|sports.?betting|betting.sites?|viagra|cialis|levitra|payday.loans?|porn|escorts|replica.(?:watch|rolex|bag)\w*|essay.writing.service|cbd.gummies|buy.followers)(?:\b|_)",
    )
});

pub fn watch(sources: &Sources<'_>, report: &mut Report) {
    if let Some(hits) = sources.hits(report)
        && let Some(domain) = report.need("The site's address", sources.domain())
    {
        results(&hits, domain, sources.site.brand.as_deref(), report);
    }
    let (search, site) = (sources.search(report), sources.built_pages(report));
    let rows: Vec<_> = search
        .iter()
        .flat_map(|search| &search.0)
        .filter(|listing| !listing.is_earlier)
        .flat_map(|listing| &listing.rows)
        .collect();
    // A casino's own site is no victim.
    let home = site.as_ref().and_then(|site| Some(&site.pages[site.page_at(&site.base)?].title));
    let is_its_trade = [sources.domain.as_ref(), sources.site.brand.as_ref(), home]
        .into_iter()
        .flatten()
        .chain(&sources.site.keywords)
        .any(|own| SPAM.is_match(own));
    let is_spam = |text: &str| !is_its_trade && SPAM.is_match(text);
    if search.is_some() {
        // One stray impression for such a query happens to any site.
        let shown = rows.iter().filter(|row| {
            row.page.as_deref().is_some_and(is_spam)
                || row.impressions >= 10.0 && row.query.as_deref().is_some_and(is_spam)
        });
        let signs: Vec<Place> =
            grouped(shown.filter_map(|row| Some((row.page.as_ref().or(row.query.as_ref())?, *row))))
                .into_iter()
                .map(|(at, rows)| {
                    let query = rows.iter().find_map(|row| row.query.as_ref()).filter(|query| *query != at);
                    let query = query.map(|query| format!(" for \"{query}\"")).unwrap_or_default();
                    (at.clone(), format!("shown in search{query} ({})", rows[0].place))
                })
                .collect();
        report.check("spam-in-search", signs);
    }
    if let Some(site) = &site {
        let titled = site.pages.iter().filter(|page| is_spam(&page.title) || is_spam(&page.name));
        let mut signs: Vec<Place> =
            titled.map(|page| (page.name.clone(), format!("titled \"{}\"", page.title))).collect();
        let links = site.pages.iter().flat_map(|page| page.links.iter().map(move |link| (link, page)));
        let sold = links.filter(|(link, _)| {
            address::host(&link.to) != address::host(&site.base)
                && (is_spam(&link.anchor) || is_spam(address::host(&link.to)))
        });
        signs.extend(on_pages(sold.map(|(link, page)| (format!("the link \"{}\" to {}", link.anchor, link.to), page))));
        report.check_part("spam-on-site", site.is_whole(), signs);
    }
    if let Some(backlinks) = sources.backlinks(report) {
        let spam = backlinks.iter().filter(|link| is_spam(&link.anchor) || is_spam(&link.from));
        let by_host = grouped(spam.filter_map(|link| Some((address::host_of(&link.from)?, link))));
        let places = by_host.into_iter().map(|(host, links)| {
            (
                host,
                format!(
                    "{}, such as \"{}\" to {} ({})",
                    words::count(links.len(), "link"),
                    links[0].anchor,
                    links[0].to,
                    links[0].place
                ),
            )
        });
        let has_anchors = backlinks.is_empty() || backlinks.iter().any(|link| !link.anchor.is_empty());
        if !has_anchors {
            report.lacks("The backlinks' texts", "The rows have no anchor, so only their addresses were read.");
        }
        report.check_part("spam-backlinks", has_anchors, places);
    }
}

fn results(hits: &[Hit], domain: &str, brand: Option<&str>, report: &mut Report) {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let label = domain.rsplit('.').skip(1).find(|label| label.len() > 3).unwrap_or(domain);
    let name = letters(brand.unwrap_or(label));
    let (mut parasites, mut lookalikes) = (Vec::new(), Vec::new());
    for ((keyword, _), hits) in grouped(hits.iter().map(|hit| (&hit.search, hit))) {
        let own = best_own(&hits, domain).map(|hit| hit.position);
        for hit in hits.iter().filter(|hit| hit.position <= 10.0) {
            let Some(url) = address::parse_site(&hit.url).filter(|url| !address::is_under(address::host(url), domain))
            else {
                continue;
            };
            let standing = own.map_or("is not listed".into(), |at| format!("is at {at}"));
            let place = (
                hit.url.clone(),
                format!("position {} for \"{keyword}\", where the site {standing} ({})", hit.position, hit.place),
            );
            let is_platform = PLATFORMS.split_whitespace().any(|platform| {
                let (host, path) = platform.split_once('/').unwrap_or((platform, ""));
                address::is_under(address::host(&url), host) && url.path().trim_start_matches('/').starts_with(path)
            });
            let resembles = |label: &str| {
                letters(label).contains(&name)
                    || name.len() > 5 && strsim::damerau_levenshtein(&letters(label), &name) == 1
            };
            if is_platform || PAID_PATHS.iter().any(|path| url.path().contains(path)) {
                parasites.extend(own.is_none_or(|own| hit.position < own).then_some(place));
            } else if name.len() > 3
                && letters(keyword).contains(&name)
                && address::host(&url).split('.').any(resembles)
            {
                lookalikes.push(place);
            }
        }
    }
    report.check("parasite-result", parasites);
    report.check("lookalike-result", lookalikes);
}
