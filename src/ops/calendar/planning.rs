//! Making a plan, putting it to the owner, and warning of the deadlines that it cannot meet.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::candidates;
use crate::approvals::Status;
use crate::calendar::plan::{self, Input, Plan};
use crate::calendar::sources::{self, Place, Reach, Source};
use crate::calendar::wishes::{self, Wish};
use crate::calendar::{Earlier, Entry, Proposal, Request, blocks, ics, risks};
use crate::error::{Error, OnPath, Result};
use crate::files::{self, Durability};
use crate::model::{self, Actor, ApprovalId, FindingId, Notice, Privacy, text, words};
use crate::ops::App;
use crate::ops::approvals::{self, Action, Approval};
use crate::ops::books::Books;
use crate::store::outbox::{self, Placement};
use crate::store::{findings, marks};
use crate::tasks;

/// Set once the owner has asked for a plan. Until then, or until they add a calendar, Lodge's working hours are a guess.
const IN_USE: &str = "calendar:planned";
/// How many new warnings one check sends. The brief has the rest.
const TOLD: usize = 3;

/// Plans, and changes nothing but the copies of remote calendars. `wishes` are added to those of the request.
pub fn plan(app: &App, mut request: Request, wishes: Vec<Wish>, reach: Reach) -> Result<Plan> {
    let known_wishes = request.wishes.len();
    request.wishes.extend(wishes);
    let (calendars, moment) = (app.calendars(), app.moment());
    let sources = sources_for(app, &request);
    let (target, target_id) = (&sources[0], sources[0].id(&app.home));
    let records = if target.is_unmade() { Vec::new() } else { blocks::all(&app.store, &target_id)? };
    let mut earlier = Vec::new();
    for source in &sources[1..] {
        let calendar = Earlier { id: source.id(&app.home), name: source.name.clone() };
        let records = blocks::all(&app.store, &calendar.id)?;
        earlier.extend((calendar.id != target_id).then_some((calendar, records)));
    }
    let all_records = records.iter().chain(earlier.iter().flat_map(|(_, records)| records));
    let (candidates, outranked) = match &request.findings {
        Some(path) => (candidates::of_file(app, path)?, 0),
        None => candidates::of_hub(app, &request, all_records.filter_map(|record| record.finding).collect())?,
    };
    for wish in &request.wishes[known_wishes..] {
        if let Wish::Task(name, _) = wish
            && !candidates.iter().any(|candidate| candidate.answers_to(name))
        {
            return Err(Error::not_found(format!("There is no open task {name} to plan, so nothing was adjusted."))
                .hint("Use the number that the plan shows beside the task."));
        }
    }
    let reading = calendars.read(&sources, plan::sight(&request, moment), reach);
    if let Some(error) =
        reading.fault("That time may be busy, so no plan was made.").filter(|_| !request.despite_unreadable)
    {
        let hint = format!("{} To plan all the same, add `--anyway`.", error.hint.as_deref().unwrap_or_default());
        return Err(error.hint(hint.trim_start()));
    }
    let config = &app.config;
    Ok(plan::make(Input {
        config,
        moment,
        request,
        candidates,
        outranked,
        reading,
        target,
        target_id,
        records,
        earlier,
    }))
}

/// The target first.
pub(super) fn sources_for(app: &App, request: &Request) -> Vec<Source> {
    let mut sources = app.calendars().all();
    for mut given in request.freebusy.iter().map(|path| Source::given(path)) {
        // Events are told apart by their calendar's name.
        if given.name == sources[0].name {
            given.name = given.describe().1;
        }
        sources.push(given);
    }
    sources
}

pub fn read_wishes(app: &App, said: &str) -> Result<Vec<Wish>> {
    wishes::parse(said, &app.dates())
}

/// A path at which the same input can be read again when the plan is adjusted or written. A pipe's is a copy in the home.
pub fn keep_input(app: &App, path: &Path) -> Result<PathBuf> {
    let is_pipe =
        path == Path::new("-") || path.starts_with("/dev") || path.exists() && !path.is_file() && !path.is_dir();
    if !is_pipe {
        return Ok(std::path::absolute(path)?);
    }
    let (bytes, folder) = (sources::bytes_of(path)?, app.home.root().join("calendars"));
    let kept = folder.join(format!("piped-{}", text::short_hash(&[&String::from_utf8_lossy(&bytes)])));
    files::private_folder(&folder)?;
    files::replace(&kept, &bytes, Durability::Synced).map(|()| kept)
}

/// Saves a plan's blocks as a calendar of their own. It never takes the place of a calendar, or of what was planned.
pub fn export(app: &App, proposal: &Proposal, path: &Path) -> Result<()> {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let is_there =
        |source: &Source| matches!(&source.place, Place::File(own) | Place::OwnFile(own) if real(own) == real(path));
    let is_foreign = path.is_file() && !ics::write::is_only_blocks(&sources::bytes_of(path)?);
    if proposal.request.findings.as_deref().is_some_and(|list| real(list) == real(path)) {
        return Err(Error::refused(format!("{} is the list to plan, so it was left as it is.", path.display()))
            .hint("Export to a new file."));
    }
    if is_foreign || sources_for(app, &proposal.request).iter().any(is_there) {
        return Err(Error::refused(format!(
            "{} is a calendar or another file of yours, so it was left as it is.",
            path.display()
        ))
        .hint("Export to a new file. `lodge calendar add NAME FILE --write` lets plans into an existing one."));
    }
    let calendar = ics::write::calendar(&proposal.planned().map(Entry::block).collect::<Vec<_>>(), app.now());
    if path.exists() && !path.is_file() {
        return std::fs::write(path, calendar).on_path("write", path);
    }
    files::replace(path, calendar.as_bytes(), Durability::Synced)
}

