//! Seeing an approved fleet through. A worker does the steps that are due, and ends when it would have to wait.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::proposing::{finding_of_child, free_name};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{self, Actor, FleetId, Notice, RunId};
use crate::ops::books::Books;
use crate::ops::{self, App, founding, worker};
use crate::pipeline::fleets::{self, Ending, Fleet, Proposal, Step, Turn, board};
use crate::pipeline::{Plan, Project, Reason, Start, Status, events, projects, runs};
use crate::process::git::Repository;
use crate::store::outbox::{self, Placement};
use crate::store::{Journal, Tx};
use crate::tasks;

/// Records a fleet, in the write that grants it.
pub(in crate::ops) fn queue(books: &Books<'_>, proposal: &Proposal) -> Result<()> {
    let actor = actor(fleets::create(books.tx, proposal)?);
    let journal = Journal::new(books.tx, books.config, &actor, books.moment);
    let start = |finding: &mut model::Finding| {
        finding.set_status(model::Status::InProgress, books.moment.now);
        Ok(())
    };
    journal.change(proposal.finding, "started", start).map(drop)
}

/// Drops the finding that stood for a fleet that was turned down.
pub(in crate::ops) fn turn_down(books: &Books<'_>, proposal: &Proposal, by: &Actor, why: Option<&str>) -> Result<()> {
    let journal = Journal::new(books.tx, books.config, by, books.moment).without_undo();
    tasks::close(&journal, &journal.get(proposal.finding)?, model::Status::Dropped, why).map(drop)
}

fn actor(id: FleetId) -> Actor {
    Actor::Job(format!("fleet-{id}"))
}

/// Starts a worker for each fleet that has a step to do.
pub(in crate::ops) fn launch(app: &App) -> Result<()> {
    for fleet in fleets::under_way(&app.store)? {
        if next_step(app, &fleet)?.is_some() {
            worker::start(app, &lock(app, fleet.id), &["fleet", "work", &fleet.id.to_string()])?;
        }
    }
    Ok(())
}

/// Stops the fleets whose findings have been closed.
pub(in crate::ops) fn follow_closures(app: &App) -> Result<()> {
    fleets::overtaken(&app.store)?.into_iter().try_for_each(|id| halt(app, id).map(drop))
}

fn lock(app: &App, id: FleetId) -> PathBuf {
    app.home.lock(&format!("fleet-{id}"))
}

fn next_step(app: &App, fleet: &Fleet) -> Result<Option<Step>> {
    let mut statuses = BTreeMap::new();
    for id in fleet.progress.berths.iter().flat_map(|berth| [berth.working(), berth.best]).flatten() {
        statuses.extend(runs::find(&app.store, id)?.map(|run| (id, run.status)));
    }
    Ok(fleet.next_step(|id| statuses.get(&id).copied()))
}

pub fn work(app: &App, id: FleetId) -> Result<()> {
    let due = || {
        let fleet = fleets::get(&app.store, id)?;
        Ok::<_, Error>(next_step(app, &fleet)?.map(|step| (fleet, step)))
    };
    // A run that ends just before the lock is released finds it taken, and starts no worker of its own.
    while due()?.is_some() {
        let Some(_lock) = worker::take_lock(&lock(app, id))? else { break };
        while let Some((fleet, step)) = due()? {
            do_step(app, fleet, step)?;
            ops::runs::launch(app)?;
        }
    }
    Ok(())
}

