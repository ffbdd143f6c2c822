//! Finding an arrangement that keeps deadlines, and choosing by rank where none keeps them all.

use std::collections::{BTreeSet, HashSet};

use super::jobs::{Draft, Jobs, Places};
use super::shuffle;
use super::timeline::{Range, Style, scramble, slots};

/// After so many placements, jobs only go into the gaps of the draft, which is no longer arranged afresh.
const MAX_STEPS: u64 = 6_000_000;
/// Orders of more jobs than this are not searched.
const MAX_SEARCHED: usize = 48;

/// So many jobs are soon searched to the end.
const FEW: usize = 10;

/// How hard to look for an arrangement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// The earliest deadline first, and no other order.
    Quick,
    Search,
    /// Before anything else, with the blocks of the last plan where they are.
    Holding,
}

/// A draft with every job whose deadline is kept and all that those wait for, and the jobs whose deadline is not.
pub fn admit(jobs: &Jobs<'_>) -> (Draft, BTreeSet<usize>) {
    let (ground, none) = (jobs.ground, Places::new());
    let (mut draft, mut missed, capacities) = (Draft::on(&ground.empty), BTreeSet::new(), ground.capacities());
    let capacity = |due: u32| u64::from(capacities[(slots(due) as usize).min(capacities.len() - 1)]);
    let has_room = |set: &[usize]| {
        let (mut work, mut most) = (0, 0);
        let mut dated = set.iter().filter_map(|index| Some((jobs.all[*index].shape.minutes, jobs.all[*index].due?)));
        dated.all(|(minutes, due)| {
            (work, most) = (work + u64::from(minutes), most.max(capacity(due)));
            work <= most
        })
    };
    let mut wanted: Vec<usize> = jobs.order.iter().copied().filter(|index| jobs.all[*index].due.is_some()).collect();
    if let Some(set) = with_blockers(jobs, &wanted, &draft, &missed, u64::MAX).filter(|set| has_room(set))
        && let Some(all) = keep_all(jobs, &set)
    {
        return (all, missed);
    }
    wanted.sort_unstable();
    let mut admitted = Vec::new();
    for index in wanted {
        if draft.places.contains_key(&index) {
            continue;
        }
        let most = capacity(jobs.all[index].due.unwrap_or_default());
        let Some(group) = with_blockers(jobs, &[index], &draft, &missed, most) else {
            missed.insert(index);
            continue;
        };
        let set = jobs.joined(&admitted, &group);
        if fill(jobs, &none, &mut draft, &group).is_err() {
            group.iter().for_each(|index| _ = draft.take(ground, *index));
            let Some(rearranged) = has_room(&set).then(|| afresh(jobs, &set, Effort::Search)).flatten() else {
                missed.insert(index);
                continue;
            };
            draft = rearranged;
        }
        admitted = set;
    }
    (draft, missed)
}

/// A draft with all of `set`. The quick ways to find one, or to see that there is none, come first.
fn keep_all(jobs: &Jobs<'_>, set: &[usize]) -> Option<Draft> {
    afresh(jobs, set, Effort::Quick).or_else(|| {
        let fits_alone = |index: &usize| {
            let range = Range { from: jobs.all[*index].first, by: jobs.all[*index].due.unwrap_or(u32::MAX) };
            jobs.fit(*index, &jobs.ground.empty, range, Style::TIGHT).is_some()
        };
        set.iter().all(fits_alone).then_some(())?;
        let first = afresh(jobs, &set[..set.len().min(FEW)], Effort::Search)?;
        if set.len() <= FEW {
            return Some(first);
        }
        shuffle::arrange(jobs, set).or_else(|| afresh(jobs, set, Effort::Search))
    })
}

fn afresh(jobs: &Jobs<'_>, set: &[usize], effort: Effort) -> Option<Draft> {
    arrange(jobs, &Draft::on(&jobs.ground.empty), set, effort)
}

/// These jobs and all that they wait for, by urgency, without those in the draft. None if that is hopeless.
fn with_blockers(
    jobs: &Jobs<'_>,
    roots: &[usize],
    draft: &Draft,
    missed: &BTreeSet<usize>,
    most_minutes: u64,
) -> Option<Vec<usize>> {
    let (mut found, mut waiting, mut minutes) = (BTreeSet::new(), roots.to_vec(), 0);
    while let Some(index) = waiting.pop() {
        if !draft.places.contains_key(&index) && found.insert(index) {
            minutes += u64::from(jobs.all[index].shape.minutes);
            (minutes <= most_minutes && !missed.contains(&index)).then_some(())?;
            waiting.extend(jobs.all[index].after);
        }
    }
    let mut set: Vec<usize> = found.into_iter().collect();
    jobs.sort_by_urgency(&mut set);
    Some(set)
}

