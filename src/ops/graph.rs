//! Keeping a repository's code graph, and asking it questions.

use std::path::{Path, PathBuf};

use super::App;
use super::checkouts::{self, Checkout};
use super::producing::{self, Reconciled};
use crate::audit::secrets;
use crate::error::{Error, Result};
use crate::files::{self, Durability};
use crate::graph::impact::Impact;
use crate::graph::tour::Untested;
use crate::graph::{Cache, Freshness, Graph};
use crate::model::{Finding, Gravity, Notice, text, words};
use crate::vault::filing;

const PRODUCER: &str = "graph";
/// How many untested files are findings at a time.
const FINDINGS: usize = 5;
const TOUR_HEADING: &str = "# A tour of ";
const TOUR_BYTES: u64 = 1_000_000;

/// Reads what has changed, or with `afresh` everything. `progress` hears how many files are left.
pub fn sync(
    app: &App,
    checkout: &Checkout,
    afresh: bool,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<(Graph, Freshness)> {
    let (graph, freshness) = cache(app, checkout).sync(&checkout.files(app)?, afresh, progress)?;
    if graph.is_empty() {
        return Err(Error::invalid(format!("{} has no Rust, TypeScript, JavaScript, Python or Go.", checkout.name))
            .hint("Name the top folder of a repository."));
    }
    Ok((graph, freshness))
}

pub fn status(app: &App, checkout: &Checkout) -> Result<Option<(Graph, Freshness)>> {
    Ok(cache(app, checkout).status(&checkout.files(app)?))
}

/// The graph of the files as they are now.
pub fn current(app: &App, checkout: &Checkout) -> Result<Graph> {
    Ok(sync(app, checkout, false, &|_| {})?.0)
}

pub fn impact(app: &App, checkout: &Checkout, target: &str) -> Result<Impact> {
    current(app, checkout)?.impact(target, usize::MAX)
}

/// In Markdown.
pub fn tour(checkout: &Checkout, graph: &Graph) -> String {
    secrets::redact(&format!("{TOUR_HEADING}{}\n\n{}", text::for_markdown(&checkout.name), graph.tour()), &[])
}

/// Writes a tour to a file, or else into the vault, where it goes beside any earlier one that differs.
pub fn save_tour(app: &App, checkout: &Checkout, tour: &str, to: Option<&Path>) -> Result<PathBuf> {
    match to {
        Some(path) if path.metadata().is_ok_and(|file| file.len() > 0) && !is_tour(path) => {
            Err(Error::refused(format!("{} is no tour, so it was left as it is.", path.display()))
                .hint("Name another file, or remove that one."))
        }
        Some(path) => files::replace(path, tour.as_bytes(), Durability::Rebuildable).map(|()| path.into()),
        None => {
            let name = format!("{}.md", filing::safe_stem(&checkout.name));
            filing::save(&app.config.vault(&app.home).join("tours").join(name), tour.as_bytes())
        }
    }
}

fn is_tour(path: &Path) -> bool {
    files::read_bytes(path, TOUR_BYTES).is_ok_and(|bytes| bytes.starts_with(TOUR_HEADING.as_bytes()))
}

/// Makes findings of the most used files that no test reaches, and closes those that one now does.
pub fn file(app: &App, checkout: &Checkout, graph: &Graph) -> Result<Reconciled> {
    let finding = |Untested { path, users }: &Untested| Finding {
        evidence: vec![
            format!("{path} is used by {}, and no test calls into it.", words::count(*users, "file")),
            format!("Fix: add a test of what `lodge impact {path}` shows to be used."),
        ],
        ..checkout.finding(app, PRODUCER, path, &format!("no test covers {path}"), Gravity::Low)
    };
    let untested: Vec<Finding> = graph.untested().iter().map(finding).collect();
    let has_gone = |stored: &Finding| untested.iter().all(|own| own.key != stored.key);
    producing::reconcile(
        app,
        PRODUCER,
        &checkout.scope(PRODUCER),
        untested.iter().take(FINDINGS).cloned().collect(),
        has_gone,
    )
}

pub(super) fn job(app: &App, project: Option<&str>) -> Result<(String, Option<Notice>)> {
    checkouts::for_job(app, project, PRODUCER, |checkout| {
        file(app, checkout, &cache(app, checkout).sync(&checkout.files(app)?, false, &|_| {})?.0)
    })
}

fn cache(app: &App, checkout: &Checkout) -> Cache {
    // That of a run's worktree goes when the run's folder does.
    Cache(checkout.run_folder(app).unwrap_or_else(|| app.home.cache()).join("graphs").join(checkout.id()))
}
