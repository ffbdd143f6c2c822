//! Whether search engines can find, fetch and index the pages.

use std::collections::HashSet;

use crate::seo::data::Inspection;
use crate::seo::report::some_of;
use crate::seo::site::{Page, Site, Target};
use crate::seo::{Report, address};

/// A smaller site is found well enough by its links.
const NEEDS_SITEMAP: usize = 100;

pub fn check(site: &Site, report: &mut Report) {
    canonicals(site, report);
    let (home, permits) = (site.page_at(&site.base), site.permits("Googlebot"));
    let listed: HashSet<usize> = site.sitemaps.entries.iter().filter_map(|url| site.page_at(url)).collect();
    let linked: HashSet<usize> =
        site.public().flat_map(|(_, page)| &page.links).filter_map(|link| site.page_at(&link.to)).collect();
    // Why a page seems meant to be found. One that a sitemap leaves out is hidden on purpose.
    let wanted = |(index, page): (usize, &Page)| {
        let is_offered = linked.contains(&index) && !site.sitemaps.exists && !site.is_utility(page);
        let reasons = [
            (Some(index) == home, "it is the home page"),
            (listed.contains(&index), "the sitemap lists it"),
            (is_offered, "other pages link to it"),
        ];
        reasons.into_iter().find(|(holds, _)| *holds).map(|(_, reason)| (page.name.clone(), reason.to_owned()))
    };
    let pages = || site.pages.iter().enumerate().filter(|(_, page)| page.refresh.is_none());
    report.check_part("noindex", site.is_whole(), pages().filter(|(_, page)| page.noindex).filter_map(wanted));
    let unfetched = site
        .sitemaps
        .entries
        .iter()
        .filter(|url| site.page_at(url).is_none() && url.origin() == site.base.origin() && !permits(url));
    let unfetched = unfetched.map(|url| (site.cite(url), "the sitemap lists it".into()));
    let blocked = pages().filter(|(_, page)| !permits(&page.url)).filter_map(wanted);
    report.check_part("robots-blocked", site.is_whole(), blocked.chain(unfetched));

    let sitemaps = &site.sitemaps;
    sitemaps.unread.iter().take(3).for_each(|why| report.lacks("A sitemap", why));
    let is_whole = site.is_whole() && sitemaps.unread.is_empty();
    let lacks_one = !sitemaps.exists && site.pages.len() >= NEEDS_SITEMAP;
    report.check_part(
        "sitemap-missing",
        is_whole,
        lacks_one.then(|| ("/sitemap.xml".into(), format!("not there, for {} pages", site.pages.len()))),
    );
    report.check_part(
        "sitemap-invalid",
        is_whole,
        sitemaps.invalid.iter().map(|(url, why)| (site.cite(url), (*why).into())),
    );
    let stale = sitemaps.entries.iter().filter_map(|url| {
        let why = match site.follow(url) {
            (Target::Broken(why), _) => why,
            (_, 1..) => "it redirects".into(),
            (Target::Page(index), _) if !site.is_indexable(index) && !site.pages[index].noindex => {
                "it names another page as canonical".into()
            }
            _ if site.is_named && address::host(url) != address::host(&site.base) => "it is on another site".into(),
            _ => return None,
        };
        Some((site.cite(url), why))
    });
    report.check_part("sitemap-stale", is_whole, stale);
    let is_comparable = !listed.is_empty() && sitemaps.unread.is_empty() && sitemaps.invalid.is_empty();
    let left_out = site.public().filter(|(index, page)| {
        is_comparable && !listed.contains(index) && permits(&page.url) && page.url.query().is_none()
    });
    report.check_part("sitemap-incomplete", is_whole, left_out.map(|(_, page)| (page.name.clone(), String::new())));
}

