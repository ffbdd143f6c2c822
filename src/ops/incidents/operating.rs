//! Asking for approval of an incident's commands, and taking the owner's answers.

use std::collections::BTreeMap;

use super::{change, get, pending, require_open, worker};
use crate::approvals::{self, Preview, Question};
use crate::egress;
use crate::error::{Error, Result};
use crate::incident::timeline::{self, Entry, Kind};
use crate::incident::{self, Incident, Operation, Outcome, Purpose, Step, effects};
use crate::model::{Actor, ApprovalId, FindingId};
use crate::ops::App;
use crate::ops::approvals::{Action, Approval};
use crate::ops::books::Books;
use crate::store::{Tx, findings};

/// Which changes a rollback takes in.
#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// This one and those after it.
    pub since: Option<usize>,
    pub skip: Vec<usize>,
}

pub fn action(app: &App, id: FindingId, step: Step) -> Result<Operation> {
    let steps = [step];
    Operation::of_steps(&get(app, id)?, Purpose::Action, &steps, &super::environment::pinned(&steps, BTreeMap::new()))
}

/// What rolling back would do, unless there is nothing to undo.
pub fn rollback(app: &App, id: FindingId, reach: &Reach) -> Result<Option<Operation>> {
    let incident = get(app, id)?;
    require_free_for(&incident, &Purpose::Rollback)?;
    if let Some(number) =
        reach.since.iter().chain(&reach.skip).find(|number| !(1..=incident.changes.len()).contains(number))
    {
        return Err(Error::not_found(format!("Incident {id} has no change {number}."))
            .hint(format!("`lodge incident status {id}` lists them.")));
    }
    Ok(Operation::rollback(&incident, |number| Some(number) >= reach.since && !reach.skip.contains(&number)))
}

/// Asks for approval of what `make` gives, in the same transaction, so that nothing changes in between.
pub fn request(app: &App, actor: &Actor, make: impl FnOnce() -> Result<Option<Operation>>) -> Result<Option<Approval>> {
    vet(app, true)?;
    app.store.write(|_| {
        let Some(operation) = make()? else { return Ok(None) };
        change(app, actor, operation.finding, |journal, incident| {
            require_free_for(incident, &operation.purpose)?;
            worker::require_no_survivor(app, incident.id)?;
            ask(app, journal.tx, actor, incident, operation).map(Some)
        })
    })
}

/// Makes this the incident's one pending approval.
pub(super) fn ask(
    app: &App,
    tx: Tx<'_>,
    actor: &Actor,
    incident: &mut Incident,
    operation: Operation,
) -> Result<Approval> {
    let sensitivity = app.config.privacy.sensitivity(&findings::get(&tx, incident.id)?);
    let (question, earlier) = (question(&Operation { sensitivity, ..operation }), pending(app, incident)?);
    if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.action == question.action) {
        return Ok(earlier.clone());
    }
    let approval = approvals::request(tx, &question, actor, app.now())?;
    incident.asked = Some(approval.id);
    if let Some(mut earlier) = earlier {
        earlier.successor = Some(approval.id);
        earlier.decide(tx, approvals::Status::Outdated, actor, app.now())?;
    }
    Ok(approval)
}

/// It names no finding, because a rollback may be wanted after the incident's finding is closed.
pub fn question(operation: &Operation) -> Question<Action> {
    let mut preview = Preview::new(operation.sensitivity);
    if let Purpose::Playbook(name) = &operation.purpose {
        preview.derived("Playbook", name);
    }
    operation.cautions.iter().for_each(|caution| preview.derived("Note", caution));
    for (title, lines) in incident::describe(&operation.lines) {
        preview.derived("Do", format!("{title}\n{lines}"));
    }
    if operation.lines.iter().any(|line| line.instruction.command().is_none()) {
        preview.plain("By hand", "approve once you have done or checked those lines yourself");
    }
    if operation.lines.iter().any(|line| line.instruction.command().is_some()) {
        preview.derived("Where", format!("{}, as you, with the network and no sandbox", operation.folder.display()));
    }
    let later: Vec<String> = incident::describe(&operation.later).into_iter().map(|(title, _)| title).collect();
    if !later.is_empty() {
        preview.derived("Asked later", later.join("\n"));
    }
    Question { finding: None, run: None, action: Action::Operate(operation.clone().into()), preview }
}

