//! The coming days, as the calendars have them or as a plan would leave them.

use chrono::{NaiveDate, Timelike};
use maud::{Markup, html};

use super::approval;
use crate::calendar::{Entry, Event, Fate, Proposal, Request, Span};
use crate::clock::{Moment, Timestamp, When};
use crate::error::Result;
use crate::hub::Filter;
use crate::model::{FindingId, text, words};
use crate::ops::approvals::Action;
use crate::ops::{self, App};
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

/// How many of the findings that are due on a day are named.
const DUE: usize = 3;

/// An event or a block.
pub struct Slot<'a> {
    span: Span,
    title: &'a str,
    /// `busy`, `free` or `block`.
    class: &'static str,
    finding: Option<FindingId>,
    remark: String,
}

impl<'a> Slot<'a> {
    fn of_event(event: &'a Event) -> Self {
        let class = match event.block {
            Some(_) => "block",
            None if event.busy => "busy",
            None => "free",
        };
        Self { span: event.span, title: &event.title, class, finding: None, remark: String::new() }
    }

    /// It has the very words that the calendar would get.
    fn of_entry(entry: &'a Entry, is_first_plan: bool, moment: Moment) -> Self {
        let remark = match entry.fate {
            Fate::Added if !is_first_plan => "new".into(),
            Fate::Changed(from) if from == entry.span => "renamed".into(),
            Fate::Changed(from) => format!("was {}", words::instant(from.start, moment)),
            Fate::Yours => "moved by you".into(),
            Fate::Added | Fate::Kept | Fate::Removed => String::new(),
        };
        Self { span: entry.span, title: &entry.label.title, class: "block", finding: entry.label.finding, remark }
    }
}

pub fn slots_of<'a>(app: &App, events: &'a [Event]) -> Result<Vec<Slot<'a>>> {
    let slot = |event: &'a Event| {
        let finding = event.block.as_ref().map(|uid| ops::calendar::finding_of(app, uid)).transpose()?.flatten();
        Ok(Slot { finding, ..Slot::of_event(event) })
    };
    events.iter().map(slot).collect()
}

pub fn page(visit: &Visit<'_>) -> Result<Page> {
    let (app, moment) = (visit.app, visit.app.moment());
    let window = Span::of_days(moment.today(), Request::DAYS, moment.zone);
    let reading = ops::calendar::glance(app, window);
    let pending = ops::approvals::pending(app)?.into_iter().find(|approval| matches!(approval.action, Action::Plan(_)));
    let due = |day: NaiveDate| {
        let days = (day - moment.today()).num_days() as i32;
        let filter = Filter { due_from: Some(days), due_within: Some(days), ..Filter::default() };
        let (first, total) = ops::hub::head(app, &filter, DUE)?;
        let query = if days == 0 { "due:0 !is:overdue".into() } else { format!("due:{days} !due:{}", days - 1) };
        Ok(html! { @if total > 0 { ul.agenda {
            @for ranked in &first { li.due {
                @let at = ranked.finding.due.and_then(When::instant);
                time { "due" @if let Some(at) = at { " " (words::clock(at, moment)) } }
                a href={ "findings/" (ranked.finding.id) } dir="auto" { (text::one_line(&ranked.finding.title, 120)) }
            } }
            @if total > first.len() {
                li.due {
                    time {} a.faint href=(parts::address("list", &[("q", &query)])) {
                        "and " (total - first.len()) " more"
                    }
                }
            }
        } } })
    };
    let dues = window.days(moment.zone).map(|(day, _)| due(day)).collect::<Result<Vec<Markup>>>()?;
    let last = window.days(moment.zone).last().map_or(moment.today(), |(day, _)| day);
    Ok(Section::Week.page(html! {
        (parts::heading(&format!(
            "{} to {}",
            moment.today().format("%-d %B"),
            last.format("%-d %B"),
        ), "The week", html! {
            (parts::post("act", ("text", "/plan"), if pending.is_some() { "" } else { "primary" }, "Plan the week"))
        }))
        @for problem in &reading.problems { (parts::warning(&problem.into())) }
        @if let Some(pending) = &pending { (approval::render(visit, pending)?) h2 { "As it stands" } }
        (days(&slots_of(app, &reading.events)?, window, &dues, moment))
    }))
}