/// The plan with one more wish. It uses the copies of remote calendars, which are checked before anything is written.
pub fn adjusted(app: &App, proposal: &Proposal, said: &str) -> Result<Proposal> {
    Ok(plan(app, proposal.request.clone(), read_wishes(app, said)?, Reach::Copies)?.proposal)
}

/// Puts an adjusted plan in the place of the pending one.
pub fn replace_adjusted(app: &App, actor: &Actor, id: ApprovalId, proposal: Proposal) -> Result<Approval> {
    Books::write(app, |books| {
        books.replace(&mut approvals::get(app, id)?, Status::Adjusted, Action::Plan(proposal.into()), actor)
    })
}

/// Raises a plan's warnings and, if it `asks`, makes it the one that is pending. A plan that changes nothing needs no approval.
pub fn propose(app: &App, actor: &Actor, plan: &Plan, asks: bool) -> Result<Option<Approval>> {
    Books::write(app, |books| {
        marks::set(books.tx, IN_USE, &true)?;
        // What a wish pushes out is the owner's own doing.
        if plan.proposal.request.wishes.is_empty() {
            warn(app, plan)?;
        }
        if !asks {
            return Ok(None);
        }
        ask(books, actor, &plan.proposal)
    })
}

pub(super) fn ask(books: &Books<'_>, actor: &Actor, proposal: &Proposal) -> Result<Option<Approval>> {
    if proposal.steps().next().is_some() {
        return books.ask(Action::Plan(proposal.clone().into()), actor).map(Some);
    }
    books
        .pending(None)?
        .map_or(Ok(()), |mut earlier| earlier.decide(books.tx, Status::Outdated, actor, books.moment.now))?;
    Ok(None)
}

/// Plans without proposing, to warn of deadlines days ahead. Gives a note for the job's history.
pub fn check_deadlines(app: &App) -> Result<String> {
    if app.config.calendar.sources.is_empty() && marks::get::<bool>(&app.store, IN_USE)?.is_none() {
        return Ok("the calendar is not in use".into());
    }
    // What cannot be read can only take more time away, so a warning that is raised without it stands.
    let plan = plan(app, Request { despite_unreadable: true, ..Request::default() }, Vec::new(), Reach::Copies)?;
    app.store.write(|tx| {
        let raised = warn(app, &plan)?;
        raised
            .iter()
            .take(TOLD)
            .try_for_each(|risk| outbox::tell(tx, &Notice::Trouble(*risk), Placement::New, app.now()))?;
        Ok(words::count(raised.len(), "new warning"))
    })
}

/// Brings the warnings in line with a plan, and gives those that were not open before.
fn warn(app: &App, plan: &Plan) -> Result<Vec<FindingId>> {
    let missed = plan.at_risk.iter().map(|(index, reason)| (&plan.candidates[*index], *reason));
    let request = &plan.proposal.request;
    follow_tasks(app)?;
    app.change(&producer(), |journal| {
        let open = risks::open(&journal.tx)?;
        if !open.is_empty() && plan.proposal.unread.is_empty() {
            let at_risk: HashSet<String> = missed.clone().map(|(candidate, _)| candidate.identity()).collect();
            let listed: HashSet<String> = plan.candidates.iter().map(|candidate| candidate.identity()).collect();
            let in_sight = plan::sight(request, journal.moment).end;
            let is_judged = |risk: &&risks::Risk| {
                risk.deadline <= in_sight
                    && (listed.contains(&risk.task) || risk.about.is_some() && request.findings.is_none())
            };
            for risk in open.iter().filter(is_judged).filter(|risk| !at_risk.contains(&risk.task)) {
                tasks::close(journal, &risk.finding, model::Status::Done, Some("the deadline is no longer at risk"))?;
            }
        }
        let mut raised = Vec::new();
        for (candidate, due, reason) in missed
            .filter_map(|(candidate, reason)| Some((candidate, candidate.finding.due?, reason)))
            .take(risks::MAX_RAISED)
        {
            let (risk, _) = journal.produce(risks::warning(journal, candidate, due, reason))?;
            let is_new = !risk.status.is_closed() && open.iter().all(|known| known.finding.id != risk.id);
            raised.extend(is_new.then_some(risk.id));
        }
        Ok(raised)
    })
}

/// Closes the warnings whose task is closed or has another deadline, and makes private those whose task has become so.
pub(super) fn follow_tasks(app: &App) -> Result<()> {
    for risk in risks::open(&app.store)? {
        let task = risk.about.map(|number| findings::find(&app.store, number)).transpose()?.flatten();
        if task.as_ref().is_some_and(|task| risk.is_exposed(task, &app.config.privacy)) {
            app.change(&producer(), |journal| {
                journal.change(risk.finding.id, "updated", |risk| {
                    risk.add_tag(Privacy::TAG);
                    Ok(())
                })
            })?;
        }
        if let Some(why) = risk.is_over(task.as_ref(), app.moment()) {
            app.change(&producer(), |journal| match journal.get(risk.finding.id)? {
                current if current.status.is_closed() => Ok(()),
                current => tasks::close(journal, &current, model::Status::Done, Some(why)).map(drop),
            })?;
        }
    }
    Ok(())
}

pub(super) fn producer() -> Actor {
    Actor::Producer("calendar".into())
}
