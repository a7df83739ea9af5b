//! Counts how often a turn has made the same call.

use std::collections::VecDeque;

/// How many different successful calls are remembered.
const REMEMBERED_CALLS: usize = 128;

/// The hashes of recent calls, oldest first, each with its count.
#[derive(Clone, Debug, Default)]
pub(super) struct Repeats(VecDeque<(u64, u32)>);

impl Repeats {
    /// How often this call has now been seen.
    pub fn count(&mut self, call: u64) -> u32 {
        if let Some((_, times)) = self.0.iter_mut().find(|(seen, _)| *seen == call) {
            *times = times.saturating_add(1);
            return *times;
        }
        if self.0.len() == REMEMBERED_CALLS {
            self.0.pop_front();
        }
        self.0.push_back((call, 1));
        1
    }
}
