//! Time as slots of five minutes, and the earliest place in it for one job.

use super::Setting;
use crate::calendar::Span;
use crate::clock::Timestamp;

pub const SLOT: u32 = 5;
const SLOT_MILLISECONDS: i64 = SLOT as i64 * 60_000;

pub fn slots(minutes: u32) -> u32 {
    minutes.div_ceil(SLOT)
}

/// One bit for each slot. Those past the end are unset.
#[derive(Clone)]
struct Bits(Vec<u64>);

impl Bits {
    fn new(length: u32) -> Self {
        Self(vec![0; length.div_ceil(64) as usize])
    }

    fn fill(&mut self, from: u32, to: u32, on: bool) {
        let (mut at, to) = (from, to.min(self.0.len() as u32 * 64));
        while at < to {
            let count = (64 - at % 64).min(to - at);
            let (word, mask) = (&mut self.0[at as usize / 64], u64::MAX >> (64 - count) << (at % 64));
            *word = if on { *word | mask } else { *word & !mask };
            at += count;
        }
    }

    fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }
}

/// The first slot from `from` whose bit is set, or `to`.
fn first_set(from: u32, to: u32, word: impl Fn(usize) -> u64) -> u32 {
    let mut at = from;
    while at < to {
        match word(at as usize / 64) >> (at % 64) {
            0 => at += 64 - at % 64,
            bits => return to.min(at + bits.trailing_zeros()),
        }
    }
    to
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub slot: u32,
    pub minutes: u32,
}

impl Piece {
    pub fn end(self) -> u32 {
        self.slot + slots(self.minutes)
    }
}

/// The work of one job, as far as placing it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub minutes: u32,
    /// Which working hours it keeps.
    pub hours: usize,
}

/// Where a job may go: from a slot, and done by a minute.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub from: u32,
    pub by: u32,
}

/// How much comfort a placement affords.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// Blocks start on multiples of so many slots.
    grid: u32,
    /// Slots between the blocks of one job.
    pause: u32,
}

impl Style {
    pub const EASY: Self = Self { grid: 3, pause: 3 };
    pub const ROUND: Self = Self { grid: 3, pause: 0 };
    pub const TIGHT: Self = Self { grid: 1, pause: 0 };
}

/// What is booked so far.
#[derive(Clone)]
pub struct Timeline {
    /// With the buffer after each block.
    taken: Bits,
    /// Minutes for each day.
    load: Vec<u32>,
}

/// What stays the same while a plan is made.
pub struct Ground {
    origin: Timestamp,
    /// The first slot of each day, and the slot after the last.
    days: Vec<u32>,
    /// For each set of working hours, its slots that are not busy.
    open: Vec<Bits>,
    /// For each set of working hours, the longest block in minutes.
    longest: Vec<u32>,
    shortest: u32,
    buffer: u32,
    daily_limit: u32,
    pub empty: Timeline,
}

impl Ground {
    /// `booked` is work that has its time already.
    pub fn new(setting: &Setting, booked: &[Span]) -> Self {
        let origin = setting.days[0];
        let length = (setting.days[setting.days.len() - 1].0 - origin.0) / SLOT_MILLISECONDS;
        let down = |time: Timestamp| (time.0 - origin.0).div_euclid(SLOT_MILLISECONDS).clamp(0, length) as u32;
        let up = |time: Timestamp| down(Timestamp(time.0 + SLOT_MILLISECONDS - 1));
        let (length, buffer) = (length as u32, chrono::TimeDelta::minutes(setting.buffer.into()));
        let taken =
            setting.busy.iter().chain(booked).map(|span| span.widened(buffer)).chain(setting.avoided.iter().copied());
        let taken = Span::merge(taken.chain([Span::new(origin, setting.now)]));
        let open = |hours: &Vec<Span>| {
            let mut bits = Bits::new(length);
            hours.iter().for_each(|span| bits.fill(up(span.start), down(span.end), true));
            taken.iter().for_each(|span| bits.fill(down(span.start), up(span.end), false));
            bits
        };
        let daily_limit = setting.daily_limit.unwrap_or(u32::MAX);
        let longest = |hours: &Vec<Span>| {
            let stretch = hours.iter().map(|span| down(span.end).saturating_sub(up(span.start)) * SLOT).max();
            stretch.unwrap_or(0).min(setting.max_block).min(daily_limit)
        };
        let mut ground = Self {
            origin,
            days: setting.days.iter().map(|midnight| down(*midnight)).collect(),
            open: setting.hours.iter().map(open).collect(),
            longest: setting.hours.iter().map(longest).collect(),
            shortest: setting.min_block,
            buffer: setting.buffer,
            daily_limit,
            empty: Timeline { taken: Bits::new(length), load: vec![0; setting.days.len()] },
        };
        for span in booked.iter().filter(|span| span.start >= origin) {
            let day = ground.day_of(down(span.start));
            ground.empty.load[day] = ground.empty.load[day].saturating_add(span.minutes());
        }
        ground
    }

    /// The number of slots.
    pub fn length(&self) -> u32 {
        self.days[self.days.len() - 1]
    }

    /// The whole minutes from the first midnight to a time.
    pub fn minute(&self, time: Timestamp) -> u32 {
        Span::new(self.origin, time).minutes().min((self.length() + 1) * SLOT)
    }

    /// The first slot that does not begin before a time.
    pub fn slot(&self, time: Timestamp) -> u32 {
        slots(self.minute(Timestamp(time.0 + 59_999)))
    }

