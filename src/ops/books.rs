//! Keeping a run, its approvals, its finding and their cards in step, within one transaction.

use super::App;
use super::approvals::{Action, Approval};
use crate::approvals;
use crate::clock::Moment;
use crate::config::Config;
use crate::error::Result;
use crate::model::{self, Actor, ApprovalId, FindingId, Notice};
use crate::pipeline::{Reason, Run, Status, events, runs};
use crate::process::Transcript;
use crate::store::outbox::{self, Placement};
use crate::store::{Journal, Tx, findings};
use crate::tasks;

/// How much of a reason's detail goes into a finding's history.
const DETAIL_BYTES: usize = 600;

pub(super) struct Books<'a> {
    pub tx: Tx<'a>,
    pub config: &'a Config,
    pub moment: Moment,
}

impl Books<'_> {
    pub fn write<T>(app: &App, work: impl FnOnce(&Books<'_>) -> Result<T>) -> Result<T> {
        app.store.write(|tx| work(&Books { tx, config: &app.config, moment: app.moment() }))
    }

    /// Makes this the one pending approval of its finding, unless it is that already.
    pub fn ask(&self, action: Action, by: &Actor) -> Result<Approval> {
        let question = action.question(&self.tx)?;
        match self.pending(question.finding)? {
            Some(earlier) if earlier.covers(&question.action)? => Ok(earlier),
            Some(mut earlier) => self.replace(&mut earlier, approvals::Status::Outdated, question.action, by),
            None => approvals::request(self.tx, &question, by, self.moment.now),
        }
    }

    /// A finding's pending approval, or without one the calendar's. One whose time has passed is recorded as expired instead.
    pub fn pending(&self, finding: Option<FindingId>) -> Result<Option<Approval>> {
        let is_meant = |approval: &Approval| finding.is_some() || matches!(approval.action, Action::Plan(_));
        match approvals::undecided(&self.tx, finding)?.into_iter().rfind(is_meant) {
            Some(mut approval) if approval.status_at(self.moment.now) == approvals::Status::Expired => {
                self.expire(&mut approval).map(|()| None)
            }
            pending => Ok(pending),
        }
    }

    /// Retires an approval in favour of a new, pending one.
    pub fn replace(
        &self,
        old: &mut Approval,
        status: approvals::Status,
        action: Action,
        by: &Actor,
    ) -> Result<Approval> {
        let new = approvals::request(self.tx, &action.question(&self.tx)?, by, self.moment.now)?;
        old.successor = Some(new.id);
        old.decide(self.tx, status, by, self.moment.now)?;
        Ok(new)
    }

    pub fn offer(&self, approval: ApprovalId) -> Result<()> {
        if let Action::Plan(_) = approvals::get(&self.tx, approval)?.action {
            outbox::tell(self.tx, &Notice::Plan(approval), Placement::New, self.moment.now)?;
        }
        outbox::tell(self.tx, &Notice::Approval(approval), Placement::Live, self.moment.now)
    }

    /// Lets a card that was just told through quiet hours, if it goes where the owner has asked for it.
    pub fn answer_with(&self, notice: &Notice, asker: &Actor) -> Result<()> {
        let is_there = matches!(asker, Actor::Telegram(_)) || self.config.telegram.bot_token.is_none();
        if is_there { outbox::hasten(self.tx, notice) } else { Ok(()) }
    }

    pub fn expire(&self, approval: &mut Approval) -> Result<()> {
        approval.decide(self.tx, approvals::Status::Expired, &Actor::Job("approvals".into()), self.moment.now)?;
        let Some(run) = approval.run else { return Ok(()) };
        if let Action::Proceed { .. } = approval.action {
            let mut run = runs::get(&self.tx, run)?;
            let why = format!("Approval {} expired, and `lodge runs resume {}` asks again.", approval.id, run.id);
            (run.status, run.state.reason) = (Status::Paused, Some(Reason::new(why)));
            return self.save(&mut run);
        }
        let why =
            format!("Approval {} expired. The branch is kept, and `lodge runs merge {run}` asks again.", approval.id);
        self.end(&mut runs::get(&self.tx, run)?, Status::Passed, Some(Reason::new(why)))
    }

    /// Retires the pending approvals that are about a run.
    pub fn withdraw(&self, run: &Run, by: &Actor) -> Result<()> {
        let undecided = approvals::undecided::<Action>(&self.tx, Some(run.finding()))?;
        let mut own = undecided.into_iter().filter(|approval| approval.run == Some(run.id));
        own.try_for_each(|mut approval| approval.decide(self.tx, approvals::Status::Outdated, by, self.moment.now))
    }

    pub fn note_rejection(&self, approval: &Approval, by: &Actor) -> Result<()> {
        let Some(finding) = findings::find(&self.tx, approval.finding.unwrap_or_default())? else { return Ok(()) };
        let note = format!("Approval {}. {}", approval.id, approval.feedback.as_deref().unwrap_or_default());
        let journal = Journal::new(self.tx, self.config, by, self.moment).without_undo();
        journal.save(&finding, finding.clone(), "run rejected", Some(note.trim_end())).map(drop)
    }

    /// Saves a run and brings its card up to date.
    pub fn save(&self, run: &mut Run) -> Result<()> {
        run.save(self.tx, self.moment.now)?;
        self.show(run)
    }

    pub fn show(&self, run: &Run) -> Result<()> {
        if matches!(run.status, Status::Merged | Status::Stopped | Status::Discarded) {
            return outbox::conclude(self.tx, &Notice::Run(run.id), self.moment.now);
        }
        if self.config.is_quiet(self.moment.now) {
            // A new card waits for the morning, but changing one makes no sound.
            outbox::tell(self.tx, &Notice::Run(run.id), Placement::Refresh, self.moment.now)?;
        }
        outbox::tell(self.tx, &Notice::Run(run.id), Placement::Live, self.moment.now)
    }

    /// Saves a run that has been given work, which puts its finding in progress.
    pub fn begin(&self, run: &mut Run) -> Result<()> {
        self.save(run)?;
        let actor = Actor::Run(run.id);
        for finding in run.findings() {
            let before = findings::get(&self.tx, finding)?;
            // Closing the first finding stops the run, but the others may be closed while it goes on.
            if finding == run.finding() || !before.status.is_closed() {
                let mut after = before.clone();
                after.set_status(model::Status::InProgress, self.moment.now);
                after.details.idea = false;
                Journal::new(self.tx, self.config, &actor, self.moment).save(&before, after, "started", None)?;
            }
        }
        Ok(())
    }

    /// Brings a run to rest. A merge closes its finding, and anything else gives the finding back with the reason.
    pub fn end(&self, run: &mut Run, status: Status, reason: Option<Reason>) -> Result<()> {
        let said = reason.clone().unwrap_or_default();
        let text = format!("Run {} {status}. {}", run.id, said.summary);
        (run.status, run.state.reason) = (status, reason);
        run.state.tidy &= status != Status::Discarded;
        self.save(run)?;
        events::record(self.tx, run.id, text.trim_end(), self.moment.now)?;
        let note = format!("{} {}", text.trim_end(), Transcript::clip(&said.detail, DETAIL_BYTES));
        self.settle_finding(run, note.trim_end())
    }

    /// What the owner has closed or snoozed meanwhile stays so, and only gets the note.
    pub fn settle_finding(&self, run: &Run, note: &str) -> Result<()> {
        run.findings().into_iter().try_for_each(|finding| self.settle(run, finding, note))
    }

    fn settle(&self, run: &Run, finding: FindingId, note: &str) -> Result<()> {
        let Some(before) = findings::find(&self.tx, finding)? else { return Ok(()) };
        let is_answered = run.plan.options.is_request && !run.plan.workflow.changes_files();
        let is_done = run.status == Status::Merged && !run.is_partial() || run.status == Status::Passed && is_answered;
        let actor = Actor::Run(run.id);
        let journal = Journal::new(self.tx, self.config, &actor, self.moment);
        // A merged fix does not show that an incident is over.
        if is_done && !before.status.is_closed() && !crate::incident::is_open(&self.tx, finding)? {
            return tasks::close(&journal, &before, model::Status::Done, Some(note)).map(drop);
        }
        let mut after = before.clone();
        let reopens = before.status == model::Status::InProgress && !self.is_held_by_another(run, before.id)?;
        if reopens {
            after.set_status(model::Status::Open, self.moment.now);
        }
        journal.save(&before, after, if reopens { "reopened" } else { "noted" }, Some(note)).map(drop)
    }

    fn is_held_by_another(&self, run: &Run, finding: FindingId) -> Result<bool> {
        let is_other = |other| other != run.id;
        let waiting = approvals::undecided::<Action>(&self.tx, Some(finding))?;
        Ok(waiting.iter().any(|approval| approval.run.is_some_and(is_other))
            || runs::including(&self.tx, finding)?
                .iter()
                .any(|other| is_other(other.id) && other.status.is_under_way()))
    }
}
