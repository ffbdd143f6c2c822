//! A web page as readable text.

use dom_smoothie::{Config, Readability};
use encoding_rs::{Encoding, UTF_8};
use url::{Origin, Url};

use super::html::{self, Outline};
use super::web::{self, Web};
use crate::egress::http::Response;
use crate::error::{Error, Result};

/// Past these, the search for a page's article takes too long, and all its text is used.
const MAX_DEPTH: usize = 100;
const MAX_BYTES: usize = 2_000_000;
const MAX_ELEMENTS: usize = 30_000;
/// How the titles of the pages begin that stand in front of a site.
const BARRIERS: [&str; 8] = [
    "just a moment",
    "attention required",
    "access denied",
    "checking your browser",
    "making sure you",
    "verify you are",
    "are you a robot",
    "please wait",
];

/// All of it is untrusted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// Where it came from in the end.
    pub url: Url,
    /// Empty if it has none.
    pub title: String,
    /// A line for each paragraph.
    pub text: String,
}

/// Fetches the article at an address, which may be a private one only if it is among the `configured` origins.
pub fn fetch(web: &Web<'_>, url: Url, configured: impl IntoIterator<Item = Origin>) -> Result<Page> {
    let request = web.request("read a page", url, configured).header("accept", "text/html, text/*;q=0.8")?;
    let mut response = web.send(request, None)?;
    let bytes = web::body(&mut response)?;
    let (source, whole) = open(&response, &bytes)?;
    check(&whole)?;
    let is_small = whole.depth > 0 && whole.depth <= MAX_DEPTH && source.len() <= MAX_BYTES;
    let config = Config { max_elements_to_parse: MAX_ELEMENTS, ..Config::default() };
    let article = is_small.then(|| Readability::new(source, None, Some(config)).ok()?.parse().ok()).flatten();
    let article = article.map(|article| (html::squeeze(&article.title), html::read(article.content.as_bytes()).text));
    let (title, text) = article.filter(|(_, text)| !text.is_empty()).unwrap_or((whole.title, whole.text));
    Ok(Page { url: response.url, title, text })
}

/// A page's source, in the encoding that it or its server declares, with what it says.
pub(super) fn open(response: &Response, bytes: &[u8]) -> Result<(String, Outline)> {
    let kind = response.header("content-type").unwrap_or("text/html").to_lowercase();
    if !kind.starts_with("text/") && !kind.contains("xml") && !kind.contains("json") {
        return Err(Error::failed(format!("It is {}, not a page.", kind.split(';').next().unwrap_or_default())));
    }
    let own = || Encoding::for_label(html::read(&bytes[..bytes.len().min(2048)]).charset?.as_bytes());
    let encoding = web::encoding(response).or_else(own).unwrap_or(UTF_8);
    let source = encoding.decode(bytes).0.into_owned();
    let outline = if kind.contains("ml") {
        html::read(source.as_bytes())
    } else {
        Outline { text: html::lines(&source), ..Outline::default() }
    };
    Ok((source, outline))
}

/// Refuses what came in place of the page.
pub(super) fn check(outline: &Outline) -> Result<()> {
    let title = outline.title.to_lowercase();
    if BARRIERS.iter().any(|barrier| title.starts_with(barrier)) && outline.text.len() < 2000 {
        return Err(Error::failed("It answered with a check for robots in place of the page."));
    }
    if outline.text.is_empty() {
        return Err(Error::failed("The page has no text that can be read without running its scripts."));
    }
    Ok(())
}