    pub fn span(&self, piece: Piece) -> Span {
        Span::lasting(Timestamp(self.origin.0 + i64::from(piece.slot) * SLOT_MILLISECONDS), piece.minutes)
    }

    fn day_of(&self, slot: u32) -> usize {
        self.days.partition_point(|first| *first <= slot) - 1
    }

    pub fn splits(&self, shape: Shape) -> bool {
        shape.minutes > self.longest[shape.hours]
    }

    /// For each slot, the most minutes of work that can be done before it.
    pub fn capacities(&self) -> Vec<u32> {
        let (mut capacities, mut total) = (vec![0], 0);
        for (day, bounds) in self.days.windows(2).enumerate() {
            let mut left = self.daily_limit.saturating_sub(self.empty.load[day]);
            for slot in bounds[0]..bounds[1] {
                let is_open = self.open.iter().any(|bits| bits.word(slot as usize / 64) >> (slot % 64) & 1 == 1);
                let gained = if is_open { SLOT.min(left) } else { 0 };
                (total, left) = (total + gained, left - gained);
                capacities.push(total);
            }
        }
        capacities
    }

    /// The minutes, up to `most`, that a block starting at a slot can last.
    fn room(&self, timeline: &Timeline, hours: usize, slot: u32, most: u32) -> u32 {
        let open = first_set(slot, slot + slots(most), |word| !self.open[hours].word(word)) - slot;
        let untaken = first_set(slot, slot + slots(most + self.buffer), |word| timeline.taken.word(word)) - slot;
        (open * SLOT).min((untaken * SLOT).saturating_sub(self.buffer)).min(most)
    }

    /// The minutes that a slot's day has left, with `pieces` not yet booked.
    fn allowance(&self, timeline: &Timeline, slot: u32, pieces: &[Piece]) -> u32 {
        let day = self.day_of(slot);
        let own = pieces.iter().rev().take_while(|piece| piece.slot >= self.days[day]).map(|piece| piece.minutes);
        self.daily_limit.saturating_sub(timeline.load[day].saturating_add(own.sum()))
    }

    /// Whether `piece` can follow `pieces`.
    pub fn admits(&self, timeline: &Timeline, hours: usize, pieces: &[Piece], piece: Piece) -> bool {
        pieces.last().is_none_or(|last| last.slot + slots(last.minutes + self.buffer) <= piece.slot)
            && self.room(timeline, hours, piece.slot, piece.minutes) == piece.minutes
            && self.allowance(timeline, piece.slot, pieces) >= piece.minutes
    }

    /// The earliest blocks for a job. Work that is longer than a block is cut to fit the gaps.
    pub fn fit(&self, timeline: &Timeline, shape: Shape, range: Range, style: Style) -> Option<Vec<Piece>> {
        let (open, longest) = (&self.open[shape.hours], self.longest[shape.hours]);
        let shortest =
            if self.splits(shape) { self.shortest.min(longest / 2 / SLOT * SLOT).max(SLOT) } else { shape.minutes };
        let (mut pieces, mut left, mut at) = (Vec::new(), shape.minutes, range.from);
        while left > 0 {
            let slot = first_set(at, self.length(), |word| open.word(word) & !timeline.taken.word(word));
            let slot = slot.next_multiple_of(style.grid);
            if slot >= self.length() || slot * SLOT + left > range.by {
                return None;
            }
            let allowance = self.allowance(timeline, slot, &pieces);
            let room = self.room(timeline, shape.hours, slot, left.min(longest).min(allowance));
            let most = room.min(left.saturating_sub(shortest));
            let cut = [style.grid * SLOT, SLOT].map(|unit| most / unit * unit).into_iter().find(|cut| *cut >= shortest);
            match if room == left { Some(left) } else { cut } {
                Some(minutes) => {
                    pieces.push(Piece { slot, minutes });
                    (left, at) =
                        (left - minutes, slot + slots(minutes + self.buffer).max(slots(minutes) + style.pause));
                }
                None if allowance < shortest.min(left) => at = self.days[self.day_of(slot) + 1],
                None => at = slot + (room / SLOT).max(1),
            }
        }
        Some(pieces)
    }

    pub fn book(&self, timeline: &mut Timeline, pieces: &[Piece]) {
        for piece in pieces {
            timeline.taken.fill(piece.slot, piece.slot + slots(piece.minutes + self.buffer), true);
            timeline.load[self.day_of(piece.slot)] += piece.minutes;
        }
    }

    pub fn release(&self, timeline: &mut Timeline, pieces: &[Piece]) {
        for piece in pieces {
            timeline.taken.fill(piece.slot, piece.slot + slots(piece.minutes + self.buffer), false);
            timeline.load[self.day_of(piece.slot)] -= piece.minutes;
        }
    }

    /// A number whose sum over some pieces is the same for all that take the same time, in whatever order.
    pub fn signature(&self, piece: Piece) -> u64 {
        let end = piece.slot + slots(piece.minutes + self.buffer);
        let load = scramble(1, self.day_of(piece.slot) as u64).wrapping_mul(piece.minutes.into());
        scramble(0, end.into()).wrapping_sub(scramble(0, piece.slot.into())).wrapping_add(load)
    }
}

/// Spreads two small numbers over all 64 bits, as SplitMix64 does.
pub fn scramble(kind: u64, number: u64) -> u64 {
    let mixed = (kind << 32 | number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}
