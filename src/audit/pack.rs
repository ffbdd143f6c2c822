//! Packs of checks: the embedded ones, under the files of the same names in the home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use toml::Table;

use super::probe::Written;
use crate::config::{self, Home};
use crate::error::{Error, Result};
use crate::files;
use crate::model::Gravity;

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/audit/packs");

/// Every other pack adds to it.
pub const BASELINE: &str = "baseline";
/// The one sign that is found by code.
pub(super) const SECRET: &str = "secret";

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    #[serde(skip)]
    pub name: String,
    pub description: String,
    /// Named lists of globs.
    pub(super) files: BTreeMap<String, Vec<String>>,
    /// A sign is there if any of its probes finds it.
    pub(super) signs: BTreeMap<String, Vec<Written>>,
    pub checks: BTreeMap<String, Check>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Area {
    Security,
    Reliability,
    Operability,
    ChangeSafety,
    Revenue,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub area: Area,
    pub severity: Gravity,
    /// What is wrong where the check fails.
    pub title: String,
    pub fix: String,
    /// It applies where all of these signs are.
    #[serde(default)]
    pub(super) when: Vec<String>,
    /// Nor does it where this one is.
    pub(super) unless: Option<String>,
    pub(super) require: Option<String>,
    pub(super) forbid: Option<String>,
    /// Where what is required belongs, if not at the last sign of `when`.
    pub(super) place: Option<String>,
    #[serde(default)]
    off: bool,
}

impl Check {
    pub(super) fn signs(&self) -> impl Iterator<Item = &String> {
        self.when.iter().chain(&self.unless).chain(&self.require).chain(&self.forbid)
    }
}

impl Pack {
    /// The baseline with the packs of these names laid over it.
    pub fn load(home: &Home, wanted: &[String]) -> Result<Self> {
        let known = names(home);
        let (mut table, mut laid) = (Table::new(), Vec::new());
        for name in std::iter::once(BASELINE.to_owned()).chain(wanted.iter().map(|name| name.trim().to_lowercase())) {
            if !known.contains(&name) {
                let known = Vec::from_iter(known).join(", ");
                return Err(
                    Error::not_found(format!("There is no pack {name}.")).hint(format!("Choose from: {known}."))
                );
            }
            if laid.contains(&name) {
                continue;
            }
            let (file, own) = (format!("{name}.toml"), folder(home).join(format!("{name}.toml")));
            let embedded = EMBEDDED.get_file(file).and_then(|file| file.contents_utf8()).map(str::to_owned);
            for text in embedded.into_iter().chain(files::read_own(&own)?) {
                config::overlay(&mut table, config::parse_table(&text).map_err(|error| error.at(own.display()))?);
            }
            laid.push(name);
        }
        let name = laid[usize::from(laid.len() > 1)..].join(", ");
        Self::read(table, &name).map_err(|error| error.at(format!("The pack {name}")))
    }

    fn read(table: Table, name: &str) -> Result<Self> {
        let mut pack = Self { name: name.into(), ..config::from_table(table)? };
        pack.checks.retain(|_, check| !check.off);
        for (id, check) in &pack.checks {
            if check.require.is_some() == check.forbid.is_some() {
                return Err(Error::invalid(format!("{id} needs either `require` or `forbid`.")).hint("Give it one."));
            }
            if let Some(sign) = check.signs().find(|sign| *sign != SECRET && !pack.signs.contains_key(*sign)) {
                return Err(Error::invalid(format!("{id} names the sign {sign}, and there is none."))
                    .hint(format!("Describe it under [[signs.{sign}]].")));
            }
        }
        Ok(pack)
    }
}

pub fn names(home: &Home) -> BTreeSet<String> {
    let own = std::fs::read_dir(folder(home)).into_iter().flatten().flatten().map(|entry| entry.path());
    let name = |path: &Path| Some(path.file_name()?.to_str()?.strip_suffix(".toml")?.to_owned());
    own.filter_map(|path| name(&path)).chain(EMBEDDED.files().filter_map(|file| name(file.path()))).collect()
}

fn folder(home: &Home) -> PathBuf {
    home.root().join("packs")
}
