//! A plan as a picture for a phone: each day is a bar of its hours, with its blocks listed under it.

use chrono::{NaiveDate, Timelike};

use super::Span;
use crate::chart::{self, Align, Canvas, Colour, MARGIN, Pen, WIDTH};
use crate::clock::{Moment, Timestamp};
use crate::error::Result;
use crate::model::words;

/// Telegram shrinks a taller picture until it cannot be read, so it holds a week and so many rows.
const MAX_DAYS: usize = 7;
const MAX_ROWS: usize = 22;
const HEADER: f32 = 250.0;
const DAY_HEAD: f32 = 134.0;
const ROW: f32 = 48.0;
const BAR: f32 = 34.0;
const FOOTER: f32 = 110.0;
const TITLES: f32 = MARGIN + 262.0;
const BUSY: Colour = plotters::style::RGBColor(0xb4, 0xb8, 0xbf);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Block,
    /// A block that the owner has moved.
    Yours,
    Busy,
    /// An event that takes no time away.
    Free,
}

/// A block or an event, in the words that its surface may show.
#[derive(Clone, Debug)]
pub struct Row {
    pub span: Span,
    pub kind: Kind,
    /// Such as "#12".
    pub number: String,
    pub title: String,
    pub remark: String,
}

#[derive(Clone, Debug)]
pub struct Day {
    pub date: NaiveDate,
    pub span: Span,
    pub rows: Vec<Row>,
}

impl Kind {
    pub fn is_block(self) -> bool {
        matches!(self, Self::Block | Self::Yours)
    }

    fn colour(self) -> Colour {
        match self {
            Self::Block => chart::TEAL,
            Self::Yours => chart::AMBER,
            Self::Busy | Self::Free => BUSY,
        }
    }
}

impl Day {
    pub fn planned(&self) -> u32 {
        self.blocks().filter_map(|row| row.span.clipped(self.span)).map(Span::minutes).sum()
    }

    fn blocks(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.kind.is_block())
    }

    /// The minutes on this day's clock that a span takes.
    pub fn minutes(&self, span: Span, moment: Moment) -> (u32, u32) {
        let minute = |time: Timestamp| match time {
            time if time <= self.span.start => 0,
            time if time >= self.span.end => 24 * 60,
            time => time.local(moment.zone).num_seconds_from_midnight() / 60,
        };
        (minute(span.start), minute(span.end))
    }

    /// "09:00–10:30", or "all day".
    pub fn times(&self, span: Span, moment: Moment) -> String {
        let clock = |minute: u32| format!("{:02}:{:02}", minute / 60, minute % 60);
        match self.minutes(span, moment) {
            (0, 1440) => "all day".into(),
            (from, to) if from == to => clock(from),
            (from, to) => format!("{}–{}", clock(from), clock(to)),
        }
    }
}

/// The whole hours that the bars of some days show: the usual working day, and any block outside it.
pub fn hours(days: &[Day], moment: Moment) -> (u32, u32) {
    let blocks = days.iter().flat_map(|day| day.blocks().map(move |row| day.minutes(row.span, moment)));
    blocks.fold((8, 18), |(first, last), (from, to)| (first.min(from / 60), last.max(to.div_ceil(60))))
}

/// "14h30", which unlike a task's length never turns into days.
pub fn total(minutes: u32) -> String {
    if minutes >= 60 && minutes.is_multiple_of(60) {
        format!("{}h", minutes / 60)
    } else {
        words::minutes(minutes.into())
    }
}

/// A PNG of the days that have anything in them.
pub fn draw(heading: &str, summary: &str, days: &[Day], moment: Moment) -> Result<Vec<u8>> {
    let (days, further) = days.split_at(days.len().min(MAX_DAYS));
    let listed = listed(days);
    let rows = |day: &Day, listed: &[&Row]| {
        listed.len() + usize::from(day.blocks().count() > listed.iter().filter(|row| row.kind.is_block()).count())
    };
    let heights = days.iter().zip(&listed).map(|(day, listed)| DAY_HEAD + ROW * rows(day, listed) as f32);
    let (first, last) = hours(days, moment);
    let x = |minute: u32| {
        let share = (minute.clamp(first * 60, last * 60) - first * 60) as f32 / ((last - first) * 60) as f32;
        MARGIN + share * (WIDTH - 2.0 * MARGIN)
    };
    chart::png(HEADER + heights.clone().sum::<f32>() + FOOTER, |canvas| {
        canvas.text(heading, (MARGIN, 100.0), Pen::TITLE)?;
        canvas.text(&fitted(summary, Pen::LABEL, WIDTH - 2.0 * MARGIN), (MARGIN, 154.0), Pen::LABEL)?;
        if days.is_empty() {
            return canvas.text("Nothing is planned, and the calendar is empty.", (MARGIN, 270.0), Pen::BODY);
        }
        for hour in (first..=last).step_by(if last - first > 12 { 3 } else { 2 }) {
            let align = if hour == first {
                Align::Left
            } else if hour == last {
                Align::Right
            } else {
                Align::Centre
            };
            canvas.text(
                &format!("{hour:02}:00"),
                (x(hour * 60), HEADER - 22.0),
                Pen { size: 28.0, ..Pen::LABEL }.aligned(align),
            )?;
            canvas.line([(x(hour * 60), HEADER - 12.0), (x(hour * 60), HEADER)], 2.0, BUSY)?;
        }
        canvas.line([(MARGIN, HEADER), (WIDTH - MARGIN, HEADER)], 2.0, BUSY)?;
        let mut top = HEADER;
        for ((day, listed), height) in days.iter().zip(&listed).zip(heights) {
            canvas.text(
                &words::date(day.date, moment.today()),
                (MARGIN, top + 62.0),
                Pen { bold: true, ..Pen::BODY },
            )?;
            let planned =
                Some(day.planned()).filter(|minutes| *minutes > 0).map(|minutes| format!("{} planned", total(minutes)));
            canvas.text(
                &planned.unwrap_or_default(),
                (WIDTH - MARGIN, top + 62.0),
                Pen::LABEL.aligned(Align::Right),
            )?;
            let bar =
                |(from, to): (f32, f32), colour| canvas.rectangle((from, top + 82.0), (to, top + 82.0 + BAR), colour);
            bar((MARGIN, WIDTH - MARGIN), chart::SHADE)?;
            (first + 1..last).try_for_each(|hour| bar((x(hour * 60) - 0.5, x(hour * 60) + 0.5), chart::RULE))?;
            for row in day.rows.iter().filter(|row| row.kind == Kind::Busy).chain(day.blocks()) {
                let (from, to) = day.minutes(row.span, moment);
                if x(to) > x(from) {
                    bar((x(from) + 1.5, (x(to) - 1.5).max(x(from) + 4.0)), row.kind.colour())?;
                }
            }
            list(canvas, day, listed, top + DAY_HEAD + 28.0, moment)?;
            top += height;
        }
        legend(canvas, days, further.len(), top + 66.0)
    })
}

