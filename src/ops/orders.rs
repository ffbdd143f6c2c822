//! Working out the run that someone asks for. Call [`super::runs::launch`] once it is committed.

use super::App;
use super::actions::open_finding;
use super::approvals::{self, Action, Approval};
use super::books::Books;
use super::supplies;
use crate::approvals::Question;
use crate::capture;
use crate::error::{Error, Result};
use crate::model::{Actor, ApprovalId, Finding, FindingId, Privacy, RunId, Sensitivity, text};
use crate::pipeline::{Contract, Options, Plan, Project, Run, Start, Workflow, projects, runs};
use crate::store::findings;

/// The most findings that share a branch.
const MAX_FINDINGS: usize = 20;
/// What the rest of a longer request is shown after.
const TITLE: usize = 200;

#[derive(Clone, Debug)]
pub enum Work {
    /// By number or key. Several share one branch.
    Findings(Vec<String>),
    /// It becomes a finding, which is untrusted unless the words are the owner's.
    Request(String),
}

/// A request for a run.
#[derive(Clone, Debug)]
pub struct Order {
    pub work: Work,
    pub project: Option<String>,
    /// The project around the working directory, which counts only if the findings name none.
    pub here: Option<String>,
    pub workflow: Option<String>,
    pub options: Options,
}

impl Order {
    pub fn of(work: Work) -> Self {
        Self { work, project: None, here: None, workflow: None, options: Options::default() }
    }
}

/// What [`place`] would ask. It stores nothing, so the finding of a request has the number 0.
pub fn rehearse(app: &App, order: &Order) -> Result<Question<Action>> {
    let action = Action::Start(plan_for(app, order)?.into());
    action.vet(app, false)?;
    action.question(&app.store)
}

/// Asks for approval of a run. Asking for the same findings again gives the approval that is still pending.
pub fn place(app: &App, actor: &Actor, order: &Order) -> Result<Approval> {
    approvals::keeping_refusals(app, |books| match prepare(app, actor, order)? {
        Ok(action) => books.ask(action, actor).map(Ok),
        Err(refusal) => Ok(Err(refusal)),
    })
}

/// Queues a run that another approval covers.
pub fn start(app: &App, actor: &Actor, order: &Order) -> Result<RunId> {
    Books::write(app, |books| {
        let run = prepare(app, actor, order)??.queue(books, ApprovalId::default())?;
        Ok(run.unwrap_or_default())
    })
}

/// A request becomes a finding only if its run could start.
fn prepare(app: &App, actor: &Actor, order: &Order) -> Result<Result<Action>> {
    let mut findings = findings_of(app, actor, order)?;
    let action = Action::Start(plan_of(app, order, &findings)?.into());
    if let Err(refusal) = action.vet(app, true) {
        return Ok(Err(refusal));
    }
    let (Work::Request(_), Some(finding), Action::Start(plan)) = (&order.work, findings.pop(), &action) else {
        return Ok(Ok(action));
    };
    let mut plan = plan.clone();
    plan.task.finding = app.change(actor, |journal| journal.add(finding, "added"))?.id;
    Ok(Ok(Action::Start(plan)))
}

/// What a run of this order would do.
pub fn plan_for(app: &App, order: &Order) -> Result<Plan> {
    plan_of(app, order, &findings_of(app, &Actor::Cli, order)?)
}

fn findings_of(app: &App, actor: &Actor, order: &Order) -> Result<Vec<Finding>> {
    let names = match &order.work {
        Work::Request(words) => return Ok(vec![finding_for(app, actor, words)?]),
        Work::Findings(names) if names.len() > MAX_FINDINGS => {
            return Err(Error::invalid(format!("At most {MAX_FINDINGS} findings can share a branch.")));
        }
        Work::Findings(names) => names,
    };
    let mut found: Vec<Finding> = Vec::new();
    for name in names {
        let id = findings::resolve(&app.store, name)?.id;
        require_no_run(app, id)?;
        let sharing = runs::including(&app.store, id)?.into_iter().filter(Run::is_unfinished);
        for run in sharing {
            let (Some(approval), run) = (super::runs::awaited(app, &run)?, run.id) else { continue };
            return Err(Error::refused(format!(
                "Run {run} has a change for #{id} that waits for approval {approval}."
            ))
            .hint(format!("Decide that with `lodge approve {approval}` or `lodge reject {approval}`.")));
        }
        if found.iter().all(|other| other.id != id) {
            found.push(open_finding(app, id)?);
        }
    }
    Ok(found)
}

/// Its words stay as typed: "add a monday option" has no due date.
pub(super) fn finding_for(app: &App, actor: &Actor, words: &str) -> Result<Finding> {
    let mut finding = capture::as_typed(words, app.now(), &app.config.privacy)?;
    let title = text::one_line(finding.title.lines().next().unwrap_or_default(), TITLE).into_owned();
    if title != finding.title {
        finding.evidence.push(std::mem::replace(&mut finding.title, title));
    }
    finding.details.untrusted = !actor.is_owner();
    Ok(finding)
}

