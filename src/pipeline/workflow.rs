//! Workflows: the embedded ones, under the files of the same names in the home.

use std::collections::BTreeSet;
use std::path::Path;

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};

use crate::config::{self, Home};
use crate::error::{Error, Result};
use crate::files;

static EMBEDDED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/config/workflows");

/// Every other workflow starts from its keys.
const FIRST: &str = "quick.toml";
const MAX_ATTEMPTS: u32 = 20;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    #[serde(default)]
    pub name: String,
    pub role: String,
    pub attempts: u32,
    /// A file's name in the workflow's file, and that file's text once loaded.
    pub prompt: String,
}

impl Workflow {
    pub fn load(home: &Home, name: &str) -> Result<Self> {
        let names = names(home);
        if !names.contains(name) {
            let known = Vec::from_iter(names).join(", ");
            return Err(Error::invalid(format!("There is no workflow {name}.")).hint(format!("Choose from: {known}.")));
        }
        let file = format!("{name}.toml");
        Self::read(home, name, &file).map_err(|error| error.at(home.workflows().join(file).display()))
    }

    /// The prompt, unless it is one that comes with Lodge.
    pub fn own_prompt(&self) -> Option<&str> {
        EMBEDDED.files().all(|file| file.contents() != self.prompt.as_bytes()).then_some(self.prompt.trim())
    }

    fn read(home: &Home, name: &str, file: &str) -> Result<Self> {
        let mut table = toml::Table::new();
        for text in [embedded(FIRST), embedded(file), own(home, file)?].into_iter().flatten() {
            config::overlay(&mut table, config::parse_table(&text)?);
        }
        let workflow: Self = config::from_table(table)?;
        if !(1..=MAX_ATTEMPTS).contains(&workflow.attempts) {
            return Err(Error::invalid(format!("attempts must be from 1 to {MAX_ATTEMPTS}.")));
        }
        let prompt = own(home, &workflow.prompt)?.or_else(|| embedded(&workflow.prompt)).ok_or_else(|| {
            Error::invalid(format!("Its prompt, {}, is missing.", workflow.prompt)).hint("Put that file beside it.")
        })?;
        Ok(Self { name: name.into(), prompt, ..workflow })
    }
}

fn embedded(file: &str) -> Option<String> {
    EMBEDDED.get_file(file)?.contents_utf8().map(str::to_owned)
}

fn own(home: &Home, file: &str) -> Result<Option<String>> {
    let path = home.workflows().join(file);
    path.is_file().then(|| files::read_text(&path)).transpose()
}

fn names(home: &Home) -> BTreeSet<String> {
    let own = std::fs::read_dir(home.workflows()).into_iter().flatten().flatten().map(|entry| entry.path());
    let name = |path: &Path| Some(path.file_name()?.to_str()?.strip_suffix(".toml")?.to_owned());
    own.filter_map(|path| name(&path)).chain(EMBEDDED.files().filter_map(|file| name(file.path()))).collect()
}
