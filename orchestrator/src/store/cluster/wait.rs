//! Waiting, for a limited time, on something that can only be polled.

use std::{
    thread,
    time::{Duration, Instant},
};

const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Calls `check` until it gives a value. `None` means that `limit` passed first.
pub(super) fn until_some<T, E>(
    limit: Duration,
    mut check: impl FnMut() -> Result<Option<T>, E>,
) -> Result<Option<T>, E> {
    let start = Instant::now();
    loop {
        let found = check()?;
        let waited = start.elapsed();
        if found.is_some() || waited >= limit {
            return Ok(found);
        }
        // A short wait is overshot by little, and a long one costs little.
        thread::sleep((waited / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
    }
}

/// Calls `check` until it holds. `false` means that `limit` passed first.
pub(super) fn until<E>(
    limit: Duration,
    mut check: impl FnMut() -> Result<bool, E>,
) -> Result<bool, E> {
    Ok(until_some(limit, || Ok(check()?.then_some(())))?.is_some())
}