fn canonicals(site: &Site, report: &mut Report) {
    let is_whole = site.is_whole();
    let pages = || {
        site.pages
            .iter()
            .enumerate()
            .filter(|(_, page)| !page.noindex && page.refresh.is_none() && !site.is_utility(page))
    };
    let invalid = pages().filter_map(|(index, page)| {
        let url = page.canonicals.first()?;
        let why = match site.follow(url) {
            _ if page.canonicals.len() > 1 => "is one of several",
            _ if !address::is_web(url) => "is no web address",
            _ if crate::egress::is_loopback(url) && site.is_folder => "is on the machine that built it",
            (Target::Broken(_), _) => "leads nowhere",
            (_, 1..) => "redirects",
            (Target::Page(other), _) if other != index && !site.is_indexable(other) => "cannot be indexed itself",
            _ => return None,
        };
        Some((page.name.clone(), format!("{url} {why}")))
    });
    report.check_part("canonical-invalid", is_whole, invalid);
    let elsewhere = pages().filter_map(|(index, page)| {
        let url = page.canonicals.first().filter(|url| address::is_web(url) && page.canonicals.len() == 1)?;
        let is_other = match site.page_at(url).map(|other| (other, &site.pages[other])) {
            Some((other, named)) => other != index && !is_version_of(page, named, site),
            // A crawl of a preview rightly finds the public host.
            None => site.is_folder && site.is_named && address::host(url) != address::host(&site.base),
        };
        is_other.then(|| (page.name.clone(), format!("it names {url}")))
    });
    report.check_part("canonical-elsewhere", is_whole, elsewhere);
    let without: Vec<_> = pages()
        .filter(|(_, page)| page.canonicals.is_empty())
        .map(|(_, page)| (page.name.clone(), String::new()))
        .collect();
    let is_usual = without.len() * 2 < pages().count();
    report.check_part("canonical-missing", is_whole, without.into_iter().filter(|_| is_usual));
    let unreturned = site.public().flat_map(|(index, page)| {
        page.translations.iter().filter_map(move |url| {
            let answers = match site.follow(url).0 {
                Target::Page(other) => {
                    other == index
                        || site.pages[other].translations.iter().any(|back| site.page_at(back) == Some(index))
                }
                target => !matches!(target, Target::Broken(_)),
            };
            (!answers).then(|| (page.name.clone(), format!("{} does not name it in return", site.cite(url))))
        })
    });
    report.check_part("hreflang-unreturned", is_whole, unreturned);
}

/// Whether a page is a copy of another, or lies under it as its second page or its print version does.
fn is_version_of(page: &Page, other: &Page, site: &Site) -> bool {
    let rest = page.url.path().strip_prefix(other.url.path());
    page.title == other.title
        || page.text_hash.is_some() && page.text_hash == other.text_hash
        || rest.is_some_and(|rest| other.url != site.base || rest.is_empty() || rest.starts_with("page/"))
}

pub fn by_google(rows: &[Inspection], report: &mut Report) {
    const FINE: [&str; 7] = ["", "indexing allowed", "allowed", "yes", "successful", "indexed", "pass"];
    const EXCLUDED: &str = "not indexed|excluded|blocked|error|not found|soft 404|unknown to google|duplicate";
    const ACCEPTED: &str = "indexed|page with redirect|alternate page|is on google";
    let plain = |state: &str| state.trim_end_matches('.').to_lowercase().replace('_', " ");
    let (mut faulty, mut unclear) = (Vec::new(), Vec::new());
    for row in
        rows.iter().filter(|row| !address::parse_site(&row.url).is_some_and(|url| address::is_utility(url.path())))
    {
        let is_fault =
            |state: &&String| !FINE.contains(&plain(state).as_str()) && !plain(state).ends_with("unspecified");
        let (states, coverage): (Vec<&String>, _) =
            (row.states.iter().filter(is_fault).collect(), plain(&row.coverage));
        let says = |signs: &str| signs.split('|').any(|sign| coverage.contains(sign));
        if !states.is_empty() || says(EXCLUDED) {
            let said = [&row.coverage].into_iter().chain(states).map(String::as_str).filter(|said| !said.is_empty());
            faulty.push((row.url.clone(), format!("{} ({})", said.collect::<Vec<_>>().join(", "), row.place)));
        } else if !says(ACCEPTED) && plain(&row.states[0]) != "indexed" {
            unclear.push(&row.place);
        }
    }
    if !unclear.is_empty() {
        let why = format!("There is no coverageState in Google's English words in {}.", some_of(&unclear));
        report.lacks("Whether some pages are indexed", why);
    }
    report.check_part("not-indexed", unclear.is_empty(), faulty);
}
