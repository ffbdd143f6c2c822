//! Giving each job its final place: where the last plan had it, or else the earliest that its rank earns.

use std::collections::{BTreeSet, HashMap};

use super::deadlines::{Effort, arrange};
use super::jobs::{Draft, Jobs, Place, Places};
use super::timeline::{Range, Style, slots};

struct Layout<'a> {
    jobs: &'a Jobs<'a>,
    settled: Draft,
    /// The jobs with a deadline that are not settled yet, arranged around those that are: proof that they still fit.
    proof: Draft,
    /// The jobs of the proof by urgency, among some that have been settled since.
    pending: Vec<usize>,
    /// The minute at which the days to plan end.
    end: u32,
}

pub fn settle(jobs: &Jobs<'_>, proof: Draft, missed: &BTreeSet<usize>, end: u32) -> Places {
    let mut pending: Vec<usize> = proof.places.keys().copied().collect();
    jobs.sort_by_urgency(&mut pending);
    let mut layout = Layout { jobs, settled: Draft::on(&jobs.ground.empty), proof, pending, end };
    let order = || jobs.order.iter().copied().filter(|index| !missed.contains(index));
    for index in order().filter(|index| !jobs.all[*index].held.is_empty() || jobs.all[*index].shape.minutes == 0) {
        layout.keep(index);
    }
    // Once the days are full, most jobs are no shorter than one that found no room before them.
    let mut too_long = HashMap::new();
    for index in order() {
        let Some(range) = layout.range(index).filter(|_| !layout.settled.places.contains_key(&index)) else { continue };
        let shape = jobs.all[index].shape;
        let kind = (shape.hours, range.from, jobs.ground.splits(shape));
        let is_hopeless = too_long.get(&kind).is_some_and(|minutes| *minutes <= shape.minutes);
        if (!is_hopeless || layout.proof.places.contains_key(&index))
            && !layout.keep(index)
            && !layout.place(index, range)
        {
            too_long.insert(kind, shape.minutes);
        }
    }
    layout.settled.places
}

impl Layout<'_> {
    /// Where a job may go, once all that it waits for is settled. Only a deadline earns it time after the days to plan.
    fn range(&self, index: usize) -> Option<Range> {
        let range = self.jobs.range(index, [&self.settled.places; 2])?;
        let is_bounded = !self.proof.places.contains_key(&index) && self.jobs.all[index].shape.minutes > 0;
        Some(Range { by: if is_bounded { self.end } else { range.by }, ..range })
    }

    fn keep(&mut self, index: usize) -> bool {
        let held = self.range(index).and_then(|range| self.jobs.hold(index, &self.settled.timeline, range));
        held.is_some_and(|place| self.try_settling(index, place, Effort::Holding))
    }

    /// Places a job on round times: all within the days to plan, or else all after them. Failing that, as the proof has it.
    fn place(&mut self, index: usize, range: Range) -> bool {
        let (jobs, ground) = (self.jobs, self.jobs.ground);
        let within = Range { by: range.by.min(self.end), ..range };
        let after = (range.by > self.end).then(|| Range { from: range.from.max(slots(self.end)), ..range });
        let styles =
            if ground.splits(jobs.all[index].shape) { &[Style::EASY, Style::ROUND][..] } else { &[Style::ROUND] };
        for (range, style) in
            [within].into_iter().chain(after).flat_map(|range| styles.iter().map(move |style| (range, *style)))
        {
            let Some(earliest) = jobs.fit(index, &self.settled.timeline, range, style) else { continue };
            if self.try_settling(index, earliest, Effort::Quick) {
                return true;
            }
            let mut others = self.proof.timeline.clone();
            self.proof.places.get(&index).inspect(|own| ground.release(&mut others, &own.pieces));
            if jobs
                .fit(index, &others, range, style)
                .is_some_and(|place| self.try_settling(index, place, Effort::Quick))
            {
                return true;
            }
        }
        let Some(proven) = self.proof.places.remove(&index) else { return false };
        self.settled.add(ground, index, proven);
        true
    }

    /// Settles a job in a place, unless no arrangement is found that then keeps the other deadlines.
    fn try_settling(&mut self, index: usize, place: Place, effort: Effort) -> bool {
        let (jobs, ground, job) = (self.jobs, self.jobs.ground, &self.jobs.all[index]);
        let own = self.proof.take(ground, index);
        let pieces = &place.pieces;
        let is_free =
            (0..pieces.len()).all(|n| ground.admits(&self.proof.timeline, job.shape.hours, &pieces[..n], pieces[n]));
        let delays_others = job.has_dependents && own.as_ref().is_some_and(|own| own.end < place.end);
        if is_free && !delays_others {
            ground.book(&mut self.proof.timeline, pieces);
            self.settled.add(ground, index, place);
            return true;
        }
        self.pending.retain(|other| *other == index || self.proof.places.contains_key(other));
        let others: Vec<usize> = self.pending.iter().copied().filter(|other| *other != index).collect();
        self.settled.add(ground, index, place);
        if let Some(proof) = arrange(jobs, &self.settled, &others, effort) {
            self.proof = proof;
            return true;
        }
        self.settled.take(ground, index);
        own.into_iter().for_each(|own| self.proof.add(ground, index, own));
        false
    }
}
