//! Stretches of time.

use chrono::{Days, NaiveDate, TimeDelta};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;

/// From `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Span {
    pub fn new(start: Timestamp, end: Timestamp) -> Self {
        Self { start, end }
    }

    pub fn lasting(start: Timestamp, minutes: u32) -> Self {
        Self::new(start, start + TimeDelta::minutes(minutes.into()))
    }

    pub fn of_days(first: NaiveDate, count: u16, zone: Tz) -> Self {
        let after = first.checked_add_days(Days::new(count.into())).unwrap_or(first);
        Self::new(Timestamp::start_of(first, zone), Timestamp::start_of(after, zone))
    }

    /// Each day that it touches.
    pub fn days(self, zone: Tz) -> impl Iterator<Item = (NaiveDate, Self)> {
        let days = self.start.day(zone).iter_days().map(move |day| (day, Self::of_days(day, 1, zone)));
        days.take_while(move |(_, day)| day.start < self.end)
    }

    pub fn minutes(self) -> u32 {
        (self.end - self.start).num_minutes().clamp(0, u32::MAX.into()) as u32
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    /// Whether it belongs in a list of what happens in `window`, even if it has no length.
    pub fn falls_in(self, window: Self) -> bool {
        self.overlaps(window) || self.start == window.start
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn widened(self, by: TimeDelta) -> Self {
        Self::new(self.start - by, self.end + by)
    }

    pub fn clipped(self, window: Self) -> Option<Self> {
        Some(Self::new(self.start.max(window.start), self.end.min(window.end))).filter(|span| span.start < span.end)
    }

    /// The same time in order, with what overlaps or touches joined.
    pub fn merge(spans: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut spans: Vec<Self> = spans.into_iter().collect();
        spans.sort_unstable();
        spans.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            if joins {
                last.end = last.end.max(next.end);
            }
            joins
        });
        spans
    }
}
