//! RSS, Atom and JSON feeds as entries.

use std::borrow::Cow;
use std::io;
use std::panic::catch_unwind;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use feed_rs::model::{self, FeedType, LinkTarget, Text};
use feed_rs::parser::{Builder, ParseErrorKind, ParseFeedError};
use regex::Regex;
use serde_json::Value;
use url::Url;

use super::items::Entry;
use super::{html, xml};
use crate::error::{Error, Result};

/// The elements of RSS into which publishers put HTML as it is.
const PROSE: [&str; 7] = [
    "title",
    "description",
    "content:encoded",
    "media:title",
    "media:description",
    "itunes:subtitle",
    "itunes:summary",
];

/// Those of Atom.
const ATOM_PROSE: [&str; 3] = ["title", "summary", "content"];

/// The entries of a feed, or none if this is not one. `served` is the encoding that its server named.
pub fn read(bytes: &[u8], served: Option<&'static Encoding>, url: &Url) -> Result<Option<Vec<Entry>>> {
    let unreadable = |why: &dyn std::fmt::Display| Error::failed(format!("The feed cannot be read ({why})."));
    // Servers often name a default encoding for what is UTF-8.
    let served = served.filter(|_| str::from_utf8(bytes).is_err());
    let text = xml::declared_encoding(bytes).or(served).unwrap_or(UTF_8).decode(bytes).0;
    let is_json = text.trim_start().starts_with('{');
    let source: &str = &match xml::root(&text) {
        _ if is_json => Cow::Borrowed(&*text),
        Some(("rss", rest)) => xml::escape_markup(&as_rss_2(rest), &PROSE).into(),
        Some(("RDF", rest)) => xml::escape_markup(rest, &PROSE).into(),
        Some(("feed" | "entry", rest)) => xml::escape_markup(rest, &ATOM_PROSE).into(),
        _ => return Ok(None),
    };
    if !is_json {
        xml::check_depth(source)?;
    }
    // An id that the parser made up would differ each time, or merge entries that share a title.
    let parse = |bytes: &[u8]| {
        let parse = || Builder::new().base_uri(Some(url)).id_generator(|_, _, _| String::new()).build().parse(bytes);
        // The parser asserts things about its input, and one odd feed must not end the run.
        catch_unwind(parse).unwrap_or_else(|_| Err(ParseFeedError::IoError(io::Error::other("the parser gave up"))))
    };
    let mended = |_| parse(&if is_json { mend_json(source) } else { xml::escape_ampersands(source.as_bytes()) });
    let feed = match parse(source.as_bytes()).or_else(mended) {
        Ok(feed) => feed,
        Err(_) if is_json && !source.contains("jsonfeed.org") => return Ok(None),
        Err(ParseFeedError::ParseError(ParseErrorKind::NoFeedRoot)) => {
            return Err(unreadable(&"its version is unknown"));
        }
        Err(error) => return Err(unreadable(&error)),
    };
    if let Some(complaint) = feed.entries.iter().find(|entry| entry.id.contains("arxiv.org/api/errors")) {
        let why = complaint.summary.as_ref().map(|summary| html::squeeze(&summary.content)).unwrap_or_default();
        return Err(Error::failed(format!("arXiv refused the query: {}.", why.trim_end_matches('.'))));
    }
    let is_rss = !matches!(feed.feed_type, FeedType::Atom | FeedType::JSON);
    Ok(Some(feed.entries.into_iter().map(|entry| convert(entry, url, is_rss)).collect()))
}

/// RSS of any version, or of none, as 2.0, which has all that the others have.
fn as_rss_2(rss: &str) -> Cow<'_, str> {
    static VERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^<rss\b(?:([^>]*?)\sversion\s*=\s*["'][^"'>]*["'])?"#).expect("the pattern is sound")
    });
    VERSION.replace(rss, "<rss version='2.0'$1")
}

/// A JSON feed with its numeric ids as text, which the format asks of readers, and without attachments of no type.
fn mend_json(source: &str) -> Vec<u8> {
    let Ok(mut feed) = serde_json::from_str::<Value>(source) else { return source.into() };
    for item in feed.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(id) = item.get_mut("id").filter(|id| id.is_number()) {
            *id = id.to_string().into();
        }
        if let Some(Value::Array(attachments)) = item.get_mut("attachments") {
            attachments.retain(|attachment| attachment["mime_type"].is_string());
        }
    }
    feed.to_string().into()
}

