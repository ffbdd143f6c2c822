//! agent-bober's research jobs.

use std::path::Path;

use serde::Deserialize;

use super::time;
use crate::clock::Timestamp;
use crate::error::{Error, Result};
use crate::files;
use crate::transfer::Report;

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResearchJob {
    pub id: String,
    pub question: String,
    cadence: Option<String>,
    #[serde(default)]
    pub online_research: bool,
    pub tier: Option<String>,
    pub domain: Option<String>,
    pub target_repo: Option<String>,
    #[serde(default)]
    model_set: Vec<String>,
    next_due_at: Option<String>,
}

impl ResearchJob {
    pub fn cadence(&self) -> &str {
        self.cadence.as_deref().unwrap_or("weekly")
    }

    /// None means at once.
    pub fn next_due(&self) -> Option<Timestamp> {
        self.next_due_at.as_deref().and_then(time::instant)
    }
}

/// A project's jobs. One that cannot be read is reported, and spoils no other.
pub(super) fn read(root: &Path, report: &mut Report) -> Vec<ResearchJob> {
    let entries = root.join(".bober/research/jobs").read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    paths.sort();
    let mut jobs = Vec::new();
    for path in paths {
        match read_one(&path) {
            Ok(job) => {
                report.leave("model sets", usize::from(!job.model_set.is_empty()));
                jobs.push(job);
            }
            Err(fault) => report.warn(format!("{}: {} It was skipped.", path.display(), fault.message)),
        }
    }
    jobs
}

fn read_one(path: &Path) -> Result<ResearchJob> {
    let job: ResearchJob = serde_json::from_str(&files::read_text(path, files::SMALL)?)?;
    // It becomes a file's name.
    if !(8..=64).contains(&job.id.len()) || !job.id.chars().all(|c| c.is_ascii_hexdigit()) {
        return Err(Error::invalid("Its id is not one of agent-bober's."));
    }
    Ok(job)
}
