//! The sites that the SEO workflows look at.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::path::PathBuf;

use serde::Deserialize;
use url::Url;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Seo {
    pub dataforseo_url: Option<Url>,
    pub sites: BTreeMap<String, SeoSite>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SeoSite {
    /// Where it is published. Without it, nothing is fetched.
    pub url: Option<Url>,
    /// The built site, which is read in place of a crawl.
    pub folder: Option<PathBuf>,
    /// Exported files, or folders of them.
    pub data: Vec<PathBuf>,
    /// The same for an earlier period.
    pub previous: Vec<PathBuf>,
    pub brand: Option<String>,
    /// Its name in Search Console.
    pub property: Option<String>,
    pub keywords: Vec<String>,
    pub location: Option<String>,
    pub language: Option<String>,
    pub prompts: Vec<String>,
    pub models: Vec<String>,
    pub max_pages: Option<NonZeroU16>,
    /// No search data is paid for, although it has keywords.
    #[serde(skip)]
    pub buys_nothing: bool,
}
