//! Waiting for what another process does.

use std::time::{Duration, Instant};

/// Only a failing test waits this long, so it is set for a busy machine and outlasts a whole long poll.
pub(super) const DEADLINE: Duration = Duration::from_secs(90);

/// Polls `check` until it gives a value. Panics at the deadline, naming `what`.
#[track_caller]
pub fn wait_for<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(start.elapsed() < DEADLINE, "waited {DEADLINE:?} in vain for {what}");
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
}
