//! Days of events and blocks, as text and as a picture.

use super::Chat;
use crate::calendar::picture::{self, Day, Kind, Row};
use crate::calendar::{Entry, Event, Fate, Label, PRIVATE_ITEM, Proposal, Reading, Span};
use crate::error::Result;
use crate::model::{Attachment, Card, Style, Surface, text, words};
use crate::ops;

const MAX_TITLE: usize = 70;
/// How many of today's events, and how many things that could not be read, a card names.
const EVENTS_TODAY: usize = 16;
const PROBLEMS: usize = 3;

impl Chat<'_> {
    /// A plan day by day, with what it leaves out.
    pub fn add_plan(&self, card: &mut Card, proposal: &Proposal) -> Result<()> {
        let moment = self.app.moment();
        let wishes: Vec<String> = proposal.request.wishes.iter().map(|wish| wish.describe(moment)).collect();
        card.line().faint(self.plan_summary(proposal));
        if !wishes.is_empty() {
            card.line().faint("As you asked: ").text(wishes.join("; "));
        }
        for unread in proposal.unread.iter().take(PROBLEMS) {
            card.line().text(format!("⚠️ Planned without seeing this. {unread}"));
        }
        self.add_days(card, &self.plan_days(proposal)?);
        let removed: Vec<&Entry> = proposal.entries.iter().filter(|entry| entry.fate == Fate::Removed).collect();
        if !removed.is_empty() {
            card.gap().bold("To remove");
        }
        for entry in removed {
            self.add_labelled(card, &entry.label, &words::instant(entry.span.start, moment))?;
        }
        let (named, count) = &proposal.left_out;
        if *count > 0 {
            card.gap().bold("Left out").faint(if *count > named.len() {
                format!(" ({} of {count})", named.len())
            } else {
                String::new()
            });
        }
        named.iter().try_for_each(|left| self.add_labelled(card, &left.label, left.reason.why()))
    }

    pub(super) fn plan_picture(&self, proposal: &Proposal) -> Result<Card> {
        let (heading, summary) =
            (if proposal.request.days == 7 { "Your week" } else { "Your plan" }, self.plan_summary(proposal));
        let bytes = picture::draw(heading, &summary, &self.plan_days(proposal)?, self.app.moment())?;
        Ok(Card { attachment: Some(Attachment { name: "plan.png".into(), bytes }), silent: true, ..Card::of(summary) })
    }

    /// "Mon 1 Mar to Sun 7 Mar · 12 blocks, 14h30".
    fn plan_summary(&self, proposal: &Proposal) -> String {
        let (moment, blocks) = (self.app.moment(), proposal.planned());
        let mut days = proposal.window.days(moment.zone).map(|(day, _)| words::date(day, moment.today()));
        let days = [days.next(), days.last()].into_iter().flatten().collect::<Vec<_>>().join(" to ");
        match blocks.clone().count() {
            0 => format!("{days} · no blocks"),
            count => format!(
                "{days} · {}, {}",
                words::count(count, "block"),
                picture::total(blocks.map(|entry| entry.span.minutes()).sum())
            ),
        }
    }

    fn plan_days(&self, proposal: &Proposal) -> Result<Vec<Day>> {
        let (moment, is_first_plan) =
            (self.app.moment(), proposal.entries.iter().all(|entry| entry.fate == Fate::Added));
        let block = |entry: &Entry| {
            let (number, title) = self.words_of(&entry.label)?;
            let remark = match entry.fate {
                Fate::Added if !is_first_plan => "new".into(),
                Fate::Changed(from) if from == entry.span => "renamed".into(),
                Fate::Changed(from) => format!("was {}", words::instant(from.start, moment)),
                Fate::Yours => "moved by you".into(),
                _ => String::new(),
            };
            let kind = if entry.fate == Fate::Yours { Kind::Yours } else { Kind::Block };
            Ok(Row { span: entry.span, kind, number, title, remark })
        };
        let events = proposal.events.iter().map(|event| Ok(self.event_row(event)));
        Ok(self.by_day(events.chain(proposal.planned().map(block)).collect::<Result<_>>()?, proposal.window))
    }

    /// What some calendars hold, day by day.
    pub fn agenda_card(&self, reading: &Reading, window: Span) -> Result<Card> {
        let (mut card, days) = (Card::default(), self.by_day(self.rows(reading)?, window));
        if days.is_empty() && reading.problems.is_empty() {
            card.text("There is nothing in the calendar on these days.");
        }
        self.add_days(&mut card, &days);
        self.add_caveats(&mut card, reading);
        Ok(card)
    }

    /// Adds today's events under a heading, if there is anything to say.
    pub(super) fn add_events(&self, card: &mut Card, reading: &Reading) -> Result<()> {
        let today = Span::of_days(self.app.moment().today(), 1, self.app.config.zone);
        if !(reading.events.is_empty() && reading.problems.is_empty() && reading.copies.is_empty()) {
            card.gap().bold("Calendar");
        }
        for day in self.by_day(self.rows(reading)?, today) {
            // Where not all fit, what is over goes first.
            let over = day.rows.iter().take_while(|row| row.span.end <= self.app.now()).count();
            let skipped = day.rows.len().saturating_sub(EVENTS_TODAY).min(over);
            card.faint(if day.rows.len() > EVENTS_TODAY {
                format!(" ({EVENTS_TODAY} of {})", day.rows.len())
            } else {
                String::new()
            });
            day.rows.iter().skip(skipped).take(EVENTS_TODAY).for_each(|row| self.add_row(card, "", &day, row));
        }
        if reading.events.is_empty() && reading.problems.is_empty() && !reading.copies.is_empty() {
            card.line().text("No events.");
        }
        self.add_caveats(card, reading);
        Ok(())
    }

    fn add_caveats(&self, card: &mut Card, reading: &Reading) {
        if let Some(oldest) = reading.copies.iter().map(|(_, fetched)| *fetched).min() {
            let names: Vec<&str> = reading.copies.iter().map(|(name, _)| name.as_str()).collect();
            card.line().faint(format!("{}: fetched {} ago", names.join(", "), words::span(self.app.now() - oldest)));
        }
        for problem in reading.problems.iter().take(PROBLEMS) {
            card.line().text(format!("⚠️ {} ", problem.message));
            super::add_hint(card, problem.hint.as_deref().unwrap_or_default());
        }
        if reading.problems.len() > PROBLEMS {
            card.line().text(format!("⚠️ And {} more that cannot be read.", reading.problems.len() - PROBLEMS));
        }
    }

    fn rows(&self, reading: &Reading) -> Result<Vec<Row>> {
        let row = |event: &Event| {
            let row = self.event_row(event);
            let Some(uid) = &event.block else { return Ok(row) };
            let label = Label {
                finding: ops::calendar::finding_of(self.app, uid)?,
                title: event.title.clone(),
                private: event.private,
            };
            self.words_of(&label).map(|(number, title)| Row { kind: Kind::Block, number, title, ..row })
        };
        let mut rows = reading.events.iter().map(row).collect::<Result<Vec<_>>>()?;
        // The same event is often in two calendars.
        rows.dedup_by(|next, last| (next.span, &next.title) == (last.span, &last.title));
        Ok(rows)
    }

    fn event_row(&self, event: &Event) -> Row {
        let title = if self.may_show(event.private) { &event.title } else { "Private event" };
        let kind = if event.busy { Kind::Busy } else { Kind::Free };
        Row { span: event.span, kind, number: String::new(), title: title.into(), remark: String::new() }
    }

    /// A task's number and title as this surface may show them now.
    fn words_of(&self, label: &Label) -> Result<(String, String)> {
        let finding = label.finding.map(|number| crate::store::findings::find(&self.app.store, number)).transpose()?;
        Ok(match finding {
            Some(Some(finding)) => {
                let title = self.shown(&finding).title.clone();
                // The owner approves the words that the calendar gets.
                let is_other = self.surface == Surface::Terminal
                    && label.title != title
                    && self.app.config.privacy.is_private(&finding);
                (format!("#{}", finding.id), if is_other { format!("{} ({title})", label.title) } else { title })
            }
            None if self.may_show(label.private) => (String::new(), label.title.clone()),
            _ => (String::new(), PRIVATE_ITEM.into()),
        })
    }

    fn add_labelled(&self, card: &mut Card, label: &Label, remark: &str) -> Result<()> {
        let (number, title) = self.words_of(label)?;
        let name = format!("{number} {}", text::one_line(&title, MAX_TITLE));
        card.line().text(format!("{}{}", self.indent(), name.trim_start())).faint(format!(" — {remark}"));
        Ok(())
    }

    fn by_day(&self, mut rows: Vec<Row>, window: Span) -> Vec<Day> {
        rows.sort_by_key(|row| row.span);
        let day = |(date, span): (_, Span)| Day {
            date,
            span,
            rows: rows.iter().filter(|row| row.span.falls_in(span)).cloned().collect(),
        };
        window.days(self.app.config.zone).map(day).filter(|day| !day.rows.is_empty()).collect()
    }

    fn indent(&self) -> &'static str {
        if self.surface == Surface::Terminal { "  " } else { "" }
    }

    fn add_days(&self, card: &mut Card, days: &[Day]) {
        let moment = self.app.moment();
        let (first, last) = picture::hours(days, moment);
        for day in days {
            let date = words::date(day.date, moment.today());
            if self.surface == Surface::Terminal {
                // A quarter of an hour to the character.
                let cell = |quarter: u32| {
                    let covers = |row: &&Row| matches!(day.minutes(row.span, moment), (from, to) if from < quarter * 15 + 15 && quarter * 15 < to);
                    let kinds = || day.rows.iter().filter(covers).map(|row| row.kind);
                    if kinds().any(Kind::is_block) {
                        '█'
                    } else if kinds().any(|kind| kind == Kind::Busy) {
                        '░'
                    } else {
                        '·'
                    }
                };
                let bar: String = (first * 4..last * 4).map(cell).collect();
                card.gap()
                    .bold(format!("{date:<15}"))
                    .faint(format!("{first:02} "))
                    .code(bar)
                    .faint(format!(" {last:02}"));
            } else {
                card.gap().bold(date);
            }
            card.faint(
                Some(day.planned())
                    .filter(|minutes| *minutes > 0)
                    .map(|minutes| format!(" · {}", picture::total(minutes)))
                    .unwrap_or_default(),
            );
            day.rows.iter().for_each(|row| self.add_row(card, self.indent(), day, row));
        }
    }

    fn add_row(&self, card: &mut Card, indent: &str, day: &Day, row: &Row) {
        let times = day.times(row.span, self.app.moment());
        let times = if self.surface == Surface::Terminal { format!("{times:<12}") } else { times };
        let name = format!("{} {}", row.number, text::one_line(&row.title, MAX_TITLE));
        let (style, remark) = match row.kind {
            Kind::Block | Kind::Yours => (Style::Plain, row.remark.as_str()),
            Kind::Busy => (if day.planned() > 0 { Style::Faint } else { Style::Plain }, ""),
            Kind::Free => (Style::Faint, "free"),
        };
        card.line().styled(style, format!("{indent}{times} {}", name.trim_start()));
        card.faint(if remark.is_empty() { String::new() } else { format!(" — {remark}") });
    }
}
