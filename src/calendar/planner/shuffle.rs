//! Improving a draft of many jobs by small changes, where there are too many orders to try them all.

use super::jobs::{Draft, Jobs, Place, Places};
use super::timeline::{Style, scramble};

/// How many placements it may try, which takes some tenths of a second.
const MAX_STEPS: u64 = 2_000_000;
/// What a minute of work weighs, against one round of being left out.
const WEIGHT: u64 = 4;

/// Places for all of `set`, which is sorted by urgency, if it finds any.
///
/// It lifts a few jobs and puts them back in another order, with those that are left out. A change stays unless it leaves
/// more out, and a job that stays out weighs more and more, so that others take their turn.
pub fn arrange(jobs: &Jobs<'_>, set: &[usize]) -> Option<Draft> {
    let (ground, none) = (jobs.ground, Places::new());
    let mut weights: Vec<u64> = jobs.all.iter().map(|job| u64::from(job.shape.minutes.max(1)) * WEIGHT).collect();
    let mut dependents = vec![Vec::new(); jobs.all.len()];
    set.iter().for_each(|index| jobs.all[*index].after.iter().for_each(|blocker| dependents[*blocker].push(*index)));
    let (mut draft, mut left_out, mut order) = (Draft::on(&ground.empty), set.to_vec(), set.to_vec());
    let (mut lifted, mut draws, mut steps): (Vec<(usize, Place)>, u64, u64) = (Vec::new(), 0, 0);
    let mut draw = |below: usize| {
        draws += 1;
        (scramble(0, draws) % below.max(1) as u64) as usize
    };
    while steps < MAX_STEPS {
        steps += (order.len() + draft.places.len() / 8) as u64;
        let mut failed = order.clone();
        // Another pass takes up those whose blockers came later in the order.
        loop {
            let mut unblocks = false;
            failed.retain(|index| {
                let range = jobs.range(*index, [&none, &draft.places]);
                let place = range.and_then(|range| jobs.fit(*index, &draft.timeline, range, Style::TIGHT));
                unblocks |= place.is_some() && jobs.all[*index].has_dependents;
                place.map(|place| draft.add(ground, *index, place)).is_none()
            });
            if !unblocks {
                break;
            }
        }
        let weight = |list: &[usize]| list.iter().map(|index| weights[*index]).sum::<u64>();
        if weight(&failed) <= weight(&left_out) {
            left_out = failed;
        } else {
            order.iter().for_each(|index| _ = draft.take(ground, *index));
            lifted.drain(..).for_each(|(index, place)| draft.add(ground, index, place));
        }
        if left_out.is_empty() {
            return Some(draft);
        }
        left_out.iter().for_each(|index| weights[*index] += 1);

        let mut placed: Vec<(u32, usize)> = draft.places.iter().map(|(index, place)| (place.end, *index)).collect();
        placed.sort_unstable();
        let mut lifting: Vec<usize> = Vec::new();
        for _ in 0..2 + draw(2) {
            lifting.extend(placed.iter().skip(draw(placed.len())).take(1 + draw(4)).map(|(_, index)| index));
        }
        lifted.clear();
        while let Some(index) = lifting.pop() {
            if let Some(place) = draft.take(ground, index) {
                lifted.push((index, place));
                lifting.extend(&dependents[index]);
            }
        }
        order = left_out.iter().copied().chain(lifted.iter().map(|(index, _)| *index)).collect();
        (1..order.len()).for_each(|at| order.swap(at, draw(at + 1)));
        if draw(2) == 0 {
            order.sort_by_key(|index| jobs.all[*index].urgency);
        }
    }
    None
}
