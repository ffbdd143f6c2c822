//! An address as a source: a feed, a site that names its feed, or a page watched for changes.

use std::collections::HashMap;

use url::Url;

use super::State;
use crate::egress::http::{Response, StatusCode};
use crate::error::{Error, Result};
use crate::model::{Reading, text};
use crate::research::html::Outline;
use crate::research::items::{CHANGED, Entry};
use crate::research::web::{self, Web};
use crate::research::{feed, page};

/// More may not fit, so they are counted.
const FEW_LINES: usize = 5;
const FEED_TYPES: &str = "application/atom+xml, application/rss+xml, application/feed+json, */*;q=0.8";

/// The entries at an address. On a fault, `state` takes no new validators.
pub fn read(web: &Web<'_>, url: &Url, reading: Reading, state: &mut State) -> Result<Vec<Entry>> {
    let gone = || {
        Error::failed("It is gone for good (410), so only a run by hand asks it again.").hint("Take it out of the job.")
    };
    if state.gone {
        return Err(gone());
    }
    let address = state.address.clone().unwrap_or_else(|| url.clone());
    let mut response = get(web, url, &address, reading, state)?;
    let address = if response.moved { response.url.clone() } else { address };
    match response.status {
        StatusCode::NOT_MODIFIED if state.etag.is_some() || state.modified.is_some() => {
            state.address = Some(address);
            return Ok(Vec::new());
        }
        StatusCode::GONE => {
            state.gone = true;
            return Err(gone());
        }
        // The site may name another feed by now.
        StatusCode::NOT_FOUND => start_over(state),
        _ => {}
    }
    let bytes = web::body(&mut response)?;
    let as_feed =
        if reading == Reading::Page { None } else { feed::read(&bytes, web::encoding(&response), &response.url)? };
    if let Some(entries) = as_feed {
        *state = State { is_feed: true, ..validators(&response, address) };
        return Ok(entries);
    }
    let (_, outline) = page::open(&response, &bytes)?;
    let base = outline.base.as_ref().and_then(|base| response.url.join(base).ok()).unwrap_or(response.url.clone());
    let is_watched = reading == Reading::Page || state.page.is_some();
    if let Some(named) = outline.feeds.iter().find_map(|feed| base.join(feed).ok()).filter(|_| !is_watched) {
        return follow(web, url, named, state).map_err(|error| error.at("The feed that it names"));
    }
    if reading == Reading::Feed || reading == Reading::Any && (state.is_feed || is_meant_as_a_feed(url, &response)) {
        start_over(state);
        return Err(no_feed().hint("To watch it as a page, put page: before its address."));
    }
    page::check(&outline)?;
    let entry = change(state.page.as_deref(), &outline, url);
    *state = State { page: Some(outline.text), ..validators(&response, address) };
    Ok(entry.into_iter().collect())
}

/// Goes back to the address that the user gave, where the validators of another would pass for "nothing new".
fn start_over(state: &mut State) {
    (state.address, state.etag, state.modified) = (None, None, None);
}

fn follow(web: &Web<'_>, site: &Url, named: Url, state: &mut State) -> Result<Vec<Entry>> {
    let mut response = get(web, site, &named, Reading::Feed, &State::default())?;
    let entries =
        feed::read(&web::body(&mut response)?, web::encoding(&response), &response.url)?.ok_or_else(no_feed)?;
    *state =
        State { is_feed: true, ..validators(&response, if response.moved { response.url.clone() } else { named }) };
    Ok(entries)
}

/// Only the address that the user gave may be a private one, wherever it has led since.
fn get(web: &Web<'_>, configured: &Url, address: &Url, reading: Reading, state: &State) -> Result<Response> {
    let accept = if reading == Reading::Page { "text/html, */*;q=0.8" } else { FEED_TYPES };
    let mut request = web.request("read a source", address.clone(), [configured.origin()]).header("accept", accept)?;
    for (name, value) in [("if-none-match", &state.etag), ("if-modified-since", &state.modified)] {
        if let Some(value) = value {
            request = request.header(name, value)?;
        }
    }
    web.send(request, None)
}

fn validators(response: &Response, address: Url) -> State {
    let header = |name| response.header(name).map(Into::into);
    State { address: Some(address), etag: header("etag"), modified: header("last-modified"), ..State::default() }
}

fn no_feed() -> Error {
    Error::failed("It answered with something other than a feed.")
}

fn is_meant_as_a_feed(url: &Url, response: &Response) -> bool {
    let last = url.path().trim_end_matches('/').rsplit(['/', '.']).next().unwrap_or_default().to_lowercase();
    let kind = response.header("content-type").unwrap_or_default();
    ["feed", "rss", "atom", "xml", "rdf"].contains(&last.as_str())
        || ["rss", "atom", "feed"].iter().any(|name| kind.contains(name))
        || last == "json" && kind.contains("html")
}

/// The page itself at first, and from then on the lines that came or went.
fn change(before: Option<&str>, page: &Outline, url: &Url) -> Option<Entry> {
    let name = if page.title.is_empty() { url.host_str().unwrap_or_default() } else { &page.title };
    let Some(before) = before else { return Some(Entry::new(name, Some(url.as_str()), url, &page.text)) };
    let (mut added, mut removed) = (only_in(&page.text, before), only_in(before, &page.text));
    if added.is_empty() && removed.is_empty() {
        (added, removed) = (swapped(&page.text, before), swapped(before, &page.text));
    }
    let count = if added.len() > FEW_LINES { format!("{} lines came: ", added.len()) } else { String::new() };
    let words = match (added.join(" · "), removed.join(" · ")) {
        (added, removed) if added.is_empty() && removed.is_empty() => return None,
        (added, removed) if removed.is_empty() => count + &added,
        (added, removed) => format!("{count}{added} (No longer there: {removed})"),
    };
    let entry = Entry::new(&format!("{CHANGED}{name}"), Some(url.as_str()), url, &words);
    Some(Entry { id: Some(text::random_token(8)), is_change: true, ..entry })
}

/// The lines that one text has more often than another. "Sold out" may change for one article and stay for the next.
fn only_in(one: &str, other: &str) -> Vec<String> {
    let mut left = HashMap::<&str, usize>::new();
    other.lines().for_each(|line| *left.entry(line).or_default() += 1);
    let mut lines = Vec::new();
    for line in one.lines() {
        match left.get_mut(line) {
            Some(count) if *count > 0 => *count -= 1,
            _ => lines.push(line.into()),
        }
    }
    lines
}

/// Lines that have changed places under headings that stayed, each after its heading. Another order alone is no news.
fn swapped(one: &str, other: &str) -> Vec<String> {
    let pairs: Vec<(&str, &str)> = one.lines().zip(other.lines()).collect();
    let changed = pairs.iter().enumerate().filter(|(_, (own, old))| own != old);
    let under_heading = |(at, (own, _)): (usize, &(&str, &str))| {
        let (heading, old) = pairs[at.checked_sub(1)?];
        (heading == old).then(|| format!("{heading}: {own}"))
    };
    changed.map(under_heading).collect::<Option<_>>().unwrap_or_default()
}
