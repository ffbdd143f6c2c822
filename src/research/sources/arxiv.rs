//! arXiv's newest papers for a query.

use std::time::Duration;

use chrono::TimeDelta;

use super::Reach;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::research::items::Entry;
use crate::research::web::{self, Web};
use crate::research::{address, feed};

/// arXiv's terms of use ask for it.
const GAP: Duration = Duration::from_secs(3);
const PAGE: usize = 200;
const PAGES: usize = 10;
/// A paper appears days after the time that it carries.
const OVERLAP: TimeDelta = TimeDelta::days(7);
const FIELDS: [&str; 9] = ["all:", "ti:", "au:", "abs:", "cat:", "co:", "jr:", "rn:", "submittedDate:"];

pub fn search(web: &Web<'_>, query: &str, since: Option<Timestamp>, entries: &mut Vec<Entry>) -> Result<Reach> {
    let query = if FIELDS.iter().any(|field| query.contains(field)) {
        query.to_owned()
    } else {
        let words = query.split(|c: char| c.is_whitespace() || "\"()".contains(c)).filter(|word| !word.is_empty());
        words.map(|word| format!("all:{word}")).collect::<Vec<_>>().join(" AND ")
    };
    for _ in 0..PAGES {
        let (found, total) = page(web, &query, entries.len())?;
        let oldest = found.iter().filter_map(|entry| entry.published).min();
        entries.extend(found);
        // A first look takes the newest page, and not the whole archive.
        if entries.len() >= total || since.zip(oldest).is_none_or(|(since, oldest)| oldest < since - OVERLAP) {
            return Ok(Reach::All);
        }
    }
    Ok(Reach::Newest)
}

/// The papers from `start` on, and how many there are in all.
fn page(web: &Web<'_>, query: &str, start: usize) -> Result<(Vec<Entry>, usize)> {
    let (from, size, base) = (start.to_string(), PAGE.to_string(), &web.settings.arxiv_url);
    let query = [
        ("search_query", query),
        ("start", &from),
        ("max_results", &size),
        ("sortBy", "submittedDate"),
        ("sortOrder", "descending"),
    ];
    let url = address::endpoint(base, "/api/query", &query);
    for _ in 0..3 {
        let mut response = web.send(web.request("search arXiv", url.clone(), [base.origin()]), Some(GAP))?;
        // A refused query is explained in a feed.
        let bytes = if response.status == 400 { response.bytes() } else { web::body(&mut response) }?;
        let not_results = || Error::failed("It answered with something other than search results.");
        let entries = feed::read(&bytes, web::encoding(&response), &url)?.ok_or_else(not_results)?;
        let total = total(&String::from_utf8_lossy(&bytes)).unwrap_or(start + entries.len());
        if !entries.is_empty() || start >= total {
            return Ok((entries, total));
        }
    }
    Err(Error::failed("It kept giving an empty page, though it has more results."))
}

fn total(feed: &str) -> Option<usize> {
    feed.split_once(":totalResults")?.1.split(['>', '<']).nth(1)?.trim().parse().ok()
}