/// The rows that each day lists: its events too if there is room, else as many blocks as every day can have.
fn listed(days: &[Day]) -> Vec<Vec<&Row>> {
    let up_to = |most: usize, with_events: bool| -> Vec<Vec<&Row>> {
        days.iter()
            .map(|day| day.rows.iter().filter(|row| with_events || row.kind.is_block()).take(most).collect())
            .collect()
    };
    let options = [up_to(usize::MAX, true)].into_iter().chain((1..=MAX_ROWS).rev().map(|most| up_to(most, false)));
    let lines = |listed: &Vec<Vec<&Row>>| {
        days.iter()
            .zip(listed)
            .map(|(day, rows)| rows.len() + usize::from(day.blocks().count() > rows.len()))
            .sum::<usize>()
    };
    options.into_iter().find(|listed| lines(listed) <= MAX_ROWS).unwrap_or_else(|| up_to(1, false))
}

fn list(canvas: &Canvas<'_>, day: &Day, rows: &[&Row], mut baseline: f32, moment: Moment) -> Result<()> {
    for row in rows {
        let pen = Pen { size: 34.0, colour: if row.kind.is_block() { chart::INK } else { chart::FAINT }, ..Pen::BODY };
        canvas.dot((MARGIN + 9.0, baseline - 10.0), 8.0, row.kind.colour())?;
        canvas.text(&day.times(row.span, moment), (MARGIN + 34.0, baseline), Pen::LABEL)?;
        let number = if row.number.is_empty() { 0.0 } else { Pen::LABEL.width(&row.number) + 20.0 };
        canvas.text(&row.number, (WIDTH - MARGIN, baseline), Pen::LABEL.aligned(Align::Right))?;
        let (title, pen) = match drawable(&row.title, pen) {
            Some(title) => (title, pen),
            None => ("(its title is in the list)".into(), Pen::LABEL),
        };
        canvas.text(&fitted(&title, pen, WIDTH - MARGIN - TITLES - number), (TITLES, baseline), pen)?;
        baseline += ROW;
    }
    match day.blocks().count() - rows.iter().filter(|row| row.kind.is_block()).count() {
        0 => Ok(()),
        more => canvas.text(&format!("and {more} more"), (TITLES, baseline), Pen::LABEL),
    }
}

fn legend(canvas: &Canvas<'_>, days: &[Day], further: usize, baseline: f32) -> Result<()> {
    let (mut left, pen) = (MARGIN, Pen { size: 28.0, ..Pen::LABEL });
    for (kind, name) in [(Kind::Block, "planned"), (Kind::Yours, "moved by you"), (Kind::Busy, "in your calendar")] {
        if days.iter().flat_map(|day| &day.rows).any(|row| row.kind == kind) {
            canvas.rectangle((left, baseline - 20.0), (left + 22.0, baseline + 2.0), kind.colour())?;
            canvas.text(name, (left + 34.0, baseline), pen)?;
            left += pen.width(name) + 70.0;
        }
    }
    let more = if further > 0 { format!("and {}", words::count(further, "more day")) } else { String::new() };
    canvas.text(&more, (WIDTH - MARGIN, baseline), pen.aligned(Align::Right))
}

/// The title without the symbols that the font lacks. None if it lacks letters, or they would need shaping or reversing.
fn drawable(title: &str, pen: Pen) -> Option<String> {
    let is_fit = |c: char| pen.has_glyph(c) && !matches!(c, '\u{590}'..='\u{1cff}' | '\u{fb1d}'..='\u{feff}');
    let fit: String = title.chars().filter(|c| is_fit(*c)).collect();
    (title.chars().all(|c| is_fit(c) || !c.is_alphanumeric()) && !fit.trim().is_empty()).then(|| fit.trim().into())
}

fn fitted(text: &str, pen: Pen, width: f32) -> String {
    if pen.width(text) <= width {
        return text.into();
    }
    let ends: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let kept = ends.partition_point(|end| pen.width(&text[..*end]) + pen.width("…") <= width);
    format!("{}…", text[..ends[kept.saturating_sub(1)]].trim_end())
}
