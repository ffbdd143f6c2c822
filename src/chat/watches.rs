//! Starting, listing and stopping research jobs in the conversation.

use super::errands::Finish;
use super::{Answer, Chat, error_card};
use crate::error::{Error, Result};
use crate::model::{Card, Errand, ResearchTap, Tap, text, words};
use crate::ops::research::jobs::{self, Watching};
use crate::ops::research::{digest, run};

/// How many watches have buttons.
const BUTTONS: usize = 20;

impl Chat<'_> {
    pub(super) fn watch(&self, text: &str) -> Result<Answer> {
        let (watching, is_new) = jobs::add_said(self.app, text)?;
        let name = &watching.job.name;
        let watching = jobs::set_paused(self.app, name, false)?;
        let mut card = Card::of(if is_new { "Watching " } else { "Already watching " });
        self.describe_watch(&mut card, &watching);
        let warnings = watching.warnings(self.app)?;
        warnings.iter().for_each(|warning| _ = card.gap().append(error_card(warning)));
        if warnings.is_empty() {
            card.gap().text("The first look is under way. After that, what is new comes with the morning's digest.");
        }
        let look = (!warnings.is_empty()).then(|| ("Look now", Tap::Research(ResearchTap::Run(name.clone()))));
        card.row(look.into_iter().chain([("Stop", Tap::Research(ResearchTap::Pause(name.clone(), true)))]));
        let errands = warnings.is_empty().then(|| Errand::Research(name.clone())).into_iter().collect();
        Ok(Answer { errands, ..Answer::reply(card) })
    }

    pub(super) fn watches_card(&self) -> Result<Card> {
        let (watches, mut card) = (jobs::list(self.app)?.0, Card::default());
        if watches.is_empty() {
            card.text("Nothing is being watched. Start like this: ").code("/watch sqlite releases every monday");
            return Ok(card);
        }
        for (watching, number) in watches.iter().zip(1..) {
            card.gap().text(format!("{number}. "));
            self.describe_watch(&mut card, watching);
            let (name, paused) = (&watching.job.name, watching.standing.paused);
            watching.last.iter().for_each(|last| _ = card.line().text(format!("Last time: {}", last.outcome())));
            if self.may_show(watching.is_private()) {
                card.line().code(format!("/unwatch {name}"));
            }
            if number <= BUTTONS {
                card.row([
                    (format!("Look at {number} now"), Tap::Research(ResearchTap::Run(name.clone()))),
                    (
                        format!("{} {number}", if paused { "Resume" } else { "Stop" }),
                        Tap::Research(ResearchTap::Pause(name.clone(), !paused)),
                    ),
                ]);
            }
        }
        Ok(card)
    }

    /// Removes the watch of this name or question.
    pub(super) fn unwatch(&self, which: &str) -> Result<Card> {
        let is_named = |own: &&Watching| own.job.name.eq_ignore_ascii_case(which);
        let asks_it = |own: &&Watching| own.watch.question.as_str().eq_ignore_ascii_case(which);
        let watches = jobs::list(self.app)?.0;
        let sole = watches.iter().find(asks_it).filter(|_| watches.iter().filter(asks_it).count() == 1);
        let watching = watches.iter().find(is_named).or(sole);
        let unknown = || Error::not_found("That names no single watch.").hint("/watches lists them.");
        jobs::remove(self.app, &watching.ok_or_else(unknown)?.job.name)?;
        Ok(Card::of("That watch is removed. Its notes stay."))
    }

    pub(super) fn pause_watch(&self, job: &str, paused: bool) -> Result<Answer> {
        jobs::set_paused(self.app, job, paused)?;
        Ok(Answer::in_place(self.watches_card()?).toast(if paused { "Stopped." } else { "Resumed." }))
    }

    /// Runs a job, and answers with a digest of its own.
    pub(super) fn research(&self, job: &str) -> Result<Finish<'_>> {
        let ran = run::by_hand(self.app, job, &mut drop)?;
        let unsent = digest::unsent(self.app, Some(job))?;
        Ok(Box::new(move || {
            let replies = unsent.issue(self.app, self.surface)?;
            let plainly = if ran.run.has_news() {
                "Nothing that an earlier digest did not have.".into()
            } else {
                ran.run.outcome()
            };
            Ok(if replies.is_empty() {
                Answer::reply(Card::of(plainly))
            } else {
                Answer { replies, ..Answer::default() }
            })
        }))
    }

    fn describe_watch(&self, card: &mut Card, watching: &Watching) {
        let sources = watching.sources();
        let shows = self.may_show(watching.is_private());
        card.bold(if shows {
            text::one_line(watching.watch.question.as_str(), 200)
        } else {
            "a private question".into()
        });
        let next = watching.standing.next_at.map(|next| format!("next {}", words::instant(next, self.app.moment())));
        card.line().faint(format!("{} · {}", watching.job.timetable, next.unwrap_or("stopped".into())));
        card.line().text(match sources.len() {
            0 => "No sources: the models answer alone.".into(),
            1..=4 if shows => format!("From {}", sources.join(", ")),
            count => format!("From {}", words::count(count, "source")),
        });
    }
}
