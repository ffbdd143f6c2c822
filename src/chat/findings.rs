//! The cards about single findings.

use std::borrow::Cow;

use chrono::TimeDelta;

use super::Chat;
use crate::clock::{Timestamp, When};
use crate::error::Result;
use crate::model::{ActionId, Card, Finding, FindingId, Kind, Reminder, Status, Subject, Surface, Tap, text, words};
use crate::ops;
use crate::ops::tasks::{Done, Dossier};
use crate::tasks::{Changed, Undone};

/// How much of a title a line of a list shows.
pub(super) const LINE: usize = 300;
/// How many findings a card names one by one.
pub(super) const NAMED: usize = 25;

impl Chat<'_> {
    /// What there is to know about a finding besides its title, in the words that capture reads.
    pub fn facts(&self, finding: &Finding) -> String {
        let (details, moment) = (&finding.details, self.app.moment());
        let when = |when: When| words::when(when, moment);
        let mut facts: Vec<String> = Vec::new();
        match (finding.status_at(moment), details.snoozed_until) {
            (Status::Open, _) => {}
            (Status::Snoozed, Some(until)) => facts.push(format!("snoozed until {}", when(until))),
            (Status::InProgress, _) => facts.push("in progress".into()),
            (status, _) => facts.push(status.to_string()),
        }
        facts.extend(details.idea.then(|| "idea".into()));
        facts.extend(details.pinned.then(|| "pinned".into()));
        facts.extend(
            details
                .start
                .filter(|start| start.begins(moment.zone) > moment.now)
                .map(|start| format!("starts {}", when(start))),
        );
        facts.extend(finding.due.map(|due| if details.fixed { when(due) } else { format!("due {}", when(due)) }));
        facts.extend(details.repeat.as_ref().map(ToString::to_string));
        facts.extend((details.missed > 0).then(|| format!("{} missed", details.missed)));
        facts.extend(details.reminders.iter().map(|reminder| match *reminder {
            Reminder::At(time) => format!("remind {}", when(time)),
            Reminder::Before(0) => "with a reminder".into(),
            Reminder::Before(minutes) => format!("remind {} before", words::minutes(minutes.into())),
        }));
        facts.extend(details.nag.map(|minutes| format!("nag every {}", words::minutes(minutes.into()))));
        facts.extend(details.waiting_on.as_ref().map(|who| format!("waiting on {who}")));
        facts.extend(details.parent.map(|parent| format!("under #{parent}")));
        facts.extend(details.blocked_by.iter().map(|blocker| format!("after #{blocker}")));
        facts.extend((finding.kind != Kind::Action).then(|| finding.kind.to_string()));
        facts.extend((finding.urgency != Finding::DEFAULT_URGENCY).then(|| words::priority(finding.urgency)));
        facts.extend((finding.domain != Finding::DEFAULT_DOMAIN).then(|| format!("+{}", finding.domain)));
        facts.extend(finding.tags.iter().map(|tag| format!("#{tag}")));
        facts.extend(finding.estimate.map(|minutes| format!("~{}", words::minutes(minutes))));
        facts.join(" · ")
    }

    /// Adds "#12 title — remark" on a line of its own.
    pub(super) fn name(&self, card: &mut Card, lead: &str, finding: &Finding, remark: &str) {
        card.line().text(format!("{lead}#{} {}", finding.id, text::one_line(&self.shown(finding).title, LINE)));
        if !remark.is_empty() {
            card.faint(format!(" — {}", text::one_line(remark, LINE)));
        }
    }

    /// Adds a finding with its facts, on a line of its own.
    pub(super) fn describe(&self, card: &mut Card, lead: &str, finding: &Finding) {
        self.name(card, lead, finding, &self.facts(&self.shown(finding)));
    }

    /// A card that opens with a finding whose words this surface may show.
    pub(super) fn heading(&self, lead: &str, shown: &Finding) -> Card {
        let mut card = Card::about(Subject::Finding(shown.id));
        card.text(format!("{lead}#{} ", shown.id)).bold(&shown.title);
        let facts = self.facts(shown);
        if !facts.is_empty() {
            card.line().faint(facts);
        }
        card
    }

    /// Says how a capture, or its edit, was understood. It repeats private words only if they were typed right here.
    pub fn captured_card(&self, finding: &Finding, action: ActionId) -> Result<Card> {
        let id = finding.id;
        let history = ops::tasks::history(self.app, id)?;
        let typed_here =
            history.iter().all(|entry| entry.actor == self.actor.to_string() || entry.actor.starts_with("job:"));
        let lead = match history.iter().any(|entry| entry.verb == "edited") {
            true => "Edited ",
            false if finding.details.idea => "Parked ",
            false => "Added ",
        };
        let shown = if typed_here { Cow::Borrowed(finding) } else { self.shown(finding) };
        let mut card = self.heading(lead, &shown);
        if let Some(words) = ops::tasks::doubtful_words(self.app, &shown) {
            let reading = if shown.details.repeat.is_some() { "a repeat" } else { "a date" };
            card.line().text(format!("\"{words}\" was read as {reading}, not as part of the title."));
        }
        if ops::tasks::lacks_reminder(self.app, &shown) {
            card.line().text("No reminder is set, as no time could be read. Give it one, such as: tomorrow 9am");
        }
        if self.surface == Surface::Telegram && is_a_command(&shown.title) {
            card.line().text("For the command, undo this and write ").code(format!("/{}", shown.title.to_lowercase()));
        }
        let items = ops::tasks::list_length(finding);
        if let Some(items) = items {
            card.line().text(format!("This looks like a list of {items}. Its other lines are kept with the task."));
        }
        if let Some(twin) = ops::tasks::likely_duplicate(self.app, finding)? {
            self.name(&mut card, "Possible duplicate of ", &twin, "");
        }
        card.row(items.map(|items| (format!("Split into {items} tasks"), Tap::Split(id))));
        if finding.details.idea {
            card.row([("Promote", Tap::Promote(id)), ("Undo", Tap::Undo(action))]);
        } else {
            card.row([done(finding), ("Snooze", self.snooze(finding))]);
            card.row([("Undo", Tap::Undo(action)), ("Keep as typed", Tap::KeepAsTyped(id))]);
        }
        Ok(card)
    }

    /// Says what became of a capture whose reading was taken back.
    pub fn as_typed_card(&self, done: &Done<Finding>) -> Card {
        let mut card = self.heading("Kept as typed: ", &self.shown(&done.what));
        card.row(
            [("Done", Tap::Done(done.what.id))]
                .into_iter()
                .chain(done.action.map(|action| ("Undo", Tap::Undo(action)))),
        );
        card
    }

    pub fn added_card(&self, added: &Done<Vec<Finding>>) -> Card {
        let mut card = Card::of(format!("Added {}:", words::count(added.what.len(), "task")));
        added.what.iter().for_each(|finding| self.describe(&mut card, "", finding));
        card.row(added.action.map(|action| ("Undo", Tap::Undo(action))));
        card
    }

    pub(super) fn reminder_card(&self, finding: &Finding, at: Timestamp) -> Option<Card> {
        let moment = self.app.moment();
        if !self.still_wants_attention(finding) {
            return None;
        }
        let mut card = self.heading("⏰ ", &self.shown(finding));
        if moment.now - at > TimeDelta::minutes(10) {
            card.line().faint(format!("This reminder was for {}.", words::instant(at, moment)));
        }
        let mut buttons = vec![done(finding), ("Snooze", Tap::Snooze(finding.id, AN_HOUR.into()))];
        buttons.extend(skip(finding));
        card.row(buttons);
        Some(card)
    }

    pub(super) fn still_wants_attention(&self, finding: &Finding) -> bool {
        matches!(finding.status_at(self.app.moment()), Status::Open | Status::InProgress)
    }

    pub(super) fn trouble_card(&self, finding: &Finding) -> Option<Card> {
        let shown = self.shown(finding);
        let mut card = self.heading("⚠️ ", &shown);
        shown.evidence.iter().for_each(|line| _ = card.line().text(line));
        self.still_wants_attention(finding).then_some(card)
    }

    /// Says what a change did to each finding.
    pub fn changed_card(&self, done: &Done<Vec<Changed>>) -> Card {
        let mut card = Card::default();
        for changed in &done.what {
            let lead = match changed.verb {
                "edited" | "promoted" | "reopened" if changed.already => "Unchanged: ".into(),
                verb if changed.already => format!("Already {verb}: "),
                verb => format!("{}{}: ", verb[..1].to_uppercase(), &verb[1..]),
            };
            if changed.finding.status.is_closed() && changed.verb != "edited" {
                self.name(&mut card, &lead, &changed.finding, "");
            } else {
                self.describe(&mut card, &lead, &changed.finding);
            }
            if changed.subtasks > 0 {
                let verb = if changed.finding.status.is_closed() { "Closed" } else { "Reopened" };
                card.line().text(format!("{verb} {} with it.", words::count(changed.subtasks, "subtask")));
            }
            if !changed.already {
                self.add_ended_work(&mut card, &changed.finding);
            }
            changed.next.iter().for_each(|next| self.describe(&mut card, "Next: ", next));
            changed.unblocked.iter().take(NAMED).for_each(|free| self.name(&mut card, "Now unblocked: ", free, ""));
        }
        if let [changed] = &done.what[..] {
            let id = changed.finding.id;
            card.subject = Some(Subject::Finding(changed.next.as_ref().map_or(id, |next| next.id)));
            if changed.verb == "snoozed" {
                let phrases = [
                    ("1 hour", AN_HOUR.into()),
                    ("Tomorrow", self.morning_of("tomorrow")),
                    ("Next week", self.morning_of(NEXT_WEEK)),
                ];
                card.row(phrases.map(|(label, phrase)| (label, Tap::Snooze(id, phrase))));
            } else if !changed.finding.status.is_closed() {
                card.row([self::done(&changed.finding), ("Snooze", self.snooze(&changed.finding))]);
            } else if changed.already {
                card.row([("Reopen", Tap::Reopen(id))]);
            }
        }
        card.row(done.action.map(|action| ("Undo", Tap::Undo(action))));
        card
    }

    pub fn undone_card(&self, undone: &Undone) -> Card {
        let mut card =
            Card::of(format!("{} \"{}\":", if undone.any { "Undid" } else { "It is too late to undo" }, undone.verb));
        undone.findings.iter().take(NAMED).for_each(|finding| self.describe(&mut card, "", finding));
        if undone.findings.len() > NAMED {
            card.line().text(format!("and {} more", undone.findings.len() - NAMED));
        }
        undone.findings.iter().take(NAMED).for_each(|finding| self.add_ended_work(&mut card, finding));
        undone.others.iter().for_each(|line| _ = card.line().text(line));
        if undone.partly {
            card.line().text("What has changed again since was left as it is.");
        }
        if let Some(finding) = undone.findings.first() {
            card.subject = Some(Subject::Finding(finding.id));
            self.add_buttons(&mut card, finding);
        }
        card
    }

    /// All about one finding, with the last `entries` of its history.
    pub fn dossier_card(&self, dossier: &Dossier, entries: usize) -> Card {
        let (finding, moment) = (self.shown(&dossier.finding), self.app.moment());
        let mut card = self.heading("", &finding);
        let details = &finding.details;
        card.line().faint(format!("urgency {}, severity {}", finding.urgency, finding.severity));
        card.faint(finding.key.as_ref().map(|key| format!(", key {key}")).unwrap_or_default());
        card.faint(if details.untrusted { ", text from outside" } else { "" });
        if self.app.config.privacy.is_private(&dossier.finding) {
            card.faint(", private");
        }
        if let Some(original) = details.original.as_ref().filter(|original| !original.contains('\n')) {
            card.line().faint(format!("typed as: {original}"));
        }
        if !finding.evidence.is_empty() {
            card.gap().bold("Evidence");
            finding.evidence.iter().for_each(|line| _ = card.line().text(format!("• {line}")));
        }
        if !details.notes.is_empty() {
            card.gap().bold("Notes");
            for note in &details.notes {
                card.line().faint(format!("{}  ", words::instant(note.at, moment))).text(&note.text);
            }
        }
        let related = [
            ("Part of", dossier.parent.as_slice()),
            ("Subtasks", &dossier.subtasks),
            ("Blocked by", &dossier.blockers),
            ("Blocks", &dossier.dependents),
        ];
        for (heading, others) in related.into_iter().filter(|(_, others)| !others.is_empty()) {
            card.gap().bold(heading);
            others.iter().for_each(|other| self.describe(&mut card, "", other));
        }
        self.add_history(&mut card, dossier, entries);
        self.add_buttons(&mut card, &finding);
        card
    }

    pub fn add_buttons(&self, card: &mut Card, finding: &Finding) {
        let id = finding.id;
        if finding.status.is_closed() {
            card.row([("Reopen", Tap::Reopen(id))]);
        } else if finding.details.idea {
            card.row([("Promote", Tap::Promote(id)), ("Drop", Tap::Drop(id))]);
        } else {
            let buttons = [done(finding), ("Snooze", self.snooze(finding)), ("Drop", Tap::Drop(id))];
            card.row(buttons.into_iter().chain(skip(finding)));
        }
    }

    /// One tap puts a finding off until tomorrow morning; the card then offers other times.
    pub fn snooze(&self, finding: &Finding) -> Tap {
        Tap::Snooze(finding.id, self.morning_of("tomorrow"))
    }

    fn morning_of(&self, day: &str) -> String {
        format!("{day} {}", self.app.config.day_start.0.format("%I:%M%P"))
    }
}

const AN_HOUR: &str = "in 1 hour";
pub(super) const NEXT_WEEK: &str = "monday next week";

fn done(finding: &Finding) -> (&'static str, Tap) {
    let slot = finding.slot().filter(|_| finding.details.repeat.is_some());
    ("Done", slot.map_or(Tap::Done(finding.id), |slot| Tap::DoneOnce(finding.id, slot)))
}

fn skip(finding: &Finding) -> Option<(&'static str, Tap)> {
    finding.due.filter(|_| finding.details.repeat.is_some()).map(|due| ("Skip", Tap::Skip(finding.id, due)))
}

/// Whether a title is a command without its slash, such as "done 12".
fn is_a_command(title: &str) -> bool {
    let mut words = title.split_whitespace();
    words.next().is_some_and(|verb| ["done", "undo", "drop", "snooze", "help"].contains(&&*verb.to_lowercase()))
        && words.all(|word| word.parse::<FindingId>().is_ok())
}
