//! Reading the built-in jobs and the user's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use toml::Table;

use super::Timetable;
use crate::config::{self, Home};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::{ImportFormat, Watch};

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/jobs");

#[derive(Clone, Debug)]
pub struct Job {
    /// Its file's name.
    pub name: String,
    pub timetable: Timetable,
    /// Until `jobs resume` says otherwise.
    pub paused: bool,
    pub work: Work,
}

/// What a job does: its file's `kind`, with the keys that the kind takes.
#[derive(Clone, Debug, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
#[strum(serialize_all = "kebab-case")]
pub enum Work {
    Brief {},
    WrapUp {},
    Review {},
    HealthReview {},
    HealthCheck(crate::model::HealthCheck),
    WhoopSync {},
    Audit { project: Option<String> },
    SecurityAudit { project: Option<String> },
    Graph { project: Option<String> },
    CalendarRefresh {},
    DeadlineCheck {},
    GmailLabel { label: String },
    Snapshot { keep: std::num::NonZeroU16 },
    Research(Watch),
    Seo { workflow: crate::model::SeoWorkflow, target: Option<String> },
    Digest {},
    Dream {},
    Message { text: String },
    Import { format: ImportFormat, path: PathBuf, domain: Option<String> },
}

impl Job {
    pub fn is_research(&self) -> bool {
        matches!(self.work, Work::Research(_))
    }

    pub fn is_digest(&self) -> bool {
        matches!(self.work, Work::Digest {})
    }

    /// Where a job waits its turn if it may take minutes. Jobs of one lane run one after another.
    pub fn lane(&self) -> Option<String> {
        match self.work {
            Work::HealthCheck(_) => Some(format!("check {}", self.name)),
            Work::Audit { .. } | Work::SecurityAudit { .. } | Work::Graph { .. } => Some("code".into()),
            Work::Research(_) | Work::Digest {} => Some("research".into()),
            Work::Seo { .. } => Some("seo".into()),
            _ => None,
        }
    }
}

#[derive(Deserialize)]
struct Timing {
    cron: Option<String>,
    /// A repeat in words, in place of `cron`.
    cadence: Option<String>,
    from: Option<String>,
    #[serde(default)]
    paused: bool,
}

/// Every job by name, or what is wrong with its file. One bad file stops no other job.
pub type Jobs = BTreeMap<String, Result<Job>>;

/// The built-in jobs, with the keys of the home's file of the same name laid over each, and the home's other jobs.
pub fn load(home: &Home) -> Result<Jobs> {
    let mut tables: BTreeMap<String, Result<Table>> = BTreeMap::new();
    for file in BUILT_IN.files() {
        tables.extend(
            name_of(file.path()).map(|name| (name, config::parse_table(file.contents_utf8().unwrap_or_default()))),
        );
    }
    let folder = home.jobs();
    if files::is_there(&folder) {
        for entry in folder.read_dir().on_path("read", &folder)? {
            let path = entry.on_path("read", &folder)?.path();
            let Some(name) = name_of(&path) else { continue };
            let mut table = tables.remove(&name).unwrap_or_else(|| Ok(Table::new()))?;
            let own = files::read_text(&path, files::SMALL).and_then(|text| config::parse_table(&text));
            if own.as_ref().is_ok_and(|own| own.contains_key("cadence")) {
                table.remove("cron");
            }
            tables.insert(name, own.map(|own| config::overlay(&mut table, own)).map(|()| table));
        }
    }
    let job = |(name, table): (String, Result<Table>)| {
        let job = table.and_then(|table| parse(&name, table)).map_err(|error| error.at(format!("jobs/{name}.toml")));
        (name, job)
    };
    let mut jobs: Jobs = tables.into_iter().map(job).collect();
    // Without research there is nothing to digest.
    if !jobs.values().flatten().any(Job::is_research) {
        jobs.retain(|_, job| !job.as_ref().is_ok_and(Job::is_digest));
    }
    if !crate::store::memory::exists(home) {
        jobs.retain(|_, job| !job.as_ref().is_ok_and(|job| matches!(job.work, Work::Dream {})));
    }
    Ok(jobs)
}

/// The job that a file of this text would be.
pub fn read(name: &str, text: &str) -> Result<Job> {
    parse(name, config::parse_table(text)?)
}

pub fn is_built_in(name: &str) -> bool {
    BUILT_IN.contains(format!("{name}.toml"))
}

fn name_of(path: &Path) -> Option<String> {
    let name = path.file_stem()?.to_str().filter(|name| !name.starts_with('.'))?;
    path.extension()?.eq_ignore_ascii_case("toml").then(|| name.into())
}

fn parse(name: &str, table: Table) -> Result<Job> {
    let is_timing = |(key, _): &(String, _)| ["cron", "cadence", "from", "paused"].contains(&key.as_str());
    let (mut timing, work): (Table, Table) = table.into_iter().partition(is_timing);
    if let Some(date) = timing.get("from").and_then(|from| from.as_datetime()) {
        timing.insert("from".into(), date.to_string().into());
    }
    let correct = |error: Error| error.hint("Correct the file; `lodge config check` says when it is right.");
    let work = config::from_table(work).map_err(correct)?;
    let Timing { cron, cadence, from, paused } = config::from_table(timing).map_err(correct)?;
    let timetable = match (cron, cadence) {
        (Some(cron), None) if from.is_none() => Timetable::cron(&cron).map_err(correct)?,
        (None, Some(cadence)) => Timetable::repeat(&cadence, from.as_deref())?,
        _ => return Err(correct(Error::invalid("A job needs either `cron`, or `cadence` with an optional `from`."))),
    };
    Ok(Job { name: name.into(), timetable, paused, work })
}
