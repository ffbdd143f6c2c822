//! `technical-audit`: what is wrong in the pages themselves.

use super::{indexing, linking};
use crate::seo::report::{Place, grouped, heaviest, some_of};
use crate::seo::site::{Page, Site, Target};
use crate::seo::{Report, Sources};

/// Results show about 60 characters, and a site's name at the end is no loss.
const LONG_TITLE: usize = 80;

pub fn audit(sources: &Sources<'_>, report: &mut Report) {
    let site = sources.pages(report);
    if let Some(site) = &site {
        heads(site, report);
        resources(site, report);
        linking::reach(site, report);
        indexing::check(site, report);
    }
    if let Some(rows) = sources.inspections(site.as_ref(), report) {
        indexing::by_google(&rows, report);
    }
}

fn heads(site: &Site, report: &mut Report) {
    let pages = || site.public().map(|(_, page)| page);
    let mut each = |check, fault: &dyn Fn(&Page) -> Option<String>| {
        report.check_part(check, site.is_whole(), pages().filter_map(|page| Some((page.name.clone(), fault(page)?))));
    };
    each("title-missing", &|page| page.title.is_empty().then(String::new));
    each("title-long", &|page| {
        let length = page.title.chars().count();
        (length > LONG_TITLE).then(|| format!("{length} characters, \"{}\"", page.title))
    });
    each("description-missing", &|page| page.description.is_empty().then(String::new));
    each("heading-missing", &|page| (page.main_headings == 0).then(String::new));
    each("heading-several", &|page| (page.main_headings > 1).then(|| format!("{} of <h1>", page.main_headings)));
    each("language-missing", &|page| (!page.has_language).then(String::new));
    each("viewport-missing", &|page| (!page.has_viewport).then(String::new));

    // Translations may well share a title.
    let mut shared = |check, value: &dyn Fn(&Page) -> Option<String>, is_quoted: bool| {
        let groups = grouped(pages().filter_map(|page| Some((value(page).filter(|value| !value.is_empty())?, page))));
        let groups =
            groups.into_iter().filter(|(_, pages)| pages.len() > 1 && pages[0].translations.len() < pages.len());
        let place = |(value, pages): (String, Vec<&Page>)| {
            let names = |skipped| some_of(pages.iter().skip(skipped).map(|page| &page.name));
            let place = match is_quoted {
                true => (format!("\"{value}\""), names(0)),
                false => (pages[0].name.clone(), format!("the same text as {}", names(1))),
            };
            (pages.len() as f64, place)
        };
        report.check_part(check, site.is_whole(), heaviest(groups.map(place)));
    };
    shared("title-duplicate", &|page| Some(page.title.clone()), true);
    shared("description-duplicate", &|page| Some(page.description.clone()), true);
    shared("content-duplicate", &|page| page.text_hash.map(|hash| hash.to_string()), false);
}

fn resources(site: &Site, report: &mut Report) {
    let used = || site.pages.iter().flat_map(|page| page.resources.iter().map(move |url| (url, page)));
    let unlabelled =
        site.pages.iter().flat_map(|page| page.images_without_alt.iter().map(move |image| (image.clone(), page)));
    report.check_part("alt-missing", site.is_whole(), on_pages(unlabelled));
    let plain = used().filter(|(url, _)| url.scheme() == "http" && site.base.scheme() == "https");
    report.check_part("mixed-content", site.is_whole(), on_pages(plain.map(|(url, page)| (url.to_string(), page))));
    if site.is_folder {
        let gone = used().filter(|(url, _)| matches!(site.follow(url).0, Target::Broken(_)));
        report.check_part("broken-resource", site.is_whole(), on_pages(gone.map(|(url, page)| (site.cite(url), page))));
    } else {
        report.lacks(
            "Images, scripts and styles",
            "A crawl fetches only pages. The built site's folder shows these too.",
        );
    }
}

/// One place for each thing, however many pages have it: a template's fault is one fault.
pub fn on_pages<'a>(found: impl Iterator<Item = (String, &'a Page)>) -> Vec<Place> {
    heaviest(grouped(found.map(|(thing, page)| (thing, &page.name))).into_iter().map(|(thing, mut names)| {
        names.dedup();
        (names.len() as f64, (thing, format!("on {}", some_of(names))))
    }))
}
