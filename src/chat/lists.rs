//! The cards that list findings.

use super::Chat;
use super::findings::NAMED;
use crate::calendar::Reading;
use crate::clock::When;
use crate::error::Result;
use crate::hub::{Filter, Ranked, Section, Today};
use crate::model::{Card, Tap, words};
use crate::ops;

const PAGE: usize = 5;

impl Chat<'_> {
    pub(super) fn today_card(&self, heading: &str) -> Result<Card> {
        self.day_card(heading, &ops::hub::today(self.app)?, &ops::calendar::today(self.app))
    }

    pub(super) fn brief_card(&self) -> Result<Option<Card>> {
        let (today, calendar) = (ops::hub::today(self.app)?, ops::calendar::today(self.app));
        let is_blank =
            today.is_empty() && today.later.is_empty() && calendar.events.is_empty() && calendar.problems.is_empty();
        (!is_blank).then(|| self.day_card("Morning brief", &today, &calendar)).transpose()
    }

    pub fn day_card(&self, heading: &str, today: &Today, calendar: &Reading) -> Result<Card> {
        let moment = self.app.moment();
        let mut card = Card::default();
        card.bold(format!("{heading}, {}", words::date(moment.today(), moment.today())));
        if today.is_empty() {
            card.line().text(self.nothing_open()?);
        }
        let incidents = self.add_incidents(&mut card)?;
        let today = &today.without(&incidents);
        self.add_events(&mut card, calendar)?;
        self.add_section(&mut card, "Due today", &today.due);
        if !today.later.is_empty() {
            heading_of(&mut card, "Later today", today.later.len().min(PAGE), today.later.len());
        }
        for (due, finding) in today.later.iter().take(PAGE) {
            self.name(&mut card, &self.time_today(Some(*due)), finding, "");
        }
        self.add_section(&mut card, "Overdue", &today.overdue);
        self.add_section(&mut card, "Next", &Section { shown: today.next.clone(), total: 0 });
        let first = today.due.shown.iter().chain(&today.overdue.shown).chain(&today.next).take(PAGE);
        card.row(first.map(|ranked| (format!("#{}", ranked.finding.id), Tap::Show(ranked.finding.id))));
        self.add_pending(&mut card)?;
        Ok(card)
    }

    fn nothing_open(&self) -> Result<String> {
        Ok(ops::hub::only_later(self.app)?.unwrap_or_else(|| "Nothing is open.".into()))
    }

    pub fn wrap_up_card(&self) -> Result<Option<Card>> {
        let wrap_up = ops::hub::wrap_up(self.app)?;
        let (done, count) = &wrap_up.done;
        let mut card = Card::default();
        card.bold("Evening wrap-up").gap().bold(format!("Done today: {count}"));
        done.iter().for_each(|finding| self.name(&mut card, "✓ ", finding, ""));
        self.add_section(&mut card, "Still open", &wrap_up.left);
        self.add_section(&mut card, "Tomorrow", &wrap_up.tomorrow);
        card.row(
            wrap_up.left.shown.iter().map(|ranked| (format!("#{}", ranked.finding.id), Tap::Show(ranked.finding.id))),
        );
        Ok((count + wrap_up.left.total + wrap_up.tomorrow.total > 0).then_some(card))
    }

    fn add_section(&self, card: &mut Card, heading: &str, section: &Section) {
        if section.shown.is_empty() {
            return;
        }
        heading_of(card, heading, section.shown.len(), section.total);
        for ranked in &section.shown {
            self.name(card, &self.time_today(ranked.finding.due), &ranked.finding, &ranked.why());
        }
    }

    /// What leads the line of a finding that is due at a time of today.
    fn time_today(&self, due: Option<When>) -> String {
        let moment = self.app.moment();
        let time = due.and_then(When::instant).filter(|time| time.day(moment.zone) == moment.today());
        time.map(|time| format!("{} ", words::clock(time, moment))).unwrap_or_default()
    }

    /// A page of the ranking.
    pub(super) fn page_card(&self, query: &str, offset: usize) -> Result<Card> {
        let filter = ops::hub::filter(self.app, Filter::default(), query)?;
        let (ranking, total) = ops::hub::head(self.app, &filter, offset.saturating_add(PAGE))?;
        let offset = offset.min(total.saturating_sub(1) / PAGE * PAGE);
        let page: &[Ranked] = ranking.get(offset..).unwrap_or_default();
        if page.is_empty() {
            return Ok(Card::of(if query.is_empty() {
                self.nothing_open()?
            } else {
                "Nothing that is open matches.".into()
            }));
        }
        let mut card = Card::default();
        card.bold(format!("Priority {query}").trim_end()).faint(format!(
            " ({} to {} of {total})",
            offset + 1,
            offset + page.len()
        ));
        for (place, ranked) in (offset + 1..).zip(page) {
            self.name(&mut card, &format!("{place}. "), &ranked.finding, &ranked.why());
        }
        let ids = || page.iter().map(|ranked| ranked.finding.id);
        card.row(
            ids().map(|finding| (format!("✓ #{finding}"), Tap::DoneOnPage { finding, query: query.into(), offset })),
        );
        card.row(ids().map(|finding| (format!("#{finding}"), Tap::Show(finding))));
        let turns =
            [("‹ Back", offset.checked_sub(PAGE)), ("Next ›", Some(offset + PAGE).filter(|next| *next < total))];
        card.row(
            turns
                .into_iter()
                .filter_map(|(label, offset)| Some((label, Tap::Page { query: query.into(), offset: offset? }))),
        );
        Ok(card)
    }

    /// The newest findings that match, whatever their state.
    pub(super) fn list_card(&self, query: &str) -> Result<Card> {
        let (newest, total) =
            ops::hub::newest(self.app, &ops::hub::filter(self.app, Filter::default(), query)?, NAMED)?;
        let mut card = Card::default();
        match total {
            0 => card.text("Nothing matches."),
            total if total > NAMED => card.bold(format!("The newest {NAMED} of {total}")),
            total => card.bold(words::count(total, "finding")),
        };
        newest.iter().rev().for_each(|finding| self.describe(&mut card, "", finding));
        Ok(card)
    }
}

fn heading_of(card: &mut Card, heading: &str, shown: usize, total: usize) {
    card.gap().bold(heading);
    if total > shown {
        card.faint(format!(" (top {shown} of {total})"));
    }
}
