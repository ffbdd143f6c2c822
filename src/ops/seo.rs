//! Running an SEO workflow on a site, and keeping its findings in step.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::App;
use super::checkouts::PROJECT_TAG;
use super::producing::{self, Reconciled};
use crate::config::{SeoSite, expand_tilde};
use crate::error::{Error, OnPath, Result};
use crate::model::{Finding, SeoWorkflow, Status, text};
use crate::pipeline::projects;
use crate::seo::{self, Issue, Outside, Positions, Report, Sources};
use crate::store::{findings, marks};

/// A site to look at.
pub struct Target {
    pub site: SeoSite,
    /// As a command would name it.
    given: String,
}

pub struct Audited {
    pub workflow: SeoWorkflow,
    pub site: String,
    pub report: Report,
    /// The finding of each issue, in their order.
    pub findings: Vec<Option<Finding>>,
    pub reconciled: Reconciled,
}

/// What the last finding of a check was about. Once the owner has finished that, a fault in a new place is a new one.
#[derive(Default, Serialize, Deserialize)]
struct Round {
    number: u32,
    places: BTreeSet<String>,
}

/// The site of this name in the settings or, without a name, the only one.
pub fn configured(app: &App, name: Option<&str>) -> Result<Target> {
    let sites = &app.config.seo.sites;
    let only = sites.iter().next().filter(|_| sites.len() == 1);
    let Some((name, site)) = name.map_or(only, |name| sites.get_key_value(name)) else {
        let names = sites.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        return Err(match names.as_str() {
            "" => {
                Error::not_found("No site is set up.").hint("Add one with `lodge config set seo.sites.NAME.url URL`.")
            }
            names => Error::not_found(format!("Name one of the sites: {names}.")),
        });
    };
    let (mut site, place) = (site.clone(), |path: &mut PathBuf| *path = app.home.root().join(expand_tilde(path)));
    site.folder.iter_mut().chain(&mut site.data).chain(&mut site.previous).for_each(place);
    Ok(Target { site, given: name.clone() })
}

/// Reads a site's name, a folder, an exported file or an address. Relative paths begin at `here`.
pub fn target(app: &App, given: Option<&str>, here: &Path) -> Result<Target> {
    let Some(given) = given.filter(|given| !app.config.seo.sites.contains_key(*given)) else {
        return configured(app, given);
    };
    let (path, mut site) = (here.join(expand_tilde(Path::new(given))), SeoSite::default());
    let is_file_name = [".csv", ".tsv", ".json", ".zip", ".html"].iter().any(|ending| given.ends_with(ending));
    match seo::parse_site(given).filter(|_| !path.exists() && (given.contains("://") || !is_file_name)) {
        Some(url) => {
            site.url = Some(url);
            Ok(Target { site, given: given.into() })
        }
        None => {
            let unknown = |error: Error| {
                error.hint("Name a built site's folder, an export, an address or a site from the settings.")
            };
            let path = path.canonicalize().on_path("find", &path).map_err(unknown)?;
            site.folder = seo::built_in(&path);
            site.data.push(path.clone());
            Ok(Target { site, given: path.display().to_string() })
        }
    }
}

pub fn run(app: &App, workflow: SeoWorkflow, target: &Target, progress: &(dyn Fn(&str) + Sync)) -> Result<Audited> {
    let gate = app.gate()?;
    let outside =
        Outside { gate: &gate, home: &app.home, config: &app.config, store: &app.store, clock: app.clock, progress };
    let sources = Sources::open(&outside, &target.site, workflow)?;
    let (identity, site) = names(target, sources.domain.as_deref());
    let scope = format!("seo:{}:", text::short_hash(&[&identity]));
    let mark = |what: &str| format!("{scope}{what}");
    let mut positions: Positions = marks::get(&app.store, &mark("positions"))?.unwrap_or_default();
    let report = seo::run(workflow, &sources, &mut positions)?;
    let command = format!("lodge seo {workflow} {}", shlex::try_quote(&target.given).unwrap_or_default());
    let tags = Vec::from_iter(project_around(app, target)?.map(|name| format!("{PROJECT_TAG}{name}")));
    app.store.write(|tx| {
        if workflow == SeoWorkflow::RankTrack {
            marks::set(tx, &mark("positions"), &positions)?;
        }
        let mut rounds: BTreeMap<String, Round> = marks::get(&tx, &mark("rounds"))?.unwrap_or_default();
        let mut reported = Vec::new();
        for issue in &report.issues {
            let key = key_of(app, &scope, issue, rounds.entry(issue.check.into()).or_default())?;
            reported.push(issue.finding(
                &site,
                &command,
                Finding { key: Some(key), tags: tags.clone(), ..Finding::task("", app.now()) },
            ));
        }
        marks::set(tx, &mark("rounds"), &rounds)?;
        let keys: Vec<String> = reported.iter().filter_map(|finding| finding.key.clone()).collect();
        let is_examined = |finding: &Finding| {
            let check = finding.key.as_deref().and_then(|key| key.split(':').nth(2));
            check.is_some_and(|check| report.ran.get(check) == Some(&true))
        };
        let reconciled = producing::reconcile(app, "seo", &scope, reported, is_examined)?;
        let findings = keys.iter().map(|key| findings::by_key(&tx, key)).collect::<Result<_>>()?;
        Ok(Audited { workflow, site, report: report.clone(), findings, reconciled })
    })
}

