//! An import that repeats as a scheduled job.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::App;
use super::import::{self, Format, Options};
use crate::config::expand_tilde;
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};
use crate::schedule::{self, Cron, Job, Work};

/// The content of its job file.
#[derive(Debug, Serialize)]
pub struct ImportJob {
    kind: &'static str,
    cron: String,
    format: Format,
    path: PathBuf,
    domain: Option<String>,
}

impl ImportJob {
    pub fn new(format: Format, path: &Path, options: &Options, cron: String) -> Result<Self> {
        if path == Path::new("-") {
            return Err(
                Error::usage("Standard input cannot be read again.").hint("Name a file to repeat the import of.")
            );
        }
        let cron = Cron::try_from(cron).map_err(|fault| Error::invalid(format!("{fault}.")))?.to_string();
        let path = std::path::absolute(path).on_path("read", path)?.components().collect();
        Ok(Self { kind: "import", cron, format, path, domain: options.domain.clone() })
    }

    /// Writes the job's file, over that of an earlier job for the same path, and gives the job's name.
    pub fn save(&self, app: &App) -> Result<String> {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        let words = stem.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let base = ["import"].into_iter().chain(words.take(4)).collect::<Vec<_>>().join("-");
        let jobs = schedule::load(&app.home)?;
        let is_own =
            |job: &Result<Job>| matches!(job, Ok(Job { work: Work::Import { path, .. }, .. }) if *path == self.path);
        let (mut name, mut number) = (base.clone(), 1);
        while jobs.get(&name).is_some_and(|job| !is_own(job)) {
            number += 1;
            name = format!("{base}-{number}");
        }
        let text =
            toml::to_string(self).map_err(|error| Error::invalid(format!("The job cannot be written: {error}.")))?;
        files::private_folder(&app.home.jobs())?;
        files::replace(&app.home.jobs().join(format!("{name}.toml")), text.as_bytes(), Durability::Synced)?;
        Ok(name)
    }
}

/// Does such a job's work, and gives a line for its history. A relative path counts from the home.
pub(super) fn run(app: &App, format: Format, path: &Path, domain: Option<String>) -> Result<String> {
    let (path, options) = (app.home.root().join(expand_tilde(path)), Options { domain, ..Options::default() });
    let report = import::from_path(app, format, &path, &options, &mut |_, _| {})?;
    let warning = report.warnings.first().map(|warning| format!(" {warning}")).unwrap_or_default();
    Ok(format!("{} added, {} updated, {} unchanged.{warning}", report.added, report.updated, report.unchanged))
}
