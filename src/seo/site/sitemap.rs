//! Reading a site's sitemaps.

use std::collections::{BTreeSet, VecDeque};
use std::sync::LazyLock;

use regex::Regex;
use texting_robots::Robot;
use url::Url;

use super::page::resolve;
use crate::error::Result;
use crate::seo::address;
use crate::sheet::spelling::pattern;

const MAX_FILES: usize = 50;

#[derive(Debug, Default)]
pub struct Sitemaps {
    pub entries: BTreeSet<Url>,
    pub invalid: Vec<(Url, &'static str)>,
    /// Those that Lodge could not read, which says nothing against them.
    pub unread: Vec<String>,
    pub exists: bool,
}

/// Reads those that robots.txt names, or else the usual ones. `fetch` gives None where there is no such file.
pub fn read(base: &Url, robots: &[u8], mut fetch: impl FnMut(&Url) -> Result<Option<Vec<u8>>>) -> Sitemaps {
    let named = Robot::new("*", robots).map(|robot| robot.sitemaps).unwrap_or_default();
    let usual = ["sitemap.xml", "sitemap_index.xml", "sitemap-index.xml"].map(String::from);
    let (is_named, mut sitemaps, mut seen) = (!named.is_empty(), Sitemaps::default(), BTreeSet::new());
    let first = if is_named { &named[..] } else { &usual[..] };
    let mut waiting: VecDeque<_> = first.iter().filter_map(|name| Some((resolve(base, name)?, is_named))).collect();
    while let Some((url, is_named)) = waiting.pop_front() {
        if !is_named && sitemaps.exists || !seen.insert(url.clone()) {
            continue;
        }
        if seen.len() > MAX_FILES {
            sitemaps.unread.push(format!("There are more than {MAX_FILES} sitemaps."));
            break;
        }
        match fetch(&url) {
            Ok(None) if !is_named => continue,
            Ok(None) => sitemaps.invalid.push((url, "it is not there")),
            Err(error) => sitemaps.unread.push(format!("{url}: {}", error.message)),
            Ok(Some(bytes)) if bytes.starts_with(&[0x1f, 0x8b]) => {
                sitemaps.unread.push(format!("{url} is compressed."))
            }
            Ok(Some(bytes)) => match parse(&String::from_utf8_lossy(&bytes)) {
                Ok((true, urls)) => waiting.extend(urls.into_iter().map(|url| (url, true))),
                Ok((false, urls)) => sitemaps.entries.extend(urls),
                // Some servers answer every address with their home page.
                Err(_) if !is_named && bytes.to_ascii_lowercase().windows(5).any(|part| part == b"<html") => continue,
                Err(fault) => sitemaps.invalid.push((url, fault)),
            },
        }
        sitemaps.exists = true;
    }
    sitemaps
}

/// Whether it is an index of other sitemaps, and its addresses.
pub fn parse(text: &str) -> Result<(bool, Vec<Url>), &'static str> {
    static ENTRY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"<!--(?s:.*?)-->|<loc>\s*(?:<!\[CDATA\[([^\]]*)\]\]>|([^<]*))\s*</loc>"));
    let absolute = |text: &str| {
        let url = Url::parse(text.trim()).ok().filter(address::is_web);
        url.ok_or("an entry is not a full address")
    };
    if text.trim_start().starts_with("http") {
        return Ok((false, text.split_whitespace().map(absolute).collect::<Result<_, _>>()?));
    }
    let is_index = text.contains("</sitemapindex>");
    if !is_index && !text.contains("</urlset>") {
        return Err("it has no complete <urlset>");
    }
    let mut urls = Vec::new();
    for entry in ENTRY.captures_iter(text) {
        if let Some(escaped) = entry.get(2) {
            urls.push(absolute(&quick_xml::escape::unescape(escaped.as_str()).map_err(|_| "an & is not escaped")?)?);
        } else if let Some(literal) = entry.get(1) {
            urls.push(absolute(literal.as_str())?);
        }
    }
    Ok((is_index, urls))
}
