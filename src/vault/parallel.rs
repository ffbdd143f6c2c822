//! Sharing out among the cores what is done for every note of a large vault.

use std::panic::resume_unwind;
use std::thread;

/// Fewer than these are not worth a thread.
const LEAST_SHARE: usize = 1000;
const MOST_THREADS: usize = 4;

/// What `work` makes of each item, in their order.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let of_share = |share: &[T]| share.iter().map(&work).collect::<Vec<U>>();
    if items.len() < 2 * LEAST_SHARE {
        return of_share(items);
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut shares = items.chunks(items.len().div_ceil(threads).max(LEAST_SHARE));
    let first = shares.next().unwrap_or_default();
    thread::scope(|scope| {
        let others: Vec<_> = shares.map(|share| scope.spawn(|| of_share(share))).collect();
        let mut all = of_share(first);
        others.into_iter().for_each(|other| all.extend(other.join().unwrap_or_else(|panic| resume_unwind(panic))));
        all
    })
}
