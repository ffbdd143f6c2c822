//! The chart of a trend, laid out once and drawn as a PNG for a screen or as SVG for a page.

use chrono::{Datelike, NaiveDate};
use maud::{Markup, html};

use super::daily::Point as Value;
use super::metric::Tally;
use super::trend::Trend;
use super::{amount, figure, mean};
use crate::chart::{self, Align, Colour, FAINT, MARGIN, Pen, Point, RED, RULE, TEAL, WIDTH};
use crate::error::Result;
use crate::model::{text, words};

const PALE: Colour = plotters::style::RGBColor(0xa9, 0xd1, 0xca);
const BAND: Colour = plotters::style::RGBColor(0xe9, 0xf2, 0xee);
const TICK: Pen = Pen { size: 28.0, ..Pen::LABEL };

enum Mark {
    Box(Point, Point, Colour),
    Line(Vec<Point>, f32, Colour),
    Dot(Point, f32, Colour),
    Text(String, Point, Pen),
}

pub fn png(trend: &Trend) -> Result<Vec<u8>> {
    let mut marks = vec![
        Mark::Text(text::one_line(&trend.label, 36).into(), (MARGIN, 92.0), Pen::TITLE),
        Mark::Text(trend.period.to_string(), (MARGIN, 142.0), Pen::LABEL),
        Mark::Text(headline(trend), (MARGIN, 196.0), Pen { colour: TEAL, bold: true, ..Pen::BODY }),
        Mark::Text(legend(trend), (MARGIN, 744.0), TICK),
    ];
    marks.extend(plot(trend, (MARGIN, 250.0), (WIDTH - MARGIN, 640.0)));
    chart::png(780.0, |canvas| {
        marks.into_iter().try_for_each(|mark| match mark {
            Mark::Box(corner, opposite, colour) => canvas.rectangle(corner, opposite, colour),
            Mark::Line(points, thickness, colour) => canvas.line(points, thickness, colour),
            Mark::Dot(centre, radius, colour) => canvas.dot(centre, radius, colour),
            Mark::Text(text, at, pen) => canvas.text(&text, at, pen),
        })
    })
}

/// The plot without its heading, which the page gives in text.
pub fn svg(trend: &Trend) -> Markup {
    let css = |colour: Colour| format!("#{:02x}{:02x}{:02x}", colour.0, colour.1, colour.2);
    let path = |points: &[Point]| points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect::<String>();
    html! {
        svg viewBox="0 0 900 400" role="img" aria-label=(format!("{}: {}", trend.label, headline(trend))) {
            @for mark in plot(trend, (0.0, 24.0), (890.0, 344.0)) {
                @match mark {
                    Mark::Box(a, b, colour) => polygon points=(path(&[a, (b.0, a.1), b, (a.0, b.1)])) fill=(css(colour)) {},
                    Mark::Line(points, width, colour) => polyline points=(path(&points)) fill="none" stroke=(css(colour))
                        stroke-width=(width) stroke-linejoin="round" {},
                    Mark::Dot((x, y), radius, colour) => circle cx=(format!("{x:.1}")) cy=(format!("{y:.1}")) r=(radius) fill=(css(colour)) {},
                    Mark::Text(words, (x, y), pen) => text x=(x.round()) y=(y.round()) font-size=(pen.size * 0.9) fill=(css(pen.colour))
                        text-anchor=(match pen.align { Align::Left => "start", Align::Centre => "middle", Align::Right => "end" }) { (words) },
                }
            }
        }
    }
}

/// The one figure that sums a trend up.
pub fn headline(trend: &Trend) -> String {
    match trend.results.last() {
        Some(last) => format!("Latest {} {}", last.reading(), last.unit),
        None => {
            format!("Average {}, over {}", amount(trend.mean(), &trend.unit), words::count(trend.days.len(), "day"))
        }
    }
}

/// What the marks mean.
pub fn legend(trend: &Trend) -> String {
    let is_lab = !trend.results.is_empty();
    let marks = match trend.tally {
        _ if is_lab => "Dots: results",
        Tally::Mean => "Dots: days",
        _ => "Bars: days",
    };
    let line = is_smoothed(trend).then_some("Line: 7-day average");
    let band =
        (trend.range != (None, None)).then_some(if is_lab { "Shaded: reference range" } else { "Shaded: usual range" });
    [Some(marks), line, band].into_iter().flatten().collect::<Vec<_>>().join("  ·  ")
}

/// Only where most days have a value does a week's average say anything.
fn is_smoothed(trend: &Trend) -> bool {
    let span = trend.days.first().zip(trend.days.last()).map_or(0, |(first, last)| (last.day - first.day).num_days());
    trend.results.is_empty() && trend.days.len() >= 14 && trend.days.len() as i64 * 2 > span
}

/// The values in a row of block characters, a stretch of days to each.
pub fn sparkline(trend: &Trend) -> String {
    let values = trend.values();
    let means: Vec<f64> = values.chunks(values.len().div_ceil(60).max(1)).map(mean).collect();
    let (low, high) = extremes(means.iter().copied());
    let step = |value: &f64| if high > low { ((value - low) / (high - low) * 7.0).round() as usize } else { 3 };
    means.iter().filter_map(|value| "▁▂▃▄▅▆▇█".chars().nth(step(value))).collect()
}

fn extremes(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
}

