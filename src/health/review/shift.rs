//! Finding a lasting shift in daily values that have a weekly rhythm, runs of good and bad days, and gaps.

use chrono::{Datelike, NaiveDate};

use crate::health::daily::Point;
use crate::health::metric::Least;
use crate::health::{mean, median};

/// The fewest values before and after a shift.
const BEFORE: usize = 21;
const AFTER: usize = 10;
/// The fewest days that it has lasted, and the most for it to be news.
const LASTED: i64 = 14;
const NEWS: i64 = 150;
/// In standard errors. It is high because every day is tried as the start, every week, for every metric.
const CERTAINTY: f64 = 3.5;
/// In standard deviations of a day.
const SIZE: f64 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shift {
    pub since: NaiveDate,
    /// The mean, and the number of values.
    pub before: (f64, usize),
    pub after: (f64, usize),
    /// How far single days stray from their level.
    pub deviation: f64,
}

/// The latest shift, unless it is old or only undoes the one before it.
pub fn latest(points: &[Point], least: Least) -> Option<Shift> {
    let values = without_weekly_rhythm(points);
    let (mut from, mut shifts) = (0, Vec::<Shift>::new());
    while let Some((at, shift)) = split(&points[from..], &values[from..], least) {
        from += at;
        shifts.push(shift);
    }
    let last = shifts.pop()?;
    let is_return =
        |earlier: &Shift| (last.after.0 - earlier.before.0).abs() < (last.after.0 - last.before.0).abs() / 2.0;
    ((points.last()?.day - last.since).num_days() <= NEWS && !shifts.last().is_some_and(is_return)).then_some(last)
}

/// Takes off what each weekday adds to the week around it, and reins in single wild days.
fn without_weekly_rhythm(points: &[Point]) -> Vec<f64> {
    let around =
        |at: usize| median(points[at.saturating_sub(7)..(at + 8).min(points.len())].iter().map(|own| own.value));
    let levels: Vec<f64> = (0..points.len()).map(around).collect();
    let excess = |weekday: u32| {
        let own = points.iter().zip(&levels).filter(|(point, _)| point.day.weekday() as u32 == weekday);
        median(own.map(|(point, level)| point.value - level))
    };
    let rhythm: Vec<f64> = (0..7).map(excess).collect();
    let rest = |(point, level): (&Point, &f64)| point.value - level - rhythm[point.day.weekday() as usize];
    let rests: Vec<f64> = points.iter().zip(&levels).map(rest).collect();
    let limit = 3.5 * 1.4826 * median(rests.iter().map(|rest| rest.abs()));
    let reined = |rest: f64| if limit > 0.0 { rest.clamp(-limit, limit) } else { rest };
    rests.iter().zip(&levels).map(|(rest, level)| level + reined(*rest) + mean(&rhythm)).collect()
}

/// The place that best divides the values into two levels, if those differ for certain, by enough, and lastingly.
fn split(points: &[Point], values: &[f64], least: Least) -> Option<(usize, Shift)> {
    let end = points.last()?.day;
    let weight = |at: usize| (1.0 / at as f64 + 1.0 / (values.len() - at) as f64).sqrt();
    let contrast = |at: usize| (mean(&values[at..]) - mean(&values[..at])).abs() / weight(at);
    let places =
        (BEFORE..=values.len().checked_sub(AFTER)?).filter(|at| (end - points[*at].day).num_days() + 1 >= LASTED);
    let (at, contrast) = places.map(|at| (at, contrast(at))).max_by(|a, b| a.1.total_cmp(&b.1))?;

    let (before, after) = (mean(&values[..at]), mean(&values[at..]));
    let rests: Vec<f64> =
        values.iter().enumerate().map(|(n, value)| value - if n < at { before } else { after }).collect();
    let variance = rests.iter().map(|rest| rest * rest).sum::<f64>() / (rests.len() - 2) as f64;
    // Days that resemble the day before are fewer independent witnesses. A short series understates that.
    let lagged = rests.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>() / (rests.len() - 1) as f64;
    let likeness = (lagged / variance.max(f64::MIN_POSITIVE) + 4.0 / rests.len() as f64).clamp(0.0, 0.85);
    let error = (variance * (1.0 + likeness) / (1.0 - likeness)).sqrt();

    let change = after - before;
    let least = match least {
        Least::Units(units) => units,
        Least::Share(share) => share * before.abs(),
    };
    let holds = |part: &[f64]| (median(part.iter().copied()) - before) / change > 0.4;
    let (early, late) = values[at..].split_at((values.len() - at) / 2);
    let is_shift = contrast >= CERTAINTY * error && change.abs() >= least.max(SIZE * variance.sqrt());
    // The figures that are reported are plain means, which the owner can check.
    let plain = |part: &[Point]| (mean(&part.iter().map(|point| point.value).collect::<Vec<_>>()), part.len());
    (is_shift && holds(early) && holds(late)).then(|| {
        (
            at,
            Shift {
                since: points[at].day,
                before: plain(&points[..at]),
                after: plain(&points[at..]),
                deviation: variance.sqrt(),
            },
        )
    })
}
