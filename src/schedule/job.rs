//! Reading the built-in jobs and the user's own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use toml::Table;

use super::Cron;
use crate::config::{self, Home};
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::ImportFormat;

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/jobs");

#[derive(Clone, Debug)]
pub struct Job {
    /// Its file's name.
    pub name: String,
    pub cron: Cron,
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
    Snapshot { keep: std::num::NonZeroU16 },
    Message { text: String },
    Import { format: ImportFormat, path: PathBuf, domain: Option<String> },
}

#[derive(Deserialize)]
struct Timing {
    cron: Cron,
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
    if folder.exists() {
        for entry in folder.read_dir().on_path("read", &folder)? {
            let path = entry.on_path("read", &folder)?.path();
            let Some(name) = name_of(&path) else { continue };
            let mut table = tables.remove(&name).unwrap_or_else(|| Ok(Table::new()))?;
            let own = files::read_text(&path).and_then(|text| config::parse_table(&text));
            tables.insert(name, own.map(|own| config::overlay(&mut table, own)).map(|()| table));
        }
    }
    let job = |(name, table): (String, Result<Table>)| {
        let job = table.and_then(|table| parse(&name, table)).map_err(|error| error.at(format!("jobs/{name}.toml")));
        (name, job)
    };
    Ok(tables.into_iter().map(job).collect())
}

fn name_of(path: &Path) -> Option<String> {
    let name = path.file_stem()?.to_str().filter(|name| !name.starts_with('.'))?;
    path.extension()?.eq_ignore_ascii_case("toml").then(|| name.into())
}

fn parse(name: &str, table: Table) -> Result<Job> {
    let (timing, work): (Table, Table) = table.into_iter().partition(|(key, _)| key == "cron" || key == "paused");
    let correct = |error: Error| error.hint("Correct the file; `lodge config check` says when it is right.");
    let work = config::from_table(work).map_err(correct)?;
    let Timing { cron, paused } = config::from_table(timing).map_err(correct)?;
    Ok(Job { name: name.into(), cron, paused, work })
}
