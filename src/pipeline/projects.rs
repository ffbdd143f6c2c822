//! The repositories that runs may work on.

use std::path::PathBuf;

use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::model::sql_as_json;
use crate::store::{Sql, Tx};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub name: String,
    /// The top of a checkout, or a folder in one.
    pub path: PathBuf,
    /// Runs start from it and are merged into it.
    pub branch: String,
    /// Each is run by `sh -c`.
    pub checks: Vec<String>,
    /// What the agent and the checks may read besides the worktree and the toolchains.
    pub readable: Vec<PathBuf>,
    /// The variables that the checks inherit.
    pub pass_env: Vec<String>,
    /// The checks want the network.
    pub network: bool,
}

sql_as_json!(Project);

pub fn all(db: &Connection) -> Result<Vec<Project>> {
    db.all("SELECT project FROM projects ORDER BY name", [], |row| row.get(0))
}

pub fn find(db: &Connection, name: &str) -> Result<Option<Project>> {
    db.first("SELECT project FROM projects WHERE name = ?", [name], |row| row.get(0))
}

/// The project of this name, or without a name, the only one.
pub fn choose(db: &Connection, name: Option<&str>) -> Result<Project> {
    let projects = all(db)?;
    let names = projects.iter().map(|project| project.name.as_str()).collect::<Vec<_>>().join(", ");
    match (name, &projects[..]) {
        (_, []) => Err(Error::not_found("No project is registered.")
            .hint("Add one with `lodge project add PATH --name NAME --check COMMAND`.")),
        (Some(name), _) => find(db, name)?.ok_or_else(|| {
            Error::not_found(format!("There is no project {name}.")).hint(format!("Choose from: {names}."))
        }),
        (None, [only]) => Ok(only.clone()),
        (None, _) => {
            Err(Error::refused(format!("There are several projects: {names}.")).hint("Name one with --project."))
        }
    }
}

pub fn put(tx: Tx<'_>, project: &Project) -> Result<()> {
    tx.run("REPLACE INTO projects VALUES (?, ?)", (&project.name, project)).map(drop)
}

pub fn remove(tx: Tx<'_>, name: &str) -> Result<()> {
    tx.run("DELETE FROM projects WHERE name = ?", [name]).map(drop)
}
