//! What is private, where it may be shown, and the ways out of the machine.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

use super::{Details, Finding, is_within, sql_as_text, text};

/// Ordered, so text built from several sources takes the `max` of their labels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sensitivity {
    #[default]
    Ordinary,
    Private,
}

/// A place where findings are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Surface {
    Terminal,
    Telegram,
    Vault,
    Calendar,
    Mcp,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Privacy {
    #[serde(deserialize_with = "domains_as_meant")]
    domains: Vec<String>,
    show_in: Vec<Surface>,
}

/// An entry that matched nothing would leave private findings in the open. One with spaces may be a name or a list.
fn domains_as_meant<'de, D: Deserializer<'de>>(setting: D) -> Result<Vec<String>, D::Error> {
    let (typed, mut domains) = (Vec::<String>::deserialize(setting)?, Vec::new());
    let entries = typed.iter().flat_map(|entry| entry.split([',', ';'])).chain([Privacy::TAG]);
    for name in entries.flat_map(|entry| std::iter::once(entry).chain(entry.split_whitespace())) {
        let name = name.trim_matches(|c: char| c.is_whitespace() || "+#/.*[]\"'“”‘’".contains(c)).to_lowercase();
        domains.extend((!name.is_empty() && !domains.contains(&name)).then_some(name));
    }
    Ok(domains)
}

impl Privacy {
    pub const TAG: &str = "private";

    /// Whether a domain is private.
    pub fn covers(&self, domain: &str) -> bool {
        self.domains.iter().any(|private| is_within(domain, private))
    }

    /// The private domain that a folder or a list is named after, as "03 Health" and "Medical records" are.
    pub fn named_by<'a>(&self, name: &'a str) -> Option<&'a str> {
        let subjects = name.split(['&', '+', ',']).flat_map(|part| part.split(" and ")).map(text::bare_name);
        let first_words = subjects.filter_map(|subject| subject.split(|c: char| !c.is_alphanumeric()).next());
        [name, text::bare_name(name)].into_iter().chain(first_words).find(|name| self.covers(name))
    }

    /// Whether a tag is `private`, or one under it such as `private/family`.
    pub fn is_its_tag(tag: &str) -> bool {
        is_within(tag.trim_start_matches('#'), Self::TAG)
    }

    pub fn is_private(&self, finding: &Finding) -> bool {
        self.covers(&finding.domain) || finding.tags.iter().any(|tag| Self::is_its_tag(tag))
    }

    pub fn sensitivity(&self, finding: &Finding) -> Sensitivity {
        if self.is_private(finding) { Sensitivity::Private } else { Sensitivity::Ordinary }
    }

    /// Passes the label of `source` on to a finding that was derived from it.
    pub fn inherit(&self, source: &Finding, derived: &mut Finding) {
        if self.is_private(source) && !self.is_private(derived) {
            derived.add_tag(Self::TAG);
        }
    }

    /// Whether private text may appear in full there.
    pub fn shows_in(&self, surface: Surface) -> bool {
        surface == Surface::Terminal || self.show_in.contains(&surface)
    }

    pub fn hides(&self, finding: &Finding, surface: Surface) -> bool {
        self.is_private(finding) && !self.shows_in(surface)
    }

    pub fn domains(&self) -> &[String] {
        &self.domains
    }

    /// The finding as a surface may show it.
    pub fn shown<'a>(&self, finding: &'a Finding, surface: Surface) -> Cow<'a, Finding> {
        if self.hides(finding, surface) { Cow::Owned(Self::masked(finding)) } else { Cow::Borrowed(finding) }
    }

    /// A private finding with its numbers and dates, and none of its words.
    pub fn masked(finding: &Finding) -> Finding {
        let details = finding.details.clone();
        Finding {
            title: details.safe_title.clone().unwrap_or_else(|| format!("Private item {}", finding.id)),
            key: None,
            domain: Self::TAG.into(),
            tags: Vec::new(),
            evidence: Vec::new(),
            details: Details {
                waiting_on: details.waiting_on.as_ref().map(|_| "someone".into()),
                notes: Vec::new(),
                original: None,
                promotes_to: None,
                series: None,
                ..details
            },
            ..*finding
        }
    }
}

/// A way out of the machine. Each is closed until the user opens it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantArray,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Axis {
    Telegram,
    CloudInference,
    PrivateInference,
    OnlineResearch,
    LiteratureRetrieval,
    DeviceConnection,
    CloudCalendar,
    Gmail,
    ModelDownload,
    RunNetwork,
    McpClient,
    Operations,
    SearchConsole,
    SerpProvider,
    AiVisibility,
    SiteCrawl,
}

sql_as_text!(Axis);

impl Axis {
    pub fn covers(self) -> &'static str {
        match self {
            Self::Telegram => "the Bot API",
            Self::CloudInference => "any model or coding agent that is not local",
            Self::PrivateInference => "in addition, private text to such a model",
            Self::OnlineResearch => "feeds, pages and web search",
            Self::LiteratureRetrieval => "MedlinePlus",
            Self::DeviceConnection => "WHOOP",
            Self::CloudCalendar => "CalDAV, Google Calendar and subscribed calendars",
            Self::Gmail => "Gmail",
            Self::ModelDownload => "fetching a local model's weights",
            Self::RunNetwork => "the network for checks, set-ups and local agents, and shipping a run",
            Self::McpClient => "MCP servers that Lodge calls",
            Self::Operations => "health checks, playbook and rollback commands",
            Self::SearchConsole => "Google Search Console",
            Self::SerpProvider => "search result data",
            Self::AiVisibility => "asking models about a site",
            Self::SiteCrawl => "crawling a site",
        }
    }
}
