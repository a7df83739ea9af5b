//! The plans of the rounds that a coordinator is working on, which are too large to read each time.

use std::{collections::HashMap, time::Duration};

use muster_protocol::RoundNumber;
use parking_lot::Mutex;
use tokio::time::Instant;

/// The sweeper reads the plan of every round with work left, many times in this span. So a limit on
/// their number would push out the ones in use.
const MAX_UNUSED: Duration = Duration::from_secs(30);

pub(super) struct Cache<T>(Mutex<HashMap<RoundNumber, (T, Instant)>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    pub fn get(&self, round: RoundNumber) -> Option<T> {
        let mut plans = self.0.lock();
        let (plan, used) = plans.get_mut(&round)?;
        *used = Instant::now();
        Some(plan.clone())
    }

    pub fn insert(&self, round: RoundNumber, plan: T) {
        let mut plans = self.0.lock();
        plans.retain(|_, (_, used)| used.elapsed() < MAX_UNUSED);
        plans.insert(round, (plan, Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_plan_stays_while_it_is_used_however_many_rounds_are_open() {
        let (cache, active) = (Cache::default(), RoundNumber(1));
        cache.insert(active, "active");
        for queued in 2..100 {
            cache.insert(RoundNumber(queued), "queued");
            tokio::time::advance(Duration::from_secs(1)).await;
            assert_eq!(cache.get(active), Some("active"));
        }
        assert_eq!((cache.get(RoundNumber(2)), cache.get(RoundNumber(99))), (None, Some("queued")));
    }
}
