//! Tasks in the planner's own terms, with the drafts that place them.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::timeline::{Ground, Piece, Range, SLOT, Shape, Style, Timeline, slots};
use super::{Setting, Task};
use crate::calendar::Span;

pub struct Job<'a> {
    pub shape: Shape,
    /// The first slot that it may take.
    pub first: u32,
    /// The minute by which it has to be done, unless that is past or out of sight.
    pub due: Option<u32>,
    /// It ends no earlier than this slot.
    floor: u32,
    pub after: &'a [usize],
    pub has_dependents: bool,
    pub held: Vec<Piece>,
    /// Its due minute or, if that is earlier, the last at which what waits for it can start.
    pub urgency: i64,
}

pub struct Jobs<'a> {
    pub ground: &'a Ground,
    pub all: Vec<Job<'a>>,
    /// By rank, but each after what it waits for. Those that are excluded, or wait for such a one or in a circle, are missing.
    pub order: Vec<usize>,
    /// How many placements have been tried.
    pub steps: Cell<u64>,
    /// How many more a search through orders may try.
    pub search_left: Cell<u64>,
}

#[derive(Clone, Debug)]
pub struct Place {
    pub pieces: Vec<Piece>,
    /// The slot from which what waits for it may start.
    pub end: u32,
}

pub type Places = BTreeMap<usize, Place>;

/// Places for some jobs, on a timeline that may hold others too.
#[derive(Clone)]
pub struct Draft {
    pub timeline: Timeline,
    pub places: Places,
}

impl Draft {
    pub fn on(timeline: &Timeline) -> Self {
        Self { timeline: timeline.clone(), places: Places::new() }
    }

    pub fn add(&mut self, ground: &Ground, job: usize, place: Place) {
        ground.book(&mut self.timeline, &place.pieces);
        self.places.insert(job, place);
    }

    pub fn take(&mut self, ground: &Ground, job: usize) -> Option<Place> {
        self.places.remove(&job).inspect(|place| ground.release(&mut self.timeline, &place.pieces))
    }
}

impl<'a> Jobs<'a> {
    pub fn new(ground: &'a Ground, setting: &Setting, tasks: &'a [Task]) -> Self {
        let horizon = setting.days[setting.days.len() - 1];
        let job = |task: &'a Task| {
            // A fixed task has its block. What is left is a point in time for others to come before or after.
            let fixed_end = task.fixed.map(|start| Span::lasting(start, task.minutes).end);
            let due = task.fixed.or(task.deadline).filter(|due| setting.now < *due && *due <= horizon);
            let due = due.filter(|_| task.fixed.is_none() || !task.after.is_empty()).map(|due| ground.minute(due));
            let piece = |span: &Span| {
                Some(Piece { slot: ground.slot(span.start), minutes: span.minutes() })
                    .filter(|piece| ground.span(*piece) == *span)
            };
            let minutes = if task.fixed.is_some() { 0 } else { task.minutes };
            Job {
                shape: Shape { minutes, hours: task.hours },
                first: if minutes == 0 { 0 } else { ground.slot(task.earliest.max(setting.now)) },
                due,
                floor: ground.slot(fixed_end.unwrap_or_default().max(task.booked_until)),
                after: &task.after,
                has_dependents: false,
                held: task.held.iter().filter_map(piece).collect(),
                urgency: due.map_or(i64::MAX, i64::from),
            }
        };
        let (mut all, order): (Vec<Job<'a>>, _) = (tasks.iter().map(job).collect(), order(tasks));
        for index in order.iter().rev() {
            let Job { urgency, shape, after, .. } = all[*index];
            for blocker in after {
                all[*blocker].has_dependents = true;
                all[*blocker].urgency = all[*blocker].urgency.min(urgency - i64::from(shape.minutes.max(1)));
            }
        }
        // A person's own list is searched to the end. A flood of deadlines gets a few milliseconds.
        let search_left = if all.iter().filter(|job| job.due.is_some()).count() <= 32 { 3_000_000 } else { 30_000 };
        Self { ground, all, order, steps: Cell::new(0), search_left: Cell::new(search_left) }
    }