/// An approval's preview for a surface that is not on this machine, which gets no secret from a command.
pub fn preview_for_outside(approval: &Approval) -> Preview {
    let mut preview = approval.preview.clone();
    if matches!(approval.action, Action::Operate(_)) {
        preview.lines.iter_mut().for_each(|line| line.text = super::without_secrets(&line.text));
        if preview.lines.iter().zip(&approval.preview.lines).any(|(shown, exact)| shown.text != exact.text) {
            preview.plain("Left out", "what looks like a secret. `lodge list-approvals` shows the commands exactly");
        }
    }
    preview
}

/// The commands were copied, so they stand as they are.
pub(in crate::ops) fn renewed(operation: &Operation, instruction: Option<&str>) -> Result<Action> {
    match instruction {
        None => Ok(Action::Operate(operation.clone().into())),
        Some(_) => Err(Error::refused("Commands can only be approved or rejected.")
            .hint("Ask again with the commands that you want.")),
    }
}

/// Refuses while the axis is closed. With `record`, the refusal goes into the ledger.
pub(in crate::ops) fn vet(app: &App, record: bool) -> Result<()> {
    match egress::check(&app.config, effects::PASSAGE.axis, effects::PASSAGE.sensitivity) {
        Err(_) if record => effects::admit(&app.store, &app.home, app.clock).map(drop),
        verdict => verdict,
    }
}

pub(in crate::ops) fn queue(books: &Books<'_>, approval: ApprovalId, operation: &Operation) -> Result<()> {
    let gone = || Error::not_found(format!("There is no incident {}.", operation.finding));
    let mut incident = incident::find(&books.tx, operation.finding)?.ok_or_else(gone)?;
    require_free_for(&incident, &operation.purpose)?;
    operation.lines.iter().try_for_each(|line| super::environment::overrides(line).map(drop))?;
    incident.take_on(approval, operation.clone());
    let said = format!("Approval {approval} was granted: {}", operation.headline());
    timeline::append(
        books.tx,
        incident.id,
        Entry::new(Kind::Approval, &Actor::Producer("owner".into()), said, books.moment.now),
    )?;
    incident.save(books.tx)
}

pub(super) fn require_idle(incident: &Incident) -> Result<()> {
    let id = incident.id;
    match incident.work {
        Some(_) => Err(Error::refused(format!("Commands are running in incident {id}."))
            .hint(format!("Wait for them: `lodge incident wait {id}`."))),
        None => Ok(()),
    }
}

/// A change in doubt may be rolled back, with a warning. Anything else has to wait for the owner's answer.
fn require_free_for(incident: &Incident, purpose: &Purpose) -> Result<()> {
    require_idle(incident)?;
    let in_doubt = incident.setback.as_ref().and_then(|setback| setback.unanswered.as_ref());
    if in_doubt.is_some_and(|work| *purpose != Purpose::Rollback || work.operation.purpose == Purpose::Rollback) {
        return Err(needs_answer(incident.id));
    }
    if *purpose == Purpose::Rollback { Ok(()) } else { require_open(incident) }
}

pub fn needs_answer(id: FindingId) -> Error {
    Error::refused(format!("It is unknown whether a command of incident {id} took effect, so nothing more is run.")).hint(format!(
        "See which with `lodge incident status {id}`, then answer with `lodge incident resume {id} --done` or `--retry`."
    ))
}

/// Goes on with work that was cut short. `entry` names the question, so that an old button answers no newer one.
pub fn resume(app: &App, actor: &Actor, id: FindingId, entry: Option<usize>, took_effect: bool) -> Result<()> {
    actor.require_owner("say what came of a command")?;
    change(app, actor, id, |journal, incident| {
        let setback = incident.setback.take().filter(|setback| entry.is_none_or(|entry| entry == setback.entry));
        let Some(work) = setback.and_then(|setback| setback.unanswered) else {
            return Err(Error::refused(format!("No such question is open in incident {id}.")));
        };
        worker::require_no_survivor(app, id)?;
        let is_stopping = !incident.is_open() && work.operation.purpose != Purpose::Rollback;
        incident.take_on(work.approval, work.operation);
        incident.work.iter_mut().for_each(|work| work.is_stopping = is_stopping);
        let said =
            if took_effect { "The command in doubt took effect." } else { "The command in doubt had no effect." };
        timeline::append(journal.tx, id, Entry::new(Kind::Observation, actor, said, app.now()))?;
        if let Some(mut approval) = pending(app, incident)? {
            approval.decide(journal.tx, approvals::Status::Outdated, actor, app.now())?;
        }
        if took_effect { incident.end_line(journal.tx, Outcome::Done, String::new(), app.now()) } else { Ok(()) }
    })
}
