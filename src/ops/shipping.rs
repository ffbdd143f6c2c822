//! Shipping a run: asking, and seeing an approved shipment through.

use std::path::PathBuf;
use std::time::Duration;

use super::App;
use super::approvals::{Action, Approval};
use super::books::Books;
use super::runs::sensitivity;
use crate::approvals::Preview;
use crate::clock::Timestamp;
use crate::egress::{self, Passage};
use crate::error::{Error, Result};

use crate::model::{Actor, ApprovalId, Axis, Card, RunId, Subject};
use crate::pipeline::shipping::{self, Shipment, Stage, Terms, Voyage};
use crate::pipeline::{Project, Reason, Run, Status, events, evidence, projects, runs};
use crate::store::Tx;
use crate::store::outbox::{self, Placement};

/// The pause between two tries at a stage doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(20);

/// The latest of a project's runs that has a checked change.
pub fn latest_passed(app: &App, project: &Project) -> Result<RunId> {
    for id in projects::runs(&app.store, &project.name, 200)? {
        let run = runs::get(&app.store, id)?;
        if run.status == Status::Passed && run.state.change.is_some() {
            return Ok(id);
        }
    }
    Err(Error::not_found(format!("No run of {} has a checked change that is not merged.", project.name))
        .hint("`lodge runs list` shows them all."))
}

/// The latest of a project's runs that is being shipped.
pub fn latest_under_way(app: &App, project: &Project) -> Result<Option<RunId>> {
    let (shipments, own) = (shipping::under_way(&app.store)?, projects::runs(&app.store, &project.name, 200)?);
    Ok(own.into_iter().find(|run| shipments.iter().any(|shipment| shipment.terms.run == *run)))
}

/// Asks for approval. That takes the place of the approval of the run's local merge.
pub fn ask(app: &App, actor: &Actor, id: RunId) -> Result<Approval> {
    let action = action(app, id)?;
    if let Action::Ship(terms) = &action {
        vet(app, terms, true)?;
        shipping::token(&app.config.ship, &terms.api)?;
    }
    Books::write(app, |books| books.ask(action, actor))
}

pub(super) fn action(app: &App, id: RunId) -> Result<Action> {
    let run = runs::get(&app.store, id)?;
    require_none_under_way(app, id)?;
    if run.status != Status::Passed {
        let hint = match run.status {
            Status::Merged => "Its change is in your own branch, which `git push` sends.".into(),
            _ => format!("`lodge runs show {id}` says how far it came."),
        };
        return Err(
            Error::refused(format!("Run {id} is {}, and only one that has passed is shipped.", run.status)).hint(hint)
        );
    }
    if let Action::Merge { recheck: Some(_), .. } = Action::merge(&app.store, &app.config, &run)? {
        return Err(Error::refused(format!("The project's checks have changed since run {id} passed them.")).hint(
            format!(
                "`lodge runs merge {id}` checks it again and merges it here, and `lodge do {}` starts afresh.",
                run.finding()
            ),
        ));
    }
    let mut terms = Terms::of(&run, &app.config.ship)?;
    // A pull request that is taken up keeps its text.
    if let Some(earlier) = find(app, id)?.filter(|earlier| earlier.pull.is_some() && earlier.terms.head == terms.head) {
        (terms.title, terms.body) = (earlier.terms.title, earlier.terms.body);
    }
    Ok(Action::Ship(Box::new(terms)))
}

pub(super) fn require_none_under_way(app: &App, id: RunId) -> Result<()> {
    find(app, id)?.filter(Shipment::is_under_way).map_or(Ok(()), |shipment| {
        Err(Error::refused(shipment.report()).hint(format!("`lodge ship {id} --cancel` calls that off.")))
    })
}

/// Refuses what the gate would. With `record`, the refusal goes into the ledger.
pub(super) fn vet(app: &App, terms: &Terms, record: bool) -> Result<()> {
    let (axis, sensitivity) = (Axis::RunNetwork, sensitivity(app, &runs::get(&app.store, terms.run)?)?);
    let passage = Passage { axis, sensitivity, host: terms.api.host_str().unwrap_or("*"), purpose: "ship", bytes: 0 };
    match egress::check(&app.config, axis, sensitivity) {
        Err(_) if record => egress::admit(&app.store, &app.config, passage, app.now()).map(drop),
        verdict => verdict,
    }
}

/// What the merge's approval would show of the change, then where it goes.
pub(super) fn preview(run: &Run, terms: &Terms) -> Result<Preview> {
    let mut preview = super::previews::of_merge(run, &run.plan)?;
    preview.lines.retain(|line| !["Into", "Not merged", "Because of"].contains(&line.label.as_str()));
    preview.plain("Pushes to", &terms.address);
    if !terms.also.is_empty() {
        preview.plain("Warning", format!("It also publishes commits of {} that the remote may lack.", terms.base));
        preview.derived("Those are", terms.also.join("\n"));
    }
    preview.derived("Pull request", format!("{}\n{}", terms.title, terms.body).trim_end());
    let when = if terms.expects_ci { "once its CI has passed" } else { "unless a CI job fails; it has no CI files" };
    let (api, Terms { base, repository, method, .. }) = (terms.api.host_str().unwrap_or_default(), terms);
    preview.plain("Into", format!("{base} of {repository} through {api}, by {method}, {when}"));
    preview.plain("Then", format!("your own {base} follows, if that is a fast-forward"));
    Ok(preview)
}