    /// The earliest deadline first, which also puts each job after what it waits for.
    pub fn sort_by_urgency(&self, set: &mut [usize]) {
        set.sort_by_key(|index| self.by_urgency(*index));
    }

    /// A set in that order, with some more.
    pub fn joined(&self, sorted: &[usize], more: &[usize]) -> Vec<usize> {
        let mut set = sorted.to_vec();
        for index in more {
            set.insert(set.partition_point(|other| self.by_urgency(*other) < self.by_urgency(*index)), *index);
        }
        set
    }

    fn by_urgency(&self, index: usize) -> impl Ord + use<> {
        (self.all[index].urgency, Reverse(self.all[index].shape.minutes), index)
    }

    /// Where a job may go, once all that it waits for has a place in one of these.
    pub fn range(&self, index: usize, places: [&Places; 2]) -> Option<Range> {
        let job = &self.all[index];
        let mut from = job.first;
        for blocker in job.after {
            from = from.max(places.iter().find_map(|places| places.get(blocker))?.end);
        }
        Some(Range { from, by: job.due.unwrap_or(u32::MAX) })
    }

    pub fn fit(&self, index: usize, timeline: &Timeline, range: Range, style: Style) -> Option<Place> {
        self.steps.set(self.steps.get() + 1);
        self.place(index, self.ground.fit(timeline, self.all[index].shape, range, style)?, range)
    }

    /// The place that keeps those of a job's blocks from the last plan that still stand, if any does.
    pub fn hold(&self, index: usize, timeline: &Timeline, range: Range) -> Option<Place> {
        let (Job { shape, held, .. }, ground) = (&self.all[index], self.ground);
        let (mut pieces, mut left) = (Vec::new(), shape.minutes);
        for held in held {
            let piece = Piece { minutes: if ground.splits(*shape) { held.minutes.min(left) } else { left }, ..*held };
            let is_in_range = piece.slot >= range.from && piece.slot * SLOT + piece.minutes <= range.by;
            if left > 0 && is_in_range && ground.admits(timeline, shape.hours, &pieces, piece) {
                pieces.push(piece);
                left -= piece.minutes;
            }
        }
        if pieces.is_empty() && shape.minutes > 0 {
            return None;
        }
        if left > 0 {
            let mut timeline = timeline.clone();
            ground.book(&mut timeline, &pieces);
            pieces.extend(ground.fit(&timeline, Shape { minutes: left, ..*shape }, range, Style::EASY)?);
            pieces.sort_by_key(|piece| piece.slot);
        }
        self.place(index, pieces, range)
    }

    fn place(&self, index: usize, pieces: Vec<Piece>, range: Range) -> Option<Place> {
        let end = pieces.last().map_or(range.from, |piece| piece.end());
        (end <= slots(range.by)).then(|| Place { end: end.max(self.all[index].floor), pieces })
    }
}

fn order(tasks: &[Task]) -> Vec<usize> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        Unseen,
        Seen,
        Ordered,
    }
    let (mut marks, mut order, mut path) = (vec![Mark::Unseen; tasks.len()], Vec::new(), Vec::new());
    for root in 0..tasks.len() {
        if marks[root] == Mark::Unseen {
            marks[root] = Mark::Seen;
            path.push((root, tasks[root].after.iter()));
        }
        while let Some((index, blockers)) = path.last_mut() {
            let index = *index;
            if let Some(blocker) = blockers.find(|blocker| marks[**blocker] == Mark::Unseen) {
                marks[*blocker] = Mark::Seen;
                path.push((*blocker, tasks[*blocker].after.iter()));
                continue;
            }
            path.pop();
            if !tasks[index].excluded && tasks[index].after.iter().all(|blocker| marks[*blocker] == Mark::Ordered) {
                marks[index] = Mark::Ordered;
                order.push(index);
            }
        }
    }
    order
}
