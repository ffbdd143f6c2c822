//! Runs in the conversation.

use super::{Answer, Chat};
use crate::error::Result;
use crate::model::{Card, Finding, Notice, Subject, Surface, Tap, Usd, words};
use crate::ops;
use crate::pipeline::{Run, Status};
use crate::process::Transcript;

/// How many runs `/runs` lists.
const LISTED: u32 = 15;
/// How much of a failure's output a card shows.
const DETAIL_BYTES: usize = 1200;
/// And of the answer of a run that changes nothing.
const REPORT_BYTES: usize = 2400;
/// As many buttons as fit a row.
const CHOICES: usize = 8;

impl Chat<'_> {
    /// A run as it stands.
    pub fn run_card(&self, run: &Run) -> Result<Card> {
        let (finding, state) = (self.finding(run.finding())?, &run.state);
        let reveals = self.reveals_run(run)?;
        let mut card = Card::about(Subject::Run(run.id));
        card.bold(format!("Run {} in {}: {}", run.id, run.plan.project.name, run.status));
        self.name(&mut card, "", &finding, "");
        if let Some(activity) = run.activity() {
            let pause = (!state.is_merging()).then_some(("Pause", Tap::PauseRun(run.id)));
            card.line().text(format!("Now {activity}")).row(pause.into_iter().chain([("Stop", Tap::Stop(run.id))]));
        } else if let Some(change) = state.change.as_ref().filter(|_| run.status != Status::Discarded) {
            let place = match run.status {
                Status::Merged => format!(", now in {}", run.plan.project.branch),
                _ if reveals => format!(", on {}", state.branch),
                _ => String::new(),
            };
            card.line().text(format!("{}{place}", ops::runs::size(change)));
        }
        if run.status.is_under_way() && !run.status.is_active() {
            let resume = (run.status == Status::Paused).then_some(("Resume", Tap::ResumeRun(run.id)));
            card.row(resume.into_iter().chain([("Stop", Tap::Stop(run.id))]));
            if run.sprints() > 1 && state.change.is_some() {
                let done = state.sprint + usize::from(run.stage().is_none());
                card.line().text(format!("{done} of {} sprints done", run.sprints()));
            }
        }
        if run.status == Status::Waiting && state.checkpoint.is_none() {
            card.line().text("It waits for your answer.");
        }
        if run.status == Status::Passed && !run.plan.workflow.changes_files() && reveals {
            let limit = if self.surface == Surface::Terminal { usize::MAX } else { REPORT_BYTES };
            card.line().text(Transcript::clip(&ops::runs::report(run), limit));
        }
        if let cost @ Usd(1..) = ops::runs::cost(self.app, run)? {
            card.line().faint(format!("Cost: {cost}"));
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

    /// The questions that a run has open. In Telegram it shows one at a time, so that a reply has one meaning.
    pub fn questions_card(&self, run: &Run) -> Result<Card> {
        let (id, mut card) = (run.id, Card::about(Subject::Run(run.id)));
        let open: Vec<_> = run.state.open_questions().filter(|_| run.status == Status::Waiting).collect();
        if open.is_empty() {
            card.text(format!(
                "Run {id} has no open question{}.",
                if run.status.is_active() { ", and goes on" } else { "" }
            ));
            return Ok(card);
        }
        card.bold(format!("Run {id} has {}", words::count(open.len(), "question")));
        if !self.reveals_run(run)? {
            card.line().text("It is private: ").code(format!("lodge runs show {id}")).text(" shows what it asks.");
            return Ok(card);
        }
        let in_terminal = self.surface == Surface::Terminal;
        for (number, asked) in open.into_iter().take(if in_terminal { usize::MAX } else { 1 }) {
            card.line().text(format!("Q{number}: {}", asked.question));
            for (choice, option) in (1..).zip(&asked.options) {
                card.line().text(format!("  {choice}. {option}"));
            }
            let choices = (1..=asked.options.len().min(CHOICES)).filter(|_| !in_terminal);
            card.row(choices.map(|choice| (choice.to_string(), Tap::Answer(id, number, choice))));
        }
        if !in_terminal {
            card.line().faint("Reply to this message with your answer.");
        }
        Ok(card)
    }

    /// Whether this surface may show what was derived from a run's findings.
    pub(super) fn reveals_run(&self, run: &Run) -> Result<bool> {
        Ok(self.reveals(&self.finding(run.finding())?, ops::runs::sensitivity(self.app, run)?))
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
            let run = ops::runs::get(self.app, id)?;
            let asks = run.status == Status::Waiting && run.state.checkpoint.is_none();
            let replies = [Notice::Run(id)].into_iter().chain(asks.then_some(Notice::Asked(id))).collect();
            return Ok(Answer { replies, ..Answer::default() });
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
}
