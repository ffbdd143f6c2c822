//! The page to take to a doctor: one HTML file that loads nothing and prints well.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rusqlite::Connection;

use super::labs::{self, LabResult};
use super::period::{self, Period};
use super::profile::Profile;
use super::trend::{self, Subject, Trend};
use super::{DISCLAIMER, metric, picture, supplements};
use crate::clock::Moment;
use crate::error::Result;
use crate::model::Finding;

const MAX_LAB_CHARTS: usize = 8;

/// `days` is how far back the charts of daily values go.
pub fn html(db: &Connection, profile: &Profile, open: &[Finding], days: u32, moment: Moment) -> Result<String> {
    let mut facts = profile.lines();
    let since =
        |dose: &supplements::Dose| format!("{} (since {})", dose.describe(), period::day(dose.since.day(moment.zone)));
    let taken: Vec<String> = supplements::current(db)?.iter().map(since).collect();
    facts.extend((!taken.is_empty()).then(|| ("supplements", taken.join("; "))));
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Health summary" }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { h1 { "Health summary" } p { (period::day(moment.today())) } }
                @if !facts.is_empty() {
                    h2 { "About me" }
                    dl { @for (name, value) in &facts { dt { (metric::label(name)) } dd { (value) } } }
                }
                @if !open.is_empty() {
                    h2 { "To talk about" }
                    ul { @for finding in open {
                        li { b { (finding.title) } @for line in finding.evidence.iter().take(3) { small { (line) } } }
                    } }
                }
                (measurements(db, days, moment)?)
                footer { "From my own devices and lab reports, put together by Lodge. " (DISCLAIMER) }
            }
        }
    };
    Ok(page.into_string())
}

/// The lab results and the charts, without the page around them.
pub fn measurements(db: &Connection, days: u32, moment: Moment) -> Result<Markup> {
    let mut markers: Vec<Vec<LabResult>> = labs::by_marker(db)?.into_values().collect();
    markers.sort_by_key(|results| !results.last().is_some_and(|last| last.standing().is_out()));
    let repeated = markers.iter().filter(|results| labs::comparable(results).len() > 1).take(MAX_LAB_CHARTS);
    let of_marker = |results: &Vec<LabResult>| {
        let period = results.last().map(|last| Period::until(last.day));
        trend::of(db, &Subject::Marker(results[0].marker.clone()), period, moment)
    };
    let lab_charts = repeated.map(of_marker).collect::<Result<Vec<_>>>()?;
    let watched = metric::METRICS.iter().filter(|metric| metric.least_shift.is_some() || metric.usual.is_some());
    let period = Period::ending(moment.today(), days);
    let of_metric = |metric: &metric::Metric| trend::of(db, &Subject::Metric(metric.key.into()), Some(period), moment);
    let mut daily_charts = watched.map(of_metric).collect::<Result<Vec<_>>>()?;
    daily_charts.retain(|trend| !trend.days.is_empty());

    Ok(html! {
        @if !markers.is_empty() { h2 { "Lab results" } (table(&markers)) }
        (charts("Lab results over time", &lab_charts))
        (charts(&format!("Measured at home, {period}"), &daily_charts))
    })
}

fn table(markers: &[Vec<LabResult>]) -> Markup {
    html! {
        table {
            thead { tr { @for heading in ["Marker", "Latest", "Reference", "Date", "Before"] { th { (heading) } } } }
            @for (last, earlier) in markers.iter().filter_map(|results| results.split_last()) {
                @let standing = last.standing();
                tr {
                    td { (last.label()) }
                    td.out[standing.is_out()] { (last.reading()) " " (last.unit) @if standing.is_out() { " · " (standing) } }
                    td { (last.range) }
                    td { (period::day(last.day)) }
                    td { @if let Some(before) = earlier.last() {
                        (before.reading()) " " (before.unit) " " small { (before.day.format("%b %Y")) }
                    } }
                }
            }
        }
    }
}

fn charts(heading: &str, trends: &[Trend]) -> Markup {
    html! {
        @if !trends.is_empty() {
            h2 { (heading) }
            div.charts { @for trend in trends {
                figure {
                    figcaption { b { (trend.label) } span { (picture::headline(trend)) } }
                    (picture::svg(trend))
                    small { (picture::legend(trend)) }
                }
            } }
        }
    }
}
