//! The runs, and one run as it happens.

use maud::{Markup, html};

use super::approval;
use crate::error::Result;
use crate::model::{RunId, Tap, text, words};
use crate::ops;
use crate::pipeline::{Run, Status};
use crate::web::frame::{Page, Section};
use crate::web::{Visit, diff, parts};

const LISTED: u32 = 50;
/// How many of the last events a run's page shows, unless all are asked for.
const EVENTS: usize = 150;

pub fn all(visit: &Visit<'_>) -> Result<Page> {
    let wanted = visit.wanted(LISTED);
    let runs = ops::runs::recent(visit.app, wanted)?;
    let has_project = !ops::projects::list(visit.app)?.is_empty();
    let advice = match has_project {
        true => "Say above what should be done, or press Do on any open finding.",
        false => "First register a repository with `lodge project add PATH --name NAME`.",
    };
    Ok(Section::Runs.page(html! {
        (parts::heading("Work that you approved", "Runs", html! {}))
        @if has_project { (parts::composer("request", "act", ("lead", "/run"), "What should be built?", "Propose")) }
        @if runs.is_empty() { (parts::empty("No run yet", advice)) }
        ul.rows data-key="runs" { @for run in &runs { (row(visit, run)?) } }
        (parts::earlier("runs", &[], runs.len(), wanted))
    }))
}

pub fn row(visit: &Visit<'_>, run: &Run) -> Result<Markup> {
    let remark = run.activity().or_else(|| run.state.reason.as_ref().map(|reason| reason.summary.clone()));
    let cost = ops::runs::cost(visit.app, run)?;
    Ok(html! {
        li.row.plain data-key={ "run-" (run.id) } {
            div.what {
                a.title href={ "runs/" (run.id) } dir="auto" { (text::one_line(&run.plan.task.title, 200)) }
                p.facts {
                    span { "Run " (run.id) } " " span { (run.plan.project.name) } " "
                    span { (words::instant(run.created_at, visit.app.moment())) }
                    @if let Some(change) = &run.state.change { " " span { (ops::runs::size(change)) } }
                    @if cost.0 > 0 { " " span { (cost) } }
                }
                @if let Some(remark) = remark { p.snippet { (parts::sentence(&remark)) } }
            }
            (parts::state(&run.status.to_string()))
        }
    })
}

/// Each question that the run waits on, with its options and a box for another answer.
pub fn questions(run: &Run) -> Markup {
    let (id, action) = (run.id, format!("runs/{}/answer", run.id));
    html! {
        @for (number, asked) in run.state.open_questions().filter(|_| run.status == Status::Waiting) {
            @let key = format!("{id}-{number}");
            article.panel.question.item id={ "question-" (key) } tabindex="-1" {
                p.eyebrow {
                    "Run " (id) " asks"
                    a href={ "runs/" (id) } dir="auto" { (text::one_line(&run.plan.task.title, 60)) }
                }
                h3 dir="auto" { (asked.question) }
                div.buttons { @for (choice, option) in (1..).zip(&asked.options) {
                    (parts::tap(&Tap::Answer(id, number, choice), "", option))
                } }
                @let field = ("question", &*number.to_string());
                (parts::composer(&format!("answer-{key}"), &action, field, "In your own words", "Answer"))
            }
        }
    }
}

pub fn one(visit: &Visit<'_>, id: RunId) -> Result<Page> {
    // In one state of the store, the diff is that of the commit which the approval beside it pins.
    let body = visit.app.store.read(|_| whole(visit, &ops::runs::get(visit.app, id)?))?;
    Ok(Page { section: Section::Runs, title: format!("Run {id}"), body })
}

