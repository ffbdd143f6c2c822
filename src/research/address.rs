//! Telling whether two addresses lead to the same story.

use url::Url;

const MAX_LENGTH: usize = 2000;
const TRACKERS: &str = "fbclid gclid dclid gbraid wbraid msclkid yclid twclid igshid mc_cid mc_eid mkt_tok _hsenc _hsmi \
    wt_mc wt.mc_id ncid cmpid ocid smid xtor ref_src ref_url at_medium at_campaign";

/// A link from outside as an address on the web, without tracking parameters or a password.
pub fn clean(link: &str, base: &Url) -> Option<Url> {
    let mut url = base.join(Some(link.trim()).filter(|link| !link.is_empty())?).ok()?;
    url.set_username("").and(url.set_password(None)).ok()?;
    remove_parameters(&mut url, tracks);
    if url.fragment().is_some_and(|fragment| fragment.is_empty() || tracks(fragment)) {
        url.set_fragment(None);
    }
    (["http", "https"].contains(&url.scheme()) && url.as_str().len() <= MAX_LENGTH).then_some(url)
}

/// A link without what it has taken over from its source's query, which may be secret.
///
/// That is all of it on the source's own path. Elsewhere a link may need the same `lang=de` or `board=3`.
pub fn without_secrets(link: &Url, source: &Url) -> Url {
    let is_named_so = |pair: &str| {
        let name = pair.split('=').next().unwrap_or_default().to_lowercase();
        ["token", "key", "secret", "auth", "pass", "sig", "session"].iter().any(|part| name.contains(part))
    };
    let (mut link, is_own) = (link.clone(), link.path() == source.path());
    remove_parameters(&mut link, |pair| parameters(source).any(|own| own == pair) && (is_own || is_named_so(pair)));
    link
}

fn remove_parameters(url: &mut Url, goes: impl Fn(&str) -> bool) {
    let kept = parameters(url).filter(|pair| !goes(pair)).collect::<Vec<_>>().join("&");
    url.set_query(Some(kept.as_str()).filter(|query| !query.is_empty()));
}

fn parameters(url: &Url) -> impl Iterator<Item = &str> {
    url.query().unwrap_or_default().split('&').filter(|pair| !pair.is_empty())
}

fn tracks(pair: &str) -> bool {
    let pair = pair.to_lowercase();
    let (name, value) = pair.split_once('=').unwrap_or((&pair, ""));
    // `ref` and `source` also name branches and files, so only these values count.
    let names_a_referrer = ["rss", "feed", "atom", "hn", "hackernews", "twitter", "newsletter"].contains(&value);
    ["utm_", "mtm_", "pk_"].iter().any(|prefix| name.starts_with(prefix))
        || TRACKERS.split(' ').any(|tracker| tracker == name)
        || ["ref", "source", "src", "from"].contains(&name) && (names_a_referrer || value.starts_with("rss-"))
}

/// What is the same in every spelling of a clean address.
pub fn canonical(url: &Url) -> String {
    if let Some(paper) = arxiv_paper(url) {
        return format!("arxiv:{paper}");
    }
    let host = url[url::Position::BeforeHost..url::Position::AfterPort].trim_start_matches("www.");
    let mut query: Vec<&str> = parameters(url).collect();
    query.sort_unstable();
    // Such a fragment is the path of a one-page site.
    let route = url.fragment().filter(|fragment| fragment.starts_with(['/', '!'])).unwrap_or_default();
    format!("{host}{}?{}#{route}", url.path().trim_end_matches("/index.html").trim_end_matches('/'), query.join("&"))
}

/// A paper's number, without its version.
pub fn arxiv_paper(url: &Url) -> Option<&str> {
    url.host_str().filter(|host| *host == "arxiv.org" || host.ends_with(".arxiv.org"))?;
    let paper = ["/abs/", "/pdf/", "/html/"].iter().find_map(|view| url.path().strip_prefix(view))?;
    let paper = paper.trim_end_matches('/').trim_end_matches(".pdf");
    Some(paper.rsplit_once('v').filter(|(_, version)| version.parse::<u16>().is_ok()).map_or(paper, |(paper, _)| paper))
}

/// A service's address with a path and a query added.
pub fn endpoint(base: &Url, path: &str, query: &[(&str, &str)]) -> Url {
    let mut url = base.clone();
    let root = base.path().trim_end_matches('/');
    url.set_path(&format!("{}{path}", root.strip_suffix(path).unwrap_or(root)));
    url.query_pairs_mut().extend_pairs(query);
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_address_agree_and_other_addresses_do_not() {
        let base = "https://me:secret@example.org/blog/feed".parse().unwrap();
        let key = |link| canonical(&clean(link, &base).unwrap());
        for (one, other, same) in [
            ("post/", "http://WWW.example.org:80/blog/post?utm_source=a&fbclid=b#comments", true),
            ("/a?x=1&y=2", "/a?y=2&ref=rss&x=1", true),
            ("http://arxiv.org/abs/2401.01234v1", "https://arxiv.org/pdf/2401.01234v12.pdf", true),
            ("http://arxiv.org/abs/solv-int/9901001", "https://export.arxiv.org/abs/solv-int/9901001v2", true),
            ("http://arxiv.org/abs/2401.01234", "http://arxiv.org/abs/2401.01235", false),
            ("/item?id=1", "/item?id=2", false),
            ("/tree?ref=main", "/tree?ref=next", false),
            ("/#/post/1", "/#/post/2", false),
            ("/Abc", "/abc", false),
        ] {
            assert_eq!(key(one) == key(other), same, "{one} {other}");
        }
        assert_eq!(clean("post", &base).unwrap().as_str(), "https://example.org/blog/post");
        assert_eq!([clean("javascript:alert(1)", &base), clean(" ", &base)], [None, None]);
    }
}
