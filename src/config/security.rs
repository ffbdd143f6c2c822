//! The settings of the security audit.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::model::Gravity;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Security {
    /// A weakness this severe or worse blocks.
    pub threshold: Gravity,
    pub scanners: BTreeMap<String, Scanner>,
}

impl Default for Security {
    fn default() -> Self {
        Self { threshold: Gravity::High, scanners: BTreeMap::new() }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scanner {
    /// For `sh -c`. It prints SARIF or Semgrep's JSON.
    pub command: String,
    #[serde(default)]
    pub readable: Vec<PathBuf>,
    #[serde(default)]
    pub network: bool,
}
