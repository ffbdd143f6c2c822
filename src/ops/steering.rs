//! Steering a run that has begun. Call [`super::runs::launch`] once a change is committed.

use super::App;
use super::actions::open_finding;
use super::approvals::{Action, checked, require_label};
use super::books::Books;
use super::runs::{awaited, get};
use crate::error::{Error, Result};
use crate::model::{Actor, Finding, Notice, RunId, words};
use crate::pipeline::events::{self, Kind};
use crate::pipeline::{Contract, Options, Phase, Reason, Run, Status, runs};
use crate::store::outbox::{self, Placement};
use crate::store::{Journal, findings};

fn steer(app: &App, actor: &Actor, id: RunId, work: impl FnOnce(&Books<'_>, &mut Run) -> Result<()>) -> Result<Run> {
    actor.require_owner("steer a run")?;
    Books::write(app, |books| {
        // Recording an expiry changes the run, so that comes first.
        books.pending(Some(get(app, id)?.finding()))?;
        let mut run = get(app, id)?;
        work(books, &mut run)?;
        books.answer_with(&Notice::Run(id), actor)?;
        Ok(run)
    })
}

fn refusal(run: &Run, how: &str) -> Error {
    Error::refused(format!("Run {} {how}.", run.id))
}

/// Gives a run the owner's words. The role at work hears them at its next turn, and a run that has ended goes on.
pub fn tell(app: &App, actor: &Actor, id: RunId, words: &str) -> Result<Run> {
    let words = checked(words)?;
    steer(app, actor, id, |books, run| {
        require_fit(app, run, words)?;
        match run.status {
            Status::Discarded => return Err(refusal(run, "is discarded").hint("`lodge run` starts another.")),
            status if status.is_under_way() && run.state.is_merging() => {
                return Err(refusal(run, "is being merged").hint("Tell it once that is done."));
            }
            _ => events::add(books.tx, id, Kind::Told, "You said:", words, books.moment.now)?,
        };
        if run.status.is_under_way() {
            return Ok(());
        }
        require_free(app, run)?;
        books.withdraw(run, actor)?;
        if run.status == Status::Merged {
            // Its work is in the base branch, so the rest starts from there.
            run.state.change = None;
            run.follow_up(words);
            run.state.phase = Phase::New;
        } else if run.status == Status::Passed || run.has_done_its_work() {
            run.follow_up(words);
        } else if !run.plan_again() {
            run.lift_unplanned_paths();
            take_up(run);
        }
        books.begin(run)
    })
}

fn require_fit(app: &App, run: &Run, words: &str) -> Result<()> {
    // A step keeps the label that it began with.
    let work = if run.state.starts > 0 { run.plan.task.sensitivity } else { super::runs::sensitivity(app, run)? };
    require_label(app, words, run.finding(), work)
}

/// Refuses to revive a run whose findings the owner has closed or given to another.
fn require_free(app: &App, run: &Run) -> Result<()> {
    let closed_them = run.status == Status::Merged || run.status == Status::Passed && run.state.change.is_none();
    for finding in run.findings() {
        super::orders::require_no_run(app, finding)?;
        if !closed_them {
            open_finding(app, finding)?;
        }
    }
    Ok(())
}

/// Queues a run where it left off, with fresh attempts unless it was only paused.
fn take_up(run: &mut Run) {
    if run.status != Status::Paused {
        run.state.setbacks.clear();
    }
    run.queue(run.state.phase.clone());
}

/// Lets the step that is under way finish, and starts no other.
pub fn pause(app: &App, actor: &Actor, id: RunId) -> Result<Run> {
    steer(app, actor, id, |books, run| match run.status {
        Status::Paused => Ok(()),
        status if !status.is_active() => Err(refusal(run, "is not at work, so there is nothing to pause")),
        _ if run.state.is_merging() => Err(refusal(run, "is being merged, so it cannot be paused")),
        _ => books.switch(run, Status::Paused, "You paused it."),
    })
}

/// Has a run go on that was paused or stopped, or that failed.
pub fn resume(app: &App, actor: &Actor, id: RunId) -> Result<Run> {
    steer(app, actor, id, |books, run| match run.status {
        Status::Queued | Status::Running => Ok(()),
        Status::Paused if run.state.starts > 0 => books.switch(run, Status::Running, "You resumed it."),
        Status::Waiting => Err(refusal(run, "waits for you").hint(match awaited(app, run)? {
            Some(approval) => format!("`lodge approve {approval}` lets it go on."),
            None => format!("`lodge plan answer {id} TEXT` answers it."),
        })),
        Status::Paused | Status::Failed | Status::Stopped if !run.state.is_merging() => {
            if run.status != Status::Paused {
                require_free(app, run)?;
            }
            take_up(run);
            events::record(books.tx, id, "You resumed it.", books.moment.now)?;
            books.begin(run)
        }
        Status::Discarded => Err(refusal(run, "is discarded").hint("`lodge run` starts another.")),
        Status::Merged => {
            Err(refusal(run, "is merged").hint(format!("`lodge runs tell {id} TEXT` gives it more to do.")))
        }
        _ => Err(refusal(run, "has no work left").hint(format!(
            "`lodge runs tell {id} TEXT` gives it more, and `lodge runs merge {id}` asks about its merge."
        ))),
    })
}

/// Has a paused run do one more sprint, or all that are left. Without a number, it is the latest such run.
pub fn sprint(app: &App, actor: &Actor, id: Option<RunId>, all: bool) -> Result<Run> {
    let is_planned = |run: &Run| run.status == Status::Paused && run.state.spec.is_some();
    let latest = runs::unfinished(&app.store)?.into_iter().rfind(is_planned).map(|run| run.id);
    let none = || Error::not_found("No plan waits for its next sprint.").hint("`lodge plan REQUEST` makes one.");
    let id = id.or(latest).ok_or_else(none)?;
    app.store.write(|tx| {
        let mut run = get(app, id)?;
        if run.status.is_active() || run.status == Status::Paused && run.state.starts > 0 {
            return Err(refusal(&run, "is still at work").hint(format!("Follow it with `lodge runs wait {id}`.")));
        }
        run.state.hold = (!all).then(|| Options::SPRINT.into());
        run.save(tx, app.now())?;
        resume(app, actor, id)
    })
}

/// Answers one of a run's questions, by default the first that is open. After the last, the run goes on.
pub fn answer(app: &App, actor: &Actor, id: RunId, question: Option<usize>, words: &str) -> Result<Run> {
    let words = checked(words)?;
    steer(app, actor, id, |books, run| {
        require_fit(app, run, words)?;
        let open: Vec<usize> = run.state.open_questions().map(|(number, _)| number).collect();
        let (Status::Waiting, Some(first)) = (run.status, open.first()) else {
            return Err(
                refusal(run, "has no open question").hint(format!("`lodge runs tell {id} TEXT` tells it something."))
            );
        };
        let number = question.unwrap_or(*first);
        if !open.contains(&number) {
            return Err(
                refusal(run, &format!("has no open question {number}")).hint(format!("Question {first} is open."))
            );
        }
        run.state.questions[number - 1].answer(words);
        events::add(books.tx, id, Kind::Note, &format!("You answered question {number}:"), words, books.moment.now)?;
        if open.len() == 1 {
            run.queue(run.state.phase.clone());
        }
        books.save(run)
    })
}

/// Ends a run that has a plan and has built none of it, and files its sprints as subtasks.
pub fn file_subtasks(app: &App, actor: &Actor, id: RunId) -> Result<Run> {
    steer(app, actor, id, |books, run| {
        let is_planned =
            run.state.spec.as_ref().is_some_and(|spec| spec.sprints.iter().all(|sprint| !sprint.criteria.is_empty()));
        if !is_planned || run.state.change.is_some() || !matches!(run.status, Status::Paused | Status::Waiting) {
            return Err(refusal(run, "has no plan that waits to be built").hint("`lodge plan REQUEST` makes one."));
        }
        books.withdraw(run, actor)?;
        (run.plan.options.subtasks, run.state.checkpoint) = (true, None);
        books.file_plan(run)
    })
}

impl Books<'_> {
    /// Changes the status of a run without disturbing its worker.
    fn switch(&self, run: &mut Run, status: Status, said: &str) -> Result<()> {
        run.set_status(self.tx, status)?;
        events::record(self.tx, run.id, said, self.moment.now)?;
        self.show(run)
    }

    /// Puts a run's questions, or its checkpoint, to the owner.
    pub(super) fn wait_for_owner(&self, run: &mut Run) -> Result<()> {
        run.status = Status::Waiting;
        self.save(run)?;
        let Some(checkpoint) = &run.state.checkpoint else {
            let asks = format!("It asks {}.", words::count(run.state.open_questions().count(), "question"));
            events::record(self.tx, run.id, &asks, self.moment.now)?;
            return outbox::tell(self.tx, &Notice::Asked(run.id), Placement::New, self.moment.now);
        };
        let action = Action::Proceed { run: run.id, checkpoint: checkpoint.name.clone(), instructions: Vec::new() };
        let approval = self.ask(action, &Actor::Run(run.id))?.id;
        events::record(self.tx, run.id, &format!("It waits for approval {approval}."), self.moment.now)?;
        self.offer(approval)
    }

    /// Queues a run that waits at a checkpoint: to go on, or with the owner's words, to do that work again.
    pub(super) fn leave_checkpoint(&self, run: &mut Run, words: &[String]) -> Result<()> {
        for words in words {
            events::add(self.tx, run.id, Kind::Feedback, "You sent it back:", words, self.moment.now)?;
        }
        match run.state.checkpoint.take().filter(|_| !words.is_empty()) {
            Some(checkpoint) => run.redo(&checkpoint),
            None => run.queue(Phase::Finished),
        }
        self.save(run)
    }

    /// Makes a subtask of each sprint, waiting for those that it depends on.
    pub(super) fn file_plan(&self, run: &mut Run) -> Result<()> {
        let (actor, parent) = (Actor::Run(run.id), findings::get(&self.tx, run.finding())?);
        let journal = Journal::new(self.tx, self.config, &actor, self.moment);
        let mut filed = Vec::new();
        for (number, contract) in (1..).zip(run.state.spec.iter().flat_map(|spec| &spec.sprints)) {
            let mut subtask = Finding {
                key: Some(format!("{}{}:{}:{number}", Contract::FILED, parent.id, run.id)),
                domain: parent.domain.clone(),
                urgency: parent.urgency,
                evidence: contract.terms(),
                ..Finding::task(contract.title.trim(), self.moment.now)
            };
            subtask.details.parent = Some(parent.id);
            subtask.details.untrusted = run.plan.task.untrusted || run.state.untrusted;
            let earlier = |other: &usize| filed.get(other.checked_sub(1)?).copied();
            subtask.details.blocked_by = contract.depends_on.iter().filter_map(earlier).collect();
            run.label(&mut subtask);
            self.config.privacy.inherit(&parent, &mut subtask);
            filed.push(journal.produce(subtask)?.0.id);
        }
        let numbers: Vec<String> = filed.iter().map(|id| format!("#{id}")).collect();
        self.end(run, Status::Passed, Some(Reason::new(format!("Its plan is filed as {}.", numbers.join(", ")))))
    }
}
