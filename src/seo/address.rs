//! Telling whether two addresses mean the same site or page.

use percent_encoding::percent_decode_str;
use url::Url;

/// The parts of a path that mark a page which is not meant to be found by searching.
const UTILITY: &str = "404 500 403 error offline search login signin sign-in logout signup register account admin \
    wp-admin cart basket checkout thanks thank-you tag tags private draft drafts preview print unsubscribe";

/// A web address, or a bare domain.
pub fn parse_site(text: &str) -> Option<Url> {
    let text = text.trim().trim_start_matches("sc-domain:");
    let is_bare = !text.contains("://");
    let url = Url::parse(&if is_bare { format!("https://{text}") } else { text.into() }).ok()?;
    let is_named = !is_bare || !text.starts_with(['/', '.', '~']) && url.host_str()?.contains('.');
    (is_web(&url) && is_named).then_some(url)
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

pub fn host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_start_matches("www.")
}

/// The host of an address as a row spells it.
pub fn host_of(address: &str) -> Option<String> {
    parse_site(address).map(|url| host(&url).to_owned())
}

/// Whether a host is a domain or lies under it.
pub fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub fn path(url: &Url) -> String {
    percent_decode_str(url.path()).decode_utf8_lossy().into_owned()
}

/// What the spellings of one page's address have in common.
pub fn page_key(address: &str) -> String {
    let url = parse_site(address);
    let path = url.as_ref().map_or(address.into(), path);
    let path = path.trim_end_matches("index.html").trim_end_matches(".html").trim_end_matches('/');
    let query = url.as_ref().and_then(Url::query).map(|query| format!("?{query}")).unwrap_or_default();
    format!("{}{path}{query}", url.as_ref().map_or("", host))
}

pub fn is_utility(path: &str) -> bool {
    let is_listed = |part: &str| UTILITY.split_whitespace().any(|name| name.eq_ignore_ascii_case(part));
    path.split('/').any(|part| is_listed(part.trim_end_matches(".html")))
}
