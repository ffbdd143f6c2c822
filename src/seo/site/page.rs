//! What a search engine takes from one page, read in one pass.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use url::Url;

use crate::seo::address;

/// A shorter text is no sign of a copy.
const MIN_TEXT_BYTES: usize = 200;
const VAGUE: [&str; 9] =
    ["click here", "here", "read more", "more", "learn more", "link", "this", "this page", "this link"];

#[derive(Clone, Debug)]
pub struct Page {
    pub url: Url,
    /// Its file or its address, as evidence cites it.
    pub name: String,
    pub title: String,
    pub description: String,
    pub main_headings: usize,
    pub has_language: bool,
    pub has_viewport: bool,
    pub has_microdata: bool,
    pub noindex: bool,
    pub canonicals: Vec<Url>,
    pub translations: Vec<Url>,
    /// Where it sends a browser at once.
    pub refresh: Option<Url>,
    pub links: Vec<Link>,
    pub resources: Vec<Url>,
    pub images_without_alt: Vec<String>,
    pub json_ld: Vec<String>,
    /// In lower case, and kept only where there is structured data to compare with it.
    pub text: String,
    pub text_hash: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub to: Url,
    pub anchor: String,
    pub nofollow: bool,
}

pub fn is_vague(anchor: &str) -> bool {
    let anchor = anchor.trim_matches(|c: char| !c.is_alphanumeric() && c != ')');
    VAGUE.iter().any(|vague| vague.eq_ignore_ascii_case(anchor))
}

/// Whether a robots directive keeps a page out of Google's index.
pub fn says_noindex(directives: &str) -> bool {
    let mut is_for_google = true;
    directives.to_lowercase().split(',').any(|directive| {
        let (name, rule) = directive.split_once(':').map_or(("", directive), |(name, rule)| (name.trim(), rule));
        let takes_value = name.starts_with("max-") || name == "unavailable_after";
        if !name.is_empty() && !takes_value {
            is_for_google = name == "googlebot";
        }
        is_for_google && !takes_value && rule.split_whitespace().any(|rule| matches!(rule, "noindex" | "none"))
    })
}

/// Where text goes at the moment.
#[derive(Clone, Copy, PartialEq)]
enum Into {
    Body,
    Title,
    JsonLd,
    Nowhere,
}

struct Reader {
    page: Page,
    base: Url,
    into: Into,
    /// How many elements are open whose content is not the page's own.
    foreign: usize,
    /// The address, nofollow and text of the link that is open.
    link: Option<(String, bool, String)>,
    seen: HashSet<(String, bool, bool)>,
}

impl Page {
    pub fn read(url: Url, name: String, html: &[u8]) -> Self {
        let page = Self {
            url: url.clone(),
            name,
            title: String::new(),
            description: String::new(),
            main_headings: 0,
            has_language: false,
            has_viewport: false,
            has_microdata: false,
            noindex: false,
            canonicals: Vec::new(),
            translations: Vec::new(),
            refresh: None,
            links: Vec::new(),
            resources: Vec::new(),
            images_without_alt: Vec::new(),
            json_ld: Vec::new(),
            text: String::new(),
            text_hash: None,
        };
        let mut reader = Reader { page, base: url, into: Into::Body, foreign: 0, link: None, seen: HashSet::new() };
        let mut emitter = DefaultEmitter::default();
        emitter.naively_switch_states(true);
        for token in Tokenizer::new_with_emitter(encoding_rs::UTF_8.decode(html).0.as_bytes(), emitter).flatten() {
            match token {
                Token::StartTag(tag) => reader.start(&tag),
                Token::EndTag(tag) => reader.end(&tag.name),
                Token::String(words) => reader.text(&String::from_utf8_lossy(&words)),
                _ => {}
            }
        }
        reader.end_link();
        let mut page = reader.page;
        let (text, mut hasher) = (squeeze(&page.text), DefaultHasher::new());
        text.hash(&mut hasher);
        page.text_hash = (text.len() >= MIN_TEXT_BYTES).then(|| hasher.finish());
        page.text = if page.json_ld.is_empty() { String::new() } else { text.to_lowercase() };
        page.title = squeeze(&page.title);
        page.canonicals.dedup();
        page
    }
}