fn do_step(app: &App, mut fleet: Fleet, step: Step) -> Result<()> {
    // What is slow comes before the write, and is safe to do twice.
    let ending = (step == Step::Conclude).then(|| sum_up(app, &fleet)).transpose()?;
    let ready = if let Step::Start(at) = step { make_room(&fleet, at) } else { Ok(()) };
    Books::write(app, |books| {
        // The owner may have stopped it meanwhile.
        if fleets::get(&books.tx, fleet.id)?.progress != fleet.progress {
            return Ok(());
        }
        match step {
            Step::Collect(at, run) => collect(app, books, &mut fleet, at, run)?,
            Step::Start(at) => match ready.and_then(|()| Books::write(app, |books| start(app, books, &fleet, at))) {
                Err(error) if error.kind == ErrorKind::Store => return Err(error),
                started => {
                    let berth = &mut fleet.progress.berths[at];
                    berth.turn = started.as_ref().map_or(Turn::Rested, |run| Turn::Working(*run));
                    berth.runs.extend(berth.working());
                    (berth.seen, berth.fault) =
                        (fleet.progress.board.len(), started.err().map(|error| error.to_string()));
                }
            },
            Step::Round(children) => {
                fleet.progress.round += 1;
                children.into_iter().for_each(|at| fleet.progress.berths[at].turn = Turn::Due);
            }
            Step::Conclude => {
                fleet.progress.ending = ending;
                close(books, &fleet, model::Status::Done)?;
                outbox::tell(books.tx, &Notice::Fleet(fleet.id), Placement::New, books.moment.now)?;
            }
        }
        fleet.save(books.tx)
    })
}

/// Makes the repository of a child that has none.
fn make_room(fleet: &Fleet, at: usize) -> Result<()> {
    let member = &fleet.proposal.members[at];
    let Some(path) = member.plan.as_ref().ok().filter(|_| member.is_new).map(|plan| &plan.project.path) else {
        return Ok(());
    };
    match crate::files::names_in(path).unwrap_or_default().as_slice() {
        [only] if only.as_os_str() == ".git" => {}
        _ if founding::is_vacant(path) => {}
        _ if path.join(".git").exists() => return Ok(()),
        _ => return Err(Error::refused(format!("{} has files now, so it was left as it is.", path.display()))),
    }
    Repository::found(path, "Start the project\n").map(drop)
}

/// Starts a child's run as it was approved, with the blackboard as it is now.
fn start(app: &App, books: &Books<'_>, fleet: &Fleet, at: usize) -> Result<RunId> {
    let (Proposal { manifest, members, .. }, actor) = (&fleet.proposal, actor(fleet.id));
    let mut plan: Plan = members[at].plan.clone().map_err(Error::refused)?;
    plan.project.name =
        register(books, Project { checks: members[at].project_checks.clone(), ..plan.project.clone() })?;
    let journal = Journal::new(books.tx, books.config, &actor, books.moment);
    let earlier = fleet.progress.berths[at].best.map(|id| runs::get(&books.tx, id)).transpose()?;
    let finding = match earlier.as_ref().filter(|run| run.status != Status::Merged) {
        Some(run) => {
            ops::orders::require_no_run(app, run.finding())?;
            ops::actions::open_finding(app, run.finding())?
        }
        None => {
            let whole = journal.get(fleet.proposal.finding)?;
            journal.add(finding_of_child(app, &whole, &manifest.children[at], &plan.project)?, "added")?
        }
    };
    plan.task.finding = finding.id;
    // It may have become private since the approval, and then so has the work that it goes on with.
    let label = earlier.as_ref().map(|run| ops::runs::sensitivity(app, run)).transpose()?.unwrap_or_default();
    if let Some(earlier) = earlier.filter(|run| run.status != Status::Failed) {
        let change = earlier.state.change.filter(|_| earlier.status == Status::Passed);
        plan.options.start = change.map(|change| Start { base: change.base, tree: change.tree });
        plan.instructions.push("Your earlier work is here already. Bring it in line with the blackboard.".into());
    }
    plan.options.context.extend(board::context(&super::board_of(app, fleet)?, members[at].sensitivity));
    let mut run = runs::create(books.tx, &plan, books.moment.now)?;
    run.raise_sensitivity(label.max(books.config.privacy.sensitivity(&finding)));
    books.begin(&mut run)?;
    let origin = format!("Child {} of fleet {}, in round {}.", at + 1, fleet.id, fleet.progress.round);
    events::record(books.tx, run.id, &origin, books.moment.now)?;
    Ok(run.id)
}

/// Registers a child's project unless it is, and gives its name. Another may have taken that since the approval.
fn register(books: &Books<'_>, mut project: Project) -> Result<String> {
    let known = projects::all(&books.tx)?;
    let there = known.iter().filter(|own| own.path == project.path);
    if let Some(own) = there.max_by_key(|own| own.name == project.name) {
        return Ok(own.name.clone());
    }
    if known.iter().any(|own| own.name.eq_ignore_ascii_case(&project.name)) {
        project.name = free_name(&project.path, &known);
    }
    projects::put(books.tx, &project).map(|()| project.name)
}

