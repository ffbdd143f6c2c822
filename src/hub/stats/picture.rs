//! The statistics as a chart.

use chrono::Datelike;

use super::{Period, Stats};
use crate::chart::{self, AMBER, Align, Canvas, FAINT, MARGIN, Pen, RULE, SHADE, TEAL, WIDTH};
use crate::error::Result;

const HEIGHT: f32 = 900.0;
const TOP: f32 = 340.0;
const BOTTOM: f32 = 790.0;
const RIGHT: f32 = WIDTH - MARGIN;
/// Few days do not make fat bars.
const WIDEST_BAR: f32 = 56.0;
/// More pairs than this run together on a phone, so they become two lines.
const MOST_BARS: usize = 35;

impl Stats {
    pub fn png(&self) -> Result<Vec<u8>> {
        chart::png(HEIGHT, |canvas| {
            self.draw_heading(canvas)?;
            self.draw_plot(canvas)
        })
    }

    /// The two totals are the legend.
    fn draw_heading(&self, canvas: &Canvas<'_>) -> Result<()> {
        canvas.text(&self.period.title(), (MARGIN, 92.0), Pen::TITLE)?;
        canvas.text(&format!("per {}", self.period.unit()), (RIGHT, 92.0), Pen::LABEL.aligned(Align::Right))?;
        let (figure, mut x) = (Pen { size: 80.0, ..Pen::TITLE }, MARGIN);
        for (count, name, colour) in [(self.total.done, "done", TEAL), (self.total.added, "added", AMBER)] {
            let count = count.to_string();
            canvas.rectangle((x, 143.0), (x + 16.0, 197.0), colour)?;
            canvas.text(&count, (x + 32.0, 195.0), figure)?;
            x += 32.0 + figure.width(&count) + 14.0;
            canvas.text(name, (x, 195.0), Pen::BODY)?;
            x += Pen::BODY.width(name) + 56.0;
        }
        canvas.text(&self.outcome(), (MARGIN, 264.0), Pen { colour: FAINT, ..Pen::BODY })
    }

    fn draw_plot(&self, canvas: &Canvas<'_>) -> Result<()> {
        let peak = self.peak().max(3);
        let grid = chart::grid_step(peak as f64, 5).max(1.0) as usize;
        let top = peak.next_multiple_of(grid);
        let y = |count: usize| BOTTOM - (BOTTOM - TOP) * count as f32 / top as f32;
        let left = MARGIN + Pen::LABEL.width(&top.to_string()) + 18.0;
        let slot = (RIGHT - left) / self.steps.len() as f32;
        let centre = |n: usize| left + slot * (n as f32 + 0.5);

        let shows_weekends = matches!(self.period, Period::Days(..=92));
        for (n, _) in self.steps.iter().enumerate().filter(|(_, step)| shows_weekends && step.start.weekday() as u8 > 4)
        {
            canvas.rectangle((centre(n) - slot / 2.0, TOP), (centre(n) + slot / 2.0, BOTTOM), SHADE)?;
        }
        for count in (0..=top).step_by(grid) {
            canvas.line([(left, y(count)), (RIGHT, y(count))], 2.0, RULE)?;
            canvas.text(&count.to_string(), (left - 18.0, y(count) + 10.0), Pen::LABEL.aligned(Align::Right))?;
        }
        let bar = (slot * 0.38).min(WIDEST_BAR);
        let added: Vec<usize> = self.steps.iter().map(|step| step.tally.added).collect();
        let done: Vec<usize> = self.steps.iter().map(|step| step.tally.done).collect();
        for (counts, side, colour) in [(added, bar, AMBER), (done, -bar, TEAL)] {
            for (n, &count) in counts.iter().enumerate() {
                if counts.len() > MOST_BARS {
                    // Drawn in pieces, since plotters makes a spike of a sharp corner.
                    let (point, before) = ((centre(n), y(count)), n.saturating_sub(1));
                    canvas.line([(centre(before), y(counts[before])), point], 5.0, colour)?;
                    canvas.dot(point, 2.5, colour)?;
                } else if count > 0 {
                    // One stays visible beside thousands.
                    canvas.rectangle((centre(n), y(count).min(BOTTOM - 4.0)), (centre(n) + side, BOTTOM), colour)?;
                }
            }
        }
        canvas.line([(left, BOTTOM), (RIGHT, BOTTOM)], 2.0, FAINT)?;
        self.draw_dates(canvas, slot, centre)
    }

    /// Labels as many steps as have room, counting back from the present, with the month where it changes.
    fn draw_dates(&self, canvas: &Canvas<'_>, slot: f32, centre: impl Fn(usize) -> f32) -> Result<()> {
        let spans_years = matches!(self.period, Period::Weeks(53..));
        let (upper, lower, room) = if spans_years { ("%b", "%Y", 110.0) } else { ("%-d", "%b", 62.0) };
        let (every, last) = ((room / slot).ceil() as usize, self.steps.len() - 1);
        let (pen, mut said) = (Pen::LABEL.aligned(Align::Centre), String::new());
        for (n, step) in self.steps.iter().enumerate().skip(last % every).step_by(every) {
            let own = if n == last { Pen { colour: chart::INK, bold: true, ..pen } } else { pen };
            canvas.text(&step.start.format(upper).to_string(), (centre(n), BOTTOM + 40.0), own)?;
            let larger = step.start.format(lower).to_string();
            if larger != said {
                canvas.text(&larger, (centre(n), BOTTOM + 76.0), pen)?;
                said = larger;
            }
        }
        Ok(())
    }
}
