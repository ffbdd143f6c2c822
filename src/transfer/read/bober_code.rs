//! What agent-bober's settings say about building and checking its project.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// Each of its commands that checks, with the evaluator's strategy that runs it.
const CHECKS: [(&str, &str); 4] =
    [("lint", "lint"), ("typecheck", "typecheck"), ("build", "build"), ("test", "unit-test")];

#[derive(Debug)]
pub struct Code {
    pub root: PathBuf,
    pub name: Option<String>,
    pub checks: Vec<String>,
    pub install: Option<String>,
    pub dev: Option<String>,
}

impl Code {
    pub fn read(root: &Path, config: &Value) -> Self {
        let text = |value: &Value| value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned);
        let strategies = config["evaluator"]["strategies"].as_array().map_or(&[][..], Vec::as_slice);
        let own = |kind: &str| {
            strategies.iter().find(|strategy| strategy["type"] == kind).and_then(|own| text(&own["command"]))
        };
        let named = CHECKS.iter().filter_map(|(key, kind)| own(kind).or_else(|| text(&config["commands"][key])));
        let mut checks = Vec::new();
        for check in named.chain(strategies.iter().filter_map(|strategy| text(&strategy["command"]))) {
            if !checks.contains(&check) {
                checks.push(check);
            }
        }
        let [install, dev] = ["install", "dev"].map(|key| text(&config["commands"][key]));
        Self { root: root.into(), name: text(&config["project"]["name"]), checks, install, dev }
    }
}