fn collect(app: &App, books: &Books<'_>, fleet: &mut Fleet, at: usize, id: RunId) -> Result<()> {
    let berth = &mut fleet.progress.berths[at];
    berth.turn = Turn::Rested;
    let Some(run) = runs::find(&app.store, id)? else { return Ok(()) };
    let earlier = berth.best.map(|id| runs::find(&app.store, id)).transpose()?.flatten();
    // A run that failed in a later sprint has a change too.
    let has_passed = matches!(run.status, Status::Passed | Status::Merged) && run.state.change.is_some();
    match earlier {
        Some(mut earlier) if earlier.status == Status::Passed && has_passed => {
            books.withdraw(&earlier, &actor(fleet.id))?;
            books.end(
                &mut earlier,
                Status::Discarded,
                Some(Reason::new(format!("Run {id} has taken its work over."))),
            )?;
            berth.best = Some(id);
        }
        Some(earlier) if earlier.status != Status::Failed && !has_passed => {}
        _ => berth.best = Some(id),
    }
    if fleet.proposal.manifest.blackboard.is_some() {
        fleet.progress.board.extend(board::notes_of(&run, &fleet.proposal.members[at].name, fleet.progress.round));
    }
    Ok(())
}

/// A fleet ends with its report whether or not a model can add to that.
fn sum_up(app: &App, fleet: &Fleet) -> Result<Ending> {
    let report = super::report(app, fleet)?;
    let (record, sensitivity) = (serde_json::to_string(&report)?, report.sensitivity);
    match app.llm().and_then(|llm| super::advisor(app, &llm, sensitivity)?.synthesise(&record)) {
        Ok(synthesis) => Ok(Ending { synthesis, sensitivity, ..Ending::default() }),
        Err(error) if error.kind == ErrorKind::Store => Err(error),
        Err(error) => Ok(Ending { remark: format!("There is no synthesis. {}", error.message), ..Ending::default() }),
    }
}

fn close(books: &Books<'_>, fleet: &Fleet, status: model::Status) -> Result<()> {
    let (actor, note) = (actor(fleet.id), format!("Fleet {} {}.", fleet.id, fleet.status()));
    let journal = Journal::new(books.tx, books.config, &actor, books.moment);
    match journal.get(fleet.proposal.finding)? {
        finding if finding.status.is_closed() => Ok(()),
        finding => tasks::close(&journal, &finding, status, Some(&note)).map(drop),
    }
}

/// Stops a fleet's runs and starts no more. What has passed can still be merged.
pub fn stop(app: &App, actor: &Actor, id: FleetId) -> Result<Fleet> {
    actor.require_owner("stop a fleet")?;
    halt(app, id)
}

fn halt(app: &App, id: FleetId) -> Result<Fleet> {
    Books::write(app, |books| {
        let mut fleet = fleets::get(&books.tx, id)?;
        if fleet.progress.ending.is_some() {
            return Ok(fleet);
        }
        for at in 0..fleet.progress.berths.len() {
            let Some(working) = fleet.progress.berths[at].working() else { continue };
            // A merge that the owner has approved goes through.
            if let Some(mut run) =
                runs::find(&app.store, working)?.filter(|run| run.status.is_under_way() && run.state.approved.is_none())
            {
                books.withdraw(&run, &actor(id))?;
                books.end(&mut run, Status::Stopped, Some(Reason::new(format!("Fleet {id} was stopped."))))?;
            }
            collect(app, books, &mut fleet, at, working)?;
        }
        fleet.progress.ending = Some(Ending { stopped: true, ..Ending::default() });
        close(books, &fleet, model::Status::Dropped)?;
        fleet.save(books.tx).map(|()| fleet)
    })
}

/// For a restored database: the fleets in it may have gone on since.
pub(in crate::ops) fn hold_all(tx: Tx<'_>) -> Result<()> {
    fleets::under_way(&tx)?.into_iter().try_for_each(|mut fleet| {
        fleet.progress.ending =
            Some(Ending { stopped: true, remark: "It came back from a backup.".into(), ..Ending::default() });
        fleet.save(tx)
    })
}