/// The registered project in which the site is built, which is where `do` then works.
fn project_around(app: &App, target: &Target) -> Result<Option<String>> {
    let Some(folder) = target.site.folder.as_ref().and_then(|folder| folder.canonicalize().ok()) else {
        return Ok(None);
    };
    let around = projects::all(&app.store)?.into_iter().filter(|project| folder.starts_with(&project.path));
    Ok(around.max_by_key(|project| project.path.as_os_str().len()).map(|project| project.name))
}

/// What stays the same for a site from run to run, and what its findings call it.
fn names(target: &Target, domain: Option<&str>) -> (String, String) {
    let of_path = |path: &Path| {
        let last: Vec<_> = path.iter().rev().take(2).map(|part| part.to_string_lossy()).collect();
        (path.display().to_string(), last.into_iter().rev().collect::<Vec<_>>().join("/"))
    };
    let twice = |name: String| (name.clone(), name);
    match (&target.site.url, &target.site.folder, domain) {
        (Some(url), _, Some(domain)) => {
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            twice(format!("{domain}{port}{}", url.path().trim_end_matches('/')))
        }
        (_, Some(folder), _) => of_path(folder),
        (.., Some(domain)) => twice(domain.into()),
        _ => match target.site.data.first() {
            // A folder may hold several sites' files. Those of one series differ only in their dates or numbers.
            Some(file) if file.is_file() => {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                of_path(&file.with_file_name(stem.replace(|c: char| !c.is_alphabetic(), "")))
            }
            Some(folder) => of_path(folder),
            None => twice(target.given.clone()),
        },
    }
}

fn key_of(app: &App, scope: &str, issue: &Issue, round: &mut Round) -> Result<String> {
    let key = |number: u32| format!("{scope}{}:{number}", issue.check);
    let places: BTreeSet<String> = issue.places.iter().map(|(at, _)| text::short_hash(&[at])[..8].into()).collect();
    let stored = findings::by_key(&app.store, &key(round.number))?;
    let is_finished =
        stored.is_some_and(|finding| finding.status == Status::Done && finding.details.edited.contains("status"));
    if !is_finished || !places.is_subset(&round.places) {
        *round = Round { number: round.number + u32::from(is_finished), places };
    }
    Ok(key(round.number))
}

/// Gives a note for the job's history.
pub(super) fn by_job(app: &App, workflow: SeoWorkflow, given: Option<&str>) -> Result<String> {
    let audited = run(app, workflow, &target(app, given, app.home.root())?, &|_| {})?;
    let missing: String =
        audited.report.missing.iter().map(|missing| format!("; not checked: {}", missing.what)).collect();
    Ok(format!("{}{missing}", audited.reconciled.summary()))
}

impl Audited {
    /// With at most `cited` lines of evidence for each issue.
    pub fn json(&self, cited: usize) -> Value {
        let Report { read, overview, issues, missing, ran } = &self.report;
        let issue = |(issue, finding): (&Issue, &Option<Finding>)| {
            json!({
                "id": finding.as_ref().map(|finding| finding.id),
                "status": finding.as_ref().map(|finding| finding.status),
                "check": issue.check,
                "title": issue.title,
                "severity": issue.severity,
                "count": issue.places.len(),
                "evidence": issue.evidence().take(cited).collect::<Vec<_>>(),
                "fix": issue.fix,
            })
        };
        json!({
            "workflow": self.workflow,
            "site": self.site,
            "status": self.report.status(),
            "read": read,
            "overview": overview,
            "checked": ran.keys().collect::<Vec<_>>(),
            "findings": issues.iter().zip(&self.findings).map(issue).collect::<Vec<_>>(),
            "missing": missing,
            "added": self.reconciled.added,
            "closed": self.reconciled.closed,
        })
    }
}