fn plan_of(app: &App, order: &Order, findings: &[Finding]) -> Result<Plan> {
    let options = Options { is_request: matches!(order.work, Work::Request(_)), ..order.options.clone() };
    let name = match &order.project {
        Some(name) => Some(name.clone()),
        None => project_named_by(app, findings)?.or(order.here.clone()),
    };
    let project = projects::choose(&app.store, name.as_deref())?;
    let mut plan = complete(app, findings, project, order.workflow.as_deref(), options)?;
    if let Some(Approval { action: Action::Start(asked), .. }) = approvals::pending_for(app, plan.task.finding)? {
        plan.instructions = asked.instructions;
    }
    Ok(plan)
}

fn project_named_by(app: &App, findings: &[Finding]) -> Result<Option<String>> {
    let named = findings.iter().filter_map(|finding| super::checkouts::project_of(app, finding).transpose());
    let mut names = named.collect::<Result<std::collections::BTreeSet<_>>>()?;
    if names.len() > 1 {
        return Err(Error::refused(format!("The findings belong to {}.", Vec::from_iter(names).join(" and ")))
            .hint("Give each a run of its own, or name one project with --project."));
    }
    Ok(names.pop_first())
}

/// A plan by today's settings, with what other features add to it.
pub(super) fn complete(
    app: &App,
    findings: &[Finding],
    project: Project,
    workflow: Option<&str>,
    options: Options,
) -> Result<Plan> {
    let mut plan = Plan::new(&app.home, &app.config, findings, project, workflow, options)?;
    plan.dependencies = supplies::dependencies(app, findings, plan.task.sensitivity)?;
    Ok(plan)
}

pub(super) fn require_no_run(app: &App, finding: FindingId) -> Result<()> {
    let Some(run) = runs::including(&app.store, finding)?.into_iter().find(|run| run.status.is_under_way()) else {
        return Ok(());
    };
    let (id, see) =
        (run.id, if run.status.is_active() { "Follow it with `lodge runs wait" } else { "See `lodge runs show" });
    Err(Error::refused(format!("Run {id} is already working on #{finding}."))
        .hint(format!("{see} {id}`, or end it with `lodge runs stop {id}`.")))
}

/// The order that has a run's work judged, or without a run, a project's branch. `criteria` replace the contract's.
pub fn evaluation(app: &App, run: Option<RunId>, criteria: &[String]) -> Result<Order> {
    let contract = |title: &str| Contract { title: title.into(), criteria: criteria.to_vec(), ..Contract::default() };
    let own = Some(contract("Evaluate the work as it stands")).filter(|_| !criteria.is_empty());
    let workflow = Some("eval".into());
    let Some(run) = run.map(|id| runs::get(&app.store, id)).transpose()? else {
        let work = Work::Request("Evaluate the project: does it do what its documentation says?".into());
        return Ok(Order { workflow, options: Options { contract: own, ..Options::default() }, ..Order::of(work) });
    };
    if run.state.base.is_empty() {
        return Err(Error::refused(format!("Run {} has not begun, so there is nothing to evaluate.", run.id)));
    }
    let sprints = run.state.spec.iter().flat_map(|spec| spec.sprints.iter().take(run.state.sprint + 1));
    let so_far = if run.state.stage > run.plan.workflow.first_of_sprint { usize::MAX } else { run.state.sprint };
    let mut agreed = contract("Evaluate the sprints so far");
    for sprint in sprints.take(so_far.max(1)) {
        agreed.criteria.extend(sprint.criteria.iter().cloned());
        agreed.checks.extend(sprint.checks.iter().cloned());
    }
    let is_private = super::runs::sensitivity(app, &run)? == Sensitivity::Private;
    let tasks =
        run.plan.tasks().map(|task| [&[task.title.clone()][..], &task.evidence, &task.notes].concat().join("\n"));
    let options = Options {
        start: Some(Start { base: run.state.base.clone(), tree: run.state.tree.clone() }),
        contract: own.or(Some(agreed).filter(|agreed| !agreed.criteria.is_empty())),
        context: vec![crate::pipeline::Context {
            heading: "What the run was to do".into(),
            text: tasks.collect::<Vec<_>>().join("\n\n"),
        }],
        team: run.plan.options.team.clone(),
        app: run.plan.options.app.clone(),
        ..Options::default()
    };
    let tag = if is_private { format!(" #{}", Privacy::TAG) } else { String::new() };
    let work = Work::Request(format!("Evaluate the work of run {}{tag}", run.id));
    Ok(Order { project: Some(run.plan.project.name), workflow, options, ..Order::of(work) })
}

/// Each by name, with its fault if it has one. A project's own are among them if it is named or the only one.
pub fn workflows(app: &App, project: Option<&str>) -> Result<Vec<(String, Result<Workflow>)>> {
    let files = projects::choose(&app.store, project).and_then(|project| Plan::files_of(&project));
    let files = if project.is_some() { files? } else { files.unwrap_or_default() };
    let load = |name: String| (name.clone(), Workflow::load(&app.home, &files, &name, &Default::default()));
    Ok(Workflow::names(&app.home, &files).into_iter().map(load).collect())
}
