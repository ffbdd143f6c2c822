//! What a research job asks, and where it looks.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use strum::{Display, EnumString};
use url::Url;

use super::id_type;

id_type!(
    /// A story that a research job found.
    ItemId
);
id_type!(DigestId);

/// The keys of a job file of the kind `research`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    pub question: Question,
    #[serde(default)]
    pub sources: Vec<Source>,
    pub domain: Option<String>,
    pub tier: Option<String>,
    /// The panel, in place of that of the role and tier.
    #[serde(default)]
    pub models: Vec<String>,
    /// The repository that the question is about.
    pub target_repo: Option<String>,
}

impl Watch {
    pub fn domain(&self) -> &str {
        self.domain.as_deref().unwrap_or("research")
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Question(String);

impl TryFrom<String> for Question {
    type Error = &'static str;
    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("the question is empty"),
            text if text.len() > 16 * 1024 => Err("the question is longer than 16 KiB"),
            text => Ok(Self(text.into())),
        }
    }
}

impl Question {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub enum Source {
    Site(Url, Reading),
    /// With its own query, or else one made from the question.
    Search(Engine, Option<String>),
}

/// What an address is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    /// A feed, else a page that names its feed, else a page.
    Any,
    Feed,
    Page,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Engine {
    Arxiv,
    #[strum(to_string = "hn", serialize = "hackernews", serialize = "hacker-news")]
    HackerNews,
    Searxng,
    Brave,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Arxiv => "arXiv",
            Self::HackerNews => "Hacker News",
            Self::Searxng => "SearXNG",
            Self::Brave => "Brave Search",
        }
    }
}

impl Source {
    /// What messages and notes call it: without the password or query, which may be secret.
    pub fn label(&self) -> String {
        match self {
            Self::Site(url, _) => {
                url[url::Position::BeforeHost..url::Position::AfterPath].trim_end_matches('/').to_owned()
            }
            Self::Search(engine, None) => engine.name().into(),
            Self::Search(engine, Some(query)) => format!("{} ({query})", engine.name()),
        }
    }
}

impl FromStr for Source {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (kind, rest) = text.split_once(':').unwrap_or((text, ""));
        if let Ok(engine) = kind.trim().parse() {
            return Ok(Self::Search(engine, Some(rest.trim()).filter(|query| !query.is_empty()).map(Into::into)));
        }
        let (reading, address) = match kind.to_lowercase().as_str() {
            "page" => (Reading::Page, rest.trim()),
            "feed" => (Reading::Feed, rest.trim().trim_start_matches("//")),
            _ => (Reading::Any, text),
        };
        let has_scheme = address.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/'));
        let url = if has_scheme { Url::parse(address) } else { Url::parse(&format!("https://{address}")) };
        let is_web = |url: &Url| {
            let is_bare_host = address.starts_with(char::is_alphanumeric)
                && !address.contains(char::is_whitespace)
                && url.username().is_empty()
                && url.host_str().is_some_and(|host| host.contains('.'));
            ["http", "https"].contains(&url.scheme()) && (has_scheme || is_bare_host)
        };
        url.ok().filter(is_web).map(|url| Self::Site(url, reading)).ok_or_else(|| {
            format!(
                "\"{}\" is no source; give a web address, page:ADDRESS, or arxiv, hn, searxng or brave, as in \"hn:sqlite\"",
                super::text::one_line(text, 80)
            )
        })
    }
}

impl TryFrom<String> for Source {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Site(url, Reading::Any) => write!(f, "{url}"),
            Self::Site(url, Reading::Feed) => write!(f, "feed:{url}"),
            Self::Site(url, Reading::Page) => write!(f, "page:{url}"),
            Self::Search(engine, None) => write!(f, "{engine}"),
            Self::Search(engine, Some(query)) => write!(f, "{engine}:{query}"),
        }
    }
}

/// What a button on a digest or on the list of watches does.
#[derive(Clone, Debug, PartialEq, serde::Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ResearchTap {
    MakeTask(DigestId, ItemId),
    Save(DigestId, ItemId),
    /// More like this, or less.
    Like(DigestId, ItemId, bool),
    /// Shows the items that follow this one.
    Next(DigestId, ItemId),
    Pause(String, bool),
    Run(String),
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_read_as_typed_and_written_in_one_way() {
        for (typed, read) in [
            (" HTTPS://Example.org/feed ", Some("https://example.org/feed")),
            ("example.org/blog", Some("https://example.org/blog")),
            ("feed://example.org/rss", Some("feed:https://example.org/rss")),
            ("feed:http://example.org/rss", Some("feed:http://example.org/rss")),
            ("Page: https://example.org/", Some("page:https://example.org/")),
            ("arXiv: cat:cs.AI AND ti:agent", Some("arxiv:cat:cs.AI AND ti:agent")),
            ("HackerNews", Some("hn")),
            ("brave:", Some("brave")),
            ("file:///home/notes", None),
            ("./feed.xml", None),
            ("mailto:me@example.org", None),
            ("sqlite news", None),
            ("google", None),
            ("", None),
        ] {
            let source = typed.parse::<Source>().ok();
            assert_eq!(source.as_ref().map(ToString::to_string).as_deref(), read, "{typed}");
            assert_eq!(read.and_then(|read| read.parse().ok()), source);
        }
    }
}
