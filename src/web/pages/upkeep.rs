//! How Lodge itself is doing: its jobs, its spending, and what left the machine.

use maud::{Markup, html};
use strum::VariantArray;

use crate::error::Result;
use crate::model::{Axis, words};
use crate::ops;
use crate::ops::models::Spent;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

const OCCURRENCES: usize = 30;
const ENTRIES: u32 = 100;

pub fn jobs(visit: &Visit<'_>) -> Result<Page> {
    let (app, moment) = (visit.app, visit.app.moment());
    let (jobs, history) = (ops::jobs::list(app)?, ops::jobs::history(app, None, OCCURRENCES)?);
    Ok(Section::Jobs.page(html! {
        (parts::heading("On a schedule", "Jobs", html! {}))
        @if !ops::status::is_running(app)? {
            p.warning {
                "The scheduler is not running, so jobs and reminders wait. " code { "lodge serve" } " starts it."
            }
        }
        ul.rows data-key="jobs" { @for listed in &jobs {
            li.row.plain data-key=(listed.name) {
                div.what {
                    span.title { (listed.name) }
                    @match &listed.job {
                        Ok((job, standing)) => { p.facts {
                            code { (job.timetable) } " "
                            span {
                                (standing.next_at.map_or(
                                    "paused".into(),
                                    |next| format!("next {}", words::instant(next, moment)),
                                ))
                            }
                            @if let Some(last) = &listed.last {
                                " " span.late[listed.failure().is_some()] {
                                    (last.status) " " (words::instant(last.at, moment))
                                }
                            }
                        } }
                        Err(error) => { (parts::warning(error)) }
                    }
                }
                @if let Ok((_, standing)) = &listed.job {
                    @let (action, label) = if standing.paused {
                        ("jobs/resume", "Resume")
                    } else { ("jobs/pause", "Pause") };
                    div.buttons.small {
                        (parts::post("jobs/run", ("job", &listed.name), "quiet", "Run now"))
                        (parts::post(action, ("job", &listed.name), "toggle", label))
                    }
                }
            }
        } }
        @if !history.is_empty() {
            h2 { "Lately" }
            (table(&["When", "Job", "Status", "Note"], html! { @for own in &history { tr {
                td { (words::instant(own.at, moment)) } td { (own.job) } td { (parts::state(&own.status.to_string())) }
                td.wraps { (own.note.as_deref().unwrap_or_default()) }
            } } }))
        }
    }))
}

pub fn spending(visit: &Visit<'_>) -> Result<Page> {
    let usage = ops::models::usage(visit.app, None)?;
    let gauge = |label: &str, Spent { spent, cap }: &Spent| {
        html! { div {
            dt { (label) }
            dd { b { (spent) } small { "of " (cap) } progress value=(spent.0) max=(cap.0.max(1)) aria-label=(label) {} }
        } }
    };
    Ok(Section::Spending.page(html! {
        (parts::heading("What models cost", "Spending", html! {}))
        dl.tiles.large {
            (gauge("Today", &usage.today))
            (gauge("This month", &usage.month))
            div { dt { "Each run" } dd { b { (usage.per_run_cap) } small { "at most" } } }
        }
        @if usage.lines.is_empty() {
            (parts::empty(
                "No model was called this month",
                "Capture, ranking, reminders, search and planning need none.",
            ))
        } @else {
            h2 { "This month, by model" }
            @let header = ["Model", "Purpose", "Cost", "Calls", "Tokens in", "Cached", "Tokens out"];
            div.numbers { (table(&header, html! { @for line in &usage.lines { tr {
                td { (line.model) } td { (line.purpose) } td { @if line.estimated { "about " } (line.cost) }
                td { (line.calls) } td { (line.input_tokens) } td { (line.cached_tokens) } td { (line.output_tokens) }
            } } })) }
        }
    }))
}

pub fn ledger(visit: &Visit<'_>) -> Result<Page> {
    let (app, axis) = (visit.app, visit.parsed::<Axis>("axis"));
    let wanted = visit.wanted(ENTRIES);
    let entries = ops::egress::ledger(app, axis, Some(wanted))?;
    Ok(Section::Ledger.page(html! {
        (parts::heading("What left this machine", "Ledger", html! {}))
        ul.axes { @for own in Axis::VARIANTS {
            @let (is_open, is_chosen) = (app.config.is_open(*own), axis == Some(*own));
            li { a.open[is_open] href=(if is_chosen { "ledger".into() } else { format!("ledger?axis={own}") })
                aria-current=[is_chosen.then_some("true")] title=(own.covers()) {
                (own) " " small { (if is_open { "open" } else { "closed" }) }
            } }
        } }
        @if entries.is_empty() {
            (parts::empty(&axis.map_or("Nothing has left".into(), |axis| format!("Nothing has left by {axis}")),
                "Every axis is closed until you open it with `lodge egress allow AXIS`."))
        } @else {
            h2 { "Latest first" }
            @let header = ["When", "Verdict", "Axis", "Host", "Purpose", "Sent"];
            (table(&header, html! { @for entry in entries.iter().rev() { tr {
                td { (words::instant(entry.at, app.moment())) } td {
                    (parts::state(if entry.allowed { "allowed" } else { "refused" }))
                }
                td { (entry.axis) } td { (entry.host) } td.wraps { (entry.purpose) } td {
                    (words::count(entry.bytes, "byte"))
                }
            } } }))
            (parts::earlier("ledger", &[("axis", visit.field("axis"))], entries.len(), wanted))
        }
    }))
}

fn table(header: &[&str], rows: Markup) -> Markup {
    html! {
        div.scrolls tabindex="0" {
            table { thead { tr { @for name in header { th scope="col" { (name) } } } } tbody { (rows) } }
        }
    }
}