fn convert(entry: model::Entry, url: &Url, is_rss: bool) -> Entry {
    let is_story =
        |link: &&model::Link| link.target.is_none() && link.rel.as_ref().is_none_or(|rel| rel == "alternate");
    let enclosure = || entry.media.iter().flat_map(|media| &media.content).find_map(|content| content.url.as_ref());
    let link = (entry.links.iter().find(is_story).map(|link| link.href.as_str()))
        .or(Some(entry.id.as_str()).filter(|id| id.starts_with("http://") || id.starts_with("https://")))
        .or_else(|| enclosure().map(Url::as_str));
    let is_discussion = |link: &&model::Link| {
        link.target == Some(LinkTarget::Comments) && link.href.contains("//news.ycombinator.com/item")
    };
    let content =
        entry.content.as_ref().and_then(|content| Some(words(content.body.as_ref()?, content.content_type.as_str())));
    let plain = |text: &Text| words(&text.content, text.content_type.as_str());
    let summary = entry.summary.as_ref().or(entry.media.iter().find_map(|media| media.description.as_ref())).map(plain);
    let title = entry.title.as_ref().map(|title| if is_rss { rss_title(&title.content) } else { plain(title) });
    let text = [content, summary].into_iter().flatten().max_by_key(String::len).unwrap_or_default();
    Entry {
        id: Some(entry.id.clone()).filter(|id| !id.is_empty()),
        published: entry.published.or(entry.updated).map(Into::into),
        discussion: entry.links.iter().find(is_discussion).and_then(|link| link.href.parse().ok()),
        ..Entry::new(&title.unwrap_or_default(), link, url, &text)
    }
}

fn words(content: &str, kind: &str) -> String {
    if kind.contains("html") { html::line(content) } else { html::squeeze(content) }
}

/// RSS does not say whether a title is HTML. `Vec<T>` is not, and `<b>this</b> &amp; that` is.
fn rss_title(title: &str) -> String {
    html::line(&if title.contains("</") { title.into() } else { title.replace('<', "&lt;") })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(text: &str) -> Result<Option<Vec<String>>> {
        let entries = read(text.as_bytes(), None, &"https://example.org/blog/feed".parse().unwrap())?;
        let line = |entry: &Entry| format!("{} | {}", entry.title, entry.url.as_ref().map_or("", Url::as_str));
        Ok(entries.map(|entries| entries.iter().map(line).collect()))
    }

    #[test]
    fn titles_and_links_are_read_as_publishers_write_them() {
        for (item, read) in [
            (
                "<title>Vec&lt;T&gt; &amp; R&amp;D</title><link> post </link>",
                "Vec<T> & R&D | https://example.org/blog/post",
            ),
            ("<title><![CDATA[<b>It</b>&#8217;s\n here]]></title>", "It’s here | "),
            (
                "<title>R & D<![CDATA[ & co]]></title><link>/?a=1&b=2&amp;c</link>",
                "R & D & co | https://example.org/?a=1&b=2&c",
            ),
            ("<description xmlns='http://www.w3.org/1999/xhtml'><p>a<br>b</description><title>T</title>", "T | "),
            ("<title>Caf&eacute;</title><guid>https://example.org/1</guid>", "Café | https://example.org/1"),
            ("<description>&lt;p&gt;Only words&lt;/p&gt;</description><link>javascript:x</link>", "Only words | "),
            ("<title>Talk</title><enclosure url='https://example.org/a.mp3'/>", "Talk | https://example.org/a.mp3"),
        ] {
            let feed = format!(
                "\u{feff}\n<?xml version='1.0'?><rss version='2.0'><channel><item>{item}</item></channel></rss>"
            );
            assert_eq!(entries(&feed).unwrap().unwrap(), [read]);
        }
    }

    #[test]
    fn markup_in_atom_is_read_whether_it_is_escaped_or_not() {
        let div = "<div xmlns='http://www.w3.org/1999/xhtml'>A <b>bold</b> step</div>";
        for (kind, words) in [
            ("type='html'", "A &lt;b>bold&lt;/b> step"),
            ("type='html' xml:base='/xhtml-tips/'", "A <b>bold</b><br> step"),
            ("type='xhtml'", div),
            ("type='application/xml'", div),
            ("", div),
            ("", "A bold <!-- not shown -->step"),
        ] {
            for element in ATOM_PROSE {
                let entry = format!("<entry><{element} {kind}>{words}</{element}></entry>");
                let feed = format!("<feed xmlns='http://www.w3.org/2005/Atom'>{entry}{entry}</feed>");
                assert_eq!(entries(&feed).unwrap().unwrap(), ["A bold step | "; 2], "{entry}");
            }
        }
    }

    #[test]
    fn a_page_is_no_feed_and_a_broken_feed_is_an_error() {
        for page in
            ["<!doctype html><p>Hello", "{\"error\": 1}", "plain", "", "<html><feedback-box>", "<p><!-- <rss> --><rss>"]
        {
            assert_eq!(entries(page), Ok(None), "{page}");
        }
        assert!(entries("<rss version='2.0'><channel><item><title>Cut").is_err());
        for root in ["<feed>", "<a:feed xmlns:a='http://www.w3.org/2005/Atom'>"] {
            assert!(entries(&format!("{root}{}", "<a>".repeat(100_000))).unwrap_err().message.contains("200 deep"));
        }
    }
}