/// The lowest grid line, the step between them, and how many steps there are.
fn scale(trend: &Trend) -> (f64, f64, u32) {
    let limits =
        [trend.range.0, trend.range.1].into_iter().flatten().filter(|limit| !trend.results.is_empty() && *limit > 0.0);
    let (low, high) = extremes(trend.values().into_iter().chain(limits));
    let room = ((high - low) * 0.12).max(high.abs() * 0.01).max(1e-3);
    let low = if trend.tally == Tally::Mean { (low - room).max(low.min(0.0)) } else { low.min(0.0) };
    let high = if trend.tally == Tally::Mean { high + room } else { high.max(1e-3) };
    let step = chart::grid_step(high - low, 5);
    let bottom = (low / step).floor() * step;
    (bottom, step, (((high - bottom) / step).ceil() as u32).clamp(1, 8))
}

fn plot(trend: &Trend, (left, top): Point, (right, bottom): Point) -> Vec<Mark> {
    if trend.days.is_empty() {
        return Vec::new();
    }
    let (floor, step, steps) = scale(trend);
    let ceiling = floor + step * f64::from(steps);
    let lines: Vec<f64> = (0..=steps).map(|line| floor + step * f64::from(line)).collect();
    let left = left + 18.0 + lines.iter().map(|value| TICK.width(&figure(*value))).fold(0.0, f32::max);
    let inset = if trend.results.is_empty() { 0.0 } else { 44.0 };
    let slot = (right - left - 2.0 * inset) / trend.period.days().max(1) as f32;
    let x = |day: NaiveDate| left + inset + ((day - trend.period.from).num_days() as f32 + 0.5) * slot;
    let y = |value: f64| bottom - ((value.clamp(floor, ceiling) - floor) / (ceiling - floor)) as f32 * (bottom - top);

    let mut marks = Vec::new();
    let (low, high) = (trend.range.0.unwrap_or(f64::NEG_INFINITY), trend.range.1.unwrap_or(f64::INFINITY));
    if trend.range != (None, None) {
        marks.push(Mark::Box((left, y(high)), (right, y(low)), BAND));
    }
    for value in lines {
        marks.push(Mark::Line(vec![(left, y(value)), (right, y(value))], 2.0, RULE));
        marks.push(Mark::Text(figure(value + 0.0), (left - 16.0, y(value) + 9.0), TICK.aligned(Align::Right)));
    }
    for (day, label) in ticks(trend) {
        let half = TICK.width(&label) / 2.0;
        marks.push(Mark::Line(vec![(x(day), bottom), (x(day), bottom + 10.0)], 2.0, FAINT));
        marks.push(Mark::Text(label, (x(day).min(right - half), bottom + 44.0), TICK.aligned(Align::Centre)));
    }
    let place = |point: &Value| (x(point.day), y(point.value));
    let smoothed = is_smoothed(trend);
    if trend.tally == Tally::Mean && !smoothed {
        marks.push(Mark::Line(trend.days.iter().map(place).collect(), 4.0, PALE));
    }
    for point in &trend.days {
        let ((x, y), own) = (place(point), if smoothed { PALE } else { TEAL });
        let colour = if (low..=high).contains(&point.value) { own } else { RED };
        let half = (slot * if slot > 6.0 { 0.36 } else { 0.5 }).min(40.0);
        marks.push(match trend.tally {
            Tally::Mean => Mark::Dot((x, y), if smoothed { (slot * 0.6).clamp(3.0, 7.0) } else { 9.0 }, colour),
            _ => Mark::Box((x - half, y), (x + half, bottom), colour),
        });
        if !trend.results.is_empty() && trend.days.len() <= 8 {
            marks.push(Mark::Text(figure(point.value), (x, y - 20.0), Pen { colour, ..TICK.aligned(Align::Centre) }));
        }
    }
    // The line breaks where a week has no value.
    for run in trend.days.chunk_by(|a, b| (b.day - a.day).num_days() <= 7).filter(|_| smoothed) {
        let average = |(at, point): (usize, &Value)| {
            let near =
                run[at.saturating_sub(3)..].iter().take(7).filter(|own| (own.day - point.day).num_days().abs() <= 3);
            (x(point.day), y(mean(&near.map(|own| own.value).collect::<Vec<_>>())))
        };
        marks.push(Mark::Line(run.iter().enumerate().map(average).collect(), 5.0, TEAL));
    }
    marks
}

/// At most six days to name: days, Mondays, firsts of the month or New Year's Days.
fn ticks(trend: &Trend) -> Vec<(NaiveDate, String)> {
    let (is_tick, format): (fn(&NaiveDate) -> bool, &str) = match trend.period.days() {
        ..=14 => (|_| true, "%-d %b"),
        15..=75 => (|day| day.weekday() == chrono::Weekday::Mon, "%-d %b"),
        76..=200 => (|day| day.day() == 1, "%-d %b"),
        201..=1100 => (|day| day.day() == 1, "%b ’%y"),
        _ => (|day| day.ordinal() == 1, "%Y"),
    };
    let days: Vec<NaiveDate> =
        trend.period.from.iter_days().take_while(|day| *day <= trend.period.to).filter(is_tick).collect();
    days.iter().step_by(days.len().div_ceil(6).max(1)).map(|day| (*day, day.format(format).to_string())).collect()
}
