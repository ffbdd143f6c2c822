//! The newest stories on Hacker News for a query.

use chrono::TimeDelta;
use serde::Deserialize;

use super::{Reach, json};
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::research::items::Entry;
use crate::research::web::{self, Web};
use crate::research::{address, html};

const PAGE: usize = 100;
const PAGES: usize = 30;
const FIRST_LOOK: TimeDelta = TimeDelta::days(90);
/// A story may be indexed late.
const OVERLAP: TimeDelta = TimeDelta::days(1);

#[derive(Deserialize)]
struct Answer {
    hits: Vec<Hit>,
    #[serde(rename = "nbHits")]
    total: Option<usize>,
    message: Option<String>,
}

#[derive(Deserialize)]
struct Hit {
    #[serde(rename = "objectID")]
    id: String,
    title: Option<String>,
    url: Option<String>,
    story_text: Option<String>,
    created_at_i: Option<i64>,
}

pub fn search(web: &Web<'_>, query: &str, since: Option<Timestamp>, entries: &mut Vec<Entry>) -> Result<Reach> {
    let (base, size) = (&web.settings.hn_url, PAGE.to_string());
    let after = since.map_or(web.moment.now - FIRST_LOOK, |since| since - OVERLAP).0 / 1000;
    // A query gives 1000 hits at most, so each page is a query of its own, up to the oldest hit so far.
    let mut until: Option<i64> = None;
    for _ in 0..PAGES {
        let end = until.map(|until| format!(",created_at_i<={until}")).unwrap_or_default();
        let window = format!("created_at_i>{after}{end}");
        let query = [("query", query), ("tags", "story"), ("numericFilters", &window), ("hitsPerPage", &size)];
        let url = address::endpoint(base, "/api/v1/search_by_date", &query);
        let mut response = web.send(web.request("search Hacker News", url, [base.origin()]), None)?;
        let Answer { hits, total, message } = json(&web::body(&mut response)?)?;
        if let Some(message) = message.filter(|_| hits.is_empty()) {
            return Err(Error::failed(format!("It refused the search: {message}")));
        }
        let oldest = hits.iter().filter_map(|hit| hit.created_at_i).min();
        let has_more = hits.len() < total.unwrap_or_default() && since.is_some();
        entries.extend(hits.into_iter().map(|hit| {
            let discussion = format!("https://news.ycombinator.com/item?id={}", hit.id);
            let link = hit.url.as_deref().filter(|url| !url.is_empty()).unwrap_or(&discussion);
            let text = html::line(&hit.story_text.unwrap_or_default());
            Entry {
                published: hit.created_at_i.map(|seconds| Timestamp(seconds.saturating_mul(1000))),
                discussion: discussion.parse().ok(),
                ..Entry::new(&hit.title.unwrap_or_default(), Some(link), base, &text)
            }
        }));
        if !has_more {
            return Ok(Reach::All);
        }
        if std::mem::replace(&mut until, oldest) == oldest {
            break;
        }
    }
    Ok(Reach::Newest)
}
