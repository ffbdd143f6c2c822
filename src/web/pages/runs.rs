//! The runs, and one run as it happens.

use maud::{Markup, html};

use super::approval;
use crate::error::Result;
use crate::model::{RunId, text, words};
use crate::ops;
use crate::pipeline::{Run, Status};
use crate::web::frame::{Page, Section};
use crate::web::{Visit, diff, parts};

const LISTED: u32 = 50;

pub fn all(visit: &Visit<'_>) -> Result<Page> {
    let runs = ops::runs::list(visit.app, Some(LISTED))?;
    Ok(Section::Runs.page(html! {
        (parts::heading("Work that you approved", "Runs", html! {}))
        @if runs.is_empty() {
            (parts::empty(
                "No run yet",
                "Register a repository with `lodge project add PATH --name NAME`. Every open finding then has a Do button.",
            ))
        }
        ul.rows data-key="runs" { @for run in &runs { (row(visit, run)?) } }
    }))
}

pub fn row(visit: &Visit<'_>, run: &Run) -> Result<Markup> {
    let remark = run.activity().or_else(|| run.state.reason.as_ref().map(|reason| reason.summary.clone()));
    Ok(html! {
        li.row.plain data-key={ "run-" (run.id) } {
            div.what {
                a.title href={ "runs/" (run.id) } dir="auto" { (text::one_line(&run.plan.task.title, 200)) }
                p.facts {
                    span { "Run " (run.id) } " " span { (run.plan.project.name) } " "
                    span { (words::instant(run.created_at, visit.app.moment())) }
                    @if let Some(change) = &run.state.change { " " span { (ops::runs::size(change)) } }
                }
                @if let Some(remark) = remark { p.snippet { (remark) } }
            }
            (parts::state(&run.status.to_string()))
        }
    })
}

pub fn one(visit: &Visit<'_>, id: RunId) -> Result<Page> {
    // In one state of the store, the diff is that of the commit which the approval beside it pins.
    let body = visit.app.store.read(|_| whole(visit, &ops::runs::get(visit.app, id)?))?;
    Ok(Page { section: Section::Runs, title: format!("Run {id}"), body })
}

fn whole(visit: &Visit<'_>, run: &Run) -> Result<Markup> {
    let (app, id, moment) = (visit.app, run.id, visit.app.moment());
    let pending = ops::runs::awaited(app, run)?.map(|approval| ops::approvals::get(app, approval)).transpose()?;
    let (events, action) = (ops::runs::log(app, id)?, format!("runs/{id}"));
    let is_settled = matches!(run.status, Status::Merged | Status::Discarded);
    Ok(html! {
        div.subject id={ "run-" (id) } {
            (parts::heading(&format!(
                "Run {id} in {}",
                run.plan.project.name,
            ), &text::one_line(&run.plan.task.title, 300),
                parts::state(&run.status.to_string())))
            dl.figures {
                div { dt { "Finding" } dd { a href={ "findings/" (run.finding()) } { "#" (run.finding()) } } }
                div { dt { "Workflow" } dd { (run.plan.workflow.name) } }
                div { dt { "Started" } dd { (words::instant(run.created_at, moment)) } }
                div { dt { "Branch" } dd { (run.state.branch) } }
            }
            @if let Some(activity) = run.activity() { p.activity { "Now " (activity) } }
            @if let Some(reason) = &run.state.reason {
                p.warning { (parts::sentence(&reason.summary)) }
                @if !reason.detail.is_empty() { pre { (text::for_terminal(&reason.detail)) } }
            }
            div.buttons {
                @if run.status.is_active() { (parts::post(&action, ("verb", "stop"), "", "Stop")) }
                @if !run.status.is_active() && !is_settled && pending.is_none() && run.state.change.is_some() {
                    (parts::post(&action, ("verb", "merge"), "primary", "Merge…"))
                }
                @if !is_settled {
                    details {
                        summary.button { "Discard" } (parts::post(
                            &action,
                            ("verb", "discard"),
                            "danger",
                            "Discard the run and delete its branch",
                        ))
                    }
                }
            }
        }
        @if let Some(pending) = &pending { (approval::render(visit, pending)?) }
        @match ops::runs::diff(app, id) {
            Ok(patch) if patch.is_empty() => {}
            Ok(patch) => {
                @let whole = format!("runs/{id}/patch");
                section data-key="diff" { h2 { "Changes" a href=(whole) { "Patch" } } (diff::render(&patch, &whole)) }
            }
            Err(error) => { (parts::warning(&error.at("The diff cannot be shown"))) }
        }
        section data-key="log" {
            h2 { "Log" }
            ol.log { @for (place, event) in events.iter().enumerate() {
                li data-key=(place) {
                    time { (words::clock(event.at, moment)) }
                    div {
                        p { (event.text) }
                        @if !event.output.is_empty() {
                            pre tabindex="0" { (text::for_terminal(event.output.trim_end())) }
                        }
                    }
                }
            } }
        }
    })
}