/// Records the intent, in the write that grants it.
pub(super) fn queue(books: &Books<'_>, approval: ApprovalId, terms: &Terms) -> Result<()> {
    let (run, terms) = (runs::get(&books.tx, terms.run)?, terms.clone());
    let (stage, since) = (Stage::Pushing, Timestamp::now());
    record(
        books,
        &Shipment { approval, finding: run.finding(), terms, stage, since, pull: None, remark: String::new() },
    )
}

pub fn find(app: &App, run: RunId) -> Result<Option<Shipment>> {
    shipping::find(&app.store, run)
}

/// Calls a shipment off. What it has pushed and opened stays.
pub fn cancel(app: &App, actor: &Actor, run: RunId) -> Result<Shipment> {
    actor.require_owner("call a shipment off")?;
    Books::write(app, |books| match find(app, run)? {
        Some(shipment) if matches!(shipment.stage, Stage::Pushing | Stage::Opening | Stage::Waiting) => {
            let shipment = shipment.halted("You called it off.");
            record(books, &shipment).map(|()| shipment)
        }
        Some(shipment) => Err(Error::refused(shipment.report()).hint("It can no longer be called off.")),
        None => Err(Error::not_found(format!("Run {run} is not being shipped."))),
    })
}

/// Starts a worker for each shipment that has none.
pub(super) fn launch(app: &App) -> Result<()> {
    let start = |run: RunId| super::worker::start(app, &lock(app, run), &["ship", &run.to_string(), "--work"]);
    shipping::under_way(&app.store)?.iter().try_for_each(|shipment| start(shipment.terms.run))
}

fn lock(app: &App, run: RunId) -> PathBuf {
    app.home.lock(&format!("ship-{run}"))
}

/// Sees a shipment through, unless another worker is doing so.
pub fn work(app: &mut App, id: RunId) -> Result<()> {
    let Some(lock) = super::worker::take_lock(&lock(app, id))? else { return Ok(()) };
    let (gate, mut green, mut pause) = (&app.gate()?, None, FIRST_PAUSE);
    while let Some(shipment) = find(app, id)?.filter(Shipment::is_under_way) {
        // Faulty settings leave the old ones in force here, and stop the next request at the gate.
        let _ = app.reload();
        let run = &runs::get(&app.store, id)?;
        let (home, config, store, sensitivity) = (&app.home, &*app.config, &app.store, sensitivity(app, run)?);
        let next = Voyage { home, config, store, gate, run, sensitivity, green: &mut green }.go_on(&shipment)?;
        if next == shipment {
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
            continue;
        }
        pause = FIRST_PAUSE;
        // The owner may have called it off meanwhile.
        Books::write(app, |books| if find(app, id)? == Some(shipment) { record(books, &next) } else { Ok(()) })?;
    }
    if runs::get(&app.store, id)?.status == Status::Merged {
        evidence::remove(&app.home, id)?;
    }
    // A shipment that was approved just now may have found the lock taken.
    drop(lock);
    super::runs::launch(app)
}

/// Saves a shipment that has reached a stage, with what follows from that for its run.
fn record(books: &Books<'_>, shipment: &Shipment) -> Result<()> {
    let (mut run, report, now) = (runs::get(&books.tx, shipment.terms.run)?, shipment.report(), books.moment.now);
    shipment.save(books.tx)?;
    if shipment.stage != Stage::Following {
        events::record(books.tx, run.id, &report.replace('\n', " "), now)?;
    }
    let is_as_shipped = run.state.change.as_ref().is_some_and(|change| change.commit == shipment.terms.commit);
    match shipment.stage {
        Stage::Merged if is_as_shipped && run.status == Status::Passed => {
            books.withdraw(&run, &Actor::Run(run.id))?;
            books.end(&mut run, Status::Merged, Some(Reason::new(&report)))?;
            books.follow_closures()?;
        }
        Stage::Halted if is_as_shipped && run.status == Status::Passed => {
            books.end(&mut run, Status::Passed, Some(Reason::new(&report)))?;
        }
        Stage::Merged | Stage::Halted => {}
        _ => return Ok(()),
    }
    let card = Card { subject: Some(Subject::Run(run.id)), ..Card::of(report) };
    outbox::tell(books.tx, &card.into(), Placement::New, now)
}

/// For a restored database: the shipments in it may have gone on since.
pub(super) fn hold_all(tx: Tx<'_>) -> Result<()> {
    shipping::under_way(&tx)?
        .into_iter()
        .try_for_each(|shipment| shipment.halted("It came back from a backup.").save(tx))
}