/// Places for all of `set`, which is sorted by urgency, around what is `settled`.
pub fn arrange(jobs: &Jobs<'_>, settled: &Draft, set: &[usize], effort: Effort) -> Option<Draft> {
    if jobs.steps.get() > MAX_STEPS {
        return None;
    }
    let mut draft = Draft::on(&settled.timeline);
    if effort == Effort::Holding {
        for index in set {
            let range = jobs.range(*index, [&settled.places, &draft.places]);
            if let Some(place) = range.and_then(|range| jobs.hold(*index, &draft.timeline, range)) {
                draft.add(jobs.ground, *index, place);
            }
        }
        let complete = fill(jobs, &settled.places, &mut draft, set).is_ok();
        return if complete { Some(draft) } else { arrange(jobs, settled, set, Effort::Search) };
    }
    // If the jobs up to the one that fails have no order, the whole has none. If they have, the rest may follow it.
    while let Err(failed) = fill(jobs, &settled.places, &mut draft, set) {
        let urgency = jobs.all[set[failed]].urgency;
        let head = &set[..set.partition_point(|index| jobs.all[*index].urgency <= urgency)];
        if effort == Effort::Quick || head.len() > MAX_SEARCHED {
            return None;
        }
        draft = Draft::on(&settled.timeline);
        let allowed = jobs.search_left.get() / 2;
        let mut search = Search { jobs, settled: &settled.places, seen: HashSet::new(), steps_left: allowed };
        let found = search.completes(&mut draft, &mut head.to_vec(), 0);
        jobs.search_left.set(jobs.search_left.get() - (allowed - search.steps_left));
        found.then_some(())?;
    }
    Some(draft)
}

/// Gives each job that the draft lacks its earliest place, in this order. The error is the position of one that has none.
fn fill(jobs: &Jobs<'_>, settled: &Places, draft: &mut Draft, set: &[usize]) -> Result<(), usize> {
    for (position, index) in set.iter().enumerate() {
        if !draft.places.contains_key(index) {
            let range = jobs.range(*index, [settled, &draft.places]).ok_or(position)?;
            let place = jobs.fit(*index, &draft.timeline, range, Style::TIGHT).ok_or(position)?;
            draft.add(jobs.ground, *index, place);
        }
    }
    Ok(())
}

/// A search through the orders of some jobs, each of which takes its earliest place in turn.
struct Search<'a> {
    jobs: &'a Jobs<'a>,
    settled: &'a Places,
    /// Most orders of the same jobs take the same time, and what can follow is tried only once.
    seen: HashSet<u64>,
    steps_left: u64,
}

impl Search<'_> {
    fn completes(&mut self, draft: &mut Draft, rest: &mut Vec<usize>, state: u64) -> bool {
        if rest.is_empty() {
            return true;
        }
        if self.steps_left < rest.len() as u64 || !self.seen.insert(state) {
            return false;
        }
        self.steps_left -= rest.len() as u64;
        let (jobs, mut options) = (self.jobs, Vec::new());
        for (position, index) in rest.iter().enumerate() {
            let Some(range) = jobs.range(*index, [self.settled, &draft.places]) else { continue };
            if position > 0 && self.are_alike(rest[position - 1], *index) {
                continue;
            }
            // Time only gets scarcer, so one job without a place ends this branch.
            let Some(place) = jobs.fit(*index, &draft.timeline, range, Style::TIGHT) else { return false };
            options.push((position, place));
        }
        for (position, place) in options {
            let index = rest.remove(position);
            let end = if jobs.all[index].has_dependents { place.end } else { 0 };
            let signatures = place.pieces.iter().map(|piece| jobs.ground.signature(*piece));
            let next = signatures.fold(state.wrapping_add(scramble(index as u64 + 2, end.into())), u64::wrapping_add);
            draft.add(jobs.ground, index, place);
            if self.completes(draft, rest, next) {
                return true;
            }
            draft.take(jobs.ground, index);
            rest.insert(position, index);
        }
        false
    }

    fn are_alike(&self, one: usize, other: usize) -> bool {
        let (one, other) = (&self.jobs.all[one], &self.jobs.all[other]);
        let is_linked = [one, other].iter().any(|job| job.has_dependents || !job.after.is_empty());
        !is_linked && (one.shape, one.first, one.due) == (other.shape, other.first, other.due)
    }
}
