//! Reading scanners' reports, in SARIF or Semgrep's JSON.

use std::path::Path;

use serde_json::Value;

use super::secrets;
use crate::error::{Error, Result};
use crate::model::text;

/// A place that a scanner points at. The code that it quotes is left behind, since that may be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lead {
    pub is_grave: bool,
    pub path: String,
    pub line: u64,
    pub rule: String,
    pub message: String,
}

impl std::fmt::Display for Lead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let line = secrets::redact(&format!("{}:{} [{}] {}", self.path, self.line, self.rule, self.message), &[]);
        f.write_str(&text::one_line(&line, 400))
    }
}

/// The leads in a report about the folder that its scanner knew as `root`.
pub fn read(report: &str, root: &Path) -> Result<Vec<Lead>> {
    let invalid =
        |cause: &str| Error::invalid(cause).hint("Have the scanner print SARIF or Semgrep's JSON, and nothing else.");
    let report: Value =
        serde_json::from_str(report).map_err(|error| invalid(&format!("The report is not JSON: {error}.")))?;
    let broke_off = || Error::failed("The report says that its scanner failed.").hint("Run it by hand to see why.");
    let mut leads = Vec::new();
    if report["runs"].is_array() {
        for run in items(&report["runs"]) {
            if items(&run["invocations"]).any(|own| own["executionSuccessful"] == false) {
                return Err(broke_off());
            }
            leads.extend(items(&run["results"]).filter_map(|result| from_sarif(run, result)));
        }
    } else if report["results"].is_array() && items(&report["results"]).all(|own| own["check_id"].is_string()) {
        leads.extend(items(&report["results"]).filter(|own| own["extra"]["is_ignored"] != true).map(from_semgrep));
        // A file that it cannot parse is only a warning.
        if items(&report["errors"]).any(|error| error["level"] == "error") {
            return Err(broke_off());
        }
    } else {
        return Err(invalid("The report is neither SARIF nor Semgrep's JSON."));
    }
    for lead in &mut leads {
        let path = Path::new(lead.path.trim_start_matches("./"));
        lead.path = path.strip_prefix(root).unwrap_or(path).display().to_string();
    }
    Ok(leads)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn from_sarif(run: &Value, result: &Value) -> Option<Lead> {
    let is_suppressed =
        items(&result["suppressions"]).any(|own| own["status"].as_str().is_none_or(|status| status == "accepted"));
    if is_suppressed
        || matches!(result["kind"].as_str(), Some("pass" | "notApplicable"))
        || result["baselineState"] == "absent"
    {
        return None;
    }
    let nth = |list: &Value, index: &Value| index.as_u64().map_or(Value::Null, |index| list[index as usize].clone());
    let (place, rule) =
        (&result["locations"][0]["physicalLocation"], nth(&run["tool"]["driver"]["rules"], &result["ruleIndex"]));
    let listed = nth(&run["artifacts"], &place["artifactLocation"]["index"]);
    let uri = place["artifactLocation"]["uri"].as_str().or(listed["location"]["uri"].as_str()).unwrap_or_default();
    Some(Lead {
        is_grave: result["level"].as_str().or(rule["defaultConfiguration"]["level"].as_str()) == Some("error"),
        path: percent_encoding::percent_decode_str(uri.trim_start_matches("file://")).decode_utf8_lossy().into(),
        line: place["region"]["startLine"].as_u64().unwrap_or(1),
        rule: result["ruleId"].as_str().map_or_else(|| words(&rule["id"]), Into::into),
        message: words(&result["message"]["text"]),
    })
}

fn from_semgrep(result: &Value) -> Lead {
    Lead {
        is_grave: matches!(result["extra"]["severity"].as_str(), Some("ERROR" | "HIGH" | "CRITICAL")),
        path: words(&result["path"]),
        line: result["start"]["line"].as_u64().unwrap_or(1),
        rule: words(&result["check_id"]),
        message: words(&result["extra"]["message"]),
    }
}
