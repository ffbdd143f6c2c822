//! Where a project stands, and the most useful thing to do in it next.

use super::approvals::{Action, Approval};
use super::checkouts::PROJECT_TAG;
use super::{App, approvals, hub};
use crate::error::{Error, Result};
use crate::hub::Filter;
use crate::model::{ApprovalId, Axis, Finding, FindingId, RunId};
use crate::pipeline::{Project, Run, Status, projects, runs, shipping};
use crate::process::git::Repository;

/// How many runs are looked at, and how many of them and of the findings are listed.
const REMEMBERED: u32 = 200;
const LISTED: usize = 5;
/// Findings in these domains belong to the only project, if there is just one.
const DOMAINS: [&str; 2] = ["coding", "projects"];

#[derive(Clone, Debug)]
pub struct Standing {
    pub project: Project,
    /// Or why it cannot be read.
    pub checkout: Result<Checkout, Error>,
    /// The unfinished ones and the latest, newest first.
    pub runs: Vec<Run>,
    pub approvals: Vec<Approval>,
    /// The open ones that nothing is working on, best first.
    pub findings: Vec<Finding>,
    pub next: Next,
}

#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkout {
    pub branch: Option<String>,
    /// The subject of the last one on the project's own branch.
    pub last_commit: Option<String>,
    pub uncommitted: Vec<String>,
}

/// In the order of their use: first what holds work up, then what starts more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Decide(ApprovalId),
    /// The run has asked something.
    Answer(RunId),
    Resume(RunId),
    /// The run has a checked change that no approval asks about.
    Merge(RunId),
    /// The run is on its way through a pull request.
    Ship(RunId),
    Wait(RunId),
    /// The finding is next, but its checks would lack the dependencies.
    SetUp(FindingId),
    Start(FindingId),
    Nothing,
}

impl Next {
    /// What to do, with the arguments of the command that does it.
    pub fn advice(self, project: &Project) -> (String, String) {
        let name = shlex::try_quote(&project.name).unwrap_or_default();
        match self {
            Self::Decide(id) => (format!("Decide approval {id}"), format!("go {name}")),
            Self::Answer(id) => (format!("Answer the questions of run {id}"), format!("runs show {id}")),
            Self::Resume(id) => (format!("Resume run {id}"), format!("runs resume {id}")),
            Self::Merge(id) => (format!("Merge run {id}"), format!("runs merge {id}")),
            Self::Ship(id) => (format!("Let run {id} be shipped"), format!("ship {id} --wait")),
            Self::Wait(id) => (format!("Let run {id} finish"), format!("runs wait {id}")),
            Self::SetUp(id) => {
                (format!("Before #{id}, let the set-up install the dependencies"), "egress allow run-network".into())
            }
            Self::Start(id) => (format!("Have #{id} worked on"), format!("do {id} --project {name}")),
            Self::Nothing => ("Nothing is open. Ask for a change".into(), format!("run \"REQUEST\" --project {name}")),
        }
    }
}

pub fn of(app: &App, project: Project) -> Result<Standing> {
    let ids = projects::runs(&app.store, &project.name, REMEMBERED)?;
    let mut runs = ids.into_iter().map(|id| runs::get(&app.store, id)).collect::<Result<Vec<_>>>()?;
    let mut approvals = approvals::pending(app)?;
    approvals.retain(|approval| {
        let is_own = |own: &Project| own.name.eq_ignore_ascii_case(&project.name);
        let members = if let Action::Fleet(fleet) = &approval.action { &fleet.members[..] } else { &[] };
        approval.action.starts_in().is_some_and(is_own)
            || members.iter().flat_map(|member| &member.plan).any(|plan| is_own(&plan.project))
            || runs.iter().any(|run| Some(run.id) == approval.run)
    });
    let is_held = |finding: &Finding| {
        approvals.iter().any(|approval| approval.finding == Some(finding.id))
            || runs.iter().any(|run| run.is_unfinished() && run.findings().contains(&finding.id))
    };
    let mut findings = findings_of(app, &project, &runs)?;
    findings.retain(|finding| !is_held(finding));
    let mut startable = None;
    for finding in &findings {
        if finding.details.waiting_on.is_none() && crate::tasks::open_blockers(&app.store, finding)?.is_empty() {
            startable = Some(finding.id);
            break;
        }
    }
    let oldest = |status: &[Status]| {
        runs.iter().rfind(|run| run.is_unfinished() && status.contains(&run.status)).map(|run| run.id)
    };
    let shipped: Vec<RunId> = shipping::under_way(&app.store)?.iter().map(|shipment| shipment.terms.run).collect();
    // Where a run has passed, this machine's own packages are enough.
    let lacks_set_up = !app.config.is_open(Axis::RunNetwork)
        && projects::setup::is_missing(&app.home, &project)
        && runs.iter().all(|run| run.state.change.is_none());
    let steps = [
        approvals.first().map(|approval| Next::Decide(approval.id)),
        oldest(&[Status::Waiting]).map(Next::Answer),
        oldest(&[Status::Paused]).map(Next::Resume),
        oldest(&[Status::Passed]).map(|id| if shipped.contains(&id) { Next::Ship(id) } else { Next::Merge(id) }),
        oldest(&[Status::Queued, Status::Running]).map(Next::Wait),
        startable.map(if lacks_set_up { Next::SetUp } else { Next::Start }),
    ];
    let next = steps.into_iter().flatten().next().unwrap_or(Next::Nothing);
    runs = runs
        .into_iter()
        .enumerate()
        .filter(|(n, run)| *n < LISTED || run.is_unfinished())
        .map(|(_, run)| run)
        .collect();
    findings.truncate(LISTED);
    Ok(Standing { checkout: checkout(&project), project, runs, approvals, findings, next })
}

/// Of every project, the one with the latest run first.
pub fn of_all(app: &App) -> Result<Vec<Standing>> {
    let mut all =
        super::projects::list(app)?.into_iter().map(|project| of(app, project)).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|standing| std::cmp::Reverse(standing.runs.iter().map(|run| run.updated_at).max()));
    Ok(all)
}

/// Those with the project's name as their domain or a tag, and those that it has had a run for.
fn findings_of(app: &App, project: &Project, runs: &[Run]) -> Result<Vec<Finding>> {
    let mut domains = vec![project.name.clone()];
    if super::projects::list(app)?.len() == 1 {
        domains.extend(DOMAINS.map(Into::into));
    }
    let tagged =
        ["", PROJECT_TAG].map(|start| Filter { tags: vec![format!("{start}{}", project.name)], ..Filter::default() });
    let mut filters = Vec::from(tagged);
    filters.push(Filter { domains, ..Filter::default() });
    filters.extend(
        (!runs.is_empty()).then(|| Filter { ids: runs.iter().flat_map(Run::findings).collect(), ..Filter::default() }),
    );
    let mut ranked = Vec::new();
    for filter in &filters {
        ranked.extend(hub::priority(app, filter, REMEMBERED as usize)?);
    }
    ranked.sort_by_key(|ranked| (-ranked.score, ranked.finding.id));
    ranked.dedup_by_key(|ranked| ranked.finding.id);
    Ok(ranked.into_iter().map(|ranked| ranked.finding).collect())
}

fn checkout(project: &Project) -> Result<Checkout> {
    let repository = Repository::open(&project.path)?;
    let last_commit = repository.subjects(&project.base(&repository)?, 1)?.pop();
    Ok(Checkout { branch: repository.current_branch()?, last_commit, uncommitted: repository.edited_files()? })
}
