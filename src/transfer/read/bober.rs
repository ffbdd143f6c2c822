//! A project folder of agent-bober's, which is only ever read.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;
use walkdir::WalkDir;

use super::bober_code::Code;
use super::bober_jobs::{self, ResearchJob};
use super::bober_knowledge::{self, IS_FINDING};
use super::json::{self, Row};
use super::{Items, finding, time};
use crate::clock::Timestamp;
use crate::config::expand_tilde;
use crate::dates::Context;
use crate::error::{Error, OnPath, Result};
use crate::files;
use crate::model::{Fact, Finding, Status};
use crate::store::history::{Changes, Entry};
use crate::store::{Sql, foreign};
use crate::transfer::{Item, Report};

const FACTS: &str = ".bober/memory/facts.db";
/// Its files that Lodge has no place for: what they are, their folder, and how their names end.
const LEFT_FILES: &[(&str, &str, &str)] = &[
    ("digests", ".bober/research/digests", ".json"),
    ("calendar plans", ".bober/calendar", ".plan.json"),
    ("specs", ".bober/specs", ".json"),
    ("contracts", ".bober/contracts", ".json"),
    ("incidents", ".bober/incidents", "incident.json"),
    ("playbooks", ".bober/playbooks", ".md"),
];

#[derive(Debug)]
pub struct Project {
    pub timezone: Option<String>,
    /// Its folder, with the one for health notes if its settings name one.
    pub health: (PathBuf, Option<String>),
    pub code: Code,
    pub jobs: Vec<ResearchJob>,
    pub facts: Vec<Fact>,
    /// Each note's file, with its path in the vault.
    pub notes: Vec<(PathBuf, String)>,
    /// The versions of each finding, oldest first, with the store that has them.
    findings: Vec<(String, Vec<Version>)>,
}

#[derive(Debug)]
struct Version {
    id: String,
    json: String,
    created: Option<Timestamp>,
    withdrawn: Option<String>,
}

impl Project {
    /// Reads a project and its siblings, and reports what it leaves behind or cannot read.
    pub fn open(path: &Path, context: &Context, report: &mut Report) -> Result<Self> {
        let root = root(path)?;
        let config = read_config(&root).unwrap_or_else(|fault| {
            report.warn(format!("{} Its settings were not read.", fault.message));
            Value::Null
        });
        let timezone = config["calendar"]["timezone"].as_str().map(str::to_owned);
        let (jobs, notes) = (bober_jobs::read(&root, report), bober_knowledge::notes(&root, report));
        let health = (root.clone(), config["medical"]["vaultDir"].as_str().map(str::to_owned));
        let code = Code::read(&root, &config);
        let mut project = Self { timezone, health, code, jobs, facts: Vec::new(), notes, findings: Vec::new() };
        let (main, mut seen) = (root.join(FACTS), HashSet::new());
        let namespaces = folders(&root.join(".bober/memory")).into_iter().map(|folder| folder.join("facts.db"));
        let own: Vec<PathBuf> = [main.clone()].into_iter().chain(namespaces).filter(|store| store.exists()).collect();
        for store in own.iter().chain(&siblings(&root, &config, report)) {
            let read = foreign::read(store, |db| {
                if own.contains(store) {
                    let namespace = store.parent().and_then(Path::file_name).filter(|_| *store != main);
                    let namespace = namespace.map(|name| name.to_string_lossy());
                    project.facts.extend(bober_knowledge::facts(db, namespace.as_deref(), report)?);
                }
                versions(db)
            });
            match read {
                Ok(findings) => project.add(store, findings, &mut seen, context, report),
                Err(fault) if *store == main => return Err(fault),
                Err(fault) => report.warn(format!("{} It was skipped.", fault.message)),
            }
        }
        count_the_rest(&root, report);
        Ok(project)
    }

    /// Adds a store's findings. As in agent-bober, the first copy of an id wins, and a bad one spoils no other.
    fn add(
        &mut self,
        store: &Path,
        findings: Vec<Vec<Version>>,
        seen: &mut HashSet<String>,
        context: &Context,
        report: &mut Report,
    ) {
        for versions in findings {
            let Some(id) = versions.first().map(|version| &version.id).filter(|id| !seen.contains(*id)) else {
                continue;
            };
            let place = format!("{}, finding {id}", store.display());
            match item(&place, &versions, context).and_then(|item| item.check_limits()) {
                Ok(()) => {
                    seen.insert(id.clone());
                    self.findings.push((place, versions));
                }
                Err(fault) => {
                    report.leave("unreadable findings", 1);
                    report.warn(fault.message);
                }
            }
        }
    }

    pub fn items(&self, context: Context) -> Items<'_> {
        Box::new(self.findings.iter().map(move |(place, versions)| item(place, versions, &context)))
    }
}

/// The project's folder, also where the user named its `.bober` folder or a file of its own.
fn root(path: &Path) -> Result<PathBuf> {
    let path = fs::canonicalize(path).on_path("read", path)?;
    let within = path.ancestors().find(|part| part.ends_with(".bober") || part.ends_with("bober.config.json"));
    let is_project = |folder: &&Path| folder.join(".bober").is_dir() || folder.join("bober.config.json").is_file();
    [&*path].into_iter().chain(within.and_then(Path::parent)).find(is_project).map(Path::to_owned).ok_or_else(|| {
        Error::not_found(format!("{} is not an agent-bober project.", path.display()))
            .hint("Name the folder that has bober.config.json or .bober in it.")
    })
}

fn read_config(root: &Path) -> Result<Value> {
    let paths = ["bober.config.json", ".bober/config.json"].map(|name| root.join(name));
    let Some(path) = paths.iter().find(|path| path.exists()) else { return Ok(Value::Null) };
    serde_json::from_str(&files::read_text(path, files::SMALL)?).map_err(|error| Error::from(error).at(path.display()))
}

