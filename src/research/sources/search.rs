//! Web search, by SearXNG or Brave.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Reach, json};
use crate::clock::Timestamp;
use crate::config::Research;
use crate::error::{Error, Result};
use crate::research::items::Entry;
use crate::research::web::{self, Web};
use crate::research::{address, html};

/// What Brave's smallest plan allows.
const BRAVE_GAP: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
struct Results {
    results: Vec<Hit>,
    #[serde(default)]
    unresponsive_engines: Vec<Value>,
}

#[derive(Deserialize)]
struct Hit {
    url: Option<String>,
    title: Option<String>,
    #[serde(alias = "description")]
    content: Option<String>,
    #[serde(alias = "publishedDate")]
    page_age: Option<String>,
}

#[derive(Deserialize)]
struct BraveAnswer {
    web: Option<Results>,
    error: Option<Value>,
}

pub fn searxng_url(settings: &Research) -> Result<&Url> {
    settings.searxng_url.as_ref().ok_or_else(|| {
        Error::invalid("No server is set.").hint("Name one with `lodge config set research.searxng_url ADDRESS`.")
    })
}

pub fn brave_key(settings: &Research) -> Result<String> {
    let variable = &settings.brave_key_env;
    let key = std::env::var(variable).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    key.ok_or_else(|| Error::invalid("There is no key.").hint(format!("Put one in the variable {variable}.")))
}

pub fn searxng(web: &Web<'_>, query: &str, since: Option<Timestamp>, entries: &mut Vec<Entry>) -> Result<Reach> {
    let base = searxng_url(web.settings)?;
    let mut query = vec![("q", query), ("format", "json"), ("pageno", "1")];
    query.extend(window(web, since, ["week", "month", "year"]).map(|range| ("time_range", range)));
    let request = web.request("search the web", address::endpoint(base, "/search", &query), [base.origin()]);
    let mut response = web.send(request, None)?;
    if response.status == 403 {
        return Err(Error::failed("It refuses to answer in JSON (403).")
            .hint("Add json to search.formats in the server's settings.yml."));
    }
    let Results { results, unresponsive_engines } = json(&web::body(&mut response)?)?;
    if results.is_empty() && !unresponsive_engines.is_empty() {
        let names = unresponsive_engines.iter().filter_map(|engine| engine.get(0).unwrap_or(engine).as_str());
        return Err(Error::failed(format!("Its engines did not answer: {}.", names.collect::<Vec<_>>().join(", "))));
    }
    entries.extend(results.into_iter().map(|hit| hit.entry(base, html::squeeze)));
    Ok(Reach::All)
}

pub fn brave(web: &Web<'_>, query: &str, since: Option<Timestamp>, entries: &mut Vec<Entry>) -> Result<Reach> {
    let (base, key) = (&web.settings.brave_url, brave_key(web.settings)?);
    let query: String = query.split_whitespace().take(50).collect::<Vec<_>>().join(" ").chars().take(400).collect();
    let mut query = vec![("q", query.as_str()), ("count", "20"), ("text_decorations", "false")];
    query.extend(window(web, since, ["pw", "pm", "py"]).map(|freshness| ("freshness", freshness)));
    let request = web.request("search the web", address::endpoint(base, "/res/v1/web/search", &query), [base.origin()]);
    let request = request.header("x-subscription-token", &key)?.header("accept", "application/json")?;
    let mut response = web.send(request, Some(BRAVE_GAP))?;
    if matches!(response.status.as_u16(), 401 | 403 | 422) {
        return Err(Error::failed(format!("It refused the key or the query ({}).", response.status.as_u16()))
            .hint(format!("Check the key in {}.", web.settings.brave_key_env)));
    }
    let answer: BraveAnswer = json(&web::body(&mut response)?)?;
    if answer.error.is_some() {
        return Err(Error::failed("It answered with an error in place of results."));
    }
    entries.extend(answer.web.into_iter().flat_map(|web| web.results).map(|hit| hit.entry(base, html::line)));
    Ok(Reach::All)
}

/// The name of the shortest of a week, a month and a year that reaches well past the last search.
fn window(web: &Web<'_>, since: Option<Timestamp>, names: [&'static str; 3]) -> Option<&'static str> {
    let days = (web.moment.now - since?).num_days();
    [4, 20, 300].into_iter().zip(names).find(|(most, _)| days <= *most).map(|(_, name)| name)
}

impl Hit {
    fn entry(self, base: &Url, words: fn(&str) -> String) -> Entry {
        let published =
            self.page_age.and_then(|at| Timestamp::parse(&at).or_else(|| Timestamp::parse(&format!("{at}Z"))));
        let (title, text) = (words(&self.title.unwrap_or_default()), words(&self.content.unwrap_or_default()));
        let mut entry = Entry::new(&title, self.url.as_deref(), base, &text);
        // A search varies its titles and excerpts, so the link alone tells its results apart.
        entry.link = None;
        Entry { published, ..entry }
    }
}
