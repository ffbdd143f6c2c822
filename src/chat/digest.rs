//! The research digest: a card for the whole, and one for each item.

use super::{Answer, Chat};
use crate::error::{Error, Result};
use crate::model::{Card, DigestId, Errand, ItemId, Notice, ResearchTap, Sensitivity, Tap, text, words};
use crate::ops::research::digest::{self, Listed, Section};

/// How many jobs the first card names, and how many claims and failures of each.
const JOBS: usize = 12;
const LINES: usize = 3;

impl Chat<'_> {
    /// Whether words that belong to no finding may appear here. Cards that hold them then carry its label.
    pub(super) fn may_show(&self, private: bool) -> bool {
        let shows = self.app.config.privacy.shows_in(self.surface);
        if private && shows {
            self.revealed.set(Sensitivity::Private);
        }
        !private || shows
    }

    pub(super) fn digest_card(&self, id: DigestId) -> Result<Card> {
        let mut sections = digest::get(self.app, id)?.sections;
        sections.sort_by_key(|section| section.failures.is_empty());
        let mut card = Card { silent: true, ..Card::default() };
        card.bold("Research digest");
        for section in sections.iter().take(JOBS) {
            self.add_job(&mut card, section)?;
        }
        if sections.len() > JOBS {
            let failing = sections[JOBS..].iter().filter(|section| !section.failures.is_empty()).count();
            let failing = if failing > 0 { format!(", {failing} with a failing source") } else { String::new() };
            card.gap().text(format!("And {}{failing}.", words::count(sections.len() - JOBS, "more job")));
        }
        Ok(card)
    }

    fn add_job(&self, card: &mut Card, section: &Section) -> Result<()> {
        let count = if section.count > 0 { format!(" · {} new", section.count) } else { String::new() };
        let failed = format!("⚠ {} could not be read", words::count(section.failures.len(), "source"));
        if !self.may_show(digest::is_private(self.app, section)?) {
            let finding = self.finding(section.finding).ok();
            let title = finding.and_then(|finding| finding.details.safe_title);
            card.gap().bold(title.unwrap_or_else(|| format!("Private item {}", section.finding))).text(count);
            if !section.failures.is_empty() {
                card.line().text(format!("{failed}."));
            }
            card.line().faint("Read it with ").code("lodge research digest");
            return Ok(());
        }
        card.gap().bold(text::one_line(&section.question, 120)).text(count);
        section
            .news
            .iter()
            .take(LINES)
            .for_each(|claim| _ = card.line().text(format!("• {}", text::one_line(claim, 240))));
        if section.failures.len() > LINES {
            card.line().text(format!("{failed}, among them:"));
        }
        for failure in section.failures.iter().take(LINES) {
            card.line().text(format!("⚠ Could not read {}", text::one_line(&failure.to_string(), 200)));
        }
        section.remarks.iter().take(LINES).for_each(|remark| _ = card.line().faint(text::one_line(remark, 200)));
        Ok(())
    }

    pub(super) fn item_card(&self, id: DigestId, item: ItemId) -> Result<Option<Card>> {
        let Some(Listed { digest, section, item }) = digest::find(self.app, id, item)? else { return Ok(None) };
        if !self.may_show(digest::is_private(self.app, &section)?) {
            return Ok(None);
        }
        let mut card = Card { silent: true, ..Card::default() };
        card.bold(text::one_line(&item.title, 160));
        item.excerpt(140).into_iter().for_each(|excerpt| _ = card.text(format!(" — {excerpt}")));
        match &item.url {
            Some(url) => card.line().text(url),
            None => card.line().faint(text::one_line(&item.source, 100)),
        };
        let button =
            |label: &str, done: bool, tap| (format!("{}{label}", if done { "✓ " } else { "" }), Tap::Research(tap));
        card.row([
            button("Make task", item.task.is_some(), ResearchTap::MakeTask(id, item.id)),
            button("Save", item.saved.is_some(), ResearchTap::Save(id, item.id)),
        ]);
        card.row([
            button("More like this", item.liked == Some(true), ResearchTap::Like(id, item.id, true)),
            button("Less like this", item.liked == Some(false), ResearchTap::Like(id, item.id, false)),
        ]);
        let left = digest.items.len() - digest.shown;
        if left > 0 && is_last_shown(&digest, item.id) {
            card.row([button(&format!("Show more ({left} left)"), false, ResearchTap::Next(id, item.id))]);
        }
        Ok(Some(card))
    }

    pub(super) fn tap_research(&self, tap: &ResearchTap) -> Result<Answer> {
        let on_item = |id: &DigestId, item: &ItemId, act: &dyn Fn(&mut Listed) -> Result<Answer>| {
            let gone = || Error::refused("That item went with its research job.");
            let answer = act(&mut digest::find(self.app, *id, *item)?.ok_or_else(gone)?)?;
            Ok(Answer { in_place: Some(Notice::DigestItem(*id, *item)), ..answer })
        };
        let toast = |text: &str| Answer::default().toast(text);
        match tap {
            ResearchTap::MakeTask(id, item) => on_item(id, item, &|listed| {
                Ok(toast(&format!("It is task #{} now.", listed.make_task(self.app, &self.actor)?.id)))
            }),
            ResearchTap::Save(id, item) => {
                on_item(id, item, &|listed| listed.save(self.app).map(|()| toast("Saved as a note in research/saved.")))
            }
            ResearchTap::Like(id, item, more) => on_item(id, item, &|listed| {
                listed.like(self.app, *more)?;
                Ok(toast(if *more { "Items like this will come sooner." } else { "Items like this will come later." }))
            }),
            ResearchTap::Next(id, item) => on_item(id, item, &|listed| {
                if !is_last_shown(&listed.digest, *item) {
                    return Err(Error::refused("They are below already."));
                }
                Ok(Answer { replies: digest::next_page(self.app, &listed.digest)?, ..Answer::default() })
            }),
            ResearchTap::Pause(job, paused) => self.pause_watch(job, *paused),
            ResearchTap::Run(job) => Ok(Answer::errand(Errand::Research(job.clone())).toast("Looking…")),
        }
    }
}

fn is_last_shown(digest: &digest::Digest, item: ItemId) -> bool {
    digest.items[..digest.shown].last().is_some_and(|(last, _)| *last == item)
}