fn whole(visit: &Visit<'_>, run: &Run) -> Result<Markup> {
    let (app, id, task) = (visit.app, run.id, text::one_line(&run.plan.task.title, 300));
    let pending = ops::runs::awaited(app, run)?.map(|approval| ops::approvals::get(app, approval)).transpose()?;
    let (eyebrow, report) = (format!("Run {id} in {}", run.plan.project.name), ops::runs::report(run));
    let (log, changes) = (log(visit, run)?, changes(visit, id));
    Ok(html! {
        div.subject id={ "run-" (id) } {
            (parts::heading(&eyebrow, &task, parts::state(&run.status.to_string())))
            dl.figures {
                div {
                    dt { "For" }
                    dd { @for finding in run.findings() { a href={ "findings/" (finding) } { "#" (finding) } " " } }
                }
                div { dt { "Workflow" } dd { (run.plan.workflow.name) } }
                div { dt { "Started" } dd { (words::instant(run.created_at, app.moment())) } }
                div { dt { "Cost" } dd.cost { (ops::runs::cost(app, run)?) } }
                div { dt { "Branch" } dd { (run.state.branch) } }
            }
            (progress(run))
            @if let Some(activity) = run.activity() { p.activity { "Now " (activity) } }
            @if let Some(reason) = &run.state.reason {
                p.warning { (parts::sentence(&reason.summary)) }
                @if !reason.detail.is_empty() { pre { (text::for_terminal(&reason.detail)) } }
            }
            (controls(run, pending.is_some()))
        }
        (questions(run))
        @if let Some(pending) = &pending { (approval::render(visit, pending)?) }
        @if run.status != Status::Discarded {
            @let prompt = if run.status.is_under_way() { "Tell it something" } else { "Give it more to do" };
            (parts::composer("tell", &format!("runs/{id}"), ("verb", "tell"), prompt, "Tell"))
        }
        @if !report.is_empty() && !run.status.is_active() {
            section data-key="report" { h2 { "What its roles say" } p.card { (text::for_terminal(&report)) } }
        }
        @if run.status.is_active() { (log) (changes) } @else { (changes) (log) }
    })
}

/// The stages, with the one that the run is at, and its sprints if there are several.
fn progress(run: &Run) -> Markup {
    let (stages, state) = (run.plan.workflow.stage_names(), &run.state);
    let sprints = state.spec.iter().flat_map(|spec| &spec.sprints).filter(|_| run.sprints() > 1);
    let done = state.sprint + usize::from(run.stage().is_none());
    let step = |place: usize, at: usize, name: &str| {
        html! { li.past[place < at] aria-current=[(place == at).then_some("step")] { (name) } }
    };
    html! {
        @if stages.len() > 2 {
            ol.stages { @for (place, name) in stages.iter().enumerate() { (step(place, state.stage, name)) } }
        }
        ol.sprints { @for (place, sprint) in sprints.enumerate() { (step(place, done, &sprint.title)) } }
    }
}

fn controls(run: &Run, has_approval: bool) -> Markup {
    let (status, action) = (run.status, format!("runs/{}", run.id));
    let button = |verb: &str, class: &str, label: &str| parts::post(&action, ("verb", verb), class, label);
    let is_settled = matches!(status, Status::Merged | Status::Discarded);
    html! {
        div.buttons {
            @if status.is_active() && !run.state.is_merging() { (button("pause", "", "Pause")) }
            @if matches!(status, Status::Paused | Status::Stopped | Status::Failed) && !run.state.is_merging() {
                (button("resume", "", "Resume"))
            }
            @if status.is_under_way() { (button("stop", "", "Stop")) }
            @if !status.is_under_way() && !is_settled && !has_approval && run.state.change.is_some() {
                (button("merge", "primary", "Merge…"))
            }
            @if !is_settled {
                details {
                    summary.button { "Discard" }
                    (button("discard", "danger", "Discard the run and delete its branch"))
                }
            }
        }
    }
}

fn changes(visit: &Visit<'_>, id: RunId) -> Markup {
    let whole = format!("runs/{id}/patch");
    match ops::runs::diff(visit.app, id) {
        Ok(patch) if patch.is_empty() => html! {},
        Ok(patch) => html! {
            section data-key="diff" { h2 { "Changes" a href=(whole) { "Patch" } } (diff::render(&patch, &whole)) }
        },
        Err(error) => parts::warning(&error.at("The diff cannot be shown")),
    }
}

fn log(visit: &Visit<'_>, run: &Run) -> Result<Markup> {
    let events = ops::runs::log(visit.app, run.id)?;
    let earlier = if visit.field("log") == "all" { 0 } else { events.len().saturating_sub(EVENTS) };
    Ok(html! {
        section data-key="log" {
            h2 { "Log" @if earlier > 0 { a href={ "runs/" (run.id) "?log=all" } { (earlier) " earlier" } } }
            div.reel.following[run.status.is_active()] { ol.log { @for event in events.iter().skip(earlier) {
                li data-key=(event.id) data-kind=(event.kind) {
                    time { (words::clock(event.at, visit.app.moment())) }
                    div {
                        p { (text::for_terminal(&event.text)) }
                        @if !event.output.is_empty() { pre { (text::for_terminal(event.output.trim_end())) } }
                    }
                }
            } } }
        }
    })
}
