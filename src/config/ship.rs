//! The settings for shipping a run through a pull request.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Ship {
    pub remote: String,
    /// Else GitHub's, for a remote on github.com.
    pub api_url: Option<url::Url>,
    pub token_env: String,
    pub method: MergeMethod,
    pub wait_minutes: u32,
    /// How long CI has to stay green, as its jobs report one by one.
    pub settle_seconds: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

impl Default for Ship {
    fn default() -> Self {
        Self {
            remote: "origin".into(),
            api_url: None,
            token_env: "GITHUB_TOKEN".into(),
            method: MergeMethod::Merge,
            wait_minutes: 60,
            settle_seconds: 30,
        }
    }
}
