//! The settings for the web page.

use serde::Deserialize;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    /// Whether `serve` also serves the page.
    pub serve: bool,
    pub port: u16,
    /// The names that the page answers to besides the loopback ones.
    pub hosts: Vec<String>,
}

impl Default for Web {
    fn default() -> Self {
        Self { serve: false, port: 5634, hosts: Vec::new() }
    }
}
