//! Packing tasks into free time. It is a pure function, and its effort is counted in steps, never in seconds.
//!
//! `deadlines` first settles which deadlines can be kept, and proves it with a draft. `layout` then gives each task its
//! place, by rank, for as long as some draft still keeps them all.

mod deadlines;
mod jobs;
mod layout;
mod shuffle;
#[cfg(test)]
mod tests;
mod timeline;

use self::jobs::Jobs;
use self::timeline::Ground;
use super::Span;
use crate::clock::Timestamp;

#[derive(Clone, Debug)]
pub struct Setting {
    pub now: Timestamp,
    /// The end of the days to plan.
    pub end: Timestamp,
    /// Each midnight from today's on. Days after `end` only serve to see later deadlines coming.
    pub days: Vec<Timestamp>,
    /// The sets of working hours, each in order and merged.
    pub hours: Vec<Vec<Span>>,
    pub busy: Vec<Span>,
    /// Blocks that stay where they are. They are busy, and count towards the daily limit.
    pub booked: Vec<Span>,
    /// Time to keep free, which needs no buffer.
    pub avoided: Vec<Span>,
    /// These four are in minutes.
    pub buffer: u32,
    pub daily_limit: Option<u32>,
    pub min_block: u32,
    pub max_block: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    /// What is still to be placed.
    pub minutes: u32,
    /// Which of the working hours it keeps.
    pub hours: usize,
    pub earliest: Timestamp,
    pub deadline: Option<Timestamp>,
    /// It happens then, whatever the hours.
    pub fixed: Option<Timestamp>,
    /// The tasks that have to be finished first.
    pub after: Vec<usize>,
    /// Where the last plan put it, in order.
    pub held: Vec<Span>,
    /// The end of its blocks that stay where they are.
    pub booked_until: Timestamp,
    /// It is not to be planned, and so neither is what waits for it.
    pub excluded: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Those that start within the days to plan.
    pub blocks: Vec<Span>,
    pub miss: Option<Miss>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Excluded,
    /// Its deadline cannot be kept.
    Deadline,
    /// It waits for a task that has no place.
    Blocked,
    NoRoom,
    /// All or the rest of it comes after the days to plan, in time for its deadline.
    Later,
    /// Its fixed time is taken.
    Clash,
    /// Its fixed time is over.
    Passed,
}

/// Plans tasks that are in the order of their rank, and gives an outcome for each.
pub fn plan(setting: &Setting, tasks: &[Task]) -> Vec<Outcome> {
    let mut outcomes = vec![Outcome::default(); tasks.len()];
    let booked = book_fixed(setting, tasks, &mut outcomes);
    let ground = Ground::new(setting, &booked);
    let jobs = Jobs::new(&ground, setting, tasks);
    let (draft, missed) = deadlines::admit(&jobs);
    let placed = layout::settle(&jobs, draft, &missed, ground.minute(setting.end));
    for (index, (task, outcome)) in tasks.iter().zip(&mut outcomes).enumerate() {
        let miss = match placed.get(&index) {
            Some(place) => {
                let mut spans = place.pieces.iter().map(|piece| ground.span(*piece));
                outcome.blocks.extend(spans.clone().filter(|span| span.start < setting.end));
                spans.next_back().filter(|last| last.start >= setting.end).map(|_| Miss::Later)
            }
            None if task.excluded => Some(Miss::Excluded),
            None if missed.contains(&index) => Some(Miss::Deadline),
            None if task.after.iter().any(|blocker| !placed.contains_key(blocker)) => Some(Miss::Blocked),
            None if task.earliest >= setting.end => Some(Miss::Later),
            None => Some(Miss::NoRoom),
        };
        // A fixed time stands even where what comes before it has no place.
        let stands = task.fixed.is_some() && !matches!(miss, Some(Miss::Deadline | Miss::Excluded));
        outcome.miss = outcome.miss.or(miss.filter(|_| !stands));
    }
    outcomes
}

/// Gives tasks with a fixed time their block, and returns all that is booked. A time that clashes is still kept free.
fn book_fixed(setting: &Setting, tasks: &[Task], outcomes: &mut [Outcome]) -> Vec<Span> {
    let mut taken = Span::merge(setting.busy.iter().chain(&setting.booked).copied());
    let (mut booked, horizon) = (setting.booked.clone(), setting.days[setting.days.len() - 1]);
    for (task, outcome) in tasks.iter().zip(outcomes).filter(|(task, _)| task.minutes > 0) {
        let Some(span) = task.fixed.map(|start| Span::lasting(start, task.minutes)) else { continue };
        let place = taken.partition_point(|other| other.end <= span.start);
        outcome.miss = match span.start {
            _ if task.excluded => Some(Miss::Excluded),
            start if start < setting.now => Some(Miss::Passed),
            start if start >= setting.end => Some(Miss::Later),
            _ => taken.get(place).filter(|other| other.overlaps(span)).map(|_| Miss::Clash),
        };
        if outcome.miss.is_none() {
            outcome.blocks.push(span);
            taken.insert(place, span);
        }
        booked.extend((span.end > setting.now && span.start < horizon).then_some(span));
    }
    booked
}