impl Reader {
    fn start(&mut self, tag: &StartTag<()>) {
        let get = |name: &str| tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value));
        let lower = |name: &str| get(name).unwrap_or_default().trim().to_lowercase();
        let has_rel = |rel: &str| lower("rel").split_whitespace().any(|own| own == rel);
        let address = |name: &str| resolve(&self.base, &get(name)?);
        let page = &mut self.page;
        page.has_microdata |= get("itemtype").is_some();
        match tag.name.as_slice() {
            b"svg" | b"template" if !tag.self_closing => self.foreign += 1,
            _ if self.foreign > 0 => {}
            b"html" => page.has_language |= !lower("lang").is_empty(),
            b"title" => self.into = if page.title.is_empty() { Into::Title } else { Into::Nowhere },
            b"h1" => page.main_headings += 1,
            b"base" => self.base = address("href").unwrap_or_else(|| page.url.clone()),
            b"style" | b"noscript" => self.into = Into::Nowhere,
            b"script" if lower("type").starts_with("application/ld+json") => {
                page.json_ld.push(String::new());
                self.into = Into::JsonLd;
            }
            b"script" => {
                page.resources.extend(address("src"));
                self.into = Into::Nowhere;
            }
            b"meta" => match lower("name").as_str() {
                "description" => page.description = squeeze(&get("content").unwrap_or_default()),
                "viewport" => page.has_viewport = true,
                "robots" | "googlebot" => page.noindex |= says_noindex(&lower("content")),
                _ if lower("http-equiv") == "refresh" => {
                    let content = get("content").unwrap_or_default();
                    let to = content.split_once('=').map(|(_, to)| to.trim_matches(['\'', '"', ' ']));
                    page.refresh = to.and_then(|to| resolve(&self.base, to)).filter(|to| *to != page.url);
                }
                _ => {}
            },
            b"link" if has_rel("canonical") => page.canonicals.extend(address("href")),
            b"link" if has_rel("alternate") && get("hreflang").is_some() => page.translations.extend(address("href")),
            b"link" if has_rel("stylesheet") => page.resources.extend(address("href")),
            b"iframe" | b"video" | b"audio" | b"source" => page.resources.extend(address("src")),
            b"img" => {
                let source = address("src").filter(address::is_web);
                if get("alt").is_none() && lower("role") != "presentation" && lower("aria-hidden") != "true" {
                    page.images_without_alt.push(source.as_ref().map_or("an image".into(), address::path));
                }
                page.resources.extend(source);
                self.link.iter_mut().for_each(|(.., anchor)| anchor.push_str(&lower("alt")));
            }
            b"a" | b"area" => {
                self.end_link();
                let href = get("href").map(|href| href.split('#').next().unwrap_or_default().trim().to_owned());
                let label = get("aria-label").unwrap_or_default().into_owned();
                self.link = href.filter(|href| !href.is_empty()).map(|href| (href, has_rel("nofollow"), label));
            }
            b"p" | b"div" | b"br" | b"li" | b"td" | b"dd" => page.text.push(' '),
            _ => {}
        }
    }

    fn end(&mut self, name: &[u8]) {
        match name {
            b"svg" | b"template" => self.foreign = self.foreign.saturating_sub(1),
            b"title" | b"script" | b"style" | b"noscript" => self.into = Into::Body,
            b"a" => self.end_link(),
            _ => {}
        }
    }

    fn text(&mut self, words: &str) {
        match self.into {
            _ if self.foreign > 0 => {}
            Into::Title => self.page.title.push_str(words),
            Into::JsonLd => self.page.json_ld.last_mut().into_iter().for_each(|block| block.push_str(words)),
            Into::Body => {
                self.page.text.push_str(words);
                self.link.iter_mut().for_each(|(.., anchor)| anchor.push_str(words));
            }
            Into::Nowhere => {}
        }
    }

    fn end_link(&mut self) {
        let Some((href, nofollow, anchor)) = self.link.take() else { return };
        if self.seen.insert((href.clone(), nofollow, is_vague(&anchor))) {
            let to = resolve(&self.base, &href).filter(address::is_web);
            self.page.links.extend(to.map(|to| Link { to, anchor: squeeze(&anchor), nofollow }));
        }
    }
}

pub fn resolve(base: &Url, written: &str) -> Option<Url> {
    let mut url = base.join(written.trim()).ok()?;
    url.set_fragment(None);
    Some(url)
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
