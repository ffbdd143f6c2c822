//! Planning in the conversation.

use chrono::Datelike;

use super::errands::{Finish, answering};
use super::{Answer, Chat};
use crate::approvals::Status;
use crate::calendar::sources::Reach;
use crate::calendar::{Proposal, Request};
use crate::error::{Error, Result};
use crate::model::{ApprovalId, Card, Notice, Subject, Surface, Tap, words};
use crate::ops::approvals::Approval;
use crate::ops::{self, calendar};

impl Chat<'_> {
    /// `/plan [DAYS] [anyway] [WISH]`.
    pub(super) fn plan(&self, said: &str) -> Result<Finish<'_>> {
        let to_sunday = 7 - self.app.moment().today().weekday().num_days_from_monday();
        let periods =
            [("today", 1), ("tomorrow", 2), ("week", 7), ("this week", to_sunday), ("next week", to_sunday + 7)];
        let period = periods.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(said.trim()));
        let said = &period.map_or(said.to_owned(), |(_, days)| days.to_string());
        let (mut request, mut rest) = (Request::default(), said.trim());
        let mut take = |is_option: &dyn Fn(&str, &str) -> bool| {
            let (word, after) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
            is_option(word, after).then(|| {
                rest = after.trim_start().trim_start_matches("days").trim_start_matches([',', ' ']);
                word
            })
        };
        // In "12 first", the number is a task's.
        let is_wish = |words: &str| calendar::read_wishes(self.app, words).is_ok();
        let days = take(&|word, after| {
            let stands_alone = after.is_empty() || after.starts_with("days") || after.contains("anyway");
            word.parse::<u64>().is_ok() && (stands_alone || is_wish(after) && !is_wish(said))
        });
        request.despite_unreadable =
            take(&|word, _| word.trim_start_matches(['-', '—']).eq_ignore_ascii_case("anyway")).is_some();
        if let Some(days) = days {
            request.days =
                days.parse().ok().filter(|days| (1..=Request::MAX_DAYS).contains(days)).ok_or_else(|| {
                    Error::invalid(format!("A plan covers 1 to {} days.", Request::MAX_DAYS)).hint("Try /plan 14.")
                })?;
        }
        let wishes = if rest.is_empty() { Vec::new() } else { calendar::read_wishes(self.app, rest)? };
        let plan = calendar::plan(self.app, request, wishes, Reach::Network)?;
        let picture = self.picture(&plan.proposal)?;
        Ok(Box::new(move || {
            let text = match calendar::propose(self.app, &self.actor, &plan, true)? {
                Some(approval) => Notice::Approval(approval.id),
                None => self.unchanged_card(&plan.proposal)?.into(),
            };
            Ok(Answer { replies: picture.into_iter().chain([text]).collect(), ..Answer::default() })
        }))
    }

    pub(super) fn adjust_plan(&self, id: ApprovalId, said: &str) -> Result<Finish<'_>> {
        let approval = ops::approvals::get(self.app, id)?;
        approval.require_pending(self.app.now())?;
        let proposal = match calendar::adjusted(self.app, calendar::proposal_of(&approval)?, said) {
            Ok(proposal) => proposal,
            Err(error) => {
                let mut card = Card { subject: Some(Subject::Approval(id)), ..super::error_card(&error) };
                card.line().faint("Reply to this message, or tap Adjust first.");
                card.row([("Adjust", Tap::Adjust(id))]);
                return answering(Answer::reply(card));
            }
        };
        let picture = self.picture(&proposal)?;
        Ok(Box::new(move || {
            let text = Notice::Approval(calendar::replace_adjusted(self.app, &self.actor, id, proposal)?.id);
            Ok(Answer { replies: picture.into_iter().chain([text]).collect(), ..Answer::default() })
        }))
    }

    pub(super) fn write_plan(&self, id: ApprovalId) -> Result<Finish<'_>> {
        calendar::apply(self.app, &mut |_, _| {})?;
        let approval = ops::approvals::get(self.app, id)?;
        answering(match approval.status {
            Status::Approved => Answer::reply(written_card(calendar::proposal_of(&approval)?)),
            // The scheduler got there first, and has asked again.
            _ => Answer::default(),
        })
    }

    /// The terminal draws the days in its text instead.
    fn picture(&self, proposal: &Proposal) -> Result<Option<Notice>> {
        (self.surface != Surface::Terminal).then(|| self.plan_picture(proposal).map(Notice::from)).transpose()
    }

    /// The picture of a plan that was asked for outside the conversation, for as long as it is pending.
    pub(super) fn pending_picture(&self, id: ApprovalId) -> Result<Option<Card>> {
        let approval = ops::approvals::get(self.app, id)?;
        let is_wanted = self.surface != Surface::Terminal && approval.status_at(self.app.now()) == Status::Pending;
        is_wanted.then(|| self.plan_picture(calendar::proposal_of(&approval)?)).transpose()
    }

    pub fn unchanged_card(&self, proposal: &Proposal) -> Result<Card> {
        let mut card = Card::default();
        card.bold(if proposal.entries.is_empty() {
            "There is nothing to plan."
        } else {
            "The calendar is as planned."
        });
        self.add_plan(&mut card, proposal)?;
        Ok(card)
    }

    /// What has come of an approved plan.
    pub(super) fn plan_outcome(&self, approval: &Approval) -> Result<String> {
        Ok(match calendar::unwritten(self.app, approval.id)? {
            None => "Approved and written.".into(),
            Some(cause) if cause.is_empty() => "Approved, and being written.".into(),
            Some(cause) => format!("Approved, but not all written yet. {cause}"),
        })
    }
}

pub fn written_card(proposal: &Proposal) -> Card {
    Card::of(format!("The plan is in {}: {}.", proposal.calendar, words::count(proposal.planned().count(), "block")))
}
