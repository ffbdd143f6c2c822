//! The settings for the health services.

use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Health {
    pub whoop_url: Option<url::Url>,
    pub medlineplus_url: Option<url::Url>,
}
