//! The settings of research jobs.

use std::num::{NonZeroU8, NonZeroU16};

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Research {
    pub arxiv_url: Url,
    pub hn_url: Url,
    pub brave_url: Url,
    pub brave_key_env: String,
    pub searxng_url: Option<Url>,
    pub fetch_seconds: NonZeroU16,
    pub fetch_megabytes: NonZeroU16,
    pub articles: u8,
    pub digest_items: NonZeroU8,
}
