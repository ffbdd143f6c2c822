//! Running errands: the slow part first, with no write open, and then the part that commits with the answer.

use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::files::Lock;
use crate::model::{Actor, Errand, Lane, Notice, Surface};
use crate::ops::App;
use crate::store::outbox::{self, Placement};
use crate::store::queue;

/// An errand that was cut short this often is given up.
const ATTEMPTS: u32 = 3;

/// What is left once the slow part is done. The slow part may run again after a crash; this takes effect once.
pub(super) type Finish<'c> = Box<dyn FnOnce() -> Result<Answer> + 'c>;

/// A finish that only answers.
pub(super) fn answering<'c>(answer: Answer) -> Result<Finish<'c>> {
    Ok(Box::new(|| Ok(answer)))
}

impl Chat<'_> {
    fn begin(&self, errand: &Errand) -> Result<Finish<'_>> {
        match errand {
            Errand::Import(file) => self.fetch(errand, file, |bytes| self.import(file, bytes)),
            Errand::Search(query) => self.search(query),
            Errand::Audit(project) => self.audit(project),
            Errand::SecurityAudit(project) => self.audit_security(project),
            Errand::Impact(said) => self.impact(said),
            Errand::Decide(question) => self.decide(question),
            Errand::Research(job) => self.research(job),
            Errand::Seo(workflow, target) => self.seo(*workflow, target.as_deref()),
            Errand::Keep { file, to } => self.keep(errand, file, to),
            Errand::Voice(file) => self.fetch(errand, file, |audio| self.hear_voice(file, &audio)),
            Errand::Clip { url, sent } => self.clip(url, *sent),
            Errand::Ask(message) => self.ask(message),
            Errand::Forget(ids) => self.forget(ids),
            Errand::Dream => self.dream(),
            Errand::Plan(said) => self.plan(said),
            Errand::AdjustPlan(approval, said) => self.adjust_plan(*approval, said),
            Errand::WritePlan(approval) => self.write_plan(*approval),
            Errand::ExpandFleet { goal, deep } => self.expand_fleet(goal, *deep),
            Errand::Export(format) => self.export(format),
            Errand::Stats(period) => answering(Answer::reply(self.stats_card(period)?)),
            Errand::HealthImport(file) => self.fetch(errand, file, |export| self.import_health(export)),
            Errand::HealthQuestion(question) => self.answer_health(question),
            Errand::Doctor => answering(Answer::reply(self.doctor_card())),
            Errand::Diagnose(id) => self.diagnose(*id),
            Errand::EndIncident(id, check) => self.end_incident(*id, check.clone()),
        }
    }

    /// Runs an errand on the spot, for a surface that can wait.
    pub fn run_errand(&self, errand: &Errand) -> Result<Answer> {
        self.answer(|| self.begin(errand)?())
    }
}

/// Runs a lane's first of the errands that were asked for in Telegram, and says whether there was one.
pub fn run_queued(app: &App, lane: Lane) -> Result<bool> {
    if queue::first(&app.store, lane)?.is_none() {
        return Ok(false);
    }
    let _only_worker = Lock::wait_for(&app.home.lock(&format!("errands-{lane}")))?;
    let Some(queued) = queue::first(&app.store, lane)? else { return Ok(false) };
    app.store.write(|tx| queue::begin(tx, &queued))?;
    let chat = Chat::new(app, Actor::Telegram(queued.chat), Surface::Telegram);
    let finish = match queued.attempts {
        ..ATTEMPTS => chat.begin(&queued.errand),
        _ => Err(Error::failed("What you asked for was cut short several times, and is given up.")
            .hint("`lodge doctor` may say why.")),
    };
    app.store.write(|tx| {
        let answer = chat.answer(|| finish?())?;
        for notice in &answer.replies {
            // An answer takes the place of its draft.
            let placement = if matches!(notice, Notice::Answer(..)) { Placement::Live } else { Placement::New };
            outbox::reply(tx, queued.chat, notice, placement, app.now())?;
        }
        queue::finish(tx, &queued)?;
        answer.errands.iter().try_for_each(|errand| queue::push(tx, queued.chat, errand))
    })?;
    Ok(true)
}
