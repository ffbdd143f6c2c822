//! The owner's measurements.

use maud::html;

use crate::error::Result;
use crate::health::{DISCLAIMER, period};
use crate::ops::health::view;
use crate::web::frame::{Page, Section};
use crate::web::{Visit, parts};

const PERIODS: [(&str, u32); 3] = [("Month", 30), ("Quarter", 90), ("Year", 365)];

pub fn page(visit: &Visit<'_>) -> Result<Page> {
    let app = visit.app;
    let days = visit.parsed("days").filter(|days| PERIODS.iter().any(|(_, own)| own == days)).unwrap_or(30);
    let measurements = view::measurements(app, days)?;
    let latest = if measurements.is_some() { view::overview(app)? } else { Vec::new() };
    let periods = PERIODS.map(|(label, own)| (label, format!("health?days={own}"), own == days));
    Ok(Section::Health.page(html! {
        (parts::heading("Private, on this machine", "Health", html! {
            @if !latest.is_empty() { (parts::tabs(periods)) }
        }))
        @if let Some(measurements) = measurements.filter(|_| !latest.is_empty()) {
            @if view::is_incomplete(app)? {
                p.warning { "The last import stopped early, so some days may be incomplete." }
            }
            div.health { (measurements) }
            section {
                h2 { "Latest values" }
                dl.tiles {
                    @for value in &latest {
                        div { dt { (value.label) } dd { b { (value.latest) } small { (period::day(value.date)) } } }
                    }
                }
            }
            p.faint.foot { (DISCLAIMER) }
        } @else {
            (parts::empty(
                "No measurements yet",
                "`lodge medical import FILE` reads an Apple Health export, and `import-labs` lab results.",
            ))
        }
    }))
}