fn folders(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    folders
}

/// The stores that `hub.repos` lists, or without any those of the `kb-*` folders beside the project.
fn siblings(root: &Path, config: &Value, report: &mut Report) -> Vec<PathBuf> {
    let repos = config["hub"]["repos"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let repos = repos.map(|repo| root.join(expand_tilde(Path::new(repo))));
    let listed: Vec<PathBuf> = repos.map(|repo| fs::canonicalize(&repo).unwrap_or(repo)).collect();
    let is_store = |folder: &PathBuf| {
        let is_named = folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with("kb-"));
        is_named && folder != root && folder.join(".bober").exists()
    };
    let beside: Vec<PathBuf> = root.parent().map(folders).unwrap_or_default().into_iter().filter(is_store).collect();
    if !listed.is_empty() {
        for folder in beside.iter().filter(|folder| !listed.contains(folder)) {
            report.warn(format!(
                "{} is not in hub.repos, so it was left. It can be imported by itself.",
                folder.display()
            ));
        }
    }
    let siblings = if listed.is_empty() { beside } else { listed };
    siblings.into_iter().filter(|folder| folder != root).map(|folder| folder.join(FACTS)).collect()
}

/// The versions of each finding, the current one last, and the findings in the order of their making.
fn versions(db: &Connection) -> Result<Vec<Vec<Version>>> {
    let query = format!(
        "SELECT subject, value, t_created, t_invalidated FROM semantic_facts WHERE {IS_FINDING} \
         ORDER BY subject, t_invalidated IS NULL, t_created, rowid"
    );
    let rows = db.all(&query, [], |row| {
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        Ok(Version { id: text(0), json: text(1), created: time::instant(&text(2)), withdrawn: row.get(3)? })
    })?;
    let mut findings: Vec<Vec<Version>> = Vec::new();
    for version in rows {
        match findings.last_mut() {
            Some(versions) if versions[0].id == version.id => versions.push(version),
            _ => findings.push(vec![version]),
        }
    }
    findings.sort_by_key(|versions| versions[0].created);
    Ok(findings)
}

/// The last version as the finding, and each version as an entry of its history.
fn item(place: &str, versions: &[Version], context: &Context) -> Result<Item> {
    let read = |version: &Version| {
        let row = json::rows(&version.json).next().and_then(Result::ok);
        let fields = row.ok_or_else(|| Error::invalid("It is not a JSON object.").at(place))?.fields;
        let mut item = Row { place: place.into(), fields }.read(|row| finding::read(row, context))?;
        item.finding.key = Some(version.id.clone());
        Ok(item)
    };
    let (mut history, mut before) = (Vec::new(), None);
    let mut latest: Result<Item> = Err(Error::invalid("It has no version.").at(place));
    for version in versions {
        latest = read(version);
        let at = version.created.unwrap_or(context.moment.now);
        match &mut latest {
            Ok(item) => history.push(step(&mut before, &mut item.finding, at)?),
            Err(_) => history.push(Entry {
                note: Some(version.json.clone()),
                changes: Some(Changes::default()),
                ..entry(at, "updated")
            }),
        }
    }
    let mut item = latest?;
    // `facts invalidate` leaves a finding without a current version.
    if let Some(withdrawn) = versions.last().and_then(|version| version.withdrawn.as_deref())
        && !item.finding.status.is_closed()
    {
        let at = time::instant(withdrawn).unwrap_or(context.moment.now);
        item.finding.set_status(Status::Dropped, at);
        history.push(step(&mut before, &mut item.finding, at)?);
    }
    Ok(Item { history, ..item })
}

fn entry(at: Timestamp, verb: &str) -> Entry {
    Entry { finding: Default::default(), at, actor: "bober".into(), verb: verb.into(), note: None, changes: None }
}

/// The entry that leads from one version to the next, which inherits what agent-bober keeps no record of.
fn step(before: &mut Option<Finding>, after: &mut Finding, at: Timestamp) -> Result<Entry> {
    let same_status = before.as_ref().filter(|before| before.status == after.status);
    after.closed_at = same_status.map_or(after.status.is_closed().then_some(at), |before| before.closed_at);
    let until = after.details.snoozed_until;
    let is_snooze = until.is_some() && before.as_ref().is_none_or(|before| before.details.snoozed_until != until);
    let verb = match after.status {
        _ if before.is_none() => "added",
        _ if is_snooze => "snoozed",
        _ if same_status.is_some() => "updated",
        Status::InProgress => "started",
        Status::Done => "done",
        Status::Dropped => "dropped",
        Status::Open | Status::Snoozed => "reopened",
    };
    after.details.snoozes = before.as_ref().map_or(0, |before| before.details.snoozes) + u32::from(is_snooze);
    let changes = before.replace(after.clone()).map(|before| Changes::between(&before, after)).transpose()?;
    Ok(Entry { changes, ..entry(at, verb) })
}

fn count_the_rest(root: &Path, report: &mut Report) {
    let names = |folder: &str| {
        let entries = WalkDir::new(root.join(folder)).min_depth(1).max_depth(4).into_iter().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
    };
    for (what, folder, ending) in LEFT_FILES.iter().copied() {
        let is_index = |name: &str| ["INDEX.md", "QUARANTINE.md", "dashboard.md"].contains(&name);
        report.leave(what, names(folder).filter(|name| name.ends_with(ending) && !is_index(name)).count());
    }
    // An approval may have a marker for each of its states.
    let approvals =
        names(".bober/approvals").filter_map(|name| Some(name.strip_suffix(".json")?.rsplit_once('.')?.0.to_owned()));
    report.leave("approvals", approvals.collect::<HashSet<_>>().len());
}