/// All that a plan would do.
pub fn proposal(proposal: &Proposal, moment: Moment) -> Markup {
    let is_first_plan = proposal.entries.iter().all(|entry| entry.fate == Fate::Added);
    let blocks = proposal.planned().map(|entry| Slot::of_entry(entry, is_first_plan, moment));
    let mut slots: Vec<Slot<'_>> = proposal.events.iter().map(Slot::of_event).chain(blocks).collect();
    slots.sort_by_key(|slot| slot.span);
    let (left_out, count) = &proposal.left_out;
    html! {
        @for unread in &proposal.unread { p.warning { "Planned without seeing this. " (unread) } }
        (days(&slots, proposal.window, &[], moment))
        dl.preview {
            @for wish in &proposal.request.wishes { dt { "As you asked" } dd { (wish.describe(moment)) } }
            @for entry in proposal.entries.iter().filter(|entry| entry.fate == Fate::Removed) {
                dt { "To remove" } dd { (entry.label.title) ", " (words::instant(entry.span.start, moment)) }
            }
            @if *count > 0 {
                dt { "Left out" }
                dd {
                    @for left in left_out { div { (left.label.title) span.faint { " — " (left.reason.why()) } } }
                    @if *count > left_out.len() { div.faint { "and " (count - left_out.len()) " more" } }
                }
            }
        }
    }
}

/// `extras` has what else belongs to each day.
fn days(slots: &[Slot<'_>], window: Span, extras: &[Markup], moment: Moment) -> Markup {
    html! {
        div.days {
            div.hours aria-hidden="true" { @for hour in [6, 9, 12, 15, 18, 21] { span { (format!("{hour:02}")) } } }
            @for (place, (day, span)) in window.days(moment.zone).enumerate() {
                @let own: Vec<&Slot<'_>> = slots.iter().filter(|slot| slot.span.falls_in(span)).collect();
                div.day.today[day == moment.today()] {
                    p.date { b { (day.format("%-d")) } " " (day.format("%a")) }
                    div {
                        (strip(&own, span, moment))
                        (agenda(&own, day, moment))
                        @if let Some(extra) = extras.get(place) { (extra) }
                    }
                }
            }
        }
    }
}

/// The day from six to midnight, in minutes. The policy allows no inline style, so it is a drawing.
fn strip(slots: &[&Slot<'_>], day: Span, moment: Moment) -> Markup {
    let minute = |time: Timestamp| match time {
        time if time >= day.end => 24 * 60,
        time => time.max(day.start).local(moment.zone).num_seconds_from_midnight() / 60,
    };
    html! {
        svg.strip viewBox="360 0 1080 10" preserveAspectRatio="none" aria-hidden="true" {
            @for slot in slots.iter().filter(|slot| slot.class != "free") {
                @let (from, to) = (minute(slot.span.start), minute(slot.span.end));
                rect class=(slot.class) x=(from) width=(to.saturating_sub(from + 3).max(3)) height="10" {}
            }
            @if (day.start..day.end).contains(&moment.now) { rect.now x=(minute(moment.now)) width="4" height="10" {} }
        }
    }
}

pub fn agenda(slots: &[&Slot<'_>], day: NaiveDate, moment: Moment) -> Markup {
    let whole = Span::of_days(day, 1, moment.zone);
    let clock = |time: Timestamp| {
        if (whole.start..=whole.end).contains(&time) { words::clock(time, moment) } else { "…".into() }
    };
    html! {
        @if !slots.is_empty() { ul.agenda { @for slot in slots {
            li class=(slot.class) {
                time {
                    @if slot.span.covers(whole) { "all day" } @else {
                        (clock(slot.span.start)) "–" (clock(slot.span.end))
                    }
                }
                span {
                    @match slot.finding {
                        Some(id) => { a href={ "findings/" (id) } dir="auto" { (slot.title) } }
                        None => { bdi { (slot.title) } }
                    }
                    @if !slot.remark.is_empty() { " " small { (slot.remark) } }
                }
            }
        } } }
    }
}
