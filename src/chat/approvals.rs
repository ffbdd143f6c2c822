//! Approvals in the conversation: their cards, and the ways to answer one.

use super::{Answer, Chat, Said};
use crate::approvals::{Preview, Question, Status};
use crate::error::{Error, Result};
use crate::model::{ApprovalId, Card, Errand, Finding, FindingId, Notice, Sensitivity, Subject, Surface, Tap, words};
use crate::ops::approvals::{Action, Approval, Promotion};
use crate::ops::{self, adjusting};

/// How many cards `/pending` sends.
const PENDING_CARDS: usize = 10;
/// Away from the terminal, each line of a preview shows this many bytes, so that a long one hides no other.
const LINE_BYTES: usize = 1000;
/// And the lines share this many more, which make about four messages.
const SHARED_BYTES: usize = 16_000;

impl Chat<'_> {
    /// A question while the approval is pending, and its outcome afterwards.
    pub fn approval_card(&self, approval: &Approval) -> Result<Card> {
        let (id, finding) = (approval.id, approval.finding.map(|id| self.finding(id)).transpose()?.unwrap_or_default());
        let mut card = Card::about(Subject::Approval(id));
        card.bold(format!("Approval {id}: {}", approval.action.headline()));
        let is_plan = matches!(approval.action, Action::Plan(_));
        if approval.finding.is_some() {
            self.name(&mut card, "", &finding, "");
        }
        let finding = match &approval.action {
            Action::Call(call) => call.private_finding(self.app)?.unwrap_or_default(),
            Action::Operate(operation) => self.finding(operation.finding)?,
            _ => finding,
        };
        let outcome = match approval.status_at(self.app.now()) {
            Status::Pending => {
                if let Action::Plan(proposal) = &approval.action {
                    self.add_plan(&mut card, proposal)?;
                    card.line();
                }
                let outside = (self.surface != Surface::Terminal)
                    .then(|| ops::incidents::operating::preview_for_outside(approval));
                self.add_preview(&mut card, outside.as_ref().unwrap_or(&approval.preview), &finding);
                card.line().faint(format!("Expires {}", words::instant(approval.expires_at, self.app.moment())));
                card.row([("Approve", Tap::Approve(id)), ("Adjust", Tap::Adjust(id)), ("Reject", Tap::Reject(id))]);
                return Ok(card);
            }
            Status::Approved if matches!(approval.action, Action::Embed { .. }) => {
                "Approved. It starts in the background.".into()
            }
            Status::Approved if matches!(approval.action, Action::Call(_)) => "Approved, and done.".into(),
            Status::Approved if matches!(approval.action, Action::Operate(_)) => {
                "Approved. The outcome follows.".into()
            }
            Status::Approved if matches!(approval.action, Action::Fleet(_)) => {
                let fleet = ops::fleets::of_finding(self.app, finding.id)?.map(|fleet| fleet.id).unwrap_or_default();
                format!("Approved, for fleet {fleet}.")
            }
            Status::Approved if is_plan => self.plan_outcome(approval)?,
            Status::Outdated if is_plan => "Outdated.".into(),
            Status::Approved => format!("Approved, for run {}.", approval.run.unwrap_or_default()),
            Status::Rejected if matches!(approval.action, Action::Merge { .. }) => {
                "Rejected, and the run is discarded.".into()
            }
            Status::Rejected if let Action::Proceed { run, .. } = approval.action => match approval.feedback {
                Some(_) => format!("Rejected, so run {run} does it again with your feedback."),
                None => format!("Rejected, so run {run} is stopped."),
            },
            Status::Rejected => "Rejected.".into(),
            Status::Adjusted => "Adjusted.".into(),
            Status::Outdated if finding.status.is_closed() && approval.successor.is_none() => {
                format!("Withdrawn, as #{} is {}.", finding.id, finding.status)
            }
            Status::Outdated => "Outdated, so nothing was done.".into(),
            Status::Expired => "Expired, so nothing was done.".into(),
            Status::Void => "Void, as it came back from a backup.".into(),
        };
        card.line().text(outcome);
        card.text(approval.successor.map(|next| format!(" Approval {next} took its place.")).unwrap_or_default());
        Ok(card)
    }

    /// What an approval would show.
    pub fn question_card(&self, question: &Question<Action>) -> Result<Card> {
        let mut card = Card::default();
        card.bold(question.action.headline());
        let finding = match &question.action {
            Action::Start(plan) if plan.options.is_request => {
                card.line().text(&plan.task.title);
                Finding::default()
            }
            _ => self
                .finding(question.finding.unwrap_or_default())
                .inspect(|finding| self.name(&mut card, "", finding, ""))?,
        };
        self.add_preview(&mut card, &question.preview, &finding);
        Ok(card)
    }

    fn add_preview(&self, card: &mut Card, preview: &Preview, finding: &Finding) {
        let reveals = self.reveals(finding, preview.sensitivity);
        let mut room = if self.surface == Surface::Terminal { usize::MAX } else { SHARED_BYTES };
        let mut left_out = 0;
        for line in preview.lines.iter().filter(|line| reveals || !line.derived) {
            let (shown, rest) = line.text.split_at(line.text.floor_char_boundary(room.saturating_add(LINE_BYTES)));
            room -= shown.len().saturating_sub(LINE_BYTES);
            left_out += rest.chars().count();
            let text =
                if shown.contains('\n') { format!("\n{shown}").replace('\n', "\n  ") } else { format!(" {shown}") };
            card.line().faint(format!("{}:", line.label)).text(text).bold(if rest.is_empty() { "" } else { " [cut]" });
        }
        if left_out > 0 {
            card.line().bold(format!("There is more: this card leaves out {}.", words::count(left_out, "character")));
            card.text(" Read it all with ").code("lodge list-approvals").text(" before you approve.");
        }
        if !reveals && preview.lines.iter().any(|line| line.derived) {
            card.line().text("The rest is private: ").code("lodge list-approvals").text(" shows it.");
        }
    }

    /// Whether this surface may show text that was derived from a finding when it had the label `then`.
    pub(super) fn reveals(&self, finding: &Finding, then: Sensitivity) -> bool {
        let privacy = &self.app.config.privacy;
        let sensitivity = then.max(privacy.sensitivity(finding));
        let reveals = sensitivity == Sensitivity::Ordinary || privacy.shows_in(self.surface);
        if reveals {
            self.revealed.set(self.revealed.get().max(sensitivity));
        }
        reveals
    }

    /// Adds a line and a button for the pending approvals, if there are any.
    pub(super) fn add_pending(&self, card: &mut Card) -> Result<()> {
        let count = ops::approvals::pending(self.app)?.len();
        if count > 0 {
            card.gap().text(format!("Waiting for you: {}", words::count(count, "approval")));
            card.row([("Pending", Tap::Command("/pending".into()))]);
        }
        Ok(())
    }

    pub(super) fn pending_command(&self) -> Result<Answer> {
        let pending = ops::approvals::pending(self.app)?;
        let mut replies: Vec<Notice> =
            pending.iter().take(PENDING_CARDS).map(|approval| Notice::Approval(approval.id)).collect();
        match pending.len().saturating_sub(PENDING_CARDS) {
            _ if pending.is_empty() => replies.push(Card::of("No approval is pending.").into()),
            0 => {}
            more => replies.push(Card::of(format!("And {more} more, once these are decided.")).into()),
        }
        Ok(Answer { replies, ..Answer::default() })
    }

    /// `/do ID [PROJECT]`.
    pub(super) fn do_command(&self, rest: &str, reply_to: Option<Subject>) -> Result<Answer> {
        let (name, project) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let finding = match (name, reply_to) {
            ("", Some(Subject::Finding(id))) => self.finding(id)?,
            ("", _) => return Err(Error::invalid("/do needs a finding's number.").hint("/priority lists them.")),
            (name, _) => ops::tasks::get(self.app, name)?,
        };
        let projects = ops::projects::list(self.app)?;
        if !project.is_empty() || projects.len() < 2 || ops::checkouts::project_of(self.app, &finding)?.is_some() {
            return self.promote(finding.id, Some(project.trim()).filter(|name| !name.is_empty())).map(Answer::reply);
        }
        let mut card = Card::of("In which project?");
        self.name(&mut card, "", &finding, "");
        for row in projects.chunks(3) {
            card.row(row.iter().map(|project| (&project.name, Tap::Do(finding.id, project.name.clone()))));
        }
        Ok(Answer::reply(card))
    }

    pub(super) fn promote(&self, finding: FindingId, project: Option<&str>) -> Result<Notice> {
        let promotion = Promotion { finding: &finding.to_string(), project, workflow: None };
        Ok(Notice::Approval(ops::approvals::promote(self.app, &self.actor, promotion)?.id))
    }

    /// `/approve N`, `/reject N [WHY]` and `/adjust N TEXT`. A reply to a card needs no number.
    pub(super) fn decision_command(&self, verb: &str, rest: &str, reply_to: Option<Subject>) -> Result<Answer> {
        let (number, text) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        let (id, text) = match (number.parse(), reply_to) {
            (Ok(id), _) => (id, text.trim()),
            (Err(_), Some(Subject::Approval(id))) => (id, rest),
            _ => {
                return Err(Error::invalid(format!("/{verb} needs an approval's number.")).hint("/pending lists them."));
            }
        };
        match verb {
            "approve" if text.is_empty() => self.decided(&ops::approvals::approve(self.app, &self.actor, id, None)?),
            "reject" => self.decided(&ops::approvals::reject(self.app, &self.actor, id, Some(text))?),
            _ if text.is_empty() => self.ask_for_adjustment(id),
            _ if matches!(ops::approvals::get(self.app, id)?.action, Action::Plan(_)) => {
                Ok(Answer::errand(Errand::AdjustPlan(id, text.into())))
            }
            // "/approve 3 but keep the old name" is not what approval 3 showed.
            _ => Ok(Answer::reply(Notice::Approval(ops::approvals::adjust(self.app, &self.actor, id, text)?.id))),
        }
    }

    fn decided(&self, approval: &Approval) -> Result<Answer> {
        Ok(Answer { errands: errands_after(approval), ..Answer::reply(self.approval_card(approval)?) })
    }

    /// Takes text that answers an approval's card, or the question of what to adjust.
    pub(super) fn hear_about_approval(&self, said: &Said<'_>) -> Result<Option<Answer>> {
        let text = said.text.trim();
        let replied_to = match said.reply_to {
            Some(Subject::Approval(id)) => Some(id),
            Some(_) => return Ok(None),
            None => None,
        };
        let asked = adjusting::take(self.app, &self.actor, said.sent)?;
        let Some(id) = replied_to.or(asked) else { return Ok(None) };
        let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let (verb, rest) = match (word.to_lowercase().trim_end_matches(['.', '!', ':', ',']), rest) {
            ("cancel", "") => return Ok(Some(Answer::reply(Card::of(format!("Approval {id} stays as it is."))))),
            // "Reject empty input too" is then an instruction.
            _ if asked == Some(id) => ("adjust", text),
            ("approve" | "yes" | "ok", "") => ("approve", ""),
            ("reject", why) | ("no", why @ "") => ("reject", why),
            ("adjust", text) => ("adjust", text),
            _ => ("adjust", text),
        };
        self.decision_command(verb, &format!("{id} {rest}"), None).map(Some)
    }

    fn ask_for_adjustment(&self, id: ApprovalId) -> Result<Answer> {
        adjusting::begin(self.app, &self.actor, id)?;
        let mut card = Card::about(Subject::Approval(id));
        card.text(format!("What should be different about approval {id}? Write it in your next message."));
        card.line().faint(format!("After {}, a message is a task again.", words::span(adjusting::PATIENCE)));
        card.row([("Cancel", Tap::CancelAdjust(id))]);
        Ok(Answer::reply(card))
    }

    pub(super) fn cancel_adjustment(&self, id: ApprovalId) -> Result<Answer> {
        adjusting::cancel(self.app, &self.actor, id)?;
        Ok(Answer::in_place(Card::of(format!("Cancelled. Approval {id} was not adjusted this time."))))
    }

    /// Acts on Approve, Adjust or Reject. The card may be days old, and may be tapped twice.
    pub(super) fn tap_approval(&self, id: ApprovalId, tap: &Tap) -> Result<Answer> {
        let current = Answer::in_place(Notice::Approval(id));
        if let Err(over) = ops::approvals::get(self.app, id)?.require_pending(self.app.now()) {
            return Ok(current.toast(over.message));
        }
        match tap {
            Tap::Adjust(_) => self.ask_for_adjustment(id),
            Tap::Reject(_) => {
                ops::approvals::reject(self.app, &self.actor, id, None).map(|_| current.toast("Rejected."))
            }
            _ => {
                let errands = errands_after(&ops::approvals::approve(self.app, &self.actor, id, None)?);
                Ok(Answer { errands, ..current.toast("Approved.") })
            }
        }
    }
}

/// The slow work that a decision leaves to do. A run has a worker of its own.
fn errands_after(approval: &Approval) -> Vec<Errand> {
    let is_granted_plan = approval.status == Status::Approved && matches!(approval.action, Action::Plan(_));
    is_granted_plan.then_some(Errand::WritePlan(approval.id)).into_iter().collect()
}
