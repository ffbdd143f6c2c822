//! Runs in the conversation.

use super::{Answer, Chat};
use crate::error::Result;
use crate::model::{Card, Finding, Notice, RunId, Subject, Surface, Tap};
use crate::ops;
use crate::ops::tasks::Request;
use crate::pipeline::{Run, Status};
use crate::process::Transcript;

/// How many runs `/runs` lists.
const LISTED: u32 = 15;
/// How much of a failure's output a card shows.
const DETAIL_BYTES: usize = 1200;

impl Chat<'_> {
    /// A run as it stands.
    pub fn run_card(&self, run: &Run) -> Result<Card> {
        let (finding, state) = (self.finding(run.finding())?, &run.state);
        let reveals = self.reveals(&finding, run.plan.task.sensitivity);
        let mut card = Card::about(Subject::Run(run.id));
        card.bold(format!("Run {} in {}: {}", run.id, run.plan.project.name, run.status));
        self.name(&mut card, "", &finding, "");
        if let Some(activity) = run.activity() {
            card.line().text(format!("Now {activity}")).row([("Stop", Tap::Stop(run.id))]);
        } else if let Some(change) = state.change.as_ref().filter(|_| run.status != Status::Discarded) {
            let place = match run.status {
                Status::Merged => format!(", now in {}", run.plan.project.branch),
                _ if reveals => format!(", on {}", state.branch),
                _ => String::new(),
            };
            card.line().text(format!("{}{place}", ops::runs::size(change)));
        }
        if let Some(reason) = &state.reason {
            card.line().text(&reason.summary);
            if reveals && !reason.detail.is_empty() {
                card.block(Transcript::clip(&reason.detail, DETAIL_BYTES));
            }
        }
        if let Some(approval) = ops::runs::awaited(self.app, run)? {
            card.line().text(format!("It waits for approval {approval}."));
            if self.surface == Surface::Telegram && self.app.config.is_quiet(self.app.now()) {
                card.text(" During quiet hours, that waits in /pending.");
                card.row([("Pending", Tap::Command("/pending".into()))]);
            }
        }
        Ok(card)
    }

    /// Says which runs and approvals ended with a finding that has just been closed.
    pub(super) fn add_ended_work(&self, card: &mut Card, finding: &Finding) {
        // The change is made, and a failure to read about it must not pass for a failure to make it.
        for ended in ops::closing::ended_with(self.app, finding).unwrap_or_default() {
            card.line().text(ended);
        }
    }

    /// `/runs` lists the latest, and `/runs N` shows one.
    pub(super) fn runs_command(&self, rest: &str) -> Result<Answer> {
        if let Ok(id) = rest.parse() {
            return Ok(Answer::reply(Notice::Run(ops::runs::get(self.app, id)?.id)));
        }
        let runs = ops::runs::list(self.app, Some(LISTED))?;
        let mut card = Card::of(if runs.is_empty() { "There has been no run yet. /do ID starts one." } else { "" });
        for run in &runs {
            let lead = format!("Run {} {}: ", run.id, run.status);
            self.name(&mut card, &lead, &self.finding(run.finding())?, &run.activity().unwrap_or_default());
            card.row(run.status.is_active().then(|| (format!("Stop run {}", run.id), Tap::Stop(run.id))));
        }
        Ok(Answer::reply(card))
    }

    pub(super) fn stop_run(&self, id: RunId) -> Result<Answer> {
        ops::runs::stop(self.app, &self.actor, id)?;
        Ok(Answer::default().toast(format!("Run {id} is stopped.")))
    }

    /// A reply to a run's card stops it, or else is about its finding.
    pub(super) fn hear_about_run(&self, request: &Request, id: RunId, text: &str) -> Result<Answer> {
        if text.trim_end_matches(['.', '!']).eq_ignore_ascii_case("stop") {
            return Ok(Answer::reply(Card::of(self.stop_run(id)?.toast.unwrap_or_default())));
        }
        self.instruct(request, &[ops::runs::get(self.app, id)?.finding().to_string()], text)
    }
}
