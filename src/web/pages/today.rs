//! Today, with the box for captures.

use maud::html;

use super::week;
use crate::error::Result;
use crate::hub::{Filter, Ranked};
use crate::model::{Finding, text, words};
use crate::ops;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

pub fn page(visit: &Visit<'_>) -> Result<Page> {
    let (app, moment) = (visit.app, visit.app.moment());
    let (today, calendar) = (ops::hub::today(app)?, ops::calendar::today(app));
    let ((done, done_count), attention) = (ops::hub::done_today(app)?, ops::attention::get(app)?);
    let slots = week::slots_of(app, &calendar.events)?;
    let others = ops::hub::count(app, &Filter::default())?.saturating_sub(today.due.total + today.overdue.total);
    let tally = [(today.due.total, "due"), (today.overdue.total, "overdue"), (done_count, "done")];
    Ok(Section::Today.page(html! {
        (parts::heading("Today", &moment.today().format("%A, %-d %B").to_string(), html! {
            @if tally.iter().any(|(count, _)| *count > 0) {
                p.tally { @for (count, what) in tally { span { b { (count) } " " (what) } " " } }
            }
        }))
        (parts::composer("capture", "act", ("lead", ""), "What needs doing?", "Add"))
        div.split {
            div {
                @if today.is_empty() {
                    (parts::empty(
                        "Nothing is open now",
                        "Write a task above, such as `call the dentist friday 3pm #phone p1`, or `/help`.",
                    ))
                }
                (parts::group(
                    visit,
                    "Due today",
                    findings(&today.due.shown),
                    Some((today.due.total, "due:today !is:overdue")),
                ))
                (parts::group(
                    visit,
                    "Overdue",
                    findings(&today.overdue.shown),
                    Some((today.overdue.total, "is:overdue")),
                ))
                (parts::group(visit, "Next", findings(&today.next), Some((others, "!due:today"))))
            }
            div.side {
                @if attention.count() > 0 {
                    a.callout data-key="needs" href="needs" {
                        strong {
                            (attention.count()) (if attention.count() == 1 {
                                " thing needs you"
                            } else { " things need you" })
                        }
                        @for id in attention.stalled.iter().take(2) { span { "Incident " (id) " has stalled" } }
                        @for run in attention.asking.iter().take(2) { span { "Run " (run.id) " has a question" } }
                        @for approval in attention.approvals.iter().take(3) { span { (approval.action.headline()) } }
                        @for run in attention.failed_runs.iter().take(2) { span { "Run " (run.id) " failed" } }
                        @for finding in attention.troubles.iter().take(2) {
                            span { (text::one_line(&finding.title, 80)) }
                        }
                    }
                }
                @if !slots.is_empty() || !calendar.problems.is_empty() {
                    section data-key="calendar" {
                        h2 { "Calendar" a href="week" { "Week" } }
                        @for problem in &calendar.problems { (parts::warning(&problem.into())) }
                        (week::agenda(&slots.iter().collect::<Vec<_>>(), moment.today(), moment))
                    }
                }
                @if done_count > 0 {
                    section data-key="done" {
                        h2 { "Done today" }
                        ul.done { @for finding in &done {
                            li {
                                a href={ "findings/" (finding.id) } dir="auto" { (text::one_line(&finding.title, 120)) }
                            }
                        } }
                        @if done_count > done.len() {
                            p.faint { "And " (words::count(done_count - done.len(), "other")) "." }
                        }
                    }
                }
            }
        }
    }))
}

fn findings(ranking: &[Ranked]) -> impl Iterator<Item = &Finding> {
    ranking.iter().map(|ranked| &ranked.finding)
}
